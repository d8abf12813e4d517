//! The `KHR_materials_*` extensions that add a part to a [`Material`].
//!
//! Exporters write extensions that have no effect, such as a transmission of 0. Those are left out, so that they cost
//! nothing, unless an animation may give them one.

use glam::Vec3;

use super::error::Result;
use super::images::Textures;
use super::materials::map;
use super::schema::{self, TextureInfo};
use super::source::Source;
use crate::ColorSpace::{self, Linear, Srgb};
use crate::{Anisotropy, Clearcoat, DiffuseTransmission, Iridescence, Material, Sheen, Specular, Transmission, Volume};

/// For a map in alpha, which is linear either way. Exporters pack it with the extension's colour map, and then both
/// share one texture.
const ALPHA: ColorSpace = Srgb;

/// The textures that [`add`] may read.
pub(super) fn slots(given: &schema::MaterialExtensions) -> impl Iterator<Item = (&TextureInfo, ColorSpace)> {
    let mut slots = Vec::new();
    if let Some(part) = &given.specular {
        slots.extend([(&part.specular_texture, ALPHA), (&part.specular_color_texture, Srgb)]);
    }
    if let Some(part) = &given.clearcoat {
        let maps = [&part.clearcoat_texture, &part.clearcoat_roughness_texture, &part.clearcoat_normal_texture];
        slots.extend(maps.map(|map| (map, Linear)));
    }
    if let Some(part) = &given.sheen {
        slots.extend([(&part.sheen_color_texture, Srgb), (&part.sheen_roughness_texture, ALPHA)]);
    }
    if let Some(part) = &given.iridescence {
        slots.extend([(&part.iridescence_texture, Linear), (&part.iridescence_thickness_texture, Linear)]);
    }
    if let Some(part) = &given.diffuse_transmission {
        slots.extend([(&part.diffuse_transmission_texture, ALPHA), (&part.diffuse_transmission_color_texture, Srgb)]);
    }
    slots.extend(given.transmission.iter().map(|part| (&part.transmission_texture, Linear)));
    slots.extend(given.volume.iter().map(|part| (&part.thickness_texture, Linear)));
    slots.extend(given.anisotropy.iter().map(|part| (&part.anisotropy_texture, Linear)));
    slots.into_iter().filter_map(|(info, space)| Some((info.as_ref()?, space)))
}

pub(super) fn add(
    source: &Source<'_>,
    given: &schema::MaterialExtensions,
    textures: &Textures,
    material: &mut Material,
) -> Result<()> {
    let read =
        |info: &Option<TextureInfo>, space| info.as_ref().map_or(Ok(None), |it| map(source, it, space, textures));
    let unit = |factor: f32| factor.clamp(0.0, 1.0);
    let size = |number: f32| number.clamp(0.0, f32::MAX);
    let color = |factor: Option<[f32; 3]>| factor.map_or(Vec3::ONE, Vec3::from).clamp(Vec3::ZERO, Vec3::ONE);
    let counts = |strength: f32| strength > 0.0 || source.animates_pointers;

    if let Some(ior) = given.ior.as_ref().and_then(|part| part.ior) {
        material.ior = if ior == 0.0 { ior } else { size(ior).max(1.0) };
    }
    let specular = given.specular.as_deref().map(|part| -> Result<_> {
        Ok(Specular {
            factor: unit(part.specular_factor.unwrap_or(1.0)),
            map: read(&part.specular_texture, ALPHA)?,
            color: part.specular_color_factor.map_or(Vec3::ONE, |color| color.map(size).into()),
            color_map: read(&part.specular_color_texture, Srgb)?,
        })
    });
    // An animated IOR needs the specular shader variant from the start, so an IOR alone gets a default specular.
    let specular = specular.transpose()?.or(given.ior.as_ref().map(|_| Specular::default()));
    material.specular = specular.filter(|part| source.animates_pointers || *part != Specular::default());
    if let Some(part) = given.transmission.as_ref().filter(|part| counts(part.transmission_factor)) {
        let map = read(&part.transmission_texture, Linear)?;
        material.transmission = Some(Transmission { factor: unit(part.transmission_factor), map });
    }
    if let Some(part) = given.diffuse_transmission.as_ref().filter(|part| counts(part.diffuse_transmission_factor)) {
        material.diffuse_transmission = Some(DiffuseTransmission {
            factor: unit(part.diffuse_transmission_factor),
            map: read(&part.diffuse_transmission_texture, ALPHA)?,
            color: color(part.diffuse_transmission_color_factor),
            color_map: read(&part.diffuse_transmission_color_texture, Srgb)?,
        });
    }
    let transmits = material.transmission.is_some() || material.diffuse_transmission.is_some();
    if let Some(part) = given.volume.as_ref().filter(|part| transmits && counts(part.thickness_factor)) {
        material.volume = Some(Volume {
            thickness: size(part.thickness_factor),
            thickness_map: read(&part.thickness_texture, Linear)?,
            attenuation_color: color(part.attenuation_color),
            attenuation_distance: part.attenuation_distance.filter(|&distance| distance > 0.0).unwrap_or(f32::INFINITY),
        });
        material.dispersion = given.dispersion.as_ref().map(|part| size(part.dispersion)).filter(|&it| counts(it));
    }
    if let Some(part) = given.clearcoat.as_ref().filter(|part| counts(part.clearcoat_factor)) {
        let normal_scale = part.clearcoat_normal_texture.as_ref().and_then(|info| info.scale);
        let normal_scale = normal_scale.filter(|scale| scale.is_finite()).unwrap_or(1.0);
        material.clearcoat = Some(Clearcoat {
            factor: unit(part.clearcoat_factor),
            map: read(&part.clearcoat_texture, Linear)?,
            roughness: unit(part.clearcoat_roughness_factor),
            roughness_map: read(&part.clearcoat_roughness_texture, Linear)?,
            normal_map: read(&part.clearcoat_normal_texture, Linear)?,
            normal_scale,
        });
    }
    if let Some(part) = given.sheen.as_ref().filter(|part| counts(Vec3::from(part.sheen_color_factor).max_element())) {
        material.sheen = Some(Sheen {
            color: color(Some(part.sheen_color_factor)),
            color_map: read(&part.sheen_color_texture, Srgb)?,
            roughness: unit(part.sheen_roughness_factor),
            roughness_map: read(&part.sheen_roughness_texture, ALPHA)?,
        });
    }
    if let Some(part) = given.iridescence.as_ref().filter(|part| counts(part.iridescence_factor)) {
        let usual = Iridescence::default();
        material.iridescence = Some(Iridescence {
            factor: unit(part.iridescence_factor),
            map: read(&part.iridescence_texture, Linear)?,
            ior: part.iridescence_ior.map_or(usual.ior, size).max(1.0),
            thickness_min: part.iridescence_thickness_minimum.map_or(usual.thickness_min, size),
            thickness_max: part.iridescence_thickness_maximum.map_or(usual.thickness_max, size),
            thickness_map: read(&part.iridescence_thickness_texture, Linear)?,
        });
    }
    if let Some(part) = given.anisotropy.as_ref().filter(|part| counts(part.anisotropy_strength)) {
        let (strength, map) = (unit(part.anisotropy_strength), read(&part.anisotropy_texture, Linear)?);
        let rotation = if part.anisotropy_rotation.is_finite() { part.anisotropy_rotation } else { 0.0 };
        material.anisotropy = Some(Anisotropy { strength, rotation, map });
    }
    Ok(())
}
