// Puts the nearest depth where nothing need be drawn: behind the lenses' rims, and under the foveated inset.

#import steadyframe::camera::{VertexId, frame, view_of, views}

const HOLE = 2.0;

// z is the eye that the corner belongs to, or HOLE.
@vertex fn vertex(@location(0) corner: vec3f, id: VertexId) -> @builtin(position) vec4f {
    let view = views[view_of(id)];
    if corner.z == HOLE {
        return vec4f(mix(view.hole.xy, view.hole.zw, corner.xy), 1.0, 1.0);
    }
    let place = corner.xy * view.clip_from_tangent.xy + view.clip_from_tangent.zw;
    return vec4f(select(vec2f(), place, corner.z == view.eye), 1.0, 1.0);
}

#ifdef WRITES_BACKGROUND
struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
}

@fragment fn fragment() -> Output {
    var out: Output;
    out.color = frame.background;
    return out;
}
#else
@fragment fn fragment() {}
#endif
