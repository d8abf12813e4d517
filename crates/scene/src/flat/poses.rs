//! World transforms: finds which local ones changed, and works out the subtrees under those.

use hecs::{Access, Entity, Query, World};

use super::{Flat, NONE};
use crate::scene::Children;
use crate::{Drawable, MorphWeights, Skin, Transform};

impl Flat {
    /// Notes that the values of an entity's components may be written.
    pub(crate) fn borrow(&mut self, entity: Entity) {
        // One that is not known yet came through `world_mut`, after which all are read.
        if (entity.id() as usize) < self.placements.len() {
            self.borrow_id(entity.id());
        }
    }

    /// The same for every entity that a query can write to.
    pub(crate) fn borrow_query<Q: Query>(&mut self, world: &World) {
        self.borrow_archetypes(world, |archetype| archetype.access::<Q>() == Some(Access::Write));
    }

    pub(crate) fn borrow_archetypes(&mut self, world: &World, is_written: impl Fn(&hecs::Archetype) -> bool) {
        self.borrowed_archetypes.resize(world.archetypes().len(), false);
        for (is_borrowed, archetype) in self.borrowed_archetypes.iter_mut().zip(world.archetypes()) {
            *is_borrowed |= is_written(archetype);
        }
    }

    pub(super) fn borrow_id(&mut self, id: u32) {
        if !std::mem::replace(&mut self.placements[id as usize].is_borrowed, true) {
            self.borrowed.push(id);
        }
    }

    pub(super) fn mark_dirty(&mut self, id: u32) {
        let placement = &mut self.placements[id as usize];
        if !std::mem::replace(&mut placement.is_dirty, true) {
            self.dirty.push((placement.depth, id));
        }
    }

    /// An entity that has left its archetype since the query was touched by that, and so is read anyway.
    pub(super) fn check_borrowed_archetypes(&mut self, world: &World) {
        let mut flags = std::mem::take(&mut self.borrowed_archetypes);
        for (archetype, _) in world.archetypes().zip(flags.drain(..)).filter(|&(_, is_borrowed)| is_borrowed) {
            let ids = archetype.ids();
            if let Some(transforms) = archetype.get::<&Transform>() {
                ids.iter().zip(transforms.iter()).for_each(|(&id, local)| self.set_local(id, local));
            }
            if let Some(drawables) = archetype.get::<&Drawable>() {
                for (&id, drawable) in ids.iter().zip(drawables.iter()) {
                    let drawn = self.nodes[id as usize].drawn.as_ref();
                    if drawn.is_some_and(|drawn| !std::sync::Arc::ptr_eq(&drawn.parts, &drawable.parts)) {
                        self.touch_id(id);
                    }
                }
            }
            if archetype.has::<Skin>() || archetype.has::<MorphWeights>() {
                ids.iter().for_each(|&id| self.deformers.mark_dirty(id));
            }
        }
        self.borrowed_archetypes = flags;
    }

    pub(super) fn check_borrowed(&mut self, world: &World) {
        let mut borrowed = std::mem::take(&mut self.borrowed);
        for id in borrowed.drain(..) {
            self.placements[id as usize].is_borrowed = false;
            let Ok(components) = world.entity(self.nodes[id as usize].entity) else { continue };
            // An entity without a transform stands where its parent does.
            self.set_local(id, components.get::<&Transform>().as_deref().unwrap_or(&Transform::IDENTITY));
            if components.has::<Skin>() || components.has::<MorphWeights>() {
                self.deformers.mark_dirty(id);
            }
        }
        self.borrowed = borrowed;
    }

    /// Parents come first, so each subtree is worked out once.
    pub(super) fn place_dirty(&mut self, world: &World) {
        let mut dirty = std::mem::take(&mut self.dirty);
        dirty.sort_unstable_by_key(|&(depth, _)| depth);
        for (_, top) in dirty.drain(..) {
            let mut next = self.placements[top as usize].is_dirty.then_some(top);
            while let Some(id) = next {
                self.place(id);
                if self.placements[id as usize].has_children
                    && let Ok(children) = world.get::<&Children>(self.nodes[id as usize].entity)
                {
                    self.walk.extend(children.0.iter().filter(|&&child| world.contains(child)).map(|child| child.id()));
                }
                next = self.walk.pop();
            }
        }
        self.dirty = dirty;
    }

    #[inline]
    fn set_local(&mut self, id: u32, local: &Transform) {
        let placement = &mut self.placements[id as usize];
        if placement.local != *local {
            placement.local = *local;
            self.mark_dirty(id);
        }
    }

    #[inline]
    fn place(&mut self, id: u32) {
        let placement = &mut self.placements[id as usize];
        let local = placement.local.to_affine();
        let place = if placement.parent == NONE { local } else { self.worlds[placement.parent as usize] * local };
        self.worlds[id as usize] = place;
        (placement.is_dirty, placement.has_moved) = (false, true);
        self.moved.push(id);
        self.instances.for_each(placement.first_slot, |instances, slot, index| {
            instances.transforms[index] = place;
            self.changes.poses.push(slot);
        });
    }
}
