//! Whether an object casts and receives shadows.

use hecs::Entity;

use crate::{Scene, SceneError};

/// What an entity does with the sun's shadows. See [`Scene::set_shadows`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Shadows {
    /// Whether it shades other things, and itself. Blended materials, lines and points never do.
    pub casts: bool,
    /// Whether shadows fall on it.
    pub receives: bool,
}

impl Shadows {
    /// The default.
    pub const BOTH: Self = Self { casts: true, receives: true };
    /// It is lit by the sun wherever it is, and shades nothing.
    pub const NEITHER: Self = Self { casts: false, receives: false };

    /// What is left of an entity's own under its parent's.
    pub(crate) fn under(self, parent: Self) -> Self {
        Self { casts: self.casts && parent.casts, receives: self.receives && parent.receives }
    }
}

impl Default for Shadows {
    fn default() -> Self {
        Self::BOTH
    }
}

/// A component. It is private, so that no change of it is missed.
pub(crate) struct OwnShadows(pub(crate) Shadows);

impl Scene {
    /// Switches an entity's casting and receiving of shadows. What is off for it is off for everything under it.
    /// Setting what is already so costs nothing.
    pub fn set_shadows(&mut self, entity: Entity, shadows: Shadows) -> Result<(), SceneError> {
        if self.shadows(entity) == Some(shadows) { Ok(()) } else { self.insert(entity, (OwnShadows(shadows),)) }
    }

    /// An entity's own switches, whatever those of its ancestors are.
    pub fn shadows(&self, entity: Entity) -> Option<Shadows> {
        self.contains(entity).then(|| self.get::<OwnShadows>(entity).map_or(Shadows::BOTH, |own| own.0))
    }
}
