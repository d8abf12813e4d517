// Culls, budgets and projects the splats, once for both eyes: `begin`, `rank` and `choose` run before the sort, and
// `gather` and `finish` after it.
//
// The budget is priority sampling (Duffield, Lund and Thorup). A splat's importance is its opacity times its area on
// the screen, and its priority is that over a fixed number of its own from 0 to 1. Those above a threshold are drawn.
// The faint and small among them stand in for their dropped neighbours, so surfaces keep their cover.

// The variance in pixels that trainers add to every splat, so that none falls between pixels.
const DILATION = 0.3;
// As in training, the projection's slope stops growing this far past the edge of the view.
const SLOPE_LIMIT = 1.3;
// A priority's code is 2048 to an octave, from 2^-8. Code 0 is a splat that is not seen.
const CODES_PER_OCTAVE = 2048.0;
const LOWEST_OCTAVE = -8.0;
// The sort's origin is on a grid of 0.12 mm. Otherwise the rounding of the eyes' places could reorder splats in a turn.
const ORIGIN_STEPS = 8192.0;
// Outside the foveated inset the threshold is never below this, the importance of an opaque splat with a deviation of a
// pixel. Half the resolution does not make a splat cheaper that is smaller than a pixel, so those are sampled there.
const PERIPHERY_PRIORITY = 1.0;
// A splat fainter than this is haze, which has no useful depth.
const LEAST_SOLID = 0.2;

struct Footprint {
    // In pixels from the head's axis, with +Y up.
    center: vec2f,
    depth: f32,
    // The covariance's xx, xy and yy, before the dilation.
    bare: vec3f,
    bare_determinant: f32,
    // The root of the determinant after it.
    area: f32,
    opacity: f32,
}

// An eye's right, up and ahead.
fn axes_of(eye: u32) -> mat3x3f {
    let rows = transpose(frame.views[eye].clip_from_world);
    let map = frame.views[eye].clip_from_tangent;
    let ahead = rows[3].xyz;
    return mat3x3f((rows[0].xyz - map.z * ahead) / map.x, (rows[1].xyz - map.w * ahead) / map.y, ahead);
}

@compute @workgroup_size(LANES) fn begin(@builtin(local_invocation_index) lane: u32) {
    atomicStore(&state.priorities[lane], 0u);
    if lane != 0u {
        return;
    }
    let last = frame.eyes - 1u;
    let sum = axes_of(0u) + axes_of(last);
    let ahead = normalize(sum[2]);
    let right = normalize(cross(ahead, sum[1]));
    let up = cross(right, ahead);
    let from_world = transpose(mat3x3f(right, up, ahead));
    let position = 0.5 * (frame.views[0].position + frame.views[last].position);
    var low = vec2f(1e9);
    var high = vec2f(-1e9);
    for (var corner = 0u; corner < 4u * frame.eyes; corner++) {
        let map = frame.views[corner / 4u].clip_from_tangent;
        let clip = 2.0 * vec2f(f32(corner & 1u), f32((corner >> 1u) & 1u)) - 1.0;
        let ray = from_world * (axes_of(corner / 4u) * vec3f((clip - map.zw) / map.xy, 1.0));
        let tangent = ray.xy / max(ray.z, 1e-3);
        low = min(low, tangent);
        high = max(high, tangent);
    }
    state.head.from_world = from_world;
    state.head.position = position;
    state.head.eye_offset = distance(position, frame.views[0].position);
    state.head.low = low;
    state.head.high = high;
    for (var region = 0u; region < frame.regions; region++) {
        let half_size = 0.5 * frame.views[2u * region].rect.zw;
        let focal = frame.views[2u * region].clip_from_tangent.xy * half_size;
        state.head.scales[region] = vec4f(focal, half_size.x, 0.0);
        let unit = half_size.x / focal;
        let world_from_plane =
            mat4x4f(vec4f(right * unit.x, 0.0), vec4f(up * unit.y, 0.0), vec4f(ahead, 0.0), vec4f(position, 1.0));
        for (var view = 2u * region; view <= 2u * region + last; view++) {
            // Splats smooth their own edges, so TAA's jitter is taken out again.
            let rows = transpose(frame.views[view].clip_from_world * world_from_plane);
            let jitter = frame.views[view].jitter;
            let steady = mat4x4f(rows[0] - jitter.x * rows[3], rows[1] - jitter.y * rows[3], rows[2], rows[3]);
            state.draws.clip_from_plane[view] = transpose(steady);
        }
    }
    atomicStore(&state.depth_counts[0], 0u);
    atomicStore(&state.depth_counts[1], 0u);
    state.draws.capacity = parameters.capacity;
    state.draws.cutoff = parameters.cutoff;
}

