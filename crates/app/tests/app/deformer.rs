//! The baked deformer, against a plain Delta Mush on the CPU.

use std::collections::HashMap;

use serde_json::json;
use steadyframe::deformer::{BakeSettings, Deformer, DeltaMush};
use steadyframe::glam::{Mat3, Mat4, Vec4};
use steadyframe::prelude::*;
use steadyframe::scene::AssetFile;

use crate::rig::{self, Rig};

const JOINTS: [&str; 3] = ["shoulder", "elbow", "wrist"];

/// A tube along X with three joints a metre apart, and crude weights.
fn arm(radius: f32) -> Model {
    let (rings, sides) = (37, 12);
    let (mut positions, mut weights, mut indices) = (Vec::new(), Vec::new(), Vec::new());
    for (ring, side) in (0..rings).flat_map(|ring| (0..sides).map(move |side| (ring, side))) {
        let (x, angle) = (ring as f32 / 12.0, side as f32 / sides as f32 * std::f32::consts::TAU);
        positions.extend([x, radius * angle.cos(), radius * angle.sin()]);
        let [past_elbow, past_wrist] = [1.0, 2.0].map(|joint| ((x - joint) / 0.2 + 0.5).clamp(0.0, 1.0));
        weights.extend([1.0 - past_elbow, past_elbow - past_wrist, past_wrist, 0.0]);
        let (a, b) = (ring * sides + side, ring * sides + (side + 1) % sides);
        indices.extend([a, b, a + sides, b, b + sides, a + sides].into_iter().filter(|_| ring + 1 < rings));
    }
    let binds = [0.0, -1.0, -2.0].map(|x| Mat4::from_translation(Vec3::X * x).to_cols_array());
    let floats = |values: &[f32]| values.iter().flat_map(|value| value.to_le_bytes()).collect::<Vec<u8>>();
    let arrays = [
        (floats(&positions), 5126, "VEC3", 12),
        (floats(&weights), 5126, "VEC4", 16),
        ([0, 1, 2, 0].repeat((rings * sides) as usize), 5121, "VEC4", 4),
        (indices.iter().flat_map(|index: &u32| index.to_le_bytes()).collect(), 5125, "SCALAR", 4),
        (floats(binds.as_flattened()), 5126, "MAT4", 64),
    ];
    let (mut bytes, mut views, mut accessors) = (Vec::new(), Vec::new(), Vec::new());
    for (view, (array, component, kind, size)) in arrays.into_iter().enumerate() {
        views.push(json!({"buffer": 0, "byteOffset": bytes.len(), "byteLength": array.len()}));
        accessors
            .push(json!({"bufferView": view, "componentType": component, "type": kind, "count": array.len() / size}));
        bytes.extend(array);
    }
    let gltf = json!({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 3]}],
        "nodes": [
            {"name": JOINTS[0], "children": [1]},
            {"name": JOINTS[1], "children": [2], "translation": [1, 0, 0]},
            {"name": JOINTS[2], "translation": [1, 0, 0]},
            {"mesh": 0, "skin": 0},
        ],
        "skins": [{"joints": [0, 1, 2], "inverseBindMatrices": 4}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "WEIGHTS_0": 1, "JOINTS_0": 2}, "indices": 3}]}],
        "buffers": [{"uri": "arm.bin", "byteLength": bytes.len()}], "bufferViews": views, "accessors": accessors,
    });
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("arm.bin"), bytes).unwrap();
    std::fs::write(folder.path().join("arm.gltf"), gltf.to_string()).unwrap();
    Model::load(folder.path().join("arm.gltf")).unwrap()
}

/// The only instance's vertices as the renderer poses them, with or without its morph targets.
fn posed(scene: &Scene, is_morphed: bool) -> Vec<Vec3> {
    let [instance] = scene.instances() else { panic!("one instance") };
    let (mesh, joints) = (&instance.mesh, &scene.joint_matrices()[instance.joints.clone()]);
    let weights = if is_morphed { &scene.morph_weights()[instance.morph_weights.clone()] } else { &[] };
    let pose = |vertex: usize| {
        let offsets = mesh.morph_targets.iter().zip(weights).map(|(target, &weight)| target.positions[vertex] * weight);
        let position = mesh.positions[vertex] + offsets.sum::<Vec3>();
        let moved = |slot: usize| joints[usize::from(mesh.joints[vertex][slot])].transform_point3(position);
        (0..4).map(|slot| moved(slot) * mesh.weights[vertex][slot]).sum()
    };
    (0..mesh.positions.len()).map(pose).collect()
}

