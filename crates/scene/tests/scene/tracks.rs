//! Tracks, the camera path and the tour.

use std::f32::consts::{FRAC_PI_2, PI};

use steadyframe_core::{FrameTime, Instant, Span};
use steadyframe_scene::glam::{Quat, Vec3};
use steadyframe_scene::{
    CameraPath, Easing, Key, Model, Ray, Repeat, Scene, Tour, TourPhase, Transform, TransformTrack, Waypoint,
};

use crate::support::{assert_near, spawned};

const fn ms(millis: i64) -> Span {
    Span::from_millis(millis)
}

/// From x = 0 to x = 1 in a second.
fn metre(easing: Easing) -> TransformTrack {
    TransformTrack::new([
        Key::new(ms(0), Transform::IDENTITY).eased(easing),
        Key::new(ms(1000), Transform::from_xyz(1.0, 0.0, 0.0)),
    ])
}

#[track_caller]
fn assert_xs<const N: usize>(track: &TransformTrack, times: [i64; N], xs: [f32; N]) {
    for (time, x) in times.into_iter().zip(xs) {
        assert_near(track.sample(ms(time)).translation, [x, 0.0, 0.0], 1e-6);
    }
}

#[test]
fn a_track_passes_through_its_keys_and_holds_outside_them() {
    let end = Transform::from_xyz(4.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(FRAC_PI_2)).with_scale(3.0);
    let track = TransformTrack::new([Key::new(ms(300), end), Key::new(ms(100), Transform::IDENTITY)]);
    assert_xs(&track, [-50, 50, 100, 150, 300, 900], [0.0, 0.0, 0.0, 1.0, 4.0, 4.0]);
    let quarter = track.sample(ms(150));
    assert!(quarter.rotation.abs_diff_eq(Quat::from_rotation_y(PI / 8.0), 1e-6));
    assert_near(quarter.scale, [1.5; 3], 1e-6);
    assert_eq!(TransformTrack::new([]).repeating(Repeat::PingPong).sample(ms(5)), Transform::IDENTITY);
}

#[test]
fn each_easing_shapes_its_leg() {
    use Easing::{In, InOut, Linear, Out, Step};
    for (easing, x) in [(Linear, 0.25), (In, 0.0625), (Out, 0.4375), (InOut, 0.15625), (Step, 0.0)] {
        assert_xs(&metre(easing), [0, 250, 1000], [0.0, x, 1.0]);
    }
    assert_eq!(metre(Step).sample(ms(1000) - Span::from_nanos(1)).translation.x, 0.0);
}

#[test]
fn loops_and_ping_pongs_are_as_exact_after_a_year() {
    let year = 365 * 86_400_000;
    let times = [250, 1250, year + 250, year + 1250];
    assert_xs(&metre(Easing::Linear).repeating(Repeat::Loop), times, [0.25; 4]);
    assert_xs(&metre(Easing::Linear).repeating(Repeat::PingPong), times, [0.25, 0.75, 0.25, 0.75]);
}

#[test]
fn a_track_component_plays_from_its_start_at_the_frames_game_time() {
    let mut scene = Scene::new();
    let track = metre(Easing::Linear).repeating(Repeat::Loop).starting_at(ms(5000));
    let entities = [scene.spawn((Transform::IDENTITY, track.clone())), scene.spawn((track,))];
    for (game_time, x) in [(4700, 0.0), (5300, 0.3)] {
        scene.animate(&FrameTime {
            presentation: Instant::ZERO + ms(1_000_000),
            game_time: ms(game_time),
            ..FrameTime::default()
        });
        for entity in entities {
            assert_near(scene.transform(entity).unwrap().translation, [x, 0.0, 0.0], 1e-6);
        }
    }
}

#[test]
fn a_missed_refresh_is_one_double_step_and_leaves_no_drift() {
    let (track, period) = (metre(Easing::Linear), 10);
    let slots_and_lags = [(0, 9), (1, 12), (2, 8), (4, 11), (5, 7)];
    let shown = slots_and_lags.map(|(slot, _)| slot * period);
    assert_xs(&track, shown, [0.0, 0.01, 0.02, 0.04, 0.05]);

    // The same track, stepped by the time between updates, takes no step of a period and ends off the timeline.
    let updates = slots_and_lags.map(|(slot, lag)| slot * period - lag);
    let stepped = updates.map(|update| track.sample(ms(update - updates[0])).translation.x);
    assert!(stepped.windows(2).all(|pair| (pair[1] - pair[0] - 0.01).abs() > 0.002));
    assert!((stepped[3] - 0.04).abs() > 0.001);
}

#[test]
fn a_components_pose_does_not_depend_on_earlier_frames() {
    let keys = [(100, 0.0), (200, 5.0), (200, -3.0), (500, 1.0)];
    let track = TransformTrack::new(keys.map(|(time, x)| Key::new(ms(time), Transform::from_xyz(x, 0.0, 0.0))));
    let mut scene = Scene::new();
    let entity = scene.spawn((Transform::IDENTITY, track.clone()));
    for time in [150, 199, 200, 900, 499, 0, 100, 500, 200].map(ms) {
        scene.animate_at(time);
        assert_eq!(scene.transform(entity), Some(track.sample(time)));
    }
}

