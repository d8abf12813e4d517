//! What the user is doing, in world space.

mod actions;
mod buttons;
#[cfg(feature = "window")]
mod desktop;
#[cfg(feature = "window")]
mod simulator;
mod tracking;
mod velocity;

use glam::{Affine3A, Vec2, Vec3};
use steadyframe_core::{Hand, Instant, Pulse, Side, Span, View, Views};
use steadyframe_scene::{Ray, Transform};

pub use self::actions::{Action, ActionId, ActionState};
pub use self::buttons::Button;
use self::buttons::Edge;
#[cfg(feature = "window")]
pub use self::desktop::{Mouse, Switches};
use self::tracking::Tracking;
use crate::{App, space};

/// A point of a hand that things can follow.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum HandPoint {
    /// The middle of the fist, with -Z out past the thumb.
    Grip,
    /// The start of the pointing ray, which runs along -Z.
    Aim,
    /// A joint of a tracked hand, such as [`Joint::INDEX_TIP`](steadyframe_core::Joint::INDEX_TIP).
    Joint(usize),
}

/// The head, the eyes and the hands at the frame's posed time, and what came from the window since the last frame.
///
/// All poses and velocities are in world space. In a window the mouse is also the right hand: it aims through the
/// pointer, and its left button selects.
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
    pub(crate) actions: Vec<(Action, ActionState)>,
    tracking: Tracking,
    origin: Affine3A,
    hands: steadyframe_core::Input,
    eyes: Views,
    buttons: [[Edge; Button::ALL.len()]; 2],
    captured: [bool; 2],
    /// `None` until the app has had the focus once, since a session starts without it.
    focus: Option<bool>,
    /// The pulse that each hand gets with the next frame.
    pulses: [Option<Pulse>; 2],
}

/// Poses and velocities.
impl Input {
    /// A controller's or a tracked hand's poses, buttons and joints.
    pub fn hand(&self, side: Side) -> &Hand {
        &self.hands[side]
    }

    /// A point of a hand, if it is tracked.
    pub fn pose(&self, side: Side, point: HandPoint) -> Option<Transform> {
        let hand = self.hand(side);
        let pose = match point {
            HandPoint::Grip => hand.grip?,
            HandPoint::Aim => hand.aim?,
            HandPoint::Joint(index) => hand.joints.as_ref()?.get(index)?.pose,
        };
        Some(space::transform(pose))
    }

    /// Where a held thing goes, if the hand is tracked.
    pub fn grip(&self, side: Side) -> Option<Transform> {
        self.pose(side, HandPoint::Grip)
    }

    /// Where the hand points, if it is tracked.
    pub fn aim(&self, side: Side) -> Option<Ray> {
        self.pose(side, HandPoint::Aim).map(|aim| Ray::new(aim.translation, aim.rotation * Vec3::NEG_Z))
    }

    /// The grip's velocity in metres a second: the runtime's, or else an estimate. It is zero where it is not known.
    ///
    /// The movement of [`App::camera`] is no part of it, so a teleport throws nothing.
    pub fn velocity(&self, side: Side) -> Vec3 {
        self.hand(side).velocity.unwrap_or_default().linear.into()
    }

    /// The axis that the hand turns about, times its rate in radians a second.
    pub fn angular_velocity(&self, side: Side) -> Vec3 {
        self.hand(side).velocity.unwrap_or_default().angular.into()
    }

    /// The velocity of a point in the world that moves with the hand, including what the wrist's turn gives it.
    pub fn velocity_at(&self, side: Side, point: Vec3) -> Vec3 {
        let hand = self.hand(side);
        let lever = hand.grip.or(hand.aim).map_or(Vec3::ZERO, |pose| point - Vec3::from(pose.position));
        self.velocity(side) + self.angular_velocity(side).cross(lever)
    }

    /// The point between the eyes.
    pub fn head(&self) -> Transform {
        space::head(&self.eyes)
    }

    /// One eye for a window, and two for a headset. There is none before the first frame.
    pub fn eyes(&self) -> &[View] {
        &self.eyes
    }

    /// The origin of the tracking space, in which the user's own body moves: [`App::camera`], less its scale.
    pub fn origin(&self) -> Affine3A {
        self.origin
    }

