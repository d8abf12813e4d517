//! A renderer with the splats' pass, and clouds to draw.

#[path = "../../../../testbed/texels.rs"]
mod texels;

use glam::{Affine3A, Quat, Vec3};
use rand::{RngExt, SeedableRng};
use steadyframe_engine::core::{Fov, FrameTime, Permit, Pose, Span, View};
use steadyframe_engine::gpu::{Gpu, Picture, Target};
use steadyframe_engine::render::{AntiAliasing, Renderer, Settings};
use steadyframe_engine::wgpu;
use steadyframe_scene::{Drawable, Entity, Material, Mesh, Scene, Transform};
use steadyframe_splats::{Splat, SplatData, SplatPass, Splats, f16};

use crate::reference::{self, Eye};

pub const FIELD: f32 = std::f32::consts::FRAC_PI_2;
pub const AHEAD: Transform = Transform::from_xyz(0.0, 0.0, -1.0);
/// As the renderer takes it, and as it is stored.
const BACKGROUND: (f32, f32) = (0.033_105, 0.2);

pub struct Rig {
    pub renderer: Renderer,
    pub pass: SplatPass,
    pub scene: Scene,
    pub target: Target,
    pub head: Transform,
    pub pixels: f32,
    pub gpu: Gpu,
    pub permit: Permit,
    time: FrameTime,
}

/// A desktop's arrangement with no anti-aliasing, on dark grey.
pub fn plain() -> Settings {
    let background = Vec3::splat(BACKGROUND.0);
    Settings { anti_aliasing: AntiAliasing::Off, tiled: Some(false), background, ..Settings::default() }
}

/// With MSAA, for a desktop and for a tiled GPU.
pub fn arrangements() -> [Settings; 2] {
    [false, true].map(|tiled| Settings { anti_aliasing: AntiAliasing::Msaa, tiled: Some(tiled), ..plain() })
}

impl Rig {
    pub fn new(side: u32, eyes: u32, settings: Settings) -> Self {
        static OPENING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let gpu = OPENING.lock().map(|_held| Gpu::headless(&Renderer::requirements())).unwrap().unwrap();
        let (mut renderer, pass) = (Renderer::with_cache(&gpu, settings, None), SplatPass::default());
        renderer.add_pass(pass.clone());
        let period = Span::from_millis(10);
        Self {
            renderer,
            pass,
            scene: Scene::new(),
            target: Target::offscreen(&gpu, [side; 2], eyes).unwrap(),
            head: Transform::IDENTITY,
            pixels: 1.0,
            permit: gpu.permit().unwrap(),
            gpu,
            time: FrameTime { delta: period, period, ..FrameTime::default() },
        }
    }

    pub fn add(&mut self, data: impl Into<SplatData>, place: Transform) -> Entity {
        self.scene.spawn((Splats::new(data), place))
    }

    /// An unlit square that faces the head.
    pub fn card(&mut self, side: f32, material: Material, [x, y, z]: [f32; 3]) -> Entity {
        let card = Drawable::new(Mesh::cuboid(Vec3::new(side, side, 1e-4)), Material { unlit: true, ..material });
        self.scene.spawn((Transform::from_xyz(x, y, z), card))
    }

    fn eye_places(&self) -> Vec<Vec3> {
        let sides: &[f32] = if self.target.eyes() == 2 { &[-0.032, 0.032] } else { &[0.0] };
        sides.iter().map(|&side| self.head.translation + self.head.rotation * Vec3::X * side).collect()
    }

    pub fn views(&self) -> Vec<View> {
        let pose = |place: Vec3| Pose { position: place.into(), orientation: self.head.rotation.into() };
        self.eye_places().into_iter().map(|place| View { pose: pose(place), fov: Fov::symmetric(FIELD, 1.0) }).collect()
    }

    /// The next frame, with whatever is on the GPU by now. `late` runs between its encode and its submit.
    pub fn frame_with(&mut self, late: impl FnOnce(&mut Self)) -> Picture {
        self.time.index += 1;
        self.scene.update();
        let encoded = self.renderer.encode(&self.scene, &self.time, &self.target, &self.views(), self.pixels).unwrap();
        late(self);
        self.renderer.submit(encoded, &self.views(), &self.permit).unwrap();
        self.target.read_viewport(&self.gpu, self.pixels, &self.permit).unwrap()
    }

