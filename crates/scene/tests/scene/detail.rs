//! Levels of detail, from a file and generated.

use serde_json::json;

use crate::support::{F32, Gltf, assert_says};

/// Node 0 has two triangles, and node 1 is its level of one.
fn with_level() -> Gltf {
    let mut gltf =
        Gltf::with_positions(&[[0., 0., 0.], [3., 0., 0.], [0., 4., 0.], [0., 4., 0.], [3., 0., 0.], [3., 4., 0.]]);
    let positions = gltf.accessor("VEC3", F32, &[[0f32, 0., 0.], [3., 0., 0.], [0., 4., 0.]]);
    let mesh = gltf.push("meshes", json!({"primitives": [{"attributes": {"POSITION": positions}}]}));
    gltf.push("nodes", json!({"mesh": mesh}));
    gltf.json["nodes"][0]["extensions"] = json!({"MSFT_lod": {"ids": [1]}});
    gltf.json["extensionsRequired"] = json!(["MSFT_lod"]);
    gltf
}

#[test]
fn a_files_level_switches_at_its_share_of_the_screen_and_is_not_drawn_beside_its_node() {
    let mut gltf = with_level();
    gltf.json["nodes"][0]["extras"] = json!({"MSFT_screencoverage": [std::f32::consts::PI / 16.0, 0.0]});
    assert_eq!(gltf.scene().instances().len(), 1);
    let mesh = gltf.instance().mesh;
    let [level] = mesh.levels() else { panic!("{:?}", mesh.levels()) };
    // A circle with that share is 1,024 pixels across, and the mesh 5 m.
    assert!((level.error - 5.0 / 1024.0).abs() < 1e-6 && level.mesh.triangle_count() == 1 && level.material.is_none());

    gltf.json["nodes"][0]["extras"] = "anything".into();
    gltf.json["meshes"][1]["primitives"][0]["material"] = gltf.push("materials", json!({})).into();
    let instance = gltf.instance();
    assert!(instance.mesh.levels_for(&instance.material).map(|(_, own)| *own != instance.material).eq([true]));
    assert_eq!(instance.mesh.levels_for(&steadyframe_scene::Material::default().into()).count(), 0);
}

#[test]
fn a_level_that_does_not_match_is_left_out_and_one_that_is_missing_is_refused() {
    let mut gltf = with_level();
    gltf.json["nodes"][1]["translation"] = json!([1, 0, 0]);
    assert!(gltf.instance().mesh.levels().is_empty());
    assert_says(&gltf.load().unwrap().warnings()[0], &["MSFT_lod", "left out"]);
    gltf.json["nodes"][0]["extensions"]["MSFT_lod"]["ids"] = json!([7]);
    assert_says(&gltf.refusal(), &["node", "7"]);
}

#[cfg(feature = "meshopt")]
#[test]
fn generated_levels_get_coarser_and_stay_near_their_estimated_error() {
    let mesh = steadyframe_scene::Mesh::sphere(2.0, 96, 48).with_generated_levels();
    assert_eq!(mesh.levels().len(), 3);
    assert!(mesh.levels()[0].mesh.triangle_count() <= mesh.triangle_count() / 4);
    let mut before = (mesh.triangle_count(), 0.0);
    for level in mesh.levels() {
        let corners = level.mesh.indices.as_chunks::<3>().0.iter();
        let middles = corners.map(|corners| corners.map(|at| level.mesh.positions[at as usize]).into_iter().sum());
        let sag = middles.map(|sum: steadyframe_scene::glam::Vec3| 2.0 - sum.length() / 3.0).fold(0.0, f32::max);
        assert!(level.mesh.triangle_count() * 10 <= before.0 * 7 && level.error > before.1, "{level:?}");
        assert!(
            sag < 2.0 * level.error && level.mesh.positions.len() < level.mesh.indices.len() / 2,
            "{sag} {level:?}"
        );
        before = (level.mesh.triangle_count(), level.error);
    }
}
