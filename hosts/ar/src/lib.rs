//! Steadyframe's host for handheld AR: a camera's image behind the picture, seen from that camera's pose.
//!
//! An [`ArHost`] wraps the host of a screen, which keeps the timing. So the view belongs to the camera's latest image,
//! which lies in the past, and objects are posed for when the composite is shown.
//!
//! The camera is ARKit's on iOS, or any [`Camera`] of your own. **It has never run on a phone:** the calls to ARKit are only
//! type-checked, and the rest is tested with a made-up camera.

#[cfg(target_os = "ios")]
mod arkit;
mod backdrop;
mod camera;
mod host;

#[cfg(target_os = "ios")]
pub use arkit::ArKit;
pub use camera::{AmbientLight, Camera, CameraImage};
pub use host::ArHost;
