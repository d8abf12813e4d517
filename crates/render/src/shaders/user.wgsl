// The module `steadyframe::user` is a user's WGSL, then this, then two functions that pass the values below to the
// user's own. `user_shaders/signature.rs` puts them together, in that order so that the user's lines keep their numbers.

alias Fragment = steadyframe::user_types::Fragment;
alias Surface = steadyframe::brdf::Surface;
alias Vertex = steadyframe::user_types::Vertex;

// `user_shaders/values.rs` has the same layout.
struct SteadyframeValues {
    // The `frame.number` in which they last changed.
    changed_in: vec4u,
    // Each value as it is now, and as it was before that change.
    pairs: array<vec4f, 64>,
}

@group(3) @binding(1) var<uniform> steadyframe_values: SteadyframeValues;

fn steadyframe_value(index: u32, is_previous: bool) -> vec4f {
    let is_older = is_previous && steadyframe_values.changed_in.x == steadyframe::camera::frame.number;
    return steadyframe_values.pairs[2u * index + u32(is_older)];
}
