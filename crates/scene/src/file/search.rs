//! Where a relative path is looked for: the working directory, then the app's `assets` folder.

use std::io;
use std::path::{Path, PathBuf};

use super::AssetFile;

const FOLDER: &str = "assets";

/// The first place that has the file, or else the path as it was given.
pub(super) fn find(path: &Path) -> AssetFile {
    let given = AssetFile::on_disk(path.into());
    if path.is_absolute() || path.exists() {
        return given;
    }
    let on_disk = folders().map(|folder| AssetFile::on_disk(folder.join(path)));
    #[cfg(target_os = "android")]
    let on_disk = on_disk.chain(android::APK.iter().map(|apk| apk.file(Path::new(FOLDER).join(path))));
    on_disk.into_iter().find(|file| file.size().is_ok()).unwrap_or(given)
}

/// Adds the other folders that were searched to the error for a missing file.
pub(super) fn explain(path: &Path, error: io::Error) -> io::Error {
    let searched: Vec<_> = folders().map(|folder| folder.display().to_string()).collect();
    if error.kind() != io::ErrorKind::NotFound || path.is_absolute() || searched.is_empty() {
        return error;
    }
    io::Error::new(error.kind(), format!("{error}, in the working directory or in {}", searched.join(" or ")))
}

fn folders() -> impl Iterator<Item = PathBuf> {
    // Cargo sets this for the programs and the tests that it runs.
    let package = std::env::var_os("CARGO_MANIFEST_DIR").map(PathBuf::from);
    let program = std::env::current_exe().ok().and_then(|program| Some(program.parent()?.to_owned()));
    let bundle = program.as_ref().filter(|_| cfg!(target_os = "macos")).map(|folder| folder.join("../Resources"));
    [package, program, bundle].into_iter().flatten().map(|folder| folder.join(FOLDER)).filter(|folder| folder.is_dir())
}

/// The APK that a native library came from. Android maps the library straight from `base.apk!/lib/ABI/`, or extracts it
/// to `lib/ABI/` beside that file.
#[cfg(any(target_os = "android", test))]
fn apk_of(library: &str) -> Option<PathBuf> {
    match library.split_once("!/") {
        Some((apk, _)) => Some(Path::new(apk).with_file_name("base.apk")),
        None => Some(Path::new(library).ancestors().nth(3)?.join("base.apk")),
    }
}

#[cfg(target_os = "android")]
#[allow(unsafe_code, reason = "asks the dynamic linker where this library is")]
mod android {
    use std::ffi::CStr;
    use std::sync::LazyLock;

    use crate::Package;

    /// A process has one.
    pub static APK: LazyLock<Option<Package>> = LazyLock::new(|| {
        let apk = super::apk_of(&own_library()?)?;
        Package::open(&apk).inspect_err(|error| tracing::warn!("cannot read {}: {error}", apk.display())).ok()
    });

    fn own_library() -> Option<String> {
        // SAFETY: zeros are a valid `Dl_info`. After a success its name is null or a string that lives as long as this
        // library.
        unsafe {
            let mut info: libc::Dl_info = std::mem::zeroed();
            let is_found = libc::dladdr(own_library as *const libc::c_void, &mut info) != 0;
            (is_found && !info.dli_fname.is_null()).then(|| CStr::from_ptr(info.dli_fname).to_string_lossy().into())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_apk_is_found_from_a_mapped_or_an_extracted_library() {
        for library in [
            "/data/app/game-1/base.apk!/lib/arm64-v8a/libgame.so",
            "/data/app/game-1/split_config.arm64_v8a.apk!/lib/arm64-v8a/libgame.so",
            "/data/app/game-1/lib/arm64/libgame.so",
        ] {
            assert_eq!(apk_of(library), Some("/data/app/game-1/base.apk".into()));
        }
    }
}
