//! Draws a frame's line segments in one instanced draw.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec3};
use steadyframe_engine::gpu::{Gpu, QueueGuard};
use steadyframe_engine::render::{Access, Pass, PassContext, ScenePipeline};
use steadyframe_engine::wgpu;

use crate::upload::{GrowingBuffer, Shared};

/// The most segments of one frame, in 92 MB: a third of the smallest buffer limit that wgpu allows. The rest are left out.
const MAX_SEGMENTS: usize = 1 << 20;
const VERTICES_PER_SEGMENT: u32 = 8;

/// `lines.wgsl` has the same layout.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Segment {
    pub before: Vec3,
    pub after: Vec3,
    /// For the start and the end: a place in the world and a radius.
    pub ends: [[f32; 4]; 2],
    /// Premultiplied.
    pub colors: [[f32; 4]; 2],
}

const LAYOUT: [wgpu::VertexBufferLayout<'static>; 1] = [wgpu::VertexBufferLayout {
    array_stride: size_of::<Segment>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x3, 1 => Float32x3, 2 => Float32x4, 3 => Float32x4, 4 => Float32x4, 5 => Float32x4
    ],
}];

/// The segments of the frame, which the extension writes and the pass reads.
pub(super) type Segments = Shared<Vec<Segment>>;

pub(super) struct LinePass {
    segments: Segments,
    pipeline: ScenePipeline,
    buffer: Option<(Gpu, GrowingBuffer)>,
    count: usize,
    color_matrix: Mat3,
}

impl LinePass {
    pub fn new(segments: Segments) -> Self {
        let pipeline = ScenePipeline::new(include_str!("lines.wgsl"), wgpu::PrimitiveTopology::TriangleStrip)
            .named("lines.wgsl")
            .with_vertex_buffers(&LAYOUT)
            .without_depth_writes()
            .without_history()
            .awaited();
        Self { segments, pipeline, buffer: None, count: 0, color_matrix: Mat3::IDENTITY }
    }
}

impl Pass for LinePass {
    fn name(&self) -> &'static str {
        "lines"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.pipeline.prepare(context, None);
        let (segments, device) = (self.segments.lock(), context.gpu.device());
        self.count = segments.len().min(MAX_SEGMENTS);
        self.color_matrix = context.color_matrix();
        self.buffer.take_if(|(gpu, _)| gpu != context.gpu);
        let make = || (context.gpu.clone(), GrowingBuffer::new(device, wgpu::BufferUsages::VERTEX));
        self.buffer.get_or_insert_with(make).1.reserve(device, &segments[..self.count]);
        (self.count > 0).then_some(Access::Transparent)
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some((_, buffer)) = &self.buffer else { return };
        self.pipeline.bind(pass);
        pass.set_vertex_buffer(0, buffer.0.slice(..));
        pass.draw(0..VERTICES_PER_SEGMENT, 0..self.count as u32);
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        let Some((_, buffer)) = &self.buffer else { return };
        let segments = self.segments.lock();
        let mut segments = std::borrow::Cow::from(&segments[..self.count.min(segments.len())]);
        if self.color_matrix != Mat3::IDENTITY {
            for color in segments.to_mut().iter_mut().flat_map(|segment| &mut segment.colors) {
                (self.color_matrix * Vec3::from_slice(color)).write_to_slice(color);
            }
        }
        buffer.write(queue, &segments, 0);
    }
}
