//! The scene as flat arrays, kept up to date by dirty flags: an update visits only what was touched, and what is under
//! that.

mod deformers;
mod instances;
mod poses;

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use hecs::{Entity, EntityRef, World};

use self::deformers::Deformers;
pub use self::instances::Instance;
use self::instances::Instances;
use crate::appearance::{DerivedMaterials, Inherited, OwnAppearance};
use crate::scene::{Children, Hidden, ModelRoot, Parent};
use crate::shadows::{OwnShadows, Shadows};
use crate::{
    Asset, AssetId, Changes, Drawable, Light, Material, Mesh, MorphWeights, Part, PlacedLight, Skin, Transform, Writes,
};

/// In place of an entity's id or a slot.
const NONE: u32 = u32::MAX;

/// What moving an entity needs. It is apart from [`Node`] so that moving many stays in the cache.
#[derive(Clone)]
struct Placement {
    local: Transform,
    /// An entity's id.
    parent: u32,
    depth: u32,
    /// The first of its instances.
    first_slot: u32,
    has_children: bool,
    /// Its world transform is out of date.
    is_dirty: bool,
    /// Its world transform was worked out in this update.
    has_moved: bool,
    /// It is in [`Flat::borrowed`].
    is_borrowed: bool,
}

/// What was last seen of an entity.
#[derive(Clone)]
struct Node {
    entity: Entity,
    /// Its own under those of its ancestors.
    shadows: Shadows,
    /// The root of the model that it is in.
    model: Option<Entity>,
    is_visible: bool,
    appearance: Option<Arc<Inherited>>,
    /// It is in [`Flat::stale`].
    is_stale: bool,
    /// Its instances are made again even if they seem the same: the id is another entity's now, or a mesh was written.
    is_outdated: bool,
    drawn: Option<Drawn>,
    /// The visible drawables that have it as their root.
    members: u32,
}

/// All that an entity's instances are made from.
#[derive(Clone)]
struct Drawn {
    entity: Entity,
    root: Entity,
    parts: Arc<[Part]>,
    /// Under an appearance, one for each part, in place of its own.
    materials: Option<Arc<[Asset<Material>]>>,
    joint_count: usize,
    weight_count: usize,
    shadows: Shadows,
}

impl PartialEq for Drawn {
    fn eq(&self, other: &Self) -> bool {
        let values = |drawn: &Self| (drawn.entity, drawn.root, drawn.joint_count, drawn.weight_count, drawn.shadows);
        Arc::ptr_eq(&self.parts, &other.parts) && values(self) == values(other) && self.materials == other.materials
    }
}

#[derive(Default)]
pub(crate) struct Flat {
    // These three are indexed by an entity's id.
    nodes: Vec<Node>,
    placements: Vec<Placement>,
    worlds: Vec<Affine3A>,
    /// Entities that came or went, or whose components or parent may be other ones.
    stale: VecDeque<u32>,
    /// Entities whose components may have other values.
    borrowed: Vec<u32>,
    /// The same for whole archetypes, by their index in the world.
    borrowed_archetypes: Vec<bool>,
    /// The depth and id of each entity whose world transform is out of date.
    dirty: Vec<(u32, u32)>,
    /// Entities with [`Placement::has_moved`] set.
    moved: Vec<u32>,
    /// The entities that a walk of the hierarchy has yet to visit. It is kept so that a frame allocates nothing.
    walk: Vec<u32>,
    light_ids: BTreeSet<u32>,
    derived: DerivedMaterials,
    pub(crate) instances: Instances,
    pub(crate) deformers: Deformers,
    pub(crate) lights: Vec<PlacedLight>,
    pub(crate) object_count: usize,
    pub(crate) changes: Changes,
}

impl Flat {
    /// Notes that an entity of the world is new, is about to go, or may have other components or another parent.
    pub(crate) fn touch(&mut self, entity: Entity) {
        let id = entity.id() as usize;
        if id >= self.nodes.len() {
            self.grow(id + 1);
        }
        let node = &mut self.nodes[id];
        node.is_outdated |= std::mem::replace(&mut node.entity, entity) != entity;
        self.touch_id(entity.id());
    }

