//! Uploads in slices, the environment's fade, picks, limits and a new device.

use glam::Vec3;
use steadyframe_core::Span;
use steadyframe_gpu::{Gpu, GpuError, Target, wgpu};
use steadyframe_render::{RenderError, Renderer, ToneMap};
use steadyframe_scene::{
    ColorSpace, Drawable, Environment, EnvironmentLight, Light, LightKind, Material, Mesh, Model, Part, Texture,
    TextureMap, Transform,
};

use crate::rig::{Rig, card, count, differing, linear, plain, unlit};

fn green(width: u32, height: u32) -> Material {
    let texture = Texture::new(width, height, [0, 255, 0, 255].repeat((width * height) as usize), ColorSpace::Srgb);
    Material { base_color_map: Some(TextureMap::new(texture.unwrap())), ..unlit(Vec3::ONE) }
}

#[test]
fn a_model_loads_a_slice_at_a_time_appears_whole_and_is_freed_with_its_assets() {
    let mut rig = Rig::mono(32, plain());
    let empty = rig.draw();
    let parts = [
        (card(1.0, 1.0), green(1000, 1500)),
        (Mesh::sphere(0.3, 256, 128), unlit(Vec3::X)),
        (Mesh::cube(0.5), unlit(Vec3::Z)),
    ];
    let drawable =
        Drawable::from_parts(parts.map(|(mesh, material)| Part { mesh: mesh.into(), material: material.into() }));
    let model = rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), drawable));
    let mut steps = vec![0];
    loop {
        assert_eq!(differing(&rig.frame(), &empty, 0), 0);
        let progress = rig.renderer.upload(Span::ZERO, &rig.permit).unwrap();
        steps.push(progress.done);
        if progress.is_done() {
            break;
        }
    }
    assert!(steps.windows(2).all(|pair| pair[0] <= pair[1] && pair[1] - pair[0] <= 3 << 19), "{steps:?}");
    assert!(steps.last() > Some(&8_000_000));
    let loaded = rig.frame();
    assert!(count(&loaded, |pixel| pixel == [0, 255, 0, 255]) > 50);
    assert_eq!(differing(&loaded, &rig.draw(), 0), 0);

    let held = |rig: &Rig| (rig.renderer.stats().meshes, rig.renderer.stats().textures);
    assert_eq!(held(&rig), (3, 1));
    rig.scene.despawn(model).unwrap();
    rig.frame();
    assert_eq!(held(&rig), (0, 0));
}

#[test]
fn dropping_what_is_on_its_way_cancels_it_and_a_preloaded_part_shows_at_once() {
    let mut rig = Rig::mono(8, plain());
    rig.draw();
    let part = |material: Material| Part { mesh: card(9.0, 9.0).into(), material: material.into() };
    let (dropped, kept) = (part(green(1024, 1024)), part(green(64, 64)));
    assert!(!rig.renderer.preload(&[dropped, kept.clone()]).unwrap().is_done());
    while !rig.renderer.upload(Span::from_millis(1), &rig.permit).unwrap().is_done() {}
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::from_parts([kept])));
    assert_eq!(rig.frame().pixel(4, 4), [0, 255, 0, 255]);
    assert_eq!(rig.renderer.stats().textures, 1);
}

#[test]
fn a_small_mesh_and_a_material_that_are_replaced_every_frame_show_in_that_frame() {
    let mut rig = Rig::mono(8, plain());
    let wall = rig.card([9.0, 9.0], unlit(Vec3::ONE), [0.0, 0.0, -1.0]);
    rig.draw();
    for (color, pixel) in [(Vec3::X, [255, 0, 0, 255]), (Vec3::Y, [0, 255, 0, 255]), (Vec3::Z, [0, 0, 255, 255])] {
        rig.scene.insert(wall, (Drawable::new(card(9.0, 9.0), unlit(color)),)).unwrap();
        assert_eq!(rig.frame().pixel(4, 4), pixel);
    }
}

#[test]
fn a_new_environment_is_prefiltered_over_frames_and_fades_in_on_the_frames_time() {
    let mut rig = Rig::mono(8, plain());
    rig.set().look.tone_map = ToneMap::Linear;
    rig.card([9.0, 9.0], Material { metallic: 0.5, ..Default::default() }, [0.0, 0.0, -1.0]);
    rig.scene.environment = EnvironmentLight::new(Environment::uniform(Vec3::X));
    rig.draw();
    rig.scene.environment = EnvironmentLight::new(Environment::uniform(Vec3::Z));
    let mut frames = 0;
    loop {
        assert_eq!(rig.frame().pixel(4, 4), [255, 0, 0, 255]);
        frames += 1;
        if rig.renderer.upload(Span::ZERO, &rig.permit).unwrap().is_done() {
            break;
        }
    }
    assert!(frames > 30);
    for (millis, expected) in [(10, 0.0), (100, 0.25), (0, 0.25), (200, 0.75), (500, 1.0)] {
        rig.time.delta = Span::from_millis(millis);
        let [red, _, blue, _] = rig.frame().pixel(4, 4).map(linear);
        assert!((blue - expected).abs() < 0.01 && (red + blue - 1.0).abs() < 0.01, "{red} {blue}");
    }
}

