// Paints egui's triangles. Its colours and images are premultiplied after their sRGB encoding.

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var image_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

@vertex fn vertex(@location(0) clip: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Corner {
    return Corner(vec4f(clip, 0.0, 1.0), uv, color);
}

fn decode(srgb: vec3f) -> vec3f {
    return select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb < vec3f(0.04045));
}

// The texture blends in linear light, so the colour is premultiplied again after it is decoded. A colour that is
// brighter than its alpha is additive, and is divided by its own brightness.
@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let color = in.color * textureSample(image, image_sampler, in.uv);
    let weight = max(max(color.a, 1e-4), max(color.r, max(color.g, color.b)));
    return vec4f(decode(color.rgb / weight) * weight, color.a);
}
