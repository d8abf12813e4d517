//! `steadyframe record`: runs a program under our OpenXR API layer, and makes a trace of the layer's messages.

mod inbox;
mod install;
mod signals;
mod track;

use std::ffi::OsString;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde_json::json;
use steadyframe_layer::{GPU_VARIABLE, STEADY_VARIABLE};
use steadyframe_trace::OutputKind;

use self::inbox::Inbox;
use self::track::{Totals, Tracks};
use crate::failure::Failure;
use crate::files::Files;
use crate::output::Output;

/// How often the layer's messages are read: about once a frame, like the trace's own writes.
const POLL: Duration = Duration::from_millis(10);

#[derive(clap::Args)]
pub struct Args {
    /// The trace to write [default: the program's name with .csv, numbered if that is taken]
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Delay xrEndFrame on quick frames, so that an uneven load misses fewer frames
    #[arg(long)]
    steady: bool,
    /// Do not measure GPU times, so that nothing is submitted to the program's Vulkan queue
    #[arg(long)]
    no_gpu_times: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "PROGRAM")]
    program: Vec<OsString>,
}

/// Gives the program's own exit status, unless it succeeded and no frame was recorded.
pub fn run(args: &Args, output: &Output) -> Result<ExitCode, Failure> {
    let (program, arguments) = args.program.split_first().context("name a program to run")?;
    let trace = args.trace.clone().unwrap_or_else(|| {
        let mut name = Path::new(program).file_stem().unwrap_or("trace".as_ref()).to_owned();
        name.push(".csv");
        track::free_name(name.as_ref())
    });
    // An argument may be a file that the program reads or writes.
    let named: Vec<_> = args.program.iter().map(PathBuf::from).collect();
    Files::default().reads(&named).writes(OutputKind::Trace, [&trace]).check()?;

    let folder = tempfile::Builder::new().prefix("steadyframe-record-").tempdir().context("no temporary folder")?;
    let mut inbox = Inbox::create(folder.path()).context("cannot write to the temporary folder")?;
    let mut command = Command::new(program);
    command.args(arguments);
    for (variable, is_on) in [(STEADY_VARIABLE, args.steady), (GPU_VARIABLE, !args.no_gpu_times)] {
        command.env(variable, if is_on { "1" } else { "0" });
    }
    if let Err(error) = install::install(folder.path(), inbox.folder(), &mut command) {
        tracing::warn!("the program runs without the layer: {error:#}");
    }
    if output.json {
        command.stdout(std::io::stderr());
    }
    let mut child = command.spawn().with_context(|| format!("cannot start {}", program.display()))?;
    signals::pass_on_to(&child);

    let mut tracks = Tracks::new(trace.clone(), args.steady);
    let status = loop {
        let status = child.try_wait().context("cannot wait for the program")?;
        inbox.read(|session, message| tracks.take(session, message));
        match status {
            Some(status) => break signals::exit_code(status),
            None => std::thread::sleep(POLL),
        }
    };
    signals::stop_passing_on();
    let traces = tracks.finish()?;
    summarize(&traces, status, output)?;
    if traces.is_empty() {
        if status == 0 {
            return Err(Failure::host(no_frame(&trace)));
        }
        tracing::warn!("{}", no_frame(&trace));
    }
    Ok(ExitCode::from(status))
}

fn no_frame(trace: &Path) -> anyhow::Error {
    let is_old = trace.metadata().is_ok_and(|file| file.is_file() && file.len() > 0);
    let old = if is_old { format!(" {} is from an earlier run.", trace.display()) } else { String::new() };
    anyhow!(
        "no trace was written, since the layer saw no OpenXR frame.{old} Check that a runtime is running, and that the \
         program stays in the foreground and passes its environment on"
    )
}

fn summarize(traces: &[Totals], status: u8, output: &Output) -> Result<(), Failure> {
    let mut text = String::new();
    for Totals { trace, info, stats, poses } in traces {
        writeln!(text, "{}: {} on {}", trace.display(), info.application, info.runtime)?;
        let missed =
            if stats.missed_is_estimate { format!("{} (estimated)", stats.missed) } else { "unknown".to_owned() };
        writeln!(text, "frames {}\nmissed {missed}, skipped {}\n{poses}", stats.frames, stats.skipped)?;
    }
    let mut each = traces.iter().map(Totals::json);
    let mut summary = each.next().unwrap_or_else(|| Totals::default().json());
    summary["other_traces"] = each.collect();
    summary["status"] = json!(status);
    output.summary(&summary, if traces.is_empty() { "frames 0" } else { &text })
}
