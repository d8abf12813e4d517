// What an effect reads of one eye. `uv` runs from 0 to 1 over that eye's picture, whether or not it is foveated.

#define_import_path steadyframe::picture
#import steadyframe::camera::{INSET_VIEWS, frame, views}

@group(1) @binding(0) var color_texture: texture_2d<f32>;
@group(1) @binding(1) var bilinear: sampler;
@group(1) @binding(2) var depth_texture: texture_depth_2d;
@group(1) @binding(3) var motion_texture: texture_2d<f32>;

// The sharpest view that covers `uv`.
fn view_at(uv: vec2f) -> u32 {
    let inset = views[INSET_VIEWS].area;
    return select(0u, INSET_VIEWS, frame.regions > 1u && all(uv >= inset.xy) && all(uv < inset.xy + inset.zw));
}

// The place in the scene's textures, in pixels.
fn pixel_at(uv: vec2f) -> vec2f {
    let view = view_at(uv);
    let rect = views[view].rect;
    let area = views[view].area;
    return rect.xy + clamp((uv - area.xy) / area.zw * rect.zw, vec2f(0.5), rect.zw - 0.5);
}

fn color_at(uv: vec2f) -> vec4f {
    let color = textureSampleLevel(color_texture, bilinear, pixel_at(uv) / vec2f(textureDimensions(color_texture)), 0.0);
    return vec4f(color.rgb, max(color.a, frame.least_alpha));
}

// Reverse-Z: the near plane's distance over the surface's, and 0 where nothing is drawn.
fn depth_at(uv: vec2f) -> f32 {
    return textureLoad(depth_texture, vec2u(pixel_at(uv)), 0);
}

// Added to `uv`, it gives where the surface was in the last frame.
fn motion_at(uv: vec2f) -> vec2f {
    let view = view_at(uv);
    let pixels = textureLoad(motion_texture, vec2u(pixel_at(uv)), 0).xy;
    // A pipeline `without_history` leaves at least this in any pixel that it touches.
    return select(pixels, vec2f(0.0), pixels.x > 4000.0) / views[view].rect.zw * views[view].area.zw;
}
