// Blends the splats, back to front.

struct Corner {
    @builtin(position) position: vec4f,
    // Scaled so that the Gaussian is 2 to the minus its square.
    @location(0) @interpolate(linear) offset: vec2f,
    // Four half floats. Small quads are bound by the values that they pass on.
    @location(1) @interpolate(flat) color: vec2u,
}

@vertex fn vertex(id: VertexId) -> Corner {
    var out: Corner;
    let range = draws.ranges[region_of(id)];
    if quad_of(id) >= range.y {
        return out;
    }
    let looks = work[range.x + quad_of(id)];
    let shape = work[draws.capacity + range.x + quad_of(id)];
    let stored = unpack4x8unorm(looks.y);
    var color = stored.rgb * select(1.0, BRIGHT, (shape.x & 0x8000u) != 0u);
#ifndef ENCODED
    color = linear_from_srgb(color);
#endif
    let opacity = stored.a * stored.a;
    out.color = vec2u(pack2x16float(color.rg), pack2x16float(vec2f(color.b, opacity)));
    out.offset = corner_of(id) * sqrt(log2(max(opacity / draws.cutoff, 1.0)));
    // The root of 2 ln 2 turns it into standard deviations.
    out.position = clip_position(id, looks.x, shape, 1.17741 * out.offset);
    return out;
}

@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let color = vec4f(unpack2x16float(in.color.x), unpack2x16float(in.color.y));
    let alpha = color.a * exp2(-dot(in.offset, in.offset));
    if alpha < draws.cutoff {
        discard;
    }
    return vec4f(color.rgb * alpha, alpha);
}
