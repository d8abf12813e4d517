//! Text, from the pictures that the host gets.

use std::cell::Cell;
use std::rc::Rc;

use steadyframe::core::Pose;
use steadyframe::gpu::Picture;
use steadyframe::prelude::*;
use steadyframe::render::AntiAliasing;

use crate::rig::{self, Rig, SIDE};

const AHEAD: Vec3 = Vec3::new(0.0, 0.0, -1.0);

/// A rig that shows `text` at a transform that the test can change, with an em of 1 m.
fn showing(mut app: App, text: &'static str) -> (Rig, Rc<Cell<Transform>>) {
    let place = Rc::new(Cell::new(Transform::from_translation(AHEAD)));
    let read = place.clone();
    app.on_update(move |app, _| {
        app.text(read.get(), text).size(1.0);
        Ok(())
    });
    (Rig::start(app), place)
}

fn next_picture(rig: &mut Rig) -> Picture {
    rig.frames(1);
    rig.picture()
}

/// The white pixels' worth of green light.
fn light(picture: &Picture) -> f32 {
    let linear = |srgb: f32| if srgb < 0.04045 { srgb / 12.92 } else { ((srgb + 0.055) / 1.055).powf(2.4) };
    picture.rgba.chunks(4).map(|pixel| linear(f32::from(pixel[1]) / 255.0)).sum()
}

#[test]
fn text_that_changes_in_every_frame_is_never_missing_or_stale() {
    // Each word follows different ones, so its pictures differ if anything of an earlier frame is in them.
    const WORDS: [&str; 12] = ["18", "ξW", "Жg", "73", "ξW", "18", "73", "Жg", "18", "Жg", "ξW", "73"];
    for (anti_aliasing, is_tiled, first) in [(AntiAliasing::Taa, false, 0), (AntiAliasing::MsaaTaa, true, 3)] {
        let mut app = rig::app();
        (app.graphics.anti_aliasing, app.graphics.tiled) = (anti_aliasing, Some(is_tiled));
        app.graphics.foveation = is_tiled;
        let mut words = std::iter::repeat_n(None, first).chain(WORDS.map(Some));
        app.on_update(move |app, _| {
            words.next().flatten().into_iter().for_each(|word| _ = app.text(AHEAD, word).size(0.6));
            Ok(())
        });
        let mut rig = Rig::start(app);
        rig.frames(first as u64);
        let pictures = WORDS.map(|_| next_picture(&mut rig));
        for (word, picture) in WORDS.iter().zip(&pictures) {
            assert!(light(picture) > 50.0, "{word} is missing");
            for (other, theirs) in WORDS.iter().zip(&pictures) {
                assert_eq!(word == other, picture == theirs, "{word} and {other} with {anti_aliasing:?}");
            }
        }
        assert_eq!(light(&next_picture(&mut rig)), 0.0);
    }
}

#[test]
fn a_glyph_gives_the_light_of_its_area_at_any_distance_and_angle() {
    let (mut rig, place) = showing(rig::app(), "&");
    let mut area = |distance: f32, rotation: Quat| {
        place.set(Transform::from_xyz(0.013, 0.007, -distance).with_rotation(rotation));
        light(&next_picture(&mut rig)) * (distance * 2.0 / SIDE as f32).powi(2)
    };
    let near = area(0.7, Quat::IDENTITY);
    // From 32 pixels to the em down to 2.
    for distance in [2.0, 7.0, 13.0, 32.0] {
        let shares = [
            area(distance, Quat::IDENTITY) / near,
            area(distance, Quat::from_rotation_z(0.6)) / near,
            area(distance, Quat::from_rotation_y(60f32.to_radians())) / near * 2.0,
        ];
        assert!(shares.iter().all(|share| (share - 1.0).abs() < 0.1), "{shares:?} at {distance} m");
    }
}

#[test]
fn up_close_an_edge_is_one_pixel_wide() {
    let (mut rig, place) = showing(rig::app(), "l");
    place.set(Transform::from_xyz(0.0, 0.0, -0.1));
    let picture = next_picture(&mut rig);
    let row: Vec<_> = (0..SIDE).map(|x| picture.pixel(x, SIDE / 2)[1]).collect();
    assert!(row.iter().filter(|&&value| value == 255).count() > 20, "{row:?}");
    assert!(row.iter().filter(|value| (1..255).contains(*value)).count() <= 2, "{row:?}");
}

#[test]
fn a_mesh_hides_text_behind_it_and_not_text_on_it() {
    let mut app = rig::app();
    let black = Material { unlit: true, base_color: [0.0, 0.0, 0.0, 1.0].into(), ..Material::default() };
    let wall = Drawable::new(Mesh::cuboid(Vec3::new(9.0, 9.0, 1.0)), black);
    app.scene.spawn((wall, Transform::from_xyz(0.0, 0.0, -2.5)));
    let (mut rig, place) = showing(app, "B");
    let [before, on, behind] = [-1.99, -2.0, -2.01].map(|z| {
        place.set(Transform::from_xyz(0.0, 0.0, z));
        light(&next_picture(&mut rig))
    });
    assert!(before > 50.0 && (on / before - 1.0).abs() < 0.03 && behind == 0.0, "{before}, {on}, {behind}");
}

#[test]
fn in_passthrough_its_alpha_is_its_coverage() {
    let (mut rig, _) = showing(rig::app(), "B");
    rig.target().passthrough = true;
    let picture = next_picture(&mut rig);
    let alpha: f32 = picture.rgba.chunks(4).map(|pixel| f32::from(pixel[3]) / 255.0).sum();
    assert!(alpha > 100.0 && (alpha / light(&picture) - 1.0).abs() < 0.02, "{alpha}");
}

#[test]
fn text_on_a_hand_is_latched_with_it() {
    let mut app = rig::app();
    app.on_update(|app, _| {
        app.text((Side::Left, Transform::from_translation(AHEAD)), "o").size(0.5);
        Ok(())
    });
    let mut rig = Rig::start(app);
    assert_eq!(light(&next_picture(&mut rig)), 0.0, "the hand is not tracked");
    rig.display().hands[Side::Left].grip = Some(Pose::IDENTITY);
    rig.frames(1);
    let (before, mut moved) = (rig.marker_x(), rig.display().hands);
    moved[Side::Left].grip = Some(Pose { position: [0.25, 0.0, 0.0], ..Pose::IDENTITY });
    rig.display().after_encode = Some(moved);
    rig.frames(1);
    assert!((rig.marker_x() - before - 16.0).abs() < 0.1);
}

#[test]
fn it_is_in_the_first_frame_on_a_new_device() {
    let (mut rig, _) = showing(rig::app(), "B");
    let before = next_picture(&mut rig);
    rig.replace_device();
    assert!(light(&before) > 100.0 && next_picture(&mut rig) == before);
}

#[test]
fn odd_labels_stop_nothing() {
    let mut app = rig::app();
    app.on_update(|app, _| {
        app.text(AHEAD, "");
        app.text(AHEAD, "\0\u{200d}\n\n\u{10ffff}").wrap(0.0).color([0.0; 4]);
        app.text(Vec3::NAN, "nowhere");
        app.text(AHEAD, "none").size(0.0).wrap(f32::NAN);
        app.text(Vec3::Z, "é".repeat(60_000)).wrap(f32::INFINITY);
        app.text(AHEAD, "B").size(1.0);
        Ok(())
    });
    let mut rig = Rig::start(app);
    assert!(light(&next_picture(&mut rig)) > 100.0);
    assert_eq!(rig.app().texts()[4].text().chars().count(), 50_001);
}
