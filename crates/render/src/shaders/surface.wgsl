// Shades meshes in the forward and transparency passes. It tone maps, so MSAA resolves what is shown.

#import steadyframe::camera::{VertexId, frame, views}
#import steadyframe::lighting::{Surface, environment_light, look, punctual_light, reflectance, sun_share}
#import steadyframe::material::{
    Varyings, base_color, emissive_map, emissive_sampler, factors_of, material, normal_map, normal_sampler,
    occlusion_map, occlusion_sampler, read_map, rough_map, rough_sampler, uv_of,
}
#import steadyframe::vertex::{Attributes, place_vertex}

struct Side {
    @builtin(front_facing) is_front: bool,
#ifdef MULTIVIEW
    @builtin(view_index) view: u32,
#endif
}

struct Output {
    @location(0) color: vec4f,
#ifdef MOTION
    @location(1) motion: vec4f,
#endif
#ifdef DEPTH_AS_COLOR
    @location(#DEPTH_LOCATION) depth: f32,
#endif
#ifdef MASK
    @builtin(sample_mask) samples: u32,
#endif
}

// Tokuyoshi and Kaplanyan's specular anti-aliasing: the variance of the pixel filter, and the most that it may add
// to alpha squared. Higher dulls curved metal; lower lets it sparkle.
const FILTER_VARIANCE = 0.3;
const MOST_WIDENING = 0.18;
// Alpha squared at a roughness of 0.045. Below it a light's highlight falls between pixels.
const LEAST_ALPHA2 = 4e-6;

#ifdef LIT
#ifdef NORMAL_MAP
fn bumped(in: Varyings) -> vec3f {
    let uv = uv_of(in, 2u);
    let bump = read_map(normal_map, normal_sampler, uv).xyz * 2.0 - 1.0;
#ifdef READS_TANGENTS
    let tangent = in.tangent.xyz;
    let bitangent = cross(in.normal, tangent) * in.tangent.w;
#else
    // A mesh made in code may have no tangents: take the directions in which u grows and v falls.
    let across = cross(dpdy(in.world), in.normal);
    let down = cross(in.normal, dpdx(in.world));
    let along_u = across * dpdx(uv.x) + down * dpdy(uv.x);
    let along_v = across * dpdx(uv.y) + down * dpdy(uv.y);
    let longest = max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-30);
    let scale = sign(dot(dpdx(in.world), across)) * inverseSqrt(longest);
    let tangent = along_u * scale;
    let bitangent = -along_v * scale;
#endif
    return (tangent * bump.x + bitangent * bump.y) * material.factors.normal_scale + in.normal * bump.z;
}
#endif

fn shade(in: Varyings, side: Side, color: vec3f) -> vec3f {
    let factors = factors_of(in);
    var facing = 1.0;
#ifdef DOUBLE_SIDED
    facing = select(-1.0, 1.0, side.is_front);
#endif
#ifdef NORMAL_MAP
    let normal = normalize(bumped(in)) * facing;
#else
    let normal = normalize(in.normal) * facing;
#endif
    // Occlusion, roughness and metallic, in glTF's channels.
    var maps = vec3f(1.0);
#ifdef ROUGH_MAP
    maps = read_map(rough_map, rough_sampler, uv_of(in, 1u)).rgb;
#endif
#ifdef OCCLUSION_MAP
    maps.r = read_map(occlusion_map, occlusion_sampler, uv_of(in, 3u)).r;
#endif
    var emitted = factors.emissive;
#ifdef EMISSIVE_MAP
    emitted *= read_map(emissive_map, emissive_sampler, uv_of(in, 4u)).rgb;
#endif
#ifdef MULTIVIEW
    let eye = views[side.view].position;
#else
    let eye = views[0].position;
#endif

    let roughness = factors.roughness * maps.g;
    let bend_x = dpdx(normal);
    let bend_y = dpdy(normal);
    let widening = min(FILTER_VARIANCE * (dot(bend_x, bend_x) + dot(bend_y, bend_y)), MOST_WIDENING);
    let alpha = sqrt(clamp(roughness * roughness * roughness * roughness + widening, LEAST_ALPHA2, 1.0));
    let surface = Surface(color, factors.metallic * maps.b, normal, sqrt(alpha), normalize(eye - in.world), alpha);

    var light = environment_light(surface);
#ifdef OCCLUSION_MAP
    light *= mix(1.0, maps.r, factors.occlusion_strength);
#else ifdef PACKED_OCCLUSION
    light *= mix(1.0, maps.r, factors.occlusion_strength);
#endif
#ifdef SUN
    if dot(normal, frame.to_sun) > 0.0 {
        light += reflectance(surface, frame.to_sun) * frame.sun_color * sun_share(in.world, in.normal * facing);
    }
#endif
#ifdef LIGHTS
    light += punctual_light(surface, in.world);
#endif
    return look(light + emitted);
}
#endif

@vertex fn vertex(in: Attributes, id: VertexId) -> Varyings {
    return place_vertex(in, id);
}

@fragment fn fragment(in: Varyings, side: Side) -> Output {
    let base = base_color(in);
    var color = base.rgb;
#ifdef LIT
    color = shade(in, side, color);
#endif
#ifdef DISPLAY_P3
    // The same as `P3_FROM_SRGB`, which the background goes through.
    color = mat3x3f(0.82246, 0.03319, 0.01708, 0.17754, 0.96681, 0.07240, 0.0, 0.0, 0.91052) * color;
#endif
    var alpha = 1.0;
#ifdef BLEND
    alpha = saturate(base.a);
#endif
    var out: Output;
    out.color = vec4f(color, 1.0) * alpha;
#ifdef DEPTH_AS_COLOR
    out.depth = in.position.z * f32(#DEPTH_SCALE);
#endif
#ifdef MASK
    // The share of the pixel that is past the cutoff, so that MSAA smooths a cut-out's edge as it does a mesh's.
    let past = base.a - material.factors.cutoff;
    let covered = select(f32(past >= 0.0), saturate(past / fwidth(base.a) + 0.5), fwidth(base.a) > 1e-5);
    out.samples = (1u << u32(covered * f32(frame.samples) + 0.5)) - 1u;
    if out.samples == 0u {
        discard;
    }
#endif
#ifdef MOTION
    let motion = in.previous_pixel.xy / max(in.previous_pixel.z, 1e-4) - in.position.xy;
    // What is seen through clear glass moves as it does without it. The clamp keeps the half floats finite.
    out.motion = vec4f(clamp(motion, vec2f(-3e4), vec2f(3e4)), 0.0, 1.0) * step(0.3, alpha);
#endif
    return out;
}
