//! Joint matrices, morph weights and posed bounds, for the entities whose joints or weights changed.

use std::collections::BTreeMap;
use std::ops::Range;

use glam::Affine3A;
use hecs::World;

use super::{Flat, Instance};
use crate::{MorphWeights, RangeAllocator, Skin, Writes};

/// An entity with a skin or morph weights.
#[derive(Default)]
struct Deformer {
    /// Where its joints and its weights go.
    ranges: [Range<usize>; 2],
    is_dirty: bool,
}

#[derive(Default)]
pub(crate) struct Deformers {
    /// By entity id.
    by_id: BTreeMap<u32, Deformer>,
    allocators: [RangeAllocator; 2],
    any_dirty: bool,
    pub(crate) joint_matrices: Vec<Affine3A>,
    pub(crate) morph_weights: Vec<f32>,
}

impl Deformers {
    /// Gives an entity room for that many joints and weights. A range whose length stays is kept.
    pub(super) fn resize(&mut self, id: u32, counts: [usize; 2]) -> [Range<usize>; 2] {
        let mut ranges = self.by_id.remove(&id).unwrap_or_default().ranges;
        for ((range, allocator), count) in ranges.iter_mut().zip(&mut self.allocators).zip(counts) {
            if range.len() != count {
                allocator.free(range.clone());
                *range = allocator.allocate(count);
            }
        }
        if counts != [0; 2] {
            self.joint_matrices.resize(self.allocators[0].end(), Affine3A::IDENTITY);
            self.joint_matrices[ranges[0].clone()].fill(Affine3A::IDENTITY);
            self.morph_weights.resize(self.allocators[1].end(), 0.0);
            self.by_id.insert(id, Deformer { ranges: ranges.clone(), is_dirty: true });
            self.any_dirty = true;
        }
        ranges
    }

    pub(super) fn mark_dirty(&mut self, id: u32) {
        if let Some(deformer) = self.by_id.get_mut(&id) {
            (deformer.is_dirty, self.any_dirty) = (true, true);
        }
    }
}

impl Flat {
    pub(super) fn deform(&mut self, world: &World, writes: &Writes) {
        let Deformers { by_id, any_dirty, joint_matrices, morph_weights, .. } = &mut self.deformers;
        if !std::mem::take(any_dirty) && self.moved.is_empty() {
            return;
        }
        let has_moved = |id: u32| self.placements.get(id as usize).is_some_and(|placement| placement.has_moved);
        for (&id, Deformer { ranges: [joints, weights], is_dirty }) in by_id {
            let entity = self.nodes[id as usize].entity;
            let skin = world.get::<&Skin>(entity).ok();
            let skin_has_moved = |skin: &Skin| has_moved(id) || skin.joints.iter().any(|joint| has_moved(joint.id()));
            if !std::mem::take(is_dirty) && !skin.as_deref().is_some_and(skin_has_moved) {
                continue;
            }
            if let Ok(given) = world.get::<&MorphWeights>(entity) {
                let padded = given.0.iter().copied().chain(std::iter::repeat(0.0));
                morph_weights[weights.clone()].iter_mut().zip(padded).for_each(|(weight, given)| *weight = given);
            }
            let mut place = self.worlds[id as usize];
            if let Some(skin) = skin {
                // Only the joints place a skinned mesh, so its own transform is divided out, or dropped if it is flat.
                let mut to_local = place.inverse();
                if !to_local.is_finite() {
                    (to_local, place) = (Affine3A::IDENTITY, Affine3A::IDENTITY);
                }
                let matrices = joint_matrices[joints.clone()].iter_mut();
                for ((matrix, &joint), inverse_bind) in matrices.zip(&skin.joints).zip(skin.inverse_bind.iter()) {
                    if let Some(joint) = self.worlds.get(joint.id() as usize).filter(|_| world.contains(joint)) {
                        *matrix = to_local * *joint * *inverse_bind;
                    }
                }
            }
            self.instances.for_each(self.placements[id as usize].first_slot, |instances, slot, index| {
                let Instance { mesh, joints, morph_weights: weights, .. } = &instances.dense[index];
                let (joints, weights) = (&joint_matrices[joints.clone()], &morph_weights[weights.clone()]);
                instances.bounds[index] = writes.current_mesh(mesh).posed_bounds(joints, weights);
                instances.transforms[index] = place;
                if !has_moved(id) {
                    self.changes.poses.push(slot);
                }
            });
        }
    }
}
