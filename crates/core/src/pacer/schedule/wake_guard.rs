//! How long before a runtime's next wake-up the thread has to be free.
//!
//! A runtime that is asked after the wake-up which it meant skips a refresh. How close is too close depends on the
//! machine: on its sleeps, on the runtime's calls, and on how far the wake-up moves from frame to frame.

use super::{Context, Planned};
use crate::{Instant, Span};

/// The guard to start with, as a share of the period. Where no landing is possible, waiting is all that there is, so it
/// goes closer.
const WITH_LANDING: f64 = 0.12;
const WITHOUT_LANDING: f64 = 0.04;
/// Each skip that a wait caused adds this share of a period, and one step is taken back after each quiet spell.
const STEP: f64 = 0.07;
const MOST_STEPS: u8 = 4;
const QUIET_SPELL: Span = Span::from_secs(30);
/// A thread that overran its slot by more than this share of a period was stalled, and no guard would have helped.
const STALL: f64 = 0.2;

#[derive(Clone, Copy, Debug, Default)]
pub struct WakeGuard {
    steps: u8,
    changed: Instant,
}

impl WakeGuard {
    pub fn get(&self, period: Span, can_land: bool) -> Span {
        let first = if can_land { WITH_LANDING } else { WITHOUT_LANDING };
        period.mul_f64(first + STEP * f64::from(self.steps))
    }

    /// Learns from the frame after `last`, which came `spacing` refreshes later.
    pub fn review(&mut self, context: &Context, last: &Planned, spacing: i64) {
        let busy_until = last.taken + context.forecast.before_latch.usual;
        let has_waited = last.placement.latch_at.max(last.placement.present_at).is_some_and(|until| until > busy_until);
        let was_stalled = context.asked - last.taken > context.slot + context.period.mul_f64(STALL);
        let has_skipped = spacing > 1 && context.cadence() == 1;
        if has_skipped && has_waited && !was_stalled {
            *self = Self { steps: (self.steps + 1).min(MOST_STEPS), changed: context.now };
        } else if context.now - self.changed > QUIET_SPELL {
            *self = Self { steps: self.steps.saturating_sub(1), changed: context.now };
        }
    }
}
