//! Makes a recording of one of our traces.

use std::path::Path;

use steadyframe_core::{
    FrameRecord, Instant, Outcome, RuntimeTraits, ShownEstimator, Span, TimeSource, is_another_refresh,
};

use super::{Format, Frame, Maybe, Recording, Stream};
use crate::{Cause, PoseTimes, Row, TraceError, TraceReader};

/// A reported interval within this share of a period of a whole multiple is the runtime's cadence. Monado's first
/// frames report 1.44 periods, which a wider bound would round to a throttle.
const MULTIPLE_TOLERANCE: f64 = 0.1;
/// An engine that poses by the wall clock reads it this near to its update. Any wider, and a late frame's prediction
/// could pass for it.
const AT_UPDATE: Span = Span::from_micros(100);

/// Reads the rows. `amend` may change each one, and says whether an empty `shown` in it means "never shown".
pub fn read(
    path: &Path,
    mut reader: TraceReader,
    mut amend: impl FnMut(&mut Row) -> bool,
) -> Result<Recording, TraceError> {
    let mut builder = Builder::new(reader.passes());
    let mut estimator = estimator_for(&reader);
    let (mut rejected, mut breaks) = (0, 0);
    let is_recorded = reader.settings().iter().any(|(key, _)| key == PoseTimes::UNSEEN.0);
    builder.stream.poses = is_recorded.then(PoseTimes::default);
    for row in reader.by_ref() {
        let mut row = row?;
        if let Some(last) = builder.stream.frames.last().filter(|last| row.frame <= last.number) {
            let problem = format!("frame {} follows frame {}. Keep one run, sorted by frame", row.frame, last.number);
            return Err(Cause::Format(problem).of(path));
        }
        if let Some((estimator, record)) = estimator.as_mut().zip(row.to_record()) {
            let record = FrameRecord { estimated_shown: estimator.estimate(&record), shown: None, ..record };
            (row.estimated_shown, row.estimated_missed) = (record.estimated_shown, record.is_missed());
        }
        let is_accounted = amend(&mut row);
        builder.add(&row, is_accounted);
        rejected += u64::from(row.rejected);
        breaks += u64::from(row.is_break);
    }
    let (rejected, breaks) = (reader.has("rejected").then_some(rejected), reader.has("break").then_some(breaks));
    let stream = Stream { rejected, breaks, ..builder.finish() };
    let mut notes = reader.notes().to_vec();
    notes.extend(stream.poses.map(|poses| poses.to_string()));
    let recording = Recording::of_streams(path, Format::Trace, vec![stream], notes);
    Ok(Recording { settings: reader.settings().to_vec(), ..recording })
}

/// A headset's trace from before the loop estimated shown times gets the same estimate now.
fn estimator_for(reader: &TraceReader) -> Option<ShownEstimator> {
    let setting = |key| reader.settings().iter().find(|(name, _)| name == key).map_or("", |(_, value)| value);
    match setting("host") {
        _ if reader.has("estimated_missed") => None,
        "openxr" => Some(ShownEstimator::new(Some(RuntimeTraits::by_name(setting("runtime"))))),
        "visionos" => Some(ShownEstimator::new(None)),
        _ => None,
    }
}

/// Makes a stream of rows that come in order.
#[derive(Default)]
pub struct Builder {
    stream: Stream,
    /// The last frame's start, and the time since the first one's.
    began: Option<Instant>,
    elapsed: Span,
    /// The last frame's predicted and posed times.
    last_times: [Option<Instant>; 2],
    /// The last shown frame's shown and posed times.
    last_shown: Option<(Instant, Option<Instant>)>,
    /// The drawn frames since then. They were never shown if a later one was.
    unshown: Vec<usize>,
    /// For each frame, the estimates of `missed` and `missed_aim`. These count only if no frame has a shown time.
    estimates: Vec<[Option<bool>; 2]>,
    has_shown_times: bool,
}

impl Builder {
    pub fn new(passes: &[String]) -> Self {
        let passes = passes.iter().map(|name| (super::printable(name), Vec::new())).collect();
        let stream = Stream { passes, is_posed: true, has_animation_time: true, ..Stream::default() };
        Self { stream, ..Self::default() }
    }

    /// `is_accounted` is false for a frame whose fate nobody recorded.
    pub fn add(&mut self, row: &Row, is_accounted: bool) {
        let start = row.taken.or(row.posed).or(row.input.predicted).or(self.began);
        self.elapsed += start.zip(self.began).map_or(Span::ZERO, |(start, before)| (start - before).max(Span::ZERO));
        self.began = start;
        // A recorded program's `displayTime` may be wrong, and the runtime goes by its own prediction.
        let is_recorded = self.stream.poses.is_some();
        let posed_at_update = !is_recorded && is_posed_at_update(row);
        let is_aimed_at_prediction = is_recorded || posed_at_update;
        let aim = row.posed.filter(|_| !is_aimed_at_prediction).or(landed_prediction(row));
        let is_misposed = self.stream.poses.as_mut().is_some_and(|poses| {
            let before = poses.wrong();
            poses.add(row);
            poses.wrong() > before
        });
        let time = self.elapsed.as_millis_f64();
        let mut frame = Frame { time, posed_at_update, is_misposed, ..frame(row, start.unwrap_or_default(), aim) };
        if frame.starts_anew {
            (self.last_times, self.last_shown) = ([None; 2], None);
            self.unshown.clear();
        }
        self.measure_noise(&mut frame, row);
        if let Some(shown) = row.shown {
            self.step(&mut frame, row, shown, aim);
        } else if is_accounted && row.outcome == Some(Outcome::Drawn) {
            self.unshown.push(self.stream.frames.len());
        }
        self.stream.frames.push(frame);
        self.has_shown_times |= row.shown.is_some();
        if !self.has_shown_times {
            let by_aim = row.estimated_shown.zip(aim).map(|(shown, aim)| is_another_refresh(shown - aim, period(row)));
            self.estimates
                .push([row.estimated_missed, if is_aimed_at_prediction { by_aim } else { row.estimated_missed }]);
        }
        for ((_, lengths), length) in self.stream.passes.iter_mut().zip(row.passes) {
            lengths.push(Maybe::millis(length));
        }
        if let Some(skipped) = row.skipped {
            *self.stream.skipped.get_or_insert(0) += u64::from(skipped);
        }
    }

