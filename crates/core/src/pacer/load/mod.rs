//! The load model: what the next frame will cost, and how far off that forecast may be.

mod estimate;
mod peaks;
mod pixel_cost;

pub use self::estimate::Estimate;
pub use self::pixel_cost::PixelCost;
use crate::{Instant, Prefer, Span};

/// Wake-ups and drivers vary by this much, however steady the costs are.
const LEAST_MARGIN: Span = Span::from_micros(600);
/// A present that outlasts the GPU by more than this is waiting for the display, which delays no frame.
const LONGEST_PRESENT: Span = Span::from_millis(3);

/// The forecast of one stage of a frame, or of several in a row.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Cost {
    /// The next frame's.
    pub expected: Span,
    /// A slower average, for decisions that should not flip.
    pub usual: Span,
    /// The standard deviation.
    pub deviation: Span,
    /// The room above `expected` that is worth a later landing or fewer pixels.
    pub needed: Span,
    /// The part of `needed` that leaves out rare spikes on the thread.
    pub often_needed: Span,
    /// The room above `expected` to leave when there is time.
    pub wanted: Span,
    /// How far below `expected` a fast frame is.
    pub shortfall: Span,
}

impl Cost {
    /// This stage and then `next`. Their errors are independent, so they add in quadrature.
    pub fn then(self, next: Self) -> Self {
        let both =
            |a: Span, b: Span| Span::from_nanos_f64((a.as_nanos_f64().powi(2) + b.as_nanos_f64().powi(2)).sqrt());
        Self {
            expected: self.expected + next.expected,
            usual: self.usual + next.usual,
            deviation: both(self.deviation, next.deviation),
            needed: both(self.needed, next.needed),
            often_needed: both(self.often_needed, next.often_needed),
            wanted: both(self.wanted, next.wanted),
            shortfall: both(self.shortfall, next.shortfall),
        }
    }

    fn scaled(self, factor: f64) -> Self {
        let [expected, usual, deviation, needed, often_needed, wanted, shortfall] =
            [self.expected, self.usual, self.deviation, self.needed, self.often_needed, self.wanted, self.shortfall]
                .map(|span| span.mul_f64(factor));
        Self { expected, usual, deviation, needed, often_needed, wanted, shortfall }
    }
}

/// The next frame's costs, at its share of the pixels.
#[derive(Clone, Copy, Debug, Default)]
pub struct Forecast {
    /// From the take to the end of the encode.
    pub before_latch: Cost,
    /// From the latch until the compositor can use the frame.
    pub after_latch: Cost,
    /// The GPU's own part of that.
    pub gpu: Span,
    /// The thread's time in the submit and the present.
    pub handover: Span,
    /// Whether any GPU time has been reported.
    pub is_measured: bool,
}

impl Forecast {
    /// From the take until the compositor can use the frame.
    pub fn whole(&self) -> Cost {
        self.before_latch.then(self.after_latch)
    }
}

/// The costs of a frame's stages.
#[derive(Clone, Debug, Default)]
pub struct LoadModel {
    /// The update and the encode.
    pub cpu: Estimate,
    /// The thread's time in the submit and the present.
    pub handover: Estimate,
    /// From the planned latch to the GPU's start: the wake-up, the submit and the driver.
    pub delay: Estimate,
    /// At the full resolution.
    pub gpu: Estimate,
    pub pixel_cost: PixelCost,
}

impl LoadModel {
    /// Learns from a frame's GPU time at a share of the pixels.
    pub fn push_gpu(&mut self, cost: Span, pixels: f64, stall: Span, now: Instant) {
        if let Some(factor) = self.pixel_cost.learn(pixels, cost, self.gpu.expected(), self.gpu.noise()) {
            self.gpu.scale(factor);
        }
        let to_full = self.pixel_cost.scale(pixels).recip();
        self.gpu.push(cost.mul_f64(to_full), stall.mul_f64(to_full), now);
    }

    pub fn gpu_at(&self, pixels: f64) -> Span {
        self.gpu.expected().mul_f64(self.pixel_cost.scale(pixels))
    }

    pub fn forecast(&self, pixels: f64, prefer: Prefer) -> Forecast {
        let gpu = self.gpu.cost(prefer).scaled(self.pixel_cost.scale(pixels));
        // A landing hides a spike on the GPU whole. One on the thread, which any scheduler causes, still skips a refresh.
        let gpu = Cost { often_needed: gpu.needed, ..gpu };
        let (on_gpu, handover) = (self.delay.cost(prefer).then(gpu), self.handover.expected());
        // Without GPU times, the present is the last that is seen of a frame.
        let mut after_latch = if self.gpu.is_known() { on_gpu } else { self.handover.cost(prefer) };
        // A software GPU's present returns after the GPU has ended, and only then does the compositor have the frame.
        let in_present =
            (self.handover.usual().min(handover) - after_latch.expected).clamp(Span::ZERO, LONGEST_PRESENT);
        after_latch.expected += in_present;
        after_latch.usual += in_present;
        after_latch.wanted = after_latch.wanted.max(LEAST_MARGIN);
        Forecast {
            before_latch: self.cpu.cost(prefer),
            after_latch,
            gpu: gpu.expected,
            handover,
            is_measured: self.gpu.is_known(),
        }
    }

    /// Drops the outliers that are still undecided, since the frames after a pause cannot decide them.
    pub fn drop_outliers(&mut self) {
        [&mut self.cpu, &mut self.handover, &mut self.delay, &mut self.gpu]
            .into_iter()
            .for_each(Estimate::drop_outliers);
    }
}
