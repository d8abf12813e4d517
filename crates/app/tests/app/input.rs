//! Buttons, velocities, the focus, pulses, actions and throwing, on the test host.

use steadyframe::core::{Hand, Joint, Pose};
use steadyframe::prelude::*;
use steadyframe::scene::Aabb;
use steadyframe::{LateInput, TestRun};

use crate::rig::{self, Log};

const RIGHT: Side = Side::Right;
const STEP: f32 = 1.0 / 90.0;

pub fn at(x: f32, y: f32, z: f32) -> Transform {
    Transform::from_xyz(x, y, z)
}

#[track_caller]
pub fn assert_near(found: Vec3, expected: Vec3, within: f32) {
    assert!(found.abs_diff_eq(expected, within), "{found} is not {expected}");
}

pub fn place_of(test: &mut TestRun, entity: Entity) -> Vec3 {
    test.app().scene.world_transform(entity).expect("it is in the scene").translation.into()
}

pub fn cube() -> Drawable {
    Drawable::new(Mesh::cube(0.1), Material::default())
}

/// One frame with a hand, for which the host gives no velocity.
pub fn frame_with(test: &mut TestRun, side: Side, to: Transform, squeeze: f32) -> steadyframe::Result {
    let pose = Some(Pose { position: to.translation.into(), orientation: to.rotation.into() });
    *test.hand(side) = Hand { grip: pose, aim: pose, squeeze, ..Hand::default() };
    Ok(test.frames(1)?)
}

/// The right hand holds a cube 5 cm ahead of its grip, and has been moving along -Z at 5 m/s.
fn in_mid_throw() -> steadyframe::Result<(TestRun, Entity)> {
    let mut app = App::new("test");
    let cube = app.scene.spawn((cube(), at(0.0, 0.0, -0.05), Grabbable, Throwable::default()));
    let mut test = app.test()?;
    for frame in 0..8 {
        frame_with(&mut test, RIGHT, at(0.0, 0.0, -5.0 * STEP * frame as f32), 1.0)?;
    }
    Ok((test, cube))
}

#[test]
fn a_thrown_thing_leaves_from_the_hand_with_the_wrists_turn_and_flies_on_game_time() -> steadyframe::Result {
    let (mut app, (releases, release)) = (App::new("test"), Log::pair());
    let cube = app.scene.spawn((cube(), at(0.0, 0.1, 0.0), Grabbable, Throwable::default()));
    app.on_release(move |_, released| release.push(released));
    let mut test = app.test()?;
    let hand = |time: f32| at(0.0, 0.0, -20.0 * time * time).with_rotation(Quat::from_rotation_x(-8.0 * time));
    for frame in 0..=10 {
        frame_with(&mut test, RIGHT, hand(frame as f32 * STEP), f32::from(frame < 10))?;
        assert_eq!(test.app().grabs().len(), usize::from(frame == 0));
    }
    let (time, spin) = (10.0 * STEP, Vec3::X * -8.0);
    let lever = hand(time).rotation * Vec3::Y * 0.1;
    let (start, velocity) = (hand(time).translation + lever, Vec3::Z * -40.0 * time + spin.cross(lever));
    let [released] = releases.take()[..] else { panic!("there is one release") };
    assert_near(place_of(&mut test, cube), start, 1e-5);
    assert_near(released.velocity, velocity, 0.01);
    assert_near(released.angular_velocity, spin, 0.01);

    test.skip_refreshes(3);
    test.frames(6)?;
    assert_near(place_of(&mut test, cube), start + velocity * 0.1 - Vec3::Y * 9.81 * 0.01 / 2.0, 2e-3);
    let flying = Transform::from_translation(place_of(&mut test, cube));
    frame_with(&mut test, Side::Left, flying, 1.0)?;
    assert!(test.app().held(Side::Left) == Some(cube) && test.app().scene.get::<Flight>(cube).is_none());
    Ok(())
}

#[test]
fn the_systems_menu_releases_every_button_throws_nothing_and_keeps_the_press_that_closes_it() -> steadyframe::Result {
    let ((mut test, _), (changes, change)) = (in_mid_throw()?, Log::pair());
    test.app().on_focus(move |_, has_focus| change.push(has_focus));
    test.set_focus(false);
    frame_with(&mut test, RIGHT, at(0.0, 0.0, -40.0 * STEP), 1.0)?;
    assert!(test.app().input.was_released(RIGHT, Button::Squeeze));
    assert_eq!(test.app().releases()[0].velocity, Vec3::ZERO);
    test.app().pulse(RIGHT, 1.0, Span::from_millis(10));
    test.frames(1)?;
    test.set_focus(true);
    for (squeeze, is_pressed) in [(1.0, false), (0.0, false), (1.0, true), (0.5, false), (1.0, false)] {
        frame_with(&mut test, RIGHT, at(0.0, 0.0, 0.0), squeeze)?;
        assert_eq!(test.app().input.was_pressed(RIGHT, Button::Squeeze), is_pressed);
    }
    assert_eq!((changes.take(), test.pulses().len()), (vec![false, true], 0));
    Ok(())
}