    pub fn finish(mut self) -> Stream {
        if !self.has_shown_times {
            self.stream.missed_is_estimate = self.estimates.iter().any(|[missed, _]| missed.is_some());
            for (frame, estimates) in self.stream.frames.iter_mut().zip(self.estimates) {
                [frame.missed, frame.missed_aim] = estimates;
            }
        }
        self.stream.passes.retain(|(_, lengths)| lengths.iter().any(|length| length.get().is_some()));
        self.stream
    }

    fn measure_noise(&mut self, frame: &mut Frame, row: &Row) {
        let times = [row.input.predicted.filter(|_| !row.rejected), row.posed];
        let before = std::mem::replace(&mut self.last_times, times);
        let Some(period) = period(row).filter(|_| !row.input.variable_refresh) else { return };
        [frame.prediction_noise, frame.pose_noise] = [0, 1].map(|which| {
            let refreshes = times[which].zip(before[which]).map(|(now, before)| (now - before).ratio(period));
            Maybe::new(refreshes.map(|it| (it - it.round()) * period.as_millis_f64()))
        });
    }

    fn step(&mut self, frame: &mut Frame, row: &Row, shown: Instant, aim: Option<Instant>) {
        if let Some((last_shown, last_posed)) = self.last_shown.replace((shown, row.posed)) {
            let step = shown - last_shown;
            frame.step = Maybe::millis(Some(step));
            frame.error = row.posed.zip(last_posed).map(|(posed, before)| (posed - before - step).as_millis_f64());
        }
        let period = period(row).filter(|_| !row.input.variable_refresh);
        [frame.missed, frame.missed_aim] =
            [row.posed.or(aim), aim].map(|meant| Some(is_another_refresh(shown - meant?, period)));
        for index in self.unshown.drain(..) {
            let dropped = &mut self.stream.frames[index];
            (dropped.missed, dropped.missed_aim) = (Some(true), Some(true));
        }
    }
}

fn period(row: &Row) -> Option<Span> {
    row.period.or(row.input.display_period).filter(|period| *period > Span::ZERO)
}

/// The prediction plus the landing. An estimate is too rough to count, and so is a rejected prediction.
fn landed_prediction(row: &Row) -> Option<Instant> {
    let trusted = row.input.source != TimeSource::Estimated && !row.rejected;
    row.input.predicted.filter(|_| trusted).map(|predicted| predicted + row.landing)
}

/// `aim` is the instant at which the frame was meant to be shown.
fn frame(row: &Row, start: Instant, aim: Option<Instant>) -> Frame {
    let between = |from: Option<Instant>, to: Option<Instant>| Maybe::millis(to.zip(from).map(|(to, from)| to - from));
    let moment = |instant| between(Some(start), instant);
    // With no start of its own, the CPU's stages have no length.
    let stage = |instant| between(row.taken, instant);
    let period = period(row);
    let multiple = row.input.reported_period.zip(period).map(|(reported, period)| reported.ratio(period));
    let throttle = multiple.filter(|it| (it - it.round()).abs() < MULTIPLE_TOLERANCE && *it < f64::from(u8::MAX));
    Frame {
        number: row.frame,
        updated: stage(row.updated),
        encoded: stage(row.encoded),
        latch: moment(row.latch),
        submit: moment(row.submit),
        end: moment(row.end),
        gpu_start: moment(row.gpu_start),
        gpu_end: moment(row.gpu_end),
        shown: moment(row.shown),
        gpu: between(row.gpu_start, row.gpu_end),
        pixels: Maybe::new(row.pixels.map(f64::from)),
        period: Maybe::millis(period),
        overrun: between(row.deadline.map(|deadline| deadline + row.landing), row.gpu_end),
        aim: moment(aim),
        revision: between(row.input.predicted, row.final_predicted),
        skipped: row.skipped.map_or(0, |skipped| skipped.try_into().unwrap_or(u16::MAX)),
        cadence: row.input.cadence.max(1).try_into().unwrap_or(u8::MAX),
        throttle: throttle.filter(|_| !row.input.variable_refresh).map_or(1, |it| it.round().max(1.0) as u8),
        outcome: row.outcome,
        starts_anew: row.input.resumed || row.is_break,
        is_break: row.is_break && !row.input.resumed,
        ..Frame::default()
    }
}

fn is_posed_at_update(row: &Row) -> bool {
    let (Some(posed), Some(taken)) = (row.posed, row.taken) else { return false };
    match landed_prediction(row) {
        Some(aim) => posed != aim && (taken - AT_UPDATE..=row.updated.unwrap_or(taken) + AT_UPDATE).contains(&posed),
        None => posed == taken,
    }
}
