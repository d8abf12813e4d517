//! What is known of a runtime that owns the frame wait, as OpenXR's do. They declare no deadline and no shown times.

mod wake;

pub(crate) use wake::{Wake, WakeModel};

use crate::{FrameRecord, Instant, Span};

/// How a runtime chooses the instant at which its wait returns.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum WakeUp {
    /// The pacer finds out from the first wake-ups.
    #[default]
    Unknown,
    /// At the same point of every refresh, with about one period for the frame.
    Fixed,
    /// It measures the app's frames, and wakes the app just early enough for an average one.
    Adaptive {
        /// What it adds to the average, where that is published.
        margin: Option<Span>,
    },
}

/// The facts about a runtime that its calls do not give away.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuntimeTraits {
    /// When its wait returns.
    pub wake_up: WakeUp,
    /// It keeps a finished frame back until the display time that the app names. OpenXR does not require that.
    pub holds_early_frames: bool,
    /// Its average counts even a very long frame in full. WiVRn counts at most three periods for each stage.
    pub averages_long_frames: bool,
}

impl RuntimeTraits {
    /// Nothing is assumed.
    pub const UNKNOWN: Self = Self { wake_up: WakeUp::Unknown, holds_early_frames: false, averages_long_frames: false };
    /// Monado. Its margin is 2 ms (`u_pacing_app.c`), of which its own late wake-ups were measured to use 0.2 ms. The
    /// hold is in `comp_multi_compositor.c`.
    pub const MONADO: Self = Self { averages_long_frames: true, ..Self::monado_with_margin(Span::from_micros(1800)) };
    /// WiVRn is Monado's compositor with a wait of its own, in `app_pacer.cpp`.
    pub const WIVRN: Self = Self::monado_with_margin(Span::from_micros(1500));
    /// SteamVR and Virtual Desktop wake the app a fixed time before each refresh ("running start").
    pub const FIXED_WAKE: Self = Self { wake_up: WakeUp::Fixed, ..Self::UNKNOWN };
    /// Meta's headsets follow the app's frame time ("Phase Sync"). They publish no margin.
    pub const STANDALONE: Self = Self { wake_up: WakeUp::Adaptive { margin: None }, ..Self::UNKNOWN };

    /// The traits of the runtime whose name, as `xrGetInstanceProperties` gives it, is in `text`.
    pub fn by_name(text: &str) -> Self {
        // WiVRn's name mentions Monado too.
        let known = [
            ("WiVRn", Self::WIVRN),
            ("Monado", Self::MONADO),
            ("SteamVR", Self::FIXED_WAKE),
            ("VirtualDesktopXR", Self::FIXED_WAKE),
            // On a PC the same name is Link, whose wake-up is left to be learnt.
            ("Oculus", if cfg!(target_os = "android") { Self::STANDALONE } else { Self::UNKNOWN }),
        ];
        known.into_iter().find(|(name, _)| text.contains(name)).map_or(Self::UNKNOWN, |(_, traits)| traits)
    }

    /// When such a runtime saw the frame finished. One that holds a landed frame also blocks the frame's end, until the
    /// frame before has been shown.
    pub(crate) fn finished_at(&self, record: &FrameRecord) -> Option<Instant> {
        if self.blocks_end(record) { record.gpu_end.max(record.submit) } else { record.ready() }
    }

    pub(crate) fn blocks_end(&self, record: &FrameRecord) -> bool {
        self.holds_early_frames && record.landing > Span::ZERO
    }

    const fn monado_with_margin(margin: Span) -> Self {
        Self { wake_up: WakeUp::Adaptive { margin: Some(margin) }, holds_early_frames: true, ..Self::UNKNOWN }
    }
}

/// A runtime's own counters, such as those of `XR_META_performance_metrics`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RuntimeMetrics {
    /// A count that rises when the compositor has no new frame for a refresh.
    pub dropped_frames: Option<u64>,
    /// The GPU time that the compositor takes in each refresh.
    pub compositor_gpu: Option<Span>,
}
