// Shades meshes in the forward and transparency passes. It tone maps, so MSAA resolves what is shown.

#import steadyframe::brdf::prepare
#import steadyframe::camera::{VertexId, frame, views}
#import steadyframe::gltf_surface::read_surface
#import steadyframe::lighting::{incoming_light, look}
#import steadyframe::material::{Varyings, material}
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

@vertex fn vertex(in: Attributes, id: VertexId) -> Varyings {
    return place_vertex(in, id);
}

@fragment fn fragment(in: Varyings, side: Side) -> Output {
    var facing = 1.0;
#ifdef DOUBLE_SIDED
    facing = select(-1.0, 1.0, side.is_front);
#endif
    var view = 0u;
#ifdef MULTIVIEW
    view = side.view;
#endif
    var surface = read_surface(in, facing);

    var color = surface.base_color;
#ifdef LIT
    let shading = prepare(surface, normalize(views[view].position - in.world));
    color = look(incoming_light(shading, in.world, in.normal * facing, in.position, view) + shading.surface.emissive);
#endif
#ifdef DISPLAY_P3
    // The same as `P3_FROM_SRGB`, which the background goes through.
    color = mat3x3f(0.82246, 0.03319, 0.01708, 0.17754, 0.96681, 0.07240, 0.0, 0.0, 0.91052) * color;
#endif
    var alpha = 1.0;
#ifdef BLEND
    alpha = saturate(surface.alpha);
#endif
    var out: Output;
    out.color = vec4f(color, 1.0) * alpha;
#ifdef DEPTH_AS_COLOR
    out.depth = in.position.z * f32(#DEPTH_SCALE);
#endif
#ifdef MASK
    // The share of the pixel that is past the cutoff, so that MSAA smooths a cut-out's edge as it does a mesh's.
    let past = surface.alpha - material.factors.cutoff;
    let covered = select(f32(past >= 0.0), saturate(past / fwidth(surface.alpha) + 0.5), fwidth(surface.alpha) > 1e-5);
    out.samples = (1u << u32(covered * f32(frame.samples) + 0.5)) - 1u;
    if out.samples == 0u {
        discard;
    }
#endif
#ifdef MOTION
    let motion = in.previous_pixel.xy / max(in.previous_pixel.z, 1e-4) - in.position.xy;
    // What is seen through clear glass moves as it does without it. The clamp keeps the half floats finite.
    out.motion = vec4f(clamp(motion, vec2f(-3e4), vec2f(3e4)), 0.0, 1.0) * step(0.3, alpha);
#endif
    return out;
}
