//! Takes frames as early as the host allows while the period is in doubt, since paced takes can hide a new rate.

use super::grid::{Grid, guard};
use super::{Context, Placement};
use crate::{Instant, Situation, Span};

#[derive(Clone, Debug, Default)]
pub struct PeriodProbe {
    frames_left: u32,
    was_off_grid: bool,
    period: Span,
}

impl PeriodProbe {
    /// The clock needs three equal spacings to accept a new rate.
    const FRAMES: u32 = 3;
    /// A period that moves by more than this share is another display's, or another rate.
    const NEW_RATE: f64 = 0.05;

    pub fn is_active(&self) -> bool {
        self.frames_left > 0
    }

    /// Looks at a frame's prediction, and passes its lead on to `grid`.
    pub fn watch(&mut self, context: &Context, frame: &Situation, grid: &mut Grid) {
        let (period, reading) = (context.period, frame.reading);
        let is_same_rate = (std::mem::replace(&mut self.period, period).ratio(period) - 1.0).abs() < Self::NEW_RATE;
        let ahead = reading.predicted - frame.now;
        // A late take shortens the lead by less than a period. More than that means shorter refreshes.
        let has_shrunk = is_same_rate && grid.lead() - ahead > period + period / 4 + reading.jitter * 2;
        let was_off_grid = std::mem::replace(&mut self.was_off_grid, !reading.on_grid);
        let is_in_doubt = match frame.offer.display_period {
            Some(_) => was_off_grid && !reading.on_grid,
            None => !reading.on_grid || has_shrunk,
        };
        self.frames_left = match reading.period {
            None => 1,
            Some(_) if is_in_doubt => Self::FRAMES,
            Some(_) if is_same_rate => self.frames_left.saturating_sub(1),
            Some(_) => 0,
        };
        grid.note_take(ahead, period, is_same_rate);
    }

    /// A probe waits for nothing. Its landing is counted in a doubtful period, so it gets one only for a clear need.
    pub fn place(context: &Context, predicted: Instant, latency: Span) -> Placement {
        let tolerance = guard(context.period) * 2;
        let after_last = context.last.map(|last| last.placement.posed + tolerance);
        let shown = after_last.unwrap_or(predicted).max(context.soonest_ready() + latency - tolerance);
        let posed = predicted + context.period * (shown - predicted).whole_above(context.period);
        Placement::at_once(posed, posed - latency)
    }
}
