// Blends the splats, back to front.

// The triangle's sides cut the ellipse at this share of its radius, where little is left of the Gaussian. It then has the
// area of a quad around the ellipse.
const SIDES = 0.87;
// For a splat of a pixel's size, whose outline cannot be seen, the sides are no farther out than where the Gaussian has
// halved so many times. That leaves out a twentieth of it. They move out by one halving for each doubling of its width.
const POINT_HALVINGS = 3.3;

struct Corner {
    @builtin(position) position: vec4f,
    // Scaled so that the Gaussian is 2 to the minus its square.
    @location(0) @interpolate(linear) offset: vec2f,
    // Still packed, since small triangles are also bound by the values that they pass on.
    @location(1) @interpolate(flat) color: u32,
}

@vertex fn vertex(id: VertexId) -> Corner {
    var out: Corner;
    let range = draws.ranges[region_of(id)];
    if splat_of(id) >= range.y {
        return out;
    }
    let looks = work[range.x + splat_of(id)];
    let shape = work[draws.capacity + range.x + splat_of(id)];
    let root = unpack4x8unorm(looks.y).a;
    out.color = looks.y;
    let unit = 0.5 * views[view_of(id)].rect.z;
    let pixels = unpack2x16float(shape.x).x * unpack2x16float(shape.y).x * unit * unit;
    let to_cutoff = SIDES * SIDES * log2(max(root * root / draws.cutoff, 1.0));
    out.offset = corner_of(id) * sqrt(min(to_cutoff, POINT_HALVINGS + 0.5 * log2(max(pixels, 1.0))));
    // The root of 2 ln 2 turns it into standard deviations.
    out.position = clip_position(id, looks.x, shape, 1.17741 * out.offset);
    return out;
}

@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let stored = unpack4x8unorm(in.color);
    let alpha = stored.a * stored.a * exp2(-dot(in.offset, in.offset));
    if alpha < draws.cutoff {
        discard;
    }
    var color = stored.rgb * select(1.0, BRIGHT, (in.color & BRIGHT_BIT) != 0u);
#ifndef ENCODED
    color = linear_from_srgb(color);
#endif
    return vec4f(color * alpha, alpha);
}
