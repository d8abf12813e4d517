//! Standard output holds the summary and nothing else. The log goes to standard error.

use std::fmt::Display;
use std::io::{ErrorKind, Write};

use anyhow::Context;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::util::SubscriberInitExt;

use crate::failure::Failure;

#[derive(Clone, Copy, clap::Args)]
pub struct Output {
    /// Print one summary object on standard output, and nothing else there
    #[arg(long, global = true)]
    pub json: bool,
    /// Log in more detail
    #[arg(long, short, global = true, conflicts_with = "quiet")]
    pub verbose: bool,
    /// Log only warnings and errors
    #[arg(long, short, global = true)]
    pub quiet: bool,
}

impl Output {
    pub fn start_log(&self) {
        let ours = match (self.verbose, self.quiet) {
            (true, _) => Level::DEBUG,
            (_, true) => Level::WARN,
            _ => Level::INFO,
        };
        tracing_subscriber::fmt()
            .with_writer(std::io::stderr)
            .with_target(false)
            .with_ansi(false)
            .with_max_level(ours)
            .log_internal_errors(false)
            .finish()
            .with(Targets::new().with_default(Level::WARN).with_target("steadyframe", ours))
            // On Vision Pro it is called each time that the space opens.
            .try_init()
            .ok();
    }

    /// Prints `json` or `text`, whichever was asked for.
    pub fn summary(&self, json: &impl serde::Serialize, text: impl Display) -> Result<(), Failure> {
        let summary = if self.json { serde_json::to_string(json)? } else { text.to_string() };
        check_printed(writeln!(std::io::stdout(), "{}", summary.trim_end()))
    }
}

/// Flushes standard output after a write to it, and fails if either did.
pub fn check_printed(written: std::io::Result<()>) -> Result<(), Failure> {
    match written.and_then(|()| std::io::stdout().flush()) {
        // A reader such as `head` has all that it wants.
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        written => Ok(written.context("cannot write to standard output")?),
    }
}
