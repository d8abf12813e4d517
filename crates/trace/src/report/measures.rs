//! The figures of one stream.

use std::collections::BTreeMap;

use serde::Serialize;
use steadyframe_core::{Outcome, UNEVEN};

use crate::rank::percentiles;
use crate::recording::{Frame, Stream};

/// An object that passes the viewer, by which an error in time becomes one in space.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Motion {
    /// Metres a second.
    pub speed: f64,
    /// Metres from the viewer.
    pub distance: f64,
}

impl Default for Motion {
    /// A hand's pace, just out of reach. A millisecond is then a millimetre.
    fn default() -> Self {
        Self { speed: 1.0, distance: 1.0 }
    }
}

/// The distribution of some values. A percentile is the value at its nearest rank.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Spread {
    pub mean: f64,
    pub min: f64,
    pub p50: f64,
    pub p95: f64,
    pub p99: f64,
    pub max: f64,
}

/// The animation error, as it is seen on an object in [`Motion`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Visible {
    /// The object.
    #[serde(flatten)]
    pub motion: Motion,
    /// How far it is off.
    pub millimetres: Spread,
    /// The angle that this makes at the eye.
    pub degrees: Spread,
}

/// What became of the frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct Frames {
    /// The stream's rows.
    pub taken: u64,
    /// Ended with a picture.
    pub drawn: Option<u64>,
    /// Ended with none.
    pub undrawn: Option<u64>,
    /// Taken back by the host.
    pub cancelled: Option<u64>,
    /// Reached the display.
    pub shown: Option<u64>,
    /// Drawn, and never reached it.
    pub dropped: Option<u64>,
    /// Made by a driver, as far as the capture marks them.
    pub generated: u64,
}

/// A stream's figures. No step spans a pause.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Measures {
    /// From the first frame's start to the last one's.
    pub seconds: f64,
    /// What became of the frames.
    pub frames: Frames,
    /// Shown frames a second. Where the file has no shown times, drawn frames a second.
    pub fps: Option<f64>,
    /// The size of the step in animation time less the step in shown time.
    pub animation_error_ms: Option<Spread>,
    /// The same in space.
    pub visible_error: Option<Visible>,
    /// Steps with an error of over 1 ms.
    pub hops: Option<u64>,
    /// Drawn frames that were not first shown at the refresh that they were posed for.
    pub missed: Option<u64>,
    /// That count is an estimate, because the host gave no shown times.
    pub missed_is_estimate: bool,
    /// Steps whose length differs from the one before by over 2 ms.
    pub uneven: Option<u64>,
    /// Refreshes lost beyond the cadence.
    pub skipped: Option<u64>,
    /// Frames whose prediction was revised.
    pub revisions: Option<u64>,
    /// Predictions that were rubbish.
    pub rejected: Option<u64>,
    /// Breaks in the timeline.
    pub breaks: Option<u64>,
    /// Frames whose GPU work ended after their deadline.
    pub deadline_misses: Option<u64>,
    /// By how much those frames missed it.
    pub overrun_ms: Option<Spread>,
    /// The frames at each number of refreshes to a frame, as the pacer meant it.
    pub cadence: Option<BTreeMap<u8, u64>>,
    /// One refresh.
    pub period_ms: Option<Spread>,
    /// The step in shown time.
    pub step_ms: Option<Spread>,
    /// The CPU's work on a frame.
    pub cpu_ms: Option<Spread>,
    /// The GPU's.
    pub gpu_ms: Option<Spread>,
    /// The age of the head's pose when shown.
    pub pose_age_ms: Option<Spread>,
    /// The share of the full resolution's pixels.
    pub pixels: Option<Spread>,
    /// Each pass, over the frames in which it ran.
    pub passes_ms: BTreeMap<String, Spread>,
}

/// Four decimals are what PresentMon writes. The digits after them would be the noise of 32-bit floats.
pub(super) fn rounded(value: f64) -> f64 {
    (value * 1e4).round() / 1e4
}

impl Spread {
    fn of(mut values: Vec<f32>) -> Option<Self> {
        let (mut sum, mut min, mut max) = (0.0, f64::INFINITY, f64::NEG_INFINITY);
        for value in values.iter().copied().map(f64::from) {
            sum += value;
            // The values are finite, and `f64::min` pays for the case that they are not.
            (min, max) = (if value < min { value } else { min }, if value > max { value } else { max });
        }
        let [p50, p95, p99] = percentiles(&mut values, [0.5, 0.95, 0.99])?.map(f64::from);
        Some(Self { mean: sum / values.len() as f64, min, p50, p95, p99, max }.map(|it| it))
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        let all = [self.mean, self.min, self.p50, self.p95, self.p99, self.max];
        let [mean, min, p50, p95, p99, max] = all.map(|value| rounded(change(value)));
        Self { mean, min, p50, p95, p99, max }
    }
}

impl Visible {
    fn of(error_ms: Spread, motion: Motion) -> Self {
        let degrees = |millis: f64| (millis / 1e3 * motion.speed).atan2(motion.distance).to_degrees();
        Self { motion, millimetres: error_ms.map(|millis| millis * motion.speed), degrees: error_ms.map(degrees) }
    }
}

/// How many answers were yes, unless there were none.
#[derive(Clone, Copy, Default)]
struct Count(Option<u64>);

impl Count {
    fn add(&mut self, answer: Option<bool>) {
        if let Some(answer) = answer {
            *self.0.get_or_insert(0) += u64::from(answer);
        }
    }
}

