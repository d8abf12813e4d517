//! When a frame is taken, latched and presented, and which refresh it is posed for. Each kind of host has a schedule.

mod adaptive;
mod deadline;
mod feedback;
mod grid;
mod probe;
mod runtime;
#[cfg(test)]
mod tests;
mod variable;
mod wake_guard;
mod window;

use self::deadline::DeadlineSchedule;
use self::feedback::FeedbackSchedule;
use self::runtime::RuntimeSchedule;
use self::variable::VariableSchedule;
use super::load::{Cost, Forecast};
use super::queue::Flight;
use crate::{FrameRecord, HostTraits, Instant, Offer, PacerSettings, RuntimeMetrics, RuntimeTraits, Situation, Span};

/// The first frame's cost is unknown. Where a later refresh can be made sure of, it is posed this many late.
const FIRST_LANDING: i64 = 2;
/// No swapchain is deep enough to keep more room than this many periods.
const MOST_ROOM: i64 = 2;

/// What a schedule is told of the load and the display, each time that it is asked.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    pub now: Instant,
    /// When the host was last asked for a frame.
    pub asked: Instant,
    pub period: Span,
    /// The time that the governor gives a frame.
    pub slot: Span,
    pub forecast: Forecast,
    /// When the GPU can start on a new frame.
    pub gpu_free: Instant,
    /// The cost may be about to change, so the margin should be wide.
    pub is_cautious: bool,
    /// These are the first frames, and no GPU time has come for them yet.
    pub is_unmeasured: bool,
    /// The cost has never been measured at this rate.
    pub is_on_trial: bool,
    /// The app poses for the refresh that the plan names.
    pub can_land: bool,
    pub settings: PacerSettings,
    /// The frame before, unless a pause lies between.
    pub last: Option<Planned>,
}

impl Context {
    /// When a frame that is taken now is expected to be ready, if it waits for nothing.
    fn soonest_ready(&self) -> Instant {
        (self.now + self.forecast.whole().expected).max(self.gpu_free + self.forecast.gpu)
    }

    /// The room above a frame's expected cost below which it aims for a later refresh. That costs an uneven step, so a
    /// single frame takes a chance of a few percent.
    fn least_margin(&self) -> Span {
        const DEVIATIONS: f64 = 2.0;
        self.forecast.whole().deviation.mul_f64(DEVIATIONS)
    }

    /// The room to leave after the GPU's expected end, where a frame cannot be shown early.
    fn wanted_margin(&self) -> Span {
        const CAUTIOUS: f64 = 0.4;
        let caution = if self.is_cautious { self.period.mul_f64(CAUTIOUS) } else { Span::ZERO };
        self.after_latch().wanted.max(caution)
    }

    /// The cost from the planned latch on. The thread has one slot from latch to latch, so a longer update delays it.
    fn after_latch(&self) -> Cost {
        let Forecast { before_latch: cpu, after_latch, handover, .. } = self.forecast;
        let overflow = |room: Span| (cpu.expected + handover + room - self.slot).max(Span::ZERO);
        after_latch.then(Cost { needed: overflow(cpu.needed), wanted: overflow(cpu.wanted), ..Cost::default() })
    }

    fn cadence(&self) -> i64 {
        self.slot.whole(self.period)
    }
}

/// A frame as it was planned.
#[derive(Clone, Copy, Debug)]
pub struct Planned {
    pub frame: u64,
    pub taken: Instant,
    pub predicted: Instant,
    pub placement: Placement,
}

/// A schedule's answer for one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Placement {
    pub posed: Instant,
    /// When it has to be ready for that.
    pub due: Instant,
    pub latch_at: Option<Instant>,
    pub present_at: Option<Instant>,
    /// How long before `due` it is meant to be ready.
    pub margin: Span,
}

impl Placement {
    /// For `posed`, with no waits.
    pub fn at_once(posed: Instant, due: Instant) -> Self {
        Self { posed, due, latch_at: None, present_at: None, margin: Span::ZERO }
    }
}

#[derive(Clone, Debug)]
pub enum Schedule {
    /// The host declares a deadline, as visionOS does.
    Deadline(DeadlineSchedule),
    /// A window with a fixed refresh, whose deadline is learnt from shown times.
    Feedback(FeedbackSchedule),
    /// The runtime owns the wait, as on OpenXR.
    Runtime(RuntimeSchedule),
    /// The display refreshes when a frame is ready.
    Variable(VariableSchedule),
}

