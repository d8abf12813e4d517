//! Recursive least squares with exponential forgetting: a line through the times of refreshes over their numbers.

use crate::{Instant, Span};

/// The observations that the line averages over. At 1,024, jitter of 4 ms either way leaves 0.1 ms in the phase.
const MEMORY: f64 = 1024.0;

/// The slope is the period, and the height is the phase. The sums are Welford's, taken from the latest observation, so
/// they stay small. In them x is in refreshes and y in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
pub struct Line {
    origin: Instant,
    weight: f64,
    mean_x: f64,
    mean_y: f64,
    sum_xx: f64,
    sum_xy: f64,
}

impl Line {
    /// Adds a time that lies `refreshes` after the last one.
    pub fn push(&mut self, at: Instant, refreshes: i64) {
        let (dx, dy) = if self.weight > 0.0 {
            (refreshes as f64 - self.mean_x, (at - self.origin).as_nanos_f64() - self.mean_y)
        } else {
            (0.0, 0.0)
        };
        let kept = 1.0 - 1.0 / MEMORY;
        self.weight = self.weight * kept + 1.0;
        let old_share = 1.0 - 1.0 / self.weight;
        (self.origin, self.mean_x, self.mean_y) = (at, -dx * old_share, -dy * old_share);
        self.sum_xx = self.sum_xx * kept + dx * dx * old_share;
        self.sum_xy = self.sum_xy * kept + dx * dy * old_share;
    }

    /// The fitted period, once there are two refreshes.
    pub fn slope(&self) -> Option<Span> {
        (self.sum_xx > 0.0).then(|| Span::from_nanos_f64(self.sum_xy / self.sum_xx))
    }

    /// The standard error of the slope, for times whose standard deviation is `jitter`.
    pub fn slope_error(&self, jitter: Span) -> Span {
        jitter.mul_f64(self.sum_xx.sqrt().recip())
    }

    /// The latest refresh, on the best line that has a slope of `period`.
    pub fn latest(&self, period: Span) -> Instant {
        self.origin + Span::from_nanos_f64(self.mean_y - self.mean_x * period.as_nanos_f64())
    }

    /// Forgets the phase, and keeps the evidence for the slope.
    pub fn forget_phase(&mut self) {
        self.weight = 0.0;
    }

    /// Leaves the line where it is, with the weight of at most so many observations, so that new ones move it sooner.
    pub fn loosen(&mut self, observations: f64, period: Span) {
        let share = (observations / self.weight).min(1.0);
        let moved = self.mean_x * (1.0 - share);
        (self.mean_x, self.mean_y) = (self.mean_x - moved, self.mean_y - moved * period.as_nanos_f64());
        self.weight *= share;
        // The sum of squares of n evenly spaced numbers is n³/12.
        let share = (observations.powi(3) / 12.0 / self.sum_xx).min(1.0);
        (self.sum_xx, self.sum_xy) = (self.sum_xx * share, self.sum_xy * share);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Span = Span::from_millis(10);

    fn at(micros: i64) -> Instant {
        Instant::ZERO + Span::from_secs(1_000_000) + Span::from_micros(micros)
    }

    #[test]
    fn exact_times_give_their_line_across_skips_and_a_new_phase() {
        let mut line = Line::default();
        [(0, 0), (10_000, 1), (40_000, 3)].into_iter().for_each(|(time, count)| line.push(at(time), count));
        assert_eq!((line.slope(), line.latest(PERIOD)), (Some(PERIOD), at(40_000)));
        line.forget_phase();
        line.push(at(53_000), 1);
        assert_eq!((line.slope(), line.latest(PERIOD)), (Some(PERIOD), at(53_000)));
    }

    #[test]
    fn jitter_averages_out_and_a_loosened_line_stays_in_place_but_follows_sooner() {
        let mut line = Line::default();
        (0..2_000).for_each(|n| line.push(at(n * 10_000 + if n % 2 == 0 { 3_000 } else { -3_000 }), 1));
        assert!((line.latest(PERIOD) - at(19_990_000)).abs() < Span::from_micros(5));
        let mut loose = line;
        loose.loosen(9.0, PERIOD);
        assert_eq!((loose.slope(), loose.latest(PERIOD)), (line.slope(), line.latest(PERIOD)));
        loose.push(at(20_001_000), 1);
        assert!((loose.latest(PERIOD) - at(20_000_100)).abs() < Span::from_micros(5));
    }
}
