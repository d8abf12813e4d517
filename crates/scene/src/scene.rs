//! Entities in a hierarchy, and what a renderer reads of them.

use std::any::TypeId;
use std::collections::BTreeSet;
use std::sync::RwLock;
use std::sync::atomic::{AtomicBool, Ordering};

use glam::Affine3A;
use hecs::{Component, DynamicBundle, Entity, Query, QueryBorrow, QueryMut, QueryShared, Ref, World};
use steadyframe_core::Span;

use crate::changes::unique_number;
use crate::flat::Flat;
use crate::motion::pointer::Assignment;
use crate::pick::ObjectTree;
use crate::{
    Aabb, Asset, Changes, Environment, EnvironmentLight, Instance, Material, Mesh, PlacedLight, Transform, Writes,
};

/// A mesh and the material that it is drawn with.
#[derive(Clone, Debug)]
pub struct Part {
    /// The geometry.
    pub mesh: Asset<Mesh>,
    /// The surface.
    pub material: Asset<Material>,
}

/// A component: what its entity draws. When it is replaced, the old one is drawn until the new one is ready.
#[derive(Clone, Debug)]
pub struct Drawable {
    pub(crate) parts: std::sync::Arc<[Part]>,
}

impl Drawable {
    /// One mesh in one material. Clone the same assets into many drawables, and they are drawn together.
    pub fn new(mesh: impl Into<Asset<Mesh>>, material: impl Into<Asset<Material>>) -> Self {
        Self::from_parts([Part { mesh: mesh.into(), material: material.into() }])
    }

    /// Several meshes under one transform.
    pub fn from_parts(parts: impl IntoIterator<Item = Part>) -> Self {
        Self { parts: parts.into_iter().collect() }
    }

    /// What it draws.
    pub fn parts(&self) -> &[Part] {
        &self.parts
    }
}

pub(crate) struct Parent(pub(crate) Entity);
/// A set, so that removing each of many siblings is not quadratic.
pub(crate) struct Children(pub(crate) BTreeSet<Entity>);
pub(crate) struct Hidden;
pub(crate) struct ModelRoot;

/// Why a scene refused a change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SceneError {
    /// The entity was despawned, or is another scene's.
    #[error("entity {0:?} is not in the scene: it was despawned, or is another scene's. Check with `Scene::contains`")]
    NoSuchEntity(Entity),
    /// The entity would be its own ancestor.
    #[error("entity {0:?} cannot be a child of itself or of its own descendant")]
    Cycle(Entity),
    /// The entity is not one that [`Scene::spawn_model`] returned.
    #[error("entity {0:?} is not the root of a model in this scene")]
    NotAModel(Entity),
    /// The clip animates the nodes of another model.
    #[error("the clip is not one of the model at entity {0:?}")]
    ForeignClip(Entity),
    /// The name is none of [`Model::variants`](crate::Model::variants).
    #[error("the model at entity {0:?} has no variant of that name. `Model::variants` lists them")]
    NoSuchVariant(Entity),
}

/// Entities with components, in a hierarchy.
///
/// Change it and call [`update`](Self::update), which costs in proportion to what changed. A renderer then reads flat
/// arrays, or only their [`changes`](Self::changes):
///
/// ```
/// use steadyframe_scene::{Drawable, Material, Mesh, MeshData, Scene, Transform, glam::Vec3};
///
/// let positions = vec![Vec3::ZERO, Vec3::X, Vec3::Y];
/// let mesh = Mesh::new(MeshData { positions, indices: vec![0, 1, 2], ..MeshData::default() })?;
/// let mut scene = Scene::new();
/// scene.spawn((Transform::from_xyz(0.0, 0.0, -2.0), Drawable::new(mesh, Material::default())));
/// scene.update();
/// for (instance, transform) in scene.instances().iter().zip(scene.transforms()) {
///     assert_eq!((instance.mesh.triangle_count(), transform.translation.z), (1, -2.0));
/// }
/// # Ok::<(), steadyframe_scene::MeshError>(())
/// ```
pub struct Scene {
    /// The light from all around. It starts as [`Environment::studio`].
    pub environment: EnvironmentLight,
    pub(crate) world: World,
    /// The game time that was last posed for.
    pub(crate) animated_at: Span,
    /// Empty between frames, and kept so that a frame allocates nothing.
    pub(crate) assignments: Vec<Assignment>,
    pub(crate) flat: Flat,
    pub(crate) writes: Writes,
    pub(crate) object_tree: RwLock<ObjectTree>,
    /// Whether the world was lent out since the last update. hecs lets a shared world's components be written.
    is_lent: AtomicBool,
    /// Whether it was lent out to be changed in any way.
    is_stale: bool,
    id: u64,
    version: u64,
}

impl Default for Scene {
    fn default() -> Self {
        Self::new()
    }
}

/// Changing the scene.
impl Scene {
    /// An empty scene under the built-in environment.
    pub fn new() -> Self {
        Self::with_environment(Environment::studio())
    }

