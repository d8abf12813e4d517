// Writes the depth of a sample of the splats, as solid discs.

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(linear) offset: vec2f,
}

@vertex fn vertex(id: VertexId) -> Corner {
    var out: Corner;
    let range = draws.ranges[2u + region_of(id)];
    if splat_of(id) >= range.y {
        return out;
    }
    let entry = depth_lists[range.x + splat_of(id)];
    let index = extractBits(entry, 0u, INDEX_BITS);
    let radius = exp2(f32(entry >> INDEX_BITS) / 6.0 - 2.0);
    out.offset = corner_of(id);
    out.position = clip_position(id, work[index].x, work[draws.capacity + index], radius * out.offset);
    return out;
}

// Adds nothing to the colour.
@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    if dot(in.offset, in.offset) > 1.0 {
        discard;
    }
    return vec4f();
}
