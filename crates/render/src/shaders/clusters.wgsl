// Tests each light's bounding sphere against one cluster, in the first eye's space with z as depth.

#import steadyframe::camera::{Light, frame}
#import steadyframe::cluster_grid::{CLUSTERS, SLICES, TILES, index_of, slice_start, tile_start}

@group(1) @binding(0) var<storage> lights: array<Light>;
@group(1) @binding(1) var<storage, read_write> clusters: array<u32>;

// In place of an open side. The product of two is finite, and so is its square.
const FAR = 1e8;

@compute @workgroup_size(8, 8) fn mark(@builtin(global_invocation_id) cell: vec3u) {
    let from_tangent = frame.views[0].clip_from_tangent;
    let rows = transpose(frame.views[0].clip_from_world);
    let eye_from_world = mat3x4f(
        (rows[0] - rows[3] * from_tangent.z) / from_tangent.x,
        (rows[1] - rows[3] * from_tangent.w) / from_tangent.y,
        rows[3],
    );
    // The first slice reaches behind the eye, where tiles mean nothing.
    let is_first = cell.z == 0u;
    let near = select(slice_start(cell.z), -FAR, is_first);
    let far = select(slice_start(cell.z + 1u), FAR, cell.z == SLICES - 1u);
    let one_side = (select(tile_start(cell.xy), vec2f(-FAR), cell.xy == vec2u()) - from_tangent.zw) / from_tangent.xy;
    let other_side =
        (select(tile_start(cell.xy + 1u), vec2f(FAR), cell.xy == vec2u(TILES - 1u)) - from_tangent.zw) / from_tangent.xy;
    let low = min(one_side, other_side);
    let high = max(one_side, other_side);
    let low_scale = inverseSqrt(1.0 + low * low);
    let high_scale = inverseSqrt(1.0 + high * high);
    let box_low = vec3f(min(low * near, low * far), near);
    let box_high = vec3f(max(high * near, high * far), far);

    let cluster = index_of(cell);
    var words = 0u;
    for (var word = 0u; word * 32u < frame.light_count; word++) {
        var bits = 0u;
        for (var bit = 0u; bit < min(32u, frame.light_count - word * 32u); bit++) {
            let light = &lights[word * 32u + bit];
            let center = vec4f((*light).position + (*light).direction * (*light).bounds_offset, 1.0) * eye_from_world;
            let radius = (*light).bounds_radius;
            // A whole workgroup is in one slice, so this skips most lights for all of it.
            if center.z + radius < near || center.z - radius > far {
                continue;
            }
            // The four sides are loose at the corners, and the box is loose where the cell is slanted.
            let outside = max((low * center.z - center.xy) * low_scale, (center.xy - high * center.z) * high_scale);
            let to_box = clamp(center, box_low, box_high) - center;
            let reaches = is_first || (all(outside <= vec2f(radius)) && dot(to_box, to_box) <= radius * radius);
            bits |= u32(reaches) << bit;
        }
        if bits != 0u {
            clusters[(word + 1u) * CLUSTERS + cluster] = bits;
            words |= 1u << word;
        }
    }
    clusters[cluster] = words;
}
