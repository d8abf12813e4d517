//! The host on wgpu.

use std::collections::VecDeque;

use objc2::Message;
use objc2_metal::{MTLPixelFormat, MTLTexture, MTLTextureUsage};
use steadyframe_core::{Gate, HostError};
use steadyframe_gpu::{Attachment, Gpu, GpuError, Requirements, Target};
use wgpu::hal::api::Metal;
use wgpu::{TextureFormat as Format, TextureUsages as Usages};

use super::metal::Texture;
use super::{Compositor, Graphics, MetalQueue, Space, Textures};
use crate::{Config, LayerHost};

/// The wrapped textures that are kept: colour and depth of the compositor's three drawables, and of one more. With
/// fewer, each frame would wrap its own again; more would keep alive those that the compositor has replaced.
const KEPT: usize = 8;

/// The visionOS host on wgpu. Its frames are drawn into a [`Target`], which has depth and cannot be cropped.
pub type VisionOsHost = LayerHost<Compositor<WgpuGraphics>>;

impl VisionOsHost {
    /// A host on `space`, with a device that meets `requirements`. It waits until the app is active.
    pub fn new(space: &Space, config: Config, requirements: &Requirements) -> Result<Self, HostError> {
        Self::with_graphics(space, config, |_device, permit| {
            let gpu = Gpu::headless(requirements).map_err(|error| HostError::Unavailable(error.to_string()))?;
            gpu.attach(permit.gate());
            // The probe runs now, while the app is known to be active.
            gpu.multiview();
            // SAFETY: the raw queue is only committed to, under a permit, which Metal allows from any thread.
            let queue = unsafe { gpu.queue(permit).as_wgpu().as_hal::<Metal>() }.map(|queue| queue.as_raw().retain());
            Ok(WgpuGraphics { queue: queue.ok_or_else(not_metal)?, gpu, wrapped: VecDeque::new() })
        })
    }

    /// The device. Each host has a new one.
    pub fn gpu(&self) -> &Gpu {
        &self.graphics().gpu
    }
}

/// The [`Graphics`] of [`VisionOsHost`].
pub struct WgpuGraphics {
    gpu: Gpu,
    queue: MetalQueue,
    wrapped: VecDeque<(Texture, Attachment)>,
}

impl Graphics for WgpuGraphics {
    type Target = Target;

    fn queue(&self) -> &MetalQueue {
        &self.queue
    }

    fn target(&mut self, Textures { color, depth, passthrough }: Textures) -> Result<Target, HostError> {
        let depth = Some(self.attachment(depth)?);
        // The compositor shows a part of a texture only through rate maps, which wgpu lacks.
        Ok(Target { depth, passthrough, display_p3: true, can_crop: false, ..Target::new(self.attachment(color)?) })
    }

    fn attach(&mut self, gate: &Gate) {
        self.gpu.attach(gate);
    }

    fn check(&self) -> Result<(), HostError> {
        match self.gpu.check() {
            Err(GpuError::Lost(cause)) => Err(HostError::Lost(cause)),
            _ => Ok(()),
        }
    }
}

impl WgpuGraphics {
    fn attachment(&mut self, texture: Texture) -> Result<Attachment, HostError> {
        if let Some((_, known)) = self.wrapped.iter().find(|(raw, _)| std::ptr::eq(&**raw, &*texture)) {
            return Ok(known.clone());
        }
        let attachment = Attachment::new(wrap(self.gpu.device(), texture.clone())?);
        self.wrapped.truncate(KEPT - 1);
        self.wrapped.push_front((texture, attachment.clone()));
        Ok(attachment)
    }
}

fn wrap(device: &wgpu::Device, raw: Texture) -> Result<wgpu::Texture, HostError> {
    let format = match raw.pixelFormat() {
        MTLPixelFormat::BGRA8Unorm_sRGB => Format::Bgra8UnormSrgb,
        MTLPixelFormat::RGBA16Float => Format::Rgba16Float,
        MTLPixelFormat::Depth32Float => Target::DEPTH_FORMAT,
        other => {
            return Err(HostError::Failed(format!("the layer has {other:?}: open it with SteadyframeConfiguration")));
        }
    };
    let [width, height, layers] = [raw.width(), raw.height(), raw.arrayLength()].map(|length| length as u32);
    let sampling =
        if raw.usage().contains(MTLTextureUsage::ShaderRead) { Usages::TEXTURE_BINDING } else { Usages::empty() };
    let descriptor = wgpu::TextureDescriptor {
        label: Some("drawable"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usages::RENDER_ATTACHMENT | sampling,
        view_formats: &[],
    };
    let (kind, extent) = (raw.textureType(), wgpu::hal::CopyExtent { width, height, depth: 1 });
    // SAFETY: the device is Metal's and the layer's, the descriptor is read from the texture, and wgpu retains it.
    unsafe {
        let texture = wgpu::hal::metal::Device::texture_from_raw(raw, format, kind, layers, 1, extent, None);
        Ok(device.create_texture_from_hal::<Metal>(texture, &descriptor, wgpu::TextureUses::UNINITIALIZED))
    }
}

fn not_metal() -> HostError {
    HostError::Unavailable("wgpu did not choose Metal: unset WGPU_BACKEND".into())
}
