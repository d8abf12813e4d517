//! Everything that moves follows the frame's time.

use std::sync::mpsc::{self, Sender};

use steadyframe::core::{Host, TimeSource, system_clock};
use steadyframe::prelude::*;
use steadyframe::render::{Access, Pass, PassContext};
use steadyframe::{Error, FixedTime, Result, Turn};

use crate::files;
use crate::rig::{self, Log, PERIOD, Rig, millis};

struct Listener(Log<FrameTime>);

impl Extension for Listener {
    fn update(&mut self, _: &mut App, time: FrameTime) -> Result {
        self.0.push(time)
    }
}

struct ListeningPass(Sender<FrameTime>);

impl Pass for ListeningPass {
    fn name(&self) -> &'static str {
        "listener"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.0.send(*context.time).ok().and(None)
    }
}

/// Moves at 1 m/s in fixed steps.
fn add_body(app: &mut App) -> Entity {
    let body = app.scene.spawn((Transform::IDENTITY, Interpolated::default()));
    app.on_fixed_step(move |app, step| {
        app.scene.get_mut::<Transform>(body).ok_or("no body")?.translation.x += step.length.as_secs_f32();
        Ok(())
    });
    body
}

fn x_of(app: &App, entity: Entity) -> f32 {
    app.scene.world_transform(entity).expect("it is there").translation.x
}

#[test]
fn every_path_gets_one_frame_time_and_lands_where_the_timeline_says() {
    struct Drifts;
    let (folder, mut app) = (tempfile::tempdir().unwrap(), rig::app());
    let (ten_seconds, far) = (Span::from_secs(10), Transform::from_xyz(10.0, 0.0, 0.0));

    // Each of these moves along x at 1 m/s, in its own way.
    let mut movers = Vec::new();
    let track = TransformTrack::new([Key::new(Span::ZERO, Transform::IDENTITY), Key::new(ten_seconds, far)]);
    movers.push(("a track", app.scene.spawn((track,))));
    let stop = |second: i64| Waypoint::new(Span::from_secs(second + 1), Vec3::X * second as f32, Vec3::NEG_Z * 9.0);
    let path = CameraPath::new([-1, 0, 1, 2].map(stop)).starting_at(Span::from_secs(-1));
    app.camera = Some(app.scene.spawn((path,)));
    movers.push(("a camera path", app.camera.unwrap()));
    let model = Model::load(files::model(folder.path(), "model", 4)).unwrap();
    let root = app.scene.spawn_model(&model, Transform::IDENTITY);
    app.scene.play(root, Playback::new(&model.clips()[0])).unwrap();
    movers.push(("a clip", app.scene.find_node(root, "square").unwrap()));
    app.fixed_step = FixedStep::new(Span::from_millis(15));
    movers.push(("fixed steps", add_body(&mut app)));
    let [updated, summed, late] = [(); 3].map(|()| app.scene.spawn((Transform::IDENTITY,)));
    movers.extend([("an update", updated), ("deltas", summed), ("a late hook", late)]);
    movers.push(("a system", app.scene.spawn((Transform::IDENTITY, Drifts))));
    #[cfg(feature = "scripts")]
    {
        let script = files::write(folder.path(), "drift.rhai", "fn update(time) { this.position.x = time.seconds; }");
        let scripted = app.scene.spawn((Transform::IDENTITY,));
        app.add_script(script, scripted).unwrap();
        movers.push(("a script", scripted));
    }

    let [(updates, update), (systems, system), (extensions, extension), (lates, late_hook)] =
        [(); 4].map(|()| Log::pair());
    let ((steps, step), (events, event), (pass, passes)) = (Log::pair(), Log::pair(), mpsc::channel());
    app.on_update(move |app, time| {
        app.scene.set_transform(updated, Transform::from_xyz(time.game_time.as_secs_f32(), 0.0, 0.0))?;
        update.push(time)
    });
    app.on_delta(move |app, seconds| {
        app.scene.get_mut::<Transform>(summed).unwrap().translation.x += seconds;
        Ok(())
    });
    app.add_system::<(&mut Transform, &Drifts)>(move |(transform, _), time| {
        transform.translation.x = time.game_time.as_secs_f32();
        system.push(time).unwrap();
    });
    app.on_late_input(move |input| {
        input.transform_mut(late).unwrap().translation.x = input.time.game_time.as_secs_f32();
        late_hook.push(input.time).unwrap();
    });
    app.add_extension(Listener(extension));
    app.add_pass(ListeningPass(pass));
    app.on_fixed_step(move |_, time| step.push(time));
    app.on_event(move |_, happened| event.push(happened));

    let mut rig = Rig::start(app);
    rig.display().hands[Side::Left].aim = Some(Default::default());
    rig.display().lags = millis([2, 7, 1, 13, 4, 9, 0, 6, 3, 8]);
    // The fourth frame comes after a skipped refresh, and the seventh after a pause.
    let game_times = [0, 10, 20, 40, 50, 60, 60, 70, 80, 90].map(Span::from_millis);
    for (index, game_time) in game_times.into_iter().enumerate() {
        if index == 6 {
            rig.pause(Lifecycle::Background, Span::from_secs(3));
        }
        rig.frames(1);
        let time = rig.app().time();
        assert_eq!((time.game_time, time.skipped), (game_time, u32::from(index == 3)), "frame {index}");
        assert_eq!(Some(&time.presentation), rig.display().shown.last());
        assert!(time.presentation - system_clock::now() > Span::from_secs(800));
        for heard in [updates.take(), systems.take(), extensions.take(), lates.take(), passes.try_iter().collect()] {
            assert_eq!(heard, [time]);
        }
        let steps: Vec<FixedTime> = steps.take();
        assert!(steps.iter().all(|step| step.frame == time) && (index != 6 || steps.is_empty()));
        assert_eq!(std::mem::take(&mut rig.display().hands_asked_for), [time.presentation; 2]);
        for (way, entity) in &movers {
            let x = x_of(rig.app(), *entity);
            assert!((x - game_time.as_secs_f32()).abs() < 1e-5, "in frame {index}, {way} is at {x}");
        }
    }
    let lifecycles = [Lifecycle::Active, Lifecycle::Background, Lifecycle::Active];
    assert_eq!(events.take(), lifecycles.map(Event::Lifecycle));
    let stats = rig.running.finish().unwrap();
    assert_eq!((stats.frames.drawn, stats.skipped, stats.hops), (10, 1, Some(0)));
}

