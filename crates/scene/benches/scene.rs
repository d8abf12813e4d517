//! What a frame's motion costs on one thread, and how loading grows. The foxes need `STEADYFRAME_DATA`.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot set up should stop")]

use divan::{AllocProfiler, Bencher};
use serde_json::json;
use steadyframe_core::Span;
use steadyframe_scene::glam::{EulerRot, Quat, Vec3};
use steadyframe_scene::{
    Drawable, Easing, Key, Material, Mesh, Model, Playback, Ray, Repeat, Scene, Transform, TransformTrack,
};

#[global_allocator]
static ALLOCATOR: AllocProfiler = AllocProfiler::system();

const COUNTS: [usize; 3] = [1_000, 10_000, 100_000];

fn main() {
    divan::main();
}

/// Runs `frame` at 90 Hz of game time, after one that builds the flat scene.
fn frames(bencher: Bencher<'_, '_>, mut scene: Scene, mut frame: impl FnMut(&mut Scene, Span)) {
    let mut time = Span::from_secs(1_000);
    frame(&mut scene, time);
    bencher.bench_local(|| {
        time += Span::from_hz(90.0);
        frame(divan::black_box(&mut scene), time);
    });
}

fn cubes<T: steadyframe_scene::hecs::Component>(count: usize, component: impl Fn(usize) -> T) -> Scene {
    let (mut scene, cube) = (Scene::new(), Drawable::new(Mesh::cube(0.1), Material::default()));
    for index in 0..count {
        scene.spawn((Transform::IDENTITY, cube.clone(), component(index)));
    }
    scene
}

/// Four eased keys that move, turn and scale. No two objects have the same keys or period.
fn keys(object: usize) -> Vec<Key> {
    let key = |step: usize| {
        let angle = (object + step) as f32;
        let rotation = Quat::from_euler(EulerRot::YXZ, angle, angle / 3.0, 0.0);
        let pose = Transform::from_xyz(angle.sin(), angle.cos(), -3.0)
            .with_rotation(rotation)
            .with_scale(1.0 + angle.sin() / 2.0);
        Key::new(Span::from_micros((step * (500_000 + object * 37)) as i64), pose).eased(Easing::InOut)
    };
    (0..4).map(key).collect()
}

fn tracked(count: usize) -> Scene {
    cubes(count, |object| TransformTrack::new(keys(object)).repeating(Repeat::Loop))
}

#[divan::bench(args = COUNTS, sample_count = 300)]
fn tracks(bencher: Bencher<'_, '_>, count: usize) {
    frames(bencher, tracked(count), Scene::animate_at);
}

/// The peer: the same keys, searched and blended with glam's `lerp` and `slerp` as game code would.
#[divan::bench(args = [10_000], sample_count = 300)]
fn tracks_by_plain_slerp(bencher: Bencher<'_, '_>, count: usize) {
    frames(bencher, cubes(count, keys), |scene, time| {
        for (transform, keys) in scene.query_mut::<(&mut Transform, &Vec<Key>)>() {
            let time = time.wrapped(keys[keys.len() - 1].time);
            let next = keys.partition_point(|key| key.time <= time);
            let (from, to) = (&keys[next - 1], &keys[next]);
            *transform = from
                .transform
                .lerp(&to.transform, from.easing.apply((time - from.time).ratio(to.time - from.time) as f32));
        }
    });
}

#[divan::bench(args = COUNTS, sample_count = 300)]
fn tracks_and_update(bencher: Bencher<'_, '_>, count: usize) {
    frames(bencher, tracked(count), animate_and_update);
}

fn animate_and_update(scene: &mut Scene, time: Span) {
    scene.animate_at(time);
    scene.update();
}

#[divan::bench(args = COUNTS, sample_count = 300)]
fn move_and_update(bencher: Bencher<'_, '_>, count: usize) {
    frames(bencher, cubes(count, |object| Vec3::splat(object as f32)), |scene, time| {
        let (offset, rotation) = (Vec3::X * time.as_secs_f32().sin(), Quat::from_rotation_y(time.as_secs_f32()));
        for (transform, &home) in scene.query_mut::<(&mut Transform, &Vec3)>() {
            (transform.translation, transform.rotation) = (home + offset, rotation);
        }
        scene.update();
    });
}

/// One object comes and goes among still ones.
#[divan::bench(args = COUNTS, sample_count = 300)]
fn respawn_one_and_update(bencher: Bencher<'_, '_>, count: usize) {
    let (drawable, mut last) = (Drawable::new(Mesh::cube(1.0), Material::default()), None);
    frames(bencher, cubes(count, |_| ()), |scene, _| {
        if let Some(old) = last.replace(scene.spawn((Transform::IDENTITY, drawable.clone()))) {
            scene.despawn(old).unwrap();
        }
        scene.update();
    });
}

/// Cubes on a lattice with a spacing of 1 m.
fn lattice(count: usize) -> Scene {
    let side = (count as f32).cbrt().ceil() as usize;
    let mut scene = cubes(count, |object| [1, side, side * side].map(|step| (object / step % side) as f32));
    scene.query_mut::<(&mut Transform, &[f32; 3])>().into_iter().for_each(|(it, &home)| it.translation = home.into());
    scene.update();
    scene
}

