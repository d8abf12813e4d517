//! Presses and releases from analogue values, with hysteresis.

use steadyframe_core::Hand;

/// A value counts as pressed from the first of these on, and until it falls below the second. With less between them,
/// a finger that rests half-way flutters.
const PRESS: f32 = 0.7;
const RELEASE: f32 = 0.3;

/// A button of a controller, or the gesture that stands for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Button {
    /// The trigger, or a pinch.
    Select,
    /// The grip button, or a fist.
    Squeeze,
    /// A or X.
    Primary,
    /// B or Y.
    Secondary,
    /// The stick or trackpad, pressed in.
    Stick,
    /// The app's menu button.
    Menu,
}

impl Button {
    pub(super) const ALL: [Self; 6] =
        [Self::Select, Self::Squeeze, Self::Primary, Self::Secondary, Self::Stick, Self::Menu];

    /// From 0 to 1.
    pub(super) fn value(self, hand: &Hand) -> f32 {
        match self {
            Self::Select => hand.select,
            Self::Squeeze => hand.squeeze,
            Self::Primary => hand.buttons.primary.into(),
            Self::Secondary => hand.buttons.secondary.into(),
            Self::Stick => hand.buttons.stick.into(),
            Self::Menu => hand.buttons.menu.into(),
        }
    }
}

/// One button in this frame and the frame before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Edge {
    pub is_down: bool,
    pub was_down: bool,
    /// It has not been seen up since the focus was lost. The press that closes the system's menu is not the app's.
    is_blocked: bool,
}

impl Edge {
    /// Takes this frame's value.
    pub fn step(&mut self, value: f32) {
        self.was_down = self.is_down;
        self.is_blocked &= value >= RELEASE;
        self.is_down = !self.is_blocked && value >= if self.was_down { RELEASE } else { PRESS };
    }

    /// Ignores it until it has been let go.
    pub fn block(&mut self) {
        self.is_blocked = true;
    }

    pub fn was_pressed(self) -> bool {
        self.is_down && !self.was_down
    }

    pub fn was_released(self) -> bool {
        self.was_down && !self.is_down
    }
}
