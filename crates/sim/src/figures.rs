//! The figures by which policies are compared.

use hdrhistogram::Histogram;
use steadyframe_core::{FrameRecord, Span, Stats};

use crate::compositor::DEADLINE;
use crate::removal::merged;
use crate::timeline::second;
use crate::{Compositor, Display, Fault, Scenario};

/// A frame shown further than this from its posed time is misposed.
const MISPOSED: Span = Span::from_millis(2);

/// The results of a simulated run. All but `stats` are over drawn frames that were shown, with pauses left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Figures {
    /// The ledger, the hops, the uneven steps and the rest.
    pub stats: Stats,
    /// Shown frames a second while the headset is worn.
    pub fps: f64,
    /// Their mean share of the full resolution.
    pub pixels: Option<f64>,
    /// The median age of the head's pose when shown, beyond the least possible: the compositor's time and the GPU's.
    pub stale: Option<Span>,
    /// Frames shown more than 2 ms from their posed time.
    pub misposed: u64,
    /// The rule that was broken, which ended the run.
    pub fault: Option<Fault>,
}

/// Adds records up to [`Figures`], in memory that does not grow with the run.
#[derive(Debug)]
pub struct Tally {
    stats: Stats,
    worn: Span,
    least_age: Span,
    pixels: f64,
    misposed: u64,
    /// In microseconds, with the least age added back so that none is negative.
    ages: Option<Histogram<u64>>,
}

impl Tally {
    /// An empty tally for a run of `scenario`.
    pub fn new(scenario: &Scenario) -> Self {
        let end = second(scenario.seconds);
        let removed: Span =
            merged(&scenario.removals).iter().map(|(from, to, _)| *to.min(&end) - *from.min(&end)).sum();
        let least_age = match scenario.display {
            Display::Visionos => DEADLINE,
            _ => Compositor::new(scenario).latency(),
        };
        let (worn, ages) = (Span::from_secs_f64(scenario.seconds) - removed, Histogram::new(4).ok());
        Self { stats: Stats::default(), worn, least_age, pixels: 0.0, misposed: 0, ages }
    }

    /// Counts the next frame.
    pub fn add(&mut self, record: &FrameRecord) {
        self.stats.add(record);
        let Some(shown) = record.shown else { return };
        self.pixels += f64::from(record.pixels.unwrap_or(0.0));
        self.misposed += u64::from((shown - record.tick.posed).abs() > MISPOSED);
        if let (Some(ages), Some(age), Some(gpu)) = (&mut self.ages, record.pose_age(), record.gpu_time()) {
            // It grows as needed, so this cannot fail.
            let _ = ages.record((age - gpu).to_duration().as_micros() as u64);
        }
    }

    /// The figures.
    pub fn finish(self, fault: Option<Fault>) -> Figures {
        let shown = self.stats.pose_age.count() as f64;
        let median = self.ages.filter(|ages| !ages.is_empty()).map(|ages| ages.value_at_quantile(0.5).cast_signed());
        Figures {
            fps: if self.worn > Span::ZERO { shown / self.worn.as_secs_f64() } else { 0.0 },
            pixels: (shown > 0.0).then(|| self.pixels / shown),
            stale: median.map(|micros| Span::from_micros(micros) - self.least_age),
            misposed: self.misposed,
            stats: self.stats,
            fault,
        }
    }
}
