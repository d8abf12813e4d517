// glTF's BRDF with its extensions: how a surface reflects one light, and the environment.
//
// From the top, the layers are clearcoat, sheen, the specular reflection, and the base, which scatters or transmits.
// Each takes its share of the light and passes the rest down, so none adds any.

#define_import_path steadyframe::brdf
#import steadyframe::environment::{irradiance, radiance}
#ifdef SHEEN
#import steadyframe::sheen::{sheen_albedo, sheen_lobe}
#endif
#ifdef IRIDESCENCE
#import steadyframe::thin_film::film_reflectance
#endif

const PI = 3.14159265;
// glTF's reflectance of a dielectric, head on.
const DIELECTRIC = 0.04;
// Tokuyoshi and Kaplanyan's specular anti-aliasing: the variance of the pixel filter, and the most that it may add
// to alpha squared. Higher dulls curved metal; lower lets it sparkle.
const FILTER_VARIANCE = 0.3;
const MOST_WIDENING = 0.18;
// At a roughness of 0.045. Below it a light's highlight falls between pixels.
const LEAST_ALPHA_SQUARED = 4e-6;

// A material at one point. Colours are linear, and directions are unit vectors in world space.
struct Surface {
    base_color: vec3f,
    alpha: f32,
    metallic: f32,
    roughness: f32,
    normal: vec3f,
    // The share of the environment's light that arrives.
    occlusion: f32,
    emissive: vec3f,
#ifdef SPECULAR
    ior: f32,
    specular: f32,
    specular_color: vec3f,
#endif
#ifdef TRANSMISSION
    transmission: f32,
#endif
#ifdef VOLUME
    // In metres.
    thickness: f32,
    // What is left of light after that distance.
    attenuation: vec3f,
#endif
#ifdef DISPERSION
    dispersion: f32,
#endif
#ifdef CLEARCOAT
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal: vec3f,
#endif
#ifdef SHEEN
    sheen_color: vec3f,
    sheen_roughness: f32,
#endif
#ifdef IRIDESCENCE
    iridescence: f32,
    iridescence_ior: f32,
    // In nanometres.
    iridescence_thickness: f32,
#endif
#ifdef ANISOTROPY
    anisotropy: f32,
    // Of any length.
    anisotropy_direction: vec3f,
#endif
#ifdef DIFFUSE_TRANSMISSION
    diffuse_transmission: f32,
    diffuse_transmission_color: vec3f,
#endif
}

// A surface as one eye sees it, with all that does not depend on a light. An albedo is the share of uniform light
// that a layer reflects towards that eye.
struct Shading {
    surface: Surface,
    to_eye: vec3f,
    // GGX's alpha: the square of the roughness.
    width: f32,
    specular_albedo: vec3f,
    // The share of uniform light that the specular layer leaves to the base.
    base_share: f32,
#ifdef IRIDESCENCE
    film: vec3f,
#endif
#ifdef ANISOTROPY
    along: vec3f,
    across: vec3f,
#endif
#ifdef SHEEN
    fibre_albedo: vec3f,
#endif
#ifdef CLEARCOAT
    coat_width: f32,
    coat_albedo: f32,
#endif
}

fn largest(color: vec3f) -> f32 {
    return max(max(color.r, color.g), color.b);
}

fn lobe_width(roughness: f32, normal: vec3f) -> f32 {
    let bend_x = dpdx(normal);
    let bend_y = dpdy(normal);
    let widening = min(FILTER_VARIANCE * (dot(bend_x, bend_x) + dot(bend_y, bend_y)), MOST_WIDENING);
    return sqrt(clamp(roughness * roughness * roughness * roughness + widening, LEAST_ALPHA_SQUARED, 1.0));
}

// Karis's fit to the split sum's scale and bias, in place of a table and its fetch.
fn split_sum(width: f32, cosine: f32) -> vec2f {
    let fit = sqrt(width) * vec4f(-1.0, -0.0275, -0.572, 0.022) + vec4f(1.0, 0.0425, 1.04, -0.04);
    let grazing = min(fit.x * fit.x, exp2(-9.28 * saturate(cosine))) * fit.x + fit.y;
    return fit.zw + vec2f(-1.04, 1.04) * grazing;
}

// What the dielectric reflects head on, and in `a` at a grazing angle.
fn dielectric_of(surface: Surface) -> vec4f {
#ifdef SPECULAR
    let amplitude = (surface.ior - 1.0) / (surface.ior + 1.0);
    return vec4f(min(amplitude * amplitude * surface.specular_color, vec3f(1.0)), 1.0) * surface.specular;
#else
    return vec4f(vec3f(DIELECTRIC), 1.0);
#endif
}

