//! A sliding-window maximum of a cost and of its forecast error, in buckets of one second.

use crate::{Instant, Span};

/// The seconds that a peak is remembered. A spike in one frame of 200 then nearly always has a second one in the
/// window; a longer window keeps the latency after the cause has gone.
const WINDOW: usize = 16;
/// The seconds for which a peak that has come only once is guarded against.
const RECENT: usize = 5;

#[derive(Clone, Copy, Debug, Default)]
struct Bucket {
    /// How far a sample was above its forecast, as a share of the forecast.
    error: f64,
    cost: Span,
    /// How far a sample was above the usual cost.
    excess: Span,
}

#[derive(Clone, Debug, Default)]
pub struct Peaks {
    /// The newest first.
    buckets: [Bucket; WINDOW],
    newest_ends: Instant,
}

impl Peaks {
    pub fn add(&mut self, now: Instant, cost: Span, usual: Span, error: f64) {
        // After a gap only one bucket is dropped, so a pause forgets nothing.
        if now >= self.newest_ends {
            self.newest_ends = now + Span::from_secs(1);
            self.buckets.rotate_right(1);
            self.buckets[0] = Bucket::default();
        }
        let newest = &mut self.buckets[0];
        *newest = Bucket {
            error: newest.error.max(error),
            cost: newest.cost.max(cost),
            excess: newest.excess.max(cost - usual),
        };
    }

    /// The largest error of the last few seconds.
    pub fn recent_error(&self) -> f64 {
        self.buckets[..RECENT].iter().map(|bucket| bucket.error).fold(0.0, f64::max)
    }

    /// The largest error that was reached in so many different seconds.
    pub fn error_in(&self, seconds: usize) -> f64 {
        let mut errors = self.buckets.map(|bucket| bucket.error);
        *errors.select_nth_unstable_by(WINDOW - seconds, f64::total_cmp).1
    }

    /// The same for the excess over the usual cost.
    pub fn excess_in(&self, seconds: usize) -> Span {
        *self.buckets.map(|bucket| bucket.excess).select_nth_unstable(WINDOW - seconds).1
    }

    pub fn highest_cost(&self) -> Span {
        self.buckets.iter().map(|bucket| bucket.cost).max().unwrap_or_default()
    }

    pub fn scale_costs(&mut self, factor: f64) {
        for bucket in &mut self.buckets {
            (bucket.cost, bucket.excess) = (bucket.cost.mul_f64(factor), bucket.excess.mul_f64(factor));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One sample a second for `seconds`, with errors at the given seconds.
    fn after(seconds: i64, errors: &[(i64, f64)]) -> Peaks {
        let mut peaks = Peaks::default();
        for second in 0..seconds {
            let error = errors.iter().find(|(at, _)| *at == second).map_or(0.0, |(_, error)| *error);
            peaks.add(Instant::ZERO + Span::from_secs(second), Span::from_millis(1), Span::ZERO, error);
        }
        peaks
    }

    #[test]
    fn one_peak_is_recent_for_a_while_and_never_recurring() {
        let (soon, later) = (after(3, &[(1, 0.8)]), after(9, &[(1, 0.8)]));
        assert_eq!((soon.recent_error(), soon.error_in(2), later.recent_error()), (0.8, 0.0, 0.0));
    }

    #[test]
    fn the_smaller_of_two_peaks_recurs_until_one_leaves_the_window() {
        let errors = [(1, 0.8), (9, 0.5)];
        assert_eq!((after(16, &errors).error_in(2), after(19, &errors).error_in(2)), (0.5, 0.0));
    }
}
