//! Detects a compositor that repaints on a timer and not at the period that it declares, as nested and headless ones do.
//!
//! Its frames lie on no grid, since each late one delays all that follow. What it has is a least interval.

use std::collections::VecDeque;

use steadyframe_core::{Span, is_period};

/// The spacings that are judged. A shorter interval is followed after a quarter of them; fewer would follow noise.
const KEPT: usize = 32;
/// The spacings that it takes to overrule a declared period. One or two are off by chance when a window opens.
const FEWEST: usize = 3;
/// The spacings from which an interval is kept through slow phases. With fewer, one frame that was reported late would
/// leave too short an interval for good.
const CONFIRMED_AFTER: usize = 8;
/// A spacing agrees with a declared period if it is within this share of a period from a multiple. Displays are exact,
/// and nested compositors are off by a millisecond; higher, and spacings on no grid would pass.
const ON_GRID: f64 = 0.08;

#[derive(Debug, Default)]
pub struct Timer {
    spacings: VecDeque<Span>,
    interval: Option<Span>,
    confirmed: Option<Span>,
}

impl Timer {
    /// Takes the time between two shown frames.
    pub fn push(&mut self, spacing: Span, declared: Span) {
        if self.spacings.len() == KEPT {
            self.spacings.pop_front();
        }
        self.spacings.push_back(spacing);

        // A slow app's spacings may be multiples by chance, so only single periods bring an overruled one back.
        let most = if self.confirmed.is_some() { 1 } else { i64::MAX };
        let agrees = |spacing: &&Span| {
            (**spacing - declared * spacing.whole(declared).clamp(1, most)).abs().ratio(declared) <= ON_GRID
        };
        let total = self.spacings.len();
        if total < FEWEST || self.spacings.iter().filter(agrees).count() * 2 > total {
            (self.interval, self.confirmed) = (None, None);
            return;
        }
        // The lower quartile. A mean would feed on itself: frames that are taken too seldom are shown too seldom.
        let mut sorted = [Span::MAX; KEPT];
        sorted.iter_mut().zip(&self.spacings).for_each(|(slot, spacing)| *slot = *spacing);
        let short = Some(*sorted.select_nth_unstable(total / 4).1).filter(|short| is_period(*short));
        self.interval = short.into_iter().chain(self.confirmed).min();
        self.confirmed = self.interval.filter(|_| total >= CONFIRMED_AFTER);
    }

    /// The least interval between repaints, if the spacings contradict the declared period.
    pub fn interval(&self) -> Option<Span> {
        self.interval
    }
}
