//! Places entities in world space, whatever their parents.

use glam::{Affine3A, Quat, Vec3};
use hecs::Entity;

use crate::{Scene, SceneError, Transform};

impl Scene {
    /// Puts an entity at a place in the world. It keeps its parent and its own scale.
    pub fn place(&mut self, entity: Entity, world: Affine3A) -> Result<(), SceneError> {
        self.set_transform(entity, self.local_for(entity, world))
    }

    /// Like [`set_transform`](Self::set_transform), as a jump: the entity and all under it get no motion vectors for it.
    /// Otherwise a headset that synthesises frames would carry the move on.
    pub fn teleport(&mut self, entity: Entity, transform: Transform) -> Result<(), SceneError> {
        self.set_transform(entity, transform)?;
        // So that the new pose is in the change lists whenever the jump is.
        self.update();
        let mut pending = vec![entity];
        while let Some(entity) = pending.pop() {
            self.flat.note_jump(entity);
            pending.extend(self.children(entity));
        }
        Ok(())
    }

    /// The transform that [`place`](Self::place) would give the entity.
    pub fn local_for(&self, entity: Entity, world: Affine3A) -> Transform {
        let parent = self.parent(entity).and_then(|parent| self.world_transform(parent));
        let local = parent.map_or(world, |parent| parent.inverse() * world);
        let scale = self.transform(entity).map_or(Vec3::ONE, |transform| transform.scale);
        // With its own scale taken out first, a mirrored entity is not mistaken for a turned one.
        let (_, rotation, translation) = (local * Affine3A::from_scale(scale.recip())).to_scale_rotation_translation();
        let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
        Transform { translation, rotation, scale }
    }
}
