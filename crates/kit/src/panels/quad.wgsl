// Draws a panel's texture into the scene.

#import steadyframe::camera::{VertexId, project_unjittered}

@group(1) @binding(0) var picture: texture_2d<f32>;
@group(1) @binding(1) var anisotropic: sampler;

// Trilinear filtering blurs text more than it needs to. Below -1 the text shimmers as the head moves.
const MIP_BIAS = -0.6;
// Moves the panel towards the eye by 0.25 mm in each metre: in front of a surface that it lies on, and behind text.
const DEPTH_BIAS = 1.00025;
const BACK = vec3f(0.01);

struct Instance {
    // The rows of the transform from the unit square to the world.
    @location(0) x: vec4f,
    @location(1) y: vec4f,
    @location(2) z: vec4f,
    // The columns of the matrix from sRGB to the target's primaries.
    @location(3) red: vec3f,
    @location(4) green: vec3f,
    @location(5) blue: vec3f,
    // The share of the texture that the panel fills.
    @location(6) used: vec2f,
}

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) corner: vec2f,
    @location(1) @interpolate(flat) used: vec2f,
    @location(2) @interpolate(flat) red: vec3f,
    @location(3) @interpolate(flat) green: vec3f,
    @location(4) @interpolate(flat) blue: vec3f,
}

@vertex fn vertex(in: Instance, id: VertexId) -> Corner {
    let corner = vec2f(f32(id.vertex >> 1u), f32(id.vertex & 1u));
    let clip = project_unjittered(id, vec4f(corner, 0.0, 1.0) * mat3x4f(in.x, in.y, in.z));
    return Corner(clip * vec4f(1.0, 1.0, DEPTH_BIAS, 1.0), corner, in.used, in.red, in.green, in.blue);
}

@fragment fn fragment(in: Corner, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let color = textureSampleBias(picture, anisotropic, in.corner * in.used, MIP_BIAS);
    // The outermost pixel fades, which smooths the edge with or without MSAA.
    let inside = saturate(min(in.corner, 1.0 - in.corner) / fwidth(in.corner));
    let shown = select(BACK * color.a, mat3x3f(in.red, in.green, in.blue) * color.rgb, is_front);
    let faded = vec4f(shown, color.a) * inside.x * inside.y;
    // What is clear writes no depth.
    if all(faded < vec4f(0.004)) {
        discard;
    }
    return faded;
}
