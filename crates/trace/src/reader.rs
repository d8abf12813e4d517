//! Reads a trace by column name.

use std::path::Path;

use percent_encoding::percent_decode_str;
use steadyframe_core::{ClockInput, Instant, MAX_PASSES, Outcome, Span, TimeSource};

use crate::row::{COLUMNS, LAST_COLUMN, SIGNATURE, VERSION};
use crate::table::{Cells, Column, Header, Table};
use crate::{Cause, Row, TraceError};

/// The rows of a trace, one at a time. Only `predicted_ns` has to be there.
pub struct TraceReader {
    table: Table,
    columns: Columns,
    settings: Vec<(String, String)>,
    passes: Vec<String>,
    count: u64,
}

struct Columns {
    fixed: [Column; COLUMNS.len()],
    passes: Vec<Column>,
    outcome: Column,
}

impl TraceReader {
    /// Opens the file and reads its header.
    pub fn open(path: impl AsRef<Path>) -> Result<Self, TraceError> {
        let wanted = "it is not a trace: no header has a predicted_ns column. Record one with --trace FILE";
        Self::new(Table::open(path.as_ref(), |header| header.has("predicted_ns"), wanted)?)
    }

    pub(crate) fn new(table: Table) -> Result<Self, TraceError> {
        let refuse = |problem| Err(Cause::Format(problem).of(table.path()));
        let signed =
            table.comments().iter().find_map(|line| Some(line.to_lowercase().strip_prefix(SIGNATURE)?.to_owned()));
        if let Some(version) = signed.filter(|version| !version.trim().parse().is_ok_and(|it: u32| it <= VERSION)) {
            let version = version.trim().escape_debug();
            return refuse(format!("it is a version {version} trace, and this release reads up to {VERSION}. Upgrade"));
        }
        let header = table.header();
        let (passes, pass_columns): (Vec<_>, Vec<_>) = pass_columns(header).unzip();
        if passes.len() > MAX_PASSES {
            return refuse(format!(
                "it has {} passes, and the most is {MAX_PASSES}. Remove some columns",
                passes.len()
            ));
        }
        let settings = table.comments().iter().filter_map(|line| line.split_once('='));
        let settings = settings.map(|(key, value)| (unescaped(key), unescaped(value))).collect();
        let fixed = COLUMNS.map(|name| header.column(&[name]));
        let columns = Columns { fixed, passes: pass_columns, outcome: header.column(&[LAST_COLUMN]) };
        Ok(Self { table, columns, settings, passes, count: 0 })
    }

    pub(crate) fn has(&self, column: &str) -> bool {
        self.table.header().has(column)
    }

    /// The run's settings, as keys and values.
    pub fn settings(&self) -> &[(String, String)] {
        &self.settings
    }

    /// The names of [`Row::passes`].
    pub fn passes(&self) -> &[String] {
        &self.passes
    }

    /// What was left out, once the last row has been read.
    pub fn notes(&self) -> &[String] {
        self.table.notes()
    }
}

impl Iterator for TraceReader {
    type Item = Result<Row, TraceError>;

    fn next(&mut self) -> Option<Self::Item> {
        self.count += 1;
        self.table.next(|cells| self.columns.read(cells, self.count)).transpose()
    }
}

fn unescaped(text: &str) -> String {
    percent_decode_str(text.trim()).decode_utf8_lossy().into_owned()
}

fn pass_columns(header: &Header) -> impl Iterator<Item = (String, Column)> {
    header
        .columns()
        .filter_map(|(name, column)| Some((unescaped(name.strip_prefix("pass_")?.strip_suffix("_ns")?), column)))
}

impl Columns {
    fn read(&self, cells: &Cells<'_>, count: u64) -> Result<Row, String> {
        #[rustfmt::skip]
        let [
            frame, predicted, reported_period, display_period, source, variable_refresh, resumed, cadence, earliest,
            landing, posed, delta, period, skipped, is_break, rejected, deadline, final_predicted, taken, updated,
            encoded, latch, submit, gpu_start, gpu_end, pixels, shown, asked, end, estimated_shown, estimated_missed,
            head_posed, hands_posed,
        ] = self.fixed;
        let instant = |column| cells.integer(column).map(|nanos| nanos.map(Instant::from_nanos));
        let span = |column| cells.integer(column).map(|nanos| nanos.map(Span::from_nanos));
        let sources = [TimeSource::Predicted, TimeSource::Feedback, TimeSource::Estimated];
        let outcomes = [Outcome::Drawn, Outcome::Undrawn, Outcome::Cancelled];
        let mut passes = [None; MAX_PASSES];
        for (pass, column) in passes.iter_mut().zip(&self.passes) {
            *pass = span(*column)?;
        }
        Ok(Row {
            frame: cells.integer(frame)?.unwrap_or(count),
            input: ClockInput {
                predicted: instant(predicted)?,
                taken: instant(taken)?,
                reported_period: span(reported_period)?,
                display_period: span(display_period)?,
                source: cells.choice(source, &sources, TimeSource::name)?.unwrap_or_default(),
                variable_refresh: cells.flag(variable_refresh)?,
                resumed: cells.flag(resumed)?,
                cadence: cells.integer(cadence)?.unwrap_or(1),
                earliest: cells.flag(earliest)?,
            },
            landing: span(landing)?.unwrap_or_default(),
            posed: instant(posed)?,
            delta: span(delta)?,
            period: span(period)?,
            skipped: cells.integer(skipped)?,
            is_break: cells.flag(is_break)?,
            rejected: cells.flag(rejected)?,
            deadline: instant(deadline)?,
            final_predicted: instant(final_predicted)?,
            taken: instant(taken)?,
            updated: instant(updated)?,
            encoded: instant(encoded)?,
            latch: instant(latch)?,
            submit: instant(submit)?,
            gpu_start: instant(gpu_start)?,
            gpu_end: instant(gpu_end)?,
            pixels: cells.share(pixels)?,
            shown: instant(shown)?,
            asked: instant(asked)?,
            end: instant(end)?,
            estimated_shown: instant(estimated_shown)?,
            estimated_missed: instant(estimated_shown)?.and(Some(cells.flag(estimated_missed)?)),
            head_posed: instant(head_posed)?,
            hands_posed: instant(hands_posed)?,
            passes,
            outcome: cells.choice(self.outcome, &outcomes, Outcome::name)?,
        })
    }
}
