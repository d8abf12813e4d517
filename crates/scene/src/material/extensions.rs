//! The optional parts of a material: glTF's `KHR_materials_*` extensions, and height maps.
//!
//! Each default has the part at full strength, with glTF's defaults for the rest. Each factor multiplies its map.

use glam::Vec3;

use super::TextureMap;

/// The strength and colour of a dielectric's reflection (`KHR_materials_specular`).
#[derive(Clone, Debug, PartialEq)]
pub struct Specular {
    /// From 0, which reflects nothing at any angle, to 1.
    pub factor: f32,
    /// In alpha.
    pub map: Option<TextureMap>,
    /// Multiplies what is reflected head on. It may pass 1.
    pub color: Vec3,
    /// RGB.
    pub color_map: Option<TextureMap>,
}

impl Default for Specular {
    fn default() -> Self {
        Self { factor: 1.0, map: None, color: Vec3::ONE, color_map: None }
    }
}

/// Glass: light passes through, tinted by the base colour and blurred by the roughness (`KHR_materials_transmission`).
#[derive(Clone, Debug, PartialEq)]
pub struct Transmission {
    /// The share of the unreflected light that passes.
    pub factor: f32,
    /// In red.
    pub map: Option<TextureMap>,
}

impl Default for Transmission {
    fn default() -> Self {
        Self { factor: 1.0, map: None }
    }
}

/// The inside of a closed mesh, which bends and absorbs transmitted light (`KHR_materials_volume`).
#[derive(Clone, Debug, PartialEq)]
pub struct Volume {
    /// How far light travels inside, in the mesh's own units. 0 is a thin wall.
    pub thickness: f32,
    /// In green.
    pub thickness_map: Option<TextureMap>,
    /// What is left of white light after `attenuation_distance`.
    pub attenuation_color: Vec3,
    /// In metres of the world. Infinity absorbs nothing.
    pub attenuation_distance: f32,
}

impl Default for Volume {
    fn default() -> Self {
        Self { thickness: 0.0, thickness_map: None, attenuation_color: Vec3::ONE, attenuation_distance: f32::INFINITY }
    }
}

/// A clear layer over everything else, as on car paint (`KHR_materials_clearcoat`).
#[derive(Clone, Debug, PartialEq)]
pub struct Clearcoat {
    /// From 0 to 1.
    pub factor: f32,
    /// In red.
    pub map: Option<TextureMap>,
    /// The layer's own, from 0 to 1.
    pub roughness: f32,
    /// In green.
    pub roughness_map: Option<TextureMap>,
    /// Without one the layer is smooth, even over the material's normal map.
    pub normal_map: Option<TextureMap>,
    /// Multiplies that map's x and y.
    pub normal_scale: f32,
}

impl Default for Clearcoat {
    fn default() -> Self {
        Self { factor: 1.0, map: None, roughness: 0.0, roughness_map: None, normal_map: None, normal_scale: 1.0 }
    }
}

/// The glow of fibres at a grazing angle, as on velvet (`KHR_materials_sheen`).
#[derive(Clone, Debug, PartialEq)]
pub struct Sheen {
    /// Black is none.
    pub color: Vec3,
    /// RGB.
    pub color_map: Option<TextureMap>,
    /// From 0, a thin rim, to 1.
    pub roughness: f32,
    /// In alpha.
    pub roughness_map: Option<TextureMap>,
}

impl Default for Sheen {
    fn default() -> Self {
        Self { color: Vec3::ONE, color_map: None, roughness: 0.0, roughness_map: None }
    }
}

/// Thin-film interference, as on a soap bubble (`KHR_materials_iridescence`).
#[derive(Clone, Debug, PartialEq)]
pub struct Iridescence {
    /// From 0 to 1.
    pub factor: f32,
    /// In red.
    pub map: Option<TextureMap>,
    /// The film's index of refraction.
    pub ior: f32,
    /// The film's thickness in nanometres where its map is 0.
    pub thickness_min: f32,
    /// The same where its map is 1, and everywhere without a map.
    pub thickness_max: f32,
    /// In green.
    pub thickness_map: Option<TextureMap>,
}

impl Default for Iridescence {
    fn default() -> Self {
        Self { factor: 1.0, map: None, ior: 1.3, thickness_min: 100.0, thickness_max: 400.0, thickness_map: None }
    }
}

/// Reflections that stretch in one direction, as on brushed metal (`KHR_materials_anisotropy`).
#[derive(Clone, Debug, PartialEq)]
pub struct Anisotropy {
    /// From 0 to 1.
    pub strength: f32,
    /// Radians from the tangent towards the bitangent.
    pub rotation: f32,
    /// A direction in tangent space in red and green, and the strength in blue.
    pub map: Option<TextureMap>,
}

impl Default for Anisotropy {
    fn default() -> Self {
        Self { strength: 1.0, rotation: 0.0, map: None }
    }
}

/// Light that scatters through a thin surface, as through a leaf (`KHR_materials_diffuse_transmission`).
#[derive(Clone, Debug, PartialEq)]
pub struct DiffuseTransmission {
    /// The share of the diffuse light that leaves on the other side.
    pub factor: f32,
    /// In alpha.
    pub map: Option<TextureMap>,
    /// Its tint.
    pub color: Vec3,
    /// RGB.
    pub color_map: Option<TextureMap>,
}

impl Default for DiffuseTransmission {
    fn default() -> Self {
        Self { factor: 1.0, map: None, color: Vec3::ONE, color_map: None }
    }
}

/// Relief by parallax occlusion mapping. It shifts all the material's maps, and leaves the mesh's outline and depth.
#[derive(Clone, Debug, PartialEq)]
pub struct Height {
    /// In red: 1 is the mesh's surface, and 0 is `depth` below it.
    pub map: TextureMap,
    /// In the mesh's own units.
    pub depth: f32,
}
