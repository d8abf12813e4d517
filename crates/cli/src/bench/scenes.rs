//! What `bench` draws. `one`, `many` and `churn` are the scenes of `testbed/bevy-peer`, which all their numbers come from.

use std::f32::consts::TAU;

use steadyframe::splats::Splats;
use steadyframe_core::{Fov, Pose, Span, View};
use steadyframe_render::{Settings, Sun};
use steadyframe_scene::glam::{EulerRot, Quat, Vec2, Vec3};
use steadyframe_scene::{
    Asset, Camera, ColorSpace, Drawable, Entity, Environment, EnvironmentLight, Material, Mesh, Model, Playback, Scene,
    Texture, TextureError, TextureMap, Tour, Transform,
};

use super::churn::Churn;
use crate::loading;

pub const FIELD_DEGREES: f32 = 100.0;
const EYE_DISTANCE: f32 = 0.064;
const OBJECTS: u32 = 10_000;
const TEXTURE_SIDE: u32 = 2048;
/// Bevy's default exposure, which turns the peer's lux and nits into our units.
const EXPOSURE: f32 = 1.0 / 998.0;
/// The objects of `many` lie within this tangent of straight ahead, each way.
const SPREAD: f32 = 1.1;
/// Degrees between the colours of the 50 materials.
pub const HUE_STEP: f32 = 7.2;
/// Between the starts of a crowd's clips, so that no two neighbours have one pose.
const STAGGER: Span = Span::from_millis(137);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Named {
    /// A textured sphere of 200,704 triangles over half the view
    One,
    /// Moving objects of 4 shapes and 50 materials
    Many,
    /// `many`, behind a wall that hides nine tenths
    Occluded,
    /// `many` standing still, but in each frame 100 objects are replaced and 100 change colour
    Churn,
}

impl Named {
    /// As the peer draws it, which is at full detail.
    pub fn settings(self) -> Settings {
        // The peer's distances are depths along the view. Ours are radii, and these reach every object as those do.
        let shadow_distance = if self == Self::One { 4.0 } else { 26.5 };
        let sun = Sun {
            intensity: 5000.0 * EXPOSURE,
            direction: Vec3::new(1.0, 1.5, 1.0),
            shadow_distance,
            ..Sun::default()
        };
        let background = linear(Vec3::new(0.1, 0.12, 0.16));
        Settings { sun, anisotropy: 1, background, detail_error: 0.0, ..Settings::default() }
    }
}

pub struct Stage {
    pub scene: Scene,
    pub views: Vec<View>,
    /// That of the model, or of one of its crowd.
    pub root: Option<Entity>,
    churn: Option<Churn>,
}

/// A component: its entity circles around `home`, and spins.
struct Mover {
    home: Vec3,
    reach: f32,
    phase: f32,
}

impl Stage {
    pub fn named(name: Named, objects: Option<u32>, aspect: f32, has_levels: bool) -> Result<Self, TextureError> {
        let (mut scene, mut churn) = (Scene::new(), None);
        let shape = |mesh: Mesh| Asset::new(if has_levels { mesh.with_generated_levels() } else { mesh });
        let swarm = || swarm(objects.unwrap_or(OBJECTS), shape);
        scene.environment =
            EnvironmentLight { intensity: 700.0 * EXPOSURE, ..EnvironmentLight::new(Environment::from_fn(1024, sky)) };
        match name {
            Named::One => add_sphere(&mut scene, shape(Mesh::sphere(1.04, 448, 224)))?,
            Named::Many | Named::Occluded => {
                swarm().for_each(|(drawable, mover)| _ = scene.spawn((Transform::IDENTITY, drawable, mover)));
            }
            Named::Churn => {
                let still = swarm().map(|(drawable, Mover { home, phase, .. })| {
                    let rotation = Quat::from_euler(EulerRot::YXZ, phase, phase, 0.0);
                    (Transform::from_translation(home).with_rotation(rotation), drawable)
                });
                churn = Some(Churn::spawn(&mut scene, still));
            }
        }
        if name == Named::Occluded {
            let (distance, size) = (2.5, Vec3::new(10.0, 10.0, 0.1));
            let right_edge = (0.9 * 2.0 - 1.0) * SPREAD * distance;
            let wall = Drawable::new(Mesh::cuboid(size), Material::colored(Vec3::splat(0.4)));
            scene.spawn((Transform::from_xyz(right_edge - size.x / 2.0, 0.0, -distance), wall));
        }
        Ok(Self { scene, views: eyes(Transform::IDENTITY, aspect).into(), root: None, churn })
    }

