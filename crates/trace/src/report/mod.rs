//! Judges a recording: its measures, and the reasons for its judder.

mod blame;
mod compare;
mod frames;
mod html;
mod measures;
mod patterns;
mod perfetto;
mod text;
mod verdict;
mod wording;

use std::path::Path;

pub use compare::{Change, Comparison};
pub use measures::{Frames, Measures, Motion, Spread, Visible};
use serde::Serialize;
pub use verdict::{Fault, Verdict};

use self::blame::Blame;
use crate::recording::{Stream, printable};
use crate::{Format, OutputFile, OutputKind, Recording, SwapChain, TraceError};

/// What a file says of its judder. `Display` gives the terminal's summary. A figure that it cannot tell is `None`.
///
/// ```no_run
/// use steadyframe_trace::{Motion, Recording, Report};
///
/// let report = Report::new(Recording::open("run.csv")?, Motion::default());
/// for verdict in &report.verdicts {
///     println!("{}: {}", verdict.title, verdict.advice);
/// }
/// # Ok::<(), steadyframe_trace::TraceError>(())
/// ```
#[derive(Serialize)]
pub struct Report {
    /// The file's path.
    pub file: String,
    /// Its kind.
    pub format: Format,
    /// The rows read.
    pub rows: usize,
    /// Steps with an animation error of over 1 ms, in all streams.
    pub hops: Option<u64>,
    /// Refreshes lost beyond the cadence.
    pub skipped: Option<u64>,
    /// Frames whose prediction was revised.
    pub revisions: Option<u64>,
    /// Frames whose GPU work ended after their deadline.
    pub deadline_misses: Option<u64>,
    /// Stream by stream, the gravest first. A clean run has none.
    pub verdicts: Vec<Verdict>,
    /// The main stream first.
    pub streams: Vec<StreamReport>,
    /// What was left out or stood in for.
    pub notes: Vec<String>,
    #[serde(skip)]
    recording: Recording,
}

/// The part of a [`Report`] that is about one stream.
#[derive(Serialize)]
pub struct StreamReport {
    /// A name for people.
    pub name: String,
    /// In a capture, the swap chain.
    #[serde(flatten)]
    pub chain: Option<SwapChain>,
    /// One sentence on how it went.
    pub conclusion: String,
    /// What it did by intent.
    pub remarks: Vec<String>,
    /// Its figures.
    #[serde(flatten)]
    pub measures: Measures,
    /// Its place in the recording.
    #[serde(skip)]
    index: usize,
    #[serde(skip)]
    blames: Vec<Blame>,
    /// Its part of the report's verdicts.
    #[serde(skip)]
    verdicts: std::ops::Range<usize>,
}

impl Report {
    /// Measures and judges every stream. `motion` turns errors into millimetres and degrees.
    pub fn new(recording: Recording, motion: Motion) -> Self {
        let (mut streams, mut verdicts) = (Vec::new(), Vec::new());
        for index in recording.ranked() {
            let stream = &recording.streams[index];
            let measures = Measures::of(stream, motion);
            let (blames, found) =
                if stream.is_compositor() { Default::default() } else { verdict::judge(stream, &measures) };
            streams.push(StreamReport {
                name: stream.name(),
                chain: stream.chain.clone(),
                conclusion: wording::conclusion(stream, &measures, &found),
                remarks: wording::remarks(&measures),
                measures,
                index,
                blames,
                verdicts: verdicts.len()..verdicts.len() + found.len(),
            });
            verdicts.extend(found);
        }
        let sum =
            |of: fn(&Measures) -> Option<u64>| streams.iter().filter_map(|it| of(&it.measures)).reduce(|a, b| a + b);
        Self {
            file: printable(&recording.path.to_string_lossy()),
            format: recording.format,
            rows: recording.order.len(),
            hops: sum(|it| it.hops),
            skipped: sum(|it| it.skipped),
            revisions: sum(|it| it.revisions),
            deadline_misses: sum(|it| it.deadline_misses),
            verdicts,
            streams,
            notes: recording.notes.clone(),
            recording,
        }
    }

    /// Writes a CSV file with a row for each row read, in order.
    pub fn write_frames(&self, path: &Path) -> Result<(), TraceError> {
        OutputFile::write(path, OutputKind::Frames, |out| frames::write(self, out))
    }

    /// Writes the frames of `reports` as a timeline that Perfetto opens.
    pub fn write_perfetto(reports: &[&Self], path: &Path) -> Result<(), TraceError> {
        OutputFile::write(path, OutputKind::Perfetto, |out| perfetto::write(reports, out))
    }

    /// Writes one page that needs no network. With two reports it also compares them.
    pub fn write_html(reports: &[&Self], path: &Path) -> Result<(), TraceError> {
        OutputFile::write(path, OutputKind::Html, |out| html::write(reports, out))
    }

    fn stream(&self, of: &StreamReport) -> &Stream {
        &self.recording.streams[of.index]
    }

    fn verdicts_of(&self, stream: &StreamReport) -> &[Verdict] {
        self.verdicts.get(stream.verdicts.clone()).unwrap_or_default()
    }
}

impl StreamReport {
    /// What the frame at `index` is blamed on, if it had any trouble.
    fn fault_of(&self, index: usize) -> Option<Fault> {
        self.blames.binary_search_by_key(&index, |blame| blame.frame).ok().map(|found| self.blames[found].fault)
    }
}
