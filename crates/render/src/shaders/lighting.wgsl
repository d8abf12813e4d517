// The light loop and the sun's shadows, and the look that light is shown with.

#define_import_path steadyframe::lighting
#import steadyframe::brdf::{Shading, environment_light, is_lit_from, reflectance}
#import steadyframe::camera::{Cascade, Light, frame, views}
#import steadyframe::cluster_grid::{CLUSTERS, cluster_at}
#import steadyframe::environment::environment_sampler
#import steadyframe::hdr::into_picture

@group(2) @binding(0) var shadow_map: texture_depth_2d_array;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;
@group(2) @binding(6) var<storage> lights: array<Light>;
@group(2) @binding(7) var<storage> clusters: array<u32>;
// For each eye, the share of ambient light that is left, and the depth that it is for.
@group(2) @binding(8) var ambient_occlusion: texture_2d_array<f32>;

fn shadow_tap(at: vec3f, cascade: u32, texels: vec2f) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy + texels * frame.shadow_texel, cascade, at.z);
}

// Percentage-closer filtering: a square of bilinear comparisons, a texel apart.
fn filtered_shadow(at: vec3f, cascade: u32) -> f32 {
#ifdef SIMPLE_SHADOWS
    let side = 2u;
#else
    let side = frame.shadow_filter;
#endif
    // The default is unrolled, so that its taps are fetched together.
    if side == 2u {
        return 0.25 * (shadow_tap(at, cascade, vec2f(-0.5, -0.5)) + shadow_tap(at, cascade, vec2f(0.5, -0.5))
            + shadow_tap(at, cascade, vec2f(-0.5, 0.5)) + shadow_tap(at, cascade, vec2f(0.5, 0.5)));
    }
    var sum = 0.0;
    for (var tap = 0u; tap < side * side; tap++) {
        sum += shadow_tap(at, cascade, vec2f(vec2u(tap % side, tap / side)) - 0.5 * f32(side - 1u));
    }
    return sum / f32(side * side);
}

fn in_cascade(cascade: Cascade, world: vec3f, normal: vec3f) -> vec3f {
    return vec4f(world + normal * cascade.normal_offset, 1.0) * cascade.map_from_world;
}

// From 0 at a cascade's centre to 0.5 at its sides and its far end.
fn reach(at: vec3f) -> f32 {
    return max(max(abs(at.x - 0.5), abs(at.y - 0.5)), abs(at.z - 0.5));
}

// The share of the sun's light that arrives.
fn sun_share(world: vec3f, normal: vec3f) -> f32 {
    var cascade = 0u;
    var at = in_cascade(frame.cascades[0], world, normal);
    var finer = 0.0;
    var coarser_weight = 1.0;
#ifndef SIMPLE_SHADOWS
    if frame.cascade_count > 1u && reach(at) > 0.38 {
        // The second cascade fades in from 0.38 to 0.48.
        coarser_weight = saturate(reach(at) * 10.0 - 3.8);
        if coarser_weight < 1.0 {
            finer = filtered_shadow(at, 0u);
        }
        cascade = 1u;
        at = in_cascade(frame.cascades[1], world, normal);
    }
#endif
    // Shadows fade out from 0.46 to the edge.
    return mix(finer, max(filtered_shadow(at, cascade), saturate(reach(at) * 25.0 - 11.5)), coarser_weight);
}

// Bilateral upsampling: of the four nearest texels, those count that lie on the fragment's own surface.
// `facing` is the cosine between its normal and the eye.
fn ambient_share(pixel: vec4f, view: u32, facing: f32) -> f32 {
    let uv = views[view].area.xy + (pixel.xy - views[view].rect.xy) / views[view].rect.zw * views[view].area.zw;
    let size = frame.effects.occlusion_size;
    let texel = clamp(uv * size - 0.5, vec2f(), max(size - 1.001, vec2f()));
    let corner = (floor(texel) + 1.0) / vec2f(textureDimensions(ambient_occlusion));
    let shares = textureGather(0, ambient_occlusion, environment_sampler, corner, u32(views[view].eye));
    let depths = textureGather(1, ambient_occlusion, environment_sampler, corner, u32(views[view].eye));
    let depth = views[view].clip_from_world[3].z / max(pixel.z, 1e-12);
    let f = fract(texel);
    let bilinear = vec4f(1.0 - f.x, f.x, f.x, 1.0 - f.x) * vec4f(f.y, f.y, 1.0 - f.y, 1.0 - f.y);
    // A slanted surface's own depth changes from texel to texel.
    let slant = 2.0 / (frame.views[0].clip_from_tangent.y * size.y * max(facing, 0.1));
    let weights = (bilinear + 0.01) * saturate(2.0 - abs(depths / depth - 1.0) / (0.01 + slant));
    // A surface that none lies on is not darkened.
    return (dot(weights, shares) + 1e-4) / (dot(weights, vec4f(1.0)) + 1e-4);
}

