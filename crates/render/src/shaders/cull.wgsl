// Frustum culling, levels of detail and Hi-Z occlusion culling: fills the draws from the latched camera.
// With the occlusion cull, `early` lists what the last frame saw,
// and `late` adds whatever the depth of that does not hide, so nothing that shows is ever missing.

#import steadyframe::camera::{CASCADE_VIEWS, INSET_VIEWS, PICK_VIEW, frame, poses, records}

struct Draw {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

struct Counts {
    drawn: atomic<u32>,
    hidden: atomic<u32>,
}

@group(1) @binding(0) var<storage, read_write> draws: array<Draw>;
@group(1) @binding(1) var<storage, read_write> listed: array<u32>;
// For each instance, a bit for each region that did not see it in the last frame, and above those its level of detail.
@group(1) @binding(2) var<storage, read_write> memory: array<u32>;
@group(1) @binding(3) var<storage, read_write> counts: Counts;
@group(2) @binding(0) var<storage> pyramid: array<f32>;

// These agree with `batches.rs` and `mirror/records.rs`.
const LATE_LISTS = 2u;
const CASCADE_LISTS = 4u;
const PICK_LIST = 6u;
const CASTS = 1u;
const BLENDS = 2u;
const MARGIN_SHIFT = 16u;
const MARGIN_STEP = 0.01;
// A coarser level is taken only at this share of the allowed error, so that a swaying head does not flicker between two.
const HYSTERESIS = 0.9;

const UNSEEN_BITS = 3u;
const LEVEL_SHIFT = 2u;

// A box wider than this, in pixels, is tested on tiles. Higher reads more cells; lower hides less.
const WIDEST_ON_CELLS = 128.0;
// Keeps a flat object from hiding itself through rounding. Higher misses what stands close behind a wall.
const DEPTH_MARGIN = 1.0005;

// Three half axes and the centre.
fn world_box(instance: u32) -> mat4x4f {
    let record = records[instance];
    let center = record.center;
    var extent = record.extent;
    let rows = poses[instance * 2u + frame.current_poses];
    let axes = transpose(rows);
    if record.traits >> MARGIN_SHIFT != 0u {
        let scale = vec3f(length(axes[0]), length(axes[1]), length(axes[2]));
        extent += f32(record.traits >> MARGIN_SHIFT) * MARGIN_STEP / max(scale, vec3f(1e-12));
    }
    return mat4x4f(
        vec4f(axes[0] * extent.x, 0.0),
        vec4f(axes[1] * extent.y, 0.0),
        vec4f(axes[2] * extent.z, 0.0),
        vec4f(vec4f(center, 1.0) * rows, 1.0),
    );
}

// Whether any of a box is on the inner side of a plane, given as its distances to the axes and the centre.
fn reaches(distances: vec4f) -> bool {
    return distances.w + dot(abs(distances.xyz), vec3f(1.0)) >= 0.0;
}

// Whether all of a box lies in the part of a view that a sharper view draws.
fn in_hole(clip: mat4x4f, hole: vec4f) -> bool {
    return !(reaches(hole.x * clip[3] - clip[0]) || reaches(clip[0] - hole.z * clip[3])
        || reaches(hole.w * clip[3] - clip[1]) || reaches(clip[1] - hole.y * clip[3]));
}

// The near plane is left out: the sides meet at the eye, and a cascade keeps what lies towards the sun.
fn in_view(view: u32, box: mat4x4f) -> bool {
    let clip = transpose(frame.views[view].clip_from_world * box);
    return reaches(clip[3] - clip[0]) && reaches(clip[3] + clip[0]) && reaches(clip[3] - clip[1])
        && reaches(clip[3] + clip[1]) && reaches(clip[2])
        && (frame.keeps_hole != 0u || !in_hole(clip, frame.views[view].hole));
}

fn in_region(region: u32, box: mat4x4f) -> bool {
    return in_view(region * INSET_VIEWS, box) || (frame.eyes == 2u && in_view(region * INSET_VIEWS + 1u, box));
}

fn is_hidden(view: u32, eye: u32, box: mat4x4f) -> bool {
    let clip = frame.views[view].clip_from_world * box;
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let point = clip * vec4f(vec3f((vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u)) * 2.0 - 1.0, 1.0);
        if point.w <= point.z {
            return false;
        }
        let place = vec3f(point.xy / point.w * vec2f(0.5, -0.5) + 0.5, point.z / point.w);
        low = min(low, place);
        high = max(high, place);
    }
    let rect = frame.views[view].rect;
    let first = rect.xy + clamp(low.xy * rect.zw - 1.0, vec2f(), rect.zw - 1.0);
    let last = rect.xy + clamp(high.xy * rect.zw + 1.0, vec2f(), rect.zw - 1.0);
    let on_tiles = any(last - first > vec2f(WIDEST_ON_CELLS));
    let shift = vec2u(select(3u, 6u, on_tiles));
    let tiles = frame.pyramid_tiles;
    let row = select(tiles.x * 8u, tiles.x, on_tiles);
    let level = eye * frame.pyramid_stride + select(0u, tiles.x * tiles.y * 64u, on_tiles);
    let start = vec2u(first) >> shift;
    let end = vec2u(last) >> shift;
    for (var y = start.y; y <= end.y; y++) {
        for (var x = start.x; x <= end.x; x++) {
            if pyramid[level + y * row + x] <= high.z * DEPTH_MARGIN {
                return false;
            }
        }
    }
    return true;
}

