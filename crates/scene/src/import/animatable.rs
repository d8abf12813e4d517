//! The values of a material that a JSON pointer can name, by their paths in glTF, less a leading `extensions/`.

use std::slice::from_mut;

use crate::AlphaMode;
use crate::motion::pointer::{FactorOf, MapOf};

const UNIT: [f32; 2] = [0.0, 1.0];
const POSITIVE: [f32; 2] = [0.0, f32::MAX];
const INDEX: [f32; 2] = [1.0, f32::MAX];
const ANY: [f32; 2] = [f32::MIN, f32::MAX];

/// Each with the least and the most that it may be.
pub(super) const FACTORS: &[(&str, FactorOf, [f32; 2])] = &[
    ("pbrMetallicRoughness/baseColorFactor", |it| Some(it.base_color.as_mut()), UNIT),
    ("pbrMetallicRoughness/metallicFactor", |it| Some(from_mut(&mut it.metallic)), UNIT),
    ("pbrMetallicRoughness/roughnessFactor", |it| Some(from_mut(&mut it.roughness)), UNIT),
    ("normalTexture/scale", |it| Some(from_mut(&mut it.normal_scale)), ANY),
    ("occlusionTexture/strength", |it| Some(from_mut(&mut it.occlusion_strength)), UNIT),
    (
        "alphaCutoff",
        |it| if let AlphaMode::Mask { cutoff } = &mut it.alpha_mode { Some(from_mut(cutoff)) } else { None },
        ANY,
    ),
    ("KHR_materials_ior/ior", |it| Some(from_mut(&mut it.ior)), INDEX),
    ("KHR_materials_dispersion/dispersion", |it| it.dispersion.as_mut().map(from_mut), POSITIVE),
    ("KHR_materials_specular/specularFactor", |it| Some(from_mut(&mut it.specular.as_mut()?.factor)), UNIT),
    ("KHR_materials_specular/specularColorFactor", |it| Some(it.specular.as_mut()?.color.as_mut()), POSITIVE),
    ("KHR_materials_transmission/transmissionFactor", |it| Some(from_mut(&mut it.transmission.as_mut()?.factor)), UNIT),
    ("KHR_materials_volume/thicknessFactor", |it| Some(from_mut(&mut it.volume.as_mut()?.thickness)), POSITIVE),
    ("KHR_materials_volume/attenuationColor", |it| Some(it.volume.as_mut()?.attenuation_color.as_mut()), UNIT),
    ("KHR_materials_clearcoat/clearcoatFactor", |it| Some(from_mut(&mut it.clearcoat.as_mut()?.factor)), UNIT),
    (
        "KHR_materials_clearcoat/clearcoatRoughnessFactor",
        |it| Some(from_mut(&mut it.clearcoat.as_mut()?.roughness)),
        UNIT,
    ),
    (
        "KHR_materials_clearcoat/clearcoatNormalTexture/scale",
        |it| Some(from_mut(&mut it.clearcoat.as_mut()?.normal_scale)),
        ANY,
    ),
    ("KHR_materials_sheen/sheenColorFactor", |it| Some(it.sheen.as_mut()?.color.as_mut()), UNIT),
    ("KHR_materials_sheen/sheenRoughnessFactor", |it| Some(from_mut(&mut it.sheen.as_mut()?.roughness)), UNIT),
    ("KHR_materials_iridescence/iridescenceFactor", |it| Some(from_mut(&mut it.iridescence.as_mut()?.factor)), UNIT),
    ("KHR_materials_iridescence/iridescenceIor", |it| Some(from_mut(&mut it.iridescence.as_mut()?.ior)), INDEX),
    (
        "KHR_materials_iridescence/iridescenceThicknessMinimum",
        |it| Some(from_mut(&mut it.iridescence.as_mut()?.thickness_min)),
        POSITIVE,
    ),
    (
        "KHR_materials_iridescence/iridescenceThicknessMaximum",
        |it| Some(from_mut(&mut it.iridescence.as_mut()?.thickness_max)),
        POSITIVE,
    ),
    ("KHR_materials_anisotropy/anisotropyStrength", |it| Some(from_mut(&mut it.anisotropy.as_mut()?.strength)), UNIT),
    ("KHR_materials_anisotropy/anisotropyRotation", |it| Some(from_mut(&mut it.anisotropy.as_mut()?.rotation)), ANY),
    (
        "KHR_materials_diffuse_transmission/diffuseTransmissionFactor",
        |it| Some(from_mut(&mut it.diffuse_transmission.as_mut()?.factor)),
        UNIT,
    ),
    (
        "KHR_materials_diffuse_transmission/diffuseTransmissionColorFactor",
        |it| Some(it.diffuse_transmission.as_mut()?.color.as_mut()),
        UNIT,
    ),
];

pub(super) const MAPS: &[(&str, MapOf)] = &[
    ("pbrMetallicRoughness/baseColorTexture", |it| it.base_color_map.as_mut()),
    ("pbrMetallicRoughness/metallicRoughnessTexture", |it| it.metallic_roughness_map.as_mut()),
    ("normalTexture", |it| it.normal_map.as_mut()),
    ("occlusionTexture", |it| it.occlusion_map.as_mut()),
    ("emissiveTexture", |it| it.emissive_map.as_mut()),
    ("KHR_materials_specular/specularTexture", |it| it.specular.as_mut()?.map.as_mut()),
    ("KHR_materials_specular/specularColorTexture", |it| it.specular.as_mut()?.color_map.as_mut()),
    ("KHR_materials_transmission/transmissionTexture", |it| it.transmission.as_mut()?.map.as_mut()),
    ("KHR_materials_volume/thicknessTexture", |it| it.volume.as_mut()?.thickness_map.as_mut()),
    ("KHR_materials_clearcoat/clearcoatTexture", |it| it.clearcoat.as_mut()?.map.as_mut()),
    ("KHR_materials_clearcoat/clearcoatRoughnessTexture", |it| it.clearcoat.as_mut()?.roughness_map.as_mut()),
    ("KHR_materials_clearcoat/clearcoatNormalTexture", |it| it.clearcoat.as_mut()?.normal_map.as_mut()),
    ("KHR_materials_sheen/sheenColorTexture", |it| it.sheen.as_mut()?.color_map.as_mut()),
    ("KHR_materials_sheen/sheenRoughnessTexture", |it| it.sheen.as_mut()?.roughness_map.as_mut()),
    ("KHR_materials_iridescence/iridescenceTexture", |it| it.iridescence.as_mut()?.map.as_mut()),
    ("KHR_materials_iridescence/iridescenceThicknessTexture", |it| it.iridescence.as_mut()?.thickness_map.as_mut()),
    ("KHR_materials_anisotropy/anisotropyTexture", |it| it.anisotropy.as_mut()?.map.as_mut()),
    ("KHR_materials_diffuse_transmission/diffuseTransmissionTexture", |it| {
        it.diffuse_transmission.as_mut()?.map.as_mut()
    }),
    ("KHR_materials_diffuse_transmission/diffuseTransmissionColorTexture", |it| {
        it.diffuse_transmission.as_mut()?.color_map.as_mut()
    }),
];
