// The background, with no motion, on the far plane.

#import steadyframe::camera::{FARTHEST_DEPTH, frame}

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
}

// Instance 0 lies at a depth of 0, and instance 1 at the farthest that the compositor takes.
@vertex fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) instance: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, f32(instance) * FARTHEST_DEPTH, 1.0);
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
