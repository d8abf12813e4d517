//! A window's swapchain and timing: whether it is seen, when it wants an image, and the present. The host and the mirror
//! are both built on it.

use std::sync::Arc;

use steadyframe_core::{HostError, Instant, Lifecycle, Permit, Span, Take};
use steadyframe_vsync::Vsync;
use winit::event::WindowEvent;

use crate::pane::{Monitor, Pane};
use crate::{Readiness, Swapchain, display_loss};

/// How often the window is asked for what no event tells: a monitor's new mode, and on some systems a minimise. Each
/// look can be a round trip to the display server; longer, and game time runs on in a minimised window.
const LOOK_EVERY: Span = Span::from_millis(500);
/// A wait for an image is polled at an eighth of its length so far, within these bounds. The lower one is the jitter
/// that it adds to an estimated time; the upper one keeps a covered window from spinning.
const SOONEST_RETRY: Span = Span::from_micros(500);
const LATEST_RETRY: Span = Span::from_millis(50);

pub struct Presenter<S> {
    pub swapchain: S,
    pub vsync: Vsync,
    pane: Arc<dyn Pane>,
    size: [u32; 2],
    monitor: Option<Monitor>,
    next_look: Instant,
    waiting_since: Option<Instant>,
    minimised: bool,
    occluded: bool,
    suspended: bool,
    end: Option<End>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    /// The user has asked to close the window.
    Closed,
    /// It is gone, and nobody asked.
    Destroyed,
}

impl<S: Swapchain> Presenter<S> {
    pub fn new(vsync: Vsync, pane: Arc<dyn Pane>, swapchain: S) -> Self {
        let mut presenter = Self {
            swapchain,
            vsync,
            pane,
            size: [0; 2],
            monitor: None,
            next_look: Instant::ZERO,
            waiting_since: None,
            minimised: false,
            occluded: false,
            suspended: false,
            end: None,
        };
        presenter.resize(presenter.pane.size());
        presenter.look();
        presenter
    }

    pub fn handle_event(&mut self, event: &WindowEvent) {
        match *event {
            WindowEvent::Resized(size) => self.resize(size.into()),
            WindowEvent::Occluded(occluded) => self.occluded = occluded,
            WindowEvent::CloseRequested => self.end = self.end.or(Some(End::Closed)),
            WindowEvent::Destroyed => self.end = self.end.or(Some(End::Destroyed)),
            WindowEvent::Moved(_) | WindowEvent::ScaleFactorChanged { .. } | WindowEvent::Focused(_) => {}
            _ => return,
        }
        self.next_look = Instant::ZERO;
    }

    pub fn set_suspended(&mut self, suspended: bool) {
        self.suspended = suspended;
        if suspended {
            self.swapchain.suspend();
        }
    }

    pub fn is_closed(&self) -> bool {
        self.end == Some(End::Closed)
    }

    pub fn size(&self) -> [u32; 2] {
        self.size
    }

    pub fn now(&self) -> Instant {
        self.pane.now()
    }

    pub fn lifecycle(&mut self) -> Result<Lifecycle, HostError> {
        // A window that may be gone cannot be asked anything.
        match self.end {
            Some(End::Closed) => return Ok(Lifecycle::Hidden),
            Some(End::Destroyed) => return Err(display_loss::destroyed()),
            None => display_loss::check()?,
        }
        let now = self.now();
        match self.vsync.lifecycle(now) {
            Lifecycle::Active if self.suspended => return Ok(Lifecycle::Background),
            Lifecycle::Active => {}
            paused => return Ok(paused),
        }
        if now >= self.next_look {
            self.look();
        }
        let unseen = self.occluded || self.minimised || self.size.contains(&0);
        Ok(if unseen || self.swapchain.poll()? == Readiness::Covered { Lifecycle::Hidden } else { Lifecycle::Active })
    }

    /// Offers the next refresh once an image is free. Waiting here, and not in the acquire, keeps the wait out of a
    /// frame's prediction and out of its cost.
    pub fn next_refresh(&mut self) -> Result<Take, HostError> {
        let now = self.now();
        if self.swapchain.poll()? != Readiness::Ready {
            let waited = now - *self.waiting_since.get_or_insert(now);
            return Ok(Take::Busy(now + (waited / 8).clamp(SOONEST_RETRY, LATEST_RETRY)));
        }
        self.waiting_since = None;
        Ok(self.vsync.take(now))
    }

    pub fn present(&mut self, frame: u64, permit: &Permit) -> Result<(), HostError> {
        self.vsync.before_present(frame);
        self.swapchain.present(permit)
    }

    fn resize(&mut self, size: [u32; 2]) {
        self.size = size;
        self.vsync.assume_visible();
        if !size.contains(&0) {
            self.swapchain.resize(size);
        }
    }

    fn look(&mut self) {
        self.next_look = self.pane.now() + LOOK_EVERY;
        self.minimised = self.pane.is_minimised();
        // A window that is on no monitor for a moment keeps the last one's rate.
        if let Some(monitor) = self.pane.monitor().filter(|monitor| Some(*monitor) != self.monitor) {
            self.monitor = Some(monitor);
            self.vsync.set_monitor_period(monitor.period);
        }
    }
}