// The falloffs are those of KHR_lights_punctual.
fn light_from(light: Light, shading: Shading, world: vec3f) -> vec3f {
    let offset = light.position - world * light.is_local;
    let distance2 = max(dot(offset, offset), 1e-4);
    let to_light = offset * inverseSqrt(distance2);
    let ranged = distance2 * light.inverse_range_squared;
    let cone = saturate(dot(vec2f(-dot(light.direction, to_light), 1.0), light.cone_scale_and_offset));
    let arriving = saturate(1.0 - ranged * ranged) * cone * cone / distance2;
    if arriving > 0.0 {
        return reflectance(shading, to_light) * light.color * arriving;
    }
    return vec3f();
}

fn punctual_light(shading: Shading, world: vec3f) -> vec3f {
    var sum = vec3f();
#ifdef CLUSTERED
    let cluster = cluster_at(world);
    // With no lights, no pass has filled the clusters.
    for (var words = select(0u, clusters[cluster], frame.light_count > 0u); words != 0u; words &= words - 1u) {
        let word = firstTrailingBit(words);
        for (var bits = clusters[(word + 1u) * CLUSTERS + cluster]; bits != 0u; bits &= bits - 1u) {
            sum += light_from(lights[word * 32u + firstTrailingBit(bits)], shading, world);
        }
    }
#else
    for (var index = 0u; index < frame.light_count; index++) {
        sum += light_from(frame.lights[index], shading, world);
    }
#endif
    return sum;
}

// All the light that the surface reflects towards the eye. `pixel` is the fragment's position, in `views[view]`.
fn incoming_light(shading: Shading, world: vec3f, vertex_normal: vec3f, pixel: vec4f, view: u32) -> vec3f {
    var occlusion = shading.surface.occlusion;
#ifdef AMBIENT_OCCLUSION
#ifndef BLEND
#ifndef TRANSMISSION
    // A material's map often holds the same creases.
    occlusion = min(occlusion, ambient_share(pixel, view, dot(vertex_normal, shading.to_eye)));
#endif
#endif
#endif
    var light = environment_light(shading) * occlusion;
#ifdef SUN
    if is_lit_from(shading, frame.to_sun) {
        var arriving = frame.sun_color;
#ifndef UNSHADOWED
        var sunny_side = vertex_normal;
#ifdef DIFFUSE_TRANSMISSION
        // Lit from behind, it would otherwise be moved into its own shadow.
        sunny_side = faceForward(vertex_normal, -frame.to_sun, vertex_normal);
#endif
        arriving *= sun_share(world, sunny_side);
#endif
        light += reflectance(shading, frame.to_sun) * arriving;
    }
#endif
#ifdef LIGHTS
    light += punctual_light(shading, world);
#endif
    return light;
}

fn look(light: vec3f) -> vec3f {
    var color = light * frame.gain;
    if frame.saturation != 1.0 || frame.contrast != 1.0 {
        let grey = dot(color, vec3f(0.2126, 0.7152, 0.0722));
        color = 0.18 * pow(max(mix(vec3f(grey), color, frame.saturation), vec3f(1e-6)) / 0.18, vec3f(frame.contrast));
    }
    let graded = color;
#ifdef NEUTRAL
    // The curve of the Khronos PBR Neutral specification.
    let toe = min(min(min(color.r, color.g), color.b), 0.08);
    color -= toe - 6.25 * toe * toe;
    let peak = max(max(max(color.r, color.g), color.b), 0.76);
    let shown = 1.0 - 0.0576 / (peak - 0.52);
    color = mix(vec3f(shown), color * (shown / peak), 1.0 / (0.15 * (peak - shown) + 1.0));
#endif
#ifdef FILMIC
    // Narkowicz's fit to ACES.
    color *= 0.6;
    color = saturate(color * (2.51 * color + 0.03) / (color * (2.43 * color + 0.59) + 0.14));
#endif
#ifdef BLOOM
    color = into_picture(color, graded);
#endif
    return color;
}

// From linear sRGB. The matrix is `P3_FROM_SRGB`, which the background goes through.
fn in_target_primaries(color: vec4f) -> vec4f {
#ifdef DISPLAY_P3
    return vec4f(mat3x3f(0.82246, 0.03319, 0.01708, 0.17754, 0.96681, 0.07240, 0.0, 0.0, 0.91052) * color.rgb, color.a);
#else
    return color;
#endif
}
