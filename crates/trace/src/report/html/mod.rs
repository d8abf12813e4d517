//! One page that holds its own data, style and scripts.

mod thin;

use std::io::{self, Write};

use serde::Serialize;

use super::blame::Symptom;
use super::measures::rounded;
use super::text::{Figure, figures};
use super::{Change, Comparison, Report, StreamReport, Verdict};
use crate::recording::Frame;

/// The frames of a main stream that are plotted before any are thinned out: seven minutes at 90 Hz, and about 3 MB.
/// More makes the page slow to open.
const ROOM: usize = 40_000;
/// The same for each of the others, and how many of them the page offers.
const OTHERS_ROOM: usize = 5_000;
const OTHERS: usize = 31;

/// The page's text before and after its data.
const BEFORE_DATA: &str = concat!(
    include_str!("page.html"),
    "<style>\n",
    include_str!("uplot/uPlot.min.css"),
    include_str!("page.css"),
    "</style>\n<script>\n/* uPlot\n",
    include_str!("uplot/LICENSE"),
    "*/\n",
    include_str!("uplot/uPlot.iife.min.js"),
    "</script>\n<script type=\"application/json\" id=\"data\">",
);
const AFTER_DATA: &str = concat!(
    "</script>\n<script>\n",
    include_str!("dot.js"),
    include_str!("plots.js"),
    include_str!("page.js"),
    "</script>\n</body>\n</html>\n"
);

type Series = Vec<Option<f64>>;

#[derive(Serialize)]
struct Page<'a> {
    streams: Vec<Plotted<'a>>,
    comparison: Option<Compared<'a>>,
}

#[derive(Serialize)]
struct Compared<'a> {
    conclusion: &'a str,
    /// Each column's file and stream.
    columns: [String; 2],
    rows: Vec<[String; 4]>,
}

/// A frame that the page can step to: a hop, a skip, a missed frame or a long step.
#[derive(Serialize)]
struct Mark {
    /// Its place among the plotted frames.
    at: usize,
    /// What happened, unless it only hopped.
    loss: Option<&'static str>,
    /// The place of its cause among the verdicts.
    verdict: Option<usize>,
}

#[derive(Serialize)]
struct Plotted<'a> {
    name: String,
    source: String,
    conclusion: &'a str,
    clean: bool,
    notes: Vec<String>,
    verdicts: &'a [Verdict],
    figures: Vec<Figure>,
    marks: Vec<Mark>,
    /// The seconds at which each pause begins and ends.
    pauses: Vec<[f64; 2]>,
    /// Each plotted frame's place in the stream. A gap is where frames were thinned out.
    index: Vec<usize>,
    /// Seconds. The other series are milliseconds.
    time: Series,
    error: Series,
    step: Series,
    has_shown_times: bool,
    cpu: Series,
    gpu: Series,
    budget: Series,
    passes: Vec<(&'a str, Series)>,
}

impl<'a> Plotted<'a> {
    fn new(report: &'a Report, of: &'a StreamReport, room: usize) -> Self {
        let stream = report.stream(of);
        let index = thin::kept(&stream.frames, room);
        let series =
            |value: &dyn Fn(usize) -> Option<f32>| index.iter().map(|it| Some(rounded(value(*it)?.into()))).collect();
        let of_frames = |value: fn(&Frame) -> Option<f32>| series(&|index| value(&stream.frames[index]));
        let exact =
            |value: fn(&Frame) -> Option<f64>| index.iter().map(|index| value(&stream.frames[*index])).collect();
        let thinned = (index.len() < stream.frames.len()).then(|| {
            format!("The plots hold {} of the frames: the hops, skips and missed frames, and the extremes of each stretch. No line is drawn across the frames left out.", index.len())
        });
        let unlisted = (report.streams.len() > OTHERS + 1).then(|| {
            format!("The page has {} of {} streams. Choose another with --process.", OTHERS + 1, report.streams.len())
        });
        Self {
            name: name(report, of),
            source: report.format.to_string(),
            conclusion: &of.conclusion,
            clean: of.clean,
            marks: index.iter().enumerate().filter_map(|(at, index)| Mark::new(report, of, at, *index)).collect(),
            pauses: pauses(&stream.frames).take(room).collect(),
            notes: of.remarks.iter().chain(&report.notes).cloned().chain(thinned).chain(unlisted).collect(),
            verdicts: report.verdicts_of(of),
            figures: figures(&of.measures),
            time: exact(|frame| Some(rounded(frame.seconds()))),
            error: exact(|frame| frame.error),
            step: match of.measures.step_ms {
                Some(_) => of_frames(|frame| frame.step.get()),
                None => series(&|index| since_last_start(&stream.frames, index)),
            },
            has_shown_times: of.measures.frames.shown.is_some(),
            cpu: of_frames(Frame::cpu),
            gpu: of_frames(|frame| frame.gpu.get()),
            budget: of_frames(Frame::budget),
            passes: stream
                .passes
                .iter()
                .map(|(name, lengths)| (&**name, series(&|index| lengths[index].get())))
                .collect(),
            index,
        }
    }
}

