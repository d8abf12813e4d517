// Shades meshes in the forward and transparency passes. It tone maps, so MSAA resolves what is shown.

#import steadyframe::brdf::{emitted_light, prepare}
#import steadyframe::camera::{VertexId, frame, views, world_at}
#ifdef REFRACTION
#import steadyframe::glass::{behind_at, pixel_of, refracting_glass, seen_through}
#else ifdef TRANSMISSION
#import steadyframe::glass::{blended_glass, glass_hue}
#endif
#ifdef TRANSMISSION
#import steadyframe::brdf::{largest, transmittance}
#endif
#import steadyframe::gltf_surface::read_surface
#import steadyframe::lighting::{in_target_primaries, incoming_light, look}
#import steadyframe::material::{Varyings, material}
#ifdef USER_SHADER
#import steadyframe::user_surface::user_surface
#endif
#import steadyframe::vertex::{Attributes, place_vertex}

struct Side {
    @builtin(front_facing) is_front: bool,
#ifdef MULTIVIEW
    @builtin(view_index) view: u32,
#endif
}

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
#ifdef DEPTH_AS_COLOR
    @location(#DEPTH_LOCATION) depth: f32,
#endif
#ifdef MASK
    @builtin(sample_mask) samples: u32,
#endif
}

// What lets through less than this hides what is behind it. It is a step or two of an 8-bit alpha.
const SOLID_BELOW = 0.01;

@vertex fn vertex(in: Attributes, id: VertexId) -> Varyings {
    return place_vertex(in, id);
}

@fragment fn fragment(varyings: Varyings, side: Side) -> Output {
    var facing = 1.0;
#ifdef DOUBLE_SIDED
    facing = select(-1.0, 1.0, side.is_front);
#endif
    var view = 0u;
#ifdef MULTIVIEW
    view = side.view;
#endif
    var in = varyings;
#ifdef LIT
    // Drivers drop the varying, as nothing then reads it.
    in.world = world_at(in.position, view);
#endif
    var surface = read_surface(in, facing, views[view].position);
#ifdef USER_SHADER
    surface = user_surface(in, surface, facing, views[view].position);
#endif

    var out: Output;
    var alpha = 1.0;
#ifdef BLEND
    alpha = saturate(surface.alpha);
#endif
#ifdef LIT
    let shading = prepare(surface, normalize(views[view].position - in.world));
#endif
#ifdef REFRACTION
    let seen = seen_through(shading, in.world, view);
#endif

    // Nothing after this takes a derivative, so what is discarded need not be lit.
#ifdef MASK
    // The share of the pixel that is past the cutoff, so that MSAA smooths a cut-out's edge as it does a mesh's.
    let past = surface.alpha - material.factors.cutoff;
    let slope = fwidth(surface.alpha);
    let covered = select(f32(past >= 0.0), saturate(past / slope + 0.5), slope > 1e-5);
    out.samples = (1u << u32(covered * f32(frame.samples) + 0.5)) - 1u;
    if out.samples == 0u {
        discard;
    }
#endif
#ifdef SOLID
    var passing = 1.0 - alpha;
#ifdef TRANSMISSION
    passing += largest(transmittance(shading));
#endif
    if passing >= SOLID_BELOW {
        discard;
    }
#endif

#ifdef LIT
    let light = incoming_light(shading, in.world, in.normal * facing, in.position, view) + emitted_light(shading);
#ifdef REFRACTION
    out.color = in_target_primaries(refracting_glass(shading, light, seen));
    out.color += vec4f(seen.rgb * transmittance(shading), 0.0);
#ifdef BLEND
    if alpha == 0.0 {
        discard;
    }
    out.color = mix(behind_at(view, pixel_of(view, in.world), 0.0), out.color, alpha);
#endif
#else ifdef HUE
    out.color = glass_hue(shading, alpha);
#else ifdef TRANSMISSION
    out.color = in_target_primaries(blended_glass(shading, light, alpha));
#else
    out.color = in_target_primaries(vec4f(look(light), 1.0) * alpha);
#endif
#else
    out.color = in_target_primaries(vec4f(surface.base_color + surface.emissive, 1.0) * alpha);
#endif
#ifdef SOLID
    out.color.a = 1.0;
#endif
#ifdef DEPTH_AS_COLOR
    out.depth = in.position.z * f32(#DEPTH_SCALE);
#endif
#ifdef MOTION
    let motion = in.previous_pixel.xy / max(in.previous_pixel.z, 1e-4) - in.position.xy;
    // The clamp keeps the half floats finite.
    out.motion = vec4f(clamp(motion, vec2f(-3e4), vec2f(3e4)), 0.0, 1.0);
#ifndef REFRACTION
    // What is seen through clear glass moves as it does without it.
    out.motion *= step(0.3, out.color.a);
#endif
#endif
    return out;
}
