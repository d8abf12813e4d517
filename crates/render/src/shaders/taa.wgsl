// Blends one view's jittered picture into its history.

#import steadyframe::camera::{frame, views}

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
@group(1) @binding(2) var motion: texture_2d<f32>;
@group(1) @binding(3) var history: texture_2d<f32>;

// A neighbourhood with less relative contrast than this would clamp any history to within two 8-bit steps. Higher
// lets faint edges crawl; lower fetches history for nothing.
const FLAT = 0.015;
// The share of a new frame where the history lies half-way between pixels, and so is blurred the most by its filter.
// Higher lets moving edges crawl; lower softens them.
const MOVING_WEIGHT = 0.2;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(flat) texel: vec2f,
}

struct Output {
    @location(0) history: vec4f,
#ifdef TO_TARGET
    @location(1) shown: vec4f,
#endif
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let corner = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    return Corner(vec4f(corner, 0.0, 1.0), 1.0 / vec2f(textureDimensions(picture)));
}

fn longer(a: vec2f, b: vec2f) -> vec2f {
    return select(a, b, dot(b, b) > dot(a, a));
}

// An edge moves with whichever of its sides moves more. This needs no depth, which MSAA cannot resolve.
fn motion_near(uv: vec2f) -> vec2f {
    let rising = longer(
        textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(-1, 1)).xy,
        textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(1, -1)).xy,
    );
    let falling = longer(
        textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(-1, -1)).xy,
        textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(1, 1)).xy,
    );
    return longer(rising, falling);
}

// Keys's cubic with a = -0.75, without its four corners, in five bilinear taps. One tap alone, and even Catmull-Rom,
// blurs whatever moves.
fn history_at(pixel: vec2f, texel: vec2f) -> vec4f {
    let first = floor(pixel - 0.5) + 0.5;
    let f = pixel - first;
    let bend = 0.75 * f * (f - 1.0);
    let before = bend * (1.0 - f);
    let after = bend * f;
    let inner = 1.0 - bend;
    let middle = (first + f * (0.75 + f * (1.5 - 1.25 * f)) / inner) * texel;
    let low = (first - 1.0) * texel;
    let high = (first + 2.0) * texel;
    let weights = vec4f(before.x, after.x, before.y, after.y) / inner.xxyy;
    let sum = textureSampleLevel(history, bilinear, middle, 0.0)
        + textureSampleLevel(history, bilinear, vec2f(low.x, middle.y), 0.0) * weights.x
        + textureSampleLevel(history, bilinear, vec2f(high.x, middle.y), 0.0) * weights.y
        + textureSampleLevel(history, bilinear, vec2f(middle.x, low.y), 0.0) * weights.z
        + textureSampleLevel(history, bilinear, vec2f(middle.x, high.y), 0.0) * weights.w;
    return sum / (1.0 + dot(weights, vec4f(1.0)));
}

fn resolve(pixel: vec2f, texel: vec2f) -> vec4f {
    let uv = pixel * texel;
    // Alpha is coverage, and these two taps see seven of the nine pixels around.
    let upper = textureSampleLevel(picture, bilinear, uv - 0.5 * texel, 0.0);
    let lower = textureSampleLevel(picture, bilinear, uv + 0.5 * texel, 0.0);
    if upper.a + lower.a == 0.0 {
        return upper;
    }

    let now = textureSampleLevel(picture, bilinear, uv, 0.0);
    let left = textureSampleLevel(picture, bilinear, uv, 0.0, vec2i(-1, 0));
    let right = textureSampleLevel(picture, bilinear, uv, 0.0, vec2i(1, 0));
    let above = textureSampleLevel(picture, bilinear, uv, 0.0, vec2i(0, -1));
    let below = textureSampleLevel(picture, bilinear, uv, 0.0, vec2i(0, 1));
    let least = min(min(min(left, right), min(above, below)), now);
    let most = max(max(max(left, right), max(above, below)), now);
    if all(most * (1.0 - FLAT) <= least) {
        return now;
    }

    let view = views[0];
    let place = (pixel + motion_near(uv) - view.rect.xy) / view.rect.zw * view.previous_rect.zw;
    let past = history_at(view.previous_rect.xy + place, texel);
    // There is no past where the filter reaches off the last frame, or where that was empty and this is well covered.
    let is_off = any(min(place, view.previous_rect.zw - place) < vec2f(1.5));
    let is_new = is_off || past.a < least.a - 0.5 || frame.taa_weight == 1.0;
    let between = fract(place - 0.5) * (1.0 - fract(place - 0.5)) * 4.0;
    let weight = max(frame.taa_weight, mix(frame.taa_weight, MOVING_WEIGHT, max(between.x, between.y)));
    return select(mix(clamp(past, least, most), now, weight), now, is_new);
}

@fragment fn fragment(in: Corner) -> Output {
    var out: Output;
    out.history = resolve(in.position.xy, in.texel);
#ifdef TO_TARGET
    out.shown = vec4f(out.history.rgb, max(out.history.a, frame.least_alpha));
#endif
    return out;
}
