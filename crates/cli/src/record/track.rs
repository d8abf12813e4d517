//! Makes traces of the layer's messages. Sessions that follow one another share a trace, with a pause between them.
//! One that runs beside another gets a trace of its own.

use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};

use serde_json::json;
use steadyframe_core::{
    FrameClock, FrameRecord, Instant, Ledger, Outcome, RuntimeTraits, ShownEstimator, Span, Stats, Tick,
};
use steadyframe_layer::{Frame, Message, SessionInfo};
use steadyframe_trace::{PoseTimes, Row, TraceError, TraceWriter};

/// The frames that a row waits for its GPU time. The layer has no more timestamps in flight.
const GPU_PATIENCE: usize = 8;
/// A session that has had no frame for this long gives up its trace to a new one. Its process may have been killed.
const SILENCE: Span = Span::from_secs(1);

/// `path`, or the first of `NAME-2.csv`, `NAME-3.csv` and so on that is not taken.
pub fn free_name(path: &Path) -> PathBuf {
    let numbered = (2..).map(|number| {
        let mut name = path.file_stem().unwrap_or_default().to_owned();
        name.push(format!("-{number}.csv"));
        path.with_file_name(name)
    });
    std::iter::once(path.to_owned()).chain(numbered).find(|name| name.symlink_metadata().is_err()).unwrap_or_default()
}

/// What one trace adds up to.
#[derive(Default)]
pub struct Totals {
    pub trace: PathBuf,
    pub info: SessionInfo,
    pub stats: Stats,
    pub poses: PoseTimes,
}

impl Totals {
    pub fn json(&self) -> serde_json::Value {
        let Self { trace, info, stats, poses } = self;
        let Ledger { taken, drawn, undrawn, cancelled, .. } = stats.frames;
        json!({
            "host": "openxr",
            "trace": (taken > 0).then(|| trace.to_string_lossy()),
            "application": info.application,
            "runtime": info.runtime,
            "frames": { "taken": taken, "drawn": drawn, "undrawn": undrawn, "cancelled": cancelled },
            "skipped": stats.skipped,
            "missed": stats.missed_is_estimate.then_some(stats.missed),
            "missed_is_estimate": true,
            "gpu_ms": stats.gpu.get().map(Span::as_millis_f64),
            "poses": poses,
            "notes": [poses.to_string()],
        })
    }
}

pub struct Tracks {
    path: PathBuf,
    is_steady: bool,
    sessions: HashMap<usize, SessionInfo>,
    tracks: Vec<Track>,
}

impl Tracks {
    pub fn new(path: PathBuf, is_steady: bool) -> Self {
        Self { path, is_steady, sessions: HashMap::new(), tracks: Vec::new() }
    }

    pub fn take(&mut self, session: usize, message: Message) {
        let own = self.tracks.iter().position(|track| track.session == Some(session));
        match (message, own) {
            (Message::Opened(info), _) => drop(self.sessions.insert(session, info)),
            (Message::Frame(frame), Some(own)) => self.tracks[own].add(frame),
            (Message::Frame(frame), None) => self.assign(session, frame),
            (Message::GpuEnd { frame, at }, Some(own)) => self.tracks[own].gpu_ended(frame, Instant::from_nanos(at)),
            (Message::Closed, Some(own)) => self.tracks[own].hand_to(None),
            (Message::GpuEnd { .. } | Message::Closed, None) => {}
        }
    }

    fn assign(&mut self, session: usize, frame: Frame) {
        let info = self.sessions.get(&session).cloned().unwrap_or_default();
        let free = self.tracks.iter().position(|track| {
            let silence = Instant::from_nanos(frame.taken) - track.last_taken;
            let is_over = silence > if track.session.is_some() { SILENCE } else { Span::ZERO };
            is_over && track.totals.info.runtime == info.runtime
        });
        let index = free.unwrap_or(self.tracks.len());
        if free.is_none() {
            // A device or a pipe has no folder to put another trace in.
            let beside = if self.path.is_file() { &self.path } else { Path::new("trace.csv") };
            let path = if index == 0 { self.path.clone() } else { free_name(beside) };
            self.tracks.push(Track::new(path, info, self.is_steady));
        }
        self.tracks[index].hand_to(Some(session));
        self.tracks[index].add(Frame { resumed: true, ..frame });
    }

    /// Finishes every trace, and gives the first error that any of them met.
    pub fn finish(self) -> Result<Vec<Totals>, TraceError> {
        let finished: Vec<_> = self.tracks.into_iter().map(Track::finish).collect();
        finished.into_iter().collect()
    }
}

