//! `steadyframe replay`: feeds a trace's raw times through the clock.

use std::path::PathBuf;

use steadyframe_core::Span;
use steadyframe_trace::Replay;

use crate::failure::Failure;
use crate::output::Output;

#[derive(clap::Args)]
pub struct Args {
    /// A trace, or any CSV file with a predicted_ns column
    file: PathBuf,
    /// Write each row again, with the clock's results recomputed
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

pub fn run(args: &Args, output: &Output) -> Result<(), Failure> {
    let replay = steadyframe_trace::replay(&args.file, args.trace.as_deref())?;
    output.summary(&replay, text(&replay))
}

fn text(replay: &Replay) -> String {
    let Replay { frames, skipped, breaks, rejected, .. } = replay;
    let period = replay.period_ns.map_or("unknown".to_owned(), |period| format!("{:.3}", Span::from_nanos(period)));
    let game_time = Span::from_nanos(replay.game_time_ns);
    let agreement = replay.posed_differently.map(|count| match count {
        0 => "every frame is posed as the trace says\n".to_owned(),
        _ => format!("{count} of the frames are not posed as the trace says\n"),
    });
    format!(
        "frames {frames}, game time {game_time}, period {period}\n\
         skipped {skipped}, breaks {breaks}, rejected predictions {rejected}\n{}{}",
        agreement.unwrap_or_default(),
        replay.notes.join("\n")
    )
}
