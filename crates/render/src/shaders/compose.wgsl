// Fills one eye of the target from the frame's own textures: scaled up, and with the foveated inset laid over.

#import steadyframe::camera::{INSET_VIEWS, frame, views}

#ifndef DEPTH
@group(1) @binding(0) var source: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
#else ifdef DEPTH_AS_COLOR
@group(1) @binding(0) var source: texture_2d<f32>;
#else ifdef MULTISAMPLED
@group(1) @binding(0) var source: texture_depth_multisampled_2d;
#else
@group(1) @binding(0) var source: texture_depth_2d;
#endif

// Places in the source: in pixels for depth, and from 0 to 1 for colour.
struct Corner {
    @builtin(position) position: vec4f,
    @location(0) whole: vec2f,
    @location(1) @interpolate(flat) last: vec2f,
#ifdef FOVEATED
    @location(2) inset: vec2f,
    // From the inset's four sides, in widths of its feathered border.
    @location(3) inside: vec4f,
#endif
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    var unit = vec2f(1.0);
#ifndef DEPTH
    unit /= vec2f(textureDimensions(source));
#endif
    var out: Corner;
    out.position = vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0);
    out.whole = uv * views[0].rect.zw * unit;
    out.last = (views[0].rect.zw - 0.5) * unit;
#ifdef FOVEATED
    let inset = views[INSET_VIEWS];
    let pixel = (uv - inset.area.xy) / inset.area.zw * inset.rect.zw;
    out.inset = (inset.rect.xy + pixel) * unit;
    out.inside = vec4f(pixel, inset.rect.zw - pixel) / frame.feather;
#endif
    return out;
}

#ifdef FOVEATED
fn inset_share(in: Corner) -> f32 {
    return saturate(min(min(in.inside.x, in.inside.y), min(in.inside.z, in.inside.w)));
}
#endif

#ifdef DEPTH
@fragment fn fragment(in: Corner) -> @builtin(frag_depth) f32 {
    var pixel = min(in.whole, in.last);
#ifdef FOVEATED
    pixel = select(pixel, in.inset, inset_share(in) > 0.5);
#endif
#ifdef DEPTH_AS_COLOR
    return textureLoad(source, vec2u(pixel), 0).r / f32(#DEPTH_SCALE);
#else
    return textureLoad(source, vec2u(pixel), 0);
#endif
}
#else
@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    var place = min(in.whole, in.last);
#ifdef FOVEATED
    let share = inset_share(in);
    place = select(place, in.inset, share == 1.0);
#endif
    var color = textureSampleLevel(source, bilinear, place, 0.0);
#ifdef FOVEATED
    if share > 0.0 && share < 1.0 {
        color = mix(color, textureSampleLevel(source, bilinear, in.inset, 0.0), share);
    }
#endif
    return vec4f(color.rgb, max(color.a, frame.least_alpha));
}
#endif
