// The one camera buffer, which is written after the frame is encoded. `uniforms.rs` has the same layout.
// Padding is spelt out, because an import does not keep `@size` and `@align`.

#define_import_path steadyframe::camera

struct View {
    clip_from_world: mat4x4f,
    // To the pixel of this frame's textures at which the last frame's camera would see a point.
    previous_pixel_from_world: mat4x4f,
    position: vec3f,
    eye: f32,
    // Origin and size in the frame's textures, in pixels.
    rect: vec4f,
    previous_rect: vec4f,
    // Origin and size of what it covers of the eye's picture, from 0 to 1.
    area: vec4f,
    // Scale and offset from the plane z = -1 to clip space.
    clip_from_tangent: vec4f,
    // Opposite corners, in clip space, of the part that a sharper view draws.
    hole: vec4f,
    // TAA's offset in clip space, in x and y.
    jitter: vec4f,
    // From a pixel in the frame's textures to its ray, which ends one metre in front of the eye.
    ray_from_pixel: mat3x3f,
    // The size of `previous_rect` over that of `rect`.
    previous_scale: vec2f,
    padding: array<vec4f, 13>,
}

struct Cascade {
    map_from_world: mat3x4f,
    normal_offset: f32,
}

struct EnvironmentUse {
    // Cosine and sine.
    rotation: vec2f,
    weight: f32,
    last_level: f32,
}

struct Sky {
    // Of the environment, and of the fading one.
    weights: vec2f,
    // Cosine and sine.
    turn_since_last_frame: vec2f,
    // The radians that a texel should span at least.
    blur: f32,
}

struct Effects {
    grid_color: vec4f,
    grid_height: f32,
    grid_spacing: f32,
    grid_distance: f32,
    floor_height: f32,
    floor_opacity: f32,
    bloom_intensity: f32,
    bloom_threshold: f32,
    occlusion_radius: f32,
    // The texels of the ambient occlusion's textures that this frame uses.
    occlusion_size: vec2f,
    occlusion_strength: f32,
}

struct Light {
    position: vec3f,
    inverse_range_squared: f32,
    color: vec3f,
    // 0 for a directional light.
    is_local: f32,
    direction: vec3f,
    // A sphere around all that it lights. Its centre is this far along the direction.
    bounds_offset: f32,
    cone_scale_and_offset: vec2f,
    bounds_radius: f32,
}

// The copy of what is behind glass. All is in pixels.
struct Behind {
    // Opposite corners of what each copy draws, for each eye. The first copy's are around all the others.
    bounds: array<vec4f, 6>,
    picture: vec2f,
    // The size of its texture.
    extent: vec2f,
    last_level: f32,
}

struct Frame {
    views: array<View, 7>,
    cascades: array<Cascade, 2>,
    irradiance: array<vec4f, 9>,
    background: vec4f,
    glass: Behind,
    // One over the size of the frame's textures.
    texel: vec2f,
    // One eye's size in pixels, at this frame's share of them.
    picture: vec2f,
    // Game time in seconds, for users' shaders: this frame's, and the last one's.
    time: f32,
    previous_time: f32,
    // Counts the submitted frames.
    number: u32,
    time_padding: u32,
    environment: EnvironmentUse,
    fading_environment: EnvironmentUse,
    sky: Sky,
    effects: Effects,
    to_sun: vec3f,
    shadow_texel: f32,
    sun_color: vec3f,
    light_count: u32,
    gain: vec3f,
    contrast: f32,
    saturation: f32,
    // Which of each pose's two copies is this frame's.
    current_poses: u32,
    // The shadow filter has this many taps on a side.
    shadow_filter: u32,
    // The distance from which an error of one metre in a level of detail is not seen.
    detail_scale: f32,
    // 1 for an opaque picture, 0 in passthrough, and -1 where only quad layers show through it.
    least_alpha: f32,
    taa_weight: f32,
    feather: f32,
    added_load: u32,
    instance_count: u32,
    batch_count: u32,
    previous_poses: u32,
    eyes: u32,
    regions: u32,
    cascade_count: u32,
    picks: u32,
    occludes: u32,
    pyramid_tiles: vec2u,
    pyramid_stride: u32,
    samples: u32,
    draws_directly: u32,
    // Whether the first list keeps what only the foveated inset shows, for the passes that draw an eye's whole view.
    keeps_hole: u32,
    lights: array<Light, 32>,
}

struct Factors {
    base_color: vec4f,
    emissive: vec3f,
    cutoff: f32,
    metallic: f32,
    roughness: f32,
    normal_scale: f32,
    occlusion_strength: f32,
}

// An instance. `mirror/records.rs` has the same layout. Record 0 is never drawn.
struct Record {
    center: vec3f,
    // Its index in `plain_factors`.
    factors: u32,
    extent: vec3f,
    traits: u32,
    // Where these start in `deforms`.
    joints: u32,
    morph_weights: u32,
    morph_targets: u32,
    // The low half counts its levels of detail. The high half is the level that the CPU chose, for direct draws.
    levels: u32,
    // For each level, finest first.
    batches: vec4u,
    errors: vec4f,
}

// `FARTHEST_DEPTH` in variant.rs.
const FARTHEST_DEPTH: f32 = 1e-8;
const INSET_VIEWS = 2u;
const CASCADE_VIEWS = 4u;
const PICK_VIEW = 6u;

@group(0) @binding(0) var<uniform> frame: Frame;
// A window on `frame.views`, from the first view that a pass draws.
@group(0) @binding(1) var<uniform> views: array<View, 3>;
// Each record's transform, and in `deforms` its joints and morph weights, all in two copies side by side: this frame's
// and the last one's. A matrix holds the rows of an affine transform, so `vec4f(point, 1.0) * pose` applies it.
@group(0) @binding(2) var<storage> poses: array<mat3x4f>;
@group(0) @binding(3) var<storage> records: array<Record>;
@group(0) @binding(4) var<storage> deforms: array<mat3x4f>;
@group(0) @binding(5) var<storage> plain_factors: array<Factors>;

struct VertexId {
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) instance: u32,
#ifdef MULTIVIEW
    @builtin(view_index) view: u32,
#endif
}

fn view_of(id: VertexId) -> u32 {
#ifdef MULTIVIEW
    return id.view;
#else
    return 0u;
#endif
}

fn project(id: VertexId, world: vec3f) -> vec4f {
    return views[view_of(id)].clip_from_world * vec4f(world, 1.0);
}

// For what is drawn `without_history`, in which nothing would average the jitter out.
fn project_unjittered(id: VertexId, world: vec3f) -> vec4f {
    let clip = project(id, world);
    return clip - views[view_of(id)].jitter * clip.w;
}

// The point that a fragment shows. This costs less than three more varyings, above all on small triangles.
fn world_at(position: vec4f, view: u32) -> vec3f {
#if HAS_INVERSE_W == true
    let distance = 1.0 / position.w;
#else
    let distance = views[view].clip_from_world[3].z / max(position.z, 1e-12);
#endif
    return views[view].position + views[view].ray_from_pixel * vec3f(position.xy, 1.0) * distance;
}

fn eye_position(id: VertexId) -> vec3f {
    return views[view_of(id)].position;
}
