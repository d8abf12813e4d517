//! A material's bind group, as `shaders/material.wgsl` lays it out.

use std::collections::HashMap;

use glam::Vec4;
use steadyframe_scene::{AlphaMode, Filter, Material, Sampler, Texture, WeakAsset, Wrap};
use wgpu::BindingResource;

use super::writes::Writer;
use crate::layouts::Layouts;
use crate::make;

/// A bind group, and what it was made from.
pub struct GpuMaterial {
    pub group: wgpu::BindGroup,
    buffer: wgpu::Buffer,
    values: Vec<Vec4>,
    views: [Option<wgpu::TextureView>; 5],
    samplers: [wgpu::Sampler; 5],
    textures: Vec<WeakAsset<Texture>>,
}

impl GpuMaterial {
    pub fn has_dropped_map(&self) -> bool {
        !self.textures.iter().all(WeakAsset::is_alive)
    }
}

pub struct MaterialMaker {
    anisotropy: u16,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    /// Fills the place of a map that the shader does not read.
    no_map: wgpu::TextureView,
    /// For all plain materials, whose shaders read a table in its place.
    pub shared: Option<wgpu::BindGroup>,
}

impl MaterialMaker {
    pub fn new(device: &wgpu::Device, layouts: &Layouts, anisotropy: u16) -> Self {
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::TEXTURE_BINDING);
        let no_map = device.create_texture(&make::texture("no map", [1, 1], 1, format, usage));
        let no_map = no_map.create_view(&Default::default());
        let mut maker = Self { anisotropy, samplers: HashMap::new(), no_map, shared: None };
        let samplers = maker.samplers(device, &Material::default());
        maker.shared = Some(maker.bind(device, layouts, &Material::default(), Default::default(), samplers).group);
        maker
    }

    /// Says whether that is a change.
    pub fn set_anisotropy(&mut self, anisotropy: u16) -> bool {
        let changes = std::mem::replace(&mut self.anisotropy, anisotropy) != anisotropy;
        if changes {
            self.samplers.clear();
        }
        changes
    }

    /// Keeps the `old` group if only values have changed, and has the next frame write those.
    pub fn make(
        &mut self,
        device: &wgpu::Device,
        layouts: &Layouts,
        material: &Material,
        views: [Option<wgpu::TextureView>; 5],
        old: Option<GpuMaterial>,
        writer: &mut Writer,
    ) -> GpuMaterial {
        let samplers = self.samplers(device, material);
        let Some(old) = old.filter(|old| old.views == views && old.samplers == samplers) else {
            return self.bind(device, layouts, material, views, samplers);
        };
        let values = values(material);
        if old.values != values {
            writer.write_buffer(&old.buffer, bytemuck::cast_slice(&values).to_vec());
        }
        GpuMaterial { values, ..old }
    }

    fn samplers(&mut self, device: &wgpu::Device, material: &Material) -> [wgpu::Sampler; 5] {
        material.maps().map(|map| {
            let sampler = map.map(|map| map.sampler).unwrap_or_default();
            let make = || device.create_sampler(&describe(sampler, self.anisotropy));
            self.samplers.entry(sampler).or_insert_with(make).clone()
        })
    }

    fn bind(
        &self,
        device: &wgpu::Device,
        layouts: &Layouts,
        material: &Material,
        views: [Option<wgpu::TextureView>; 5],
        samplers: [wgpu::Sampler; 5],
    ) -> GpuMaterial {
        let values = values(material);
        let textures = material.maps().into_iter().flatten().map(|map| map.texture.downgrade()).collect();
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let buffer = make::filled_buffer(device, "material", bytemuck::cast_slice(&values), usage);
        let maps = views.iter().zip(&samplers).flat_map(|(view, sampler)| {
            [BindingResource::TextureView(view.as_ref().unwrap_or(&self.no_map)), BindingResource::Sampler(sampler)]
        });
        let group = make::group(device, &layouts.material, [buffer.as_entire_binding()].into_iter().chain(maps));
        GpuMaterial { group, buffer, values, views, samplers, textures }
    }
}

/// The shaders' `Material`.
fn values(material: &Material) -> Vec<Vec4> {
    let mut values = factors(material).to_vec();
    for map in material.maps() {
        let (transform, set) = map.map(|map| (map.transform, map.uv_set.min(1))).unwrap_or_default();
        values.push(transform.matrix2.to_cols_array().into());
        values.push(transform.translation.extend(set.into()).extend(0.0));
    }
    values
}

/// The shaders' `Factors`.
pub fn factors(material: &Material) -> [Vec4; 3] {
    let cutoff = if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.0 };
    let [metallic, roughness] = [material.metallic, material.roughness].map(|value| value.clamp(0.0, 1.0));
    [
        material.base_color,
        material.emissive.extend(cutoff),
        Vec4::new(metallic, roughness, material.normal_scale, material.occlusion_strength),
    ]
}

fn describe(sampler: Sampler, anisotropy: u16) -> wgpu::SamplerDescriptor<'static> {
    let [address_mode_u, address_mode_v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => wgpu::AddressMode::Repeat,
        Wrap::Mirror => wgpu::AddressMode::MirrorRepeat,
        Wrap::Clamp => wgpu::AddressMode::ClampToEdge,
    });
    let [mag_filter, min_filter] = [sampler.mag_filter, sampler.min_filter].map(|filter| match filter {
        Filter::Nearest => wgpu::FilterMode::Nearest,
        Filter::Linear => wgpu::FilterMode::Linear,
    });
    let is_trilinear = sampler == Sampler { wrap: sampler.wrap, ..Sampler::default() };
    wgpu::SamplerDescriptor {
        address_mode_u,
        address_mode_v,
        mag_filter,
        min_filter,
        mipmap_filter: match sampler.mip_filter {
            Some(Filter::Linear) => wgpu::MipmapFilterMode::Linear,
            _ => wgpu::MipmapFilterMode::Nearest,
        },
        // Vulkan's way to stay on the top level and still tell the two filters apart.
        lod_max_clamp: if sampler.mip_filter.is_some() { 32.0 } else { 0.25 },
        anisotropy_clamp: if is_trilinear { anisotropy.clamp(1, 16) } else { 1 },
        ..Default::default()
    }
}
