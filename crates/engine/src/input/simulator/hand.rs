//! One simulated hand, in the head's space. It sits on a ray from the eye and points along it.

use glam::{Affine3A, Quat, Vec2, Vec3};
use steadyframe_core::{Hand, Side, Velocity};

use super::skeleton;
use crate::space;

/// From the eye to the hand, in metres: at the start, and the least and the most. A wheel's notch multiplies it by the last.
const USUAL_DISTANCE: f32 = 0.45;
const DISTANCES: [f32; 2] = [0.2, 2.0];
const NOTCH: f32 = 1.08;

/// A throw's speed in metres a second: for a tap, which is a dart's, and after a wind-up of a second or more.
const SPEEDS: [f32; 2] = [6.0, 14.0];
/// The seconds over which the hand speeds up evenly. At the highest speed it then travels 56 cm.
const SWING: f32 = 0.08;
/// How far the hand draws back in a full wind-up, in metres.
const DRAW_BACK: f32 = 0.1;

pub struct SimulatedHand {
    side: Side,
    /// From the eye, a unit long.
    pub direction: Vec3,
    distance: f32,
    wrist: Quat,
    pub selects: bool,
    pub squeezes: bool,
    throw: Throw,
}

#[derive(Clone, Copy)]
enum Throw {
    Idle,
    /// From 0 to 1.
    WindUp {
        effort: f32,
    },
    /// The hand opens in the frame in which `seconds` reaches [`SWING`].
    Swing {
        effort: f32,
        seconds: f32,
    },
}

impl SimulatedHand {
    /// Low in the picture, on its own side.
    pub fn at_rest(side: Side) -> Self {
        let direction = Vec3::new(0.4 * outward(side), -0.2, -1.0).normalize();
        let (distance, wrist) = (USUAL_DISTANCE, Quat::IDENTITY);
        Self { side, direction, distance, wrist, selects: false, squeezes: false, throw: Throw::Idle }
    }

    pub fn reach_out(&mut self, notches: f32) {
        self.distance = (self.distance * NOTCH.powf(notches)).clamp(DISTANCES[0], DISTANCES[1]);
    }

    /// Rolls by `angles.x` and pitches by `angles.y`.
    pub fn turn_wrist(&mut self, angles: Vec2) {
        self.wrist = (Quat::from_rotation_x(-angles.y) * self.wrist * Quat::from_rotation_z(-angles.x)).normalize();
    }

    /// Moves the throw on by a frame, and says whether the hand lets go in it.
    pub fn swing(&mut self, winds_up: bool, step: f32) -> bool {
        self.throw = match self.throw {
            Throw::Idle if winds_up => Throw::WindUp { effort: 0.0 },
            Throw::WindUp { effort } if winds_up => Throw::WindUp { effort: (effort + step).min(1.0) },
            Throw::WindUp { effort } => Throw::Swing { effort, seconds: step.min(SWING) },
            Throw::Swing { effort, seconds } if seconds < SWING => {
                Throw::Swing { effort, seconds: (seconds + step).min(SWING) }
            }
            Throw::Idle | Throw::Swing { .. } => Throw::Idle,
        };
        matches!(self.throw, Throw::Swing { seconds: SWING, .. })
    }

    pub fn is_swinging(&self) -> bool {
        matches!(self.throw, Throw::Swing { seconds: ..SWING, .. })
    }

    /// What a runtime would report of a controller, or of a tracked hand.
    pub fn tracked(&self, has_joints: bool) -> Hand {
        let (travel, speed) = match self.throw {
            Throw::Idle => (0.0, None),
            Throw::WindUp { effort } => (-DRAW_BACK * effort, None),
            Throw::Swing { effort, seconds } => {
                let speed = (SPEEDS[0] + (SPEEDS[1] - SPEEDS[0]) * effort) * seconds / SWING;
                (speed * seconds / 2.0 - DRAW_BACK * effort, Some(speed))
            }
        };
        let turn = Quat::from_rotation_arc(Vec3::NEG_Z, self.direction) * self.wrist;
        let aim = Affine3A::from_rotation_translation(turn, self.direction * (self.distance + travel));
        // A slow window has too few frames in a swing to estimate its speed from.
        let velocity = speed.map(|speed| Velocity { linear: (self.direction * speed).into(), angular: [0.0; 3] });
        let hand = if has_joints { self.as_joints(aim) } else { self.as_controller(aim) };
        Hand { aim: Some(space::pose(aim)), velocity, ..hand }
    }

    fn as_controller(&self, aim: Affine3A) -> Hand {
        // Below the pointer, so that it hides nothing, and tilted as a handle is in a fist.
        let below = Vec3::new(0.02 * outward(self.side), -0.08, 0.03);
        let grip = aim * Affine3A::from_rotation_translation(Quat::from_rotation_x(60f32.to_radians()), below);
        let (select, squeeze) = (self.selects.into(), self.squeezes.into());
        Hand { grip: Some(space::pose(grip)), select, squeeze, ..Hand::default() }
    }

    /// The grip, the pinch and the fist come from the joints, by the code that a headset's hands go through.
    fn as_joints(&self, aim: Affine3A) -> Hand {
        let mut input = steadyframe_core::Input::default();
        input[self.side].joints = Some(skeleton::joints(outward(self.side), aim, self.selects, self.squeezes));
        input.complete_from_joints();
        input[self.side]
    }
}

/// The sign of X on a hand's own side of the body.
fn outward(side: Side) -> f32 {
    if side == Side::Left { -1.0 } else { 1.0 }
}
