//! Paints the panels that have changed, and draws each as a quad in the scene.
//!
//! A panel that is a quad layer lies under the scene's picture. For it the pass cuts a hole into the picture's alpha,
//! with the depth test, so that a hand in front of the panel still hides it.

use std::collections::HashMap;

use bytemuck::{Pod, Zeroable};
use glam::{Affine3A, Mat3, Quat, UVec2, Vec2, Vec3};
use steadyframe_engine::core::Pose;
use steadyframe_engine::gpu::{QuadLayer, QueueGuard, TimedFrame};
use steadyframe_engine::render::{Access, Pass, PassContext, ScenePipeline};
use steadyframe_engine::wgpu;

use super::canvas::Canvas;
use super::painter::{Device, Pipelines, Surface};
use crate::upload::{GrowingBuffer, Shared, rows};

/// Takes the panel's coverage away from what is behind it.
const ERASE: wgpu::BlendComponent =
    wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Zero, ..wgpu::BlendComponent::OVER };

/// What the app and the pass share.
#[derive(Default)]
pub struct Stage {
    pub canvases: HashMap<u64, Canvas>,
    /// This frame's panels, from back to front.
    pub quads: Vec<Quad>,
    surfaces: HashMap<u64, Surface>,
}

pub struct Quad {
    pub id: u64,
    /// From its points to the world.
    pub world: Affine3A,
    /// In points.
    pub extent: Vec2,
    /// Whether the host is asked to show it as a layer.
    pub is_layer: bool,
    /// Whether the host did so in the last frame. Until then it is drawn in the scene, and so is never missing.
    pub is_hole: bool,
}

impl Quad {
    pub fn middle(&self) -> Vec3 {
        self.world.transform_point3(self.extent.extend(0.0) / 2.0)
    }
}

impl Stage {
    /// One panel with no size, for the app's unseen first draw. Some drivers compile a pipeline only when it is used.
    pub fn warm_up() -> Self {
        let quad = Quad { id: 0, world: Affine3A::ZERO, extent: Vec2::ZERO, is_layer: false, is_hole: false };
        Self { canvases: [(quad.id, Canvas::one_pixel())].into(), quads: vec![quad], ..Self::default() }
    }

    /// The quad layers of a frame that has been encoded.
    pub fn layers(&self) -> impl Iterator<Item = QuadLayer> {
        self.quads.iter().filter(|quad| quad.is_layer).filter_map(|quad| {
            let (canvas, surface) = (self.canvases.get(&quad.id)?, self.surfaces.get(&quad.id)?);
            let (right, width) = Vec3::from(quad.world.x_axis * quad.extent.x).normalize_and_length();
            let (up, height) = Vec3::from(quad.world.y_axis * -quad.extent.y).normalize_and_length();
            let orientation = Quat::from_mat3(&Mat3::from_cols(right, up, right.cross(up))).normalize().into();
            Some(QuadLayer {
                id: quad.id,
                texture: surface.texture.clone(),
                version: canvas.version,
                pixels: canvas.painting.size,
                pose: Pose { position: quad.middle().into(), orientation },
                size: [width, height],
            })
        })
    }
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
struct Instance {
    world: [[f32; 4]; 3],
    color_matrix: [f32; 9],
    used: [f32; 2],
}

const INSTANCES: &[wgpu::VertexBufferLayout<'_>] = &[wgpu::VertexBufferLayout {
    array_stride: size_of::<Instance>() as u64,
    step_mode: wgpu::VertexStepMode::Instance,
    attributes: &wgpu::vertex_attr_array![
        0 => Float32x4, 1 => Float32x4, 2 => Float32x4, 3 => Float32x3, 4 => Float32x3, 5 => Float32x3, 6 => Float32x2
    ],
}];

pub struct PanelPass {
    stage: Shared<Stage>,
    painting: Pipelines,
    picture: ScenePipeline,
    hole: ScenePipeline,
    device: Option<(Device, GrowingBuffer)>,
    color_matrix: Mat3,
    /// A screenshot's target has no layers under it.
    has_underlay: bool,
}