struct Track {
    session: Option<usize>,
    last_taken: Instant,
    /// The frames whose rows are not written yet, with their GPU's end.
    waiting: VecDeque<(Frame, Option<Instant>)>,
    clock: FrameClock,
    estimator: ShownEstimator,
    last_posed: Option<Instant>,
    last_gpu_end: Option<Instant>,
    /// After an error the program goes on, and the error waits for its end.
    writer: Result<TraceWriter, TraceError>,
    totals: Totals,
}

impl Track {
    fn new(trace: PathBuf, info: SessionInfo, is_steady: bool) -> Self {
        let settings = [
            ("host", "openxr"),
            ("runtime", &info.runtime),
            ("application", &info.application),
            ("steady", if is_steady { "on" } else { "off" }),
            PoseTimes::UNSEEN,
        ];
        Self {
            session: None,
            last_taken: Instant::ZERO,
            waiting: VecDeque::new(),
            clock: FrameClock::default(),
            estimator: ShownEstimator::new(Some(RuntimeTraits::by_name(&info.runtime))),
            last_posed: None,
            last_gpu_end: None,
            writer: TraceWriter::create(&trace, &settings, &[]),
            totals: Totals { trace, info, ..Totals::default() },
        }
    }

    fn hand_to(&mut self, session: Option<usize>) {
        self.write_down_to(0);
        self.session = session;
    }

    fn add(&mut self, frame: Frame) {
        self.last_taken = Instant::from_nanos(frame.taken);
        self.waiting.push_back((frame, None));
        self.write_down_to(GPU_PATIENCE);
    }

    fn gpu_ended(&mut self, number: u64, at: Instant) {
        if let Some((_, gpu_end)) = self.waiting.iter_mut().find(|(frame, _)| frame.number == number) {
            *gpu_end = Some(at);
        }
        self.write_down_to(GPU_PATIENCE);
    }

    /// Writes the rows that are whole, and as many more as leaves `kept`.
    fn write_down_to(&mut self, kept: usize) {
        while let Some(&(frame, gpu_end)) = self.waiting.front()
            && (self.waiting.len() > kept || gpu_end.is_some() || !frame.is_gpu_timed)
        {
            self.waiting.pop_front();
            let row = self.row(&frame, gpu_end);
            if let Ok(writer) = &mut self.writer
                && let Err(error) = writer.write_row(&row)
            {
                tracing::warn!("the trace stops here: {error}");
                self.writer = Err(error);
            }
        }
    }

    fn row(&mut self, frame: &Frame, gpu_end: Option<Instant>) -> Row {
        let at = |nanos: Option<i64>| nanos.map(Instant::from_nanos);
        let (tick, landing) = self.tick(frame);
        // The program's own submits cannot be seen. Counting from its last release keeps CPU time out of the GPU's.
        let queued = at(frame.released.or(frame.submit)).max(self.last_gpu_end);
        self.last_gpu_end = gpu_end.or(self.last_gpu_end);
        let mut record = FrameRecord {
            frame: self.totals.stats.frames.taken + 1,
            input: frame.clock_input(),
            landing,
            tick,
            outcome: match frame.end {
                None => Outcome::Cancelled,
                Some(_) if frame.is_drawn => Outcome::Drawn,
                Some(_) => Outcome::Undrawn,
            },
            asked: at(Some(frame.asked)),
            taken: Instant::from_nanos(frame.taken),
            encoded: at(frame.submit),
            latch: at(frame.latch),
            submit: at(frame.submit),
            end: at(frame.end),
            gpu_start: queued.min(gpu_end),
            gpu_end,
            ..FrameRecord::default()
        };
        record.estimated_shown = self.estimator.estimate(&record).filter(|_| frame.is_visible);
        self.totals.stats.add(&record);
        let mut row = Row { head_posed: at(frame.head), hands_posed: at(frame.hands), ..Row::new(&record, &[]) };
        self.totals.poses.add(&row);
        if !self.totals.info.has_one_clock {
            // A trace has one timeline, and these are on another.
            [row.asked, row.taken, row.encoded, row.latch, row.submit, row.end, row.gpu_start, row.gpu_end] = [None; 8];
        }
        row
    }

