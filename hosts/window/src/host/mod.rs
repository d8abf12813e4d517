//! Translates a window's events, its timing and its swapchain for the loop.

#[cfg(test)]
mod tests;

use std::sync::Arc;

use steadyframe_core::{
    Ended, Ending, Event, Gate, Host, HostError, HostTraits, Instant, Lifecycle, Permit, Shown, Span, Status, Take,
    View, Views,
};
use steadyframe_vsync::Vsync;
use winit::event::WindowEvent;
use winit::window::Window;

use crate::presenter::Presenter;
use crate::{Camera, Swapchain};

/// A declared period that moves by less than this share is the same rate, told more exactly or with a display link's
/// jitter. The closest common rates, 120 and 125 Hz, are 4% apart.
const SAME_RATE: f64 = 0.01;

/// A [`Host`] on your winit window. It never blocks, and its one view is its [`Camera`].
pub struct WindowHost<#[cfg(feature = "wgpu")] S = crate::WindowSurface, #[cfg(not(feature = "wgpu"))] S> {
    presenter: Presenter<S>,
    camera: Camera,
    /// Stands in for the camera's.
    view: Option<View>,
    /// The number of the frame that is open, or was last.
    frame: u64,
    /// The period that the app knows of.
    announced: Option<Span>,
}

impl<S: Swapchain> WindowHost<S> {
    /// Attaches to `window`, and presents through a swapchain of yours. Call it on the event loop's thread.
    pub fn with_swapchain(window: Arc<Window>, swapchain: S) -> Self {
        Self::over(Presenter::new(Vsync::new(window.clone()), window, swapchain))
    }

    pub(crate) fn over(presenter: Presenter<S>) -> Self {
        let announced = presenter.vsync.declared_period();
        Self { presenter, camera: Camera::default(), view: None, frame: 0, announced }
    }

    /// Takes every event of this window. `CloseRequested` ends the loop, so keep that one back to ask the user first.
    /// `Destroyed` without it is a loss.
    pub fn handle_event(&mut self, event: &WindowEvent) {
        self.presenter.handle_event(event);
    }

    /// Call it from winit's `suspended`, which only phones send. It closes the gate.
    pub fn suspended(&mut self) {
        self.presenter.set_suspended(true);
    }

    /// Call it from winit's `resumed`.
    pub fn resumed(&mut self) {
        self.presenter.set_suspended(false);
    }

    /// The camera.
    pub fn camera(&self) -> Camera {
        self.camera
    }

    /// Moves the camera. A frame takes it at its latch, so it can be set until then.
    pub fn set_camera(&mut self, camera: Camera) {
        (self.camera, self.view) = (camera, None);
    }

    /// Sets a view with a field of its own, such as that of the camera whose image an AR app draws behind its objects.
    /// The view belongs to that image, which lies in the past; the frame's time is still when the composite is shown.
    pub fn set_view(&mut self, view: View) {
        self.view = Some(view);
    }

    /// The window's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.presenter.size()
    }

    /// The window's timing, to declare variable refresh or pass on a display link's target time.
    pub fn vsync_mut(&mut self) -> &mut Vsync {
        &mut self.presenter.vsync
    }

    /// The swapchain.
    pub fn swapchain(&self) -> &S {
        &self.presenter.swapchain
    }
}

impl<S: Swapchain> Host for WindowHost<S> {
    type Target = S::Target;

    fn traits(&self) -> HostTraits {
        HostTraits { shown: self.presenter.vsync.shown_times(), ..HostTraits::named("window") }
    }

    fn status(&mut self) -> Result<Status, HostError> {
        let lifecycle = self.presenter.lifecycle()?;
        Ok(Status { lifecycle, running: lifecycle == Lifecycle::Active, exiting: self.presenter.is_closed() })
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        self.frame = frame;
        self.presenter.next_refresh()
    }

    fn acquire(&mut self, permit: &Permit) -> Result<Option<S::Target>, HostError> {
        self.presenter.swapchain.acquire(permit)
    }

    fn views(&mut self, _instant: Instant) -> Result<Option<Views>, HostError> {
        Ok(Some([self.view.unwrap_or_else(|| self.camera.view(self.size()))].into_iter().collect()))
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        if let (Some(_), Some(permit)) = (ending.drawn, ending.permit) {
            self.presenter.present(self.frame, permit)?;
        }
        Ok(Ended::default())
    }

    fn next_event(&mut self) -> Option<Event> {
        let period = self.presenter.vsync.declared_period()?;
        let is_news = self.announced.replace(period).is_some_and(|known| (period.ratio(known) - 1.0).abs() > SAME_RATE);
        is_news.then_some(Event::RefreshPeriod(period))
    }

    fn next_shown(&mut self) -> Option<Shown> {
        self.presenter.vsync.next_shown()
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        // The loop goes on working the gate by the status. This only closes it sooner.
        self.presenter.vsync.guard(gate);
        self.presenter.swapchain.attach(gate);
        false
    }

    fn now(&self) -> Instant {
        self.presenter.now()
    }
}
