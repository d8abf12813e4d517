//! Punctual lights: which are drawn, how far each reaches, and where shaders find them.

use std::borrow::Cow;
use std::f32::consts::{FRAC_PI_2, FRAC_PI_4};

use glam::{Vec2, Vec3};
use steadyframe_scene::{Light, LightKind, PlacedLight};
use wgpu::BufferUsages;

use crate::make;
use crate::passes::Route;
use crate::uniforms::{FrameUniform, LightUniform, UNCLUSTERED_LIGHTS};
use crate::variant::Flags;

/// The most punctual lights that a frame draws. Of more, the dimmest at the head are left out, with a warning.
// A cluster's first word has a bit for each of 32 words, which have a bit for each light.
pub const MAX_LIGHTS: usize = 32 * 32;
/// Directional lights are in every cluster, so more than this cannot hold a frame rate.
const MAX_DIRECTIONS: usize = 32;
/// Up to this many, every pixel loops over all. It is a judgement: about as many overlap in a cluster of a well-lit room.
const FEW_LIGHTS: usize = 8;
/// The most irradiance, after the exposure, at which a clustered light with no range ends. It is half a step of 8-bit
/// sRGB on middle grey. Higher shows where a light ends; lower puts each into more clusters.
const FAINTEST: f32 = 0.005;
/// The same for all such lights together, as the candles of a chandelier light a wall that none of them would alone.
const FAINTEST_SUM: f32 = 0.2;
/// The radius of a light that reaches everything. Its square is finite.
const EVERYWHERE: f32 = 1e18;

/// What shaders need for these lights.
pub fn flags(lights: &[PlacedLight]) -> Flags {
    Flags::LIGHTS.when(!lights.is_empty()) | Flags::CLUSTERED.when(lights.len() > FEW_LIGHTS)
}

pub struct Lights {
    /// The clustered ones.
    pub buffer: wgpu::Buffer,
    has_warned: bool,
}

impl Lights {
    pub fn new(device: &wgpu::Device) -> Self {
        let bytes = size_of::<[LightUniform; MAX_LIGHTS]>() as u64;
        Self {
            buffer: make::buffer(device, "lights", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST),
            has_warned: false,
        }
    }

    /// Puts the lights into the camera buffer, whose exposure is set. If they are clustered, it gives them instead.
    pub fn write(
        &mut self,
        uniform: &mut FrameUniform,
        lights: &[PlacedLight],
        route: &Route,
        head: Vec3,
    ) -> Vec<LightUniform> {
        let (lights, directions) = with_few_directional(lights);
        if (lights.len() > MAX_LIGHTS || directions > MAX_DIRECTIONS) && !std::mem::replace(&mut self.has_warned, true)
        {
            tracing::warn!(
                "the scene has more punctual lights than are drawn, so the dimmest at the head are left out. Hide or remove \
                 some: at most {MAX_LIGHTS} are drawn, and directional ones from at most {MAX_DIRECTIONS} directions"
            );
        }
        let room = match route.setup.is_clustered() {
            true if route.has_clusters => MAX_LIGHTS,
            true => 0,
            false => UNCLUSTERED_LIGHTS,
        };
        let lights = brightest(lights, room, head);
        uniform.light_count = lights.len() as u32;
        if route.has_clusters {
            let endless = lights.iter().filter(|placed| placed.light.range.is_none()).count();
            let faintest = FAINTEST.min(FAINTEST_SUM / endless as f32) / uniform.gain.max_element();
            return lights.iter().map(|light| packed(light, faintest)).collect();
        }
        uniform.lights.iter_mut().zip(lights.iter()).for_each(|(out, light)| *out = packed(light, 0.0));
        Vec::new()
    }
}

/// Joins the directional lights that shine the same way, as those of a model's copies do, and keeps the brightest.
/// Also gives the count of their directions.
fn with_few_directional(lights: &[PlacedLight]) -> (Cow<'_, [PlacedLight]>, usize) {
    let is_directional = |placed: &PlacedLight| placed.light.kind == LightKind::Directional;
    if let count @ 0..2 = lights.iter().filter(|placed| is_directional(placed)).count() {
        return (lights.into(), count);
    }
    let (mut directional, mut all): (Vec<_>, Vec<_>) = lights.iter().copied().partition(is_directional);
    let heading = |placed: &PlacedLight| (placed.direction * 1e4).round().as_ivec3().to_array();
    directional.sort_by_key(heading);
    let join = |alike: &[PlacedLight]| {
        let color = alike.iter().map(|placed| placed.light.color * placed.light.intensity).sum();
        PlacedLight { light: Light { color, intensity: 1.0, ..alike[0].light }, ..alike[0] }
    };
    let joined: Vec<_> = directional.chunk_by(|a, b| heading(a) == heading(b)).map(join).collect();
    let directions = joined.len();
    all.extend_from_slice(&brightest(joined.into(), MAX_DIRECTIONS, Vec3::ZERO));
    (all.into(), directions)
}

/// Up to `most`: directional ones first, and then by their brightness at the head. Where that looks does not count, so
/// no light pops as it turns.
fn brightest(mut lights: Cow<'_, [PlacedLight]>, most: usize, head: Vec3) -> Cow<'_, [PlacedLight]> {
    let brightness = |PlacedLight { light, position, .. }: &PlacedLight| {
        let falloff =
            if light.kind == LightKind::Directional { 1.0 / EVERYWHERE } else { 1.0 + position.distance_squared(head) };
        light.intensity * light.color.max_element() / falloff
    };
    if lights.len() > most {
        lights.to_mut().select_nth_unstable_by(most, |a, b| brightness(b).total_cmp(&brightness(a)));
        lights.to_mut().truncate(most);
    }
    lights
}

/// A light with no range ends where its irradiance is `faintest`.
fn packed(&PlacedLight { light, position, direction }: &PlacedLight, faintest: f32) -> LightUniform {
    let (color, is_local) = (light.color * light.intensity, light.kind != LightKind::Directional);
    let range =
        light.range.filter(|&range| range > 0.0).unwrap_or_else(|| (color.abs().max_element() / faintest).sqrt());
    let is_bounded = is_local && range < EVERYWHERE;
    let range = range.max(EVERYWHERE.recip());
    let (cone, bounds) = match light.kind {
        LightKind::Spot { inner_angle, outer_angle } => {
            let scale = 1.0 / (inner_angle.cos() - outer_angle.cos()).max(0.001);
            (Vec2::new(scale, -outer_angle.cos() * scale), sphere_around_cone(outer_angle.abs()))
        }
        _ => (Vec2::Y, Vec2::Y),
    };
    LightUniform {
        // A directional light stays one metre from every point.
        position: if is_local { position } else { -direction },
        inverse_range_squared: if is_bounded { range.powi(-2) } else { 0.0 },
        color,
        is_local: is_local.into(),
        direction,
        bounds_offset: if is_bounded { bounds.x * range } else { 0.0 },
        cone_scale_and_offset: cone,
        bounds_radius: if is_bounded { bounds.y * range } else { EVERYWHERE },
        padding: 0.0,
    }
}

/// The distance along the axis, and the radius, of the smallest sphere around a cone with a reach of 1.
fn sphere_around_cone(half_angle: f32) -> Vec2 {
    if half_angle < FRAC_PI_4 {
        Vec2::splat(0.5 / half_angle.cos())
    } else {
        Vec2::from_angle(half_angle.min(FRAC_PI_2))
    }
}
