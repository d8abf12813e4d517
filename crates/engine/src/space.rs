//! Between a host's plain poses and the scene's transforms.

use glam::{Affine3A, Quat, Vec4};
use steadyframe_core::{Hand, Pose, View, Views};
use steadyframe_scene::Transform;

/// Eyes at rest are rounded to this many parts of a metre, and of a quaternion's unit. Finer keeps the rounding errors
/// of the head's pose, so that two runs differ; coarser would change the distance between the eyes.
const REST_STEPS: f32 = 10_000.0;

pub fn transform(pose: Pose) -> Transform {
    Transform::from_translation(pose.position.into()).with_rotation(Quat::from_array(pose.orientation))
}

/// Of a transform that has no scale.
#[cfg(any(feature = "openxr", feature = "window"))]
pub fn pose(rigid: Affine3A) -> Pose {
    Pose { position: rigid.translation.into(), orientation: Quat::from_mat3a(&rigid.matrix3).normalize().into() }
}

pub fn without_scale(affine: Affine3A) -> Affine3A {
    let (_, rotation, translation) = affine.to_scale_rotation_translation();
    Affine3A::from_rotation_translation(
        Vec4::from(rotation).try_normalize().map_or(Quat::IDENTITY, Quat::from_vec4),
        translation,
    )
}

/// Moves a pose by a transform that has no scale.
pub fn carry(pose: &mut Pose, by: &Affine3A) {
    pose.position = by.transform_point3(pose.position.into()).into();
    pose.orientation = (Quat::from_mat3a(&by.matrix3) * Quat::from_array(pose.orientation)).normalize().into();
}

/// The same eyes, moved by a transform that has no scale. The identity changes no bit.
pub fn carried(eyes: &Views, by: &Affine3A) -> Views {
    let mut eyes = eyes.clone();
    eyes.iter_mut().filter(|_| *by != Affine3A::IDENTITY).for_each(|eye| carry(&mut eye.pose, by));
    eyes
}

/// Moves a hand's poses, and turns its velocities, by a transform that has no scale.
pub fn carry_hand(hand: &mut Hand, by: &Affine3A) {
    if *by == Affine3A::IDENTITY {
        return;
    }
    let joints = hand.joints.iter_mut().flatten().map(|joint| &mut joint.pose);
    hand.grip.iter_mut().chain(&mut hand.aim).chain(joints).for_each(|pose| carry(pose, by));
    for vector in hand.velocity.iter_mut().flat_map(|velocity| [&mut velocity.linear, &mut velocity.angular]) {
        *vector = by.transform_vector3((*vector).into()).into();
    }
}

/// The point between the eyes.
pub fn head(eyes: &[View]) -> Transform {
    let ends = eyes.first().zip(eyes.last());
    ends.map_or(Transform::IDENTITY, |(left, right)| transform(left.pose).lerp(&transform(right.pose), 0.5))
}

/// The same eyes, on a head that stands at the origin.
pub fn at_rest(eyes: &Views) -> Views {
    let home = head(eyes).to_affine().inverse();
    let round = |value: f32| (value * REST_STEPS).round() / REST_STEPS;
    let mut eyes = eyes.clone();
    for View { pose, .. } in &mut eyes {
        carry(pose, &home);
        pose.position = pose.position.map(round);
        pose.orientation = Quat::from_array(pose.orientation.map(round)).normalize().into();
    }
    eyes
}
