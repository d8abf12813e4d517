//! A hand or a controller as tapered capsules. Sizes are in metres.

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use steadyframe_core::{Hand, Joint, Side};
use steadyframe_scene::Transform;

use crate::Input;

/// A neutral grey that shows against both dark and light scenes, and a blue for what is pressed. Both are linear.
const SKIN: Vec3 = Vec3::new(0.55, 0.57, 0.62);
const PRESSED: Vec3 = Vec3::new(0.1, 0.45, 1.0);
const BODY: Vec3 = Vec3::new(0.3, 0.31, 0.34);
const CONTROL: Vec3 = Vec3::splat(0.04);

/// The joint at the start of each bone, by fingers, the thumb first.
const FINGERS: [std::ops::Range<usize>; 5] = [2..5, 6..10, 11..15, 16..20, 21..25];
/// What fills the palm: from the wrist to each knuckle, along the knuckles, and the web of the thumb.
const PALM: [[usize; 2]; 9] = [[1, 2], [1, 7], [1, 12], [1, 17], [1, 22], [7, 12], [12, 17], [17, 22], [2, 7]];
/// Half the distance between two knuckles. Thinner bones leave gaps in the palm.
const PALM_RADIUS: f32 = 0.0115;

/// A controller's face and its nose, in the grip's space. A handle is held about 60° above where it points.
const UP: Vec3 = Vec3::new(0.0, 0.5, -0.866);
const FORWARD: Vec3 = Vec3::new(0.0, -0.866, -0.5);

/// As `capsules.wgsl` has it. Each end is a centre and a radius.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Capsule {
    start: [f32; 4],
    end: [f32; 4],
    pub color: [f32; 4],
}

/// Of two tracked hands: 19 bones and the palm in each.
pub const MAX_CAPSULES: usize = 2 * (19 + PALM.len());

fn capsule(start: Vec4, end: Vec4, color: Vec3) -> Capsule {
    Capsule { start: start.into(), end: end.into(), color: color.extend(1.0).into() }
}

pub fn add(capsules: &mut Vec<Capsule>, input: &Input, side: Side) {
    let hand = input.hand(side);
    match (&hand.joints, input.grip(side)) {
        (Some(joints), _) => add_hand(capsules, joints, hand.select),
        (None, Some(grip)) => add_controller(capsules, grip, hand, side),
        (None, None) => {}
    }
}

fn add_hand(capsules: &mut Vec<Capsule>, joints: &[Joint; Joint::COUNT], pinch: f32) {
    let ball =
        |joint: usize, least: f32| Vec3::from(joints[joint].pose.position).extend(joints[joint].radius.max(least));
    capsules.extend(PALM.map(|[from, to]| capsule(ball(from, PALM_RADIUS), ball(to, PALM_RADIUS), SKIN)));
    capsules.extend(FINGERS.into_iter().flatten().map(|joint| {
        let pinches = [Joint::THUMB_TIP, Joint::INDEX_TIP].contains(&(joint + 1));
        capsule(ball(joint, 0.0), ball(joint + 1, 0.0), if pinches { SKIN.lerp(PRESSED, pinch) } else { SKIN })
    }));
}

fn add_controller(capsules: &mut Vec<Capsule>, grip: Transform, hand: &Hand, side: Side) {
    let grip = grip.to_affine();
    let mut part = |start: Vec3, end: Vec3, radii: [f32; 2], color: Vec3| {
        let [start, end] = [start, end].map(|point| grip.transform_point3(point));
        capsules.push(capsule(start.extend(radii[0]), end.extend(radii[1]), color));
    };
    let lit = |amount: f32| CONTROL.lerp(PRESSED, amount);
    let inward = if side == Side::Left { Vec3::X } else { Vec3::NEG_X };
    let head = Vec3::NEG_Z * 0.04;
    part(Vec3::Z * 0.045, head, [0.014, 0.018], BODY);
    for across in [-0.007, 0.007].map(|offset| head + inward * offset) {
        part(across, across + FORWARD * 0.022, [0.019; 2], BODY);
    }
    let face = head + UP * 0.017;
    let stick = face + FORWARD * 0.014 - inward * 0.009;
    let lean = (Vec3::X * hand.stick[0] + FORWARD * hand.stick[1]) * 0.007;
    part(stick, stick + UP * 0.011 + lean, [0.004, 0.0065], lit(hand.buttons.stick.into()));
    for (ahead, is_down) in [(0.004, hand.buttons.primary), (0.018, hand.buttons.secondary)] {
        let button = face + FORWARD * ahead + inward * 0.009;
        part(button, button, [0.0055; 2], lit(is_down.into()));
    }
    let trigger = head + FORWARD * 0.028 - UP * 0.014;
    part(trigger, trigger - UP * 0.016 + FORWARD * (0.008 - 0.016 * hand.select), [0.007; 2], lit(hand.select));
    let bumper = inward * (0.014 - 0.003 * hand.squeeze);
    part(bumper - Vec3::Z * 0.012, bumper + Vec3::Z * 0.008, [0.007; 2], lit(hand.squeeze));
}
