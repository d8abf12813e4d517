//! The test host, as a user's test uses it.

use steadyframe::core::{Hand, JobError, Pose, Velocity};
use steadyframe::prelude::*;
use steadyframe::scene::ColorSpace;
use steadyframe::{Error, Streaming, TestOptions};

use crate::{files, rig};

const RIGHT: Side = Side::Right;

fn at_100_hz() -> TestOptions {
    TestOptions { hz: 100.0, size: [rig::SIDE; 2], ..TestOptions::default() }
}

#[test]
fn a_scripted_throw_leaves_as_asked_at_any_rate_and_is_the_same_on_every_run() {
    let (from, velocity) = (Vec3::new(5.2, 1.5, -0.5), Vec3::new(0.5, 2.0, -6.0));
    let throw = |hz: f64| {
        let (mut app, start) = (rig::app(), Transform::from_xyz(5.0, 1.0, -0.3));
        app.options.origin = Origin::Floor;
        app.teleport(Transform::from_xyz(5.0, 0.0, 0.0).with_rotation(Quat::from_rotation_y(1.0)));
        let ball = app.scene.spawn((rig::marker(0.1), start, Grabbable, Throwable::default()));
        let mut test = app.test_with(TestOptions { hz, ..TestOptions::default() }).unwrap();
        let take = InputScript::new().move_hand(RIGHT, start, Span::ZERO).press(RIGHT, Button::Squeeze);
        test.play(take.throw(RIGHT, Button::Squeeze, from, velocity)).unwrap();
        let flight = *test.app().scene.get::<Flight>(ball).unwrap();
        assert!(flight.start.translation.abs_diff_eq(from, 1e-4), "{flight:?}");
        assert!(flight.velocity.abs_diff_eq(velocity, 1e-3), "{flight:?}");
        test.run_for(Span::from_millis(300)).unwrap();
        assert_eq!(test.app().input.velocity(RIGHT), Vec3::ZERO);
        assert!(test.app().input.head().translation.abs_diff_eq(Vec3::new(5.0, 1.6, 0.0), 1e-5));
        assert!(test.app().gpu().is_none());
        (test.app().time(), test.app().scene.transform(ball))
    };
    for hz in [72.0, 90.0, 120.0] {
        assert_eq!(throw(hz), throw(hz));
    }
}

#[test]
fn a_velocity_that_a_test_sets_holds_for_one_frame() {
    let mut test = rig::app().test().unwrap();
    let velocity = Some(Velocity { linear: [0.0, 0.0, -3.0], angular: [0.0; 3] });
    *test.hand(RIGHT) = Hand { grip: Some(Pose::IDENTITY), velocity, ..Hand::default() };
    for expected in [Vec3::new(0.0, 0.0, -3.0), Vec3::ZERO] {
        test.frames(1).unwrap();
        assert_eq!(test.app().input.velocity(RIGHT), expected);
    }
}

#[test]
fn game_time_counts_skipped_refreshes_and_stands_still_across_a_pause() {
    let (mut app, (events, hear), (records, read)) = (rig::app(), rig::Log::pair(), rig::Log::pair());
    app.on_event(move |_, event| hear.push(event));
    app.on_record(move |_, record| read.push(record.frame));
    let mut test = app.test_with(at_100_hz()).unwrap();
    test.frames(11).unwrap();
    test.skip_refreshes(2);
    test.frames(1).unwrap();
    assert_eq!((test.app().time().game_time, test.app().time().skipped), (Span::from_millis(130), 2));
    events.take();
    let before = test.app().time();
    test.pause(Span::from_secs(5)).unwrap();
    test.frames(1).unwrap();
    assert_eq!(test.app().time().game_time, before.game_time);
    assert_eq!(test.app().time().presentation - before.presentation, Span::from_secs(5));
    assert_eq!(events.take(), [Lifecycle::Hidden, Lifecycle::Active].map(Event::Lifecycle));
    assert_eq!(test.finish().unwrap().frames.drawn, 13);
    assert_eq!(records.take(), Vec::from_iter(1..=13));
}