fn is_in_view(sphere: vec4f) -> bool {
    let center = state.head.from_world * (sphere.xyz - state.head.position);
    let edges = vec4f(state.head.low, state.head.high);
    let outside = (center.xyxy - edges * center.z) * vec4f(-1.0, -1.0, 1.0, 1.0) * inverseSqrt(1.0 + edges * edges);
    return center.z > -sphere.w && all(outside < vec4f(sphere.w + state.head.eye_offset));
}

fn area_of(bare: vec3f, bare_determinant: f32, dilation: f32) -> f32 {
    return sqrt(bare_determinant + dilation * (bare.x + bare.z + dilation));
}

// EWA splatting: the covariance goes through the projection's Jacobian.
fn footprint_of(cloud: Cloud, gaussian: Gaussian, region: u32) -> Footprint {
    let center = state.head.from_world * (gaussian.world - state.head.position);
    // The near plane's distance is in every view's matrix.
    let near = frame.views[0].clip_from_world[3].z;
    let depth = max(center.z, near);
    let focal = state.head.scales[region].xy;
    let limit = SLOPE_LIMIT * max(-state.head.low, state.head.high);
    let slope = clamp(center.xy / depth, -limit, limit);
    let rows = transpose(state.head.from_world * gaussian.axes);
    let across = (rows[0] - slope.x * rows[2]) * (focal.x / depth);
    let upward = (rows[1] - slope.y * rows[2]) * (focal.y / depth);
    // By Lagrange's identity, which does not cancel for a thin splat.
    let normal = cross(across, upward);
    var out: Footprint;
    out.center = center.xy / depth * focal;
    out.depth = depth;
    out.bare = vec3f(dot(across, across), dot(across, upward), dot(upward, upward));
    out.bare_determinant = dot(normal, normal);
    out.area = area_of(out.bare, out.bare_determinant, DILATION);
    // It fades as it nears the near plane, where it would otherwise vanish at once.
    out.opacity = gaussian.opacity * saturate(depth / near - 1.0);
    out.opacity *= select(1.0, sqrt(out.bare_determinant) / out.area, cloud.is_antialiased != 0u);
    return out;
}

// Whether either eye sees any of it in a region, outside the hole that the inset fills.
fn is_seen(world: vec3f, footprint: Footprint, region: u32) -> bool {
    if !(footprint.opacity > parameters.cutoff && footprint.area < 1e12) {
        return false;
    }
    // With a tenth to spare, for canted eyes.
    let pixels = 1.1 * sqrt(2.0 * log(footprint.opacity / parameters.cutoff) * (footprint.bare.xz + DILATION));
    for (var view = 2u * region; view < 2u * region + frame.eyes; view++) {
        let clip = frame.views[view].clip_from_world * vec4f(world, 1.0);
        let reach = 2.0 * pixels / frame.views[view].rect.zw;
        let low = clip.xy / clip.w - reach;
        let high = clip.xy / clip.w + reach;
        let hole = frame.views[view].hole;
        let is_in_hole = all(low > min(hole.xy, hole.zw)) && all(high < max(hole.xy, hole.zw));
        if clip.w > 0.0 && all(low < vec2f(1.0)) && all(high > vec2f(-1.0)) && !is_in_hole {
            return true;
        }
    }
    return false;
}

// A splat's fixed number from 0 to 1. Lanes are in a k-d tree's order, so with their bits reversed the splats below any
// number are spread evenly.
fn lot_of(cloud: Cloud, chunk: u32, lane: u32) -> f32 {
    let shift = (chunk - cloud.first_chunk) * 0x9E3779B9u;
    return (f32((reverseBits(lane) + shift) >> 9u) + 0.5) / f32(1u << 23u);
}

fn code_of(priority: f32) -> u32 {
    return u32(clamp((log2(priority) - LOWEST_OCTAVE) * CODES_PER_OCTAVE, 1.0, 65535.0));
}

fn priority_of(code: f32) -> f32 {
    return exp2(code / CODES_PER_OCTAVE + LOWEST_OCTAVE);
}

