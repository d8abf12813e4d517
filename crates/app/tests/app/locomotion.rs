//! Teleporting, turning and walking, on the test host.

use steadyframe::prelude::*;
use steadyframe::render::AntiAliasing;
use steadyframe::{TestOptions, TestRun};

use crate::input::{assert_near, at, cube, frame_with, place_of};

const RIGHT: Side = Side::Right;

fn standing() -> App {
    let mut app = App::new("test");
    app.options.origin = Origin::Floor;
    app.add_teleport();
    app.add_snap_turn();
    app.add_stick_walk();
    app
}

fn slab(app: &mut App, size: Vec3, place: Transform) -> Entity {
    app.scene.spawn((Drawable::new(Mesh::cuboid(size), Material::default()), place))
}

/// The user stands off the origin, and aims a teleport straight ahead from a height of 1.5 m.
fn aiming(app: App) -> steadyframe::Result<TestRun> {
    let mut test = app.test()?;
    let script = InputScript::new().move_head(at(0.5, 1.7, 0.0), Span::ZERO);
    test.play(script.move_hand(RIGHT, at(0.0, 1.5, 0.0), Span::ZERO).stick(RIGHT, Vec2::Y))?;
    Ok(test)
}

fn let_go(test: &mut TestRun) -> steadyframe::Result<Vec3> {
    test.play(InputScript::new().stick(RIGHT, Vec2::ZERO))?;
    Ok(test.app().input.feet())
}

#[test]
fn a_teleport_puts_the_feet_on_the_marker_and_brings_what_is_held_with_no_velocity() -> steadyframe::Result {
    let mut app = standing();
    slab(&mut app, Vec3::new(20.0, 0.2, 20.0), at(0.0, -0.1, 0.0));
    slab(&mut app, Vec3::new(3.0, 0.5, 3.0), at(0.0, 0.25, -4.0));
    let held = app.scene.spawn((cube(), at(0.0, 1.5, -0.1), Grabbable));
    let mut test = aiming(app)?;
    test.hand(RIGHT).velocity = None;
    // Rolling the thumb to the side turns nobody.
    test.play(InputScript::new().press(RIGHT, Button::Squeeze).stick(RIGHT, Vec2::X))?;
    let lines = test.app().lines();
    let (landing, before) = (lines[0][lines[0].len() - 1], test.app().time());
    assert_near(landing, Vec3::new(0.0, 0.5, -4.0), 0.02);
    assert_eq!(lines.len(), 2, "an arc and a marker");

    assert_near(let_go(&mut test)?, landing, 1e-4);
    assert_near(place_of(&mut test, held), landing + Vec3::new(-0.5, 1.5, -0.1), 1e-4);
    assert_near(test.app().input.velocity(RIGHT), Vec3::ZERO, 1e-4);
    let after = test.app().time();
    assert_eq!((after.game_time - before.game_time, after.skipped), (before.delta, 0));
    assert!(test.app().lines().is_empty());
    Ok(())
}

#[test]
fn a_teleport_lands_on_no_wall_no_unwalkable_thing_and_not_beyond_a_cliff() -> steadyframe::Result {
    let (wall, ground) = ((Vec3::new(5.0, 5.0, 0.1), -2.0), (Vec3::new(20.0, 0.1, 20.0), 0.0));
    for ((size, z), is_walkable) in [(wall, true), (ground, false), ((Vec3::new(2.0, 0.1, 2.0), 0.0), true)] {
        let mut app = standing();
        let thing = slab(&mut app, size, at(0.0, 0.0, z));
        if !is_walkable {
            app.scene.insert(thing, (Unwalkable,))?;
        }
        assert_near(let_go(&mut aiming(app)?)?, Vec3::X * 0.5, 1e-5);
    }
    // With no ground in the scene, the floor's plane serves.
    assert_near(let_go(&mut aiming(standing())?)?, Vec3::NEG_Z * 4.9, 0.02);
    Ok(())
}

#[test]
fn the_systems_menu_cancels_a_teleport() -> steadyframe::Result {
    let mut test = aiming(standing())?;
    test.set_focus(false);
    test.frames(1)?;
    test.set_focus(true);
    assert_near(let_go(&mut test)?, Vec3::X * 0.5, 1e-5);
    Ok(())
}

#[test]
fn a_flick_turns_once_about_the_head_and_a_hands_velocity_turns_with_it() -> steadyframe::Result {
    let mut test = standing().test()?;
    test.play(InputScript::new().move_head(at(0.5, 1.7, 0.0), Span::ZERO))?;
    for frame in 0..10 {
        frame_with(&mut test, Side::Left, at(0.0, 0.0, -frame as f32 / 90.0), 0.0)?;
        test.hand(RIGHT).stick = [f32::from(frame >= 7), 0.0];
    }
    let (input, ahead) = (&test.app().input, Quat::from_rotation_y(-30f32.to_radians()) * Vec3::NEG_Z);
    assert_near(input.head().translation, Vec3::new(0.5, 1.7, 0.0), 1e-5);
    assert_near(input.head().rotation * Vec3::NEG_Z, ahead, 1e-5);
    assert_near(input.velocity(Side::Left), ahead, 1e-3);
    Ok(())
}

#[test]
fn the_frame_after_a_teleport_holds_nothing_of_those_before_under_taa() -> steadyframe::Result {
    let picture_after = |frames| -> steadyframe::Result<Vec<u8>> {
        let mut app = crate::rig::app();
        app.graphics.anti_aliasing = AntiAliasing::Taa;
        app.scene.spawn((crate::rig::marker(0.5), at(0.0, 0.0, -1.0).with_rotation(Quat::from_rotation_z(0.3))));
        let mut test = app.test_with(TestOptions { size: [64; 2], draws_every_frame: true, ..Default::default() })?;
        test.frames(frames)?;
        test.app().teleport(at(0.2, 0.0, 0.0));
        Ok(test.picture()?.rgba)
    };
    let fresh = picture_after(0)?;
    assert!(fresh.chunks(4).any(|pixel| pixel[1] > 100) && picture_after(5)? == fresh);
    Ok(())
}

#[test]
fn a_stick_turn_follows_game_time() -> steadyframe::Result {
    let mut app = App::new("test");
    app.add_stick_turn();
    let mut test = app.test()?;
    test.frames(1)?;
    test.hand(RIGHT).stick = [-1.0, 0.0];
    test.run_for(Span::from_millis(500))?;
    assert!(test.app().input.head().rotation.abs_diff_eq(Quat::from_rotation_y(60f32.to_radians()), 1e-4));
    Ok(())
}

#[test]
fn walking_is_level_and_covers_the_same_ground_through_a_hitch_unless_a_panel_has_the_hand() -> steadyframe::Result {
    struct Panel;
    impl Extension for Panel {
        fn prepare(&mut self, app: &mut App, _: FrameTime) -> steadyframe::Result {
            app.input.capture(Side::Left);
            Ok(())
        }
    }
    let mut test = standing().test()?;
    let head = at(0.0, 1.7, 0.0).looking_at(Vec3::X, Vec3::Y);
    test.play(InputScript::new().move_head(head, Span::ZERO))?;
    test.hand(Side::Left).stick = [0.0, 1.0];
    test.frames(40)?;
    test.skip_refreshes(4);
    test.app().add_extension(Panel);
    test.frames(20)?;
    assert_near(test.app().input.feet(), Vec3::X, 1e-3);
    Ok(())
}
