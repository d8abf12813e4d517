//! Fits the load to the display: dynamic resolution first, a lower frame rate last.

mod cadence;
mod resolution;

use std::ops::RangeInclusive;

use self::cadence::Cadence;
use self::resolution::Resolution;
use super::load::{Estimate, LoadModel};
use super::settings::Reason;
use crate::{Instant, Prefer, Span};

/// A GPU's clock has followed a change of its load after this long. Drivers sample the load every 50 to 100 ms.
pub const GPU_CLOCK_RESPONSE: Span = Span::from_millis(150);
/// The reviews in which the first estimates are followed with no smoothing and no waiting.
const FIRST_REVIEWS: u32 = 8;
/// The last few frames may exceed a limit by this share before it counts, since their average is twice as noisy.
const SURGE: f64 = 0.07;

/// What the governor has to keep to.
#[derive(Clone, Debug)]
pub struct Limits {
    /// One step of the cadence.
    pub period: Span,
    pub cadences: RangeInclusive<u32>,
    /// The least share of the pixels.
    pub floor: f64,
    /// The share of the GPU's time that the compositor and the runtime leave to the app.
    pub gpu_share: f64,
    /// The most GPU time for which the schedule can keep its margin.
    pub gpu_time: Option<Span>,
    /// The GPU's time with every lever at its least, over its time now.
    pub lever_relief: f64,
    pub prefer: Prefer,
}

impl Limits {
    /// The share of a frame's interval to fill on the GPU.
    fn gpu_aim(&self, gpu: &Estimate) -> f64 {
        aim(gpu).min(self.gpu_share)
    }

    /// The GPU's cost at the full resolution to size for. For a swinging load that is its high level.
    fn gpu_level(&self, gpu: &Estimate) -> Span {
        gpu.swing_level().filter(|_| self.prefer == Prefer::Smoothness).unwrap_or_default().max(gpu.mean())
    }
}

/// The utilisation to aim for. As it nears 1, frames queue behind each other, and the sooner the noisier they are.
fn aim(cost: &Estimate) -> f64 {
    const DEVIATIONS: f64 = 2.0;
    const RANGE: RangeInclusive<f64> = 0.7..=0.92;
    (1.0 - DEVIATIONS * cost.noise()).clamp(*RANGE.start(), *RANGE.end())
}

/// The utilisation above which the queue no longer drains. A queue's length grows with the square of the noise.
fn limit(cost: &Estimate) -> f64 {
    const VARIANCES: f64 = 1.0;
    const RANGE: RangeInclusive<f64> = 0.9..=0.98;
    (*RANGE.end() - VARIANCES * cost.noise().powi(2)).max(*RANGE.start())
}

#[derive(Clone, Debug, Default)]
pub struct Governor {
    cadence: Cadence,
    resolution: Resolution,
    reviews: u32,
}

impl Governor {
    pub fn cadence(&self) -> u32 {
        self.cadence.get()
    }

    pub fn pixels(&self) -> f64 {
        self.resolution.pixels()
    }

    /// The GPU's time that a frame may take at the highest rate that anything but the GPU allows. Levers are sized for
    /// it, so that they never hold the rate down.
    pub fn budget_at_best_rate(&self, limits: &Limits) -> Span {
        let best = if self.cadence.is_cpu_bound() { self.cadence() } else { *limits.cadences.start() };
        self.resolution.budget().mul_f64(f64::from(best) / f64::from(self.cadence()))
    }

    /// Whether a recent change may yet move the GPU's cost.
    pub fn is_settling(&self, now: Instant) -> bool {
        self.cadence.is_settling(now) || self.resolution.is_settling(now)
    }

    /// Whether a higher rate has only just been taken, and may not hold.
    pub fn is_on_trial(&self, now: Instant) -> bool {
        self.cadence.is_on_trial(now)
    }

    pub fn reason(&self, now: Instant) -> Reason {
        match self.cadence.get() {
            _ if self.cadence.is_on_trial(now) => Reason::Trial,
            _ if self.cadence.is_cpu_bound() => Reason::CpuBound,
            2.. => Reason::GpuBound,
            _ if self.pixels() < 1.0 => Reason::FewerPixels,
            _ => Reason::Fits,
        }
    }

    /// Keeps within the user's limits, which may just have changed.
    pub fn confine(&mut self, cadences: &RangeInclusive<u32>, floor: f64, now: Instant) {
        self.cadence.confine(cadences, now);
        self.resolution.confine(floor);
    }

