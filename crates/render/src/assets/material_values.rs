//! A material's uniform buffer, as `shaders/material.wgsl` lays it out. It holds only the parts that the material has.

use glam::{Vec2, Vec3, Vec4};
use steadyframe_scene::{AlphaMode, Material, Specular, TextureMap, Wrap};

use crate::material_flags::slotted;
use crate::variant::Flags;

/// The buffer of a material with every part and every map fits.
pub const MOST_BYTES: u64 = 1024;
/// Stands for glTF's index of 0, which is an infinite one. It reflects all but four millionths.
const MIRROR_IOR: f32 = 1e6;

/// The shaders' `Factors`. Where no map multiplies the emission, the glow is part of it, and costs a pixel nothing.
pub fn factors(material: &Material) -> [Vec4; 3] {
    let emissive = match material.emissive_map {
        _ if material.unlit => material.glow,
        Some(_) => material.emissive,
        None => material.emissive + material.glow,
    };
    let cutoff = if let AlphaMode::Mask { cutoff } = material.alpha_mode { cutoff } else { 0.0 };
    [
        material.base_color,
        emissive.extend(cutoff),
        Vec4::new(
            unit(material.metallic),
            unit(material.roughness),
            material.normal_scale,
            material.occlusion_strength,
        ),
    ]
}

/// The shaders' `Material`, for its [`Flags::of_material`].
pub fn values(material: &Material, flags: Flags) -> Vec<Vec4> {
    let mut values = factors(material).to_vec();
    values.push(material.glow.extend(0.0));
    if flags.contains(Flags::UV_MAPPING) {
        values.extend(slotted(material).flat_map(|slotted| mapping(slotted.map)));
    }
    if flags.contains(Flags::SPECULAR) {
        let usual = Specular::default();
        let Specular { color, factor, .. } = material.specular.as_ref().unwrap_or(&usual);
        let ior = if material.ior == 0.0 { MIRROR_IOR } else { material.ior.clamp(1.0, MIRROR_IOR) };
        let transmission = material.transmission.as_ref().map_or(0.0, |part| unit(part.factor));
        values.push(color.max(Vec3::ZERO).extend(unit(*factor)));
        values.push(Vec4::new(ior, transmission, material.dispersion.unwrap_or(0.0).max(0.0), 0.0));
    }
    values.extend(material.volume.iter().filter(|_| flags.contains(Flags::VOLUME)).map(|part| {
        // The floors keep the logarithm and the quotient finite, so that a thickness of 0 absorbs nothing.
        let left = part.attenuation_color.clamp(Vec3::splat(1e-12), Vec3::ONE);
        (left.map(f32::log2) / part.attenuation_distance.max(1e-12)).extend(part.thickness.max(0.0))
    }));
    let tint = |color: Vec3, factor: f32| color.extend(factor).clamp(Vec4::ZERO, Vec4::ONE);
    let Material { clearcoat, sheen, iridescence, anisotropy, diffuse_transmission, height, .. } = material;
    let parts = [
        clearcoat.as_ref().map(|part| Vec4::new(unit(part.factor), unit(part.roughness), part.normal_scale, 0.0)),
        sheen.as_ref().map(|part| tint(part.color, part.roughness)),
        iridescence.as_ref().map(|part| Vec4::new(unit(part.factor), part.ior, part.thickness_min, part.thickness_max)),
        anisotropy.as_ref().map(|part| Vec2::from_angle(part.rotation).extend(unit(part.strength)).extend(0.0)),
        diffuse_transmission.as_ref().map(|part| tint(part.color, part.factor)),
        height.as_ref().map(|part| Vec4::splat(part.depth.max(0.0))),
    ];
    values.extend(parts.into_iter().flatten());
    values
}

/// The shaders' `UvMapping`.
fn mapping(TextureMap { transform, uv_set, sampler, .. }: &TextureMap) -> [Vec4; 2] {
    let [u, v] = sampler.wrap.map(|wrap| match wrap {
        Wrap::Repeat => 0,
        Wrap::Mirror => 1,
        Wrap::Clamp => 2,
    });
    let rest = transform.translation.extend(f32::from(*uv_set != 0)).extend(f32::from_bits(u | v << 2));
    [transform.matrix2.to_cols_array().into(), rest]
}

fn unit(value: f32) -> f32 {
    value.clamp(0.0, 1.0)
}
