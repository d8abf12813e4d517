//! The host on wgpu.

use objc2::Message;
use objc2_metal::{MTLPixelFormat, MTLTexture};
use steadyframe_core::{Gate, HostError};
use steadyframe_gpu::{Attachment, Gpu, GpuError, Requirements, Target};
use wgpu::hal::api::Metal;
use wgpu::{TextureFormat as Format, TextureUsages as Usages};

use super::metal::Texture;
use super::{Compositor, Graphics, MetalQueue, Space, Textures};
use crate::{Config, LayerHost};

/// The visionOS host on wgpu. Its frames are drawn into a [`Target`], which has depth.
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
            Ok(WgpuGraphics { queue: queue.ok_or_else(not_metal)?, gpu, wrapped: None })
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
    /// The last target, and its colour texture.
    wrapped: Option<(Texture, Target)>,
}

impl Graphics for WgpuGraphics {
    type Target = Target;

    fn queue(&self) -> &MetalQueue {
        &self.queue
    }

    fn target(&mut self, Textures { color, depth, passthrough, can_crop }: Textures) -> Result<Target, HostError> {
        if let Some((_, known)) = self.wrapped.as_ref().filter(|(raw, _)| std::ptr::eq(&**raw, &*color)) {
            return Ok(known.clone());
        }
        let attachment = |raw| wrap(self.gpu.device(), raw).map(Attachment::new);
        let depth = Some(attachment(depth)?);
        let target =
            Target { depth, passthrough, display_p3: true, can_crop, ..Target::new(attachment(color.clone())?) };
        Ok(self.wrapped.insert((color, target)).1.clone())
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
    let descriptor = wgpu::TextureDescriptor {
        label: Some("picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: layers },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: Usages::RENDER_ATTACHMENT | Usages::TEXTURE_BINDING,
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