    pub fn frame(&mut self) -> Picture {
        self.frame_with(|_| {})
    }

    /// A frame with all of the scene in it.
    pub fn draw(&mut self) -> Picture {
        self.scene.update();
        self.renderer.load_all(&self.scene, &self.permit).unwrap();
        self.frame()
    }

    /// The decibels of the worse eye against the CPU's picture of `clouds`, each with its entity's transform.
    pub fn score(&self, picture: &Picture, clouds: &[(&SplatData, Affine3A)]) -> f64 {
        let clouds: Vec<_> = clouds.iter().map(|&(data, transform)| (data, transform * data.placements[0])).collect();
        let side = picture.height;
        let score = |(eye, place): (u32, Vec3)| {
            let pose = Affine3A::from_rotation_translation(self.head.rotation, place);
            let expected =
                reference::render(&clouds, Eye { pose, head: self.head.translation, field: FIELD, size: [side; 2] });
            assert!(expected.iter().filter(|pixel| pixel.w < 0.5).count() > 200, "the clouds are out of view");
            reference::psnr(&expected, Vec3::splat(BACKGROUND.1), |index| {
                let [r, g, b, _] = picture.pixel(eye * side + index as u32 % side, index as u32 / side);
                [r, g, b]
            })
        };
        (0..).zip(self.eye_places()).map(score).fold(f64::INFINITY, f64::min)
    }

    /// The metres to what the compositor is told of each pixel of the first eye. The side has to be a multiple of 64.
    pub fn distances(&self) -> Vec<f32> {
        let texture = self.target.depth.as_ref().unwrap().texture();
        let (bytes, side) = (texels::read(&self.gpu, &self.permit, texture), texture.width());
        bytes.as_chunks().0[..(side * side) as usize]
            .iter()
            .map(|depth| View::NEAR / f32::from_ne_bytes(*depth))
            .collect()
    }
}

/// Flat splats of every turn, opacity and colour, in a box of about a metre that is off its origin.
pub fn blob(count: usize, degree: usize, seed: u64) -> SplatData {
    let mut random = rand_pcg::Pcg32::seed_from_u64(seed);
    let mut vector = move || Vec3::from(std::array::from_fn(|_| random.random_range(-1.0..1.0)));
    let size = 0.8 / (count as f32).sqrt();
    let splat = |_| Splat {
        position: vector() * Vec3::new(0.5, 0.4, 0.3) + 0.05,
        scale: size * Vec3::new(1.0, 0.7, 0.1) * (0.7 * vector()).exp(),
        rotation: Quat::from_scaled_axis(2.0 * vector()),
        color: 0.5 + 0.5 * vector(),
        opacity: 0.52 + 0.47 * vector().x,
    };
    let splats: Vec<_> = (0..count).map(splat).collect();
    let harmonics =
        (0..count * ((degree + 1).pow(2) - 1)).map(|_| (0.3 * vector()).to_array().map(f16::from_f32)).collect();
    SplatData { degree, harmonics, ..splats.into() }
}

/// An opaque square of `across` by `across` splats that faces +Z.
pub fn wall(side: f32, across: usize, color: impl Fn(Vec3) -> Vec3) -> Vec<Splat> {
    let step = side / across as f32;
    let splat = |index: usize| {
        let place = Vec3::new((index % across) as f32 + 0.5, (index / across) as f32 + 0.5, 0.0) * step;
        let place = place - Vec3::new(side, side, 0.0) / 2.0;
        Splat::round(place, step, color(place), 0.95)
    };
    (0..across * across).map(splat).collect()
}

/// The largest difference of any channel.
pub fn difference(a: &Picture, b: &Picture) -> u8 {
    a.rgba.iter().zip(&b.rgba).map(|(a, &b)| a.abs_diff(b)).max().unwrap()
}

#[track_caller]
pub fn assert_near(pixel: [u8; 4], expected: [u8; 4], steps: u8) {
    assert!(pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= steps), "{pixel:?} is not {expected:?}");
}

/// Writes the picture where a person can look at it.
pub fn save(name: &str, picture: &Picture) {
    let path = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
    image::save_buffer(path, &picture.rgba, picture.width, picture.height, image::ColorType::Rgba8).unwrap();
}
