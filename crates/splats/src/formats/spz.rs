//! Niantic's SPZ: a column of fixed-point numbers for each quantity. Versions 2 and 3 gzip the whole file, and version 4
//! compresses each column with Zstandard.

use std::io::{self, Read};

use flate2::read::GzDecoder;
use glam::{Quat, Vec3};
use steadyframe_scene::AssetFile;

use super::{color_of_coefficients, placement_of_axes, smallest_three, unit};
use crate::data::{check_count, coefficients};
use crate::error::{ReadError, Result, decoded, has_bytes};
use crate::{Splat, SplatData};

const HEADER_BYTES: usize = 16;
/// Version 4 adds where its table of streams starts, and reserves the rest.
const LONG_HEADER_BYTES: usize = 32;
const ANTIALIASED: u8 = 1;
const HAS_EXTENSIONS: u8 = 2;
/// The record `SPZ_ADOBE_coordinate_system`, and the value that holds without one: right, up and back.
const AXES_EXTENSION: u32 = 0xADBE_0003;
const DEFAULT_AXES: u32 = 4;
/// The records that are read. Those that matter here have a few bytes.
const MAX_EXTENSION_BYTES: u64 = 1 << 20;
/// The coefficients of degree 0 are stored times this, so that colours beyond black and white fit.
const COLOR_SCALE: f32 = 0.15;

struct Header {
    version: u32,
    count: u64,
    degree: usize,
    fraction_bits: u8,
    flags: u8,
}

impl Header {
    fn parse(bytes: &[u8; HEADER_BYTES], versions: &[u32]) -> Result<Self> {
        if !bytes.starts_with(b"NGSP") {
            return Err(ReadError::Foreign("it is gzip, but not SPZ".into()));
        }
        let [version, count] = [word(bytes, 4), word(bytes, 8)];
        if !versions.contains(&version) {
            return Err(ReadError::Unsupported(format!("SPZ version {version}")));
        }
        check_count(count.into())?;
        let [.., degree, fraction_bits, flags, _] = *bytes;
        if degree > 4 || fraction_bits > 24 {
            return Err(ReadError::Damaged("its header is out of range".into()));
        }
        Ok(Self { version, count: count.into(), degree: degree.into(), fraction_bits, flags })
    }

    /// The bytes of the positions, opacities, colours, scales, rotations and harmonics.
    fn column_bytes(&self) -> [u64; 6] {
        let rotation = if self.version == 2 { 3 } else { 4 };
        [9, 1, 3, 3, rotation, 3 * coefficients(self.degree) as u64].map(|width| width * self.count)
    }
}

pub(super) fn read_gzipped(file: &AssetFile) -> Result<SplatData> {
    let (mut stream, mut start) = (GzDecoder::new(file.open()?), [0; HEADER_BYTES]);
    stream.read_exact(&mut start)?;
    let header = Header::parse(&start, &[2, 3])?;
    // Only inflating it all shows that it is whole, so that is done once with nothing kept.
    let length = header.column_bytes().iter().sum::<u64>();
    let found = io::copy(&mut stream.take(length + MAX_EXTENSION_BYTES), &mut io::sink())?;
    has_bytes(found, length)?;

    let mut stream = GzDecoder::new(file.open()?);
    stream.read_exact(&mut start)?;
    let columns: Vec<_> =
        header.column_bytes().into_iter().map(|length| column(&mut stream, length)).collect::<Result<_>>()?;
    decode(&header, &columns, &column(&mut stream, found - length)?)
}

pub(super) fn read_streams(file: &AssetFile) -> Result<SplatData> {
    let (size, mut reader, mut start) = (file.size()?, file.open()?, [0; HEADER_BYTES]);
    reader.read_exact(&mut start)?;
    let header = Header::parse(&start, &[4])?;
    let table_at = u64::from(word(&column(&mut reader, (LONG_HEADER_BYTES - HEADER_BYTES) as u64)?, 0));
    has_bytes(size, table_at)?;
    let mut between = (&mut reader).take(table_at.saturating_sub(LONG_HEADER_BYTES as u64));
    let length = between.limit().min(MAX_EXTENSION_BYTES);
    let extensions = column(&mut between, length)?;
    io::copy(&mut between, &mut io::sink())?;

    // Each stream that is not empty has its compressed and its full length.
    let table = column(&mut reader, 16 * u64::from(start[15]))?;
    let table: Vec<_> = table.as_chunks().0.iter().map(|&length| u64::from_le_bytes(length)).collect();
    let (streams, _) = table.as_chunks();
    let needed: Vec<_> = header.column_bytes().into_iter().filter(|&length| length > 0).collect();
    if !streams.iter().take(needed.len()).map(|[_, full]| full).eq(&needed) {
        return Err(ReadError::Damaged("its streams do not fit its count of splats".into()));
    }
    has_bytes(
        size,
        streams.iter().fold(table_at + 8 * table.len() as u64, |end, [stored, _]| end.saturating_add(*stored)),
    )?;
    let mut columns = Vec::new();
    for &[stored, full] in &streams[..needed.len()] {
        let mut stream = (&mut reader).take(stored);
        columns.push(decoded(|| column(ruzstd::StreamingDecoder::new(&mut stream).map_err(io::Error::other)?, full))?);
        io::copy(&mut stream, &mut io::sink())?;
    }
    columns.resize(6, Vec::new());
    decode(&header, &columns, &extensions)
}

