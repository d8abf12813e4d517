//! The host on wgpu.

#[cfg_attr(not(any(windows, target_os = "linux", target_os = "android", target_os = "freebsd")), path = "no_hal.rs")]
mod hal;
mod quads;

use std::sync::Arc;

use ash::vk;
use steadyframe_core::{Gate, HostError, Permit};
use steadyframe_gpu::{Attachment, Gpu, GpuError, MotionTarget, Requirements, Target, VisibilityMask};
use wgpu::{TextureFormat as Format, TextureUsages as Usages, TextureUses as Uses};

use crate::live::Handles;
use crate::{Conditions, Config, Graphics, Headset, HiddenArea, ImageSet, Images, Swapchains, VulkanHost};

/// The OpenXR host on wgpu. Its frames are drawn into a [`Target`].
pub type OpenXrHost = VulkanHost<WgpuGraphics>;

impl OpenXrHost {
    /// Connects to the active runtime, and opens a device that meets `requirements` on the headset's GPU.
    ///
    /// With no loader, runtime or headset the error is [`HostError::Unavailable`], and says what to do.
    pub fn new(config: Config, requirements: &Requirements) -> Result<Self, HostError> {
        let headset = Headset::connect(config)?;
        let (thread, requirements) = (headset.thread.clone(), requirements.clone());
        let (headset, gpu, Handles(device)) = thread.start("xrCreateVulkanDeviceKHR", move || {
            let (gpu, device) = hal::open(&headset, &requirements)?;
            Ok((headset, gpu, Handles(device)))
        })?;
        let graphics = WgpuGraphics {
            gpu,
            device,
            color: vec![],
            depth: vec![],
            motion: [vec![], vec![]],
            conditions: Conditions::default(),
            mask: None,
            quad_swapchains: Default::default(),
            has_underlay: false,
        };
        Self::with_graphics(headset, graphics)
    }

    /// The device. Each host has a new one.
    pub fn gpu(&self) -> &Gpu {
        &self.graphics().gpu
    }

    /// An eye's width and height in [`Target::motion`], if frames can have that.
    pub fn motion_size(&self) -> Option<[u32; 2]> {
        self.graphics().motion[0].first().map(|image| [image.texture().width(), image.texture().height()])
    }

    /// The formats of every target's colour and, if it has one, its depth, to make pipelines before the first frame.
    pub fn formats(&self) -> [Option<wgpu::TextureFormat>; 2] {
        [&self.graphics().color, &self.graphics().depth].map(|images| images.first().map(Attachment::format))
    }
}

/// The [`Graphics`] of [`OpenXrHost`].
pub struct WgpuGraphics {
    gpu: Gpu,
    device: openxr::vulkan::SessionCreateInfo,
    color: Vec<Attachment>,
    depth: Vec<Attachment>,
    /// The vectors' images, and their depth's.
    motion: [Vec<Attachment>; 2],
    conditions: Conditions,
    mask: Option<Arc<VisibilityMask>>,
    quad_swapchains: quads::Swapchains,
    has_underlay: bool,
}

impl WgpuGraphics {
    fn motion_target(&self, [vectors, depth]: [usize; 2]) -> Option<MotionTarget> {
        Some(MotionTarget { vectors: self.motion[0].get(vectors)?.clone(), depth: self.motion[1].get(depth)?.clone() })
    }
}

#[allow(unsafe_code)]
// SAFETY: `hal::open` made the device through the headset, `gpu` keeps it alive, and its queue is behind `gpu`'s lock.
unsafe impl Graphics for WgpuGraphics {
    type Target = Target;

    fn device(&self) -> openxr::vulkan::SessionCreateInfo {
        self.device
    }

