// Line segments as screen-space capsules with analytic anti-aliasing. Segments that meet are cut along their joint's
// bisector, so that a translucent polyline blends no pixel twice.

#import steadyframe::camera::{VertexId, project_unjittered, view_of, views}

// `pass.rs` has the same layout.
struct Segment {
    // The neighbours' far ends, or this segment's own ends where it has no neighbour.
    @location(0) before: vec3f,
    @location(1) after: vec3f,
    // A place in the world, and a radius in metres.
    @location(2) start: vec4f,
    @location(3) end: vec4f,
    @location(4) start_color: vec4f,
    @location(5) end_color: vec4f,
}

struct Capsule {
    @builtin(position) position: vec4f,
    // For each end: its pixel, its radius in pixels, and its distance ahead of the eye.
    @location(0) @interpolate(flat) start: vec4f,
    @location(1) @interpolate(flat) end: vec4f,
    @location(2) @interpolate(flat) start_color: vec4f,
    @location(3) @interpolate(flat) end_color: vec4f,
    // The normals of the two bisectors, or zero at a free end.
    @location(4) @interpolate(flat) joints: vec4f,
}

// Half a pixel of smoothed edge, and the 0.71 pixels from a pixel's centre to its farthest sample.
const MARGIN = 1.25;

// How far from `point` towards `other` the segment passes the near plane, which is where w equals z. 0 if it is in front.
fn near_cut(point: vec4f, other: vec4f) -> f32 {
    return select(0.0, (point.z - point.w) / (other.w - point.w), point.w < point.z);
}

fn to_pixel(clip: vec4f, rect: vec4f) -> vec2f {
    return rect.xy + (clip.xy / clip.w * vec2f(0.5, -0.5) + 0.5) * rect.zw;
}

// Zero for an offset too short to have a direction.
fn direction(offset: vec2f) -> vec2f {
    return select(vec2f(0.0), normalize(offset), dot(offset, offset) > 1e-6);
}

fn bisector(before: vec4f, joint: vec4f, after: vec4f, rect: vec4f) -> vec2f {
    let pixel = to_pixel(joint, rect);
    let arriving = direction(pixel - to_pixel(mix(before, joint, near_cut(before, joint)), rect));
    let leaving = direction(to_pixel(mix(after, joint, near_cut(after, joint)), rect) - pixel);
    let is_joint = joint.w >= joint.z && any(arriving != vec2f(0.0)) && any(leaving != vec2f(0.0));
    return select(vec2f(0.0), arriving + leaving, is_joint);
}

// A strip of three quads: the start's cap, the body and the end's cap. So the body has the line's true depth.
@vertex
fn vertex(id: VertexId, segment: Segment) -> Capsule {
    var out: Capsule;
    let start = project_unjittered(id, segment.start.xyz);
    let end = project_unjittered(id, segment.end.xyz);
    if max(start.w, end.w) <= start.z {
        return out;
    }
    let rect = views[view_of(id)].rect;
    let focal_length = abs(views[view_of(id)].clip_from_tangent.y) * rect.w * 0.5;
    let cuts = vec2f(near_cut(start, end), 1.0 - near_cut(end, start));
    let radii = mix(vec2f(segment.start.w), vec2f(segment.end.w), cuts);
    let first = mix(start, end, cuts.x);
    let last = mix(end, start, 1.0 - cuts.y);
    out.start = vec4f(to_pixel(first, rect), radii.x * focal_length / first.w, first.w);
    out.end = vec4f(to_pixel(last, rect), radii.y * focal_length / last.w, last.w);
    out.start_color = mix(segment.start_color, segment.end_color, cuts.x);
    out.end_color = mix(segment.start_color, segment.end_color, cuts.y);
    out.joints = vec4f(
        bisector(project_unjittered(id, segment.before), start, end, rect),
        bisector(start, end, project_unjittered(id, segment.after), rect),
    );

    let column = id.vertex / 2u;
    let is_end = column >= 2u;
    let own = select(out.start, out.end, is_end);
    var along = direction(out.end.xy - out.start.xy);
    along = select(along, vec2f(1.0, 0.0), all(along == vec2f(0.0)));
    let cap = f32(column == 3u) - f32(column == 0u);
    let side = f32(id.vertex % 2u) * 2.0 - 1.0;
    let pixel = own.xy + (along * cap + vec2f(-along.y, along.x) * side) * (max(own.z, 0.5) + MARGIN);
    // The depth of the line's near side, so that one which lies on a surface is not hidden by it.
    let depth = start.z / max(own.w - select(radii.x, radii.y, is_end), start.z);
    out.position = vec4f(((pixel - rect.xy) / rect.zw - 0.5) * vec2f(2.0, -2.0), depth, 1.0);
    return out;
}

@fragment
fn fragment(in: Capsule) -> @location(0) vec4f {
    let pixel = in.position.xy;
    let axis = in.end.xy - in.start.xy;
    let along = saturate(dot(pixel - in.start.xy, axis) / max(dot(axis, axis), 1e-6));
    let radius = mix(in.start.z, in.end.z, along);
    // A line thinner than a pixel is drawn one pixel wide and fainter, so that it does not break up.
    let drawn = max(radius, 0.5);
    let coverage = saturate(drawn + 0.5 - distance(pixel, in.start.xy + axis * along)) * radius / drawn;
    let is_before = dot(pixel - in.start.xy, in.joints.xy) < 0.0;
    let is_after = dot(pixel - in.end.xy, in.joints.zw) >= 0.0 && any(in.joints.zw != vec2f(0.0));
    if coverage <= 0.0 || is_before || is_after {
        discard;
    }
    let perspective_correct = along * in.start.w / mix(in.end.w, in.start.w, along);
    return mix(in.start_color, in.end_color, perspective_correct) * coverage;
}
