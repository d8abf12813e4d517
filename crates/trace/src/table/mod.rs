//! A CSV file as people save it: with any usual separator, a title above the header, empty rows or a cut end.

mod cells;
mod damage;
mod header;
mod number;
mod quotes;

use std::fs::File;
use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

pub use cells::Cells;
use csv::ByteRecord;
use encoding_rs_io::DecodeReaderBytesBuilder;
pub use header::{Column, Header};

use self::damage::Damage;
use self::number::Decimal;
use self::quotes::ClosedQuotes;
use crate::{Cause, TraceError};

/// The header has to lie within this many bytes, a thousand times what a trace needs. More would only slow the refusal
/// of a file of another kind.
const HEAD: u64 = 1 << 20;
/// The longest line, some 300 times a real one. Without a bound, a file with no line ends would be read into memory.
const LONGEST_LINE: usize = 256 << 10;
/// The reader's buffer. Larger is no faster.
const BUFFER: usize = 64 << 10;
/// A whole number of this many digits is a timestamp, and the next is no shorter. Counts do get shorter.
const TIMESTAMP_DIGITS: usize = 7;

pub struct Table {
    path: PathBuf,
    header: Header,
    comments: Vec<String>,
    decimal: Decimal,
    rows: csv::Reader<Lines>,
    /// The lines above the header.
    skipped_lines: u64,
    /// The row before, this row and the next. Only the last row may be cut, so one is read ahead.
    window: [ByteRecord; 3],
    has_next: bool,
    /// Set if bad rows are left out. Otherwise the first one is an error.
    damage: Option<Damage>,
    notes: Vec<String>,
}