/// Delta Mush of a whole pose, with the rotations found by Higham's iteration.
fn delta_mush(mesh: &Mesh, skinned: &[Vec3], iterations: u8) -> Vec<Vec3> {
    let mut first = HashMap::new();
    let weld = |(vertex, position): (usize, &Vec3)| {
        *first.entry((*position + 0.0).to_array().map(f32::to_bits)).or_insert(vertex)
    };
    let welded: Vec<_> = mesh.positions.iter().enumerate().map(weld).collect();
    let mut rings = vec![Vec::new(); welded.len()];
    for triangle in mesh.indices.as_chunks::<3>().0 {
        let [a, b, c] = triangle.map(|corner| welded[corner as usize]);
        [(a, [b, c]), (b, [c, a]), (c, [a, b])].into_iter().for_each(|(own, others)| rings[own].push(others));
    }
    let smooth = |points: &[Vec3]| {
        (0..iterations).fold(points.to_vec(), |points, _| {
            let mean = |ring: &Vec<[usize; 2]>| {
                ring.iter().flatten().map(|&other| points[other]).sum::<Vec3>() / (2 * ring.len()) as f32
            };
            points.iter().zip(&rings).map(|(point, ring)| point.midpoint(mean(ring))).collect()
        })
    };
    let (rest, now) = (smooth(&mesh.positions), smooth(skinned));
    let restore = |&vertex: &usize| {
        let axes = |points: &[Vec3], others: [usize; 2]| {
            let [a, b] = others.map(|other| (points[other] - points[vertex]).normalize_or_zero());
            Mat3::from_cols(a, b, a.cross(b))
        };
        let covariance = rings[vertex].iter().map(|&others| axes(&now, others) * axes(&rest, others).transpose()).sum();
        let rotation = (0..30).fold(covariance, |matrix: Mat3, _| (matrix + matrix.inverse().transpose()) / 2.0);
        now[vertex] + rotation * (mesh.positions[vertex] - rest[vertex])
    };
    welded.iter().map(restore).collect()
}

/// The deformer's RMS error over plain skinning's, in the frames after each call of `pose`.
fn error_ratio(
    model: &Model,
    settings: BakeSettings,
    poses: usize,
    mut pose: impl FnMut(&mut App, Entity, usize),
) -> f32 {
    let mut rig = Rig::start(rig::app());
    let deformer = bake(&mut rig, model, settings);
    // Behind the head, since only the scene is read.
    let root = rig.app().scene.spawn_model(model, Transform::from_xyz(0.0, 0.0, 500.0));
    rig.app().add_deformer(root, &deformer).unwrap();
    let mut sums = [0.0; 2];
    for index in 0..poses {
        pose(rig.app(), root, index);
        rig.frames(1);
        let scene = &rig.app().scene;
        let reference = delta_mush(&scene.instances()[0].mesh, &posed(scene, false), settings.deformation.iterations);
        for (sum, is_morphed) in sums.iter_mut().zip([true, false]) {
            *sum += posed(scene, is_morphed)
                .iter()
                .zip(&reference)
                .map(|(ours, theirs)| ours.distance_squared(*theirs))
                .sum::<f32>();
        }
    }
    let ratio = (sums[0] / sums[1]).sqrt();
    println!("{deformer:?} leaves {ratio:.3} of plain skinning's error");
    ratio
}

fn bake(rig: &mut Rig, model: &Model, settings: BakeSettings) -> Deformer {
    let job = rig.app().bake_deformer(model, settings);
    rig.until(|_| job.is_finished());
    job.take().unwrap().unwrap()
}

fn saved(deformer: &Deformer) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    deformer.save(folder.path().join("arm.deformer")).unwrap();
    std::fs::read(folder.path().join("arm.deformer")).unwrap()
}

