//! A headset on a virtual clock, which shows every frame at its predicted refresh.

use std::collections::VecDeque;

use glam::Vec3;
use steadyframe_core::{
    EYE_HEIGHT, Ended, Ending, Fov, Host, HostError, HostTraits, Input, Instant, Lifecycle, NextTake, Offer, Origin,
    Permit, Plan, Policy, Pose, Pulse, Shown, ShownTimes, Side, Situation, Span, Status, Take, View, Views,
};

use super::script::Body;
use super::{PlayedPulse, TestOptions};
use crate::space;

/// The refreshes from a frame's take to its showing: one for the CPU and one for the GPU, as on most runtimes.
const LATENCY: i64 = 2;
/// The mean distance between an adult's pupils, in metres.
const EYE_DISTANCE: f32 = 0.063;

pub(super) struct TestHost {
    pub body: Body,
    pub lifecycle: Lifecycle,
    pub has_focus: bool,
    pub pulses: Vec<PlayedPulse>,
    /// The refresh at which the next frame is taken.
    pub next_take: Instant,
    pub period: Span,
    origin: Origin,
    now: Instant,
    fov: Fov,
    is_stereo: bool,
    open: Shown,
    shown: VecDeque<Shown>,
}

impl TestHost {
    pub fn new(options: &TestOptions, origin: Origin) -> Self {
        let height = if origin == Origin::Floor { EYE_HEIGHT } else { 0.0 };
        Self {
            body: Body { head: Pose { position: [0.0, height, 0.0], ..Pose::IDENTITY }, ..Body::default() },
            origin,
            lifecycle: Lifecycle::Active,
            has_focus: true,
            pulses: Vec::new(),
            next_take: Instant::ZERO,
            period: Span::from_hz(options.hz),
            now: Instant::ZERO,
            fov: Fov::symmetric(options.field_of_view, options.size[0] as f32 / options.size[1] as f32),
            is_stereo: options.stereo,
            open: Shown { frame: 0, at: None },
            shown: VecDeque::new(),
        }
    }
}

impl Host for TestHost {
    type Target = ();

    fn traits(&self) -> HostTraits {
        HostTraits { shown: ShownTimes::Modelled, ..HostTraits::named("test") }
    }

    fn status(&mut self) -> Result<Status, HostError> {
        Ok(if self.lifecycle == Lifecycle::Active { Status::ACTIVE } else { Status::stopped(self.lifecycle) })
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        self.now = self.next_take + self.period * (self.now - self.next_take).whole_above(self.period).max(0);
        self.next_take = self.now + self.period;
        let predicted = self.now + self.period * LATENCY;
        self.open = Shown { frame, at: Some(predicted) };
        Ok(Take::Frame(Offer { display_period: Some(self.period), ..Offer::at(predicted) }))
    }

    fn acquire(&mut self, _: &Permit) -> Result<Option<()>, HostError> {
        Ok(Some(()))
    }

    fn views(&mut self, _: Instant) -> Result<Option<Views>, HostError> {
        let head = space::transform(self.body.head).to_affine();
        let offsets: &[f32] = if self.is_stereo { &[-0.5, 0.5] } else { &[0.0] };
        let eye = |offset: &f32| {
            let position = head.transform_point3(Vec3::X * offset * EYE_DISTANCE).into();
            View { pose: Pose { position, ..self.body.head }, fov: self.fov }
        };
        Ok(Some(offsets.iter().map(eye).collect()))
    }

    fn input(&mut self, _: Instant) -> Input {
        self.body.hands
    }

    fn origin(&self) -> Origin {
        self.origin
    }

    fn has_focus(&self) -> bool {
        self.has_focus
    }

    fn pulse(&mut self, side: Side, Pulse { amplitude, duration }: Pulse, at: Instant) {
        self.pulses.push(PlayedPulse { side, amplitude, duration, at });
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        self.shown.extend(ending.drawn.map(|_| self.open));
        Ok(Ended::default())
    }

    fn next_shown(&mut self) -> Option<Shown> {
        self.shown.pop_front()
    }

    fn now(&self) -> Instant {
        self.now
    }

    fn now_through_sleep(&self) -> Instant {
        self.now
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.now = self.now.max(instant);
    }
}

/// Work takes no time on the virtual clock, so there is nothing to pace.
pub(super) struct EveryRefresh;

impl Policy for EveryRefresh {
    fn next_take(&mut self, now: Instant) -> NextTake {
        NextTake { at: now, cadence: 1 }
    }

    fn plan(&mut self, _: &Situation) -> Plan {
        Plan::default()
    }
}
