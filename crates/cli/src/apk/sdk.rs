//! Finds the parts of Android's SDK, and says how to get each one that is missing.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use super::manifest::MIN_SDK;
use super::{Args, output_of};

/// Android's tools all use this for the debug key store and its key.
pub const DEBUG_PASSWORD: &str = "android";

const BUILD_TOOLS: &str = r#"run sdkmanager "build-tools;35.0.0", or install Debian 13's aapt and apksigner"#;
const PLATFORM: &str = r#"run sdkmanager "platforms;android-34", or install Debian 13's android-framework-res"#;
const NDK: &str = r#"run sdkmanager "ndk;27.2.12479018", or set ANDROID_NDK_HOME"#;
const LOADER: &str = "download openxr_loader_for_android.aar from a release of Khronos's OpenXR-SDK-Source, and name \
                      it with --loader or OPENXR_ANDROID_LOADER";

pub struct Sdk {
    pub aapt2: PathBuf,
    pub apksigner: PathBuf,
    /// Android's own resources, which the manifest is compiled against.
    pub framework: PathBuf,
    pub loader: PathBuf,
    /// The NDK's C compiler. It is needed unless the library is given.
    pub compiler: Option<PathBuf>,
    pub adb: Option<PathBuf>,
}

impl Sdk {
    pub fn find(args: &Args) -> Result<Self> {
        let home = sdk_home();
        let inside = |folder: &str| home.iter().flat_map(|home| newest_first(&home.join(folder))).collect::<Vec<_>>();
        let build_tools = inside("build-tools");
        let platforms = inside("platforms").into_iter().map(|platform| platform.join("android.jar"));
        let debians = PathBuf::from("/usr/share/android-framework-res/framework-res.apk");
        let ndks = variable("ANDROID_NDK_HOME").into_iter().chain(inside("ndk"));
        let toolchains = ndks.flat_map(|ndk| newest_first(&ndk.join("toolchains/llvm/prebuilt")));

        let aapt2 = program("aapt2", build_tools.clone());
        let apksigner = program("apksigner", build_tools);
        let framework = platforms.chain([debians]).find(|file| file.is_file());
        let loader = args.loader.clone().or_else(|| variable("OPENXR_ANDROID_LOADER"));
        let compiler =
            program(&format!("aarch64-linux-android{MIN_SDK}-clang"), toolchains.map(|tools| tools.join("bin")));
        let adb = program("adb", home.iter().map(|home| home.join("platform-tools")));
        let parts = [
            (aapt2.is_some(), "aapt2", BUILD_TOOLS),
            (apksigner.is_some(), "apksigner", BUILD_TOOLS),
            (framework.is_some(), "android.jar", PLATFORM),
            (compiler.is_some() || args.library.is_some(), "the NDK", NDK),
            (loader.is_some(), "the OpenXR loader", LOADER),
        ];
        let missing =
            parts.iter().filter(|(is_found, ..)| !is_found).map(|(_, part, remedy)| format!("\n  {part}: {remedy}"));
        match (aapt2, apksigner, framework, loader, missing.collect::<String>()) {
            (Some(aapt2), Some(apksigner), Some(framework), Some(loader), missing) if missing.is_empty() => {
                Ok(Self { aapt2, apksigner, framework, loader, compiler, adb })
            }
            (.., missing) => bail!(
                "these parts are missing:{missing}\nsdkmanager comes with Android Studio and with Android's command-line \
                 tools. Set ANDROID_HOME to the folder that it installs into"
            ),
        }
    }
}

/// The key store that Android Studio signs debug builds with. It is made if there is none, and kept, since a headset
/// refuses an update that has another key.
pub fn debug_keystore() -> Result<PathBuf> {
    let folder = variable("ANDROID_USER_HOME").or_else(|| Some(env::home_dir()?.join(".android")));
    let folder = folder.context("there is no home folder for the debug key: set ANDROID_USER_HOME")?;
    let keystore = folder.join("debug.keystore");
    if !keystore.exists() {
        let keytool = program("keytool", variable("JAVA_HOME").map(|java| java.join("bin")));
        let mut keytool = Command::new(keytool.context("keytool is missing: install a JDK, or set JAVA_HOME")?);
        std::fs::create_dir_all(&folder).with_context(|| format!("cannot make {}", folder.display()))?;
        keytool.args(["-genkeypair", "-alias", "androiddebugkey", "-keyalg", "RSA", "-validity", "10950"]);
        keytool.args(["-dname", "CN=Android Debug,O=Android,C=US", "-storepass", DEBUG_PASSWORD]);
        output_of(keytool.args(["-keypass", DEBUG_PASSWORD, "-keystore"]).arg(&keystore))?;
    }
    Ok(keystore)
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

fn sdk_home() -> Option<PathBuf> {
    // Where Android Studio puts it on Linux, macOS and Windows.
    let usual = ["Android/Sdk", "Library/Android/sdk", "AppData/Local/Android/Sdk"];
    let in_home = || usual.iter().filter_map(|folder| Some(env::home_dir()?.join(folder))).find(|sdk| sdk.is_dir());
    variable("ANDROID_HOME").or_else(|| variable("ANDROID_SDK_ROOT")).or_else(in_home)
}

/// The folders in `parent`, by the version numbers in their names.
fn newest_first(parent: &Path) -> Vec<PathBuf> {
    let mut folders: Vec<_> = parent.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect();
    folders.sort_by_cached_key(|folder| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        let numbers = name.split(|letter: char| !letter.is_ascii_digit()).filter_map(|number| number.parse().ok());
        std::cmp::Reverse(numbers.collect::<Vec<u64>>())
    });
    folders
}

/// Looks in `folders`, and then on the `PATH`.
fn program(name: &str, folders: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
    let endings: &[&str] = if cfg!(windows) { &[".exe", ".bat", ".cmd"] } else { &[""] };
    let path = env::var_os("PATH").unwrap_or_default();
    let candidates = |folder: PathBuf| endings.iter().map(move |ending| folder.join(format!("{name}{ending}")));
    folders.into_iter().chain(env::split_paths(&path)).flat_map(candidates).find(|file| file.is_file())
}
