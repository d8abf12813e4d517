//! Says whether GPU work may be submitted now, and counts the permits that are out.

use std::future::poll_fn;
use std::sync::PoisonError;
use std::task::{Poll, Waker};
use std::time::Duration;

use crate::Lifecycle;
use crate::sync::{Arc, Condvar, Mutex, MutexGuard, ThreadId, current_thread};

/// Hands out [`Permit`]s while the system allows GPU work.
///
/// Closing it refuses new permits at once, and completes when all existing ones are dropped, so a submit cannot race a
/// pause. Clones share one gate, and compare equal.
#[derive(Clone, Debug)]
pub struct Gate(Arc<Shared>);

/// Permission to submit to the queue of a GPU that its gate guards. Hold it from before the work is queued until it is
/// submitted, and no longer: a close waits for it.
#[derive(Debug)]
#[must_use = "GPU work is allowed only while the permit is held"]
pub struct Permit(Gate);

/// Why the gate gave no permit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Refused {
    /// Keep the work, and ask again later.
    #[error("GPU work is paused")]
    Closed,
    /// The gate will not open again.
    #[error("the frame loop has shut down")]
    ShutDown,
}

#[derive(Debug)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Debug, Default)]
struct State {
    /// By [`Gate::close`].
    is_closed: bool,
    /// By [`Gate::follow`].
    is_forbidden: bool,
    is_shut_down: bool,
    permits: usize,
    /// Stands for this gate's permits at the gate that it has handed over to.
    proxy: Option<Permit>,
    resumes: u64,
    loop_thread: Option<ThreadId>,
    wakers: Vec<Waker>,
    /// The sources whose work has been logged as deferred in this pause.
    deferred: Vec<&'static str>,
}

impl Default for Gate {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Gate {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Gate {}

impl Gate {
    /// An open gate that guards nothing yet. For a permit to use a GPU's queue, ask the loop's gate or the GPU.
    pub fn new() -> Self {
        Self(Arc::new(Shared { state: Mutex::new(State::default()), changed: Condvar::new() }))
    }

    /// A permit if the gate is open now. It never blocks.
    pub fn try_permit(&self) -> Result<Permit, Refused> {
        self.grant(&mut self.state())
    }

    /// Like [`Gate::try_permit`], and logs that `source` is deferred, once in each pause.
    pub fn try_permit_for(&self, source: &'static str) -> Result<Permit, Refused> {
        let mut state = self.state();
        let answer = self.grant(&mut state);
        if matches!(answer, Err(Refused::Closed)) && !state.deferred.contains(&source) {
            state.deferred.push(source);
            drop(state);
            tracing::info!("deferred until GPU work is allowed: {source}");
        }
        answer
    }

    /// Waits until the gate is open. On the loop's thread, which is the one that reopens it, it answers at once.
    pub fn wait(&self) -> Result<Permit, Refused> {
        self.grant(&mut self.block_while(None, |state| state.refusal() == Some(Refused::Closed)))
    }

    /// Like [`Gate::wait`], but gives up with [`Refused::Closed`] after `timeout`.
    pub fn wait_for(&self, timeout: Duration) -> Result<Permit, Refused> {
        self.grant(&mut self.block_while(Some(timeout), |state| state.refusal() == Some(Refused::Closed)))
    }

    /// Resolves when the gate is open or has shut down, on any executor.
    pub async fn opened(&self) -> Result<Permit, Refused> {
        poll_fn(|context| {
            let mut state = self.state();
            if state.refusal() != Some(Refused::Closed) {
                return Poll::Ready(self.grant(&mut state));
            }
            if !state.wakers.iter().any(|waker| waker.will_wake(context.waker())) {
                state.wakers.push(context.waker().clone());
            }
            Poll::Pending
        })
        .await
    }

    /// Refuses new permits. The close is complete once [`Gate::is_drained`].
    pub fn close(&self) {
        self.state().is_closed = true;
    }

    /// Refuses new permits for as long as the app's `lifecycle` forbids GPU work. It is for the loop, and for a host that
    /// hears of a change sooner. It does not undo [`Gate::close`], nor does [`Gate::open`] undo it.
    pub fn follow(&self, lifecycle: Lifecycle) {
        self.change(|state| state.is_forbidden = !lifecycle.allows_gpu_work());
    }

    /// Whether the gate is not open and every permit has been dropped: nothing more will be submitted.
    #[must_use]
    pub fn is_drained(&self) -> bool {
        self.state().is_drained()
    }

