//! The settings of what is optional in a picture: the surroundings and the effects.

use glam::{UVec2, Vec3, Vec4};

use crate::Settings;
use crate::passes::{self, Route};
use crate::uniforms::EffectsUniform;

/// How the environment is shown behind the scene. It follows the environment's intensity, rotation and fade.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sky {
    /// From 0, the default, which shows all of the picture's detail, to 1, which leaves only a wash of colour.
    pub blur: f32,
    /// Multiplies the sky, and not the light that it gives. The default is 1.
    pub brightness: f32,
}

impl Default for Sky {
    fn default() -> Self {
        Self { blur: 0.0, brightness: 1.0 }
    }
}

/// A ground grid through the world's origin. Every fourth line is stronger.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    /// Its y in the world. The default is 0.
    pub height: f32,
    /// Metres between lines. The default is 0.25.
    pub spacing: f32,
    /// Metres from the eye at which it has faded to nothing. The default is 15.
    pub distance: f32,
    /// Linear RGB, which is shown unlit, and opacity.
    pub color: Vec4,
}

impl Default for Grid {
    fn default() -> Self {
        Self { height: 0.0, spacing: 0.25, distance: 15.0, color: Vec3::splat(0.6).extend(0.7) }
    }
}

/// A shadow catcher: an endless floor that is black in the sun's shadow, and clear elsewhere. It hides nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ShadowFloor {
    /// Its y in the world. The default is 0.
    pub height: f32,
    /// Of a full shadow, from 0 to 1. The default is 0.6.
    pub opacity: f32,
}

impl Default for ShadowFloor {
    fn default() -> Self {
        Self { height: 0.0, opacity: 0.6 }
    }
}

/// A glow around bright light. Whatever is under the threshold looks as it does without bloom.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Bloom {
    /// The share of the light over the threshold that is spread. The default is 0.3.
    pub intensity: f32,
    /// The radiance, after the exposure, from which things glow. It is at least 1, and by default 1.5.
    pub threshold: f32,
}

impl Default for Bloom {
    fn default() -> Self {
        Self { intensity: 0.3, threshold: 1.5 }
    }
}

/// Screen-space ambient occlusion. The sun, punctual lights, emission and unlit materials are not darkened.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct AmbientOcclusion {
    /// Metres within which one surface darkens another. The default is 0.3.
    pub radius: f32,
    /// A power of the share of light that is left: 0 is none, and 1, the default, is physical.
    pub strength: f32,
}

impl Default for AmbientOcclusion {
    fn default() -> Self {
        Self { radius: 0.3, strength: 1.0 }
    }
}

/// An effect that has been switched off has no strength, until shaders without it are ready.
pub(crate) fn uniform(settings: &Settings, route: &Route) -> EffectsUniform {
    let (grid, floor) = (settings.grid.unwrap_or_default(), settings.shadow_floor.unwrap_or_default());
    let bloom = settings.bloom.unwrap_or(Bloom { intensity: 0.0, ..Bloom::default() });
    let occlusion = settings.ambient_occlusion.unwrap_or(AmbientOcclusion { strength: 0.0, ..Default::default() });
    // Shaders divide by these.
    let length = |metres: f32| metres.max(1e-4);
    EffectsUniform {
        grid_color: grid.color,
        grid_height: grid.height,
        grid_spacing: length(grid.spacing),
        grid_distance: length(grid.distance),
        floor_height: floor.height,
        floor_opacity: floor.opacity,
        bloom_intensity: bloom.intensity.max(0.0),
        // Above this, the brightest light overflows the half floats.
        bloom_threshold: if bloom.threshold > 1.0 { bloom.threshold.min(250.0) } else { 1.0 },
        occlusion_radius: length(occlusion.radius),
        occlusion_size: UVec2::from(passes::occlusion_size(route.regions.picture)).as_vec2(),
        occlusion_strength: occlusion.strength.max(0.0),
        padding: 0.0,
    }
}
