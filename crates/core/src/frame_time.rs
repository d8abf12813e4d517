//! The one value that a frame hands to everything that moves.

use crate::{Instant, Span};

/// Where a frame's time came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum TimeSource {
    /// A compositor or a display link predicted it.
    #[default]
    Predicted,
    /// It is locked to the refreshes or presented times that the display reported.
    Feedback,
    /// It is a guess from when the frame was taken, which the clock always snaps to the refresh grid.
    Estimated,
}

impl TimeSource {
    /// The word for it in a trace.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Predicted => "predicted",
            Self::Feedback => "feedback",
            Self::Estimated => "estimated",
        }
    }
}

/// When a frame will be shown. Pose everything for this, never for wall-clock time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FrameTime {
    /// The instant that objects and head are posed for, on the host's timeline. It does not go back, short of a
    /// break in that timeline.
    pub presentation: Instant,
    /// The game time since the frame before: zero on the first frame, and on the first after a pause or a break.
    pub delta: Span,
    /// The sum of all deltas. It stands still across a pause, so animations are sampled at it.
    pub game_time: Span,
    /// One refresh of the display, as far as it is known.
    pub period: Span,
    /// The refreshes lost since the frame before, beyond the cadence (the intended refreshes per frame).
    pub skipped: u32,
    /// The count of frames taken, from 1.
    pub index: u64,
    /// Where the time came from.
    pub source: TimeSource,
}
