// The light loop and the sun's shadows, and the look that light is shown with.

#define_import_path steadyframe::lighting
#import steadyframe::brdf::{Shading, environment_light, is_lit_from, reflectance}
#import steadyframe::camera::{Cascade, frame}

@group(2) @binding(0) var shadow_map: texture_depth_2d_array;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;

fn shadow_tap(at: vec3f, cascade: u32, texels: vec2f) -> f32 {
    return textureSampleCompareLevel(shadow_map, shadow_sampler, at.xy + texels * frame.shadow_texel, cascade, at.z);
}

// Percentage-closer filtering: a square of bilinear comparisons, a texel apart.
fn filtered_shadow(at: vec3f, cascade: u32) -> f32 {
    let side = frame.shadow_filter;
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

fn sun_share(world: vec3f, normal: vec3f) -> f32 {
    var cascade = 0u;
    var at = in_cascade(frame.cascades[0], world, normal);
    if frame.cascade_count > 1u && reach(at) > 0.46 {
        cascade = 1u;
        at = in_cascade(frame.cascades[1], world, normal);
    }
    // Shadows fade out from 0.46 to the edge.
    return max(filtered_shadow(at, cascade), saturate(reach(at) * 25.0 - 11.5));
}

// The falloffs are those of KHR_lights_punctual.
fn punctual_light(shading: Shading, world: vec3f) -> vec3f {
    var sum = vec3f();
    for (var index = 0u; index < frame.light_count; index++) {
        let light = frame.lights[index];
        let offset = light.position - world * light.is_local;
        let distance2 = max(dot(offset, offset), 1e-4);
        let to_light = offset * inverseSqrt(distance2);
        let ranged = distance2 * light.inverse_range_squared;
        let cone = saturate(dot(vec2f(-dot(light.direction, to_light), 1.0), light.cone_scale_and_offset));
        let arriving = saturate(1.0 - ranged * ranged) * cone * cone / distance2;
        if arriving > 0.0 {
            sum += reflectance(shading, to_light) * light.color * arriving;
        }
    }
    return sum;
}

// All the light that the surface reflects towards the eye. `pixel` is the fragment's position, in `views[view]`.
fn incoming_light(shading: Shading, world: vec3f, vertex_normal: vec3f, pixel: vec4f, view: u32) -> vec3f {
    var light = environment_light(shading) * shading.surface.occlusion;
#ifdef SUN
    if is_lit_from(shading, frame.to_sun) {
        light += reflectance(shading, frame.to_sun) * frame.sun_color * sun_share(world, vertex_normal);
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
    return color;
}