impl PanelPass {
    pub fn new(stage: Shared<Stage>) -> Self {
        let quad = || {
            let pipeline = ScenePipeline::new(include_str!("quad.wgsl"), wgpu::PrimitiveTopology::TriangleStrip);
            pipeline.named("quad.wgsl").with_vertex_buffers(INSTANCES).without_history().awaited()
        };
        let (picture, hole) = (quad(), quad().with_blend(wgpu::BlendState { color: ERASE, alpha: ERASE }));
        let painting = Pipelines::new();
        Self { stage, painting, picture, hole, device: None, color_matrix: Mat3::IDENTITY, has_underlay: false }
    }
}

impl Pass for PanelPass {
    fn name(&self) -> &'static str {
        "panels"
    }

    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access> {
        let Stage { canvases, quads, surfaces } = &mut *self.stage.lock();
        if self.device.take_if(|(device, _)| device.gpu != *context.gpu).is_some() {
            surfaces.clear();
        }
        let (device, instances) = self.device.get_or_insert_with(|| {
            (Device::new(context.gpu), GrowingBuffer::new(context.gpu.device(), wgpu::BufferUsages::VERTEX))
        });
        self.painting.prepare(context, device);
        self.picture.prepare(context, Some(&device.layout));
        self.hole.prepare(context, Some(&device.layout));
        (self.color_matrix, self.has_underlay) = (context.color_matrix(), context.target.has_underlay);

        instances.reserve_bytes(context.gpu.device(), quads.len() * size_of::<Instance>());
        surfaces.retain(|id, surface| canvases.get(id).is_some_and(|canvas| surface.fits(canvas)));
        let mut access = Access::Scene;
        for (quad, canvas) in quads.iter().filter_map(|quad| Some((quad, canvases.get(&quad.id)?))) {
            let surface = surfaces.entry(quad.id).or_insert_with(|| Surface::new(device, canvas));
            if surface.is_stale(canvas) {
                access |= Access::Offscreen;
            }
        }
        (!quads.is_empty()).then_some(access)
    }

    fn offscreen(&mut self, _: &PassContext<'_>, encoder: &mut wgpu::CommandEncoder, timed: &mut TimedFrame) {
        let Some((device, _)) = &self.device else { return };
        for_each_stale(&mut self.stage.lock(), |surface, canvas| {
            surface.paint(canvas, device, &self.painting, encoder, timed);
        });
    }

    fn draw(&self, pass: &mut wgpu::RenderPass<'_>) {
        let (Some((_, instances)), stage) = (&self.device, self.stage.lock()) else { return };
        pass.set_vertex_buffer(0, instances.0.slice(..));
        for (index, quad) in (0..).zip(&stage.quads) {
            let Some(surface) = stage.surfaces.get(&quad.id) else { continue };
            if quad.is_hole && self.has_underlay { &self.hole } else { &self.picture }.bind(pass);
            pass.set_bind_group(1, &surface.group, &[]);
            pass.draw(0..4, index..index + 1);
        }
    }

    fn write(&mut self, queue: &QueueGuard<'_>) {
        let (Some((_, instances)), stage) = (&self.device, &mut *self.stage.lock()) else { return };
        for_each_stale(stage, |surface, canvas| surface.write(canvas, queue));
        let instance = |quad: &Quad| {
            let (canvas, texture) = (stage.canvases.get(&quad.id)?, &stage.surfaces.get(&quad.id)?.texture);
            let used =
                UVec2::from(canvas.painting.size).as_vec2() / UVec2::new(texture.width(), texture.height()).as_vec2();
            let world = rows(quad.world * Affine3A::from_scale(quad.extent.extend(1.0)));
            Some(Instance { world, color_matrix: self.color_matrix.to_cols_array(), used: used.into() })
        };
        let all: Vec<_> = stage.quads.iter().map(|quad| instance(quad).unwrap_or_else(Instance::zeroed)).collect();
        instances.write(queue, &all, 0);
    }
}

fn for_each_stale(Stage { canvases, quads, surfaces }: &mut Stage, mut work: impl FnMut(&mut Surface, &mut Canvas)) {
    for quad in quads {
        if let Some((surface, canvas)) = surfaces.get_mut(&quad.id).zip(canvases.get_mut(&quad.id))
            && surface.is_stale(canvas)
        {
            work(surface, canvas);
        }
    }
}
