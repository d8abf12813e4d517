// Draws meshes without shading them: as depth alone, as motion vectors, or into a pick's pixel.

#import steadyframe::camera::{VertexId, frame}
#import steadyframe::material::{Varyings, base_color, material}
#ifdef USER_SHADER
#import steadyframe::brdf::Surface
#import steadyframe::user_surface::user_surface
#endif
#import steadyframe::vertex::{Attributes, place_vertex}

@vertex fn vertex(in: Attributes, id: VertexId) -> Varyings {
    return place_vertex(in, id);
}

fn alpha_of(in: Varyings) -> f32 {
    let base = base_color(in);
#ifdef USER_SHADER
    var surface: Surface;
    surface.base_color = base.rgb;
    surface.alpha = base.a;
    return user_surface(in, surface, 1.0, frame.views[0].position).alpha;
#else
    return base.a;
#endif
}

fn cut_out(in: Varyings) {
    // A user's shader may discard here.
    let alpha = alpha_of(in);
#ifdef MASK
    if alpha < material.factors.cutoff {
        discard;
    }
#endif
}

#ifdef PICK
@fragment fn fragment(in: Varyings) -> @location(0) vec2u {
    cut_out(in);
    return vec2u(in.instance + 1u, bitcast<u32>(1.0 / in.position.w));
}
#else ifdef SYNTHESIS
@fragment fn fragment(in: Varyings) -> @location(0) vec4f {
    cut_out(in);
    let motion = in.clip.xyz / in.clip.w - in.previous_clip.xyz / in.previous_clip.w;
    // What was behind the eye had no place on the screen.
    return vec4f(select(vec3f(), motion, in.previous_clip.w > 0.0), 0.0);
}
#else
@fragment fn fragment(in: Varyings) {
    cut_out(in);
}
#endif
