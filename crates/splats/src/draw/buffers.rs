//! What a frame of splats is culled, sorted and drawn in. `shaders/state.wgsl` has the same layouts.

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use steadyframe_engine::gpu::{Gpu, QueueGuard};
use steadyframe_engine::wgpu::{self, BufferBindingType, BufferUsages, ShaderStages};

use super::store::Store;

/// The entries that one workgroup sorts. With fewer, the table of counts would take over half a byte a splat.
pub(super) const BLOCK: u32 = 4096;
pub(super) const SORT_PASSES: usize = 3;
/// The bytes from one draw's arguments to the next.
pub(super) const ARGUMENTS_STRIDE: u64 = 16;
/// The widest alignment that a GPU asks of a uniform's offset.
pub(super) const PARAMETERS_STRIDE: usize = 256;
/// Small scenes get this many entries, so that a splat on the inset's border has room for its second.
const LEAST_CAPACITY: u32 = 1 << 16;
/// An index in a depth list has 26 bits.
const MOST_CAPACITY: u64 = 1 << 26;
const ENTRY_BYTES: u64 = 16;
/// The shaders' `Draws`, and room for their `State`.
const DRAWS_BYTES: u64 = 400;
const STATE_BYTES: u64 = 4096;

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Parameters {
    pub color_matrix: [Vec4; 3],
    pub converts_colors: u32,
    pub clouds: u32,
    pub chunks: u32,
    pub capacity: u32,
    pub depth_capacity: u32,
    pub budget: f32,
    pub cutoff: f32,
    pub sort_pass: u32,
    pub blocks: u32,
    pub padding: [u32; 3],
}

#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub(super) struct CloudRow {
    pub world_from_local: [Vec4; 3],
    pub local_from_world: [Vec4; 3],
    pub first_chunk: u32,
    pub offset: u32,
    pub chunk_words: u32,
    pub degree: u32,
    pub fade: f32,
    pub fade_step: f32,
    pub is_linear: u32,
    pub is_antialiased: u32,
}

/// All that lives on one device.
pub(super) struct Buffers {
    pub gpu: Gpu,
    pub store: Store,
    /// The splats that a frame can sort.
    pub capacity: u32,
    pub compute_layout: wgpu::BindGroupLayout,
    pub draw_layout: wgpu::BindGroupLayout,
    pub state: wgpu::Buffer,
    parameters: wgpu::Buffer,
    clouds: wgpu::Buffer,
    work: wgpu::Buffer,
    table: wgpu::Buffer,
}

impl Buffers {
    pub fn new(gpu: &Gpu) -> Self {
        let device = gpu.device();
        let [read, written] = [true, false].map(|read_only| BufferBindingType::Storage { read_only });
        let (uniform, filled) = (BufferBindingType::Uniform, BufferUsages::COPY_DST);
        let state = BufferUsages::STORAGE | BufferUsages::UNIFORM | BufferUsages::INDIRECT;
        let parameter_bytes = (SORT_PASSES * PARAMETERS_STRIDE) as u64;
        Self {
            gpu: gpu.clone(),
            store: Store::new(device),
            capacity: 0,
            compute_layout: layout(device, ShaderStages::COMPUTE, &[uniform, read, read, written, written, written]),
            draw_layout: layout(device, ShaderStages::VERTEX, &[uniform, read, read]),
            state: buffer(device, "splat state", STATE_BYTES, state),
            parameters: buffer(device, "splat parameters", parameter_bytes, BufferUsages::UNIFORM | filled),
            clouds: buffer(device, "splat clouds", 0, BufferUsages::STORAGE | filled),
            work: buffer(device, "splat entries", 0, BufferUsages::STORAGE),
            table: buffer(device, "splat table", 0, BufferUsages::STORAGE),
        }
    }

    /// The capacity that a scene of so many `slots` should have. It grows at once, and shrinks at half.
    pub fn capacity_for(&self, slots: u64) -> u32 {
        let most = (largest_binding(self.gpu.device()) / ENTRY_BYTES).min(MOST_CAPACITY);
        let needed = if slots == 0 { 0 } else { slots.max(LEAST_CAPACITY.into()).min(most) as u32 };
        if (needed..=2 * needed).contains(&self.capacity) { self.capacity } else { needed }
    }

