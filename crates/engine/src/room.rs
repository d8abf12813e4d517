//! Entities that stay at their place in the real room, however the viewer is moved through the world.

use glam::Affine3A;
use steadyframe_core::FrameTime;
use steadyframe_scene::Entity;

use crate::{App, Extension, Result, space};

/// A component: where its entity is in the tracking space. A host with anchors keeps that true as it learns the room.
pub(crate) struct Pinned {
    pub tracking_from_entity: Affine3A,
    /// Tells this pin from an earlier one of the same entity.
    #[cfg_attr(not(feature = "openxr"), expect(dead_code, reason = "only OpenXR has anchors"))]
    pub serial: u64,
}

/// A resource, once anything has been pinned.
#[derive(Default)]
pub(crate) struct Pins {
    made: u64,
}

impl App {
    /// Pins an entity to the real room, where it is now. It stays there when [`camera`](Self::camera) moves. Where the
    /// runtime has spatial anchors it also stays through a recentring, and does not drift.
    ///
    /// The pin sets the entity's place in every frame, so [unpin](Self::unpin_from_room) it to move it.
    pub fn pin_to_room(&mut self, entity: Entity) -> Result {
        self.scene.update();
        let place = space::without_scale(self.scene.world_transform(entity).unwrap_or_default());
        let pins = self.resource_or_else(|app| {
            app.add_extension(Placer);
            Pins::default()
        });
        pins.made += 1;
        let serial = pins.made;
        let tracking_from_entity = self.rig().inverse() * place;
        Ok(self.scene.insert(entity, (Pinned { tracking_from_entity, serial },))?)
    }

    /// Leaves a pinned entity where it is in the world.
    pub fn unpin_from_room(&mut self, entity: Entity) {
        self.scene.remove::<Pinned>(entity);
    }
}

struct Placer;

impl Extension for Placer {
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        let rig = app.rig();
        let place = |(entity, pin): (Entity, &Pinned)| (entity, rig * pin.tracking_from_entity);
        let places: Vec<_> = app.scene.query::<(Entity, &Pinned)>().iter().map(place).collect();
        Ok(places.into_iter().try_for_each(|(entity, place)| app.scene.place(entity, place))?)
    }
}
