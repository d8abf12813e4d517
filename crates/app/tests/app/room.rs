//! Entities that are pinned to the real room.

use steadyframe::prelude::*;

use crate::rig;

#[test]
fn a_pinned_entity_goes_along_with_the_room_until_it_is_unpinned() {
    let mut app = App::new("room");
    let lamp = app.scene.spawn((Transform::from_xyz(0.0, 0.0, -1.0).with_scale(2.0),));
    let mut test = app.test().unwrap();
    test.frames(1).unwrap();
    test.app().pin_to_room(lamp).unwrap();
    let mut lamp_after_teleport = |x: f32, is_pinned: bool| {
        if !is_pinned {
            test.app().unpin_from_room(lamp);
        }
        let quarter_turn = Quat::from_rotation_y(std::f32::consts::FRAC_PI_2);
        test.app().teleport(Transform::from_xyz(x, 0.0, 0.0).with_rotation(quarter_turn));
        test.frames(1).unwrap();
        test.app().scene.transform(lamp).unwrap()
    };
    for place in [lamp_after_teleport(5.0, true), lamp_after_teleport(9.0, false)] {
        assert!(place.translation.distance(Vec3::X * 4.0) < 1e-4 && place.scale == Vec3::splat(2.0), "{place:?}");
    }
}

#[test]
fn an_entity_that_is_pinned_before_the_run_is_not_lifted_with_the_head() {
    let (mut app, place) = (rig::app(), Vec3::new(0.0, 1.0, -1.0));
    app.options.origin = Origin::Floor;
    let lamp = app.scene.spawn((Transform::from_translation(place),));
    app.pin_to_room(lamp).unwrap();
    let mut rig = rig::Rig::start(app);
    rig.frames(2);
    let found = rig.app().scene.transform(lamp).unwrap().translation;
    assert!(found.abs_diff_eq(place, 1e-5), "{found}");
}
