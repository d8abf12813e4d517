// White letters on a dark card, in the top left corner. `help.rs` puts the card's SIZE first.

@group(2) @binding(0) var<storage> coverage: array<u32>;

@fragment
fn fragment(@builtin(position) pixel: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    // A dense display gets a whole multiple of the size, which stays sharp.
    let zoom = 1u + u32(round(pixel.y / uv.y)) / 1400u;
    let texel = vec2u(pixel.xy) / zoom;
    if any(texel >= SIZE) {
        discard;
    }
    let index = texel.y * SIZE.x + texel.x;
    let ink = unpack4x8unorm(coverage[index / 4u])[index % 4u];
    return vec4f(vec3f(ink * ink), mix(0.85, 1.0, ink));
}
