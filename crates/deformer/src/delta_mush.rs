//! Delta Mush on the GPU: smooth the skinned mesh, then put back the detail that the same smoothing takes at rest.

use glam::{Affine3A, Vec3, Vec4};
use steadyframe_engine::core::Span;
use steadyframe_engine::gpu::Gpu;
use steadyframe_engine::wgpu::{self, BufferUsages, util::DeviceExt};

use crate::gpu_link::Work;
use crate::surface::Surface;

/// The shader's workgroup.
const GROUP: usize = 64;
/// The most that one dispatch can cover.
pub const MAX_VERTICES: usize = 1 << 21;
/// A vertex's time in one dispatch on a headset's GPU, from the 100 bytes that it reads at 50 GB/s. It only sizes the
/// batches: lower, and a step overruns its budget; higher, and the bake takes more frames.
const NANOS_PER_VERTEX: usize = 2;
/// What skinning and restoring cost together, in smoothing steps.
const OTHER_STEPS: usize = 12;
/// The size of a batch's buffers. It is half of the binding that every GPU allows.
const MAX_BATCH_BYTES: usize = 64 << 20;

/// The deformation that a bake imitates (Mancewicz and others, 2014).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DeltaMush {
    /// The steps of smoothing. A bend spreads over about the square root of this many edges, so a finer mesh needs more.
    pub iterations: u8,
}

impl Default for DeltaMush {
    fn default() -> Self {
        Self { iterations: 10 }
    }
}

/// Each joint's skinning matrix.
pub type Pose = Vec<Affine3A>;

/// The pipelines and a surface's buffers, on one GPU.
pub struct Kernel {
    pub gpu: Gpu,
    iterations: usize,
    vertex_count: usize,
    layout: wgpu::BindGroupLayout,
    /// Skin, relax and restore.
    pipelines: [wgpu::ComputePipeline; 3],
    vertices: wgpu::Buffer,
    corners: wgpu::Buffer,
}

impl Kernel {
    pub fn new(gpu: &Gpu, surface: &Surface, settings: DeltaMush) -> Self {
        let (device, label) = (gpu.device(), Some("delta mush"));
        let entries = [0, 1, 2, 3, 4].map(|binding| {
            let ty = wgpu::BufferBindingType::Storage { read_only: binding < 4 };
            let ty = wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
            wgpu::BindGroupLayoutEntry { binding, visibility: wgpu::ShaderStages::COMPUTE, ty, count: None }
        });
        let layout = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
        let groups =
            wgpu::PipelineLayoutDescriptor { label, bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let groups = device.create_pipeline_layout(&groups);
        let module = device.create_shader_module(wgpu::include_wgsl!("delta_mush.wgsl"));
        let pipelines = ["skin", "relax", "restore"].map(|entry_point| {
            device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label,
                layout: Some(&groups),
                module: &module,
                entry_point: Some(entry_point),
                compilation_options: Default::default(),
                cache: None,
            })
        });

        let mut corners: Vec<_> =
            surface.triangles.iter().flat_map(|&[a, b, c]| [(a, [b, c]), (b, [c, a]), (c, [a, b])]).collect();
        corners.sort_unstable();
        let vertex = |(index, position): (u32, &Vec3)| {
            let [x, y, z] = position.to_array().map(f32::to_bits);
            let first_corner = corners.partition_point(|&(owner, _)| owner < index) as u32;
            let influences = surface.influences.get(index as usize).copied().unwrap_or_default();
            [
                [x, y, z, first_corner],
                influences.map(|(joint, _)| joint.into()),
                influences.map(|(_, weight)| weight.to_bits()),
            ]
        };
        let vertices: Vec<_> = (0..).zip(surface.positions.iter().chain([&Vec3::ZERO])).map(vertex).collect();
        let corners: Vec<_> = corners.iter().map(|&(_, others)| others).collect();
        let (vertices, corners) = (storage(device, &vertices), storage(device, &corners));
        let (iterations, vertex_count) = (settings.iterations.into(), surface.positions.len());
        Self { gpu: gpu.clone(), iterations, vertex_count, layout, pipelines, vertices, corners }
    }

    /// Encodes as many of the poses as fit the budget, and at least one. Its result has four floats for each vertex of
    /// each. They do not depend on how the poses were batched.
    pub fn encode(&self, poses: &[Pose], budget: Span) -> Work {
        let (device, vertices) = (self.gpu.device(), self.vertex_count);
        let pose_bytes = vertices * size_of::<Vec4>();
        let pose_cost = Span::from_nanos((vertices * (self.iterations + OTHER_STEPS) * NANOS_PER_VERTEX) as i64);
        let affordable = (budget.ratio(pose_cost) as usize).min(MAX_BATCH_BYTES / pose_bytes);
        // One pose of each batch is the bind pose.
        let count = affordable.saturating_sub(1).clamp(1, poses.len());
        let bind_pose = vec![Affine3A::IDENTITY; poses[0].len()];
        let poses: Vec<_> = [&bind_pose].into_iter().chain(&poses[..count]).collect();
        let columns = |joint: &Affine3A| joint.to_cols_array_2d().map(|[x, y, z]| [x, y, z, 0.0]);
        let joints = storage(device, &Vec::from_iter(poses.iter().copied().flatten().map(columns)));

        let buffer = |poses: usize, usage| {
            let size = (poses * pose_bytes) as u64;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("delta mush"),
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        let positions = [(); 2].map(|()| buffer(poses.len(), BufferUsages::STORAGE | BufferUsages::COPY_SRC));
        let writing = [0, 1].map(|written| {
            let buffers = [&self.vertices, &self.corners, &joints, &positions[1 - written], &positions[written]];
            let entry =
                |(binding, buffer)| wgpu::BindGroupEntry { binding, resource: wgpu::Buffer::as_entire_binding(buffer) };
            let entries: Vec<_> = (0..).zip(buffers).map(entry).collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor {
                label: None,
                layout: &self.layout,
                entries: &entries,
            })
        });

        let mut encoder = device.create_command_encoder(&Default::default());
        let mut pass = encoder.begin_compute_pass(&Default::default());
        let [skin, relax, restore] = &self.pipelines;
        let steps = [skin].into_iter().chain(std::iter::repeat_n(relax, self.iterations)).chain([restore]);
        for (pipeline, bindings) in steps.zip(writing.iter().cycle()) {
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, bindings, &[]);
            pass.dispatch_workgroups(vertices.div_ceil(GROUP) as u32, poses.len() as u32, 1);
        }
        drop(pass);
        let result = buffer(count, BufferUsages::COPY_DST | BufferUsages::MAP_READ);
        encoder.copy_buffer_to_buffer(
            &positions[(self.iterations + 1) % 2],
            pose_bytes as u64,
            &result,
            0,
            result.size(),
        );
        Work { encoder, result, cost: pose_cost * poses.len() as i64 }
    }
}

fn storage<T: bytemuck::NoUninit>(device: &wgpu::Device, values: &[T]) -> wgpu::Buffer {
    let contents = bytemuck::cast_slice(values);
    device.create_buffer_init(&wgpu::util::BufferInitDescriptor {
        label: Some("delta mush"),
        contents,
        usage: BufferUsages::STORAGE,
    })
}