// It takes derivatives, so call it in uniform control flow.
fn prepare(surface: Surface, to_eye: vec3f) -> Shading {
    var shading: Shading;
    shading.surface = surface;
    shading.to_eye = to_eye;
    shading.width = lobe_width(surface.roughness, surface.normal);

    let cosine = saturate(dot(surface.normal, to_eye));
    let sum = split_sum(shading.width, cosine);
    let dielectric = dielectric_of(surface);
    // What a rough surface scatters more than once is given back. For glTF's usual dielectric that is too little to see.
    let lost = 1.0 / (sum.x + sum.y) - 1.0;
    let metal = (surface.base_color * sum.x + sum.y) * (1.0 + surface.base_color * lost);
    var gloss = dielectric.rgb * sum.x + dielectric.a * sum.y;
#ifdef SPECULAR
    gloss *= 1.0 + dielectric.rgb * lost;
#endif
    gloss = saturate(gloss);
    shading.specular_albedo = mix(gloss, metal, surface.metallic);
    shading.base_share = (1.0 - surface.metallic) * (1.0 - largest(gloss));
#ifdef IRIDESCENCE
    let under_film = mix(dielectric.rgb, surface.base_color, surface.metallic);
    shading.film = film_reflectance(surface.iridescence_ior, surface.iridescence_thickness, under_film, cosine);
    shading.specular_albedo = mix(shading.specular_albedo, shading.film, surface.iridescence);
    let past_film = (1.0 - surface.metallic) * (1.0 - largest(shading.film));
    shading.base_share = mix(shading.base_share, past_film, surface.iridescence);
#endif
#ifdef ANISOTROPY
    // The tiny addition gives a mesh with no UVs some direction.
    shading.across = normalize(cross(surface.normal, surface.anisotropy_direction + vec3f(1e-6, 2e-9, 3e-9)));
    shading.along = cross(shading.across, surface.normal);
#endif
#ifdef SHEEN
    shading.fibre_albedo = surface.sheen_color * sheen_albedo(surface.sheen_roughness, cosine);
#endif
#ifdef CLEARCOAT
    shading.coat_width = lobe_width(surface.clearcoat_roughness, surface.clearcoat_normal);
    let coat_sum = split_sum(shading.coat_width, dot(surface.clearcoat_normal, to_eye));
    shading.coat_albedo = surface.clearcoat * saturate(DIELECTRIC * coat_sum.x + coat_sum.y);
#endif
    return shading;
}

// The share of light that passes the sheen.
fn past_sheen(shading: Shading) -> f32 {
#ifdef SHEEN
    return 1.0 - largest(shading.fibre_albedo);
#else
    return 1.0;
#endif
}

fn past_coat(shading: Shading) -> f32 {
#ifdef CLEARCOAT
    return 1.0 - shading.coat_albedo;
#else
    return 1.0;
#endif
}

fn past_volume(surface: Surface) -> vec3f {
#ifdef VOLUME
    return surface.attenuation;
#else
    return vec3f(1.0);
#endif
}

fn emitted_light(shading: Shading) -> vec3f {
    return shading.surface.emissive * past_coat(shading);
}

// What the base scatters of the light on its `front`, and of that on its `back`.
fn scattered(surface: Surface, front: vec3f, back: vec3f) -> vec3f {
    var light = surface.base_color * front;
#ifdef DIFFUSE_TRANSMISSION
    light = mix(light, surface.diffuse_transmission_color * past_volume(surface) * back, surface.diffuse_transmission);
#endif
#ifdef TRANSMISSION
    light *= 1.0 - surface.transmission;
#endif
    return light;
}

#ifdef TRANSMISSION
// The share of the light behind the glass that reaches the eye.
fn transmittance(shading: Shading) -> vec3f {
    let share = shading.surface.transmission * shading.base_share * past_sheen(shading) * past_coat(shading);
    return saturate(shading.surface.base_color * past_volume(shading.surface) * share);
}

// A surface blurs only as far as it refracts, so at an index of 1 it does not.
fn blur_share(surface: Surface) -> f32 {
    return saturate(2.0 * surface.ior - 2.0);
}
#endif

fn mirrored_light(normal: vec3f, to_eye: vec3f, width: f32) -> vec3f {
    // A rough lobe leans towards the normal.
    return radiance(mix(reflect(-to_eye, normal), normal, width * width), sqrt(width));
}

fn environment_light(shading: Shading) -> vec3f {
    let surface = shading.surface;
    var mirror = surface.normal;
#ifdef ANISOTROPY
    // McAuley's bent normal: a groove reflects as a cylinder does.
    let on_groove = shading.to_eye - shading.across * dot(shading.across, shading.to_eye);
    let flatness = 1.0 - surface.anisotropy * (1.0 - surface.roughness);
    mirror = normalize(mix(on_groove, surface.normal, max(flatness * flatness * flatness * flatness, 1e-4)));
#endif
    let front = irradiance(surface.normal);
    var back = vec3f();
#ifdef DIFFUSE_TRANSMISSION
    back = irradiance(-surface.normal);
#endif
    var light = mirrored_light(mirror, shading.to_eye, shading.width) * shading.specular_albedo
        + scattered(surface, front, back) * shading.base_share;
#ifdef SHEEN
    light = light * past_sheen(shading) + front * shading.fibre_albedo;
#endif
#ifdef CLEARCOAT
    light = mix(light, mirrored_light(surface.clearcoat_normal, shading.to_eye, shading.coat_width), shading.coat_albedo);
#endif
    return light;
}

