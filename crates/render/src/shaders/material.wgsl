// A material's values, and what the vertex stage hands to the fragment stage.

#define_import_path steadyframe::material
#import steadyframe::camera::{Factors, plain_factors}

struct UvMapping {
    matrix: vec4f,
    offset: vec2f,
    second_set: f32,
    // Of a map in a layer, two bits for each axis: 0 repeats, 1 mirrors and 2 clamps.
    wrap: u32,
}

// `assets/material_values.rs` has the same layout. A variant that reads less reads a prefix of it.
struct Material {
    factors: Factors,
    glow: vec4f,
#ifdef UV_MAPPING
    mappings: array<UvMapping, #{SLOT_COUNT}>,
#endif
#ifdef SPECULAR
    // Colour and factor.
    specular: vec4f,
    // Index of refraction, transmission and dispersion.
    optics: vec4f,
#endif
#ifdef VOLUME
    // The binary logarithm of what is left of light after a metre, and the thickness.
    volume: vec4f,
#endif
#ifdef CLEARCOAT
    // Factor, roughness and normal scale.
    clearcoat: vec4f,
#endif
#ifdef SHEEN
    // Colour and roughness.
    sheen: vec4f,
#endif
#ifdef IRIDESCENCE
    // Factor, index of refraction, and the least and the most thickness.
    iridescence: vec4f,
#endif
#ifdef ANISOTROPY
    // The rotation's cosine and sine, and the strength.
    anisotropy: vec4f,
#endif
#ifdef DIFFUSE_TRANSMISSION
    // Colour and factor.
    diffuse_transmission: vec4f,
#endif
#ifdef HEIGHT_MAP
    // Depth.
    height: vec4f,
#endif
}

// A material's maps take the slots in turn. Those past the tenth are layers of one texture.
@group(1) @binding(0) var<uniform> material: Material;
@group(1) @binding(1) var map_a: texture_2d<f32>;
@group(1) @binding(2) var sampler_a: sampler;
@group(1) @binding(3) var map_b: texture_2d<f32>;
@group(1) @binding(4) var sampler_b: sampler;
@group(1) @binding(5) var map_c: texture_2d<f32>;
@group(1) @binding(6) var sampler_c: sampler;
@group(1) @binding(7) var map_d: texture_2d<f32>;
@group(1) @binding(8) var sampler_d: sampler;
@group(1) @binding(9) var map_e: texture_2d<f32>;
@group(1) @binding(10) var sampler_e: sampler;
#ifdef WIDE
@group(1) @binding(11) var map_f: texture_2d<f32>;
@group(1) @binding(12) var sampler_f: sampler;
@group(1) @binding(13) var map_g: texture_2d<f32>;
@group(1) @binding(14) var sampler_g: sampler;
@group(1) @binding(15) var map_h: texture_2d<f32>;
@group(1) @binding(16) var sampler_h: sampler;
@group(1) @binding(17) var map_i: texture_2d<f32>;
@group(1) @binding(18) var sampler_i: sampler;
@group(1) @binding(19) var map_j: texture_2d<f32>;
@group(1) @binding(20) var sampler_j: sampler;
@group(1) @binding(21) var map_layers: texture_2d_array<f32>;
@group(1) @binding(22) var layer_sampler: sampler;
#endif

// Small triangles are bound by how much passes through here, so a variant carries only what it reads.
struct Varyings {
    @builtin(position) position: vec4f,
#ifdef LIT
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
#else ifdef USER_SHADER
    @location(0) world: vec3f,
    @location(1) normal: vec3f,
#endif
#ifdef USER_SHADER
    @location(12) local_position: vec3f,
    @location(13) extra: vec4f,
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
#ifdef SYNTHESIS
    @location(8) clip: vec4f,
    @location(9) previous_clip: vec4f,
#endif
#ifdef PICK
    @location(7) @interpolate(flat) instance: u32,
#else ifdef PLAIN
    @location(7) @interpolate(flat) factors: u32,
#endif
#ifdef READS_SCALE
    // Metres in one of the mesh's units.
    @location(14) @interpolate(flat) scale: f32,
#endif
}

fn factors_of(in: Varyings) -> Factors {
#ifdef PLAIN
    return plain_factors[in.factors];
#else
    return material.factors;
#endif
}

fn uv_of(in: Varyings, slot: u32) -> vec2f {
    var uv = vec2f();
#ifdef READS_UV0
    uv = in.first_uv;
#endif
#ifdef UV_MAPPING
    let mapping = material.mappings[slot];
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

#ifdef MAP_LAYERS
// The layers share a sampler that repeats, so the other ways to wrap are done here.
fn read_layer(slot: u32, uv: vec2f) -> vec4f {
    let wrap = (vec2u(material.mappings[slot].wrap) >> vec2u(0u, 2u)) & vec2u(3u);
    let folded = select(uv, 1.0 - abs(1.0 - 2.0 * fract(0.5 * uv)), wrap == vec2u(1u));
    let border = 0.5 / vec2f(textureDimensions(map_layers));
    let wrapped = select(clamp(folded, border, 1.0 - border), uv, wrap == vec2u(0u));
    return textureSample(map_layers, layer_sampler, wrapped, slot - 10u).rrrr;
}
#endif

// The slot is a constant in every call, so the driver keeps one case.
fn texel_at(slot: u32, uv: vec2f) -> vec4f {
    switch slot {
        case 0u: { return read_map(map_a, sampler_a, uv); }
        case 1u: { return read_map(map_b, sampler_b, uv); }
        case 2u: { return read_map(map_c, sampler_c, uv); }
        case 3u: { return read_map(map_d, sampler_d, uv); }
        case 4u: { return read_map(map_e, sampler_e, uv); }
#ifdef WIDE
        case 5u: { return read_map(map_f, sampler_f, uv); }
        case 6u: { return read_map(map_g, sampler_g, uv); }
        case 7u: { return read_map(map_h, sampler_h, uv); }
        case 8u: { return read_map(map_i, sampler_i, uv); }
        case 9u: { return read_map(map_j, sampler_j, uv); }
#endif
#ifdef MAP_LAYERS
        default: { return read_layer(slot, uv); }
#else
        default: { return vec4f(1.0); }
#endif
    }
}

fn texel(in: Varyings, slot: u32) -> vec4f {
    return texel_at(slot, uv_of(in, slot));
}

fn base_color(in: Varyings) -> vec4f {
    var color = factors_of(in).base_color;
#ifdef BASE_MAP
    color *= read_map(map_a, sampler_a, uv_of(in, 0u));
#endif
#ifdef READS_COLORS
    color *= in.color;
#endif
    return color;
}
