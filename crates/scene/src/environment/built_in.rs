//! Environments that need no file: a studio and a clear day.

use glam::Vec3;

use super::Environment;

/// The studio's width. Its softest edge spans two pixels at this size; less shows steps in a mirror, and more only slows
/// the start.
const STUDIO_WIDTH: u32 = 256;
/// The width of a picture with a horizon or a sun, which then span a few pixels. More only slows the start.
const SKY_WIDTH: u32 = 512;

impl Environment {
    /// The default: a grey room with a key, a fill, a rim and a top light. A white matt surface that faces +Z
    /// reflects a radiance near 1. Its [sky](Self::sky) is a seamless backdrop, without the lamps.
    pub fn studio() -> Self {
        // Direction, angular radius in radians, radiance.
        let lamps = [
            (Vec3::new(-0.55, 0.55, 0.65), 0.33, Vec3::new(7.4, 7.0, 6.4)),
            (Vec3::new(0.8, 0.15, 0.6), 0.42, Vec3::new(1.5, 1.65, 1.9)),
            (Vec3::new(0.45, 0.45, -0.8), 0.24, Vec3::splat(6.0)),
            (Vec3::Y, 0.35, Vec3::splat(2.2)),
        ]
        .map(|(toward, radius, radiance)| (toward.normalize(), radius, radiance));
        let light = Self::from_fn(STUDIO_WIDTH, |direction| {
            let room = Vec3::new(0.17, 0.16, 0.15).lerp(Vec3::new(0.36, 0.38, 0.41), ease(direction.y * 1.5 + 0.5));
            lamps.iter().fold(room, |sum, &(toward, radius, radiance)| {
                sum + radiance * ease((radius - direction.angle_between(toward)) / 0.1 + 0.5)
            })
        });
        light.with_sky(Self::from_fn(STUDIO_WIDTH, backdrop))
    }

    /// A clear day over a plain, with the sun in the direction `to_sun`.
    ///
    /// The sun is seen in the [sky](Self::sky) and gives no light. Turn the renderer's own sun on, in the same direction,
    /// for sunlight and shadows.
    pub fn daylight(to_sun: Vec3) -> Self {
        let to_sun = to_sun.normalize_or(Vec3::Y);
        // An eye adapts to blue shade and a display does not, so the light is paler than the sky.
        let light = |direction| {
            let sky = clear_day(direction, to_sun);
            sky.lerp(Vec3::splat(sky.max_element()), 0.65)
        };
        let sun = |direction: Vec3| {
            let glare = (-(direction.distance(to_sun) / 0.02).powi(2)).exp();
            Vec3::new(24.0, 22.0, 18.0) * glare * above_horizon(direction)
        };
        Self::from_fn(STUDIO_WIDTH, light)
            .with_sky(Self::from_fn(SKY_WIDTH, |direction| clear_day(direction, to_sun) + sun(direction)))
    }
}

/// A slate wall that is brightest along the horizon and behind the subject, over a darker floor.
fn backdrop(direction: Vec3) -> Vec3 {
    let far = Vec3::new(0.072, 0.072, 0.078).lerp(Vec3::new(0.075, 0.095, 0.14), ease(direction.y * 4.0 + 0.5));
    let band = (-direction.y.hypot(0.06) * if direction.y > 0.0 { 2.4 } else { 2.4 - direction.y * 9.0 }).exp();
    far + Vec3::new(0.2, 0.215, 0.24) * band * (0.7 - 0.3 * direction.z)
}

fn clear_day(direction: Vec3, to_sun: Vec3) -> Vec3 {
    let haze = Vec3::new(0.74, 0.82, 0.92);
    let halo = Vec3::new(0.9, 0.75, 0.5) * (-direction.distance(to_sun) * 4.5).exp();
    let sky = Vec3::new(0.17, 0.35, 0.8).lerp(haze, (-direction.y.abs() * 4.0).exp()) + halo;
    let ground = Vec3::new(0.25, 0.23, 0.19).lerp(haze, 0.7 * (-direction.y.abs() * 9.0).exp());
    ground.lerp(sky, above_horizon(direction))
}

fn above_horizon(direction: Vec3) -> f32 {
    ease(direction.y * 30.0 + 0.5)
}

fn ease(x: f32) -> f32 {
    crate::smoothstep(x.clamp(0.0, 1.0))
}
