//! Materials, their extensions, and environments.

use std::f32::consts::FRAC_PI_2;

use serde_json::{Value, json};
use steadyframe_scene::glam::{Vec2, Vec3, Vec4};
use steadyframe_scene::{AlphaMode, Asset, ColorSpace, Environment, Filter, Material, Sampler, TextureMap, Wrap};

use crate::support::{Gltf, assert_near, assert_says, png};

fn material(json: Value) -> Asset<Material> {
    Gltf::textured(&png(1, &[[255; 4]]), json).instance().material
}

fn top_level(map: &Option<TextureMap>) -> &[u8] {
    &map.as_ref().unwrap().texture.levels()[0].pixels
}

#[test]
fn a_primitive_without_a_material_is_a_rough_metal() {
    assert_eq!(
        *Gltf::triangle().instance().material,
        Material { metallic: 1.0, roughness: 1.0, ..Material::default() }
    );
}

#[test]
fn factors_maps_and_samplers_arrive() {
    let map = json!({"index": 0});
    let mut gltf = Gltf::textured(
        &png(1, &[[255; 4]]),
        json!({
            "pbrMetallicRoughness": {
                "baseColorFactor": [0.5, 0.25, 1, 0.75], "metallicFactor": 0.125, "roughnessFactor": 0.375,
                "baseColorTexture": map, "metallicRoughnessTexture": map,
            },
            "normalTexture": {"index": 0, "scale": 2}, "occlusionTexture": {"index": 0, "strength": 0.5, "texCoord": 1},
            "emissiveTexture": map, "emissiveFactor": [1, 0.5, 0], "alphaMode": "MASK", "doubleSided": true,
            "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 8}},
        }),
    );
    gltf.json["textures"][0]["sampler"] =
        gltf.push("samplers", json!({"magFilter": 9728, "minFilter": 9729, "wrapS": 33071, "wrapT": 33648})).into();
    let found = gltf.instance().material;
    assert_eq!((found.base_color, found.emissive), (Vec4::new(0.5, 0.25, 1.0, 0.75), Vec3::new(8.0, 4.0, 0.0)));
    assert_eq!(
        [found.metallic, found.roughness, found.normal_scale, found.occlusion_strength],
        [0.125, 0.375, 2.0, 0.5]
    );
    assert_eq!((found.alpha_mode, found.double_sided, found.unlit), (AlphaMode::Mask { cutoff: 0.5 }, true, false));
    let maps = [0, 1, 2, 3, 4].map(|index| found.maps()[index].unwrap());
    assert_eq!(maps.map(|map| map.texture.color_space() == ColorSpace::Srgb), [true, false, false, false, true]);
    assert_eq!(maps.map(|map| map.uv_set), [0, 0, 0, 1, 0]);
    assert_eq!(maps[1].texture, maps[3].texture);
    let wrap = [Wrap::Clamp, Wrap::Mirror];
    assert_eq!(
        maps[0].sampler,
        Sampler { mag_filter: Filter::Nearest, min_filter: Filter::Linear, mip_filter: None, wrap }
    );
}

/// The extension's own example: these values show the picture's lower left quarter.
#[test]
fn a_texture_transform_scales_then_turns_then_shifts() {
    let transform = json!({"offset": [0, 1], "rotation": FRAC_PI_2, "scale": [0.5, 0.5], "texCoord": 1});
    let found = material(json!({"emissiveTexture": {"index": 0, "extensions": {"KHR_texture_transform": transform}}}));
    let map = found.emissive_map.as_ref().unwrap();
    assert!(map.transform.transform_point2(Vec2::X).abs_diff_eq(Vec2::new(0.0, 0.5), 1e-6));
    assert!(map.transform.transform_point2(Vec2::Y).abs_diff_eq(Vec2::new(0.5, 1.0), 1e-6));
    assert_eq!(map.uv_set, 1);
}

#[test]
fn an_unlit_material_decodes_only_its_base_colour() {
    let found = material(json!({"normalTexture": {"index": 0}, "extensions": {"KHR_materials_unlit": {}}}));
    assert!(found.unlit && found.normal_map.is_none());
}

