// The cells that lights are sorted into: tiles of the first eye's latched view, in slices that grow with depth.
// The outermost cells have no outer side, so every point is in one, and the other eye and the inset use the same grid.
//
// The buffer has planes of one word for each cluster. Planes 1 to 32 have a bit for each light, and plane 0 says which
// of those words have any bit set. The others are stale.

#define_import_path steadyframe::cluster_grid
#import steadyframe::camera::frame

// These agree with `passes/clusters.rs`.
const TILES = 24u;
const SLICES = 32u;
const CLUSTERS = TILES * TILES * SLICES;
// Where the second slice starts: just short of the near plane. The last one then starts at 164 m.
const NEAREST = 0.04;
const SLICES_PER_OCTAVE = 2.5;
// The tiles span this much of clip space, so that most of what only the other eye sees is in closed cells.
const SPAN = 1.2;

fn index_of(cell: vec3u) -> u32 {
    return (cell.z * TILES + cell.y) * TILES + cell.x;
}

fn cluster_at(world: vec3f) -> u32 {
    let clip = frame.views[0].clip_from_world * vec4f(world, 1.0);
    let depth = max(clip.w, NEAREST / 2.0);
    let cell = vec3f((clip.xy / (depth * 2.0 * SPAN) + 0.5) * f32(TILES), log2(depth / NEAREST) * SLICES_PER_OCTAVE + 1.0);
    return index_of(min(vec3u(max(cell, vec3f())), vec3u(TILES, TILES, SLICES) - 1u));
}

// The clip x and y at which a tile starts.
fn tile_start(tile: vec2u) -> vec2f {
    return (vec2f(tile) / f32(TILES) - 0.5) * 2.0 * SPAN;
}

fn slice_start(slice: u32) -> f32 {
    return NEAREST * exp2((f32(slice) - 1.0) / SLICES_PER_OCTAVE);
}
