//! All that is known of one frame. It feeds the pacer, the statistics, the logs and the trace.

use crate::{ClockInput, HOP, Instant, PassTimes, Span, Tick};

/// How a frame ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    /// Its picture was submitted.
    Drawn,
    /// It was ended with no picture.
    #[default]
    Undrawn,
    /// The host cancelled it.
    Cancelled,
}

impl Outcome {
    /// The word for it in a trace.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Drawn => "drawn",
            Self::Undrawn => "undrawn",
            Self::Cancelled => "cancelled",
        }
    }
}

/// One frame's timestamps. `None` means unknown, or that the frame never got there.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct FrameRecord {
    /// The count of frames taken, from 1.
    pub frame: u64,
    /// The clock's raw inputs.
    pub input: ClockInput,
    /// How much later than the host's prediction the pacer posed the frame.
    pub landing: Span,
    /// The clock's results.
    pub tick: Tick,
    /// The host's deadline, which belongs to the prediction. See [`FrameRecord::overrun`].
    pub deadline: Option<Instant>,
    /// The host's prediction at the submit.
    pub final_predicted: Option<Instant>,
    /// How it ended.
    pub outcome: Outcome,
    /// The loop asked the host for it. A runtime that owns the wait blocks from here to `taken`.
    pub asked: Option<Instant>,
    /// Taken from the host.
    pub taken: Instant,
    /// The end of the update.
    pub updated: Option<Instant>,
    /// The end of the encode.
    pub encoded: Option<Instant>,
    /// The head's pose was read.
    pub latch: Option<Instant>,
    /// Handed to the GPU.
    pub submit: Option<Instant>,
    /// The host returned from the frame's end: the present, or `xrEndFrame`.
    pub end: Option<Instant>,
    /// The GPU began it.
    pub gpu_start: Option<Instant>,
    /// The GPU ended it.
    pub gpu_end: Option<Instant>,
    /// Each pass's length.
    pub passes: PassTimes,
    /// The share of the full resolution's pixels, if it was drawn.
    pub pixels: Option<f32>,
    /// When it first reached the display.
    pub shown: Option<Instant>,
    /// The host said that it never reached the display.
    pub is_dropped: bool,
    /// The first refresh that it was probably ready for, where the host gives no shown times.
    pub estimated_shown: Option<Instant>,
}

impl FrameRecord {
    /// A prediction that moves by more than this before the submit counts as revised. Predictions jitter by a tenth
    /// of a millisecond, which a lower bound would count; at 1 m/s a higher one hides errors that can be seen.
    pub const REVISION: Span = Span::from_micros(500);

    /// Whether the host changed its prediction after the frame was posed.
    pub fn is_revised(&self) -> bool {
        self.final_predicted
            .zip(self.input.predicted)
            .is_some_and(|(last, first)| (last - first).abs() > Self::REVISION)
    }

    /// How long after the deadline of the refresh that it was posed for the GPU ended. Negative if it was in time.
    pub fn overrun(&self) -> Option<Span> {
        Some(self.gpu_end? - (self.deadline? + self.landing))
    }

    /// When the compositor could first use it: once it was presented and the GPU had finished it.
    pub fn ready(&self) -> Option<Instant> {
        self.gpu_end.max(self.end).max(self.submit)
    }

    /// Whether it was drawn and then not first shown at the refresh that it was posed for: late, early or never.
    /// Without a shown time it goes by [`estimated_shown`](Self::estimated_shown).
    pub fn is_missed(&self) -> Option<bool> {
        if self.is_dropped {
            return Some(true);
        }
        let period = self.tick.period.filter(|_| !self.input.variable_refresh);
        Some(is_another_refresh(self.shown.or(self.estimated_shown)? - self.tick.posed, period))
    }

    /// The length of the GPU's work.
    pub fn gpu_time(&self) -> Option<Span> {
        Some(self.gpu_end? - self.gpu_start?)
    }

    /// The length of the update and the encode.
    pub fn cpu_time(&self) -> Option<Span> {
        Some(self.encoded? - self.taken)
    }

    /// How old the head's pose was when the frame was shown.
    pub fn pose_age(&self) -> Option<Span> {
        Some(self.shown? - self.latch?)
    }
}

/// Whether a frame that is shown `error` after its posed time is on another refresh. `period` is `None` on a display with
/// no fixed refreshes, where any error that could make a hop counts.
pub fn is_another_refresh(error: Span, period: Option<Span>) -> bool {
    error.abs() > period.map_or(HOP, |period| period / 2)
}
