// The bindings of all compute passes. `buffers.rs` has the same layouts.

const LANES = 256u;

struct Parameters {
    // From sRGB's primaries to the target's.
    color_matrix: mat3x3f,
    converts_colors: u32,
    clouds: u32,
    // Of all clouds together. A slot is a chunk's index among these, times 256, plus a lane.
    chunks: u32,
    // The entries in each half of `work`.
    capacity: u32,
    // The entries that fit in each region's depth list.
    depth_capacity: u32,
    budget: f32,
    cutoff: f32,
    // The sort's pass, and the blocks in it.
    sort_pass: u32,
    blocks: u32,
}

struct Cloud {
    world_from_local: mat3x4f,
    local_from_world: mat3x4f,
    first_chunk: u32,
    // Its place in `pool`, and the words of each of its chunks.
    offset: u32,
    chunk_words: u32,
    degree: u32,
    // Its first chunk's opacity while it loads, unclamped, and how much less each next one has.
    fade: f32,
    fade_step: f32,
    is_linear: u32,
    is_antialiased: u32,
}

// The head's own axes, with +Z ahead.
struct Head {
    from_world: mat3x3f,
    position: vec3f,
    // How far an eye is from that.
    eye_offset: f32,
    // The least and the most tangents that any eye sees.
    low: vec2f,
    high: vec2f,
    // For each region, the pixels in a tangent of 1 each way, and half its width.
    scales: array<vec4f, 2>,
}

struct State {
    draws: Draws,
    head: Head,
    // The priorities, as codes, that a splat has to pass to be drawn, and to be drawn into depth.
    threshold: f32,
    depth_threshold: f32,
    // The entries that are sorted, and those of them that are not the inset's.
    count: u32,
    coarse_count: u32,
    depth_counts: array<atomic<u32>, 2>,
    priorities: array<atomic<u32>, LANES>,
    digit_totals: array<u32, LANES>,
}

@group(1) @binding(0) var<uniform> parameters: Parameters;
@group(1) @binding(1) var<storage> pool: array<u32>;
@group(1) @binding(2) var<storage> clouds: array<Cloud>;
// Two halves, which hold in turn each slot's key and priorities, the sort's keys and slots, and the drawn splats.
@group(1) @binding(3) var<storage, read_write> work: array<vec2u>;
// The sort's counts of each digit in each block, and then the depth lists.
@group(1) @binding(4) var<storage, read_write> table: array<u32>;
@group(1) @binding(5) var<storage, read_write> state: State;