impl Schedule {
    /// The schedule for a host that has not offered a frame yet.
    pub fn new(host: &HostTraits) -> Self {
        if host.owns_wait {
            Self::for_runtime(RuntimeTraits::UNKNOWN)
        } else {
            Self::Feedback(FeedbackSchedule::new(host.shown))
        }
    }

    pub fn for_runtime(runtime: RuntimeTraits) -> Self {
        Self::Runtime(RuntimeSchedule::new(runtime))
    }

    /// Changes to the kind that `offer` calls for. A window can move to another kind of display.
    pub fn suit(&mut self, host: &HostTraits, offer: &Offer) {
        *self = match (&*self, offer.variable_refresh, offer.deadline.is_some()) {
            (Self::Runtime(_), ..)
            | (Self::Variable(_), true, _)
            | (Self::Deadline(_), false, _)
            | (Self::Feedback(_), false, false) => return,
            (_, true, _) => Self::Variable(VariableSchedule::default()),
            (_, false, true) => Self::Deadline(DeadlineSchedule::default()),
            (_, false, false) => Self::new(host),
        };
    }

    /// When to ask the host for the frame after `last`.
    pub fn next_take(&self, context: &Context, last: &Planned) -> Instant {
        match self {
            Self::Deadline(schedule) => schedule.next_take(context, last),
            Self::Feedback(schedule) => schedule.next_take(context, last),
            Self::Runtime(schedule) => schedule.next_take(context, last),
            Self::Variable(schedule) => schedule.next_take(context, last),
        }
    }

    pub fn place(&mut self, context: &Context, frame: &Situation) -> Placement {
        match self {
            Self::Deadline(schedule) => schedule.place(context, frame),
            Self::Feedback(schedule) => schedule.place(context, frame),
            Self::Runtime(schedule) => schedule.place(context, frame),
            Self::Variable(schedule) => schedule.place(context, frame),
        }
    }

    /// The most GPU time for which frames can keep the room that they need, where latency cannot buy that room.
    pub fn gpu_time_limit(&self, context: &Context) -> Option<Span> {
        match self {
            Self::Deadline(schedule) => schedule.gpu_time_limit(context),
            Self::Feedback(schedule) => schedule.gpu_time_limit(context),
            Self::Runtime(schedule) => schedule.gpu_time_limit(context),
            Self::Variable(_) => None,
        }
    }

    /// The share of the GPU that is the app's.
    pub fn gpu_share(&self, period: Span) -> f64 {
        if let Self::Runtime(schedule) = self { schedule.gpu_share(period) } else { 1.0 }
    }

    /// Whether frames are taken as early as the host allows, to measure the period.
    pub fn is_probing(&self) -> bool {
        match self {
            Self::Deadline(schedule) => schedule.is_probing(),
            Self::Feedback(schedule) => schedule.is_probing(),
            Self::Runtime(_) | Self::Variable(_) => false,
        }
    }

    /// Whether the host made the frame's end wait, so that its length is no cost of ours.
    pub fn blocks_end(&self, record: &FrameRecord) -> bool {
        matches!(self, Self::Runtime(schedule) if schedule.blocks_end(record))
    }

    /// A frame is ready for the compositor: presented, and finished by the GPU as far as that is reported.
    pub fn finished(&mut self, record: &FrameRecord, flight: &Flight, period: Span) {
        match self {
            Self::Deadline(_) => {}
            Self::Feedback(schedule) => schedule.finished(record, flight, period),
            Self::Runtime(schedule) => schedule.finished(record, flight),
            Self::Variable(schedule) => schedule.finished(record, period),
        }
    }

    pub fn shown(&mut self, record: &FrameRecord, period: Span) {
        match self {
            Self::Feedback(schedule) => schedule.shown(record, period),
            Self::Variable(schedule) => schedule.shown(record, period),
            Self::Deadline(_) | Self::Runtime(_) => {}
        }
    }

    pub fn metrics(&mut self, now: Instant, metrics: RuntimeMetrics) {
        if let Self::Runtime(schedule) = self {
            schedule.metrics(now, metrics);
        }
    }
}
