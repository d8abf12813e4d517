// Temporal anti-aliasing: blends one view's jittered picture into its history. Texture fetches are what it costs, so a
// flat pixel takes three and any other ten.

#import steadyframe::camera::{frame, views}

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
@group(1) @binding(2) var motion: texture_2d<f32>;
@group(1) @binding(3) var history: texture_2d<f32>;

// Corners that differ from the pixel by less than this share would clamp any history to within two 8-bit steps. Higher
// lets faint edges crawl; lower fetches history for nothing.
const FLAT = 0.0075;
// The share of a new frame where the history lies half-way between pixels, and so is blurred the most by its filter.
// Higher lets moving edges crawl; lower softens them.
const MOVING_WEIGHT = 0.2;
// How much of that blur is undone. At 0.25 it is as much as Catmull-Rom undoes. Higher lets moving edges crawl.
const SHARPENING = 0.3;
// Motions that differ by less than this share are taken for those of one surface. Higher blurs the edges between two.
const ONE_SURFACE = 0.1;

struct Output {
    @location(0) history: vec4f,
#ifdef TO_TARGET
    @location(1) shown: vec4f,
#endif
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

fn longer(a: vec2f, b: vec2f) -> vec2f {
    return select(a, b, dot(b, b) > dot(a, a));
}

// An edge moves with whichever of its sides moves more. This needs no depth, which MSAA cannot resolve.
fn motion_near(uv: vec2f) -> vec2f {
    let a = textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(-1, 1)).xy;
    let b = textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(1, -1)).xy;
    let c = textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(-1, -1)).xy;
    let d = textureSampleLevel(motion, bilinear, uv, 0.0, vec2i(1, 1)).xy;
    let longest = longer(longer(a, b), longer(c, d));
    // Within one surface the mean is the pixel's own motion, and the longest would drag the history sideways.
    let mean = (a + b + c + d) / 4.0;
    let apart = longest - mean;
    return select(longest, mean, dot(apart, apart) < ONE_SURFACE * ONE_SURFACE * dot(longest, longest));
}

// The mean of the four pixels that meet at one of this pixel's corners.
fn corner(uv: vec2f, towards: vec2f) -> vec4f {
    return textureSampleLevel(picture, bilinear, uv + 0.5 * towards * frame.texel, 0.0);
}

fn resolve(pixel: vec2f) -> vec4f {
    let uv = pixel * frame.texel;
    let now = textureSampleLevel(picture, bilinear, uv, 0.0);
    // These two see seven of the nine pixels around.
    let upper = corner(uv, vec2f(-1.0, -1.0)) - now;
    let lower = corner(uv, vec2f(1.0, 1.0)) - now;
    if all(abs(upper) + abs(lower) <= now * FLAT) {
        return now;
    }
    let left = corner(uv, vec2f(-1.0, 1.0)) - now;
    let right = corner(uv, vec2f(1.0, -1.0)) - now;
    // The factor takes this pixel's own quarter out of each mean.
    let least = now + 4.0 / 3.0 * min(min(min(left, right), min(upper, lower)), vec4f());
    let most = now + 4.0 / 3.0 * max(max(max(left, right), max(upper, lower)), vec4f());

    let view = views[0];
    let place = (pixel + motion_near(uv) - view.rect.xy) * view.previous_scale;
    let blur = fract(place - 0.5) * (1.0 - fract(place - 0.5));
    // After Jimenez's one-tap bicubic filter: this frame's Laplacian stands in for the history's.
    let past = textureSampleLevel(history, bilinear, (view.previous_rect.xy + place) * frame.texel, 0.0)
        - SHARPENING * (blur.x + blur.y) * (left + right + upper + lower);
    // There is no past where the filter reaches off the last frame, or where that was empty and this is well covered.
    let is_off = any(min(place, view.previous_rect.zw - place) < vec2f(1.5));
    let is_new = is_off || past.a < least.a - 0.5 || frame.taa_weight == 1.0;
    let weight = max(frame.taa_weight, mix(frame.taa_weight, MOVING_WEIGHT, 4.0 * max(blur.x, blur.y)));
    return select(mix(clamp(past, least, most), now, weight), now, is_new);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> Output {
    var out: Output;
    out.history = resolve(position.xy);
#ifdef TO_TARGET
    out.shown = vec4f(out.history.rgb, max(out.history.a, frame.least_alpha));
#endif
    return out;
}
