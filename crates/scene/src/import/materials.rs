//! glTF's materials and their extensions to [`Material`].

use glam::{Affine2, Vec2, Vec3, Vec4};

use super::error::{Result, invalid};
use super::images::{Textures, Use};
use super::json::item;
use super::material_extensions;
use super::schema::{self, TextureInfo};
use super::source::Source;
use super::specular_glossiness::{Bakes, SpecularGlossiness};
use crate::{AlphaMode, ColorSpace, Filter, Material, Sampler, TextureMap, Wrap};

/// The first five of [`Material::maps`]. Specular-glossiness takes the first two places.
fn slots(material: &schema::Material) -> [Option<(&TextureInfo, ColorSpace)>; 5] {
    use ColorSpace::{Linear, Srgb};
    let pbr = &material.pbr_metallic_roughness;
    let [first, second] = match &material.extensions.specular_glossiness {
        Some(old) => [(&old.diffuse_texture, Srgb), (&old.specular_glossiness_texture, Srgb)],
        None => [(&pbr.base_color_texture, Srgb), (&pbr.metallic_roughness_texture, Linear)],
    };
    let all = [
        first,
        second,
        (&material.normal_texture, Linear),
        (&material.occlusion_texture, Linear),
        (&material.emissive_texture, Srgb),
    ];
    let mut slots = all.map(|(info, space)| info.as_ref().map(|info| (info, space)));
    if material.extensions.unlit.is_some() {
        slots[1..].fill(None);
    }
    slots
}

/// Unlit materials have no use for them.
fn takes_extensions(material: &schema::Material) -> bool {
    material.extensions.unlit.is_none()
}

pub(super) fn texture_uses(material: &schema::Material) -> impl Iterator<Item = Use> {
    let extended = material_extensions::slots(&material.extensions).filter(|_| takes_extensions(material));
    slots(material).into_iter().flatten().chain(extended).filter_map(|(info, space)| Some((info.index?, space)))
}

pub(super) fn convert(
    source: &Source<'_>,
    given: &schema::Material,
    textures: &Textures,
    bakes: &mut Bakes,
) -> Result<Material> {
    let [first, second, normal, occlusion, emissive] =
        slots(given).map(|slot| slot.map_or(Ok(None), |(info, space)| map(source, info, space, textures)));
    let unit = |factor: Option<f32>| factor.unwrap_or(1.0).clamp(0.0, 1.0);
    let color = |factor: Option<[f32; 4]>| factor.map_or(Vec4::ONE, Vec4::from).clamp(Vec4::ZERO, Vec4::ONE);
    let pbr = &given.pbr_metallic_roughness;
    let strength = given.extensions.emission.emissive_strength.unwrap_or(1.0);
    let mut material = Material {
        base_color: color(pbr.base_color_factor),
        base_color_map: first?,
        metallic: unit(pbr.metallic_factor),
        roughness: unit(pbr.roughness_factor),
        metallic_roughness_map: second?,
        normal_map: normal?,
        normal_scale: given.normal_texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0),
        occlusion_map: occlusion?,
        occlusion_strength: unit(given.occlusion_texture.as_ref().and_then(|info| info.strength)),
        emissive: (Vec3::from(given.emissive_factor) * strength).max(Vec3::ZERO),
        emissive_map: emissive?,
        alpha_mode: match given.alpha_mode {
            schema::AlphaMode::Opaque => AlphaMode::Opaque,
            schema::AlphaMode::Mask => AlphaMode::Mask { cutoff: given.alpha_cutoff.unwrap_or(0.5) },
            schema::AlphaMode::Blend => AlphaMode::Blend,
        },
        double_sided: given.double_sided,
        unlit: given.extensions.unlit.is_some(),
        ..Material::default()
    };
    // The factor is usually white, and without its map the whole surface would glow.
    if material.emissive_map.is_none() && slots(given)[4].is_some_and(|(info, _)| info.index.is_some()) {
        material.emissive = Vec3::ZERO;
    }
    if !material.emissive.is_finite() || !material.normal_scale.is_finite() {
        return Err(invalid("a material", "one of its factors is too large"));
    }
    if let Some(old) = &given.extensions.specular_glossiness {
        let specular = old.specular_factor.map_or(Vec3::ONE, Vec3::from).extend(unit(old.glossiness_factor));
        let old = SpecularGlossiness {
            diffuse: color(old.diffuse_factor),
            diffuse_map: material.base_color_map.take(),
            specular: if material.unlit { Vec4::ZERO } else { color(Some(specular.into())) },
            specular_map: material.metallic_roughness_map.take(),
        };
        old.convert(source, bakes, &mut material)?;
    }
    if takes_extensions(given) {
        material_extensions::add(source, &given.extensions, textures, &mut material)?;
    }
    Ok(material)
}

pub(super) fn map(
    source: &Source<'_>,
    info: &TextureInfo,
    space: ColorSpace,
    textures: &Textures,
) -> Result<Option<TextureMap>> {
    let Some((index, texture)) = info.index.and_then(|index| Some((index, textures.get(&(index, space))?))) else {
        return Ok(None);
    };
    let placed = &info.extensions.transform;
    let uv_set @ 0..=1 = placed.tex_coord.unwrap_or(info.tex_coord) else {
        source.warn("a texture uses a UV set past the second, and is left out");
        return Ok(None);
    };
    // The extension's angle is counter-clockwise in a picture whose v runs down.
    let scale = placed.scale.map_or(Vec2::ONE, Vec2::from);
    let transform = Affine2::from_scale_angle_translation(scale, -placed.rotation, placed.offset.into());
    if !transform.is_finite() {
        return Err(invalid(format!("the transform of texture {index}"), "a number is too large"));
    }
    let sampler =
        source.document.textures[index].sampler.map(|index| item(&source.document.samplers, "sampler", index));
    let sampler =
        source.optional("a sampler", sampler.transpose())?.flatten().map_or_else(Sampler::default, convert_sampler);
    Ok(Some(TextureMap { texture: texture.clone(), sampler, uv_set: uv_set as u8, transform }))
}

/// The numbers are OpenGL's. Anything else is taken as not given.
fn convert_sampler(given: &schema::Sampler) -> Sampler {
    use Filter::{Linear, Nearest};
    let (min_filter, mip_filter) = match given.min_filter {
        9728 => (Nearest, None),
        9729 => (Linear, None),
        9984 => (Nearest, Some(Nearest)),
        9985 => (Linear, Some(Nearest)),
        9986 => (Nearest, Some(Linear)),
        _ => (Linear, Some(Linear)),
    };
    let wrap = [given.wrap_s, given.wrap_t].map(|code| match code {
        33071 => Wrap::Clamp,
        33648 => Wrap::Mirror,
        _ => Wrap::Repeat,
    });
    Sampler { mag_filter: if given.mag_filter == 9728 { Nearest } else { Linear }, min_filter, mip_filter, wrap }
}
