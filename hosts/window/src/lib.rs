//! Steadyframe's host for a winit window.
//!
//! The window and the event loop stay yours. Pass the window's events to [`WindowHost::handle_event`], step the
//! [`FrameLoop`](steadyframe_core::FrameLoop) in `about_to_wait`, and let winit sleep for as long as a step says.
//! `examples/own_renderer_in_winit.rs` is a whole program.
//!
//! ```
//! use steadyframe_core::{FrameLoop, HostError, Step};
//! use steadyframe_window::{Swapchain, WindowHost};
//! use winit::event_loop::{ActiveEventLoop, ControlFlow};
//!
//! fn about_to_wait<S: Swapchain>(frames: &mut FrameLoop<WindowHost<S>>, events: &ActiveEventLoop) -> Result<(), HostError> {
//!     events.set_control_flow(ControlFlow::Poll);
//!     match frames.step()? {
//!         Step::Frame(frame) => println!("update, encode, latch and submit for {:?}", frame.time()),
//!         Step::Wait(wait) => events.set_control_flow(ControlFlow::wait_duration(wait.remaining().to_duration())),
//!         Step::Event(event) => println!("{event:?}"),
//!         Step::Exit => events.exit(),
//!     }
//!     Ok(())
//! }
//! ```

// The integration tests' rig, which a unit test shares, names the crate.
#[cfg(all(test, feature = "wgpu", target_os = "linux"))]
extern crate self as steadyframe_window;

mod camera;
pub mod display_loss;
mod host;
#[cfg(feature = "wgpu")]
mod mirror;
mod pane;
mod presenter;
#[cfg(feature = "wgpu")]
mod surface;
mod swapchain;

pub use camera::Camera;
pub use host::WindowHost;
#[cfg(feature = "wgpu")]
pub use mirror::Mirror;
pub use steadyframe_vsync::Vsync;
#[cfg(feature = "wgpu")]
pub use surface::WindowSurface;
pub use swapchain::{Readiness, Swapchain};
pub use winit;
