//! When a window's next frame will be shown, and when the last ones were, from a raw window handle.
//!
//! A [`Vsync`] listens to the window system and never blocks. It needs no winit and no graphics API. It uses the
//! first of these sources that is available:
//!
//! 1. a display link's target time, its own on Apple's platforms or [the app's](Vsync::set_target);
//! 2. presented times, from Wayland's `wp_presentation`;
//! 3. the refreshes that X11's Present extension or Windows' compositor counts;
//! 4. an estimate one period ahead, which a [`FrameClock`](steadyframe_core::FrameClock) locks to the grid.
//!
//! ```
//! use steadyframe_core::{Span, Take, system_clock};
//! use steadyframe_vsync::Vsync;
//!
//! // With a window, this is `Vsync::new(window)`.
//! let mut vsync = Vsync::detached();
//! vsync.set_monitor_period(Some(Span::from_hz(144.0)));
//! let mut frame = 0;
//! while frame < 3 {
//!     match vsync.take(system_clock::now()) {
//!         Take::Frame(offer) => {
//!             frame += 1;
//!             println!("pose and draw for {:?}", offer.predicted);
//!             vsync.before_present(frame);
//!             // Present here.
//!         }
//!         Take::NotBefore(instant) | Take::Busy(instant) => system_clock::sleep_until(instant),
//!         Take::Cancelled => {}
//!     }
//!     while let Some(shown) = vsync.next_shown() {
//!         println!("frame {} was shown at {:?}", shown.frame, shown.at);
//!     }
//! }
//! ```

mod fates;
mod foreign_clock;
mod platform;
mod predictor;
mod silence;

use std::ffi::c_void;
use std::ptr::NonNull;

use raw_window_handle::{HasDisplayHandle, HasWindowHandle};
use steadyframe_core::{Gate, Instant, Lifecycle, Offer, Shown, ShownTimes, Span, Take, system_clock};

pub use crate::foreign_clock::clock_offset;

use crate::fates::Fates;
use crate::platform::{Signal, Source};
use crate::predictor::Predictor;
use crate::silence::Silence;

/// One window's timing. All instants are on the timeline of [`system_clock::now`].
#[derive(Default)]
pub struct Vsync {
    // The source uses the window's handles, so it is declared, and dropped, first.
    source: Option<Box<dyn Source>>,
    _window: Option<Box<dyn Send>>,
    predictor: Predictor,
    fates: Fates,
    silence: Silence,
    app_reports_shown: bool,
}

