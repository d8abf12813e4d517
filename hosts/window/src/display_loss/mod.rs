//! Turns a dead display server or a destroyed window into [`HostError::Lost`].
//!
//! Left alone, Xlib exits the process when its server goes, and winit panics when a request about a window fails.
//!
//! ```no_run
//! # fn run(app: &mut impl winit::application::ApplicationHandler) -> Result<(), Box<dyn std::error::Error>> {
//! use steadyframe_window::display_loss;
//!
//! let events = winit::event_loop::EventLoop::new()?;
//! display_loss::watch(&events);
//! display_loss::catch(|| events.run_app(app))??;
//! # Ok(())
//! # }
//! ```

#[cfg(target_os = "linux")]
mod xlib;

use std::cell::Cell;
use std::panic::{self, AssertUnwindSafe, PanicHookInfo};
use std::path::Path;
use std::sync::Once;

use steadyframe_core::HostError;
use winit::raw_window_handle::HasDisplayHandle;

/// Where a thread stands with [`catch`]. The panic hook has nothing else to go by.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Catching {
    No,
    Yes,
    WinitPanicked,
}

thread_local! {
    #[cfg_attr(target_os = "android", allow(clippy::missing_const_for_thread_local, reason = "it is const already"))]
    static CATCHING: Cell<Catching> = const { Cell::new(Catching::No) };
}

/// Keeps Xlib from exiting the process when this display's server goes. Hosts and mirrors are then lost.
///
/// It needs libX11 1.7, and does nothing on other window systems.
pub fn watch(display: &impl HasDisplayHandle) {
    #[cfg(target_os = "linux")]
    xlib::watch(display);
    #[cfg(not(target_os = "linux"))]
    let _ = display;
}

/// The loss, if the server of the [watched](watch) display has gone.
pub fn check() -> Result<(), HostError> {
    #[cfg(target_os = "linux")]
    if xlib::is_lost() {
        return Err(HostError::Lost("the X server has gone".into()));
    }
    Ok(())
}

/// The error for a window that was destroyed from outside.
pub fn destroyed() -> HostError {
    HostError::Lost("the window was destroyed".into())
}

/// Runs `call`, and gives a panic inside winit's X11 or Wayland code as a loss. Any other panic is printed and unwinds as usual.
///
/// It adds to the process's panic hook, and cannot help a build with `panic = "abort"`.
pub fn catch<T>(call: impl FnOnce() -> T) -> Result<T, HostError> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            if CATCHING.get() != Catching::No && is_winits(panic) {
                CATCHING.set(Catching::WinitPanicked);
            } else {
                usual(panic);
            }
        }));
    });
    let outer = CATCHING.replace(Catching::Yes);
    let outcome = panic::catch_unwind(AssertUnwindSafe(call));
    match (outcome, CATCHING.replace(outer)) {
        (Ok(value), _) => Ok(value),
        (Err(panic), Catching::WinitPanicked) => {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            tracing::debug!("winit gave up: {}", text.unwrap_or_default());
            check().and(Err(HostError::Lost("the window or its display server has gone".into())))
        }
        (Err(panic), _) => panic::resume_unwind(panic),
    }
}

/// Whether it comes from winit's X11 or Wayland backend, wherever cargo keeps the crate.
fn is_winits(panic: &PanicHookInfo<'_>) -> bool {
    let folders = || panic.location().into_iter().flat_map(|place| Path::new(place.file()).iter());
    folders().any(|name| name.to_string_lossy().starts_with("winit"))
        && folders().any(|name| name == "x11" || name == "wayland")
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_panic_of_the_apps_own_is_not_taken_for_a_loss() {
        let panic = std::panic::catch_unwind(|| super::catch(|| panic!("the app's own"))).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"the app's own"));
    }
}
