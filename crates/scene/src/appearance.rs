//! Tints, material overrides and shaders that an entity passes on to everything under it.
//!
//! They are drawn with derived materials: copies of the parts' own, changed and kept up to date here. So a renderer
//! needs to know nothing of them, and pays nothing where there are none.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use glam::Vec3;
use hecs::Entity;

use crate::{
    AlphaMode, Asset, AssetId, ChangeCursor, Changes, Material, MaterialShader, Scene, SceneError, WeakAsset, Writes,
};

/// A change of colour that keeps a material's maps and needs no other shader. Colours are linear.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tint {
    /// Multiplies the base colour.
    pub color: Vec3,
    /// Is added to the emitted light, so it shows on black and in the dark too.
    pub glow: Vec3,
}

impl Tint {
    /// Multiplies the base colour, and adds no light.
    pub const fn color(color: Vec3) -> Self {
        Self { color, glow: Vec3::ZERO }
    }

    /// Adds light, as a highlight does.
    pub const fn glow(glow: Vec3) -> Self {
        Self { color: Vec3::ONE, glow }
    }
}

/// How an entity and all under it differ from their own materials. Of each field, the nearest `Some` counts.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Appearance {
    /// Takes the place of every part's material. The other fields change this one then.
    pub material: Option<Asset<Material>>,
    /// Changes the colour.
    pub tint: Option<Tint>,
    /// Runs on each material, which keeps its maps.
    pub shader: Option<MaterialShader>,
    /// Takes the place of each material's, for a shader that blends or cuts out.
    pub alpha_mode: Option<AlphaMode>,
}

/// A component. It is private, so that no change of it is missed.
pub(crate) struct OwnAppearance(pub(crate) Appearance);

/// An entity's appearance over those of its ancestors. A change makes a new one, so the address tells whether it changed.
#[derive(PartialEq)]
pub(crate) struct Inherited {
    /// The nearest entity that has an appearance of its own.
    owner: Entity,
    appearance: Appearance,
}

impl Inherited {
    /// What an entity passes on. It is the `old` one if nothing has changed.
    pub(crate) fn of(
        owner: Entity,
        own: Option<&Appearance>,
        above: Option<&Arc<Self>>,
        old: Option<&Arc<Self>>,
    ) -> Option<Arc<Self>> {
        let Some(own) = own.filter(|&own| *own != Appearance::default()) else { return above.cloned() };
        let above = above.map(|above| &above.appearance);
        let appearance = Appearance {
            material: own.material.clone().or_else(|| above?.material.clone()),
            tint: own.tint.or_else(|| above?.tint),
            shader: own.shader.clone().or_else(|| above?.shader.clone()),
            alpha_mode: own.alpha_mode.or_else(|| above?.alpha_mode),
        };
        let new = Self { owner, appearance };
        Some(old.filter(|old| ***old == new).cloned().unwrap_or_else(|| Arc::new(new)))
    }

    fn apply(&self, source: &Material) -> Material {
        let Appearance { tint, shader, alpha_mode, .. } = &self.appearance;
        let mut material = source.clone();
        if let Some(tint) = tint {
            material.base_color *= tint.color.extend(1.0);
            material.glow += tint.glow;
        }
        material.shader = shader.clone().or(material.shader);
        material.alpha_mode = alpha_mode.unwrap_or(material.alpha_mode);
        material
    }
}

/// It keeps nothing alive: the instances hold the copy.
struct Derived {
    copy: WeakAsset<Material>,
    from: Weak<Inherited>,
}

#[derive(Default)]
pub(crate) struct DerivedMaterials {
    /// By the source material and the bits of the appearance's owner.
    copies: BTreeMap<(AssetId, u64), Derived>,
    /// How many were left by the last sweep.
    swept: usize,
    written: ChangeCursor,
}