#[test]
fn a_hand_that_opens_during_a_pause_throws_nothing() -> steadyframe::Result {
    let (mut test, _) = in_mid_throw()?;
    test.pause(Span::from_secs(1))?;
    frame_with(&mut test, RIGHT, at(1.0, 0.0, 0.0), 0.0)?;
    assert_eq!(test.app().releases()[0].velocity, Vec3::ZERO);
    Ok(())
}

#[test]
fn a_hand_that_loses_its_grip_and_keeps_its_aim_has_not_moved() -> steadyframe::Result {
    let mut test = App::new("test").test()?;
    let aim = Some(Pose { position: [0.0, 0.0, -0.1], ..Pose::IDENTITY });
    for grip in [Some(Pose::IDENTITY), None, Some(Pose::IDENTITY)] {
        *test.hand(RIGHT) = Hand { grip, aim, ..Hand::default() };
        for _ in 0..4 {
            test.frames(1)?;
            assert_near(test.app().input.velocity(RIGHT), Vec3::ZERO, 1e-4);
        }
    }
    Ok(())
}

#[test]
fn the_strongest_pulse_of_a_frame_starts_when_that_frame_is_shown() -> steadyframe::Result {
    let mut app = App::new("test");
    app.on_update(|app, time| {
        for amplitude in [0.2, 7.0, f32::NAN].into_iter().filter(|_| time.index == 2) {
            app.pulse(Side::Left, amplitude, Span::from_millis(10));
        }
        Ok(())
    });
    let mut test = app.test()?;
    test.frames(2)?;
    let shown = test.app().time().presentation;
    test.frames(2)?;
    assert_eq!(test.pulses().iter().map(|pulse| (pulse.amplitude, pulse.at)).collect::<Vec<_>>(), [(1.0, shown)]);
    Ok(())
}

#[test]
fn an_action_follows_the_largest_of_its_bindings() -> steadyframe::Result {
    let mut app = App::new("test");
    let fire = app.add_action(Action::new("Fire").button(Side::Left, Button::Primary).button(RIGHT, Button::Select));
    let steer = app.add_action(Action::axis("Steer").stick(Side::Left).stick(RIGHT));
    let mut test = app.test()?;
    (test.hand(Side::Left).stick, test.hand(RIGHT).stick) = ([0.1, 0.0], [0.0, -0.5]);
    for (primary, select, expected) in
        [(false, 0.5, (0.5, false)), (true, 0.5, (1.0, true)), (false, 0.9, (0.9, false))]
    {
        (test.hand(Side::Left).buttons.primary, test.hand(RIGHT).select) = (primary, select);
        test.frames(1)?;
        let state = test.app().input.action(fire);
        assert_eq!((state.value(), state.was_pressed()), expected);
    }
    assert_eq!(test.app().input.action(steer).axis(), Vec2::new(0.0, -0.5));
    Ok(())
}

#[test]
fn pointing_takes_only_what_is_within_reach_and_sees_past_what_the_hand_wears() -> steadyframe::Result {
    let cases = [(40.0, None, false), (3.0, None, true), (40.0, Some(50.0), true), (0.5, Some(0.0), false)];
    for ((distance, reach, is_taken), has_mesh) in cases.into_iter().flat_map(|case| [(case, true), (case, false)]) {
        let mut app = App::new("test");
        let thing = app.scene.spawn((at(0.0, 0.0, -distance), Grabbable));
        match has_mesh {
            true => app.scene.insert(thing, (cube(),))?,
            false => app.scene.insert(thing, (GrabBounds(Aabb::around([Vec3::splat(-0.05), Vec3::splat(0.05)])),))?,
        }
        reach.map(|reach| app.scene.insert(thing, (Reach(reach),))).transpose()?;
        let worn = app.scene.spawn((cube(), at(0.0, 0.0, -0.2)));
        app.attach(worn, RIGHT, HandPoint::Aim)?;
        let mut test = app.test()?;
        frame_with(&mut test, RIGHT, at(0.0, 0.0, 0.0), 1.0)?;
        assert_eq!(test.app().held(RIGHT).is_some(), is_taken, "at {distance} m with {reach:?}");
    }
    Ok(())
}

#[test]
fn a_grip_pose_snaps_into_either_hand_and_a_handover_is_no_release() -> steadyframe::Result {
    let mut app = App::new("test");
    let pose = at(0.0, 0.0, -0.05).with_rotation(Quat::from_rotation_z(1.0));
    let dart = app.scene.spawn((cube(), at(0.0, 0.0, -2.0).with_scale(0.5), Grabbable, GripPose(pose)));
    let mut test = app.test()?;
    for (side, x) in [(RIGHT, 0.0), (Side::Left, 0.03)] {
        frame_with(&mut test, side, at(x, 0.0, 0.0), 1.0)?;
        let expected = at(x, 0.0, 0.0).to_affine() * pose.with_scale(0.5).to_affine();
        assert!(test.app().scene.world_transform(dart).is_some_and(|found| found.abs_diff_eq(expected, 1e-5)));
        assert!(test.app().releases().is_empty());
    }
    assert_eq!(Side::BOTH.map(|side| test.app().held(side)), [Some(dart), None]);
    Ok(())
}

