//! A host on a virtual clock that does as it is told, and notes its calls.

use std::cell::RefCell;
use std::rc::{Rc, Weak};

use steadyframe_core::*;

pub const PERIOD: Span = Span::from_millis(10);

/// Shared with the test, so that it can be changed while a frame is open and read after the loop is gone.
pub struct Script {
    pub now: Instant,
    pub slept: Span,
    pub status: Result<Status, HostError>,
    pub should_draw: bool,
    pub has_target: bool,
    pub revision: Span,
    /// The call that answers with a lost session.
    pub lose_at: Option<&'static str>,
    pub calls: Vec<&'static str>,
    /// The instant of each call for views and each end.
    pub posed: Vec<Instant>,
    predicted: Option<Instant>,
}

/// Like OpenXR, but its wait returns at once.
#[derive(Clone)]
pub struct Scripted(pub Rc<RefCell<Script>>, Rc<Targets>);

/// Its weak count is the number of live targets.
struct Targets;

pub struct Target(#[expect(dead_code, reason = "only counted")] Weak<Targets>);

impl Scripted {
    pub fn new() -> Self {
        Self(
            Rc::new(RefCell::new(Script {
                now: Instant::ZERO + Span::from_secs(1000),
                slept: Span::ZERO,
                status: Ok(Status::ACTIVE),
                should_draw: true,
                has_target: true,
                revision: Span::ZERO,
                lose_at: None,
                calls: Vec::new(),
                posed: Vec::new(),
                predicted: None,
            })),
            Rc::new(Targets),
        )
    }

    pub fn with_loop() -> (Self, FrameLoop<Self>) {
        let host = Self::new();
        // Its frames fill a whole period, which the pacer would answer with a lower rate and a later landing.
        let plain = PacerSettings { wait: LatchWait::Always, pacing: Pacing::Full, ..PacerSettings::default() };
        (host.clone(), LoopState::new(Pacer::new(plain)).connect(host))
    }

    pub fn set(&self, change: impl FnOnce(&mut Script)) {
        change(&mut self.0.borrow_mut());
    }

    pub fn count(&self, call: &str) -> usize {
        self.0.borrow().calls.iter().filter(|made| **made == call).count()
    }

    fn call(&self, name: &'static str) -> Result<(), HostError> {
        let mut script = self.0.borrow_mut();
        script.calls.push(name);
        if script.lose_at == Some(name) { Err(HostError::Lost(name.into())) } else { Ok(()) }
    }
}

impl Host for Scripted {
    type Target = Target;

    fn traits(&self) -> HostTraits {
        HostTraits { owns_wait: true, frames_while_paused: true, ..HostTraits::named("scripted") }
    }

    fn status(&mut self) -> Result<Status, HostError> {
        self.0.borrow().status.clone()
    }

    fn take(&mut self, _frame: u64) -> Result<Take, HostError> {
        self.call("take")?;
        let mut script = self.0.borrow_mut();
        let predicted = script.now + PERIOD * 3;
        assert!(script.predicted.replace(predicted).is_none(), "two takes without an end");
        Ok(Take::Frame(Offer { display_period: Some(PERIOD), should_draw: script.should_draw, ..Offer::at(predicted) }))
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<Target>, HostError> {
        self.call("acquire")?;
        let has_target = self.0.borrow().has_target;
        Ok(has_target.then(|| Target(Rc::downgrade(&self.1))))
    }

    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError> {
        self.set(|script| script.posed.push(instant));
        let position = [(self.now() - Instant::ZERO).as_secs_f32(), 0.0, 0.0];
        let view = View { pose: Pose { position, ..Pose::IDENTITY }, fov: Fov::symmetric(1.0, 1.0) };
        self.call("views").map(|()| Some([view, view].into()))
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        assert_eq!(Rc::weak_count(&self.1), 0, "a target has outlived its frame");
        let predicted = self.0.borrow_mut().predicted.take().expect("an end without a take");
        self.set(|script| script.posed.push(ending.posed));
        self.call(if ending.drawn.is_some() { "end drawn" } else { "end undrawn" })?;
        Ok(Ended { cancelled: false, final_predicted: Some(predicted + self.0.borrow().revision) })
    }

    fn clock_offset(&mut self) -> Option<Span> {
        Some(self.0.borrow().revision)
    }

    fn now(&self) -> Instant {
        self.0.borrow().now
    }

    fn now_through_sleep(&self) -> Instant {
        self.now() + self.0.borrow().slept
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.set(|script| script.now = script.now.max(instant));
    }
}

pub type Taken<'a> = Frame<'a, Scripted, stage::Taken>;

/// Draws a frame, which takes one period.
pub fn draw(mut frame: Taken<'_>) -> Option<FrameTime> {
    let time = frame.time();
    frame.host_mut().set(|script| script.now += PERIOD);
    frame.updated()?.encoded().latch()?.submitted();
    Some(time)
}

/// Steps until `span` has passed, and gives the events and the times of the drawn frames.
pub fn run_for(frames: &mut FrameLoop<Scripted>, span: Span) -> (Vec<Event>, Vec<FrameTime>) {
    let (end, mut events, mut times) = (frames.host().now() + span, Vec::new(), Vec::new());
    for _ in 0..100_000 {
        if frames.host().now() >= end {
            return (events, times);
        }
        match frames.step().expect("a step") {
            Step::Frame(frame) => times.extend(draw(frame)),
            Step::Wait(wait) => wait.sleep(),
            Step::Event(event) => events.push(event),
            Step::Exit => return (events, times),
        }
    }
    panic!("the loop spins");
}

/// Hands the next frame to `act`.
pub fn with_frame<T>(frames: &mut FrameLoop<Scripted>, act: impl FnOnce(Taken<'_>) -> T) -> T {
    for _ in 0..100 {
        match frames.step().expect("a step") {
            Step::Frame(frame) => return act(frame),
            Step::Wait(wait) => wait.sleep(),
            Step::Event(_) | Step::Exit => {}
        }
    }
    panic!("no frame comes");
}
