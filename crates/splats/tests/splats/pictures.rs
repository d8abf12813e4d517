//! What is drawn: against the CPU's renderer, beside meshes, and for the compositor.

use glam::{Affine3A, Quat, Vec3, Vec4};
use steadyframe_engine::core::Span;
use steadyframe_engine::gpu::{Attachment, Target};
use steadyframe_engine::render::{AntiAliasing, Draws, Settings};
use steadyframe_engine::wgpu;
use steadyframe_scene::{AlphaMode, Material, Transform};
use steadyframe_splats::{Splat, SplatData, Splats};

use crate::rig::{AHEAD, Rig, arrangements, assert_near, blob, difference, plain, wall};

#[test]
fn two_clouds_that_run_through_each_other_match_the_cpu_in_every_arrangement() {
    let (first, second) = (blob(5000, 3, 1), blob(900, 1, 2));
    let turned = Transform { scale: Vec3::new(-1.2, 0.8, 1.0), ..AHEAD.with_rotation(Quat::from_rotation_y(0.7)) };
    let temporal = Settings { anti_aliasing: AntiAliasing::Taa, draws: Draws::Direct, ..plain() };
    for settings in arrangements().into_iter().chain([temporal]) {
        let mut rig = Rig::new(160, 2, settings);
        rig.add(first.clone(), AHEAD);
        rig.add(second.clone(), turned);
        // Hidden in the cloud, it makes the frame use its samples.
        rig.card(1e-4, Material::default(), [0.0, 0.0, -3.0]);
        rig.head =
            Transform::from_xyz(0.2, 0.1, 0.0).with_rotation(Quat::from_rotation_y(0.5) * Quat::from_rotation_z(0.3));
        rig.draw();
        let picture = rig.frame();
        let score = rig.score(&picture, &[(&first, AHEAD.to_affine()), (&second, turned.to_affine())]);
        assert!(score > 36.0, "{score} dB with {settings:?}");
    }
}

#[test]
fn fewer_pixels_and_a_target_with_only_an_srgb_view_give_the_same_picture() {
    let cloud = blob(800, 0, 3);
    for settings in arrangements() {
        let mut rig = Rig::new(192, 1, settings);
        rig.add(cloud.clone(), AHEAD);
        rig.pixels = 0.5;
        let direct = rig.draw();
        assert!(rig.score(&direct, &[(&cloud, AHEAD.to_affine())]) > 38.0);
        let texture = rig.target.color.texture();
        let texture = rig.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: texture.size(),
            mip_level_count: 1,
            sample_count: 1,
            dimension: texture.dimension(),
            format: texture.format(),
            usage: texture.usage(),
            view_formats: &[],
        });
        rig.target = Target::new(Attachment::new(texture));
        let stalls = rig.renderer.stats().stalls;
        assert!(difference(&rig.frame(), &direct) <= 1 && rig.renderer.stats().stalls == stalls);
    }
}

#[test]
fn a_tiled_gpu_keeps_one_pass_and_a_desktop_blends_into_no_samples() {
    let [desktop, tiled] = arrangements().map(|settings| {
        let mut rig = Rig::new(64, 1, settings);
        rig.add(blob(100, 0, 1), AHEAD);
        rig.draw();
        (rig.renderer.attachment_uses().to_vec(), rig.renderer.fused_passes().to_vec())
    });
    assert!(desktop.0.iter().all(|used| !used.texture.contains("samples")), "{desktop:?}");
    let stored: Vec<_> = tiled.0.iter().filter(|used| used.traffic() > 0).map(|used| used.texture).collect();
    assert_eq!((stored, tiled.1), (vec!["target"], vec!["splats"]));
}

#[test]
fn meshes_hide_splats_and_splats_hide_what_is_behind_them() {
    let green = || Material::colored(Vec3::new(0.0, 0.214, 0.0));
    let glass =
        || Material { base_color: Vec4::new(0.0, 0.0, 1.0, 0.5), alpha_mode: AlphaMode::Blend, ..Material::default() };
    for settings in arrangements().into_iter().chain([plain()]) {
        let mut rig = Rig::new(128, 1, settings);
        rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
        rig.add(wall(1.6, 40, |_| Vec3::X), AHEAD);
        rig.card(0.2, green(), [-0.25, 0.25, -0.5]);
        rig.card(0.8, green(), [1.0, 1.0, -2.0]);
        let opaque = rig.draw();
        assert_near(opaque.pixel(32, 32), [0, 128, 0, 255], 1);
        assert_near(opaque.pixel(96, 32), [255, 0, 0, 255], 3);
        let without_glass = rig.distances();

        rig.card(0.2, glass(), [-0.25, -0.25, -0.5]);
        rig.card(0.8, glass(), [1.0, -1.0, -2.0]);
        let picture = rig.draw();
        let [red, _, blue, _] = picture.pixel(32, 96);
        assert!((125..=190).contains(&red) && red.abs_diff(blue) < 5, "{red} and {blue} with {settings:?}");
        [(96, 96), (32, 32), (96, 32), (1, 1)]
            .into_iter()
            .for_each(|(x, y)| assert_near(picture.pixel(x, y), opaque.pixel(x, y), 1));
        for distances in [without_glass, rig.distances()] {
            let is_at = |x: usize, y: usize, metres: f32| (distances[128 * y + x] / metres - 1.0).abs() < 0.005;
            assert!(is_at(32, 32, 0.5) && distances[0] > 1e6, "{settings:?}");
            assert!((20..108).all(|y| (60..108).all(|x| is_at(x, y, 1.0))), "{settings:?}");
        }
    }
}

