// Fills a `Surface` from a material's factors and maps.

#define_import_path steadyframe::gltf_surface
#import steadyframe::brdf::Surface
#import steadyframe::material::{
    Varyings, base_color, emissive_map, emissive_sampler, factors_of, material, normal_map, normal_sampler,
    occlusion_map, occlusion_sampler, read_map, rough_map, rough_sampler, uv_of,
}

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

// `facing` is -1 on a back face. An unlit material fills only the base colour and alpha.
fn read_surface(in: Varyings, facing: f32) -> Surface {
    var surface: Surface;
    let base = base_color(in);
    surface.base_color = base.rgb;
    surface.alpha = base.a;
#ifdef LIT
    let factors = factors_of(in);
#ifdef NORMAL_MAP
    surface.normal = normalize(bumped(in)) * facing;
#else
    surface.normal = normalize(in.normal) * facing;
#endif
    // Occlusion, roughness and metallic, in glTF's channels.
    var maps = vec3f(1.0);
#ifdef ROUGH_MAP
    maps = read_map(rough_map, rough_sampler, uv_of(in, 1u)).rgb;
#endif
    surface.roughness = factors.roughness * maps.g;
    surface.metallic = factors.metallic * maps.b;
    surface.occlusion = 1.0;
#ifdef OCCLUSION_MAP
    maps.r = read_map(occlusion_map, occlusion_sampler, uv_of(in, 3u)).r;
    surface.occlusion = mix(1.0, maps.r, factors.occlusion_strength);
#else ifdef PACKED_OCCLUSION
    surface.occlusion = mix(1.0, maps.r, factors.occlusion_strength);
#endif
    surface.emissive = factors.emissive;
#ifdef EMISSIVE_MAP
    surface.emissive *= read_map(emissive_map, emissive_sampler, uv_of(in, 4u)).rgb;
#endif
#endif
    return surface;
}
