//! What the user is doing, in the world's space.

#[cfg(feature = "window")]
mod desktop;

use glam::{Affine3A, Vec3};
use steadyframe_core::{Hand, Side};
use steadyframe_scene::{Ray, Transform};

#[cfg(feature = "window")]
pub use self::desktop::{Mouse, Switches};
use crate::{App, space};

/// A trigger or a fist counts as pressed from the first of these on, and until it falls below the second. With less
/// between them, a finger that rests half-way flutters.
const PRESS: f32 = 0.7;
const RELEASE: f32 = 0.3;

/// The hands at the frame's posed time, and what came from the window since the last frame.
///
/// In a window the mouse is also the right hand: it aims through the pointer, and its left button selects. So code that
/// points and grabs needs no change there.
#[derive(Clone, Debug, Default)]
pub struct Input {
    /// The keys, by their places on the keyboard.
    #[cfg(feature = "window")]
    pub keyboard: Switches<winit::keyboard::KeyCode>,
    /// The mouse.
    #[cfg(feature = "window")]
    pub mouse: Mouse,
    /// The files that were dropped on the window since the last frame.
    #[cfg(feature = "window")]
    pub dropped: Vec<std::path::PathBuf>,
    hands: steadyframe_core::Input,
    head: Transform,
    /// For each hand, whether it grips now and whether it did in the frame before.
    gripping: [(bool, bool); 2],
}

impl Input {
    /// A controller's or a tracked hand's poses, buttons and joints.
    pub fn hand(&self, side: Side) -> &Hand {
        &self.hands[side]
    }

    /// Where a held thing goes, if the hand is tracked.
    pub fn grip(&self, side: Side) -> Option<Transform> {
        self.hands[side].grip.map(space::transform)
    }

    /// Where the hand points, if it is tracked.
    pub fn aim(&self, side: Side) -> Option<Ray> {
        let aim = space::transform(self.hands[side].aim?);
        Some(Ray::new(aim.translation, aim.rotation * Vec3::NEG_Z))
    }

    /// Whether the hand selects or squeezes.
    pub fn is_gripping(&self, side: Side) -> bool {
        self.gripping[side as usize].0
    }

    /// Whether it began to in this frame.
    pub fn began_gripping(&self, side: Side) -> bool {
        self.gripping[side as usize] == (true, false)
    }

    /// The point between the eyes, as it was last latched. Only a late hook sees this frame's.
    pub fn head(&self) -> Transform {
        self.head
    }

    pub(crate) fn end_frame(&mut self) {
        #[cfg(feature = "window")]
        self.forget_window_events();
    }
}

impl App {
    pub(crate) fn read_input(&mut self, hands: steadyframe_core::Input) {
        self.locate(hands);
        for (hand, (is, was)) in self.input.hands.hands.iter().zip(&mut self.input.gripping) {
            *was = *is;
            *is = hand.select.max(hand.squeeze) >= if *was { RELEASE } else { PRESS };
        }
    }

    /// Takes the hands from the host, and brings them and the head into the world's space.
    pub(crate) fn locate(&mut self, hands: steadyframe_core::Input) {
        self.input.hands = hands;
        #[cfg(feature = "window")]
        if let ([eye], true) = (&self.eyes[..], hands[Side::Right] == Hand::default()) {
            self.input.hands[Side::Right] = self.input.mouse.as_hand(eye);
        }
        self.input.head = space::head(&self.world_views(&self.eyes));
        if let Some(rig) = self.rig() {
            self.input.hands.hands.iter_mut().for_each(|hand| carry(hand, &rig));
        }
    }
}

fn carry(hand: &mut Hand, rig: &Affine3A) {
    let joints = hand.joints.iter_mut().flatten().map(|joint| &mut joint.pose);
    hand.grip.iter_mut().chain(&mut hand.aim).chain(joints).for_each(|pose| space::carry(pose, rig));
}
