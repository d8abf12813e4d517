//! No frame waits for a shader or a texture.

use glam::{Vec3, Vec4};
use steadyframe_gpu::{Picture, Target};
use steadyframe_render::{Access, AntiAliasing, EffectPipeline, Occlusion, Renderer, Settings, ToneMap};
use steadyframe_scene::{
    AlphaMode, ColorSpace, Drawable, Light, LightKind, Material, Part, Texture, TextureMap, Transform,
};

use crate::added::{Effect, Triangle};
use crate::rig::{Rig, card, count, differing, plain, unlit};

/// Loaded and told of its target, as `App` is before its first frame.
fn started(mut rig: Rig) -> Rig {
    rig.renderer.expect_target(&rig.target, &rig.views).unwrap();
    rig.draw();
    rig
}

/// Runs until nothing has been left to prepare for two frames.
fn settle(rig: &mut Rig) -> Picture {
    let mut idle = 0;
    rig.run_until(|rig, _| {
        idle = if rig.renderer.progress().is_done() { idle + 1 } else { 0 };
        idle > 2
    })
}

/// Each has its own colour and texture, and there are six kinds of shader among them.
fn material(index: usize) -> Material {
    let texture = Texture::new(2, 2, [255, index as u8, 255, 255].repeat(4), ColorSpace::Srgb).unwrap();
    Material {
        base_color: Vec4::new(1.0, index as f32 / 1000.0, 1.0, 1.0),
        base_color_map: Some(TextureMap::new(texture)),
        alpha_mode: [AlphaMode::Opaque, AlphaMode::Mask { cutoff: 0.5 }, AlphaMode::Blend][index % 3],
        double_sided: index % 6 < 3,
        ..unlit(Vec3::ONE)
    }
}

#[test]
fn a_long_walk_a_sunrise_every_setting_and_200_materials_stall_no_frame() {
    let mut rig = Rig::stereo(192, plain());
    (rig.target, rig.target.can_crop) = (rig.target.clone().with_offscreen_depth(&rig.gpu), false);
    let wall = rig.card([1.5, 1.5], Material::colored(Vec3::splat(0.2)), [0.0, 0.0, -1.5]);
    let mut rig = started(rig);
    let is_wall = |picture: &Picture| picture.pixel(96, 96)[0] > 10;

    for metres in (0..=200).rev().step_by(20) {
        rig.views.iter_mut().for_each(|view| view.pose.position[2] = metres as f32);
        rig.frame();
    }
    let dawn = rig.frame();
    for intensity in [0.001, 0.1, 3.0] {
        rig.set().sun.intensity = intensity;
        assert!(is_wall(&rig.frame()));
    }
    rig.run_until(|_, picture| differing(picture, &dawn, 20) > 1000);

    let changes: [fn(&mut Settings); _] = [
        |settings| settings.sun.cascades = 2,
        |settings| settings.sun.taps = 9,
        |settings| settings.sun.intensity = 0.0,
        |settings| settings.look.contrast = 1.2,
        |settings| settings.look.tone_map = ToneMap::Filmic,
        |settings| settings.anisotropy = 16,
        |settings| settings.background = Vec3::Z,
        |settings| settings.added_load = 1,
        |settings| settings.occlusion = Occlusion::On,
        |settings| settings.anti_aliasing = AntiAliasing::Taa,
        |settings| settings.foveation = true,
        |settings| settings.anti_aliasing = AntiAliasing::MsaaTaa,
        |settings| settings.msaa_samples = 2,
        |settings| settings.sky = Some(Default::default()),
        |settings| (settings.grid, settings.shadow_floor) = (Some(Default::default()), Some(Default::default())),
        |settings| settings.bloom = Some(Default::default()),
        |settings| settings.ambient_occlusion = Some(Default::default()),
        |settings| settings.multiview = false,
        |settings| settings.tiled = settings.tiled.map(|tiled| !tiled),
        |settings| *settings = Settings { tiled: settings.tiled, ..Default::default() },
    ];
    for (index, change) in changes.into_iter().enumerate() {
        change(rig.set());
        for pixels in [0.5, 1.0] {
            rig.pixels = pixels;
            assert!(is_wall(&settle(&mut rig)));
        }
        let stats = rig.renderer.stats();
        assert_eq!(stats.stalls, 0, "at change {index}");
        assert!(index != 11 || stats.samples == 4);
    }
    let light = Light { kind: LightKind::Point, color: Vec3::ONE, intensity: 0.2, range: None };
    for count in [1, 40] {
        (0..count).for_each(|_| _ = rig.scene.spawn((light,)));
        settle(&mut rig);
    }

    rig.scene.despawn(wall).unwrap();
    let middles = (0..200).map(|index| (8 + index % 20 * 9, 8 + index / 20 * 18));
    for (index, (x, y)) in middles.clone().enumerate() {
        let [x, y] = [x, y].map(|pixel| (pixel as f32 / 96.0 - 1.0) * 10.0);
        rig.card([0.7, 0.7], material(index), [x, -y, -10.0]);
    }
    rig.run_until(|_, picture| middles.clone().all(|(x, y)| picture.pixel(x, y)[0] == 255));
    assert_eq!(rig.renderer.stats().stalls, 0);

    // The count does count: nothing was prepared for a target of another kind.
    rig.target = Target::offscreen(&rig.gpu, [64, 64], 2).unwrap();
    rig.frame();
    assert_eq!(rig.renderer.stats().stalls, 1);
}

