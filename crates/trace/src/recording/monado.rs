//! Reads the metrics that Monado writes to `XRT_METRICS_FILE`: protobuf records, each after its length.
//!
//! They are the runtime's own account of which refresh first used each frame. Times are `CLOCK_MONOTONIC`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use prost::Message;
use steadyframe_core::{ClockInput, Instant, Outcome, Span};

use super::trace::{self, Builder};
use super::{Format, MAX_STREAMS, Recording, SwapChain};
use crate::{Cause, Row, TraceError, TraceReader};

/// The version of the layout below.
const MAJOR: u32 = 1;
/// A trace's prediction and Monado's are of one frame if they are this close. They differ only by the rounding of the
/// conversion from `XrTime`, and a refresh is at least 2 ms.
const SAME_FRAME: Span = Span::from_micros(500);

#[derive(Message)]
struct Record {
    #[prost(message, tag = "1")]
    version: Option<Version>,
    #[prost(message, tag = "2")]
    session_frame: Option<SessionFrame>,
    #[prost(message, tag = "3")]
    used: Option<Used>,
    #[prost(message, tag = "4")]
    system_frame: Option<SystemFrame>,
}

#[derive(Message)]
struct Version {
    #[prost(uint32, tag = "1")]
    major: u32,
}

/// One frame of an app. A moment that it never reached is 0.
#[derive(Message)]
struct SessionFrame {
    #[prost(int64, tag = "1")]
    session: i64,
    #[prost(int64, tag = "2")]
    id: i64,
    #[prost(int64, tag = "6")]
    predicted: i64,
    #[prost(int64, tag = "7")]
    reported_period: i64,
    /// The display time that `xrEndFrame` named.
    #[prost(int64, tag = "8")]
    asked: i64,
    #[prost(int64, tag = "10")]
    woke: i64,
    #[prost(int64, tag = "12")]
    delivered: i64,
    #[prost(int64, tag = "13")]
    gpu_done: i64,
    #[prost(bool, tag = "14")]
    discarded: bool,
}

/// A refresh used an app's frame.
#[derive(Message)]
struct Used {
    #[prost(int64, tag = "1")]
    session: i64,
    #[prost(int64, tag = "2")]
    frame: i64,
    #[prost(int64, tag = "3")]
    refresh: i64,
}

/// One refresh of the compositor.
#[derive(Message)]
struct SystemFrame {
    #[prost(int64, tag = "1")]
    id: i64,
    #[prost(int64, tag = "2")]
    shown: i64,
    #[prost(int64, tag = "3")]
    period: i64,
}

/// A refresh's number counts again from the start for each app that has the compositor to itself. This is how often
/// that has happened, and the number.
type RefreshKey = (u32, i64);

#[derive(Default)]
struct Metrics {
    /// By session and frame.
    frames: BTreeMap<(i64, i64), SessionFrame>,
    first_use: HashMap<(i64, i64), RefreshKey>,
    refreshes: HashMap<RefreshKey, SystemFrame>,
    restarts: u32,
    notes: Vec<String>,
}

/// Whether a file that starts with `head` is Monado's: its first record is the version.
pub fn is_metrics(head: &[u8]) -> bool {
    Record::decode_length_delimited(head).is_ok_and(|record| record.version.is_some_and(|it| it.major > 0))
}

impl Metrics {
    fn read(path: &Path, mut file: impl Read) -> Result<Self, TraceError> {
        let refuse = |problem| Err(Cause::Format(problem).of(path));
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(|error| Cause::Read(error).of(path))?;
        if !is_metrics(&bytes) {
            return refuse("it is not Monado's metrics. Start monado-service with XRT_METRICS_FILE=FILE".to_owned());
        }
        let (mut metrics, mut rest, mut damaged) = (Self::default(), bytes.as_slice(), 0);
        while !rest.is_empty() {
            let length = prost::decode_length_delimiter(&mut rest).ok();
            let Some(record) = length.and_then(|length| rest.split_off(..length)) else {
                metrics.notes.push("Monado's metrics end within a record, which was left out.".to_owned());
                break;
            };
            match Record::decode(record) {
                Ok(Record { version: Some(Version { major }), .. }) if major != MAJOR => {
                    return refuse(format!("it has version {major} of Monado's metrics, and only {MAJOR} is read"));
                }
                Ok(record) => metrics.add(record),
                Err(_) => damaged += 1,
            }
        }
        metrics.notes.extend((damaged > 0).then(|| format!("Damaged records that were left out: {damaged}.")));
        Ok(metrics)
    }

    fn add(&mut self, record: Record) {
        self.frames.extend(record.session_frame.map(|frame| ((frame.session, frame.id), frame)));
        if let Some(refresh) = record.system_frame {
            self.restarts += u32::from(self.refreshes.contains_key(&(self.restarts, refresh.id)));
            self.refreshes.insert((self.restarts, refresh.id), refresh);
        }
        if let Some(used) = record.used {
            self.first_use.entry((used.session, used.frame)).or_insert((self.restarts, used.refresh));
        }
    }

    fn first_refresh(&self, frame: &SessionFrame) -> Option<&SystemFrame> {
        self.refreshes.get(self.first_use.get(&(frame.session, frame.id))?)
    }
}

