// A quad for each sorted splat, as small as its cutoff allows. `color.wgsl` and `depth.wgsl` draw with it.

@group(1) @binding(0) var<uniform> draws: Draws;
@group(1) @binding(1) var<storage> work: array<vec2u>;
@group(1) @binding(2) var<storage> depth_lists: array<u32>;

// The inset lies to the right of the rest.
fn region_of(id: VertexId) -> u32 {
    return select(0u, INSET, views[view_of(id)].rect.x > 0.0);
}

// Its place in its draw's range.
fn quad_of(id: VertexId) -> u32 {
    return id.instance * QUADS_PER_INSTANCE + id.vertex / 4u;
}

// Each coordinate is -1 or 1.
fn corner_of(id: VertexId) -> vec2f {
    return vec2f(f32(id.vertex & 1u) * 2.0, f32(id.vertex & 2u)) - 1.0;
}

// The point of a splat that is `offset` standard deviations from its centre.
fn clip_position(id: VertexId, packed_center: u32, shape: vec2u, offset: vec2f) -> vec4f {
    let squeezed = unpack2x16snorm(packed_center);
    let center = squeezed / max(1.0 - abs(squeezed), vec2f(1e-5));
    let slant = unpack2x16float(shape.x);
    let point = center + vec2f(unpack2x16float(shape.y).x * offset.x + slant.y * offset.y, abs(slant.x) * offset.y);
    let nearness = exp2(-NEAREST_OCTAVE - OCTAVES * unpack2x16unorm(shape.y).y);
    return draws.clip_from_plane[2u * region_of(id) + u32(views[view_of(id)].eye)] * vec4f(point, 1.0, nearness);
}
