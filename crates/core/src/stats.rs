//! Running totals over finished records.

use arrayvec::ArrayVec;

use crate::{FrameRecord, Instant, Ledger, MAX_PASSES, Span};

/// A step in which posed time and shown time differ by more than this is a hop: 0.6 mm on the tour's sweep, about one
/// pixel of a headset at that distance.
pub const HOP: Span = Span::from_millis(1);

/// A step whose length differs from the one before by more than this is uneven. It is the shortest refresh, so that
/// jitter never counts.
pub const UNEVEN: Span = Span::from_millis(2);

/// The mean of some spans.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mean {
    sum: Span,
    count: i64,
}

impl Mean {
    /// Counts `span`, if there is one.
    pub fn add(&mut self, span: Option<Span>) {
        if let Some(span) = span {
            self.sum += span;
            self.count += 1;
        }
    }

    /// The mean, unless nothing was counted.
    pub fn get(self) -> Option<Span> {
        (self.count > 0).then(|| self.sum / self.count)
    }

    /// The sum.
    pub const fn sum(self) -> Span {
        self.sum
    }

    /// How many were counted.
    pub const fn count(self) -> u64 {
        self.count.unsigned_abs()
    }
}

/// Totals over a run of frames. A figure that the host gives no times for is `None`. No step spans a pause.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Stats {
    /// The frames, counted by outcome.
    pub frames: Ledger,
    /// Refreshes lost beyond the cadence.
    pub skipped: u64,
    /// Frames whose prediction was revised.
    pub revisions: u64,
    /// Predictions that the clock refused.
    pub rejected: u64,
    /// Frames whose GPU work ended after the deadline of the refresh that they were posed for.
    pub deadline_misses: Option<u64>,
    /// Drawn frames that were not first shown at the refresh that they were posed for: late, early or never.
    pub missed: u64,
    /// The host gives no shown times, so `missed` is an estimate.
    pub missed_is_estimate: bool,
    /// Visible jumps: steps between shown frames in which posed and shown time advance over [`HOP`] apart.
    pub hops: Option<u64>,
    /// Steps whose length differs from the one before by more than [`UNEVEN`].
    pub uneven: Option<u64>,
    /// The length of a step between shown frames.
    pub step: Mean,
    /// A frame's update and encode.
    pub cpu: Mean,
    /// A frame's GPU work.
    pub gpu: Mean,
    /// The age of the head's pose when shown.
    pub pose_age: Mean,
    /// Each pass, over the frames in which it ran.
    pub passes: ArrayVec<(&'static str, Mean), MAX_PASSES>,
    pixel_sum: f64,
    last_shown: Option<LastShown>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct LastShown {
    posed: Instant,
    shown: Instant,
    step: Option<Span>,
}

impl Stats {
    /// Counts the next frame.
    pub fn add(&mut self, record: &FrameRecord) {
        self.frames.taken += 1;
        self.frames.close(record.outcome);
        self.skipped += u64::from(record.tick.skipped);
        self.revisions += u64::from(record.is_revised());
        self.rejected += u64::from(record.tick.rejected);
        if let Some(overrun) = record.overrun() {
            *self.deadline_misses.get_or_insert(0) += u64::from(overrun > Span::ZERO);
        }
        self.missed += u64::from(record.is_missed() == Some(true));
        self.missed_is_estimate |= record.estimated_shown.is_some();
        self.cpu.add(record.cpu_time());
        self.gpu.add(record.gpu_time());
        self.pose_age.add(record.pose_age());
        self.pixel_sum += f64::from(record.pixels.unwrap_or(0.0));
        for &(name, length) in &record.passes {
            self.add_pass(name, length);
        }
        if record.input.resumed || record.tick.is_break {
            self.last_shown = None;
        }
        if let Some(shown) = record.shown {
            self.add_step(record.tick.posed, shown);
        }
    }

    /// The mean share of the pixels in drawn frames.
    pub fn pixels(&self) -> Option<f64> {
        (self.frames.drawn > 0).then(|| self.pixel_sum / self.frames.drawn as f64)
    }

    /// Shown frames a second, pauses left out.
    pub fn fps(&self) -> Option<f64> {
        self.step.get().filter(|step| *step > Span::ZERO).map(|step| 1.0 / step.as_secs_f64())
    }

    fn add_pass(&mut self, name: &'static str, length: Span) {
        if !self.passes.is_full() && self.passes.iter().all(|(known, _)| *known != name) {
            self.passes.push((name, Mean::default()));
        }
        if let Some((_, mean)) = self.passes.iter_mut().find(|(known, _)| *known == name) {
            mean.add(Some(length));
        }
    }

    fn add_step(&mut self, posed: Instant, shown: Instant) {
        let (hops, uneven) = (self.hops.get_or_insert(0), self.uneven.get_or_insert(0));
        let step = self.last_shown.map(|last| {
            let step = shown - last.shown;
            *hops += u64::from((posed - last.posed - step).abs() > HOP);
            *uneven += u64::from(last.step.is_some_and(|before| (step - before).abs() > UNEVEN));
            step
        });
        self.step.add(step);
        self.last_shown = Some(LastShown { posed, shown, step });
    }
}