#[test]
fn with_passthrough_alpha_is_the_splats_cover() {
    for settings in arrangements() {
        let mut rig = Rig::new(65, 1, settings);
        rig.target.passthrough = true;
        rig.add(vec![Splat::round(Vec3::ZERO, 0.1, Vec3::new(1.0, 0.5, 0.0), 0.6)], AHEAD);
        let picture = rig.draw();
        assert_near(picture.pixel(32, 32), [153, 77, 0, 153], 2);
        assert_eq!(picture.pixel(2, 2), [0; 4]);
    }
}

#[test]
fn foveation_keeps_the_middle_exact_and_the_rest_close() {
    for (settings, draws) in arrangements().into_iter().zip([Draws::Auto, Draws::Direct]) {
        let mut rig = Rig::new(320, 2, Settings { draws, ..settings });
        rig.add(blob(1500, 0, 4), Transform { scale: Vec3::splat(1.5), ..AHEAD });
        let sharp = rig.draw();
        rig.renderer.settings_mut().foveation = true;
        let foveated = rig.draw();
        let error =
            |x, y| sharp.pixel(x, y).iter().zip(foveated.pixel(x, y)).map(|(a, b)| a.abs_diff(b)).max().unwrap();
        let in_middle = [0, 320].map(|left| (110..210).flat_map(|y| (110..210).map(move |x| error(left + x, y))).max());
        let mean =
            (0..320 * 640).map(|index| f32::from(error(index % 640, index / 640))).sum::<f32>() / (320.0 * 640.0);
        assert!(in_middle.iter().all(|&most| most <= Some(12)) && (0.2..5.0).contains(&mean), "{in_middle:?}, {mean}");
    }
}

/// Each pair is a red and a blue splat that overlap, side by side. The red one is a little nearer to the head, but which
/// is nearer along the view depends on the turn.
#[test]
fn in_a_turn_of_the_head_no_splat_changes_its_place_in_the_order() {
    let place = Vec3::new(0.3, 1.6, -0.2);
    let direction = |yaw: f32, pitch: f32| Quat::from_rotation_y(yaw) * Quat::from_rotation_x(pitch) * Vec3::NEG_Z;
    let middles: Vec<_> = (0..48)
        .map(|index| ((index / 3) as f32 * std::f32::consts::FRAC_PI_8, (index % 3 - 1) as f32 * 0.35))
        .collect();
    let mut splats = Vec::new();
    for (index, &(yaw, pitch)) in middles.iter().enumerate() {
        let side = if index % 2 == 0 { 0.02 } else { -0.02 };
        // A third of the pairs are at one distance, where only rounding could tell them apart.
        let gap = if index % 3 == 1 { 0.0 } else { 0.004 };
        splats.push(Splat::round(place + 2.0 * direction(yaw + side, pitch), 0.12, Vec3::X, 1.0));
        splats.push(Splat::round(place + (2.0 + gap) * direction(yaw - side, pitch), 0.12, Vec3::Z, 1.0));
    }
    let mut rig = Rig::new(128, 2, plain());
    rig.add(splats, Transform::IDENTITY);
    rig.draw();
    let mut seen = vec![Vec::new(); middles.len()];
    for step in 0..60 {
        let angle = step as f32 * 0.105;
        let turn = Quat::from_euler(glam::EulerRot::YXZ, angle, 0.2 * (3.0 * angle).sin(), 0.3 * (2.0 * angle).cos());
        // The turn comes after the encode, as a late latch has it.
        let picture = rig.frame_with(|rig| rig.head = Transform::from_translation(place).with_rotation(turn));
        for (&(yaw, pitch), seen) in middles.iter().zip(&mut seen) {
            let point = turn.inverse() * (2.0 * direction(yaw, pitch)) + Vec3::X * 0.032;
            let pixel = 64.0 + 64.0 * point.truncate() * glam::Vec2::new(-1.0, 1.0) / point.z;
            if point.z < 0.0 && pixel.min_element() > 2.0 && pixel.max_element() < 126.0 {
                let [red, _, blue, _] = picture.pixel(pixel.x as u32, pixel.y as u32);
                assert!(red.abs_diff(blue) > 100, "{red} and {blue}");
                seen.push(red > blue);
            }
        }
    }
    for (index, seen) in seen.iter().enumerate() {
        assert!(
            seen.len() >= 8 && seen.iter().all(|&is_red| is_red == (seen[0] || index % 3 != 1)),
            "{index}: {seen:?}"
        );
    }
}

