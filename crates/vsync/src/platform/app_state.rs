//! An app's state on a system that forbids GPU work in the background, and the gate that follows it.

use steadyframe_core::{Gate, Lifecycle};

#[derive(Debug)]
pub struct AppState {
    lifecycle: Lifecycle,
    gate: Option<Gate>,
}

impl AppState {
    pub fn new(lifecycle: Lifecycle) -> Self {
        Self { lifecycle, gate: None }
    }

    pub fn lifecycle(&self) -> Lifecycle {
        self.lifecycle
    }

    pub fn guard(&mut self, gate: &Gate) {
        self.gate = Some(gate.clone());
        self.enter(self.lifecycle);
    }

    pub fn enter(&mut self, lifecycle: Lifecycle) {
        self.lifecycle = lifecycle;
        if let Some(gate) = &self.gate {
            gate.follow(lifecycle);
        }
    }
}

#[cfg(test)]
mod tests {
    use Lifecycle::{Active, Background, Inactive};

    use super::*;

    #[test]
    fn the_gate_is_closed_from_the_resigning_until_the_app_is_active() {
        let (mut state, gate) = (AppState::new(Active), Gate::new());
        state.guard(&gate);
        for lifecycle in [Inactive, Background, Inactive, Active, Inactive, Active] {
            state.enter(lifecycle);
            assert_eq!((state.lifecycle(), gate.is_open()), (lifecycle, lifecycle == Active));
        }
    }

    #[test]
    fn an_app_that_starts_in_the_background_starts_gated() {
        let gate = Gate::new();
        AppState::new(Background).guard(&gate);
        assert!(!gate.is_open());
    }

    #[test]
    fn a_gate_that_the_app_has_closed_stays_closed() {
        let (mut state, gate) = (AppState::new(Active), Gate::new());
        state.guard(&gate);
        gate.close();
        [Inactive, Active].into_iter().for_each(|lifecycle| state.enter(lifecycle));
        assert!(!gate.is_open());
    }
}
