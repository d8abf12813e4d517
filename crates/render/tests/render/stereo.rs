//! Two eyes: culling, multiview, foveation and the lenses' mask.

use std::sync::Arc;

use glam::Vec3;
use steadyframe_gpu::VisibilityMask;
use steadyframe_render::{AntiAliasing, Occlusion, Settings};
use steadyframe_scene::{Asset, Drawable, Material, Mesh, Transform};

use crate::rig::{Rig, count, differing, flip, head, plain, save, unlit};

/// The pixels of a colour in the left eye and in the right one.
fn in_eyes(picture: &steadyframe_gpu::Picture, color: [u8; 4]) -> [usize; 2] {
    let side = picture.height;
    [0, side].map(|left| (0..side * side).filter(|i| picture.pixel(left + i % side, i / side) == color).count())
}

#[test]
fn what_only_one_eye_sees_is_drawn() {
    const GREEN: [u8; 4] = [0, 255, 0, 255];
    const BLUE: [u8; 4] = [0, 0, 255, 255];
    let mut rig = Rig::stereo(384, plain());
    rig.card([2.0, 2.0], unlit(Vec3::X), [-1.0, 0.0, -0.5]);
    rig.add(Mesh::cube(0.02), unlit(Vec3::Y), [-0.05, 0.0, -2.0]);
    rig.add(Mesh::cube(0.01), unlit(Vec3::Z), [0.3, 0.0, -0.3]);
    for turn in [0.0, 2.0] {
        let mut draw = |occlusion| {
            (rig.set().occlusion, rig.views) = (occlusion, head(0.0));
            rig.draw_frames(2);
            let encoded = rig.encode();
            rig.views = head(turn);
            rig.show(encoded)
        };
        let (without, with) = (draw(Occlusion::Off), draw(Occlusion::On));
        assert!(matches!([in_eyes(&with, GREEN), in_eyes(&with, BLUE)], [[0, (1..)], [0, (1..)]]), "turned {turn}°");
        assert_eq!(differing(&without, &with, 0), 0);
    }
}

#[test]
fn a_wall_spares_most_objects_and_the_picture_is_the_same_as_it_moves() {
    for settings in [plain(), Settings { anti_aliasing: AntiAliasing::Msaa, foveation: true, ..plain() }] {
        let mut rigs =
            [Occlusion::Off, Occlusion::On].map(|occlusion| Rig::stereo(320, Settings { occlusion, ..settings }));
        let walls = rigs.each_mut().map(|rig| {
            let (mesh, material) = (Asset::new(Mesh::cube(0.2)), Asset::new(Material::default()));
            for index in 0..400 {
                let (x, y) = ((index % 20) as f32 * 0.4 - 3.8, (index / 20) as f32 * 0.4 - 3.8);
                rig.scene.spawn((Transform::from_xyz(x, y, -5.0), Drawable::new(mesh.clone(), material.clone())));
            }
            let glass = Material {
                alpha_mode: steadyframe_scene::AlphaMode::Blend,
                base_color: glam::Vec4::splat(0.5),
                ..Default::default()
            };
            rig.card([0.5, 0.5], glass, [0.0, 0.0, -1.0]);
            rig.card([6.0, 6.0], unlit(Vec3::X), [-1.65, 0.0, -2.0])
        });
        for (frame, x) in [-1.65, -1.65, -1.65, -3.0, -4.5, 0.0].into_iter().enumerate() {
            let [without, with] = [0, 1].map(|index| {
                rigs[index].place(walls[index]).translation.x = x;
                rigs[index].draw()
            });
            assert_eq!(differing(&without, &with, 0), 0, "frame {frame}");
            if frame == 2 {
                let [all, spared] = rigs.each_mut().map(|rig| {
                    while rig.renderer.poll().is_some() {}
                    rig.renderer.stats()
                });
                assert_eq!((all.drawn, spared.drawn + spared.hidden), (402, 402));
                // In a picture this small, a cell of the coarse region is wider than a column of cubes.
                assert!(spared.drawn < if settings.foveation { 100 } else { 80 }, "{spared:?}");
            }
        }
    }
}

mod with_multiview {
    use super::*;

    #[test]
    #[ignore = "needs a driver whose multiview works, such as Mesa 25's lavapipe"]
    fn one_pass_and_an_eye_at_a_time_give_one_picture() {
        let heavy = Settings { anti_aliasing: AntiAliasing::MsaaTaa, foveation: true, ..plain() };
        for settings in [plain(), Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() }, heavy] {
            let [together, apart] = [true, false].map(|multiview| {
                let mut rig = Rig::stereo(192, Settings { multiview, ..settings });
                rig.still_life();
                let picture = rig.draw_frames(3);
                assert_eq!(rig.renderer.stats().multiview, multiview, "on {}", rig.gpu.name());
                picture
            });
            assert!(count(&together, |[red, ..]| red > 30) > 5000);
            assert_eq!(differing(&together, &apart, 1), 0);
        }
    }
}

