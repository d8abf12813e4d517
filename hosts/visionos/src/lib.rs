//! Steadyframe's visionOS host, on Compositor Services.
//!
//! **It has never run on a headset.** Its logic is tested on the simulator, its calls to Apple's frameworks are only
//! type-checked, and the Swift shim that it needs is type-checked only against stand-ins for Apple's modules.
//!
//! The shim in `swift/` opens an immersive space and calls your function on a thread of its own. There `VisionOsHost`
//! makes a wgpu device, and a [`FrameLoop`](steadyframe_core::FrameLoop) takes frames from the space's layer.
//!
//! ```no_run
//! # #[cfg(all(target_os = "visionos", feature = "wgpu"))] mod app {
//! use steadyframe_core::{FrameLoop, HostError};
//! use steadyframe_visionos::{Config, Space, VisionOsHost};
//!
//! steadyframe_visionos::main!(run);
//!
//! fn run(space: Space) -> Result<(), HostError> {
//!     let host = VisionOsHost::new(&space, Config::default(), &Default::default())?;
//!     let gpu = host.gpu().clone();
//!     FrameLoop::new(host).run(|| None, |frame| {
//!         // Pose the scene for `frame.time()`.
//!         let Some(frame) = frame.updated() else { return Ok(()) };
//!         let encoder = gpu.device().create_command_encoder(&Default::default());
//!         // Draw colour and depth into `frame.target()`.
//!         let commands = encoder.finish();
//!         let Some(frame) = frame.encoded().latch() else { return Ok(()) };
//!         // Write `frame.views()` to the camera's buffer.
//!         gpu.queue(frame.permit()).submit([commands]);
//!         frame.submitted();
//!         Ok(())
//!     })
//! }
//! # }
//! ```
//!
//! All that decides anything is in [`LayerHost`], which builds on every system. It reaches the platform through
//! [`Layer`] and [`Tracking`], one method for each of Apple's calls.

#[cfg(target_os = "visionos")]
mod apple;
mod config;
mod frame;
mod hands;
mod host;
mod layer;
mod pinch;
mod room_light;
mod space;
mod timeline;
mod tracking;

#[cfg(target_os = "visionos")]
pub use apple::*;
pub use config::Config;
pub use host::LayerHost;
pub use layer::{Drawable, Eye, Layer, LayerState, Matrix, Timing};
pub use room_light::RoomLight;
pub use steadyframe_core::{AppState, Origin};
pub use tracking::{Gaze, PinchEvent, ProbeCopy, ProbeTexels, Skeleton, Tracking};
