//! Punctual lights, as `KHR_lights_punctual` defines them.

use glam::Vec3;

/// A component: a light at its entity's origin, shining along the entity's −Z.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Light {
    /// How it spreads.
    pub kind: LightKind,
    /// Linear RGB.
    pub color: Vec3,
    /// Lux for a directional light, candela for the others.
    pub intensity: f32,
    /// The distance in metres at which it has faded to nothing. With `None`, a renderer of many lights ends it where it
    /// is too dim to see.
    pub range: Option<f32>,
}

impl Light {
    /// The light that gives the same picture when all distances are multiplied by `scale`.
    pub(crate) fn scaled(self, scale: f32) -> Self {
        let gain = if self.kind == LightKind::Directional { 1.0 } else { scale * scale };
        Self { intensity: self.intensity * gain, range: self.range.map(|range| range * scale), ..self }
    }
}

/// How a light spreads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum LightKind {
    /// Parallel rays from far away.
    Directional,
    /// Evenly in all directions.
    Point,
    /// In a cone.
    Spot {
        /// Radians from the axis at which it starts to fade.
        inner_angle: f32,
        /// Radians from the axis at which it has faded to nothing.
        outer_angle: f32,
    },
}

/// A visible light in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct PlacedLight {
    /// The light.
    pub light: Light,
    /// Where it is.
    pub position: Vec3,
    /// The unit vector that it shines along.
    pub direction: Vec3,
}
