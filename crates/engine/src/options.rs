//! What is settled before a run starts.

use std::path::PathBuf;
use steadyframe_core::{Origin, Span};

use crate::Error;

/// Where an app's frames go.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum HostChoice {
    /// What `STEADYFRAME_HOST` names; else a headset; else a window; else headless.
    #[default]
    Auto,
    /// A headset, through OpenXR.
    OpenXr,
    /// A window.
    Window,
    /// A simulated headset in real time, over the real GPU.
    Headless,
}

/// When a window simulates a headset's head and hands with the keyboard and the mouse. No other host does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Simulator {
    /// Once the user presses F1. Until then the window is a plain one.
    #[default]
    OnF1,
    /// From the start, until the user presses F1.
    On,
    /// Never.
    Off,
}

/// How an app starts and ends. Once it runs, only a change of `duration`, `patience`, `simulator` or
/// `openxr.passthrough` has an effect.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// The name that the runtime and the window show.
    pub name: String,
    /// Where the frames go.
    pub host: HostChoice,
    /// An eye's or the window's width and height. `None` leaves it to the host.
    pub size: Option<[u32; 2]>,
    /// The headless display's refresh rate, or the one to ask a headset for.
    pub hz: Option<f32>,
    /// Where the tracking space has its origin. On a host that knows no floor, `Floor` is 1.6 m below the head's start.
    pub origin: Origin,
    /// When a window simulates a head and hands.
    pub simulator: Simulator,
    /// Show a headset's picture in a window too, where there is a display.
    pub mirror: bool,
    /// End the run so long after its first frame, pauses included. With `None`, `STEADYFRAME_SECONDS` is read.
    pub duration: Option<Span>,
    /// Write a trace of the run to this file. With `None`, `STEADYFRAME_TRACE` is read.
    pub trace: Option<PathBuf>,
    /// How long to try for a new session, runtime or device after a loss.
    pub patience: Span,
    /// The rest of what OpenXR is asked for. The name, size and rate above, and the app's actions, take the place of its own.
    #[cfg(feature = "openxr")]
    pub openxr: steadyframe_openxr::Config,
}

/// A runtime restarts, or a cable is put back, within this time. Longer, and an app whose headset is gone for good looks
/// hung.
const PATIENCE: Span = Span::from_secs(30);

impl Options {
    pub(crate) fn named(name: String) -> Self {
        Self {
            name,
            // An Android headset has no other host.
            host: if cfg!(all(feature = "android", target_os = "android")) {
                HostChoice::OpenXr
            } else {
                HostChoice::Auto
            },
            size: None,
            hz: None,
            origin: Origin::Head,
            simulator: Simulator::OnF1,
            mirror: false,
            duration: None,
            trace: None,
            patience: PATIENCE,
            #[cfg(feature = "openxr")]
            openxr: steadyframe_openxr::Config::default(),
        }
    }

    /// The origin to ask of a headset whose own configuration has `configured`. Either can ask for the floor.
    #[cfg(any(feature = "openxr", all(feature = "visionos", target_os = "visionos")))]
    pub(crate) fn origin_or(&self, configured: Origin) -> Origin {
        if self.origin == Origin::Floor { Origin::Floor } else { configured }
    }

    /// Lets the person who starts an app settle what its code left open.
    pub(crate) fn complete_from_environment(&mut self) -> Result<(), Error> {
        if self.host == HostChoice::Auto {
            let host = variable("STEADYFRAME_HOST", "auto, openxr, window or headless", |word| match word {
                "auto" => Some(HostChoice::Auto),
                "openxr" => Some(HostChoice::OpenXr),
                "window" => Some(HostChoice::Window),
                "headless" => Some(HostChoice::Headless),
                _ => None,
            });
            self.host = host?.unwrap_or_default();
        }
        if self.duration.is_none() {
            self.duration = variable("STEADYFRAME_SECONDS", "a number of seconds above 0", |number| {
                number.parse().ok().filter(|seconds| *seconds > 0.0).map(Span::from_secs_f64)
            })?;
        }
        if self.trace.is_none() {
            self.trace = std::env::var_os("STEADYFRAME_TRACE").filter(|path| !path.is_empty()).map(PathBuf::from);
        }
        Ok(())
    }
}

fn variable<T>(name: &'static str, expected: &'static str, parse: fn(&str) -> Option<T>) -> Result<Option<T>, Error> {
    let Some(value) = std::env::var_os(name).filter(|value| !value.is_empty()) else { return Ok(None) };
    let parsed = parse(&value.to_string_lossy().trim().to_lowercase());
    parsed.map(Some).ok_or(Error::Variable { name, value, expected })
}
