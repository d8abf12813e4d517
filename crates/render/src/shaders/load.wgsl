// Arithmetic on every pixel that changes none, to see how the pacer copes with a heavier frame.

#import steadyframe::camera::frame

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> @location(0) vec4f {
    var value = position;
    for (var step = 0u; step < frame.added_load; step++) {
        value = fract(value.yzwx * value + 0.37);
    }
    // Always true, which the compiler cannot know.
    if value.x >= -frame.feather {
        discard;
    }
    return value;
}
