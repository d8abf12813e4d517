//! The seam in front of the runtime: a method for each call that a running host makes, and no decisions.
//!
//! All logic sits above it, so that tests can put a scripted runtime underneath.

use openxr::{FrameState, Result, SessionState, Time};
use steadyframe_core::{Input, Instant, Pose, Pulse, RuntimeMetrics, Side, Span, Views, system_clock};

use crate::Anchor;

pub trait Runtime {
    fn poll_event(&mut self) -> Result<Option<Notice>>;
    fn begin_session(&mut self) -> Result<()>;
    fn end_session(&mut self) -> Result<()>;
    fn request_exit(&mut self) -> Result<()>;

    fn wait_frame(&mut self) -> Result<FrameState>;
    fn begin_frame(&mut self) -> Result<()>;
    fn end_frame(&mut self, time: Time, layer: Option<&Layer>) -> Result<()>;

    fn acquire_image(&mut self, chain: Chain) -> Result<u32>;
    /// Whether the image became ready in time.
    fn wait_image(&mut self, chain: Chain, timeout: Span) -> Result<bool>;
    fn release_image(&mut self, chain: Chain) -> Result<()>;

    /// `None` unless both the position and the orientation are valid.
    fn locate_views(&mut self, time: Time) -> Result<Option<Views>>;
    /// Synchronises the actions, and gives all but the poses.
    fn read_controls(&mut self) -> Result<Controls>;
    /// Fills in the poses and the joints.
    fn locate_hands(&mut self, time: Time, input: &mut Input) -> Result<()>;
    /// Starts a pulse at `at`, on our clock, unless the focus is lost before then. It does not block.
    fn pulse(&mut self, side: Side, pulse: Pulse, at: Instant);

    /// In the head's space, if the eyes are tracked now.
    fn locate_gaze(&mut self, time: Time) -> Option<[f32; 3]>;

    /// Says whether the room is shown now.
    fn set_passthrough(&mut self, is_wanted: bool) -> bool;
    /// `ERROR_FEATURE_UNSUPPORTED` if the runtime has no anchors.
    fn create_anchor(&mut self, anchor: Anchor, pose: Pose, time: Time) -> Result<()>;
    fn locate_anchor(&mut self, anchor: Anchor, time: Time) -> Option<Pose>;
    fn destroy_anchor(&mut self, anchor: Anchor);

    /// In hertz, if the runtime says.
    fn refresh_rate(&mut self) -> Option<f32>;
    /// Empty if the runtime does not say.
    fn hidden_triangles(&mut self, eye: u32) -> Vec<[[f32; 2]; 3]>;

    /// Its own performance counters, if it has any.
    fn metrics(&mut self) -> Option<RuntimeMetrics>;

    /// The runtime's clock less ours, if it can convert between them.
    fn clock_lead(&mut self) -> Option<Span>;
    /// The runtime's clock, if it can be read.
    fn time_now(&mut self) -> Option<Time>;

    fn now(&self) -> Instant {
        system_clock::now()
    }

    fn sleep_until(&mut self, instant: Instant) {
        system_clock::sleep_until(instant);
    }
}

/// What one `xrSyncActions` gives.
#[derive(Clone, Debug, Default)]
pub struct Controls {
    /// With no poses.
    pub hands: Input,
    /// The app's own. `None` where one is not bound.
    pub actions: Vec<Option<[f32; 2]>>,
    /// The call found the focus gone. It can know that a frame before the event is read.
    pub lacks_focus: bool,
}

/// An event that concerns the host.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Notice {
    State(SessionState),
    InstanceLossPending,
    /// The origin of our space moves at that time.
    Recentre(Time),
    RefreshRate(f32),
    MaskChanged,
    Worn(bool),
    /// Android has started or stopped the activity.
    ActivityShown(bool),
    ActivityDestroyed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Chain {
    Color,
    Depth,
    Motion,
    MotionDepth,
    /// A quad layer's, in the order in which they were made.
    #[cfg_attr(not(feature = "wgpu"), allow(dead_code))]
    Quad(usize),
}

/// A projection layer over the images that were released last.
#[derive(Clone, Debug, PartialEq)]
pub struct Layer {
    pub views: Views,
    /// The sub-image, from the top left corner.
    pub size: [u32; 2],
    /// The layers under it, the lowest first.
    pub quads: Vec<Quad>,
    pub motion: Option<Motion>,
}

/// Says that the motion images that were released last belong to the layer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Motion {
    /// See [`VulkanHost::move_space`](crate::VulkanHost::move_space).
    pub space_delta: Option<Pose>,
}

/// A quad layer over the image that its swapchain released last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Quad {
    /// The index of a [`Chain::Quad`].
    pub chain: usize,
    /// The sub-image, from the top left corner.
    pub pixels: [u32; 2],
    pub pose: Pose,
    /// In metres.
    pub size: [f32; 2],
}
