//! The terminal's summary.

use std::fmt::{self, Display, Formatter};

use serde::Serialize;

use super::wording::counted;
use super::{Measures, Report, Spread, StreamReport, Verdict};

/// The width that sentences are wrapped to.
const WIDTH: usize = 100;
/// The streams after the main one that get a line each. A desktop has dozens, which would scroll the verdicts away.
const OTHER_STREAMS: usize = 9;

pub fn known(value: Option<impl Display>) -> String {
    value.map_or("unknown".to_owned(), |value| value.to_string())
}

fn spread(spread: Option<Spread>, digits: usize, unit: &str) -> String {
    known(spread.map(|Spread { p50, p95, p99, max, .. }| {
        format!("median {p50:.digits$}, 95% {p95:.digits$}, 99% {p99:.digits$}, max {max:.digits$}{unit}")
    }))
}

/// One line of the measures, for the terminal and the page.
#[derive(Serialize)]
pub struct Figure {
    label: String,
    value: String,
    /// What the label means. Only the page has room for it.
    meaning: &'static str,
}

pub fn figures(measures: &Measures) -> Vec<Figure> {
    let frames = measures.frames;
    let ends = [frames.drawn, frames.undrawn, frames.cancelled, frames.shown, frames.dropped];
    let ends = ends.into_iter().chain([Some(frames.generated).filter(|generated| *generated > 0)]);
    let names = ["drawn", "undrawn", "cancelled", "shown", "dropped", "generated"];
    let fates: String = ends.zip(names).filter_map(|(count, name)| Some(format!(", {} {name}", count?))).collect();
    let rate = measures.fps.map(|fps| format!("{fps:.1} frames a second"));
    let cadence = measures.cadence.as_ref().map(|counts| {
        counts
            .iter()
            .map(|(cadence, count)| format!("{cadence} for {}", counted(*count, "frame")))
            .collect::<Vec<_>>()
            .join(", ")
    });
    let visible = measures.visible_error.map(|it| {
        let (speed, distance) = (it.motion.speed, it.motion.distance);
        format!("max {:.1} mm or {:.2}°, at {speed} m/s and {distance} m", it.millimetres.max, it.degrees.max)
    });
    let overrun = measures.overrun_ms.map(|overrun| format!(", by up to {:.2} ms", overrun.max)).unwrap_or_default();
    let pixels = measures.pixels.map(|it| format!("mean {:.0}%, min {:.0}%", it.mean * 100.0, it.min * 100.0));
    let estimated = if measures.missed_is_estimate { ", estimated" } else { "" };
    let missed = measures.missed.map(|missed| format!("{missed}{estimated}"));
    let fixed = [
        (
            "frames",
            format!("{} in {:.1} s{fates}", frames.taken, measures.seconds),
            "A dropped frame was drawn and never shown.",
        ),
        ("rate", known(rate), "With pauses left out."),
        ("cadence", known(cadence), "How many refreshes the pacer meant each frame to last."),
        ("missed frames", known(missed), "Drawn, and not first shown at the refresh they were posed for."),
        ("hops", known(measures.hops), "Jumps: steps with an animation error of over 1 ms."),
        ("uneven steps", known(measures.uneven), "Steps that differ from the one before by over 2 ms."),
        ("skips", known(measures.skipped), "Refreshes with no new frame started, other than by intent."),
        ("revisions", known(measures.revisions), "Predicted display times that changed after the frame was posed."),
        (
            "deadline misses",
            known(measures.deadline_misses) + &overrun,
            "Frames whose GPU work ended after the host's deadline.",
        ),
        (
            "animation error",
            spread(measures.animation_error_ms, 2, " ms"),
            "How far animation time advanced between two frames, minus how far display time did.",
        ),
        ("as seen", known(visible), "How far that error moves a passing object."),
        ("step", spread(measures.step_ms, 2, " ms"), "The time from one shown frame to the next."),
        (
            "head pose's age",
            spread(measures.pose_age_ms, 1, " ms"),
            "From reading the head's pose to showing the frame.",
        ),
        ("pixels", known(pixels), "The share of the full resolution that was drawn."),
        ("CPU", spread(measures.cpu_ms, 2, " ms"), "The CPU's time for a frame."),
        ("GPU", spread(measures.gpu_ms, 2, " ms"), "The GPU's time for a frame."),
    ];
    let fixed = fixed.into_iter().map(|(label, value, meaning)| Figure { label: label.to_owned(), value, meaning });
    let passes = measures.passes_ms.iter().map(|(name, lengths)| Figure {
        label: format!("  {name}"),
        value: spread(Some(*lengths), 2, " ms"),
        meaning: "",
    });
    fixed.chain(passes).collect()
}

