//! macOS, iOS and tvOS: a display link's target times, Metal's presented times, and the app's state.

mod layer;
mod link;
#[cfg(not(target_os = "macos"))]
mod notifications;

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::{Mutex, MutexGuard, PoisonError};

use objc2::rc::Retained;
use objc2::runtime::NSObject;
use objc2::{MainThreadMarker, msg_send};
use objc2_quartz_core::{CACurrentMediaTime, CALayer};
use steadyframe_core::{Instant, Span};

use self::layer::TimedLayer;
use self::link::Link;
use super::{Cause, Signal, Source};
use crate::clock_offset;

pub struct Apple {
    /// `None` before macOS 14. Presented times then give the grid.
    link: Option<Link>,
    root: Retained<CALayer>,
    layer: Option<Retained<TimedLayer>>,
    #[cfg(not(target_os = "macos"))]
    notifications: notifications::Notifications,
}

// SAFETY: off the main thread, these objects are only released, or taken off their run loop or notification centre,
// which Apple allows from any thread. All that the callbacks share is behind locks.
unsafe impl Send for Apple {}

impl Apple {
    /// # Safety
    ///
    /// `view` has to be a live `NSView` or `UIView`.
    pub unsafe fn open(view: NonNull<c_void>) -> Result<Self, Cause> {
        let main = MainThreadMarker::new().ok_or("a view can be reached only from the main thread")?;
        // SAFETY: either class is an `NSObject`.
        let view: &NSObject = unsafe { view.cast().as_ref() };
        #[cfg(target_os = "macos")]
        // SAFETY: `NSView` has this property.
        let () = unsafe { msg_send![view, setWantsLayer: true] };
        // SAFETY: either class has this property.
        let root: Option<Retained<CALayer>> = unsafe { msg_send![view, layer] };
        Ok(Self {
            link: Link::start(view, main),
            root: root.ok_or("the view has no layer")?,
            layer: None,
            #[cfg(not(target_os = "macos"))]
            notifications: notifications::Notifications::observe(main),
        })
    }
}

impl Source for Apple {
    fn poll(&mut self, hear: &mut dyn FnMut(Signal)) -> Result<(), Cause> {
        if let Some(target) = self.link.as_ref().and_then(Link::take_target) {
            hear(target);
        }
        if let Some(layer) = &self.layer {
            if let Some(main) = MainThreadMarker::new() {
                layer.fill(&self.root, main);
            }
            layer.drain(hear);
        }
        Ok(())
    }

    fn before_present(&mut self, frame: u64) {
        if let Some(layer) = &self.layer {
            layer.name_latest(frame);
        }
    }

    #[cfg(not(target_os = "macos"))]
    fn lifecycle(&self) -> steadyframe_core::Lifecycle {
        self.notifications.state().lifecycle()
    }

    #[cfg(not(target_os = "macos"))]
    fn app_state(&self) -> Option<&steadyframe_core::AppState> {
        Some(self.notifications.state())
    }

    fn metal_layer(&mut self) -> Option<NonNull<c_void>> {
        let main = MainThreadMarker::new()?;
        let layer = self.layer.get_or_insert_with(|| TimedLayer::inside(&self.root, main));
        Some(NonNull::from(&**layer).cast())
    }

    fn reports_shown(&self) -> bool {
        self.layer.is_some()
    }
}

impl Drop for Apple {
    fn drop(&mut self) {
        if let Some(layer) = self.layer.as_ref().filter(|_| MainThreadMarker::new().is_some()) {
            layer.removeFromSuperlayer();
        }
    }
}

/// Both clocks should be Mach absolute time. Apple does not promise that, so the offset is measured.
fn from_media_time(seconds: f64) -> Instant {
    let instant = |seconds| Instant::ZERO + Span::from_secs_f64(seconds);
    instant(seconds) + clock_offset(|| instant(CACurrentMediaTime()))
}

// A panic must not cross into the system's callbacks, and none can leave these values half-changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
