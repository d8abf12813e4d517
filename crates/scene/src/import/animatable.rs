//! The values of a material that a JSON pointer can name, by their paths in glTF.

use std::slice::from_mut;

use crate::AlphaMode;
use crate::motion::pointer::{FactorOf, MapOf};

const UNIT: [f32; 2] = [0.0, 1.0];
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
];

pub(super) const MAPS: &[(&str, MapOf)] = &[
    ("pbrMetallicRoughness/baseColorTexture", |it| it.base_color_map.as_mut()),
    ("pbrMetallicRoughness/metallicRoughnessTexture", |it| it.metallic_roughness_map.as_mut()),
    ("normalTexture", |it| it.normal_map.as_mut()),
    ("occlusionTexture", |it| it.occlusion_map.as_mut()),
    ("emissiveTexture", |it| it.emissive_map.as_mut()),
];
