//! An environment, prefiltered: a cube whose levels grow rougher, and its irradiance as a quadratic in the normal.

use std::f32::consts::PI;

use glam::{Mat3, Vec2, Vec3, Vec4};
use half::f16;
use steadyframe_core::Span;
use steadyframe_scene::{Environment, WeakAsset};
use wgpu::{BindingResource, TextureUsages, TextureViewDimension};

use super::loader::{Level, Upload};
use super::panorama::Panorama;
use crate::layouts::Layouts;
use crate::make;

const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// A face of 256 holds all of a 1K panorama, and more shows only in a flat mirror. Under 64 there are too few levels
/// to tell roughnesses apart.
const FACE_SIDES: (u32, u32) = (64, 256);
/// The side of the roughest level. A smaller one shows its texels on a matt metal.
const ROUGHEST_SIDE: u32 = 4;
/// For each texel, as in the shader. Fewer leave a sun as a ring of spots; more only take longer.
const SAMPLES: u32 = 128;
/// What a sample costs on a GPU of a headset's class, in nanoseconds. Lower lets the prefilter overrun its budget.
const SAMPLE_NANOS: f64 = 0.25;
/// The width of the level that the irradiance is summed over. A narrower one misplaces a sun by more than 1.4°.
const IRRADIANCE_WIDTH: u32 = 128;

pub struct GpuEnvironment {
    pub cube: wgpu::TextureView,
    pub last_level: u32,
    /// What the cube's values are multiplied by. It is over 1 where a sun is too bright for half floats.
    pub gain: f32,
    pub irradiance: Irradiance,
}

/// The radiance that a white matt surface reflects, in each channel, as `constant + linear·n + n·(quadratic n)`.
/// That is three bands of spherical harmonics, in a form that turns with a plain matrix.
#[derive(Clone, Copy)]
pub struct Irradiance([(f32, Vec3, Mat3); 3]);

impl Irradiance {
    fn of(panorama: &Panorama) -> Self {
        let mut sums = [(0.0, Vec3::ZERO, Mat3::ZERO); 3];
        let mut area = 0.0;
        let size = Vec2::new(panorama.width as f32, panorama.height() as f32);
        for (index, pixel) in (0..).zip(&panorama.pixels) {
            let uv = (Vec2::new((index % panorama.width) as f32, (index / panorama.width) as f32) + 0.5) / size;
            let (d, weight) = (Environment::direction(uv), (uv.y * PI).sin());
            area += weight;
            for ((constant, linear, quadratic), light) in sums.iter_mut().zip((*pixel * weight).to_array()) {
                *constant += light;
                *linear += d * light;
                *quadratic += Mat3::from_cols(d * d.x, d * d.y, d * d.z) * light;
            }
        }
        // The clamped cosine over π, to second order, is (3/8 + 2c + 15c²/8) / 4π.
        Self(sums.map(|(constant, linear, quadratic)| {
            (constant * 0.375 / area, linear * 2.0 / area, quadratic * (1.875 / area))
        }))
    }

    /// The factors of 1, x, y, z, x², z², xy, xz and yz, after a turn about +Y. y² is 1 − x² − z².
    pub fn factors(&self, rotation: f32) -> [Vec4; 9] {
        let turn = Mat3::from_rotation_y(rotation);
        let [red, green, blue] = self.0.map(|(constant, linear, quadratic)| {
            let (l, Mat3 { x_axis: x, y_axis: y, z_axis: z }) = (turn * linear, turn * quadratic * turn.transpose());
            [constant + y.y, l.x, l.y, l.z, x.x - y.y, z.z - y.y, 2.0 * x.y, 2.0 * x.z, 2.0 * y.z]
        });
        std::array::from_fn(|index| Vec4::new(red[index], green[index], blue[index], 0.0))
    }
}

fn face_side(map: &Environment) -> u32 {
    (map.width() / 4).next_power_of_two().clamp(FACE_SIDES.0, FACE_SIDES.1)
}

/// The bytes that preparing it writes: a panorama of eight faces' area and a cube of six, each with its levels.
pub fn size(map: &Environment) -> u64 {
    u64::from(face_side(map).pow(2)) * (8 + 6) * 8 * 4 / 3
}

pub struct Prefilter {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
}

impl Prefilter {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("../shaders/prefilter.wgsl"));
        let (layout, targets) = (make::pipeline_layout(device, &[Some(&layouts.picture)]), [Some(FORMAT.into())]);
        let mut pipeline = make::pipeline("prefilter", &layout, &module);
        pipeline.fragment = make::fragment(&module, "fragment", &targets);
        let sampler = wgpu::SamplerDescriptor { address_mode_u: wgpu::AddressMode::Repeat, ..make::linear_sampler() };
        Self { pipeline: device.create_render_pipeline(&pipeline), sampler: device.create_sampler(&sampler) }
    }

    /// One slice for each face of each level.
    pub fn run(&self, upload: &Upload<'_>, layouts: &Layouts, map: &WeakAsset<Environment>) -> Option<GpuEnvironment> {
        let largest = map.upgrade().map(|map| Panorama::of(&map, face_side(&map) * 4));
        let panoramas: Vec<_> = std::iter::successors(largest, Panorama::halved).collect();
        let side = panoramas.first()?.width / 4;
        let irradiance = Irradiance::of(panoramas.iter().find(|level| level.width <= IRRADIANCE_WIDTH)?);
        let gain = panoramas.first()?.gain();
        let half_floats = |pixel: Vec3| pixel.extend(1.0).to_array().map(f16::from_f32);
        let halves: Vec<_> = panoramas.iter().map(|level| level.texels(gain, half_floats)).collect();
        let levels: Vec<_> = (panoramas.iter().zip(&halves))
            .map(|(level, halves)| Level { size: [level.width, level.height()], bytes: bytemuck::cast_slice(halves) })
            .collect();
        let panorama = upload.texture(FORMAT, &levels)?;
        let inputs = [BindingResource::TextureView(&panorama), BindingResource::Sampler(&self.sampler)];
        let inputs = make::group(upload.device, &layouts.picture, inputs);

        let last_level = (side / ROUGHEST_SIDE).ilog2();
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let cube = upload.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: last_level + 1,
            ..make::texture("environment", [side, side], 6, FORMAT, usage)
        });
        for (level, face) in (0..=last_level).flat_map(|level| (0..6).map(move |face| (level, face))) {
            let view = make::level_view(&cube, face, level);
            // A small face takes as long as one that fills the GPU's lanes.
            let texels = (side >> level).pow(2);
            let samples = texels.max(4096) * if level == 0 { 1 } else { SAMPLES };
            upload.slice(texels as usize * 8, Span::from_nanos_f64(f64::from(samples) * SAMPLE_NANOS), |encoder| {
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    label: Some("prefilter"),
                    color_attachments: &[Some(make::color_attachment(&view, make::CLEAR))],
                    ..Default::default()
                });
                pass.set_pipeline(&self.pipeline);
                pass.set_bind_group(0, &inputs, &[]);
                let job = face | level << 4 | last_level << 8;
                pass.draw(0..3, job..job + 1);
            })?;
        }
        Some(GpuEnvironment { cube: make::view_as(&cube, TextureViewDimension::Cube), last_level, gain, irradiance })
    }
}
