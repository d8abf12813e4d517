//! The formats that a GPU can be given a texture in.

/// How a level's pixels are stored. All but `Rgba8` are blocks of 4×4 pixels.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PixelFormat {
    /// Four bytes a pixel.
    Rgba8,
    /// ASTC, which headsets, phones and Apple's GPUs have. A byte a pixel.
    Astc4x4,
    /// BC7, which desktop GPUs have. A byte a pixel.
    Bc7,
    /// ETC2 without alpha. Half a byte a pixel.
    Etc2Rgb,
    /// ETC2 with EAC alpha. A byte a pixel.
    Etc2Rgba,
}

/// The pixels along a block's side.
pub(super) const BLOCK_SIDE: u32 = 4;

impl PixelFormat {
    /// The bytes of a level of that size. A block that the edge cuts is stored whole.
    pub fn byte_count(self, [width, height]: [u32; 2]) -> u64 {
        let blocks = u64::from(width.div_ceil(BLOCK_SIDE)) * u64::from(height.div_ceil(BLOCK_SIDE));
        match self {
            Self::Rgba8 => u64::from(width) * u64::from(height) * 4,
            Self::Etc2Rgb => blocks * 8,
            Self::Astc4x4 | Self::Bc7 | Self::Etc2Rgba => blocks * 16,
        }
    }
}
