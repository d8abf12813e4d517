//! `.splat`: rows of 32 bytes, with no header.

use std::io::Read;

use glam::{Vec3, Vec4};
use steadyframe_scene::AssetFile;

use super::{TRAINERS_AXES, quat_of_wxyz, unit};
use crate::data::check_count;
use crate::error::{ReadError, Result};
use crate::{Splat, SplatData};

const ROW_BYTES: usize = 32;
/// The rows that are looked at to tell the format. Random bytes pass for a row about once in 100.
const SAMPLED_ROWS: usize = 256;

pub(super) fn read(file: &AssetFile) -> Result<SplatData> {
    let size = file.size()?;
    let count = size / ROW_BYTES as u64;
    check_count(count)?;
    let sample = file.read_up_to((SAMPLED_ROWS * ROW_BYTES) as u64)?;
    let (sample, _) = sample.as_chunks();
    if 2 * sample.iter().filter(|row| is_plausible(&decode(row))).count() < sample.len() {
        return Err(ReadError::Foreign("its rows are not splats".into()));
    }
    if !size.is_multiple_of(ROW_BYTES as u64) {
        return Err(ReadError::Cut(format!("its {size} bytes are not a whole number of rows of {ROW_BYTES}")));
    }
    let (mut data, mut reader, mut row) =
        (SplatData::with_room(count, 0, TRAINERS_AXES)?, file.open()?, [0; ROW_BYTES]);
    for _ in 0..count {
        reader.read_exact(&mut row)?;
        data.splats.push(decode(&row));
    }
    Ok(data)
}

fn decode(row: &[u8; ROW_BYTES]) -> Splat {
    let (words, _) = row.as_chunks::<4>();
    let vector = |first: usize| Vec3::from([0, 1, 2].map(|axis| f32::from_le_bytes(words[first + axis])));
    let color = Vec4::from(words[6].map(unit));
    let rotation = quat_of_wxyz(words[7].map(|byte| f32::from(byte) / 128.0 - 1.0));
    Splat { position: vector(0), scale: vector(3), rotation, color: color.truncate(), opacity: color.w }
}

/// A NaN does not count against the file, since such a splat is only left out.
fn is_plausible(splat: &Splat) -> bool {
    let has_wild_scale = splat.scale.cmplt(Vec3::ZERO).any() || splat.scale.cmpgt(Vec3::splat(1e6)).any();
    !has_wild_scale && (splat.rotation.length() - 1.0).abs() < 0.1
}
