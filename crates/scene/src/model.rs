//! A tree of nodes that can be spawned any number of times.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use glam::{Affine3A, Vec3};
use hecs::{Entity, EntityBuilder};

use crate::motion::clip::NodePose;
use crate::motion::player::Player;
use crate::motion::pointer::AnimatedMaterials;
use crate::rest_pose::{Extent, RestPose};
use crate::scene::{Children, ModelRoot, Parent};
use crate::variants::NodeVariants;
use crate::{
    Aabb, Asset, AssetId, Camera, Clip, Drawable, Light, Material, MorphWeights, Part, Scene, SceneError, Skin,
    Transform,
};

/// Nodes with their meshes, lights, cameras, skins and clips. Clones, and spawned copies, share all of it.
#[derive(Clone, Debug)]
pub struct Model {
    pub(crate) nodes: Asset<Vec<Node>>,
    pub(crate) clips: Vec<Asset<Clip>>,
    pub(crate) warnings: Vec<String>,
    pub(crate) variants: Arc<[String]>,
    /// The variant that it spawns in.
    pub(crate) variant: Option<usize>,
    /// Between the root, which is the user's to move, and the nodes.
    fit: Transform,
    fitted_materials: FittedMaterials,
    /// Before the fit.
    rest_bounds: Aabb,
}

/// What stands in for the materials that hold a distance in the world, once the fit has scaled it.
type FittedMaterials = Arc<BTreeMap<AssetId, Asset<Material>>>;

#[derive(Debug, Default)]
pub(crate) struct Node {
    pub(crate) name: Option<String>,
    pub(crate) parent: Option<usize>,
    pub(crate) rest: NodePose,
    pub(crate) drawable: Option<Drawable>,
    pub(crate) variants: Option<NodeVariants>,
    /// The nodes that draw its mesh in its place, and share its morph weights.
    pub(crate) instances: Range<usize>,
    pub(crate) light: Option<Light>,
    pub(crate) camera: Option<Camera>,
    pub(crate) skin: Option<Arc<NodeSkin>>,
    pub(crate) is_hidden: bool,
}

/// A [`Skin`] whose joints are still nodes.
#[derive(Debug)]
pub(crate) struct NodeSkin {
    pub(crate) joints: Vec<usize>,
    pub(crate) inverse_bind: Arc<[Affine3A]>,
}

/// A component of a model's root: the entity of each node.
pub(crate) struct Rig {
    pub(crate) nodes: Asset<Vec<Node>>,
    pub(crate) entities: Vec<Entity>,
    /// The root's child that all the nodes are under.
    fit: Entity,
    /// By how much the fit scales the file's distances.
    pub(crate) scale: f32,
    pub(crate) variants: Arc<[String]>,
    pub(crate) variant: Option<usize>,
    pub(crate) fitted_materials: FittedMaterials,
    pub(crate) animated_materials: AnimatedMaterials,
}

/// A model with nothing in it.
impl Default for Model {
    fn default() -> Self {
        Self::from_nodes(Vec::new(), Vec3::ZERO)
    }
}

impl Model {
    /// The nodes must form trees, and their skins name only nodes among them. They are measured from `origin`.
    pub(crate) fn from_nodes(nodes: Vec<Node>, origin: Vec3) -> Self {
        let pose = RestPose::new(&nodes, |node| nodes[node].rest.transform.to_affine().as_daffine3());
        let rest_bounds = pose.extent(&nodes).map_or(Aabb::EMPTY, Extent::to_aabb);
        let (clips, warnings, variants, variant, fitted_materials) = Default::default();
        let fit = Transform::from_translation(origin);
        Self { nodes: nodes.into(), clips, warnings, variants, variant, fit, fitted_materials, rest_bounds }
    }

    /// A box around the model at rest, in the space of its root. It leaves out what cannot be seen: hidden nodes, fully
    /// transparent parts, and surfaces that would be under a pixel once the model is fitted.
    pub fn bounds(&self) -> Aabb {
        self.rest_bounds.transformed(&self.fit.to_affine())
    }

    /// The model centred on its root and scaled so that the longest side of its box is `size`. Its lights, and how
    /// far light gets into its glass, are scaled with it, so it looks as it did. A model with no extent is only centred.
    pub fn fitted(self, size: f32) -> Self {
        let scale = Some(size / self.rest_bounds.size().max_element()).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        let mut fitted = BTreeMap::new();
        for Part { material, .. } in self.parts() {
            if material.volume.as_ref().is_some_and(|volume| volume.attenuation_distance.is_finite()) {
                fitted.entry(material.id()).or_insert_with(|| {
                    let mut material = Material::clone(material);
                    material.volume.iter_mut().for_each(|volume| volume.attenuation_distance *= scale.abs());
                    Asset::new(material)
                });
            }
        }
        let fit = Transform::from_translation(-self.rest_bounds.center() * scale).with_scale(scale);
        Self { fit, fitted_materials: fitted.into(), ..self }
    }

    /// What its nodes draw, and then what they draw in its variants. A part that several nodes share can come once for each.
    pub fn parts(&self) -> impl Iterator<Item = &Part> {
        let mut seen = HashSet::new();
        let variants = self.nodes.iter().filter_map(|node| node.variants.as_deref());
        let variants =
            variants.filter(move |all| seen.insert(all.as_ptr().addr())).flatten().map(|(_, drawable)| drawable);
        self.nodes.iter().filter_map(|node| node.drawable.as_ref()).chain(variants).flat_map(Drawable::parts)
    }

