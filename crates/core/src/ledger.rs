//! Counts of the frames taken and ended.

use std::fmt;

use crate::Outcome;

/// Counts frames by outcome. The typed frame prevents leaks; this shows that it has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ledger {
    /// Taken from the host.
    pub taken: u64,
    /// Ended with a picture.
    pub drawn: u64,
    /// Ended with none.
    pub undrawn: u64,
    /// Taken back by the host.
    pub cancelled: u64,
    /// Of all those ended or cancelled, the ones whose layer or session had stopped running by then.
    pub on_paused_layer: u64,
}

impl Ledger {
    /// Whether every frame that was taken has come to an end.
    pub const fn balances(&self) -> bool {
        self.taken == self.drawn + self.undrawn + self.cancelled
    }

    /// Counts the end of a frame.
    pub const fn close(&mut self, outcome: Outcome) {
        match outcome {
            Outcome::Drawn => self.drawn += 1,
            Outcome::Undrawn => self.undrawn += 1,
            Outcome::Cancelled => self.cancelled += 1,
        }
    }
}

impl fmt::Display for Ledger {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { taken, drawn, undrawn, cancelled, on_paused_layer } = self;
        write!(f, "{taken} taken: {drawn} drawn, {undrawn} undrawn, {cancelled} cancelled")?;
        if *on_paused_layer > 0 {
            write!(f, " ({on_paused_layer} on a paused layer)")?;
        }
        Ok(())
    }
}
