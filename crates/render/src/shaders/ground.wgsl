// An endless level plane: a grid, or else the sun's shadows alone.

#import steadyframe::camera::{VertexId, frame, view_of, views}
#import steadyframe::lighting::{in_target_primaries, sun_share}

// Brings the plane this much nearer in depth, for a view from straight above, where a bias by slope is nothing.
const NEARER = 1.0002;
// As shares of their own spacing: 4 and 8 mm by default.
const FINE_WIDTH = 0.016;
const STRONG_WIDTH = 0.008;

struct Corner {
    @builtin(position) position: vec4f,
    // x and z from the point under the eye, and w, which is 0 at the horizon.
    @location(0) offset: vec3f,
    @location(1) @interpolate(flat) under_eye: vec3f,
#ifdef MOTION
    @location(2) previous_pixel: vec3f,
#endif
}

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
}

@vertex fn vertex(id: VertexId) -> Corner {
    let eye = views[view_of(id)].position;
    var out: Corner;
#ifdef GRID
    out.under_eye = vec3f(eye.x, frame.effects.grid_height, eye.z);
#else
    out.under_eye = vec3f(eye.x, frame.effects.floor_height, eye.z);
#endif
    // Each triangle has one corner under the eye, and two at infinity.
    let quarter = id.vertex / 3u + id.vertex % 3u;
    let horizon = vec3f(select(vec2f(-1.0), vec2f(1.0), (vec2u(quarter, quarter + 1u) & vec2u(2u)) == vec2u()), 0.0);
    out.offset = select(horizon, vec3f(0.0, 0.0, 1.0), id.vertex % 3u == 0u);
    let world = vec4f(out.under_eye, 1.0) * out.offset.z + vec4f(out.offset.x, 0.0, out.offset.y, 0.0);
    out.position = views[view_of(id)].clip_from_world * world * vec4f(1.0, 1.0, NEARER, 1.0);
#ifdef MOTION
    out.previous_pixel = (views[view_of(id)].previous_pixel_from_world * world).xyw;
#endif
    return out;
}

// How much of the way from 0 to `at` lies on lines of `width`, which start at each whole number.
fn length_on_lines(at: vec2f, width: f32) -> vec2f {
    return floor(at) * width + min(fract(at), vec2f(width));
}

// The exact mean of the lines over a box of `footprint`, so that far ones fade and do not shimmer.
fn coverage(at: vec2f, footprint: vec2f, width: f32) -> f32 {
    let start = fract(at) + (width - footprint) / 2.0;
    let share = (length_on_lines(start + footprint, width) - length_on_lines(start, width)) / footprint;
    return share.x + share.y - share.x * share.y;
}

@fragment fn fragment(in: Corner) -> Output {
    let offset = in.offset.xy / max(in.offset.z, 1e-6);
    var out: Output;
#ifdef GRID
    let spacing = frame.effects.grid_spacing;
    let at = (in.under_eye.xz + offset) / spacing;
    // A box of one pixel still shows steps on a slanted line.
    let footprint = max(1.5 * sqrt(dpdx(offset) * dpdx(offset) + dpdy(offset) * dpdy(offset)) / spacing, vec2f(1e-4));
    let lines = max(0.5 * coverage(at, footprint, FINE_WIDTH), coverage(at / 4.0, footprint / 4.0, STRONG_WIDTH));
    let near = 1.0 - smoothstep(0.1, 1.0, length(offset) / frame.effects.grid_distance);
    let color = frame.effects.grid_color;
    out.color = in_target_primaries(vec4f(color.rgb, 1.0)) * saturate(color.a * lines * near);
#else
    let shadow = 1.0 - sun_share(in.under_eye + vec3f(offset.x, 0.0, offset.y), vec3f(0.0, 1.0, 0.0));
    // Shadows fade as the sun sets.
    out.color.a = saturate(shadow * frame.effects.floor_opacity) * saturate(frame.to_sun.y * 10.0);
#endif
    if out.color.a < 0.001 {
        discard;
    }
#ifdef MOTION
    let motion = in.previous_pixel.xy / max(in.previous_pixel.z, 1e-4) - in.position.xy;
    out.motion = vec4f(clamp(motion, vec2f(-3e4), vec2f(3e4)), 0.0, 1.0);
#endif
    return out;
}
