//! The wgpu glue that Steadyframe's hosts share with any renderer.
//!
//! A renderer states its [`Requirements`], and a host makes the [`Gpu`] from them. For each frame the host hands over
//! a [`Target`]. The renderer reaches the queue with a [`Permit`](steadyframe_core::Permit), the frame's or else
//! [`Gpu::permit`]'s, and tells the pacer what the frame cost through a [`FrameTimer`].

mod device;
mod error;
mod indirect;
mod multiview;
mod quad_layer;
mod queue;
mod readback;
mod requirements;
mod target;
mod timer;
mod vulkan;

pub use device::Gpu;
pub use error::GpuError;
pub use quad_layer::QuadLayer;
pub use queue::{QueueGuard, QueueLock};
pub use readback::Picture;
pub use requirements::Requirements;
pub use target::{Attachment, MotionTarget, Target, VisibilityMask};
pub use timer::{FrameTimer, TimedFrame};
pub use vulkan::CALIBRATED_TIMESTAMPS;
pub use wgpu;