#[test]
fn a_rotation_takes_the_shorter_way() {
    let turned = |angle: f32| Transform::IDENTITY.with_rotation(Quat::from_rotation_z(angle));
    let track = TransformTrack::new([Key::new(ms(0), turned(0.1)), Key::new(ms(100), turned(2.0 * PI - 0.3))]);
    assert!(track.sample(ms(50)).rotation.abs_diff_eq(Quat::from_rotation_z(-0.1), 1e-6));
}

#[test]
fn a_closed_camera_path_meets_its_waypoints_with_no_jump_in_velocity() {
    let target = Vec3::new(0.0, -1.0, 0.0);
    let stops = [(0, Vec3::X), (1000, Vec3::Z), (3000, Vec3::NEG_X), (3500, Vec3::NEG_Z), (5000, Vec3::X)];
    let path =
        CameraPath::new(stops.map(|(time, place)| Waypoint::new(ms(time), place, target))).repeating(Repeat::Loop);
    let mut scene = Scene::new();
    let camera = scene.spawn((Transform::IDENTITY, path.clone()));
    for (time, place) in stops.map(|(time, place)| (time + 5000, place)) {
        scene.animate_at(ms(time));
        let pose = scene.transform(camera).unwrap();
        assert_near(pose.translation, place, 1e-6);
        assert_near(pose.rotation * Vec3::NEG_Z, (target - place).normalize(), 1e-5);
        assert!((pose.rotation * Vec3::X).y.abs() < 1e-6);
        let [before, after] =
            [-1, 1].map(|step| (path.sample(ms(time + step)).translation - place) * 1000.0 / step as f32);
        assert!(before.length() > 0.4);
        assert_near(before, after, 0.03);
    }
}

#[test]
fn a_camera_path_stands_still_through_a_hold_and_jumps_at_a_cut() {
    let stops = [(0, 0.0), (1000, 1.0), (2000, 1.0), (2000, 9.0), (3000, 10.0)];
    let path = CameraPath::new(stops.map(|(time, x)| Waypoint::new(ms(time), Vec3::X * x, Vec3::NEG_Z)));
    for (time, x) in [(1300, 1.0), (1999, 1.0), (2000, 9.0), (2500, 9.5), (9000, 10.0)] {
        assert_near(path.sample(ms(time)).translation, [x, 0.0, 0.0], 1e-5);
    }
}

#[test]
fn the_tour_loops_smoothly_and_its_sweep_peaks_as_stated() {
    let track = Tour::new(Vec3::ONE).track();
    assert_eq!(track.duration(), Tour::PERIOD);
    let velocity = |time: Span| (track.sample(time + ms(10)).translation - track.sample(time).translation) * 100.0;
    let mut peak = 0f32;
    for time in (0..2100).map(|step| ms(step * 10)) {
        assert_near(velocity(time + ms(10)), velocity(time), 0.06);
        let depth = -track.sample(time).translation.z;
        match Tour::phase(time) {
            TourPhase::Sweep => {
                assert_eq!(depth, 2.37);
                peak = peak.max(velocity(time).length());
            }
            TourPhase::Close => assert!(depth < 1.0),
            TourPhase::Far => assert!(depth > 3.0),
            TourPhase::Transit => assert!(velocity(time).x.abs() < 0.63),
        }
    }
    assert!((peak - 0.63).abs() < 0.001, "{peak}");
}

#[test]
fn the_dartboard_fills_half_a_headsets_view_in_the_close_phase() {
    let model = Model::dartboard().fitted(Tour::SIZE);
    let (mut scene, root) = spawned(&model);
    scene.insert(root, (Tour::new(model.bounds().size()).track(),)).unwrap();
    scene.animate_at(ms(1500));
    scene.update();
    let tangent = |pixel: i32| ((pixel as f32 + 0.5) / 20.0 - 1.0) * 50f32.to_radians().tan();
    let rays = (0..1600).map(|pixel| Ray::new(Vec3::ZERO, Vec3::new(tangent(pixel % 40), tangent(pixel / 40), -1.0)));
    let share = rays.filter_map(|ray| scene.pick(ray)).count() as f32 / 1600.0;
    assert!((0.47..0.58).contains(&share), "{share}");
}

#[test]
fn a_framing_tour_keeps_every_corner_in_both_eyes_and_comes_close() {
    let sizes = [Vec3::ONE, Vec3::new(1.0, 1.0, 0.03), Vec3::new(0.1, 1.0, 0.1), Vec3::Z, Vec3::new(1.0, 4.0, 7.0)];
    let fields = [[100.0, 100.0], [80.0, 96.0], [91.0, 60.0], [30.0, 60.0]].map(|field| field.map(f32::to_radians));
    for (size, field) in sizes.into_iter().flat_map(|size| fields.map(|field| (size, field))) {
        let (track, edge) = (Tour::framing(size, field.into()).track(), field.map(|angle| (angle / 2.0).tan()));
        let mut fullest = 0f32;
        for (step, corner) in (0..200).flat_map(|step| (0..8).map(move |corner| (step, corner))) {
            let side = Vec3::from([1, 2, 4].map(|bit| if corner & bit == 0 { -0.5 } else { 0.5 }));
            let point = track.sample(ms(step * 100)).to_affine().transform_point3(side * size);
            assert!(point.z < -0.2, "{size} in {field:?} is at {point}");
            fullest = fullest.max((point.x.abs() + 0.032) / -point.z / edge[0]).max(point.y.abs() / -point.z / edge[1]);
        }
        assert!((0.4..1.0).contains(&fullest), "{size} fills {fullest} of {field:?}");
    }
}
