//! KTX2 with Basis Universal, as ETC1S or UASTC. The file's bytes are kept, and transcoded for whichever GPU asks.

use basisu::{DecodeFlags, SourceFormat, TargetFormat, Transcoder};
use bytemuck::pod_read_unaligned;

use super::format::BLOCK_SIDE;
use super::{ColorSpace, MipLevel, PixelFormat, Texture, astc, level_sizes};
use crate::picture::{KTX2_MAGIC, ktx2_size};

/// Offsets in the header, from the KTX 2.0 specification.
const LEVEL_COUNT_AT: usize = 40;
const LEVEL_INDEX_AT: usize = 80;
/// A picture with no side over this stays RGBA8 if it is not whole blocks. It takes under 100 kB, and stretching would
/// blur a palette or pixel art.
const SMALL_SIDE: u32 = 128;

/// A mip chain that is known to transcode.
#[derive(Clone)]
pub(super) struct Compressed {
    /// KTX2 files, with how many levels each gives: the user's, then one with the levels that it lacks.
    files: Vec<(Box<[u8]>, usize)>,
    /// The block formats that all of them transcode to, the best first.
    pub(super) formats: Vec<PixelFormat>,
}

impl std::fmt::Debug for Compressed {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} bytes of KTX2", self.byte_count())
    }
}

pub(super) fn read(bytes: &[u8], color_space: ColorSpace) -> Result<Texture, String> {
    let size @ [width, height] = ktx2_size(bytes)?;
    Texture::check_size(width, height).map_err(|error| error.to_string())?;
    let (file, count) = checked_levels(bytes, size)?;
    let transcoder = Transcoder::new(&file).map_err(damaged)?;
    let (has_alpha, formats) = (transcoder.has_alpha(), formats(&transcoder));
    let pixels = |level: usize| {
        let [width, height] = size.map(|side| (side >> level).max(1));
        transcode(&transcoder, level, PixelFormat::Rgba8).map(|pixels| MipLevel { width, height, pixels })
    };
    let chain =
        |top: Option<MipLevel>| std::iter::successors(top, |level| level.halved(color_space)).collect::<Vec<_>>();

    // A GPU takes only whole blocks at the top level, so any other picture is stretched to them.
    let whole = size.map(|side| side.next_multiple_of(BLOCK_SIDE));
    if whole != size && width.max(height) <= SMALL_SIDE {
        return Texture::new(width, height, pixels(0)?.pixels, color_space).map_err(|error| error.to_string());
    }
    if whole != size {
        let files = Vec::from_iter(astc_file(&chain(stretched(pixels(0)?, whole)), has_alpha));
        return Ok(Texture::from_compressed(whole, has_alpha, Compressed { files, formats }, color_space));
    }
    // Damage is found now, while there is someone to tell.
    let format = formats.first().copied().unwrap_or(PixelFormat::Rgba8);
    (0..count - 1).try_for_each(|level| transcode(&transcoder, level, format).map(drop))?;
    let lacking = astc_file(&chain(pixels(count - 1)?.halved(color_space)), has_alpha);
    drop(transcoder);
    let files = std::iter::once((file, count)).chain(lacking).collect();
    Ok(Texture::from_compressed(size, has_alpha, Compressed { files, formats }, color_space))
}

impl Compressed {
    pub(super) fn byte_count(&self) -> usize {
        self.files.iter().map(|(file, _)| file.len()).sum()
    }

