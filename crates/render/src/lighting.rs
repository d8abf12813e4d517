//! The sun and its cascades, the environment and its fade, and the bind group that gives shaders all light.

use std::sync::Arc;

use glam::{Mat3, Mat4, Vec2, Vec3};
use steadyframe_core::Span;
use steadyframe_scene::{Aabb, AssetId, EnvironmentLight, Scene};
use wgpu::{BindingResource, TextureUsages, TextureViewDimension};

use crate::assets::{Assets, GpuEnvironment, GpuSky};
use crate::graph::Spec;
use crate::layouts::Layouts;
use crate::lights::Lights;
use crate::pipelines::SHADOW_FORMAT;
use crate::setup::Prepared;
use crate::uniforms::{CASCADE_VIEWS, EnvironmentUniform, FrameUniform, SkyUniform};
use crate::{Settings, Sky, make, passes};

/// A texel is 8 mm at the default distance. Twice the side costs four times the fill on a GPU that is short of it.
pub const SHADOW_SIDE: u32 = 2048;
/// Texels that a receiver is moved along its normal. Less gives acne where the sun grazes; more shrinks shadows.
const NORMAL_OFFSET: f32 = 1.5;
/// Shadows fade out over the last 8% of a cascade, so it is that much wider than what it has to cover.
const CASCADE_MARGIN: f32 = 1.1;
/// Up to this many instances, a cascade shrinks to the scene's bounds. Finding them costs 10 ns an instance each frame,
/// and a larger scene seldom fits inside a cascade.
const MOST_FITTED: usize = 1024;
/// A quicker change of environment reads as a flash, and a slower one as lag.
const FADE: Span = Span::from_millis(400);
/// The radians that a texel of the sky spans at a blur of 1. A wider one pinches at the poles.
const MOST_SKY_BLUR: f32 = std::f32::consts::TAU / 16.0;

struct Shown {
    id: AssetId,
    map: Arc<GpuEnvironment>,
    sky: Option<GpuSky>,
    intensity: f32,
    rotation: f32,
}

pub struct Lighting {
    device: wgpu::Device,
    layouts: Layouts,
    environment: Option<Shown>,
    /// The one before, and the game time at which it began to fade, once a frame has said.
    fading: Option<(Shown, Option<Span>)>,
    /// The environment's rotation in the last frame, for the sky's motion.
    last_rotation: Option<f32>,
    pub lights: Lights,
    clusters: Option<wgpu::Buffer>,
    ambient_occlusion: Option<wgpu::TextureView>,
    shadow_map: Option<wgpu::TextureView>,
    no_shadow_map: wgpu::TextureView,
    shadow_sampler: wgpu::Sampler,
    no_environment: wgpu::TextureView,
    behind_glass: Option<wgpu::TextureView>,
    no_layers: wgpu::TextureView,
    group: Option<wgpu::BindGroup>,
}

