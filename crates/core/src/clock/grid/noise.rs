//! Exponentially weighted moving averages (EWMA) of how far observations lie from the grid.

use crate::Span;

/// The observations in the long averages, and in the short ones.
const LONG: f64 = 128.0;
const SHORT: f64 = 8.0;
/// No times are taken to be steadier than this, so that a chance agreement of a few proves nothing.
pub const LEAST_JITTER: Span = Span::from_micros(20);
/// A residual of more standard deviations is an outlier, and counts as only so many (Huber's rule).
const OUTLIER: f64 = 4.0;
/// The short average's standard deviation, over the long one's, at which the grid is in doubt. A grid of the wrong rate
/// gives 1.7 at a jitter of 0.3 periods. A false alarm costs only a search.
const SURGE: f64 = 1.4;
/// The long mean, in standard deviations, at which the grid has drifted. That is 4.5 of the mean's own.
const BIAS: f64 = 0.28;
/// The Durbin-Watson statistic is 2 for independent noise, and near 0 for times that wander off together.
const INDEPENDENT: f64 = 0.8;

/// Squares are in nanoseconds squared.
#[derive(Clone, Copy, Debug, Default)]
pub struct Noise {
    count: f64,
    mean: f64,
    square: f64,
    recent_square: f64,
    /// Of the difference between one residual and the next.
    step_square: f64,
    last: f64,
}

impl Noise {
    /// Starts from a fit's residuals, oldest first, and its robust standard deviation.
    pub fn of(residuals: impl IntoIterator<Item = Span>, jitter: Span) -> Self {
        let mut noise = Self::default();
        residuals.into_iter().for_each(|residual| noise.add(clip(residual, jitter)));
        Self { mean: 0.0, recent_square: noise.square, ..noise }
    }

    /// Takes a residual, and gives it back clipped.
    pub fn push(&mut self, residual: Span) -> Span {
        let clipped = clip(residual, self.jitter());
        self.add(clipped);
        clipped
    }

    /// The standard deviation.
    pub fn jitter(&self) -> Span {
        Span::from_nanos_f64(self.square.sqrt())
    }

    /// The residuals do not look like the same noise about the right grid.
    pub fn suggests_a_change(&self) -> bool {
        self.has_surged() || (self.jitter() > LEAST_JITTER && !self.is_independent())
    }

    /// The latest residuals are larger than they were.
    fn has_surged(&self) -> bool {
        self.recent_square > SURGE * SURGE * self.square.max(LEAST_JITTER.as_nanos_f64().powi(2))
    }

    /// Whether the residuals have kept to one side for long. Each time counts once.
    pub fn take_bias(&mut self) -> bool {
        let is_biased = self.mean.abs() > BIAS * self.square.sqrt();
        if is_biased {
            self.mean = 0.0;
        }
        is_biased
    }

    /// Each time has an error of its own, so the grid is a better guess than the time itself.
    pub fn is_independent(&self) -> bool {
        self.step_square > INDEPENDENT * self.square
    }

    fn add(&mut self, residual: Span) {
        let residual = residual.as_nanos_f64();
        self.count = (self.count + 1.0).min(LONG);
        self.mean += (residual - self.mean) / LONG;
        self.square += (residual.powi(2) - self.square) / self.count;
        self.recent_square += (residual.powi(2) - self.recent_square) / SHORT;
        self.step_square += ((residual - self.last).powi(2) - self.step_square) / self.count;
        self.last = residual;
    }
}

/// The furthest that a time with this `jitter` lies from its refresh.
pub fn outlier_limit(jitter: Span) -> Span {
    jitter.max(LEAST_JITTER).mul_f64(OUTLIER)
}

fn clip(residual: Span, jitter: Span) -> Span {
    residual.clamp(-outlier_limit(jitter), outlier_limit(jitter))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MILLISECOND: Span = Span::from_millis(1);

    fn settled() -> Noise {
        Noise::of([MILLISECOND, -MILLISECOND].repeat(64), MILLISECOND)
    }

    #[test]
    fn an_outlier_is_clipped_and_raises_a_doubt() {
        let mut noise = settled();
        assert!(noise.is_independent() && !noise.has_surged() && noise.jitter() == MILLISECOND);
        assert_eq!(noise.push(MILLISECOND * 500), MILLISECOND * 4);
        assert!(noise.has_surged() && noise.jitter() < MILLISECOND.mul_f64(1.1));
    }

    #[test]
    fn residuals_on_one_side_are_a_bias_and_not_independent() {
        let mut noise = settled();
        (0..300).for_each(|_| _ = noise.push(MILLISECOND));
        assert!(!noise.is_independent() && noise.take_bias() && !noise.take_bias());
    }
}
