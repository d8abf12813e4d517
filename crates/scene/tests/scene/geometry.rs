//! Containers, accessors, primitives and nodes.

use serde_json::json;
use steadyframe_scene::glam::{Affine3A, Mat4, Quat, Vec2, Vec3, Vec4};
use steadyframe_scene::{Light, LightKind, Model, Progress, Topology};

use crate::support::{F32, Gltf, I8, I16, U8, U16, assert_near, fixture, spawned};

#[test]
fn a_model_is_the_same_however_it_is_saved() {
    let (gltf, folder) = (Gltf::triangle(), tempfile::tempdir().unwrap());
    std::fs::create_dir(folder.path().join("my data")).unwrap();
    std::fs::write(folder.path().join("my data/é 100%.bin"), &gltf.buffer).unwrap();
    let windows = format!("\u{feff}{}\r\n", String::from_utf8(gltf.embedded()).unwrap().replace('\n', "\r\n"));
    let files =
        ["my%20data/%C3%A9%20100%25.bin", "./my data/é 100%.bin", "my data\\é 100%.bin"].map(|uri| gltf.text(uri));
    for bytes in files.into_iter().chain([gltf.glb(), gltf.embedded(), windows.into()]) {
        let path = folder.path().join("MODEL.GLTF");
        std::fs::write(&path, bytes).unwrap();
        assert_eq!(spawned(&Model::load(path).unwrap()).0.posed_positions(0).unwrap(), [Vec3::ZERO, Vec3::X, Vec3::Y]);
    }
}

#[test]
fn integers_may_be_written_as_decimals() {
    let mut gltf = Gltf::triangle();
    gltf.json["accessors"][0]["count"] = 3.0.into();
    assert_eq!(gltf.instance().mesh.triangle_count(), 1);
    gltf.json["accessors"][0]["count"] = 2.5.into();
    crate::support::assert_says(&gltf.refusal(), &["2.5", "accessor 0"]);
}

#[test]
fn every_mode_becomes_a_list() {
    let lists: [(Topology, &[u32]); 7] = [
        (Topology::Points, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 2, 3]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3, 3, 0]),
        (Topology::Lines, &[0, 1, 1, 2, 2, 3]),
        (Topology::Triangles, &[0, 1, 2]),
        (Topology::Triangles, &[0, 1, 2, 1, 3, 2]),
        (Topology::Triangles, &[1, 2, 0, 2, 3, 0]),
    ];
    for (mode, expected) in lists.into_iter().enumerate() {
        let mut gltf = Gltf::with_positions(&[[0.0; 3]; 4]);
        gltf.attribute("NORMAL", "VEC3", F32, &[Vec3::Z; 4]);
        gltf.primitive()["mode"] = mode.into();
        let mesh = gltf.instance().mesh;
        assert_eq!((mesh.topology, &mesh.indices[..]), expected);
    }
}

#[test]
fn missing_normals_are_flat() {
    let mut gltf = Gltf::with_positions(&[[0.0; 3], [1.0, 0.0, 0.0], [0.0, 1.0, 0.0], [0.0, 0.0, 1.0]]);
    gltf.indices(&[0, 1, 2, 0, 2, 3]);
    assert_eq!(gltf.instance().mesh.normals, [[Vec3::Z; 3], [Vec3::X; 3]].concat());
}

#[test]
fn a_sparse_accessor_replaces_elements_of_a_view_or_of_zeros() {
    let mut gltf = Gltf::triangle();
    let (indices, values) = (gltf.view(&[2u8]), gltf.view(&[Vec3::splat(7.0)]));
    gltf.json["accessors"][0]["sparse"] =
        json!({"count": 1, "indices": {"bufferView": indices, "componentType": U8}, "values": {"bufferView": values}});
    assert_eq!(gltf.instance().mesh.positions, [Vec3::ZERO, Vec3::X, Vec3::splat(7.0)]);
    gltf.json["accessors"][0]["bufferView"].take();
    assert_eq!(gltf.instance().mesh.positions, [Vec3::ZERO, Vec3::ZERO, Vec3::splat(7.0)]);
    gltf.indices(&[2, 0]);
    gltf.primitive()["mode"] = 1.into();
    assert_eq!(gltf.instance().mesh.positions, [Vec3::ZERO, Vec3::splat(7.0)]);
}

