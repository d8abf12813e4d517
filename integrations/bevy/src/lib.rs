//! A Bevy plug-in that makes time follow the instant at which each frame is shown.
//!
//! Bevy's `Time::delta` is the time between updates, which jitters by a millisecond or more while the display does not.
//! With [`SteadyframePlugin`], `Time`, `Time<Virtual>`, fixed steps and animations advance by the time between shown
//! frames, and stand still while the app is hidden. `Time<Real>` stays wall-clock time.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use bevy_steadyframe::{FrameTime, SteadyframePlugin};
//!
//! App::new().add_plugins((DefaultPlugins, SteadyframePlugin::default())).add_systems(Update, watch).run();
//!
//! fn watch(frame: Res<FrameTime>) {
//!     if frame.skipped > 0 {
//!         info!("{} refreshes of {} were lost", frame.skipped, frame.period);
//!     }
//! }
//! ```
//!
//! The `openxr` feature takes the display times of a bevy_mod_openxr session, and paces its frames.

mod clock;
mod journal;
#[cfg(feature = "openxr")]
mod openxr;
#[cfg(feature = "openxr")]
mod pacing;
mod queue;
mod render;
mod window;

use std::path::PathBuf;

use bevy::prelude::*;
use bevy::time::{TimeSystems, time_system};
pub use steadyframe_core::{Instant, LatchWait, PoseClock, Prefer, Span, TimeSource};

/// Add it after `DefaultPlugins`, or after bevy_mod_openxr's `add_xr_plugins`.
#[derive(Clone, Debug, Default)]
pub struct SteadyframePlugin {
    /// A file to write a row for each frame to, for `steadyframe report` and `steadyframe replay`.
    pub trace: Option<PathBuf>,
}

/// When the frame that is being updated will be shown. It is set in `First`, in `TimeSystems`.
///
/// Its `delta` and `game_time` know nothing of `Time<Virtual>`'s pause, speed and longest delta. In an OpenXR session,
/// its `presentation` is the `XrTime` that the frame is submitted for.
#[derive(Resource, Clone, Copy, Debug, Default, Deref)]
pub struct FrameTime(steadyframe_core::FrameTime);

/// The totals so far, with the count of `missed` frames. They trail the frame that is being updated by 16 frames.
#[derive(Resource, Clone, Debug, Default, Deref)]
pub struct FrameStats(steadyframe_core::Stats);

/// The plug-in's switches. They can change between any two frames.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct SteadyframeSettings {
    /// With [`PoseClock::Wall`], Bevy's time is left as it is and still traced, to show the difference.
    pub clock: PoseClock,
    /// The window's display refreshes when a frame is ready. Of the window systems, only Wayland says so itself.
    pub variable_refresh: bool,
    /// In an OpenXR session, [`LatchWait::Always`] turns the pacer's waits and landings off.
    pub wait: LatchWait,
    /// In an OpenXR session, whether the pacer adds latency for recurring spikes.
    pub prefer: Prefer,
}

/// The steps of a frame's timing, ahead of Bevy's own `time_system`.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Timing {
    Headset,
    Window,
}

impl Plugin for SteadyframePlugin {
    fn build(&self, app: &mut App) {
        let steps = (Timing::Headset, Timing::Window);
        app.init_resource::<FrameTime>()
            .init_resource::<FrameStats>()
            .init_resource::<SteadyframeSettings>()
            .init_resource::<clock::Clock>()
            .init_resource::<window::WindowTiming>()
            .insert_resource(journal::Journal::open(self.trace.as_deref()))
            .configure_sets(First, steps.chain().in_set(TimeSystems).before(time_system))
            .add_systems(First, window::offer_frame.in_set(Timing::Window))
            .add_systems(First, clock::remember_time.in_set(TimeSystems).before(time_system))
            .add_systems(First, clock::step_time.in_set(TimeSystems).after(time_system))
            .add_systems(Last, journal::end_update);
        #[cfg(feature = "openxr")]
        app.add_systems(First, openxr::offer_frame.in_set(Timing::Headset))
            .add_systems(First, openxr::set_display_time.in_set(TimeSystems).after(clock::step_time));
    }

    // By now every other plug-in has been built, in whichever order they were added.
    fn finish(&self, app: &mut App) {
        render::watch_presents(app);
        #[cfg(feature = "openxr")]
        openxr::finish(app);
    }
}