impl DerivedMaterials {
    /// The material to draw a part with. When the appearance changes it is written in place, so the instance stays.
    pub(crate) fn get(
        &mut self,
        own: &Asset<Material>,
        inherited: &Arc<Inherited>,
        writes: &mut Writes,
        changes: &mut Changes,
    ) -> Asset<Material> {
        let Appearance { material, tint, shader, alpha_mode } = &inherited.appearance;
        let source = material.as_ref().unwrap_or(own);
        if tint.is_none() && shader.is_none() && alpha_mode.is_none() {
            return source.clone();
        }
        let (key, from) = ((source.id(), inherited.owner.to_bits().get()), Arc::downgrade(inherited));
        let known = self.copies.get(&key).and_then(|known| Some((known.copy.upgrade()?, known.from.ptr_eq(&from))));
        let copy = match known {
            Some((copy, true)) => return copy,
            Some((copy, false)) => {
                let value = inherited.apply(writes.current_material(source));
                *writes.material_mut(&copy, changes) = value;
                copy
            }
            None => Asset::new(inherited.apply(writes.current_material(source))),
        };
        self.copies.insert(key, Derived { copy: copy.downgrade(), from });
        copy
    }

    /// Passes writes to materials on to their copies, and forgets the copies that are gone.
    pub(crate) fn update(&mut self, writes: &mut Writes, changes: &mut Changes) {
        let written = changes.assets.read(&mut self.written);
        if self.copies.is_empty() {
            return;
        }
        let mut written: Vec<_> = written.map_or_else(|| writes.ids().collect(), Iterator::collect);
        written.dedup();
        for source in written {
            for (_, derived) in self.copies.range((source, 0)..=(source, u64::MAX)) {
                if let Some((copy, from)) = derived.copy.upgrade().zip(derived.from.upgrade())
                    && let Some(value) = writes.material(source).map(|written| from.apply(&written.value))
                {
                    *writes.material_mut(&copy, changes) = value;
                }
            }
        }
        // Only once they have doubled, so that each costs a constant time.
        if self.copies.len() > 2 * self.swept {
            self.copies.retain(|_, derived| derived.copy.is_alive());
            self.swept = self.copies.len();
        }
    }
}

/// Highlights. Each call covers the entity and everything under it, such as a whole model, and `None` undoes it. The
/// materials themselves, and other entities that use them, are left alone.
impl Scene {
    /// Tints what is drawn. It shows in the next frame, compiles nothing, and can change in every frame.
    ///
    /// ```
    /// use steadyframe_scene::{Model, Scene, Tint, Transform, glam::Vec3};
    ///
    /// let mut scene = Scene::new();
    /// let board = scene.spawn_model(&Model::dartboard(), Transform::IDENTITY);
    /// scene.set_tint(board, Tint::glow(Vec3::new(0.2, 0.15, 0.0)))?;
    /// scene.set_tint(board, None)?;
    /// # Ok::<(), steadyframe_scene::SceneError>(())
    /// ```
    pub fn set_tint(&mut self, entity: Entity, tint: impl Into<Option<Tint>>) -> Result<(), SceneError> {
        self.appearance_mut(entity).map(|appearance| appearance.tint = tint.into())
    }

    /// Draws every part with one material. If that needs a texture or a shader that the renderer lacks, the old look
    /// stays until it is ready.
    pub fn override_material(
        &mut self,
        entity: Entity,
        material: impl Into<Option<Asset<Material>>>,
    ) -> Result<(), SceneError> {
        self.appearance_mut(entity).map(|appearance| appearance.material = material.into())
    }

    /// Runs a shader on every part's material. The old look stays until it has compiled.
    pub fn set_shader(&mut self, entity: Entity, shader: impl Into<Option<MaterialShader>>) -> Result<(), SceneError> {
        self.appearance_mut(entity).map(|appearance| appearance.shader = shader.into())
    }

    /// The shader that [`set_shader`](Self::set_shader) gave this entity, to set its values.
    pub fn shader_mut(&mut self, entity: Entity) -> Option<&mut MaterialShader> {
        self.flat.touch(Some(entity).filter(|&entity| self.world.contains(entity))?);
        self.get_mut::<OwnAppearance>(entity)?.0.shader.as_mut()
    }

    /// The entity's own appearance, without what it inherits.
    pub fn appearance(&self, entity: Entity) -> Appearance {
        self.get::<OwnAppearance>(entity).map(|own| own.0.clone()).unwrap_or_default()
    }

    /// The entity's own appearance, to change.
    pub fn appearance_mut(&mut self, entity: Entity) -> Result<&mut Appearance, SceneError> {
        if !self.world.satisfies::<&OwnAppearance>(entity) {
            self.insert(entity, (OwnAppearance(Appearance::default()),))?;
        }
        self.flat.touch(entity);
        self.get_mut::<OwnAppearance>(entity).map(|own| &mut own.0).ok_or(SceneError::NoSuchEntity(entity))
    }
}
