//! Writes a trace as the run goes.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use steadyframe_core::{FrameRecord, Instant, MAX_PASSES, Outcome, Span};

use crate::row::{COLUMNS, LAST_COLUMN, SIGNATURE, VERSION};
use crate::spool::{Commit, Spool};
use crate::{Cause, OutputFile, OutputKind, Row, TraceError};

/// What would end a line or start a new cell, in which a spreadsheet might then find a formula.
const ESCAPED: &AsciiSet = &CONTROLS.add(b',').add(b';').add(b'"').add(b'%').add(b'=').add(b'|');

/// Writes one row for each frame. The caller only formats it: a thread takes it to the disk within about 10 ms.
///
/// Dropping the writer also writes what is left, but only [`finish`](Self::finish) says whether that worked.
///
/// ```
/// use steadyframe_core::FrameRecord;
/// use steadyframe_trace::{TraceReader, TraceWriter};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.csv");
/// let mut trace = TraceWriter::create(&path, &[("host", "window")], &["shadows", "forward"])?;
/// trace.write(&FrameRecord { frame: 1, ..FrameRecord::default() })?;
/// trace.finish()?;
/// assert_eq!(TraceReader::open(&path)?.count(), 1);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct TraceWriter {
    path: PathBuf,
    passes: Vec<String>,
    line: Line,
    spool: Spool,
}

impl TraceWriter {
    /// Starts a trace with the run's `settings` and a column for each of the first [`MAX_PASSES`]
    /// `passes`. A pass that is not named here is left out of the rows.
    ///
    /// An earlier trace at `path` is replaced when the first row is written. Any other file that is not empty is an error.
    pub fn create(
        path: impl AsRef<Path>,
        settings: &[(&str, impl Display)],
        passes: &[&str],
    ) -> Result<Self, TraceError> {
        Self::start(path.as_ref(), settings, passes, Commit::AtFirstRow)
    }

    pub(crate) fn start(
        path: &Path,
        settings: &[(&str, impl Display)],
        passes: &[&str],
        commit: Commit,
    ) -> Result<Self, TraceError> {
        let mut names: Vec<String> = Vec::new();
        for pass in passes {
            if names.len() < MAX_PASSES && !names.iter().any(|name| name.eq_ignore_ascii_case(pass)) {
                names.push((*pass).to_owned());
            }
        }
        let spool =
            Spool::start(OutputFile::create(path, OutputKind::Trace)?, head(settings, &names).as_bytes(), commit);
        let spool = spool.map_err(|error| Cause::Write(error).of(path))?;
        Ok(Self { path: path.to_owned(), passes: names, line: Line::default(), spool })
    }

    /// Adds a frame. If the disk has refused an earlier one, this and every later call give that error, and the file
    /// ends with a whole row.
    pub fn write(&mut self, record: &FrameRecord) -> Result<(), TraceError> {
        self.write_row(&Row::new(record, &self.passes))
    }

    /// Adds a frame of which less may be known than a record holds.
    pub fn write_row(&mut self, row: &Row) -> Result<(), TraceError> {
        self.line.set(row, self.passes.len());
        self.spool.push(&self.line.0).map_err(|error| self.refused(error))
    }

    /// Waits until every row is in the file.
    pub fn finish(mut self) -> Result<(), TraceError> {
        self.spool.close().map_err(|error| self.refused(error))
    }

    fn refused(&self, error: io::Error) -> TraceError {
        Cause::Write(error).of(&self.path)
    }
}

fn head(settings: &[(&str, impl Display)], passes: &[String]) -> String {
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let settings =
        settings.iter().map(|(key, value)| format!("# {} = {}\n", escaped(key), escaped(&value.to_string())));
    let passes = passes.iter().map(|name| format!("pass_{}_ns,", escaped(name).replace(' ', "%20")));
    let (settings, passes) = (settings.collect::<String>(), passes.collect::<String>());
    format!("# {SIGNATURE} {VERSION}\n{settings}{},{passes}{LAST_COLUMN}\n", COLUMNS.join(","))
}

/// One row's text. No cell can hold a separator, so none is quoted.
#[derive(Default)]
struct Line(Vec<u8>);

impl Line {
    fn set(&mut self, row: &Row, passes: usize) {
        let input = &row.input;
        self.0.clear();
        self.integer(Some(row.frame));
        self.instants(&[input.predicted]);
        self.spans(&[input.reported_period, input.display_period]);
        self.word(input.source.name());
        self.flags([input.variable_refresh, input.resumed]);
        self.integer(Some(input.cadence));
        self.flags([input.earliest]);
        self.spans(&[Some(row.landing)]);
        self.instants(&[row.posed]);
        self.spans(&[row.delta, row.period]);
        self.integer(row.skipped);
        self.flags([row.is_break, row.rejected]);
        self.instants(&[row.deadline, row.final_predicted, row.taken, row.updated, row.encoded]);
        self.instants(&[row.latch, row.submit, row.gpu_start, row.gpu_end]);
        if let Some(pixels) = row.pixels.filter(|pixels| pixels.is_finite()) {
            // Writing to a vector cannot fail.
            let _ = write!(self.0, "{pixels}");
        }
        self.word("");
        self.instants(&[row.shown, row.asked, row.end, row.estimated_shown]);
        self.integer(row.estimated_missed.map(u8::from));
        self.instants(&[row.head_posed, row.hands_posed]);
        self.spans(&row.passes[..passes]);
        self.0.extend_from_slice(row.outcome.map_or("", Outcome::name).as_bytes());
        self.0.push(b'\n');
    }

    fn word(&mut self, word: &str) {
        self.0.extend_from_slice(word.as_bytes());
        self.0.push(b',');
    }

    fn integer(&mut self, value: Option<impl itoa::Integer>) {
        match value {
            Some(value) => self.word(itoa::Buffer::new().format(value)),
            None => self.word(""),
        }
    }

    fn flags<const N: usize>(&mut self, flags: [bool; N]) {
        for flag in flags {
            self.word(if flag { "1" } else { "0" });
        }
    }

    fn instants(&mut self, instants: &[Option<Instant>]) {
        for instant in instants {
            self.integer(instant.map(Instant::as_nanos));
        }
    }

    fn spans(&mut self, spans: &[Option<Span>]) {
        for span in spans {
            self.integer(span.map(Span::as_nanos));
        }
    }
}