    /// Waits for a close to complete, for at most `timeout` if there is one, and says whether it has. It answers at
    /// once on the loop's thread, and when the gate is open.
    #[must_use = "GPU work may still be submitted unless this is true"]
    pub fn wait_drained(&self, timeout: Option<Duration>) -> bool {
        self.block_while(timeout, |state| state.refusal().is_some() && state.permits > 0).is_drained()
    }

    /// Undoes [`Gate::close`], and wakes all that wait. A gate that has shut down stays so.
    pub fn open(&self) {
        self.change(|state| state.is_closed = false);
    }

    /// Closes the gate for good, and wakes all that wait with [`Refused::ShutDown`].
    pub fn shut_down(&self) {
        self.change(|state| state.is_shut_down = true);
    }

    /// Shuts this gate down in favour of `successor`, whose close then also waits for the permits that are still out.
    pub fn hand_over(&self, successor: &Self) {
        if self == successor {
            return;
        }
        successor.state().permits += 1;
        let mut proxy = Some(Permit(successor.clone()));
        self.change(|state| {
            state.is_shut_down = true;
            if state.permits > 0 {
                std::mem::swap(&mut state.proxy, &mut proxy);
            }
        });
    }

    /// Whether the gate has closed for good.
    #[must_use]
    pub fn is_shut_down(&self) -> bool {
        self.state().is_shut_down
    }

    /// Whether the gate is open. It may close right after, so only a [`Permit`] allows work.
    #[must_use]
    pub fn is_open(&self) -> bool {
        self.state().refusal().is_none()
    }

    /// How often the gate has reopened.
    pub fn resumes(&self) -> u64 {
        self.state().resumes
    }

    /// Marks the calling thread as the loop's, which no wait may block.
    pub fn claim_loop_thread(&self) {
        self.state().loop_thread = Some(current_thread().id());
    }

    /// Whether a loop has claimed it.
    #[must_use]
    pub fn belongs_to_a_loop(&self) -> bool {
        self.state().loop_thread.is_some()
    }

    /// Whether it is closed for another reason than the lifecycle, and [`Gate::resumes`].
    pub(crate) fn closed_and_resumes(&self) -> (bool, u64) {
        let state = self.state();
        (state.is_closed || state.is_shut_down, state.resumes)
    }

    // No update of the state can stop half-way, so a poisoned lock still holds a sound one.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn grant(&self, state: &mut State) -> Result<Permit, Refused> {
        if let Some(refusal) = state.refusal() {
            return Err(refusal);
        }
        state.permits += 1;
        Ok(Permit(self.clone()))
    }

    fn block_while(&self, timeout: Option<Duration>, blocked: impl Fn(&State) -> bool) -> MutexGuard<'_, State> {
        let give_up = timeout.and_then(|timeout| std::time::Instant::now().checked_add(timeout));
        let mut state = self.state();
        while blocked(&state) && state.loop_thread != Some(current_thread().id()) {
            state = match give_up.map(|at| at.saturating_duration_since(std::time::Instant::now())) {
                None => self.0.changed.wait(state).unwrap_or_else(PoisonError::into_inner),
                Some(Duration::ZERO) => break,
                Some(left) => self.0.changed.wait_timeout(state, left).unwrap_or_else(PoisonError::into_inner).0,
            };
        }
        state
    }

    /// Wakes all that wait if the change ends a pause.
    fn change(&self, change: impl FnOnce(&mut State)) {
        let mut state = self.state();
        let before = state.refusal();
        change(&mut state);
        if before != Some(Refused::Closed) || state.refusal() == before {
            return;
        }
        if state.refusal().is_none() {
            state.resumes += 1;
            state.deferred.clear();
        }
        let wakers = std::mem::take(&mut state.wakers);
        // A waker may poll at once, and needs the lock for it.
        drop(state);
        self.0.changed.notify_all();
        wakers.into_iter().for_each(Waker::wake);
    }
}

impl State {
    fn refusal(&self) -> Option<Refused> {
        if self.is_shut_down {
            Some(Refused::ShutDown)
        } else {
            (self.is_closed || self.is_forbidden).then_some(Refused::Closed)
        }
    }

    fn is_drained(&self) -> bool {
        self.refusal().is_some() && self.permits == 0
    }
}

impl Permit {
    /// The gate that gave it.
    pub fn gate(&self) -> &Gate {
        &self.0
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        let mut state = self.0.state();
        state.permits -= 1;
        if state.is_drained() {
            self.0.0.changed.notify_all();
            // The proxy's drop takes the other gate's lock.
            let _proxy = state.proxy.take();
            drop(state);
        }
    }
}
