// The environment's panorama, where nothing else is drawn.

#import steadyframe::camera::{FARTHEST_DEPTH, VertexId, frame, view_of, views}
#import steadyframe::lighting::{in_target_primaries, look}

@group(1) @binding(0) var panorama: texture_2d<f32>;
@group(1) @binding(1) var fading_panorama: texture_2d<f32>;
@group(1) @binding(2) var wrapping: sampler;

const TAU = 6.28318531;
// Pixels across a texel from which bilinear filtering shows its diamonds, and the cubic filter takes over.
const CUBIC_FROM = 3.0;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
#ifdef MOTION
    @location(1) previous_pixel: vec3f,
#endif
}

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
}

// From the world into an environment that is turned about +Y by this cosine and sine.
fn turned(d: vec3f, turn: vec2f) -> vec3f {
    return vec3f(turn.x * d.x - turn.y * d.z, d.y, turn.y * d.x + turn.x * d.z);
}

@vertex fn vertex(id: VertexId) -> Corner {
    let corner = vec2f(f32(id.vertex & 1u), f32(id.vertex >> 1u)) * 4.0 - 1.0;
    let rows = transpose(views[view_of(id)].clip_from_world);
    var out: Corner;
    out.position = vec4f(corner, FARTHEST_DEPTH, 1.0);
    // The line in which the planes of this clip x and this clip y meet.
    out.direction = cross(rows[1].xyz - corner.y * rows[3].xyz, rows[0].xyz - corner.x * rows[3].xyz);
#ifdef MOTION
    let before = turned(out.direction, frame.sky.turn_since_last_frame);
    out.previous_pixel = (views[view_of(id)].previous_pixel_from_world * vec4f(before, 0.0)).xyw;
#endif
    return out;
}

// A cubic B-spline over one level, in four bilinear taps.
fn cubic(map: texture_2d<f32>, uv: vec2f, level: f32) -> vec3f {
    let size = max(floor(vec2f(textureDimensions(map)) * exp2(-level) + 0.001), vec2f(1.0));
    let first = floor(uv * size - 0.5) + 0.5;
    let f = uv * size - first;
    let g = 1.0 - f;
    let after = (1.0 + f * (3.0 + f * (3.0 - 2.0 * f))) / 6.0;
    let low = (first - g * g * g / (6.0 - 6.0 * after)) / size;
    let high = (first + 1.0 + f * f * f / (6.0 * after)) / size;
    let top = mix(tap(map, low, level), tap(map, vec2f(high.x, low.y), level), after.x);
    let bottom = mix(tap(map, vec2f(low.x, high.y), level), tap(map, high, level), after.x);
    return mix(top, bottom, after.y);
}

fn tap(map: texture_2d<f32>, uv: vec2f, level: f32) -> vec3f {
    return textureSampleLevel(map, wrapping, uv, level).rgb;
}

// `pixel` is the radians that a pixel spans. The level comes from it, since `uv` jumps where the panorama wraps.
fn radiance(map: texture_2d<f32>, d: vec3f, pixel: f32) -> vec3f {
    let uv = vec2f(atan2(d.x, -d.z) / TAU + 0.5, atan2(length(d.xz), d.y) * (2.0 / TAU));
    let texel = TAU / f32(textureDimensions(map).x);
    let level = log2(max(max(pixel, frame.sky.blur) / texel, 1.0));
    let smoothing = saturate(max(texel, frame.sky.blur * CUBIC_FROM) / pixel - CUBIC_FROM);
    if smoothing == 0.0 {
        return tap(map, uv, level);
    }
    var color = cubic(map, uv, floor(level));
    if fract(level) > 0.0 {
        color = mix(color, cubic(map, uv, ceil(level)), fract(level));
    }
    if smoothing < 1.0 {
        color = mix(tap(map, uv, level), color, smoothing);
    }
    return color;
}

@fragment fn fragment(in: Corner) -> Output {
    let d = normalize(in.direction);
    let pixel = sqrt(length(cross(dpdx(d), dpdy(d))));
    var light = radiance(panorama, turned(d, frame.environment.rotation), pixel) * frame.sky.weights.x;
    if frame.sky.weights.y > 0.0 {
        light += radiance(fading_panorama, turned(d, frame.fading_environment.rotation), pixel) * frame.sky.weights.y;
    }
    let color = in_target_primaries(vec4f(look(light), 1.0)).rgb;
    // Interleaved gradient noise, one step of 8-bit sRGB wide, hides the bands of a smooth sky.
    let noise = fract(52.9829189 * fract(dot(in.position.xy, vec2f(0.06711056, 0.00583715)))) - 0.5;
    var out: Output;
    out.color = vec4f(color + noise * sqrt(saturate(color)) * (2.0 / 255.0), 1.0);
#ifdef MOTION
    let motion = in.previous_pixel.xy / max(in.previous_pixel.z, 1e-4) - in.position.xy;
    out.motion = vec4f(clamp(motion, vec2f(-3e4), vec2f(3e4)), 0.0, 1.0);
#endif
    return out;
}