#[test]
fn a_near_thing_has_parallax() {
    let mut rig = Rig::stereo(100, plain());
    rig.card([0.02, 1.0], unlit(Vec3::ONE), [0.0, 0.0, -0.32]);
    let picture = rig.draw();
    assert_eq!([45, 55, 145, 155].map(|x| picture.pixel(x, 50)[0]), [0, 255, 255, 0]);
}

#[test]
fn foveation_keeps_twenty_degrees_as_they_are_and_the_rest_alike() {
    let mut rig = Rig::stereo(384, Settings { anti_aliasing: AntiAliasing::Msaa, ..plain() });
    rig.still_life();
    let full = rig.draw();
    rig.set().foveation = true;
    let foveated = rig.draw();
    let radius = 20f32.to_radians().tan() * 192.0;
    let is_sharp = |x: u32, y: u32| ((x % 384) as f32 - 191.5).hypot(y as f32 - 191.5) <= radius;
    let differs = |x, y| full.pixel(x, y).iter().zip(foveated.pixel(x, y)).any(|(a, b)| a.abs_diff(b) > 12);
    let changed =
        |sharp| (0..768 * 384).filter(|i| is_sharp(i % 768, i / 768) == sharp && differs(i % 768, i / 768)).count();
    assert!(changed(true) < 20 && changed(false) > 200, "{}: {}", save("foveated", &foveated), changed(true));
    assert!(flip(&full, &foveated) < 0.015, "{}", flip(&full, &foveated));
}

#[test]
fn the_inset_leaves_no_seam_at_any_share_of_the_pixels() {
    for anti_aliasing in [AntiAliasing::Msaa, AntiAliasing::Taa] {
        let mut rig = Rig::stereo(256, Settings { anti_aliasing, foveation: true, ..plain() });
        rig.views[0].fov.right = 0.6;
        rig.card([9.0, 9.0], unlit(Vec3::ONE), [0.0, 0.0, -1.0]);
        for pixels in [1.0, 1.0, 0.63, 0.3, 0.9] {
            rig.pixels = pixels;
            assert_eq!(count(&rig.draw(), |pixel| pixel != [255; 4]), 0, "{anti_aliasing:?} at {pixels}");
            let read = rig.renderer.attachment_uses().iter().find(|used| used.pass == "look").unwrap();
            assert!(read.bytes < 2 * 256 * 256 * 4, "it is not foveated");
        }
    }
}

#[test]
fn what_a_lens_hides_is_not_drawn_in_that_eye_alone() {
    let mut rig = Rig::stereo(64, plain());
    rig.card([9.0, 9.0], unlit(Vec3::ONE), [0.0, 0.0, -1.0]);
    let top_left = vec![[[-1.0, 1.0], [0.0, 1.0], [-1.0, 0.0]]];
    rig.target.mask = Some(Arc::new(VisibilityMask { version: 1, hidden: [Vec::new(), top_left] }));
    let picture = rig.draw();
    assert_eq!([(4, 4), (68, 4), (68, 60), (124, 4)].map(|(x, y)| picture.pixel(x, y)[0]), [255, 0, 255, 255]);
    assert!(in_eyes(&picture, [0, 0, 0, 255])[1].abs_diff(64 * 64 / 8) <= 32);
}

#[test]
fn nothing_of_an_earlier_frame_stays_in_the_background_or_under_the_mask() {
    let blue = Settings { background: Vec3::Z, ..plain() };
    let msaa = Settings { anti_aliasing: AntiAliasing::Msaa, occlusion: Occlusion::On, ..blue };
    for settings in [blue, msaa] {
        let mut rig = Rig::stereo(32, settings);
        let wall = rig.card([9.0, 9.0], unlit(Vec3::X), [0.0, 0.0, -1.0]);
        rig.card([1.0, 1.0], unlit(Vec3::X), [0.0, 0.0, 5.0]);
        assert_eq!(in_eyes(&rig.draw(), [255, 0, 0, 255]), [32 * 32; 2]);
        rig.scene.despawn(wall).unwrap();
        let half = vec![[[-1.0, 1.0], [1.0, 1.0], [-1.0, -1.0]]];
        rig.target.mask = Some(Arc::new(VisibilityMask { version: 1, hidden: [half, Vec::new()] }));
        assert_eq!(in_eyes(&rig.draw(), [0, 0, 255, 255]), [32 * 32; 2]);
    }
}
