//! The bind group layouts, and the samplers that passes share.

use wgpu::{BindingType, BufferBindingType, SamplerBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use crate::make;
use crate::material_flags::{NARROW_SLOTS, WIDE_SLOTS};
use crate::user_shaders::MAX_TEXTURES;
use crate::variant::Flags;

pub const COLOR: BindingType = BindingType::Texture {
    sample_type: TextureSampleType::Float { filterable: true },
    view_dimension: TextureViewDimension::D2,
    multisampled: false,
};
pub const FILTER: BindingType = BindingType::Sampler(SamplerBindingType::Filtering);
pub const READ_BUFFER: BindingType = BindingType::Buffer {
    ty: BufferBindingType::Storage { read_only: true },
    has_dynamic_offset: false,
    min_binding_size: None,
};
pub const WRITTEN_BUFFER: BindingType = BindingType::Buffer {
    ty: BufferBindingType::Storage { read_only: false },
    has_dynamic_offset: false,
    min_binding_size: None,
};

pub const fn depth_texture(multisampled: bool) -> BindingType {
    BindingType::Texture {
        sample_type: TextureSampleType::Depth,
        view_dimension: TextureViewDimension::D2,
        multisampled,
    }
}

#[derive(Clone)]
pub struct Layouts {
    pub camera: wgpu::BindGroupLayout,
    pub material: wgpu::BindGroupLayout,
    wide_material: wgpu::BindGroupLayout,
    pub lighting: wgpu::BindGroupLayout,
    pub morph: wgpu::BindGroupLayout,
    /// In place of `morph`, with a user shader's values, by its count of textures.
    pub user: [wgpu::BindGroupLayout; MAX_TEXTURES + 1],
    pub cull: wgpu::BindGroupLayout,
    pub occluders: wgpu::BindGroupLayout,
    pub picture: wgpu::BindGroupLayout,
    /// The scene's colour, depth and motion, for users' effects.
    pub effect: wgpu::BindGroupLayout,
    pub linear_sampler: wgpu::Sampler,
}

impl Layouts {
    pub fn new(device: &wgpu::Device) -> Self {
        let buffer = |ty, has_dynamic_offset| BindingType::Buffer { ty, has_dynamic_offset, min_binding_size: None };
        let [uniform, window] = [false, true].map(|dynamic| buffer(BufferBindingType::Uniform, dynamic));
        let read = READ_BUFFER;
        let texture =
            |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let cube = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::Cube);
        let shadows = texture(TextureSampleType::Depth, TextureViewDimension::D2Array);
        let compare = BindingType::Sampler(SamplerBindingType::Comparison);
        let layers = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::D2Array);
        let material = [&[uniform], [[COLOR, FILTER]; NARROW_SLOTS].as_flattened()].concat();
        let wide_material = [&[uniform], [[COLOR, FILTER]; WIDE_SLOTS].as_flattened(), &[layers, FILTER]].concat();
        let (drawing, compute) = (ShaderStages::VERTEX_FRAGMENT, ShaderStages::COMPUTE);
        // The cull has no bindings to spare, so joints and material values are visible only where they are read.
        let camera = [uniform, window, read, read].map(|binding| (drawing | compute, binding));
        let camera = camera.into_iter().chain([(ShaderStages::VERTEX, read), (ShaderStages::FRAGMENT, read)]);
        Self {
            camera: make::layout_by_stage(device, "camera", camera),
            material: make::layout(device, "material", ShaderStages::FRAGMENT, &material),
            wide_material: make::layout(device, "wide material", ShaderStages::FRAGMENT, &wide_material),
            lighting: make::layout(
                device,
                "lighting",
                ShaderStages::FRAGMENT,
                &[shadows, compare, cube, cube, FILTER, layers, read, read, layers],
            ),
            morph: make::layout(device, "morph", ShaderStages::VERTEX, &[read]),
            user: std::array::from_fn(|textures| {
                let given = [uniform].into_iter().chain([COLOR, FILTER].repeat(textures)).map(|kind| (drawing, kind));
                make::layout_by_stage(device, "user shader", [(ShaderStages::VERTEX, read)].into_iter().chain(given))
            }),
            cull: make::layout(device, "cull", compute, &[WRITTEN_BUFFER; 4]),
            occluders: make::layout(device, "occluders", compute, &[read]),
            picture: make::layout(device, "picture", drawing, &[COLOR, FILTER]),
            effect: make::layout(
                device,
                "effect",
                ShaderStages::FRAGMENT,
                &[COLOR, FILTER, depth_texture(false), COLOR],
            ),
            linear_sampler: device.create_sampler(&make::linear_sampler()),
        }
    }

    pub fn material_for(&self, flags: Flags) -> &wgpu::BindGroupLayout {
        if flags.contains(Flags::WIDE) { &self.wide_material } else { &self.material }
    }

    pub fn bilinear(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Sampler(&self.linear_sampler)
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_gpu::Gpu;

    use super::*;

    #[test]
    fn a_material_with_every_map_fits_sixteen_textures_and_samplers() {
        let requirements = crate::Renderer::requirements();
        let limits = requirements.limits.clone();
        assert_eq!([limits.max_sampled_textures_per_shader_stage, limits.max_samplers_per_shader_stage], [16; 2]);
        let least = wgpu::DeviceDescriptor { required_limits: limits, ..Default::default() };
        let gpu = Gpu::headless(&requirements).unwrap();
        let (device, _queue) = pollster::block_on(gpu.adapter().request_device(&least)).unwrap();
        let errors = device.push_error_scope(wgpu::ErrorFilter::Validation);
        let layouts = Layouts::new(&device);
        let groups = [&layouts.camera, layouts.material_for(Flags::WIDE), &layouts.lighting, &layouts.morph];
        make::pipeline_layout(&device, &groups.map(Some));
        assert_eq!(pollster::block_on(errors.pop()).map(|error| error.to_string()), None);
    }
}