fn level_count(instance: u32) -> u32 {
    return records[instance].levels & 0xffffu;
}

// The coarsest level whose error is too small to see from between the eyes. Both eyes and the shadows draw that one.
fn level_of(instance: u32, center: vec3f) -> u32 {
    if frame.draws_directly != 0u || level_count(instance) == 1u {
        return records[instance].levels >> 16u;
    }
    let axes = transpose(poses[instance * 2u + frame.current_poses]);
    let stretch = max(length(axes[0]), max(length(axes[1]), length(axes[2])));
    let head = (frame.views[0].position + frame.views[frame.eyes - 1u].position) / 2.0;
    let nearest = distance(center, head) - length(records[instance].extent) * stretch;
    let before = memory[instance] >> LEVEL_SHIFT;
    for (var level = level_count(instance) - 1u; level > 0u; level--) {
        let share = select(1.0, HYSTERESIS, level > before);
        if records[instance].errors[level] * stretch * frame.detail_scale < nearest * share {
            return level;
        }
    }
    return 0u;
}

fn append(list: u32, instance: u32, level: u32) {
    let draw = list * frame.batch_count + records[instance].batches[level];
    listed[draws[draw].first_instance + atomicAdd(&draws[draw].instance_count, 1u)] = instance;
}

fn is_early(instance: u32, region: u32) -> bool {
    return ((memory[instance] >> region) & 1u) == 0u && (records[instance].traits & BLENDS) == 0u;
}

@compute @workgroup_size(64) fn early(@builtin(global_invocation_id) id: vec3u) {
    let instance = id.x;
    if instance >= frame.instance_count || level_count(instance) == 0u {
        return;
    }
    let box = world_box(instance);
    let level = level_of(instance, box[3].xyz);
    memory[instance] = (memory[instance] & UNSEEN_BITS) | (level << LEVEL_SHIFT);
    var is_drawn = false;
    for (var region = 0u; region < frame.regions; region++) {
        if (frame.occludes == 0u || is_early(instance, region)) && in_region(region, box) {
            append(region, instance, level);
            is_drawn = true;
        }
    }
    if is_drawn && frame.occludes == 0u {
        atomicAdd(&counts.drawn, 1u);
    }
    for (var cascade = 0u; cascade < frame.cascade_count; cascade++) {
        if (records[instance].traits & CASTS) != 0u && in_view(CASCADE_VIEWS + cascade, box) {
            append(CASCADE_LISTS + cascade, instance, level);
        }
    }
    if frame.picks != 0u && in_view(PICK_VIEW, box) {
        // A ray can start anywhere, so it meets the finest level. A direct draw has room only at the chosen one.
        append(PICK_LIST, instance, level * frame.draws_directly);
    }
}

@compute @workgroup_size(64) fn late(@builtin(global_invocation_id) id: vec3u) {
    let instance = id.x;
    if instance >= frame.instance_count || level_count(instance) == 0u {
        return;
    }
    let box = world_box(instance);
    let level = memory[instance] >> LEVEL_SHIFT;
    var unseen_now = 0u;
    var is_in_view = false;
    var is_drawn = false;
    for (var region = 0u; region < frame.regions; region++) {
        var is_inside = false;
        var shows = false;
        for (var eye = 0u; eye < frame.eyes && !shows; eye++) {
            let view = region * INSET_VIEWS + eye;
            if in_view(view, box) {
                is_inside = true;
                shows = !is_hidden(view, eye, box);
            }
        }
        let was_drawn = is_inside && is_early(instance, region);
        if shows && !was_drawn {
            append(LATE_LISTS + region, instance, level);
        }
        unseen_now |= u32(!shows) << region;
        is_in_view = is_in_view || is_inside;
        is_drawn = is_drawn || shows || was_drawn;
    }
    memory[instance] = unseen_now | (level << LEVEL_SHIFT);
    if is_drawn {
        atomicAdd(&counts.drawn, 1u);
    } else if is_in_view {
        atomicAdd(&counts.hidden, 1u);
    }
}
