// The camera's image, in linear light.

// An affine map: its two axes, then its translation.
@group(0) @binding(0) var<uniform> image_from_screen: array<vec4f, 2>;
@group(0) @binding(1) var luma: texture_2d<f32>;
@group(0) @binding(2) var chroma: texture_2d<f32>;
@group(0) @binding(3) var bilinear: sampler;

struct Corner { @builtin(position) position: vec4f, @location(0) uv: vec2f }

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let screen = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    let uv = image_from_screen[0].xy * screen.x + image_from_screen[0].zw * screen.y + image_from_screen[1].xy;
    return Corner(vec4f(screen.x * 2.0 - 1.0, 1.0 - screen.y * 2.0, 0.0, 1.0), uv);
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    let y = textureSample(luma, bilinear, corner.uv).r;
    let c = textureSample(chroma, bilinear, corner.uv).rg - 128.0 / 255.0;
    // BT.601, full range.
    let srgb = saturate(vec3f(y + 1.402 * c.y, y - 0.344136 * c.x - 0.714136 * c.y, y + 1.772 * c.x));
    return vec4f(select(pow((srgb + 0.055) / 1.055, vec3f(2.4)), srgb / 12.92, srgb <= vec3f(0.04045)), 1.0);
}
