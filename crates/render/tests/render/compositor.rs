//! What a compositor gets beside the picture: depth under all colour, motion vectors, and an inset that follows the gaze.

use std::sync::Arc;

use glam::{Affine3A, Quat, Vec2, Vec3, Vec4};
use steadyframe_gpu::{MotionTarget, Picture, VisibilityMask};
use steadyframe_render::{AntiAliasing, Occlusion, Settings};
use steadyframe_scene::{AlphaMode, Drawable, Material, Mesh, Skin, Transform};

use crate::rig::{Rig, card, head, plain, unlit};

const SIDE: u32 = 128;

#[test]
fn wherever_there_is_alpha_there_is_depth_by_every_route() {
    use AntiAliasing::{Msaa, MsaaTaa, Off, Taa};
    for tiled in [false, true] {
        let mut rig = Rig::stereo(SIDE, Settings { tiled: Some(tiled), ..plain() });
        rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
        rig.add(Mesh::sphere(0.3, 12, 6), unlit(Vec3::ONE), [-0.4, 0.0, -1.0]);
        let veil = Material { alpha_mode: AlphaMode::Blend, base_color: Vec4::splat(0.5), ..unlit(Vec3::ONE) };
        rig.card([0.5, 0.5], veil, [0.4, 0.0, -1.0]);
        for (anti_aliasing, foveation) in
            [(Off, false), (Off, true), (Msaa, false), (Msaa, true), (Taa, false), (MsaaTaa, false)]
        {
            (rig.set().anti_aliasing, rig.set().foveation) = (anti_aliasing, foveation);
            for (passthrough, pixels) in [(false, 1.0), (true, 1.0), (true, 0.5), (false, 0.5)] {
                (rig.target.passthrough, rig.pixels) = (passthrough, pixels);
                let (picture, depths) = (rig.draw(), rig.depths());
                let side = picture.height;
                let pixels = (0..2).flat_map(|eye| (0..side).flat_map(move |y| (0..side).map(move |x| (eye, x, y))));
                let covered: Vec<_> = pixels.filter(|&(eye, x, y)| picture.pixel(eye * side + x, y)[3] > 0).collect();
                let lacking =
                    covered.iter().filter(|&&(eye, x, y)| depths[((eye * SIDE + y) * SIDE + x) as usize] <= 0.0);
                let route = (tiled, anti_aliasing, foveation, passthrough, side);
                assert!(covered.len() > 500 && lacking.count() == 0, "{route:?}");
            }
        }
    }
}

#[test]
fn what_the_lenses_hide_is_exported_as_far_away() {
    for anti_aliasing in [AntiAliasing::Off, AntiAliasing::Msaa] {
        let mut rig = Rig::stereo(SIDE, Settings { anti_aliasing, ..plain() });
        rig.target = rig.target.clone().with_offscreen_depth(&rig.gpu);
        let corner = vec![[[-1.0, 1.0], [-1.0, 0.0], [0.0, 1.0]]];
        rig.target.mask = Some(Arc::new(VisibilityMask { version: 1, hidden: [corner.clone(), corner] }));
        rig.draw();
        assert!(rig.depths()[(4 * SIDE + 4) as usize] < 1e-6, "{anti_aliasing:?}");
    }
}

/// The left eye's motion vectors, in its pixels.
fn vectors(rig: &Rig) -> Vec<Vec2> {
    let bytes = rig.texels(rig.target.motion.as_ref().unwrap().vectors.texture());
    let halves: Vec<_> = bytes.as_chunks().0.iter().map(|bits| half::f16::from_ne_bytes(*bits).to_f32()).collect();
    let in_pixels = |&[x, y, _, _]: &[f32; 4]| Vec2::new(x, -y) * SIDE as f32 / 2.0;
    halves.as_chunks().0.iter().take((SIDE * SIDE) as usize).map(in_pixels).collect()
}

/// Of the pixels that are lit in either, the share in which the left eye of `now`, moved on by its vectors, differs from
/// that of `next`.
fn warp_error(now: &Picture, vectors: &[Vec2], next: &Picture) -> f32 {
    let is_lit = |picture: &Picture, index: usize| picture.pixel(index as u32 % SIDE, index as u32 / SIDE)[1] > 128;
    let mut warped = vec![false; vectors.len()];
    for (index, vector) in vectors.iter().enumerate().filter(|(index, _)| is_lit(now, *index)) {
        // Four points in each pixel, so that a surface that stretches has no holes.
        for inside in [[0.3, 0.3], [0.7, 0.3], [0.3, 0.7], [0.7, 0.7]] {
            let to =
                Vec2::new((index as u32 % SIDE) as f32, (index as u32 / SIDE) as f32) + Vec2::from(inside) + vector;
            if to.cmpge(Vec2::ZERO).all() && to.max_element() < SIDE as f32 {
                warped[to.y as usize * SIDE as usize + to.x as usize] = true;
            }
        }
    }
    let count =
        |test: fn(bool, bool) -> bool| (0..warped.len()).filter(|&at| test(warped[at], is_lit(next, at))).count();
    count(|a, b| a != b) as f32 / count(|a, b| a || b) as f32
}