fn least_threshold(region: u32) -> f32 {
    return select(0.0, f32(code_of(PERIPHERY_PRIORITY)), frame.regions > 1u && region != INSET);
}

// 23 bits that fall with the distance from the head, whichever way it is turned. A step is 4 µm at 1 m.
fn key_of(world: vec3f) -> u32 {
    let origin = round(state.head.position * ORIGIN_STEPS) / ORIGIN_STEPS;
    let nearest = bitcast<u32>(exp2(NEAREST_OCTAVE));
    return KEY_MASK - min((max(bitcast<u32>(distance(world, origin)), nearest) - nearest) >> 5u, KEY_MASK);
}

// A dispatch is at most 65,535 wide, so a large one has rows.
fn index_of(group: vec3u, groups: vec3u) -> u32 {
    return group.y * groups.x + group.x;
}

var<workgroup> own_priorities: array<atomic<u32>, LANES>;

// A workgroup for each chunk. It gives each slot its key, and its priority in each region.
@compute @workgroup_size(LANES) fn rank(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let chunk = index_of(group, groups);
    if chunk >= parameters.chunks {
        return;
    }
    let cloud = cloud_of(chunk);
    var entry = vec2u();
    if is_in_view(chunk_sphere(cloud, chunk)) {
        let gaussian = gaussian_of(cloud, chunk, lane);
        entry.x = key_of(gaussian.world);
        for (var region = 0u; region < frame.regions; region++) {
            let footprint = footprint_of(cloud, gaussian, region);
            let code = code_of(footprint.opacity * footprint.area / lot_of(cloud, chunk, lane));
            if f32(code) > least_threshold(region) && is_seen(gaussian.world, footprint, region) {
                entry.y |= code << (16u * region);
                atomicAdd(&own_priorities[code >> 8u], 1u);
            }
        }
    }
    work[parameters.capacity + chunk * LANES + lane] = entry;
    workgroupBarrier();
    let count = atomicLoad(&own_priorities[lane]);
    if count > 0u {
        atomicAdd(&state.priorities[lane], count);
    }
}

// How many priorities lie in each bin or above it.
var<workgroup> counts_from: array<u32, LANES>;

// The code that `wanted` priorities pass, or 0 if there are no more than that.
fn threshold_for(wanted: f32) -> f32 {
    if f32(counts_from[0]) <= wanted {
        return 0.0;
    }
    var bin = 0u;
    for (var step = LANES / 2u; step > 0u; step /= 2u) {
        bin += select(0u, step, f32(counts_from[bin + step]) > wanted);
    }
    let above = select(0u, counts_from[min(bin + 1u, LANES - 1u)], bin < LANES - 1u);
    return 256.0 * (f32(bin) + (f32(counts_from[bin]) - wanted) / f32(counts_from[bin] - above));
}

@compute @workgroup_size(LANES) fn choose(@builtin(local_invocation_index) lane: u32) {
    let bin = LANES - 1u - lane;
    let count = atomicLoad(&state.priorities[bin]);
    counts_from[bin] = sum_before(lane, count) + count;
    workgroupBarrier();
    if lane != 0u {
        return;
    }
    let seen = f32(counts_from[0]);
    let wanted = max(parameters.budget * seen, LEAST_BUDGET);
    // The threshold eases in. Otherwise it would jump from 0 to the lowest priority there is.
    let easing = saturate((1.0 - wanted / max(seen, 1.0)) / BUDGET_EASING);
    var threshold = max(threshold_for(wanted) + CODES_PER_OCTAVE * log2(max(easing, 1e-9)), 0.0);
    // Splats on the inset's border count twice. A threshold within a bin is an estimate, so it aims a little lower.
    if seen > f32(parameters.capacity) {
        threshold = max(threshold, threshold_for(0.99 * f32(parameters.capacity)));
    }
    state.threshold = threshold;
    let depth_budget = min(0.9 * f32(parameters.depth_capacity), max(wanted / 8.0, LEAST_BUDGET));
    state.depth_threshold = max(threshold, threshold_for(depth_budget));
}

