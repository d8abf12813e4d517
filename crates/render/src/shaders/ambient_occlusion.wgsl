// Jimenez and others' GTAO, and then the blur that averages its noise. Both give the share of ambient light that is
// left, and the depth. Points are in the eye's space, with z as depth.

#import steadyframe::camera::{frame, views}

#ifdef FIRST_STEP
@group(1) @binding(0) var source: texture_depth_2d;
#else
@group(1) @binding(0) var source: texture_2d<f32>;
#endif
@group(1) @binding(1) var bilinear: sampler;

const PI = 3.14159265;
// The depth where nothing is drawn. It fits a half float.
const FARTHEST = 6e4;

@vertex fn vertex(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(vec2f(f32(index & 1u), f32(index >> 1u)) * 4.0 - 1.0, 0.0, 1.0);
}

#ifdef FIRST_STEP
// For each texel. A square of sixteen has 32 different slices between them. More only cost.
const SLICES = 2u;
// To each side of a slice.
const STEPS = 4u;
// The most of the picture's height that a slice reaches. More would miss the texture cache on what is close to the face.
const MOST_REACH = 0.15;
// The sine of the angle above a surface under which nothing darkens it. Less shows a mesh's facets.
const LEAST_RISE = 0.15;

// Texels for each unit of the plane z = 1.
fn texel_scale() -> vec2f {
    return views[0].clip_from_tangent.xy * frame.effects.occlusion_size * vec2f(0.5, -0.5);
}

fn point_at(place: vec2f) -> vec3f {
    let size = frame.effects.occlusion_size;
    let texel = clamp(floor(place), vec2f(), size - 1.0);
    let axis = (views[0].clip_from_tangent.zw * vec2f(0.5, -0.5) + 0.5) * size;
    let near = views[0].clip_from_world[3].z;
    let depth = near / max(textureLoad(source, vec2u(texel), 0), near / FARTHEST);
    return vec3f((texel + 0.5 - axis) / texel_scale(), 1.0) * depth;
}

// The step to the next texel on the same surface: the side on which depth changes less.
fn along_surface(here: vec3f, place: vec2f, step: vec2f) -> vec3f {
    let before = here - point_at(place - step);
    let after = point_at(place + step) - here;
    let is_before = any(place + step > frame.effects.occlusion_size) || (abs(before.z) < abs(after.z) && all(place > step));
    return select(after, before, is_before);
}

// A linear fit times a root, within a hundredth of a radian.
fn rough_acos(x: f32) -> f32 {
    let angle = (PI / 2.0 - 0.1566 * abs(x)) * sqrt(saturate(1.0 - abs(x)));
    return select(PI - angle, angle, x >= 0.0);
}

// The cosine-weighted light between the view and a horizon on one side. `normal` is the cosine and sine of the angle to
// the normal, towards that side.
fn open_arc(horizon_cosine: f32, normal: vec2f) -> f32 {
    let sine = sqrt(saturate(1.0 - horizon_cosine * horizon_cosine));
    return normal.x * sine * sine + normal.y * (rough_acos(horizon_cosine) - sine * horizon_cosine);
}

@fragment fn fragment(@builtin(position) position: vec4f) -> @location(0) vec2f {
    let place = position.xy;
    let here = point_at(place);
    let radius = frame.effects.occlusion_radius;
    // Nothing is drawn here, or the radius is less than a texel.
    if radius * texel_scale().x < here.z || here.z > FARTHEST / 2.0 {
        return vec2f(1.0, here.z);
    }
    let to_eye = normalize(-here);
    let facing = cross(along_surface(here, place, vec2f(1.0, 0.0)), along_surface(here, place, vec2f(0.0, 1.0)));
    let normal = facing * sign(dot(facing, to_eye)) / max(length(facing), 1e-30);
    let across = normalize(vec3f(-to_eye.z, 0.0, to_eye.x));
    let reach = min(radius / here.z, MOST_REACH * frame.effects.occlusion_size.y / abs(texel_scale().y));

    let cell = vec2u(place) & vec2u(3u);
    let turn = (f32(((cell.x + cell.y) & 3u) * 4u + cell.x) + 0.5) / 16.0;
    let stagger = (f32(((cell.x - cell.y) & 3u) * 4u + cell.y) + 0.5) / 16.0;
    // The light that arrives, and that would with nothing around. Their ratio is exactly 1 on a plane.
    var sums = vec2f(1e-6);
    for (var slice = 0u; slice < SLICES; slice++) {
        let angle = (f32(slice) + turn) * PI / f32(SLICES);
        let aside = across * cos(angle) + cross(to_eye, across) * sin(angle);
        let stride = (aside.xy - here.xy / here.z * aside.z) * reach * texel_scale();
        for (var side = -1.0; side < 2.0; side += 2.0) {
            let in_slice = vec2f(dot(normal, to_eye), dot(normal, aside) * side);
            let level = -in_slice.y / max(length(in_slice), 1e-6);
            var horizon = level;
            for (var step = 0u; step < STEPS; step++) {
                // Steps are closer together nearby, where creases are.
                let share = (f32(step) + fract(stagger + 0.5 * f32(slice))) / f32(STEPS);
                let offset = point_at(place + side * (stride * share * share + normalize(stride))) - here;
                let distance = max(length(offset), 1e-6);
                let weight = saturate(2.0 - 2.0 * distance / radius) * saturate(dot(normal, offset) / (distance * LEAST_RISE) - 0.5);
                horizon = max(horizon, mix(level, dot(offset, to_eye) / distance, weight));
            }
            sums += vec2f(open_arc(horizon, in_slice), open_arc(level, in_slice));
        }
    }
    return vec2f(saturate(sums.x / sums.y), here.z);
}
#else
// The mean of a whole square of the noise's pattern, less the texels of other surfaces.
@fragment fn fragment(@builtin(position) position: vec4f) -> @location(0) vec2f {
    let own = textureLoad(source, vec2u(position.xy), 0).rg;
    let first = clamp(floor(position.xy) - 1.0, vec2f(), max(frame.effects.occlusion_size - 4.0, vec2f()));
    let tolerance = max(0.15 * frame.effects.occlusion_radius, 0.03 * own.g);
    var sums = vec2f(own.r, 1.0) * 1e-3;
    for (var quad = 0u; quad < 4u; quad++) {
        let corner = (first + 1.0 + 2.0 * vec2f(f32(quad & 1u), f32(quad >> 1u))) / vec2f(textureDimensions(source));
        let weights = saturate(2.0 - abs(textureGather(1, source, bilinear, corner) - own.g) / tolerance);
        sums += vec2f(dot(weights, textureGather(0, source, bilinear, corner)), dot(weights, vec4f(1.0)));
    }
    return vec2f(pow(max(sums.x / sums.y, 1e-3), frame.effects.occlusion_strength), own.g);
}
#endif
