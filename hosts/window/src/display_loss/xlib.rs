//! Xlib's handlers for a broken connection. They are the process's, so their state is static.
#![allow(unsafe_code)]

use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering};

use winit::raw_window_handle::{HasDisplayHandle, RawDisplayHandle};

type ErrorHandler = Option<unsafe extern "C" fn(display: *mut c_void) -> c_int>;
type ExitHandler = unsafe extern "C" fn(display: *mut c_void, data: *mut c_void);
type SetErrorHandler = unsafe extern "C" fn(ErrorHandler) -> ErrorHandler;
type SetExitHandler = unsafe extern "C" fn(display: *mut c_void, ExitHandler, data: *mut c_void);

static WATCHED: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());
static IS_LOST: AtomicBool = AtomicBool::new(false);
/// It stays in charge of other displays.
static EARLIER_HANDLER: OnceLock<ErrorHandler> = OnceLock::new();

pub fn is_lost() -> bool {
    IS_LOST.load(Ordering::Relaxed)
}

pub fn watch(display: &impl HasDisplayHandle) {
    let Ok(RawDisplayHandle::Xlib(handle)) = display.display_handle().map(|handle| handle.as_raw()) else { return };
    let Some(display) = handle.display else { return };
    // SAFETY: the display's owner keeps this library loaded, the display lives for this call, and the types are those
    // of Xlib.h.
    let installed = unsafe {
        libloading::Library::new("libX11.so.6").and_then(|xlib| {
            let set_exit = xlib.get::<SetExitHandler>(b"XSetIOErrorExitHandler\0")?;
            let set_error = xlib.get::<SetErrorHandler>(b"XSetIOErrorHandler\0")?;
            WATCHED.store(display.as_ptr(), Ordering::Relaxed);
            set_exit(display.as_ptr(), do_not_exit, ptr::null_mut());
            EARLIER_HANDLER.get_or_init(|| set_error(Some(note_loss)));
            Ok(())
        })
    };
    if let Err(error) = installed {
        tracing::debug!("Xlib will end the program if its server goes: {error}");
    }
}

/// Xlib's own handler exits before the exit handler is asked.
unsafe extern "C" fn note_loss(display: *mut c_void) -> c_int {
    if display == WATCHED.load(Ordering::Relaxed) {
        IS_LOST.store(true, Ordering::Relaxed);
        return 0;
    }
    // SAFETY: Xlib would have made this same call.
    EARLIER_HANDLER.get().copied().flatten().map_or(0, |earlier| unsafe { earlier(display) })
}

extern "C" fn do_not_exit(_display: *mut c_void, _data: *mut c_void) {}
