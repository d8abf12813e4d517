//! Puts the GPU's ticks on the system's timeline.

use crate::{Instant, Span};

/// The most that two crystals drift apart: 100 parts in a million is the usual tolerance. Lower, and an estimate
/// cannot follow a fast GPU clock; higher, and it sags early between the frames that correct it.
const DRIFT: f64 = 1e-4;

/// Maps ticks to instants through one pair that is known, or estimated, to be the same moment.
#[derive(Debug)]
pub struct GpuClock {
    nanos_per_tick: f64,
    anchor: Option<(u64, Instant)>,
    calibrated: bool,
}

impl GpuClock {
    /// A clock with no anchor yet.
    pub fn new(nanos_per_tick: f64) -> Self {
        Self { nanos_per_tick, anchor: None, calibrated: false }
    }

    /// Takes a pair that the driver read at one moment.
    pub fn calibrate(&mut self, ticks: u64, instant: Instant) {
        (self.anchor, self.calibrated) = (Some((ticks, instant)), true);
    }

    /// The time between two ticks.
    pub fn span(&self, from: u64, to: u64) -> Span {
        Span::from_nanos_f64(to.wrapping_sub(from).cast_signed() as f64 * self.nanos_per_tick)
    }

    /// When work began that was `submitted`, ran from tick `start` for `length`, and was `seen` to be over.
    ///
    /// Work starts after its submit and ends before it is seen. With no calibration, the earliest mapping that has kept
    /// to those bounds is the estimate: it is early by the shortest delay from a submit to a start.
    pub fn place(&mut self, start: u64, length: Span, submitted: Instant, seen: Instant) -> Instant {
        let mapped = self.anchor.map_or(submitted, |(ticks, instant)| {
            let since = self.span(ticks, start);
            instant + if self.calibrated { since } else { since.mul_f64(1.0 - DRIFT) }
        });
        let placed = mapped.min(seen - length).max(submitted);
        if !self.calibrated {
            self.anchor = Some((start, placed));
        }
        placed
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_estimate_follows_a_drifting_clock_through_queued_frames() {
        for rate in [1.0 - 5e-5, 1.0 + 5e-5] {
            let mut clock = GpuClock::new(2.0);
            for frame in 0..100_000 {
                let submitted = Instant::ZERO + Span::from_millis(11 * frame);
                let start = submitted + Span::from_micros(if frame % 50 == 0 { 100 } else { 4000 });
                let ticks = (start.as_nanos() as f64 * rate / 2.0) as u64 + (1 << 60);
                let placed = clock.place(ticks, Span::from_millis(5), submitted, submitted + Span::from_millis(11));
                assert!((placed - start).abs() < Span::from_micros(200), "frame {frame}: {}", placed - start);
            }
        }
    }

    #[test]
    fn a_wrong_calibration_cannot_put_work_outside_its_submit_and_its_sighting() {
        let at = |millis| Instant::ZERO + Span::from_millis(millis);
        let mut clock = GpuClock::new(1e6);
        clock.calibrate(500, at(0));
        assert_eq!(clock.place(512, Span::from_millis(3), at(10), at(20)), at(12));
        assert_eq!(clock.place(0, Span::from_millis(3), at(10), at(20)), at(10));
        assert_eq!(clock.place(9000, Span::from_millis(3), at(10), at(20)), at(17));
    }
}
