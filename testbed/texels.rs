//! Reads a texture back, for the tests of crates that draw. Its includer has `Gpu`, `Permit` and `wgpu` in scope.

use super::{Gpu, Permit, wgpu};

/// The bytes of a square texture's layers. A row has to be a multiple of 256 bytes.
pub fn read(gpu: &Gpu, permit: &Permit, texture: &wgpu::Texture) -> Vec<u8> {
    let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
    let (side, row) = (texture.width(), texture.width() * texture.format().block_copy_size(None).unwrap());
    let size = u64::from(row * side * texture.depth_or_array_layers());
    let buffer =
        &gpu.device().create_buffer(&wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation: false });
    let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(row), rows_per_image: Some(side) };
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    encoder.copy_texture_to_buffer(
        texture.as_image_copy(),
        wgpu::TexelCopyBufferInfo { buffer, layout },
        texture.size(),
    );
    encoder.map_buffer_on_submit(buffer, wgpu::MapMode::Read, .., Result::unwrap);
    gpu.queue(permit).submit([encoder.finish()]);
    gpu.wait_idle().unwrap();
    buffer.get_mapped_range(..).unwrap().to_vec()
}
