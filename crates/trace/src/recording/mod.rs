//! A trace or another tool's log, in the one form that a report is made from.

mod capframex;
mod frame;
mod frame_times;
mod monado;
mod presentmon;
mod presents;
mod trace;
mod xrframetools;

use std::fmt;
use std::fs::File;
use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

pub(crate) use frame::{Frame, Maybe};
use serde::Serialize;
use steadyframe_core::Span;

use crate::rank::percentile;
use crate::table::{Header, Table, decoded};
use crate::{Cause, PoseTimes, TraceError, TraceReader};

/// The most swap chains, runs or sessions in one file. A whole day's desktop has a few hundred.
const MAX_STREAMS: usize = 10_000;
/// No length or animation time is longer than this: 30 years, in milliseconds. Sums of them stay exact enough.
const LONGEST: f64 = 1e12;
const FOREIGN: &str = "it is neither a trace nor a log of frame times. Give a file from --trace, PresentMon, FrameView, \
                       OCAT, CapFrameX, MangoHud or XRFrameTools, or Monado's metrics";
/// Columns that only logs of averages have: those of OVR Metrics, and the summaries of the tools that are read.
const AVERAGES: [&str; 4] = ["average_frame_rate", "Average FPS", "Avg FPS", "Average FPS (Application)"];
/// The percentile of a capture's steps that is taken for one refresh. Lower ones are the jitter's.
const SHORT_STEPS: f64 = 0.25;

/// The kinds of file that are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Format {
    /// Our own.
    Trace,
    /// PresentMon's default layout.
    Presentmon,
    /// That of its `--v2_metrics`.
    PresentmonV2,
    /// That of its `--v1_metrics`.
    PresentmonV1,
    /// NVIDIA FrameView's log.
    Frameview,
    /// OCAT's log. CapFrameX's CSV has the same layout.
    Ocat,
    /// CapFrameX's JSON.
    Capframex,
    /// MangoHud's log.
    Mangohud,
    /// The CSV that XRFrameTools exports.
    Xrframetools,
    /// The file that Monado writes to `XRT_METRICS_FILE`.
    Monado,
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Trace => "a trace",
            Self::Presentmon => "a PresentMon capture",
            Self::PresentmonV2 => "a PresentMon capture in the 2.x layout",
            Self::PresentmonV1 => "a PresentMon capture in the 1.x layout",
            Self::Frameview => "a FrameView log",
            Self::Ocat => "an OCAT log",
            Self::Capframex => "a CapFrameX capture",
            Self::Mangohud => "a MangoHud log",
            Self::Xrframetools => "an XRFrameTools log",
            Self::Monado => "Monado's metrics",
        })
    }
}

/// The frames of one file.
pub struct Recording {
    pub(crate) path: PathBuf,
    pub(crate) format: Format,
    /// In the order of their first rows. Never empty.
    pub(crate) streams: Vec<Stream>,
    /// The stream of each row.
    pub(crate) order: Vec<u16>,
    pub(crate) notes: Vec<String>,
    pub(crate) settings: Vec<(String, String)>,
}

/// The swap chain that a stream of a capture was presented on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct SwapChain {
    /// The program's name.
    pub process: String,
    /// Its id.
    pub process_id: Option<i64>,
    /// The chain's address, in hexadecimal. In a file of several runs or sessions, which one it is.
    pub swap_chain: String,
}

/// The frames of one swap chain, or of a whole trace.
#[derive(Default)]
pub struct Stream {
    pub(crate) chain: Option<SwapChain>,
    /// Each frame was posed for a predicted display time. A capture has only presents.
    pub(crate) is_posed: bool,
    /// The file has the program's animation times. Otherwise the errors rest on a stand-in.
    pub(crate) has_animation_time: bool,
    /// The frames' `missed` flags are estimates, because the host gave no shown times.
    pub(crate) missed_is_estimate: bool,
    /// The instants that the program named, if it was recorded from outside.
    pub(crate) poses: Option<PoseTimes>,
    /// Never empty.
    pub(crate) frames: Vec<Frame>,
    /// Each pass's name, and its milliseconds in each frame.
    pub(crate) passes: Vec<(String, Vec<Maybe>)>,
    /// The frames and refreshes that the file itself counts. `None` where it has no such column.
    pub(crate) skipped: Option<u64>,
    pub(crate) rejected: Option<u64>,
    pub(crate) breaks: Option<u64>,
}

