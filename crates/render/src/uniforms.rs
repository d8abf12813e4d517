//! The camera buffer, as `shaders/camera.wgsl` lays it out.

use bytemuck::{Pod, Zeroable};
use glam::{Mat4, Vec2, Vec3, Vec4};

/// The first of the inset's two views. The whole picture's two come before them.
pub const INSET_VIEWS: usize = 2;
pub const CASCADE_VIEWS: usize = 4;
pub const PICK_VIEW: usize = 6;
/// The lights that the camera buffer holds, for shaders that loop over all. They serve until clustering is ready.
pub const UNCLUSTERED_LIGHTS: usize = 32;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct ViewUniform {
    pub clip_from_world: Mat4,
    pub previous_pixel_from_world: Mat4,
    pub position: Vec3,
    pub eye: f32,
    pub rect: Vec4,
    pub previous_rect: Vec4,
    pub area: Vec4,
    pub clip_from_tangent: Vec4,
    pub hole: Vec4,
    pub jitter: Vec4,
    pub ray_from_pixel: [Vec4; 3],
    pub previous_scale: Vec2,
    /// Up to a multiple of 256 bytes, the alignment that a dynamic offset may need.
    padding: [Vec2; 27],
}

/// The dynamic offset that puts a view first in the shaders' `views`.
pub fn view_offset(view: usize) -> [u32; 1] {
    [(view * size_of::<ViewUniform>()) as u32]
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct CascadeUniform {
    pub map_from_world: [Vec4; 3],
    pub normal_offset: f32,
    padding: Vec3,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct EnvironmentUniform {
    pub rotation: Vec2,
    pub weight: f32,
    pub last_level: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct SkyUniform {
    pub weights: [f32; 2],
    pub turn_since_last_frame: Vec2,
    pub blur: f32,
    padding: Vec3,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct EffectsUniform {
    pub grid_color: Vec4,
    pub grid_height: f32,
    pub grid_spacing: f32,
    pub grid_distance: f32,
    pub floor_height: f32,
    pub floor_opacity: f32,
    pub bloom_intensity: f32,
    pub bloom_threshold: f32,
    pub occlusion_radius: f32,
    pub occlusion_size: Vec2,
    pub occlusion_strength: f32,
    pub padding: f32,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct LightUniform {
    pub position: Vec3,
    pub inverse_range_squared: f32,
    pub color: Vec3,
    pub is_local: f32,
    pub direction: Vec3,
    pub bounds_offset: f32,
    pub cone_scale_and_offset: Vec2,
    pub bounds_radius: f32,
    pub padding: f32,
}

/// The most times that a frame copies the scene, and so the layers of refracting glass that show each other. Each costs
/// a pass and a copy of its bounds.
pub const MAX_GLASS_COPIES: usize = 3;

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct BehindUniform {
    pub bounds: [[Vec4; 2]; MAX_GLASS_COPIES],
    pub picture: Vec2,
    pub extent: Vec2,
    pub last_level: f32,
    padding: Vec3,
}

#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct FrameUniform {
    pub views: [ViewUniform; 7],
    pub cascades: [CascadeUniform; 2],
    pub irradiance: [Vec4; 9],
    pub background: Vec4,
    pub glass: BehindUniform,
    pub texel: Vec2,
    pub picture: Vec2,
    pub time: f32,
    pub previous_time: f32,
    pub number: u32,
    time_padding: u32,
    pub environment: EnvironmentUniform,
    pub fading_environment: EnvironmentUniform,
    pub sky: SkyUniform,
    pub effects: EffectsUniform,
    pub to_sun: Vec3,
    pub shadow_texel: f32,
    pub sun_color: Vec3,
    pub light_count: u32,
    pub gain: Vec3,
    pub contrast: f32,
    pub saturation: f32,
    pub current_poses: u32,
    pub shadow_filter: u32,
    pub detail_scale: f32,
    pub least_alpha: f32,
    pub taa_weight: f32,
    pub feather: f32,
    pub added_load: u32,
    pub instance_count: u32,
    pub batch_count: u32,
    pub previous_poses: u32,
    pub eyes: u32,
    pub regions: u32,
    pub cascade_count: u32,
    pub picks: u32,
    pub occludes: u32,
    pub pyramid_tiles: [u32; 2],
    pub pyramid_stride: u32,
    pub samples: u32,
    pub draws_directly: u32,
    pub keeps_hole: u32,
    padding: [u32; 2],
    pub lights: [LightUniform; UNCLUSTERED_LIGHTS],
}

pub const FRAME_BYTES: u64 = size_of::<FrameUniform>() as u64;
