//! Our shaders in Metal's language and in HLSL. naga translates them; no compiler of Apple's or Microsoft's sees them.

use std::path::PathBuf;
use std::process::Command;

use naga::back::{hlsl, msl};
use naga::valid::{Capabilities, ValidationFlags, Validator};

fn translate(text: &str) -> Result<(), Box<dyn std::error::Error>> {
    let module = naga::front::wgsl::parse_str(text)?;
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module)?;

    // What iOS 17 and visionOS 1 have.
    let options = msl::Options { lang_version: (3, 1), fake_missing_bindings: true, ..Default::default() };
    let (_, metal) = msl::write_string(&module, &info, &options, &Default::default())?;
    metal.entry_point_names.into_iter().try_for_each(|entry_point| entry_point.map(drop))?;

    // Multiview needs this model.
    let options =
        hlsl::Options { shader_model: hlsl::ShaderModel::V6_1, fake_missing_bindings: true, ..Default::default() };
    let direct3d = hlsl::Writer::new(String::new(), &options, &Default::default()).write(&module, &info, None)?;
    Ok(direct3d.entry_point_names.into_iter().try_for_each(|entry_point| entry_point.map(drop))?)
}

#[test]
#[ignore = "needs the variants that the other tests leave in STEADYFRAME_DUMP_SHADERS"]
fn every_dumped_shader_translates() {
    let folder = PathBuf::from(std::env::var_os("STEADYFRAME_DUMP_SHADERS").expect("scripts/test sets it"));
    let variants: Vec<_> = folder.read_dir().unwrap().map(|file| file.unwrap().path()).collect();
    assert!(variants.iter().any(|path| path.file_name().unwrap().to_string_lossy().starts_with("surface-")));
    let translate =
        |path: &PathBuf| translate(&std::fs::read_to_string(path).unwrap()).err().map(|error| (path.clone(), error));
    let failures: Vec<_> = variants.iter().filter_map(translate).collect();
    assert!(failures.is_empty(), "{} of {} fail: {failures:#?}", failures.len(), variants.len());
    println!("{} variants translate", variants.len());
}

#[test]
fn the_shaders_that_are_not_composed_translate() {
    let root = PathBuf::from(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    let listed =
        Command::new("git").args(["grep", "-l", "include_wgsl!", "--", "*/src/*.rs"]).current_dir(&root).output();
    let users: Vec<_> =
        String::from_utf8(listed.unwrap().stdout).unwrap().lines().map(|user| root.join(user)).collect();
    assert!(!users.is_empty());
    for user in users {
        for named in std::fs::read_to_string(&user).unwrap().split("include_wgsl!(\"").skip(1) {
            let path = user.with_file_name(named.split('"').next().unwrap());
            translate(&std::fs::read_to_string(&path).unwrap()).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        }
    }
}
