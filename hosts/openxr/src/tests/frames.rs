//! What a frame tells the runtime: its time, its layer, and its images.

use openxr::Time;
use openxr::sys::Result as Code;
use steadyframe_core::{Drawn, Ending, Event, Host, Instant, Side, Span};

use super::script::{Call, LEAD, PERIOD, SIZE, Stage};
use super::{App, draw};
use crate::runtime::{Chain, Layer, Notice};

fn ended_times(stage: &Stage) -> Vec<Time> {
    stage.script().ended.iter().map(|(time, _)| *time).collect()
}

#[test]
fn the_prediction_is_the_posed_time_and_goes_back_unchanged_with_or_without_conversion() {
    for converts in [true, false] {
        let stage = Stage::new();
        stage.script().lead.1 = converts;
        let mut app = App::on(stage.clone());
        app.draw(20);
        assert_eq!(app.frames.clock_offset(), converts.then_some(Span::ZERO));

        let predicted = stage.script().predicted.clone();
        assert_eq!(ended_times(&stage), predicted);
        // Once for the early views, and once at the latch.
        assert_eq!(stage.script().located, predicted.iter().flat_map(|time| [*time; 2]).collect::<Vec<_>>());
        for (frame, theirs) in app.drawn.iter().zip(predicted) {
            let error = frame.presentation - (Instant::from_nanos(theirs.as_nanos()) - LEAD);
            assert!(error.abs() <= if converts { Span::ZERO } else { PERIOD * 2 }, "{error}");
        }
        assert!(app.drawn[1..].iter().all(|frame| frame.delta == PERIOD));
        app.finish();
    }
}

#[test]
fn the_runtimes_clock_may_run_on_while_ours_sleeps() {
    let mut app = App::running();
    app.stage.script().lead.0 += Span::from_secs(3600);
    app.draw(2);
    assert!(app.drawn[3..].iter().all(|frame| frame.delta == PERIOD));
    assert_eq!(ended_times(&app.stage), app.stage.script().predicted);
    app.finish();
}

#[test]
fn a_nonsense_prediction_never_goes_back_to_the_runtime() {
    let mut app = App::running();
    app.stage.script().predictions = [-17_855_724_683_963_200, i64::MIN].into();
    app.draw(3);
    let ended = ended_times(&app.stage);
    assert!(ended.array_windows().all(|[a, b]| b.as_nanos() - a.as_nanos() == PERIOD.as_nanos()), "{ended:?}");
    app.finish();
}

#[test]
fn an_absurd_first_prediction_does_not_spoil_the_later_ones() {
    for (converts, absurd) in [true, false].into_iter().flat_map(|it| [1, 1 << 60, i64::MAX].map(|time| (it, time))) {
        let stage = Stage::new();
        stage.script().lead.1 = converts;
        stage.script().predictions = [absurd].into();
        let mut app = App::on(stage.clone());
        app.draw(10);
        assert_eq!(ended_times(&stage)[3..], stage.script().predicted[3..], "{absurd}");
        assert!(app.drawn[4..].iter().all(|frame| frame.delta == PERIOD), "{absurd}");
        app.finish();
    }
}

#[test]
fn a_time_or_a_pose_that_the_runtime_refuses_costs_one_frame() {
    let faults = [Code::ERROR_TIME_INVALID, Code::ERROR_POSE_INVALID].map(|code| (Call::End, code));
    for fault in faults.into_iter().chain([(Call::Locate, Code::ERROR_TIME_INVALID)]) {
        let mut app = App::running();
        app.stage.script().fault = Some(fault);
        app.run(draw, |app| app.stage.script().count(Call::End) == 6).unwrap();
        assert_eq!((app.frames.ledger().drawn, app.events.len()), (5, 0));
        app.finish();
    }
}

#[test]
fn the_layer_has_the_latched_poses_and_the_sub_image_of_the_share_of_pixels() {
    let mut app = App::running();
    let mut latched = None;
    app.one(|frame| {
        let frame = frame.updated().unwrap();
        let early = frame.early_views().clone();
        let frame = frame.encoded().latch().unwrap();
        assert_ne!(*latched.insert(frame.views().clone()), early);
        frame.submitted();
    });
    let views = latched.unwrap();
    assert_eq!(
        app.stage.script().ended[3].1,
        Some(Layer { views: views.clone(), size: SIZE, quads: vec![], motion: None })
    );

    let (permit, host) = (app.frames.gate().try_permit().unwrap(), &mut **app.frames.host_mut());
    host.take(5).unwrap();
    host.acquire(&permit).unwrap();
    let drawn = Some(Drawn { views: &views, pixels: 0.25 });
    host.end(Ending { posed: host.now(), drawn, permit: Some(&permit) }).unwrap();
    assert_eq!(app.stage.script().ended[4].1, Some(Layer { views, size: [200, 100], quads: vec![], motion: None }));
    app.finish();
}

