//! Infers a runtime's deadline from the instants at which it wakes the app.
//!
//! An adaptive runtime wakes the app at `display time - compositor's time - margin - average frame time`. We measure the
//! same frames, so subtracting our own moving average from the lead leaves the part that is constant. A runtime with a
//! fixed wake-up gives each frame one period.

use super::{RuntimeTraits, WakeUp};
use crate::Span;

/// The frames behind our copy of the runtime's moving average. With another length the two differ only while the
/// frame time changes.
const AVERAGE: i64 = 5;
/// The wake-ups after which the runtime's first guess has left its average, if that is twice as long as ours.
const SETTLING: u32 = 40;
/// A runtime may not count all of a frame that takes this many periods, so its wake-ups then say nothing of the deadline.
const LONG_FRAME: i64 = 3;
/// A settled estimate moves by this part of an error, and errors are clipped, since a late wake-up is an outlier.
const SMOOTHING: i64 = 16;
const CLIP: Span = Span::from_micros(500);
/// A thread that is always late for a fixed wake-up has come close to it after this many takes at odd instants.
const LATE_TAKES: u32 = 16;
/// A wait that returns sooner than this has not slept, so it says nothing of when the runtime wanted the frame.
const NO_SLEEP: Span = Span::from_micros(300);
/// Stands in for a margin that is not published. It is the smallest that is.
const ASSUMED_MARGIN: Span = Span::from_micros(1500);

/// One return of the runtime's wait.
#[derive(Clone, Copy, Debug)]
pub struct Wake {
    /// How long it blocked, if that is known.
    pub waited: Option<Span>,
    /// From then to the predicted display time.
    pub lead: Span,
    pub period: Span,
}

#[derive(Clone, Debug, Default)]
pub struct WakeModel {
    traits: RuntimeTraits,
    /// From the wake-up to a finished frame, as the runtime averages it. `None` after a pause.
    average: Option<Span>,
    /// The lead less that average: the compositor's time and the margin.
    reserve: Option<Span>,
    /// The waits that have blocked.
    wake_ups: u32,
    /// The waits in a row that have not.
    late_takes: u32,
    /// The lead of a wake-up that is on time, on a runtime with a fixed one.
    fixed_lead: Span,
    /// The takes that are left until that lead is trusted. A wait that blocks confirms it at once.
    unconfirmed: u32,
    period: Span,
    correlation: Correlation,
}

impl WakeModel {
    pub fn new(traits: RuntimeTraits) -> Self {
        Self { traits, ..Self::default() }
    }

    /// A frame was finished this long after its wake-up.
    pub fn frame_took(&mut self, length: Span) {
        if let Some(average) = &mut self.average {
            *average += (length - *average) / AVERAGE;
        }
    }

    /// Frames have come that we know nothing of, or none for a while.
    pub fn interrupted(&mut self) {
        self.average = None;
    }

    /// Learns from a wake-up, after all frames that were finished before its wait began.
    pub fn woke(&mut self, Wake { waited, lead, period }: Wake) {
        // At the start this assumes that the runtime allows no time for a frame, which puts the deadline too early.
        let average = *self.average.get_or_insert(lead - self.reserve.unwrap_or(lead));
        let has_slept = waited.is_none_or(|waited| waited > NO_SLEEP);
        self.late_takes = if has_slept { 0 } else { self.late_takes.saturating_add(1) };
        let is_telling = self.traits.averages_long_frames || average < period * LONG_FRAME;
        if has_slept && is_telling {
            self.wake_ups = self.wake_ups.saturating_add(1);
            // Before that, the two averages are on their way from different first guesses.
            if self.wake_ups > SETTLING {
                self.correlation.add(average, lead);
            }
        }
        // A runtime that does not make us wait has left at least the compositor's time, but perhaps no margin.
        let seen = lead - average + if has_slept { Span::ZERO } else { self.margin() };
        self.reserve = Some(match self.reserve {
            Some(known) if !is_telling || (!has_slept && seen >= known) => known,
            Some(known) if self.is_settled() => smoothed(known, seen),
            _ => seen,
        });
        self.learn_fixed_lead(lead, period, has_slept);
    }

    fn learn_fixed_lead(&mut self, lead: Span, period: Span, has_slept: bool) {
        // A take can be up to a period late, and never early.
        let is_possible = (-period / 4..period + period / 4).contains(&(self.fixed_lead - lead));
        if !is_possible || (std::mem::replace(&mut self.period, period) - period).abs() > period / 20 {
            (self.fixed_lead, self.unconfirmed, self.period) = (lead, LATE_TAKES, period);
        }
        self.fixed_lead = match (has_slept, self.unconfirmed) {
            (true, 0) => smoothed(self.fixed_lead, lead),
            (true, _) => lead,
            (false, _) => self.fixed_lead.max(lead),
        };
        self.unconfirmed = if has_slept { 0 } else { self.unconfirmed.saturating_sub(1) };
    }

