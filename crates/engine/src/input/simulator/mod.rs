//! The desktop simulator: a head and two hands, moved by the keyboard and the mouse.
//!
//! It stands in for a headset's tracking. The head moves within the tracking space, as a walking user's does, so
//! [`App::camera`](crate::App::camera) stays the app's.

mod hand;
mod help;
mod skeleton;

use glam::{Affine3A, EulerRot, Quat, Vec2, Vec3};
use steadyframe_core::{Buttons, Side, View};
use winit::event::MouseButton;
use winit::keyboard::KeyCode;

use self::hand::SimulatedHand;
use super::{Mouse, Switches};
use crate::{App, Simulator};

/// A walk, in metres a second, and how many times faster Shift makes it.
const WALK: f32 = 1.5;
const RUN: f32 = 3.0;
/// Radians for each pixel that the mouse moves: half a turn across a laptop's window.
const TURN: f32 = 0.0025;

/// The resource that holds the simulator between frames.
#[derive(Default)]
struct Session {
    is_toggled: bool,
    hides_help: bool,
    help: help::Help,
    body: Option<Body>,
}

/// What the simulator gives for one frame.
pub(super) struct Simulated {
    /// In the host's space.
    pub head: Affine3A,
    /// In the head's space.
    pub hands: steadyframe_core::Input,
}

impl App {
    /// Steps the simulator, if it is on.
    pub(super) fn simulate(&mut self, eye: &View) -> Option<Simulated> {
        let (keyboard, mouse) = (&self.input.keyboard, &self.input.mouse);
        let session = self.resources.get_or_insert_with(Session::default);
        session.is_toggled ^= keyboard.was_pressed(KeyCode::F1);
        let is_on = match self.options.simulator {
            Simulator::OnF1 => session.is_toggled,
            Simulator::On => !session.is_toggled,
            Simulator::Off => false,
        };
        session.body.take_if(|_| !is_on);
        session.hides_help ^= is_on && keyboard.was_pressed(KeyCode::F3);
        let seconds = self.time.delta.as_secs_f32();
        let simulated = is_on.then(|| session.body.get_or_insert_default().step(keyboard, mouse, eye, seconds));
        if let Some(pass) = session.help.show(is_on && !session.hides_help) {
            self.add_pass(pass);
        }
        simulated
    }

    pub(super) fn is_in_simulated_menu(&self) -> bool {
        self.resources.get::<Session>().and_then(|session| session.body.as_ref()).is_some_and(|body| body.is_in_menu)
    }
}

struct Body {
    position: Vec3,
    /// Yaw and pitch.
    look: Vec2,
    hands: [SimulatedHand; 2],
    /// The hand that the mouse moves.
    active: Side,
    /// The mouse's buttons count only after they have been let go, since a throw or a change of hands.
    awaits_release: bool,
    has_joints: bool,
    is_in_menu: bool,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            position: Vec3::ZERO,
            look: Vec2::ZERO,
            hands: Side::BOTH.map(SimulatedHand::at_rest),
            active: Side::Right,
            awaits_release: false,
            has_joints: false,
            is_in_menu: false,
        }
    }
}

impl Body {
    fn step(&mut self, keyboard: &Switches<KeyCode>, mouse: &Mouse, eye: &View, seconds: f32) -> Simulated {
        use KeyCode::{ArrowDown, ArrowLeft, ArrowRight, ArrowUp, KeyI, KeyJ, KeyK, KeyL};
        if keyboard.was_pressed(KeyCode::Home) {
            *self = Self::default();
        }
        self.has_joints ^= keyboard.was_pressed(KeyCode::KeyH);
        self.is_in_menu ^= keyboard.was_pressed(KeyCode::F2);
        let head = self.move_head(keyboard, mouse, seconds);
        self.move_hand(keyboard, mouse, eye, seconds);

        let mut hands = steadyframe_core::Input::default();
        let sticks = [[KeyI, KeyJ, KeyK, KeyL], [ArrowUp, ArrowLeft, ArrowDown, ArrowRight]];
        for (side, stick) in Side::BOTH.into_iter().zip(sticks) {
            let is_down = |key| side == self.active && keyboard.is_active(key);
            let [primary, secondary, click] = [KeyCode::Digit1, KeyCode::Digit2, KeyCode::Digit3].map(is_down);
            // As on most controllers, only the left one has a menu button.
            let menu = side == Side::Left && keyboard.is_active(KeyCode::KeyM);
            hands[side] = self.hands[side as usize].tracked(self.has_joints);
            hands[side].stick = keyboard.axis(stick).into();
            hands[side].buttons = Buttons { primary, secondary, stick: click, menu };
        }
        Simulated { head, hands }
    }

