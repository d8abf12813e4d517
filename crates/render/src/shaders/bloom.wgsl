// One step of the bloom's pyramid: from the picture to a quarter of its size, down by half, or up again.

#import steadyframe::hdr::excess
#import steadyframe::picture::{bilinear, color_at, color_texture}

#ifdef UPSAMPLE
// The level of the way down that has this step's size.
@group(1) @binding(2) var finer: texture_2d<f32>;
#endif

// The share of each level that comes from the coarser ones. Higher is a haze; lower hugs the light.
const SCATTER = 0.65;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

fn tap(uv: vec2f) -> vec3f {
#ifdef FIRST_STEP
    return excess(color_at(uv).rgb);
#else
    return textureSampleLevel(color_texture, bilinear, uv, 0.0).rgb;
#endif
}

@fragment fn fragment(in: Corner) -> @location(0) vec4f {
#ifdef FIRST_STEP
    // Each tap is the mean of four of the sixteen pixels.
    let reach = 0.25 * in.uv / in.position.xy;
#else
    // On the way down, that weighs four texels each way as 1, 3, 3, 1.
    let reach = 0.75 / vec2f(textureDimensions(color_texture));
#endif
    let across = reach * vec2f(1.0, -1.0);
    var glow = 0.25 * (tap(in.uv - reach) + tap(in.uv - across) + tap(in.uv + across) + tap(in.uv + reach));
#ifdef UPSAMPLE
    glow = mix(textureLoad(finer, vec2u(in.position.xy), 0).rgb, glow, SCATTER);
#endif
    return vec4f(glow, 1.0);
}