    /// Whether the wake-up follows the app's frame time. An unknown runtime is trusted until it shows otherwise.
    pub fn is_adaptive(&self) -> bool {
        match self.traits.wake_up {
            // An adaptive runtime makes a late app wait for a later refresh. A fixed one hands over the frame at once.
            WakeUp::Unknown => !self.correlation.is_absent() && self.late_takes < LATE_TAKES,
            known => known != WakeUp::Fixed,
        }
    }

    /// Whether enough wake-ups have been seen for [`latency`](Self::latency) to be trusted.
    pub fn is_settled(&self) -> bool {
        if self.is_adaptive() { self.wake_ups >= SETTLING } else { self.period > Span::ZERO && self.unconfirmed == 0 }
    }

    /// How long before the deadline an adaptive runtime means an average frame to be finished.
    pub fn margin(&self) -> Span {
        match self.traits.wake_up {
            WakeUp::Adaptive { margin: Some(margin) } => margin,
            _ => ASSUMED_MARGIN,
        }
    }

    /// From the deadline to the display.
    pub fn latency(&self) -> Span {
        let latency = if self.is_adaptive() {
            self.reserve.unwrap_or_default() - self.margin()
        } else {
            self.fixed_lead - self.period
        };
        latency.max(Span::ZERO)
    }
}

fn smoothed(known: Span, seen: Span) -> Span {
    known + (seen - known).clamp(-CLIP, CLIP) / SMOOTHING
}

/// A running regression of the lead on the average frame time. Its slope is near 1 on an adaptive runtime, and 0 on
/// one with a fixed wake-up.
#[derive(Clone, Copy, Debug, Default)]
struct Correlation {
    means: Option<(Span, Span)>,
    /// Decaying sums of products of the deviations from those means, in square milliseconds.
    covariance: f64,
    variance: f64,
    lead_variance: f64,
    samples: f64,
}

impl Correlation {
    /// The frames behind the means, and behind the sums.
    const MEANS: i64 = 32;
    const SUMS: f64 = 2000.0;
    /// A verdict takes this many samples, and a slope that is this many standard errors below the least.
    const LEAST_SAMPLES: f64 = 10.0;
    const CONFIDENCE: f64 = 3.0;
    /// A runtime that averages over many more frames than we do still shows a slope above this.
    const LEAST_SLOPE: f64 = 0.2;

    fn add(&mut self, frame_time: Span, lead: Span) {
        let (mean_time, mean_lead) = self.means.get_or_insert((frame_time, lead));
        let (time_error, lead_error) = (frame_time - *mean_time, lead - *mean_lead);
        *mean_time += time_error / Self::MEANS;
        *mean_lead += lead_error / Self::MEANS;
        let (x, y) = (time_error.as_millis_f64(), lead_error.as_millis_f64());
        self.covariance += x * y - self.covariance / Self::SUMS;
        self.variance += x * x - self.variance / Self::SUMS;
        self.lead_variance += y * y - self.lead_variance / Self::SUMS;
        self.samples += 1.0 - self.samples / Self::SUMS;
    }

    fn is_absent(&self) -> bool {
        let standard_error = (self.lead_variance / self.samples / self.variance).sqrt();
        let slope = self.covariance / self.variance;
        self.samples >= Self::LEAST_SAMPLES && slope.abs() + Self::CONFIDENCE * standard_error < Self::LEAST_SLOPE
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PERIOD: Span = Span::from_millis(10);

    /// Feeds frames of 3 to 7 ms. `lead` gives each wake-up's distance from the display, from the runtime's average.
    fn after(traits: RuntimeTraits, frames: i64, lead: impl Fn(Span) -> Span) -> WakeModel {
        let (mut model, mut average) = (WakeModel::new(traits), Span::from_millis(3));
        for frame in 0..frames {
            let length = Span::from_millis(3 + frame * 3 % 5);
            model.woke(Wake { waited: Some(Span::from_millis(1)), lead: lead(average), period: PERIOD });
            model.frame_took(length);
            average += (length - average) / 8;
        }
        model
    }

    #[test]
    fn an_adaptive_runtimes_deadline_is_found_though_it_averages_over_more_frames() {
        let lead = |average| average + Span::from_micros(1800) + Span::from_millis(12);
        let error = |frames| after(RuntimeTraits::MONADO, frames, lead).latency() - Span::from_millis(12);
        assert!((1..SETTLING.into()).all(|frames| error(frames) > -Span::from_micros(600)));
        assert!(error(200).abs() < Span::from_micros(100), "{}", error(200));
    }

    #[test]
    fn an_unknown_runtime_shows_which_kind_it_is() {
        assert!(after(RuntimeTraits::UNKNOWN, 100, |average| average + Span::from_millis(9)).is_adaptive());
        let fixed = after(RuntimeTraits::UNKNOWN, 60, |_| Span::from_millis(25));
        assert!(!fixed.is_adaptive());
        assert_eq!(fixed.latency(), Span::from_millis(15));
    }
}
