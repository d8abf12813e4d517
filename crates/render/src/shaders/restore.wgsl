// Copies a resolved picture and its depth into every sample.

@group(1) @binding(0) var color: texture_2d<f32>;
@group(1) @binding(1) var depth: texture_depth_2d;

struct Output {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> Output {
    return Output(textureLoad(color, vec2u(position.xy), 0), textureLoad(depth, vec2u(position.xy), 0));
}
