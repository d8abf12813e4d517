//! Finds out whether multiview really draws both layers.

use std::num::NonZeroU32;

use steadyframe_core::Permit;

use crate::{Attachment, Gpu, readback};

const SIZE: [u32; 2] = [2, 1];
const EXPECTED: [[u8; 4]; 4] = [[255, 0, 0, 255], [0; 4], [0, 255, 0, 255], [0; 4]];

const SHADER: &str = "
struct Corner { @builtin(position) position: vec4f, @location(0) eye: f32 }

@vertex fn vertex(@builtin(vertex_index) index: u32, @builtin(view_index) eye: u32) -> Corner {
    return Corner(vec4f(f32(index & 1u) * 4.0 - 1.0, f32(index >> 1u) * 4.0 - 1.0, 0.0, 1.0), f32(eye));
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    return vec4f(1.0 - corner.eye, corner.eye, 0.0, 1.0);
}";

/// Draws the left half of one eye red and of the other green in one pass, and looks.
///
/// The half tests that the viewport holds for both eyes: on Metal, wgpu sets only the first eye's.
pub(crate) fn works(gpu: &Gpu, permit: &Permit) -> bool {
    let device = gpu.device();
    if !device.features().contains(wgpu::Features::MULTIVIEW) || device.limits().max_multiview_view_count < 2 {
        return false;
    }
    let scopes = [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal].map(|kind| device.push_error_scope(kind));
    let format = wgpu::TextureFormat::Rgba8Unorm;
    let both_eyes = NonZeroU32::new(0b11);
    let eyes = Attachment::allocate(device, "multiview probe", SIZE, 2, format);
    let module = device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("multiview probe"),
        source: wgpu::ShaderSource::Wgsl(SHADER.into()),
    });
    let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
        label: Some("multiview probe"),
        layout: None,
        vertex: wgpu::VertexState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            buffers: &[],
        },
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        fragment: Some(wgpu::FragmentState {
            module: &module,
            entry_point: None,
            compilation_options: Default::default(),
            targets: &[Some(format.into())],
        }),
        multiview_mask: both_eyes,
        cache: None,
    });
    let mut encoder = device.create_command_encoder(&Default::default());
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        color_attachments: &[Some(wgpu::RenderPassColorAttachment {
            view: eyes.array_view(),
            depth_slice: None,
            resolve_target: None,
            ops: Default::default(),
        })],
        multiview_mask: both_eyes,
        ..Default::default()
    });
    pass.set_pipeline(&pipeline);
    pass.set_viewport(0.0, 0.0, 1.0, 1.0, 0.0, 1.0);
    pass.set_scissor_rect(0, 0, 1, 1);
    pass.draw(0..3, 0..1);
    drop(pass);
    let copy = readback::Copy::encode(device, &mut encoder, eyes.texture(), SIZE);
    gpu.queue(permit).submit([encoder.finish()]);
    let picture = copy.and_then(|copy| copy.wait(device));
    let errors = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).count();
    let works = errors == 0 && picture.is_ok_and(|picture| picture.rgba == EXPECTED.as_flattened());
    if !works {
        tracing::info!("this driver's multiview does not draw both eyes, so each is drawn in turn");
    }
    works
}
