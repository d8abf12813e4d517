//! The seam between the host and a graphics API.

use steadyframe_core::{Gate, HostError, Permit};

/// A window's images. Implement it to put a renderer that does not use this crate's wgpu on a [`WindowHost`].
///
/// [`WindowHost`]: crate::WindowHost
pub trait Swapchain {
    /// What a frame is drawn into.
    type Target;

    /// The window has this size in pixels now. Neither side is zero.
    fn resize(&mut self, size: [u32; 2]);

    /// Whether a frame that began now would have an image. It is asked often, also while hidden, and must not block.
    fn poll(&mut self) -> Result<Readiness, HostError>;

    /// The image to draw into. One that was not presented has to be given again, or given back.
    fn acquire(&mut self, permit: &Permit) -> Result<Option<Self::Target>, HostError>;

    /// Presents the acquired image, whose GPU work has been submitted.
    fn present(&mut self, permit: &Permit) -> Result<(), HostError>;

    /// The loop's gate, for a device that checks which gate a permit is from.
    fn attach(&mut self, _gate: &Gate) {}

    /// The system is about to take the window's surface away, as Android does. Let go of it until the next acquire.
    fn suspend(&mut self) {}
}

/// Whether a swapchain has an image to give.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readiness {
    /// It has, or an acquire will make one.
    Ready,
    /// The display still holds them all.
    Waiting,
    /// It gives none because nobody sees the window.
    Covered,
}
