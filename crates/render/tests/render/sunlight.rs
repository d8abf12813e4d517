//! A sun in the environment gives the same light however small and bright it is.

use std::f32::consts::{PI, TAU};

use glam::Vec3;
use steadyframe_render::ToneMap;
use steadyframe_scene::{Environment, EnvironmentLight, Material, Mesh};

use crate::rig::{Rig, linear, pixels, plain};

/// The sum of the light in a picture of a ball, under a sun that gives an irradiance of 1. It is exposed so that no pixel
/// clips.
fn light_on_ball(rig: &mut Rig, width: u32, toward: Vec3, radius: f32, exposure: f32) -> f32 {
    let disc = Environment::from_fn(width, |direction| Vec3::splat(f32::from(direction.distance(toward) < radius)));
    let rows = disc.pixels().chunks(width as usize).zip(0u16..);
    let row_area = |y: u16| ((f32::from(y) + 0.5) / disc.height() as f32 * PI).sin() * (TAU / width as f32).powi(2);
    let area: f32 = rows.map(|(row, y)| row.iter().sum::<Vec3>().x * row_area(y)).sum();
    // A thousand times brighter in the picture, and as much dimmer in its intensity.
    let sun = Environment::from_fn(width, |direction| {
        Vec3::splat(f32::from(direction.distance(toward) < radius) * 1e3 / area)
    });
    rig.scene.environment = EnvironmentLight { intensity: exposure / 1e3, ..EnvironmentLight::new(sun) };
    let picture = rig.draw();
    assert!(pixels(&picture).all(|[red, ..]| red < 255), "the picture clips");
    pixels(&picture).map(|[red, ..]| linear(red)).sum()
}

fn assert_size_does_not_matter(material: Material, exposure: f32, within: f32) {
    let mut rig = Rig::mono(96, plain());
    rig.set().look.tone_map = ToneMap::Linear;
    rig.add(Mesh::sphere(1.0, 48, 24), material, [0.0, 0.0, -2.0]);
    // No fade from one environment to the next.
    rig.time.delta = steadyframe_core::Span::from_secs(1);
    for toward in [Vec3::new(0.3, 0.2, 1.0), Vec3::new(0.1, 1.0, 0.15)].map(Vec3::normalize) {
        let spread = light_on_ball(&mut rig, 256, toward, 0.1, exposure);
        // No level of the prefilter divides this width.
        let small = light_on_ball(&mut rig, 1400, toward, 0.004, exposure);
        assert!(spread > 2.0 && (small / spread - 1.0).abs() < within, "from {toward}: {small} against {spread}");
    }
}

#[test]
fn a_small_sun_keeps_its_diffuse_light() {
    assert_size_does_not_matter(Material { roughness: 1.0, ..Default::default() }, 1.0, 0.03);
}

#[test]
fn a_small_sun_keeps_its_specular_light() {
    for (roughness, exposure) in [(0.6, 0.5), (0.25, 0.02)] {
        assert_size_does_not_matter(Material { roughness, metallic: 1.0, ..Default::default() }, exposure, 0.1);
    }
}
