//! Lines and trails.

use steadyframe::TestOptions;
use steadyframe::core::{Hand, Input, Pose};
use steadyframe::gpu::Picture;
use steadyframe::prelude::*;

use crate::rig::{self, Rig, SIDE, linear};

/// At a distance of 1 m.
const PIXEL: f32 = 2.0 / SIDE as f32;

fn picture_of(mut app: App, draw: impl Fn(&mut App) + 'static) -> Picture {
    app.on_update(move |app, _| {
        draw(app);
        Ok(())
    });
    app.test_with(TestOptions { size: [SIDE; 2], ..TestOptions::default() }).unwrap().picture().unwrap()
}

/// The light in some rows of a column, which for a white line is its height in pixels.
fn light(picture: &Picture, x: u32, rows: std::ops::Range<u32>) -> f32 {
    rows.map(|y| linear(picture.pixel(x, y)[1])).sum()
}

#[test]
fn a_slanted_line_has_its_width_in_every_column_even_below_a_pixel() {
    let picture = picture_of(rig::app(), |app| {
        for (y, pixels) in [(0.5, 5.0), (-0.5, 0.25)] {
            app.line(Vec3::new(-0.9, y, -1.0), Vec3::new(0.9, y + 0.1, -1.0)).width(pixels * PIXEL);
        }
        app.line(Vec3::NAN, Vec3::INFINITY);
        app.polyline([]);
    });
    for x in 16..112 {
        let (thick, thin) = (light(&picture, x, 0..64), light(&picture, x, 64..128));
        assert!((thick - 5.0).abs() < 0.15 && (thin - 0.25).abs() < 0.03, "{thick} and {thin} in column {x}");
    }
}

#[test]
fn a_translucent_polyline_blends_no_pixel_twice_and_has_no_gap() {
    let corners = [(-0.8, -0.5), (-0.3, 0.5), (-0.3, 0.5), (0.0, -0.2), (0.3, 0.0), (0.8, 0.0)];
    let picture = picture_of(rig::app(), move |app| {
        app.polyline(corners.map(|(x, y)| Vec3::new(x, y, -1.0))).width(8.0 * PIXEL).color([1.0, 1.0, 1.0, 0.5]);
    });
    let brightest = picture.rgba.chunks(4).map(|pixel| linear(pixel[1])).fold(0.0, f32::max);
    assert!((brightest - 0.5).abs() < 0.02, "{brightest}");
    for (x, y) in corners {
        for [right, down] in [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]] {
            let pixel = picture.pixel(((1.0 + x) / PIXEL + right) as u32, ((1.0 - y) / PIXEL + down) as u32);
            assert!(linear(pixel[1]) > 0.48, "{pixel:?} at the corner {x}, {y}");
        }
    }
}

#[test]
fn a_line_from_behind_the_eye_narrows_with_distance_and_is_hidden_by_a_wall() {
    let mut app = rig::app();
    let wall = Drawable::new(
        Mesh::cuboid(Vec3::new(9.0, 9.0, 0.01)),
        Material { unlit: true, ..Material::colored(Vec3::ZERO) },
    );
    app.scene.spawn((wall, Transform::from_xyz(0.0, 0.0, -4.0)));
    let picture = picture_of(app, |app| _ = app.line(Vec3::new(1.0, 0.0, 5.0), Vec3::new(1.0, 0.0, -50.0)).width(0.1));
    for (x, distance) in [(127, 1.0), (96, 2.0), (85, 3.0)] {
        assert!((light(&picture, x, 0..SIDE) - 0.1 / PIXEL / distance).abs() < 0.2, "{}", light(&picture, x, 0..SIDE));
    }
    assert_eq!((0..78).map(|x| light(&picture, x, 0..SIDE)).sum::<f32>(), 0.0);
}

#[test]
fn a_line_is_in_the_first_frame_that_asks_for_it_latched_with_its_hand_and_in_no_later_one() {
    let hand_at = |x: f32| {
        let grip = Some(Pose { position: [x, 0.0, -1.0], ..Pose::IDENTITY });
        Input { hands: [Hand::default(), Hand { grip, ..Hand::default() }] }
    };
    let mut app = rig::app();
    let hand = app.hand_anchor(Side::Right, HandPoint::Grip);
    app.on_update(move |app, time| {
        if time.index == 3 {
            app.line_on(hand, Vec3::Y * -0.2, Vec3::Y * 0.2).width(0.05);
        }
        Ok(())
    });
    let mut rig = Rig::start(app);
    rig.display().hands = hand_at(0.0);
    rig.frames(2);
    rig.display().after_encode = Some(hand_at(0.5));
    rig.frames(1);
    assert!((rig.marker_x() - 32.0).abs() < 0.5, "{}", rig.marker_x());
    rig.frames(1);
    assert_eq!(light(&rig.picture(), 96, 0..SIDE), 0.0);
}

#[test]
fn a_trail_is_as_long_as_its_lifetime_of_game_time_whatever_the_frames() {
    let mut app = rig::app();
    let mover = app.scene.spawn(());
    app.add_trail(mover, Trail::new(Span::from_millis(105))).unwrap();
    app.on_update(move |app, time| {
        Ok(app.scene.set_transform(mover, Transform::from_xyz(time.game_time.as_secs_f32().min(1.0), 0.0, 0.0))?)
    });
    let mut test = app.test().unwrap();
    test.frames(30).unwrap();
    for disturbance in 0..3 {
        match disturbance {
            1 => test.skip_refreshes(3),
            2 => test.pause(Span::from_secs(2)).unwrap(),
            _ => {}
        }
        test.frames(1).unwrap();
        let (now, points) = (test.app().time().game_time.as_secs_f32(), test.app().lines().remove(0));
        let ends = [points[0].x, points[points.len() - 1].x];
        assert!((ends[0] - now).abs() < 1e-5 && (ends[1] - (now - 0.105)).abs() < 1e-5, "{ends:?} at {now}");
    }
    test.run_for(Span::from_secs(1)).unwrap();
    assert!(test.app().lines().is_empty(), "a thing at rest has no trail");
}
