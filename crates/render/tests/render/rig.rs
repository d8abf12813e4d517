//! A renderer with a scene, a target and a head, and ways to judge its pictures.

#[path = "../../../../testbed/texels.rs"]
mod texels;

use glam::{Quat, Vec2, Vec3};
use steadyframe_core::{Fov, FrameTime, Permit, Pose, Span, View};
use steadyframe_gpu::{Gpu, Picture, Target, wgpu};
use steadyframe_render::{AntiAliasing, Draws, Encoded, Occlusion, Renderer, Settings};
use steadyframe_scene::{Drawable, Entity, Material, Mesh, Scene, Transform};

pub const PERIOD: Span = Span::from_millis(10);

pub struct Rig {
    pub renderer: Renderer,
    pub scene: Scene,
    pub target: Target,
    pub views: Vec<View>,
    pub time: FrameTime,
    pub pixels: f32,
    pub gpu: Gpu,
    pub permit: Permit,
}

/// Whether `STEADYFRAME_TEST_RIG` lists `word`.
fn is_asked_for(word: &str) -> bool {
    let words = std::env::var("STEADYFRAME_TEST_RIG").unwrap_or_default();
    assert!(
        words.split_terminator(',').all(|word| ["tiled", "direct"].contains(&word)),
        "STEADYFRAME_TEST_RIG is {words}"
    );
    words.split(',').any(|asked| asked == word)
}

/// For a test of which passes run, where that depends on the arrangement.
pub fn untiled() -> Settings {
    Settings { tiled: Some(false), ..plain() }
}

/// No anti-aliasing or occlusion cull, on black.
pub fn plain() -> Settings {
    Settings {
        anti_aliasing: AntiAliasing::Off,
        occlusion: Occlusion::Off,
        background: Vec3::ZERO,
        tiled: Some(is_asked_for("tiled")),
        draws: if is_asked_for("direct") { Draws::Direct } else { Draws::Auto },
        ..Default::default()
    }
}

/// Eyes 64 mm apart at the origin, each with a field of 90°, turned to the left by `degrees`.
pub fn head(degrees: f32) -> Vec<View> {
    let turn = Quat::from_rotation_y(degrees.to_radians());
    let eye = |x: f32| Pose { position: (turn * Vec3::X * x).into(), orientation: turn.into() };
    [-0.032, 0.032].map(|x| View { pose: eye(x), fov: Fov::symmetric(90f32.to_radians(), 1.0) }).to_vec()
}

pub fn unlit(color: Vec3) -> Material {
    Material { unlit: true, ..Material::colored(color) }
}

impl Rig {
    pub fn stereo(side: u32, settings: Settings) -> Self {
        Self::new(side, head(0.0), settings)
    }

    /// One eye at the origin.
    pub fn mono(side: u32, settings: Settings) -> Self {
        Self::new(side, vec![View { pose: Pose::IDENTITY, ..head(0.0)[0] }], settings)
    }

    fn new(side: u32, views: Vec<View>, settings: Settings) -> Self {
        // So that the passes are the same on every machine.
        let draws = if settings.draws == Draws::Auto { plain().draws } else { settings.draws };
        let settings = Settings { tiled: settings.tiled.or(plain().tiled), draws, ..settings };
        // One at a time: the tests are not about whether a driver can be opened from several threads at once.
        static OPENING: std::sync::Mutex<()> = std::sync::Mutex::new(());
        let gpu = OPENING.lock().map(|_held| Gpu::headless(&Renderer::requirements())).unwrap().unwrap();
        Self {
            renderer: Renderer::with_cache(&gpu, settings, None),
            scene: Scene::new(),
            target: Target::offscreen(&gpu, [side, side], views.len() as u32).unwrap(),
            views,
            time: FrameTime { delta: PERIOD, period: PERIOD, ..Default::default() },
            pixels: 1.0,
            permit: gpu.permit().unwrap(),
            gpu,
        }
    }

    pub fn set(&mut self) -> &mut Settings {
        self.renderer.settings_mut()
    }

    pub fn add(&mut self, mesh: Mesh, material: Material, [x, y, z]: [f32; 3]) -> Entity {
        self.scene.spawn((Transform::from_xyz(x, y, z), Drawable::new(mesh, material)))
    }

    /// A rectangle that faces the head.
    pub fn card(&mut self, [width, height]: [f32; 2], material: Material, place: [f32; 3]) -> Entity {
        self.add(card(width, height), material, place)
    }

    /// Lit shapes of several materials over a floor.
    pub fn still_life(&mut self) -> Entity {
        let metal = Material { metallic: 1.0, roughness: 0.25, ..Material::colored(Vec3::new(0.95, 0.7, 0.3)) };
        self.add(Mesh::cuboid(Vec3::new(3.0, 0.1, 3.0)), Material::colored(Vec3::splat(0.5)), [0.0, -0.7, -2.0]);
        self.add(Mesh::sphere(0.4, 32, 16), metal, [-0.55, -0.2, -1.5]);
        self.add(Mesh::torus(0.3, 0.1, 24, 12), Material::colored(Vec3::new(0.1, 0.3, 0.8)), [0.1, 0.55, -1.6]);
        let cube = self.add(Mesh::cube(0.5), Material::colored(Vec3::new(0.7, 0.1, 0.1)), [0.55, -0.3, -1.6]);
        self.place(cube).rotation = Quat::from_euler(glam::EulerRot::YXZ, 0.5, 0.2, 0.15);
        cube
    }

    pub fn place(&mut self, entity: Entity) -> &mut Transform {
        self.scene.get_mut(entity).unwrap()
    }

