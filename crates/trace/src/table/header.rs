//! Finds a table's header, and its columns by name.

use std::collections::HashSet;

use super::dialect;

const SEPARATORS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// The most lines above the header that are not comments. A title takes a few; each one tried costs four parsers.
const TITLE_LINES: usize = 100;

/// A column, which the file may lack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Column(pub(super) Option<usize>);

/// The columns' names.
pub struct Header {
    /// As the file spells them.
    written: Vec<String>,
    /// In lower case, with underscores for spaces.
    keys: Vec<String>,
}

impl Header {
    fn parse(line: &[u8], separator: u8) -> Option<Self> {
        let record = dialect(separator).from_reader(line).byte_records().next()?.ok()?;
        let mut written: Vec<_> = record.iter().map(|name| String::from_utf8_lossy(name).trim().to_owned()).collect();
        written.truncate(written.iter().rposition(|name| !name.is_empty())? + 1);
        let keys = written.iter().map(|name| name.to_lowercase().replace(' ', "_")).collect();
        Some(Self { written, keys })
    }

    /// The first of `names` that the file has, in any letter case and however its words are parted.
    pub fn column(&self, names: &[&str]) -> Column {
        Column(names.iter().find_map(|name| self.keys.iter().position(|key| letters(key).eq(letters(name)))))
    }

    pub fn has(&self, name: &str) -> bool {
        self.column(&[name]).0.is_some()
    }

    /// Every column, with its name in lower case.
    pub fn columns(&self) -> impl Iterator<Item = (&str, Column)> {
        self.keys.iter().enumerate().map(|(index, key)| (key.as_str(), Column(Some(index))))
    }

    pub(super) fn name(&self, column: Column) -> &str {
        column.0.map_or("", |index| &self.written[index])
    }

    pub(super) fn width(&self) -> usize {
        self.keys.len()
    }

    /// The name of one of `columns` that another column has too.
    pub(super) fn repeated(&self, columns: &[Column]) -> Option<&str> {
        let mut seen = HashSet::new();
        let twice: HashSet<_> = self.keys.iter().filter(|key| !key.is_empty() && !seen.insert(*key)).collect();
        columns.iter().filter_map(|column| self.keys.get(column.0?)).find(|key| twice.contains(key)).map(String::as_str)
    }
}

fn letters(name: &str) -> impl Iterator<Item = u8> {
    // A "µ" is left out, since its bytes depend on the encoding that the file was saved in.
    name.bytes().filter(|byte| byte.is_ascii() && !matches!(byte, b'_' | b' ')).map(|byte| byte.to_ascii_lowercase())
}

pub struct Found {
    pub header: Header,
    pub separator: u8,
    /// Where the header's line starts.
    pub offset: usize,
    pub comments: Vec<String>,
}

pub fn find(head: &[u8], is_header: impl Fn(&Header) -> bool) -> Option<Found> {
    let (mut offset, mut titles, mut comments) = (0, 0, Vec::new());
    for line in head.split_inclusive(|byte| matches!(byte, b'\n' | b'\r')) {
        let text = String::from_utf8_lossy(line);
        // A spreadsheet quotes a comment, and pads it with empty cells.
        let text =
            text.trim_matches(|c: char| c.is_whitespace() || c == '"' || SEPARATORS.map(char::from).contains(&c));
        if let Some(comment) = text.strip_prefix('#') {
            comments.push(comment.trim().to_owned());
        } else if !text.is_empty() {
            let parsed = SEPARATORS.iter().rev().filter_map(|it| Some((Header::parse(line, *it)?, *it)));
            let widest = parsed.filter(|(header, _)| is_header(header)).max_by_key(|(header, _)| header.width());
            if let Some((header, separator)) = widest {
                return Some(Found { header, separator, offset, comments });
            }
            titles += 1;
            if titles > TITLE_LINES {
                break;
            }
        }
        offset += line.len();
    }
    None
}
