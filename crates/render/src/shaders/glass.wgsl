// What is seen through glass: by blending, or by screen-space refraction from a copy of the scene behind it.

#define_import_path steadyframe::glass
#import steadyframe::brdf::{Shading, blur_share, largest, transmittance}
#import steadyframe::camera::{frame, views}
#import steadyframe::environment::{environment_sampler, radiance}
#import steadyframe::lighting::look

// A compositor lets the room through equally in all channels, so glass adds its tint as if the room were this bright.
// More looks milky in a dark room; less leaves coloured glass grey.
const ROOM_BRIGHTNESS = 0.2;
// Blending cannot blur, so the roughest glass shows the blurred environment for this share of what is behind it. More
// glows in front of a dark wall; less looks polished.
const MOST_FROST = 0.3;

fn mean(color: vec3f) -> f32 {
    return (color.r + color.g + color.b) / 3.0;
}

fn room_tint(passing: vec3f) -> vec3f {
    return max(passing - mean(passing), vec3f()) * (ROOM_BRIGHTNESS * f32(frame.least_alpha == 0.0));
}

fn blur_of(shading: Shading) -> f32 {
    return saturate(shading.surface.roughness) * blur_share(shading.surface);
}

// Blended glass is two draws. Dual-source blending would need one, but allows no second attachment for motion or depth.
// The first multiplies the picture by the glass's hue. The second is ordinary blending, which dims it and adds the
// glass's own light.

fn frost_of(shading: Shading) -> f32 {
    return MOST_FROST * blur_of(shading) * blur_of(shading);
}

// The share of the picture that is left under glass that covers `alpha` of the pixel.
fn passing_of(shading: Shading, alpha: f32) -> vec3f {
    return mix(vec3f(1.0), transmittance(shading) * (1.0 - frost_of(shading)), alpha);
}

fn glass_hue(shading: Shading, alpha: f32) -> vec4f {
    let passing = passing_of(shading, alpha) + 1e-6;
    let hue = passing / largest(passing);
    return vec4f(hue, 1.0 - mean(hue));
}

// `light` is what the glass reflects and emits. The result is premultiplied.
fn blended_glass(shading: Shading, light: vec3f, alpha: f32) -> vec4f {
    let frost = radiance(-shading.to_eye, blur_of(shading)) * transmittance(shading) * frost_of(shading);
    let passing = passing_of(shading, alpha);
    return vec4f(look(light + frost) * alpha + room_tint(passing), 1.0 - largest(passing));
}

#ifdef REFRACTION
@group(2) @binding(5) var behind_map: texture_2d_array<f32>;

// Where a point is in the eye's whole picture, in pixels.
fn pixel_of(view: u32, world: vec3f) -> vec2f {
    let clip = views[view].clip_from_world * vec4f(world, 1.0);
    let uv = clip.xy / max(clip.w, 1e-4) * vec2f(0.5, -0.5) + 0.5;
    return (views[view].area.xy + uv * views[view].area.zw) * frame.glass.picture;
}

fn behind_at(view: u32, pixel: vec2f, level: f32) -> vec4f {
    let eye = u32(views[view].eye);
    let bounds = frame.glass.bounds[eye];
    let uv = clamp(pixel, bounds.xy + 0.5, bounds.zw - 0.5) / vec2f(textureDimensions(behind_map));
    return textureSampleLevel(behind_map, environment_sampler, uv, eye, level);
}

fn blurred_behind(view: u32, pixel: vec2f, blur: f32) -> vec4f {
    // The level for a roughness is the Khronos sample renderer's at 1,024 pixels. `passes/glass.rs` has the same.
    let width = 1.0 + (exp2(10.0 * blur) - 1.0) * frame.glass.picture.y / 1024.0;
    // Where the glass shrinks what it shows, a coarser level keeps that from sparkling.
    let footprint = max(length(dpdx(pixel)), length(dpdy(pixel)));
    let level = min(log2(max(width, footprint)), frame.glass.last_level);
    if level < 1.0 {
        return behind_at(view, pixel, level);
    }
    // Four taps of a finer level hide its texels' edges.
    let finer = level - 0.5;
    let reach = vec2f(0.5, -0.5) * (exp2(finer) - sqrt(2.0));
    return 0.25 * (behind_at(view, pixel + reach.xx, finer) + behind_at(view, pixel + reach.xy, finer)
        + behind_at(view, pixel + reach.yx, finer) + behind_at(view, pixel + reach.yy, finer));
}

// As in KHR_materials_volume, the ray bends where it enters, and leaves after the glass's thickness.
fn refracted(shading: Shading, world: vec3f, view: u32, ior: f32) -> vec4f {
    var exit = world;
#ifdef VOLUME
    exit += refract(-shading.to_eye, shading.surface.normal, 1.0 / max(ior, 1.0)) * shading.surface.thickness;
#endif
    return blurred_behind(view, pixel_of(view, exit), blur_of(shading));
}

// It takes derivatives, so call it in uniform control flow.
fn seen_through(shading: Shading, world: vec3f, view: u32) -> vec4f {
    let ior = shading.surface.ior;
    var seen = refracted(shading, world, view, ior);
#ifdef DISPERSION
    // KHR_materials_dispersion's distance from the index of green to those of red and blue.
    let spread = (ior - 1.0) * 0.025 * shading.surface.dispersion;
    seen.r = refracted(shading, world, view, ior - spread).r;
    seen.b = refracted(shading, world, view, ior + spread).b;
#endif
    return seen;
}

// The glass's own light, before the target's primaries, with the pixel's coverage. What is `seen` through it has been
// through the tone curve already, so `light` adds only as much as it would have raised that.
fn refracting_glass(shading: Shading, light: vec3f, seen: vec4f) -> vec4f {
    let passing = transmittance(shading);
    let under = seen.rgb * passing / max(frame.gain, vec3f(1e-6));
    let own = max(look(light + under) - look(under), vec3f()) + room_tint(passing) * (1.0 - seen.a);
    return vec4f(own, 1.0 - mean(passing) * (1.0 - seen.a));
}
#endif
