//! One row of a trace, and the columns that it is stored in.

use steadyframe_core::{ClockInput, FrameRecord, Instant, MAX_PASSES, Outcome, Span, Tick};

/// The version of the format that is written, and the newest that is read. New columns do not change it.
pub const VERSION: u32 = 1;

/// What the first line says before the version.
pub(crate) const SIGNATURE: &str = "steadyframe trace version";

/// The columns before the passes', in the order in which they are written.
pub(crate) const COLUMNS: [&str; 33] = [
    "frame",
    "predicted_ns",
    "reported_period_ns",
    "display_period_ns",
    "source",
    "variable_refresh",
    "resumed",
    "cadence",
    "earliest",
    "landing_ns",
    "posed_ns",
    "delta_ns",
    "period_ns",
    "skipped",
    "break",
    "rejected",
    "deadline_ns",
    "final_predicted_ns",
    "taken_ns",
    "updated_ns",
    "encoded_ns",
    "latch_ns",
    "submit_ns",
    "gpu_start_ns",
    "gpu_end_ns",
    "pixels",
    "shown_ns",
    "asked_ns",
    "end_ns",
    "estimated_shown_ns",
    "estimated_missed",
    "head_posed_ns",
    "hands_posed_ns",
];

/// The column after the passes'. It holds a word, so a row that was cut anywhere cannot pass for a whole one.
pub(crate) const LAST_COLUMN: &str = "outcome";

/// A [`FrameRecord`] as a file has it. `None` is an empty cell or a missing column: unknown.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(missing_docs, reason = "the fields are those of `FrameRecord` and `Tick`")]
pub struct Row {
    pub frame: u64,
    pub input: ClockInput,
    pub landing: Span,
    pub posed: Option<Instant>,
    pub delta: Option<Span>,
    pub period: Option<Span>,
    pub skipped: Option<u32>,
    pub is_break: bool,
    pub rejected: bool,
    pub deadline: Option<Instant>,
    pub final_predicted: Option<Instant>,
    pub taken: Option<Instant>,
    pub updated: Option<Instant>,
    pub encoded: Option<Instant>,
    pub latch: Option<Instant>,
    pub submit: Option<Instant>,
    pub gpu_start: Option<Instant>,
    pub gpu_end: Option<Instant>,
    pub pixels: Option<f32>,
    pub shown: Option<Instant>,
    pub asked: Option<Instant>,
    pub end: Option<Instant>,
    pub estimated_shown: Option<Instant>,
    /// What [`FrameRecord::is_missed`] makes of `estimated_shown`.
    pub estimated_missed: Option<bool>,
    /// The instant that a recorded program located the head for. Our own loop always uses `posed`, and leaves it empty.
    pub head_posed: Option<Instant>,
    /// The same for the hands.
    pub hands_posed: Option<Instant>,
    /// In the order of the trace's pass names.
    pub passes: [Option<Span>; MAX_PASSES],
    pub outcome: Option<Outcome>,
}

impl Row {
    /// The row of `record` in a trace with columns for `passes`.
    pub fn new(record: &FrameRecord, passes: &[String]) -> Self {
        let mut row = Self {
            frame: record.frame,
            input: record.input,
            landing: record.landing,
            deadline: record.deadline,
            final_predicted: record.final_predicted,
            taken: Some(record.taken),
            updated: record.updated,
            encoded: record.encoded,
            latch: record.latch,
            submit: record.submit,
            gpu_start: record.gpu_start,
            gpu_end: record.gpu_end,
            pixels: record.pixels,
            shown: record.shown,
            asked: record.asked,
            end: record.end,
            estimated_shown: record.estimated_shown,
            estimated_missed: record.estimated_shown.and(record.is_missed()),
            outcome: Some(record.outcome),
            ..Self::default()
        };
        row.set_tick(&record.tick);
        for (cell, column) in row.passes.iter_mut().zip(passes) {
            let lengths = record.passes.iter().filter(|(name, _)| name == column).map(|(_, length)| *length);
            *cell = lengths.reduce(|sum, length| sum + length);
        }
        row
    }

    /// The record that the row stands for, without its passes. `None` if it lacks its take or its posed time.
    pub fn to_record(&self) -> Option<FrameRecord> {
        let tick = Tick {
            posed: self.posed?,
            delta: self.delta.unwrap_or_default(),
            period: self.period.or(self.input.display_period),
            skipped: self.skipped.unwrap_or(0),
            is_break: self.is_break,
            rejected: self.rejected,
            ..Tick::default()
        };
        Some(FrameRecord {
            frame: self.frame,
            input: self.input,
            landing: self.landing,
            tick,
            deadline: self.deadline,
            final_predicted: self.final_predicted,
            outcome: self.outcome.unwrap_or_default(),
            asked: self.asked,
            taken: self.taken?,
            updated: self.updated,
            encoded: self.encoded,
            latch: self.latch,
            submit: self.submit,
            end: self.end,
            gpu_start: self.gpu_start,
            gpu_end: self.gpu_end,
            pixels: self.pixels,
            shown: self.shown,
            estimated_shown: self.estimated_shown,
            ..FrameRecord::default()
        })
    }

    /// Fills the columns that the clock makes.
    pub fn set_tick(&mut self, tick: &Tick) {
        self.posed = Some(tick.posed);
        self.delta = Some(tick.delta);
        self.period = tick.period;
        self.skipped = Some(tick.skipped);
        self.is_break = tick.is_break;
        self.rejected = tick.rejected;
    }
}
