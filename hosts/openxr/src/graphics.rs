//! What the host needs of whoever owns the Vulkan device.

use ash::vk;
use steadyframe_core::{Gate, HostError, Permit};

/// A Vulkan device, and the way in which its renderer wants to see the runtime's images.
///
/// # Safety
///
/// The handles of [`device`](Graphics::device) must have been made through the [`Headset`](crate::Headset) that the
/// host is given, and stay valid until `self` is dropped. The other methods must keep the promises in their docs.
#[allow(unsafe_code)]
pub unsafe trait Graphics {
    /// What a frame is drawn into.
    type Target;

    /// The device and the queue that the runtime is to use.
    fn device(&self) -> openxr::vulkan::SessionCreateInfo;

    /// Wraps the runtime's images. It is called once, before any frame.
    ///
    /// # Safety
    ///
    /// The images must belong to this device, be as described, and live until [`let_go`](Graphics::let_go) returns.
    unsafe fn adopt(&mut self, swapchains: &Swapchains) -> Result<(), HostError>;

    /// What holds for the next target.
    fn set_conditions(&mut self, _conditions: Conditions) {}

    /// The target for these images, which are ready to be drawn into.
    fn target(&mut self, images: Images, hidden: &HiddenArea) -> Self::Target;

    /// The frame's work has been submitted. Once this returns, the queue's work must leave the images in
    /// `COLOR_ATTACHMENT_OPTIMAL` and `DEPTH_STENCIL_ATTACHMENT_OPTIMAL`.
    fn hand_back(&mut self, images: Images, permit: &Permit);

    /// The loop's gate, for a device that checks which gate a permit is from.
    fn attach(&mut self, _gate: &Gate) {}

    /// Runs `call` while no other thread uses the queue.
    fn with_queue_locked<T>(&self, call: impl FnOnce() -> T) -> T;

    /// [`HostError::Lost`] if the device is. It is asked several times a frame.
    fn check(&self) -> Result<(), HostError> {
        Ok(())
    }

    /// A value that keeps the device alive until it is dropped, on any thread. With one, the session has
    /// [timeouts](crate::Timeouts): a call that was given up may use the device when it wakes.
    fn keep_device(&self) -> Option<Box<dyn Send>> {
        None
    }

    /// The images are about to be destroyed. Once this returns, no work, view or handle may use them.
    fn let_go(&mut self);
}

/// The runtime's images. Each has two layers, the left eye's first, one sample and one mip level.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Swapchains {
    /// One eye's width and height.
    pub size: [u32; 2],
    /// 8-bit sRGB attachments, which can be sampled too.
    pub color: ImageSet,
    /// `D32_SFLOAT` attachments for reverse-Z, if the compositor takes depth.
    pub depth: Option<ImageSet>,
    /// With [`Config::frame_synthesis`](crate::Config::frame_synthesis), if the runtime has it.
    pub motion: Option<MotionImages>,
    /// The colour images can be copied from.
    pub readable: bool,
    /// [`Conditions::passthrough`], at the start.
    pub passthrough: bool,
}

/// The images from which the runtime synthesises frames. They are smaller than the picture, and are filled whole.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MotionImages {
    /// One eye's width and height.
    pub size: [u32; 2],
    /// `R16G16B16A16_SFLOAT` attachments: how far each surface has moved since the last frame, in normalised device
    /// coordinates with +Y up.
    pub vectors: ImageSet,
    /// `D32_SFLOAT` attachments, for those surfaces' depth.
    pub depth: ImageSet,
}

/// What can differ from one frame's target to the next.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Conditions {
    /// The real world shows through, so alpha is premultiplied and zero where nothing is drawn.
    pub passthrough: bool,
    /// Where the eyes look, as a unit vector in the head's space.
    pub gaze: Option<[f32; 3]>,
}

/// The images of one swapchain.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ImageSet {
    /// Their format.
    pub format: vk::Format,
    /// Their handles.
    pub images: Vec<vk::Image>,
}

/// One frame's images, as indices into [`Swapchains`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Images {
    /// The colour image.
    pub color: usize,
    /// The depth image, if there are any.
    pub depth: Option<usize>,
    /// The motion vectors' image and their depth's, if this frame is to have them.
    pub motion: Option<[usize; 2]>,
}

/// The area that need not be drawn, because the lenses hide it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct HiddenArea {
    /// Changes whenever the triangles may have.
    pub version: u64,
    /// Each eye's triangles. A corner is (x, y) on the plane z = -1 of that eye, with +Y up.
    pub triangles: [Vec<[[f32; 2]; 3]>; 2],
}