#[test]
fn numbers_count_in_the_next_frame_and_so_does_a_second_dawn() {
    let mut rig = Rig::mono(16, plain());
    rig.set().sun.intensity = 3.0;
    rig.card([9.0, 9.0], Material::colored(Vec3::new(0.3, 0.1, 0.1)), [0.0, 0.0, -1.0]);
    let mut rig = started(rig);
    let changes: [fn(&mut Settings); 4] = [
        |settings| settings.sun.intensity = 0.0,
        |settings| settings.sun.intensity = 3.0,
        |settings| settings.look.saturation = 0.0,
        |settings| settings.look.contrast = 3.0,
    ];
    for change in changes {
        let before = settle(&mut rig);
        change(rig.set());
        assert_eq!(differing(&before, &rig.frame(), 2), 16 * 16);
        assert!(rig.renderer.progress().is_done());
    }
    assert_eq!(rig.renderer.stats().stalls, 0);
}

#[test]
fn what_is_shown_or_spawned_while_a_setup_is_pending_is_in_that_frame() {
    let mut rig = Rig::mono(8, plain());
    let red = || Material { emissive: Vec3::X, ..Material::colored(Vec3::ZERO) };
    let mut wall = rig.card([9.0, 9.0], red(), [0.0, 0.0, -1.0]);
    let mut rig = started(rig);
    let changes: [fn(&mut Rig); 3] = [
        |rig| rig.set().anti_aliasing = AntiAliasing::Msaa,
        |rig| rig.set().sun.intensity = 0.1,
        |rig| _ = rig.scene.spawn((Light { kind: LightKind::Point, color: Vec3::ONE, intensity: 0.1, range: None },)),
    ];
    for change in changes {
        rig.scene.set_visible(wall, false).unwrap();
        assert_eq!(rig.frame().pixel(4, 4)[0], 0);
        change(&mut rig);
        rig.scene.set_visible(wall, true).unwrap();
        rig.run_until(|rig, picture| {
            assert!(picture.pixel(4, 4)[0] > 200);
            rig.scene.despawn(wall).unwrap();
            wall = rig.card([9.0, 9.0], red(), [0.0, 0.0, -1.0]);
            rig.renderer.progress().is_done()
        });
    }
    assert_eq!((rig.renderer.stats().samples, rig.renderer.stats().stalls), (4, 0));
}