    /// An empty scene under another environment.
    pub fn with_environment(environment: impl Into<Asset<Environment>>) -> Self {
        let environment = EnvironmentLight::new(environment);
        Self {
            environment,
            world: World::new(),
            animated_at: Span::ZERO,
            assignments: Vec::new(),
            flat: Flat::default(),
            writes: Writes::default(),
            object_tree: RwLock::default(),
            is_lent: AtomicBool::new(false),
            is_stale: false,
            id: unique_number(),
            version: unique_number(),
        }
    }

    /// Adds an entity with no parent. One without a [`Transform`] stands where its parent does.
    pub fn spawn(&mut self, components: impl DynamicBundle) -> Entity {
        let entity = self.world.spawn(components);
        self.flat.touch(entity);
        entity
    }

    /// Removes an entity and everything under it.
    pub fn despawn(&mut self, entity: Entity) -> Result<(), SceneError> {
        self.set_parent(entity, None)?;
        let mut doomed = vec![entity];
        while let Some(next) = doomed.pop() {
            doomed.extend(self.children(next));
            self.flat.touch(next);
            self.world.despawn(next).ok();
        }
        Ok(())
    }

    /// Adds components to an entity, in place of those of the same types.
    pub fn insert(&mut self, entity: Entity, components: impl DynamicBundle) -> Result<(), SceneError> {
        self.world.insert(entity, components).map_err(|_| SceneError::NoSuchEntity(entity))?;
        self.flat.touch(entity);
        Ok(())
    }

    /// Takes a component from an entity.
    pub fn remove<T: Component>(&mut self, entity: Entity) -> Option<T> {
        let component = self.world.remove_one(entity).ok()?;
        self.flat.touch(entity);
        Some(component)
    }

    /// Moves an entity under another, or to the top. Its [`Transform`] is kept, and is now in the new parent's space.
    pub fn set_parent(&mut self, child: Entity, parent: Option<Entity>) -> Result<(), SceneError> {
        if let Some(gone) = [Some(child), parent].into_iter().flatten().find(|&entity| !self.world.contains(entity)) {
            return Err(SceneError::NoSuchEntity(gone));
        }
        // A leaf is nobody's ancestor, so building a chain from the top needs no walk.
        let reach = if self.world.satisfies::<&Children>(child) { usize::MAX } else { 1 };
        if std::iter::successors(parent, |&above| self.parent(above)).take(reach).any(|above| above == child) {
            return Err(SceneError::Cycle(child));
        }
        if let Some(siblings) = self.remove::<Parent>(child).and_then(|old| self.get_mut::<Children>(old.0)) {
            siblings.0.remove(&child);
        }
        let Some(parent) = parent else { return Ok(()) };
        match self.get_mut::<Children>(parent) {
            Some(siblings) => _ = siblings.0.insert(child),
            None => self.insert(parent, (Children([child].into()),))?,
        }
        self.flat.touch(parent);
        self.insert(child, (Parent(parent),))
    }

    /// Shows or hides an entity and everything under it, lights too. Setting what is already so costs nothing.
    pub fn set_visible(&mut self, entity: Entity, visible: bool) -> Result<(), SceneError> {
        let is_hidden = self.world.entity(entity).map_err(|_| SceneError::NoSuchEntity(entity))?.has::<Hidden>();
        match (is_hidden, visible) {
            (true, true) => _ = self.remove::<Hidden>(entity),
            (false, false) => self.insert(entity, (Hidden,))?,
            _ => {}
        }
        Ok(())
    }

    /// Moves an entity within its parent.
    pub fn set_transform(&mut self, entity: Entity, transform: Transform) -> Result<(), SceneError> {
        match self.get_mut(entity) {
            Some(old) => *old = transform,
            None => self.insert(entity, (transform,))?,
        }
        Ok(())
    }

    /// An entity's component, to change.
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Option<&mut T> {
        let component = self.world.query_one_mut::<&mut T>(entity).ok()?;
        if TypeId::of::<T>() == TypeId::of::<Drawable>() {
            self.flat.touch(entity);
        } else {
            self.flat.borrow(entity);
        }
        Some(component)
    }

    /// Every entity with the components in `Q`: the fast way to move many. If `Q` can write, the next update
    /// looks at each of them for changes.
    pub fn query_mut<Q: Query>(&mut self) -> QueryMut<'_, Q> {
        self.flat.borrow_query::<Q>(&self.world);
        self.world.query_mut()
    }

    /// The entities, for anything else. The next update reads the whole scene again, so keep it out of a steady frame.
    pub fn world_mut(&mut self) -> &mut World {
        self.is_stale = true;
        &mut self.world
    }

    /// Works out world transforms, joint matrices, bounds and lights, for what has changed. Moving things allocates
    /// nothing. Call it after the last change and before rendering; calling it again in the same frame is harmless.
    pub fn update(&mut self) {
        if std::mem::take(&mut self.is_stale) {
            self.flat.touch_all(&self.world);
        }
        if std::mem::take(self.is_lent.get_mut()) {
            self.flat.borrow_archetypes(&self.world, |_| true);
        }
        self.flat.changes.assets.trim(self.writes.sweep());
        if self.flat.update(&self.world, &mut self.writes) {
            self.version = unique_number();
        }
    }
}