#[test]
fn an_image_that_is_not_ready_in_time_is_waited_for_again_and_not_released() {
    for chain in [Chain::Color, Chain::Depth] {
        let mut app = App::running();
        app.stage.script().fault = Some((Call::WaitImage(chain), Code::TIMEOUT_EXPIRED));
        app.draw(1);
        assert_eq!(app.frames.ledger().undrawn, 1);
        let calls = [Call::Acquire(chain), Call::WaitImage(chain), Call::Release(chain)];
        assert_eq!(calls.map(|call| app.stage.script().count(call)), [4, 5, 4]);
        app.finish();
    }
}

#[test]
fn without_tracking_the_last_picture_stays_but_not_one_from_before_a_pause() {
    let mut app = App::running();
    app.stage.script().untracked = true;
    app.stage.script().should_render = [true, false, true].into();
    app.run(draw, |app| app.stage.script().ended.len() == 6).unwrap();
    let layers: Vec<_> = app.stage.script().ended.drain(2..).map(|(_, layer)| layer).collect();
    assert!(layers[0].is_some());
    assert_eq!(layers[1..], [layers[0].clone(), None, None]);
    app.finish();
}

#[test]
fn a_new_refresh_rate_is_one_event_and_counts_at_once_and_a_rate_of_zero_is_ignored() {
    let mut app = App::running();
    app.stage.script().hz = 50.0;
    app.stage.script().events.extend([50.0, 50.0, 0.0, f32::NAN].map(Notice::RefreshRate));
    app.draw(10);
    assert_eq!(app.events, [Event::RefreshPeriod(PERIOD * 2)]);
    assert!(app.drawn[3..].iter().all(|frame| frame.period == PERIOD * 2));
    assert!(app.drawn[4..].iter().all(|frame| frame.skipped == 0));
    app.finish();
}

#[test]
fn a_recentring_is_heard_just_before_the_first_frame_that_sees_it() {
    let mut app = App::running();
    let at = app.drawn[2].presentation + PERIOD * 3;
    app.stage.script().events.push_back(Notice::Recentre(Time::from_nanos((at + LEAD).as_nanos())));
    app.run(draw, |app| !app.events.is_empty()).unwrap();
    assert_eq!(app.drawn.len(), 5);
    app.draw(5);
    assert_eq!((app.drawn[5].presentation, &app.events[..]), (at, &[Event::Recentred][..]));
    app.finish();
}

#[test]
fn a_new_visibility_mask_reaches_the_next_target() {
    let mut app = App::running();
    let triangle = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]];
    app.stage.script().hidden = vec![triangle];
    app.stage.script().events.extend([Notice::MaskChanged; 2]);
    app.one(|frame| {
        let hidden = frame.updated().unwrap().target().1.clone();
        assert_eq!((hidden.version, hidden.triangles), (1, [vec![triangle], vec![triangle]]));
    });
    app.finish();
}

#[test]
fn buttons_are_read_once_a_frame_and_hands_are_located_afresh_for_the_heads_time() {
    let mut app = App::running();
    let stage = app.stage.clone();
    for trigger in [0.25, 0.75] {
        stage.script().trigger = trigger;
        stage.script().located.clear();
        app.one(|mut frame| {
            let instant = frame.head_time();
            let early = frame.host_mut().input(instant)[Side::Right];
            stage.script().trigger = 1.0;
            let mut frame = frame.updated().unwrap().encoded().latch().unwrap();
            let late = frame.host_mut().input(instant)[Side::Right];
            assert_eq!((early.select, late.select), (trigger, trigger));
            assert_ne!(early.grip, late.grip);
        });
        let script = stage.script();
        assert_eq!(script.located, [*script.predicted.last().unwrap(); 4]);
    }
    assert_eq!(stage.script().count(Call::Sync), 2);
    app.finish();
}

#[test]
fn frames_go_on_when_the_gpus_reports_stop() {
    let mut app = App::running();
    app.draw_at_cost(Span::from_millis(15), Span::from_secs(5));
    let before = app.drawn.len();
    app.pass(Span::from_secs(2));
    assert!(app.drawn.len() - before > 30, "{} frames", app.drawn.len() - before);
    app.finish();
}
