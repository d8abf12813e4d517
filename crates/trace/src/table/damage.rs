//! Counts the damaged rows that are left out of another tool's log.

use csv::ByteRecord;

use super::Column;
use crate::Cause;

/// A file is refused if more than one row in this many is damaged. The fault is then in how it was saved, and the rows
/// that happen to parse cannot be trusted.
const MOST_DAMAGED: u64 = 5;
/// So many damaged rows never refuse a file, however short it is.
const ALWAYS_ALLOWED: u64 = 2;

pub struct Damage {
    /// The cells that a row needs to reach the last column that is read.
    needed_width: usize,
    sound: u64,
    damaged: u64,
    /// The first damaged row's line, and what is wrong with it.
    first: Option<(u64, String)>,
}

impl Damage {
    pub fn new(needed: &[Column]) -> Self {
        let needed_width = needed.iter().filter_map(|column| column.0).max().map_or(0, |last| last + 1);
        Self { needed_width, sound: 0, damaged: 0, first: None }
    }

    pub fn rows(&self) -> u64 {
        self.damaged
    }

    /// Whether the middle row of `window` is sound although it is not as wide as the header.
    ///
    /// OCAT and CapFrameX write the machine's specifications at the end of the first row only, with unquoted commas.
    /// A row that lost a cell is told from the other short rows by being unlike both of its neighbours.
    pub fn allows_width(&self, [before, row, next]: &[ByteRecord; 3], columns: usize) -> bool {
        let is_first = self.sound + self.damaged == 0;
        let is_usual = row.len() < columns && (row.len() == before.len() || row.len() == next.len());
        let has_specifications = is_first && self.needed_width < columns && next.len() < columns.min(row.len());
        row.len() >= self.needed_width && (is_usual || has_specifications)
    }

    pub fn count_sound_row(&mut self) {
        self.sound += 1;
    }

    pub fn count(&mut self, line: u64, problem: String) {
        self.damaged += 1;
        self.first.get_or_insert((line, problem));
    }

    /// What to tell the user once the file has been read.
    pub fn note(self) -> Result<Option<String>, Cause> {
        let Some((line, problem)) = self.first else { return Ok(None) };
        let (damaged, all) = (self.damaged, self.damaged + self.sound);
        if self.sound == 0 || (damaged > ALWAYS_ALLOWED && damaged * MOST_DAMAGED > all) {
            let problem = format!("{problem}. {damaged} of {all} rows are damaged. Use the file as it was recorded");
            return Err(Cause::Row { line, problem });
        }
        Ok(Some(match damaged {
            1 => format!("A damaged row was left out, on line {line}: {problem}."),
            _ => format!("{damaged} damaged rows were left out. The first is on line {line}: {problem}."),
        }))
    }
}
