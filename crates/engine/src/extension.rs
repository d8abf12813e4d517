//! The one way into the loop. Every callback is an extension with one method.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use steadyframe_core::{Event, FrameRecord, FrameTime};

use crate::{App, Error, FixedTime, LateInput, Result};

/// A part of an app that keeps state between its callbacks. The methods are in the order in which they are called;
/// within each, extensions run in the order in which they were added.
#[allow(unused_variables, reason = "the names are for those who implement it")]
pub trait Extension: 'static {
    /// Once, when the app has a host. What it adds to the scene at the start of the run is in the first frame.
    fn start(&mut self, app: &mut App) -> Result {
        Ok(())
    }

    /// In each frame, with the input read and nothing posed yet.
    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        Ok(())
    }

    /// For each fixed step that the frame needs, which may be none.
    fn fixed_step(&mut self, app: &mut App, step: FixedTime) -> Result {
        Ok(())
    }

    /// In each frame, after tracks, paths and clips are posed, so that it can read them and have the last word.
    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        Ok(())
    }

    /// In each frame, after all updates and before the encode, with the scene updated. Gather what the frame draws here.
    /// An extension that an update adds gets this call in the same frame.
    fn after_update(&mut self, app: &mut App, time: FrameTime) -> Result {
        Ok(())
    }

    /// In each drawn frame, after the wait, with the head and the hands located again. What is held or attached to a hand
    /// has moved already, and no pass has written its buffers yet. Keep it short: the GPU waits for it.
    fn late(&mut self, late: &mut LateInput<'_>) {}

    /// When the system's menu takes the input, or gives it back. Frames may go on meanwhile, with every button up.
    fn focus(&mut self, app: &mut App, has_focus: bool) -> Result {
        Ok(())
    }

    /// Between frames, once for each change of the lifecycle, the origin or the refresh rate.
    fn event(&mut self, app: &mut App, event: Event) -> Result {
        Ok(())
    }

    /// Between frames, once for each frame that was taken, when all its times are known.
    fn record(&mut self, app: &mut App, record: &FrameRecord) -> Result {
        Ok(())
    }

    /// Once, when the run ends with no error: after the last record, and before the host goes.
    fn finish(&mut self, app: &mut App) -> Result {
        Ok(())
    }

    /// When the run ends with an error: after the last record, and before the host goes, unless it is lost.
    fn failed(&mut self, app: &mut App, error: &Error) {}
}

/// Cancels a callback or an extension, from any thread. Dropping it cancels nothing.
#[derive(Clone, Debug, Default)]
pub struct Subscription(Arc<AtomicBool>);

impl Subscription {
    /// It is not called again, not even in this frame.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it has been cancelled.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

pub(crate) struct Subscribed {
    pub subscription: Subscription,
    pub has_started: bool,
    pub callee: Box<dyn Extension>,
}

impl App {
    /// Adds an extension, before the run or during it. One that a callback adds is first called in the next round.
    pub fn add_extension(&mut self, extension: impl Extension) -> Subscription {
        self.subscribe(Subscription::default(), extension)
    }

    pub(crate) fn subscribe(&mut self, subscription: Subscription, extension: impl Extension) -> Subscription {
        let callee = Box::new(extension);
        self.extensions.push(Subscribed { subscription: subscription.clone(), has_started: false, callee });
        subscription
    }

    /// Calls every extension, and starts those that are new.
    pub(crate) fn call(&mut self, mut call: impl FnMut(&mut dyn Extension, &mut Self) -> Result) -> Result<(), Error> {
        let was_busy = self.is_busy.swap(true, Ordering::Relaxed);
        let mut extensions = std::mem::take(&mut self.extensions);
        let outcome = extensions.iter_mut().try_for_each(|entry| {
            if !entry.subscription.is_cancelled() && !std::mem::replace(&mut entry.has_started, true) {
                entry.callee.start(self)?;
            }
            if entry.subscription.is_cancelled() { Ok(()) } else { call(&mut *entry.callee, self) }
        });
        extensions.append(&mut self.extensions);
        extensions.retain(|entry| !entry.subscription.is_cancelled());
        self.extensions = extensions;
        self.is_busy.store(was_busy, Ordering::Relaxed);
        outcome.map_err(Error::Callback)
    }

    /// Tells the extensions that have started. No other is started for this.
    pub(crate) fn report_failure(&mut self, error: &Error) {
        self.extensions.retain(|entry| entry.has_started);
        let told = self.call(|extension, app| {
            extension.failed(app, error);
            Ok(())
        });
        debug_assert!(told.is_ok(), "only a start can fail");
    }
}
