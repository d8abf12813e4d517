//! glTF's metallic-roughness material.

mod extensions;

use glam::{Affine2, Vec3, Vec4};

pub use self::extensions::{
    Anisotropy, Clearcoat, DiffuseTransmission, Height, Iridescence, Sheen, Specular, Transmission, Volume,
};
use crate::{Asset, MaterialShader, ShaderValue, Texture};

/// How a surface looks. Colours are linear. Each factor multiplies its map.
///
/// An optional part costs nothing while it is `None`. Once it is there, its values can change in every frame.
#[derive(Clone, Debug, PartialEq)]
pub struct Material {
    /// RGBA. Vertex colours multiply it too.
    pub base_color: Vec4,
    /// RGB and alpha.
    pub base_color_map: Option<TextureMap>,
    /// 0 is a dielectric and 1 a metal.
    pub metallic: f32,
    /// Perceptual roughness, from 0 to 1.
    pub roughness: f32,
    /// Roughness in green, metallic in blue.
    pub metallic_roughness_map: Option<TextureMap>,
    /// Tangent-space normals.
    pub normal_map: Option<TextureMap>,
    /// Multiplies the normal map's x and y.
    pub normal_scale: f32,
    /// The share of ambient light that arrives, in red.
    pub occlusion_map: Option<TextureMap>,
    /// 0 ignores the occlusion map and 1 applies it in full.
    pub occlusion_strength: f32,
    /// Emitted light, with the emissive strength multiplied in, so it can pass 1.
    pub emissive: Vec3,
    /// RGB.
    pub emissive_map: Option<TextureMap>,
    /// Emitted light that no map multiplies, and that an unlit material has too. A [`Tint`](crate::Tint) adds to it.
    pub glow: Vec3,
    /// What alpha means.
    pub alpha_mode: AlphaMode,
    /// Whether back faces are drawn, lit with the normal reversed.
    pub double_sided: bool,
    /// Whether the base colour is shown as it is, with no lighting.
    pub unlit: bool,
    /// WGSL that changes the surface after the maps are read, or moves its vertices.
    pub shader: Option<MaterialShader>,
    /// The index of refraction, which also sets how much a dielectric reflects. 1 or more, or 0 for a mirror.
    pub ior: f32,
    /// Changes a dielectric's reflection.
    pub specular: Option<Specular>,
    /// Makes it glass.
    pub transmission: Option<Transmission>,
    /// Makes it solid. It needs one of the two kinds of transmission.
    pub volume: Option<Volume>,
    /// Splits colours in a volume: 20 over the Abbe number, so about 0.33 for crown glass.
    pub dispersion: Option<f32>,
    /// A layer of varnish.
    pub clearcoat: Option<Clearcoat>,
    /// A layer of fibres.
    pub sheen: Option<Sheen>,
    /// A thin film.
    pub iridescence: Option<Iridescence>,
    /// Brushing.
    pub anisotropy: Option<Anisotropy>,
    /// Translucency.
    pub diffuse_transmission: Option<DiffuseTransmission>,
    /// Relief.
    pub height: Option<Height>,
}

/// A white, fairly rough dielectric. (glTF's own default is a rough metal, and import gives that.)
impl Default for Material {
    fn default() -> Self {
        Self {
            base_color: Vec4::ONE,
            base_color_map: None,
            metallic: 0.0,
            roughness: 0.5,
            metallic_roughness_map: None,
            normal_map: None,
            normal_scale: 1.0,
            occlusion_map: None,
            occlusion_strength: 1.0,
            emissive: Vec3::ZERO,
            emissive_map: None,
            glow: Vec3::ZERO,
            alpha_mode: AlphaMode::Opaque,
            double_sided: false,
            unlit: false,
            shader: None,
            ior: Self::DEFAULT_IOR,
            specular: None,
            transmission: None,
            volume: None,
            dispersion: None,
            clearcoat: None,
            sheen: None,
            iridescence: None,
            anisotropy: None,
            diffuse_transmission: None,
            height: None,
        }
    }
}

impl Material {
    /// glTF's index of refraction, at which a dielectric reflects 4% head on.
    pub const DEFAULT_IOR: f32 = 1.5;

    /// The default material in a linear colour.
    pub fn colored(color: Vec3) -> Self {
        Self { base_color: color.extend(1.0), ..Self::default() }
    }

    /// The textures of its maps and of its shader. One can come more than once.
    pub fn textures(&self) -> impl Iterator<Item = &Asset<Texture>> {
        let given = self.shader.iter().flat_map(MaterialShader::values).filter_map(|(_, value)| match value {
            ShaderValue::Texture(map) => Some(map),
            ShaderValue::Numbers(_) => None,
        });
        self.maps().into_iter().flatten().chain(given).map(|map| &map.texture)
    }

