
// Appended to a shader whose attachment holds sRGB-encoded values. It encodes premultiplied linear colour. Light that is
// added, and so is brighter than its alpha, is encoded as if its alpha were that high.
fn steadyframe_encoded(color: vec4f) -> vec4f {
    let light = saturate(color.rgb);
    let cover = clamp(max(max(light.r, light.g), max(light.b, color.a)), 1e-6, 1.0);
    let linear = light / cover;
    let encoded = select(1.055 * pow(linear, vec3f(1.0 / 2.4)) - 0.055, 12.92 * linear, linear <= vec3f(0.0031308));
    return vec4f(encoded * cover, color.a);
}