fn when(verdict: &Verdict) -> String {
    let [from, to] = [verdict.from_s, verdict.to_s].map(|second| format!("{second:.1}"));
    let span = if from == to { format!("at {from} s") } else { format!("from {from} to {to} s") };
    if verdict.burst_count > 1 { format!("{} bursts, the worst {span}", verdict.burst_count) } else { span }
}

pub fn paragraph(f: &mut Formatter<'_>, indent: &str, text: &str) -> fmt::Result {
    let mut column = 0;
    for word in text.split(' ') {
        let length = word.chars().count();
        if column > 0 && column + 1 + length > WIDTH {
            writeln!(f)?;
            column = 0;
        }
        let lead = if column == 0 { indent } else { " " };
        write!(f, "{lead}{word}")?;
        column += lead.len() + length;
    }
    writeln!(f)
}

impl Report {
    /// The file, and the verdicts on one of its streams.
    pub(super) fn write_verdicts(&self, f: &mut Formatter<'_>, main: &StreamReport) -> fmt::Result {
        writeln!(f, "{}: {}, {}", self.file, self.format, counted(self.rows as u64, "row"))?;
        self.notes.iter().try_for_each(|note| paragraph(f, "", &format!("Note: {note}")))?;
        writeln!(f)?;
        if main.chain.is_some() {
            writeln!(f, "{}", main.name)?;
        }
        paragraph(f, "", &main.conclusion)?;
        for (rank, verdict) in (1..).zip(self.verdicts_of(main)) {
            writeln!(f, "\n{rank}. {} ({})", verdict.title, when(verdict))?;
            paragraph(f, "   ", &verdict.evidence)?;
            paragraph(f, "   ", &format!("What to do: {}", verdict.advice))?;
        }
        if !main.remarks.is_empty() && !self.verdicts_of(main).is_empty() {
            writeln!(f)?;
        }
        main.remarks.iter().try_for_each(|remark| paragraph(f, "", remark))?;
        writeln!(f)
    }

    fn write_other(&self, f: &mut Formatter<'_>, stream: &StreamReport) -> fmt::Result {
        let Measures { frames, hops, .. } = stream.measures;
        let verdict = self.verdicts_of(stream).first().map(|verdict| format!(". {}", verdict.title));
        let hops = hops.map_or("hops unknown".to_owned(), |hops| counted(hops, "hop"));
        writeln!(f, "  {}: {}, {hops}{}", stream.name, counted(frames.taken, "frame"), verdict.unwrap_or_default())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Some((main, others)) = self.streams.split_first() else { return Ok(()) };
        self.write_verdicts(f, main)?;
        for Figure { label, value, .. } in figures(&main.measures) {
            writeln!(f, "{label:<17} {value}")?;
        }
        if !others.is_empty() {
            writeln!(f, "\nOther streams (choose one with --process):")?;
            others.iter().take(OTHER_STREAMS).try_for_each(|stream| self.write_other(f, stream))?;
            if others.len() > OTHER_STREAMS {
                writeln!(f, "  and {} more", others.len() - OTHER_STREAMS)?;
            }
        }
        Ok(())
    }
}
