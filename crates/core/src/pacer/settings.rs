//! What a user tells the pacer, and what the pacer says of itself.

use std::fmt;

use crate::Span;

/// When the latch happens: the head pose is read and the frame submitted.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LatchWait {
    /// As late as is safe for the refresh that the pacer has chosen.
    #[default]
    Auto,
    /// At the host's advised input time, whatever the load, and posed for the host's own prediction. This is the
    /// platform's default scheme, in which objects jump when the GPU is late.
    Always,
    /// As soon as the frame is encoded. The head's pose is older, and a frame near a deadline may fall on either side.
    Never,
}

/// The cadence: how many refreshes each frame lasts.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pacing {
    /// One, or up to four when fewer pixels are not enough.
    #[default]
    Auto,
    /// One, even if refreshes are then lost.
    Full,
    /// Two.
    Half,
}

/// What the pacer gives up when the load is uneven.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Prefer {
    /// It adds latency to absorb recurring spikes in the load, and removes it when they stop.
    #[default]
    Smoothness,
    /// It keeps a margin for ordinary noise only, so each spike is a missed frame.
    Latency,
}

/// The pacer's switches. They can change between any two frames.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PacerSettings {
    /// When the head is read.
    pub wait: LatchWait,
    /// How many refreshes a frame gets.
    pub pacing: Pacing,
    /// The lowest dynamic resolution, as a share of the pixels from 0.05 to 1. At 1 the resolution is fixed.
    pub min_pixels: f32,
    /// A frame rate cap. On a fixed refresh, the rate is the next lower whole fraction of the display's.
    pub max_fps: Option<f32>,
    /// Smooth motion or a fresh pose, when the load is too uneven for both.
    pub prefer: Prefer,
}

impl Default for PacerSettings {
    /// Half of the pixels is 71% of each side, about where text starts to blur in a headset.
    fn default() -> Self {
        Self { wait: LatchWait::Auto, pacing: Pacing::Auto, min_pixels: 0.5, max_fps: None, prefer: Prefer::Smoothness }
    }
}

impl PacerSettings {
    pub(super) fn floor(&self) -> f64 {
        if self.min_pixels.is_nan() { 1.0 } else { f64::from(self.min_pixels.clamp(0.05, 1.0)) }
    }

    /// The least time between two frames.
    pub(super) fn least_interval(&self) -> Span {
        self.max_fps.filter(|fps| *fps > 0.0).map_or(Span::ZERO, |fps| Span::from_hz(fps.max(1.0).into()))
    }
}

/// Why the pacer runs as it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reason {
    /// No GPU time has been reported.
    #[default]
    Unmeasured,
    /// The frame fits at the full rate and resolution.
    Fits,
    /// The GPU needs more than a refresh, and fewer pixels or a [`Lever`](crate::Lever) make up for it.
    FewerPixels,
    /// The GPU needs more than a refresh even at the lowest resolution.
    GpuBound,
    /// The loop's thread needs more than a refresh, which fewer pixels would not mend.
    CpuBound,
    /// A higher rate is being tried.
    Trial,
    /// A switch or the frame cap sets the rate.
    Asked,
    /// The runtime has lowered the rate itself.
    RuntimeThrottles,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Unmeasured => "no GPU time has been reported",
            Self::Fits => "the frame fits",
            Self::FewerPixels => "the GPU needs fewer pixels or less detail to hold the rate",
            Self::GpuBound => "the GPU needs more than a refresh at the lowest resolution",
            Self::CpuBound => "the CPU needs more than a refresh",
            Self::Trial => "a higher rate is being tried",
            Self::Asked => "the settings ask for this rate",
            Self::RuntimeThrottles => "the runtime throttles",
        })
    }
}

/// What the pacer is doing, and why.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PacerStatus {
    /// The refreshes per frame: 2 at half rate.
    pub cadence: u32,
    /// How much later than the host's prediction the last frame was posed.
    pub landing: Span,
    /// The share of the pixels.
    pub pixels: f32,
    /// How long before its deadline the last frame was meant to leave the GPU.
    pub margin: Span,
    /// The expected length of the update and the encode.
    pub cpu: Span,
    /// The expected length of the GPU's work.
    pub gpu: Span,
    /// Why the cadence and the pixels are what they are.
    pub reason: Reason,
}

impl fmt::Display for PacerStatus {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { cadence, landing, pixels, margin, cpu, gpu, reason } = self;
        write!(
            f,
            "cadence {cadence}, {:.0}% of the pixels, landing +{landing:.1}, margin {margin:.1}: ",
            pixels * 100.0
        )?;
        write!(f, "{reason} (CPU {cpu:.1}, GPU {gpu:.1})")
    }
}
