//! `KHR_texture_basisu`: Basis Universal in a KTX2 file, as ETC1S or as UASTC with or without Zstandard.

use bytemuck::pod_read_unaligned;

use super::error::Result;
use super::images::unusable;

/// After the magic, the format and the type's size come the width, height, depth, layers and faces.
const SIZE_AT: std::ops::Range<usize> = 20..40;

/// The top level's length once it is inflated: the third word of the level index, which follows the header's 80 bytes.
const INFLATED_AT: std::ops::Range<usize> = 96..104;

/// The size of a plain 2D picture, from the header alone.
pub(super) fn size(what: &str, bytes: &[u8]) -> Result<(u32, u32)> {
    let header = bytes.get(..INFLATED_AT.end).ok_or_else(|| unusable(what, "its KTX2 header is cut short"))?;
    let [width, height, 0, 0 | 1, 1] = pod_read_unaligned::<[u32; 5]>(&header[SIZE_AT]).map(u32::from_le) else {
        return Err(unusable(what, "it is a KTX2 volume, array or cube, not one picture"));
    };
    // The transcoder allocates this unchecked. No Basis format takes over 16 bytes for a block of 4×4 pixels.
    let inflated = u64::from_le(pod_read_unaligned(&header[INFLATED_AT]));
    if inflated / 16 > u64::from(width.div_ceil(4)) * u64::from(height.div_ceil(4)) {
        return Err(unusable(what, "its KTX2 data is longer than Basis Universal of its size"));
    }
    Ok((width, height))
}

/// The top level as RGBA8.
#[cfg(feature = "ktx2")]
pub(super) fn pixels(what: &str, bytes: &[u8]) -> Result<Vec<u8>> {
    use basisu::{DecodeFlags, TargetFormat, Transcoder};
    let pixels = Transcoder::new(bytes).and_then(|file| file.transcode(0, TargetFormat::Rgba32, DecodeFlags::NONE));
    pixels.map_err(|error| {
        unusable(what, format!("it is KTX2, but not whole Basis Universal data of 8 bits a channel ({error:?})"))
    })
}

#[cfg(not(feature = "ktx2"))]
pub(super) fn pixels(_: &str, _: &[u8]) -> Result<Vec<u8>> {
    Err(super::ImportError::Feature { extension: "KHR_texture_basisu".into(), feature: "ktx2" })
}