impl Mark {
    fn new(report: &Report, of: &StreamReport, at: usize, index: usize) -> Option<Self> {
        let (stream, blame) = (report.stream(of), of.blame_of(index));
        let frame = &stream.frames[index];
        // Frames that are all equally late would bury the hops.
        let is_steady = frame.error.is_some() && !frame.is_hop();
        let loss = match frame.missed_aim {
            Some(true) if !is_steady => Some("missed frame"),
            _ if frame.skipped > 0 => Some("skip"),
            _ => blame.filter(|blame| blame.symptom == Symptom::Lost && !stream.is_posed).map(|_| "long step"),
        };
        let verdict = blame.and_then(|blame| report.verdicts_of(of).iter().position(|it| it.kind == blame.fault));
        (loss.is_some() || frame.is_hop()).then_some(Self { at, loss, verdict })
    }
}

fn name(report: &Report, of: &StreamReport) -> String {
    if of.chain.is_some() { format!("{}: {}", report.file, of.name) } else { report.file.clone() }
}

fn since_last_start(frames: &[Frame], index: usize) -> Option<f32> {
    let before = &frames[index.checked_sub(1).filter(|_| !frames[index].starts_anew)?];
    Some((frames[index].time - before.time) as f32)
}

/// Each pause, from the last frame before it to the first after. A run may begin with one, which is not counted.
fn pauses(frames: &[Frame]) -> impl Iterator<Item = [f64; 2]> {
    let runs = frames.chunk_by(|_, next| next.starts_anew).filter(|run| run.len() > 1 && !run[0].starts_anew);
    runs.map(|run| [&run[0], &run[run.len() - 1]].map(|frame| rounded(frame.seconds())))
}

pub fn write(reports: &[&Report], out: &mut impl Write) -> io::Result<()> {
    let comparison = match reports {
        [first, second] => Some(Comparison::new(first, second)),
        _ => None,
    };
    let streams = reports.iter().enumerate().flat_map(|(place, report)| {
        let main = comparison.as_ref().map_or(&report.streams[0], |comparison| comparison.compared[place]);
        let others = report.streams.iter().filter(move |stream| stream.index != main.index).take(OTHERS);
        std::iter::once(Plotted::new(report, main, ROOM)).chain(others.map(|it| Plotted::new(report, it, OTHERS_ROOM)))
    });
    let comparison = comparison.as_ref().map(|it| Compared {
        conclusion: &it.conclusion,
        columns: [0, 1].map(|place| name(it.reports[place], it.compared[place])),
        rows: it.comparison.iter().filter(|row| row.first.or(row.second).is_some()).map(Change::cells).collect(),
    });
    // With no `<` in it, no name can end the element that holds the data.
    let data = serde_json::to_string(&Page { streams: streams.collect(), comparison })?.replace('<', "\\u003c");
    [BEFORE_DATA, &data, AFTER_DATA].iter().try_for_each(|part| out.write_all(part.as_bytes()))
}
