//! A slew limiter between the fitted grid and the posed time. Each observation moves the fit, and a move is a visible step.

use crate::{Instant, Span};

/// The observations after which the grid is steady enough to be followed slowly.
const SETTLED: usize = 16;
/// A settled grid is approached by one part in so many each frame. More would lag behind a fit that is still improving.
const PREDICTED_PARTS: i64 = 4;
/// The same for wake-ups, where an even step matters more than the phase, which nobody knows.
const WAKE_UP_PARTS: i64 = 64;
/// A move of up to this is made at once. A delta may be 0.05 ms off the period, of which the fit needs the larger part.
const UNSEEN_MOVE: Span = Span::from_micros(15);

#[derive(Clone, Copy, Debug, Default)]
pub struct Smoother {
    last: Option<Instant>,
}

impl Smoother {
    /// The time to use for `refresh`, on a grid that rests on `support` observations.
    pub fn follow(&mut self, refresh: Instant, period: Span, support: usize, is_wake_up: bool) -> Instant {
        let even = self
            .last
            .filter(|_| support > SETTLED)
            .map_or(refresh, |last| last + period * (refresh - last).whole(period));
        let gap = refresh - even;
        let most = (gap.abs() / if is_wake_up { WAKE_UP_PARTS } else { PREDICTED_PARTS }).max(UNSEEN_MOVE);
        *self.last.insert(even + gap.clamp(-most, most))
    }

    pub fn reset(&mut self) {
        self.last = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_settled_grid_is_approached_in_steps_and_a_new_one_at_once() {
        let (mut smoother, period) = (Smoother::default(), Span::from_millis(10));
        let mut follow = |micros, support| {
            let time = smoother.follow(Instant::ZERO + Span::from_micros(micros), period, support, false);
            time.as_nanos() / 1_000
        };
        assert_eq!([follow(0, 32), follow(20_800, 32), follow(30_800, 32)], [0, 20_200, 30_350]);
        assert_eq!(follow(43_000, 6), 43_000);
    }
}
