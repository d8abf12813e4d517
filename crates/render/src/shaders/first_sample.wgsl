// Copies the first sample of each pixel of a multisampled depth texture.

@group(1) @binding(0) var samples: texture_depth_multisampled_2d;

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> @builtin(frag_depth) f32 {
    return textureLoad(samples, vec2u(position.xy), 0);
}