#[test]
fn the_delta_is_between_two_showings_and_a_gap_of_two_periods_is_one_skip() {
    let (mut app, (deltas, delta)) = (rig::app(), Log::pair());
    app.on_delta(move |app, seconds| delta.push((seconds, app.time().skipped)));
    let mut rig = Rig::start(app);
    rig.display().lags = millis([9, 1, 12, 5]);
    rig.frames(4);
    assert_eq!(deltas.take(), [(0.0, 0), (0.01, 0), (0.02, 1), (0.01, 0)]);
}

#[test]
fn a_frame_with_no_prediction_is_posed_one_period_ahead_of_now() {
    let mut rig = Rig::start(rig::app());
    rig.display().estimator.insert(steadyframe_vsync::Vsync::detached()).set_monitor_period(Some(PERIOD));
    rig.frames(1);
    let (now, time) = (rig.running.host().unwrap().now(), rig.app().time());
    assert_eq!((time.presentation, time.source), (now + PERIOD, TimeSource::Estimated));
}

#[test]
fn a_body_stepped_every_15_ms_is_drawn_10_mm_on_in_each_frame_until_it_is_put_elsewhere() {
    let mut app = rig::app();
    app.fixed_step = FixedStep::new(Span::from_millis(15));
    let body = add_body(&mut app);
    let mut rig = Rig::start(app);
    for frame in 0..13 {
        rig.frames(1);
        assert!((x_of(rig.app(), body) - 0.01 * frame as f32).abs() < 1e-6, "frame {frame}");
    }
    rig.app().scene.set_transform(body, Transform::from_xyz(5.0, 0.0, 0.0)).unwrap();
    rig.frames(1);
    assert!((x_of(rig.app(), body) - 5.01).abs() < 1e-5);
}

#[test]
fn steps_of_10_ms_that_cost_15_level_off_at_the_cap_and_the_dropped_time_is_reported() {
    let (mut app, (steps, step)) = (rig::app(), Log::pair());
    app.fixed_step = FixedStep::new(Span::from_millis(10)).with_cap(4);
    app.on_fixed_step(move |_, _| step.push(()));
    let mut rig = Rig::start(app);
    let mut counts = Vec::new();
    for _ in 0..10 {
        rig.frames(1);
        counts.push(steps.take().len() as i64);
        rig.display().now += Span::from_millis(15) * counts[counts.len() - 1];
    }
    assert_eq!(counts[6..], [4; 4], "{counts:?}");
    let simulated = Span::from_millis(10) * counts.iter().sum();
    assert!(rig.app().fixed_step.dropped() >= Span::from_millis(60));
    assert_eq!(simulated + rig.app().fixed_step.dropped(), rig.app().time().game_time);
}

#[test]
fn a_subscription_that_is_cancelled_in_a_frame_misses_that_frame() {
    let (mut app, (calls, call), (subscriptions, subscription)) =
        (rig::app(), Log::pair(), Log::<steadyframe::Subscription>::pair());
    app.on_update(move |_, time| {
        if time.index == 3 {
            subscription.take().iter().for_each(|subscription| subscription.cancel());
        }
        Ok(())
    });
    subscriptions.push(app.on_update(move |_, time| call.push(time.index))).unwrap();
    app.test().unwrap().frames(5).unwrap();
    assert_eq!(calls.take(), [1, 2]);
}

#[test]
fn a_track_that_an_update_spawns_is_posed_in_that_frame() {
    let (mut app, (spawned, spawn)) = (rig::app(), Log::pair());
    let track = TransformTrack::new([Key::new(Span::ZERO, Transform::from_xyz(3.0, 0.0, 0.0))]);
    app.on_update(move |app, _| spawn.push(app.scene.spawn((track.clone(),))));
    let mut test = app.test().unwrap();
    test.frames(1).unwrap();
    assert_eq!(x_of(test.app(), spawned.take()[0]), 3.0);
}

#[test]
fn an_error_from_a_callback_ends_its_frame_and_the_run() {
    let mut app = rig::app();
    app.on_update(|_, time| if time.index == 3 { Err("out of darts".into()) } else { Ok(()) });
    let mut rig = Rig::start(app);
    rig.frames(2);
    let error = std::iter::repeat_with(|| rig.running.turn()).take(9).find_map(|turn| turn.err());
    assert!(matches!(error, Some(Error::Callback(cause)) if cause.to_string() == "out of darts"));
    let frames = rig.app().stats().frames;
    assert_eq!((frames.taken, frames.drawn, frames.undrawn), (3, 2, 1));
}

#[test]
fn the_duration_counts_from_the_first_frame_and_through_a_pause() {
    let mut app = rig::app();
    app.options.duration = Some(Span::from_secs(1));
    let mut rig = Rig::start(app);
    rig.pause(Lifecycle::Hidden, Span::from_secs(5));
    rig.frames(3);
    rig.pause(Lifecycle::Hidden, Span::from_millis(900));
    rig.frames(1);
    rig.display().now += Span::from_millis(100);
    assert_eq!(rig.running.turn().unwrap(), Turn::Exit);
}