#[test]
fn each_pick_is_answered_once_even_past_a_dropped_frame() {
    let mut rig = Rig::mono(8, plain());
    let nothing = rig.renderer.pick(Vec3::ZERO, Vec3::Z);
    rig.draw();
    assert_eq!(nothing.try_recv(), Ok(None));
    // Behind the head, and with a hole that its bounds do not have.
    let ring = rig.add(Mesh::torus(0.5, 0.1, 32, 16), Material::default(), [0.0, -1.0, 3.0]);
    let floor = rig.add(Mesh::cube(2.0), Material::default(), [0.0, -4.0, 3.0]);
    let picks = [0.0, 0.5, 5.0].map(|x| rig.renderer.pick(Vec3::new(x, 0.0, 3.0), Vec3::NEG_Y * 2.0));
    for _ in 0..6 {
        rig.load();
        drop(rig.encode());
        rig.frame();
    }
    let hits = picks.each_ref().map(|pick| pick.try_recv().unwrap());
    assert_eq!(hits.map(|hit| hit.map(|hit| hit.entity)), [Some(floor), Some(ring), None]);
    assert!(
        hits[0].unwrap().position.distance(Vec3::new(0.0, -3.0, 3.0)) < 1e-3
            && (hits[1].unwrap().distance - 0.9).abs() < 2e-3
    );
    assert!(picks.iter().all(|pick| pick.try_recv().is_err()));
}

#[test]
fn a_lost_device_is_an_error_and_a_new_one_draws_the_same_picture() {
    let mut rig = Rig::stereo(64, plain());
    rig.scene.spawn_model(&Model::dartboard(), Transform::from_xyz(0.0, 0.0, -0.5));
    let before = rig.draw();
    assert!(count(&before, |[red, ..]| red > 30) > 200);
    let encoded = rig.encode();
    rig.gpu.device().destroy();
    rig.gpu.wait_idle().unwrap_err();
    assert!(matches!(rig.renderer.submit(encoded, &rig.views, &rig.permit), Err(RenderError::Gpu(GpuError::Lost(_)))));
    assert!(rig.renderer.encode(&rig.scene, &rig.time, &rig.target, &rig.views, 1.0).is_err());
    let mut next = Rig { scene: rig.scene, ..Rig::stereo(64, plain()) };
    assert_eq!(differing(&before, &next.draw(), 0), 0);
}

#[test]
fn on_a_small_gpu_a_large_texture_is_scaled_down_and_a_large_mesh_is_refused_by_name() {
    let mut rig = Rig::mono(8, plain());
    let mut small = Renderer::requirements().device_descriptor(rig.gpu.adapter()).unwrap();
    small.required_limits = wgpu::Limits { max_buffer_size: 2 << 20, ..Renderer::requirements().limits };
    let (device, queue) = pollster::block_on(rig.gpu.adapter().request_device(&small)).unwrap();
    rig.gpu = Gpu::from_parts(rig.gpu.instance().clone(), rig.gpu.adapter().clone(), device, queue);
    rig.permit = rig.gpu.permit().unwrap();
    (rig.renderer, rig.target) = (Renderer::new(&rig.gpu, plain()), Target::offscreen(&rig.gpu, [8, 8], 1).unwrap());
    rig.card([9.0, 9.0], green(5000, 3), [0.0, 0.0, -1.0]);
    assert_eq!(rig.draw().pixel(4, 4), [0, 255, 0, 255]);

    let large = rig.add(Mesh::sphere(1.0, 299, 199), Material::default(), [0.0; 3]);
    rig.scene.update();
    for _ in 0..2 {
        let error = rig.renderer.prepare(&rig.scene).unwrap_err().to_string();
        assert!(error.contains("a mesh of 60000 vertices") && error.contains("2097152"), "{error}");
    }
    rig.scene.despawn(large).unwrap();
    assert_eq!(rig.frame().pixel(4, 4), [0, 255, 0, 255]);
}

#[test]
fn a_first_light_waits_for_its_shaders_while_the_scene_stays_on_show() {
    let mut rig = Rig::mono(8, plain());
    rig.card([9.0, 9.0], Material::colored(Vec3::splat(0.1)), [0.0, 0.0, -1.0]);
    let before = rig.draw();
    rig.scene.spawn((Light { kind: LightKind::Point, color: Vec3::ONE, intensity: 9.0, range: None },));
    assert_eq!(differing(&rig.frame(), &before, 0), 0);
    while !rig.renderer.upload(Span::ZERO, &rig.permit).unwrap().is_done() {}
    assert_eq!(differing(&rig.frame(), &before, 10), 64);
}
