//! Puts the compositor's times on the host's timeline.

use steadyframe_core::{Instant, Span};

use crate::Layer;

/// How far outside two readings of our clock the compositor's may lie. They should be one clock, which rounding puts
/// nanoseconds apart; with more than this, a wrong epoch could eat the pacer's margin unnoticed.
const TOLERANCE: Span = Span::from_micros(500);

/// Converts through the epoch, which adds no jitter, for as long as the two clocks agree.
#[derive(Debug, Default)]
pub struct Timeline {
    /// Where the compositor's epoch lies.
    epoch: Instant,
}

impl Timeline {
    pub fn instant(&self, since_epoch: Span) -> Instant {
        self.epoch + since_epoch
    }

    pub fn since_epoch(&self, instant: Instant) -> Span {
        instant - self.epoch
    }

    /// Reads both clocks, and gives how far the compositor's was ahead. If they disagree, the epoch is moved to fit.
    pub fn check(&mut self, layer: &impl Layer) -> Span {
        let (before, theirs, after) = (layer.now(), self.instant(layer.since_epoch()), layer.now());
        // Measured from the whole bracket, a thread that is pre-empted between the readings sees no error.
        let ahead = theirs - theirs.min(after).max(before);
        if ahead.abs() > TOLERANCE {
            tracing::warn!("the compositor's clock is {ahead:.3} off ours, so its times are corrected by that");
            self.epoch = self.epoch - ahead;
        }
        ahead
    }
}
