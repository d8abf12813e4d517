//! Exponential backoff, for changes that cost uneven frames when they do not hold.

use crate::{Instant, Span};

/// Each failure makes the wait this many times as long.
const FACTOR: i64 = 4;

#[derive(Clone, Copy, Debug)]
pub struct Backoff {
    first: Span,
    longest: Span,
    wait: Span,
}

impl Backoff {
    pub const fn new(first: Span, longest: Span) -> Self {
        Self { first, longest, wait: first }
    }

    /// Whether the wait that began at `since` is over.
    pub fn is_over(&self, since: Instant, now: Instant) -> bool {
        now - since >= self.wait
    }

    pub fn fail(&mut self) {
        self.wait = (self.wait * FACTOR).min(self.longest);
    }

    /// Makes the wait at least as long as after one failure.
    pub fn doubt(&mut self) {
        self.wait = self.wait.max(self.first * FACTOR);
    }

    pub fn reset(&mut self) {
        self.wait = self.first;
    }
}
