//! A material's bind group, as `shaders/material.wgsl` lays it out.

use std::collections::HashMap;

use glam::Vec4;
use steadyframe_scene::{Filter, Material, Sampler, Texture, WeakAsset, Wrap};
use wgpu::{BindingResource, BufferUsages, TextureViewDimension};

use super::map_layers::{BoundMap, MapLayers};
use super::material_values::{MOST_BYTES, values};
use super::writes::Writer;
use crate::layouts::Layouts;
use crate::make;
use crate::material_flags::{NARROW_SLOTS, WIDE_SLOTS, slotted};
use crate::variant::Flags;

/// A bind group, and what it was made from.
pub struct GpuMaterial {
    pub group: wgpu::BindGroup,
    /// Its [`Flags::of_material`].
    pub flags: Flags,
    buffer: wgpu::Buffer,
    values: Vec<Vec4>,
    maps: Vec<BoundMap>,
    /// With the latest revision of their textures.
    layers: Option<(MapLayers, u64)>,
    textures: Vec<WeakAsset<Texture>>,
}

impl GpuMaterial {
    pub fn has_dropped_map(&self) -> bool {
        !self.textures.iter().all(WeakAsset::is_alive)
    }
}

/// What fills the places that a material leaves empty.
struct Fillers {
    map: wgpu::TextureView,
    layers: wgpu::TextureView,
    /// It repeats, and is the layers' own too.
    sampler: wgpu::Sampler,
}

impl Fillers {
    fn group(
        &self,
        device: &wgpu::Device,
        layouts: &Layouts,
        flags: Flags,
        buffer: &wgpu::Buffer,
        maps: &[BoundMap],
        layers: Option<&wgpu::TextureView>,
    ) -> wgpu::BindGroup {
        let is_wide = flags.contains(Flags::WIDE);
        let slots = (0..if is_wide { WIDE_SLOTS } else { NARROW_SLOTS })
            .map(|slot| maps.get(slot).map_or((&self.map, &self.sampler), |map| (&map.view, &map.sampler)))
            .chain(is_wide.then(|| (layers.unwrap_or(&self.layers), &self.sampler)))
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        make::group(device, layouts.material_for(flags), [buffer.as_entire_binding()].into_iter().chain(slots))
    }
}

pub struct MaterialMaker {
    anisotropy: u16,
    samplers: HashMap<Sampler, wgpu::Sampler>,
    fillers: Fillers,
    /// Narrow and wide.
    blanks: [wgpu::BindGroup; 2],
}

impl MaterialMaker {
    pub fn new(device: &wgpu::Device, layouts: &Layouts, anisotropy: u16) -> Self {
        let (format, usage) = (wgpu::TextureFormat::Rgba8Unorm, wgpu::TextureUsages::TEXTURE_BINDING);
        let no_map = device.create_texture(&make::texture("no map", [1, 1], 1, format, usage));
        let fillers = Fillers {
            map: make::view_as(&no_map, TextureViewDimension::D2),
            layers: make::view_as(&no_map, TextureViewDimension::D2Array),
            sampler: device.create_sampler(&describe(Sampler::default(), anisotropy)),
        };
        let zeroes = make::buffer(device, "no material", MOST_BYTES, BufferUsages::UNIFORM);
        let blanks =
            [Flags::empty(), Flags::WIDE].map(|flags| fillers.group(device, layouts, flags, &zeroes, &[], None));
        Self { anisotropy, samplers: HashMap::new(), fillers, blanks }
    }

    /// A group with no maps or values that fits the pipelines of a part with `flags`.
    pub fn blank(&self, flags: Flags) -> &wgpu::BindGroup {
        &self.blanks[usize::from(flags.contains(Flags::WIDE))]
    }

    /// A texture and a sampler for a place that is never read.
    pub fn filler(&self) -> (wgpu::TextureView, wgpu::Sampler) {
        (self.fillers.map.clone(), self.fillers.sampler.clone())
    }

    pub fn sampler(&mut self, device: &wgpu::Device, sampler: Sampler) -> wgpu::Sampler {
        let make = || device.create_sampler(&describe(sampler, self.anisotropy));
        self.samplers.entry(sampler).or_insert_with(make).clone()
    }

    /// Says whether that is a change.
    pub fn set_anisotropy(&mut self, anisotropy: u16) -> bool {
        let changes = std::mem::replace(&mut self.anisotropy, anisotropy) != anisotropy;
        if changes {
            self.samplers.clear();
        }
        changes
    }

    /// Keeps the `old` group if only values have changed, and has the next frame write those. `textures` has the view
    /// and the revision of each slot's texture.
    pub fn make(
        &mut self,
        device: &wgpu::Device,
        layouts: &Layouts,
        material: &Material,
        textures: Vec<(wgpu::TextureView, u64)>,
        old: Option<GpuMaterial>,
        writer: &mut Writer,
    ) -> GpuMaterial {
        let flags = Flags::of_material(material);
        let values = values(material, flags);
        let revision = textures.iter().skip(WIDE_SLOTS).map(|&(_, revision)| revision).max().unwrap_or(0);
        let mut maps = Vec::new();
        for (slotted, (view, _)) in slotted(material).zip(textures) {
            let sampler = self.sampler(device, slotted.map.sampler);
            maps.push(BoundMap { view, sampler, channel: slotted.channel });
        }

        if let Some(mut old) = old.filter(|old| old.flags == flags && old.maps == maps) {
            if old.values != values {
                writer.write_buffer(&old.buffer, bytemuck::cast_slice(&values).to_vec());
            }
            if let Some((layers, copied)) = &mut old.layers
                && std::mem::replace(copied, revision) != revision
            {
                writer.copy_layers(layers);
            }
            return GpuMaterial { values, ..old };
        }
        let layers = (maps.len() > WIDE_SLOTS).then(|| MapLayers::new(device, layouts, &maps[WIDE_SLOTS..]));
        layers.iter().for_each(|layers| writer.copy_layers(layers));
        let view = layers.as_ref().map(|layers| make::view_as(&layers.texture, TextureViewDimension::D2Array));
        let usage = BufferUsages::UNIFORM | BufferUsages::COPY_DST;
        let buffer = make::filled_buffer(device, "material", bytemuck::cast_slice(&values), usage);
        let group = self.fillers.group(device, layouts, flags, &buffer, &maps, view.as_ref());
        let textures = slotted(material).map(|slotted| slotted.map.texture.downgrade()).collect();
        GpuMaterial { group, flags, buffer, values, maps, layers: layers.map(|layers| (layers, revision)), textures }
    }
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
