//! The joints of a simulated hand, by forward kinematics. Sizes are an adult's, in metres.
//!
//! Places are in a right palm's space: the fingers point along -Z, the back of the hand faces +Y, and the thumb is at -X.

use glam::{Affine3A, Quat, Vec3};
use steadyframe_core::Joint;

use crate::space;

/// Each finger's knuckle and its size beside the middle finger's, from the index to the little one.
const FINGERS: [(Vec3, f32); 4] = [
    (Vec3::new(-0.024, 0.0, -0.038), 0.92),
    (Vec3::new(-0.002, 0.0, -0.04), 1.0),
    (Vec3::new(0.018, 0.0, -0.035), 0.94),
    (Vec3::new(0.036, 0.0, -0.026), 0.76),
];
/// The middle finger's three bones, and the radii at their four ends.
const BONES: [f32; 3] = [0.043, 0.027, 0.02];
const RADII: [f32; 4] = [0.011, 0.0095, 0.0085, 0.0075];
/// The degrees by which a finger's three joints bend.
const RELAXED: [f32; 3] = [12.0, 14.0, 8.0];
const PINCHED: [f32; 3] = [35.0, 40.0, 20.0];
const CLENCHED: [f32; 3] = [80.0, 100.0, 55.0];

const WRIST: Vec3 = Vec3::new(0.003, 0.0, 0.05);
const THUMB_ROOT: Vec3 = Vec3::new(-0.022, -0.008, 0.028);
const RELAXED_THUMB_TIP: Vec3 = Vec3::new(-0.082, -0.02, -0.045);

/// A hand whose relaxed index finger ends at `aim`, so that it pokes what is under the pointer. `outward` is 1 for a right
/// hand, and -1 for a left one.
pub fn joints(outward: f32, aim: Affine3A, pinches: bool, clenches: bool) -> [Joint; Joint::COUNT] {
    let others = if clenches { CLENCHED } else { RELAXED };
    let index = finger(0, if pinches { PINCHED } else { others });
    let thumb_tip = if pinches { index[4].0 + Vec3::new(-0.004, -0.012, 0.008) } else { RELAXED_THUMB_TIP };
    let chains = [&thumb(thumb_tip)[..], &index, &finger(1, others), &finger(2, others), &finger(3, others)];

    let mirror = Vec3::new(outward, 1.0, 1.0);
    // Raised and turned in, as a hand is that reaches from the shoulder. End-on, the fingers would hide behind the wrist.
    let attitude =
        Quat::from_rotation_y(0.45 * outward) * Quat::from_rotation_x(0.8) * Quat::from_rotation_z(-0.5 * outward);
    let palm = aim * Affine3A::from_quat(attitude) * Affine3A::from_translation(-finger(0, RELAXED)[4].0 * mirror);
    let joint = |place: Vec3, bone: Vec3, radius| {
        let turn = Quat::from_rotation_arc(Vec3::NEG_Z, (bone * mirror).normalize());
        Joint { pose: space::pose(palm * Affine3A::from_rotation_translation(turn, place * mirror)), radius }
    };
    let mut joints = [joint(Vec3::ZERO, Vec3::NEG_Z, 0.015); Joint::COUNT];
    joints[Joint::WRIST] = joint(WRIST, Vec3::NEG_Z, 0.02);
    let links = chains.into_iter().flat_map(|chain| (0..chain.len()).map(move |link| (chain, link)));
    for (out, (chain, link)) in joints[Joint::WRIST + 1..].iter_mut().zip(links) {
        // A tip points as the bone before it does.
        let bone = link.min(chain.len() - 2);
        *out = joint(chain[link].0, chain[bone + 1].0 - chain[bone].0, chain[link].1);
    }
    joints
}

/// A finger's five joints and their radii, from its root in the palm.
fn finger(number: usize, bends: [f32; 3]) -> [(Vec3, f32); 5] {
    let (knuckle, size) = FINGERS[number];
    let mut chain =
        [(WRIST.lerp(knuckle, 0.25), 0.014), (knuckle, RADII[0]), (knuckle, 0.0), (knuckle, 0.0), (knuckle, 0.0)];
    let mut bend = 0.0;
    for bone in 0..BONES.len() {
        bend += bends[bone].to_radians();
        let along = Quat::from_rotation_x(-bend) * Vec3::NEG_Z;
        chain[bone + 2] = (chain[bone + 1].0 + along * BONES[bone] * size, RADII[bone + 1] * size.sqrt());
    }
    chain
}

/// The thumb's four joints, on a bow from its root to `tip`.
fn thumb(tip: Vec3) -> [(Vec3, f32); 4] {
    [(0.0, 0.0, 0.016), (0.42, 0.014, 0.012), (0.75, 0.011, 0.01), (1.0, 0.0, 0.0085)]
        .map(|(share, bow, radius)| (THUMB_ROOT.lerp(tip, share) - Vec3::X * bow, radius))
}