// Where this is false, `reflectance` is 0.
fn is_lit_from(shading: Shading, to_light: vec3f) -> bool {
#ifdef TRANSMISSION
    return true;
#else ifdef DIFFUSE_TRANSMISSION
    return true;
#else ifdef CLEARCOAT
    return max(dot(shading.surface.normal, to_light), dot(shading.surface.clearcoat_normal, to_light)) > 0.0;
#else
    return dot(shading.surface.normal, to_light) > 0.0;
#endif
}

// Halfway between two directions, even opposite ones.
fn halfway_of(to_light: vec3f, to_eye: vec3f) -> vec3f {
    let sum = to_light + to_eye;
    return sum * inverseSqrt(max(dot(sum, sum), 1e-12));
}

// GGX with Hammon's visibility, times π and the light's cosine.
fn ggx(normal: vec3f, width: f32, to_light: vec3f, to_eye: vec3f) -> f32 {
    let n_l = saturate(dot(normal, to_light));
    let n_v = max(dot(normal, to_eye), 1e-3);
    let n_h = saturate(dot(normal, halfway_of(to_light, to_eye)));
    let spread = (1.0 - n_h * n_h) + n_h * n_h * width * width;
    return 0.5 * width * width * n_l / (spread * spread * mix(2.0 * n_l * n_v, n_l + n_v, width));
}

#ifdef ANISOTROPY
// The same with two widths, and Heitz's visibility.
fn stretched_ggx(shading: Shading, to_light: vec3f) -> f32 {
    let axes = mat3x3f(shading.along, shading.across, shading.surface.normal);
    let stretch = shading.surface.anisotropy * shading.surface.anisotropy;
    let widths = vec3f(mix(shading.width, 1.0, stretch), shading.width, 1.0);
    let light = to_light * axes;
    let eye = shading.to_eye * axes;
    let slope = halfway_of(light, eye) / widths;
    let spread = max(dot(slope, slope), 1.0);
    let n_l = saturate(light.z);
    let shadowing = n_l * length(eye * widths) + max(eye.z, 1e-3) * length(light * widths);
    return 0.5 * n_l / (widths.x * widths.y * spread * spread * shadowing);
}
#endif

// Schlick's Fresnel term: how far a reflection is from head on towards grazing.
fn grazing_share(to_light: vec3f, to_eye: vec3f) -> f32 {
    let edge = 1.0 - saturate(dot(halfway_of(to_light, to_eye), to_light));
    return edge * edge * edge * edge * edge;
}

// The share of a light's irradiance that leaves towards the eye.
fn reflectance(shading: Shading, to_light: vec3f) -> vec3f {
    let surface = shading.surface;
    let cosine = dot(surface.normal, to_light);
    let grazing = grazing_share(to_light, shading.to_eye);
    let dielectric = dielectric_of(surface);
    let gloss = mix(dielectric.rgb, dielectric.aaa, grazing);
    var fresnel = mix(gloss, mix(surface.base_color, vec3f(1.0), grazing), surface.metallic);
    var taken = largest(gloss);
#ifdef IRIDESCENCE
    fresnel = mix(fresnel, shading.film, surface.iridescence);
    taken = mix(taken, largest(shading.film), surface.iridescence);
#endif
#ifdef ANISOTROPY
    var light = fresnel * stretched_ggx(shading, to_light);
#else
    var light = fresnel * ggx(surface.normal, shading.width, to_light, shading.to_eye);
#endif
    let front = saturate(cosine) * (1.0 - surface.metallic) * (1.0 - taken);
    light += scattered(surface, vec3f(front), vec3f(saturate(-cosine) * shading.base_share));
#ifdef SHEEN
    let n_h = saturate(dot(surface.normal, halfway_of(to_light, shading.to_eye)));
    let n_v = clamp(dot(surface.normal, shading.to_eye), 1e-3, 1.0);
    light = light * past_sheen(shading)
        + surface.sheen_color * sheen_lobe(surface.sheen_roughness, saturate(cosine), n_v, n_h);
#endif
#ifdef CLEARCOAT
    let coat = ggx(surface.clearcoat_normal, shading.coat_width, to_light, shading.to_eye);
    light = light * past_coat(shading) + coat * surface.clearcoat * mix(DIELECTRIC, 1.0, grazing);
#endif
#ifdef TRANSMISSION
    // A light behind the glass shows as its mirror image in front would.
    let width = max(shading.width * blur_share(surface), sqrt(LEAST_ALPHA_SQUARED));
    light += transmittance(shading) * ggx(surface.normal, width, reflect(to_light, surface.normal), shading.to_eye);
#endif
    return light / PI;
}
