//! Where a label or a panel is.

use glam::{Affine3A, Vec3};
use steadyframe_engine::Input;
use steadyframe_engine::core::Side;
use steadyframe_engine::scene::{Entity, Scene, Transform};

/// Where a label or a panel is: in the world, or relative to an entity, a hand's grip or the head. It is read from its
/// +Z side, with +Y up.
///
/// It converts from a `Transform`, a `Vec3`, an `Entity`, an `(Entity, Transform)` and a `(Side, Transform)`. Entities,
/// hands and the head are read again at the latch. Nothing is shown on a hidden entity or an untracked hand.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Place {
    parent: Parent,
    offset: Transform,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Parent {
    #[default]
    World,
    Entity(Entity),
    Hand(Side),
    Head,
}

impl Place {
    /// Relative to the point between the eyes.
    pub fn head(offset: Transform) -> Self {
        Self { parent: Parent::Head, offset }
    }

    /// Its transform in the world now, unless it is not to be shown.
    pub fn locate(&self, scene: &Scene, input: &Input) -> Option<Affine3A> {
        let offset = self.offset.to_affine();
        let located = match self.parent {
            Parent::World => offset,
            Parent::Entity(entity) => scene.world_transform(entity).filter(|_| scene.is_visible(entity))? * offset,
            Parent::Hand(side) => input.grip(side)?.to_affine() * offset,
            Parent::Head => input.head().to_affine() * offset,
        };
        located.is_finite().then_some(located)
    }

    /// Whether it is relative to this hand.
    #[cfg(feature = "panels")]
    pub(crate) fn is_on(&self, side: Side) -> bool {
        self.parent == Parent::Hand(side)
    }

    /// Whether the latch can move it.
    #[cfg(feature = "text")]
    pub(crate) fn is_attached(&self) -> bool {
        self.parent != Parent::World
    }
}

impl From<Transform> for Place {
    fn from(offset: Transform) -> Self {
        Self { parent: Parent::World, offset }
    }
}

impl From<Vec3> for Place {
    fn from(point: Vec3) -> Self {
        Transform::from_translation(point).into()
    }
}

impl From<Entity> for Place {
    fn from(entity: Entity) -> Self {
        (entity, Transform::IDENTITY).into()
    }
}

impl From<(Entity, Transform)> for Place {
    fn from((entity, offset): (Entity, Transform)) -> Self {
        Self { parent: Parent::Entity(entity), offset }
    }
}

impl From<(Side, Transform)> for Place {
    fn from((side, offset): (Side, Transform)) -> Self {
        Self { parent: Parent::Hand(side), offset }
    }
}
