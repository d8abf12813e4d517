//! An app's state on Apple's mobile systems, which forbid GPU work in the background.
//!
//! It passes the app's notifications on to the gate at once, and to the loop at its next poll.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use crate::{Gate, Lifecycle, Permit};

/// How long the move to the background waits for permits. A frame holds one for tens of milliseconds; UIKit ends an
/// app whose handler takes about five seconds.
const DRAIN_PATIENCE: Duration = Duration::from_secs(2);
/// How often a start that waits for the app looks whether it is still wanted. Longer keeps a closed space's thread alive.
const START_POLL: Duration = Duration::from_millis(100);

/// Hears the app's notifications on the main thread, and closes the gate at that instant. Clones share one state.
#[derive(Clone)]
pub struct AppState(Arc<Mutex<State>>);

struct State {
    lifecycle: Lifecycle,
    gate: Gate,
    schedule: Arc<dyn Fn() + Send + Sync>,
}

impl AppState {
    /// An app that is active, inactive or in the background.
    pub fn new(lifecycle: Lifecycle) -> Self {
        let gate = Gate::new();
        gate.follow(lifecycle);
        Self(Arc::new(Mutex::new(State { lifecycle, gate, schedule: Arc::new(|| ()) })))
    }

    /// Names the call that blocks until all committed GPU work is scheduled.
    pub fn schedule_with(&self, schedule: impl Fn() + Send + Sync + 'static) {
        self.state().schedule = Arc::new(schedule);
    }

    /// The app has resigned active or will enter the foreground (`Inactive`), has entered the background, or has become
    /// active.
    ///
    /// For the background it blocks until the permits are back and their work is scheduled, since Metal refuses the
    /// rest once the notification's handler returns. It answers `false` if it gave up on a permit.
    pub fn enter(&self, lifecycle: Lifecycle) -> bool {
        let (gate, schedule) = {
            let mut state = self.state();
            state.lifecycle = lifecycle;
            state.gate.follow(lifecycle);
            (state.gate.clone(), state.schedule.clone())
        };
        if lifecycle != Lifecycle::Background {
            return true;
        }
        // The frame that holds a permit asks for the lifecycle on its way to the end, so the lock has to be free.
        let is_drained = gate.wait_drained(Some(DRAIN_PATIENCE));
        if !is_drained {
            tracing::warn!("a GPU permit is still held in the background, where Metal refuses work: drop it sooner");
        }
        schedule();
        is_drained
    }

    /// Blocks until the app is active, for the GPU work that comes before a loop. `None` once it `should_give_up`.
    pub fn wait_until_active(&self, mut should_give_up: impl FnMut() -> bool) -> Option<Permit> {
        let gate = self.state().gate.clone();
        std::iter::from_fn(|| (!should_give_up()).then(|| gate.wait_for(START_POLL))).find_map(Result::ok)
    }

    /// The state that was entered last.
    pub fn lifecycle(&self) -> Lifecycle {
        self.state().lifecycle
    }

    /// Keeps `gate` in step from now on. A loop's last gate is left closed, since nothing would close it in time.
    pub fn keep(&self, gate: Gate) {
        let mut state = self.state();
        gate.follow(state.lifecycle);
        let last = std::mem::replace(&mut state.gate, gate);
        if last.belongs_to_a_loop() {
            last.close()
        } else {
            last.hand_over(&state.gate)
        }
        state.gate.open();
    }

    // No update can stop half-way, so a poisoned lock still holds a sound state.
    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
