//! Runs the lifecycle's [state machine](crate::lifecycle::machine): works the gate, queues events, and logs pauses.

use std::collections::VecDeque;

use crate::lifecycle::machine::{self, Frames, Observation, State};
use crate::{Event, Gate, Host, Instant, Ledger, Lifecycle, Status};

/// Why a frame was ended undrawn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Undrawn {
    Unseen,
    Paused,
    NoTarget,
    NoTracking,
    HostFailed,
    Dropped,
    Panicked,
}

impl Undrawn {
    fn text(self) -> &'static str {
        match self {
            Self::Unseen => "nobody would see it",
            Self::Paused => "the app was paused during it",
            Self::NoTarget => "the host had no render target",
            Self::NoTracking => "the head is not tracked",
            Self::HostFailed => "the host failed",
            Self::Dropped => "the app dropped it",
            Self::Panicked => "the app panicked",
        }
    }
}

pub struct Presence {
    state: State,
    gate: Gate,
    host_keeps_gate: bool,
    /// [`Gate::resumes`] at the last poll.
    gate_resumes: u64,
    events: VecDeque<Lifecycle>,
    paused_at: Option<Instant>,
    logged: Logged,
}

/// The lines that have been logged since the last change of state. None is repeated within one state.
#[derive(Default)]
struct Logged {
    /// A bit for each [`Undrawn`].
    undrawn: u8,
    runs_while_gated: bool,
}

impl Presence {
    pub fn new() -> Self {
        let gate = Gate::new();
        gate.close();
        Self {
            state: State::DISCONNECTED,
            gate,
            host_keeps_gate: false,
            gate_resumes: 0,
            events: VecDeque::with_capacity(8),
            paused_at: None,
            logged: Logged::default(),
        }
    }

    pub fn connect(&mut self, host: &mut impl Host, ledger: Ledger) {
        self.gate.claim_loop_thread();
        // The gate is closed between hosts. What the last host's system forbade does not bind the new one.
        self.gate.follow(Lifecycle::Active);
        self.host_keeps_gate = host.keep_gate(&self.gate);
        // Set-up needs the gate before the first step. An error comes back there.
        let status = host.status().unwrap_or(State::DISCONNECTED.host);
        self.observe(Observation::Connected(status), host, ledger);
        if !self.host_keeps_gate {
            self.gate.open();
        }
        self.gate_resumes = self.gate.resumes();
    }

    pub fn gate(&self) -> &Gate {
        &self.gate
    }

    pub fn status(&self) -> Status {
        self.state.host
    }

    pub fn lifecycle(&self) -> Lifecycle {
        self.state.lifecycle()
    }

    pub fn next_event(&mut self) -> Option<Event> {
        self.events.pop_front().map(Event::Lifecycle)
    }

    /// Whether there was a pause since the last frame that the app got.
    pub fn is_resuming(&self) -> bool {
        self.state.frames == Frames::Interrupted
    }

    pub fn polled(&mut self, status: Status, host: &impl Host, ledger: Ledger) {
        let (is_gate_closed, resumes) = self.gate.closed_and_resumes();
        let has_gate_reopened = std::mem::replace(&mut self.gate_resumes, resumes) != resumes;
        self.observe(Observation::Polled { host: status, is_gate_closed, has_gate_reopened }, host, ledger);
        let runs_while_gated = status.running && !self.lifecycle().allows_gpu_work();
        if runs_while_gated && !std::mem::replace(&mut self.logged.runs_while_gated, true) {
            tracing::info!("the host runs while GPU work is forbidden, so nothing is drawn; {ledger}");
        }
    }

    pub fn offered(&mut self, should_draw: bool, has_permit: bool, host: &impl Host, ledger: Ledger) {
        self.observe(Observation::Offered { should_draw, has_permit }, host, ledger);
    }

    pub fn lose(&mut self, host: &impl Host, ledger: Ledger) {
        self.gate.close();
        self.observe(Observation::Lost, host, ledger);
    }

    pub fn explain_undrawn(&mut self, frame: u64, reason: Undrawn) {
        let bit = 1 << reason as u8;
        if self.logged.undrawn & bit == 0 {
            self.logged.undrawn |= bit;
            tracing::info!("frame {frame} was ended undrawn, because {}", reason.text());
        }
    }

    fn observe(&mut self, observation: Observation, host: &impl Host, ledger: Ledger) {
        let (state, effects) = machine::next(self.state, observation);
        self.state = state;
        if let Some(lifecycle) = effects.gate.filter(|_| !self.host_keeps_gate) {
            self.gate.follow(lifecycle);
            // The machine knows of this reopening, so the next poll is not to report it.
            self.gate_resumes = self.gate.resumes();
        }
        if let Some(lifecycle) = effects.announce {
            self.events.push_back(lifecycle);
            self.logged = Logged::default();
            self.log_change(lifecycle, host, ledger);
        }
    }

    /// The states that a session passes through before its first picture are no pause.
    fn log_change(&mut self, lifecycle: Lifecycle, host: &impl Host, ledger: Ledger) {
        if lifecycle == Lifecycle::Active {
            if let Some(since) = self.paused_at.take() {
                tracing::info!("resumed after {}; {ledger}", host.now_through_sleep() - since);
            }
        } else if ledger.drawn > 0 {
            self.paused_at.get_or_insert_with(|| host.now_through_sleep());
            tracing::info!("paused: the app is {lifecycle}; {ledger}");
        }
    }
}

impl Drop for Presence {
    fn drop(&mut self) {
        self.gate.shut_down();
    }
}
