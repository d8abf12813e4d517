//! winit's event loop, with one window.

use std::sync::Arc;

use steadyframe_core::{HostError, system_clock};
use steadyframe_window::display_loss;
use winit::application::ApplicationHandler;
use winit::dpi::{LogicalSize, PhysicalSize, Size};
use winit::event::WindowEvent;
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop, EventLoopBuilder};
use winit::window::{Window, WindowId};

use crate::{App, Turn};

/// It fits a laptop's screen, with room for panels beside the picture.
const USUAL_SIZE: LogicalSize<u32> = LogicalSize::new(1280, 720);

/// What uses the window: the app, or a headset's mirror.
pub(super) trait WindowHandler {
    fn opened(&mut self, window: Arc<Window>) -> Result<(), HostError>;
    fn window_event(&mut self, event: &WindowEvent);
    fn set_suspended(&mut self, _is_suspended: bool) {}
    fn turn(&mut self) -> Result<Turn, HostError>;
    /// The last call, which is always made. The error says why there was no window, or why it is gone. Drop the
    /// window's surface here, since it must not outlive the event loop.
    fn closing(&mut self, outcome: Result<(), HostError>);
}

/// Opens a window, and runs `handler` until it ends or the window does.
pub(super) fn run(builder: EventLoopBuilder<()>, title: &str, size: Option<[u32; 2]>, handler: &mut dyn WindowHandler) {
    let size = size.map_or(Size::from(USUAL_SIZE), |size| PhysicalSize::<u32>::from(size).into());
    let mut adapter = WinitAdapter { title, size, handler, stage: Stage::Opening, window: None };
    let ended = display_loss::catch(|| {
        let events = event_loop(builder)?;
        display_loss::watch(&events);
        events.run_app(&mut adapter).map_err(|error| HostError::Lost(cause_of(&error)))
    });
    adapter.close(ended.flatten());
}

impl App {
    /// Takes an event of the main window or the mirror. Closing either ends the run, also while the host is lost.
    pub(super) fn hear_window(&mut self, event: &WindowEvent, consumed: bool) {
        self.input.hear(event, consumed);
        if *event == WindowEvent::CloseRequested {
            self.exit();
        }
    }
}

fn event_loop(mut builder: EventLoopBuilder<()>) -> Result<EventLoop<()>, HostError> {
    #[cfg(target_os = "linux")]
    {
        let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
        match (is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET"), is_set("DISPLAY")) {
            (false, false) => return Err(no_window("there is no display: set WAYLAND_DISPLAY or DISPLAY")),
            // winit would panic.
            (false, true) if xkbcommon_dl::x11::xkbcommon_x11_option().is_none() => {
                return Err(no_window("a library is missing (on Debian or Ubuntu: apt install libxkbcommon-x11-0)"));
            }
            _ => {}
        }
    }
    builder.build().map_err(|error| no_window(format_args!("the display cannot be reached: {}", cause_of(&error))))
}

/// winit starts its messages with a place in its own source.
fn cause_of(error: &impl ToString) -> String {
    let message = error.to_string();
    let cause = message.strip_prefix("os error at ").and_then(|rest| rest.split_once(": "));
    cause.map_or(message.as_str(), |(_, cause)| cause).to_owned()
}

fn no_window(cause: impl std::fmt::Display) -> HostError {
    HostError::Unavailable(format!("no window can be opened, because {cause}"))
}

struct WinitAdapter<'a> {
    title: &'a str,
    size: Size,
    handler: &'a mut dyn WindowHandler,
    stage: Stage,
    /// Outlives the handler's copies, so that the window is destroyed here.
    window: Option<Arc<Window>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Opening,
    Open,
    Closed,
}

impl WinitAdapter<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<(), HostError> {
        let attributes = Window::default_attributes().with_title(self.title).with_inner_size(self.size);
        let window = events.create_window(attributes).map_err(|error| no_window(cause_of(&error)))?;
        self.handler.opened(self.window.insert(Arc::new(window)).clone())
    }

    fn close(&mut self, outcome: Result<(), HostError>) {
        if std::mem::replace(&mut self.stage, Stage::Closed) != Stage::Closed {
            self.handler.closing(outcome);
            // After one panic winit's lock is poisoned, and dropping the window panics again.
            let _ = display_loss::catch(|| self.window = None);
        }
    }

    fn exit(&mut self, outcome: Result<(), HostError>, events: &ActiveEventLoop) {
        self.close(outcome);
        events.exit();
    }
}

impl ApplicationHandler for WinitAdapter<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match self.stage {
            Stage::Opening => match self.open(events) {
                Ok(()) => self.stage = Stage::Open,
                refused => self.exit(refused, events),
            },
            Stage::Open => self.handler.set_suspended(false),
            Stage::Closed => {}
        }
    }

    fn suspended(&mut self, _: &ActiveEventLoop) {
        self.handler.set_suspended(true);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        match event {
            WindowEvent::Destroyed => self.exit(Err(display_loss::destroyed()), events),
            _ => self.handler.window_event(&event),
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.stage != Stage::Open {
            return;
        }
        match display_loss::check().and_then(|()| self.handler.turn()) {
            Ok(Turn::Frame) => events.set_control_flow(ControlFlow::Poll),
            Ok(Turn::Wait(until)) => {
                events.set_control_flow(ControlFlow::wait_duration((until - system_clock::now()).to_duration()));
            }
            Ok(Turn::Exit) => self.exit(Ok(()), events),
            Err(error) => self.exit(Err(error), events),
        }
    }

    /// The system can end the loop by itself. macOS does so on Quit, and Linux only when the connection breaks.
    fn exiting(&mut self, _: &ActiveEventLoop) {
        let broken = HostError::Lost("the display server has gone".into());
        self.close(if cfg!(target_os = "linux") { Err(broken) } else { Ok(()) });
    }
}
