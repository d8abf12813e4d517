//! The BVH over a scene's instances. Rays refit it from the change lists, so a scene that gets none pays nothing.

use std::sync::atomic::{AtomicUsize, Ordering};

use super::bvh::{Builder, Bvh};
use crate::{Aabb, ChangeCursor, Scene};

/// About how often a build handles each item. A changed tree is built again once rays have tested as many boxes as that
/// would, so builds never cost much more than the rays do.
const BUILD_STEPS_PER_ITEM: usize = 16;
/// With more than one slot in this many changed, refitting every node is quicker than walking up from each leaf.
const FULL_REFIT_SHARE: usize = 8;
/// In place of a node: a slot that is nowhere, and one in [`ObjectTree::loose`].
const NOWHERE: u32 = u32::MAX;
const LOOSE: u32 = u32::MAX - 1;

#[derive(Default)]
pub(crate) struct ObjectTree {
    cursors: [ChangeCursor; 2],
    /// Each slot's box in the world. A free slot's is empty.
    boxes: Vec<Aabb>,
    /// Each slot's leaf.
    leaves: Vec<u32>,
    /// Each node's parent.
    parents: Vec<u32>,
    bvh: Bvh,
    /// The slots that were filled after the build had read them. Every ray tests these.
    loose: Vec<u32>,
    next: Option<Builder>,
    /// Since the last build began: whether anything has changed, and the boxes that rays have tested.
    has_changed: bool,
    tested: AtomicUsize,
}

impl ObjectTree {
    /// Catches up with the scene, and spends `budget` on a new tree if one is due.
    pub(super) fn follow(&mut self, scene: &Scene, budget: &mut usize) {
        self.read_changes(scene);
        let slots = self.boxes.len();
        if self.next.is_none() && self.has_changed && *self.tested.get_mut() >= slots * BUILD_STEPS_PER_ITEM {
            (self.next, self.has_changed, *self.tested.get_mut()) = (Some(Builder::new(slots)), false, 0);
        }
        if let Some(bvh) = self.next.as_mut().and_then(|next| next.advance(budget, |slot| self.boxes[slot as usize])) {
            self.adopt(bvh);
        }
    }

    /// Visits the slots whose boxes the ray may enter before its nearest hit. See [`Bvh::traverse`].
    pub(super) fn traverse(&self, limit: f32, entry: impl Fn(Aabb) -> Option<f32>, mut visit: impl FnMut(u32) -> f32) {
        let mut within = limit;
        let mut visit_if_near = |slot: u32| {
            if entry(self.boxes[slot as usize]).is_some_and(|distance| distance <= within) {
                within = visit(slot);
            }
            within
        };
        let tested = self.bvh.traverse(limit, &entry, &mut visit_if_near);
        self.loose.iter().for_each(|&slot| _ = visit_if_near(slot));
        self.tested.fetch_add(tested + self.loose.len(), Ordering::Relaxed);
    }

    fn read_changes(&mut self, scene: &Scene) {
        let slots = scene.slot_count();
        self.boxes.resize(slots, Aabb::EMPTY);
        self.leaves.resize(slots, NOWHERE);
        let [instances, poses] = &mut self.cursors;
        let changed = scene.changes().instances.read(instances).zip(scene.changes().poses.read(poses));
        match changed.map(|(instances, poses)| instances.chain(poses)) {
            Some(changed) if changed.size_hint().0 * FULL_REFIT_SHARE <= slots => changed.for_each(|slot| {
                self.read_slot(scene, slot);
                let mut node = self.leaves[slot as usize];
                while node < LOOSE && self.bvh.refit(node as usize, |slot| self.boxes[slot as usize]) {
                    node = self.parents[node as usize];
                }
            }),
            _ => {
                (0..slots as u32).for_each(|slot| self.read_slot(scene, slot));
                self.refit_all();
            }
        }
    }

    fn read_slot(&mut self, scene: &Scene, slot: u32) {
        let bounds =
            scene.index_of(slot).map(|index| scene.local_bounds()[index].transformed(&scene.transforms()[index]));
        let bounds = bounds.filter(|bounds| bounds.min.is_finite() && bounds.max.is_finite()).unwrap_or_default();
        self.has_changed |= std::mem::replace(&mut self.boxes[slot as usize], bounds) != bounds;
        self.keep_reachable(slot);
    }

    fn keep_reachable(&mut self, slot: u32) {
        if self.leaves[slot as usize] == NOWHERE && !self.boxes[slot as usize].is_empty() {
            self.leaves[slot as usize] = LOOSE;
            self.loose.push(slot);
        }
    }

    fn refit_all(&mut self) {
        for node in (0..self.bvh.nodes.len()).rev() {
            self.bvh.refit(node, |slot| self.boxes[slot as usize]);
        }
    }

    fn adopt(&mut self, bvh: Bvh) {
        self.leaves.fill(NOWHERE);
        self.parents = vec![NOWHERE; bvh.nodes.len()];
        for (index, &node) in (0..).zip(&bvh.nodes) {
            node.children().into_iter().flatten().for_each(|child| self.parents[child] = index);
            bvh.items_of(node).iter().for_each(|&slot| self.leaves[slot as usize] = index);
        }
        (self.bvh, self.next, *self.tested.get_mut()) = (bvh, None, 0);
        self.loose.clear();
        if self.has_changed {
            (0..self.boxes.len() as u32).for_each(|slot| self.keep_reachable(slot));
            self.refit_all();
        }
    }
}
