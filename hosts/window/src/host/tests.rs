//! The host under the real loop, with a virtual window, swapchain and clock.

use std::ops::Range;
use std::sync::Mutex;

use steadyframe_core::{
    Fov, FrameLoop, FrameRecord, FrameTime, LoopState, NextTake, Plan, Policy, Pose, Situation, Step,
};
use winit::dpi::PhysicalSize;

use super::*;
use crate::Readiness;
use crate::pane::{Monitor, Pane};

const PERIOD: Span = Span::from_millis(10);

fn at(millis: i64) -> Instant {
    Instant::ZERO + Span::from_secs(100) + Span::from_millis(millis)
}

struct Desktop {
    now: Instant,
    minimised: bool,
    monitor: Monitor,
    /// While the window is covered an acquire blocks for a second, and then says so.
    covered: Range<Instant>,
    size: [u32; 2],
    presents: u64,
}

#[derive(Clone)]
struct Virtual(Arc<Mutex<Desktop>>);

impl Virtual {
    fn with<T>(&self, act: impl FnOnce(&mut Desktop) -> T) -> T {
        act(&mut self.0.lock().unwrap())
    }
}

impl Pane for Virtual {
    fn size(&self) -> [u32; 2] {
        [200, 100]
    }

    fn is_minimised(&self) -> bool {
        self.with(|desktop| desktop.minimised)
    }

    fn monitor(&self) -> Option<Monitor> {
        self.with(|desktop| Some(desktop.monitor))
    }

    fn now(&self) -> Instant {
        self.with(|desktop| desktop.now)
    }
}

impl Swapchain for Virtual {
    type Target = [u32; 2];

    fn resize(&mut self, size: [u32; 2]) {
        assert!(!size.contains(&0));
        self.with(|desktop| desktop.size = size);
    }

    fn poll(&mut self) -> Result<Readiness, HostError> {
        Ok(self.with(|desktop| match desktop.now - desktop.covered.start {
            _ if !desktop.covered.contains(&desktop.now) => Readiness::Ready,
            blocked if blocked < Span::from_secs(1) => Readiness::Waiting,
            _ => Readiness::Covered,
        }))
    }

    fn acquire(&mut self, _: &Permit) -> Result<Option<[u32; 2]>, HostError> {
        Ok(Some(self.with(|desktop| desktop.size)))
    }

    fn present(&mut self, _: &Permit) -> Result<(), HostError> {
        self.with(|desktop| desktop.presents += 1);
        Ok(())
    }
}

/// Notes the worst that a pacer would be taught.
#[derive(Default)]
struct Pupil {
    longest_frame: Span,
    longest_gap: Span,
    last: Option<Instant>,
}

impl Policy for Pupil {
    fn next_take(&mut self, now: Instant) -> NextTake {
        NextTake { at: now, cadence: 1 }
    }

    fn plan(&mut self, _: &Situation) -> Plan {
        Plan::default()
    }

    fn submitted(&mut self, record: &FrameRecord) {
        self.longest_frame = self.longest_frame.max(record.submit.unwrap() - record.taken);
        let gap = self.last.replace(record.taken).map(|last| record.taken - last);
        self.longest_gap = self.longest_gap.max(gap.unwrap_or_default());
    }

    fn interrupted(&mut self) {
        self.last = None;
    }
}

struct App {
    frames: FrameLoop<WindowHost<Virtual>, Pupil>,
    desktop: Virtual,
}

#[derive(Default)]
struct Run {
    times: Vec<FrameTime>,
    drawn: Option<([u32; 2], Views)>,
    events: Vec<Event>,
    wake_ups: u32,
    exited: bool,
}

impl App {
    /// One that has run for 100 ms.
    fn new() -> Self {
        let monitor = Monitor { position: [0, 0], period: Some(PERIOD) };
        let desktop =
            Desktop { now: at(0), minimised: false, monitor, covered: at(0)..at(0), size: [0; 2], presents: 0 };
        let desktop = Virtual(Arc::new(Mutex::new(desktop)));
        let host = WindowHost::over(Presenter::new(Vsync::detached(), Arc::new(desktop.clone()), desktop.clone()));
        let mut app = Self { frames: LoopState::new(Pupil::default()).connect(host), desktop };
        assert_eq!(app.run_until(100).events, [Event::Lifecycle(Lifecycle::Active)]);
        app
    }

    fn send(&mut self, event: WindowEvent) {
        self.frames.host_mut().handle_event(&event);
    }

    fn run_until(&mut self, millis: i64) -> Run {
        let mut run = Run::default();
        while self.desktop.now() < at(millis) && !run.exited {
            match self.frames.step().unwrap() {
                Step::Frame(frame) => {
                    run.times.push(frame.time());
                    let frame = frame.updated().unwrap().encoded().latch().unwrap();
                    run.drawn = Some((*frame.target(), frame.views().clone()));
                    frame.submitted();
                }
                Step::Wait(wait) => {
                    assert!(wait.remaining() > Span::ZERO, "the loop spins");
                    self.desktop.with(|desktop| desktop.now = wait.until());
                    run.wake_ups += 1;
                }
                Step::Event(event) => run.events.push(event),
                Step::Exit => run.exited = true,
            }
        }
        run
    }

