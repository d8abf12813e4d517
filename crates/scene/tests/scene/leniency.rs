//! Files that load although a part of them is absent, empty or broken.

use serde_json::{Value, json};
use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{ColorSpace, Model, Texture};

use crate::support::{F32, Gltf, U8, U16, assert_says, fixture, spawned};

/// Loads the triangle after `change`, checks that it is still the triangle, and gives the warnings.
#[track_caller]
fn warnings_after(change: impl FnOnce(&mut Gltf)) -> String {
    let mut gltf = Gltf::triangle();
    gltf.json["scenes"] = json!([{"nodes": [0]}]);
    change(&mut gltf);
    let model = gltf.load().unwrap();
    let (scene, _) = spawned(&model);
    assert_eq!(scene.instances().len(), 1);
    assert_eq!(scene.posed_positions(0).unwrap(), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    model.warnings().join("\n")
}

fn set(object: &mut Value, keys: &str, value: &Value) {
    keys.split(' ').for_each(|key| object[key] = value.clone());
}

#[test]
fn a_null_is_an_absent_field() {
    let warnings = warnings_after(|gltf| {
        let null = &Value::Null;
        set(&mut gltf.json, "scene skins animations images extensions extensionsUsed extensionsRequired", null);
        set(&mut gltf.json["nodes"][0], "name children translation rotation matrix skin weights extensions", null);
        set(gltf.primitive(), "indices mode targets extensions", null);
        set(&mut gltf.primitive()["attributes"], "NORMAL COLOR_0", null);
        set(&mut gltf.json["accessors"][0], "byteOffset normalized sparse", null);
        set(&mut gltf.json["bufferViews"][0], "byteStride extensions", null);
        let material = json!({"pbrMetallicRoughness": null, "alphaMode": null, "emissiveFactor": [null, 0, 0]});
        gltf.primitive()["material"] = gltf.push("materials", material).into();
        gltf.json["scenes"][0]["nodes"] = json!([null, 0]);
        gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().push(Value::Null);
    });
    assert_eq!(warnings, "");
}

#[test]
fn minus_one_is_an_absent_index() {
    let warnings = warnings_after(|gltf| {
        let none = &json!(-1);
        set(&mut gltf.json, "scene", none);
        set(&mut gltf.json["nodes"][0], "skin camera", none);
        set(&mut gltf.json["nodes"][0], "matrix children", &json!([]));
        set(gltf.primitive(), "indices mode", none);
        set(&mut gltf.primitive()["attributes"], "NORMAL TEXCOORD_0 _ID", none);
        gltf.primitive()["targets"] = json!([{"POSITION": 0, "NORMAL": -1}]);
        let material = json!({"normalTexture": {"index": -1, "texCoord": -1}});
        gltf.primitive()["material"] = gltf.push("materials", material).into();
    });
    assert_eq!(warnings, "");
}

#[test]
fn a_negative_number_that_is_no_index_stays() {
    let material = json!({"normalTexture": {"index": 0, "scale": -1}, "emissiveFactor": null});
    assert_eq!(Gltf::textured(&fixture("quarters.png"), material).instance().material.normal_scale, -1.0);
}

#[test]
fn an_empty_accessor_is_an_absent_one() {
    let warnings = warnings_after(|gltf| {
        let view = gltf.push("bufferViews", json!({"buffer": 0, "byteLength": 0, "byteStride": 20}));
        let [vectors, scalars] = [("VEC3", F32), ("SCALAR", U16)].map(|(shape, component)| {
            let empty =
                json!({"bufferView": view, "byteOffset": 12, "count": 0, "type": shape, "componentType": component});
            gltf.push("accessors", empty)
        });
        set(&mut gltf.primitive()["attributes"], "NORMAL COLOR_0 TEXCOORD_0", &vectors.into());
        gltf.primitive()["targets"] = json!([{"POSITION": vectors}]);
        let others =
            [json!({"attributes": {"POSITION": vectors}}), json!({"attributes": {"POSITION": 0}, "indices": scalars})];
        gltf.json["meshes"][0]["primitives"].as_array_mut().unwrap().extend(others);
        gltf.animation::<Vec3>("scale", "LINEAR", &[], &[]);
    });
    assert_eq!(warnings, "");
}

#[test]
fn what_the_scene_never_uses_may_be_broken() {
    let warnings = warnings_after(|gltf| {
        for list in
            ["scenes", "nodes", "meshes", "skins", "materials", "textures", "images", "accessors", "bufferViews"]
        {
            gltf.push(list, json!("rubbish"));
            gltf.push(list, json!({"mesh": {}, "count": -3, "type": "VEC9", "primitives": 1, "alphaMode": "ADD"}));
        }
        gltf.push("buffers", json!({"uri": "gone.bin", "byteLength": 1u64 << 40}));
        gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [{"type": "area"}]}});
        // A cycle, a second parent for the shown node, a child that is not there, and a place past all floats.
        let own = gltf.json["nodes"].as_array().unwrap().len();
        gltf.push("nodes", json!({"children": [own, 0, 99], "mesh": 99, "translation": [1e300, 0, 0]}));
        gltf.animation("scale", "STEP", &[1.0, 0.0], &[Vec3::ONE]);
        gltf.json["animations"][0]["channels"][0]["target"]["node"] = own.into();
    });
    assert_eq!(warnings, "");
}

#[test]
fn a_broken_item_that_is_used_is_named() {
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0]["type"] = "VEC9".into();
    assert_says(&gltf.refusal(), &["accessor 0 is invalid", "VEC9"]);
}