    /// The point of the floor that is under the head. With [`Origin::Head`](steadyframe_core::Origin::Head), the floor is
    /// taken to be 1.6 m below the origin.
    pub fn feet(&self) -> Vec3 {
        let head = self.origin.inverse().transform_point3(self.head().translation);
        self.origin.transform_point3(head.with_y(self.tracking.floor))
    }

    /// Whether this hand is the window's plain mouse pointer, which has an aim and no grip.
    pub fn is_mouse(&self, side: Side) -> bool {
        side == Side::Right && self.tracking.has_mouse_hand
    }
}

/// Buttons.
impl Input {
    /// Whether a button is held.
    pub fn is_down(&self, side: Side, button: Button) -> bool {
        self.edge(side, button).is_down
    }

    /// Whether a button went down in this frame.
    pub fn was_pressed(&self, side: Side, button: Button) -> bool {
        self.edge(side, button).was_pressed()
    }

    /// Whether a button went up in this frame. A loss of focus releases every button.
    pub fn was_released(&self, side: Side, button: Button) -> bool {
        self.edge(side, button).was_released()
    }

    /// The thumbstick or trackpad: right and forward, each from -1 to 1.
    pub fn stick(&self, side: Side) -> Vec2 {
        self.hand(side).stick.into()
    }

    /// Whether the hand selects or squeezes.
    pub fn is_gripping(&self, side: Side) -> bool {
        self.is_down(side, Button::Select) || self.is_down(side, Button::Squeeze)
    }

    /// Whether it began to in this frame.
    pub fn began_gripping(&self, side: Side) -> bool {
        self.is_gripping(side)
            && !self.edge(side, Button::Select).was_down
            && !self.edge(side, Button::Squeeze).was_down
    }

    /// Whether the hands are the app's. They are not while the system's menu is open.
    pub fn has_focus(&self) -> bool {
        self.focus == Some(true)
    }

    /// Keeps grabbing and locomotion from acting on a hand in this frame, as a panel does while it is pointed at. Call it
    /// in [`Extension::prepare`](crate::Extension::prepare).
    pub fn capture(&mut self, side: Side) {
        self.captured[side as usize] = true;
    }

    /// Whether something has [captured](Self::capture) the hand in this frame.
    pub fn is_captured(&self, side: Side) -> bool {
        self.captured[side as usize]
    }

    fn edge(&self, side: Side, button: Button) -> Edge {
        self.buttons[side as usize][button as usize]
    }

    fn read_buttons(&mut self) {
        self.captured = [false; 2];
        for (hand, edges) in self.hands.hands.iter().zip(&mut self.buttons) {
            edges.iter_mut().zip(Button::ALL).for_each(|(edge, button)| edge.step(button.value(hand)));
        }
    }

    /// Says whether the app has to be told.
    fn set_focus(&mut self, has_focus: bool) -> bool {
        let has_changed = self.focus == Some(!has_focus);
        if has_changed && has_focus {
            let actions = self.actions.iter_mut().map(|(_, state)| &mut state.edge);
            self.buttons.iter_mut().flatten().chain(actions).for_each(Edge::block);
        }
        if has_changed || has_focus {
            self.focus = Some(has_focus);
        }
        has_changed
    }

    /// Hands this frame's pulses to the host, to start when the frame is `shown`.
    pub(crate) fn send_pulses(&mut self, host: &mut impl steadyframe_core::Host, shown: Instant) {
        for (side, pulse) in Side::BOTH.into_iter().zip(std::mem::take(&mut self.pulses)) {
            if let Some(pulse) = pulse.filter(|_| self.has_focus()) {
                host.pulse(side, pulse, shown);
            }
        }
    }

    pub(crate) fn end_frame(&mut self) {
        #[cfg(feature = "window")]
        self.forget_window_events();
    }
}

impl App {
    /// Vibrates a controller with an `amplitude` from 0 to 1, from the instant at which this frame is shown.
    ///
    /// It replaces a pulse that is still playing, so an amplitude of 0 stops one. Of several in one frame the strongest
    /// counts. Without the focus it is dropped.
    pub fn pulse(&mut self, side: Side, amplitude: f32, duration: Span) {
        let (has_focus, pending) = (self.input.focus != Some(false), &mut self.input.pulses[side as usize]);
        let amplitude = if amplitude > 0.0 { amplitude.min(1.0) } else { 0.0 };
        if has_focus && pending.is_none_or(|other| other.amplitude <= amplitude) {
            *pending = Some(Pulse { amplitude, duration });
        }
    }
}
