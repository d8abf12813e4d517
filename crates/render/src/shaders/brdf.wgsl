// glTF's BRDF: how a surface reflects one light, and the environment.

#define_import_path steadyframe::brdf
#import steadyframe::environment::{irradiance, radiance}

const PI = 3.14159265;
// glTF's reflectance of a dielectric, head on.
const DIELECTRIC = 0.04;
// Tokuyoshi and Kaplanyan's specular anti-aliasing: the variance of the pixel filter, and the most that it may add
// to alpha squared. Higher dulls curved metal; lower lets it sparkle.
const FILTER_VARIANCE = 0.3;
const MOST_WIDENING = 0.18;
// At a roughness of 0.045. Below it a light's highlight falls between pixels.
const LEAST_ALPHA_SQUARED = 4e-6;

// A material at one point. Colours are linear, and directions are in world space.
struct Surface {
    base_color: vec3f,
    alpha: f32,
    metallic: f32,
    roughness: f32,
    normal: vec3f,
    // The share of the environment's light that arrives.
    occlusion: f32,
    emissive: vec3f,
}

// A surface as one eye sees it, with all that does not depend on a light.
struct Shading {
    surface: Surface,
    to_eye: vec3f,
    // GGX's alpha: the square of the roughness.
    width: f32,
}

fn lobe_width(roughness: f32, normal: vec3f) -> f32 {
    let bend_x = dpdx(normal);
    let bend_y = dpdy(normal);
    let widening = min(FILTER_VARIANCE * (dot(bend_x, bend_x) + dot(bend_y, bend_y)), MOST_WIDENING);
    return sqrt(clamp(roughness * roughness * roughness * roughness + widening, LEAST_ALPHA_SQUARED, 1.0));
}

// It takes derivatives, so call it in uniform control flow.
fn prepare(surface: Surface, to_eye: vec3f) -> Shading {
    return Shading(surface, to_eye, lobe_width(surface.roughness, surface.normal));
}

fn environment_light(shading: Shading) -> vec3f {
    let surface = shading.surface;
    let cosine = dot(surface.normal, shading.to_eye);
    let mirrored = 2.0 * cosine * surface.normal - shading.to_eye;
    let roughness = sqrt(shading.width);
    // A rough lobe leans towards the normal.
    let reflected = radiance(mix(mirrored, surface.normal, shading.width * shading.width), roughness);

    // Karis's fit to the split sum's scale and bias, in place of a table and its fetch.
    let fit = roughness * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * saturate(cosine))) * fit.x + fit.y;
    let scale = fit.z - 1.04 * grazing;
    let bias = fit.w + 1.04 * grazing;
    let coat = saturate(DIELECTRIC * scale + bias);
    // The second factor gives back what a rough metal scatters more than once.
    let metal = (surface.base_color * scale + bias) * (1.0 + surface.base_color * (1.0 / (scale + bias) - 1.0));
    let diffuse = surface.base_color * ((1.0 - surface.metallic) * (1.0 - coat));
    return reflected * mix(vec3f(coat), metal, surface.metallic) + irradiance(surface.normal) * diffuse;
}

// Where this is false, `reflectance` is 0.
fn is_lit_from(shading: Shading, to_light: vec3f) -> bool {
    return dot(shading.surface.normal, to_light) > 0.0;
}

// The share of a light's irradiance that leaves towards the eye: GGX, Hammon's visibility and Schlick's Fresnel.
fn reflectance(shading: Shading, to_light: vec3f) -> vec3f {
    let surface = shading.surface;
    let n_l = saturate(dot(surface.normal, to_light));
    let n_v = max(dot(surface.normal, shading.to_eye), 1e-3);
    let halfway = normalize(to_light + shading.to_eye);
    let n_h = saturate(dot(surface.normal, halfway));
    let alpha2 = shading.width * shading.width;
    let spread = (1.0 - n_h * n_h) + n_h * n_h * alpha2;
    let lobe = 0.5 * alpha2 / (spread * spread * mix(2.0 * n_l * n_v, n_l + n_v, shading.width));
    let edge = 1.0 - saturate(dot(halfway, to_light));
    let edge5 = edge * edge * edge * edge * edge;
    let fresnel = mix(mix(vec3f(DIELECTRIC), surface.base_color, surface.metallic), vec3f(1.0), edge5);
    let diffuse = (1.0 - surface.metallic) * (1.0 - DIELECTRIC) * (1.0 - edge5);
    return (fresnel * lobe + surface.base_color * diffuse) * (n_l / PI);
}