    pub fn load(&mut self) {
        self.scene.update();
        self.renderer.load_all(&self.scene, &self.permit).unwrap();
    }

    /// The next frame, with whatever is on the GPU by now.
    pub fn encode(&mut self) -> Encoded {
        self.time.index += 1;
        self.time.game_time += self.time.delta;
        self.scene.update();
        self.renderer.encode(&self.scene, &self.time, &self.target, &self.views, self.pixels).unwrap()
    }

    pub fn show(&mut self, encoded: Encoded) -> Picture {
        self.renderer.submit(encoded, &self.views, &self.permit).unwrap();
        self.target.read_viewport(&self.gpu, self.pixels, &self.permit).unwrap()
    }

    pub fn frame(&mut self) -> Picture {
        let encoded = self.encode();
        self.show(encoded)
    }

    /// A frame with all of the scene in it.
    pub fn draw(&mut self) -> Picture {
        self.load();
        self.frame()
    }

    pub fn draw_frames(&mut self, count: usize) -> Picture {
        (0..count).map(|_| self.draw()).reduce(|_, last| last).unwrap()
    }

    /// Frames and uploads in turn, as a loop has them, until the picture `is_there`.
    pub fn run_until(&mut self, mut is_there: impl FnMut(&mut Self, &Picture) -> bool) -> Picture {
        let give_up = std::time::Instant::now() + std::time::Duration::from_secs(120);
        loop {
            let picture = self.frame();
            if is_there(self, &picture) {
                return picture;
            }
            assert!(std::time::Instant::now() < give_up, "it never came");
            self.renderer.upload(Span::from_millis(1), &self.permit).unwrap();
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }

    /// The target's depth: the left eye's rows, then the right one's. Its side has to be a multiple of 64.
    pub fn depths(&self) -> Vec<f32> {
        let bytes = self.texels(self.target.depth.as_ref().unwrap().texture());
        bytes.as_chunks().0.iter().map(|depth| f32::from_ne_bytes(*depth)).collect()
    }

    /// The bytes of a square texture's layers.
    pub fn texels(&self, texture: &wgpu::Texture) -> Vec<u8> {
        texels::read(&self.gpu, &self.permit, texture)
    }

    /// The names of the passes of a new frame.
    pub fn passes(&mut self) -> Vec<&'static str> {
        self.draw();
        let report = std::iter::from_fn(|| self.renderer.poll()).last().unwrap();
        report.passes.iter().map(|&(name, _)| name).collect()
    }
}

pub fn card(width: f32, height: f32) -> Mesh {
    let uvs = vec![Vec2::ZERO, Vec2::Y, Vec2::X, Vec2::ONE];
    let positions = uvs.iter().map(|uv| Vec3::new((uv.x - 0.5) * width, (0.5 - uv.y) * height, 0.0)).collect();
    let (indices, normals) = (vec![0, 1, 2, 2, 1, 3], vec![Vec3::Z; 4]);
    Mesh::new(steadyframe_scene::MeshData { positions, normals, indices, uvs: [uvs, Vec::new()], ..Default::default() })
        .unwrap()
}

pub fn pixels(picture: &Picture) -> impl Iterator<Item = [u8; 4]> {
    picture.rgba.as_chunks().0.iter().copied()
}

pub fn count(picture: &Picture, matches: impl Fn([u8; 4]) -> bool) -> usize {
    pixels(picture).filter(|&pixel| matches(pixel)).count()
}

/// The pixels in which any channel differs by more than `steps`.
pub fn differing(a: &Picture, b: &Picture, steps: u8) -> usize {
    assert_eq!((a.width, a.height), (b.width, b.height));
    pixels(a).zip(pixels(b)).filter(|(a, b)| a.iter().zip(b).any(|(a, &b)| a.abs_diff(b) > steps)).count()
}

/// FLIP's mean error, from 0 to 1, at a headset's 20 pixels a degree.
pub fn flip(reference: &Picture, picture: &Picture) -> f32 {
    let errors = flip_errors(reference, picture);
    errors.iter().sum::<f32>() / errors.len() as f32
}

/// The root of its mean square, in which wrong edges outweigh a step of rounding on wide flat areas.
pub fn flip_rms(reference: &Picture, picture: &Picture) -> f32 {
    let errors = flip_errors(reference, picture);
    (errors.iter().map(|error| error * error).sum::<f32>() / errors.len() as f32).sqrt()
}

fn flip_errors(reference: &Picture, picture: &Picture) -> Vec<f32> {
    let [reference, picture] = [reference, picture].map(|picture| {
        let rgb: Vec<u8> = pixels(picture).flat_map(|[r, g, b, _]| [r, g, b]).collect();
        nv_flip::FlipImageRgb8::with_data(picture.width, picture.height, &rgb)
    });
    nv_flip::flip(reference, picture, 20.0).to_vec()
}

pub fn linear(byte: u8) -> f32 {
    let value = f32::from(byte) / 255.0;
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Writes the picture where a person can look at it, and says where.
pub fn save(name: &str, picture: &Picture) -> String {
    let path = format!("{}/{name}.png", env!("CARGO_TARGET_TMPDIR"));
    image::save_buffer(&path, &picture.rgba, picture.width, picture.height, image::ColorType::Rgba8).unwrap();
    path
}

#[track_caller]
pub fn assert_near(pixel: [u8; 4], expected: [u8; 4], steps: u8) {
    assert!(pixel.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= steps), "{pixel:?} is not {expected:?}");
}
