//! When to try for a new host after a loss, and when to give up. It reads no clock.

use steadyframe_core::{HostError, Instant, Span};

use crate::Error;

/// The time between two tries for a new host. Each can start a runtime's service and print its complaints; longer
/// keeps the user waiting in the dark.
const RETRY_EVERY: Span = Span::from_secs(1);
/// The longest wait between tries in one turn, so that a stop or the end of the run is seen in time.
const LONGEST_WAIT: Span = Span::from_millis(50);
/// A host that is lost again sooner than this has not come back, so one that fails at once is not tried for ever.
const SETTLED_AFTER: Span = Span::from_secs(3);

/// One loss, from its start until a new host has settled.
#[derive(Clone, Debug)]
pub struct Outage {
    cause: HostError,
    since: Instant,
    /// When the last try ended.
    last_try: Option<Instant>,
    /// Why no host is there now.
    last_error: HostError,
}

#[derive(Debug)]
pub enum Action {
    Connect,
    Wait(Instant),
    GiveUp(Error),
}

impl Outage {
    pub fn begin(now: Instant, cause: HostError) -> Self {
        Self { cause: cause.clone(), since: now, last_try: None, last_error: cause }
    }

    /// This outage again, if the host that ended it was lost before it had settled.
    pub fn relapse(self, now: Instant, cause: HostError) -> Option<Self> {
        self.last_try.is_some_and(|at| now - at < SETTLED_AFTER).then_some(Self { last_error: cause, ..self })
    }

    pub fn next(&self, now: Instant, patience: Span) -> Action {
        if now - self.since >= patience {
            return Action::GiveUp(Error::Lost { cause: self.cause.clone(), patience, last: self.last_error.clone() });
        }
        match self.last_try.map(|at| at + RETRY_EVERY).filter(|due| *due > now) {
            Some(due) => Action::Wait(due.min(now + LONGEST_WAIT)),
            None => Action::Connect,
        }
    }

    /// Notes the end of a try, with its error if it failed.
    pub fn tried(&mut self, now: Instant, error: Option<HostError>) {
        self.last_try = Some(now);
        if let Some(error) = error {
            self.last_error = error;
        }
    }
}
