//! Grabbing, and the late input.

use steadyframe::core::{Hand, Input, Pose};
use steadyframe::prelude::*;

use crate::rig::{self, Rig};

fn at(x: f32, z: f32) -> Option<Pose> {
    Some(Pose { position: [x, 0.0, z], ..Pose::IDENTITY })
}

fn right_fist(x: f32, squeeze: f32) -> Input {
    Input { hands: [Hand::default(), Hand { grip: at(x, -1.0), squeeze, ..Hand::default() }] }
}

fn holding_a_marker() -> (Rig, Entity) {
    let mut app = rig::app();
    let marker = app.scene.spawn((rig::marker(0.125), Transform::from_xyz(0.0, 0.0, -1.0), Grabbable));
    let mut rig = Rig::start(app);
    rig.display().hands = right_fist(0.05, 1.0);
    rig.frames(1);
    assert_eq!(rig.app().held(Side::Right), Some(marker));
    (rig, marker)
}

#[test]
fn a_hand_that_moves_after_the_encode_carries_its_object_in_that_picture() {
    let (mut rig, _) = holding_a_marker();
    assert!(rig.marker_x().abs() < 0.5, "taking it does not move it");
    rig.display().after_encode = Some(right_fist(0.55, 1.0));
    rig.frames(1);
    assert!((rig.marker_x() - 32.0).abs() < 0.5, "{}", rig.marker_x());
}

#[test]
fn a_drawn_controller_and_what_is_attached_to_a_hand_are_latched() {
    for is_attached in [false, true] {
        let mut app = rig::app();
        app.show_hands(!is_attached);
        if is_attached {
            let marker = app.scene.spawn((rig::marker(0.125), Transform::IDENTITY));
            app.attach(marker, Side::Right, HandPoint::Grip).unwrap();
        }
        let mut rig = Rig::start(app);
        rig.display().hands = right_fist(0.0, 0.0);
        // Shaders compile on another thread, in real time.
        let start = std::time::Instant::now();
        while rig.app().ledger().drawn == 0 || rig.picture().rgba.chunks(4).all(|pixel| pixel[1] < 60) {
            assert!(start.elapsed().as_secs() < 120, "it is never drawn");
            rig.frames(1);
        }
        rig.display().after_encode = Some(right_fist(0.5, 0.0));
        rig.frames(1);
        assert!((rig.marker_x() - 32.0).abs() < 1.5, "{}", rig.marker_x());
    }
}

#[test]
fn a_late_hook_sees_the_hand_that_the_update_missed() {
    let (mut app, (updates, update)) = (rig::app(), rig::Log::pair());
    let marker = app.scene.spawn((rig::marker(0.125), Transform::IDENTITY));
    app.on_update(move |app, _| update.push(app.input.grip(Side::Right).unwrap().translation.x));
    app.on_late_input(move |late| *late.transform_mut(marker).unwrap() = late.input.grip(Side::Right).unwrap());
    let mut rig = Rig::start(app);
    rig.display().hands = right_fist(0.25, 0.0);
    rig.display().after_encode = Some(right_fist(-0.5, 0.0));
    rig.frames(1);
    assert_eq!(updates.take(), [0.25]);
    assert!((rig.marker_x() + 32.0).abs() < 0.5, "{}", rig.marker_x());
}

#[test]
fn a_thing_is_held_through_a_half_open_fist_and_lost_tracking_and_stays_where_it_is_let_go() {
    let (mut rig, marker) = holding_a_marker();
    let mut untracked = right_fist(0.0, 1.0);
    untracked[Side::Right].grip = None;
    for (hands, is_held) in [(right_fist(0.3, 0.5), true), (untracked, true), (right_fist(0.3, 0.0), false)] {
        rig.display().hands = hands;
        rig.frames(1);
        assert_eq!(rig.app().held(Side::Right).is_some(), is_held);
        assert!((rig.app().scene.transform(marker).unwrap().translation.x - 0.25).abs() < 1e-5);
    }
}

#[test]
fn pointing_takes_a_child_of_a_scaled_parent_while_the_camera_is_elsewhere() {
    let mut app = rig::app();
    app.camera = Some(app.scene.spawn((Transform::from_xyz(10.0, 0.0, 0.0),)));
    let shelf = app.scene.spawn((Transform::from_xyz(10.0, 0.0, -4.0).with_scale(2.0),));
    let mirrored = Transform { scale: Vec3::new(1.0, -1.0, 1.0), ..Transform::from_xyz(0.0, 0.01, 0.0) };
    let marker = app.scene.spawn((rig::marker(0.125), mirrored, Grabbable));
    app.scene.set_parent(marker, Some(shelf)).unwrap();
    let mut rig = Rig::start(app);
    for x in [0.0, 1.0] {
        rig.display().hands.hands[0] = Hand { aim: at(x, 0.0), select: 1.0, ..Hand::default() };
        rig.frames(1);
    }
    let moved = rig.app().scene.transform(marker).unwrap();
    let expected = Transform { translation: Vec3::new(0.5, 0.01, 0.0), ..mirrored };
    assert!(moved.to_affine().abs_diff_eq(expected.to_affine(), 1e-5), "{moved:?}");
}
