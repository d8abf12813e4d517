//! The late latch: transforms that are written after the encode, just before the submit.

use glam::Affine3A;
use steadyframe_core::FrameTime;
use steadyframe_scene::{Entity, Scene, Transform};

use crate::{App, Input, Resources};

/// What [`Extension::late`](crate::Extension::late) gets. The frame is already encoded, so things can move, but they
/// cannot appear or disappear.
pub struct LateInput<'a> {
    /// The same as the frame's update got.
    pub time: FrameTime,
    /// The hands and the head, located again for that time, just now.
    pub input: &'a Input,
    /// The app's resources. What a pass takes from one in its `write` is in this frame's picture.
    pub resources: &'a mut Resources,
    scene: &'a mut Scene,
    has_moved: bool,
}

impl LateInput<'_> {
    /// The scene, to read. Its `world_transform` includes what earlier extensions have just moved.
    pub fn scene(&self) -> &Scene {
        self.scene
    }

    /// An entity's transform, if it has one. A change is in this frame's picture.
    pub fn transform_mut(&mut self, entity: Entity) -> Option<&mut Transform> {
        self.has_moved = true;
        self.scene.get_mut(entity)
    }

    /// Puts an entity that has a transform at a place in the world, as [`Scene::place`] does.
    pub fn place(&mut self, entity: Entity, world: Affine3A) {
        let local = self.scene.local_for(entity, world);
        if let Some(transform) = self.transform_mut(entity) {
            *transform = local;
        }
    }
}

impl App {
    /// Calls every extension's `late`, and says whether anything may have moved.
    pub(crate) fn run_late(&mut self) -> bool {
        let Self { scene, input, resources, extensions, time, .. } = self;
        let mut late = LateInput { time: *time, input, resources, scene, has_moved: false };
        for entry in extensions.iter_mut().filter(|entry| entry.has_started && !entry.subscription.is_cancelled()) {
            entry.callee.late(&mut late);
        }
        late.has_moved
    }
}
