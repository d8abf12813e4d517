//! Forecasts one cost: an exponentially weighted moving average (EWMA), with outlier rejection and step detection.
//!
//! An outlier is a spike if the next sample is usual again, and a step if it is not. A step moves the average at once.
//! A spike leaves the average alone, and widens the spread instead.

use arrayvec::ArrayVec;

use super::Cost;
use super::peaks::Peaks;
use crate::{Instant, Prefer, Span};

/// The samples behind the forecast. With fewer its own noise eats the margin, and with more it trails a ramp.
const FAST: u32 = 8;
/// The samples behind the average that sizes the pixels. With fewer the resolution flutters.
const SLOW: u32 = 32;
/// The samples behind the variance. A margin is several deviations, so an error in it counts several times.
const VARIANCE: u32 = 256;
/// The noise that is assumed at first, as a share of the cost, and how many samples that guess is worth.
const FIRST_NOISE: f64 = 0.06;
const FIRST_NOISE_WEIGHT: u32 = 6;
/// A sample this many deviations off is an outlier. At three, ordinary noise would give one in 400 frames.
const OUTLIER: f64 = 4.0;
/// This many outliers in 16 samples are noise that was underrated. A step up and back gives four to six.
const MOST_OUTLIERS: u32 = 7;
/// The samples that may replace the first.
const FIRST_FRAMES: u32 = 5;
/// Timers and wake-ups vary by this much, so no smaller error is an outlier.
const RESOLUTION: Span = Span::from_micros(250);
/// Noise is kept as a share of the cost. A cost below this is mostly the scheduler's jitter, which does not scale.
const LEAST_UNIT: Span = Span::from_millis(1);
/// The deviations that a frame needs, and those that it gets when there is time. Normal noise passes the first in one
/// frame of 400, and the second about once a minute.
const NEEDED: f64 = 2.8;
const WANTED: f64 = 3.45;
/// Even noise ends at 1.7 deviations, and no noise needs less room than this.
const BOUNDED: f64 = 2.0;
/// A peak is expected again if it came in this many of the last 16 seconds.
const RECURRING: usize = 2;
/// A peak is frequent if it came in this many of the last 16 seconds: a spike in about one frame of 250.
const FREQUENT: usize = 5;
/// The deviations that are added to a peak, since the next one may be a little higher.
const PEAK_PADDING: f64 = 0.3;
/// A long tail is guarded against up to this multiple of the peaks that were seen.
const TAIL_LIMIT: f64 = 1.5;
/// A load swings if it steps up twice within this time, and is expected to for as long again.
const SWING_MEMORY: Span = Span::from_secs(12);

#[derive(Clone, Debug, Default)]
pub struct Estimate {
    fast: Span,
    slow: Span,
    /// The samples since the last step.
    samples: u32,
    /// Of the error as a share of the cost.
    variance: f64,
    variance_samples: u32,
    has_dropped_guess: bool,
    /// Outliers in a row on one side, which may be spikes or a step.
    outliers: ArrayVec<Span, 3>,
    /// A bit for each of the last 16 samples, set for an outlier.
    outlier_history: u16,
    /// All samples so far.
    pushes: u32,
    /// What spikes add to the mean.
    spike_load: Span,
    peaks: Peaks,
    last_step_up: Option<StepUp>,
}

#[derive(Clone, Copy, Debug)]
struct StepUp {
    at: Instant,
    /// The level that it led to.
    level: Span,
    recurs: bool,
}

