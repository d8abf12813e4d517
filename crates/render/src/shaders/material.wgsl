// A material's values, and what the vertex stage hands to the fragment stage.

#define_import_path steadyframe::material
#import steadyframe::camera::{Factors, plain_factors}

struct UvMapping {
    matrix: vec4f,
    offset: vec2f,
    second_set: f32,
}

struct Material {
    factors: Factors,
    mappings: array<UvMapping, 5>,
}

@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var base_map: texture_2d<f32>;
@group(1) @binding(2) var base_sampler: sampler;
@group(1) @binding(3) var rough_map: texture_2d<f32>;
@group(1) @binding(4) var rough_sampler: sampler;
@group(1) @binding(5) var normal_map: texture_2d<f32>;
@group(1) @binding(6) var normal_sampler: sampler;
@group(1) @binding(7) var occlusion_map: texture_2d<f32>;
@group(1) @binding(8) var occlusion_sampler: sampler;
@group(1) @binding(9) var emissive_map: texture_2d<f32>;
@group(1) @binding(10) var emissive_sampler: sampler;

// Small triangles are bound by how much passes through here, so a variant carries only what it reads.
struct Varyings {
    @builtin(position) position: vec4f,
#ifdef LIT
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
#endif
#ifdef READS_TANGENTS
    @location(2) tangent: vec4f,
#endif
#ifdef READS_UV0
    @location(3) first_uv: vec2f,
#endif
#ifdef READS_UV1
    @location(4) second_uv: vec2f,
#endif
#ifdef READS_COLORS
    @location(5) color: vec4f,
#endif
#ifdef MOTION
    @location(6) previous_pixel: vec3f,
#endif
#ifdef PICK
    @location(7) @interpolate(flat) instance: u32,
#else ifdef PLAIN
    @location(7) @interpolate(flat) factors: u32,
#endif
}

fn factors_of(in: Varyings) -> Factors {
#ifdef PLAIN
    return plain_factors[in.factors];
#else
    return material.factors;
#endif
}

fn uv_of(in: Varyings, map: u32) -> vec2f {
    var uv = vec2f();
#ifdef READS_UV0
    uv = in.first_uv;
#endif
#ifdef UV_MAPPING
    let mapping = material.mappings[map];
#ifdef READS_UV1
    uv = mix(uv, in.second_uv, mapping.second_set);
#endif
    uv = mapping.matrix.xy * uv.x + mapping.matrix.zw * uv.y + mapping.offset;
#endif
    return uv;
}

fn read_map(map: texture_2d<f32>, map_sampler: sampler, uv: vec2f) -> vec4f {
#ifdef JITTERED
    // TAA averages over a pixel once more. At 0 textures look soft under it, and from -1 fine ones shimmer.
    return textureSampleBias(map, map_sampler, uv, -0.5);
#else
    return textureSample(map, map_sampler, uv);
#endif
}

fn base_color(in: Varyings) -> vec4f {
    var color = factors_of(in).base_color;
#ifdef BASE_MAP
    color *= read_map(base_map, base_sampler, uv_of(in, 0u));
#endif
#ifdef READS_COLORS
    color *= in.color;
#endif
    return color;
}
