//! Pauses, stops and losses, in the orders that runtimes have been seen to use.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::mpsc;
use std::time::Duration;

use openxr::SessionState as State;
use openxr::sys::Result as Code;
use steadyframe_core::Lifecycle::{Active, Hidden, Lost};
use steadyframe_core::{Event, HostError, Span};

use super::script::{Call, PERIOD, Stage};
use super::{App, draw};
use crate::runtime::Chain::{Color, Depth};
use crate::runtime::Notice;

const FRAME_CALLS: [Call; 10] = [
    Call::Wait,
    Call::Begin,
    Call::Locate,
    Call::Acquire(Color),
    Call::WaitImage(Color),
    Call::Acquire(Depth),
    Call::WaitImage(Depth),
    Call::Release(Color),
    Call::Release(Depth),
    Call::End,
];

#[test]
fn frames_that_should_not_render_are_waited_for_begun_and_ended_with_no_layer() {
    let stage = Stage::new();
    stage.script().should_render = [true, false, false, true].into();
    let mut app = App::on(stage.clone());
    app.draw(2);

    let script = stage.script();
    assert_eq!([Call::Wait, Call::Begin, Call::End, Call::Acquire(Color)].map(|call| script.count(call)), [4, 4, 4, 2]);
    assert_eq!(script.ended.iter().map(|(_, layer)| layer.is_some()).collect::<Vec<_>>(), [true, false, false, true]);
    drop(script);
    assert_eq!(app.events, [Active, Hidden, Active].map(Event::Lifecycle));
    assert_eq!(app.drawn[1].delta, Span::ZERO);
    app.finish();
}

#[test]
fn game_time_starts_with_the_first_frame_that_is_seen() {
    let stage = Stage::new();
    stage.script().stays_unseen = true;
    let mut app = App::on(stage.clone());
    app.pass(Span::from_secs(1));
    stage.script().send(&[State::VISIBLE]);
    app.draw(1);
    assert_eq!((app.drawn[0].index, app.drawn[0].game_time), (101, Span::ZERO));
    app.finish();
}

#[test]
fn a_return_or_a_panic_at_any_stage_ends_the_frame_with_the_last_layer() {
    let mut app = App::running();
    for (stages, panics) in (0..4).flat_map(|stages| [(stages, false), (stages, true)]) {
        let leave = |after| {
            assert!(!panics || after != stages, "the app fails");
            (after != stages).then_some(())
        };
        let left = catch_unwind(AssertUnwindSafe(|| {
            app.one(|frame| {
                let go = || {
                    leave(0)?;
                    let frame = frame.updated()?;
                    leave(1)?;
                    let frame = frame.encoded();
                    leave(2)?;
                    let _frame = frame.latch()?;
                    leave(3)
                };
                assert_eq!(go(), None);
            });
        }));
        assert_eq!(left.is_err(), panics);
        let ended = app.stage.script().ended.clone();
        let [.., (_, drawn), (_, undrawn)] = &ended[..] else { panic!() };
        assert!(drawn.is_some() && drawn == undrawn, "{drawn:?} {undrawn:?}");
        app.draw(1);
    }
    let script = app.stage.script();
    assert_eq!(script.count(Call::End), script.count(Call::Wait));
    // An image that an undrawn frame had acquired served the next.
    assert_eq!(script.count(Call::Acquire(Color)), app.drawn.len());
    drop(script);
    assert_eq!(app.frames.ledger().undrawn, 8);
    app.finish();
}

#[test]
fn a_session_that_stops_under_each_frame_call_in_turn_idles_and_comes_back() {
    let mut app = App::running();
    for fault in FRAME_CALLS.map(Some).into_iter().chain([None]) {
        match fault {
            Some(call) => app.stage.script().fault = Some((call, Code::ERROR_SESSION_NOT_RUNNING)),
            None => app.stage.script().stop(),
        }
        app.run(draw, |app| app.frames.lifecycle() == Hidden).unwrap();
        let calls = app.stage.script().calls.len();
        app.pass(Span::from_secs(12));
        let idle = app.stage.script().calls.split_off(calls);
        assert!(idle.iter().all(|call| *call == Call::Poll), "{fault:?}: {idle:?}");
        assert!(idle.len() <= 12 * 50 + 1, "{} polls", idle.len());
        assert!(app.frames.gate().is_open(), "loading goes on");

        app.stage.script().send(&[State::READY]);
        app.draw(2);
        let [.., first, second] = app.drawn[..] else { panic!() };
        assert_eq!((first.delta, first.skipped, second.delta), (Span::ZERO, 0, PERIOD), "{fault:?}");
        assert_eq!(std::mem::take(&mut app.events), [Hidden, Active].map(Event::Lifecycle), "{fault:?}");
    }
    let script = app.stage.script();
    assert_eq!([Call::BeginSession, Call::EndSession].map(|call| script.count(call)), [12, 11]);
    assert_eq!(app.frames.ledger().taken, script.predicted.len() as u64);
    drop(script);
    app.finish();
}

#[test]
fn a_stop_in_the_middle_of_a_frame_lets_the_frame_finish() {
    let mut app = App::running();
    let stage = app.stage.clone();
    app.one(|frame| {
        let frame = frame.updated().unwrap();
        stage.script().stop();
        frame.encoded().latch().unwrap().submitted();
    });
    app.pass(Span::from_secs(1));
    assert_eq!((app.frames.ledger().drawn, stage.script().count(Call::EndSession)), (4, 1));
    app.finish();
}

