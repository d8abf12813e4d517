//! Hand anchors: entities that follow a point of a hand, and carry their children through the late latch.

use steadyframe_core::{FrameTime, Side};
use steadyframe_scene::{Entity, Scene, SceneError, Transform};

use crate::{App, Extension, HandPoint, LateInput, Result};

/// The component of an entity that [`App::hand_anchor`] made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HandAnchor {
    /// The hand that it follows.
    pub side: Side,
    /// The point of that hand.
    pub point: HandPoint,
}

impl App {
    /// The entity that follows a point of a hand. It is latched with the head, and hidden while the point is not tracked.
    pub fn hand_anchor(&mut self, side: Side, point: HandPoint) -> Entity {
        let wanted = HandAnchor { side, point };
        let known = anchors(&self.scene).into_iter().find(|(_, anchor)| *anchor == wanted);
        known.map_or_else(
            || self.scene.spawn((wanted, self.input.pose(side, point).unwrap_or_default())),
            |known| known.0,
        )
    }

    /// Makes an entity a child of a [hand's anchor](Self::hand_anchor). Its transform is then its offset from that point.
    pub fn attach(&mut self, entity: Entity, side: Side, point: HandPoint) -> Result<(), SceneError> {
        let anchor = self.hand_anchor(side, point);
        self.scene.set_parent(entity, Some(anchor))
    }
}

fn anchors(scene: &Scene) -> Vec<(Entity, HandAnchor)> {
    scene.query::<(Entity, &HandAnchor)>().iter().map(|(entity, anchor)| (entity, *anchor)).collect()
}

pub(crate) struct Anchors;

impl Extension for Anchors {
    fn update(&mut self, app: &mut App, _: FrameTime) -> Result {
        for (entity, HandAnchor { side, point }) in anchors(&app.scene) {
            let pose: Option<Transform> = app.input.pose(side, point);
            app.scene.set_visible(entity, pose.is_some())?;
            pose.map(|pose| app.scene.set_transform(entity, pose)).transpose()?;
        }
        Ok(())
    }

    /// An update may have made an anchor, or moved the camera.
    fn after_update(&mut self, app: &mut App, time: FrameTime) -> Result {
        self.update(app, time)
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        for (entity, HandAnchor { side, point }) in anchors(late.scene()) {
            if let Some(pose) = late.input.pose(side, point) {
                late.place(entity, pose.to_affine());
            }
        }
    }
}
