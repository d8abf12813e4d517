//! A texture's mip chain: decoded pixels, or a KTX2 file that stays compressed.

#[cfg(feature = "ktx2")]
mod astc;
mod format;
#[cfg(feature = "ktx2")]
mod ktx2;

use std::borrow::Cow;
use std::path::PathBuf;
use std::sync::{LazyLock, OnceLock};

use glam::Vec4;

pub use self::format::PixelFormat;
use crate::limits::MAX_TEXTURE_SIDE;
use crate::{AssetFile, picture};

/// How a texture's red, green and blue are encoded. Alpha is always linear.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum ColorSpace {
    /// Colours: base colour and emissive maps.
    Srgb,
    /// Data: every other map.
    Linear,
}

/// One level of a texture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MipLevel {
    /// In pixels.
    pub width: u32,
    /// In pixels.
    pub height: u32,
    /// RGBA8 with straight alpha, in tight rows from the top; or rows of blocks, where a format was asked for.
    pub pixels: Vec<u8>,
}

/// A picture with every mip level down to 1×1. One from a KTX2 file stays compressed, and any other is RGBA8.
#[derive(Clone, Debug)]
pub struct Texture {
    color_space: ColorSpace,
    size: [u32; 2],
    has_alpha: bool,
    /// Of a compressed texture, only once they are asked for.
    levels: OnceLock<Vec<MipLevel>>,
    #[cfg(feature = "ktx2")]
    compressed: Option<ktx2::Compressed>,
}

/// Why pixels are not a texture.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TextureError {
    /// A side is zero or past the limit.
    #[error("it is {0}×{1} pixels, and the limit is 1 to {MAX_TEXTURE_SIDE} a side: resize it")]
    Size(u32, u32),
    /// There are not four bytes a pixel.
    #[error("it has {0} bytes, which is not four for each pixel")]
    Length(usize),
}

/// Why a file is not a texture.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the texture {}: {cause}. Give a PNG, JPEG, WebP or KTX2 picture", path.display())]
pub struct TextureFileError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Texture {
    /// Reads a PNG, JPEG, WebP or KTX2 file, whatever its name.
    pub fn load(file: impl Into<AssetFile>, color_space: ColorSpace) -> Result<Self, TextureFileError> {
        let file = file.into();
        Self::read(&file, color_space).map_err(|cause| TextureFileError { path: file.name().into(), cause })
    }

    fn read(file: &AssetFile, color_space: ColorSpace) -> Result<Self, Box<dyn std::error::Error + Send + Sync>> {
        let bytes = file.read()?;
        if bytes.starts_with(picture::KTX2_MAGIC) {
            return Ok(Self::from_ktx2(&bytes, color_space)?);
        }
        let format = picture::texture_format(&bytes)?;
        let (width, height) = picture::reader(&bytes, format).into_dimensions()?;
        Self::check_size(width, height)?;
        Ok(Self::new(width, height, picture::reader(&bytes, format).decode()?.into_rgba8().into_raw(), color_space)?)
    }

    /// Builds the mip chain under RGBA8 pixels. That takes milliseconds a megapixel, so call it off the loop's thread.
    pub fn new(width: u32, height: u32, pixels: Vec<u8>, color_space: ColorSpace) -> Result<Self, TextureError> {
        Self::check_size(width, height)?;
        if pixels.len() != width as usize * height as usize * 4 {
            return Err(TextureError::Length(pixels.len()));
        }
        let has_alpha = pixels.as_chunks().0.iter().any(|&[_, _, _, alpha]| alpha < u8::MAX);
        let top = MipLevel { width, height, pixels };
        let levels: Vec<_> = std::iter::successors(Some(top), |level| level.halved(color_space)).collect();
        Ok(Self {
            color_space,
            size: [width, height],
            has_alpha,
            levels: levels.into(),
            #[cfg(feature = "ktx2")]
            compressed: None,
        })
    }

    #[cfg(feature = "ktx2")]
    pub(crate) fn from_ktx2(bytes: &[u8], color_space: ColorSpace) -> Result<Self, String> {
        let outcome = std::panic::catch_unwind(|| ktx2::read(bytes, color_space));
        outcome.unwrap_or_else(|_| Err("its KTX2 data is damaged".into()))
    }

    #[cfg(not(feature = "ktx2"))]
    pub(crate) fn from_ktx2(_: &[u8], _: ColorSpace) -> Result<Self, String> {
        Err("it is KTX2, and steadyframe-scene was built without the feature `ktx2`".into())
    }

    #[cfg(feature = "ktx2")]
    fn from_compressed(size: [u32; 2], has_alpha: bool, compressed: ktx2::Compressed, color_space: ColorSpace) -> Self {
        Self { color_space, size, has_alpha, levels: OnceLock::new(), compressed: Some(compressed) }
    }

    pub(crate) fn check_size(width: u32, height: u32) -> Result<(), TextureError> {
        let fits = |side| (1..=MAX_TEXTURE_SIDE).contains(&side);
        if fits(width) && fits(height) { Ok(()) } else { Err(TextureError::Size(width, height)) }
    }