#[test]
fn stopping_twice_and_then_a_loss_ends_the_session_once_and_the_app_reconnects() {
    let mut app = App::running();
    app.stage.script().send(&[State::STOPPING, State::STOPPING]);
    app.pass(Span::from_secs(1));
    assert_eq!(app.stage.script().count(Call::EndSession), 1);
    assert_eq!(std::mem::take(&mut app.events), [Event::Lifecycle(Hidden)]);

    app.stage.script().send(&[State::READY]);
    app.stage.script().fault = Some((Call::Wait, Code::ERROR_SESSION_LOST));
    for _ in 0..2 {
        let error = app.run(draw, |_| false).unwrap_err();
        assert_eq!(error, HostError::Lost("xrWaitFrame gave XR_ERROR_SESSION_LOST".into()));
    }
    assert_eq!(app.events, [Active, Lost].map(Event::Lifecycle));
    assert_eq!(app.stage.script().count(Call::EndSession), 1);

    let state = app.frames.disconnect();
    assert_eq!(app.stage.script().breaches, [""; 0]);
    let stage = Stage::new();
    stage.script().now += Span::from_secs(3);
    let mut app = App { frames: state.connect(stage.host()), stage, ..app };
    app.draw(1);
    let [.., before, after] = app.drawn[..] else { panic!() };
    assert_eq!((after.index, after.game_time), (before.index + 1, before.game_time));
    app.finish();
}

#[test]
fn a_loss_from_any_call_event_or_the_device_is_one_event_and_then_an_error() {
    let codes = [Code::ERROR_SESSION_LOST, Code::ERROR_INSTANCE_LOST, Code::ERROR_RUNTIME_FAILURE];
    let lose = |cause: &dyn Fn(&mut super::script::Script)| {
        let mut app = App::running();
        cause(&mut app.stage.script());
        assert!(matches!(app.run(draw, |_| false), Err(HostError::Lost(_))));
        assert_eq!(app.events, [Event::Lifecycle(Lost)]);
        assert!(app.frames.gate().is_drained());
        app.finish();
    };
    for call in FRAME_CALLS.into_iter().chain([Call::Poll]) {
        for code in codes {
            lose(&|script| script.fault = Some((call, code)));
        }
    }
    lose(&|script| script.fault = Some((Call::Begin, Code::ERROR_OUT_OF_MEMORY)));
    lose(&|script| script.send(&[State::LOSS_PENDING]));
    lose(&|script| script.events.push_back(Notice::InstanceLossPending));
    lose(&|script| script.device_lost = true);
}

#[test]
fn a_hidden_loop_keeps_to_the_displays_rate_when_the_wait_returns_at_once() {
    let mut app = App::running();
    app.stage.script().wait_returns_at_once = true;
    app.stage.script().send(&[State::VISIBLE, State::SYNCHRONIZED]);
    app.pass(Span::from_secs(1));
    assert_eq!(app.frames.ledger().undrawn, 100);
    assert_eq!(app.events, [Event::Lifecycle(Hidden)]);
    app.finish();
}

#[test]
fn a_loader_thread_submits_during_the_wait_and_never_during_a_call_that_uses_the_queue() {
    let mut app = App::running();
    let (ask, asked) = mpsc::channel();
    let (tell, told) = mpsc::channel();
    // Each wait lasts until the loader has had the queue. The script itself checks the lock in every call.
    app.stage.script().during_wait = Some(Box::new(move || {
        ask.send(()).unwrap();
        told.recv_timeout(Duration::from_secs(30)).expect("the queue is free during the wait");
    }));
    let (queue, gate) = (app.stage.queue.clone(), app.frames.gate().clone());
    let loader = std::thread::spawn(move || {
        let submit = |()| {
            let _permit = gate.wait().unwrap();
            queue.locked(|| tell.send(()).unwrap());
            // This one races the frame's begin.
            queue.locked(std::thread::yield_now);
        };
        asked.into_iter().map(submit).count()
    });
    app.draw(200);
    app.stage.script().during_wait = None;
    assert_eq!(loader.join().unwrap(), 200);
    app.finish();
}

#[test]
fn an_activity_that_stops_hides_the_app() {
    let mut app = App::running();
    app.stage.script().events.push_back(Notice::ActivityShown(false));
    app.pass(Span::from_secs(1));
    assert_eq!((app.drawn.len(), app.frames.ledger().undrawn), (3, 100));
    app.stage.script().events.push_back(Notice::ActivityShown(true));
    app.draw(1);
    assert_eq!(app.events, [Hidden, Active].map(Event::Lifecycle));
    assert_eq!(app.drawn[3].delta, Span::ZERO);
    app.finish();
}

#[test]
fn a_runtime_that_wants_pictures_before_it_says_visible_gets_them() {
    let mut app = App::running();
    app.stage.script().send(&[State::SYNCHRONIZED]);
    app.stage.script().should_render = [false, true, true].into();
    app.draw(1);
    app.finish();
}

#[test]
fn a_stop_winds_a_running_session_down_and_leaves_an_idle_one_at_once() {
    for is_idle in [false, true] {
        let mut app = App::running();
        if is_idle {
            app.stage.script().stop();
            app.pass(Span::from_secs(1));
        }
        let asked = app.stage.script().now;
        app.frames.stop().request();
        app.run(draw, |app| app.has_exited).unwrap();
        assert!(app.stage.script().now - asked <= PERIOD);
        assert_eq!(app.stage.script().count(Call::EndSession), 1);
        app.finish();
    }
}

#[test]
fn the_runtime_or_android_can_end_the_app() {
    for notice in [Notice::State(State::EXITING), Notice::ActivityDestroyed] {
        let mut app = App::running();
        app.stage.script().events.extend([Notice::State(State::STOPPING), notice]);
        app.run(draw, |app| app.has_exited).unwrap();
        app.finish();
    }
}