/// Poses three frames by `pose`, and gives the error of the second against the third: warped, and as it is.
fn errors(rig: &mut Rig, mut pose: impl FnMut(&mut Rig, f32)) -> [f32; 2] {
    rig.target.motion = Some(MotionTarget::offscreen(&rig.gpu, [SIDE; 2], 2));
    pose(rig, 0.0);
    rig.draw();
    pose(rig, 1.0);
    let (now, vectors) = (rig.frame(), vectors(rig));
    pose(rig, 2.0);
    let next = rig.frame();
    [warp_error(&now, &vectors, &next), warp_error(&now, &vec![Vec2::ZERO; vectors.len()], &next)]
}

#[test]
fn a_frame_warped_by_its_motion_vectors_matches_the_next() {
    for (anti_aliasing, foveation) in [(AntiAliasing::Off, false), (AntiAliasing::Msaa, true)] {
        let settings = Settings { anti_aliasing, foveation, ..plain() };
        let mut rig = Rig::stereo(SIDE, settings);
        let moving = rig.card([0.6, 0.6], unlit(Vec3::ONE), [0.0; 3]);
        let [warped, still] = errors(&mut rig, |rig, frame| {
            rig.place(moving).translation = Vec3::new(0.15 * frame - 0.3, 0.1 * frame, -1.0);
            rig.views = head(frame);
        });
        assert!(warped < 0.12 && still > 0.5, "moving: {warped} against {still}");

        let mut rig = Rig::stereo(SIDE, settings);
        let mut data = (*card(0.6, 0.6)).clone();
        data.joints = data.positions.iter().map(|position| [u16::from(position.y > 0.0), 0, 0, 0]).collect();
        data.weights = vec![Vec4::X; data.positions.len()];
        let joints = [(); 2].map(|()| rig.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0),)));
        let skin = Skin { joints: joints.into(), inverse_bind: [Affine3A::IDENTITY; 2].into() };
        rig.scene.spawn((Transform::IDENTITY, Drawable::new(Mesh::new(data).unwrap(), unlit(Vec3::ONE)), skin));
        let [warped, still] = errors(&mut rig, |rig, frame| rig.place(joints[1]).translation.x = 0.3 * frame - 0.3);
        assert!(warped < 0.12 && still > 0.3, "skinned: {warped} against {still}");

        let mut rig = Rig::stereo(SIDE, settings);
        let (parent, child) =
            (rig.scene.spawn((Transform::IDENTITY,)), rig.card([0.6, 0.6], unlit(Vec3::ONE), [0.0, 0.0, -1.0]));
        rig.scene.set_parent(child, Some(parent)).unwrap();
        let [warped, _] = errors(&mut rig, |rig, frame| {
            if frame == 1.0 {
                rig.scene
                    .teleport(parent, Transform::from_xyz(0.4, 0.0, 0.0).with_rotation(Quat::from_rotation_z(0.3)))
                    .unwrap();
            }
        });
        assert_eq!(warped, 0.0, "teleported");
    }
}

#[test]
fn what_only_the_inset_shows_or_has_just_come_into_view_has_motion_vectors() {
    for (foveation, occlusion) in [(true, Occlusion::Off), (false, Occlusion::On)] {
        let mut rig = Rig::stereo(256, Settings { foveation, occlusion, ..plain() });
        rig.target.motion = Some(MotionTarget::offscreen(&rig.gpu, [SIDE; 2], 2));
        let moving = rig.card([0.2, 0.2], unlit(Vec3::ONE), [-2.0, 0.0, -1.0]);
        rig.draw();
        rig.place(moving).translation.x = 0.0;
        rig.frame();
        let middle = vectors(&rig)[(SIDE / 2 * SIDE + SIDE / 2) as usize];
        assert!((middle.x - SIDE as f32).abs() < 1.0, "{middle} with foveation {foveation}");
    }
}

#[test]
fn the_sharp_inset_follows_the_gaze() {
    let mut rig = Rig::stereo(256, plain());
    // Lines a pixel wide, which the coarse region cannot show, on the left and on the right.
    for (side, line) in [-0.65, 0.65].into_iter().flat_map(|side| (0..8).map(move |line| (side, line))) {
        rig.card([1.0 / 128.0, 0.2], unlit(Vec3::ONE), [side + line as f32 / 64.0 - 0.06, 0.0, -1.0]);
    }
    let sharp = rig.draw();
    rig.set().foveation = true;
    let mut is_sharp = |gaze: Option<f32>| {
        rig.target.gaze = gaze.map(|x| Vec3::new(x, 0.0, -1.0).normalize().into());
        let picture = rig.draw();
        [30, 200].map(|left| {
            (left..left + 40).all(|x| [x, x + 256].iter().all(|&x| picture.pixel(x, 128) == sharp.pixel(x, 128)))
        })
    };
    assert_eq!([None, Some(-0.65), Some(0.65)].map(&mut is_sharp), [[false, false], [true, false], [false, true]]);
}
