//! Material variants (`KHR_materials_variants`), and the materials that each spawned copy of a model draws with.

use std::sync::Arc;

use hecs::Entity;

use crate::model::{Node, Rig};
use crate::{AssetId, Drawable, Model, Part, Scene, SceneError};

/// What a node draws in each variant that changes it, in order of variant.
pub(crate) type NodeVariants = Arc<[(usize, Drawable)]>;

/// A name that is none of a model's variants.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there is no variant {name:?}: {}", if known.is_empty() { "the model has none".into() } else { format!("the variants are {known:?}") })]
pub struct UnknownVariant {
    /// The name that was asked for.
    pub name: String,
    /// The model's variants.
    pub known: Vec<String>,
}

/// An exact match comes before one in other letter case.
fn find(names: &[String], name: &str) -> Option<usize> {
    let exact = names.iter().position(|known| known == name);
    exact.or_else(|| names.iter().position(|known| known.to_lowercase() == name.to_lowercase()))
}

/// Material variants.
impl Model {
    /// The names of its material variants, in the file's order.
    pub fn variants(&self) -> &[String] {
        &self.variants
    }

    /// The variant that it spawns in. `None` is the file's default materials.
    pub fn variant(&self) -> Option<&str> {
        self.variant.map(|index| self.variants[index].as_str())
    }

    /// The same model, which spawns in this variant.
    pub fn with_variant(mut self, name: &str) -> Result<Self, UnknownVariant> {
        let unknown = || UnknownVariant { name: name.into(), known: self.variants.to_vec() };
        self.variant = Some(find(&self.variants, name).ok_or_else(unknown)?);
        Ok(self)
    }
}

/// Material variants. `root` is what [`spawn_model`](Self::spawn_model) returned.
impl Scene {
    /// Switches one spawned model to a variant, or with `None` to the file's default materials. A renderer draws the old
    /// materials until the new ones are ready.
    pub fn set_variant<'a>(&mut self, root: Entity, name: impl Into<Option<&'a str>>) -> Result<(), SceneError> {
        let rig = self.get_mut::<Rig>(root).ok_or(SceneError::NotAModel(root))?;
        let variant = name.into().map(|name| find(&rig.variants, name).ok_or(SceneError::NoSuchVariant(root)));
        let variant = variant.transpose()?;
        let old = std::mem::replace(&mut rig.variant, variant);
        self.reset_drawables(root, |node| {
            node.drawable_in(old).map(Drawable::parts).map(<[Part]>::as_ptr)
                != node.drawable_in(variant).map(Drawable::parts).map(<[Part]>::as_ptr)
        });
        Ok(())
    }

    /// The variant that a spawned model is in.
    pub fn variant(&self, root: Entity) -> Option<String> {
        let rig = self.get::<Rig>(root)?;
        rig.variant.map(|index| rig.variants[index].clone())
    }

    /// Gives some of a model's nodes the drawable of its variant, with its fitted and its animated materials.
    pub(crate) fn reset_drawables(&mut self, root: Entity, is_affected: impl Fn(&Node) -> bool) {
        let Some(rig) = self.get::<Rig>(root) else { return };
        let with_own = |Part { mesh, material }: &Part| {
            let animated = rig.animated_materials.get(&material.id()).map(|animated| &animated.copy);
            let own = animated.or(rig.fitted_materials.get(&material.id())).unwrap_or(material);
            Part { mesh: mesh.clone(), material: own.clone() }
        };
        let nodes = rig.nodes.iter().zip(&rig.entities).filter(|(node, _)| is_affected(node));
        let drawables = nodes.filter_map(|(node, &entity)| {
            Some((entity, Drawable::from_parts(node.drawable_in(rig.variant)?.parts().iter().map(with_own))))
        });
        let drawables: Vec<_> = drawables.collect();
        drop(rig);
        for (entity, drawable) in drawables {
            // The user may have despawned the node, or taken its drawable.
            if let Some(old) = self.get_mut::<Drawable>(entity) {
                *old = drawable;
            }
        }
    }
}

impl Node {
    pub(crate) fn draws_any(&self, variant: Option<usize>, is_wanted: impl Fn(AssetId) -> bool) -> bool {
        self.drawable_in(variant).into_iter().flat_map(Drawable::parts).any(|part| is_wanted(part.material.id()))
    }

    pub(crate) fn drawable_in(&self, variant: Option<usize>) -> Option<&Drawable> {
        let changed = variant.zip(self.variants.as_deref()).and_then(|(variant, all)| {
            all.binary_search_by_key(&variant, |&(variant, _)| variant).ok().map(|at| &all[at].1)
        });
        changed.or(self.drawable.as_ref())
    }
}
