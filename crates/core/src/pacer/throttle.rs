//! Notices a host that keeps giving frames at a lower rate than the pacer's. It is a leaky bucket of the time so lost.

use crate::Span;

/// A runtime's throttle lags the load, so it gets this long to lift after the pixels have fallen.
const PATIENCE: Span = Span::from_secs(2);
/// A frame at the pacer's rate takes back this share of its time, so a throttle that comes and goes counts too.
const LEAK: f64 = 0.5;
/// A longer step is a stall, and no rate.
const LONGEST: i64 = 8;

#[derive(Clone, Copy, Debug, Default)]
pub struct ThrottleWatch {
    slow_for: Span,
    /// The fewest refreshes to a slow frame, while there are any in the bucket.
    least: Option<u32>,
}

impl ThrottleWatch {
    /// Takes the refreshes since the last frame, and gives the cadence that the host insists on, if there is one.
    pub fn observe(&mut self, spacing: i64, cadence: u32, period: Span) -> Option<u32> {
        let spacing = spacing.clamp(0, LONGEST) as u32;
        let step = period * spacing.into();
        if spacing > cadence {
            self.slow_for += step;
            self.least = Some(self.least.filter(|least| *least > cadence).map_or(spacing, |least| least.min(spacing)));
        } else {
            self.slow_for = (self.slow_for - step.mul_f64(LEAK)).max(Span::ZERO);
            self.least.take_if(|_| self.slow_for == Span::ZERO);
        }
        if self.slow_for > PATIENCE { std::mem::take(self).least } else { None }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first verdict on a pattern of steps that repeats, and the frames that it took.
    fn verdict(steps: &[i64]) -> Option<(usize, u32)> {
        let mut watch = ThrottleWatch::default();
        let mut frames = steps.iter().cycle().take(2000).enumerate();
        frames.find_map(|(frame, step)| Some((frame, watch.observe(*step, 1, Span::from_millis(10))?)))
    }

    #[test]
    fn a_steady_or_frequent_throttle_is_accepted_and_rare_skips_are_not() {
        assert_eq!(verdict(&[2]), Some((100, 2)));
        assert!(matches!(verdict(&[3, 2, 2, 1, 1, 1, 1]), Some((200..=300, 2))));
        assert_eq!(verdict(&[2, 1, 1, 1, 1, 1, 1]), None);
    }
}
