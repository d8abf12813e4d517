//! MSAA and TAA, against a supersampled picture and under motion.

use glam::Vec3;
use steadyframe_core::Span;
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, Settings};
use steadyframe_scene::{Material, Mesh};

use crate::rig::{PERIOD, Rig, count, differing, flip_rms, head, linear, pixels, plain, save, unlit};

fn taa() -> Settings {
    Settings { anti_aliasing: AntiAliasing::Taa, ..plain() }
}

/// A quarter of each side, averaged in linear light.
fn quartered(picture: &Picture) -> Picture {
    let (width, height) = (picture.width / 4, picture.height / 4);
    let channel = |index: u32| {
        let (x, y) = (index / 4 % width * 4, index / 4 / width * 4);
        let mean =
            (0..16).map(|at| linear(picture.pixel(x + at % 4, y + at / 4)[index as usize % 4])).sum::<f32>() / 16.0;
        (0..=255).min_by(|&a, &b| (linear(a) - mean).abs().total_cmp(&(linear(b) - mean).abs())).unwrap()
    };
    Picture { width, height, rgba: (0..width * height * 4).map(channel).collect() }
}

#[test]
fn each_kind_comes_nearer_to_a_supersampled_picture_while_things_move() {
    let last_frame = |side, anti_aliasing, frames: i16| {
        let mut rig = Rig::mono(side, Settings { anti_aliasing, ..plain() });
        let cube = rig.still_life();
        let pictures = (0..frames).rev().map(|left| {
            rig.place(cube).translation.y = -0.3 + 0.011 * f32::from(left);
            rig.views[0].pose.orientation = head(0.4 * f32::from(left))[0].pose.orientation;
            rig.draw()
        });
        pictures.reduce(|_, last| last).unwrap()
    };
    let reference = quartered(&last_frame(384, AntiAliasing::Off, 1));
    let aliased = flip_rms(&reference, &last_frame(96, AntiAliasing::Off, 1));
    for kind in [AntiAliasing::Msaa, AntiAliasing::Taa, AntiAliasing::MsaaTaa] {
        let picture = last_frame(96, kind, 24);
        let error = flip_rms(&reference, &picture);
        assert!(error < 0.9 * aliased, "{}: {error} against {aliased}", save(&format!("{kind:?}"), &picture));
    }
}

#[test]
fn taa_leaves_a_slanted_edge_smooth_and_narrower_than_a_pixel() {
    let mut rig = Rig::mono(64, taa());
    let wall = rig.card([4.0, 4.0], unlit(Vec3::ONE), [2.0, 0.0, -1.0]);
    rig.place(wall).rotation = glam::Quat::from_rotation_z(0.1);
    // A box filter as wide as a pixel gives 2/3 for each row, and no filter gives 0.
    let greyness = |[red, ..]: [u8; 4]| 4.0 * linear(red) * (1.0 - linear(red));
    let blur = pixels(&rig.draw_frames(24)).map(greyness).sum::<f32>() / 64.0;
    assert!((0.45..0.65).contains(&blur), "{blur}");
}

#[test]
fn neither_eye_bleeds_into_the_other() {
    let mut rig = Rig::stereo(48, taa());
    rig.views[0].pose.position = [-10.0, 0.0, 0.0];
    rig.card([5.0, 5.0], unlit(Vec3::X), [-10.0, 0.0, -1.0]);
    rig.card([5.0, 5.0], unlit(Vec3::Z), [0.0, 0.0, -1.0]);
    let picture = rig.draw_frames(6);
    for (index, pixel) in pixels(&picture).enumerate() {
        assert_eq!(pixel, if index % 96 < 48 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    }
}

#[test]
fn a_still_bar_has_no_ghost_in_either_eye_at_any_share_of_the_pixels() {
    let mut rig = Rig::stereo(200, taa());
    rig.card([9.0, 9.0], unlit(Vec3::Z), [0.0, 0.0, -3.0]);
    rig.card([0.045, 9.0], unlit(Vec3::X), [0.0, 0.0, -1.0]);
    for share in [1.0, 0.6, 0.85] {
        rig.pixels = share;
        let picture = rig.draw_frames(if share == 1.0 { 16 } else { 2 });
        let side = picture.height as f32;
        for (eye, offset) in [(0, 0.032), (1, -0.032)] {
            let red = |x: u32| linear(picture.pixel(eye * picture.height + x, 50)[0]);
            let center = side / 2.0 * (1.0 + offset);
            let is_far = |&x: &u32| (x as f32 + 0.5 - center).abs() > 0.0225 * side / 2.0 + 1.5;
            assert_eq!((0..picture.height).filter(is_far).map(red).sum::<f32>(), 0.0);
            let width: f32 = (0..picture.height).map(red).sum();
            assert!((width - 0.045 * side / 2.0).abs() < 0.45, "{width} at {share}");
            // Only a history gives an edge a part of a pixel.
            assert!((0..picture.height).any(|x| (0.05..0.95).contains(&red(x))), "no history at {share}");
        }
    }
}

#[test]
fn a_pause_drops_the_history() {
    let mut rig = Rig::stereo(96, taa());
    rig.still_life();
    rig.add(Mesh::torus(0.5, 0.2, 24, 12), Material::default(), [-2.0, -0.5, 0.0]);
    rig.draw_frames(8);
    for turn in [90.0, 0.0] {
        (rig.views, rig.time.delta) = (head(turn), Span::ZERO);
        let resumed = rig.draw();
        rig.time.delta = PERIOD;
        let mut fresh = Rig::stereo(96, taa());
        fresh.views = head(turn);
        std::mem::swap(&mut fresh.scene, &mut rig.scene);
        assert_eq!(differing(&resumed, &fresh.draw(), 0), 0);
        std::mem::swap(&mut fresh.scene, &mut rig.scene);
        assert!(differing(&resumed, &rig.draw_frames(4), 4) > 20);
    }
}

#[test]
fn a_moving_object_leaves_no_trail_even_as_the_scene_grows() {
    let last_frame = |grows: bool| {
        let mut rig = Rig::mono(96, taa());
        let first = rig.add(Mesh::cube(0.1), unlit(Vec3::ONE), [0.0, 0.0, 5.0]);
        let ball = rig.add(Mesh::sphere(0.2, 16, 8), unlit(Vec3::ONE), [0.0, 0.0, -1.0]);
        let pictures = (0..10).map(|frame| {
            rig.place(ball).translation.x = 0.07 * frame as f32 - 0.4;
            if grows {
                rig.add(Mesh::cube(0.1), unlit(Vec3::ONE), [0.0, 0.0, 5.0]);
                rig.scene.set_visible(first, frame % 2 == 0).unwrap();
            }
            rig.draw()
        });
        pictures.reduce(|_, last| last).unwrap()
    };
    let picture = last_frame(false);
    assert!((0..47).all(|x| picture.pixel(x, 48)[0] == 0));
    assert!(count(&picture, |[red, ..]| (30..240).contains(&red)) > 30);
    assert_eq!(differing(&picture, &last_frame(true), 0), 0);
}