    /// Its animations, in the file's order.
    pub fn clips(&self) -> &[Asset<Clip>] {
        &self.clips
    }

    /// The first animation of that name.
    pub fn clip(&self, name: &str) -> Option<&Asset<Clip>> {
        self.clips.iter().find(|clip| clip.name() == name)
    }

    /// What the file has that was left out, each once. Loading also logs these.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }
}

/// Models.
impl Scene {
    /// Adds an entity for each of the model's nodes, under a new root at `transform`. Move, hide or despawn the root to
    /// do so to the whole model.
    pub fn spawn_model(&mut self, model: &Model, transform: Transform) -> Entity {
        let root = self.spawn((transform, ModelRoot));
        self.add_nodes(root, model);
        root
    }

    /// Puts another model under the root of a spawned one. A renderer draws the old model until the new one is ready.
    /// The root keeps its components and its other children; clips stop, and the old nodes go with all under them.
    pub fn replace_model(&mut self, root: Entity, model: &Model) -> Result<(), SceneError> {
        let fit = self.get::<Rig>(root).ok_or(SceneError::NotAModel(root))?.fit;
        // The user may have despawned it already.
        self.despawn(fit).ok();
        self.add_nodes(root, model);
        Ok(())
    }

    fn add_nodes(&mut self, root: Entity, model: &Model) {
        let (world, scale) = (&mut self.world, model.fit.scale.x.abs());
        let fit = world.reserve_entity();
        let entities: Vec<_> = model.nodes.iter().map(|_| world.reserve_entity()).collect();
        // The last is the fit's.
        let mut children = vec![Vec::new(); entities.len() + 1];
        for (node, &entity) in model.nodes.iter().zip(&entities) {
            children[node.parent.unwrap_or(entities.len())].push(entity);
        }
        let mut children = children.into_iter().map(|below| Children(below.into_iter().collect()));
        let mut builder = EntityBuilder::new();
        for ((node, &entity), below) in model.nodes.iter().zip(&entities).zip(&mut children) {
            builder.add_bundle((node.rest.transform, Parent(node.parent.map_or(fit, |parent| entities[parent]))));
            if !below.0.is_empty() {
                builder.add(below);
            }
            node.add_components(&mut builder, &entities, scale, model.variant);
            world.insert(entity, builder.build()).ok();
        }
        let tops = children.next().unwrap_or(Children([].into()));
        world.insert(fit, (model.fit, tops)).ok();
        self.set_parent(fit, Some(root)).ok();
        entities.iter().for_each(|&entity| self.flat.touch(entity));
        for (_, &entity) in model.nodes.iter().zip(&entities).filter(|(node, _)| node.is_hidden) {
            self.set_visible(entity, false).ok();
        }
        let (nodes, variants, variant) = (model.nodes.clone(), model.variants.clone(), model.variant);
        let (fitted_materials, animated_materials) = (model.fitted_materials.clone(), AnimatedMaterials::new());
        let rig = Rig { nodes, entities, fit, scale, variants, variant, fitted_materials, animated_materials };
        self.insert(root, (rig, Player::default())).ok();
        if !model.fitted_materials.is_empty() {
            self.reset_drawables(root, |node| node.draws_any(variant, |id| model.fitted_materials.contains_key(&id)));
        }
    }

    /// The nodes of a spawned model that have a [`Camera`], in the file's order, each with its name if it has one.
    pub fn cameras(&self, root: Entity) -> Vec<(Entity, Option<String>)> {
        let Some(rig) = self.get::<Rig>(root) else { return Vec::new() };
        let nodes = rig.nodes.iter().zip(&rig.entities);
        let cameras = nodes.filter(|&(node, &entity)| node.camera.is_some() && self.contains(entity));
        cameras.map(|(node, &entity)| (entity, node.name.clone())).collect()
    }

    /// The entity of the first node of that name in a spawned model: a hand to put something in, say.
    pub fn find_node(&self, root: Entity, name: &str) -> Option<Entity> {
        let rig = self.world.get::<&Rig>(root).ok()?;
        let index = rig.nodes.iter().position(|node| node.name.as_deref() == Some(name))?;
        Some(rig.entities[index]).filter(|&entity| self.world.contains(entity))
    }
}

impl Node {
    fn add_components(&self, builder: &mut EntityBuilder, entities: &[Entity], scale: f32, variant: Option<usize>) {
        if let Some(drawable) = self.drawable_in(variant) {
            builder.add(drawable.clone());
        }
        if let Some(light) = self.light {
            builder.add(light.scaled(scale));
        }
        if let Some(camera) = self.camera {
            builder.add(camera.scaled(scale));
        }
        if let Some(skin) = &self.skin {
            let joints = skin.joints.iter().map(|&joint| entities[joint]).collect();
            builder.add(Skin { joints, inverse_bind: skin.inverse_bind.clone() });
        }
        if !self.rest.weights.is_empty() {
            builder.add(MorphWeights(self.rest.weights.clone()));
        }
    }
}