/// `bytes` as UTF-8 with no BOM.
pub fn decoded(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

impl Table {
    /// Opens a table in which every row must be sound. See [`Table::find`].
    pub fn open(path: &Path, is_header: impl Fn(&Header) -> bool, otherwise: &'static str) -> Result<Self, TraceError> {
        let file = File::open(path).map_err(|error| Cause::Read(error).of(path))?;
        Self::find(path, decoded(file), is_header, |_| true, otherwise)?.strict()
    }

    /// Finds the first line of `text` that `is_header`. If there is none, the error says `otherwise`.
    /// A row ends with its line, unless the header `allows_line_breaks` in quoted cells.
    pub fn find(
        path: &Path,
        mut text: impl Read + Send + 'static,
        is_header: impl Fn(&Header) -> bool,
        allows_line_breaks: impl Fn(&Header) -> bool,
        otherwise: &'static str,
    ) -> Result<Self, TraceError> {
        let mut head = Vec::new();
        text.by_ref().take(HEAD).read_to_end(&mut head).map_err(|error| Cause::Read(error).of(path))?;
        let found = header::find(&head, is_header).ok_or_else(|| Cause::Foreign(otherwise).of(path))?;
        let body = head.split_off(found.offset);
        let (decimal, text): (_, Box<dyn Read + Send>) = if allows_line_breaks(&found.header) {
            (Decimal::of(&body, found.separator), Box::new(Cursor::new(body).chain(text)))
        } else {
            let mut sample = Vec::new();
            let closed = ClosedQuotes::new(&body[..], found.separator).read_to_end(&mut sample);
            closed.map_err(|error| Cause::Read(error).of(path))?;
            let text = BufReader::with_capacity(BUFFER, Cursor::new(body).chain(text));
            (Decimal::of(&sample, found.separator), Box::new(ClosedQuotes::new(text, found.separator)))
        };
        let lines = Lines { text, open_line: 0 };
        let mut table = Self {
            path: path.to_owned(),
            header: found.header,
            comments: found.comments,
            decimal,
            rows: dialect(found.separator).buffer_capacity(BUFFER).from_reader(lines),
            skipped_lines: head.iter().filter(|byte| **byte == b'\n').count() as u64,
            window: Default::default(),
            has_next: false,
            damage: None,
            notes: Vec::new(),
        };
        // The header's own line, and then the first row.
        table.advance()?;
        table.advance()?;
        Ok(table)
    }

    /// Every column counts, and a bad row is an error.
    pub fn strict(self) -> Result<Self, TraceError> {
        let all: Vec<_> = self.header.columns().map(|(_, column)| column).collect();
        self.check_unique(&all).map(|()| self)
    }

    /// Only the `needed` columns count, and a row that is damaged in them is left out with a note.
    pub fn lenient(self, needed: &[Column]) -> Result<Self, TraceError> {
        self.check_unique(needed)?;
        Ok(Self { damage: Some(Damage::new(needed)), ..self })
    }

    fn check_unique(&self, columns: &[Column]) -> Result<(), TraceError> {
        let refuse = |name| Cause::Format(format!("two columns are named {name:?}. Remove or rename one"));
        self.header.repeated(columns).map_or(Ok(()), |name| Err(refuse(name).of(&self.path)))
    }

    /// How many rows have been left out so far.
    pub fn damaged(&self) -> u64 {
        self.damage.as_ref().map_or(0, Damage::rows)
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn header(&self) -> &Header {
        &self.header
    }

    /// The lines above the header that start with `#`, without it.
    pub fn comments(&self) -> &[String] {
        &self.comments
    }

    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// What `read` makes of the next row. Its error says what is wrong with the row.
    pub fn next<T>(&mut self, mut read: impl FnMut(&Cells<'_>) -> Result<T, String>) -> Result<Option<T>, TraceError> {
        while self.has_next {
            self.advance()?;
            let [before, row, _] = &self.window;
            let line = self.skipped_lines + row.position().map_or(0, csv::Position::line);
            let (cells, columns) = (row.len(), self.header.width());
            let fits = (cells >= columns && row.iter().skip(columns).all(|cell| cell.trim_ascii().is_empty()))
                || self.damage.as_ref().is_some_and(|damage| damage.allows_width(&self.window, columns));
            let value = if fits {
                read(&Cells::new(row, &self.header, self.decimal))
            } else {
                Err(format!("it has {cells} cells, and the header has {columns}"))
            };
            // In a trace, an open quote swallows the lines after it, which is a fault and no cut.
            if !self.has_next && !row.as_slice().trim_ascii_end().contains(&b'\n') {
                let unended = self.rows.get_ref().open_line > 0;
                if (cells < columns && !fits) || (unended && (value.is_err() || ends_early(before, row))) {
                    self.notes.push(format!("The last row (line {line}) is cut short, and was left out."));
                    break;
                }
            }
            match (value, &mut self.damage) {
                (Ok(value), damage) => {
                    damage.iter_mut().for_each(Damage::count_sound_row);
                    return Ok(Some(value));
                }
                (Err(problem), Some(damage)) => damage.count(line, problem),
                (Err(problem), None) => {
                    let advice = if fits { "" } else { ". Fix or remove the row" };
                    return Err(Cause::Row { line, problem: problem + advice }.of(&self.path));
                }
            }
        }
        let note = self.damage.take().map(Damage::note).transpose().map_err(|cause| cause.of(&self.path))?;
        self.notes.extend(note.flatten());
        Ok(None)
    }

    /// Moves the window on to the next row that holds something.
    fn advance(&mut self) -> Result<(), TraceError> {
        self.window.rotate_left(1);
        let next = &mut self.window[2];
        loop {
            self.has_next = false;
            self.has_next =
                self.rows.read_byte_record(next).map_err(|error| Cause::Read(error.into()).of(&self.path))?;
            if !self.has_next || !(is_comment(next, self.header.width()) || next.as_slice().trim_ascii().is_empty()) {
                return Ok(());
            }
        }
    }
}

fn dialect(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

/// A process's name may start with `#` too, and so do a spreadsheet's errors.
fn is_comment(row: &ByteRecord, columns: usize) -> bool {
    row.as_slice().starts_with(b"#")
        && !(row[0].ends_with(b"!") || &row[0] == b"#N/A")
        && (row.len() != columns || row.iter().skip(1).all(<[u8]>::is_empty))
}

/// Whether the last cell of a row with no line end has lost something, going by the row before.
fn ends_early(before: &ByteRecord, row: &ByteRecord) -> bool {
    let (Some(before), Some(last)) = (before.iter().next_back(), row.iter().next_back()) else { return false };
    let is_timestamp = before.len() >= TIMESTAMP_DIGITS && before.iter().all(u8::is_ascii_digit);
    last.len() < before.len() && (is_timestamp || last.is_empty())
}

/// Passes text on, and keeps the length of the line that has not ended yet.
struct Lines {
    text: Box<dyn Read + Send>,
    open_line: usize,
}

impl Read for Lines {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.text.read(buffer)?;
        let after_end = buffer[..length].iter().rev().position(|byte| matches!(byte, b'\n' | b'\r'));
        self.open_line = after_end.unwrap_or(self.open_line + length);
        if self.open_line > LONGEST_LINE {
            return Err(io::Error::other(format!("a line is longer than {} KiB", LONGEST_LINE >> 10)));
        }
        Ok(length)
    }
}
