//! The calls of Compositor Services, in plain values.

use arrayvec::ArrayVec;
use steadyframe_core::{Gate, HostError, Instant, Permit, Span, system_clock};

use crate::Tracking;

/// A 4×4 matrix, by columns.
pub type Matrix = [f32; 16];

/// A layer renderer, with at most one frame open. Times are spans since the compositor's epoch.
///
/// An implementation passes each call on and decides nothing. [`LayerHost`](crate::LayerHost) keeps the order: the
/// query, the timing, the update's start and end, the drawables, the submission's start, a present for each, and the
/// submission's end. A frame that has been cancelled gets no further call.
pub trait Layer: Tracking {
    /// What a frame is drawn into.
    type Target;

    /// The layer's state. An error is the GPU's.
    fn state(&mut self) -> Result<LayerState, HostError>;

    /// Opens the next frame, and says whether there was one.
    fn query_next_frame(&mut self) -> bool;

    /// The open frame's times. `None` cancels it.
    fn predict_timing(&mut self) -> Option<Timing>;

    /// The update begins.
    fn start_update(&mut self);

    /// The update is over.
    fn end_update(&mut self);

    /// The head is about to be read, and the GPU's work submitted.
    fn start_submission(&mut self);

    /// The count of the open frame's drawables. Zero cancels it.
    fn query_drawables(&mut self) -> usize;

    /// One of them.
    fn drawable(&mut self, index: usize) -> Drawable;

    /// Whether the compositor has let go of a drawable's textures.
    fn is_ready(&mut self, index: usize) -> bool;

    /// The textures to draw a drawable's picture into.
    fn target(&mut self, index: usize) -> Result<Self::Target, HostError>;

    /// Commits a drawable's present behind all that has been submitted, with the picture if a share of the
    /// `pixels` was drawn, and else cleared.
    fn present(
        &mut self,
        index: usize,
        pixels: Option<f32>,
        anchor: Option<&Self::Anchor>,
        permit: &Permit,
    ) -> Result<(), HostError>;

    /// The GPU time of a [`present`](Self::present), which the renderer's own times leave out.
    fn present_time(&self) -> Span {
        Span::ZERO
    }

    /// The loop's gate, for a device that checks which gate a permit is from.
    fn attach(&mut self, _gate: &Gate) {}

    /// Frees the open frame's slot.
    fn end_submission(&mut self);

    /// Sets the refreshes for which a frame is shown again.
    fn set_repeat_count(&mut self, count: u32);

    /// The present, converted as the frames' times are.
    fn since_epoch(&self) -> Span;

    /// See [`Host::now`](steadyframe_core::Host::now).
    fn now(&self) -> Instant {
        system_clock::now()
    }

    /// See [`Host::now_through_sleep`](steadyframe_core::Host::now_through_sleep).
    fn now_through_sleep(&self) -> Instant {
        system_clock::now_through_sleep()
    }

    /// See [`Host::sleep_until`](steadyframe_core::Host::sleep_until).
    fn sleep_until(&mut self, instant: Instant) {
        system_clock::sleep_until(instant);
    }
}

/// Whether a layer takes frames.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LayerState {
    /// Not now. A layer starts so, and flickers between this and running while the headset comes off.
    Paused,
    /// It does.
    Running,
    /// Never again: the space was closed.
    Invalidated,
}

/// A frame's times, since the compositor's epoch.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Timing {
    /// When the compositor advises reading the head.
    pub input: Span,
    /// When the GPU has to be done.
    pub deadline: Span,
    /// When the frame is shown.
    pub presentation: Span,
    /// What to locate hands for, so that they line up with the camera's picture of them.
    pub trackable_anchor: Span,
}

/// One of the pictures that a frame has to present.
#[derive(Clone, Debug, PartialEq)]
pub struct Drawable {
    /// It is for the headset's displays, and not for a recording.
    pub is_built_in: bool,
    /// The compositor's last word on when it is shown.
    pub presentation: Span,
    /// Left, then right. Xcode's simulator has one.
    pub eyes: ArrayVec<Eye, 2>,
}

/// One view of a drawable.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Eye {
    /// Its place on the headset.
    pub device_from_eye: Matrix,
    /// Its projection, with +X right, +Y up and +Z back.
    pub clip_from_eye: Matrix,
}