/// Reading the entities.
impl Scene {
    /// Whether the entity is in the scene.
    pub fn contains(&self, entity: Entity) -> bool {
        self.world.contains(entity)
    }

    /// An entity's component.
    pub fn get<T: Component>(&self, entity: Entity) -> Option<Ref<'_, T>> {
        self.world.get::<&T>(entity).ok()
    }

    /// Every entity with the components in `Q`, to read.
    pub fn query<Q: Query + QueryShared>(&self) -> QueryBorrow<'_, Q> {
        self.world.query()
    }

    /// The entities, for anything else. Components can be written through it, so the next update looks at every entity
    /// for changes. In a large scene, prefer [`get`](Self::get) and [`query`](Self::query).
    pub fn world(&self) -> &World {
        self.is_lent.store(true, Ordering::Relaxed);
        &self.world
    }

    /// An entity's place in its parent.
    pub fn transform(&self, entity: Entity) -> Option<Transform> {
        self.world.get::<&Transform>(entity).ok().map(|transform| *transform)
    }

    /// An entity's place in the world as it is now, with no need for an update. It walks the ancestors.
    pub fn world_transform(&self, entity: Entity) -> Option<Affine3A> {
        let chain = self.self_and_ancestors(entity);
        let locals = chain.filter_map(|link| self.transform(link));
        self.world.contains(entity).then(|| locals.fold(Affine3A::IDENTITY, |below, local| local.to_affine() * below))
    }

    /// Whether neither the entity nor any above it is [hidden](Self::set_visible).
    pub fn is_visible(&self, entity: Entity) -> bool {
        let mut chain = self.self_and_ancestors(entity);
        chain.all(|link| self.world.entity(link).is_ok_and(|link| !link.has::<Hidden>()))
    }

    /// The entity above this one.
    pub fn parent(&self, entity: Entity) -> Option<Entity> {
        self.world.get::<&Parent>(entity).ok().map(|parent| parent.0).filter(|&parent| self.world.contains(parent))
    }

    /// The entity, its parent, and so on up to its root.
    pub fn self_and_ancestors(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        std::iter::successors(Some(entity), |&below| self.parent(below))
    }

    /// The entities directly under this one.
    pub fn children(&self, entity: Entity) -> Vec<Entity> {
        let Ok(children) = self.world.get::<&Children>(entity) else { return Vec::new() };
        children.0.iter().copied().filter(|&child| self.world.contains(child)).collect()
    }
}

/// What a renderer reads. All of it is as of the last [`update`](Self::update).
impl Scene {
    /// A number that no other scene of the process has.
    pub fn id(&self) -> u64 {
        self.id
    }

    /// What has changed, for a reader that keeps its own copy of the scene.
    pub fn changes(&self) -> &Changes {
        &self.flat.changes
    }

    /// The assets that have been written in place.
    pub fn writes(&self) -> &Writes {
        &self.writes
    }

    /// Every [`Instance::slot`] is below this. It never falls.
    pub fn slot_count(&self) -> usize {
        self.flat.instances.slot_count()
    }

    /// The index in [`instances`](Self::instances) of the one that has a slot.
    #[inline]
    pub fn index_of(&self, slot: u32) -> Option<usize> {
        self.flat.instances.index_of(slot)
    }

    /// Changes whenever [`instances`](Self::instances) may have. No two scenes of a process share a version.
    pub fn structure_version(&self) -> u64 {
        self.version
    }

    /// Everything visible, in no particular order.
    pub fn instances(&self) -> &[Instance] {
        &self.flat.instances.dense
    }

    /// The world transform of each instance. Where its determinant is negative, front faces wind clockwise.
    pub fn transforms(&self) -> &[Affine3A] {
        &self.flat.instances.transforms
    }

    /// The box around each instance before its world transform, with skin and morph applied. Only those of
    /// [deformed](Instance::is_deformed) instances change within a version.
    pub fn local_bounds(&self) -> &[Aabb] {
        &self.flat.instances.bounds
    }

    /// The joint matrices of all instances. Each maps a mesh's vertices to the space before the world transform.
    pub fn joint_matrices(&self) -> &[Affine3A] {
        &self.flat.deformers.joint_matrices
    }

    /// The morph weights of all instances.
    pub fn morph_weights(&self) -> &[f32] {
        &self.flat.deformers.morph_weights
    }

    /// The visible punctual lights.
    pub fn lights(&self) -> &[PlacedLight] {
        &self.flat.lights
    }

    /// How many things are visible, counting a model with all its nodes as one.
    pub fn object_count(&self) -> usize {
        self.flat.object_count
    }

    /// A box in world space around everything visible. It visits every instance.
    pub fn bounds(&self) -> Aabb {
        let boxes = self.local_bounds().iter().zip(self.transforms());
        boxes.fold(Aabb::EMPTY, |all, (bounds, transform)| all.union(bounds.transformed(transform)))
    }
}