#[test]
fn hidden_and_preloaded_parts_stay_ready_through_a_change_of_settings() {
    let mut rig = Rig::mono(8, plain());
    let hidden = rig.card([9.0, 9.0], unlit(Vec3::Y), [0.0, 0.0, -2.0]);
    let mut rig = started(rig);
    rig.scene.set_visible(hidden, false).unwrap();
    let preloaded = [Part { mesh: card(9.0, 9.0).into(), material: material(0).into() }];
    rig.run_until(|rig, _| rig.renderer.preload(&preloaded).unwrap().is_done());
    rig.set().anti_aliasing = AntiAliasing::Msaa;
    rig.run_until(|rig, _| rig.renderer.stats().samples == 4);

    rig.scene.set_visible(hidden, true).unwrap();
    assert_eq!(rig.frame().pixel(4, 4), [0, 255, 0, 255]);
    rig.scene.despawn(hidden).unwrap();
    rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0), Drawable::from_parts(preloaded)));
    assert_eq!(rig.frame().pixel(4, 4), [255, 0, 255, 255]);
    assert_eq!(rig.renderer.stats().stalls, 0);
}

#[test]
fn added_passes_arrive_without_a_stall_and_stay_through_a_change_of_settings() {
    let mut rig = started(Rig::mono(32, plain()));
    rig.renderer.add_pass(Triangle::new());
    rig.run_until(|_, picture| picture.pixel(16, 16) == [0, 255, 0, 255]);
    let swap = "#import steadyframe::picture::color_at
        @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f { return color_at(uv).grba; }";
    rig.renderer.add_pass(Effect(EffectPipeline::new(swap), Access::ReadColor));
    rig.run_until(|_, picture| picture.pixel(16, 16) == [255, 0, 0, 255]);
    rig.set().anti_aliasing = AntiAliasing::Msaa;
    rig.run_until(|rig, picture| {
        assert_eq!(picture.pixel(16, 16), [255, 0, 0, 255]);
        rig.renderer.stats().samples == 4
    });
    assert_eq!(rig.renderer.stats().stalls, 0);
}

#[test]
fn a_resized_window_gets_the_picture_scaled_until_its_textures_are_made() {
    let mut rig = Rig::mono(32, plain());
    rig.target.can_crop = false;
    rig.card([1.0, 9.0], unlit(Vec3::ONE), [0.5, 0.0, -1.0]);
    let mut rig = started(rig);
    for side in [96, 20] {
        rig.target = Target { can_crop: false, ..Target::offscreen(&rig.gpu, [side; 2], 1).unwrap() };
        let half = (side * side / 2) as usize;
        assert_eq!(count(&rig.frame(), |[red, ..]| red > 188), half);
        assert_eq!(count(&settle(&mut rig), |[red, ..]| red == 255), half);
    }
    assert_eq!(rig.renderer.stats().stalls, 0);
}

#[test]
fn a_screenshot_leaves_the_frames_what_they_had() {
    let mut rig = started(Rig::stereo(32, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() }));
    rig.renderer.screenshot(&rig.scene, &rig.permit).unwrap();
    rig.frame();
    assert!(rig.renderer.progress().is_done() && rig.renderer.stats().stalls == 0);
}

#[test]
#[cfg(not(any(target_vendor = "apple", windows)))]
fn the_pipeline_cache_is_kept_on_disk_and_a_damaged_one_is_replaced() {
    let folder = tempfile::tempdir().unwrap();
    let run = || {
        let mut rig = Rig::mono(8, plain());
        rig.renderer = Renderer::with_cache(&rig.gpu, plain(), Some(folder.path()));
        rig.card([9.0, 9.0], unlit(Vec3::X), [0.0, 0.0, -1.0]);
        assert_eq!(rig.draw().pixel(4, 4), [255, 0, 0, 255]);
        drop(rig);
        let files: Vec<_> = std::fs::read_dir(folder.path()).unwrap().map(|file| file.unwrap().path()).collect();
        assert_eq!(files.len(), 1);
        (files[0].clone(), std::fs::read(&files[0]).unwrap())
    };
    let (path, first) = run();
    assert_eq!(run().1.len(), first.len());
    let damaged = &first[..first.len() - 3];
    std::fs::write(path, damaged).unwrap();
    assert_eq!(run().1.len(), first.len());
}