/// What one frame cost the program that was recorded.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Cost {
    /// When it began, from the start of the file.
    pub at: Span,
    /// The update, where the file tells it from the encode.
    pub update: Option<Span>,
    /// All of the CPU's work.
    pub cpu: Span,
    /// The GPU's work, at that share of the pixels.
    pub gpu: Span,
    /// The share of the full resolution's pixels.
    pub pixels: Option<f32>,
}

impl Recording {
    /// Reads a file of any [`Format`], which is told from its content.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TraceError> {
        let path = path.as_ref();
        let unread = |error| Cause::Read(error).of(path);
        let (head, bytes) = File::open(path).and_then(peek).map_err(unread)?;
        if monado::is_metrics(&head) {
            return monado::read(path, bytes)?.with_frames();
        }
        let (head, text) = peek(decoded(bytes)).map_err(unread)?;
        if head.trim_ascii_start().starts_with(b"{") {
            return capframex::read(path, text)?.with_frames();
        }
        let table = Table::find(path, text, |header| reader_for(header).is_some(), is_trace, FOREIGN)?;
        reader_for(table.header()).ok_or_else(|| Cause::Foreign(FOREIGN).of(path))?(table)?.with_frames()
    }

    /// Reads a trace of a run on Monado, and takes its shown times from Monado's metrics of the same run.
    pub fn open_with_monado(trace: impl AsRef<Path>, metrics: impl AsRef<Path>) -> Result<Self, TraceError> {
        monado::join(trace.as_ref(), metrics.as_ref())?.with_frames()
    }

    /// A file whose rows come stream by stream.
    fn of_streams(path: &Path, format: Format, mut streams: Vec<Stream>, notes: Vec<String>) -> Self {
        streams.retain(|stream| !stream.frames.is_empty());
        let rows = (0..=u16::MAX).zip(&streams).map(|(index, stream)| std::iter::repeat_n(index, stream.frames.len()));
        let order = rows.flatten().collect();
        Self { path: path.to_owned(), format, streams, order, notes, settings: Vec::new() }
    }

    fn with_frames(self) -> Result<Self, TraceError> {
        if self.order.is_empty() { Err(Cause::no_frames().of(&self.path)) } else { Ok(self) }
    }

    /// Keeps only the streams of the process with that name or id. A trace is of one process, and stays whole.
    pub fn only(mut self, process: &str) -> Result<Self, TraceError> {
        let is_kept = |stream: &Stream| stream.chain.as_ref().is_none_or(|chain| chain.is_of(process));
        let mut places = 0..;
        let moved: Vec<_> =
            self.streams.iter().map(|stream| is_kept(stream).then(|| places.next()).flatten()).collect();
        if moved.iter().all(Option::is_none) {
            let problem = format!("it has no process {process:?}. Its busiest stream is {}", self.main().name());
            return Err(Cause::Format(problem).of(&self.path));
        }
        self.streams.retain(is_kept);
        self.order = self.order.iter().filter_map(|stream| moved[usize::from(*stream)]).collect();
        Ok(self)
    }

    /// The kind of file.
    pub fn format(&self) -> Format {
        self.format
    }

    /// One of the settings that a trace was made with.
    pub fn setting(&self, key: &str) -> Option<&str> {
        self.settings.iter().find(|(known, _)| known.eq_ignore_ascii_case(key)).map(|(_, value)| value.as_str())
    }

    /// What was left out or stood in for.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// The stream that is most likely the game's: the longest that is not the desktop compositor's.
    pub fn main(&self) -> &Stream {
        &self.streams[self.ranked()[0]]
    }

    /// The streams' indices, the main one first.
    pub(crate) fn ranked(&self) -> Vec<usize> {
        let mut indices: Vec<_> = (0..self.streams.len()).collect();
        indices.sort_by_key(|it| (self.streams[*it].is_compositor(), usize::MAX - self.streams[*it].frames.len()));
        indices
    }
}

