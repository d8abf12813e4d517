//! What changes between the encode and the submit.

use glam::Vec3;
use steadyframe_render::{AntiAliasing, Occlusion, RenderError, Settings};
use steadyframe_scene::{Material, Mesh};

use crate::rig::{Rig, count, differing, head, plain, unlit};

#[test]
fn a_head_that_turns_after_the_encode_gives_the_picture_of_the_later_pose() {
    let heavy = Settings { anti_aliasing: AntiAliasing::Msaa, foveation: true, occlusion: Occlusion::On, ..plain() };
    for (settings, sun) in [(plain(), 0.0), (heavy, 3.0)] {
        let mut rig = Rig::stereo(192, settings);
        rig.set().sun.intensity = sun;
        rig.still_life();
        // Outside both eyes' fields until the turn.
        rig.add(Mesh::cube(0.2), unlit(Vec3::Y), [-2.6, 0.0, -2.0]);
        let is_green = |[red, green, ..]: [u8; 4]| red == 0 && green > 200;
        assert_eq!(count(&rig.draw(), is_green), 0);

        let encoded = rig.encode();
        rig.views = head(20.0);
        let latched = rig.show(encoded);
        assert!(count(&latched, is_green) > 50);
        assert_eq!(differing(&latched, &rig.draw(), 0), 0);
    }
}

#[test]
fn a_hand_that_moves_after_the_encode_carries_its_object() {
    let mut rig = Rig::stereo(96, plain());
    rig.set().sun.intensity = 3.0;
    rig.still_life();
    let hand = rig.add(Mesh::cube(0.05), Material::default(), [3.0, 0.0, 1.0]);
    let held = rig.add(Mesh::cube(0.2), unlit(Vec3::Y), [0.0, 0.1, -0.1]);
    rig.scene.set_parent(held, Some(hand)).unwrap();
    let before = rig.draw();

    let mut encoded = rig.encode();
    rig.place(hand).translation = Vec3::new(0.1, 0.0, -0.8);
    rig.scene.update();
    rig.renderer.repose(&mut encoded, &rig.scene).unwrap();
    let late = rig.show(encoded);
    assert!(differing(&late, &before, 8) > 200);
    // The shadows' fit is from before the move, so their edges may fall on other texels.
    assert!(differing(&late, &rig.draw(), 40) < 20);
}

#[test]
fn a_dropped_frame_loses_nothing() {
    let [mut dropping, mut steady] =
        [0; 2].map(|_| Rig::stereo(64, Settings { anti_aliasing: AntiAliasing::Taa, ..plain() }));
    for rig in [&mut dropping, &mut steady] {
        rig.still_life();
        rig.load();
    }
    for _ in 0..4 {
        drop(dropping.encode());
        let expected = steady.frame();
        assert!(count(&expected, |[red, ..]| red > 30) > 500);
        assert_eq!(differing(&dropping.frame(), &expected, 0), 0);
    }
}

#[test]
fn the_wrong_count_of_views_is_an_error() {
    let mut rig = Rig::stereo(16, plain());
    let encoded = rig.encode();
    let error = rig.renderer.submit(encoded, &rig.views[..1], &rig.permit).unwrap_err();
    assert_eq!(error, RenderError::Views { eyes: 2, views: 1 });
    rig.draw();
}
