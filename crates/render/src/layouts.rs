//! The bind group layouts, and the samplers that passes share.

use wgpu::{BindingType, BufferBindingType, SamplerBindingType, ShaderStages, TextureSampleType, TextureViewDimension};

use crate::make;

pub const COLOR: BindingType = BindingType::Texture {
    sample_type: TextureSampleType::Float { filterable: true },
    view_dimension: TextureViewDimension::D2,
    multisampled: false,
};
pub const FILTER: BindingType = BindingType::Sampler(SamplerBindingType::Filtering);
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
    pub lighting: wgpu::BindGroupLayout,
    pub morph: wgpu::BindGroupLayout,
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
        let read = buffer(BufferBindingType::Storage { read_only: true }, false);
        let texture =
            |sample_type, view_dimension| BindingType::Texture { sample_type, view_dimension, multisampled: false };
        let cube = texture(TextureSampleType::Float { filterable: true }, TextureViewDimension::Cube);
        let shadows = texture(TextureSampleType::Depth, TextureViewDimension::D2Array);
        let compare = BindingType::Sampler(SamplerBindingType::Comparison);
        let material = [&[uniform], [[COLOR, FILTER]; 5].as_flattened()].concat();
        let (drawing, compute) = (ShaderStages::VERTEX_FRAGMENT, ShaderStages::COMPUTE);
        // The cull has no bindings to spare, so joints and material values are visible only where they are read.
        let camera = [uniform, window, read, read].map(|binding| (drawing | compute, binding));
        let camera = camera.into_iter().chain([(ShaderStages::VERTEX, read), (ShaderStages::FRAGMENT, read)]);
        Self {
            camera: make::layout_by_stage(device, "camera", camera),
            material: make::layout(device, "material", ShaderStages::FRAGMENT, &material),
            lighting: make::layout(device, "lighting", ShaderStages::FRAGMENT, &[shadows, compare, cube, cube, FILTER]),
            morph: make::layout(device, "morph", ShaderStages::VERTEX, &[read]),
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

    pub fn bilinear(&self) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::Sampler(&self.linear_sampler)
    }
}
