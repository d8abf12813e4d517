//! Chooses the format in which this device holds a texture.

use steadyframe_scene::{ColorSpace, PixelFormat, Texture};
use wgpu::{AstcBlock, AstcChannel, TextureFormat};

/// A texture's form on a device.
pub struct Form {
    pub pixels: PixelFormat,
    pub format: TextureFormat,
    /// Larger levels are left out.
    pub max_side: u32,
}

impl Form {
    pub fn of(texture: &Texture, device: &wgpu::Device) -> Self {
        let (features, max_side) = (device.features(), device.limits().max_texture_dimension_2d);
        let pixels = texture.best_format(max_side, |pixels| features.contains(linear(pixels).required_features()));
        let format = match texture.color_space() {
            ColorSpace::Srgb => linear(pixels).add_srgb_suffix(),
            ColorSpace::Linear => linear(pixels),
        };
        Self { pixels, format, max_side }
    }
}

fn linear(pixels: PixelFormat) -> TextureFormat {
    match pixels {
        PixelFormat::Rgba8 => TextureFormat::Rgba8Unorm,
        PixelFormat::Astc4x4 => TextureFormat::Astc { block: AstcBlock::B4x4, channel: AstcChannel::Unorm },
        PixelFormat::Bc7 => TextureFormat::Bc7RgbaUnorm,
        PixelFormat::Etc2Rgb => TextureFormat::Etc2Rgb8Unorm,
        PixelFormat::Etc2Rgba => TextureFormat::Etc2Rgba8Unorm,
    }
}
