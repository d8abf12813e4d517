// One face of one level of an environment's cube: its radiance under a GGX lobe, by filtered importance sampling.

@group(0) @binding(0) var panorama: texture_2d<f32>;
@group(0) @binding(1) var trilinear: sampler;

const PI = 3.14159265;
// `environment.rs` has the same count, and the reason for it.
const SAMPLES = 128u;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) direction: vec3f,
    @location(1) @interpolate(flat) roughness: f32,
}

// The instance's index holds the face, the level and the last level, four bits each.
@vertex fn vertex(@builtin(vertex_index) index: u32, @builtin(instance_index) job: u32) -> Corner {
    let p = vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0;
    var faces = array(
        vec3f(1.0, p.y, -p.x), vec3f(-1.0, p.y, p.x),
        vec3f(p.x, 1.0, -p.y), vec3f(p.x, -1.0, p.y),
        vec3f(p.x, p.y, 1.0), vec3f(-p.x, p.y, -1.0),
    );
    // The inverse of the blur in `radiance` of `environment.wgsl`.
    let roughness = 1.0 - sqrt(saturate(1.0 - f32((job >> 4u) & 15u) / f32(job >> 8u)));
    return Corner(vec4f(p, 0.0, 1.0), faces[job & 15u], roughness);
}

fn radiance(d: vec3f, level: f32) -> vec3f {
    let uv = vec2f(atan2(d.x, -d.z) / (2.0 * PI) + 0.5, acos(clamp(d.y, -1.0, 1.0)) / PI);
    return textureSampleLevel(panorama, trilinear, uv, level).rgb;
}

@fragment fn fragment(in: Corner) -> @location(0) vec4f {
    let normal = normalize(in.direction);
    if in.roughness < 1e-3 {
        return vec4f(radiance(normal, 0.0), 1.0);
    }
    let tangent = normalize(cross(select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999), normal));
    let basis = mat3x3f(tangent, cross(normal, tangent), normal);
    let alpha2 = pow(in.roughness, 4.0);
    let size = vec2f(textureDimensions(panorama));
    let texel_angle = 4.0 * PI / (size.x * size.y);
    var sum = vec4f();
    for (var index = 0u; index < SAMPLES; index++) {
        let share = (f32(index) + 0.5) / f32(SAMPLES);
        let cosine2 = (1.0 - share) / (1.0 + (alpha2 - 1.0) * share);
        let rise = 2.0 * cosine2 - 1.0;
        if rise > 0.0 {
            // The golden angle spreads the samples around the lobe.
            let turn = f32(index) * 2.39996323;
            let direction = basis * vec3f(vec2f(cos(turn), sin(turn)) * sqrt(saturate(1.0 - rise * rise)), rise);
            let spread = 1.0 - cosine2 + cosine2 * alpha2;
            let sample_angle = 4.0 * PI * spread * spread / (alpha2 * f32(SAMPLES));
            sum += vec4f(radiance(direction, 0.5 * log2(sample_angle / texel_angle) + 0.5), 1.0) * rise;
        }
    }
    return sum / sum.a;
}
