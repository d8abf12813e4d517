//! A model loads or is refused, and whatever loads can be played and picked.
#![no_main]

use steadyframe_core::Span;
use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{Environment, Mesh, Model, Playback, Ray, Scene, Transform};

/// The input is a file; or JSON, a zero and a binary chunk, so that a mutation need not mend a GLB's lengths.
fn file(input: &[u8]) -> Vec<u8> {
    let Some(end) = input.iter().position(|&byte| byte == 0).filter(|_| input.starts_with(b"{")) else {
        return input.to_vec();
    };
    let (json, binary) = (&input[..end], &input[end + 1..]);
    let [whole, first, second] = [27 + input.len(), json.len(), binary.len()].map(|size| (size as u32).to_le_bytes());
    [b"glTF\x02\0\0\0", &whole[..], &first, b"JSON", json, &second, b"BIN\0", binary].concat()
}

// libFuzzer's own hook aborts on any panic, even one in another crate's decoder that the importer catches.
libfuzzer_sys::fuzz_target!(init: drop(std::panic::take_hook()), |input: &[u8]| {
    let Ok(model) = Model::from_bytes("fuzz", &file(input)).map(|model| model.fitted(1.0)) else { return };
    for part in model.parts() {
        Mesh::new((**part.mesh).clone()).expect("a loaded mesh is valid");
        part.material.maps().into_iter().flatten().for_each(|map| assert!(!map.texture.levels().is_empty()));
    }
    let mut scene = Scene::with_environment(Environment::uniform(Vec3::ONE));
    let root = scene.spawn_model(&model, Transform::IDENTITY);
    for clip in model.clips() {
        scene.cross_fade(root, Playback::new(clip), Span::from_secs(1)).expect("the clip is the model's");
    }
    scene.animate_at(Span::from_millis(400));
    scene.update();
    scene.pick(Ray::new(Vec3::Z, Vec3::NEG_Z));
});
