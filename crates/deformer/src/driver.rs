//! The calls on `App`, and the extension that sets the corrections' weights in each frame.

use steadyframe_engine::core::{FrameTime, JobHandle};
use steadyframe_engine::scene::{Drawable, Entity, Model, MorphWeights, Part};
use steadyframe_engine::{App, Extension};

use crate::bake::bake;
use crate::deformer::BakedSkin;
use crate::gpu_link::BakeJob;
use crate::skeleton::{Skeleton, Skinned, skinned_under};
use crate::{BakeSettings, Deformer, DeformerError};

/// Baked deformers, as calls on [`App`].
pub trait Deformers {
    /// Bakes a deformer in the time that frames can spare. Pauses and a lost GPU only delay it.
    fn bake_deformer(&self, model: &Model, settings: BakeSettings) -> JobHandle<Deformer>;

    /// Corrects the copy of the deformer's model that is spawned at `root`, from now on.
    fn add_deformer(&mut self, root: Entity, deformer: &Deformer) -> Result<(), DeformerError>;
}

impl Deformers for App {
    fn bake_deformer(&self, model: &Model, settings: BakeSettings) -> JobHandle<Deformer> {
        let model = model.clone();
        self.spawn_job("a deformer's bake", BakeJob::start(move |link| bake(&model, settings, link)))
    }

    fn add_deformer(&mut self, root: Entity, deformer: &Deformer) -> Result<(), DeformerError> {
        let mut outcome = Err(DeformerError::OtherModel);
        for Skinned { entity, parts, skeleton } in skinned_under(&self.scene, root) {
            // A second deformer replaces the first, whose meshes are the ones drawn.
            let plain = match self.scene.get::<Corrected>(entity) {
                Some(earlier) => earlier.baked().meshes.iter().map(|[plain, _]| plain.id()).collect::<Vec<_>>(),
                None => parts.iter().map(|part| part.mesh.id()).collect(),
            };
            let is_for_it =
                |baked: &BakedSkin| baked.meshes.iter().map(|[plain, _]| plain.id()).eq(plain.iter().copied());
            let Some(skin) = deformer.skins.iter().position(is_for_it) else { continue };
            let corrected = Corrected { deformer: deformer.clone(), skin, skeleton };
            let parts = parts.into_iter().zip(&corrected.baked().meshes);
            let drawable = Drawable::from_parts(parts.map(|(part, [_, mesh])| Part { mesh: mesh.clone(), ..part }));
            let weights = self.scene.remove::<MorphWeights>(entity).unwrap_or_default();
            if self.scene.insert(entity, (drawable, weights, corrected)).is_ok() {
                outcome = Ok(());
            }
        }
        self.resource_or_else(|app| {
            app.add_extension(Driver);
            Driver
        });
        outcome
    }
}

/// A component of a skinned entity that is drawn with a deformer's meshes.
struct Corrected {
    deformer: Deformer,
    skin: usize,
    skeleton: Skeleton,
}

impl Corrected {
    fn baked(&self) -> &BakedSkin {
        &self.deformer.skins[self.skin]
    }
}

struct Driver;

impl Extension for Driver {
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> steadyframe_engine::Result {
        let scene = &mut app.scene;
        let mut changed = Vec::new();
        for (entity, corrected, weights) in scene.query::<(Entity, &Corrected, &MorphWeights)>().iter() {
            let BakedSkin { corrections, first_target, .. } = corrected.baked();
            let mut wanted = weights.0.clone();
            wanted.resize(*first_target, 0.0);
            for of_joint in corrections.chunk_by(|one, next| one.joint == next.joint) {
                let rotation = corrected.skeleton.rotation(scene, of_joint[0].joint);
                wanted.extend(of_joint.iter().map(|correction| correction.weight(rotation)));
            }
            if wanted != weights.0 {
                changed.push((entity, wanted));
            }
        }
        for (entity, wanted) in changed {
            if let Some(weights) = scene.get_mut::<MorphWeights>(entity) {
                weights.0 = wanted;
            }
        }
        Ok(())
    }
}
