// Draws meshes without shading them: into a shadow map, or into a pick's pixel.

#import steadyframe::camera::VertexId
#import steadyframe::material::{Varyings, base_color, material}
#import steadyframe::vertex::{Attributes, place_vertex}

@vertex fn vertex(in: Attributes, id: VertexId) -> Varyings {
    return place_vertex(in, id);
}

fn cut_out(in: Varyings) {
#ifdef MASK
    if base_color(in).a < material.factors.cutoff {
        discard;
    }
#endif
}

#ifdef PICK
@fragment fn fragment(in: Varyings) -> @location(0) vec2u {
    cut_out(in);
    return vec2u(in.instance + 1u, bitcast<u32>(1.0 / in.position.w));
}
#else
@fragment fn fragment(in: Varyings) {
    cut_out(in);
}
#endif
