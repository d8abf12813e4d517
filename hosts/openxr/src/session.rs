//! Follows the session's states, begins and ends it, and reports them as a [`Status`].

use openxr::SessionState;
use openxr::sys::Result as Code;
use steadyframe_core::{HostError, Lifecycle, Status};

use crate::error::failure;
use crate::runtime::Runtime;

/// Where the session is in OpenXR's protocol of begins and ends.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Phase {
    #[default]
    Idle,
    /// Between our `xrBeginSession` and our `xrEndSession`.
    Running,
    /// A frame call said that the session is not running, ahead of the event that says so.
    Halted,
}

/// What the runtime has said. The loop's state machine draws the conclusions, from [`Session::status`].
#[derive(Debug, Default)]
pub struct Session {
    phase: Phase,
    visible: bool,
    pub focused: bool,
    /// The last frame's `shouldRender`.
    pub should_render: bool,
    pub taken_off: bool,
    pub activity_stopped: bool,
    pub exiting: bool,
}

impl Session {
    /// Runtimes repeat states, and an event may be stale by the time it is read. Neither is an error.
    pub fn enter(&mut self, state: SessionState, runtime: &mut impl Runtime) -> Result<(), HostError> {
        tracing::debug!("the OpenXR session is {state:?}");
        self.visible = matches!(state, SessionState::VISIBLE | SessionState::FOCUSED);
        self.focused = state == SessionState::FOCUSED;
        match state {
            SessionState::READY if !self.is_running() => match runtime.begin_session() {
                Ok(()) | Err(Code::ERROR_SESSION_RUNNING) => self.phase = Phase::Running,
                Err(Code::ERROR_SESSION_NOT_READY) => {}
                Err(code) => return Err(failure("xrBeginSession", code)),
            },
            SessionState::SYNCHRONIZED | SessionState::VISIBLE | SessionState::FOCUSED
                if self.phase == Phase::Halted =>
            {
                self.phase = Phase::Running;
            }
            SessionState::STOPPING if self.phase != Phase::Idle => {
                (self.phase, self.should_render) = (Phase::Idle, false);
                match runtime.end_session() {
                    Ok(()) | Err(Code::ERROR_SESSION_NOT_RUNNING | Code::ERROR_SESSION_NOT_STOPPING) => {}
                    Err(code) => return Err(failure("xrEndSession", code)),
                }
            }
            SessionState::EXITING => (self.phase, self.exiting) = (Phase::Idle, true),
            SessionState::LOSS_PENDING => return Err(HostError::Lost("the runtime is giving up the session".into())),
            _ => {}
        }
        Ok(())
    }

    /// The answer to a frame call, or `None` if it found the session stopped.
    pub fn answer<T>(&mut self, call: &str, result: openxr::Result<T>) -> Result<Option<T>, HostError> {
        match result {
            Ok(value) => Ok(Some(value)),
            Err(Code::ERROR_SESSION_NOT_RUNNING) => {
                if self.is_running() {
                    self.phase = Phase::Halted;
                }
                self.should_render = false;
                Ok(None)
            }
            Err(code) => Err(failure(call, code)),
        }
    }

    pub fn is_running(&self) -> bool {
        self.phase == Phase::Running
    }

    /// OpenXR never forbids GPU work, so an app that is not seen is hidden, and goes on loading.
    pub fn status(&self) -> Status {
        // A runtime may ask for pictures before it calls the session visible.
        let wanted = self.visible || self.should_render;
        let seen = wanted && !self.taken_off && !self.activity_stopped;
        Status {
            lifecycle: if seen { Lifecycle::Active } else { Lifecycle::Hidden },
            running: self.is_running(),
            exiting: self.exiting,
        }
    }
}
