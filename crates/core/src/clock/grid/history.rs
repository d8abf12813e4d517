//! The latest observations, on which the grid's hypotheses are tested.

use arrayvec::ArrayVec;

use crate::{Instant, Span};

/// The observations that are kept. Fewer cannot tell a grid from chance at a jitter of 0.3 periods; the search for a
/// period costs their square.
pub const KEPT: usize = 32;

/// What is known of the refreshes between an observation and the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refreshes {
    /// So many were intended. There are more after a skip.
    Intended(u32),
    /// There were so many: the display counted them, or had no frame sooner.
    Counted(u32),
}

impl Refreshes {
    pub(super) fn expected(self) -> i64 {
        let (Self::Intended(count) | Self::Counted(count)) = self;
        count.max(1).into()
    }

    pub(super) fn is_counted(self) -> bool {
        matches!(self, Self::Counted(_))
    }

    /// The refreshes in a spacing of `periods`. It is the expected count for as far as `reach` from it.
    pub(super) fn in_spacing(self, periods: f64, reach: f64) -> i64 {
        if (periods - self.expected() as f64).abs() < reach { self.expected() } else { (periods + 0.5) as i64 }.max(0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Observation {
    pub at: Instant,
    pub refreshes: Refreshes,
}

/// The time between two observations.
#[derive(Clone, Copy, Debug)]
pub struct Spacing {
    pub length: Span,
    pub refreshes: Refreshes,
}

impl Spacing {
    /// The period, if the spacing holds the refreshes that were expected.
    pub fn per_refresh(self) -> Span {
        self.length / self.refreshes.expected()
    }
}

pub fn spacings(observations: &[Observation]) -> impl DoubleEndedIterator<Item = Spacing> + ExactSizeIterator + Clone {
    observations.array_windows().map(|[from, to]| Spacing { length: to.at - from.at, refreshes: to.refreshes })
}

/// Oldest first.
#[derive(Clone, Debug, Default)]
pub struct History(ArrayVec<Observation, KEPT>);

impl History {
    pub fn push(&mut self, observation: Observation) {
        self.keep_last(KEPT - 1);
        self.0.push(observation);
    }

    pub fn keep_last(&mut self, count: usize) {
        self.0.drain(..self.0.len().saturating_sub(count));
    }

    pub fn all(&self) -> &[Observation] {
        &self.0
    }
}

/// Observations with these spacings in milliseconds, each meant to be one refresh.
#[cfg(test)]
pub fn spaced(spacings: impl IntoIterator<Item = f64>) -> Vec<Observation> {
    let times = std::iter::once(0.0).chain(spacings).scan(Instant::ZERO, |at, spacing| {
        *at += Span::from_millis_f64(spacing);
        Some(*at)
    });
    times.map(|at| Observation { at, refreshes: Refreshes::Intended(1) }).collect()
}
