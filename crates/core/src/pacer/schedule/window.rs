//! The window in which a frame has to be ready to be shown at the refresh that it is posed for.
//!
//! Most hosts do not hold a frame beyond its prediction, so a landed frame is also wrong if it is ready a period too
//! soon. The window ends at the deadline. Its start is uncertain, because compositors take frames for a while past
//! their deadline and none says for how long.

use super::Context;
use crate::{Instant, Span};

/// With an unknown slack, frames aim for this share of a period before the deadline. That is right for any slack up to
/// the rest of the period.
const CERTAIN: f64 = 0.3;
/// A held present is put this far into the window where the thread has time, which also covers a longer slack.
const HOLD_DEPTH: f64 = 2.0 / 3.0;

#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// From the deadline to the refresh.
    pub latency: Span,
    /// A frame that is ready less than this long before the deadline is too late for the refresh before.
    pub length: Span,
    /// Frames are shown in order, one in each refresh, so one that follows another cannot be early.
    pub queues: bool,
}

impl Window {
    pub fn with_unknown_slack(latency: Span, period: Span) -> Self {
        Self { latency, length: period.mul_f64(CERTAIN), queues: false }
    }

    /// Whether the swapchain's queue holds each frame, which takes a frame in every refresh.
    pub fn is_queued(&self, context: &Context) -> bool {
        self.queues && context.cadence() == 1
    }

    /// Whether the latch alone can put frames inside, so that none is early.
    pub fn fits_noise(&self, context: &Context) -> bool {
        let after_latch = context.forecast.after_latch;
        after_latch.needed + after_latch.shortfall <= self.length
    }

    /// The margin for a landed frame that nothing holds. Noise that is wider than the window is centred on it.
    pub fn margin(&self, context: &Context) -> Span {
        let after_latch = context.after_latch();
        (self.length - after_latch.shortfall).max(self.length / 2).min(after_latch.wanted)
    }

    /// When to present a frame that is due at `due`, if the thread can wait that long.
    pub fn hold(&self, due: Instant) -> Instant {
        due - self.length.mul_f64(1.0 - HOLD_DEPTH)
    }
}
