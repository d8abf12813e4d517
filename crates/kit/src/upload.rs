//! What the kit's passes share: data that the app hands them, and buffers that grow with it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytemuck::Pod;
use steadyframe_engine::gpu::QueueGuard;
use steadyframe_engine::wgpu;

/// A value that an extension writes and its pass reads. Both run on the loop's thread, but a pass has to be `Send`.
#[derive(Default)]
pub struct Shared<T>(Arc<Mutex<T>>);

impl<T> Shared<T> {
    pub fn lock(&self) -> MutexGuard<'_, T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A buffer that is replaced by a larger one when it is too small.
pub struct GrowingBuffer(pub wgpu::Buffer);

impl GrowingBuffer {
    /// A few hundred glyphs. Most apps never need a second buffer.
    const FIRST_BYTES: u64 = 16 << 10;

    pub fn new(device: &wgpu::Device, usage: wgpu::BufferUsages) -> Self {
        Self::sized(device, Self::FIRST_BYTES, usage | wgpu::BufferUsages::COPY_DST)
    }

    fn sized(device: &wgpu::Device, size: u64, usage: wgpu::BufferUsages) -> Self {
        Self(device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("kit"),
            size,
            usage,
            mapped_at_creation: false,
        }))
    }

    /// Makes room for `items`, and says whether that replaced the buffer and so lost its contents.
    pub fn reserve<T>(&mut self, device: &wgpu::Device, items: &[T]) -> bool {
        self.reserve_bytes(device, size_of_val(items))
    }

    /// The same, for a size in bytes.
    pub fn reserve_bytes(&mut self, device: &wgpu::Device, bytes: usize) -> bool {
        let size = bytes as u64;
        let is_too_small = size > self.0.size();
        if is_too_small {
            *self = Self::sized(device, size.next_power_of_two(), self.0.usage());
        }
        is_too_small
    }

    /// Writes the items from index `first` on.
    pub fn write<T: Pod>(&self, queue: &QueueGuard<'_>, items: &[T], first: usize) {
        if first < items.len() {
            queue.write_buffer(&self.0, (first * size_of::<T>()) as u64, bytemuck::cast_slice(&items[first..]));
        }
    }
}

/// A layout with bindings numbered from 0.
#[cfg(any(feature = "panels", feature = "text"))]
pub fn group_layout(device: &wgpu::Device, types: &[wgpu::BindingType]) -> wgpu::BindGroupLayout {
    let visibility = wgpu::ShaderStages::VERTEX_FRAGMENT;
    let entry = |(binding, &ty)| wgpu::BindGroupLayoutEntry { binding, visibility, ty, count: None };
    let entries: Vec<_> = (0..).zip(types).map(entry).collect();
    device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: Some("kit"), entries: &entries })
}

/// A bind group with bindings numbered from 0.
#[cfg(any(feature = "panels", feature = "text"))]
pub fn group<const N: usize>(
    device: &wgpu::Device,
    layout: &wgpu::BindGroupLayout,
    resources: [wgpu::BindingResource<'_>; N],
) -> wgpu::BindGroup {
    let entries: Vec<_> =
        (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
    device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("kit"), layout, entries: &entries })
}

/// A transform as a WGSL `mat3x4f`, which `vec4f(point, 1.0) * rows` applies.
#[cfg(any(feature = "panels", feature = "text"))]
pub fn rows(transform: glam::Affine3A) -> [[f32; 4]; 3] {
    let [x, y, z, _] = glam::Mat4::from(transform).transpose().to_cols_array_2d();
    [x, y, z]
}