/// The memory grows with the bytes that really come.
fn column(reader: impl Read, length: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take(length).read_to_end(&mut bytes)? as u64 == length {
        Ok(bytes)
    } else {
        Err(io::Error::from(io::ErrorKind::UnexpectedEof).into())
    }
}

fn word(bytes: &[u8], at: usize) -> u32 {
    bytes.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&word| u32::from_le_bytes(word))
}

fn decode(header: &Header, columns: &[Vec<u8>], extensions: &[u8]) -> Result<SplatData> {
    let axes = axes(if header.flags & HAS_EXTENSIONS == 0 { &[] } else { extensions })?;
    let mut data = SplatData::with_room(header.count, header.degree, placement_of_axes(axes))?;
    data.is_antialiased = header.flags & ANTIALIASED != 0;
    let [positions, colors, scales, harmonics] = [0, 2, 3, 5].map(|column| columns[column].as_chunks::<3>().0);
    let (step, per_splat) = (0.5f32.powi(header.fraction_bits.into()), coefficients(header.degree));
    let fixed = |[low, middle, high]: [u8; 3]| (i32::from_le_bytes([0, low, middle, high]) >> 8) as f32 * step;
    for (index, &opacity) in columns[1].iter().enumerate() {
        let rotation = match header.version {
            2 => first_three(columns[4].as_chunks().0[index]),
            _ => packed_rotation(word(&columns[4], 4 * index)),
        };
        data.splats.push(Splat {
            position: [0, 1, 2].map(|axis| fixed(positions[3 * index + axis])).into(),
            scale: (Vec3::from(scales[index].map(f32::from)) / 16.0 - 10.0).exp(),
            rotation,
            color: color_of_coefficients((Vec3::from(colors[index].map(unit)) - 0.5) / COLOR_SCALE),
            opacity: unit(opacity),
        });
        data.push_harmonics(|coefficient, channel| {
            f32::from(harmonics[index * per_splat + coefficient][channel]) / 128.0 - 1.0
        });
    }
    Ok(data)
}

fn first_three(bytes: [u8; 3]) -> Quat {
    let axis = 2.0 * Vec3::from(bytes.map(unit)) - 1.0;
    Quat::from_vec4(axis.extend((1.0 - axis.length_squared()).max(0.0).sqrt()))
}

/// Two bits name the largest of x, y, z and w. Each of the others has a sign and nine bits.
fn packed_rotation(word: u32) -> Quat {
    let component = |shift: u32| (word >> shift & 511) as f32 / if word >> shift & 512 == 0 { 511.0 } else { -511.0 };
    Quat::from_array(smallest_three([20, 10, 0].map(component), (word >> 30) as usize))
}

/// The file's axes in glTF's, whose +X is left and whose +Z is ahead. A record is a type, a length and its bytes.
fn axes(mut records: &[u8]) -> Result<[Vec3; 3]> {
    let mut code = DEFAULT_AXES;
    while let Some(payload) = records.get(8..) {
        if word(records, 0) == AXES_EXTENSION && word(payload, 0) != 0 {
            code = word(payload, 0);
        }
        records = payload.get(word(records, 4) as usize..).unwrap_or_default();
    }
    let sign = |bit: u32| if (code - 1) & bit == 0 { -1.0 } else { 1.0 };
    match code {
        1..=8 => Ok([Vec3::NEG_X * sign(1), Vec3::Y * sign(2), Vec3::Z * sign(4)]),
        9..=16 => Ok([Vec3::NEG_X * sign(1), Vec3::NEG_Z * sign(4), Vec3::Y * sign(2)]),
        _ => Err(ReadError::Unsupported(format!("SPZ in coordinate system {code}"))),
    }
}