// What a drawn splat's opacity times its area is multiplied by. It fades in over the first octave of priority above the
// threshold, and is then divided by that fade's mean over all lots, so that the expected cover stays the same.
fn gain_of(importance: f32, lot: f32, threshold: f32) -> f32 {
    let ratio = importance / priority_of(threshold);
    if threshold == 0.0 || ratio >= 2.0 {
        return 1.0;
    }
    let mean = select(1.0 - (1.0 - 0.5 * ratio) * (1.0 - 0.5 * ratio) / ratio, 0.75 * ratio, ratio < 1.0);
    return saturate(2.0 - 2.0 * lot / ratio) / mean;
}

// Turns each sorted entry into the splat to draw, in place.
@compute @workgroup_size(LANES) fn gather(
    @builtin(workgroup_id) group: vec3u,
    @builtin(num_workgroups) groups: vec3u,
    @builtin(local_invocation_index) own_lane: u32,
) {
    let index = index_of(group, groups) * LANES + own_lane;
    if index >= state.count {
        return;
    }
    let region = work[index].x >> KEY_BITS;
    let chunk = work[index].y / LANES;
    let lane = work[index].y % LANES;
    let cloud = cloud_of(chunk);
    let gaussian = gaussian_of(cloud, chunk, lane);
    let footprint = footprint_of(cloud, gaussian, region);
    let importance = footprint.opacity * footprint.area;
    let lot = lot_of(cloud, chunk, lane);
    // A gain goes into the opacity until that is full, and then into the area. The dilation does not grow: far away it
    // has piled splats a hundred deep, and making up for those would save no fill.
    let cover = footprint.opacity * gain_of(importance, lot, max(state.threshold, least_threshold(region)));
    let growth = max(cover, 1.0);
    let dilation = DILATION * select(1.0, growth, cloud.is_antialiased != 0u);
    let covariance = footprint.bare * growth + vec3f(dilation, 0.0, dilation);
    let area = area_of(footprint.bare * growth, footprint.bare_determinant * growth * growth, dilation);

    let direction = normalize(gaussian.local - vec4f(state.head.position, 1.0) * cloud.local_from_world);
    var color = color_of(cloud, chunk, lane, direction);
    if cloud.is_linear != 0u || parameters.converts_colors != 0u {
        let light = select(linear_from_srgb(color), color, cloud.is_linear != 0u);
        color = srgb_from_linear(parameters.color_matrix * light);
    }
    let is_bright = any(color > vec3f(1.02));

    let unit = state.head.scales[region].z;
    let center = footprint.center / unit;
    let factor = vec3f(covariance.z, covariance.y, area) / (sqrt(covariance.z) * unit);
    let halves = clamp(factor, vec3f(-6e4), vec3f(6e4));
    let depth = pack2x16unorm(vec2f(0.0, (log2(footprint.depth) - NEAREST_OCTAVE) / OCTAVES));
    let stored = vec4f(select(color, color / BRIGHT, is_bright), sqrt(cover / growth));
    let packed_color = (pack4x8unorm(stored) & ~BRIGHT_BIT) | select(0u, BRIGHT_BIT, is_bright);
    work[index] = vec2u(pack2x16snorm(center / (1.0 + abs(center))), packed_color);
    work[parameters.capacity + index] = vec2u(pack2x16float(halves.xy), pack2x16float(vec2f(halves.z, 0.0)) | depth);

    // Depth takes a smaller sample, as solid discs with the same expected cover.
    if footprint.opacity >= LEAST_SOLID && f32(code_of(importance / lot)) > state.depth_threshold {
        let threshold = max(state.depth_threshold, least_threshold(region));
        let radius_squared = 2.0 * max(importance, priority_of(threshold)) / area;
        let place = atomicAdd(&state.depth_counts[region], 1u);
        if place < parameters.depth_capacity {
            let radius = u32(clamp(3.0 * log2(radius_squared) + 12.5, 0.0, 63.0));
            table[region * parameters.depth_capacity + place] = index | (radius << INDEX_BITS);
        }
    }
}

// A lane for each draw.
@compute @workgroup_size(4) fn finish(@builtin(local_invocation_index) draw: u32) {
    let region = draw % 2u;
    let coarse = state.coarse_count;
    var range = select(vec2u(0u, coarse), vec2u(coarse, state.count - coarse), region == INSET);
    if draw >= 2u {
        let count = min(atomicLoad(&state.depth_counts[region]), parameters.depth_capacity);
        range = vec2u(region * parameters.depth_capacity, count);
    }
    state.draws.ranges[draw] = vec4u(range, 0u, 0u);
    state.draws.arguments[draw] = DrawArguments(3u * range.y, 1u, vec2u());
}
