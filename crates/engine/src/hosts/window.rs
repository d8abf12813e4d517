//! The app in a window.

use std::rc::Rc;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use steadyframe_core::{HostError, Stats};
use steadyframe_gpu::{Gpu, Target};
use steadyframe_render::Renderer;
use steadyframe_window::{Camera, WindowHost, display_loss};
use winit::event::WindowEvent;
use winit::event_loop::EventLoop;
use winit::window::Window;

use super::desktop::{self, WindowHandler};
use super::watchdog::Watchdog;
use super::{Attempt, GpuHost, OverlayParts};
use crate::{App, Error, Options, Running, Turn};

impl GpuHost for WindowHost {
    fn gpu(&self) -> &Gpu {
        self.gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        Some(Target { can_crop: false, ..super::stand_in(self.gpu(), self.size(), 1, self.format()) })
    }
}

/// A window's host, or one that wraps it.
pub(super) trait InWindow: GpuHost + 'static {
    fn window_host(&mut self) -> &mut WindowHost;
}

impl InWindow for WindowHost {
    fn window_host(&mut self) -> &mut WindowHost {
        self
    }
}

type Wrap<H> = Rc<dyn Fn(WindowHost) -> Result<H, HostError>>;

pub(super) fn attempt(app: App) -> Attempt {
    attempt_with(app, Ok)
}

pub(super) fn attempt_with<H: InWindow>(
    app: App,
    wrap: impl Fn(WindowHost) -> Result<H, HostError> + 'static,
) -> Attempt {
    let Options { name, size, .. } = app.options.clone();
    // It outlives the event loop, whose end also talks to the display server.
    let watchdog = Rc::new(Watchdog::start(&app));
    let mut window = MainWindow::Opening(Box::new(app), watchdog.clone(), Rc::new(wrap));
    desktop::run(EventLoop::builder(), &name, size, &mut window);
    match window {
        MainWindow::Ended(attempt) => attempt,
        _ => unreachable!("`closing` is always called"),
    }
}

enum MainWindow<H: InWindow> {
    Opening(Box<App>, Rc<Watchdog>, Wrap<H>),
    Open(Box<Open<H>>),
    Ended(Attempt),
}

struct Open<H: InWindow> {
    overlay: Option<OverlayParts>,
    running: Running<H>,
    window: Arc<Window>,
    watchdog: Rc<Watchdog>,
}

impl<H: InWindow> MainWindow<H> {
    fn ended(outcome: Result<Stats, Error>) -> Self {
        Self::Ended(Attempt::Ran(Box::new(outcome)))
    }

    /// Leaves the outcome that holds if winit panics before another is set.
    fn take(&mut self) -> Self {
        std::mem::replace(self, Self::ended(Err(display_loss::destroyed().into())))
    }
}

impl<H: InWindow> WindowHandler for MainWindow<H> {
    fn opened(&mut self, window: Arc<Window>) -> Result<(), HostError> {
        let Self::Opening(_, _, wrap) = self else { return Ok(()) };
        let (size, shown, wrap) = (window.inner_size(), window.clone(), wrap.clone());
        let connect = move |requirements: &_| wrap(WindowHost::new(shown.clone(), requirements)?);
        let host = connect(&Renderer::requirements())?;
        if let Self::Opening(mut app, watchdog, _) = self.take() {
            app.input.hear(&WindowEvent::Resized(size), false);
            let is_busy = app.is_busy.clone();
            is_busy.store(true, Ordering::Relaxed);
            let started = Running::new(*app, host, Box::new(connect));
            is_busy.store(false, Ordering::Relaxed);
            *self = match started {
                Ok(mut running) => {
                    if running.app().options.simulator == crate::Simulator::OnF1 {
                        tracing::info!("press F1 in the window to simulate a headset's head and hands");
                    }
                    Self::Open(Box::new(Open { overlay: running.app().resources.remove(), running, window, watchdog }))
                }
                Err(error) => Self::ended(Err(error)),
            };
        }
        Ok(())
    }

    fn window_event(&mut self, event: &WindowEvent) {
        let Self::Open(open) = self else { return };
        let Open { overlay, running, window, .. } = &mut **open;
        let consumed = overlay.as_mut().is_some_and(|(overlay, _)| overlay.window_event(window, event));
        running.app().hear_window(event, consumed);
        if let Some(host) = running.host() {
            host.window_host().handle_event(event);
        }
    }

    fn set_suspended(&mut self, is_suspended: bool) {
        let Self::Open(open) = self else { return };
        match open.running.host() {
            Some(host) if is_suspended => host.window_host().suspended(),
            Some(host) => host.window_host().resumed(),
            None => {}
        }
    }

    fn turn(&mut self) -> Result<Turn, HostError> {
        let Self::Open(open) = self else { return Ok(Turn::Exit) };
        Ok(open.turn().unwrap_or_else(|error| {
            *self = Self::ended(Err(error));
            Turn::Exit
        }))
    }

    fn closing(&mut self, outcome: Result<(), HostError>) {
        *self = match (self.take(), outcome) {
            (Self::Opening(app, ..), outcome) => {
                let cause = outcome.err().unwrap_or(HostError::Unavailable("the window was never opened".into()));
                Self::Ended(Attempt::Refused(app, cause))
            }
            (Self::Open(open), Ok(())) => Self::ended(open.running.finish()),
            (Self::Open(open), Err(cause)) => Self::ended(Err(open.running.lose_for_good(cause))),
            (ended @ Self::Ended(_), _) => ended,
        };
    }
}

impl<H: InWindow> Open<H> {
    fn turn(&mut self) -> Result<Turn, Error> {
        let Self { overlay, running, window, watchdog } = self;
        // The camera's place comes from the scene, as it does on a headset.
        let camera = Camera { vertical_fov: running.app().vertical_fov(), ..Camera::default() };
        if let Some(host) = running.host() {
            host.window_host().set_camera(camera);
        }
        let turn = running.turn_with(&mut |frame| {
            overlay.iter_mut().for_each(|(overlay, _)| overlay.draw(frame.gpu, frame.target, frame.permit));
        })?;
        // For the next frame, so that it is no part of any frame's way to the display.
        if let (Turn::Frame, Some((overlay, between_frames)), Some(gpu)) = (turn, overlay, running.app().gpu()) {
            overlay.update(window, gpu);
            between_frames(running.app()).map_err(|error| running.fail(Error::Callback(error)))?;
        }
        watchdog.feed(running.app());
        Ok(turn)
    }
}
