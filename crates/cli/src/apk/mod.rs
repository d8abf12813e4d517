//! `steadyframe apk`: packages an app for Android headsets, and starts it on one that is attached.

mod archive;
mod device;
mod manifest;
mod package;
mod sdk;

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use self::package::Package;
use self::sdk::Sdk;
use crate::failure::Failure;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// The package, in a workspace of several
    #[arg(long, short)]
    package: Option<String>,
    /// Its Cargo.toml, if that is not here
    #[arg(long, value_name = "FILE")]
    manifest_path: Option<PathBuf>,
    /// Package this example, and not the library
    #[arg(long, value_name = "NAME")]
    example: Option<String>,
    /// Cargo features to turn on
    #[arg(long, short = 'F', value_name = "LIST")]
    features: Vec<String>,
    /// Package this built library, and build nothing
    #[arg(long, value_name = "FILE.so")]
    library: Option<PathBuf>,
    /// Khronos's OpenXR loader for Android, as its .aar or its arm64 .so [default: OPENXR_ANDROID_LOADER]
    #[arg(long, value_name = "FILE")]
    loader: Option<PathBuf>,
    /// Sign with this key store, and not Android's debug key. It asks for the password
    #[arg(long, value_name = "FILE")]
    keystore: Option<PathBuf>,
    /// Do not install the app, even if a headset is attached
    #[arg(long)]
    no_install: bool,
}

pub fn run(args: &Args, output: &Output) -> Result<(), Failure> {
    let package = Package::find(args)?;
    // All that is missing is named before the build, which takes minutes.
    let sdk = Sdk::find(args)?;
    let loader = archive::read_loader(&sdk.loader)?;
    let library = match &args.library {
        Some(library) => library.clone(),
        None => package.build(args, sdk.compiler.as_deref().context("there is no NDK")?)?,
    };
    let library = archive::read_library(&library)?;

    std::fs::create_dir_all(&package.out).with_context(|| format!("cannot make {}", package.out.display()))?;
    let work = tempfile::tempdir_in(&package.out).context("cannot make a folder to work in")?;
    let [linked, packed] = ["linked.apk", "packed.apk"].map(|name| work.path().join(name));
    link(&sdk, &package, work.path(), &linked)?;
    let libraries = [(format!("lib{}.so", package.library), library), (archive::LOADER.into(), loader)];
    archive::repack(&linked, &libraries, &packed).context("cannot write the APK")?;
    sign(&sdk, args.keystore.as_deref(), &packed)?;
    let apk = package.out.join(format!("{}.apk", package.library));
    std::fs::rename(&packed, &apk).with_context(|| format!("cannot write {}", apk.display()))?;

    let device = if args.no_install {
        None
    } else {
        device::start(sdk.adb.as_deref(), &apk, &package.id).map_err(Failure::host)?
    };
    let next = match &device {
        Some(serial) => format!("It is running on {serial}. For its log: adb logcat -s RustStdoutStderr"),
        None => format!("To install it: adb install -r {}", apk.display()),
    };
    let summary = serde_json::json!({ "apk": apk, "id": package.id, "device": device });
    output.summary(&summary, format_args!("Wrote {}\n{next}", apk.display()))
}

/// Compiles the manifest, and adds the assets.
fn link(sdk: &Sdk, package: &Package, work: &Path, linked: &Path) -> Result<()> {
    let manifest = work.join("AndroidManifest.xml");
    std::fs::write(&manifest, manifest::write(package)).context("cannot write the manifest")?;
    let mut aapt2 = Command::new(&sdk.aapt2);
    aapt2.arg("link").arg("--manifest").arg(manifest).arg("-I").arg(&sdk.framework).arg("-o").arg(linked);
    if let Some(assets) = &package.assets {
        // Its default leaves out folders whose names start with an underscore, with no word.
        aapt2.arg("-A").arg(assets).env("ANDROID_AAPT_IGNORE", "!.*");
    }
    output_of(&mut aapt2).map(drop)
}

fn sign(sdk: &Sdk, keystore: Option<&Path>, apk: &Path) -> Result<()> {
    let mut apksigner = Command::new(&sdk.apksigner);
    apksigner.args(["sign", "--ks"]);
    match keystore {
        Some(keystore) => apksigner.arg(keystore),
        None => apksigner.arg(sdk::debug_keystore()?).args(["--ks-pass", &format!("pass:{}", sdk::DEBUG_PASSWORD)]),
    };
    // Its prompt for a password has to be seen, and standard output is the summary's.
    let status = apksigner.arg(apk).stdout(std::io::stderr()).status().context("cannot run apksigner")?;
    if !status.success() {
        bail!("apksigner could not sign the APK ({status})");
    }
    Ok(())
}

/// Runs a tool, and gives its standard output. An error quotes all that it printed.
fn output_of(tool: &mut Command) -> Result<String> {
    let name = tool.get_program().display().to_string();
    let output = tool.output().with_context(|| format!("cannot run {name}"))?;
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    if !output.status.success() {
        bail!("{name} failed ({}):\n{}", output.status, format!("{stdout}{stderr}").trim_end());
    }
    Ok(stdout.into_owned())
}