#[test]
fn a_cloud_follows_its_parent_late_and_can_be_hidden() {
    let (mut rig, cloud) = (Rig::new(96, 1, plain()), blob(300, 0, 5));
    let (empty, parent) = (rig.draw(), rig.scene.spawn((Transform::IDENTITY,)));
    let entity = rig.add(cloud.clone(), AHEAD);
    rig.scene.set_parent(entity, Some(parent)).unwrap();
    rig.draw();
    let moved = rig.frame_with(|rig| {
        rig.scene.set_transform(parent, Transform::from_xyz(0.3, 0.0, 0.0)).unwrap();
        rig.pass.repose(&rig.scene);
    });
    assert!(rig.score(&moved, &[(&cloud, Affine3A::from_translation(Vec3::new(0.3, 0.0, -1.0)))]) > 38.0);
    rig.scene.set_transform(parent, Transform { scale: Vec3::ZERO, ..AHEAD }).unwrap();
    assert!(difference(&rig.frame(), &empty) <= 1);
    rig.scene.set_transform(parent, Transform::IDENTITY).unwrap();
    rig.scene.set_visible(parent, false).unwrap();
    assert_eq!(rig.frame(), empty);
}

#[test]
fn linear_splats_blend_in_linear_light_and_antialiased_ones_fade_when_tiny() {
    let mut rig = Rig::new(65, 1, Settings { background: Vec3::ZERO, ..plain() });
    let white = |deviation| SplatData::from(vec![Splat::round(Vec3::ZERO, deviation, Vec3::ONE, 0.5)]);
    let tiny = 0.3f32.sqrt() / 32.5;
    let clouds = [
        (white(0.1), 128),
        (SplatData { is_linear: true, ..white(0.1) }, 188),
        (white(tiny), 128),
        (SplatData { is_antialiased: true, ..white(tiny) }, 64),
    ];
    for (cloud, grey) in clouds {
        let entity = rig.add(cloud, AHEAD);
        assert_near(rig.draw().pixel(32, 32), [grey, grey, grey, 255], 2);
        rig.scene.despawn(entity).unwrap();
    }
}

#[test]
fn far_floaters_and_damaged_splats_cost_the_rest_nothing() {
    let (mut rig, mut cloud) = (Rig::new(160, 1, plain()), blob(6000, 1, 6));
    let floaters = blob(40, 1, 7);
    cloud.splats.extend(floaters.splats.iter().map(|splat| Splat { position: 20.0 * splat.position, ..*splat }));
    cloud.harmonics.extend(&floaters.harmonics);
    let (mut damaged, good) = (cloud.clone(), Splat::round(Vec3::ZERO, 0.2, Vec3::ONE, 1.0));
    damaged.splats.extend([
        Splat { position: Vec3::new(0.0, f32::NAN, 0.0), ..good },
        Splat { scale: Vec3::new(0.1, f32::INFINITY, 0.1), ..good },
        Splat { rotation: Quat::NAN, ..good },
        Splat { color: Vec3::NAN, ..good },
        Splat { opacity: f32::NAN, ..good },
        good,
    ]);
    damaged
        .harmonics
        .extend([[0.0; 3]; 17].into_iter().chain([[f32::NAN; 3]]).map(|value| value.map(half::f16::from_f32)));
    let splats = Splats::new(damaged);
    assert!(splats.count() == cloud.splats.len() && splats.bounds().size().max_element() < 1.2);
    rig.scene.spawn((splats, AHEAD));
    let picture = rig.draw();
    let score = rig.score(&picture, &[(&cloud, AHEAD.to_affine())]);
    assert!(score > 35.0, "{score} dB");
}

#[test]
fn clouds_come_and_go_in_slices_and_take_at_most_32_bytes_a_splat() {
    let mut rig = Rig::new(64, 1, plain());
    let (kept, large) = (blob(600, 2, 8), Splats::new(blob(70_000, 0, 9)));
    let behind = Transform::from_xyz(0.0, 0.0, 5.0);
    let settle = |rig: &mut Rig| {
        rig.frame();
        let steps = (0..1000)
            .take_while(|_| !rig.pass.is_idle())
            .map(|_| rig.pass.upload(&rig.gpu, Span::from_micros(100), &rig.permit));
        let (steps, stats) = (steps.count(), rig.pass.stats());
        (steps, stats.stored_bytes + stats.working_bytes)
    };
    // A first frame would wait for all of it.
    rig.frame();
    let first = rig.scene.spawn((large.clone(), behind));
    let (steps, bytes) = settle(&mut rig);
    assert!((10..20).contains(&steps) && (31 * 70_000..=32 * 70_000).contains(&bytes), "{steps} steps, {bytes} bytes");
    let second = rig.add(kept, AHEAD);
    let picture = rig.draw();
    rig.scene.despawn(first).unwrap();
    drop(large);
    settle(&mut rig);
    assert!(rig.pass.stats().stored_bytes < 40_000 && rig.frame() == picture);
    rig.scene.despawn(second).unwrap();
    assert!(settle(&mut rig).1 < 1000);
}
