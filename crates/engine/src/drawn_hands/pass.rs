//! The pass that draws the hands' capsules, in one instanced draw.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Zeroable;
use glam::{Mat3, Vec3};
use steadyframe_gpu::QueueGuard;
use steadyframe_render::{Access, Pass, PassContext, ScenePipeline};

use super::shapes::{Capsule, MAX_CAPSULES};
use crate::PassBuffer;

/// Around a capsule, and from its pole to its equator. With fewer, a finger at 20 cm shows corners.
const SECTORS: u32 = 10;
const CAP_RINGS: u32 = 2;
const VERTICES: u32 = 2 * (SECTORS + 1) * (2 * CAP_RINGS + 1);

pub struct HandsPass {
    capsules: Arc<Mutex<Vec<Capsule>>>,
    pipeline: ScenePipeline,
    buffer: PassBuffer,
    /// How many were encoded. The latch moves them after that.
    count: usize,
    color_matrix: Mat3,
}

impl HandsPass {
    pub fn new(capsules: Arc<Mutex<Vec<Capsule>>>) -> Self {
        let constants =
            format!("const MAX_CAPSULES = {MAX_CAPSULES}; const SECTORS = {SECTORS}u; const CAP_RINGS = {CAP_RINGS}u;");
        let wgsl = constants + include_str!("capsules.wgsl");
        // A pass writes no motion vectors, so TAA would smear a moving hand.
        let pipeline = ScenePipeline::new(wgsl, wgpu::PrimitiveTopology::TriangleStrip).without_history();
        let buffer = PassBuffer::uniform(size_of::<[Capsule; MAX_CAPSULES]>());
        Self { capsules, pipeline: pipeline.named("capsules.wgsl"), buffer, count: 0, color_matrix: Mat3::IDENTITY }
    }

    fn capsules(&self) -> MutexGuard<'_, Vec<Capsule>> {
        self.capsules.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Pass for HandsPass {
    fn name(&self) -> &'static str {
        "hands"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        let count = self.capsules().len();
        (self.count, self.color_matrix) = (count, context.color_matrix());
        self.pipeline.prepare(context, Some(self.buffer.prepare(context.gpu)));
        (count > 0).then_some(Access::Scene)
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        self.pipeline.bind(pass);
        pass.set_bind_group(1, self.buffer.group(), &[]);
        pass.draw(0..VERTICES, 0..self.count as u32);
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        let mut latched = [Capsule::zeroed(); MAX_CAPSULES];
        for (out, capsule) in latched.iter_mut().zip(self.capsules().iter()) {
            *out = *capsule;
            out.color = (self.color_matrix * Vec3::from_slice(&capsule.color)).extend(1.0).into();
        }
        self.buffer.write(queue, bytemuck::cast_slice(&latched[..self.count]));
    }
}
