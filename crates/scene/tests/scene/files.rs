//! Files from memory and from archives.

use std::io::{Cursor, Write};

use serde_json::json;
use steadyframe_scene::{AssetFile, ColorSpace, Model, Package, Texture};

const PICTURE: &[u8] = include_bytes!("fixtures/quarters.png");

/// A triangle whose buffer is beside it, and whose texture is in another folder.
fn files() -> [(&'static str, Vec<u8>); 3] {
    let document = json!({
        "asset": {"version": "2.0"},
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "../maps/wood%20grain.png"}],
        "accessors": [{"bufferView": 0, "type": "VEC3", "componentType": 5126, "count": 3}],
        "bufferViews": [{"buffer": 0, "byteLength": 36}],
        "buffers": [{"uri": "./lamp.bin", "byteLength": 36}],
    });
    let corners = [0.0f32, 0.0, 0.0, 2.0, 0.0, 0.0, 0.0, 3.0, 0.0].map(f32::to_le_bytes).concat();
    [
        ("assets/models/lamp.gltf", document.to_string().into()),
        ("assets/models/lamp.bin", corners),
        ("assets/maps/wood grain.png", PICTURE.into()),
    ]
}

fn zipped(method: zip::CompressionMethod) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files() {
        archive.start_file(name, zip::write::SimpleFileOptions::default().compression_method(method)).unwrap();
        archive.write_all(&bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn a_model_finds_its_side_files_in_memory_and_in_an_archive() {
    let folder = tempfile::tempdir().unwrap();
    let apk = folder.path().join("base.apk");
    std::fs::write(&apk, zipped(zip::CompressionMethod::Deflated)).unwrap();
    let stored = AssetFile::from_bytes("level.zip", zipped(zip::CompressionMethod::Stored));
    for package in [Package::from_files(files()), Package::open(apk).unwrap(), Package::open(stored).unwrap()] {
        let file = package.file("assets/models/lamp.gltf");
        let model = Model::load(&file).unwrap();
        assert_eq!(model.bounds().size().to_array(), [2.0, 3.0, 0.0]);
        assert!(model.parts().all(|part| part.material.base_color_map.is_some()), "{:?}", model.warnings());
        assert_eq!(Model::named_bytes(&file), 36 + PICTURE.len() as u64);
        Texture::load(package.file("assets/maps/wood grain.png"), ColorSpace::Srgb).unwrap();
    }
}

#[test]
fn bytes_open_no_file_on_the_disk() {
    let sibling = AssetFile::from_bytes("lamp.gltf", []).sibling("Cargo.toml");
    assert!(AssetFile::from("Cargo.toml").read().is_ok());
    assert_eq!(sibling.read().unwrap_err().to_string(), "it is not among the files given as bytes");
}

#[test]
fn a_missing_or_damaged_entry_is_an_error_that_names_it() {
    let mut bytes = zipped(zip::CompressionMethod::Stored);
    let at = bytes.windows(7).position(|window| window == b"\"nodes\"").unwrap();
    bytes[at + 1] = b'm';
    let package = Package::open(AssetFile::from_bytes("level.zip", bytes)).unwrap();
    let error = |name| Model::load(package.file(name)).map(drop).unwrap_err().to_string().to_lowercase();
    assert!(error("chair.glb").contains("chair.glb: the archive has no such file"));
    assert!(error("assets/models/lamp.gltf").contains("checksum"), "{}", error("assets/models/lamp.gltf"));
    assert!(Package::open(AssetFile::from_bytes("level.zip", PICTURE)).is_err());
}

/// It runs itself again, since the working directory and the variables are the whole process's.
#[test]
fn a_relative_path_is_in_the_working_directory_or_else_in_the_packages_assets() {
    const NAME: &str = "files::a_relative_path_is_in_the_working_directory_or_else_in_the_packages_assets";
    if std::env::var_os("STEADYFRAME_TEST_CHILD").is_some() {
        assert_eq!(Model::load("models/lamp.gltf").unwrap().bounds().size().x, 2.0);
        assert_eq!(AssetFile::from("models/lamp.bin").read().unwrap(), b"not the model's");
        let error = AssetFile::from("chair.glb").read().unwrap_err().to_string();
        return assert!(error.contains("in the working directory or in ") && error.ends_with("assets"), "{error}");
    }
    let [package, working] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let in_package = files().map(|(name, bytes)| (package.path().join(name), bytes));
    for (path, bytes) in
        in_package.into_iter().chain([(working.path().join("models/lamp.bin"), b"not the model's".into())])
    {
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    child.args([NAME, "--exact"]).current_dir(&working).env("CARGO_MANIFEST_DIR", package.path());
    let printed = String::from_utf8(child.env("STEADYFRAME_TEST_CHILD", "1").output().unwrap().stdout).unwrap();
    assert!(printed.contains("1 passed"), "{printed}");
}