    fn move_head(&mut self, keyboard: &Switches<KeyCode>, mouse: &Mouse, seconds: f32) -> Affine3A {
        if mouse.buttons.is_active(MouseButton::Right) {
            self.look -= mouse.motion * TURN;
            self.look.y = self.look.y.clamp(-std::f32::consts::FRAC_PI_2, std::f32::consts::FRAC_PI_2);
        }
        let step = keyboard.axis([KeyCode::KeyW, KeyCode::KeyA, KeyCode::KeyS, KeyCode::KeyD]);
        let rise = f32::from(keyboard.is_active(KeyCode::KeyE)) - f32::from(keyboard.is_active(KeyCode::KeyQ));
        let speed = if keyboard.is_down(KeyCode::ShiftLeft) { WALK * RUN } else { WALK };
        self.position += Quat::from_rotation_y(self.look.x) * Vec3::new(step.x, rise, -step.y) * speed * seconds;
        Affine3A::from_rotation_translation(
            Quat::from_euler(EulerRot::YXZ, self.look.x, self.look.y, 0.0),
            self.position,
        )
    }

    fn move_hand(&mut self, keyboard: &Switches<KeyCode>, mouse: &Mouse, eye: &View, seconds: f32) {
        let selects = mouse.buttons.is_active(MouseButton::Left);
        let squeezes = mouse.buttons.is_active(MouseButton::Middle) || keyboard.is_active(KeyCode::KeyG);
        // The hand that is left behind keeps its grip. The other opens where it is, and moves from the next frame on.
        let has_switched = keyboard.was_pressed(KeyCode::Tab);
        if has_switched {
            self.active = if self.active == Side::Left { Side::Right } else { Side::Left };
        }
        let hand = &mut self.hands[self.active as usize];
        if keyboard.is_down(KeyCode::KeyR) {
            hand.turn_wrist(mouse.motion * TURN * 2.0);
        } else if let Some(direction) = mouse.direction(eye).filter(|_| !has_switched) {
            hand.direction = direction;
        }
        hand.reach_out(mouse.scroll);
        let has_thrown = hand.swing(keyboard.is_active(KeyCode::Space), seconds);
        self.awaits_release = has_switched || has_thrown || (self.awaits_release && (selects || squeezes));
        // A swing keeps what the hand held, so the button and Space can be let go together.
        if !hand.is_swinging() {
            (hand.selects, hand.squeezes) = (selects && !self.awaits_release, squeezes && !self.awaits_release);
        }
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_core::{Fov, Hand, Pose};
    use winit::event::ElementState::{Pressed, Released};

    use super::*;

    #[derive(Default)]
    struct Desk {
        body: Body,
        input: crate::Input,
    }

    impl Desk {
        fn frame(&mut self, seconds: f32) -> [Hand; 2] {
            let eye = View { pose: Pose::IDENTITY, fov: Fov::symmetric(1.0, 1.0) };
            let simulated = self.body.step(&self.input.keyboard, &self.input.mouse, &eye, seconds);
            self.input.end_frame();
            simulated.hands.hands
        }

        fn tap(&mut self, key: KeyCode) {
            [Pressed, Released].into_iter().for_each(|state| self.input.keyboard.set(key, state));
        }
    }

    #[test]
    fn a_throw_opens_the_hand_at_the_same_place_and_speed_at_any_frame_rate() {
        let [slow, fast] = [0.2, 0.004].map(|seconds| {
            let mut desk = Desk::default();
            desk.input.mouse.buttons.set(MouseButton::Left, Pressed);
            desk.tap(KeyCode::Space);
            let opened = (0..100).map(|_| desk.frame(seconds)[1]).find(|hand| hand.select == 0.0).unwrap();
            assert_eq!(desk.frame(seconds)[1].select, 0.0, "it stays open while the button is down");
            opened
        });
        assert_eq!(slow, fast);
        assert!(slow.velocity.unwrap().linear[2] < -3.0);
    }

    #[test]
    fn the_hand_that_is_left_behind_keeps_its_grip_and_later_opens_where_it_is() {
        let mut desk = Desk::default();
        desk.input.mouse.buttons.set(MouseButton::Left, Pressed);
        let holding = desk.frame(0.01)[1];
        desk.tap(KeyCode::Tab);
        assert_eq!(desk.frame(0.01).map(|hand| hand.select), [0.0, 1.0]);
        (desk.input.mouse.position, desk.input.mouse.window_size) = (Some(Vec2::ZERO), Vec2::ONE);
        desk.tap(KeyCode::Tab);
        assert_eq!(desk.frame(0.01)[1], Hand { select: 0.0, ..holding });
    }

    #[test]
    fn the_simulated_fingers_read_as_a_pinch_and_a_fist() {
        for (side, selects, squeezes) in (0..8).map(|bits| (Side::BOTH[bits & 1], bits & 2 > 0, bits & 4 > 0)) {
            let mut hand = SimulatedHand::at_rest(side);
            (hand.selects, hand.squeezes) = (selects, squeezes);
            let tracked = hand.tracked(true);
            assert_eq!([tracked.select, tracked.squeeze], [selects, squeezes].map(f32::from), "{side:?}");
        }
    }
}