fn instant(nanos: i64) -> Option<Instant> {
    (nanos > 0).then(|| Instant::from_nanos(nanos))
}

pub fn read(path: &Path, file: impl Read) -> Result<Recording, TraceError> {
    let metrics = Metrics::read(path, file)?;
    let frames: Vec<_> = metrics.frames.values().collect();
    let sessions: Vec<_> = frames.chunk_by(|one, next| one.session == next.session).collect();
    if sessions.is_empty() || sessions.len() > MAX_STREAMS {
        let problem = format!("it has the frames of {} apps. Run one while Monado records", sessions.len());
        return Err(Cause::Format(problem).of(path));
    }
    let streams = (1..).zip(sessions).map(|(number, frames)| {
        let mut builder = Builder::new(&[]);
        let mut period = frames.iter().find_map(|frame| metrics.first_refresh(frame)).map(|refresh| refresh.period);
        for (index, frame) in frames.iter().enumerate() {
            let refresh = metrics.first_refresh(frame);
            period = refresh.map(|refresh| refresh.period).or(period);
            let before = index.checked_sub(1).map(|index| frames[index]);
            let row = row(frame, before, period.filter(|period| *period > 0).map(Span::from_nanos));
            builder.add(&Row { frame: index as u64 + 1, shown: refresh.and_then(|it| instant(it.shown)), ..row }, true);
        }
        let mut stream = builder.finish();
        let session = format!("session {number}");
        stream.chain = Some(SwapChain { process: "OpenXR app".to_owned(), process_id: None, swap_chain: session });
        stream
    });
    let note = "Monado times a frame from outside. Its CPU time includes any sleep of the app's, and its GPU time \
                leaves out work that ran before xrEndFrame.";
    let notes = [metrics.notes.as_slice(), &[note.to_owned()]].concat();
    Ok(Recording::of_streams(path, Format::Monado, streams.collect(), notes))
}

fn row(frame: &SessionFrame, before: Option<&SessionFrame>, period: Option<Span>) -> Row {
    let drawn = !frame.discarded && frame.asked > 0;
    let (predicted, reported) = (instant(frame.predicted), Span::from_nanos(frame.reported_period));
    let spacing = predicted.zip(before.and_then(|it| instant(it.predicted))).map(|(now, before)| now - before);
    let lost =
        spacing.zip(period).map(|(spacing, period)| spacing.ratio(period).round() - reported.ratio(period).round());
    let delivered = instant(frame.delivered).filter(|_| drawn);
    let gpu_end = instant(frame.gpu_done).filter(|_| drawn);
    Row {
        input: ClockInput {
            predicted,
            reported_period: Some(reported),
            display_period: period,
            resumed: before.is_none_or(|before| before.discarded),
            cadence: 1,
            ..ClockInput::default()
        },
        landing: instant(frame.asked).zip(predicted).map_or(Span::ZERO, |(asked, predicted)| asked - predicted),
        posed: instant(frame.asked).or(predicted),
        skipped: Some(lost.map_or(0, |lost| lost as u32)),
        taken: instant(frame.woke),
        encoded: delivered,
        submit: delivered,
        gpu_start: delivered.map(|at| before.and_then(|it| instant(it.gpu_done)).map_or(at, |free| at.max(free))),
        gpu_end,
        outcome: Some(if drawn { Outcome::Drawn } else { Outcome::Undrawn }),
        ..Row::default()
    }
}

/// Reads the trace at `path`, with the shown times in the metrics at `account`.
pub fn join(path: &Path, account: &Path) -> Result<Recording, TraceError> {
    let metrics = Metrics::read(account, File::open(account).map_err(|error| Cause::Read(error).of(account))?)?;
    // Two apps can be given the same prediction, so the frame is the one that woke nearest to the trace's.
    let frames: BTreeMap<_, _> = metrics.frames.values().map(|it| ((it.predicted, it.session), it)).collect();
    let (mut drawn, mut found) = (0_u64, 0_u64);
    let mut recording = trace::read(path, TraceReader::open(path)?, |row| {
        let frame = row.input.predicted.and_then(|predicted| {
            let [from, to] = [predicted - SAME_FRAME, predicted + SAME_FRAME].map(Instant::as_nanos);
            let near = frames.range((from, i64::MIN)..=(to, i64::MAX)).map(|(_, frame)| *frame);
            near.min_by_key(|it| row.taken.map(|taken| taken.as_nanos().abs_diff(it.woke)))
        });
        if row.outcome.is_none_or(|outcome| outcome == Outcome::Drawn) {
            drawn += 1;
            found += u64::from(frame.is_some());
            row.shown = frame.and_then(|frame| instant(metrics.first_refresh(frame)?.shown));
        }
        frame.is_some()
    })?;
    if found == 0 || found * 2 < drawn {
        let problem = format!("it has {found} of the trace's {drawn} drawn frames. Give the metrics of the same run");
        return Err(Cause::Format(problem).of(account));
    }
    recording.notes.extend(metrics.notes.iter().cloned());
    recording.notes.push(format!("The shown times are Monado's, which has {found} of the {drawn} drawn frames."));
    Ok(recording)
}
