//! Models far from their origin, and nodes that cannot be seen.

use serde_json::{Value, json};
use steadyframe_core::Span;
use steadyframe_scene::glam::{DAffine3, DMat4, DQuat, DVec3, Mat4, Quat, Vec3};
use steadyframe_scene::{Mesh, MeshData, Model, MorphTarget, Playback, Scene, Transform};

use crate::support::{F32, Gltf, U8, assert_near, spawned};

/// Somewhere in Europe, in UTM. It is a whole number, so that a 32-bit vertex or key holds it.
const SURVEY: DVec3 = DVec3::new(500_000.0, 100.0, -5_400_000.0);

/// Every vertex of the model, fitted to 1 m and placed as a viewer would, half a second into its clip.
fn fitted_vertices(gltf: &Gltf) -> Vec<Vec3> {
    let (model, mut scene) = (gltf.load().unwrap().fitted(1.0), Scene::new());
    let root = scene.spawn_model(&model, Transform::from_xyz(0.1, 0.2, -1.3).with_rotation(Quat::from_rotation_y(0.7)));
    model.clips().iter().for_each(|clip| scene.play(root, Playback::new(clip)).unwrap());
    scene.animate_at(Span::from_millis(500));
    scene.update();
    (0..scene.instances().len()).flat_map(|instance| scene.posed_positions(instance).unwrap()).collect()
}

#[track_caller]
fn assert_same_picture(one: &Gltf, other: &Gltf) {
    let [one, other] = [one, other].map(fitted_vertices);
    assert!(one.len() == other.len() && !one.is_empty());
    one.into_iter().zip(other).for_each(|(one, other)| assert_near(one, other, 1e-5));
}

#[track_caller]
fn assert_place_does_not_matter(model_at: impl Fn(DVec3) -> Gltf) {
    assert_same_picture(&model_at(SURVEY), &model_at(DVec3::ZERO));
}

fn with_nodes(nodes: Value) -> Gltf {
    let mut gltf = Gltf::triangle();
    gltf.json["nodes"] = nodes;
    gltf
}

/// A triangle a few centimetres from `place`.
fn part(place: DVec3, step: f64) -> Value {
    json!({"mesh": 0, "translation": (place + DVec3::new(0.013, 0.027, 0.041) * step).to_array()})
}

#[test]
fn survey_coordinates_at_any_level_of_the_hierarchy_keep_their_precision() {
    let turn = DQuat::from_rotation_x(-1.2);
    let near = |step| part(DVec3::ZERO, step);
    assert_place_does_not_matter(|at| with_nodes(json!([part(at, 1.0), part(at, 2.0)])));
    assert_place_does_not_matter(|at| {
        with_nodes(json!([near(1.0), near(2.0), {"children": [0, 1], "translation": at.to_array()}]))
    });
    assert_place_does_not_matter(|at| {
        let root = json!({"children": [2], "rotation": turn.to_array(), "scale": [0.3048, 0.3048, 0.3048]});
        with_nodes(json!([part(at, 1.0), part(at, 2.0), {"children": [0, 1]}, root]))
    });
    assert_place_does_not_matter(|at| {
        let back = DMat4::from(DAffine3::from_quat(turn) * DAffine3::from_translation(-at));
        with_nodes(
            json!([part(at, 1.0), part(at, 2.0), {"children": [0, 1], "matrix": back.to_cols_array()}, near(3.0)]),
        )
    });
}

#[test]
fn survey_coordinates_in_vertices_keys_and_joints_keep_their_precision() {
    assert_place_does_not_matter(|at| {
        Gltf::with_positions(&[Vec3::ZERO, Vec3::X * 3.0, Vec3::ONE].map(|corner| (at.as_vec3() + corner).into()))
    });
    for (interpolation, keys) in [("LINEAR", vec![0, 1]), ("CUBICSPLINE", vec![2, 0, 2, 2, 1, 2])] {
        assert_place_does_not_matter(|at| {
            let mut gltf = with_nodes(json!([part(at, 1.0), part(at, 2.0)]));
            let values = [at.as_vec3(), at.as_vec3() + 1.0, Vec3::X];
            gltf.animation(
                "translation",
                interpolation,
                &[0.0, 2.0],
                &keys.iter().map(|&key| values[key]).collect::<Vec<_>>(),
            );
            gltf
        });
    }
    assert_place_does_not_matter(|at| {
        let mut gltf = with_nodes(json!([{"mesh": 0, "skin": 0}, {"translation": (at + 0.013).to_array()}]));
        gltf.attribute("JOINTS_0", "VEC4", U8, &[[0u8; 4]; 3]);
        gltf.attribute("WEIGHTS_0", "VEC4", F32, &[[1f32, 0.0, 0.0, 0.0]; 3]);
        let matrices = gltf.accessor("MAT4", F32, &[Mat4::IDENTITY]);
        gltf.push("skins", json!({"joints": [1], "inverseBindMatrices": matrices}));
        gltf
    });
}

#[test]
fn a_far_model_that_is_not_fitted_stays_where_its_file_puts_it() {
    let model = with_nodes(json!([part(SURVEY, 0.0)])).load().unwrap();
    assert_near(model.bounds().min, SURVEY.as_vec3(), 0.0);
    assert_near(spawned(&model).0.posed_positions(0).unwrap()[1], SURVEY.as_vec3() + Vec3::X, 0.0);
}