    /// The levels of a texture of `size`, less the first `skipped`.
    pub(super) fn levels(&self, size: [u32; 2], skipped: usize, format: PixelFormat) -> Vec<MipLevel> {
        let transcoders: Vec<_> = self.files.iter().map(|(file, count)| (Transcoder::new(file).ok(), *count)).collect();
        let sources = transcoders.iter().flat_map(|(file, count)| (0..*count).map(move |level| (file.as_ref(), level)));
        let level = |([width, height], (file, level)): ([u32; 2], (Option<&Transcoder<'_>>, usize))| {
            // Loading has tried one format. Should another fail, the level is blank and the app goes on.
            let pixels = file.and_then(|file| transcode(file, level, format).ok());
            MipLevel {
                width,
                height,
                pixels: pixels.unwrap_or_else(|| vec![0; format.byte_count([width, height]) as usize]),
            }
        };
        level_sizes(size).zip(sources).skip(skipped).map(level).collect()
    }
}

/// A copy of the file, and the number of its levels that a GPU can use.
fn checked_levels(bytes: &[u8], size: [u32; 2]) -> Result<(Box<[u8]>, usize), String> {
    let mut file = Box::<[u8]>::from(bytes);
    // Zero asks the reader to generate the mips.
    let given = u32::from_le(pod_read_unaligned(&file[LEVEL_COUNT_AT..][..4])).max(1);
    file[LEVEL_COUNT_AT..][..4].copy_from_slice(&given.to_le_bytes());
    // The transcoder allocates a level's inflated length unchecked. No Basis format is longer than ASTC 4×4.
    for (size, entry) in level_sizes(size).zip(file[LEVEL_INDEX_AT..].as_chunks::<24>().0).take(given as usize) {
        if u64::from_le(pod_read_unaligned(&entry[16..])) > PixelFormat::Astc4x4.byte_count(size) {
            return Err("it is KTX2, but longer than Basis Universal of its size".into());
        }
    }
    Ok((file, level_sizes(size).count().min(given as usize)))
}

/// ETC1S is a subset of ETC2, and UASTC of ASTC, so those lose nothing.
fn formats(file: &Transcoder<'_>) -> Vec<PixelFormat> {
    use PixelFormat::{Astc4x4, Bc7, Etc2Rgb, Etc2Rgba};
    let etc2 = if file.has_alpha() { Etc2Rgba } else { Etc2Rgb };
    let order = if file.source_format() == SourceFormat::Etc1s { [etc2, Bc7, Astc4x4] } else { [Astc4x4, Bc7, etc2] };
    order.into_iter().filter(|&format| file.supports(target(format))).collect()
}

fn target(format: PixelFormat) -> TargetFormat {
    match format {
        PixelFormat::Rgba8 => TargetFormat::Rgba32,
        PixelFormat::Astc4x4 => TargetFormat::Astc4x4Rgba,
        PixelFormat::Bc7 => TargetFormat::Bc7Rgba,
        PixelFormat::Etc2Rgb => TargetFormat::Etc1Rgb,
        PixelFormat::Etc2Rgba => TargetFormat::Etc2Rgba,
    }
}

/// The transcoder indexes out of range on some damaged data, which must not take the application down.
fn transcode(file: &Transcoder<'_>, level: usize, format: PixelFormat) -> Result<Vec<u8>, String> {
    let transcode = std::panic::AssertUnwindSafe(|| file.transcode(level as u32, target(format), DecodeFlags::NONE));
    std::panic::catch_unwind(transcode).unwrap_or(Err(basisu::Error::InvalidData)).map_err(damaged)
}

fn damaged(error: basisu::Error) -> String {
    format!("it is KTX2, but not whole Basis Universal data of 8 bits a channel ({error:?})")
}

fn stretched(level: MipLevel, [width, height]: [u32; 2]) -> Option<MipLevel> {
    let picture = image::RgbaImage::from_raw(level.width, level.height, level.pixels)?;
    let pixels = image::imageops::resize(&picture, width, height, image::imageops::FilterType::CatmullRom).into_raw();
    Some(MipLevel { width, height, pixels })
}

/// The levels as ASTC, in as much of a KTX2 file as the transcoder reads.
fn astc_file(levels: &[MipLevel], has_alpha: bool) -> Option<(Box<[u8]>, usize)> {
    const VK_FORMAT_ASTC_4X4_UNORM: u32 = 157;
    const DESCRIPTOR_BYTES: u32 = 44;
    let (top, count) = (levels.first()?, levels.len() as u32);
    let descriptor_at = LEVEL_INDEX_AT as u32 + 24 * count;
    let mut words = vec![VK_FORMAT_ASTC_4X4_UNORM, 1, top.width, top.height, 0, 0, 1, count, 0];
    words.extend([descriptor_at, DESCRIPTOR_BYTES, 0, 0, 0, 0, 0, 0]);
    let mut offset = descriptor_at + DESCRIPTOR_BYTES;
    for level in levels {
        let length = PixelFormat::Astc4x4.byte_count([level.width, level.height]) as u32;
        words.extend([offset, 0, length, 0, length, 0]);
        offset += length;
    }
    // The data format descriptor: the ASTC model with a linear transfer, blocks of 4×4 in 16 bytes, and RGB or RGBA.
    let channels = if has_alpha { 3 << 24 } else { 0 };
    words.extend([DESCRIPTOR_BYTES, 0, 0x28_0002, 0x1_01a2, 0x303, 16, 0, 0x7f_0000 | channels, 0, 0, u32::MAX]);
    let header = KTX2_MAGIC.iter().copied().chain(words.into_iter().flat_map(u32::to_le_bytes));
    Some((header.chain(levels.iter().flat_map(astc::encode).flatten()).collect(), levels.len()))
}
