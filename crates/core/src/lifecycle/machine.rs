//! The lifecycle as a state machine: one pure transition function, which every host feeds through its [`Status`].

use crate::{Lifecycle, Status};

/// All that the lifecycle depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct State {
    /// What the host said last.
    pub host: Status,
    /// Someone has called [`Gate::close`](crate::Gate::close).
    is_gate_closed: bool,
    /// The host's last frame was one that nobody would see.
    is_unseen: bool,
    /// What the app was last told.
    announced: Option<Lifecycle>,
    pub frames: Frames,
}

/// How the next frame relates to the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Frames {
    /// There has been none.
    NoneYet,
    /// It follows on, and game time passes.
    Flowing,
    /// There was a pause between them, so no game time passes.
    Interrupted,
}

/// Something that the loop has seen.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Observation {
    /// A new host has taken over, in this state. The app hears of it at the first poll.
    Connected(Status),
    /// The host and the gate were asked. The gate may have closed and reopened since the last time.
    Polled { host: Status, is_gate_closed: bool, has_gate_reopened: bool },
    /// The host has offered a frame.
    Offered { should_draw: bool, has_permit: bool },
    /// The host or the device is gone.
    Lost,
}

/// What the loop has to do about a transition.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// The state for the gate to [follow](crate::Gate::follow), if it differs in whether it allows GPU work.
    pub gate: Option<Lifecycle>,
    /// The state to tell the app and the log of.
    pub announce: Option<Lifecycle>,
}

impl State {
    pub const DISCONNECTED: Self = Self {
        host: Status::stopped(Lifecycle::Lost),
        is_gate_closed: false,
        is_unseen: false,
        announced: None,
        frames: Frames::NoneYet,
    };

    /// The state that the app was last told, or before that the host's.
    pub fn lifecycle(&self) -> Lifecycle {
        self.announced.unwrap_or(self.host.lifecycle)
    }

    fn derived(&self) -> Lifecycle {
        match self.host.lifecycle {
            allowed if allowed.allows_gpu_work() && self.is_gate_closed => Lifecycle::Inactive,
            Lifecycle::Active if self.is_unseen || !self.host.running => Lifecycle::Hidden,
            other => other,
        }
    }
}

pub fn next(before: State, observation: Observation) -> (State, Effects) {
    let mut state = before;
    match observation {
        Observation::Connected(host) => {
            return (
                State { host, is_unseen: false, ..before },
                Effects { gate: Some(host.lifecycle), announce: None },
            );
        }
        Observation::Polled { host, is_gate_closed, has_gate_reopened } => {
            state = State { host, is_gate_closed, is_unseen: before.is_unseen && host.running, ..before };
            if has_gate_reopened && state.frames == Frames::Flowing {
                state.frames = Frames::Interrupted;
            }
        }
        Observation::Offered { should_draw, has_permit } => {
            state.is_unseen = !should_draw;
            // A frame that the app does not get is a pause, even among those that an OpenXR session starts with.
            state.frames = if should_draw && has_permit { Frames::Flowing } else { Frames::Interrupted };
        }
        Observation::Lost => state.host = Status::stopped(Lifecycle::Lost),
    }
    let lifecycle = state.derived();
    if lifecycle != Lifecycle::Active && state.frames == Frames::Flowing {
        state.frames = Frames::Interrupted;
    }
    let changes_gate = state.host.lifecycle.allows_gpu_work() != before.host.lifecycle.allows_gpu_work();
    let effects = Effects {
        gate: changes_gate.then_some(state.host.lifecycle),
        announce: (before.announced != Some(lifecycle)).then_some(lifecycle),
    };
    (State { announced: Some(lifecycle), ..state }, effects)
}

#[cfg(test)]
mod tests {
    use Frames::*;
    use Lifecycle::{Active, Background, Hidden, Inactive, Lost};

    use super::*;

    const fn poll(host: Status, is_gate_closed: bool, has_gate_reopened: bool) -> Observation {
        Observation::Polled { host, is_gate_closed, has_gate_reopened }
    }

    const fn runs(lifecycle: Lifecycle) -> Observation {
        poll(Status { lifecycle, ..Status::ACTIVE }, false, false)
    }

    const CONNECTS: Observation = Observation::Connected(Status::ACTIVE);
    const STOPS: Observation = poll(Status::stopped(Active), false, false);
    const GATE_CLOSES: Observation = poll(Status::ACTIVE, true, false);
    const GATE_REOPENS: Observation = poll(Status::ACTIVE, false, true);
    const FRAME: Observation = Observation::Offered { should_draw: true, has_permit: true };
    const UNSEEN_FRAME: Observation = Observation::Offered { should_draw: false, has_permit: true };
    const GATED_FRAME: Observation = Observation::Offered { should_draw: true, has_permit: false };
    const LOSS: Observation = Observation::Lost;
    const DRAWING: [Observation; 3] = [CONNECTS, runs(Active), FRAME];

