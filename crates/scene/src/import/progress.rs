//! Watching and stopping a load from another thread.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::error::{ImportError, Result};

/// How far a [load](crate::Model::load_with) is, and the way to cancel it. Clones watch the same load.
#[derive(Clone, Debug, Default)]
pub struct Progress(Arc<State>);

/// Work is counted in pixels, and in vertices at [`VERTEX_WORK`](super::VERTEX_WORK).
#[derive(Debug, Default)]
struct State {
    done: AtomicU64,
    total: AtomicU64,
    is_cancelled: AtomicBool,
    thread_setup: Option<fn()>,
}

impl Progress {
    /// For a load that has not started.
    pub fn new() -> Self {
        Self::default()
    }

    /// The same, for a load whose extra decoding threads each call `setup` first, such as to lower their priority.
    pub fn with_thread_setup(setup: fn()) -> Self {
        Self(Arc::new(State { thread_setup: Some(setup), ..State::default() }))
    }

    pub(super) fn set_up_thread(&self) {
        if let Some(setup) = self.0.thread_setup {
            setup();
        }
    }

    /// The share that is done. It is 0 while the files are read, never falls, and is 1 once the model is whole.
    pub fn fraction(&self) -> f32 {
        (self.0.done.load(Relaxed) as f64 / self.0.total.load(Relaxed).max(1) as f64).min(1.0) as f32
    }

    /// Makes the load end with [`ImportError::Cancelled`] after the file, image or mesh that it is at.
    pub fn cancel(&self) {
        self.0.is_cancelled.store(true, Relaxed);
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.0.is_cancelled.load(Relaxed) { Err(ImportError::Cancelled) } else { Ok(()) }
    }

    /// One more than the work, so that only [`finish`](Self::finish) completes it.
    pub(super) fn start(&self, work: u64) {
        self.0.done.store(0, Relaxed);
        self.0.total.store(work.saturating_add(1), Relaxed);
    }

    pub(super) fn advance(&self, work: u64) -> Result<()> {
        self.0.done.fetch_add(work, Relaxed);
        self.check()
    }

    pub(super) fn finish(&self) {
        self.0.done.fetch_max(self.0.total.load(Relaxed), Relaxed);
    }
}
