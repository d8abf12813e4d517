//! A buffer and its bind group, for a pass that needs no other binding.

use steadyframe_gpu::{Gpu, QueueGuard};

/// One buffer at binding 0 of a group, for the vertex and fragment stages. It is made again after a lost device.
#[derive(Debug)]
pub struct PassBuffer {
    kind: wgpu::BufferBindingType,
    bytes: usize,
    made: Option<Made>,
}

#[derive(Debug)]
struct Made {
    gpu: Gpu,
    buffer: wgpu::Buffer,
    layout: wgpu::BindGroupLayout,
    group: wgpu::BindGroup,
    is_written: bool,
}

impl PassBuffer {
    /// For a `var<uniform>` of this size.
    pub fn uniform(bytes: usize) -> Self {
        Self { kind: wgpu::BufferBindingType::Uniform, bytes, made: None }
    }

    /// For a `var<storage>` of this size.
    pub fn storage(bytes: usize) -> Self {
        Self { kind: wgpu::BufferBindingType::Storage { read_only: true }, bytes, made: None }
    }

    /// Call it in the pass's `prepare`, and give the layout to the pipeline's.
    pub fn prepare(&mut self, gpu: &Gpu) -> &wgpu::BindGroupLayout {
        self.made.take_if(|made| made.gpu != *gpu);
        &self.made.get_or_insert_with(|| Made::new(gpu, self.kind, self.bytes)).layout
    }

    /// The bind group, once it is prepared.
    pub fn group(&self) -> Option<&wgpu::BindGroup> {
        self.made.as_ref().map(|made| &made.group)
    }

    /// Whether anything has been written to it on this device.
    pub fn is_written(&self) -> bool {
        self.made.as_ref().is_some_and(|made| made.is_written)
    }

    /// Call it in the pass's `write`. The bytes go to the buffer's start, and their number is a multiple of 4.
    pub fn write(&mut self, queue: &QueueGuard<'_>, bytes: &[u8]) {
        if let Some(made) = &mut self.made {
            queue.write_buffer(&made.buffer, 0, bytes);
            made.is_written = true;
        }
    }
}

impl Made {
    fn new(gpu: &Gpu, kind: wgpu::BufferBindingType, bytes: usize) -> Self {
        let is_uniform = kind == wgpu::BufferBindingType::Uniform;
        let usage = if is_uniform { wgpu::BufferUsages::UNIFORM } else { wgpu::BufferUsages::STORAGE };
        let buffer = gpu.device().create_buffer(&wgpu::BufferDescriptor {
            label: Some("pass buffer"),
            size: bytes as u64,
            usage: usage | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let entry = wgpu::BindGroupLayoutEntry {
            binding: 0,
            visibility: wgpu::ShaderStages::VERTEX_FRAGMENT,
            ty: wgpu::BindingType::Buffer { ty: kind, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let layout =
            gpu.device().create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &[entry] });
        let entries = &[wgpu::BindGroupEntry { binding: 0, resource: buffer.as_entire_binding() }];
        let group =
            gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout: &layout, entries });
        Self { gpu: gpu.clone(), buffer, layout, group, is_written: false }
    }
}