    fn after(observations: &[Observation]) -> (State, Effects) {
        observations.iter().fold((State::DISCONNECTED, Effects::default()), |(state, _), it| next(state, *it))
    }

    /// The observations; then what the last one announces, what it tells the gate, and how the next frame follows.
    type Row = (&'static [Observation], Option<Lifecycle>, Option<Lifecycle>, Frames);

    fn check(start: &[Observation], table: &[Row]) {
        for &(observations, announce, gate, frames) in table {
            let (state, effects) = after(&[start, observations].concat());
            assert_eq!((effects, state.frames), (Effects { gate, announce }, frames), "{observations:?}");
        }
    }

    #[test]
    #[rustfmt::skip]
    fn the_start() {
        check(&[], &[
            (&[CONNECTS],                                   None,             Some(Active),     NoneYet),
            (&[CONNECTS, const { runs(Active) }],           Some(Active),     None,             NoneYet),
            (&[CONNECTS, STOPS],                            Some(Hidden),     None,             NoneYet),
            (&[CONNECTS, const { runs(Background) }],       Some(Background), Some(Background), NoneYet),
            (&[CONNECTS, STOPS, const { runs(Active) }],    Some(Active),     None,             NoneYet),
            (&[CONNECTS, STOPS, UNSEEN_FRAME],              None,             None,             Interrupted),
        ]);
    }

    #[test]
    #[rustfmt::skip]
    fn pauses_resumes_and_losses() {
        const ACTIVE: Observation = runs(Active);
        const HIDDEN: Observation = runs(Hidden);
        const INACTIVE: Observation = runs(Inactive);
        const BACKGROUND: Observation = runs(Background);
        check(&DRAWING, &[
            (&[ACTIVE],                         None,             None,           Flowing),
            (&[FRAME],                          None,             None,           Flowing),
            (&[HIDDEN],                         Some(Hidden),     None,           Interrupted),
            (&[HIDDEN, STOPS],                  None,             None,           Interrupted),
            (&[HIDDEN, ACTIVE],                 Some(Active),     None,           Interrupted),
            (&[HIDDEN, ACTIVE, FRAME],          None,             None,           Flowing),
            (&[STOPS],                          Some(Hidden),     None,           Interrupted),
            (&[INACTIVE],                       Some(Inactive),   Some(Inactive), Interrupted),
            (&[INACTIVE, BACKGROUND],           Some(Background), None,           Interrupted),
            (&[BACKGROUND, HIDDEN],             Some(Hidden),     Some(Hidden),   Interrupted),
            (&[BACKGROUND, GATE_CLOSES],        Some(Inactive),   Some(Active),   Interrupted),
            (&[UNSEEN_FRAME],                   Some(Hidden),     None,           Interrupted),
            (&[UNSEEN_FRAME, ACTIVE],           None,             None,           Interrupted),
            (&[UNSEEN_FRAME, FRAME],            Some(Active),     None,           Flowing),
            (&[UNSEEN_FRAME, STOPS, ACTIVE],    Some(Active),     None,           Interrupted),
            (&[GATE_CLOSES],                    Some(Inactive),   None,           Interrupted),
            (&[GATE_CLOSES, GATED_FRAME],       None,             None,           Interrupted),
            (&[GATE_CLOSES, GATE_REOPENS],      Some(Active),     None,           Interrupted),
            (&[GATE_REOPENS],                   None,             None,           Interrupted),
            (&[LOSS],                           Some(Lost),       Some(Lost),     Interrupted),
            (&[LOSS, LOSS],                     None,             None,           Interrupted),
            (&[UNSEEN_FRAME, LOSS, CONNECTS],   None,             Some(Active),   Interrupted),
            (&[LOSS, CONNECTS, ACTIVE],         Some(Active),     None,           Interrupted),
        ]);
    }

    #[test]
    fn in_every_reachable_state_time_passes_only_while_active_and_a_repeat_changes_nothing() {
        let polls = [Active, Hidden, Inactive, Background].map(runs);
        let others = [CONNECTS, STOPS, GATE_CLOSES, GATE_REOPENS, FRAME, UNSEEN_FRAME, GATED_FRAME, LOSS];
        let (mut states, mut visited) = (vec![State::DISCONNECTED], 0);
        while let Some(&before) = states.get(visited) {
            visited += 1;
            for observation in polls.into_iter().chain(others) {
                let (state, _) = next(before, observation);
                assert!(state.frames != Frames::Flowing || state.lifecycle() == Active, "{state:?}");
                let (again, effects) = next(state, observation);
                assert_eq!((again, effects.announce), (state, None));
                if !states.contains(&state) {
                    states.push(state);
                }
            }
        }
    }
}