#[test]
fn an_attribute_that_nothing_reads_may_be_broken() {
    let warnings = warnings_after(|gltf| {
        gltf.attribute("TEXCOORD_1", "VEC2", F32, &[[0f32; 2]]);
        gltf.attribute("JOINTS_0", "VEC4", U8, &[[0u8; 4]]);
        gltf.primitive()["attributes"]["TANGENT"] = 99.into();
    });
    assert_says(&warnings, &["TEXCOORD_1 of primitive 0", "TANGENT of", "skinning of"]);
    let mut gltf = Gltf::textured(&fixture("quarters.png"), json!({"emissiveTexture": {"index": 0}}));
    gltf.attribute("TEXCOORD_0", "VEC2", F32, &[[0f32; 2]]);
    assert_says(&gltf.refusal(), &["1 elements for 3 vertices"]);
}

#[test]
fn an_unusable_picture_is_a_warning_that_names_it_and_its_format() {
    let tga = [0, 0, 2, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 24, 0, 1, 2, 3];
    let png = fixture("quarters.png");
    let pictures: [(&[u8], &str); 10] = [
        (b"BM\xf6\0\0\0", "BMP"),
        (b"GIF89a", "GIF"),
        (b"DDS |\0\0\0", "DDS"),
        (b"II*\0\x08\0", "TIFF"),
        (b"\0\0\0 ftypavif", "AVIF"),
        (&tga, "TGA"),
        (b"version https://git-lfs", "Git LFS"),
        (b"hello", "no known"),
        (&png[..png.len() - 30], "PNG data is damaged"),
        (&fixture("quarters-uastc.ktx2")[..120], "KTX2"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let [model_path, picture_path] = ["thing.gltf", "paint.png"].map(|name| folder.path().join(name));
    let mut gltf = Gltf::textured(&png, json!({"emissiveTexture": {"index": 0}, "emissiveFactor": [1, 1, 1]}));
    gltf.json["images"][0] = json!({"uri": "paint.png"});
    std::fs::write(&model_path, gltf.embedded()).unwrap();
    let assert_warns = |words: &str| {
        let model = Model::load(&model_path).unwrap();
        assert_says(&model.warnings().concat(), &["image 0 (paint.png)", words]);
        let material = &model.parts().next().unwrap().material;
        assert!(material.emissive_map.is_none() && material.emissive == Vec3::ZERO);
    };
    assert_warns("missing");
    for (bytes, format) in pictures {
        std::fs::write(&picture_path, bytes).unwrap();
        assert_warns(format);
    }
    std::fs::write(&picture_path, tga).unwrap();
    assert_says(&Texture::load(&picture_path, ColorSpace::Srgb).unwrap_err().to_string(), &["paint.png", "TGA"]);
}

#[test]
fn a_map_that_leads_nowhere_costs_only_itself() {
    let material =
        json!({"emissiveTexture": {"index": 0}, "normalTexture": {"index": 7}, "occlusionTexture": {"index": 1}});
    let mut gltf = Gltf::textured(&fixture("quarters-lossless.webp"), material);
    gltf.json["textures"] =
        json!([{"source": 9, "sampler": 5, "extensions": {"EXT_texture_webp": {"source": 0}}}, {"source": 1}]);
    gltf.push("images", json!({"uri": "/paint.png"}));
    assert_eq!(gltf.instance().material.maps().map(|map| map.is_some())[..5], [false, false, false, false, true]);
    assert_says(
        &gltf.load().unwrap().warnings().concat(),
        &["texture 7", "image 9", "sampler 5", "only relative paths"],
    );
}

#[test]
fn a_null_item_is_a_default_or_nothing() {
    let warnings = warnings_after(|gltf| {
        set(&mut gltf.json, "materials animations skins extensionsUsed extensionsRequired", &json!([null]));
        gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [null]}});
        gltf.primitive()["material"] = 0.into();
        gltf.primitive()["attributes"]["NORMAL"] = gltf.push("accessors", Value::Null).into();
        let (mesh, node) = (gltf.push("meshes", Value::Null), gltf.push("nodes", Value::Null));
        let holder = gltf.push("nodes", json!({"mesh": mesh, "extensions": {"KHR_lights_punctual": {"light": 0}}}));
        gltf.json["scenes"] = json!([null, {"nodes": [0, node, holder]}]);
        assert!(gltf.load().unwrap().clips().is_empty() && gltf.scene().lights().is_empty());
    });
    assert_eq!(warnings, "");
}

#[test]
fn a_broken_channel_costs_only_itself() {
    let warnings = warnings_after(|gltf| {
        gltf.animation("scale", "STEP", &[1.0, 0.0], &[Vec3::ONE; 2]);
        gltf.animation("scale", "CUBICSPLINE", &[0.0], &[Vec3::ONE]);
        gltf.animation("scale", "STEP", &[0.0], &[Vec3::NAN]);
        gltf.animation("scale", "STEP", &[0.0], &[Vec3::ONE]);
        let buffer = gltf.push("buffers", json!({"uri": "walk.bin", "byteLength": 4096}));
        gltf.json["bufferViews"].as_array_mut().unwrap().last_mut().unwrap()["buffer"] = buffer.into();
    });
    assert_eq!(warnings.lines().count(), 4, "{warnings}");
    assert_says(&warnings, &["animation 0", "backwards", "3 numbers for 1 keys", "animation 2", "walk.bin"]);
}
