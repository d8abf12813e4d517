//! Transient attachments with a layer for each eye.
//!
//! Vulkan and Metal have them, and multiview needs them. WebGPU does not, so `wgpu::Device` refuses them and they are
//! made through wgpu's backend layer.
#![allow(unsafe_code)]

use wgpu::hal::{self, Device as _};
use wgpu::{TextureUsages, TextureUses};

/// Like [`wgpu::Device::create_texture`]. Where a transient array cannot be had, it gives an ordinary one.
pub fn create_texture(device: &wgpu::Device, descriptor: &wgpu::TextureDescriptor<'_>) -> wgpu::Texture {
    let wgpu::Extent3d { width, height, depth_or_array_layers: layers } = descriptor.size;
    if layers == 1 || !descriptor.usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) {
        return device.create_texture(descriptor);
    }
    #[cfg(target_vendor = "apple")]
    type Backend = hal::api::Metal;
    #[cfg(not(target_vendor = "apple"))]
    type Backend = hal::api::Vulkan;
    let fits = [width, height].iter().all(|side| (1..=device.limits().max_texture_dimension_2d).contains(side));
    fits.then(|| through_backend::<Backend>(device, descriptor)).flatten().unwrap_or_else(|| {
        device.create_texture(&wgpu::TextureDescriptor { usage: TextureUsages::RENDER_ATTACHMENT, ..*descriptor })
    })
}

fn through_backend<A: hal::Api>(
    device: &wgpu::Device,
    descriptor: &wgpu::TextureDescriptor<'_>,
) -> Option<wgpu::Texture> {
    let attachment = match descriptor.format.has_depth_aspect() {
        true => TextureUses::DEPTH_STENCIL_READ | TextureUses::DEPTH_STENCIL_WRITE,
        false => TextureUses::COLOR_TARGET,
    };
    let raw_descriptor = hal::TextureDescriptor {
        label: descriptor.label,
        size: descriptor.size,
        mip_level_count: 1,
        sample_count: descriptor.sample_count,
        dimension: wgpu::TextureDimension::D2,
        format: descriptor.format,
        usage: attachment | TextureUses::TRANSIENT,
        memory_flags: hal::MemoryFlags::empty(),
        view_formats: Vec::new(),
    };
    // SAFETY: the size is within the device's limit, and the renderer has checked the format, the count of samples and
    // multisampled arrays against the adapter. The texture goes to the device that made it, with the same description.
    // It need not be initialised, as wgpu lets no pass load a transient attachment.
    unsafe {
        let raw = device.as_hal::<A>()?.create_texture(&raw_descriptor).ok()?;
        Some(device.create_texture_from_hal::<A>(raw, descriptor, TextureUses::UNINITIALIZED))
    }
}