    /// The maps in a fixed order: base colour, metallic-roughness, normal, occlusion and emissive; the optional parts'
    /// five maps of three channels; and then their ten maps of one.
    pub fn maps(&self) -> [Option<&TextureMap>; 20] {
        let (specular, clearcoat, sheen) = (self.specular.as_ref(), self.clearcoat.as_ref(), self.sheen.as_ref());
        let (iridescence, scattering) = (self.iridescence.as_ref(), self.diffuse_transmission.as_ref());
        [
            self.base_color_map.as_ref(),
            self.metallic_roughness_map.as_ref(),
            self.normal_map.as_ref(),
            self.occlusion_map.as_ref(),
            self.emissive_map.as_ref(),
            specular.and_then(|part| part.color_map.as_ref()),
            clearcoat.and_then(|part| part.normal_map.as_ref()),
            sheen.and_then(|part| part.color_map.as_ref()),
            self.anisotropy.as_ref().and_then(|part| part.map.as_ref()),
            scattering.and_then(|part| part.color_map.as_ref()),
            self.height.as_ref().map(|part| &part.map),
            self.transmission.as_ref().and_then(|part| part.map.as_ref()),
            self.volume.as_ref().and_then(|part| part.thickness_map.as_ref()),
            specular.and_then(|part| part.map.as_ref()),
            clearcoat.and_then(|part| part.map.as_ref()),
            clearcoat.and_then(|part| part.roughness_map.as_ref()),
            sheen.and_then(|part| part.roughness_map.as_ref()),
            iridescence.and_then(|part| part.map.as_ref()),
            iridescence.and_then(|part| part.thickness_map.as_ref()),
            scattering.and_then(|part| part.map.as_ref()),
        ]
    }

    /// Whether it may show what is behind it: it is blended, or it is glass.
    pub fn is_see_through(&self) -> bool {
        self.alpha_mode == AlphaMode::Blend || (self.transmission.is_some() && !self.unlit)
    }

    /// The UV set and the transform that its tangents follow, if it needs any.
    pub(crate) fn tangent_uvs(&self) -> Option<(u8, Affine2)> {
        let coat = self.clearcoat.as_ref().and_then(|clearcoat| clearcoat.normal_map.as_ref());
        let brushing = self.anisotropy.as_ref().and_then(|anisotropy| anisotropy.map.as_ref());
        let mapped = self.normal_map.as_ref().or(coat).or(brushing).map(|map| (map.uv_set, map.transform));
        mapped.or(self.anisotropy.as_ref().map(|_| (0, Affine2::IDENTITY)))
    }
}

/// What a material's alpha means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum AlphaMode {
    /// Nothing.
    #[default]
    Opaque,
    /// The surface is there, opaque, where alpha reaches the cutoff.
    Mask {
        /// The least alpha that is drawn.
        cutoff: f32,
    },
    /// Coverage. Colours are not premultiplied.
    Blend,
}

/// A texture, and how a material reads it.
#[derive(Clone, Debug, PartialEq)]
pub struct TextureMap {
    /// The pixels.
    pub texture: Asset<Texture>,
    /// Filters and wrapping.
    pub sampler: Sampler,
    /// Which of the mesh's UV sets is read: 0 or 1.
    pub uv_set: u8,
    /// Applied to the UVs before the lookup.
    pub transform: Affine2,
}

impl TextureMap {
    /// The texture on the first UV set, repeating and trilinear.
    pub fn new(texture: impl Into<Asset<Texture>>) -> Self {
        Self { texture: texture.into(), sampler: Sampler::default(), uv_set: 0, transform: Affine2::IDENTITY }
    }
}

/// Filters and wrapping.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sampler {
    /// Between texels, when they are larger than pixels.
    pub mag_filter: Filter,
    /// Between texels, when they are smaller than pixels.
    pub min_filter: Filter,
    /// Between mip levels. `None` asks for the top level only.
    pub mip_filter: Option<Filter>,
    /// Past the edge in u, then in v.
    pub wrap: [Wrap; 2],
}

impl Default for Sampler {
    fn default() -> Self {
        let linear = Filter::Linear;
        Self { mag_filter: linear, min_filter: linear, mip_filter: Some(linear), wrap: [Wrap::Repeat; 2] }
    }
}

/// How neighbouring samples are combined.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Filter {
    /// The nearest alone.
    Nearest,
    /// Weighted by distance.
    Linear,
}

/// What lies past a texture's edge.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wrap {
    /// The texture again.
    Repeat,
    /// Its mirror image.
    Mirror,
    /// Its last texel.
    Clamp,
}