/// A pointer that sweeps over what is along the diagonal.
fn pointer(time: Span) -> Ray {
    let (sin, cos) = time.as_secs_f32().sin_cos();
    Ray::new(Vec3::splat(-2.0), Vec3::new(1.0 + 0.3 * sin, 1.0 + 0.3 * cos, 1.0))
}

/// Hovers for long enough that the trees are whole, and then times a frame with one ray.
fn hover(bencher: Bencher<'_, '_>, scene: Scene, mut change: impl FnMut(&mut Scene, Span)) {
    (0..1_000).for_each(|frame| _ = scene.pick(pointer(Span::from_millis(frame * 11))));
    frames(bencher, scene, |scene, time| {
        change(scene, time);
        divan::black_box(scene.pick(pointer(time)));
    });
}

#[divan::bench(args = COUNTS, sample_count = 300)]
fn ray_among_still_objects(bencher: Bencher<'_, '_>, count: usize) {
    hover(bencher, lattice(count), |_, _| {});
}

/// It includes the scene's update.
#[divan::bench(args = COUNTS, sample_count = 300)]
fn ray_while_a_hundred_objects_move(bencher: Bencher<'_, '_>, count: usize) {
    let scene = lattice(count);
    let movers: Vec<_> = scene.instances().iter().step_by(count / 100).map(|instance| instance.entity).collect();
    hover(bencher, scene, |scene, time| {
        for &mover in &movers {
            scene.get_mut::<Transform>(mover).unwrap().translation.x += 0.01 * time.as_secs_f32().sin();
        }
        scene.update();
    });
}

/// The peer: a slab test of every object's box, with no triangles.
#[divan::bench(args = COUNTS, sample_count = 300)]
fn ray_by_testing_every_box(bencher: Bencher<'_, '_>, count: usize) {
    frames(bencher, lattice(count), |scene, time| {
        let (Ray { origin, direction }, places) = (pointer(time), scene.transforms());
        let boxes = scene.local_bounds().iter().zip(places).map(|(bounds, place)| bounds.transformed(place));
        let slabs = boxes.map(|bounds| [bounds.min, bounds.max].map(|corner| (corner - origin) * direction.recip()));
        divan::black_box(slabs.filter(|[a, b]| a.min(*b).max_element() <= a.max(*b).min_element()).count());
    });
}

/// A torus of a million triangles.
fn large_mesh() -> Scene {
    let mut scene = Scene::new();
    scene.spawn((Drawable::new(Mesh::torus(1.0, 0.5, 1_000, 500), Material::default()),));
    scene.update();
    scene
}

#[divan::bench(sample_count = 300)]
fn ray_on_a_large_mesh(bencher: Bencher<'_, '_>) {
    hover(bencher, large_mesh(), |_, _| {});
}

/// The slowest is the first ray, and the median is a ray that builds a part of the tree.
#[divan::bench(args = ["objects", "mesh"], sample_count = 80, sample_size = 1)]
fn ray_before_the_tree_is_whole(bencher: Bencher<'_, '_>, kind: &str) {
    let scene = if kind == "mesh" { large_mesh() } else { lattice(100_000) };
    bencher.bench_local(|| scene.pick(pointer(Span::ZERO)));
}

/// Each fox is at another place in its clip: poses, joint matrices and bounds.
#[divan::bench(sample_count = 300, ignore = std::env::var_os("STEADYFRAME_DATA").is_none())]
fn hundred_foxes(bencher: Bencher<'_, '_>) {
    let data = std::path::PathBuf::from(std::env::var_os("STEADYFRAME_DATA").unwrap());
    let (fox, mut scene) = (Model::load(data.join("models/Fox.glb")).unwrap(), Scene::new());
    for (index, clip) in (0..100).zip(fox.clips().iter().cycle()) {
        let root = scene.spawn_model(&fox, Transform::from_xyz(index as f32, 0.0, 0.0));
        scene.play(root, Playback::new(clip).starting_at(Span::from_millis(index * 37))).unwrap();
    }
    frames(bencher, scene, animate_and_update);
}

/// From a file's bytes to the flat scene, for nodes that each draw a triangle.
#[divan::bench(args = COUNTS, sample_count = 5)]
fn load_spawn_and_update(bencher: Bencher<'_, '_>, count: usize) {
    let file = json!({
        "asset": {"version": "2.0"},
        "accessors": [{"type": "VEC3", "componentType": 5126, "count": 3}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}}]}],
        "nodes": (0..count).map(|node| json!({"mesh": 0, "translation": [node, 0, 0]})).collect::<Vec<_>>(),
    });
    let bytes = file.to_string().into_bytes();
    bencher.with_inputs(Scene::new).bench_local_refs(|scene| {
        scene.spawn_model(&Model::from_bytes("nodes.gltf", &bytes).unwrap(), Transform::IDENTITY);
        scene.update();
    });
}
