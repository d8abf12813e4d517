//! One log line for each second that had missed frames, late frames or skips.

use std::fmt;

use crate::{FrameRecord, Instant, Mean, Span, Stats};

/// The passes that a line names.
const HEAVIEST: usize = 3;

#[derive(Default)]
pub struct TroubleLog {
    since: Option<Instant>,
    second: Second,
}

#[derive(Default)]
struct Second {
    stats: Stats,
    overrun: Mean,
    worst: Span,
    spacing: Mean,
    cadence: u32,
    landing: i64,
}

impl TroubleLog {
    pub fn add(&mut self, record: &FrameRecord, missed_is_estimate: bool) {
        if record.taken - *self.since.get_or_insert(record.taken) >= Span::from_secs(1) {
            let second = std::mem::take(&mut self.second);
            self.since = Some(record.taken);
            let Stats { missed, skipped, hops, .. } = second.stats;
            if missed + second.overrun.count() + skipped + hops.unwrap_or(0) > 0 {
                tracing::info!("{second}");
            }
        }
        let second = &mut self.second;
        let overrun = record.overrun().filter(|overrun| *overrun > Span::ZERO);
        second.stats.add(record);
        second.stats.missed_is_estimate |= missed_is_estimate;
        second.overrun.add(overrun);
        second.worst = second.worst.max(overrun.unwrap_or_default());
        second.spacing.add(Some(record.tick.delta).filter(|delta| *delta > Span::ZERO));
        second.cadence = record.input.cadence;
        second.landing = record.tick.period.map_or(0, |period| record.landing.whole(period));
    }
}

impl fmt::Display for Second {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "in the last second, of {} frames: ", self.stats.frames.drawn)?;
        let estimated = if self.stats.missed_is_estimate { " (estimated)" } else { "" };
        write!(f, "{} missed{estimated}, ", self.stats.missed)?;
        if let Some(late) = self.stats.deadline_misses {
            write!(f, "{late} late")?;
            if let Some(mean) = self.overrun.get() {
                write!(f, " (by {mean} on average, {} at worst)", self.worst)?;
            }
            f.write_str(", ")?;
        }
        if let Some(hops) = self.stats.hops {
            write!(f, "{hops} hops, ")?;
        }
        write!(f, "{} skipped; cadence {}, landing +{}", self.stats.skipped, self.cadence, self.landing)?;
        write!(f, ", spacing {}", self.spacing.get().unwrap_or_default())?;
        let mut passes = self.stats.passes.clone();
        passes.sort_unstable_by_key(|(_, mean)| -mean.sum());
        for (place, (name, mean)) in passes.iter().take(HEAVIEST).enumerate() {
            write!(f, "{} {name} {}", if place == 0 { "; heaviest:" } else { "," }, mean.get().unwrap_or_default())?;
        }
        Ok(())
    }
}
