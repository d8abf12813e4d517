//! PlayCanvas's SOG: a `meta.json` and WebP pictures with a pixel for each splat, in a folder or a zip archive.

use std::io::Cursor;
use std::path::{Component, Path};

use glam::Vec3;
use serde::Deserialize;
use steadyframe_scene::{AssetFile, Package};

use super::{TRAINERS_AXES, color_of_coefficients, quat_of_wxyz, sigmoid, smallest_three, unit, without_bom};
use crate::data::{MAX_DEGREE, check_count, coefficients};
use crate::error::{ReadError, Result, decoded, within_limit};
use crate::{Splat, SplatData};

/// Its three codebooks take about 15 KB.
pub(super) const MAX_META_BYTES: u64 = 4 << 20;
/// The palette of harmonics has this many entries in a row, and labels have 16 bits.
const PALETTE_COLUMNS: usize = 64;
const PALETTE_ENTRIES: u64 = 1 << 16;
/// A rotation's alpha is this plus the place of its largest component.
const FIRST_ROTATION_TAG: u8 = 252;

/// Version 1 has no `version` and no `count`, and ranges in place of codebooks.
#[derive(Deserialize)]
struct Meta {
    version: Option<u64>,
    count: Option<u64>,
    #[serde(default)]
    antialias: bool,
    means: Quantity,
    scales: Quantity,
    quats: Quantity,
    sh0: Quantity,
    #[serde(rename = "shN")]
    harmonics: Option<Quantity>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Quantity {
    files: Vec<String>,
    shape: Vec<u64>,
    /// JavaScript writes an infinity as `null`.
    codebook: Vec<Option<f32>>,
    mins: serde_json::Value,
    maxs: serde_json::Value,
}

impl Quantity {
    /// A channel's least and most. One number stands for all channels.
    fn range(&self, channel: usize) -> Result<[f32; 2]> {
        let [least, most] = [&self.mins, &self.maxs].map(|ends| ends.get(channel).unwrap_or(ends).as_f64());
        let range = least.zip(most).map(|(least, most)| [least as f32, most as f32]);
        range.ok_or_else(|| ReadError::Damaged("its meta.json lacks a range or a codebook".into()))
    }

    /// What each byte of a channel stands for.
    fn levels(&self, channel: usize) -> Result<[f32; 256]> {
        if !self.codebook.is_empty() {
            return Ok(std::array::from_fn(|byte| self.codebook.get(byte).copied().flatten().unwrap_or(f32::NAN)));
        }
        let [least, most] = self.range(channel)?;
        Ok(std::array::from_fn(|byte| least + (most - least) * unit(byte as u8)))
    }

