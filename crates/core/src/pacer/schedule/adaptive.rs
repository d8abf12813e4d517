//! Keeps a margin on a runtime whose wake-up follows the app's average frame time.
//!
//! Such a runtime leaves a fixed margin, so a frame that takes much longer than the average is late. The margin cannot be
//! widened by waking sooner, but the average can be raised: if quick frames wait until a slow one would have been done,
//! the runtime wakes the app early enough for the slow ones. Waiting before the latch covers the CPU's noise and costs
//! the head's pose nothing. Holding the present covers the GPU's.

use super::{Context, Placement};
use crate::pacer::load::Cost;
use crate::{Instant, Span};

/// The share of the runtime's margin that is left unused while the average is being raised. The rest is what raises it.
const RAISING_MARGIN: f64 = 0.5;
/// The share of the runtime's margin that a latch may leave for the GPU's noise. The rest is what raises the average.
const MOST_FOR_GPU: f64 = 0.8;
/// The deviations that a wait for the CPU's noise adds to the room that it needs.
const CPU_PADDING: f64 = 0.3;
/// Pixels are given up only for noise of this many times the margin, since an unpublished margin is assumed at its least.
const PIXEL_TOLERANCE: f64 = 1.4;

/// What a runtime with this `margin` allows, for the forecast in `context`.
#[derive(Clone, Copy)]
pub struct Room<'a> {
    pub context: &'a Context,
    pub margin: Span,
    /// From the wake-up to the latest latch or present that leaves the thread in time for the next.
    pub longest_wait: Span,
}

impl Room<'_> {
    /// The waits for a frame that is due at `due`. A calm load gets none.
    pub fn aim(&self, posed: Instant, due: Instant) -> Placement {
        let Context { now, mut forecast, .. } = *self.context;
        // Room for one past spike on the thread would put every frame close to the deadline while the average rises.
        let Cost { needed, wanted, deviation, .. } = forecast.before_latch;
        forecast.before_latch.wanted = wanted.min(needed + deviation.mul_f64(CPU_PADDING));
        let (cpu, gpu) = (forecast.before_latch, forecast.after_latch);
        let mut placement = Placement { margin: self.margin, ..Placement::at_once(posed, due) };
        let whole = forecast.whole();
        if whole.wanted <= self.margin {
            return placement;
        }
        let mut until_latch = cpu.expected + cpu.wanted - self.margin_left_by(gpu.wanted);
        let until_present = (whole.expected + whole.wanted - self.margin).min(self.longest_wait);
        if gpu.wanted > self.margin && until_present > whole.expected {
            let last_safe = due - self.margin.mul_f64(RAISING_MARGIN) - forecast.handover;
            placement.present_at = Some((now + until_present).min(last_safe));
            placement.margin = gpu.wanted.min(until_present + self.margin - whole.expected);
            until_latch = until_present + self.margin - placement.margin - gpu.expected;
        }
        let kept = if placement.present_at.is_some() {
            placement.margin
        } else {
            gpu.wanted.min(self.margin.mul_f64(MOST_FOR_GPU))
        };
        placement.latch_at = Some((now + until_latch.min(self.longest_wait)).min(due - kept - gpu.expected));
        placement
    }

    /// The room that frames need beyond what waiting can give. A landing here ages the head's pose by a whole period, which
    /// rare spikes on the thread are not worth. `scale` widens the need, for hysteresis.
    pub fn lack(&self, scale: f64) -> Span {
        let forecast = self.context.forecast;
        let needed = |cost: Cost| cost.often_needed.mul_f64(scale);
        let (cpu, gpu, whole) = (forecast.before_latch, forecast.after_latch, forecast.whole());
        if needed(whole) <= self.margin {
            Span::ZERO
        } else if needed(gpu) <= self.margin {
            cpu.usual + needed(cpu) - self.margin_left_by(needed(gpu)) - self.longest_wait
        } else {
            whole.usual + needed(whole) - self.margin - self.longest_frame()
        }
    }

    /// The most GPU time whose noise either stays within the runtime's margin, or leaves time to hold the present.
    pub fn gpu_time_limit(&self) -> Span {
        let (forecast, whole) = (self.context.forecast, self.context.forecast.whole());
        let within_margin = forecast.gpu.mul_f64(PIXEL_TOLERANCE * self.margin.ratio(forecast.after_latch.needed));
        within_margin.max(self.longest_frame() + self.margin - whole.needed - (whole.expected - forecast.gpu))
    }

    /// The longest that waiting can make a frame seem to the runtime.
    fn longest_frame(&self) -> Span {
        self.longest_wait + self.context.forecast.handover
    }

    /// What the GPU's noise leaves of the margin for the CPU's. The two add in quadrature.
    fn margin_left_by(&self, gpu_room: Span) -> Span {
        self.margin.mul_f64((1.0 - gpu_room.ratio(self.margin).powi(2)).max(0.0).sqrt())
    }
}
