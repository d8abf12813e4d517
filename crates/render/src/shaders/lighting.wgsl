// The light that a surface sends to the eye, and the look that it is shown with.

#define_import_path steadyframe::lighting
#import steadyframe::camera::{Cascade, EnvironmentUse, frame}

@group(2) @binding(0) var shadow_map: texture_depth_2d_array;
@group(2) @binding(1) var shadow_sampler: sampler_comparison;
@group(2) @binding(2) var environment_map: texture_cube<f32>;
@group(2) @binding(3) var fading_environment_map: texture_cube<f32>;
@group(2) @binding(4) var environment_sampler: sampler;

const PI = 3.14159265;
// glTF's reflectance of a dielectric, head on.
const DIELECTRIC = 0.04;

struct Surface {
    color: vec3f,
    metallic: f32,
    normal: vec3f,
    roughness: f32,
    to_eye: vec3f,
    // GGX's alpha: the square of the roughness.
    alpha: f32,
}

fn irradiance(n: vec3f) -> vec3f {
    let along_x = frame.irradiance[1].rgb + frame.irradiance[4].rgb * n.x + frame.irradiance[6].rgb * n.y
        + frame.irradiance[7].rgb * n.z;
    let along_y = frame.irradiance[2].rgb + frame.irradiance[8].rgb * n.z;
    let along_z = frame.irradiance[3].rgb + frame.irradiance[5].rgb * n.z;
    return max(frame.irradiance[0].rgb + along_x * n.x + along_y * n.y + along_z * n.z, vec3f());
}

fn radiance(map: texture_cube<f32>, how: EnvironmentUse, d: vec3f, blur: f32) -> vec3f {
    let turn = how.rotation;
    let turned = vec3f(turn.x * d.x - turn.y * d.z, d.y, turn.y * d.x + turn.x * d.z);
    return textureSampleLevel(map, environment_sampler, turned, blur * how.last_level).rgb * how.weight;
}

fn environment_light(surface: Surface) -> vec3f {
    let cosine = dot(surface.normal, surface.to_eye);
    let mirrored = 2.0 * cosine * surface.normal - surface.to_eye;
    // A rough lobe leans towards the normal.
    let direction = mix(mirrored, surface.normal, surface.alpha * surface.alpha);
    let blur = surface.roughness * (2.0 - surface.roughness);
    var reflected = radiance(environment_map, frame.environment, direction, blur);
    if frame.fading_environment.weight > 0.0 {
        reflected += radiance(fading_environment_map, frame.fading_environment, direction, blur);
    }

    // Karis's fit to the split sum's scale and bias, in place of a table and its fetch.
    let fit = surface.roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * saturate(cosine))) * fit.x + fit.y;
    let scale = fit.z - 1.04 * grazing;
    let bias = fit.w + 1.04 * grazing;
    let coat = saturate(DIELECTRIC * scale + bias);
    // The second factor gives back what a rough metal scatters more than once.
    let metal = (surface.color * scale + bias) * (1.0 + surface.color * (1.0 / (scale + bias) - 1.0));
    let diffuse = surface.color * ((1.0 - surface.metallic) * (1.0 - coat));
    return reflected * mix(vec3f(coat), metal, surface.metallic) + irradiance(surface.normal) * diffuse;
}

// The share of a light's irradiance that leaves towards the eye: GGX, Hammon's visibility and Schlick's Fresnel.
fn reflectance(surface: Surface, to_light: vec3f) -> vec3f {
    let n_l = saturate(dot(surface.normal, to_light));
    let n_v = max(dot(surface.normal, surface.to_eye), 1e-3);
    let halfway = normalize(to_light + surface.to_eye);
    let n_h = saturate(dot(surface.normal, halfway));
    let alpha2 = surface.alpha * surface.alpha;
    let spread = (1.0 - n_h * n_h) + n_h * n_h * alpha2;
    let lobe = 0.5 * alpha2 / (spread * spread * mix(2.0 * n_l * n_v, n_l + n_v, surface.alpha));
    let edge = 1.0 - saturate(dot(halfway, to_light));
    let edge5 = edge * edge * edge * edge * edge;
    let fresnel = mix(mix(vec3f(DIELECTRIC), surface.color, surface.metallic), vec3f(1.0), edge5);
    let diffuse = (1.0 - surface.metallic) * (1.0 - DIELECTRIC) * (1.0 - edge5);
    return (fresnel * lobe + surface.color * diffuse) * (n_l / PI);
}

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
fn punctual_light(surface: Surface, world: vec3f) -> vec3f {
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
            sum += reflectance(surface, to_light) * light.color * arriving;
        }
    }
    return sum;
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
