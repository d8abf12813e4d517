//! An environment's sky: its panorama at its own size, with mip levels, in four bytes a pixel.

use glam::Vec3;
use steadyframe_scene::{AssetId, Environment, WeakAsset};

use super::loader::{Level, Upload};
use super::panorama::Panorama;
use crate::make;

/// 23 pixels a degree, which is what a headset shows. It takes 179 MB, and twice the width would take four times that.
const MOST_WIDTH: u32 = 8192;

#[derive(Clone)]
pub struct GpuSky {
    pub panorama: wgpu::TextureView,
    /// It wraps around.
    pub sampler: wgpu::Sampler,
    /// What the panorama's values are multiplied by.
    pub gain: f32,
}

fn width(map: &Environment, limits: &wgpu::Limits) -> u32 {
    let sky = map.sky();
    sky.width().max(2 * sky.height()).next_multiple_of(2).min(MOST_WIDTH).min(limits.max_texture_dimension_2d)
}

/// The bytes of its upload.
pub fn size(map: &Environment, limits: &wgpu::Limits) -> u64 {
    u64::from(width(map, limits)).pow(2) / 2 * 4 * 4 / 3
}

pub fn load(upload: &Upload<'_>, map: &WeakAsset<Environment>) -> Option<(AssetId, GpuSky)> {
    let (id, largest) =
        map.upgrade().map(|map| (map.id(), Panorama::of(map.sky(), width(&map, &upload.device.limits()))))?;
    let gain = largest.gain();
    let packed: Vec<_> = std::iter::successors(Some(largest), Panorama::halved)
        .map(|level| ([level.width, level.height()], level.texels(gain, shared_exponent)))
        .collect();
    let levels: Vec<_> =
        packed.iter().map(|(size, texels)| Level { size: *size, bytes: bytemuck::cast_slice(texels) }).collect();
    let panorama = upload.texture(wgpu::TextureFormat::Rgb9e5Ufloat, &levels)?;
    let sampler = wgpu::SamplerDescriptor { address_mode_u: wgpu::AddressMode::Repeat, ..make::linear_sampler() };
    Some((id, GpuSky { panorama, sampler: upload.device.create_sampler(&sampler), gain }))
}

/// RGB9E5: three mantissas of nine bits, which are multiplied by 2 to the power of the top five bits less 24.
fn shared_exponent(color: Vec3) -> u32 {
    let exponent = (color.max_element().to_bits() >> 23).saturating_sub(127 - 16).min(31);
    let scale = f32::from_bits((127 + 24 - exponent) << 23);
    let [red, green, blue] = (color * scale + 0.5).to_array().map(|mantissa| (mantissa as u32).min(511));
    red | green << 9 | blue << 18 | exponent << 27
}