#[test]
fn on_poses_that_it_was_not_baked_on_the_error_is_under_a_quarter_of_plain_skinnings() {
    // The bake turns one joint at a time. These turn all at once, each by up to 90° about any axis.
    let ratio = error_ratio(&arm(0.15), BakeSettings::default(), 24, |app, root, pose| {
        for (joint, name) in JOINTS.into_iter().enumerate() {
            let noise = (Vec4::new(1.0, 2.3, 3.7, 5.1) * (7 * pose + 3 * joint + 1) as f32).map(f32::sin);
            let rotation = Quat::from_axis_angle(noise.truncate().normalize(), noise.w * std::f32::consts::FRAC_PI_2);
            let entity = app.scene.find_node(root, name).unwrap();
            app.scene.get_mut::<Transform>(entity).unwrap().rotation = rotation;
        }
    });
    assert!(ratio < 0.25, "{ratio}");
}

#[test]
fn a_bake_through_twenty_removals_and_a_lost_gpu_equals_an_undisturbed_one() {
    // So many iterations make each step small.
    let (model, settings) =
        (arm(0.15), BakeSettings { deformation: DeltaMush { iterations: 200 }, ..Default::default() });
    let undisturbed = bake(&mut Rig::start(rig::app()), &model, settings);

    let mut rig = Rig::start(rig::app());
    let job = rig.app().bake_deformer(&model, settings);
    for (removal, lifecycle) in [Lifecycle::Background, Lifecycle::Inactive].repeat(10).into_iter().enumerate() {
        rig.until(|_| job.progress() > removal as f32 / 40.0);
        let progress = job.progress();
        rig.pause(lifecycle, Span::from_millis(100));
        assert!(job.progress() == progress && !job.is_finished(), "removal {removal}");
    }
    rig.replace_device();
    rig.until(|_| job.is_finished());
    assert_eq!(rig.app().host().recoveries, 1);
    assert!(saved(&job.take().unwrap().unwrap()) == saved(&undisturbed));
}

#[test]
fn a_saved_deformer_loads_for_its_own_model_and_any_other_file_is_refused_by_name() {
    let (model, mut rig) = (arm(0.15), Rig::start(rig::app()));
    let bytes = saved(&bake(&mut rig, &model, BakeSettings::default()));
    let load = |bytes: &[u8], model| Deformer::load(AssetFile::from_bytes("arm.deformer", bytes.to_vec()), model);
    let loaded = load(&bytes, &model).unwrap();
    assert!(loaded.target_count() > 0 && saved(&loaded) == bytes);

    let (other, text) = (arm(0.16), String::from_utf8(bytes.clone()).unwrap());
    let newer = text.replace("\"version\":1", "\"version\":2");
    let stray_vertex = text.replacen("\"offsets\":[[", "\"offsets\":[[9999", 1);
    let stray_joint = text.replacen("\"joint\":", "\"joint\":99", 1);
    let infinite = text.replacen("\"high\":[", &format!("\"high\":[{}", "9".repeat(40)), 1);
    for (bytes, model, cause) in [
        (&bytes[..], &other, "another model"),
        (&bytes[..bytes.len() / 2], &model, "damaged"),
        (b"glTF", &model, "another kind of file"),
        (newer.as_bytes(), &model, "this release reads"),
        (stray_vertex.as_bytes(), &model, "a vertex that the model lacks"),
        (stray_joint.as_bytes(), &model, "a joint that the model lacks"),
        (infinite.as_bytes(), &model, "out of range"),
    ] {
        let message = load(bytes, model).unwrap_err().to_string();
        assert!(message.contains("arm.deformer") && message.contains(cause), "{message}");
    }
    let root = rig.app().scene.spawn_model(&other, Transform::IDENTITY);
    assert!(rig.app().add_deformer(root, &loaded).is_err());
    let job = rig.app().bake_deformer(&Model::dartboard(), BakeSettings::default());
    rig.until(|_| job.is_finished());
    assert!(job.take().unwrap().unwrap_err().to_string().contains("no skinned triangles"));
}

mod shared_data {
    use super::*;

    #[test]
    #[ignore = "needs STEADYFRAME_DATA"]
    fn the_foxs_clips_are_corrected() {
        let folder = std::env::var("STEADYFRAME_DATA").unwrap();
        let fox = Model::load(format!("{folder}/models/Fox.glb")).unwrap();
        // The bake sees the clips at other instants, and with every joint disturbed.
        let ratio = error_ratio(&fox, BakeSettings::default(), 30, |app, root, pose| {
            let clip = &fox.clips()[pose % 3];
            app.scene.play(root, Playback::new(clip).starting_at(Span::from_millis(-137 * pose as i64))).unwrap();
        });
        assert!(ratio < 0.25, "{ratio}");
    }
}
