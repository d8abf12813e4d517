//! Finds out whether indirect draws really draw. They are reported to draw nothing, with no error, on Quest's Adreno.

use std::num::NonZeroU32;

use steadyframe_core::Permit;

use crate::{Attachment, Gpu, readback};

/// As the renderer's cull does, a compute pass writes the draw and the instance that it reads.
const SHADER: &str = "
@group(0) @binding(0) var<storage, read_write> words: array<u32, 10>;

@compute @workgroup_size(1) fn fill() {
    // Three indices, one instance, and a first instance of 1. Then two instances, and then the indices.
    words = array(3u, 1u, 0u, 0u, 1u, 0u, 255u, 0u, 1u, 2u);
}

struct Corner { @builtin(position) position: vec4f, @location(0) green: f32 }

@vertex fn vertex(@builtin(vertex_index) index: u32, @location(0) green: u32) -> Corner {
    return Corner(vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0), f32(green) / 255.0);
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    return vec4f(0.0, corner.green, 0.0, 1.0);
}";

/// Where the instances and the indices start among those words, in bytes.
const INSTANCES_AT: u64 = 20;
const INDICES_AT: u64 = 28;

/// Makes one indirect draw, into both eyes at once if `multiview`, and looks.
pub(crate) fn works(gpu: &Gpu, permit: &Permit, multiview: bool) -> bool {
    let device = gpu.device();
    if !device.features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE) {
        return false;
    }
    let scopes = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal].map(|kind| device.push_error_scope(kind));
    let picture = draw(gpu, permit, NonZeroU32::new(0b11).filter(|_| multiview));
    let errors = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).count();
    let works = errors == 0 && picture.is_some_and(|rgba| rgba.chunks(4).all(|pixel| pixel == [0, 255, 0, 255]));
    if !works {
        tracing::info!("this driver's indirect draws do not draw, so direct ones are used");
    }
    works
}

fn draw(gpu: &Gpu, permit: &Permit, multiview_mask: Option<NonZeroU32>) -> Option<Vec<u8>> {
    let device = gpu.device();
    use wgpu::BufferUsages as Usages;
    let (label, format) = (Some("indirect probe"), wgpu::TextureFormat::Rgba8Unorm);
    let eyes = Attachment::allocate(device, "indirect probe", [1, 1], multiview_mask.map_or(1, |_| 2), format);
    let buffer =
        |size, usage| device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false });
    let words = buffer(40, Usages::STORAGE | Usages::INDIRECT | Usages::VERTEX | Usages::COPY_SRC);
    // In a buffer of their own, because Mesa 22's lavapipe ignores an index buffer's offset in an indirect draw.
    let indices = buffer(12, Usages::INDEX | Usages::COPY_DST);
    let module = &device
        .create_shader_module(wgpu::ShaderModuleDescriptor { label, source: wgpu::ShaderSource::Wgsl(SHADER.into()) });
    let fill = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
        label,
        layout: None,
        module,
        entry_point: None,
        compilation_options: Default::default(),
        cache: None,
    });
    let entries = &[wgpu::BindGroupEntry { binding: 0, resource: words.as_entire_binding() }];
    let group =
        device.create_bind_group(&wgpu::BindGroupDescriptor { label, layout: &fill.get_bind_group_layout(0), entries });
    let attributes = &wgpu::vertex_attr_array![0 => Uint32];
    let buffers =
        &[Some(wgpu::VertexBufferLayout { array_stride: 4, step_mode: wgpu::VertexStepMode::Instance, attributes })];
    let targets = &[Some(format.into())];
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label,
        layout: None,
        vertex: wgpu::VertexState { module, entry_point: None, compilation_options: Default::default(), buffers },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: None,
            compilation_options: Default::default(),
            targets,
        }),
        multiview_mask,
        cache: None,
    });

    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_compute_pass(&Default::default());
    pass.set_pipeline(&fill);
    pass.set_bind_group(0, &group, &[]);
    pass.dispatch_workgroups(1, 1, 1);
    drop(pass);
    encoder.copy_buffer_to_buffer(&words, INDICES_AT, &indices, 0, indices.size());
    let view = if multiview_mask.is_some() { eyes.array_view() } else { &eyes.layer_views()[0] };
    let color =
        wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops: Default::default() };
    let descriptor =
        wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], multiview_mask, ..Default::default() };
    let mut pass = encoder.begin_render_pass(&descriptor);
    pass.set_pipeline(&pipeline);
    pass.set_vertex_buffer(0, words.slice(INSTANCES_AT..INDICES_AT));
    pass.set_index_buffer(indices.slice(..), wgpu::IndexFormat::Uint32);
    pass.draw_indexed_indirect(&words, 0);
    drop(pass);
    let copy = readback::Copy::encode(device, &mut encoder, eyes.texture(), [1, 1]);
    gpu.queue(permit).submit([encoder.finish()]);
    Some(copy.and_then(|copy| copy.wait(device)).ok()?.rgba)
}