#[test]
fn every_extension_arrives_with_its_maps() {
    let map = json!({"index": 0, "texCoord": 1});
    let found = material(json!({"extensions": {
        "KHR_materials_ior": {"ior": 1.25},
        "KHR_materials_dispersion": {"dispersion": 2},
        "KHR_materials_transmission": {"transmissionFactor": 0.5, "transmissionTexture": map},
        "KHR_materials_volume":
            {"thicknessFactor": 3, "thicknessTexture": map, "attenuationDistance": 4, "attenuationColor": [1, 0.5, 0]},
        "KHR_materials_specular":
            {"specularFactor": 0.25, "specularTexture": map, "specularColorFactor": [2, 1, 0], "specularColorTexture": map},
        "KHR_materials_clearcoat": {
            "clearcoatFactor": 0.75, "clearcoatTexture": map, "clearcoatRoughnessFactor": 0.125,
            "clearcoatRoughnessTexture": map, "clearcoatNormalTexture": {"index": 0, "texCoord": 1, "scale": 5},
        },
        "KHR_materials_sheen": {
            "sheenColorFactor": [0, 0, 1], "sheenColorTexture": map,
            "sheenRoughnessFactor": 0.375, "sheenRoughnessTexture": map,
        },
        "KHR_materials_iridescence": {
            "iridescenceFactor": 1, "iridescenceTexture": map, "iridescenceIor": 1.75,
            "iridescenceThicknessMaximum": 600, "iridescenceThicknessTexture": map,
        },
        "KHR_materials_anisotropy": {"anisotropyStrength": 0.625, "anisotropyRotation": -1, "anisotropyTexture": map},
        "KHR_materials_diffuse_transmission": {
            "diffuseTransmissionFactor": 0.875, "diffuseTransmissionTexture": map,
            "diffuseTransmissionColorFactor": [0, 1, 0], "diffuseTransmissionColorTexture": map,
        },
    }}));
    assert_eq!(found.maps().into_iter().flatten().filter(|map| map.uv_set == 1).count(), 14);
    let found = Material::clone(&found);
    let (volume, specular, coat) = (found.volume.unwrap(), found.specular.unwrap(), found.clearcoat.unwrap());
    let (sheen, film, brushing) = (found.sheen.unwrap(), found.iridescence.unwrap(), found.anisotropy.unwrap());
    let leaf = found.diffuse_transmission.unwrap();
    assert_eq!([found.ior, found.dispersion.unwrap(), found.transmission.unwrap().factor], [1.25, 2.0, 0.5]);
    assert_eq!([volume.thickness, volume.attenuation_distance, specular.factor, leaf.factor], [3.0, 4.0, 0.25, 0.875]);
    assert_eq!([coat.factor, coat.roughness, coat.normal_scale, sheen.roughness], [0.75, 0.125, 5.0, 0.375]);
    assert_eq!([film.ior, film.thickness_min, film.thickness_max], [1.75, 100.0, 600.0]);
    assert_eq!([brushing.strength, brushing.rotation], [0.625, -1.0]);
    assert_eq!(
        [volume.attenuation_color, specular.color, sheen.color, leaf.color],
        [Vec3::new(1.0, 0.5, 0.0), Vec3::new(2.0, 1.0, 0.0), Vec3::Z, Vec3::Y]
    );
    let space = |map: Option<TextureMap>| map.unwrap().texture.color_space();
    assert_eq!([specular.color_map, sheen.color_map, leaf.color_map].map(space), [ColorSpace::Srgb; 3]);
    assert_eq!([volume.thickness_map, coat.normal_map, film.map, brushing.map].map(space), [ColorSpace::Linear; 4]);
}

#[test]
fn an_extension_with_no_effect_is_left_out_unless_an_animation_may_change_it() {
    let names = ["transmission", "volume", "clearcoat", "sheen", "specular", "ior", "iridescence", "anisotropy"];
    let extensions: Value = names.into_iter().map(|name| (format!("KHR_materials_{name}"), json!({}))).collect();
    let mut gltf = Gltf::textured(&png(1, &[[255; 4]]), json!({"extensions": extensions}));
    assert_eq!(*gltf.instance().material, *Gltf::triangle().instance().material);
    gltf.json["extensionsUsed"] = json!(["KHR_animation_pointer"]);
    assert_eq!(gltf.instance().material.transmission.as_ref().map(|glass| glass.factor), Some(0.0));
}

#[test]
fn specular_glossiness_factors_become_metal_or_dielectric() {
    let convert = |diffuse: [f32; 4], specular: [f32; 3]| {
        let old = json!({"diffuseFactor": diffuse, "specularFactor": specular, "glossinessFactor": 0.75});
        material(json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": old}}))
    };
    let (gold, paint) = (convert([0.0, 0.0, 0.0, 1.0], [1.0, 0.77, 0.34]), convert([0.8, 0.1, 0.1, 0.5], [0.04; 3]));
    assert_near(gold.base_color.truncate(), [1.0, 0.77, 0.34], 1e-3);
    assert!(gold.metallic > 0.999 && gold.roughness == 0.25);
    assert_eq!((paint.base_color, paint.metallic), (Vec4::new(0.8, 0.1, 0.1, 0.5), 0.0));
}

#[test]
fn specular_glossiness_maps_are_converted_texel_by_texel() {
    let old = json!({"diffuseTexture": {"index": 0}, "specularGlossinessTexture": {"index": 1}});
    let diffuse = png(2, &[[0, 0, 0, 255], [200, 20, 20, 128]]);
    let mut gltf = Gltf::textured(&diffuse, json!({"extensions": {"KHR_materials_pbrSpecularGlossiness": old}}));
    // 56 is a dielectric's 4% in sRGB.
    gltf.texture(&png(2, &[[255, 226, 155, 255], [56, 56, 56, 55]]));
    let found = gltf.instance().material;
    assert_eq!(top_level(&found.base_color_map), [255, 226, 155, 255, 200, 20, 20, 128]);
    assert_eq!(top_level(&found.metallic_roughness_map), [255, 0, 255, 255, 255, 200, 0, 255]);
}

#[test]
fn an_optional_extension_is_one_warning_and_a_required_one_an_error() {
    let mut gltf = Gltf::triangle();
    gltf.json["extensionsUsed"] = json!(["VENDOR_materials_fur", "KHR_materials_unlit", "VENDOR_materials_fur"]);
    assert_eq!(
        gltf.load().unwrap().warnings(),
        ["the extension VENDOR_materials_fur is not supported, and is ignored"]
    );
    gltf.json["extensionsRequired"] = json!(["KHR_materials_unlit", "VENDOR_materials_fur"]);
    assert_says(&gltf.refusal(), &["test.glb", "requires the extension VENDOR_materials_fur"]);
}

#[test]
fn the_studio_lights_a_white_surface_that_faces_the_viewer_to_about_one() {
    let studio = Environment::studio();
    let size = Vec2::new(studio.width() as f32, studio.height() as f32);
    let shares = studio.pixels().iter().zip(0u32..).map(|(&radiance, index)| {
        let direction = Environment::direction(
            (Vec2::new((index % studio.width()) as f32, (index / studio.width()) as f32) + 0.5) / size,
        );
        radiance * direction.z.max(0.0) * direction.with_y(0.0).length() * std::f32::consts::TAU
            / size.element_product()
    });
    assert_near(shares.sum(), Vec3::ONE, 0.15);
}
