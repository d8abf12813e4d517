//! Converts between the runtime's clock and ours.

use openxr::{FrameState, Time};
use steadyframe_core::{ASSUMED_PERIOD, Instant, Span};

/// A measured offset is taken over once it is this far from the one in use. Lower, and the measurement's noise on Windows
/// would reach the frames' spacing; higher, and a correction would come near to a hop.
const DRIFT: Span = Span::from_micros(250);
/// Two guesses agree if they are this close. A runtime predicts further ahead for a slow app, but not by so much.
const SAME_GUESS: Span = Span::from_millis(250);
/// The frames in a row that overturn a guess which two frames had agreed on. Fewer are wild predictions.
const OVERTURNED_AFTER: u32 = 3;

/// One offset serves both ways, so a prediction goes back to the runtime as the very number that it gave.
#[derive(Debug, Default)]
pub struct Timeline {
    /// The runtime's clock less ours.
    offset: Span,
    basis: Basis,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Basis {
    #[default]
    Unknown,
    /// Guessed from one prediction, which may have been rubbish.
    FirstGuess,
    /// Guessed, and confirmed by a later prediction. So many of the latest contradict it.
    Guess {
        contradictions: u32,
    },
    Measured,
}

impl Timeline {
    /// Follows a measured offset: the clocks may drift, and only one of them may run while the device sleeps.
    pub fn measure(&mut self, offset: Option<Span>) {
        if let Some(offset) = offset.filter(|new| self.basis != Basis::Measured || (*new - self.offset).abs() > DRIFT) {
            *self = Self { offset, basis: Basis::Measured };
        }
    }

    /// Where the runtime cannot convert, supposes that this frame is shown two refreshes after `now`, as is usual.
    /// A wrong guess shifts all times alike, so motion is still even.
    pub fn guess(&mut self, frame: &FrameState, now: Instant) {
        let predicted = Instant::from_nanos(frame.predicted_display_time.as_nanos());
        let offset = predicted - (now + ASSUMED_PERIOD * 2);
        self.basis = match self.basis {
            Basis::Measured => return,
            _ if predicted <= Instant::ZERO => return,
            Basis::FirstGuess | Basis::Guess { .. } if (offset - self.offset).abs() <= SAME_GUESS => {
                Basis::Guess { contradictions: 0 }
            }
            Basis::Guess { contradictions } if contradictions + 1 < OVERTURNED_AFTER => {
                Basis::Guess { contradictions: contradictions + 1 }
            }
            _ => {
                self.offset = offset;
                Basis::FirstGuess
            }
        };
    }

    /// A guess does not outlast a pause, in which the device may have slept.
    pub fn forget_guess(&mut self) {
        if self.basis != Basis::Measured {
            *self = Self::default();
        }
    }

    pub fn instant(&self, time: Time) -> Instant {
        Instant::from_nanos(time.as_nanos()) - self.offset
    }

    pub fn time(&self, instant: Instant) -> Time {
        Time::from_nanos((instant + self.offset).as_nanos())
    }
}
