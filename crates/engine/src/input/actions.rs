//! An app's own actions: named inputs that buttons, sticks, keys and OpenXR paths are bound to.

use glam::Vec2;
use steadyframe_core::Side;
#[cfg(feature = "window")]
use winit::keyboard::KeyCode;

use super::buttons::Edge;
use super::{Button, Input};
use crate::App;

/// A named input and its bindings, for [`App::add_action`]. The binding with the largest value counts.
#[derive(Clone, Debug)]
#[must_use]
#[cfg_attr(not(feature = "openxr"), expect(dead_code, reason = "only a runtime reads the kind"))]
pub struct Action {
    pub(crate) name: String,
    pub(crate) is_axis: bool,
    /// Each is an interaction profile and a path in it.
    pub(crate) paths: Vec<(String, String)>,
    sources: Vec<Source>,
}

#[derive(Clone, Copy, Debug)]
enum Source {
    Button(Side, Button),
    Stick(Side),
    #[cfg(feature = "window")]
    Key(KeyCode),
    #[cfg(feature = "window")]
    Keys([KeyCode; 4]),
}

impl Action {
    /// An action with one value from 0 to 1. A runtime's rebinding menu shows its name.
    pub fn new(name: impl Into<String>) -> Self {
        Self { name: name.into(), is_axis: false, paths: Vec::new(), sources: Vec::new() }
    }

    /// An action with two values from -1 to 1, like a stick.
    pub fn axis(name: impl Into<String>) -> Self {
        Self { is_axis: true, ..Self::new(name) }
    }

    /// Binds a button, on every controller and host.
    pub fn button(self, side: Side, button: Button) -> Self {
        self.with(Source::Button(side, button))
    }

    /// Binds a stick, on every controller and host.
    pub fn stick(self, side: Side) -> Self {
        self.with(Source::Stick(side))
    }

    /// Binds a key of the window or the mirror.
    #[cfg(feature = "window")]
    pub fn key(self, key: KeyCode) -> Self {
        self.with(Source::Key(key))
    }

    /// Binds four keys as a stick: forward, left, back and right, in the order of W, A, S and D.
    #[cfg(feature = "window")]
    pub fn keys(self, keys: [KeyCode; 4]) -> Self {
        self.with(Source::Keys(keys))
    }

    /// Binds an OpenXR path of one interaction profile, such as `/user/hand/right/input/thumbrest/touch` of
    /// `oculus/touch_controller`. A path that the runtime refuses is logged and left out.
    pub fn path(mut self, profile: impl Into<String>, path: impl Into<String>) -> Self {
        self.paths.push((profile.into(), path.into()));
        self
    }

    fn with(mut self, source: Source) -> Self {
        self.sources.push(source);
        self
    }
}

/// Names an action of the app that gave it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ActionId(usize);

impl ActionId {
    /// Its place among the app's actions, which is what [`Host::action`](steadyframe_core::Host::action) is asked for.
    pub fn index(self) -> usize {
        self.0
    }
}

/// An action in this frame.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ActionState {
    axis: Vec2,
    pub(super) edge: Edge,
}

impl ActionState {
    /// From 0 to 1. For an axis, its distance from the middle.
    pub fn value(self) -> f32 {
        self.axis.length().min(1.0)
    }

    /// Right and forward, each from -1 to 1.
    pub fn axis(self) -> Vec2 {
        self.axis
    }

    /// Whether it is held.
    pub fn is_down(self) -> bool {
        self.edge.is_down
    }

    /// Whether it went down in this frame.
    pub fn was_pressed(self) -> bool {
        self.edge.was_pressed()
    }

    /// Whether it went up in this frame.
    pub fn was_released(self) -> bool {
        self.edge.was_released()
    }
}

impl App {
    /// Adds an action, to read with [`Input::action`]. OpenXR takes paths only when a session opens, so add an action
    /// that has any before the run.
    pub fn add_action(&mut self, action: Action) -> ActionId {
        if !action.paths.is_empty() && self.host().name == "openxr" {
            tracing::warn!("the paths of the action {:?} are not bound: add it before `run`", action.name);
        }
        self.input.actions.push((action, ActionState::default()));
        ActionId(self.input.actions.len() - 1)
    }
}

impl Input {
    /// One of the app's own actions.
    pub fn action(&self, id: ActionId) -> ActionState {
        self.actions.get(id.0).map(|(_, state)| *state).unwrap_or_default()
    }

    /// `from_host` gives the value of an action's paths.
    pub(super) fn read_actions(&mut self, mut from_host: impl FnMut(usize) -> [f32; 2]) {
        for index in 0..self.actions.len() {
            let values = self.actions[index].0.sources.iter().map(|source| self.read_source(*source));
            let values = values.chain([from_host(index).into()]).filter(|value| value.is_finite() && self.has_focus());
            let largest = values.max_by(|one, other| one.length().total_cmp(&other.length())).unwrap_or_default();
            let state = &mut self.actions[index].1;
            state.axis = largest;
            state.edge.step(state.value());
        }
    }

    fn read_source(&self, source: Source) -> Vec2 {
        match source {
            Source::Button(side, button) => Vec2::X * button.value(self.hand(side)),
            Source::Stick(side) => self.stick(side),
            #[cfg(feature = "window")]
            Source::Key(key) => Vec2::X * f32::from(self.keyboard.is_active(key)),
            #[cfg(feature = "window")]
            Source::Keys(keys) => self.keyboard.axis(keys),
        }
    }
}