    /// The model as near as in the tour's close phase, or as in its far one, or a `crowd` of it that fills the view.
    pub fn of_model(
        model: Model,
        splats: Option<Splats>,
        crowd: Option<u32>,
        is_far: bool,
        aspect: f32,
    ) -> Result<Self, steadyframe_scene::SceneError> {
        let (model, mut scene) = (model.fitted(Tour::SIZE), Scene::new());
        let splats = splats.map(|splats| splats.fitted(Tour::SIZE));
        let size = loading::bounds(&model, splats.as_ref()).size();
        let above = Quat::from_rotation_x(-30f32.to_radians());
        let Fov { right, up, .. } = Fov::symmetric(FIELD_DEGREES.to_radians(), aspect);
        let mut last_root = None;
        let distance = if let Some(count) = crowd {
            // Side on, and in a wall that faces the head and has the view's shape.
            let cell = Vec2::new(size.z, size.y).max(Vec2::splat(0.1));
            let columns = (count as f32 * aspect * cell.y / cell.x).sqrt().ceil() as u32;
            let grid = Vec2::new(columns as f32, count.div_ceil(columns) as f32);
            for index in 0..count {
                let place = (Vec2::new((index % columns) as f32, (index / columns) as f32) - (grid - 1.0) / 2.0) * cell;
                let place = Transform::from_translation(above * place.extend(0.0));
                let root = loading::spawn(
                    &mut scene,
                    &model,
                    splats.as_ref(),
                    place.with_rotation(Quat::from_rotation_y(TAU / 4.0)),
                )?;
                last_root = Some(root);
                if let Some(clip) = model.clips().get(index as usize % model.clips().len().max(1)) {
                    scene.play(root, Playback::new(clip).starting_at(STAGGER * -i64::from(index)))?;
                }
            }
            (cell * grid / 2.0 / Vec2::new(right.tan(), up.tan())).max_element()
        } else {
            last_root = Some(loading::spawn(&mut scene, &model, splats.as_ref(), Transform::IDENTITY)?);
            let close = Tour::for_field_of_view(size, Vec2::new(right, up) * 2.0).close_distance();
            if is_far { Tour::FAR_DISTANCE } else { close }
        };
        let head = Transform::from_translation(above * Vec3::Z * distance).with_rotation(above);
        Ok(Self { scene, views: eyes(head, aspect).into(), root: last_root, churn: None })
    }

    /// Draws one view from a camera of the model, as a window would, in place of the two eyes.
    pub fn look_through(&mut self, camera: Entity, aspect: f32) {
        let (_, rotation, position) =
            self.scene.world_transform(camera).unwrap_or_default().to_scale_rotation_translation();
        let angle = self.scene.get::<Camera>(camera).and_then(|camera| camera.vertical_fov());
        let fov = Fov::symmetric(angle.unwrap_or(FIELD_DEGREES.to_radians()), aspect);
        let rotation = if rotation.is_finite() { rotation.normalize() } else { Quat::IDENTITY };
        self.views = vec![View { pose: Pose { position: position.into(), orientation: rotation.into() }, fov }];
    }

    pub fn pose(&mut self, time: Span) {
        let seconds = time.as_secs_f32();
        for (transform, &Mover { home, reach, phase }) in self.scene.query_mut::<(&mut Transform, &Mover)>() {
            transform.translation = home + Vec2::from_angle(seconds + phase).extend(0.0) * reach;
            transform.rotation = Quat::from_euler(EulerRot::YXZ, 0.5 * seconds + phase, phase, 0.0);
        }
        if let Some(churn) = &mut self.churn {
            churn.step(&mut self.scene);
        }
        self.scene.animate_at(time);
        self.scene.update();
    }
}

fn eyes(head: Transform, aspect: f32) -> [View; 2] {
    [-0.5, 0.5].map(|side| {
        let position = (head.translation + head.rotation * Vec3::X * side * EYE_DISTANCE).into();
        let fov = Fov::symmetric(FIELD_DEGREES.to_radians(), aspect);
        View { pose: Pose { position, orientation: head.rotation.into() }, fov }
    })
}

