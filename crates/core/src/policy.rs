//! The seam between the loop and whatever paces it.

use crate::{FrameRecord, HostTraits, Instant, Offer, Reading, RuntimeMetrics, RuntimeTraits, Span};

/// Decides when frames are taken, which refresh they aim for, and how many pixels they get.
///
/// [`Pacer`](crate::Pacer) is the one to use; the trait lets the simulator run others on the same loop. A policy never
/// reads a clock, sleeps or prints.
pub trait Policy {
    /// Called with the host's traits, before the first frame from it.
    fn connect(&mut self, _host: HostTraits) {}

    /// Called with what is known of the runtime, right after [`connect`](Self::connect), if the host owns the wait.
    fn connect_runtime(&mut self, _runtime: RuntimeTraits) {}

    /// When to ask the host for the next frame. It is asked again at that instant, with what has been learnt since.
    fn next_take(&mut self, now: Instant) -> NextTake;

    /// The fewest refreshes that the next frame may follow the last one by. It is 1 while the refresh is being measured,
    /// whatever the cadence: a platform that enforced more would pass two refreshes off as one.
    fn held_cadence(&self) -> u32 {
        1
    }

    /// The plan for a frame that has just been taken.
    fn plan(&mut self, frame: &Situation) -> Plan;

    /// A drawn frame was submitted and presented. Its record has the CPU's times.
    fn submitted(&mut self, _record: &FrameRecord) {}

    /// A planned frame was ended with no picture.
    fn undrawn(&mut self, _record: &FrameRecord) {}

    /// The GPU has ended a frame. Its record has the GPU's times.
    fn measured(&mut self, _record: &FrameRecord) {}

    /// The platform has said when a measured frame was shown.
    fn shown(&mut self, _record: &FrameRecord) {}

    /// The runtime's own counters have been read.
    fn metrics(&mut self, _now: Instant, _metrics: RuntimeMetrics) {}

    /// The run of frames was interrupted. Costs from right before and after do not represent the load.
    fn interrupted(&mut self) {}

    /// How much other work fits before the next frame.
    fn spare(&self, _now: Instant) -> Span {
        Span::ZERO
    }

    /// Other work of about that length was sent to the GPU.
    fn spent(&mut self, _now: Instant, _work: Span) {}
}

/// When to take the next frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NextTake {
    /// Not before this. An instant that has passed means as soon as the host allows.
    pub at: Instant,
    /// The refreshes that are meant to lie between the last frame and the next.
    pub cadence: u32,
}

/// What is known of a frame when it is taken.
#[derive(Clone, Copy, Debug)]
pub struct Situation {
    /// Its number.
    pub frame: u64,
    /// The present instant.
    pub now: Instant,
    /// The host's times, raw.
    pub offer: Offer,
    /// The clock's view of them.
    pub reading: Reading,
}

/// What to do with one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Plan {
    /// How long after its prediction the frame is meant to be shown: whole refreshes, unless the refresh is variable.
    pub landing: Span,
    /// When to read the head and submit. `None` is as soon as the frame is encoded.
    pub latch_at: Option<Instant>,
    /// The wait and the head's reading come before the encode, as in an engine with no late latch.
    pub latch_before_encode: bool,
    /// When to present the submitted frame, so that it cannot be shown early. `None` is right after the submit.
    pub present_at: Option<Instant>,
    /// The share of the full resolution's pixels.
    pub pixels: f32,
}

impl Default for Plan {
    fn default() -> Self {
        Self { landing: Span::ZERO, latch_at: None, latch_before_encode: false, present_at: None, pixels: 1.0 }
    }
}
