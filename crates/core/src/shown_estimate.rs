//! Estimates when frames were shown, for hosts that do not say.

use arrayvec::ArrayVec;

use crate::runtime::{Wake, WakeModel};
use crate::{ASSUMED_PERIOD, FrameRecord, Instant, Outcome, RuntimeTraits, Span};

/// Puts each frame on the first refresh whose deadline it met.
///
/// The deadline is the host's where it declares one, and is inferred from the wake-ups where a runtime owns the wait.
/// A window's is taken to be the refresh itself. It reads no clock, so it also works on a stored trace.
#[derive(Clone, Debug, Default)]
pub struct ShownEstimator {
    runtime: Option<Runtime>,
}

#[derive(Clone, Debug)]
struct Runtime {
    traits: RuntimeTraits,
    model: WakeModel,
    /// When frames were finished and how long they took, for those that were still on the GPU at the last wait.
    unfinished: ArrayVec<(Instant, Span), 4>,
    last_end: Option<Instant>,
}

impl Runtime {
    /// Replays a frame's wait, and gives the time from its deadline to the display once that is known.
    fn latency(&mut self, record: &FrameRecord, predicted: Instant, period: Span) -> Option<Span> {
        // Older traces do not say when the wait began, which was right after the frame before.
        let last_end = std::mem::replace(&mut self.last_end, record.end.or(record.submit));
        let asked = record.asked.or(last_end);
        while let Some(&(finished, length)) = self.unfinished.first() {
            if asked.is_some_and(|asked| finished > asked) && !self.unfinished.is_full() {
                break;
            }
            self.model.frame_took(length);
            self.unfinished.remove(0);
        }
        if record.input.resumed {
            self.model.interrupted();
        }
        let waited = asked.map(|asked| record.taken - asked);
        self.model.woke(Wake { waited, lead: predicted - record.taken, period });
        self.unfinished.extend(self.traits.finished_at(record).map(|ready| (ready, ready - record.taken)));
        self.model.is_settled().then(|| self.model.latency())
    }
}

impl ShownEstimator {
    /// `runtime` is `Some` for a host that [owns the wait](crate::HostTraits::owns_wait).
    pub fn new(runtime: Option<RuntimeTraits>) -> Self {
        let runtime = runtime.map(|traits| Runtime {
            traits,
            model: WakeModel::new(traits),
            unfinished: ArrayVec::new(),
            last_end: None,
        });
        Self { runtime }
    }

    /// Takes every record of a run, in order. It gives `None` for a frame that was not drawn, and for a runtime's first
    /// frames, whose deadline is not known yet.
    pub fn estimate(&mut self, record: &FrameRecord) -> Option<Instant> {
        let raw = record.input.predicted.filter(|_| !record.tick.rejected)?;
        let period = record.tick.period.unwrap_or(ASSUMED_PERIOD);
        // The posed time lies on the fitted grid, unless the app poses by the wall clock.
        let fitted = record.tick.posed - record.landing;
        let predicted = if (fitted - raw).abs() < period / 2 { fitted } else { raw };
        let mut latency = record.deadline.map_or(Span::ZERO, |deadline| raw - deadline);
        if let Some(runtime) = &mut self.runtime {
            latency = runtime.latency(record, predicted, period)?;
        }
        let ready = record.ready().filter(|_| record.outcome == Outcome::Drawn)?;
        if record.input.variable_refresh {
            // With no grid, only a frame that is ready after its posed time is known to be off.
            return Some(ready.max(predicted + record.landing));
        }
        // A window's frame waits in the swapchain's queue, whose depth cannot be seen from here.
        let is_held =
            self.runtime.as_ref().map_or(record.deadline.is_none(), |runtime| runtime.traits.holds_early_frames);
        let earliest = if is_held { predicted + record.landing } else { predicted };
        Some(earliest + period * (ready + latency - earliest).whole_above(period))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{ClockInput, Tick};

    fn at(millis: i64) -> Instant {
        Instant::ZERO + Span::from_millis(millis)
    }

    /// A frame that is predicted for 100 ms, with a deadline at 85 ms and a period of 10 ms.
    fn estimate(landing: i64, gpu_end: i64) -> (Option<Instant>, Option<bool>) {
        let mut record = FrameRecord {
            input: ClockInput::at(at(100)),
            landing: Span::from_millis(landing),
            tick: Tick { posed: at(100 + landing), period: Some(Span::from_millis(10)), ..Tick::default() },
            deadline: Some(at(85)),
            outcome: Outcome::Drawn,
            gpu_end: Some(at(gpu_end)),
            ..FrameRecord::default()
        };
        record.estimated_shown = ShownEstimator::default().estimate(&record);
        (record.estimated_shown, record.is_missed())
    }

    #[test]
    fn a_frame_is_missed_if_it_is_late_or_lands_early() {
        assert_eq!(estimate(0, 70), (Some(at(100)), Some(false)));
        assert_eq!(estimate(0, 86), (Some(at(110)), Some(true)));
        assert_eq!(estimate(10, 86), (Some(at(110)), Some(false)));
        assert_eq!(estimate(10, 84), (Some(at(100)), Some(true)));
    }
}
