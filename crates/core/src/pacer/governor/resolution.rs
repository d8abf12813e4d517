//! Dynamic resolution. The share of the pixels falls at once, rises slowly, and rests inside a dead band.

use super::{GPU_CLOCK_RESPONSE, Limits, SURGE};
use crate::pacer::load::LoadModel;
use crate::{Instant, Span};

/// The most that the share rises in a second. Faster is seen as pumping, and slower wastes seconds of sharpness.
const RISE: f64 = 0.25;
/// The most that the schedule's limit rises in a second, as a share of the slot.
const LIMIT_RISE: f64 = 0.02;
/// A limit that the floor misses by this factor is not worth any pixels.
const OUT_OF_REACH: f64 = 1.5;
/// The load may be this far above and below its aim before the pixels move. In a narrower band, noise moves them.
const BAND_ABOVE: f64 = 0.022;
const BAND_BELOW: f64 = 0.017;
/// After a change of the pixels by more than this, the cost may differ from its forecast.
const JUMP: f64 = 0.08;

#[derive(Clone, Debug)]
pub struct Resolution {
    pixels: f64,
    /// The GPU's time that they were last sized for.
    budget: Span,
    is_rising: bool,
    jumped_at: Option<Instant>,
    /// The lowest recent limit of the schedule, and the slot that it was for.
    limit: Option<(Span, Span)>,
}

impl Default for Resolution {
    fn default() -> Self {
        Self { pixels: 1.0, budget: Span::ZERO, is_rising: false, jumped_at: None, limit: None }
    }
}

impl Resolution {
    pub fn pixels(&self) -> f64 {
        self.pixels
    }

    pub fn budget(&self) -> Span {
        self.budget
    }

    pub fn is_settling(&self, now: Instant) -> bool {
        self.jumped_at.is_some_and(|at| now - at < GPU_CLOCK_RESPONSE)
    }

    pub fn confine(&mut self, floor: f64) {
        self.pixels = self.pixels.max(floor);
    }

    /// Sizes the pixels for a frame every `slot`.
    pub fn review(&mut self, load: &LoadModel, limits: &Limits, slot: Span, is_opening: bool, now: Instant) {
        // While the CPU sets the pace, fewer pixels gain nothing.
        let interval = slot.max(load.cpu.usual());
        let at_floor = load.gpu.usual().mul_f64(load.pixel_cost.scale(limits.floor));
        let reachable = limits.gpu_time.filter(|limit| limit.mul_f64(OUT_OF_REACH) > at_floor);
        let budget = interval.mul_f64(limits.gpu_aim(&load.gpu)).min(self.steady_limit(reachable, slot));
        let excess = |cost: Span| cost.ratio(budget) * load.pixel_cost.scale(self.pixels) - 1.0;
        let fitting = |cost: Span| load.pixel_cost.pixels_for(budget.ratio(cost));
        let (recent, level) = (load.gpu.expected(), limits.gpu_level(&load.gpu));
        let level_at_least = level - load.gpu.standard_error();

        self.is_rising = excess(level) < if self.is_rising { 0.0 } else { -BAND_BELOW };
        let pixels = if excess(recent) > SURGE {
            fitting(recent.max(level))
        } else if excess(level_at_least) > BAND_ABOVE || (self.is_rising && is_opening) {
            fitting(level)
        } else if self.is_rising {
            let risen = self.pixels + RISE * interval.as_secs_f64();
            self.is_rising = risen < fitting(level);
            risen.min(fitting(level))
        } else {
            self.pixels
        };
        let pixels = pixels.max(limits.floor).min(1.0);
        if (pixels - self.pixels).abs() > JUMP {
            self.jumped_at = Some(now);
        }
        (self.pixels, self.budget) = (pixels, budget);
    }

    /// The schedule's limit moves with each peak of the noise. Following it down at once and up slowly avoids pumping.
    fn steady_limit(&mut self, limit: Option<Span>, slot: Span) -> Span {
        let known = self.limit.filter(|(_, known_slot)| (*known_slot - slot).abs() < slot / 10);
        let relaxed = known.map(|(known, _)| known + slot.mul_f64(LIMIT_RISE * slot.as_secs_f64()));
        self.limit = limit.map(|limit| limit.min(slot)).into_iter().chain(relaxed).min().map(|limit| (limit, slot));
        self.limit.map_or(Span::MAX, |(limit, _)| if limit < slot { limit } else { Span::MAX })
    }
}
