//! A skin's hierarchy, and each joint's rotation away from the bind pose.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{Affine3A, Quat, Vec3};
use steadyframe_engine::scene::{Drawable, Entity, Part, Scene, Skin};

use crate::delta_mush::Pose;

/// An entity with a skin, and what it draws.
pub struct Skinned {
    pub entity: Entity,
    pub parts: Vec<Part>,
    pub skeleton: Skeleton,
}

/// All that are under `root`, in an order that is the same for every copy of a model.
pub fn skinned_under(scene: &Scene, root: Entity) -> Vec<Skinned> {
    let (mut found, mut pending) = (Vec::new(), vec![root]);
    while let Some(entity) = pending.pop() {
        pending.extend(scene.children(entity));
        if let Some((skin, drawable)) = scene.get::<Skin>(entity).zip(scene.get::<Drawable>(entity)) {
            found.push(Skinned { entity, parts: drawable.parts().to_vec(), skeleton: Skeleton::new(scene, &skin) });
        }
    }
    found
}

pub struct Skeleton {
    joints: Vec<Entity>,
    inverse_bind: Arc<[Affine3A]>,
    /// Each joint's nearest ancestor among the joints.
    parents: Vec<Option<usize>>,
}

impl Skeleton {
    fn new(scene: &Scene, skin: &Skin) -> Self {
        let joints: Vec<_> = skin.joints.iter().copied().take(skin.inverse_bind.len()).collect();
        let indices: HashMap<_, _> = joints.iter().copied().zip(0..).collect();
        let parent = |&joint| scene.self_and_ancestors(joint).skip(1).find_map(|entity| indices.get(&entity).copied());
        Self { parents: joints.iter().map(parent).collect(), joints, inverse_bind: skin.inverse_bind.clone() }
    }

    /// The joints that have a parent. Turning any other moves the mesh rigidly.
    pub fn bending_joints(&self) -> impl Iterator<Item = usize> {
        (0..self.joints.len()).filter(|&joint| self.parents[joint].is_some())
    }

    /// The hierarchy and the bind matrices, for a fingerprint.
    pub fn words(&self) -> impl Iterator<Item = u32> {
        let parents = self.parents.iter().map(|parent| parent.map_or(u32::MAX, |parent| parent as u32));
        parents.chain(self.inverse_bind.iter().flat_map(|bind| bind.to_cols_array().map(f32::to_bits)))
    }

    pub fn joint_count(&self) -> usize {
        self.joints.len()
    }

    /// A rotation about a joint's place in the bound mesh.
    pub fn turn(&self, joint: usize, rotation: Vec3) -> Affine3A {
        let (pivot, rotation) = (self.inverse_bind[joint].inverse().translation, Quat::from_scaled_axis(rotation));
        Affine3A::from_rotation_translation(rotation, (pivot - rotation * pivot).into())
    }

    /// The pose in which each joint has its [`rotation`](Self::rotation).
    pub fn pose(&self, rotations: &[Vec3]) -> Pose {
        let turns: Vec<_> = rotations.iter().enumerate().map(|(joint, &rotation)| self.turn(joint, rotation)).collect();
        let matrix = |joint| self.chain(joint).fold(Affine3A::IDENTITY, |below, joint| turns[joint] * below);
        (0..self.joints.len()).map(matrix).collect()
    }

    /// The joint, and then those above it.
    fn chain(&self, joint: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(joint), |&joint| self.parents[joint])
    }

    /// For each joint, whether it turns with `turned`.
    pub fn followers(&self, turned: usize) -> Vec<bool> {
        (0..self.joints.len()).map(|joint| self.chain(joint).any(|above| above == turned)).collect()
    }

    /// A joint's rotation against its parent, as a rotation vector in the bound mesh's space. It is zero in the bind pose.
    pub fn rotation(&self, scene: &Scene, joint: usize) -> Vec3 {
        let Some(&Some(parent)) = self.parents.get(joint) else { return Vec3::ZERO };
        let between = scene.self_and_ancestors(self.joints[joint]).take_while(|&entity| entity != self.joints[parent]);
        let locals = between.filter_map(|entity| scene.transform(entity));
        let parent_from_joint = locals.fold(Affine3A::IDENTITY, |below, local| local.to_affine() * below);
        let bend = self.inverse_bind[parent].inverse() * parent_from_joint * self.inverse_bind[joint];
        let (_, rotation, _) = bend.to_scale_rotation_translation();
        let shorter_way = if rotation.w < 0.0 { -rotation } else { rotation };
        Some(shorter_way.to_scaled_axis()).filter(|vector| vector.is_finite()).unwrap_or_default()
    }
}
