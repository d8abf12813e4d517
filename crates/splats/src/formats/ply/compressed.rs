//! PlayCanvas's compressed PLY: four words for each splat, within the ranges of its chunk.

use std::io::BufRead;

use glam::{Vec3, Vec4};

use super::{Element, Harmonics, Rows};
use crate::error::{ReadError, Result};
use crate::formats::{TRAINERS_AXES, quat_of_wxyz, smallest_three, unit};
use crate::{Splat, SplatData};

const CHUNK_SPLATS: usize = 256;

/// The least and the most of each quantity.
struct Ranges {
    position: [Vec3; 2],
    log_scale: [Vec3; 2],
    color: [Vec3; 2],
}

pub(super) fn read(mut rows: Rows<impl BufRead>, elements: &[Element], vertex: &Element) -> Result<SplatData> {
    let (chunk, sh) = match elements {
        [chunk, _] if chunk.name == "chunk" => (chunk, None),
        [chunk, _, sh] if chunk.name == "chunk" && sh.name == "sh" => (chunk, Some(sh)),
        _ => return Err(ReadError::Damaged("its elements are not `chunk`, `vertex` and `sh`".into())),
    };
    if chunk.count != vertex.count.div_ceil(CHUNK_SPLATS as u64) || sh.is_some_and(|sh| sh.count != vertex.count) {
        return Err(ReadError::Damaged("the counts of its elements do not agree".into()));
    }
    let words = vertex.columns(["packed_position", "packed_rotation", "packed_scale", "packed_color"])?;
    let harmonics = Harmonics::of(sh.unwrap_or(chunk))?;
    let ranges = read_ranges(&mut rows, chunk)?;
    let mut data = SplatData::with_room(vertex.count, sh.map_or(0, |_| harmonics.degree), TRAINERS_AXES)?;
    rows.for_each(vertex, |row| {
        let ranges = &ranges[data.splats.len() / CHUNK_SPLATS];
        data.splats.push(decode(words.map(|column| row[column] as u32), ranges));
    })?;
    if let Some(sh) = sh {
        // A byte is one of 256 equal steps from -4 to 4.
        let value = |byte: f64| (byte as f32 + 0.5) / 32.0 - 4.0;
        rows.for_each(sh, |row| data.push_harmonics(|index, channel| value(row[harmonics.column(index, channel)])))?;
    }
    Ok(data)
}

fn read_ranges(rows: &mut Rows<impl BufRead>, chunk: &Element) -> Result<Vec<Ranges>> {
    let position = chunk.columns(["min_x", "min_y", "min_z", "max_x", "max_y", "max_z"])?;
    let log_scale =
        chunk.columns(["min_scale_x", "min_scale_y", "min_scale_z", "max_scale_x", "max_scale_y", "max_scale_z"])?;
    // Early files have no range of colours.
    let color = chunk.columns(["min_r", "min_g", "min_b", "max_r", "max_g", "max_b"]).ok();
    let mut ranges = Vec::new();
    rows.for_each(chunk, |row| {
        let range = |columns: [usize; 6]| {
            let values = columns.map(|column| row[column] as f32);
            [Vec3::from_slice(&values), Vec3::from_slice(&values[3..])]
        };
        let color = color.map_or([Vec3::ZERO, Vec3::ONE], range);
        ranges.push(Ranges { position: range(position), log_scale: range(log_scale), color });
    })?;
    Ok(ranges)
}

fn decode([position, rotation, scale, color]: [u32; 4], ranges: &Ranges) -> Splat {
    let field =
        |word: u32, shift: u32, bits: u32| (word >> shift & ((1 << bits) - 1)) as f32 / ((1 << bits) - 1) as f32;
    let vector = |word| Vec3::new(field(word, 21, 11), field(word, 11, 10), field(word, 0, 11));
    let within = |[least, most]: [Vec3; 2], share: Vec3| least + (most - least) * share;
    let color = Vec4::from(color.to_be_bytes().map(unit));
    let smallest = [20, 10, 0].map(|shift| 2.0 * field(rotation, shift, 10) - 1.0);
    Splat {
        position: within(ranges.position, vector(position)),
        scale: within(ranges.log_scale, vector(scale)).exp(),
        rotation: quat_of_wxyz(smallest_three(smallest, (rotation >> 30) as usize)),
        color: within(ranges.color, color.truncate()),
        opacity: color.w,
    }
}
