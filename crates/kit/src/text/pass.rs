//! Draws a frame's glyphs as instanced quads: first their colour, then their depth.
//!
//! One draw cannot do both, since the quads of neighbouring glyphs overlap in one plane and would cut into each other.
//! The depth lets glass in front of the text blend over it, and lets the compositor reproject the text.

use bytemuck::{Pod, Zeroable};
use glam::{Mat3, Vec4};
use steadyframe_engine::gpu::{Gpu, QueueGuard};
use steadyframe_engine::render::{Access, Pass, PassContext, ScenePipeline};
use steadyframe_engine::wgpu::{self, BufferUsages};

use super::outlines::Glyph;
use crate::upload::{GrowingBuffer, Shared, group, group_layout};

/// One glyph of a label.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Instance {
    pub position: [f32; 2],
    pub glyph: Glyph,
    pub record: u32,
}

const INSTANCES: &[wgpu::VertexBufferLayout<'_>] = &[wgpu::VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Uint32, 2 => Uint32],
}];

/// What the glyphs of one label share.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Record {
    /// From ems to the world.
    pub world: [[f32; 4]; 3],
    pub color: [f32; 4],
}

#[derive(Default)]
pub struct DrawList {
    pub instances: Vec<Instance>,
    pub records: Vec<Record>,
    pub outlines: Vec<[u32; 4]>,
    /// The words of `outlines` that the GPU has.
    uploaded: usize,
}

impl DrawList {
    /// One glyph with no size, for the app's unseen first draw. Some drivers compile a pipeline only when it is used.
    pub fn warm_up() -> Self {
        Self { instances: vec![Instance::zeroed()], records: vec![Record::zeroed()], ..Self::default() }
    }

    pub fn begin_frame(&mut self, has_new_outlines: bool) {
        self.instances.clear();
        self.records.clear();
        if has_new_outlines {
            (self.outlines, self.uploaded) = (Vec::new(), 0);
        }
    }
}

pub struct TextPass {
    list: Shared<DrawList>,
    /// Colour, then depth.
    pipelines: [ScenePipeline; 2],
    buffers: Option<Buffers>,
    count: u32,
    color_matrix: Mat3,
}

struct Buffers {
    gpu: Gpu,
    layout: wgpu::BindGroupLayout,
    instances: GrowingBuffer,
    records: GrowingBuffer,
    outlines: GrowingBuffer,
    group: Option<wgpu::BindGroup>,
}

impl Buffers {
    fn new(gpu: &Gpu) -> Self {
        let (device, ty) = (gpu.device(), wgpu::BufferBindingType::Storage { read_only: true });
        let storage = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
        Self {
            gpu: gpu.clone(),
            layout: group_layout(device, &[storage; 2]),
            instances: GrowingBuffer::new(device, BufferUsages::VERTEX),
            records: GrowingBuffer::new(device, BufferUsages::STORAGE),
            outlines: GrowingBuffer::new(device, BufferUsages::STORAGE),
            group: None,
        }
    }

    fn reserve(&mut self, list: &mut DrawList) {
        let device = self.gpu.device();
        self.instances.reserve(device, &list.instances);
        let lacks_outlines = self.outlines.reserve(device, &list.outlines) || self.group.is_none();
        if lacks_outlines {
            list.uploaded = 0;
        }
        if self.records.reserve(device, &list.records) || lacks_outlines {
            let resources = [&self.records, &self.outlines].map(|buffer| buffer.0.as_entire_binding());
            self.group = Some(group(device, &self.layout, resources));
        }
    }
}

impl TextPass {
    pub fn new(list: Shared<DrawList>) -> Self {
        let pipeline = |fragment: &str| {
            let wgsl = format!(
                "{}@fragment fn fragment(in: Corner) -> @location(0) vec4f {{ {fragment} }}",
                include_str!("text.wgsl")
            );
            let pipeline = ScenePipeline::new(wgsl, wgpu::PrimitiveTopology::TriangleStrip);
            pipeline.named("text.wgsl").with_vertex_buffers(INSTANCES).awaited()
        };
        let pipelines = [
            pipeline("return shade(in);").without_depth_writes().without_history(),
            pipeline("if shade(in).a < 0.5 { discard; } return vec4f(0.0);"),
        ];
        Self { list, pipelines, buffers: None, count: 0, color_matrix: Mat3::IDENTITY }
    }
}

impl Pass for TextPass {
    fn name(&self) -> &'static str {
        "text"
    }

    /// Its soft edges write no depth, so it has to follow the passes that draw solid things, such as panels.
    fn order(&self) -> i32 {
        1
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        self.buffers.take_if(|buffers| buffers.gpu != *context.gpu);
        let buffers = self.buffers.get_or_insert_with(|| Buffers::new(context.gpu));
        self.pipelines.iter_mut().for_each(|pipeline| pipeline.prepare(context, Some(&buffers.layout)));
        let list = &mut *self.list.lock();
        buffers.reserve(list);
        (self.count, self.color_matrix) = (list.instances.len() as u32, context.color_matrix());
        (self.count > 0).then_some(Access::Scene)
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let Some(buffers) = &self.buffers else { return };
        pass.set_vertex_buffer(0, buffers.instances.0.slice(..));
        pass.set_bind_group(1, buffers.group.as_ref(), &[]);
        for pipeline in &self.pipelines {
            pipeline.bind(pass);
            pass.draw(0..4, 0..self.count);
        }
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        let Some(buffers) = &self.buffers else { return };
        let list = &mut *self.list.lock();
        buffers.instances.write(queue, &list.instances, 0);
        buffers.outlines.write(queue, &list.outlines, std::mem::replace(&mut list.uploaded, list.outlines.len()));
        if self.color_matrix == Mat3::IDENTITY {
            return buffers.records.write(queue, &list.records, 0);
        }
        let convert = |color: Vec4| (self.color_matrix * color.truncate()).extend(color.w).into();
        let records = list.records.iter().map(|&record| Record { color: convert(record.color.into()), ..record });
        buffers.records.write(queue, &records.collect::<Vec<_>>(), 0);
    }
}
