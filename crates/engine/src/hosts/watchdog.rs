//! A watchdog thread for the main window. A call to a stopped X server blocks the loop, and cannot be interrupted.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use steadyframe_core::{Span, Stop};

use crate::App;

/// A stall is counted in these steps and not by the clock, so that a stopped or sleeping process has not stalled.
const TICK: Duration = Duration::from_millis(250);
/// Longer than a software GPU's frame.
const WARN_AFTER: Duration = Duration::from_secs(3);
/// As long as an OpenXR runtime gets for a call. Shorter could kill a program that is only slow.
const GIVE_UP_AFTER: Duration = Duration::from_secs(10);
/// The `steadyframe` program's status for a host that is lost for good.
const HOST_LOST: i32 = 3;

/// Its thread ends when it is dropped.
pub(super) struct Watchdog {
    state: Arc<Mutex<State>>,
    _alive: Sender<()>,
}

struct State {
    stalled: Duration,
    duration: Option<Span>,
    first_frame: Option<Instant>,
}

#[derive(Debug, PartialEq, Eq)]
enum Action {
    Warn,
    GiveUp,
}

impl State {
    fn tick(&mut self, is_stop_requested: bool) -> Option<Action> {
        self.stalled += TICK;
        // A window that has never drawn counts its duration from the start of the stall.
        let elapsed = self.first_frame.map_or(self.stalled, |first| first.elapsed());
        let is_over = is_stop_requested || self.duration.is_some_and(|duration| elapsed >= duration.to_duration());
        if is_over && self.stalled >= GIVE_UP_AFTER {
            Some(Action::GiveUp)
        } else {
            (self.stalled == WARN_AFTER).then_some(Action::Warn)
        }
    }
}

impl Watchdog {
    /// It watches only on Linux. Elsewhere there is no X server, and a drag or a menu holds the loop for any time.
    pub(super) fn start(app: &App) -> Self {
        let state = State { stalled: Duration::ZERO, duration: app.options.duration, first_frame: None };
        let (state, (alive, dropped)) = (Arc::new(Mutex::new(state)), mpsc::channel());
        let (watched, stop, is_busy) = (state.clone(), app.stop_handle(), app.is_busy.clone());
        let watch = move || {
            while dropped.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                look(&watched, &stop, &is_busy);
            }
        };
        if cfg!(target_os = "linux")
            && let Err(error) = std::thread::Builder::new().name("watchdog".into()).spawn(watch)
        {
            tracing::warn!("the window's watchdog could not be started: {error}");
        }
        Self { state, _alive: alive }
    }

    /// The loop has turned.
    pub(super) fn feed(&self, app: &App) {
        let mut state = lock(&self.state);
        (state.stalled, state.duration) = (Duration::ZERO, app.options.duration);
        if app.ledger.taken > 0 {
            state.first_frame.get_or_insert_with(Instant::now);
        }
    }
}

fn look(state: &Mutex<State>, stop: &Stop, is_busy: &AtomicBool) {
    if is_busy.load(Ordering::Relaxed) {
        return;
    }
    let action = lock(state).tick(stop.is_requested());
    match action {
        Some(Action::Warn) => {
            tracing::warn!(
                "the window has not answered for {} s; its display server may be stopped",
                WARN_AFTER.as_secs()
            );
        }
        // Without the feature, the process is not ours to end.
        Some(Action::GiveUp) if cfg!(feature = "terminal") => {
            tracing::error!("the run is over and the window still does not answer, so the program ends here");
            std::process::exit(HOST_LOST);
        }
        _ => {}
    }
}

fn lock(state: &Mutex<State>) -> MutexGuard<'_, State> {
    state.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stall_is_logged_once_and_given_up_only_when_the_run_is_over() {
        let actions = |seconds: Option<i64>, is_stop_requested| {
            let mut state =
                State { stalled: Duration::ZERO, duration: seconds.map(Span::from_secs), first_frame: None };
            (1..=400)
                .filter_map(|tick| Some(((TICK * tick).as_secs(), state.tick(is_stop_requested)?)))
                .take(2)
                .collect::<Vec<_>>()
        };
        assert_eq!(actions(None, false), [(3, Action::Warn)]);
        assert_eq!(actions(None, true), [(3, Action::Warn), (10, Action::GiveUp)]);
        assert_eq!(actions(Some(4), false), [(3, Action::Warn), (10, Action::GiveUp)]);
        assert_eq!(actions(Some(30), false), [(3, Action::Warn), (30, Action::GiveUp)]);
    }
}
