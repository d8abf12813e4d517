//! After a loss, the app is rebuilt from its scene.

use steadyframe::core::FrameRecord;
use steadyframe::prelude::*;
use steadyframe::{Error, Turn};

use crate::files;
use crate::rig::{self, Log, Rig};

#[test]
fn a_lost_runtime_and_then_a_lost_device_leave_the_picture_the_game_time_and_the_jobs() {
    let (folder, mut app, (events, event)) = (tempfile::tempdir().unwrap(), rig::app(), Log::pair());
    let path = files::model(folder.path(), "model", 64);
    app.scene.spawn_model(&Model::load(&path).unwrap(), Transform::from_xyz(0.2, 0.0, -1.0));
    app.on_event(move |_, happened| event.push(happened));
    let mut rig = Rig::start(app);
    rig.frames(3);
    let (picture, before) = (rig.picture(), rig.app().time());

    rig.display().opens_devices = true;
    rig.display().is_down = true;
    rig.until(|app| app.gpu().is_none());
    assert!(!rig.turn());
    rig.display().is_down = false;
    rig.frames(1);
    assert_eq!(rig.picture(), picture);
    let after = rig.app().time();
    assert_eq!((after.delta, after.game_time, after.index), (Span::ZERO, before.game_time, before.index + 1));

    let (load, pick) = (rig.app().load_model(&path), rig.app().pick(Ray::new(Vec3::X * 0.2, Vec3::NEG_Z)));
    rig.frames(1);
    rig.app().gpu().unwrap().device().destroy();
    rig.until(|app| app.host().recoveries == 2 && load.is_finished() && pick.is_finished());
    rig.frames(1);
    assert_eq!(rig.picture(), picture);
    assert!(load.take().unwrap().is_ok() && pick.take().unwrap().unwrap().is_some());

    let (active, lost) = (Lifecycle::Active, Lifecycle::Lost);
    assert_eq!(events.take(), [active, lost, active, lost, active].map(Event::Lifecycle));
    let taken = rig.app().ledger().taken;
    let frames = rig.running.finish().unwrap().frames;
    assert!(frames.balances() && frames.taken == taken, "{frames}");
}

/// Notes the frames that had been recorded when the run failed.
struct Witness(Log<u64>, u64);

impl Extension for Witness {
    fn record(&mut self, _: &mut App, _: &FrameRecord) -> steadyframe::Result {
        self.1 += 1;
        Ok(())
    }

    fn failed(&mut self, _: &mut App, _: &Error) {
        self.0.push(self.1).expect("a log takes all");
    }
}

#[test]
fn a_host_that_stays_away_is_tried_each_second_and_then_ends_the_run_with_both_causes() {
    let (mut app, (failures, failure)) = (rig::app(), Log::pair());
    app.add_extension(Witness(failure, 0));
    let mut rig = Rig::start(app);
    rig.frames(4);
    rig.display().is_down = true;
    let lost = rig.display().now;
    let error = rig.end().unwrap_err();
    assert!(matches!(error, Error::Lost { .. }));
    assert!(
        ["the cable is out", "no headset is plugged in"].iter().all(|cause| error.to_string().contains(cause)),
        "{error}"
    );
    let display = rig.display();
    assert_eq!(display.now - lost, Span::from_secs(30));
    assert_eq!(display.connects[1..], (0..30).map(|second| lost + Span::from_secs(second)).collect::<Vec<_>>());
    assert_eq!(failures.take(), [4]);
}

#[test]
fn a_host_that_fails_at_once_is_not_tried_for_ever_and_one_that_settled_gets_new_patience() {
    let mut app = rig::app();
    app.options.patience = Span::from_secs(2);
    let mut rig = Rig::start(app);
    rig.display().is_down = true;
    rig.until(|app| app.gpu().is_none());
    rig.display().is_down = false;
    rig.frames(1);
    rig.pause(Lifecycle::Hidden, Span::from_secs(4));

    rig.display().is_flaky = true;
    let lost = rig.display().now;
    assert!(matches!(rig.end(), Err(Error::Lost { .. })));
    assert_eq!(rig.display().now - lost, Span::from_secs(2));
    assert_eq!(rig.app().host().recoveries, 3);
}

#[test]
fn the_duration_ends_a_run_whose_host_is_lost() {
    let mut app = rig::app();
    app.options.duration = Some(Span::from_secs(5));
    let mut rig = Rig::start(app);
    rig.frames(1);
    let first = rig.display().now;
    rig.display().is_down = true;
    rig.end().unwrap();
    assert_eq!(rig.display().now - first, Span::from_secs(5));
    assert_eq!(rig.running.finish().unwrap().frames.drawn, 1);
}

#[test]
fn an_app_with_no_host_still_stops_when_asked() {
    let mut rig = Rig::start(rig::app());
    rig.frames(2);
    rig.display().is_down = true;
    rig.until(|app| app.lifecycle() == Lifecycle::Lost);
    assert!(matches!(rig.app().screenshot(), Err(Error::NoGpu)));
    rig.app().exit();
    assert_eq!(rig.running.turn().unwrap(), Turn::Exit);
    assert_eq!(rig.running.finish().unwrap().frames.drawn, 2);
}
