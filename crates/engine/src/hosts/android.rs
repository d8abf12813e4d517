//! The app on Quest, Pico and Android XR. Type-checked only.

use std::sync::{Mutex, PoisonError};

use steadyframe_openxr::android_activity::AndroidApp;

use crate::{App, Result};

/// A process has one activity at a time. It is kept here so that `App::new` needs no argument for it.
static ACTIVITY: Mutex<Option<AndroidApp>> = Mutex::new(None);

/// For [`android_main!`](crate::android_main).
#[doc(hidden)]
pub fn enter_activity<T>(activity: AndroidApp, run: impl FnOnce() -> Result<T>) {
    let set = |activity| *ACTIVITY.lock().unwrap_or_else(PoisonError::into_inner) = activity;
    // Standard error goes to logcat.
    drop(tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).try_init());
    set(Some(activity));
    let outcome = run();
    set(None);
    if let Err(error) = outcome {
        eprintln!("Error: {error:?}");
    }
}

/// The activity that the app was started in.
pub fn activity() -> Option<AndroidApp> {
    ACTIVITY.lock().unwrap_or_else(PoisonError::into_inner).clone()
}

impl App {
    /// Android ends an app that leaves its events unread, so they are read while there is no host to do it.
    pub(crate) fn drain_activity_events(&self) {
        if self
            .options
            .openxr
            .activity
            .clone()
            .or_else(activity)
            .as_ref()
            .is_some_and(steadyframe_openxr::drain_activity_events)
        {
            self.stop.request();
        }
    }
}