#[test]
fn quantised_and_padded_attributes_are_widened() {
    let mut gltf = Gltf::triangle();
    gltf.attribute("POSITION", "VEC3", I16, &[[-300i16, 0, 0, 9], [1, 0, 0, 9], [0, 2, 0, 9]]);
    gltf.attribute("NORMAL", "VEC3", I8, &[[0i8, 0, -128, 9]; 3])["normalized"] = true.into();
    gltf.attribute("TEXCOORD_1", "VEC2", U16, &[[65535u16, 13107]; 3])["normalized"] = true.into();
    gltf.attribute("COLOR_0", "VEC3", U8, &[[255u8, 51, 0, 9]; 3])["normalized"] = true.into();
    let mesh = gltf.instance().mesh;
    assert_eq!((mesh.positions[0], mesh.normals[0]), (Vec3::X * -300.0, Vec3::NEG_Z));
    assert_eq!((mesh.uvs[1][2], mesh.colors[2]), (Vec2::new(1.0, 0.2), Vec4::new(1.0, 0.2, 0.0, 1.0)));
}

#[test]
fn primitives_that_share_accessors_keep_only_their_own_vertices() {
    let positions: Vec<_> = (0..3000).map(|index| [index as f32, (index % 3) as f32, 0.0]).collect();
    let mut gltf = Gltf::with_positions(&positions);
    gltf.attribute("NORMAL", "VEC3", F32, &[Vec3::Z; 3000]);
    gltf.indices(&[2999, 5, 70]);
    let mesh = gltf.instance().mesh;
    assert_eq!(mesh.positions.len(), 3);
    assert_eq!(
        mesh.indices.iter().map(|&index| mesh.positions[index as usize].x).collect::<Vec<_>>(),
        [2999.0, 5.0, 70.0]
    );
}

#[test]
fn missing_tangents_are_made_and_split_at_a_mirror_seam() {
    let mut gltf = Gltf::textured(&fixture("quarters.png"), json!({"normalTexture": {"index": 0}}));
    gltf.attribute("POSITION", "VEC3", F32, &[Vec3::ZERO, Vec3::X, Vec3::Y, Vec3::NEG_X]);
    gltf.attribute("NORMAL", "VEC3", F32, &[Vec3::Z; 4]);
    gltf.attribute("TEXCOORD_0", "VEC2", F32, &[Vec2::Y, Vec2::ONE, Vec2::ZERO, Vec2::ONE]);
    gltf.indices(&[0, 1, 2, 0, 2, 3]);
    let mesh = gltf.instance().mesh;
    let tangents: Vec<_> = mesh.indices.iter().map(|&index| mesh.tangents[index as usize]).collect();
    assert_eq!(tangents, [[Vec3::X.extend(1.0); 3], [Vec3::NEG_X.extend(-1.0); 3]].concat());
    assert_eq!(mesh.positions.len(), 6);
}

#[test]
fn mirrored_and_flattened_matrices_are_kept() {
    for scale in [[-1.0, 2.0, 3.0], [2.0, -2.0, 2.0], [-1.0, -1.0, -1.0], [1.0, 0.0, 2.0], [0.0; 3]] {
        let matrix = Affine3A::from_scale_rotation_translation(scale.into(), Quat::from_rotation_y(0.7), Vec3::ONE);
        let mut gltf = Gltf::triangle();
        gltf.json["nodes"][0]["matrix"] = json!(Mat4::from(matrix).to_cols_array());
        assert!(gltf.scene().transforms()[0].abs_diff_eq(matrix, 1e-5), "{scale:?}");
        assert!(gltf.load().unwrap().warnings().is_empty());
    }
}

