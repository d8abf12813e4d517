// Decodes the chunks that `pack.rs` describes.

const HEADER_WORDS = 12u;
const SHAPE_WORDS = 3u;

struct Gaussian {
    local: vec3f,
    world: vec3f,
    // Its three axes in the world, each a standard deviation long.
    axes: mat3x3f,
    opacity: f32,
}

fn cloud_of(chunk: u32) -> Cloud {
    var low = 0u;
    var high = parameters.clouds;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if clouds[middle].first_chunk <= chunk {
            low = middle;
        } else {
            high = middle;
        }
    }
    return clouds[low];
}

fn chunk_start(cloud: Cloud, chunk: u32) -> u32 {
    return cloud.offset + (chunk - cloud.first_chunk) * cloud.chunk_words;
}

fn pool_float(at: u32) -> f32 {
    return bitcast<f32>(pool[at]);
}

fn pool_vector(at: u32) -> vec3f {
    return vec3f(pool_float(at), pool_float(at + 1u), pool_float(at + 2u));
}

fn turn_of(cloud: Cloud) -> mat3x3f {
    let rows = cloud.world_from_local;
    return transpose(mat3x3f(rows[0].xyz, rows[1].xyz, rows[2].xyz));
}

// A sphere in the world around all that a chunk draws.
fn chunk_sphere(cloud: Cloud, chunk: u32) -> vec4f {
    let start = chunk_start(cloud, chunk);
    let extent = pool_vector(start + 3u);
    // No direction is stretched by more than the largest sum of a row of the metric.
    let metric = transpose(turn_of(cloud)) * turn_of(cloud);
    let sums = abs(metric[0]) + abs(metric[1]) + abs(metric[2]);
    let radius = (0.5 * length(extent) + 4.0 * pool_float(start + 6u)) * sqrt(max(sums.x, max(sums.y, sums.z)));
    return vec4f(vec4f(pool_vector(start) + 0.5 * extent, 1.0) * cloud.world_from_local, radius);
}

fn rotation_of(word: u32) -> mat3x3f {
    let smallest = (vec3f((vec3u(word) >> vec3u(0u, 9u, 18u)) & vec3u(511u)) / 510.0 - 0.5) * sqrt(2.0);
    var q = vec4f(sqrt(saturate(1.0 - dot(smallest, smallest))), smallest);
    q = select(q, q.wxyz, (word & (1u << 27u)) != 0u);
    q = select(q, q.zwxy, (word & (1u << 28u)) != 0u);
    let twice = 2.0 * q.xyz;
    let diagonal = 2.0 * q.w * q.w - 1.0;
    return mat3x3f(
        twice.x * q.xyz + vec3f(diagonal, twice.z * q.w, -twice.y * q.w),
        twice.y * q.xyz + vec3f(-twice.z * q.w, diagonal, twice.x * q.w),
        twice.z * q.xyz + vec3f(twice.y * q.w, -twice.x * q.w, diagonal),
    );
}

fn gaussian_of(cloud: Cloud, chunk: u32, lane: u32) -> Gaussian {
    let start = chunk_start(cloud, chunk);
    let at = start + HEADER_WORDS + SHAPE_WORDS * lane;
    let words = vec3u(pool[at], pool[at + 1u], pool[at + 2u]);
    let steps = vec3u(words.x & 4095u, (words.x >> 12u) & 4095u, (words.y >> 24u) | (words.z >> 29u << 8u));
    let root = unpack4x8unorm(words.y).xyz;
    let scale = root * root * root * root * pool_float(start + 6u);
    let rotation = rotation_of(words.z);
    var out: Gaussian;
    out.local = pool_vector(start) + pool_vector(start + 3u) * vec3f(steps) / vec3f(4095.0, 4095.0, 2047.0);
    out.world = vec4f(out.local, 1.0) * cloud.world_from_local;
    out.axes = turn_of(cloud) * mat3x3f(rotation[0] * scale.x, rotation[1] * scale.y, rotation[2] * scale.z);
    out.opacity = unpack4x8unorm(words.x).w * saturate(cloud.fade - cloud.fade_step * f32(chunk - cloud.first_chunk));
    return out;
}

// The three bytes of a coefficient, in the low bytes of a word.
fn color_bytes(start: u32, coefficient: u32) -> u32 {
    let at = start + 3u * coefficient / 4u;
    let shift = 3u * coefficient % 4u * 8u;
    if shift <= 8u {
        return pool[at] >> shift;
    }
    return (pool[at] >> shift) | (pool[at + 1u] << (32u - shift));
}

fn harmonic(start: u32, coefficient: u32) -> vec3f {
    return unpack4x8snorm(color_bytes(start, coefficient)).xyz;
}

// As seen along a direction in the cloud's own space. The basis is the real spherical harmonics, with the
// Condon-Shortley phase, which all trainers use.
fn color_of(cloud: Cloud, chunk: u32, lane: u32, direction: vec3f) -> vec3f {
    let header = chunk_start(cloud, chunk);
    let start = header + HEADER_WORDS + SHAPE_WORDS * LANES;
    let first = lane * (cloud.degree + 1u) * (cloud.degree + 1u);
    let x = direction.x;
    let y = direction.y;
    let z = direction.z;
    var sum = vec3f();
    if cloud.degree >= 1u {
        sum -= 0.48860251 * y * harmonic(start, first + 1u);
        sum += 0.48860251 * z * harmonic(start, first + 2u);
        sum -= 0.48860251 * x * harmonic(start, first + 3u);
    }
    if cloud.degree >= 2u {
        sum += 1.09254843 * x * y * harmonic(start, first + 4u);
        sum -= 1.09254843 * y * z * harmonic(start, first + 5u);
        sum += 0.31539157 * (3.0 * z * z - 1.0) * harmonic(start, first + 6u);
        sum -= 1.09254843 * x * z * harmonic(start, first + 7u);
        sum += 0.54627422 * (x * x - y * y) * harmonic(start, first + 8u);
    }
    if cloud.degree >= 3u {
        sum -= 0.59004359 * y * (3.0 * x * x - y * y) * harmonic(start, first + 9u);
        sum += 2.89061144 * x * y * z * harmonic(start, first + 10u);
        sum -= 0.45704580 * y * (5.0 * z * z - 1.0) * harmonic(start, first + 11u);
        sum += 0.37317633 * z * (5.0 * z * z - 3.0) * harmonic(start, first + 12u);
        sum -= 0.45704580 * x * (5.0 * z * z - 1.0) * harmonic(start, first + 13u);
        sum += 1.44530572 * z * (x * x - y * y) * harmonic(start, first + 14u);
        sum -= 0.59004359 * x * (x * x - 3.0 * y * y) * harmonic(start, first + 15u);
    }
    let steps = 255.0 * unpack4x8unorm(color_bytes(start, first)).xyz;
    let base = pool_float(header + 7u) + pool_float(header + 8u) * steps;
    return max(base + 127.0 * pool_float(header + 9u) * sum, vec3f());
}