/// The first bytes, and a reader that still has them. The file may be a pipe, which cannot be opened twice.
fn peek(mut reader: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    reader.by_ref().take(64).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(reader)))
}

type Reader = fn(Table) -> Result<Recording, TraceError>;

fn is_trace(header: &Header) -> bool {
    header.has("predicted_ns") || header.has("posed_ns")
}

fn reader_for(header: &Header) -> Option<Reader> {
    if is_trace(header) {
        Some(|table| {
            let path = table.path().to_owned();
            trace::read(&path, TraceReader::new(table.strict()?)?, |_| true)
        })
    } else if presentmon::is_header(header) {
        Some(presentmon::read)
    } else if xrframetools::is_header(header) {
        Some(xrframetools::read)
    } else if frame_times::is_header(header) {
        Some(frame_times::read)
    } else if AVERAGES.iter().any(|name| header.has(name)) {
        Some(|table| {
            let problem = "it holds averages, with a row for each second or each run. Judder is a difference between \
                           one frame and the next, which an average hides. Record a row for each frame, as --trace \
                           and PresentMon do";
            Err(Cause::Format(problem.to_owned()).of(table.path()))
        })
    } else {
        None
    }
}

impl SwapChain {
    fn is_of(&self, process: &str) -> bool {
        let (name, wanted) = (self.process.to_lowercase(), process.to_lowercase());
        name == wanted
            || name.strip_suffix(".exe") == Some(&wanted)
            || process.parse().ok().is_some_and(|id| self.process_id == Some(id))
    }
}

impl Stream {
    /// A name for people, with no control characters.
    pub fn name(&self) -> String {
        let Some(SwapChain { process, process_id, swap_chain }) = &self.chain else { return "the run".to_owned() };
        let parts = process_id.map(|id| id.to_string()).into_iter().chain([swap_chain.clone()]);
        let parts: Vec<_> = parts.filter(|part| !part.is_empty()).collect();
        let process = if process.is_empty() { "the program" } else { process };
        printable(&if parts.is_empty() { process.to_owned() } else { format!("{process} ({})", parts.join(", ")) })
    }

    /// The costs of the frames that the program drew itself, where the file has both the CPU's and the GPU's.
    pub fn costs(&self) -> impl Iterator<Item = Cost> {
        let span = |millis: f32| Span::from_millis_f64(f64::from(millis.max(0.0)));
        self.frames.iter().filter_map(move |frame| {
            Some(Cost {
                at: Span::from_millis_f64(frame.time),
                update: frame.updated.get().map(span),
                cpu: span(frame.cpu()?),
                gpu: span(frame.gpu.get()?),
                pixels: frame.pixels.get(),
            })
        })
    }

    /// One refresh. A capture does not say, so its shorter steps stand in: too long, if the game never kept up.
    pub fn period(&self) -> Option<Span> {
        let at = |of: fn(&Frame) -> Option<f32>, share| percentile(self.frames.iter().filter_map(of), share);
        let period = at(|frame| frame.period.get(), 0.5).or_else(|| at(|frame| frame.step.get(), SHORT_STEPS));
        period.filter(|period| *period > 0.0).map(|period| Span::from_millis_f64(period.into()))
    }

    /// Whether the file says how many refreshes each frame was meant to last.
    pub(crate) fn has_cadence(&self) -> bool {
        self.frames[0].cadence > 0
    }

    /// Windows's compositor presents only when something changes, so its pauses are no fault.
    pub(crate) fn is_compositor(&self) -> bool {
        self.chain.as_ref().is_some_and(|chain| chain.is_of("dwm"))
    }

    /// The milliseconds from the first frame's start to the last one's.
    pub(crate) fn length(&self) -> f64 {
        self.frames.last().zip(self.frames.first()).map_or(0.0, |(last, first)| last.time - first.time)
    }
}

/// `text` with nothing that a terminal would obey.
pub(crate) fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
