//! Keeps each frame's record until its GPU and shown times have come in.

use std::collections::VecDeque;

use super::trouble::TroubleLog;
use crate::{
    FrameRecord, GpuReport, Instant, Outcome, Policy, RuntimeTraits, Shown, ShownEstimator, ShownTimes, Span, Stats,
};

/// The records that are kept for the app to read.
const KEPT: usize = 256;
/// The most records that wait for their times. No pipeline is a quarter as deep; more would only delay the trace of an
/// app that reports no GPU times.
const WAITING: usize = 32;
/// A record waits no longer than this, so that the trace is whole during a pause. A software GPU can take seconds.
const PATIENCE: Span = Span::from_secs(10);

pub struct Journal {
    records: VecDeque<FrameRecord>,
    /// How many records at the front are finished.
    finished: usize,
    /// The newest frames that were measured, and whose fate is known. Both come in order.
    measured: u64,
    decided: u64,
    shown_times: ShownTimes,
    estimator: ShownEstimator,
    stats: Stats,
    trouble: TroubleLog,
}

impl Journal {
    pub fn new() -> Self {
        Self {
            records: VecDeque::with_capacity(KEPT + WAITING + 1),
            finished: 0,
            measured: 0,
            decided: 0,
            shown_times: ShownTimes::Unknown,
            estimator: ShownEstimator::default(),
            stats: Stats::default(),
            trouble: TroubleLog::default(),
        }
    }

    pub fn expect(&mut self, shown_times: ShownTimes, runtime: Option<RuntimeTraits>) {
        self.shown_times = shown_times;
        self.estimator = ShownEstimator::new(runtime);
        self.stats.missed_is_estimate |= shown_times == ShownTimes::Unknown;
    }

    pub fn stats(&self) -> &Stats {
        &self.stats
    }

    pub fn push(&mut self, record: FrameRecord) {
        self.records.push_back(record);
        if self.records.len() - self.finished > WAITING {
            self.finish_one();
        }
    }

    pub fn pop(&mut self) -> Option<FrameRecord> {
        self.finished = self.finished.checked_sub(1)?;
        self.records.pop_front()
    }

    pub fn measure(&mut self, report: GpuReport, policy: &mut impl Policy) {
        let informs = self.shown_times == ShownTimes::Reported;
        let Some(record) = self.waiting(report.frame).filter(|record| record.gpu_end.is_none()) else { return };
        // The GPU may begin before the submit call returns, and never begins before the latch.
        let start = report.start.max(record.latch.unwrap_or(record.taken));
        record.submit = record.submit.map(|submit| submit.min(start));
        record.gpu_start = Some(start);
        record.gpu_end = Some(start + (report.end - report.start).max(Span::ZERO));
        record.passes = report.passes;
        policy.measured(record);
        if informs && record.shown.is_some() {
            policy.shown(record);
        }
        self.measured = self.measured.max(report.frame);
    }

    pub fn show(&mut self, shown: Shown, policy: &mut impl Policy) {
        let informs = self.shown_times == ShownTimes::Reported;
        let Some(record) = self.waiting(shown.frame) else { return };
        (record.shown, record.is_dropped) = (shown.at, shown.at.is_none());
        if informs && record.shown.is_some() && record.gpu_end.is_some() {
            policy.shown(record);
        }
        self.decided = self.decided.max(shown.frame);
    }

    /// Finishes the oldest records that have nothing left to wait for.
    pub fn settle(&mut self, now: Instant) {
        while let Some(record) = self.records.get(self.finished) {
            let decided = self.shown_times == ShownTimes::Unknown || record.frame <= self.decided;
            let whole = record.outcome != Outcome::Drawn || (decided && record.frame <= self.measured);
            if !whole && now - record.taken < PATIENCE {
                break;
            }
            self.finish_one();
        }
    }

    pub fn flush(&mut self) {
        while self.finished < self.records.len() {
            self.finish_one();
        }
    }

    fn waiting(&mut self, frame: u64) -> Option<&mut FrameRecord> {
        self.records.range_mut(self.finished..).find(|record| record.frame == frame && record.outcome == Outcome::Drawn)
    }

    fn finish_one(&mut self) {
        let Some(record) = self.records.get_mut(self.finished) else { return };
        if self.shown_times == ShownTimes::Unknown {
            record.estimated_shown = self.estimator.estimate(record);
        }
        self.stats.add(record);
        self.trouble.add(record, self.shown_times == ShownTimes::Unknown);
        self.finished += 1;
        if self.finished > KEPT {
            self.pop();
        }
    }
}
