// Copies the scene behind glass into a mip chain, within the glass's bounds. Each eye's copy is its whole picture,
// with the foveated inset laid over.

#import steadyframe::camera::{frame, views}
#import steadyframe::picture::pixel_at

#ifdef MULTISAMPLED
@group(1) @binding(0) var source: texture_multisampled_2d<f32>;
#else
@group(1) @binding(0) var source: texture_2d<f32>;
#endif
#ifdef MIP_LEVEL
@group(1) @binding(1) var bilinear: sampler;
#endif

// Texels around the bounds that each level fills, as far as a bilinear tap at the bounds reaches.
const MARGIN = 1.0;

struct Corner {
    @builtin(position) position: vec4f,
    // The side of this level's texels, in pixels.
    @location(0) @interpolate(flat) texel: f32,
    @location(1) @interpolate(flat) bounds: vec4f,
}

// The instance's index holds the level in its low four bits, and above them which of the frame's copies this is.
@vertex fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) job: u32) -> Corner {
    let eye = u32(views[0].eye);
    let texel = f32(1u << (job & 15u));
    let drawn = frame.glass.bounds[(job >> 4u) * 2u + eye];
    let is_far = ((vec2u(0x32u, 0x2cu) >> vec2u(index)) & vec2u(1u)) == vec2u(1u);
    let corner = select(floor(drawn.xy / texel) - MARGIN, ceil(drawn.zw / texel) + MARGIN, is_far);
    let uv = corner * texel / frame.glass.extent;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), texel, frame.glass.bounds[eye]);
}

fn within(in: Corner, pixel: vec2f) -> vec2f {
    return clamp(pixel, in.bounds.xy + 0.5, in.bounds.zw - 0.5);
}

#ifdef MIP_LEVEL
fn tap(in: Corner, offset: vec2f) -> vec4f {
    return textureSampleLevel(source, bilinear, within(in, (in.position.xy + offset) * in.texel) / frame.glass.extent, 0.0);
}

// Four bilinear taps make a 4×4 binomial filter. A plain 2×2 box would flicker as the head turns.
@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let reach = vec2f(0.375, -0.375);
    return 0.25 * (tap(in, reach.xx) + tap(in, reach.xy) + tap(in, reach.yx) + tap(in, reach.yy));
}
#else
@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let pixel = vec2u(pixel_at(within(in, in.position.xy) / frame.glass.picture));
#ifdef MULTISAMPLED
    var sum = vec4f();
    for (var index = 0; index < i32(frame.samples); index++) {
        sum += textureLoad(source, pixel, index);
    }
    return sum / f32(frame.samples);
#else
    return textureLoad(source, pixel, 0);
#endif
}
#endif
