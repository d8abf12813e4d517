// Fills a `Surface` from a material's factors and maps.

#define_import_path steadyframe::gltf_surface
#import steadyframe::brdf::Surface
#import steadyframe::material::{Varyings, base_color, factors_of, material, texel, texel_at, uv_of}

// Steps of the parallax march. Fewer miss thin ridges at a grazing angle; each more is one fetch in every pixel.
const PARALLAX_STEPS = 12;
// The march stops growing below this cosine, where it would smear the maps.
const LEAST_PARALLAX_COSINE = 0.2;

#ifdef LIT
// How many pixels to the right and down a step along the surface is, as a matrix that multiplies the step from the right.
fn pixels_from_world(in: Varyings) -> mat2x3f {
    let right = cross(dpdy(in.world), in.normal);
    let down = cross(in.normal, dpdx(in.world));
    let area = dot(dpdx(in.world), right);
    return mat2x3f(right, down) * select(0.0, 1.0 / area, abs(area) > 1e-24);
}

// The tangent and the bitangent.
fn tangents(in: Varyings, uv: vec2f) -> mat2x3f {
#ifdef READS_TANGENTS
    return mat2x3f(in.tangent.xyz, cross(in.normal, in.tangent.xyz) * in.tangent.w);
#else
    // A mesh made in code may have none: take the directions in which u grows and v falls.
    let pixels = pixels_from_world(in);
    let along_u = pixels * vec2f(dpdx(uv.x), dpdy(uv.x));
    let along_v = pixels * vec2f(dpdx(uv.y), dpdy(uv.y));
    return mat2x3f(along_u, -along_v) * inverseSqrt(max(max(dot(along_u, along_u), dot(along_v, along_v)), 1e-30));
#endif
}

fn bumped(in: Varyings, slot: u32, scale: f32) -> vec3f {
    let bump = texel(in, slot).xyz * 2.0 - 1.0;
    return normalize(tangents(in, uv_of(in, slot)) * (bump.xy * scale) + in.normal * bump.z);
}
#endif

