//! A slot map of instances: dense arrays to iterate, and stable slots from a free list to follow them by.

use std::ops::Range;

use glam::Affine3A;
use hecs::Entity;
use rustc_hash::FxHashMap;

use super::{Drawn, NONE};
use crate::{Aabb, Asset, AssetId, ChangeList, Material, Mesh, Shadows, Writes};

/// One visible mesh with its material. Its pose is in [`Scene::transforms`] and its neighbours, at its own index.
///
/// A vertex lands at `transform × Σ weight × joint matrix × (position + Σ morph weight × offset)`.
///
/// [`Scene::transforms`]: crate::Scene::transforms
#[derive(Clone, Debug)]
pub struct Instance {
    /// Its name in [`Changes`](crate::Changes). Its index moves when others are removed, and its slot does not. A
    /// later instance can have the same slot.
    pub slot: u32,
    /// The entity that draws it.
    pub entity: Entity,
    /// Which of that entity's parts it is.
    pub part: u32,
    /// The root of the model that it belongs to, or `entity` where it belongs to none.
    pub root: Entity,
    /// The geometry. [`Scene::mesh`](crate::Scene::mesh) gives it with any writes.
    pub mesh: Asset<Mesh>,
    /// The surface, with any [`Appearance`](crate::Appearance) applied. [`Scene::material`](crate::Scene::material) gives it with any writes.
    pub material: Asset<Material>,
    /// Its share of [`Scene::joint_matrices`](crate::Scene::joint_matrices): empty where it is not skinned, and else
    /// long enough for every joint that the mesh names.
    pub joints: Range<usize>,
    /// Its share of [`Scene::morph_weights`](crate::Scene::morph_weights): empty, or one for each of the mesh's targets.
    pub morph_weights: Range<usize>,
    /// Whether it casts and receives shadows, under all its ancestors.
    pub shadows: Shadows,
}

impl Instance {
    /// Whether a skin or morph targets move its vertices.
    pub fn is_deformed(&self) -> bool {
        !self.joints.is_empty() || !self.morph_weights.is_empty()
    }
}

impl Drawn {
    /// Each with its bounds, and with no slot yet. An empty mesh has an instance too, as it may be written later.
    pub(super) fn instances<'a>(
        &'a self,
        [joints, weights]: &'a [Range<usize>; 2],
        writes: &'a Writes,
    ) -> impl Iterator<Item = (Instance, Aabb)> {
        (0..).zip(self.parts.iter()).map(move |(index, part)| {
            let mesh = writes.current_mesh(&part.mesh);
            let instance = Instance {
                slot: NONE,
                entity: self.entity,
                part: index,
                root: self.root,
                mesh: part.mesh.clone(),
                material: self.materials.as_ref().map_or(&part.material, |all| &all[index as usize]).clone(),
                joints: if mesh.joint_count() > 0 { joints.clone() } else { 0..0 },
                morph_weights: weights.start..weights.end.min(weights.start + mesh.morph_targets.len()),
                shadows: self.shadows,
            };
            (instance, if mesh.indices.is_empty() { Aabb::EMPTY } else { mesh.bounds() })
        })
    }
}

#[derive(Clone, Copy)]
struct Slot {
    /// In the dense arrays.
    index: u32,
    /// The same entity's next slot.
    next: u32,
    /// In its mesh's list of users.
    user_index: u32,
}

const FREE: Slot = Slot { index: NONE, next: NONE, user_index: NONE };

#[derive(Default)]
pub(crate) struct Instances {
    pub(crate) dense: Vec<Instance>,
    pub(crate) transforms: Vec<Affine3A>,
    pub(crate) bounds: Vec<Aabb>,
    slots: Vec<Slot>,
    free: Vec<u32>,
    /// The slots that draw each mesh.
    users: FxHashMap<AssetId, Vec<u32>>,
}

impl Instances {
    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    #[inline]
    pub(crate) fn index_of(&self, slot: u32) -> Option<usize> {
        self.slots.get(slot as usize).filter(|slot| slot.index != NONE).map(|slot| slot.index as usize)
    }

    /// The ids of the entities that draw a mesh.
    pub(super) fn users_of(&self, mesh: AssetId) -> impl Iterator<Item = u32> {
        let slots = self.users.get(&mesh).into_iter().flatten();
        slots.map(|&slot| self.dense[self.slots[slot as usize].index as usize].entity.id())
    }

    /// Gives `visit` the slot and the index of each of one entity's instances.
    #[inline]
    pub(super) fn for_each(&mut self, first_slot: u32, mut visit: impl FnMut(&mut Self, u32, usize)) {
        let mut slot = first_slot;
        while slot != NONE {
            let Slot { index, next, .. } = self.slots[slot as usize];
            visit(self, slot, index as usize);
            slot = next;
        }
    }

    /// Gives an entity other instances. Each part keeps its slot, which tells a renderer that it is a replacement.
    pub(super) fn replace(
        &mut self,
        first_slot: &mut u32,
        wanted: impl Iterator<Item = (Instance, Aabb)>,
        changes: &mut ChangeList<u32>,
    ) {
        let (mut old, mut last) = (std::mem::replace(first_slot, NONE), None);
        for (instance, bounds) in wanted {
            let slot = if old == NONE { self.new_slot() } else { old };
            if old != NONE {
                old = self.vacate(old);
            }
            self.fill(Instance { slot, ..instance }, bounds);
            *last.map_or(&mut *first_slot, |last: u32| &mut self.slots[last as usize].next) = slot;
            last = Some(slot);
            changes.push(slot);
        }
        while old != NONE {
            self.free.push(old);
            changes.push(old);
            old = self.vacate(old);
        }
    }

    fn new_slot(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            self.slots.push(FREE);
            self.slots.len() as u32 - 1
        })
    }

    fn fill(&mut self, instance: Instance, bounds: Aabb) {
        let users = self.users.entry(instance.mesh.id()).or_default();
        self.slots[instance.slot as usize] =
            Slot { index: self.dense.len() as u32, next: NONE, user_index: users.len() as u32 };
        users.push(instance.slot);
        self.dense.push(instance);
        self.transforms.push(Affine3A::IDENTITY);
        self.bounds.push(bounds);
    }

    /// Empties a slot, and returns the entity's next one.
    fn vacate(&mut self, slot: u32) -> u32 {
        let Slot { index, next, user_index } = std::mem::replace(&mut self.slots[slot as usize], FREE);
        let mesh = self.dense.swap_remove(index as usize).mesh.id();
        self.transforms.swap_remove(index as usize);
        self.bounds.swap_remove(index as usize);
        if let Some(moved) = self.dense.get(index as usize) {
            self.slots[moved.slot as usize].index = index;
        }
        if let Some(users) = self.users.get_mut(&mesh) {
            users.swap_remove(user_index as usize);
            if let Some(&moved) = users.get(user_index as usize) {
                self.slots[moved as usize].user_index = user_index;
            } else if users.is_empty() {
                self.users.remove(&mesh);
            }
        }
        next
    }
}