fn linear(srgb: Vec3) -> Vec3 {
    srgb.map(|value| if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) })
}

fn sky(direction: Vec3) -> Vec3 {
    let pole = if direction.y > 0.0 { Vec3::new(0.4, 0.6, 1.0) } else { Vec3::new(0.3, 0.25, 0.2) };
    linear(Vec3::splat(0.8).lerp(pole, direction.y.abs().sqrt()))
}

fn add_sphere(scene: &mut Scene, sphere: Asset<Mesh>) -> Result<(), TextureError> {
    let map = |color_space, texel: fn(Vec2, f32) -> Vec3| {
        let mut pixels = Vec::with_capacity(4 * TEXTURE_SIDE.pow(2) as usize);
        for index in 0..TEXTURE_SIDE.pow(2) {
            let uv =
                (Vec2::new((index % TEXTURE_SIDE) as f32, (index / TEXTURE_SIDE) as f32) + 0.5) / TEXTURE_SIDE as f32;
            let check = (((uv.x * 32.0) as u32 + (uv.y * 16.0) as u32) % 2) as f32;
            pixels.extend((texel(uv, check).extend(1.0) * 255.0 + 0.5).to_array().map(|value| value as u8));
        }
        Texture::new(TEXTURE_SIDE, TEXTURE_SIDE, pixels, color_space).map(|texture| Some(TextureMap::new(texture)))
    };
    let material = Material {
        base_color_map: map(ColorSpace::Srgb, |_, check| Vec3::new(0.8, 0.25, 0.15).lerp(Vec3::splat(0.85), check))?,
        metallic_roughness_map: map(ColorSpace::Linear, |_, check| Vec3::new(0.0, 0.6 - 0.3 * check, check))?,
        normal_map: map(ColorSpace::Linear, |uv, _| {
            ((uv * TAU * Vec2::new(64.0, 32.0)).map(f32::sin) * 0.2).extend(1.0).normalize() * 0.5 + 0.5
        })?,
        metallic: 1.0,
        roughness: 1.0,
        ..Material::default()
    };
    let mover = Mover { home: Vec3::new(0.0, 0.0, -1.5), reach: 0.0, phase: 0.0 };
    scene.spawn((Transform::IDENTITY, Drawable::new(sphere, material), mover));
    Ok(())
}

/// A degree of the colour wheel, with a saturation of 0.7 and a lightness of 0.55.
pub fn color_of_hue(degrees: f32) -> Vec3 {
    let hue = (Vec3::new(0.0, 8.0, 4.0) + degrees / 30.0) % 12.0;
    linear(0.55 - 0.7 * 0.45 * (hue - 3.0).min(9.0 - hue).clamp(Vec3::NEG_ONE, Vec3::ONE))
}

fn swarm(count: u32, shape: impl Fn(Mesh) -> Asset<Mesh>) -> impl Iterator<Item = (Drawable, Mover)> {
    // The peer's own generator, so that every object stands where it does there.
    let mut state = 0x9E37_79B9_7F4A_7C15_u64;
    let mut random = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        (state >> 40) as f32 / (1 << 24) as f32
    };
    let shapes =
        [Mesh::cube(0.16), Mesh::icosphere(0.1, 3), Mesh::torus(0.08, 0.03, 16, 8), Mesh::cylinder(0.07, 0.2, 16)]
            .map(shape);
    let palette: [_; 50] = std::array::from_fn(|index| {
        Asset::new(Material {
            metallic: (index % 3 == 0).into(),
            roughness: 0.2 + 0.7 * random(),
            ..Material::colored(color_of_hue(index as f32 * HUE_STEP))
        })
    });
    (0..count as usize).map(move |index| {
        // Evenly dense from 3 to 14 m.
        let depth = (27.0 + random() * (2744.0 - 27.0)).cbrt();
        let home = ((Vec2::new(random(), random()) * 2.0 - 1.0) * SPREAD).extend(-1.0) * depth;
        let drawable = Drawable::new(shapes[index % 4].clone(), palette[index / 4 % 50].clone());
        (drawable, Mover { home, reach: 0.2, phase: random() * TAU })
    })
}
