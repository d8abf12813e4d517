//! Judges a recording: its measures, and the reasons for its judder.

mod blame;
mod compare;
mod frames;
mod headline;
mod html;
mod incidents;
mod measures;
mod patterns;
mod perfetto;
mod text;
mod verdict;
mod wording;

use std::path::Path;

pub use compare::{Change, Comparison};
pub use incidents::Burst;
pub use measures::{Frames, Measures, Motion, Spread, Visible};
use serde::Serialize;
pub use verdict::{Fault, Verdict};

use self::blame::Blame;
use crate::recording::{Stream, printable};
use crate::{Format, OutputFile, OutputKind, Recording, SwapChain, TraceError};

/// The analysis of a file's judder. `Display` gives the terminal's summary. A figure that it lacks is `None`.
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
    /// The same without the desktop's compositor, unless it is the only stream. `--max-hops` tests this.
    pub app_hops: Option<u64>,
    /// Drawn frames that were not first shown at the refresh that they were posed for.
    pub missed: Option<u64>,
    /// That count is an estimate, because the host gave no shown times.
    pub missed_is_estimate: bool,
    /// Refreshes lost beyond the cadence.
    pub skipped: Option<u64>,
    /// Frames whose prediction was revised.
    pub revisions: Option<u64>,
    /// Frames whose GPU work ended after their deadline.
    pub deadline_misses: Option<u64>,
    /// Stream by stream, the worst first. A clean run has none.
    pub verdicts: Vec<Verdict>,
    /// The first is the one that the headline is about: the one that judders most, or else the longest.
    pub streams: Vec<StreamReport>,
    /// Notes on data that was left out or substituted.
    pub notes: Vec<String>,
    #[serde(skip)]
    recording: Recording,
}

/// The part of a [`Report`] that is about one stream.
#[derive(Serialize)]
pub struct StreamReport {
    /// A display name.
    pub name: String,
    /// In a capture, the swap chain.
    #[serde(flatten)]
    pub chain: Option<SwapChain>,
    /// One sentence on how it went.
    pub conclusion: String,
    /// What the pacer did on purpose, and what it compensated for.
    pub remarks: Vec<String>,
    /// Its figures.
    #[serde(flatten)]
    pub measures: Measures,
    /// It was judged, long enough to tell, and has no verdict.
    pub clean: bool,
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
        let ranked = recording.ranked();
        let longest = &recording.streams[ranked[0]];
        let judge = |index: usize| StreamReport::new(&recording.streams[index], index, longest, motion);
        let mut judged: Vec<_> = ranked.iter().copied().map(judge).collect();
        let headline = headline::choose(&judged);
        judged[..=headline].rotate_right(1);
        let (mut streams, mut verdicts) = (Vec::new(), Vec::new());
        for (stream, found) in judged {
            streams.push(StreamReport { verdicts: verdicts.len()..verdicts.len() + found.len(), ..stream });
            verdicts.extend(found);
        }
        let sum =
            |of: fn(&Measures) -> Option<u64>| streams.iter().filter_map(|it| of(&it.measures)).reduce(|a, b| a + b);
        let apps = streams.iter().filter(|it| longest.is_compositor() || !recording.streams[it.index].is_compositor());
        Self {
            file: printable(&recording.path.to_string_lossy()),
            format: recording.format,
            rows: recording.order.len(),
            hops: sum(|it| it.hops),
            app_hops: apps.filter_map(|it| it.measures.hops).reduce(|a, b| a + b),
            missed: sum(|it| it.missed),
            missed_is_estimate: streams.iter().any(|it| it.measures.missed_is_estimate),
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
    /// Measures and judges the stream at `index` in a file whose main stream is `longest`.
    fn new(stream: &Stream, index: usize, longest: &Stream, motion: Motion) -> (Self, Vec<Verdict>) {
        let measures = Measures::of(stream, motion);
        let excuse = headline::why_not_judged(stream, longest);
        let (blames, verdicts) = if excuse.is_none() { verdict::judge(stream, &measures) } else { Default::default() };
        let (conclusion, clean) = excuse.map_or_else(|| headline::conclusion(&measures, &verdicts), |it| (it, false));
        let (name, chain, remarks) = (stream.name(), stream.chain.clone(), headline::remarks(stream, &measures));
        (Self { name, chain, conclusion, remarks, measures, clean, index, blames, verdicts: 0..0 }, verdicts)
    }

    /// What the frame at `index` is blamed on, if it had any trouble.
    fn fault_of(&self, index: usize) -> Option<Fault> {
        self.blame_of(index).map(|blame| blame.fault)
    }

    fn blame_of(&self, index: usize) -> Option<&Blame> {
        self.blames.binary_search_by_key(&index, |blame| blame.frame).ok().map(|found| &self.blames[found])
    }
}
