// Fills one eye of the target from the frame's own textures: scaled up, and with the foveated inset laid over.

#import steadyframe::camera::{FARTHEST_DEPTH, INSET_VIEWS, frame, views}
#import steadyframe::hdr::with_glow

#ifndef DEPTH
@group(1) @binding(0) var source: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
#ifdef BLOOM
@group(1) @binding(2) var glow: texture_2d<f32>;
#endif
#else ifdef DEPTH_AS_COLOR
@group(1) @binding(0) var source: texture_2d<f32>;
#else ifdef MULTISAMPLED
@group(1) @binding(0) var source: texture_depth_multisampled_2d;
#else
@group(1) @binding(0) var source: texture_depth_2d;
#endif

// Interpolation is what this pass costs beyond its writes, so all else comes from uniforms.
struct Corner {
    @builtin(position) position: vec4f,
    @location(0) @interpolate(linear) uv: vec2f,
}

@vertex fn vertex(@builtin(vertex_index) index: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv.x * 2.0 - 1.0, 1.0 - uv.y * 2.0, 0.0, 1.0), uv);
}

// Places in the source, in pixels.
struct Place {
    whole: vec2f,
    inset: vec2f,
    // From 0 outside the inset to 1 inside its feathered border.
    inset_share: f32,
}

fn place_of(uv: vec2f) -> Place {
    var place: Place;
    place.whole = min(uv * views[0].rect.zw, views[0].rect.zw - 0.5);
#ifdef FOVEATED
    let inset = views[INSET_VIEWS];
    let pixel = (uv - inset.area.xy) * frame.picture;
    let inside = min(pixel, inset.rect.zw - pixel);
    place.inset = inset.rect.xy + pixel;
    place.inset_share = saturate(min(inside.x, inside.y) / frame.feather);
#endif
    return place;
}

#ifdef DEPTH
@fragment fn fragment(@location(0) @interpolate(linear) uv: vec2f) -> @builtin(frag_depth) f32 {
    let place = place_of(uv);
    let pixel = vec2u(select(place.whole, place.inset, place.inset_share > 0.5));
#ifdef DEPTH_AS_COLOR
    let depth = textureLoad(source, pixel, 0).r / f32(#DEPTH_SCALE);
#else
    let depth = textureLoad(source, pixel, 0);
#endif
    // Only the lenses' mask lies on the near plane, where a compositor would move it most.
    return select(max(depth, FARTHEST_DEPTH), FARTHEST_DEPTH, depth >= 1.0);
}
#else
@fragment fn fragment(@location(0) @interpolate(linear) uv: vec2f) -> @location(0) vec4f {
    let place = place_of(uv);
    let pixel = select(place.whole, place.inset, place.inset_share == 1.0);
    var color = textureSampleLevel(source, bilinear, pixel * frame.texel, 0.0);
    if place.inset_share > 0.0 && place.inset_share < 1.0 {
        color = mix(color, textureSampleLevel(source, bilinear, place.inset * frame.texel, 0.0), place.inset_share);
    }
#ifdef BLOOM
    color = with_glow(color, textureSampleLevel(glow, bilinear, uv, 0.0).rgb);
#endif
    return vec4f(color.rgb, max(color.a, frame.least_alpha));
}
#endif
