// Copies one eye's picture and depth into a drawable. With a rate map, Metal spreads the fragments by the wearer's gaze.

#include <metal_stdlib>
using namespace metal;

// `Part` in canvas.rs.
struct Part {
    float2 filled;
    uint eye;
    uint is_opaque;
};

struct Corner {
    float4 position [[position]];
    float2 uv [[user(uv)]];
};

struct LayeredCorner {
    float4 position [[position]];
    float2 uv [[user(uv)]];
    uint layer [[render_target_array_index]];
};

struct Texel {
    float4 color [[color(0)]];
    float depth [[depth(any)]];
};

// The compositor drops colour at a depth of zero. This is 10,000 km away.
constant float FARTHEST = 1e-8;

static Corner corner(uint index) {
    float2 uv = float2(float(index & 1u), float(index >> 1u)) * 2.0;
    return Corner { float4(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv };
}

vertex Corner one_eye(uint index [[vertex_id]]) {
    return corner(index);
}

vertex LayeredCorner layered(uint index [[vertex_id]], constant Part &part [[buffer(0)]]) {
    Corner plain = corner(index);
    return LayeredCorner { plain.position, plain.uv, part.eye };
}

fragment Texel copy_eye(Corner from [[stage_in]], constant Part &part [[buffer(0)]],
                        texture2d_array<float> color [[texture(0)]], depth2d_array<float> depth [[texture(1)]]) {
    constexpr sampler bilinear(filter::linear, address::clamp_to_edge);
    constexpr sampler nearest(filter::nearest, address::clamp_to_edge);
    float2 texel = 1.0 / float2(float(color.get_width()), float(color.get_height()));
    float2 last = part.filled - 0.5 * texel;
    // Far from the gaze a fragment covers several texels, so four taps are spread over it.
    float2 spread = max(fwidth(from.uv) * part.filled - texel, 0.0) * 0.25;
    float4 sum = float4(0.0);
    float nearest_depth = 0.0;
    for (uint tap = 0; tap < 4; tap++) {
        float2 side = float2(float(tap & 1u), float(tap >> 1u)) * 2.0 - 1.0;
        float2 uv = min(from.uv * part.filled + side * spread, last);
        sum += color.sample(bilinear, uv, part.eye);
        nearest_depth = max(nearest_depth, depth.sample(nearest, uv, part.eye));
    }
    float4 mean = sum * 0.25;
    if (part.is_opaque != 0) {
        mean.a = 1.0;
    }
    return Texel { mean, mean.a > 0.0 ? max(nearest_depth, FARTHEST) : 0.0 };
}