impl Lighting {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let unlit = make::texture("no shadow map", [1, 1], 1, SHADOW_FORMAT, TextureUsages::TEXTURE_BINDING);
        let compare = Some(wgpu::CompareFunction::GreaterEqual);
        let black =
            make::texture("no environment", [1, 1], 6, wgpu::TextureFormat::Rgba8Unorm, TextureUsages::TEXTURE_BINDING);
        let black = device.create_texture(&black);
        Self {
            device: device.clone(),
            layouts: layouts.clone(),
            environment: None,
            fading: None,
            last_rotation: None,
            lights: Lights::new(device),
            clusters: None,
            ambient_occlusion: None,
            shadow_map: None,
            no_shadow_map: make::view_as(&device.create_texture(&unlit), TextureViewDimension::D2Array),
            shadow_sampler: device.create_sampler(&wgpu::SamplerDescriptor { compare, ..make::linear_sampler() }),
            no_environment: make::view_as(&black, TextureViewDimension::Cube),
            behind_glass: None,
            no_layers: make::view_as(&black, TextureViewDimension::D2Array),
            group: None,
        }
    }

    /// Starts to fade the scene's environment in once it is prefiltered and has any sky that is wanted. Says whether
    /// there is any environment to show.
    pub fn follow(&mut self, scene: &Scene, wants_sky: bool, assets: &mut Assets) -> bool {
        if !wants_sky {
            assets.free_skies();
        }
        let EnvironmentLight { map: ref wanted, intensity, rotation } = scene.environment;
        let (map, sky) = (assets.environment(wanted), wants_sky.then(|| assets.sky(wanted)).flatten());
        if let Some(map) = map {
            let is_whole = sky.is_some() || !wants_sky;
            let shown = Shown { id: wanted.id(), map, sky, intensity, rotation };
            if self.environment.as_ref().is_some_and(|current| current.id == shown.id) {
                self.environment = Some(shown);
            } else if self.fading.is_none() && is_whole {
                self.last_rotation = None;
                self.fading = self.environment.replace(shown).map(|old| (old, None));
                self.group = None;
            }
        }
        self.environment.is_some()
    }

    pub fn end_fade(&mut self) {
        if self.fading.take().is_some() {
            self.group = None;
        }
    }

    pub fn write_environment(&mut self, uniform: &mut FrameUniform, sky: Option<Sky>, game_time: Span) {
        let faded = self.fading.as_mut().map(|(_, start)| (game_time - *start.get_or_insert(game_time)).ratio(FADE));
        let share = faded.filter(|share| (0.0..1.0).contains(share)).unwrap_or(1.0) as f32;
        if share == 1.0 {
            self.end_fade();
        }
        let uses = [
            (self.environment.as_ref(), share, &mut uniform.environment),
            (self.fading.as_ref().map(|(old, _)| old), 1.0 - share, &mut uniform.fading_environment),
        ];
        for (shown, share, out) in uses {
            let Some(Shown { map, intensity, rotation, .. }) = shown else { continue };
            let weight = share * intensity.max(0.0);
            *out = EnvironmentUniform {
                rotation: Vec2::from_angle(*rotation),
                weight: weight * map.gain,
                last_level: map.last_level as f32,
            };
            uniform
                .irradiance
                .iter_mut()
                .zip(map.irradiance.factors(*rotation))
                .for_each(|(sum, add)| *sum += add * weight);
        }
        if let Some(sky) = sky {
            self.write_sky(&mut uniform.sky, sky, share);
        }
        self.last_rotation = self.environment.as_ref().map(|shown| shown.rotation);
    }

    /// `share` is the new environment's, in a fade.
    fn write_sky(&self, uniform: &mut SkyUniform, sky: Sky, share: f32) {
        let strength = |shown: &Shown| Some(shown.sky.as_ref()?.gain * (shown.intensity * sky.brightness).max(0.0));
        let Some(current) = &self.environment else { return };
        let (new, old) = (strength(current).unwrap_or(0.0), self.fading.as_ref().and_then(|(old, _)| strength(old)));
        uniform.weights = old.map_or([new, 0.0], |old| [new * share, old * (1.0 - share)]);
        uniform.turn_since_last_frame =
            Vec2::from_angle(self.last_rotation.map_or(0.0, |last| current.rotation - last));
        uniform.blur = sky.blur.clamp(0.0, 1.0).powi(2) * MOST_SKY_BLUR;
    }

    /// The sky and the one that fades, which may be the same. `None` until the sky is on the GPU.
    pub fn skies(&self) -> Option<[&GpuSky; 2]> {
        let new = self.environment.as_ref()?.sky.as_ref()?;
        Some([new, self.fading.as_ref().and_then(|(old, _)| old.sky.as_ref()).unwrap_or(new)])
    }

    /// Binds what the passes of a setup make for shading.
    pub fn set_inputs(&mut self, prepared: &Prepared) {
        let layers = |spec| {
            let allocation = prepared.allocation(Spec::Texture(spec))?;
            Some(make::view_as(allocation.view(None)?.texture(), TextureViewDimension::D2Array))
        };
        self.shadow_map = layers(passes::shadow_map_spec(&prepared.setup));
        self.ambient_occlusion = layers(passes::occlusion_spec(&prepared.setup));
        self.behind_glass = layers(passes::behind_spec(&prepared.setup));
        self.clusters = prepared.allocation(passes::CLUSTERS).and_then(|clusters| clusters.buffer().cloned());
        self.group = None;
    }

    /// With `count` cascades. Each is a cube around the head, so turning does not change it, and it moves by whole
    /// texels.
    pub fn write_sun(
        uniform: &mut FrameUniform,
        settings: &Settings,
        count: u32,
        scene: &Scene,
        head: Vec3,
        margin: f32,
    ) {
        let sun = &settings.sun;
        let to_sun = sun.direction.normalize_or(Vec3::Y);
        let (across, up) = to_sun.any_orthonormal_pair();
        let sun_from_world = Mat3::from_cols(across, up, to_sun).transpose();
        (uniform.to_sun, uniform.sun_color) = (to_sun, sun.color * sun.intensity);
        (uniform.shadow_texel, uniform.cascade_count) = (1.0 / SHADOW_SIDE as f32, count);
        uniform.shadow_filter = sun.filter_side();
        // In steps, so that the texels keep their size while a model turns.
        let stepped = |radius: f32| ((radius.max(0.01).log2() * 2.0).ceil() / 2.0).exp2();
        let bounds = (scene.instances().len() <= MOST_FITTED).then(|| scene.bounds());
        let floor = settings.shadow_floor.filter(|_| to_sun.y > 0.0);
        let bounds = bounds.map(|bounds| floor.map_or(bounds, |floor| with_shadow(bounds, to_sun, floor.height)));
        let fitted = bounds.map(|bounds| (bounds.center(), stepped(bounds.radius() + margin)));
        for cascade in 0..count as usize {
            let reach = sun.shadow_distance.max(0.01) / if cascade + 1 < count as usize { 4.0 } else { 1.0 };
            let (center, radius) = fitted.filter(|&(_, radius)| radius < reach).unwrap_or((head, reach));
            let radius = radius * CASCADE_MARGIN;
            let texel = 2.0 * radius / SHADOW_SIDE as f32;
            let center = (sun_from_world * center / texel).round() * texel;
            let unit = Mat4::from_scale(Vec3::splat(1.0 / radius))
                * Mat4::from_translation(-center)
                * Mat4::from_mat3(sun_from_world);
            let mapped = |scale, shift| Mat4::from_translation(shift) * Mat4::from_scale(scale) * unit;
            uniform.views[CASCADE_VIEWS + cascade].clip_from_world = mapped(Vec3::new(1.0, 1.0, 0.5), Vec3::Z * 0.5);
            let rows = mapped(Vec3::new(0.5, -0.5, 0.5), Vec3::splat(0.5)).transpose();
            uniform.cascades[cascade].map_from_world = [rows.x_axis, rows.y_axis, rows.z_axis];
            uniform.cascades[cascade].normal_offset = NORMAL_OFFSET * texel;
        }
    }

    pub fn group(&mut self) -> wgpu::BindGroup {
        let cubes = [self.environment.as_ref(), self.fading.as_ref().map(|(old, _)| old)];
        let [new, old] = cubes.map(|shown| shown.map_or(&self.no_environment, |shown| &shown.map.cube));
        let bindings = [
            BindingResource::TextureView(self.shadow_map.as_ref().unwrap_or(&self.no_shadow_map)),
            BindingResource::Sampler(&self.shadow_sampler),
            BindingResource::TextureView(new),
            BindingResource::TextureView(old),
            BindingResource::Sampler(&self.layouts.linear_sampler),
            BindingResource::TextureView(self.behind_glass.as_ref().unwrap_or(&self.no_layers)),
            self.lights.buffer.as_entire_binding(),
            self.clusters.as_ref().unwrap_or(&self.lights.buffer).as_entire_binding(),
            BindingResource::TextureView(self.ambient_occlusion.as_ref().unwrap_or(&self.no_layers)),
        ];
        self.group.get_or_insert_with(|| make::group(&self.device, &self.layouts.lighting, bindings)).clone()
    }
}

/// A box around `bounds` and its shadow on a floor at `height`.
fn with_shadow(bounds: Aabb, to_sun: Vec3, height: f32) -> Aabb {
    let on_floor = |y: f32| {
        let shift = to_sun * (y - height).max(0.0) / to_sun.y;
        Aabb { min: bounds.min.with_y(y) - shift, max: bounds.max.with_y(y) - shift }
    };
    if bounds.is_empty() { bounds } else { bounds.union(on_floor(bounds.min.y)).union(on_floor(bounds.max.y)) }
}
