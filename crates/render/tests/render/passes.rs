//! Which passes run, and what reaches the target.

use glam::{Vec3, Vec4};
use steadyframe_core::View;
use steadyframe_gpu::{Attachment, Target, wgpu};
use steadyframe_render::{AntiAliasing, Occlusion, RenderError, Settings};
use steadyframe_scene::{AlphaMode, Material, Model, Transform};

use crate::rig::{Rig, count, differing, flip, plain, unlit, untiled};

#[test]
fn a_pass_with_nothing_to_do_is_not_encoded() {
    let mut rig = Rig::mono(192, Settings { tiled: Some(false), ..Default::default() });
    rig.set().sun.intensity = 1.0;
    assert_eq!(rig.passes(), ["forward"]);
    rig.set().sun.intensity = 0.0;
    rig.scene.spawn_model(&Model::dartboard(), Transform::from_xyz(0.0, 0.0, -1.0));
    for _ in 0..12 {
        assert_eq!(rig.passes(), ["cull", "forward"]);
    }
    rig.card(
        [1.0, 1.0],
        Material { alpha_mode: AlphaMode::Blend, base_color: Vec4::splat(0.5), ..Default::default() },
        [0.0, 0.0, -0.5],
    );
    assert!((0..12).any(|_| rig.passes().contains(&"depth_pyramid")), "two objects get a trial");

    *rig.set() = Settings { anti_aliasing: AntiAliasing::Taa, occlusion: Occlusion::On, foveation: true, ..untiled() };
    rig.set().sun.intensity = 1.0;
    assert_eq!(rig.passes(), ["cull", "shadows", "forward", "depth_pyramid", "transparency", "taa", "look"]);
}

#[test]
fn added_load_takes_a_pass_and_changes_no_pixel() {
    let mut rig = Rig::stereo(32, plain());
    rig.still_life();
    let before = rig.draw();
    rig.set().added_load = 50;
    assert_eq!(rig.passes(), ["cull", "forward", "load"]);
    assert_eq!(differing(&before, &rig.draw(), 0), 0);
}

#[test]
fn fewer_pixels_fill_a_part_of_a_target_that_can_crop_and_all_of_one_that_cannot() {
    let mut rig = Rig::stereo(128, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    rig.still_life();
    let full = rig.draw();
    rig.pixels = 0.25;
    let cropped = rig.draw();
    rig.target.can_crop = false;
    let scaled = rig.draw();
    assert!(flip(&full, &scaled) < 0.07 && differing(&full, &scaled, 8) > 0, "{}", flip(&full, &scaled));
    (rig.target, rig.pixels) = (Target::offscreen(&rig.gpu, [64, 64], 2).unwrap(), 1.0);
    assert_eq!(differing(&cropped, &rig.draw(), 1), 0);
}

#[test]
fn the_compositor_gets_the_depth_by_every_route() {
    let mut rig = Rig::stereo(256, plain());
    rig.card([3.0, 9.0], unlit(Vec3::ONE), [1.2, 0.0, -2.0]);
    let msaa = Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() };
    let taa = Settings { anti_aliasing: AntiAliasing::Taa, foveation: true, ..plain() };
    let all = Settings { anti_aliasing: AntiAliasing::MsaaTaa, ..taa };
    let culled = Settings { occlusion: Occlusion::On, ..plain() };
    for (settings, pixels) in [(plain(), 1.0), (msaa, 0.25), (taa, 1.0), (all, 1.0), (culled, 1.0)] {
        (*rig.set(), rig.pixels) = (settings, pixels);
        rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
        assert_eq!(rig.passes().contains(&"depth"), settings != plain());
        let (depths, side) = (rig.depths(), rig.target.viewport(pixels)[0] as usize);
        // On a tiled GPU, MSAA's depth passes through a half float.
        let tolerance = if settings.tiled == Some(true) { 2.5e-5 } else { 1e-6 };
        for row in [side / 2, 256 + side / 2] {
            let [left, middle, right] = [side / 4, side / 2, side - 2].map(|x| depths[row * 256 + x]);
            let is_card = |depth: f32| (depth - View::NEAR / 2.0).abs() < tolerance;
            assert!(left < 1e-7 && is_card(middle) && is_card(right), "{settings:?}: {left} {middle} {right}");
        }
    }
}

#[test]
fn the_compositor_gets_no_depth_of_an_earlier_frame() {
    let mut rig = Rig::stereo(64, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
    let wall = rig.card([9.0, 9.0], unlit(Vec3::ONE), [0.0, 0.0, -2.0]);
    rig.draw();
    assert!(rig.depths().iter().all(|&depth| depth > 0.01));
    rig.scene.despawn(wall).unwrap();
    rig.draw();
    assert!(rig.depths().iter().all(|&depth| depth < 1e-7));
}

#[test]
fn a_screenshot_needs_no_readable_target() {
    let mut rig = Rig::stereo(64, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    rig.still_life();
    assert_eq!(rig.renderer.screenshot(&rig.scene, &rig.permit), Err(RenderError::NothingDrawn));
    let expected = rig.draw();
    assert!(count(&expected, |[red, ..]| red > 30) > 500);
    for format in [wgpu::TextureFormat::Bgra8UnormSrgb, wgpu::TextureFormat::Rgba16Float] {
        rig.target = Target::new(Attachment::new(rig.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: rig.target.color.texture().size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
            view_formats: &[],
        })));
        let encoded = rig.encode();
        rig.renderer.submit(encoded, &rig.views, &rig.permit).unwrap();
        assert_eq!(differing(&expected, &rig.renderer.screenshot(&rig.scene, &rig.permit).unwrap(), 1), 0);
    }
}

#[test]
fn surfaces_a_centimetre_apart_keep_their_order_near_and_far() {
    let mut rig = Rig::mono(16, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    let cards = [Vec3::X, Vec3::Y].map(|color| rig.card([40.0, 40.0], unlit(color), [0.0; 3]));
    for distance in [25.0, 50.0, 2000.0] {
        for (card, behind) in cards.into_iter().zip([0.01, 0.0]) {
            *rig.place(card) = Transform::from_xyz(0.0, 0.0, -distance - behind).with_scale(distance / 50.0);
        }
        assert_eq!(rig.draw().pixel(8, 8), [0, 255, 0, 255], "at {distance} m");
    }
}
