//! The simulated device as one more host of the loop.

use std::f64::consts::TAU;

use steadyframe_core::{
    Drawn, Ended, Ending, Fov, Gate, Host, HostError, HostTraits, Instant, Lifecycle, Permit, Pose, RuntimeMetrics,
    RuntimeTraits, Shown, ShownTimes, Span, Status, Take, View, Views,
};

use crate::{Device, Display, Runtime, Scenario};

/// Half of the usual distance between the eyes, in metres.
const HALF_IPD: f64 = 0.032;

/// The eyes of someone who sits and looks ahead, `since` the start: a turn of 3° and a sway of 2 cm either way.
pub fn swaying_head(since: Span, fov: Fov) -> Views {
    let wave = |seconds: f64| (TAU * since.as_secs_f64() / seconds).sin();
    let (yaw, sway) = (3f64.to_radians() * wave(5.0), 0.02 * wave(7.0));
    let orientation = [0.0, (yaw / 2.0).sin() as f32, 0.0, (yaw / 2.0).cos() as f32];
    let eye =
        |side: f64| Pose { position: [(sway + side * yaw.cos()) as f32, 0.0, (-side * yaw.sin()) as f32], orientation };
    [-HALF_IPD, HALF_IPD].map(|side| View { pose: eye(side), fov }).into()
}

/// Runs a [`FrameLoop`](steadyframe_core::FrameLoop) on a [`Device`].
///
/// Spend a frame's CPU time with [`Device::update`] and [`Device::encode`], and pass [`Device::next_report`] on to the
/// loop before each step. A frame's GPU work starts when it is submitted. [`draw`](crate::draw) shows how.
#[derive(Debug)]
pub struct SimHost {
    /// The device.
    pub device: Device,
    frame: u64,
    /// The answer to the open frame's drawable query, if it was asked.
    drawable: Option<bool>,
    predicted: Instant,
}

impl SimHost {
    /// A host at the start of `scenario`. It exits when the scenario's time is up, and fails on a broken rule.
    pub fn new(scenario: Scenario) -> Self {
        Self { device: Device::new(scenario), frame: 0, drawable: None, predicted: Instant::ZERO }
    }

    fn display(&self) -> Display {
        self.device.scenario().display
    }

    fn drawable(&mut self) -> bool {
        let is_queried = self.display() == Display::Visionos;
        *self.drawable.get_or_insert_with(|| !is_queried || self.device.query_drawable())
    }
}

impl Host for SimHost {
    type Target = ();

    fn traits(&self) -> HostTraits {
        let openxr = self.display() == Display::Openxr;
        let headset = openxr || self.display() == Display::Visionos;
        let shown = if headset { ShownTimes::Modelled } else { ShownTimes::Reported };
        HostTraits { name: "sim", owns_wait: openxr, frames_while_paused: openxr, shown }
    }

    fn runtime_traits(&self) -> RuntimeTraits {
        self.device.scenario().openxr_runtime().map(Runtime::traits).unwrap_or_default()
    }

    fn status(&mut self) -> Result<Status, HostError> {
        if let Some(fault) = self.device.fault() {
            return Err(HostError::Failed(fault.to_string()));
        }
        // An OpenXR session first says not to render, and stops later.
        let running = self.device.layer_runs() || (self.display() == Display::Openxr && self.device.is_flickering());
        let lifecycle = match self.device.app_state() {
            Lifecycle::Active if !running => Lifecycle::Hidden,
            state => state,
        };
        Ok(Status { lifecycle, running, exiting: self.device.is_over() })
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        let mut take = self.device.take();
        if let Take::Frame(offer) = &mut take {
            (self.frame, self.drawable, self.predicted) = (frame, None, offer.predicted);
            offer.should_draw = self.device.layer_runs();
            let early = self.device.revision();
            offer.predicted = offer.predicted - early;
            offer.deadline = offer.deadline.map(|deadline| deadline - early);
        }
        Ok(take)
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<()>, HostError> {
        Ok(self.drawable().then_some(()))
    }

    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError> {
        Ok(Some(swaying_head(instant - Instant::ZERO, Fov::symmetric(90f32.to_radians(), 1.0))))
    }

    fn submitted(&mut self, drawn: Drawn<'_>) {
        self.device.submit(self.frame, drawn.pixels);
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        if !self.drawable() {
            return Ok(Ended { cancelled: true, final_predicted: None });
        }
        match ending.drawn {
            Some(_) => self.device.present_submitted(ending.posed),
            None => self.device.present_cleared(),
        }
        self.device.end();
        Ok(Ended { cancelled: false, final_predicted: Some(self.predicted) })
    }

    fn next_shown(&mut self) -> Option<Shown> {
        self.device.next_shown()
    }

    fn metrics(&mut self) -> Option<RuntimeMetrics> {
        self.device.metrics()
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        self.device.wire(gate.clone());
        true
    }

    fn now(&self) -> Instant {
        self.device.now()
    }

    fn now_through_sleep(&self) -> Instant {
        self.device.now_through_sleep()
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.device.sleep_until(instant);
    }
}
