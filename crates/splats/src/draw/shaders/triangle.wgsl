// One triangle for each sorted splat. Most splats are a few pixels wide, and cost by their primitives and not by their
// area, so this is a fifth faster than a quad. `color.wgsl` and `depth.wgsl` draw with it.

@group(1) @binding(0) var<uniform> draws: Draws;
@group(1) @binding(1) var<storage> work: array<vec2u>;
@group(1) @binding(2) var<storage> depth_lists: array<u32>;

// The inset lies to the right of the rest.
fn region_of(id: VertexId) -> u32 {
    return select(0u, INSET, views[view_of(id)].rect.x > 0.0);
}

// Its place in its draw's range.
fn splat_of(id: VertexId) -> u32 {
    return id.vertex / 3u;
}

// Of the equilateral triangle around the unit circle.
fn corner_of(id: VertexId) -> vec2f {
    let corner = f32(id.vertex % 3u);
    return vec2f((corner - 1.0) * sqrt(3.0), select(-1.0, 2.0, corner == 1.0));
}

// The point of a splat that is `offset` standard deviations from its centre.
fn clip_position(id: VertexId, packed_center: u32, shape: vec2u, offset: vec2f) -> vec4f {
    let squeezed = unpack2x16snorm(packed_center);
    let center = squeezed / max(1.0 - abs(squeezed), vec2f(1e-5));
    let slant = unpack2x16float(shape.x);
    let point = center + vec2f(unpack2x16float(shape.y).x * offset.x + slant.y * offset.y, slant.x * offset.y);
    let nearness = exp2(-NEAREST_OCTAVE - OCTAVES * unpack2x16unorm(shape.y).y);
    return draws.clip_from_plane[2u * region_of(id) + u32(views[view_of(id)].eye)] * vec4f(point, 1.0, nearness);
}
