//! Unpacks the embedded layer, and makes the OpenXR loader find it in one program and its children.

use std::env;
use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use serde_json::json;
use steadyframe_layer::{FOLDER_VARIABLE, NAME};

static LIBRARY: &[u8] = steadyframe_layer_embed::layer_library!();

/// On an error, `command` is left as it was.
pub fn install(folder: &Path, messages: &Path, command: &mut Command) -> Result<()> {
    ensure!(!LIBRARY.is_empty(), "this build has no layer, since its target has no shared libraries");
    let library = folder.join(libloading::library_filename("steadyframe_layer"));
    fs::write(&library, LIBRARY).with_context(|| format!("cannot write {}", library.display()))?;
    check_loads(&library)?;
    let manifest = json!({
        "file_format_version": "1.0.0",
        "api_layer": {
            "name": NAME,
            "library_path": library.to_str().context("the temporary folder's name is not UTF-8")?,
            "api_version": "1.0",
            "implementation_version": "1",
            "description": "Records frame times for steadyframe record",
            "enable_environment": FOLDER_VARIABLE,
            "disable_environment": "STEADYFRAME_RECORD_DISABLE",
        },
    });
    let manifests = folder.join("openxr/1/api_layers/implicit.d");
    fs::create_dir_all(&manifests)?;
    fs::write(manifests.join("steadyframe.json"), manifest.to_string())?;
    if cfg!(windows) {
        // Implicit layers are listed in the registry there, which would outlast the run.
        let path = prepended(&manifests, "XR_API_LAYER_PATH", "")?;
        let layers = prepended(NAME.as_ref(), "XR_ENABLE_API_LAYERS", "")?;
        command.env("XR_API_LAYER_PATH", path).env("XR_ENABLE_API_LAYERS", layers);
    } else {
        // An explicit layer would hide the user's installed ones behind XR_API_LAYER_PATH. It would also fail the
        // program if a launcher reset that variable, or if the program outlived this folder.
        command.env("XDG_DATA_DIRS", prepended(folder, "XDG_DATA_DIRS", "/usr/local/share:/usr/share")?);
    }
    command.env(FOLDER_VARIABLE, messages);
    Ok(())
}

/// The list in `variable`, or its default, with `first` before it.
fn prepended(first: &Path, variable: &str, default: &str) -> Result<OsString> {
    let list = env::var_os(variable).filter(|list| !list.is_empty()).unwrap_or_else(|| default.into());
    let rest = env::split_paths(&list).filter(|entry| !entry.as_os_str().is_empty());
    Ok(env::join_paths(std::iter::once(first.to_owned()).chain(rest))?)
}

/// The loader fails the program's instance if a layer does not load, as on a file system that is mounted `noexec`.
#[allow(unsafe_code, reason = "loading a library runs its initializers")]
fn check_loads(library: &Path) -> Result<()> {
    // SAFETY: it is our own library, which does nothing until it is called.
    let loaded = unsafe { libloading::Library::new(library) };
    loaded.map(drop).context("it does not load. Set TMPDIR to a folder from which programs may run")
}