    /// The clock's tick, but posed for the program's own `displayTime`. That has a landing if it names a later refresh.
    fn tick(&mut self, frame: &Frame) -> (Tick, Span) {
        let reading = self.clock.observe(&frame.clock_input());
        let posed = Instant::from_nanos(frame.display_time.unwrap_or(frame.predicted));
        let later = posed - Instant::from_nanos(frame.predicted);
        let is_landing = |period: Span| (later - period * later.whole(period).max(1)).abs() <= FrameRecord::REVISION;
        let landing = if reading.period.is_some_and(is_landing) { later } else { Span::ZERO };
        let tick = self.clock.pose(&reading, landing);
        let before = self.last_posed.replace(posed).filter(|_| !frame.resumed && !tick.is_break);
        (Tick { posed, delta: before.map_or(Span::ZERO, |before| posed - before), ..tick }, landing)
    }

    fn finish(mut self) -> Result<Totals, TraceError> {
        self.write_down_to(0);
        self.writer?.finish()?;
        Ok(self.totals)
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_trace::TraceReader;

    use super::*;

    const MS: i64 = 1_000_000;

    fn frame(number: u64, millis: i64) -> Frame {
        let (taken, predicted) = (millis * MS, (millis + 20) * MS);
        let (submit, display_time) = (Some(taken + 3 * MS), Some(predicted));
        let ended = Frame { submit, end: submit, display_time, is_drawn: true, is_visible: true, ..Frame::default() };
        Frame { number, asked: taken - MS, taken, predicted, period: 10 * MS, ..ended }
    }

    /// The rows of each trace that the messages of up to three sessions give.
    fn traces(messages: impl IntoIterator<Item = (usize, Message)>) -> Vec<Vec<Row>> {
        let folder = tempfile::tempdir().unwrap();
        let mut tracks = Tracks::new(folder.path().join("run.csv"), false);
        let info = SessionInfo { has_one_clock: true, ..SessionInfo::default() };
        let opened = (0..3).map(|session| (session, Message::Opened(info.clone())));
        opened.chain(messages).for_each(|(session, message)| tracks.take(session, message));
        let read = |totals: &Totals| TraceReader::open(&totals.trace).unwrap().map(Result::unwrap).collect();
        tracks.finish().unwrap().iter().map(read).collect()
    }

    #[test]
    fn sessions_in_turn_share_a_trace_and_one_beside_another_has_its_own() {
        let at = |session, number, millis| (session, Message::Frame(frame(number, millis)));
        let in_turn = traces([at(0, 1, 0), at(0, 2, 10), (0, Message::Closed), at(1, 1, 50), at(2, 1, 2000)]);
        let rows: Vec<_> = in_turn[0].iter().map(|row| (row.frame, row.input.resumed)).collect();
        assert_eq!((in_turn.len(), rows), (1, vec![(1, true), (2, false), (3, true), (4, true)]));
        let beside = traces([at(0, 1, 0), at(1, 1, 5), at(0, 2, 10)]);
        assert_eq!(beside.iter().map(Vec::len).collect::<Vec<_>>(), [2, 1]);
    }

    #[test]
    fn gpu_work_starts_after_the_frame_before_and_a_missing_time_loses_no_row() {
        let timed = |number: u64| Message::Frame(Frame { is_gpu_timed: true, ..frame(number, number as i64 * 10) });
        let done = |frame, millis| Message::GpuEnd { frame, at: millis * MS };
        let rows = &traces([timed(1), timed(2), done(1, 25), done(2, 31), timed(3)].map(|it| (0, it)))[0];
        let millis = |instant: Option<Instant>| instant.map(|it| it.as_nanos() / MS);
        let work: Vec<_> = rows.iter().map(|row| millis(row.gpu_start).zip(millis(row.gpu_end))).collect();
        assert_eq!(work, [Some((13, 25)), Some((25, 31)), None]);
    }

    #[test]
    fn a_later_refresh_is_a_landing_and_any_other_display_time_is_not_as_predicted() {
        let ended_for = |number: u64, later: i64| {
            let frame = frame(number, number as i64 * 10);
            (0, Message::Frame(Frame { display_time: Some(frame.predicted + later * MS), ..frame }))
        };
        let rows = &traces([ended_for(1, 0), ended_for(2, -10), ended_for(3, 4), ended_for(4, 10)])[0];
        assert_eq!(rows.iter().map(|row| row.landing.as_nanos() / MS).collect::<Vec<_>>(), [0, 0, 0, 10]);
        let mut poses = PoseTimes::default();
        rows.iter().for_each(|row| poses.add(row));
        assert_eq!((poses.display_time.frames, poses.display_time.as_predicted), (4, 2));
    }
}