    pub(crate) fn touch_all(&mut self, world: &World) {
        (0..self.nodes.len() as u32).for_each(|id| self.touch_id(id));
        world.iter().for_each(|entity| self.touch(entity.entity()));
    }

    pub(crate) fn touch_users(&mut self, mesh: AssetId) {
        let users: Vec<_> = self.instances.users_of(mesh).collect();
        for id in users {
            self.nodes[id as usize].is_outdated = true;
            self.touch_id(id);
        }
    }

    pub(crate) fn note_jump(&mut self, entity: Entity) {
        if let Some(placement) = self.placements.get(entity.id() as usize) {
            self.instances.for_each(placement.first_slot, |_, slot, _| self.changes.jumps.push(slot));
        }
    }

    /// Says whether any instance was added, removed or replaced.
    pub(crate) fn update(&mut self, world: &World, writes: &mut Writes) -> bool {
        self.changes.instances.trim(self.instances.slot_count());
        self.changes.poses.trim(self.instances.slot_count());
        self.changes.jumps.drop_old(self.instances.slot_count());
        self.check_borrowed_archetypes(world);
        let mut has_changed = false;
        while let Some(id) = self.stale.pop_front() {
            // An entity inherits from its parent, so stale ancestors come first.
            let mut next = Some(id);
            while let Some(id) = next.filter(|&id| self.nodes[id as usize].is_stale) {
                self.walk.push(id);
                next = parent_of(world, self.nodes[id as usize].entity).map(|parent| parent.id());
            }
            while let Some(id) = self.walk.pop() {
                has_changed |= self.refresh(id, world, writes);
            }
        }
        self.derived.update(writes, &mut self.changes);
        self.check_borrowed(world);
        self.place_dirty(world);
        self.deform(world, writes);
        self.place_lights(world);
        self.moved.drain(..).for_each(|id| self.placements[id as usize].has_moved = false);
        has_changed
    }

    fn touch_id(&mut self, id: u32) {
        if !std::mem::replace(&mut self.nodes[id as usize].is_stale, true) {
            self.stale.push_back(id);
        }
    }

    fn grow(&mut self, ids: usize) {
        let (entity, local) = (Entity::DANGLING, Transform::IDENTITY);
        let node = Node {
            entity,
            shadows: Shadows::BOTH,
            model: None,
            is_visible: false,
            appearance: None,
            is_stale: false,
            is_outdated: true,
            drawn: None,
            members: 0,
        };
        let placement = Placement {
            local,
            parent: NONE,
            depth: 0,
            first_slot: NONE,
            has_children: false,
            is_dirty: false,
            has_moved: false,
            is_borrowed: false,
        };
        self.nodes.resize(ids, node);
        self.placements.resize(ids, placement);
        self.worlds.resize(ids, Affine3A::IDENTITY);
    }

