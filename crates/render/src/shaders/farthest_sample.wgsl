// Copies the farthest of each pixel's depth samples. What is drawn behind a silhouette then covers the pixels that the
// resolve has mixed with the background, which would otherwise show as a fringe.

#import steadyframe::camera::{FARTHEST_DEPTH, frame}

@group(1) @binding(0) var samples: texture_depth_multisampled_2d;

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    var depth = 1.0;
    for (var index = 0u; index < frame.samples; index++) {
        depth = min(depth, textureLoad(samples, vec2u(position.xy), index));
    }
    return max(depth, FARTHEST_DEPTH);
}
