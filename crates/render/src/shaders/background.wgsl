// The background, with no motion, on the far plane.

#import steadyframe::camera::frame

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

@fragment fn fragment() -> Output {
    var out: Output;
    out.color = frame.background;
#ifdef ENCODED
    // Its alpha says what is covered, and has not been multiplied in.
    out.color = vec4f(steadyframe_encoded(vec4f(out.color.rgb, 1.0)).rgb, out.color.a);
#endif
    return out;
}
