// Copies a rectangle of one eye over the whole viewport.

@group(0) @binding(0) var eye: texture_2d<f32>;
@group(0) @binding(1) var linear: sampler;
// The rectangle's top left corner and its size, as shares of the texture.
@group(0) @binding(2) var<uniform> part: vec4f;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let across = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(across.x * 2.0 - 1.0, 1.0 - across.y * 2.0, 0.0, 1.0), part.xy + part.zw * across);
}

@fragment
fn fragment(corner: Corner) -> @location(0) vec4f {
    return vec4f(textureSample(eye, linear, corner.uv).rgb, 1.0);
}