    /// Checks that the app is in `pause` until `millis`, and carries on from there once `resume` has run.
    fn pauses(mut self, pause: Lifecycle, millis: i64, resume: impl FnOnce(&mut Self)) -> Self {
        assert_eq!(self.run_until(millis).events, [Event::Lifecycle(pause)]);
        assert_eq!(self.frames.gate().is_open(), pause == Lifecycle::Hidden);
        resume(&mut self);
        let run = self.run_until(millis + 1000);
        assert_eq!(run.events, [Event::Lifecycle(Lifecycle::Active)]);
        assert_eq!(run.times[0].delta, Span::ZERO);
        assert!(run.times.iter().all(|time| time.skipped == 0));
        self
    }
}

#[test]
fn a_covered_window_leaves_the_event_loop_free_and_teaches_the_pacer_nothing() {
    let mut app = App::new();
    app.desktop.with(|desktop| desktop.covered = at(100)..at(4000));
    let blocked = app.run_until(1000);
    assert!(blocked.times.is_empty() && (18..100).contains(&blocked.wake_ups), "{}", blocked.wake_ups);
    let app = app.pauses(Lifecycle::Hidden, 4000, |_| {});
    assert_eq!(app.frames.pacer().longest_frame, Span::ZERO);
    assert!(app.frames.pacer().longest_gap <= PERIOD);
    assert_eq!(app.frames.ledger().taken, app.desktop.with(|desktop| desktop.presents));
}

#[test]
fn an_occluded_window_pauses() {
    let mut app = App::new();
    app.send(WindowEvent::Occluded(true));
    app.pauses(Lifecycle::Hidden, 900, |app| app.send(WindowEvent::Occluded(false)));
}

#[test]
fn a_window_with_no_size_pauses() {
    let mut app = App::new();
    app.send(WindowEvent::Resized(PhysicalSize::new(0, 0)));
    app.pauses(Lifecycle::Hidden, 900, |app| app.send(WindowEvent::Resized(PhysicalSize::new(200, 100))));
}

#[test]
fn a_window_that_is_minimised_with_no_event_pauses() {
    let app = App::new();
    app.desktop.with(|desktop| desktop.minimised = true);
    app.pauses(Lifecycle::Hidden, 2000, |app| app.desktop.with(|desktop| desktop.minimised = false));
}

#[test]
fn a_suspended_app_may_not_use_the_gpu() {
    let mut app = App::new();
    app.frames.host_mut().suspended();
    app.pauses(Lifecycle::Background, 900, |app| app.frames.host_mut().resumed());
}

#[test]
fn a_resize_reaches_the_target_and_the_view_together() {
    let mut app = App::new();
    app.send(WindowEvent::Resized(PhysicalSize::new(300, 600)));
    let (size, views) = app.run_until(120).drawn.unwrap();
    assert_eq!((size, views.len()), ([300, 600], 1));
    assert!((views[0].fov.right.tan() / views[0].fov.up.tan() - 0.5).abs() < 1e-6);
}

#[test]
fn an_ar_app_draws_from_its_cameras_view_for_when_the_composite_is_shown() {
    let mut app = App::new();
    let view = View { pose: Pose::IDENTITY, fov: Fov { left: -0.4, right: 0.42, up: 0.5, down: -0.51 } };
    app.frames.host_mut().set_view(view);
    let run = app.run_until(120);
    assert_eq!(run.drawn.unwrap().1.as_slice(), [view]);
    assert!(run.times[0].presentation >= at(100) + PERIOD);
}

#[test]
fn another_monitor_is_announced_once_and_followed_at_once() {
    let (mut app, slower) = (App::new(), Span::from_millis(25));
    app.desktop.with(|desktop| desktop.monitor = Monitor { position: [1920, 0], period: Some(slower) });
    app.send(WindowEvent::Moved((2000, 0).into()));
    let run = app.run_until(1000);
    assert_eq!(run.events, [Event::RefreshPeriod(slower)]);
    assert_eq!(run.times[0].period, slower);
    assert!(run.times[1..].iter().all(|time| time.skipped == 0 && time.delta.whole(slower) == 1));
}

#[test]
fn an_undrawn_frame_is_not_presented() {
    let mut app = App::new();
    let before = app.desktop.with(|desktop| desktop.presents);
    let Step::Frame(frame) = app.frames.step().unwrap() else { panic!("no frame") };
    drop(frame.updated());
    assert_eq!(app.desktop.with(|desktop| desktop.presents), before);
}

#[test]
fn closing_the_window_ends_the_loop() {
    let mut app = App::new();
    app.send(WindowEvent::CloseRequested);
    assert!(app.run_until(200).exited);
}

#[test]
fn a_destroyed_window_is_a_loss_unless_it_was_closed_first() {
    let mut app = App::new();
    app.send(WindowEvent::Destroyed);
    assert!(matches!(app.frames.step(), Ok(Step::Event(Event::Lifecycle(Lifecycle::Lost)))));
    assert!(matches!(app.frames.step(), Err(HostError::Lost(_))));

    let mut app = App::new();
    app.send(WindowEvent::CloseRequested);
    app.send(WindowEvent::Destroyed);
    assert!(app.run_until(200).exited);
}
