// Reduces one eye's depth to the farthest of each cell of 8 by 8 pixels, and of each tile of 8 by 8 cells.

#ifdef MULTISAMPLED
@group(0) @binding(0) var depth: texture_depth_multisampled_2d;
#else
@group(0) @binding(0) var depth: texture_depth_2d;
#endif
// The cells by rows, then the tiles.
@group(0) @binding(1) var<storage, read_write> pyramid: array<f32>;

// The bits of a float that is not negative sort as it does. Inverted, so that the zero it starts as is the nearest.
var<workgroup> tile_farthest: atomic<u32>;

@compute @workgroup_size(8, 8) fn reduce(
    @builtin(global_invocation_id) cell: vec3u,
    @builtin(workgroup_id) tile: vec3u,
    @builtin(num_workgroups) tiles: vec3u,
    @builtin(local_invocation_index) lane: u32,
) {
    let last = textureDimensions(depth) - 1u;
    var farthest = 1.0;
    for (var index = 0u; index < 64u && farthest > 0.0; index++) {
        let pixel = min(cell.xy * 8u + vec2u(index % 8u, index / 8u), last);
#ifdef MULTISAMPLED
        for (var sample = 0u; sample < textureNumSamples(depth); sample++) {
            farthest = min(farthest, textureLoad(depth, pixel, i32(sample)));
        }
#else
        farthest = min(farthest, textureLoad(depth, pixel, 0));
#endif
    }
    pyramid[cell.y * tiles.x * 8u + cell.x] = farthest;
    atomicMax(&tile_farthest, ~bitcast<u32>(abs(farthest)));
    workgroupBarrier();
    if lane == 0u {
        pyramid[tiles.x * tiles.y * 64u + tile.y * tiles.x + tile.x] = bitcast<f32>(~atomicLoad(&tile_farthest));
    }
}