impl Estimate {
    /// Learns from a sample. One that is over by more than `stall` adds no margin, since none could hide the next.
    pub fn push(&mut self, sample: Span, stall: Span, now: Instant) {
        let error = sample - self.fast;
        let is_outlier = error.abs() > self.deviation().mul_f64(OUTLIER).max(RESOLUTION);
        self.pushes = self.pushes.saturating_add(1);
        // A first frame fills caches and builds pipelines, so a much cheaper one soon after replaces it.
        let replaces_first = is_outlier && error < Span::ZERO && self.pushes <= FIRST_FRAMES;
        if !self.is_known() || replaces_first {
            let (variance, variance_samples, pushes) = (FIRST_NOISE * FIRST_NOISE, FIRST_NOISE_WEIGHT, self.pushes);
            *self =
                Self { fast: sample, slow: sample, samples: 1, variance, variance_samples, pushes, ..Self::default() };
            return;
        }
        self.outlier_history = self.outlier_history << 1 | u16::from(is_outlier);
        let is_noise = is_outlier && error < stall && self.outlier_history.count_ones() >= MOST_OUTLIERS;
        if is_noise {
            self.variance_samples = self.variance_samples.min(FAST);
        }
        let is_usual = !is_outlier || is_noise;
        self.spike_load -= self.spike_load / VARIANCE.into();
        self.last_step_up.take_if(|step| now - step.at > SWING_MEMORY);
        if self.outliers.first().is_some_and(|first| is_usual || (*first > self.fast) != (error > Span::ZERO)) {
            self.count_outliers_as_spikes(stall);
        }
        // Two spikes in a row do happen, so where spikes of this size are known a step takes three samples.
        let step_length = if error > Span::ZERO && self.is_like_known_spike(error) { 3 } else { 2 };
        if error < stall {
            self.peaks.add(now, sample, self.slow, error.ratio(self.unit()));
        }
        if is_usual {
            self.average_in(sample);
        } else {
            self.outliers.push(sample);
            if self.outliers.len() >= step_length {
                self.step(now);
            }
        }
    }

    /// The next frame's cost and its spread.
    pub fn cost(&self, prefer: Prefer) -> Cost {
        let deviation = self.deviation();
        let (mut needed, mut wanted) = (deviation.mul_f64(NEEDED), deviation.mul_f64(WANTED));
        let mut often_needed = needed;
        if prefer == Prefer::Smoothness {
            let recurring = self.peak_in(RECURRING);
            let recent = self.peak(self.peaks.recent_error(), self.peaks.highest_cost());
            if self.samples > VARIANCE {
                // Enough has been seen to go by the peaks. Noise with a hard bound needs fewer deviations.
                needed = deviation.mul_f64(BOUNDED);
                wanted = wanted.min(recurring.max(needed) + deviation.mul_f64(WANTED - NEEDED));
            }
            // Costs are skewed: they can double, and cannot fall below zero. This is a log-normal's tail.
            let (peak, tail) = (recurring.max(recent), self.unit().mul_f64((WANTED * self.noise()).exp_m1()));
            let has_tail = peak > deviation.mul_f64(NEEDED);
            often_needed = needed.max(self.peak_in(FREQUENT));
            needed = needed.max(recurring);
            wanted = wanted.max(if has_tail { tail.clamp(peak, peak.mul_f64(TAIL_LIMIT)) } else { peak });
        }
        let shortfall = self.fast.mul_f64(-(-NEEDED * self.noise()).exp_m1());
        Cost { expected: self.fast, usual: self.slow, deviation, needed, often_needed, wanted, shortfall }
    }

    pub fn is_known(&self) -> bool {
        self.samples > 0
    }

    /// The next frame's cost.
    pub fn expected(&self) -> Span {
        self.fast
    }

    /// The usual cost, without spikes.
    pub fn usual(&self) -> Span {
        self.slow
    }

    /// The mean cost, with spikes.
    pub fn mean(&self) -> Span {
        self.slow + self.spike_load
    }

    /// How far chance may have put the mean off, which is far after few samples.
    pub fn standard_error(&self) -> Span {
        self.unit().mul_f64(self.noise() / f64::from(self.samples.clamp(1, 2 * SLOW)).sqrt())
    }

    /// The level that a swinging load keeps coming back to.
    pub fn swing_level(&self) -> Option<Span> {
        self.last_step_up.filter(|step| step.recurs).map(|step| step.level)
    }

    /// The standard deviation as a share of the cost.
    pub fn noise(&self) -> f64 {
        self.variance.sqrt()
    }

    /// Whether enough samples have come since the last step to trust the forecast.
    pub fn is_settled(&self) -> bool {
        self.samples >= FAST && self.outliers.is_empty()
    }

