//! Steadyframe's OpenXR host, on Vulkan.
//!
//! [`OpenXrHost`] finds the runtime, makes a wgpu device on the headset's GPU and runs the session. Put it under a
//! [`FrameLoop`](steadyframe_core::FrameLoop), and each frame has a two-layer target and eyes that are located for the
//! instant at which the runtime will show it.
//!
//! ```no_run
//! # #[cfg(feature = "wgpu")] {
//! use steadyframe_core::{FrameLoop, HostError};
//! use steadyframe_openxr::{Config, OpenXrHost};
//!
//! let host = OpenXrHost::new(Config::default(), &Default::default())?;
//! let gpu = host.gpu().clone();
//! FrameLoop::new(host).run(|| None, |frame| {
//!     // Pose the scene for `frame.time()`.
//!     let Some(frame) = frame.updated() else { return Ok(()) };
//!     let encoder = gpu.device().create_command_encoder(&Default::default());
//!     // Draw into `frame.target()`.
//!     let commands = encoder.finish();
//!     let Some(frame) = frame.encoded().latch() else { return Ok(()) };
//!     // Write `frame.views()` to the camera's buffer.
//!     gpu.queue(frame.permit()).submit([commands]);
//!     frame.submitted();
//!     Ok::<_, HostError>(())
//! })?;
//! # }
//! # Ok::<(), steadyframe_core::HostError>(())
//! ```
//!
//! For raw Vulkan or another major version of wgpu, turn off the `wgpu` feature, make the device through a [`Headset`],
//! and give [`VulkanHost::with_graphics`] your own [`Graphics`].

#[cfg(target_os = "android")]
mod android;
mod config;
mod error;
mod gaze;
mod graphics;
mod headset;
mod host;
mod images;
mod live;
mod presence;
mod room;
mod runtime;
mod runtime_thread;
mod session;
mod synthesis;
#[cfg(test)]
mod tests;
mod timeline;
#[cfg(feature = "wgpu")]
mod wgpu_graphics;

pub use config::{Action, Config, Timeouts};
pub use graphics::{Conditions, Graphics, HiddenArea, ImageSet, Images, MotionImages, Swapchains};
pub use headset::Headset;
pub use host::VulkanHost;
pub use room::Anchor;
pub use steadyframe_core::Origin;
#[cfg(feature = "wgpu")]
pub use wgpu_graphics::{OpenXrHost, WgpuGraphics};
#[cfg(target_os = "android")]
pub use {android::drain_activity_events, android_activity};
pub use {ash, openxr};