    /// The top level's width.
    pub fn width(&self) -> u32 {
        self.size[0]
    }

    /// The top level's height.
    pub fn height(&self) -> u32 {
        self.size[1]
    }

    /// Whether any pixel has an alpha under 1. Of a compressed texture, whether its file has an alpha channel.
    pub fn has_alpha(&self) -> bool {
        self.has_alpha
    }

    /// How the colours are encoded.
    pub fn color_space(&self) -> ColorSpace {
        self.color_space
    }

    /// All levels as RGBA8, largest first. Each side halves, rounding down, as on a GPU. A compressed texture is decoded
    /// by the first call, and keeps both forms from then on: [`levels_in`](Self::levels_in) keeps nothing.
    pub fn levels(&self) -> &[MipLevel] {
        self.levels.get_or_init(|| self.transcoded(PixelFormat::Rgba8, 0).unwrap_or_default())
    }

    /// The [`levels`](Self::levels) from the first with no side over `max_side`: the texture scaled down for a smaller GPU.
    pub fn levels_within(&self, max_side: u32) -> &[MipLevel] {
        &self.levels()[self.levels_over(max_side)..]
    }

    /// The format for a GPU with that limit on a side: the best block format that `has_format` accepts, else RGBA8.
    pub fn best_format(&self, max_side: u32, has_format: impl Fn(PixelFormat) -> bool) -> PixelFormat {
        let top = self.size.map(|side| (side >> self.levels_over(max_side)).max(1));
        let is_whole_blocks = top.iter().all(|side| side.is_multiple_of(format::BLOCK_SIDE));
        self.block_formats()
            .iter()
            .copied()
            .find(|&format| is_whole_blocks && has_format(format))
            .unwrap_or(PixelFormat::Rgba8)
    }

    /// [`levels_within`](Self::levels_within) in RGBA8, or in a format from [`best_format`](Self::best_format). `None`
    /// for any other. Transcoding takes milliseconds a megapixel, so call it off the loop's thread.
    pub fn levels_in(&self, format: PixelFormat, max_side: u32) -> Option<Cow<'_, [MipLevel]>> {
        match (format, self.levels.get()) {
            (PixelFormat::Rgba8, Some(_)) => Some(self.levels_within(max_side).into()),
            _ => self.transcoded(format, self.levels_over(max_side)).map(Cow::Owned),
        }
    }

    /// The bytes that [`levels_in`](Self::levels_in) gives, which is what a GPU holds.
    pub fn byte_count_in(&self, format: PixelFormat, max_side: u32) -> u64 {
        level_sizes(self.size).skip(self.levels_over(max_side)).map(|size| format.byte_count(size)).sum()
    }

    /// The bytes that the texture itself holds now.
    pub fn byte_count(&self) -> usize {
        let decoded = self.levels.get().into_iter().flatten().map(|level| level.pixels.len());
        #[cfg(feature = "ktx2")]
        let decoded = decoded.chain(self.compressed.as_ref().map(ktx2::Compressed::byte_count));
        decoded.sum()
    }

    fn levels_over(&self, max_side: u32) -> usize {
        level_sizes(self.size).take_while(|&[width, height]| width.max(height) > max_side.max(1)).count()
    }

    fn block_formats(&self) -> &[PixelFormat] {
        #[cfg(feature = "ktx2")]
        if let Some(compressed) = &self.compressed {
            return &compressed.formats;
        }
        &[]
    }

    #[cfg_attr(not(feature = "ktx2"), expect(unused_variables))]
    fn transcoded(&self, format: PixelFormat, skipped: usize) -> Option<Vec<MipLevel>> {
        #[cfg(feature = "ktx2")]
        if format == PixelFormat::Rgba8 || self.block_formats().contains(&format) {
            return Some(self.compressed.as_ref()?.levels(self.size, skipped, format));
        }
        None
    }
}

fn level_sizes(top: [u32; 2]) -> impl Iterator<Item = [u32; 2]> {
    std::iter::successors(Some(top), |&size| (size != [1, 1]).then(|| size.map(|side| (side / 2).max(1))))
}

impl MipLevel {
    /// The next level: each pixel is the mean, in linear light, of the area that it covers.
    fn halved(&self, color_space: ColorSpace) -> Option<Self> {
        if self.width == 1 && self.height == 1 {
            return None;
        }
        let (width, height) = ((self.width / 2).max(1), (self.height / 2).max(1));
        let codec = color_space.codec();
        let source: &[[u8; 4]] = self.pixels.as_chunks().0;
        let columns: Vec<_> = (0..width).map(|x| footprint(x, self.width)).collect();
        let mut merged_rows = vec![Vec4::ZERO; self.width as usize];
        let mut pixels = Vec::with_capacity(width as usize * height as usize * 4);
        for y in 0..height {
            merged_rows.fill(Vec4::ZERO);
            for (row, weight) in footprint(y, self.height).into_iter().filter(|&(_, weight)| weight > 0.0) {
                for (sum, &texel) in merged_rows.iter_mut().zip(&source[row * self.width as usize..]) {
                    *sum += codec.decode(texel) * weight;
                }
            }
            for &[(a, wa), (b, wb), (c, wc)] in &columns {
                pixels
                    .extend_from_slice(&codec.encode(merged_rows[a] * wa + merged_rows[b] * wb + merged_rows[c] * wc));
            }
        }
        Some(Self { width, height, pixels })
    }
}

