//! The triangles that keep pixels from being shaded: the foveated hole, then what the lenses hide.

use std::sync::Arc;

use steadyframe_gpu::VisibilityMask;

use super::Recorder;
use crate::make;
use crate::pipelines::{Key, Recipe, source};
use crate::setup::Setup;
use crate::variant::{Flags, Writes};

/// In place of an eye's number, as in `shaders/mask.wgsl`.
const HOLE: f32 = 2.0;
const HOLE_CORNERS: [[f32; 2]; 6] = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [0.0, 1.0], [1.0, 0.0], [1.0, 1.0]];

static MASK: Recipe = Recipe::Render(|compiler, Key { flags, attachments, .. }| {
    let module = compiler.module(source!("mask.wgsl"), flags)?;
    let layout = compiler.layout("mask", &[Some(&compiler.layouts.camera)])?;
    let attributes = &wgpu::vertex_attr_array![0 => Float32x3];
    let buffers =
        [Some(wgpu::VertexBufferLayout { array_stride: 12, step_mode: wgpu::VertexStepMode::Vertex, attributes })];
    let is_written = flags.contains(Flags::WRITES_BACKGROUND);
    let targets = attachments.targets(false, Writes { color: is_written, motion: is_written, depth: false });
    let mut pipeline = make::pipeline("mask", &layout, &module);
    pipeline.vertex.buffers = &buffers;
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    attachments.fit(&mut pipeline, true);
    compiler.render_pipeline(pipeline)
});

pub struct Mask {
    source: Option<Arc<VisibilityMask>>,
    corners: wgpu::Buffer,
    count: u32,
}

impl Mask {
    pub fn new(device: &wgpu::Device, source: Option<&Arc<VisibilityMask>>) -> Self {
        let mut corners = HOLE_CORNERS.map(|[x, y]| [x, y, HOLE]).to_vec();
        for (hidden, eye) in source.iter().flat_map(|mask| mask.hidden.iter().zip([0.0, 1.0])) {
            corners.extend(hidden.as_flattened().iter().map(|&[x, y]| [x, y, eye]));
        }
        let buffer = make::filled_buffer(device, "mask", bytemuck::cast_slice(&corners), wgpu::BufferUsages::VERTEX);
        Self { source: source.cloned(), corners: buffer, count: corners.len() as u32 }
    }

    pub fn follow(&mut self, device: &wgpu::Device, source: Option<&Arc<VisibilityMask>>) {
        if self.source.as_ref().map(Arc::as_ptr) != source.map(Arc::as_ptr) && self.source.as_ref() != source {
            *self = Self::new(device, source);
        }
    }
}

/// Where no clear gives the background, the mask has to: its depth keeps the background's own draw out.
pub fn key(setup: &Setup) -> Key {
    Key::new(&MASK, Flags::WRITES_BACKGROUND.when(!setup.is_tiled), setup.style.attachments)
}

/// The first draw of each region.
pub fn draw(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    let Mask { corners, count, .. } = frame.mask;
    if *count as usize > HOLE_CORNERS.len() || frame.route.regions.is_foveated() {
        frame.pipelines.set(pass, key(&frame.route.setup));
        pass.set_vertex_buffer(0, corners.slice(..));
        pass.draw(0..*count, 0..1);
    }
}
