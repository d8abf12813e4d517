//! Apple's calls, and nothing else. None of this has been run: it is type-checked only.
//!
//! The loop's thread has no run loop to drain autoreleased objects, so the calls that make any have a pool of their own.

#![allow(unsafe_code)]

mod canvas;
mod compositor;
mod entry;
mod metal;
mod notifications;
mod sensors;
mod shim;
#[cfg(feature = "wgpu")]
mod wgpu_graphics;

pub use compositor::Compositor;
pub use entry::Space;
pub use metal::{Graphics, MetalQueue, Textures};
pub use objc2_metal;
#[cfg(feature = "wgpu")]
pub use wgpu_graphics::{VisionOsHost, WgpuGraphics};
