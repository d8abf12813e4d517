// Copies one channel of a map into one level of a layer.

@group(0) @binding(0) var map: texture_2d<f32>;
@group(0) @binding(1) var map_sampler: sampler;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) @interpolate(flat) channel: u32,
}

@vertex fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) channel: u32) -> Corner {
    let uv = vec2f(f32(index & 1u), f32(index >> 1u)) * 2.0;
    return Corner(vec4f(uv * vec2f(2.0, -2.0) + vec2f(-1.0, 1.0), 0.0, 1.0), uv, channel);
}

@fragment fn fragment(corner: Corner) -> @location(0) vec4f {
    return vec4f(textureSample(map, map_sampler, corner.uv)[corner.channel]);
}