#[test]
fn two_hands_scale_and_turn_a_thing_and_one_goes_on_with_no_jump() -> steadyframe::Result {
    let mut app = App::new("test");
    let thing = app.scene.spawn((cube(), at(0.0, 0.0, -1.0), Grabbable, Scalable));
    let mut test = app.test()?;
    frame_with(&mut test, Side::Left, at(-0.05, 0.0, -1.0), 1.0)?;
    frame_with(&mut test, RIGHT, at(0.05, 0.0, -1.0), 1.0)?;
    let script = InputScript::new().move_hand(RIGHT, at(-0.05, 0.3, -1.0), Span::from_millis(200));
    test.play(script.release(Side::Left, Button::Squeeze).move_hand(RIGHT, at(0.95, 0.3, -1.0), Span::ZERO))?;
    let expected = at(0.95, 0.15, -1.0).with_rotation(Quat::from_rotation_z(90f32.to_radians())).with_scale(3.0);
    let found = test.app().scene.world_transform(thing).expect("it is in the scene");
    assert!(found.abs_diff_eq(expected.to_affine(), 1e-3), "{:?}", found.to_scale_rotation_translation());
    Ok(())
}

#[test]
fn head_eyes_hands_and_anchors_share_one_space_over_the_floor_with_a_moving_camera() -> steadyframe::Result {
    let mut app = App::new("test");
    app.options.origin = Origin::Floor;
    let camera = app.scene.spawn((at(10.0, 2.0, 0.0),));
    app.camera = Some(camera);
    app.on_fixed_step(move |app, _| Ok(app.scene.set_transform(camera, at(20.0, 2.0, 0.0))?));
    let anchor = app.hand_anchor(RIGHT, HandPoint::Grip);
    app.on_update(move |app, _| {
        let (base, head) = (app.scene.transform(camera).unwrap_or_default().translation, app.input.head().translation);
        assert_near(app.input.feet(), base, 1e-5);
        assert_near(head, base + Vec3::Y * 1.6, 1e-5);
        assert_near(app.eyes()[0].pose.position.into(), head, 1e-5);
        assert_eq!(app.scene.is_visible(anchor), app.input.grip(RIGHT).is_some());
        if let Some(grip) = app.input.grip(RIGHT) {
            assert_near(grip.translation.with_y(0.0), (base - Vec3::Z).with_y(0.0), 1e-5);
            assert_eq!(app.scene.transform(anchor), Some(grip));
        }
        Ok(())
    });
    let mut test = app.test()?;
    test.frames(1)?;
    (0..4).try_for_each(|_| frame_with(&mut test, RIGHT, at(0.0, 0.0, -1.0), 0.0))?;
    assert_eq!((test.app().input.feet().x, test.app().input.velocity(RIGHT)), (20.0, Vec3::ZERO));
    Ok(())
}

#[test]
fn an_extension_that_an_update_installs_has_the_rest_of_that_frame_and_is_installed_once() -> steadyframe::Result {
    struct Calls(Vec<&'static str>);
    struct Lazy;
    impl Extension for Lazy {
        fn after_update(&mut self, app: &mut App, _: FrameTime) -> steadyframe::Result {
            call(app, "after_update");
            Ok(())
        }

        fn late(&mut self, late: &mut LateInput<'_>) {
            late.resources.get_mut().into_iter().for_each(|Calls(calls)| calls.push("late"));
        }
    }
    fn call(app: &mut App, name: &'static str) {
        let install = |app: &mut App| {
            app.add_extension(Lazy);
            Calls(Vec::new())
        };
        app.resource_or_else(install).0.push(name);
    }
    let mut app = App::new("test");
    app.on_update(|app, _| {
        call(app, "update");
        Ok(())
    });
    let mut test = app.test()?;
    test.frames(2)?;
    let calls = test.app().resources.remove().map(|Calls(calls)| calls);
    assert_eq!(calls, Some(["update", "after_update", "late"].repeat(2)));
    Ok(())
}

#[test]
fn controllers_and_tracked_hands_are_drawn_but_are_no_part_of_the_scene() -> steadyframe::Result {
    let mut app = rig::app();
    app.show_hands(true);
    let mut test = app.test()?;
    frame_with(&mut test, RIGHT, at(0.15, 0.0, -0.4), 0.0)?;
    let joint =
        |index| Joint { pose: Pose { position: [-0.15, index as f32 * 0.004, -0.4], ..Pose::IDENTITY }, radius: 0.01 };
    test.hand(Side::Left).joints = Some(std::array::from_fn(joint));
    for are_shown in [true, false] {
        test.app().show_hands(are_shown);
        let picture = test.picture()?;
        let lit = |half| picture.rgba.chunks(4 * 128).skip(half).step_by(2).flat_map(|row| row.chunks(4));
        assert_eq!([0, 1].map(|half| lit(half).filter(|pixel| pixel[1] > 60).count() > 50), [are_shown; 2]);
        assert_eq!(test.app().scene.instances().len(), 0);
    }
    Ok(())
}
