//! Files that must be refused, by name and cause.

use serde_json::json;
use steadyframe_scene::limits::{MAX_DEPTH, MAX_NODES};
use steadyframe_scene::{ImportError, Model};

use crate::support::{F32, Gltf, U8, assert_says, fixture};

fn refusal_of(bytes: &[u8]) -> String {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("short.bin"), [0; 5]).unwrap();
    std::fs::write(folder.path().join("thing.gltf"), bytes).unwrap();
    let message = Model::load(folder.path().join("thing.gltf")).unwrap_err().to_string();
    assert_says(&message, &["thing.gltf"]);
    message
}

#[test]
fn empty_foreign_and_old_files() {
    let cases: [(&[u8], &str); 9] = [
        (b"\xff\xfe{\0}\0", "UTF-16"),
        (b"", "empty"),
        (b" \r\n", "empty"),
        (b"v 0 0 0\nf 1 1 1\n", "not a glTF"),
        (&fixture("quarters.png"), "not a glTF"),
        (br#"{"name": "a package"}"#, "not a glTF"),
        (br#"{"asset": {"version": "1.0"}, "nodes": {"a": {}}}"#, "glTF 1.0"),
        (b"glTF\x01\0\0\0", "glTF 1"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
    ];
    cases.into_iter().for_each(|(bytes, cause)| assert_says(&refusal_of(bytes), &[cause]));
    assert_says(&Model::load("no such.glb").unwrap_err().to_string(), &["no such.glb", "Check the path"]);
    assert_says(&Model::load(".").unwrap_err().to_string(), &["not a regular file"]);
}

#[test]
fn a_file_cut_anywhere_says_so() {
    for bytes in [Gltf::triangle().glb(), Gltf::triangle().embedded()] {
        for length in 4..bytes.len() {
            let error = Model::from_bytes("cut", &bytes[..length]).unwrap_err();
            assert!(matches!(error.cause, ImportError::Cut { .. }), "at {length}: {error}");
        }
    }
}

#[test]
fn missing_and_short_buffers() {
    assert_says(&refusal_of(&Gltf::triangle().text("gone.bin")), &["buffer 0", "gone.bin", "missing"]);
    assert_says(&refusal_of(&Gltf::triangle().text("short.bin")), &["short.bin", "cut short", "5 bytes"]);
}

/// The address is this test's own socket, which must see no connection.
#[test]
fn only_relative_paths_are_opened() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let address = listener.local_addr().unwrap();
    let (gltf, file) = (Gltf::triangle(), tempfile::NamedTempFile::new().unwrap());
    std::fs::write(&file, &gltf.buffer).unwrap();
    let absolute = file.path().display().to_string();
    let remote = ["http://", "//", "\\\\", "%5C%5C", "%2F/"].map(|start| format!("{start}{address}/data.bin"));
    for uri in remote.into_iter().chain([format!("file://{absolute}"), absolute]) {
        assert_says(&refusal_of(&gltf.text(&uri)), &["buffer 0", "only relative paths"]);
    }
    assert_eq!(listener.accept().unwrap_err().kind(), std::io::ErrorKind::WouldBlock);
    assert_says(&Model::from_bytes("upload", &gltf.text("Cargo.toml")).unwrap_err().to_string(), &["no folder"]);
}

#[test]
fn nodes_that_are_not_trees() {
    let cases = [
        (json!([{"children": [0]}]), "cyclic"),
        (json!([{"children": [1]}, {"children": [2]}, {"children": [1]}]), "cyclic: node 1"),
        (json!([{"children": [2]}, {"children": [2]}, {}]), "child twice"),
        (json!([{"children": [7]}]), "node 7"),
    ];
    for (nodes, cause) in cases {
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"] = nodes;
        assert_says(&gltf.refusal(), &["test.glb", cause]);
    }
}

#[test]
fn data_that_contradicts_itself() {
    let refusal = |change: fn(&mut Gltf)| {
        let mut gltf = Gltf::triangle();
        change(&mut gltf);
        gltf.refusal()
    };
    assert_says(&refusal(|gltf| gltf.indices(&[0, 1, 3])), &["primitive 0 of mesh 0", "index 3"]);
    assert_says(&refusal(|gltf| gltf.json["accessors"][0]["count"] = 4.into()), &["accessor 0", "past buffer view 0"]);
    assert_says(&refusal(|gltf| _ = gltf.attribute("POSITION", "VEC3", F32, &[[f32::NAN; 3]; 3])), &["finite"]);
    let unknown_joint = refusal(|gltf| {
        gltf.attribute("JOINTS_0", "VEC4", U8, &[[1u8; 4]; 3]);
        gltf.attribute("WEIGHTS_0", "VEC4", F32, &[[0.25f32; 4]; 3]);
        gltf.json["nodes"][0]["skin"] = gltf.push("skins", json!({"joints": [0]})).into();
    });
    assert_says(&unknown_joint, &["2 joints", "skin has 1"]);
}

#[test]
fn hierarchies_are_taken_up_to_their_limits() {
    let chain = |depth: usize| {
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"] = (1..depth).map(|child| json!({"children": [child]})).chain([json!({"mesh": 0})]).collect();
        gltf
    };
    assert_eq!(chain(MAX_DEPTH).scene().instances().len(), 1);
    assert_says(&chain(MAX_DEPTH + 1).refusal(), &["depth of the hierarchy", "4096"]);
    let wide = format!(r#"{{"asset": {{"version": "2.0"}}, "nodes": [{}{{}}]}}"#, "{},".repeat(MAX_NODES));
    assert_says(&refusal_of(wide.as_bytes()), &["number of nodes is 1000001"]);
    let nested = format!(r#"{{"asset": {{"version": {}"#, "[".repeat(100_000));
    assert_says(&refusal_of(nested.as_bytes()), &["recursion limit"]);
}

/// None of these files holds the data that it claims, so only a check before the allocation gives these messages.
#[test]
fn sizes_past_a_limit_are_refused_from_their_headers() {
    let hollow = tempfile::NamedTempFile::new().unwrap();
    hollow.as_file().set_len(3 << 30).unwrap();
    assert_says(&Model::load(&hollow).unwrap_err().to_string(), &["size in bytes of the file", "limit"]);

    let mut gltf = Gltf::triangle();
    gltf.json["buffers"][0]["byteLength"] = json!(3u64 << 30);
    assert_says(&refusal_of(&gltf.text("big.bin")), &["buffer 0 (big.bin)", "limit is 2147483648"]);

    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0] = json!({"type": "VEC3", "componentType": F32, "count": 1u64 << 31});
    assert_says(&gltf.refusal(), &["element count of accessor 0", "limit"]);

    let claiming = |side: u16| {
        let mut jpeg = fixture("quarters.jpg");
        let frame = jpeg.windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap();
        jpeg[frame + 5..frame + 9].copy_from_slice(&[side.to_be_bytes(); 2].concat());
        jpeg
    };
    let emissive = |texture: usize| json!({"emissiveTexture": {"index": texture}});
    assert_says(&Gltf::textured(&claiming(20_000), emissive(0)).refusal(), &["image 0 is 20000", "limit is 16384"]);

    let mut gltf = Gltf::textured(&claiming(16_384), emissive(0));
    for _ in 0..8 {
        let (texture, mut primitive) = (gltf.texture(&claiming(16_384)), gltf.primitive().clone());
        primitive["material"] = gltf.push("materials", emissive(texture)).into();
        gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(primitive);
    }
    assert_says(&gltf.refusal(), &["with image 5", "decoded size"]);
}
