//! The window systems. Each translates its platform's calls into [`Signal`]s and decides nothing.

#![allow(unsafe_code)]

#[cfg(any(target_os = "macos", target_os = "ios", target_os = "tvos"))]
mod apple;
#[cfg(windows)]
mod dwm;
#[cfg(target_os = "linux")]
mod wayland;
#[cfg(target_os = "linux")]
mod x11;

use std::ffi::c_void;
use std::ptr::NonNull;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle, RawWindowHandle};
use steadyframe_core::{AppState, Instant, Lifecycle, Shown, Span};

/// Something that a window system has said, with its times on our clock.
#[derive(Clone, Copy, Debug)]
#[allow(dead_code, reason = "no platform sends them all")]
pub enum Signal {
    /// The display's period, or that it has no constant one.
    Period(Option<Span>),
    /// The display's refresh number `count`. The compositor holds each frame for `held` refreshes more.
    Refresh { at: Instant, count: u64, held: u32 },
    /// The refreshes that were counted so far may not be those of the window's monitor.
    CounterLost,
    /// A display link's target time.
    Target { at: Instant, period: Span, heard: Instant },
    /// A frame's fate, and the number of its refresh.
    Shown { shown: Shown, count: Option<u64> },
    /// The compositor has taken a frame and wants the next.
    Answered,
}

/// Why a window system gives no timing. It is only ever logged.
pub type Cause = Box<dyn std::error::Error>;

pub trait Source: Send {
    /// Passes on all that has come in. It never blocks.
    fn poll(&mut self, hear: &mut dyn FnMut(Signal)) -> Result<(), Cause>;

    /// The next present is this frame's.
    fn before_present(&mut self, _frame: u64) {}

    /// Whether the window is seen and the app may use the GPU, as far as the system says so here.
    fn lifecycle(&self) -> Lifecycle {
        Lifecycle::Active
    }

    /// The app's state, on a system that forbids GPU work in the background.
    fn app_state(&self) -> Option<&AppState> {
        None
    }

    /// A `CAMetalLayer` in the window that reports its presents.
    fn metal_layer(&mut self) -> Option<NonNull<c_void>> {
        None
    }

    /// Whether each present is followed by a [`Signal::Shown`].
    fn reports_shown(&self) -> bool {
        false
    }

    /// Whether each present is followed by a [`Signal::Answered`] for as long as the window is seen.
    fn answers_presents(&self) -> bool {
        false
    }
}

/// # Safety
///
/// `window` has to outlive the source.
pub unsafe fn open(window: &(impl HasWindowHandle + HasDisplayHandle)) -> Result<Box<dyn Source>, Cause> {
    let display = window.display_handle().map_err(|error| error.to_string())?.as_raw();
    let window = window.window_handle().map_err(|error| error.to_string())?.as_raw();
    match (display, window) {
        #[cfg(target_os = "linux")]
        (raw_window_handle::RawDisplayHandle::Wayland(display), RawWindowHandle::Wayland(window)) => {
            // SAFETY: the handles are valid while the window lives, which the caller sees to.
            Ok(Box::new(unsafe { wayland::Wayland::open(display, window) }?))
        }
        #[cfg(target_os = "linux")]
        (_, RawWindowHandle::Xlib(window)) => Ok(Box::new(x11::X11::open(window.window.try_into()?)?)),
        #[cfg(target_os = "linux")]
        (_, RawWindowHandle::Xcb(window)) => Ok(Box::new(x11::X11::open(window.window.get())?)),
        #[cfg(windows)]
        (_, RawWindowHandle::Win32(_)) => Ok(Box::new(dwm::Dwm::open()?)),
        #[cfg(target_os = "macos")]
        // SAFETY: the view is valid while the window lives.
        (_, RawWindowHandle::AppKit(window)) => Ok(Box::new(unsafe { apple::Apple::open(window.ns_view) }?)),
        #[cfg(any(target_os = "ios", target_os = "tvos"))]
        // SAFETY: the view is valid while the window lives.
        (_, RawWindowHandle::UiKit(window)) => Ok(Box::new(unsafe { apple::Apple::open(window.ui_view) }?)),
        (_, RawWindowHandle::AndroidNdk(_)) => Err("pass Choreographer's times to `Vsync::set_target`".into()),
        _ => Err("this window system gives no timing".into()),
    }
}
