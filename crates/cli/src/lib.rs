//! The commands of the `steadyframe` program.

#[cfg(not(target_os = "visionos"))]
mod apk;
#[cfg(not(target_os = "visionos"))]
mod bench;
mod check;
mod failure;
mod files;
mod loading;
mod model_args;
mod output;
mod pacer_args;
#[cfg(not(target_os = "visionos"))]
mod record;
mod render_args;
mod replay;
mod report;
mod sim;
mod view;
#[cfg(target_os = "visionos")]
mod vision_pro;

use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::failure::Failure;
use crate::output::Output;

/// A frame loop and renderer for headsets and desktops in which moving things do not judder.
///
/// With no command, it runs `view`.
#[derive(Parser)]
#[command(name = "steadyframe", version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    output: Output,
}

#[derive(Subcommand)]
enum Command {
    /// Show a glTF model on a tour: on a headset, in a window or headless
    View(view::Args),
    /// Run any OpenXR program, and write a trace of its frames
    #[cfg(not(target_os = "visionos"))]
    Record(record::Args),
    /// Run a scenario on the simulated compositor
    Sim(sim::Args),
    /// Feed a trace's raw times through the clock, to reproduce a bug report
    Replay(replay::Args),
    /// Say why a trace or a PresentMon capture judders, or compare two
    Report(report::Args),
    /// Render both eyes unpaced, and print what a frame costs
    #[cfg(not(target_os = "visionos"))]
    Bench(bench::Args),
    /// Run the tour, and print a check of the headset's timing to paste into a bug report
    Check(view::Args),
    /// Package an app for Quest, Pico and Android XR, and start it on an attached headset
    #[cfg(not(target_os = "visionos"))]
    Apk(apk::Args),
    /// Print a script that completes these commands in a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn run(command: Command, output: &Output) -> Result<ExitCode, Failure> {
    let done = match command {
        #[cfg(not(target_os = "visionos"))]
        Command::Record(args) => return record::run(&args, output),
        Command::View(args) => view::run(&args, output),
        Command::Check(args) => check::run(args, output),
        Command::Sim(args) => sim::run(&args, output),
        Command::Replay(args) => replay::run(&args, output),
        Command::Report(args) => report::run(&args, output),
        #[cfg(not(target_os = "visionos"))]
        Command::Bench(args) => bench::run(args, output),
        #[cfg(not(target_os = "visionos"))]
        Command::Apk(args) => apk::run(&args, output),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "steadyframe", &mut script);
            let script = String::from_utf8_lossy(&script);
            output.summary(&serde_json::json!({ "script": script }), &script)
        }
    };
    done.map(|()| ExitCode::SUCCESS)
}

impl Cli {
    fn into_parts(self) -> (Command, Output) {
        (self.command.unwrap_or_else(|| Command::View(view::Args::parse_from(["view"]))), self.output)
    }
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    let (command, output) = match Cli::try_parse() {
        Ok(cli) => cli.into_parts(),
        Err(error) if error.use_stderr() => error.exit(),
        // The help and the version. Clap's own exit would ignore a failed write.
        Err(text) => return output::check_printed(text.print()).map_or_else(Failure::report, |()| ExitCode::SUCCESS),
    };
    output.start_log();
    run(command, &output).unwrap_or_else(Failure::report)
}