/// The texels of a side of `length` under texel `index` of the next level, with their shares. An odd side needs
/// three, or its last texel would be lost and the picture would drift from level to level.
fn footprint(index: u32, length: u32) -> [(usize, f32); 3] {
    let first = index as usize * 2;
    if length == 1 {
        [(0, 1.0), (0, 0.0), (0, 0.0)]
    } else if length.is_multiple_of(2) {
        [(first, 0.5), (first + 1, 0.5), (first, 0.0)]
    } else {
        let share = |parts: u32| parts as f32 / length as f32;
        [(first, share(length / 2 - index)), (first + 1, share(length / 2)), (first + 2, share(index + 1))]
    }
}

/// Steps in the table from linear light to bytes. sRGB's darkest step is 1/3294 of white: with fewer than twice that
/// many, a flat dark colour would change from level to level. More only fill the cache.
const ENCODE_STEPS: usize = 8192;

/// Tables between a colour space's bytes and linear values.
pub(crate) struct Codec {
    to_linear: [f32; 256],
    to_byte: [u8; ENCODE_STEPS + 1],
}

impl Codec {
    fn new(decode: fn(f32) -> f32, encode: fn(f32) -> f32) -> Self {
        Self {
            to_linear: std::array::from_fn(|byte| decode(byte as f32 / 255.0)),
            to_byte: std::array::from_fn(|step| (encode(step as f32 / ENCODE_STEPS as f32) * 255.0).round() as u8),
        }
    }

    #[inline]
    pub(crate) fn decode(&self, [r, g, b, a]: [u8; 4]) -> Vec4 {
        let linear = |byte| self.to_linear[usize::from(byte)];
        Vec4::new(linear(r), linear(g), linear(b), f32::from(a) * (1.0 / 255.0))
    }

    #[inline]
    pub(crate) fn encode(&self, linear: Vec4) -> [u8; 4] {
        let byte = |value: f32| self.to_byte[((value * ENCODE_STEPS as f32 + 0.5) as u32 as usize).min(ENCODE_STEPS)];
        [byte(linear.x), byte(linear.y), byte(linear.z), (linear.w * 255.0 + 0.5) as u8]
    }
}

impl ColorSpace {
    pub(crate) fn codec(self) -> &'static Codec {
        // The two halves of the transfer function of IEC 61966-2-1.
        static SRGB: LazyLock<Codec> = LazyLock::new(|| {
            Codec::new(
                |v| if v <= 0.04045 { v / 12.92 } else { ((v + 0.055) / 1.055).powf(2.4) },
                |v| if v <= 0.003_130_8 { v * 12.92 } else { 1.055 * v.powf(1.0 / 2.4) - 0.055 },
            )
        });
        static LINEAR: LazyLock<Codec> = LazyLock::new(|| Codec::new(|v| v, |v| v));
        match self {
            Self::Srgb => &SRGB,
            Self::Linear => &LINEAR,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn last_texel(width: u32, greys: &[u8], color_space: ColorSpace) -> Vec<u8> {
        let pixels = greys.iter().flat_map(|&grey| [grey; 4]).collect();
        let texture = Texture::new(width, greys.len() as u32 / width, pixels, color_space).unwrap();
        texture.levels_within(1)[0].pixels.clone()
    }

    #[test]
    fn colours_average_in_linear_light_and_data_as_stored() {
        assert_eq!(last_texel(2, &[0, 255], ColorSpace::Srgb), [188, 188, 188, 128]);
        assert_eq!(last_texel(2, &[0, 255], ColorSpace::Linear), [128; 4]);
    }

    #[test]
    fn a_flat_colour_is_the_same_at_every_level() {
        for grey in 0..=255 {
            assert_eq!(last_texel(7, &[grey; 35], ColorSpace::Srgb), [grey; 4]);
            assert_eq!(last_texel(7, &[grey; 35], ColorSpace::Linear), [grey; 4]);
        }
    }

    #[test]
    fn the_last_texel_of_an_odd_side_counts() {
        assert_eq!(last_texel(5, &[0, 0, 0, 0, 250], ColorSpace::Linear), [50; 4]);
    }

    #[test]
    fn levels_halve_as_on_a_gpu() {
        let texture = Texture::new(10, 3, vec![0; 120], ColorSpace::Srgb).unwrap();
        let sizes: Vec<_> = texture.levels().iter().map(|level| (level.width, level.height)).collect();
        assert_eq!(sizes, [(10, 3), (5, 1), (2, 1), (1, 1)]);
        assert_eq!(texture.levels_within(9)[0].width, 5);
    }
}
