//! `apk`, around stand-in libraries, since there is no NDK here.

use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;

use zip::{ZipArchive, ZipWriter};

use crate::program::{self, Run};
use crate::scratch::Scratch;

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The start of a library for 64-bit Arm, and then `name`.
fn stand_in(name: &str) -> Vec<u8> {
    [b"\x7fELF".as_slice(), &[0; 14], &[183, 0], name.as_bytes()].concat()
}

/// A package, its library, and a loader in an archive like Khronos's.
fn project(settings: &str) -> Scratch {
    let scratch = Scratch::new();
    let package = "[package]\nname = 'my-game'\nversion = '1.2.3'\nedition = '2024'\n[lib]\npath = 'lib.rs'";
    scratch.write("Cargo.toml", &format!("{package}\n[package.metadata.steadyframe]\n{settings}"));
    scratch.write("lib.rs", "");
    std::fs::write(scratch.path("game.so"), stand_in("game")).expect("room for it");
    let mut loader = ZipWriter::new(std::fs::File::create(scratch.path("loader.aar")).expect("room for it"));
    for abi in ["armeabi-v7a", "arm64-v8a"] {
        let name = format!("prefab/modules/openxr_loader/libs/android.{abi}/libopenxr_loader.so");
        loader.start_file(name, zip::write::SimpleFileOptions::default()).expect("room for it");
        loader.write_all(&stand_in(abi)).expect("room for it");
    }
    loader.finish().expect("room for it");
    scratch
}

/// The command in `scratch`, which also stands in for the SDK and the user's home.
fn command(scratch: &Scratch) -> Command {
    let mut command = program::command();
    command.args(["apk", "--json"]).current_dir(scratch.path(""));
    for name in ["ANDROID_HOME", "ANDROID_USER_HOME", "CARGO_TARGET_DIR"] {
        command.env(name, scratch.path(name));
    }
    command.env_remove("ANDROID_NDK_HOME").env_remove("OPENXR_ANDROID_LOADER").env_remove("ANDROID_SERIAL");
    command
}

#[test]
fn every_missing_part_is_named_with_how_to_get_it() {
    let run = program::finish(&mut command(&project("")));
    run.assert_fails(2, &["the NDK: run sdkmanager", "the OpenXR loader: download", "ANDROID_HOME"]);
}

#[test]
fn a_wrong_package_is_refused_by_name() {
    let refuse = |scratch: &Scratch, naming| program::finish(&mut command(scratch)).assert_fails(2, naming);
    refuse(&project("id = 'my game'"), &["\"my game\" is no Android application id"]);
    refuse(&project("lable = 'Game'"), &["lable", "Cargo.toml"]);
    let only_a_program = project("");
    only_a_program.write("Cargo.toml", "[package]\nname = 'game'\n[[bin]]\nname = 'game'\npath = 'lib.rs'");
    refuse(&only_a_program, &["src/lib.rs", "steadyframe::android_main!"]);
}

mod with_android_tools {
    use super::*;

    fn stdout_of(command: &mut Command) -> String {
        let run = program::finish(command);
        assert_eq!(run.status, 0, "{run:#?}");
        run.stdout
    }

    fn sdk() -> String {
        static SDK: std::sync::OnceLock<String> = std::sync::OnceLock::new();
        SDK.get_or_init(|| stdout_of(&mut Command::new(format!("{ROOT}/testbed/android"))).trim().into()).clone()
    }

    fn package(scratch: &Scratch, args: &[&str]) -> Run {
        // An SDK of its own, so that the only adb is the one that a test writes.
        let own = scratch.path("ANDROID_HOME");
        std::fs::create_dir_all(&own).expect("room for it");
        for part in ["build-tools", "platforms"] {
            std::os::unix::fs::symlink(Path::new(&sdk()).join(part), own.join(part)).ok();
        }
        program::finish(command(scratch).args(["--library", "game.so", "--loader", "loader.aar"]).args(args))
    }

    fn manifest_of(apk: &str) -> String {
        let mut aapt2 = Command::new(format!("{}/build-tools/14/aapt2", sdk()));
        stdout_of(aapt2.args(["dump", "xmltree", "--file", "AndroidManifest.xml", apk]))
    }

