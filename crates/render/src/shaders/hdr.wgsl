// The HDR picture. Up to 1 it holds colours as they are shown, so unlit things, blending, MSAA and TAA work as they do
// without it. Light over the bloom's threshold multiplies its tone-mapped colour by the root of how far over it is.

#define_import_path steadyframe::hdr
#import steadyframe::camera::frame

// The picture's largest value: 256 times the threshold. With more, a sun's glow would flood the view.
const MOST = 16.0;

fn peak_of(color: vec3f) -> f32 {
    return max(max(color.r, color.g), color.b);
}

// `shown` is `light` after the tone curve.
fn into_picture(shown: vec3f, light: vec3f) -> vec3f {
    return saturate(shown) * clamp(sqrt(peak_of(light) / frame.effects.bloom_threshold), 1.0, MOST);
}

// The light that the display cannot show.
fn excess(picture: vec3f) -> vec3f {
    let color = clamp(picture, vec3f(), vec3f(MOST));
    let peak = max(peak_of(color), 1.0);
    let light = peak * peak * frame.effects.bloom_threshold;
    var hue = color / peak;
#ifdef NEUTRAL
    // That curve has mixed in white, and a red lamp should have a red glow.
    let white = min(1.0 - 1.0 / (0.15 * (light - 1.0) + 1.0), min(min(hue.r, hue.g), hue.b));
    hue = (hue - white) / (1.0 - white);
#endif
    return hue * (light - frame.effects.bloom_threshold);
}

// A screen blend, which never clips. Alpha rises with it, so the result is still premultiplied.
fn with_glow(picture: vec4f, glow: vec3f) -> vec4f {
    let shown = vec4f(picture.rgb / max(peak_of(picture.rgb), 1.0), picture.a);
    let added = 1.0 - exp(-glow * frame.effects.bloom_intensity);
    return mix(shown, vec4f(1.0), vec4f(added, peak_of(added)));
}
