//! The program on Vision Pro. Its arguments come from Xcode's scheme, and it prints to Xcode's console. Type-checked only.

use clap::Parser;
use steadyframe::visionos::{self, Space};

use crate::failure::Failure;
use crate::{Cli, Command};

visionos::main!(run);

/// The launcher's window shows the error.
fn run(space: Space) -> Result<(), String> {
    let (mut command, output) = Cli::try_parse().map_err(|error| error.to_string())?.into_parts();
    if let Command::View(args) | Command::Check(args) = &mut command {
        args.space = Some(space);
    }
    output.start_log();
    let describe = |(Failure::Limit(error) | Failure::Input(error) | Failure::Host(error))| format!("{error:#}");
    crate::run(command, &output).map(drop).map_err(describe)
}
