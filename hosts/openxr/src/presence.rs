//! Decides whether the headset is worn, from the runtime's report and the head's motion.
//!
//! Some runtimes report "not worn" while it is (Monado on Lighthouse headsets, overte#2394). A head never keeps still, so
//! the report is believed only once the headset does.

use steadyframe_core::{Instant, Pose, Span};

/// How long the headset has to lie still. Shorter, and a wearer who holds their breath is blacked out; longer, and the game
/// runs on after the headset is put down.
const STILL_FOR: Span = Span::from_secs(2);
/// Moves below these are tracking noise. A seated head sways by several times as much.
const STILL_METRES: f32 = 0.001;
const STILL_RADIANS: f32 = 0.002;

#[derive(Debug, Default)]
pub struct Presence {
    is_reported_off: bool,
    /// Where the headset has been lying, and since when.
    rest: Option<(Option<Pose>, Instant)>,
}

impl Presence {
    pub fn report(&mut self, is_worn: bool) {
        if std::mem::replace(&mut self.is_reported_off, !is_worn) == is_worn {
            self.rest = None;
        }
    }

    pub fn is_reported_off(&self) -> bool {
        self.is_reported_off
    }

    /// Takes the head's pose while it [is reported off](Self::is_reported_off), and says whether it is.
    pub fn confirm_off(&mut self, head: Option<Pose>, now: Instant) -> bool {
        self.rest.take_if(|(rest, _)| rest.zip(head).is_some_and(|(rest, head)| has_moved(rest, head)));
        let (rest, since) = self.rest.get_or_insert((head, now));
        *rest = rest.or(head);
        now - *since >= STILL_FOR
    }
}

fn has_moved(from: Pose, to: Pose) -> bool {
    let distance =
        |from: &[f32], to: &[f32]| from.iter().zip(to).map(|(from, to)| (to - from).powi(2)).sum::<f32>().sqrt();
    // A quaternion and its negative are one rotation, and two close ones are half their angle apart.
    let turn = [to.orientation, to.orientation.map(|part| -part)].map(|to| 2.0 * distance(&from.orientation, &to));
    distance(&from.position, &to.position) > STILL_METRES || turn[0].min(turn[1]) > STILL_RADIANS
}
