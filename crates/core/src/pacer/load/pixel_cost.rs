//! Learns the share of the GPU's time that fewer pixels do not save, with a scalar Kalman filter.

use crate::Span;

/// The first guess at that share, and its standard deviation. It is a fifth for a frame that is bound by shading, and
/// two thirds were measured on a GPU whose clears are slow.
const FIRST_FIXED: f64 = 0.2;
const FIRST_DEVIATION: f64 = 0.3;
/// With a higher share, a small change of the load would swing the pixels across their whole range.
const MOST_FIXED: f64 = 0.85;
/// Only a sudden change of at least this many pixels is a measurement. During a slow one, the load drifts too.
const JUMP: f64 = 0.12;
/// The frames after a jump that are compared with the cost before it. Later ones may run on another GPU clock.
const SAMPLES: u32 = 3;
/// The samples behind the cost before a jump. They are few, because a step in that cost is what causes a jump.
const SAMPLES_BEFORE: f64 = 2.0;
/// The process noise: scenes change, so after about a minute the share is as uncertain as at first.
const DRIFT: f64 = 2e-5;

/// A cost of `fixed + (1 - fixed) × pixels` times that at the full resolution.
#[derive(Clone, Copy, Debug)]
pub struct PixelCost {
    fixed: Belief,
    last_pixels: f64,
    jump: Option<Jump>,
}

#[derive(Clone, Copy, Debug)]
struct Belief {
    share: f64,
    variance: f64,
}

#[derive(Clone, Copy, Debug)]
struct Jump {
    pixels_before: f64,
    cost_before: Span,
    belief_before: Belief,
    sum_since: Span,
    samples_since: u32,
}

impl Default for PixelCost {
    fn default() -> Self {
        Self { fixed: Belief { share: FIRST_FIXED, variance: FIRST_DEVIATION.powi(2) }, last_pixels: 1.0, jump: None }
    }
}

fn scale(fixed: f64, pixels: f64) -> f64 {
    fixed + (1.0 - fixed) * pixels
}

impl PixelCost {
    /// The time at a share of the pixels, over the time at all of them.
    pub fn scale(&self, pixels: f64) -> f64 {
        scale(self.fixed.share, pixels)
    }

    /// The share of the pixels that has that scale.
    pub fn pixels_for(&self, scale: f64) -> f64 {
        (scale - self.fixed.share) / (1.0 - self.fixed.share)
    }

    /// The lowest scale that going from `pixels` to `floor` could plausibly give.
    pub fn best_scale(&self, pixels: f64, floor: f64) -> f64 {
        let hopeful = (self.fixed.share - self.fixed.variance.sqrt()).max(0.0);
        self.scale(pixels) * scale(hopeful, floor) / scale(hopeful, pixels)
    }

    /// Learns from a frame's `cost`, given what was `expected` at the full resolution and the `noise` as a share. If
    /// that changes the expectation, it gives the factor.
    pub fn learn(&mut self, pixels: f64, cost: Span, expected: Span, noise: f64) -> Option<f64> {
        self.fixed.variance = (self.fixed.variance + DRIFT).min(FIRST_DEVIATION.powi(2));
        let last = std::mem::replace(&mut self.last_pixels, pixels);
        if (pixels - last).abs() >= JUMP && expected > Span::ZERO {
            self.jump = Some(Jump {
                pixels_before: last,
                cost_before: expected.mul_f64(self.scale(last)),
                belief_before: self.fixed,
                sum_since: Span::ZERO,
                samples_since: 0,
            });
        }
        self.jump.take_if(|jump| jump.samples_since == SAMPLES || (jump.pixels_before - pixels).abs() < JUMP);
        let jump = self.jump.as_mut()?;
        jump.sum_since += cost;
        jump.samples_since += 1;
        let Jump { pixels_before, cost_before, belief_before: before, sum_since, samples_since } = *jump;

        let saved = 1.0 - (sum_since / samples_since.into()).ratio(cost_before);
        let slope = saved / (pixels_before - pixels);
        let measured = 1.0 - slope / (1.0 + slope.max(0.0) * (1.0 - pixels_before));
        let error =
            (noise / (pixels_before - pixels)).powi(2) * (f64::from(samples_since).recip() + SAMPLES_BEFORE.recip());
        let gain = before.variance / (before.variance + error);
        let scale_before = self.scale(pixels_before);
        self.fixed = Belief {
            share: (before.share + gain * (measured - before.share)).clamp(0.0, MOST_FIXED),
            variance: before.variance * (1.0 - gain),
        };
        Some(scale_before / self.scale(pixels_before))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_jump_shows_the_fixed_share_and_a_slow_change_does_not() {
        let (mut model, ms) = (PixelCost::default(), Span::from_millis);
        for step in 1..=20 {
            model.learn(1.0 - 0.01 * f64::from(step), ms(10), ms(10), 0.01);
        }
        assert_eq!(model.scale(0.0), FIRST_FIXED);

        let mut model = PixelCost::default();
        assert_eq!(model.learn(0.5, ms(12), ms(15), 0.01), Some(1.0));
        assert!((model.scale(0.0) - 0.6).abs() < 0.01 && (model.pixels_for(0.8) - 0.5).abs() < 0.01);
    }
}