impl Vsync {
    /// Listens to `window`, and keeps it alive. Call it on the thread of the window's event loop.
    ///
    /// Where the window system has no timing to give, the log says why and times are estimated.
    pub fn new<W: HasWindowHandle + HasDisplayHandle + Send + 'static>(window: W) -> Self {
        let window = Box::new(window);
        #[allow(unsafe_code)]
        // SAFETY: the window is kept, in place, until the source has been dropped.
        let source = unsafe { platform::open(&*window) };
        let source = source.inspect_err(|cause| tracing::warn!("the window's frame times are estimated: {cause}"));
        Self { source: source.ok(), _window: Some(window), ..Self::default() }
    }

    /// A `Vsync` with no window: it uses the times that the app gives it, or else estimates.
    pub fn detached() -> Self {
        Self::default()
    }

    /// Says which period the window's monitor declares. Call it at the start, and when the window is on another monitor.
    pub fn set_monitor_period(&mut self, period: Option<Span>) {
        self.predictor.set_monitor(period);
    }

    /// Declares that the display refreshes when a frame is ready. Of the window systems, only Wayland says so itself.
    pub fn set_variable_refresh(&mut self, variable: bool) {
        self.predictor.set_variable(variable);
    }

    /// Passes on, from the callback of the app's own display link, when the next frame will be shown.
    /// [`clock_offset`] converts the link's time.
    pub fn set_target(&mut self, target: Instant, period: Span) {
        self.predictor.target(target, period, system_clock::now());
    }

    /// Declares, before the first frame, that the app will [report](Self::report_shown) what became of each.
    pub fn expect_shown_reports(&mut self) {
        self.app_reports_shown = true;
    }

    /// Passes on a presented time that the app has from its graphics API.
    pub fn report_shown(&mut self, shown: Shown) {
        let signal = Signal::Shown { shown, count: None };
        hear(signal, system_clock::now(), &mut self.predictor, &mut self.fates, &mut self.silence);
    }

    /// A frame for the first refresh that one taken `now` could reach, or, if the last frame had that refresh, the
    /// instant to ask again.
    pub fn take(&mut self, now: Instant) -> Take {
        self.listen(now);
        self.predictor.take(now)
    }

    /// The times of a frame that starts `now`, for an engine that paces itself. Two frames may get the same refresh.
    pub fn predict(&mut self, now: Instant) -> Offer {
        self.listen(now);
        self.predictor.offer(now)
    }

    /// Call this right before each present, with a frame number that rises.
    pub fn before_present(&mut self, frame: u64) {
        if self.shown_times() == ShownTimes::Reported {
            self.fates.expect(frame, system_clock::now());
        }
        if let Some(source) = &mut self.source {
            source.before_present(frame);
            if source.answers_presents() {
                self.silence.ask();
            }
        }
    }

    /// Whether [`next_shown`](Self::next_shown) gives anything.
    pub fn shown_times(&self) -> ShownTimes {
        let reported = self.app_reports_shown || self.source.as_ref().is_some_and(|source| source.reports_shown());
        if reported { ShownTimes::Reported } else { ShownTimes::Unknown }
    }

    /// The next presented frame that is known to have been shown or dropped, oldest first.
    pub fn next_shown(&mut self) -> Option<Shown> {
        self.fates.pop()
    }

    /// The app's state, as far as the window system tells it here and not through the window's events.
    ///
    /// On iOS and tvOS it follows `UIApplication`. On Wayland a window is hidden once the compositor has stopped asking
    /// for frames, and on X11 while it is unmapped. Elsewhere it is always active.
    pub fn lifecycle(&mut self, now: Instant) -> Lifecycle {
        self.listen(now);
        match &self.source {
            Some(_) if self.silence.is_long(now) => Lifecycle::Hidden,
            Some(source) => source.lifecycle(),
            None => Lifecycle::Active,
        }
    }

    /// On iOS and tvOS, closes `gate` inside the notification that the app resigns, and opens it when the app is active
    /// again. Other systems allow GPU work at all times, so there the gate is left alone.
    pub fn guard(&mut self, gate: &Gate) {
        if let Some(app) = self.source.as_ref().and_then(|source| source.app_state()) {
            app.keep(gate.clone());
        }
    }

    /// On iOS and tvOS, names the call that blocks until all submitted GPU work is scheduled. It runs as the app enters
    /// the background, where Metal refuses the rest.
    pub fn schedule_with(&mut self, schedule: impl Fn() + Send + Sync + 'static) {
        if let Some(app) = self.source.as_ref().and_then(|source| source.app_state()) {
            app.schedule_with(schedule);
        }
    }

    /// On Apple's platforms, a `CAMetalLayer` that fills the window. Draw into it, and frames have presented times.
    ///
    /// Ask for it on the main thread, before the first frame. It is in the window for as long as this `Vsync` lives.
    pub fn metal_layer(&mut self) -> Option<NonNull<c_void>> {
        self.source.as_mut()?.metal_layer()
    }

    /// Treats a hidden window as visible again. Call it on a resize: a compositor may wait for a frame of the new size.
    pub fn assume_visible(&mut self) {
        self.silence = Silence::default();
    }

    /// The refresh period that the window system or the monitor declares.
    pub fn declared_period(&self) -> Option<Span> {
        self.predictor.declared()
    }

    fn listen(&mut self, now: Instant) {
        let Self { source: Some(source), predictor, fates, silence, .. } = self else { return };
        if let Err(cause) = source.poll(&mut |signal| hear(signal, now, predictor, fates, silence)) {
            tracing::warn!("the window's frame times are estimated from now on: {cause}");
            (self.source, self.silence) = (None, Silence::default());
            self.predictor.forget();
        }
    }
}

fn hear(signal: Signal, now: Instant, predictor: &mut Predictor, fates: &mut Fates, silence: &mut Silence) {
    match signal {
        Signal::Period(period) => predictor.declare(period),
        Signal::Refresh { at, count, held } => predictor.refresh(at, count, held, now),
        Signal::CounterLost => predictor.forget_counter(),
        Signal::Target { at, period, heard } => predictor.target(at, period, heard),
        Signal::Shown { shown, count } => {
            if let Some(at) = fates.decide(shown, now) {
                predictor.presented(at, count);
            }
        }
        Signal::Answered => silence.answer(now),
    }
}

impl std::fmt::Debug for Vsync {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Vsync").field("predictor", &self.predictor).finish_non_exhaustive()
    }
}
