//! Draws once with each new surface pipeline, off screen.
//!
//! Some drivers finish compiling only at a pipeline's first draw, and lavapipe does nearly all of it then. A model
//! with 200 materials would hold up its first frame for as long as all of them take.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use steadyframe_core::Permit;
use steadyframe_gpu::{Attachment, Gpu};
use wgpu::TextureUsages;

use super::Pipelines;
use crate::make;
use crate::uniforms::view_offset;
use crate::variant::Attachments;

/// First draws between two frames. More risk a frame's slack on a driver that compiles then; fewer slow a load down.
const AT_ONCE: usize = 4;
/// A software GPU takes about half a second over each.
const AT_ONCE_IN_SOFTWARE: usize = 1;
/// Three vertices of the widest layout fit.
const VERTEX_BYTES: u64 = 1024;

/// The bind groups that all meshes are drawn with.
pub struct SharedGroups<'a> {
    pub camera: &'a wgpu::BindGroup,
    pub lighting: &'a wgpu::BindGroup,
    pub no_morph: &'a wgpu::BindGroup,
}

pub struct WarmUp {
    at_once: usize,
    /// Zeroes, which make a triangle with no area.
    vertices: wgpu::Buffer,
    is_in_flight: Arc<AtomicBool>,
}

impl WarmUp {
    pub fn new(gpu: &Gpu) -> Self {
        Self {
            at_once: if gpu.is_software() { AT_ONCE_IN_SOFTWARE } else { AT_ONCE },
            vertices: make::buffer(gpu.device(), "warm-up", VERTEX_BYTES, wgpu::BufferUsages::VERTEX),
            is_in_flight: Arc::default(),
        }
    }

    /// Submits `all` the first draws whose pipelines are compiled, or else a few once the GPU has ended the last few.
    pub fn submit(&self, gpu: &Gpu, pipelines: &mut Pipelines, groups: &SharedGroups<'_>, all: bool, permit: &Permit) {
        if self.is_in_flight.load(Ordering::Acquire) {
            // A lost device is reported through `Gpu::check`.
            gpu.device().poll(wgpu::PollType::Poll).ok();
        }
        let few = if self.is_in_flight.load(Ordering::Acquire) { 0 } else { self.at_once };
        let draws = pipelines.take_undrawn(if all { usize::MAX } else { few });
        if draws.is_empty() {
            return;
        }
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        for alike in draws.chunk_by(|a, b| a.0.attachments == b.0.attachments) {
            let mut pass = begin_pass(gpu.device(), &mut encoder, alike[0].0.attachments);
            pass.set_bind_group(0, groups.camera, &view_offset(0));
            pass.set_bind_group(2, groups.lighting, &[]);
            (0..3).for_each(|slot| pass.set_vertex_buffer(slot, self.vertices.slice(..)));
            for (key, pipeline, material) in alike {
                let program = pipelines.program(key.flags);
                pass.set_bind_group(3, program.as_ref().map_or(groups.no_morph, |program| &program.idle_group), &[]);
                pass.set_pipeline(pipeline);
                pass.set_bind_group(1, material, &[]);
                pass.draw(0..3, 0..1);
            }
        }
        let is_in_flight = self.is_in_flight.clone();
        is_in_flight.store(true, Ordering::Release);
        encoder.on_submitted_work_done(move || is_in_flight.store(false, Ordering::Release));
        gpu.queue(permit).submit([encoder.finish()]);
    }
}

/// A pass of one pixel, with the scene's formats.
fn begin_pass<'a>(
    device: &wgpu::Device,
    encoder: &'a mut wgpu::CommandEncoder,
    attachments: Attachments,
) -> wgpu::RenderPass<'a> {
    let pixel = |format| {
        let layers = 1 + u32::from(attachments.multiview);
        let texture = make::texture("warm-up", [1, 1], layers, format, TextureUsages::RENDER_ATTACHMENT);
        Attachment::new(
            device.create_texture(&wgpu::TextureDescriptor { sample_count: attachments.samples, ..texture }),
        )
    };
    let (colors, depth): (Vec<_>, _) =
        (attachments.color_formats().map(pixel).collect(), pixel(attachments.depth_format));
    let colors: Vec<_> =
        colors.iter().map(|color| Some(make::color_attachment(color.array_view(), make::CLEAR))).collect();
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("warm-up"),
        color_attachments: &colors,
        depth_stencil_attachment: Some(make::scratch_depth(depth.array_view())),
        multiview_mask: attachments.multiview_mask(),
        ..Default::default()
    })
}