    unsafe fn adopt(&mut self, swapchains: &Swapchains) -> Result<(), HostError> {
        let wrap = |set: &ImageSet, [width, height]: [u32; 2], format, usage| {
            let descriptor = wgpu::TextureDescriptor {
                label: Some("OpenXR swapchain"),
                size: wgpu::Extent3d { width, height, depth_or_array_layers: 2 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage,
                view_formats: &[],
            };
            // SAFETY: the caller vouches for the images, and the descriptor repeats what it says of them.
            let wrap = |image: &vk::Image| unsafe { hal::wrap(self.gpu.device(), *image, &descriptor) };
            set.images.iter().map(|image| wrap(image).map(Attachment::new)).collect::<Result<Vec<_>, _>>()
        };
        let format = match swapchains.color.format {
            vk::Format::B8G8R8A8_SRGB => Format::Bgra8UnormSrgb,
            _ => Format::Rgba8UnormSrgb,
        };
        let copies = if swapchains.readable { Usages::COPY_SRC } else { Usages::empty() };
        self.color = wrap(
            &swapchains.color,
            swapchains.size,
            format,
            Usages::RENDER_ATTACHMENT | Usages::TEXTURE_BINDING | copies,
        )?;
        if let Some(depth) = &swapchains.depth {
            self.depth = wrap(depth, swapchains.size, Target::DEPTH_FORMAT, Usages::RENDER_ATTACHMENT)?;
        }
        if let Some(motion) = &swapchains.motion {
            let attachments = |set, format| wrap(set, motion.size, format, Usages::RENDER_ATTACHMENT);
            self.motion = [
                attachments(&motion.vectors, MotionTarget::FORMAT)?,
                attachments(&motion.depth, Target::DEPTH_FORMAT)?,
            ];
        }
        self.gpu.check().map_err(|error| HostError::Unavailable(error.to_string()))
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        self.conditions = conditions;
    }

    fn target(&mut self, images: Images, hidden: &HiddenArea) -> Target {
        if self.mask.as_ref().map_or(0, |mask| mask.version) != hidden.version {
            self.mask = Some(Arc::new(VisibilityMask { version: hidden.version, hidden: hidden.triangles.clone() }));
        }
        Target {
            depth: images.depth.map(|index| self.depth[index].clone()),
            motion: images.motion.and_then(|indices| self.motion_target(indices)),
            passthrough: self.conditions.passthrough,
            gaze: self.conditions.gaze,
            has_underlay: self.has_underlay,
            mask: self.mask.clone(),
            ..Target::new(self.color[images.color].clone())
        }
    }

    // wgpu leaves an image in the layout of its last use, which may have been a mirror's read or a read-only depth test.
    fn hand_back(&mut self, images: Images, permit: &Permit) {
        let color = (&self.color[images.color], Uses::COLOR_TARGET);
        let depth = images.depth.map(|index| (&self.depth[index], Uses::DEPTH_STENCIL_WRITE));
        let motion = self.motion.iter().zip(images.motion.into_iter().flatten()).map(|(all, index)| &all[index]);
        let motion = motion.zip([Uses::COLOR_TARGET, Uses::DEPTH_STENCIL_WRITE]);
        let transitions = std::iter::once(color)
            .chain(depth)
            .chain(motion)
            .map(|(image, state)| wgpu::TextureTransition { texture: image.texture(), selector: None, state });
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        encoder.transition_resources(std::iter::empty(), transitions);
        let commands = encoder.finish();
        self.gpu.queue(permit).submit([commands]);
    }

    fn attach(&mut self, gate: &Gate) {
        self.gpu.attach(gate);
    }

    fn with_queue_locked<T>(&self, call: impl FnOnce() -> T) -> T {
        let _lock = self.gpu.lock_queue();
        call()
    }

    fn check(&self) -> Result<(), HostError> {
        match self.gpu.check() {
            Err(lost @ GpuError::Lost(_)) => Err(HostError::Lost(lost.to_string())),
            _ => Ok(()),
        }
    }

    fn keep_device(&self) -> Option<Box<dyn Send>> {
        Some(Box::new(self.gpu.clone()))
    }

    // The app may still hold a `Target`. Destroying the textures turns its use into an error of wgpu's.
    fn let_go(&mut self) {
        let motion = self.motion.iter_mut().flat_map(|images| images.drain(..));
        for image in self.color.drain(..).chain(self.depth.drain(..)).chain(motion) {
            image.texture().destroy();
        }
        self.quad_swapchains.destroy_textures();
        // The wait also frees the views. A device that fails it is lost, and runs no more work.
        let _ = self.gpu.wait_idle();
    }
}
