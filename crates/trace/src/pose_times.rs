//! Counts whether a recorded program used the runtime's prediction for its head, its hands and its `displayTime`.

use std::fmt;

use serde::Serialize;
use steadyframe_core::{FrameRecord, Instant, Outcome};

use crate::Row;

/// How often one instant was the predicted one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Agreement {
    /// The drawn frames in which the program named this instant.
    pub frames: u64,
    /// Those in which it was within [`FrameRecord::REVISION`] of the prediction plus the landing.
    pub as_predicted: u64,
}

/// The instants that `steadyframe record` sees a program name. It prints as a note for a summary or a report.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct PoseTimes {
    /// The `displayTime` of `xrEndFrame`.
    pub display_time: Agreement,
    /// The instant that the head was located for.
    pub head: Agreement,
    /// The instant that the hands were located for.
    pub hands: Agreement,
}

impl PoseTimes {
    /// The setting by which a trace says that it was recorded from outside the program.
    pub const UNSEEN: (&str, &str) = ("object_time", "not seen: posed_ns is the displayTime of xrEndFrame");

    /// Counts a row, if its frame was drawn.
    pub fn add(&mut self, row: &Row) {
        let Some(predicted) = row.input.predicted.filter(|_| row.outcome == Some(Outcome::Drawn)) else { return };
        let count = |agreement: &mut Agreement, named: Option<Instant>| {
            let Some(named) = named else { return };
            agreement.frames += 1;
            agreement.as_predicted += u64::from((named - (predicted + row.landing)).abs() <= FrameRecord::REVISION);
        };
        count(&mut self.display_time, row.posed);
        count(&mut self.head, row.head_posed);
        count(&mut self.hands, row.hands_posed);
    }

    /// Each instant, with its name for people.
    pub(crate) fn named(&self) -> [(&'static str, Agreement); 3] {
        [("displayTime", self.display_time), ("the head's pose", self.head), ("the hands' poses", self.hands)]
    }

    /// How many instants were not the predicted one.
    pub(crate) fn wrong(&self) -> u64 {
        self.named().iter().map(|(_, it)| it.frames - it.as_predicted).sum()
    }
}

impl fmt::Display for PoseTimes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, Agreement { frames, as_predicted }) in self.named() {
            match frames {
                0 => write!(f, "The program did not use {name}. ")?,
                _ => write!(f, "The predicted time was used for {name} in {as_predicted} of {frames} frames. ")?,
            }
        }
        f.write_str("A recording cannot see the time used for objects, so they may judder even in a clean run.")
    }
}
