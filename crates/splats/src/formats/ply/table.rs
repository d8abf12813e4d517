//! PLY as a container: a text header, then a table of rows for each element, in text or in either byte order.

use std::io::{BufRead, Read};

use crate::error::{ReadError, Result, has_bytes, within_limit};
use crate::formats::without_bom;

/// A trainer's header has under 2 KB, and a row of text under 1 KB. The rest is room for comments.
const MAX_TEXT_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Text,
    LittleEndian,
    BigEndian,
}

#[derive(Clone, Copy)]
enum Scalar {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

impl Scalar {
    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "uchar" | "uint8" => Self::Unsigned(1),
            "ushort" | "uint16" => Self::Unsigned(2),
            "uint" | "uint32" => Self::Unsigned(4),
            "char" | "int8" => Self::Signed(1),
            "short" | "int16" => Self::Signed(2),
            "int" | "int32" => Self::Signed(4),
            "float" | "float32" => Self::Float(4),
            "double" | "float64" => Self::Float(8),
            _ => return None,
        })
    }

    fn size(self) -> usize {
        let (Self::Unsigned(size) | Self::Signed(size) | Self::Float(size)) = self;
        size
    }

    /// From exactly its size in little-endian bytes.
    fn value(self, bytes: &[u8]) -> f64 {
        if let (Self::Float(_), Ok(bytes)) = (self, bytes.try_into()) {
            return f32::from_le_bytes(bytes).into();
        }
        let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        match self {
            Self::Unsigned(_) => bits as f64,
            Self::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Self::Float(_) => f64::from_bits(bits),
        }
    }
}

pub(super) struct Element {
    pub name: String,
    pub count: u64,
    properties: Vec<(String, Scalar)>,
    /// Its rows then differ in length. Only meshes have lists.
    has_list: bool,
}

impl Element {
    pub fn column(&self, name: &str) -> Option<usize> {
        self.properties.iter().position(|(known, _)| known == name)
    }

    pub fn columns<const N: usize>(&self, names: [&str; N]) -> Result<[usize; N]> {
        let mut columns = [0; N];
        for (column, name) in columns.iter_mut().zip(names) {
            let foreign = || ReadError::Foreign(format!("it is a PLY file with no splats, since it lacks `{name}`"));
            *column = self.column(name).ok_or_else(foreign)?;
        }
        Ok(columns)
    }

    fn row_bytes(&self) -> usize {
        self.properties.iter().map(|(_, scalar)| scalar.size()).sum()
    }
}

/// Reads the elements' rows, in the file's order.
pub(super) struct Rows<R> {
    reader: R,
    encoding: Encoding,
    header_bytes: u64,
    bytes: Vec<u8>,
    values: Vec<f64>,
}

impl<R: BufRead> Rows<R> {
    /// Reads the header.
    pub fn open(reader: R) -> Result<(Self, Vec<Element>)> {
        let mut rows =
            Self { reader, encoding: Encoding::Text, header_bytes: 0, bytes: Vec::new(), values: Vec::new() };
        let mut elements = Vec::<Element>::new();
        loop {
            rows.read_line()?;
            rows.header_bytes += rows.bytes.len() as u64;
            within_limit("bytes of header", rows.header_bytes, MAX_TEXT_BYTES)?;
            if !rows.bytes.ends_with(b"\n") {
                return Err(ReadError::Cut("its header has no end".into()));
            }
            let line = String::from_utf8_lossy(without_bom(&rows.bytes)).to_lowercase();
            let damaged = || ReadError::Damaged(format!("its header has the line {:.80?}", line.trim()));
            match (&line.split_whitespace().collect::<Vec<_>>()[..], elements.last_mut()) {
                (["end_header"], _) => return Ok((rows, elements)),
                ([] | ["ply"] | ["comment" | "obj_info", ..], _) => {}
                (["format", "ascii", _], _) => rows.encoding = Encoding::Text,
                (["format", "binary_little_endian", _], _) => rows.encoding = Encoding::LittleEndian,
                (["format", "binary_big_endian", _], _) => rows.encoding = Encoding::BigEndian,
                (&["element", name, count], _) => {
                    let count = count.parse().map_err(|_| damaged())?;
                    elements.push(Element { name: name.into(), count, properties: Vec::new(), has_list: false });
                }
                (["property", "list", ..], Some(element)) => element.has_list = true,
                (&["property", scalar, name], Some(element)) => {
                    element.properties.push((name.into(), Scalar::named(scalar).ok_or_else(damaged)?));
                }
                _ => return Err(damaged()),
            }
        }
    }

    /// Checks that a file of `size` bytes can hold `elements`, which are its first.
    pub fn check_size(&self, elements: &[Element], size: u64) -> Result<()> {
        let mut needed = self.header_bytes;
        for element in elements.iter().filter(|element| element.count > 0) {
            if element.has_list || element.properties.is_empty() {
                return Err(ReadError::Unsupported(format!("a PLY file whose {:?} is not a table", element.name)));
            }
            // A number in text is at least a digit and a space.
            let row = if self.encoding == Encoding::Text { 2 * element.properties.len() } else { element.row_bytes() };
            needed = needed.saturating_add(element.count.saturating_mul(row as u64));
        }
        // Text need not end with a newline.
        has_bytes(size, needed - u64::from(self.encoding == Encoding::Text))
    }

    /// Calls `visit` with each row of the element that comes next.
    pub fn for_each(&mut self, element: &Element, mut visit: impl FnMut(&[f64])) -> Result<()> {
        let row_bytes = element.row_bytes();
        for _ in 0..element.count {
            self.values.clear();
            match self.encoding {
                Encoding::Text => self.read_text(element)?,
                _ => self.read_binary(element, row_bytes)?,
            }
            visit(&self.values);
        }
        Ok(())
    }

    fn read_binary(&mut self, element: &Element, row_bytes: usize) -> Result<()> {
        self.bytes.resize(row_bytes, 0);
        self.reader.read_exact(&mut self.bytes)?;
        let mut rest = &mut self.bytes[..];
        for (_, scalar) in &element.properties {
            let bytes;
            (bytes, rest) = rest.split_at_mut(scalar.size());
            if self.encoding == Encoding::BigEndian {
                bytes.reverse();
            }
            self.values.push(scalar.value(bytes));
        }
        Ok(())
    }

    fn read_text(&mut self, element: &Element) -> Result<()> {
        while self.values.is_empty() && self.read_line()? > 0 {
            for word in String::from_utf8_lossy(&self.bytes).split_whitespace() {
                let damaged = |_| ReadError::Damaged(format!("{word:.40?} is not a number"));
                self.values.push(word.parse().map_err(damaged)?);
            }
        }
        match (self.values.len(), element.properties.len()) {
            (found, needed) if found == needed => Ok(()),
            _ if !self.bytes.ends_with(b"\n") => Err(ReadError::Cut("its rows end early".into())),
            (found, needed) => Err(ReadError::Damaged(format!("a row has {found} numbers, and needs {needed}"))),
        }
    }

    fn read_line(&mut self) -> Result<usize> {
        self.bytes.clear();
        Ok((&mut self.reader).take(MAX_TEXT_BYTES + 1).read_until(b'\n', &mut self.bytes)?)
    }
}