    pub fn resize(&mut self, capacity: u32) {
        if std::mem::replace(&mut self.capacity, capacity) != capacity {
            let (device, table_bytes) = (self.gpu.device(), 2 * 4 * u64::from(self.depth_capacity()));
            self.work = buffer(device, "splat entries", u64::from(capacity) * ENTRY_BYTES, BufferUsages::STORAGE);
            self.table = buffer(device, "splat table", table_bytes, BufferUsages::STORAGE);
        }
    }

    /// Half of the table, which has 256 counts for each block of a first pass over two regions.
    pub fn depth_capacity(&self) -> u32 {
        128 * (2 * self.capacity).div_ceil(BLOCK)
    }

    /// Those that grow with the splats.
    pub fn working_bytes(&self) -> u64 {
        self.work.size() + self.table.size()
    }

    /// The groups for the compute passes and for the draws, with room for so many clouds.
    pub fn groups(&mut self, clouds: usize) -> [wgpu::BindGroup; 2] {
        let (device, bytes) = (self.gpu.device(), (clouds * size_of::<CloudRow>()) as u64);
        if self.clouds.size() < bytes {
            self.clouds = buffer(device, "splat clouds", bytes.next_power_of_two(), self.clouds.usage());
        }
        let group = |layout, uniform: &wgpu::Buffer, size, rest: &[&wgpu::Buffer]| {
            let first = wgpu::BufferBinding { buffer: uniform, offset: 0, size: wgpu::BufferSize::new(size) };
            let bindings = [first].into_iter().chain(rest.iter().map(|buffer| buffer.as_entire_buffer_binding()));
            let entry =
                |(binding, each)| wgpu::BindGroupEntry { binding, resource: wgpu::BindingResource::Buffer(each) };
            let entries: Vec<_> = (0..).zip(bindings).map(entry).collect();
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("splats"), layout, entries: &entries })
        };
        let storage = [&self.store.buffer, &self.clouds, &self.work, &self.table, &self.state];
        [
            group(&self.compute_layout, &self.parameters, size_of::<Parameters>() as u64, &storage),
            group(&self.draw_layout, &self.state, DRAWS_BYTES, &[&self.work, &self.table]),
        ]
    }

    pub fn write(&self, queue: &QueueGuard<'_>, parameters: [Parameters; SORT_PASSES], clouds: &[CloudRow]) {
        let mut bytes = [[0; PARAMETERS_STRIDE]; SORT_PASSES];
        for (bytes, parameters) in bytes.iter_mut().zip(&parameters) {
            bytes[..size_of::<Parameters>()].copy_from_slice(bytemuck::bytes_of(parameters));
        }
        queue.write_buffer(&self.parameters, 0, bytes.as_flattened());
        queue.write_buffer(&self.clouds, 0, bytemuck::cast_slice(clouds));
    }
}

pub(super) fn largest_binding(device: &wgpu::Device) -> u64 {
    let limits = device.limits();
    limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) / 16 * 16
}

/// A binding cannot be empty, so it has a few bytes at least.
pub(super) fn buffer(device: &wgpu::Device, label: &str, size: u64, usage: BufferUsages) -> wgpu::Buffer {
    let size = size.max(size_of::<CloudRow>() as u64).next_multiple_of(16);
    device.create_buffer(&wgpu::BufferDescriptor { label: Some(label), size, usage, mapped_at_creation: false })
}

/// The compute passes' uniform has an offset for each of the sort's passes. The draws' is also for the fragment stage.
fn layout(device: &wgpu::Device, stage: ShaderStages, types: &[BufferBindingType]) -> wgpu::BindGroupLayout {
    let entry = |(binding, &ty)| {
        let (is_uniform, computes) = (ty == BufferBindingType::Uniform, stage == ShaderStages::COMPUTE);
        wgpu::BindGroupLayoutEntry {
            binding,
            visibility: if is_uniform && !computes { ShaderStages::VERTEX_FRAGMENT } else { stage },
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: is_uniform && computes, min_binding_size: None },
            count: None,
        }
    };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("splats"), entries: &entries })
}