#ifdef HEIGHT_MAP
// Parallax occlusion mapping: moves both UV sets to where the eye's ray meets the relief. It works in screen space, so
// it needs no tangents, and maps with other transforms or UV sets stay together.
fn on_relief(in: Varyings, to_eye: vec3f) -> Varyings {
    let normal = normalize(in.normal);
    let rise = dot(normal, to_eye);
    let to_bottom = (normal * rise - to_eye) * (material.height.x * in.scale / max(abs(rise), LEAST_PARALLAX_COSINE));
    let pixels = to_bottom * pixels_from_world(in);
    let start = uv_of(in, #{HEIGHT_MAP_SLOT}u);
    let march = mat2x2f(dpdx(start), dpdy(start)) * pixels;

    // From the bottom up, so that the last crossing is the nearest. Every pixel takes every step, as the fetches need
    // uniform control flow.
    var depth = 1.0;
    var gap_below = 0.0;
    for (var index = PARALLAX_STEPS; index >= 0; index--) {
        let here = f32(index) / f32(PARALLAX_STEPS);
        let gap = 1.0 - texel_at(#{HEIGHT_MAP_SLOT}u, start + march * here).r - here;
        if gap <= 0.0 {
            depth = here;
        } else if gap_below <= 0.0 {
            depth = here + gap / (gap - gap_below) / f32(PARALLAX_STEPS);
        }
        gap_below = gap;
    }
    var moved = in;
#ifdef READS_UV0
    moved.first_uv += mat2x2f(dpdx(in.first_uv), dpdy(in.first_uv)) * pixels * depth;
#endif
#ifdef READS_UV1
    moved.second_uv += mat2x2f(dpdx(in.second_uv), dpdy(in.second_uv)) * pixels * depth;
#endif
    return moved;
}
#endif

#ifdef LIT
// The parts that change the base and its specular reflection.
fn read_base_extensions(in: Varyings, surface: ptr<function, Surface>) {
#ifdef SPECULAR
    (*surface).ior = material.optics.x;
    (*surface).specular = material.specular.a;
    (*surface).specular_color = material.specular.rgb;
#endif
#ifdef SPECULAR_MAP
    (*surface).specular *= texel(in, #{SPECULAR_MAP_SLOT}u).a;
#endif
#ifdef SPECULAR_COLOR_MAP
    (*surface).specular_color *= texel(in, #{SPECULAR_COLOR_MAP_SLOT}u).rgb;
#endif

#ifdef TRANSMISSION
    (*surface).transmission = material.optics.y;
#endif
#ifdef TRANSMISSION_MAP
    (*surface).transmission *= texel(in, #{TRANSMISSION_MAP_SLOT}u).r;
#endif
#ifdef DISPERSION
    (*surface).dispersion = material.optics.z;
#endif
#ifdef VOLUME
    (*surface).thickness = material.volume.w * in.scale;
#ifdef THICKNESS_MAP
    (*surface).thickness *= texel(in, #{THICKNESS_MAP_SLOT}u).g;
#endif
    (*surface).attenuation = exp2(material.volume.rgb * (*surface).thickness);
#endif

#ifdef DIFFUSE_TRANSMISSION
    (*surface).diffuse_transmission = material.diffuse_transmission.a;
    (*surface).diffuse_transmission_color = material.diffuse_transmission.rgb;
#endif
#ifdef DIFFUSE_TRANSMISSION_MAP
    (*surface).diffuse_transmission *= texel(in, #{DIFFUSE_TRANSMISSION_MAP_SLOT}u).a;
#endif
#ifdef DIFFUSE_TRANSMISSION_COLOR_MAP
    (*surface).diffuse_transmission_color *= texel(in, #{DIFFUSE_TRANSMISSION_COLOR_MAP_SLOT}u).rgb;
#endif

#ifdef ANISOTROPY
    let turn = material.anisotropy.xy;
    var brushing = vec3f(1.0, 0.0, 1.0);
    var uv = vec2f();
#ifdef ANISOTROPY_MAP
    brushing = texel(in, #{ANISOTROPY_MAP_SLOT}u).rgb * vec3f(2.0, 2.0, 1.0) - vec3f(1.0, 1.0, 0.0);
    uv = uv_of(in, #{ANISOTROPY_MAP_SLOT}u);
#else ifdef READS_UV0
    uv = in.first_uv;
#endif
    (*surface).anisotropy = material.anisotropy.z * brushing.z;
    (*surface).anisotropy_direction = tangents(in, uv) * (turn * brushing.x + vec2f(-turn.y, turn.x) * brushing.y);
#endif
}

fn read_layers(in: Varyings, facing: f32, surface: ptr<function, Surface>) {
#ifdef IRIDESCENCE
    var film = material.iridescence;
#ifdef IRIDESCENCE_MAP
    film.x *= texel(in, #{IRIDESCENCE_MAP_SLOT}u).r;
#endif
#ifdef IRIDESCENCE_THICKNESS_MAP
    film.w = mix(film.z, film.w, texel(in, #{IRIDESCENCE_THICKNESS_MAP_SLOT}u).g);
#endif
    (*surface).iridescence = select(0.0, film.x, film.w > 0.0);
    (*surface).iridescence_ior = film.y;
    (*surface).iridescence_thickness = film.w;
#endif

#ifdef SHEEN
    (*surface).sheen_color = material.sheen.rgb;
    (*surface).sheen_roughness = material.sheen.a;
#endif
#ifdef SHEEN_COLOR_MAP
    (*surface).sheen_color *= texel(in, #{SHEEN_COLOR_MAP_SLOT}u).rgb;
#endif
#ifdef SHEEN_ROUGHNESS_MAP
    (*surface).sheen_roughness *= texel(in, #{SHEEN_ROUGHNESS_MAP_SLOT}u).a;
#endif

#ifdef CLEARCOAT
    (*surface).clearcoat = material.clearcoat.x;
    (*surface).clearcoat_roughness = material.clearcoat.y;
    (*surface).clearcoat_normal = normalize(in.normal) * facing;
#endif
#ifdef CLEARCOAT_MAP
    (*surface).clearcoat *= texel(in, #{CLEARCOAT_MAP_SLOT}u).r;
#endif
#ifdef CLEARCOAT_ROUGHNESS_MAP
    (*surface).clearcoat_roughness *= texel(in, #{CLEARCOAT_ROUGHNESS_MAP_SLOT}u).g;
#endif
#ifdef CLEARCOAT_NORMAL_MAP
    (*surface).clearcoat_normal = bumped(in, #{CLEARCOAT_NORMAL_MAP_SLOT}u, material.clearcoat.z) * facing;
#endif
}
#endif

// `facing` is -1 on a back face. An unlit material fills only the base colour, alpha and its glow.
fn read_surface(on_mesh: Varyings, facing: f32, eye: vec3f) -> Surface {
#ifdef HEIGHT_MAP
    let in = on_relief(on_mesh, normalize(eye - on_mesh.world));
#else
    let in = on_mesh;
#endif
    var surface: Surface;
    let base = base_color(in);
    surface.base_color = base.rgb;
    surface.alpha = base.a;
#ifdef LIT
    let factors = factors_of(in);
#ifdef NORMAL_MAP
    surface.normal = bumped(in, #{NORMAL_MAP_SLOT}u, factors.normal_scale) * facing;
#else
    surface.normal = normalize(in.normal) * facing;
#endif
    // Occlusion, roughness and metallic, in glTF's channels.
    var maps = vec3f(1.0);
#ifdef ROUGH_MAP
    maps = texel(in, #{ROUGH_MAP_SLOT}u).rgb;
#endif
    surface.roughness = factors.roughness * maps.g;
    surface.metallic = factors.metallic * maps.b;
    surface.occlusion = 1.0;
#ifdef OCCLUSION_MAP
    surface.occlusion = mix(1.0, texel(in, #{OCCLUSION_MAP_SLOT}u).r, factors.occlusion_strength);
#else ifdef PACKED_OCCLUSION
    surface.occlusion = mix(1.0, maps.r, factors.occlusion_strength);
#endif
    surface.emissive = factors.emissive;
#ifdef EMISSIVE_MAP
    surface.emissive *= texel(in, #{EMISSIVE_MAP_SLOT}u).rgb;
    surface.emissive += material.glow.rgb;
#endif
    read_base_extensions(in, &surface);
    read_layers(in, facing, &surface);
#else ifdef PLAIN
    surface.emissive = factors_of(in).emissive;
#else
    surface.emissive = material.glow.rgb;
#endif
    return surface;
}