#[test]
fn a_model_near_its_origin_keeps_its_node_transforms() {
    let model = with_nodes(json!([{"mesh": 0, "name": "part", "translation": [30, 0, 0]}])).load().unwrap();
    let (mut scene, root) = spawned(&model);
    let part = scene.find_node(root, "part").unwrap();
    assert_eq!(scene.get_mut::<Transform>(part).unwrap().translation, Vec3::X * 30.0);
}

#[test]
fn what_cannot_be_seen_is_left_out_of_the_fit() {
    let hidden = json!({"KHR_node_visibility": {"visible": false}});
    let ways = [
        ("scale", json!([0, 0, 0])),
        ("scale", json!([0, 500, 0])),
        ("scale", json!([1e-4, 1e-4, 1e-4])),
        ("extensions", hidden),
    ];
    for (key, value) in ways {
        let nodes = json!([{"mesh": 0}, {"children": [2], "translation": [1000, 0, 0], key: value}, {"mesh": 0}]);
        let model: Model = with_nodes(nodes).load().unwrap();
        assert_eq!((model.bounds().min, model.bounds().max), (Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)), "{value}");
        assert_eq!(spawned(&model).0.instances().len(), if key == "scale" { 2 } else { 1 });
    }
    let flattened = with_nodes(json!([{"mesh": 0}, {"mesh": 0, "translation": [9, 0, 0], "scale": [1, 1, 0]}]));
    assert_eq!(flattened.load().unwrap().bounds().max.x, 10.0);
}

#[track_caller]
fn assert_is_the_triangles_box(gltf: &Gltf) {
    let bounds = gltf.load().unwrap().bounds();
    assert_eq!((bounds.min, bounds.max), (Vec3::ZERO, Vec3::new(1.0, 1.0, 0.0)));
}

#[test]
fn vertices_that_draw_nothing_are_neither_bounded_nor_checked() {
    let far = [1e6, 2e6, 3e6].map(|x| Vec3::X * x);
    let cases: [([Vec3; 3], &[u16]); 6] = [
        (far, &[0, 1, 2, 0, 1, 2]),
        ([Vec3::NAN; 3], &[0, 1, 2, 0, 1, 2]),
        ([Vec3::NAN; 3], &[0, 1, 2, 3, 3, 3]),
        (far, &[0, 1, 2, 2, 3, 3]),
        (far, &[0, 1, 2, 3, 4, 5]),
        ([far[0]; 3], &[0, 1, 2, 3, 4, 5]),
    ];
    for (strays, indices) in cases {
        let positions = [[Vec3::ZERO, Vec3::X, Vec3::Y], strays].concat();
        let mut gltf = Gltf::with_positions(bytemuck::cast_slice(&positions));
        gltf.indices(indices);
        assert_is_the_triangles_box(&gltf);
        let (indices, normals) = (indices.iter().map(|&index| index.into()).collect(), vec![Vec3::Z; 6]);
        let mesh = Mesh::new(MeshData { positions, indices, normals, ..MeshData::default() }).unwrap();
        assert!(mesh.bounds().max.x == 1.0 && mesh.positions.iter().all(|position| position.is_finite()));
    }
}

#[test]
fn a_collapsed_triangle_that_a_morph_opens_is_bounded() {
    let opened = MorphTarget { positions: vec![Vec3::ZERO, Vec3::X, Vec3::Y], ..MorphTarget::default() };
    let data = MeshData {
        positions: vec![Vec3::ONE; 3],
        indices: vec![0, 1, 2],
        morph_targets: vec![opened],
        ..MeshData::default()
    };
    assert!(Mesh::new(data).unwrap().bounds().contains(Vec3::ONE));
}

#[test]
fn a_far_speck_is_left_out_of_the_fit_and_a_wide_field_of_specks_is_not() {
    for (y, scale) in [(-1e4, 0.001), (-300.0, 0.01), (1e6, 0.9)] {
        let speck = json!({"mesh": 0, "translation": [0, y, 0], "scale": [scale, scale, scale]});
        assert_is_the_triangles_box(&with_nodes(json!([speck, {"mesh": 0}])));
    }
    let field = (0..400).map(|index| [index % 20 * 200, index / 20 * 200, 0]).chain([[-9_000_000, 0, 0]]);
    let model = with_nodes(field.map(|at| json!({"mesh": 0, "translation": at})).collect()).load().unwrap();
    assert_eq!((model.bounds().min, model.bounds().max), (Vec3::ZERO, Vec3::new(3801.0, 3801.0, 0.0)));
}

#[test]
fn a_fully_transparent_part_is_left_out_of_the_fit_unless_it_is_all() {
    for mode in ["BLEND", "MASK"] {
        let mut gltf = with_nodes(json!([{"mesh": 0}, {"mesh": 1, "translation": [50, 0, 0]}]));
        gltf.push("materials", json!({"alphaMode": mode, "pbrMetallicRoughness": {"baseColorFactor": [1, 1, 1, 0]}}));
        gltf.push("meshes", json!({"primitives": [{"attributes": {"POSITION": 0}, "material": 0}]}));
        assert_is_the_triangles_box(&gltf);
        gltf.json["nodes"] = json!([{"mesh": 1}]);
        assert_is_the_triangles_box(&gltf);
    }
}
