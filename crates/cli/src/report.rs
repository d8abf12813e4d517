//! `steadyframe report`: says why a trace, or another tool's log, judders.

use std::path::{Path, PathBuf};

use anyhow::anyhow;
use steadyframe_trace::{Comparison, Motion, OutputKind, Recording, Report, TraceError};

use crate::failure::Failure;
use crate::files::Files;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// A trace, Monado's metrics, or a log from PresentMon, FrameView, OCAT, CapFrameX, MangoHud or XRFrameTools
    file: PathBuf,
    /// A second file, to compare with the first
    second: Option<PathBuf>,
    /// Take a trace's shown times from Monado's metrics of the same run. With two traces, give it twice
    #[arg(long, value_name = "METRICS")]
    monado: Vec<PathBuf>,
    /// Write an offline HTML page with the verdicts, plots and a replay
    #[arg(long, value_name = "FILE")]
    html: Option<PathBuf>,
    /// Write a timeline for Perfetto
    #[arg(long, value_name = "FILE")]
    perfetto: Option<PathBuf>,
    /// Write a CSV row for each row read, with its animation error
    #[arg(long, value_name = "FILE", conflicts_with = "second")]
    frames: Option<PathBuf>,
    /// Exit with 1 if there are more hops (jumps of over 1 ms in animation time) than this, not counting dwm.exe's.
    /// With two files, the second is checked
    #[arg(long, value_name = "N")]
    max_hops: Option<u64>,
    /// In a capture, read only the process with this name or id
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    /// The object speed in m/s that is used to convert errors to millimetres and degrees
    #[arg(long, default_value_t = Motion::default().speed, value_parser = positive)]
    speed: f64,
    /// That object's distance, in metres
    #[arg(long, default_value_t = Motion::default().distance, value_parser = positive)]
    distance: f64,
}

fn positive(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|number: &f64| number.is_finite() && *number > 0.0).ok_or("give a number above 0")
}

impl Args {
    fn judge(&self, path: &Path, metrics: Option<&PathBuf>) -> Result<Report, TraceError> {
        let mut recording = match metrics {
            Some(metrics) => Recording::open_with_monado(path, metrics)?,
            None => Recording::open(path)?,
        };
        if let Some(process) = &self.process {
            recording = recording.only(process)?;
        }
        Ok(Report::new(recording, Motion { speed: self.speed, distance: self.distance }))
    }
}

pub fn run(args: &Args, output: &Output) -> Result<(), Failure> {
    Files::default()
        .reads([&args.file])
        .reads(&args.second)
        .reads(&args.monado)
        .writes(OutputKind::Html, &args.html)
        .writes(OutputKind::Perfetto, &args.perfetto)
        .writes(OutputKind::Frames, &args.frames)
        .check()?;
    let first = args.judge(&args.file, args.monado.first())?;
    let second = args.second.as_deref().map(|path| args.judge(path, args.monado.get(1))).transpose()?;
    let reports: Vec<_> = std::iter::once(&first).chain(&second).collect();
    if let Some(path) = &args.html {
        Report::write_html(&reports, path)?;
    }
    if let Some(path) = &args.perfetto {
        Report::write_perfetto(&reports, path)?;
    }
    if let Some(path) = &args.frames {
        first.write_frames(path)?;
    }
    match second.as_ref().map(|second| Comparison::new(&first, second)) {
        Some(comparison) => output.summary(&comparison, &comparison)?,
        None => output.summary(&first, &first)?,
    }
    args.max_hops.map_or(Ok(()), |limit| check_hops(second.as_ref().unwrap_or(&first), limit))
}

fn check_hops(report: &Report, limit: u64) -> Result<(), Failure> {
    let file = &report.file;
    match report.app_hops {
        Some(hops) if hops <= limit => Ok(()),
        Some(hops) => Err(Failure::Limit(anyhow!("{file}: its hop count, {hops}, is more than --max-hops {limit}"))),
        None => Err(Failure::Input(anyhow!(
            "{file}: --max-hops cannot be checked, since the file does not say when frames were shown. \
             Record on a host that does, or test \"missed\" or \"skipped\" in the output of --json"
        ))),
    }
}