    /// Whether the last sample was too high, and may be the start of a step.
    pub fn may_be_stepping_up(&self) -> bool {
        self.outliers.last().is_some_and(|last| *last > self.fast)
    }

    /// Lets new samples outweigh the old at once, where the cost is known to have changed.
    pub fn restart(&mut self) {
        (self.slow, self.samples) = (self.fast, self.samples.min(2));
    }

    /// Multiplies all that has been learnt.
    pub fn scale(&mut self, factor: f64) {
        let level = self.last_step_up.as_mut().map(|step| &mut step.level);
        for cost in [&mut self.fast, &mut self.slow].into_iter().chain(&mut self.outliers).chain(level) {
            *cost = cost.mul_f64(factor);
        }
        self.peaks.scale_costs(factor);
    }

    /// Drops the outliers that are still undecided.
    pub fn drop_outliers(&mut self) {
        self.outliers.clear();
    }

    fn unit(&self) -> Span {
        self.fast.max(LEAST_UNIT)
    }

    /// The standard deviation of the next error, which includes the forecast's own while it rests on few samples.
    fn deviation(&self) -> Span {
        let own_error = if self.samples < FAST { 1.0 / f64::from(self.samples.max(1)) } else { 0.0 };
        self.unit().mul_f64((self.variance * (1.0 + own_error)).sqrt())
    }

    /// The room for a peak that has come in so many different seconds.
    fn peak_in(&self, seconds: usize) -> Span {
        // Errors include the forecast's own noise, so they are bounded by the costs that were really seen.
        let highest = self.peaks.highest_cost().min(self.slow + self.peaks.excess_in(seconds));
        self.peak(self.peaks.error_in(seconds), highest)
    }

    /// The room that a relative `error` takes now. A load that is already at its `highest` has nowhere to step to.
    fn peak(&self, error: f64, highest: Span) -> Span {
        let room = self.unit().mul_f64(error).min(highest - self.fast);
        room.max(Span::ZERO) + self.deviation().mul_f64(PEAK_PADDING)
    }

    fn is_like_known_spike(&self, error: Span) -> bool {
        self.spike_load > Span::ZERO
            && error.ratio(self.unit()) < TAIL_LIMIT * self.peaks.error_in(RECURRING)
            && self.last_step_up.is_none()
    }

    fn average_in(&mut self, sample: Span) {
        let error = (sample - self.fast).ratio(self.unit());
        self.variance_samples = (self.variance_samples + 1).min(VARIANCE);
        self.variance += (error * error - self.variance) / f64::from(self.variance_samples);
        if self.variance_samples == SLOW && !std::mem::replace(&mut self.has_dropped_guess, true) {
            // Left in, the first guess would take hundreds of samples to fade from a quiet cost.
            let guess = f64::from(FIRST_NOISE_WEIGHT) / f64::from(SLOW);
            self.variance = ((self.variance - guess * FIRST_NOISE * FIRST_NOISE) / (1.0 - guess)).max(0.0);
        }
        self.samples = self.samples.saturating_add(1);
        self.fast += (sample - self.fast) / self.samples.min(FAST).into();
        self.slow += (sample - self.slow) / self.samples.min(SLOW).into();
    }

    fn step(&mut self, now: Instant) {
        // A step may have come in the middle of the first of these frames. Then only the later ones count.
        let (before, last) = (self.fast, self.outliers.last().copied().unwrap_or(self.fast));
        let near = last.max(RESOLUTION).mul_f64(OUTLIER * self.noise().max(FIRST_NOISE));
        self.outliers.retain(|sample| (*sample - last).abs() <= near);
        self.samples = self.outliers.len() as u32;
        self.fast = self.outliers.drain(..).sum::<Span>() / self.samples.into();
        self.slow = self.fast;
        // Steps that follow each other closely are noise that was underrated, so the variance has to learn faster.
        self.variance_samples = self.variance_samples.min(SLOW);
        if self.fast > before {
            self.last_step_up = Some(StepUp { at: now, level: self.fast, recurs: self.last_step_up.is_some() });
        }
    }

