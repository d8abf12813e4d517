//! Short forms of wgpu's descriptors.

use steadyframe_gpu::GpuError;
use wgpu::{BindingResource, BindingType, BufferUsages, ShaderStages, TextureViewDimension};

/// Bindings and copies need a few bytes even where there is nothing to hold.
const LEAST_BUFFER: u64 = 64;

pub fn buffer(device: &wgpu::Device, label: &str, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    sized_buffer(device, label, size, usage, false)
}

pub fn sized_buffer(device: &wgpu::Device, label: &str, size: u64, usage: BufferUsages, mapped: bool) -> wgpu::Buffer {
    let size = size.max(LEAST_BUFFER).next_multiple_of(wgpu::COPY_BUFFER_ALIGNMENT);
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: mapped })
}

/// A buffer that holds `bytes`, a multiple of four. wgpu keeps the copy for the next submit, whichever that is.
pub fn filled_buffer(device: &wgpu::Device, label: &str, bytes: &[u8], usage: BufferUsages) -> wgpu::Buffer {
    let buffer = sized_buffer(device, label, bytes.len() as u64, usage, true);
    // It fails only on a device that has failed, which `Gpu::check` reports.
    if write_mapped(&buffer, 0, bytes).is_ok() {
        buffer.unmap();
    }
    buffer
}

pub fn write_mapped(buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) -> Result<(), GpuError> {
    if !bytes.is_empty() {
        let range = buffer.get_mapped_range_mut(offset..offset + bytes.len() as u64);
        range.map_err(|error| GpuError::Rejected(error.to_string()))?.copy_from_slice(bytes);
    }
    Ok(())
}

/// A 2D texture with one level and one sample.
pub fn texture(
    label: &str,
    [width, height]: [u32; 2],
    layers: u32,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'_> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

pub fn view_as(texture: &wgpu::Texture, dimension: TextureViewDimension) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
}

/// One mip level of one layer.
pub fn level_view(texture: &wgpu::Texture, layer: u32, level: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(TextureViewDimension::D2),
        base_array_layer: layer,
        array_layer_count: Some(1),
        base_mip_level: level,
        mip_level_count: Some(1),
        ..Default::default()
    })
}

pub fn linear_sampler() -> wgpu::SamplerDescriptor<'static> {
    wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    }
}

/// Bindings numbered from 0.
pub fn layout(
    device: &wgpu::Device,
    label: &str,
    stages: ShaderStages,
    types: &[BindingType],
) -> wgpu::BindGroupLayout {
    layout_by_stage(device, label, types.iter().map(|&ty| (stages, ty)))
}

/// Bindings numbered from 0, each with the stages that see it.
pub fn layout_by_stage(
    device: &wgpu::Device,
    label: &str,
    bindings: impl IntoIterator<Item = (ShaderStages, BindingType)>,
) -> wgpu::BindGroupLayout {
    let entry = |(binding, (visibility, ty))| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some(label), entries: &entries })
}

/// Bindings numbered from 0.
pub fn group<'a>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: impl IntoIterator<Item = BindingResource<'a>>,
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries })
}

pub fn pipeline_layout(device: &wgpu::Device, groups: &[Option<&wgpu::BindGroupLayout>]) -> wgpu::PipelineLayout {
    device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor { bind_group_layouts: groups, ..Default::default() })
}

pub fn part_of(buffer: &wgpu::Buffer, offset: u64, size: u64) -> BindingResource<'_> {
    BindingResource::Buffer(wgpu::BufferBinding { buffer, offset, size: wgpu::BufferSize::new(size) })
}

pub fn color_attachment(
    view: &wgpu::TextureView,
    load: wgpu::LoadOp<wgpu::Color>,
) -> wgpu::RenderPassColorAttachment<'_> {
    let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
    wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops }
}

/// Cleared to the far plane, and not kept.
pub fn scratch_depth(view: &wgpu::TextureView) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    let depth_ops = Some(wgpu::Operations { load: wgpu::LoadOp::Clear(0.0), store: wgpu::StoreOp::Discard });
    wgpu::RenderPassDepthStencilAttachment { view, depth_ops, stencil_ops: None }
}

pub const CLEAR: wgpu::LoadOp<wgpu::Color> = wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT);

/// A pipeline of the entry point `vertex`, with no buffers, depth or fragment stage.
pub fn pipeline<'a>(
    label: &'a str,
    layout: &'a wgpu::PipelineLayout,
    module: &'a wgpu::ShaderModule,
) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: Some(label),
        layout: Some(layout),
        vertex: wgpu::VertexState {
            module,
            entry_point: Some("vertex"),
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: None,
        multiview_mask: None,
        cache: None,
    }
}

pub fn fragment<'a>(
    module: &'a wgpu::ShaderModule,
    entry_point: &'a str,
    targets: &'a [Option<wgpu::ColorTargetState>],
) -> Option<wgpu::FragmentState<'a>> {
    let entry_point = Some(entry_point);
    Some(wgpu::FragmentState { module, entry_point, compilation_options: Default::default(), targets })
}

pub fn depth_test(
    format: wgpu::TextureFormat,
    compare: wgpu::CompareFunction,
    writes: bool,
) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format,
        depth_write_enabled: Some(writes),
        depth_compare: Some(compare),
        stencil: Default::default(),
        bias: Default::default(),
    }
}
