//! Turns the latched poses into the views of the camera buffer.

use glam::{Mat3, Mat4, UVec2, UVec4, Vec2, Vec3, Vec4, Vec4Swizzles};
use steadyframe_core::View;

use crate::regions::{Regions, Tangents, clip_from_uv};
use crate::uniforms::{FrameUniform, INSET_VIEWS};

/// The share of a new frame in TAA's result. Higher flickers; lower ghosts, and stalls in an 8-bit history.
const LEAST_WEIGHT: f32 = 0.1;
/// The jitter's cycle. A longer one is smoother than ten frames of history can hold, and flickers more slowly.
const JITTER_FRAMES: u32 = 8;

/// The share of a pixel that the jitter covers, which is the width of TAA's filter. Wider, and still edges are softer
/// than a supersampled picture's; narrower, and their error against that picture grows.
const JITTER_SPREAD: f32 = 0.9;

/// What the next frame's TAA needs to know of the last one.
#[derive(Default)]
pub struct Camera {
    /// Each view without its jitter, and its place in the textures.
    previous: [(Mat4, Vec4); 4],
    /// The frames in the history.
    age: u32,
    /// Which of the two histories the next frame writes.
    pub history: usize,
}

impl Camera {
    pub fn forget(&mut self) {
        self.age = 0;
    }

    pub fn was_cut(&self) -> bool {
        self.age <= 1
    }

    /// `jitter` is how far the samples spread, in pixels.
    pub fn latch(&mut self, uniform: &mut FrameUniform, views: &[View], regions: &Regions, jitter: f32) {
        // The first frame stands alone, so it is sampled at the pixels' centres.
        let jitter = match self.age {
            0 => Vec2::ZERO,
            age => jitter * (Vec2::from([2, 3].map(|base| halton(1 + age % JITTER_FRAMES, base))) - 0.5),
        };
        for (region, (eye, view)) in
            (0..regions.count()).flat_map(|region| views.iter().enumerate().map(move |view| (region, view)))
        {
            let index = region * INSET_VIEWS + eye;
            let rect = UVec4::from(regions.rect(region)).as_vec4();
            let (origin, size) = regions.area(region, eye, view.fov);
            let crop = plane_map(size.recip(), -clip_from_uv(origin + size / 2.0) / size);
            let shake = plane_map(Vec2::ONE, 2.0 * jitter / rect.zw());
            let to_pixels = plane_map(rect.zw() * Vec2::new(0.5, -0.5), rect.xy() + rect.zw() / 2.0);
            let steady = crop * Mat4::from_cols_array_2d(&view.clip_from_world());
            let tangents = Tangents::of(view.fov);
            let from_tangent = shake * crop * plane_map(2.0 / tangents.size, -2.0 * tangents.center / tangents.size);
            let previous = std::mem::replace(&mut self.previous[index], (steady, rect));
            let (previous_clip, previous_rect) = if self.age == 0 { (steady, rect) } else { previous };

            let out = &mut uniform.views[index];
            out.clip_from_world = shake * steady;
            out.jitter = shake.w_axis.with_w(0.0);
            out.previous_pixel_from_world = to_pixels * shake * previous_clip;
            (out.position, out.eye) = (view.pose.position.into(), eye as f32);
            out.ray_from_pixel = ray_from_pixel(to_pixels * out.clip_from_world);
            (out.rect, out.previous_rect, out.previous_scale) = (rect, previous_rect, previous_rect.zw() / rect.zw());
            out.area = Vec4::new(origin.x, origin.y, size.x, size.y);
            let Mat4 { x_axis, y_axis, w_axis, .. } = from_tangent;
            out.clip_from_tangent = Vec4::new(x_axis.x, y_axis.y, w_axis.x, w_axis.y);
            out.hole = if region == 0 && regions.is_foveated() { regions.hole(eye, view.fov) } else { Vec4::ZERO };
        }
        uniform.texel = UVec2::from(regions.extent).as_vec2().recip();
        uniform.picture = UVec2::from(regions.picture).as_vec2();
        uniform.taa_weight = (1.0 / (self.age as f32 + 1.0)).max(LEAST_WEIGHT);
        self.age = self.age.wrapping_add(1);
        self.history ^= 1;
    }
}

/// MSAA's samples cover the pixel already, and the jitter only has to fill the gaps between them.
pub fn jitter_spread(samples: u32) -> f32 {
    (samples as f32).sqrt().recip().min(JITTER_SPREAD)
}

/// The point between the eyes.
pub fn head(views: &[View]) -> Vec3 {
    views.iter().map(|view| Vec3::from(view.pose.position)).sum::<Vec3>() / views.len().max(1) as f32
}

/// By columns.
fn ray_from_pixel(pixel_from_world: Mat4) -> [Vec4; 3] {
    let [x, y, z] = [0, 1, 2].map(|axis| pixel_from_world.col(axis).xyw());
    let rays = Mat3::from_cols(x, y, z).inverse();
    [0, 1, 2].map(|axis| rays.col(axis).extend(0.0))
}

/// Scales, then shifts, what x and y become after the division by w.
fn plane_map(scale: Vec2, shift: Vec2) -> Mat4 {
    Mat4::from_translation(shift.extend(0.0)) * Mat4::from_scale(scale.extend(1.0))
}

fn halton(index: u32, base: u32) -> f32 {
    if index == 0 { 0.0 } else { ((index % base) as f32 + halton(index / base, base)) / base as f32 }
}
