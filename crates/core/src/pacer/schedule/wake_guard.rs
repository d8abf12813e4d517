//! How long before a runtime's next wake-up the thread has to be free.
//!
//! A runtime that is asked after the wake-up which it meant skips a refresh. How close is too close depends on the
//! machine: on its sleeps, on the runtime's calls, and on how far the wake-up moves from frame to frame.

use super::{Context, Planned};
use crate::pacer::load::Forecast;
use crate::{Instant, Span};

/// The guard to start with, as a share of the period. On a runtime that does not hold early frames, waiting is the only
/// way to keep a margin, so the guard is smaller.
const WITH_LANDING: f64 = 0.12;
const WITHOUT_LANDING: f64 = 0.04;
/// Each skip that a wait caused adds this share of a period, and one step is taken back after each quiet spell.
const STEP: f64 = 0.07;
const MOST_STEPS: u8 = 4;
const QUIET_SPELL: Span = Span::from_secs(30);
/// A thread that was free this share of a period later than planned was stalled, so the wait was not to blame.
const MOST_OVERRUN: f64 = 0.12;

#[derive(Clone, Copy, Debug, Default)]
pub struct WakeGuard {
    steps: u8,
    changed: Instant,
}

impl WakeGuard {
    pub fn get(&self, period: Span, holds_early_frames: bool) -> Span {
        let first = if holds_early_frames { WITH_LANDING } else { WITHOUT_LANDING };
        period.mul_f64(first + STEP * f64::from(self.steps))
    }

    /// Learns from the frame after `last`, which came `spacing` refreshes later.
    pub fn review(&mut self, context: &Context, last: &Planned, spacing: i64) {
        let Forecast { before_latch, handover, .. } = context.forecast;
        let waited_until = last.placement.latch_at.max(last.placement.present_at);
        let is_to_blame = waited_until.is_some_and(|until| {
            until > last.taken + before_latch.usual
                && context.asked < until + handover + context.period.mul_f64(MOST_OVERRUN)
        });
        // A landed frame's end blocks, so its skips say nothing of the others.
        if is_to_blame && spacing > 1 && context.cadence() == 1 && last.placement.posed == last.predicted {
            *self = Self { steps: (self.steps + 1).min(MOST_STEPS), changed: context.now };
        } else if context.now - self.changed > QUIET_SPELL {
            *self = Self { steps: self.steps.saturating_sub(1), changed: context.now };
        }
    }
}