#[test]
fn loads_finish_after_one_frame_with_no_gpu_and_a_job_that_needs_one_says_so() {
    let folder = tempfile::tempdir().unwrap();
    let (mut app, path) = (rig::app(), files::model(folder.path(), "square", 512));
    let (model, missing) = (app.load_model(&path), app.load_model(folder.path().join("none.glb")));
    let picture = AssetFile::from_bytes("white.png", std::fs::read(path.with_extension("png")).unwrap());
    let (texture, pick) = (app.load_texture(picture, ColorSpace::Srgb), app.pick(Ray::new(Vec3::ZERO, Vec3::NEG_Z)));
    let streaming = Streaming::new(1 << 30);
    let status = streaming.status();
    app.add_extension(streaming);
    app.scene.spawn((Streamed::new(&path),));
    let mut test = app.test().unwrap();
    test.frames(1).unwrap();
    assert_eq!(model.take().unwrap().unwrap().parts().count(), 1);
    assert_eq!(texture.take().unwrap().unwrap().width(), 512);
    assert!(matches!(missing.take(), Some(Err(JobError::Failed(_)))));
    assert!(pick.take().unwrap().unwrap_err().to_string().contains("needs a GPU"));
    test.frames(2).unwrap();
    assert_eq!(status().resident, 1);
}

#[test]
fn a_pulse_is_recorded_with_its_frames_time_and_an_exit_or_a_timeout_ends_a_wait() {
    let mut app = rig::app();
    app.on_update(|app, _| {
        if app.input.was_pressed(Side::Left, Button::Primary) {
            app.pulse(Side::Left, 0.5, Span::from_millis(20));
        }
        Ok(())
    });
    let mut test = app.test_with(TestOptions { timeout: Span::from_secs(1), ..at_100_hz() }).unwrap();
    test.play(InputScript::new().wait(Span::from_millis(50)).press(Side::Left, Button::Primary)).unwrap();
    let pressed = test.app().time();
    assert_eq!(pressed.game_time, Span::from_millis(50));
    assert!(matches!(test.run_until(|_| false), Err(Error::NeverHappened(_))));
    let pulses: Vec<_> = test.pulses().iter().map(|pulse| (pulse.side, pulse.amplitude, pulse.at)).collect();
    assert_eq!(pulses, [(Side::Left, 0.5, pressed.presentation)]);
    test.app().exit();
    assert!(test.run_until(|_| false).unwrap_err().to_string().contains("exited"));
}

#[test]
fn a_picture_shows_what_was_just_spawned_from_the_scripted_head() {
    let mut test = rig::app().test_with(at_100_hz()).unwrap();
    test.play(InputScript::new().move_head(Transform::from_xyz(0.5, 0.0, 0.0), Span::from_millis(100))).unwrap();
    test.app().scene.spawn((rig::marker(0.125), Transform::from_xyz(0.0, 0.0, -1.0)));
    let picture = test.picture().unwrap();
    assert!((rig::marker_x(&picture) + 32.0).abs() < 0.5, "{}", rig::marker_x(&picture));
    test.frames(5).unwrap();
    assert_eq!(test.picture().unwrap(), picture);
}

#[test]
fn a_script_moves_the_hands_of_any_host_and_then_gives_them_back() {
    let mut rig = rig::Rig::start(rig::app());
    let place = Transform::from_xyz(0.3, 0.0, -1.0);
    rig.app().play_input(InputScript::new().move_hand(RIGHT, place, Span::ZERO).press(RIGHT, Button::Select));
    rig.frames(2);
    assert_eq!(rig.app().input.grip(RIGHT), Some(place));
    assert!(rig.app().input.is_down(RIGHT, Button::Select));
    rig.frames(1);
    assert!(!rig.app().input.is_down(RIGHT, Button::Select));
}

#[test]
fn the_trace_option_writes_a_row_for_each_frame_and_replaces_no_other_file() {
    let folder = tempfile::tempdir().unwrap();
    let traced = |path: &std::path::Path| {
        let mut app = rig::app();
        app.options.trace = Some(path.into());
        app.test()
    };
    let mut test = traced(&folder.path().join("run.csv")).unwrap();
    test.frames(7).unwrap();
    test.finish().unwrap();
    let text = std::fs::read_to_string(folder.path().join("run.csv")).unwrap();
    assert!(text.contains("# host = test"), "{text}");
    assert_eq!(text.lines().filter(|line| !line.starts_with('#')).count(), 1 + 7);

    let notes = files::write(folder.path(), "notes.txt", "mine");
    assert!(matches!(traced(&notes), Err(Error::Trace(_))));
    assert_eq!(std::fs::read_to_string(notes).unwrap(), "mine");
}