    /// Takes the lower rate that a runtime insists on, so that the pixels are sized for it.
    pub fn accept_throttle(&mut self, cadence: u32, now: Instant) {
        self.cadence.accept(cadence, now);
    }

    /// Called once for each frame whose costs were learnt from.
    pub fn review(&mut self, load: &mut LoadModel, limits: &Limits, now: Instant) {
        self.reviews = self.reviews.saturating_add(1);
        let is_opening = self.reviews <= FIRST_REVIEWS;
        self.cadence.review(load, limits, self.resolution.pixels(), is_opening, now);
        if load.gpu.is_known() {
            self.resolution.review(load, limits, limits.period * self.cadence.get().into(), is_opening, now);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Span = Span::from_millis(10);

    /// A governor on a display of 100 Hz, and a GPU of which a fifth does not depend on the pixels.
    #[derive(Default)]
    struct Rig {
        governor: Governor,
        load: LoadModel,
        now: Instant,
        changes: Vec<Instant>,
    }

    impl Rig {
        /// `gpu_ms` gives the cost at the full resolution for a cadence.
        fn run(&mut self, seconds: i64, limits: &Limits, cpu_ms: f64, gpu_ms: impl Fn(u32) -> f64) -> (u32, f64) {
            let end = self.now + Span::from_secs(seconds);
            while self.now < end {
                let (cadence, pixels) = (self.governor.cadence(), self.governor.pixels());
                self.now += PERIOD * cadence.into();
                self.load.cpu.push(Span::from_millis_f64(cpu_ms), PERIOD, self.now);
                let cost = Span::from_millis_f64(gpu_ms(cadence) * (0.2 + 0.8 * pixels));
                self.load.push_gpu(cost, pixels, PERIOD, self.now);
                self.governor.review(&mut self.load, limits, self.now);
                self.changes.extend((self.governor.cadence() != cadence).then_some(self.now));
            }
            (self.governor.cadence(), (self.governor.pixels() * 10.0).round() / 10.0)
        }
    }

    fn limits(floor: f64) -> Limits {
        Limits {
            period: PERIOD,
            cadences: 1..=4,
            floor,
            gpu_share: 1.0,
            gpu_time: None,
            lever_relief: 1.0,
            prefer: Prefer::Smoothness,
        }
    }

    #[test]
    fn pixels_go_first_then_the_rate_and_both_come_back() {
        let (mut rig, limits) = (Rig::default(), limits(0.5));
        assert_eq!(rig.run(3, &limits, 2.0, |_| 12.0), (1, 0.7));
        assert_eq!(rig.run(20, &limits, 2.0, |_| 18.0), (2, 1.0));
        assert_eq!(rig.run(20, &limits, 2.0, |_| 6.0), (1, 1.0));
    }

    #[test]
    fn a_slow_thread_lowers_the_rate_and_keeps_the_pixels() {
        let mut rig = Rig::default();
        assert_eq!(rig.run(3, &limits(0.5), 25.0, |_| 12.0), (3, 1.0));
        assert_eq!(rig.governor.reason(rig.now), Reason::CpuBound);
    }

    #[test]
    fn the_pixels_keep_to_the_gpus_share_and_to_the_schedules_limit() {
        let pixels = |limits| Rig::default().run(3, &limits, 2.0, |_| 9.0).1;
        assert_eq!(pixels(limits(0.1)), 1.0);
        assert_eq!(pixels(Limits { gpu_share: 0.75, ..limits(0.1) }), 0.8);
        assert_eq!(pixels(Limits { gpu_time: Some(Span::from_micros(5400)), ..limits(0.1) }), 0.5);
    }

    #[test]
    fn room_that_a_slower_gpu_clock_hides_is_found_by_a_trial() {
        let (mut rig, limits) = (Rig::default(), limits(1.0));
        rig.run(2, &limits, 2.0, |_| 14.0);
        assert_eq!(rig.run(40, &limits, 2.0, |cadence| if cadence > 1 { 10.5 } else { 8.5 }).0, 1);
    }

    #[test]
    fn failed_trials_back_off() {
        let mut rig = Rig::default();
        rig.run(200, &limits(1.0), 2.0, |cadence| if cadence > 1 { 8.5 } else { 10.5 });
        let trials: Vec<_> = rig.changes.iter().skip(1).step_by(2).collect();
        assert!((2..=5).contains(&trials.len()), "{trials:?}");
        assert!(trials.windows(3).all(|three| *three[2] - *three[1] > *three[1] - *three[0]), "{trials:?}");
    }
}