    fn count_outliers_as_spikes(&mut self, stall: Span) {
        for sample in std::mem::take(&mut self.outliers) {
            let size = sample - self.fast;
            if size < Span::ZERO {
                self.average_in(self.fast - self.deviation().mul_f64(OUTLIER));
            } else if size < stall {
                self.spike_load += size / VARIANCE.into();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::iter::repeat_n;

    use super::*;

    /// Two seconds of about 6 ms at 100 frames a second, and then `samples`.
    fn after(samples: impl IntoIterator<Item = f64>) -> Estimate {
        let mut estimate = Estimate::default();
        let steady = (0..200).map(|frame| 6.0 + 0.2 * f64::from(frame % 3 - 1));
        for (frame, sample) in (0..).zip(steady.chain(samples)) {
            let now = Instant::ZERO + Span::from_millis(10 * frame);
            estimate.push(Span::from_millis_f64(sample), Span::from_millis(20), now);
        }
        estimate
    }

    fn every_two_seconds(millis: f64, frames: usize, times: usize) -> impl Iterator<Item = f64> {
        repeat_n(repeat_n(millis, frames).chain(repeat_n(6.0, 200 - frames)), times).flatten()
    }

    /// The whole milliseconds that are needed, and that are wanted.
    fn room(estimate: &Estimate, prefer: Prefer) -> (i64, i64) {
        let cost = estimate.cost(prefer);
        (cost.needed.as_millis_f64() as i64, cost.wanted.as_millis_f64() as i64)
    }

    #[test]
    fn one_spike_leaves_the_forecast_and_widens_only_the_optional_margin_for_a_while() {
        let estimate = after([10.1, 6.0]);
        assert!((estimate.expected().as_millis_f64() - 6.0).abs() < 0.1);
        assert_eq!(room(&estimate, Prefer::Smoothness), (0, 4));
        assert_eq!(room(&after([10.1].into_iter().chain([6.0; 700])), Prefer::Smoothness), (0, 0));
    }

    #[test]
    fn recurring_spikes_need_room_unless_latency_is_preferred() {
        let estimate = after(every_two_seconds(10.1, 1, 3));
        assert_eq!((room(&estimate, Prefer::Smoothness), room(&estimate, Prefer::Latency)), ((4, 4), (0, 0)));
    }

    #[test]
    fn a_step_moves_the_forecast_in_two_frames() {
        assert!(after([12.0]).may_be_stepping_up());
        let estimate = after([12.0, 12.0]);
        assert_eq!((estimate.expected(), estimate.swing_level()), (Span::from_millis(12), None));
        assert_eq!(room(&estimate, Prefer::Smoothness), room(&estimate, Prefer::Latency));
    }

    #[test]
    fn a_swinging_load_keeps_room_for_its_high_level() {
        let estimate = after(every_two_seconds(12.0, 100, 2));
        assert_eq!((estimate.expected(), estimate.swing_level()), (Span::from_millis(6), Some(Span::from_millis(12))));
        assert!(room(&estimate, Prefer::Smoothness).0 >= 5);
    }

    #[test]
    fn a_cost_that_jumps_in_every_frame_is_learnt_as_noise_from_the_start_or_after_a_calm() {
        for phase in 0..20 {
            let jumpy = (phase..phase + 40).map(|frame| 1.0 + 8.0 * (f64::from(frame) * 0.618).fract());
            let mut fresh = Estimate::default();
            for sample in jumpy.clone() {
                fresh.push(Span::from_millis_f64(sample), Span::from_millis(20), Instant::ZERO);
            }
            for cost in [fresh, after(jumpy)].map(|estimate| estimate.cost(Prefer::Latency)) {
                assert!(cost.expected + cost.needed > Span::from_millis(9), "{phase}: {cost:?}");
            }
        }
    }

    #[test]
    fn a_stall_changes_nothing() {
        assert_eq!(after([900.0, 6.0]).cost(Prefer::Smoothness), after([6.0]).cost(Prefer::Smoothness));
    }
}