#[test]
fn only_the_default_scene_is_shown_and_children_follow_their_parents() {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"] = json!([{"mesh": 0, "name": "tip", "translation": [1, 0, 0]}, {"mesh": 0}, {"children": [0], "scale": [2, 2, 2]}]);
    gltf.json["scenes"] = json!([{"nodes": [1]}, {"nodes": [2]}]);
    gltf.json["scene"] = 1.into();
    let (scene, root) = spawned(&gltf.load().unwrap());
    assert_eq!((scene.instances().len(), scene.bounds().max), (1, Vec3::new(4.0, 2.0, 0.0)));
    assert_eq!(scene.find_node(root, "tip"), Some(scene.instances()[0].entity));
}

#[test]
fn a_fitted_model_is_centred_and_lit_as_before() {
    let mut gltf = Gltf::with_positions(&[[10.0, 0.0, 0.0], [14.0, 0.0, 0.0], [10.0, 2.0, 0.0]]);
    let spot =
        json!({"type": "spot", "color": [1, 0.5, 0], "intensity": 32, "range": 8, "spot": {"outerConeAngle": 0.5}});
    gltf.json["extensions"] = json!({"KHR_lights_punctual": {"lights": [spot]}});
    gltf.push("nodes", json!({"translation": [12, 1, 4], "extensions": {"KHR_lights_punctual": {"light": 0}}}));
    let kind = LightKind::Spot { inner_angle: 0.0, outer_angle: 0.5 };
    let light = Light { kind, color: Vec3::new(1.0, 0.5, 0.0), intensity: 32.0, range: Some(8.0) };
    assert_eq!(gltf.scene().lights()[0].light, light);

    let model = gltf.load().unwrap().fitted(3.0).fitted(1.0);
    let (scene, _) = spawned(&model);
    assert_eq!(scene.bounds(), model.bounds());
    assert_near(scene.bounds().max, [0.5, 0.25, 0.0], 1e-6);
    assert_eq!(scene.lights()[0].light, Light { intensity: 2.0, range: Some(2.0), ..light });
    assert_eq!((scene.lights()[0].position, scene.lights()[0].direction), (Vec3::Z, Vec3::NEG_Z));
}

#[test]
fn a_model_with_nothing_to_draw_loads() {
    let model =
        Model::from_bytes("bare.gltf", br#"{"asset": {"version": "2.0"}, "scenes": [{}]}"#).unwrap().fitted(1.0);
    assert!(model.bounds().is_empty() && spawned(&model).0.instances().is_empty());
}

#[test]
fn a_hundred_thousand_nodes_share_one_mesh_and_count_as_one_object() {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"] = (0..100_000).map(|_| json!({"mesh": 0})).collect();
    let scene = gltf.scene();
    assert_eq!((scene.instances().len(), scene.object_count()), (100_000, 1));
    assert!(scene.instances().iter().all(|instance| instance.mesh == scene.instances()[0].mesh));
}

#[test]
fn a_load_on_another_thread_reports_progress_and_can_be_cancelled() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, Gltf::textured(&fixture("quarters.png"), json!({"normalTexture": {"index": 0}})).glb())
        .unwrap();
    let load = |progress: &Progress| {
        std::thread::scope(|scope| scope.spawn(|| Model::load_with(&file, progress)).join().unwrap())
    };
    let (finished, cancelled) = (Progress::new(), Progress::new());
    assert_eq!(finished.fraction(), 0.0);
    assert!(load(&finished).is_ok() && finished.fraction() == 1.0);
    cancelled.clone().cancel();
    assert!(matches!(load(&cancelled).unwrap_err().cause, steadyframe_scene::ImportError::Cancelled));
    assert!(cancelled.fraction() < 1.0);
}