    /// A file's bytes, and where they start in the archive.
    fn file_in(apk: &str, name: &str) -> (Vec<u8>, u64) {
        let mut archive = ZipArchive::new(std::fs::File::open(apk).expect("an APK")).expect("a zip archive");
        let (mut file, mut bytes) = (archive.by_name(name).expect(name), Vec::new());
        file.read_to_end(&mut bytes).expect("a whole file");
        (bytes, file.data_start().expect("it has been read"))
    }

    #[test]
    #[ignore = "needs aapt2 and apksigner"]
    fn darts_becomes_a_signed_apk_with_its_assets_and_each_vendors_entries() {
        let darts = format!("{ROOT}/examples/darts");
        let scratch = project("");
        let summary = package(&scratch, &["--no-install", "--manifest-path", &format!("{darts}/Cargo.toml")]).json();
        let apk = summary["apk"].as_str().expect("a path");
        stdout_of(Command::new("apksigner").args(["verify", apk]));

        let manifest = manifest_of(apk);
        for entry in [
            "\"darts\"",
            "org.khronos.openxr.runtime_broker",
            "org.khronos.openxr.intent.category.IMMERSIVE_HMD",
            "com.oculus.supportedDevices",
            "com.oculus.feature.PASSTHROUGH",
            "pvr.app.type",
            "XR_ACTIVITY_START_MODE_FULL_SPACE_UNMANAGED",
            "libopenxr.google.so",
            "android.permission.HAND_TRACKING",
            "android.permission.SCENE_UNDERSTANDING_COARSE",
        ] {
            assert!(manifest.contains(entry), "no {entry} in {manifest}");
        }
        for (name, content) in [("libdarts.so", "game"), ("libopenxr_loader.so", "arm64-v8a")] {
            let (bytes, start) = file_in(apk, &format!("lib/arm64-v8a/{name}"));
            assert_eq!((bytes, start % 16384), (stand_in(content), 0), "{name}");
        }
        assert_eq!(file_in(apk, "resources.arsc").1 % 4, 0);
        let assets: Vec<_> = Path::new(&darts).join("assets").read_dir().expect("assets").flatten().collect();
        assert!(!assets.is_empty());
        for asset in assets {
            let packed = file_in(apk, &format!("assets/{}", asset.file_name().display())).0;
            assert_eq!(packed, std::fs::read(asset.path()).expect("a file"));
        }
    }

    #[test]
    #[ignore = "needs aapt2 and apksigner"]
    fn an_attached_headset_gets_the_app_and_starts_it() {
        let scratch = project(
            "id = 'com.example.game'\nlabel = '@Tom & \"Jerry\" <3'\npermissions = ['android.permission.INTERNET']",
        );
        std::fs::create_dir_all(scratch.path("assets/_levels")).expect("room for it");
        scratch.write("assets/_levels/one.txt", "level");
        std::fs::create_dir_all(scratch.path("ANDROID_HOME/platform-tools")).expect("room for it");
        let adb = "ANDROID_HOME/platform-tools/adb";
        scratch.write(adb, "#!/bin/sh\necho \"$*\" >>calls\n[ \"$1\" != devices ] || cat devices\n");
        std::fs::set_permissions(scratch.path(adb), PermissionsExt::from_mode(0o755)).expect("our own file");

        scratch.write("devices", "List of devices attached\nQ3\tunauthorized\n");
        package(&scratch, &[]).assert_fails(3, &["Q3 is unauthorized", "allow USB debugging"]);
        scratch.write("devices", "List of devices attached\nQ3\tdevice\n");
        let summary = package(&scratch, &[]).json();
        let apk = summary["apk"].as_str().expect("a path");
        let start = "-s Q3 shell am start -S -n com.example.game/android.app.NativeActivity";
        assert_eq!(scratch.read("calls"), format!("devices\ndevices\n-s Q3 install -r -g {apk}\n{start}\n"));

        let manifest = manifest_of(apk);
        for entry in ["@Tom & \"Jerry\" <3", "android.permission.INTERNET", "=1002003", "\"my_game\""] {
            assert!(manifest.contains(entry), "no {entry} in {manifest}");
        }
        assert_eq!(file_in(apk, "assets/_levels/one.txt").0, b"level");
    }

    #[test]
    #[ignore = "needs aapt2 and apksigner"]
    fn a_library_for_another_processor_is_refused() {
        let scratch = project("");
        std::fs::copy("/bin/sh", scratch.path("game.so")).expect("room for it");
        package(&scratch, &["--no-install"]).assert_fails(2, &["game.so is no library for 64-bit Arm"]);
    }
}
