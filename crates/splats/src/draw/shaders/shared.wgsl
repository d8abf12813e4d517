// What the compute passes leave for the draws.
//
// A drawn splat is an ellipse on the plane one metre ahead of the head, and its depth. Both eyes share it, and each sees
// it from its own place. Lengths on the plane are in half widths of the region. It takes two pairs of words:
//
//   work[i]             The centre, as two 16-bit fractions x / (1 + |x|); the colour and the root of the opacity
//   work[capacity + i]  The covariance's Cholesky factor, as three half floats; the depth's logarithm in 16 bits

const INSET = 1u;
// The octaves of depth and of distance that can be told apart, from 2^-5 m.
const NEAREST_OCTAVE = -5.0;
const OCTAVES = 32.0;
// A colour above 1 is stored over this, with blue's lowest bit set.
const BRIGHT = 4.0;
const BRIGHT_BIT = 1u << 16u;
// An entry of a depth list is a splat's index, and above that its disc's radius in sixths of an octave from 2^-2.
const INDEX_BITS = 26u;

struct DrawArguments {
    vertices: u32,
    instances: u32,
    firsts: vec2u,
}

struct Draws {
    // For each region's colour, and then for each region's depth.
    arguments: array<DrawArguments, 4>,
    // The first entry and the count of each of those.
    ranges: array<vec4u, 4>,
    // For each view, from a point on the plane, 1, and the inverse of the depth.
    clip_from_plane: array<mat4x4f, 4>,
    capacity: u32,
    // A splat ends where its alpha falls below this.
    cutoff: f32,
}

fn linear_from_srgb(color: vec3f) -> vec3f {
    return select(pow((color + 0.055) / 1.055, vec3f(2.4)), color / 12.92, color <= vec3f(0.04045));
}

fn srgb_from_linear(color: vec3f) -> vec3f {
    return select(1.055 * pow(color, vec3f(1.0 / 2.4)) - 0.055, color * 12.92, color <= vec3f(0.0031308));
}