    fn color_levels(&self) -> Result<impl Fn([u8; 4]) -> Vec3> {
        let levels = [self.levels(0)?, self.levels(1)?, self.levels(2)?];
        Ok(move |pixel: [u8; 4]| Vec3::from([0, 1, 2].map(|channel| levels[channel][usize::from(pixel[channel])])))
    }
}

pub(super) fn is_meta(json: &[u8]) -> bool {
    json.windows(7).any(|word| word == b"\"means\"")
}

pub(super) fn read_zipped(file: &AssetFile) -> Result<SplatData> {
    // An archive's directory is at its end.
    let package = Package::open(file).map_err(|error| ReadError::Cut(error.to_string()))?;
    let meta = package.file("meta.json");
    meta.size().map_err(|_| ReadError::Foreign("it is a zip archive with no meta.json".into()))?;
    read_loose(&meta)
}

pub(super) fn read_loose(file: &AssetFile) -> Result<SplatData> {
    let meta = read_meta(file)?;
    let count = meta.count.or(meta.means.shape.first().copied());
    let count = count.ok_or_else(|| ReadError::Damaged("its meta.json has no count".into()))?;
    check_count(count)?;
    // Writers round a picture up to a square, or to powers of two.
    let open = |quantity: &Quantity, index| Picture::open(file, quantity.files.get(index), count, 4 * count + 65_536);
    let pictures = [
        open(&meta.means, 0)?,
        open(&meta.means, 1)?,
        open(&meta.scales, 0)?,
        open(&meta.quats, 0)?,
        open(&meta.sh0, 0)?,
    ];
    let harmonics = match &meta.harmonics {
        Some(harmonics) => {
            let palette = Picture::open(file, harmonics.files.first(), 1, PALETTE_ENTRIES * 15)?;
            let degree = (1..=MAX_DEGREE).find(|&degree| palette.width == PALETTE_COLUMNS * coefficients(degree));
            let degree = degree.ok_or_else(|| ReadError::Damaged("the width of its palette fits no degree".into()))?;
            Some((degree, harmonics.color_levels()?, palette, open(harmonics, 1)?))
        }
        None => None,
    };

    let ranges = [meta.means.range(0)?, meta.means.range(1)?, meta.means.range(2)?];
    let (log_scale, color) = (meta.scales.color_levels()?, meta.sh0.color_levels()?);
    let opacities = match meta.version {
        None => meta.sh0.levels(3)?.map(sigmoid),
        Some(_) => std::array::from_fn(|byte| unit(byte as u8)),
    };
    let pixels: Vec<_> = pictures.into_iter().map(Picture::decode).collect::<Result<_>>()?;
    let mut data = SplatData::with_room(count, harmonics.as_ref().map_or(0, |(degree, ..)| *degree), TRAINERS_AXES)?;
    data.is_antialiased = meta.antialias;
    for index in 0..count as usize {
        let [low, high, scale, [a, b, c, tag], base] = std::array::from_fn(|part| pixels[part].as_chunks().0[index]);
        let coordinate = |axis: usize| {
            let ([least, most], code) = (ranges[axis], u16::from_le_bytes([low[axis], high[axis]]));
            let logarithm = least + (most - least) * f32::from(code) / f32::from(u16::MAX);
            logarithm.abs().exp_m1().copysign(logarithm)
        };
        let smallest = [a, b, c].map(|byte| 2.0 * unit(byte) - 1.0);
        data.splats.push(Splat {
            position: [0, 1, 2].map(coordinate).into(),
            scale: log_scale(scale).exp(),
            rotation: quat_of_wxyz(smallest_three(smallest, tag.saturating_sub(FIRST_ROTATION_TAG).into())),
            color: color_of_coefficients(color(base)),
            opacity: opacities[usize::from(base[3])],
        });
    }
    drop(pixels);
    if let Some((degree, levels, palette, labels)) = harmonics {
        let entry = |&pixel: &[u8; 4]| levels(pixel).to_array().map(half::f16::from_f32);
        let palette: Vec<_> = palette.decode()?.as_chunks().0.iter().map(entry).collect();
        for &[low, high, _, _] in &labels.decode()?.as_chunks().0[..count as usize] {
            let entry = palette.chunks_exact(coefficients(degree)).nth(u16::from_le_bytes([low, high]).into());
            data.harmonics.extend(entry.ok_or_else(|| ReadError::Damaged("a label is past its palette".into()))?);
        }
    }
    Ok(data)
}

fn read_meta(file: &AssetFile) -> Result<Meta> {
    let json = file.read_up_to(MAX_META_BYTES)?;
    if !is_meta(&json) {
        return Err(ReadError::Foreign("it is JSON, but neither a SOG's meta.json nor glTF with splats".into()));
    }
    within_limit("bytes in its meta.json", file.size()?, MAX_META_BYTES)?;
    let meta: Meta = serde_json::from_slice(without_bom(&json)).map_err(|error| match error.is_eof() {
        true => ReadError::Cut("its JSON ends early".into()),
        false => ReadError::Damaged(error.to_string()),
    })?;
    match meta.version {
        None | Some(2) => Ok(meta),
        Some(version) => Err(ReadError::Unsupported(format!("SOG version {version}"))),
    }
}

/// A picture whose header has been checked.
struct Picture {
    name: String,
    bytes: Vec<u8>,
    width: usize,
    pixels: u64,
}

impl Picture {
    fn open(meta: &AssetFile, name: Option<&String>, least_pixels: u64, most_pixels: u64) -> Result<Self> {
        let stays_inside = |name: &&String| {
            Path::new(name).components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        let name = name.filter(stays_inside);
        let name = name.ok_or_else(|| ReadError::Damaged("its meta.json lacks a file in its own folder".into()))?;
        let file = meta.sibling(name);
        // Even raw, a pixel has four bytes. The rest is room for metadata.
        let bytes = file.read_up_to(8 * most_pixels + MAX_META_BYTES);
        let bytes = bytes.map_err(|cause| ReadError::Missing { path: file.name().into(), cause })?;
        if let [b'R', b'I', b'F', b'F', a, b, c, d, rest @ ..] = &bytes[..]
            && rest.len() < u32::from_le_bytes([*a, *b, *c, *d]) as usize
        {
            return Err(ReadError::Cut(format!("{name} ends early")));
        }
        let reader = image::ImageReader::new(Cursor::new(&bytes)).with_guessed_format()?;
        let (width, height) = decoded(|| reader.into_dimensions().map_err(|error| damaged(name, error)))?;
        let pixels = u64::from(width) * u64::from(height);
        if !(least_pixels..=most_pixels).contains(&pixels) {
            return Err(damaged(name, format!("its size of {width}×{height} does not fit the count of splats")));
        }
        Ok(Self { name: name.clone(), bytes, width: width as usize, pixels })
    }

    /// As RGBA.
    fn decode(self) -> Result<Vec<u8>> {
        let picture = decoded(|| image::load_from_memory(&self.bytes).map_err(|error| damaged(&self.name, error)))?;
        let bytes = Some(picture.into_rgba8().into_raw()).filter(|bytes| bytes.len() as u64 == 4 * self.pixels);
        bytes.ok_or_else(|| damaged(&self.name, "its size differs from its header's"))
    }
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> ReadError {
    ReadError::Damaged(format!("{name}: {cause}"))
}
