//! A simulated run's figures for people: a row for each figure, a column for each policy.

use std::fmt;
use std::path::Path;

use steadyframe_sim::{Figures, PolicyName, Scenario};

pub struct Table<'a> {
    pub name: &'a Path,
    pub scenario: &'a Scenario,
    pub runs: &'a [(PolicyName, Figures)],
}

type Cell = fn(&Figures) -> Option<String>;

const ROWS: [(&str, Cell); 13] = [
    ("missed frames", |run| Some(run.stats.missed.to_string())),
    ("hops", |run| Some(run.stats.hops?.to_string())),
    ("uneven steps", |run| Some(run.stats.uneven?.to_string())),
    ("frames over 2 ms from their pose", |run| Some(run.misposed.to_string())),
    ("frames a second", |run| Some(format!("{:.1}", run.fps))),
    ("pixels", |run| Some(format!("{:.0}%", run.pixels? * 100.0))),
    ("avoidable head pose age", |run| Some(format!("{:.1}", run.stale?))),
    ("deadline misses", |run| Some(run.stats.deadline_misses?.to_string())),
    ("skipped refreshes", |run| Some(run.stats.skipped.to_string())),
    ("frames taken", |run| Some(run.stats.frames.taken.to_string())),
    ("  drawn", |run| Some(run.stats.frames.drawn.to_string())),
    ("  undrawn", |run| Some(run.stats.frames.undrawn.to_string())),
    ("  cancelled", |run| Some(run.stats.frames.cancelled.to_string())),
];

impl fmt::Display for Table<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Scenario { seconds, hz, seed, display, .. } = self.scenario;
        let runtime = self.scenario.openxr_runtime().map(|runtime| format!(" ({})", runtime.name()));
        let (name, display) = (self.name.display(), format!("{}{}", display.name(), runtime.unwrap_or_default()));
        writeln!(f, "{name}: {seconds} s at {hz} Hz on the simulated {display} compositor, seed {seed}\n")?;
        if !self.scenario.recorded.is_empty() {
            writeln!(
                f,
                "What each policy would have done with the costs of its {} frames:\n",
                self.scenario.recorded.len()
            )?;
        }
        write!(f, "{:32}", "")?;
        for (policy, _) in self.runs {
            write!(f, "{:>12}", policy.name())?;
        }
        for (label, cell) in ROWS {
            write!(f, "\n{label:32}")?;
            for (_, figures) in self.runs {
                write!(f, "{:>12}", cell(figures).as_deref().unwrap_or("unknown"))?;
            }
        }
        Ok(())
    }
}
