//! The user's two hands, in plain values that every host shares.

use crate::{Pose, Span};

/// Both hands at one instant. The default has nothing tracked and nothing pressed.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Input {
    /// Left, then right. Index it with a [`Side`].
    pub hands: [Hand; 2],
}

/// Which hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The left one.
    Left,
    /// The right one.
    Right,
}

impl Side {
    /// Both, in the order of [`Input::hands`].
    pub const BOTH: [Self; 2] = [Self::Left, Self::Right];
}

impl std::ops::Index<Side> for Input {
    type Output = Hand;

    fn index(&self, side: Side) -> &Hand {
        &self.hands[side as usize]
    }
}

impl std::ops::IndexMut<Side> for Input {
    fn index_mut(&mut self, side: Side) -> &mut Hand {
        &mut self.hands[side as usize]
    }
}

/// A controller or a tracked hand. Poses are in the same space as the eyes.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Hand {
    /// Where a held object goes: the middle of the fist, with -Z out past the thumb. `None` if it is not tracked.
    pub grip: Option<Pose>,
    /// The pointing ray, along -Z. `None` if it is not tracked.
    pub aim: Option<Pose>,
    /// How the grip moves, or the aim where there is no grip. `None` if the platform does not say.
    pub velocity: Option<Velocity>,
    /// The trigger or the pinch, from 0 to 1.
    pub select: f32,
    /// The grip button or the fist, from 0 to 1.
    pub squeeze: f32,
    /// The thumbstick or trackpad: right and forward, each from -1 to 1.
    pub stick: [f32; 2],
    /// The buttons that are down.
    pub buttons: Buttons,
    /// The skeleton, where the hand itself is tracked, in OpenXR's order: the palm, the wrist, then each finger from
    /// its root to its tip, the thumb first. See the constants of [`Joint`].
    pub joints: Option<[Joint; Joint::COUNT]>,
}

/// How a pose moves, in the space that the pose is in.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Velocity {
    /// In metres a second.
    pub linear: [f32; 3],
    /// The axis of the turn, times its rate in radians a second.
    pub angular: [f32; 3],
}

/// A vibration of a controller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pulse {
    /// From 0 to 1.
    pub amplitude: f32,
    /// Zero or less asks for the shortest that the controller can play.
    pub duration: Span,
}

/// The buttons that most controllers have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Buttons {
    /// A or X.
    pub primary: bool,
    /// B or Y.
    pub secondary: bool,
    /// The stick or trackpad, pressed in.
    pub stick: bool,
    /// The app's menu button.
    pub menu: bool,
}

/// One joint of a tracked hand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Joint {
    /// -Z runs along the bone towards the fingertip, and +Y out of the back of the hand.
    pub pose: Pose,
    /// From the joint to the skin, in metres.
    pub radius: f32,
}

impl Joint {
    /// The joints of a hand.
    pub const COUNT: usize = 26;
    /// The index of the middle of the palm.
    pub const PALM: usize = 0;
    /// The index of the wrist.
    pub const WRIST: usize = 1;
    /// The index of the thumb's tip.
    pub const THUMB_TIP: usize = 5;
    /// The index of the index finger's tip.
    pub const INDEX_TIP: usize = 10;
    /// The index of the middle finger's tip.
    pub const MIDDLE_TIP: usize = 15;
    /// The index of the ring finger's tip.
    pub const RING_TIP: usize = 20;
    /// The index of the little finger's tip.
    pub const LITTLE_TIP: usize = 25;
}
