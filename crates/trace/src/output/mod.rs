//! Output files that destroy nothing. [`check_outputs`] refuses a wrong name before a run, and an [`OutputFile`] keeps
//! the old file until the new one is worth having.

mod file;
mod place;

use std::fs::File;
use std::io::Read;
use std::path::Path;

pub use self::file::OutputFile;
pub(crate) use self::file::unless_reader_left;
use self::place::{Place, is_same_file};
use crate::row::SIGNATURE;
use crate::{Cause, TraceError};

/// The bytes of an existing file that are read to tell its kind. The latest mark, a page's title, is about 350 bytes in.
const SNIFFED_BYTES: u64 = 1024;

/// What an output holds. It may replace an empty file or one of its own kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OutputKind {
    /// A trace.
    Trace,
    /// A report's page.
    Html,
    /// A report's timeline for Perfetto.
    Perfetto,
    /// A report's table of frames.
    Frames,
    /// A PNG picture.
    Png,
}

impl OutputKind {
    fn description(self) -> &'static str {
        match self {
            Self::Trace => "a Steadyframe trace",
            Self::Html => "a Steadyframe report page",
            Self::Perfetto => "a Steadyframe timeline for Perfetto",
            Self::Frames => "a Steadyframe table of frames",
            Self::Png => "a PNG picture",
        }
    }

    fn matches(self, start: &[u8]) -> bool {
        let text = String::from_utf8_lossy(start);
        // A spreadsheet that saves a CSV file adds a byte order mark and quotes, and may change the separator.
        let first_line =
            text.lines().next().unwrap_or_default().replace(['\u{feff}', '"'], "").replace([';', '\t'], ",");
        match self {
            Self::Trace => first_line.trim_start_matches(['#', ' ']).starts_with(SIGNATURE),
            Self::Html => text.starts_with("<!doctype html>") && text.contains("<title>Steadyframe report"),
            Self::Perfetto => text.starts_with(r#"{"displayTimeUnit":"ms","traceEvents":["#),
            Self::Frames => first_line.starts_with("process,process_id,swap_chain,"),
            Self::Png => start.starts_with(b"\x89PNG\r\n\x1a\n"),
        }
    }

    /// Refuses to replace the regular file at `path` unless it is of this kind.
    fn check_replaces(self, path: &Path) -> Result<(), Cause> {
        let mut start = Vec::new();
        File::open(path).and_then(|file| file.take(SNIFFED_BYTES).read_to_end(&mut start)).map_err(Cause::Read)?;
        if self.matches(&start) {
            return Ok(());
        }
        Err(Cause::Format(format!(
            "this file exists and is not {}, so writing to it would lose it. Give the output another name, or delete the file",
            self.description()
        )))
    }
}

/// Refuses an output that is one of `inputs` or another output, that holds something of another kind, or that cannot be
/// written. Links and relative paths are resolved, also for files that do not exist yet. It changes no file.
pub fn check_outputs(inputs: &[impl AsRef<Path>], outputs: &[(OutputKind, &Path)]) -> Result<(), TraceError> {
    for (index, &(kind, path)) in outputs.iter().enumerate() {
        let refuse = |problem: &str| Err(Cause::Format(problem.to_owned()).of(path));
        if inputs.iter().any(|input| is_same_file(input.as_ref(), path)) {
            return refuse(
                "this file is an input, or one that an input names, so writing to it would lose it. \
                 Give the output another name",
            );
        }
        if outputs[..index].iter().any(|(_, other)| is_same_file(other, path)) {
            return refuse("two outputs would both be written to this file. Give each a name of its own");
        }
        Place::of(path, kind).and_then(|place| file::check_writable(&place)).map_err(|cause| cause.of(path))?;
    }
    Ok(())
}
