//! The Cargo package that becomes the app: its settings, and its build for Android.

use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail, ensure};
use cargo_metadata::{Message, Metadata, MetadataCommand, Target};

use super::Args;

const TARGET: &str = "aarch64-linux-android";
/// The table in Cargo.toml.
const SETTINGS: &str = "package.metadata.steadyframe";

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct Settings {
    id: Option<String>,
    label: Option<String>,
    version_code: Option<u32>,
    permissions: Vec<String>,
}

pub struct Package {
    name: String,
    manifest_path: PathBuf,
    /// Whether it names the `steadyframe` crate, and not only a host.
    uses_app: bool,
    /// Without `lib` and `.so`.
    pub library: String,
    pub id: String,
    pub label: String,
    pub version: String,
    pub version_code: u32,
    pub permissions: Vec<String>,
    pub assets: Option<PathBuf>,
    /// The folder for the APK.
    pub out: PathBuf,
}

impl Package {
    pub fn find(args: &Args) -> Result<Self> {
        let mut command = MetadataCommand::new();
        command.no_deps();
        args.manifest_path.iter().for_each(|path| _ = command.manifest_path(path));
        let metadata = command.exec().context("cannot read the Cargo package: run this in your app's folder")?;
        let package = choose(&metadata, args.package.as_deref())?;
        let settings: Settings = package
            .metadata
            .get("steadyframe")
            .map_or_else(|| Ok(Settings::default()), |table| serde_json::from_value(table.clone()))
            .with_context(|| format!("{}: [{SETTINGS}] is wrong", package.manifest_path))?;
        let library = library(package, args.example.as_deref())?.name.replace('-', "_");
        let id = settings.id.unwrap_or_else(|| format!("rust.{library}"));
        ensure!(
            is_application_id(&id),
            "{id:?} is no Android application id, such as com.example.game: set id in [{SETTINGS}]"
        );
        let version = &package.version;
        let counted = u32::try_from(version.major * 1_000_000 + version.minor * 1000 + version.patch).unwrap_or(1);
        Ok(Self {
            name: package.name.to_string(),
            manifest_path: package.manifest_path.clone().into(),
            uses_app: package.dependencies.iter().any(|dependency| dependency.name == "steadyframe"),
            label: settings.label.unwrap_or_else(|| args.example.clone().unwrap_or_else(|| package.name.to_string())),
            version: version.to_string(),
            version_code: settings.version_code.unwrap_or(counted.max(1)),
            permissions: settings.permissions,
            assets: Some(PathBuf::from(package.manifest_path.with_file_name("assets")))
                .filter(|assets| assets.is_dir()),
            out: metadata.target_directory.join("apk").into(),
            library,
            id,
        })
    }

    /// Builds the library, optimised, with the NDK's `compiler`.
    pub fn build(&self, args: &Args, compiler: &Path) -> Result<PathBuf> {
        let mut cargo = Command::new(std::env::var_os("CARGO").unwrap_or("cargo".into()));
        cargo.args(["rustc", "--release", "--target", TARGET, "--crate-type", "cdylib", "--package", &self.name]);
        cargo.arg("--manifest-path").arg(&self.manifest_path).args(["--message-format", "json-render-diagnostics"]);
        match &args.example {
            Some(example) => cargo.args(["--example", example]),
            None => cargo.arg("--lib"),
        };
        let ours = [(self.uses_app, "steadyframe/android"), (self.name == "steadyframe", "android")];
        let ours = ours.into_iter().filter_map(|(applies, feature)| applies.then_some(feature));
        for feature in args.features.iter().map(String::as_str).chain(ours) {
            cargo.args(["--features", feature]);
        }
        // Newer Android refuses a library whose segments are aligned to less than its pages of 16 KB.
        cargo.args(["--", "-C", "link-arg=-Wl,-z,max-page-size=16384", "-C", "strip=debuginfo"]);
        cargo.env("CARGO_TARGET_AARCH64_LINUX_ANDROID_LINKER", compiler);
        cargo.env(format!("CC_{TARGET}"), compiler).env(format!("AR_{TARGET}"), compiler.with_file_name("llvm-ar"));
        let name = compiler.file_name().unwrap_or_default().to_string_lossy().replace("clang", "clang++");
        // Static, so that the APK needs no copy of the NDK's C++ library.
        cargo
            .env(format!("CXX_{TARGET}"), compiler.with_file_name(name))
            .env(format!("CXXSTDLIB_{TARGET}"), "c++_static");
        cargo.args(["-C", "link-arg=-lc++abi"]);

        let mut child = cargo.stdout(Stdio::piped()).spawn().context("cannot run cargo")?;
        let messages = Message::parse_stream(BufReader::new(child.stdout.take().context("cargo has no output")?));
        let files = messages.map_while(Result::ok).flat_map(|message| match message {
            Message::CompilerArtifact(artifact) => artifact.filenames,
            _ => Vec::new(),
        });
        let wanted = format!("lib{}.so", self.library);
        let built = files.filter(|file| file.file_name() == Some(&wanted)).last();
        ensure!(child.wait()?.success(), "the build failed. If `std` is missing, run: rustup target add {TARGET}");
        Ok(built.with_context(|| format!("cargo made no {wanted}"))?.into())
    }
}

fn choose<'a>(metadata: &'a Metadata, name: Option<&str>) -> Result<&'a cargo_metadata::Package> {
    let candidates = match name {
        Some(name) => metadata.packages.iter().filter(|package| package.name == name).collect(),
        None => metadata.workspace_default_packages(),
    };
    let [package] = candidates[..] else {
        let names: Vec<_> = metadata.packages.iter().map(|package| package.name.as_str()).collect();
        bail!("choose a package with --package: {}", names.join(", "));
    };
    Ok(package)
}

fn library<'a>(package: &'a cargo_metadata::Package, example: Option<&str>) -> Result<&'a Target> {
    let mut targets = package.targets.iter();
    match example {
        Some(name) => targets
            .find(|target| target.is_example() && target.name == name)
            .with_context(|| format!("{} has no example {name}", package.name)),
        None => targets.find(|target| target.is_lib() || target.is_cdylib() || target.is_rlib()).with_context(|| {
            format!(
                "Android loads an app as a library, and {} has none. Move the app to src/lib.rs, and name its entry there \
                 with `steadyframe::android_main!(run);`",
                package.name
            )
        }),
    }
}

fn is_application_id(id: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphabetic())
            && word.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_')
    };
    id.contains('.') && id.split('.').all(is_word)
}