    /// Reads an entity again, whose parent is up to date. Says whether its instances changed.
    fn refresh(&mut self, id: u32, world: &World, writes: &mut Writes) -> bool {
        let node = &mut self.nodes[id as usize];
        node.is_stale = false;
        let (entity, is_outdated) = (node.entity, std::mem::take(&mut node.is_outdated));
        let Ok(components) = world.entity(entity) else {
            node.appearance = None;
            self.light_ids.remove(&id);
            self.placements[id as usize].has_children = false;
            return self.set_drawn(id, None, writes);
        };
        let parent = parent_of(world, entity).map(|parent| parent.id() as usize);
        let above = parent.map(|parent| &self.nodes[parent]);
        let model = if components.has::<ModelRoot>() { Some(entity) } else { above.and_then(|above| above.model) };
        let own_shadows = components.get::<&OwnShadows>().map_or(Shadows::BOTH, |own| own.0);
        let shadows = above.map_or(own_shadows, |above| own_shadows.under(above.shadows));
        let is_visible = above.is_none_or(|above| above.is_visible) && !components.has::<Hidden>();
        let appearance = Inherited::of(
            entity,
            components.get::<&OwnAppearance>().as_deref().map(|own| &own.0),
            above.and_then(|above| above.appearance.as_ref()),
            self.nodes[id as usize].appearance.as_ref(),
        );
        let depth = parent.map_or(0, |parent| self.placements[parent].depth + 1);
        let parent = parent.map_or(NONE, |parent| parent as u32);

        let (node, placement) = (&mut self.nodes[id as usize], &mut self.placements[id as usize]);
        let passes_on = (node.model, node.is_visible, node.shadows) != (model, is_visible, shadows)
            || placement.depth != depth
            || node.appearance.as_ref().map(Arc::as_ptr) != appearance.as_ref().map(Arc::as_ptr);
        node.appearance.clone_from(&appearance);
        let is_replaced = is_outdated || placement.parent != parent;
        (node.model, node.is_visible, node.shadows) = (model, is_visible, shadows);
        (placement.depth, placement.parent) = (depth, parent);
        let children = components.get::<&Children>();
        placement.has_children = children.as_ref().is_some_and(|children| !children.0.is_empty());
        if let Some(children) = children.filter(|_| passes_on) {
            children.0.iter().filter(|&&child| world.contains(child)).for_each(|&child| self.touch(child));
        }
        if is_replaced {
            self.mark_dirty(id);
        }
        self.borrow_id(id);
        if is_visible && components.has::<Light>() {
            self.light_ids.insert(id);
        } else {
            self.light_ids.remove(&id);
        }
        let mut drawn = if is_visible { Drawn::of(components, model.unwrap_or(entity), shadows, writes) } else { None };
        if let Some((drawn, appearance)) = drawn.as_mut().zip(appearance) {
            let derive = |part: &Part| self.derived.get(&part.material, &appearance, writes, &mut self.changes);
            drawn.materials = Some(drawn.parts.iter().map(derive).collect());
        }
        (is_outdated || drawn != self.nodes[id as usize].drawn) && self.set_drawn(id, drawn, writes)
    }

    fn set_drawn(&mut self, id: u32, drawn: Option<Drawn>, writes: &Writes) -> bool {
        let old = std::mem::replace(&mut self.nodes[id as usize].drawn, drawn.clone());
        if let Some(old) = &old {
            let members = &mut self.nodes[old.root.id() as usize].members;
            *members -= 1;
            self.object_count -= usize::from(*members == 0);
        }
        if let Some(drawn) = &drawn {
            let members = &mut self.nodes[drawn.root.id() as usize].members;
            self.object_count += usize::from(*members == 0);
            *members += 1;
            self.mark_dirty(id);
        }
        let counts = drawn.as_ref().map_or([0; 2], |drawn| [drawn.joint_count, drawn.weight_count]);
        let ranges = self.deformers.resize(id, counts);
        let wanted = drawn.iter().flat_map(|drawn| drawn.instances(&ranges, writes));
        let first_slot = &mut self.placements[id as usize].first_slot;
        self.instances.replace(first_slot, wanted, &mut self.changes.instances);
        old.is_some() || drawn.is_some()
    }

    fn place_lights(&mut self, world: &World) {
        self.lights.clear();
        self.lights.extend(self.light_ids.iter().filter_map(|&id| {
            let place = &self.worlds[id as usize];
            Some(PlacedLight {
                light: *world.get::<&Light>(self.nodes[id as usize].entity).ok()?,
                position: place.translation.into(),
                direction: place.transform_vector3(Vec3::NEG_Z).normalize_or(Vec3::NEG_Z),
            })
        }));
    }
}

impl Drawn {
    fn of(components: EntityRef<'_>, root: Entity, shadows: Shadows, writes: &Writes) -> Option<Self> {
        let parts = components.get::<&Drawable>()?.parts.clone();
        let most = |count: fn(&Mesh) -> usize| {
            parts.iter().map(|part| count(writes.current_mesh(&part.mesh))).max().unwrap_or(0)
        };
        let joint_count = if components.has::<Skin>() { most(Mesh::joint_count) } else { 0 };
        let weight_count = if components.has::<MorphWeights>() { most(|mesh| mesh.morph_targets.len()) } else { 0 };
        Some(Self { entity: components.entity(), root, parts, materials: None, joint_count, weight_count, shadows })
    }
}

fn parent_of(world: &World, entity: Entity) -> Option<Entity> {
    world.get::<&Parent>(entity).ok().map(|parent| parent.0).filter(|&parent| world.contains(parent))
}
