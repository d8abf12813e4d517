//! Why a run ended early.

use std::fmt;
use std::panic::Location;

use steadyframe_core::{HostError, Span};
use steadyframe_gpu::GpuError;
use steadyframe_render::RenderError;
use steadyframe_trace::TraceError;

type Cause = dyn std::error::Error + Send + Sync;

/// An error of any type, so that `?` works on everything in a callback or in `main`. It remembers where that `?` was.
///
/// `Display` gives the error's own sentence. `Debug`, which is what a failed `main` prints, adds its causes and the place.
pub struct AnyError {
    cause: Box<Cause>,
    location: &'static Location<'static>,
}

impl AnyError {
    /// The `?` or the `into()` that made it.
    pub fn location(&self) -> &'static Location<'static> {
        self.location
    }

    /// The error that it holds, such as for a job to return.
    pub fn into_inner(self) -> Box<dyn std::error::Error + Send + Sync> {
        self.cause
    }
}

impl<E: Into<Box<Cause>>> From<E> for AnyError {
    #[track_caller]
    fn from(error: E) -> Self {
        let cause = match error.into().downcast::<Error>().map(|error| *error) {
            // The place in the callback says more than the call of `run`.
            Ok(Error::Callback(inner)) => return inner,
            Ok(other) => other.into(),
            Err(other) => other,
        };
        Self { cause, location: Location::caller() }
    }
}

impl std::ops::Deref for AnyError {
    type Target = dyn std::error::Error + Send + Sync;

    fn deref(&self) -> &Self::Target {
        &*self.cause
    }
}

impl fmt::Display for AnyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.cause, f)
    }
}

impl fmt::Debug for AnyError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = self.to_string();
        for source in std::iter::successors(self.source(), |error| error.source()).map(ToString::to_string) {
            // Many errors quote their source.
            if !text.contains(&source) {
                text = format!("{text}: {source}");
            }
        }
        write!(f, "{text}\n    at {}", self.location)
    }
}

/// What a callback returns. An error ends the run cleanly, and comes out of it as [`Error::Callback`].
pub type Result<T = (), E = AnyError> = std::result::Result<T, E>;

/// Why an app could not start or go on. `Debug` gives the sentence too, since a failed `main` prints that.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There is no such host or GPU, or it refused a call.
    #[error(transparent)]
    Host(#[from] HostError),
    /// The session, the runtime or the device was lost, and no new one could be had in time.
    #[error("{cause}, and it did not come back within {:.0} s. The last try gave: {last}", patience.as_secs_f64())]
    Lost {
        /// The loss.
        cause: HostError,
        /// How long new ones were tried.
        patience: Span,
        /// Why the last of them failed.
        last: HostError,
    },
    /// A frame could not be drawn.
    #[error(transparent)]
    Render(#[from] RenderError),
    /// The GPU was asked for while the app has none, or may not use it.
    #[error(
        "the GPU cannot be used now, since the app is paused or has no host: ask while `app.lifecycle()` is active"
    )]
    NoGpu,
    /// An environment variable has a value that means nothing.
    #[error("{name} is {value:?}: set it to {expected}, or unset it")]
    Variable {
        /// The variable.
        name: &'static str,
        /// What it holds.
        value: std::ffi::OsString,
        /// What it may hold.
        expected: &'static str,
    },
    /// The trace could not be written.
    #[error(transparent)]
    Trace(#[from] TraceError),
    /// A test waited for something that did not happen.
    #[error("what the test waits for did not happen {0}")]
    NeverHappened(String),
    /// A callback returned this.
    #[error("{0:?}")]
    Callback(AnyError),
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Error {
    /// The loss, if this is one that a new host may mend.
    pub(crate) fn as_loss(&self) -> Option<HostError> {
        match self {
            Self::Host(lost @ HostError::Lost(_)) => Some(lost.clone()),
            Self::Render(RenderError::Gpu(lost @ GpuError::Lost(_))) => Some(HostError::Lost(lost.to_string())),
            _ => None,
        }
    }
}