/// All that is gathered in the one walk over the frames. A walk for each figure would be bound by memory.
#[derive(Default)]
struct Tally {
    outcomes: [Count; 3],
    shown: u64,
    dropped: u64,
    generated: u64,
    hops: Count,
    missed: Count,
    uneven: Count,
    revisions: Count,
    deadline_misses: Count,
    cadence: Vec<u64>,
    series: [Vec<f32>; 8],
    last_step: Option<f32>,
    /// The steps' frames and their milliseconds, and the generated frames that wait for the step that holds them.
    stepped: (u64, f64),
    within_step: u64,
}

impl Tally {
    fn add(&mut self, frame: &Frame) {
        let (shown, step) = (frame.shown.get(), frame.step.get());
        for (count, outcome) in self.outcomes.iter_mut().zip([Outcome::Drawn, Outcome::Undrawn, Outcome::Cancelled]) {
            count.add(frame.outcome.map(|it| it == outcome));
        }
        self.shown += u64::from(shown.is_some());
        self.dropped += u64::from(shown.is_none() && frame.outcome == Some(Outcome::Drawn));
        self.generated += u64::from(frame.generated);
        self.hops.add(frame.error.map(|_| frame.is_hop()));
        self.missed.add(frame.missed);
        self.revisions.add(frame.revision.get().map(|_| frame.is_revised()));
        self.deadline_misses.add(frame.overrun.get().map(|overrun| overrun > 0.0));
        self.cadence[usize::from(frame.cadence)] += 1;
        self.last_step = self.last_step.filter(|_| !frame.starts_anew);
        if let Some(step) = step {
            let change = self.last_step.replace(step).map(|last| f64::from(step - last).abs());
            self.uneven.add(Some(change > Some(UNEVEN.as_millis_f64())));
            self.stepped.0 += 1 + std::mem::take(&mut self.within_step);
            self.stepped.1 += f64::from(step);
        } else if shown.is_some() {
            self.within_step = if frame.generated { self.within_step + 1 } else { 0 };
        }
        let values = [
            frame.error.map(|error| error.abs() as f32),
            frame.overrun.get().filter(|overrun| *overrun > 0.0),
            frame.period.get(),
            step,
            frame.cpu(),
            frame.gpu.get(),
            shown.zip(frame.latch.get()).map(|(shown, latch)| shown - latch),
            frame.pixels.get(),
        ];
        for (series, value) in self.series.iter_mut().zip(values) {
            if let Some(value) = value {
                series.push(value);
            }
        }
    }

    fn frames(&self, stream: &Stream) -> Frames {
        let [drawn, undrawn, cancelled] = self.outcomes.map(|count| count.0);
        let is_trace = stream.is_posed;
        // A trace's empty cell may mean that the host does not say. A capture that has outcomes tracked the display.
        let shown = Some(self.shown).filter(|shown| *shown > 0 || (!is_trace && drawn.is_some()));
        Frames {
            taken: stream.frames.len() as u64,
            drawn,
            undrawn: undrawn.filter(|_| is_trace),
            cancelled: cancelled.filter(|_| is_trace),
            shown,
            dropped: shown.and(drawn).map(|_| self.dropped),
            generated: self.generated,
        }
    }
}

fn rate(frames: u64, millis: f64) -> Option<f64> {
    (millis > 0.0).then(|| rounded(frames as f64 / millis * 1e3))
}

/// The rate by the frames' starts, with pauses left out.
fn drawn_rate(frames: &[Frame]) -> Option<f64> {
    let running = || frames.windows(2).filter(|pair| !pair[1].starts_anew);
    let drawn = running().filter(|pair| pair[1].outcome.is_none_or(|outcome| outcome == Outcome::Drawn));
    rate(drawn.count() as u64, running().map(|pair| pair[1].time - pair[0].time).sum())
}

impl Measures {
    pub(super) fn of(stream: &Stream, motion: Motion) -> Self {
        let mut tally = Tally { cadence: vec![0; usize::from(u8::MAX) + 1], ..Tally::default() };
        stream.frames.iter().for_each(|frame| tally.add(frame));
        let frames = tally.frames(stream);
        let [animation_error_ms, overrun_ms, period_ms, step_ms, cpu_ms, gpu_ms, pose_age_ms, pixels] =
            tally.series.map(Spread::of);
        let cadence = (0..=u8::MAX).zip(tally.cadence).filter(|(_, count)| *count > 0);
        let passes = stream.passes.iter().filter_map(|(name, lengths)| {
            Some((name.clone(), Spread::of(lengths.iter().filter_map(|length| length.get()).collect())?))
        });
        let (stepped, millis) = tally.stepped;
        Self {
            seconds: rounded(stream.length() / 1e3),
            frames,
            fps: rate(stepped, millis).or_else(|| drawn_rate(&stream.frames)),
            animation_error_ms,
            visible_error: animation_error_ms.map(|error| Visible::of(error, motion)),
            hops: tally.hops.0,
            missed: tally.missed.0,
            missed_is_estimate: stream.missed_is_estimate,
            uneven: tally.uneven.0,
            skipped: stream.skipped,
            revisions: tally.revisions.0,
            rejected: stream.rejected,
            breaks: stream.breaks,
            deadline_misses: tally.deadline_misses.0,
            overrun_ms,
            cadence: stream.has_cadence().then(|| cadence.collect()),
            period_ms,
            step_ms,
            cpu_ms,
            gpu_ms,
            pose_age_ms,
            pixels,
            passes_ms: passes.collect(),
        }
    }
}
