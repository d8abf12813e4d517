//! One frame's calls, times and views.

use std::panic::{AssertUnwindSafe, catch_unwind};

use steadyframe_core::{Gate, Host, HostError, Instant, Lifecycle, Outcome, Span};
use steadyframe_sim::Scenario;
use steadyframe_visionos::{Config, LayerHost, Origin};

use crate::headset::{FIELD, HALF_IPD, HEAD_HEIGHT, Headset};
use crate::rig::{Rig, Taken, draw, light};

fn shown(rig: &Rig) -> Vec<(bool, bool)> {
    rig.headset().presented.drain(..).map(|drawable| (drawable.is_built_in, drawable.is_drawn)).collect()
}

#[test]
fn a_frame_that_is_let_go_at_any_stage_is_presented_cleared() {
    let stages: [fn(Taken<'_>); 5] = [
        |frame| drop(frame),
        |frame| drop(frame.updated()),
        |frame| drop(frame.updated().unwrap().encoded()),
        |frame| drop(frame.updated().unwrap().encoded().latch()),
        |frame| _ = catch_unwind(AssertUnwindSafe(|| frame.updated().map(|_frame| panic!("in the app")))),
    ];
    let mut rig = Rig::default();
    for stage in stages {
        rig.frame(stage);
        assert_eq!(shown(&rig), [(true, false)]);
        assert!(!rig.headset().has_open_frame());
    }
    rig.draw(4);
    assert_eq!((rig.frames.ledger().undrawn, rig.headset().device.fault()), (5, None));
}

#[test]
fn a_recordings_drawable_is_presented_too_and_lends_no_eyes() {
    let mut rig = Rig::default();
    rig.headset().is_recording = true;
    rig.draw(1);
    assert_eq!(shown(&rig), [(false, false), (true, true)]);
    assert_eq!(rig.frame(|frame| frame.updated().unwrap().early_views().len()), 2);
}

#[test]
fn the_compositor_gets_the_anchor_that_was_latched_for_the_posed_time() {
    // This load lands a refresh after its prediction.
    let mut rig = Rig::new(Headset::new(Scenario { gpu_ms: 18.0, min_pixels: 1.0, ..light() }), Config::default());
    rig.draw(100);
    let (posed, early, latched) = rig.frame(|frame| {
        let frame = frame.updated().unwrap();
        let early = frame.early_views()[0];
        let mut frame = frame.encoded().latch().unwrap();
        let (posed, latched) = (frame.time().presentation, frame.views()[0]);
        assert!(frame.plan().landing > Span::ZERO);
        // A later look at the head must not replace the one that was drawn from.
        frame.host_mut().views(posed + Span::from_secs(1)).unwrap().unwrap();
        frame.host().layer().0.borrow_mut().submit(frame.time().index, 1.0);
        frame.submitted();
        (posed, early, latched)
    });
    let anchor = rig.headset().presented.last().unwrap().anchor.unwrap();
    assert_eq!(anchor.time, posed - Instant::ZERO);
    assert_eq!((anchor.asked_at - Instant::ZERO).as_secs_f32(), latched.pose.position[2]);
    assert!(early.pose.position[2] < latched.pose.position[2]);
}

#[test]
fn the_eyes_are_the_drawables_on_the_head_over_either_origin() {
    for (origin, height) in [(Origin::Head, 0.0), (Origin::Floor, HEAD_HEIGHT)] {
        let mut rig = Rig::new(Headset::new(light()), Config { origin, ..Config::default() });
        let (time, views) = rig.frame(|frame| (frame.head_time(), frame.updated().unwrap().early_views().clone()));
        assert_eq!(views.len(), 2);
        for (view, x) in views.iter().zip([-HALF_IPD, HALF_IPD]) {
            let (position, fov) = (view.pose.position, view.fov);
            let got = [position[0], position[1], fov.left, fov.right, fov.up, fov.down];
            let x = x + (time - Instant::ZERO).as_secs_f32();
            let wanted = [x, height, FIELD.left, FIELD.right, FIELD.up, FIELD.down];
            assert!(got.iter().zip(wanted).all(|(got, wanted)| (got - wanted).abs() < 1e-5), "{view:?}");
        }
    }
}

#[test]
fn frames_are_cleared_until_the_head_is_tracked() {
    let mut rig = Rig::default();
    rig.headset().is_tracked = false;
    assert!((0..5).all(|_| !rig.frame(draw)));
    assert_eq!(shown(&rig), [(true, false); 5]);
    rig.headset().is_tracked = true;
    rig.draw(1);
}

#[test]
fn a_drawable_is_waited_for_until_the_input_time() {
    let mut rig = Rig::default();
    rig.draw(20);
    let mut acquired_with = |delay: Span| {
        rig.frame(|frame| {
            let (start, headset) = (frame.host().now(), frame.host().layer().0.clone());
            headset.borrow_mut().ready_at = start + delay;
            let predicted = frame.head_time() - frame.plan().landing;
            let now = frame.updated().unwrap().host().now();
            (now - start, predicted - now)
        })
    };
    let (waited, _) = acquired_with(Span::from_millis(1));
    assert!((1.0..1.3).contains(&waited.as_millis_f64()), "{waited}");
    let (_, ahead) = acquired_with(Span::from_secs(1));
    assert!((ahead.as_millis_f64() - 2.26 * 1000.0 / 90.0).abs() < 0.1, "{ahead}");
}

fn last_call(rig: &Rig, name: &str) -> Instant {
    rig.headset().calls.iter().rfind(|(_, call)| *call == name).unwrap().0
}

#[test]
fn a_drawable_that_is_still_not_ready_is_presented_only_once_it_is() {
    let mut rig = Rig::default();
    rig.draw(20);
    let ready_at = rig.frame(|frame| {
        let ready_at = frame.head_time() - frame.plan().landing - Span::from_millis(16);
        frame.host().layer().0.borrow_mut().ready_at = ready_at;
        assert!(draw(frame));
        ready_at
    });
    assert!(last_call(&rig, "present") >= ready_at);
}

#[test]
fn the_wait_for_the_latch_is_no_part_of_the_submission() {
    let mut rig = Rig::default();
    rig.draw(200);
    let [queried, started, ended] =
        ["query_drawables", "start_submission", "end_submission"].map(|name| last_call(&rig, name));
    assert!(started - queried > Span::from_millis(2), "{}", started - queried);
    assert!(ended - started < Span::from_millis(1), "{}", ended - started);
}

#[test]
fn blank_frames_go_out_during_a_long_load_and_the_loop_goes_on_after_them() {
    let mut rig = Rig::default();
    let permit = Gate::new().try_permit().unwrap();
    for _ in 0..60 {
        rig.headset().spend(|device| device.sleep_until(device.now() + Span::from_millis(50)));
        rig.frames.host_mut().present_blank(&permit).unwrap();
    }
    assert_eq!(shown(&rig), [(true, false); 60]);
    rig.draw(4);
    assert_eq!(rig.headset().device.fault(), None);
}

#[test]
fn the_picture_is_between_the_drawables_size_and_the_displays() {
    let size = |resolution_percent, logical| {
        Config { resolution_percent, ..Config::default() }.picture_size([1888, 1792], logical)
    };
    assert_eq!(size(65, [4338, 3478]), [2819, 2260]);
    assert_eq!(size(0, [4338, 3478]), [1888, 1792]);
    assert_eq!(size(500, [4338, 3478]), [4338, 3478]);
    assert_eq!(size(65, [1888, 1792]), [1888, 1792]);
}

#[test]
fn times_come_through_the_epoch_and_a_wrong_one_is_mended() {
    let times = |skew: Span| {
        let mut headset = Headset::new(Scenario { seconds: 0.5, ..light() });
        headset.skew = skew;
        let mut rig = Rig::new(headset, Config::default());
        rig.run();
        assert_eq!(rig.frames.clock_offset(), Some(Span::ZERO));
        let anchor = rig.headset().presented.last().unwrap().anchor.unwrap();
        assert_eq!(anchor.time, rig.records.last().unwrap().tick.posed - Instant::ZERO + skew);
        rig.records.iter().map(|record| (record.input.predicted, record.deadline)).collect::<Vec<_>>()
    };
    let agreeing = times(Span::ZERO);
    let (predicted, deadline) = agreeing[0];
    assert!((predicted.unwrap() - Instant::ZERO - Span::from_hz(90.0) * 3).abs() < Span::from_micros(200));
    assert_eq!(predicted.unwrap() - deadline.unwrap(), Span::from_millis(15));
    assert_eq!(times(Span::from_secs(-3600)), agreeing);
}

#[test]
fn a_revised_presentation_is_counted() {
    let mut rig = Rig::default();
    rig.draw(5);
    rig.headset().revision = Span::from_millis(1);
    rig.draw(3);
    rig.finish();
    assert_eq!(rig.frames.stats().revisions, 3);
}

#[test]
fn a_space_that_closes_in_a_frame_ends_the_frame_and_the_loop() {
    let mut rig = Rig::default();
    rig.frame(|frame| {
        let frame = frame.updated().unwrap().encoded();
        frame.host().layer().0.borrow_mut().is_invalidated = true;
        assert!(frame.latch().is_none());
    });
    rig.run();
    assert_eq!(rig.records.iter().map(|record| record.outcome).collect::<Vec<_>>(), [Outcome::Undrawn]);
    assert!(!rig.headset().has_open_frame());
}

#[test]
fn after_a_frame_that_could_not_be_ended_no_more_are_taken() {
    let mut rig = Rig::default();
    rig.headset().refuses_presents = true;
    rig.frame(draw);
    for _ in 0..10 {
        assert!(matches!(rig.frames.step().err(), Some(HostError::Failed(text)) if text.contains("open it again")));
    }
    assert_eq!(rig.headset().calls.iter().filter(|(_, name)| *name == "query_next_frame").count(), 1);
}

#[test]
fn a_new_host_takes_the_gate_over_from_the_old_one() {
    let mut rig = Rig::default();
    rig.draw(2);
    let app = rig.headset().app.clone();
    app.enter(Lifecycle::Inactive);
    let state = rig.frames.disconnect();
    app.enter(Lifecycle::Active);
    assert!(!state.gate().is_open());
    rig.frames = state.connect(LayerHost::on(rig.layer.clone(), app, Config::default()));
    rig.draw(2);
}
