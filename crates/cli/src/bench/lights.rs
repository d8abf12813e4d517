//! `--lights`: coloured point lights among a scene's objects.

use std::f32::consts::PI;

use steadyframe_scene::glam::Vec3;
use steadyframe_scene::{Aabb, Light, LightKind, Scene, Transform};

use super::scenes::color_of_hue;

/// The lights that reach a point, on average, however many there are: as in a room with many lamps.
const OVERLAP: f32 = 8.0;
/// Roberts's R3 sequence steps by these, and fills a box evenly at any count.
const STEPS: Vec3 = Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
/// Degrees between the hues of two lights: the golden angle.
const HUE_STEP: f32 = 137.5;

/// Spreads them through `bounds`, which is made at least a quarter as thick as it is long.
pub fn add(scene: &mut Scene, bounds: Aabb, count: u32) {
    let size = bounds.size().max(Vec3::splat(bounds.size().max_element().max(0.1) / 4.0));
    let range = (OVERLAP * size.element_product() / (count as f32 * 4.0 / 3.0 * PI)).cbrt();
    for index in (0..count).map(|index| index as f32) {
        let place = bounds.center() + ((0.5 + STEPS * index).fract() - 0.5) * size;
        let (color, intensity) = (color_of_hue(index * HUE_STEP), range * range / 4.0);
        let light = Light { kind: LightKind::Point, color, intensity, range: Some(range) };
        scene.spawn((Transform::from_translation(place), light));
    }
}
