//! The policy of the Swift engine that this project grew from, with its constants.

use steadyframe_core::{FrameRecord, Instant, Mean, NextTake, Plan, Policy, Situation, Span};

use super::TakeGrid;

/// The wait stops when one frame in so many is late, and the rate halves when one in so many skips or hops.
const LATE_ONE_IN: u64 = 20;
const BAD_ONE_IN: u64 = 10;
/// The seconds in a row that a change of rate needs.
const SECONDS_RUNNING: u32 = 2;
/// What the least slack has to exceed the skipped wait by, for the wait to come back.
const WAIT_MARGIN: Span = Span::from_micros(1500);
/// A typical frame is the mean GPU time, a fifth more, and this for the encode.
const ENCODE: Span = Span::from_millis(3);
const DEAD_BAND: Span = Span::from_millis(1);
const LANDING_SAFETY: Span = Span::from_millis(2);
/// The full rate returns when the GPU fits this share of a refresh.
const FITS: f64 = 0.8;

#[derive(Clone, Copy, Debug, Default)]
struct Second {
    gpu: Mean,
    cpu: Mean,
    late: u64,
    past_slack: u64,
    skips: u64,
    worst_overrun: Option<Span>,
    longest_wait: Span,
}

/// Judges once a second: first it drops the wait for the input time, then it halves the rate.
#[derive(Clone, Debug)]
pub struct PerSecond {
    slack: Span,
    grid: TakeGrid,
    waits: bool,
    cadence: u32,
    /// A typical frame's time from the take to the GPU's end.
    span: Span,
    since: Option<Instant>,
    second: Second,
    bad_seconds: u32,
    fitting_seconds: u32,
    lighter_seconds: u32,
    input_time: Option<Instant>,
}

impl PerSecond {
    /// It is told the compositor's true `slack`.
    pub fn new(slack: Span) -> Self {
        Self {
            slack,
            grid: TakeGrid::default(),
            waits: true,
            cadence: 1,
            span: Span::ZERO,
            since: None,
            second: Second::default(),
            bad_seconds: 0,
            fitting_seconds: 0,
            lighter_seconds: 0,
            input_time: None,
        }
    }

    fn judge(&mut self, second: Second) {
        let Some(gpu) = second.gpu.get() else { return };
        let (frames, period) = (second.gpu.count(), self.grid.period());
        let running = |count: &mut u32, holds: bool| {
            *count = if holds { *count + 1 } else { 0 };
            *count >= SECONDS_RUNNING
        };
        let cadence_for = |work: Span| (work.ratio(period).ceil() as u32).clamp(2, 4);
        let typical = gpu.mul_f64(1.2) + ENCODE;
        self.span = second.cpu.get().unwrap_or_default() + gpu;

        if self.cadence > 1 {
            let lighter = running(&mut self.lighter_seconds, cadence_for(typical + DEAD_BAND) < self.cadence);
            self.cadence =
                if lighter { cadence_for(typical + DEAD_BAND) } else { self.cadence.max(cadence_for(typical)) };
            if running(&mut self.fitting_seconds, gpu <= period.mul_f64(FITS)) {
                (self.cadence, self.fitting_seconds) = (1, 0);
            }
            return;
        }
        let bad = !self.waits && second.skips.max(second.past_slack) * BAD_ONE_IN >= frames;
        if running(&mut self.bad_seconds, bad) {
            (self.cadence, self.bad_seconds) = (cadence_for(typical), 0);
        } else if self.waits {
            self.waits = second.late * LATE_ONE_IN < frames && second.worst_overrun.is_some();
        } else {
            self.waits = second.worst_overrun.is_some_and(|worst| -worst >= second.longest_wait + WAIT_MARGIN);
        }
    }
}

impl Policy for PerSecond {
    fn next_take(&mut self, now: Instant) -> NextTake {
        if now - *self.since.get_or_insert(now) >= Span::from_secs(1) {
            let second = std::mem::take(&mut self.second);
            self.since = Some(now);
            self.judge(second);
        }
        self.grid.next_take(now, self.cadence)
    }

    fn plan(&mut self, frame: &Situation) -> Plan {
        self.grid.note(frame);
        self.input_time = frame.offer.input_time;
        let period = self.grid.period();
        let overrun =
            frame.offer.deadline.filter(|_| self.cadence > 1).map(|deadline| frame.now + self.span - deadline);
        let rest = overrun.map_or(Span::ZERO, |overrun| overrun - (self.slack - LANDING_SAFETY));
        Plan {
            landing: period * (rest.ratio(period).ceil() as i64).max(0),
            latch_at: self.input_time.filter(|_| self.waits && self.cadence == 1),
            latch_before_encode: true,
            ..Plan::default()
        }
    }

    fn submitted(&mut self, record: &FrameRecord) {
        let second = &mut self.second;
        second.skips += u64::from(record.tick.skipped > 0);
        if let (Some(updated), Some(latch), Some(submit)) = (record.updated, record.latch, record.submit) {
            second.cpu.add(Some((updated - record.taken) + (submit - latch)));
            second.longest_wait = second.longest_wait.max(self.input_time.map_or(Span::ZERO, |input| input - updated));
        }
    }

    fn measured(&mut self, record: &FrameRecord) {
        let second = &mut self.second;
        second.gpu.add(record.gpu_time());
        second.late += u64::from(record.overrun() > Some(Span::ZERO));
        second.past_slack += u64::from(record.overrun() > Some(self.slack));
        second.worst_overrun = second.worst_overrun.max(record.overrun());
    }

    fn interrupted(&mut self) {
        (self.since, self.second) = (None, Second::default());
    }
}
