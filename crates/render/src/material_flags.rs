//! The shader flags that a material calls for, the slots of its maps, and the draws that a see-through part takes.

use glam::Affine2;
use steadyframe_scene::{Material, Mesh, TextureMap, Writes};

use crate::variant::{Flags, Style};

/// The slots of the usual layout, which hold all of glTF's core maps.
pub const NARROW_SLOTS: usize = 5;
/// Those of the wide layout. With its texture of layers they leave five of a mobile GPU's 16 textures to the frame.
pub const WIDE_SLOTS: usize = 10;
/// Thin glass up to this roughness blurs by under a third of a pixel in 1,024, so blending draws it exactly.
const MOST_CLEAR_ROUGHNESS: f32 = 0.04;

/// For each of [`Material::maps`], its flag, and the channel that is read of those that can go into a layer.
const MAPS: [(Flags, u32); 20] = [
    (Flags::BASE_MAP, 0),
    (Flags::ROUGH_MAP, 0),
    (Flags::NORMAL_MAP, 0),
    (Flags::OCCLUSION_MAP, 0),
    (Flags::EMISSIVE_MAP, 0),
    (Flags::SPECULAR_COLOR_MAP, 0),
    (Flags::CLEARCOAT_NORMAL_MAP, 0),
    (Flags::SHEEN_COLOR_MAP, 0),
    (Flags::ANISOTROPY_MAP, 0),
    (Flags::DIFFUSE_TRANSMISSION_COLOR_MAP, 0),
    (Flags::HEIGHT_MAP, 0),
    (Flags::TRANSMISSION_MAP, 0),
    (Flags::THICKNESS_MAP, 1),
    (Flags::SPECULAR_MAP, 3),
    (Flags::CLEARCOAT_MAP, 0),
    (Flags::CLEARCOAT_ROUGHNESS_MAP, 1),
    (Flags::SHEEN_ROUGHNESS_MAP, 3),
    (Flags::IRIDESCENCE_MAP, 0),
    (Flags::IRIDESCENCE_THICKNESS_MAP, 1),
    (Flags::DIFFUSE_TRANSMISSION_MAP, 3),
];

/// A map that takes a slot.
pub struct Slotted<'a> {
    pub map: &'a TextureMap,
    pub flag: Flags,
    pub channel: u32,
}

/// A material's maps, in the order of their slots.
pub fn slotted(material: &Material) -> impl Iterator<Item = Slotted<'_>> {
    let maps = material.maps().into_iter().zip(MAPS);
    maps.filter_map(|(map, (flag, channel))| Some(Slotted { map: map?, flag, channel }))
        .filter(|slotted| slotted.flag != Flags::OCCLUSION_MAP || !packs_occlusion(material))
}

/// Exporters pack occlusion with roughness and metallic, and then one fetch gives all three.
fn packs_occlusion(material: &Material) -> bool {
    material.occlusion_map.is_some() && material.occlusion_map == material.metallic_roughness_map
}

impl Flags {
    /// What a lit part reads of the material. It also decides the layout of the material's bind group and values.
    pub fn of_material(material: &Material) -> Self {
        let (mut flags, mut slots) = (Self::PACKED_OCCLUSION.when(packs_occlusion(material)), 0);
        for Slotted { map, flag, .. } in slotted(material) {
            flags |= flag | Self::UV_MAPPING.when(map.uv_set != 0 || map.transform != Affine2::IDENTITY);
            slots += 1;
        }
        let is_glass = material.transmission.is_some();
        let has_volume = material.volume.is_some() && (is_glass || material.diffuse_transmission.is_some());
        flags
            | Self::WIDE.when(slots > NARROW_SLOTS)
            | (Self::MAP_LAYERS | Self::UV_MAPPING).when(slots > WIDE_SLOTS)
            | Self::SPECULAR.when(is_glass || material.specular.is_some() || material.ior != Material::DEFAULT_IOR)
            | Self::TRANSMISSION.when(is_glass)
            | Self::VOLUME.when(has_volume)
            | Self::DISPERSION.when(is_glass && has_volume && material.dispersion.is_some())
            | Self::CLEARCOAT.when(material.clearcoat.is_some())
            | Self::SHEEN.when(material.sheen.is_some())
            | Self::IRIDESCENCE.when(material.iridescence.is_some())
            | Self::ANISOTROPY.when(material.anisotropy.is_some())
            | Self::DIFFUSE_TRANSMISSION.when(material.diffuse_transmission.is_some())
            | Self::READS_SCALE.when(has_volume || material.height.is_some())
    }

    /// The shaders' numbers for the slots of these flags' maps, such as `NORMAL_MAP_SLOT`, and `SLOT_COUNT`.
    pub fn slot_numbers(self) -> Vec<(String, u32)> {
        let names = MAPS.into_iter().flat_map(|(flag, _)| (self & flag).iter_names());
        let mut numbers: Vec<_> = names.zip(0..).map(|((name, _), slot)| (format!("{name}_SLOT"), slot)).collect();
        numbers.push(("SLOT_COUNT".into(), numbers.len().max(1) as u32));
        numbers
    }

    /// Adds how a part with these flags lets light through.
    pub fn with_translucency(self, material: &Material) -> Self {
        let may_vary = self.contains(Self::BLEND)
            && (self.intersects(Self::BASE_MAP | Self::READS_COLORS) || material.shader.is_some());
        let Some(glass) = material.transmission.as_ref().filter(|_| self.contains(Self::TRANSMISSION)) else {
            return self | Self::HAS_SOLID.when(may_vary);
        };
        let may_block = glass.map.is_some() || glass.factor <= 0.0 || material.metallic >= 1.0;
        let may_block = may_block || (material.metallic > 0.0 && self.contains(Self::ROUGH_MAP));
        self | Self::HAS_SOLID.when(may_block)
            | Self::BENDS.when(self.contains(Self::VOLUME) || material.roughness > MOST_CLEAR_ROUGHNESS)
    }

    /// The same without blending, if no alpha of the part is under 1.
    pub fn unless_opaque(self, mesh: &Mesh, material: &Material, writes: Option<&Writes>) -> Self {
        let has_alpha = |TextureMap { texture, .. }: &TextureMap| {
            texture.has_alpha() || writes.is_some_and(|writes| writes.pixels(texture.id()).is_some())
        };
        let is_opaque = self.contains(Self::BLEND)
            && material.shader.is_none()
            && material.base_color.w >= 1.0
            && !mesh.has_alpha()
            && !material.base_color_map.as_ref().is_some_and(has_alpha);
        if is_opaque { self - Self::BLEND - Self::HAS_SOLID.when(!self.contains(Self::TRANSMISSION)) } else { self }
    }

    /// Whether each instance is drawn alone, from back to front, after what is opaque.
    pub fn is_see_through(self) -> bool {
        self.intersects(Self::BLEND | Self::TRANSMISSION)
    }

    /// Whether the part is drawn from a copy of the scene behind it.
    pub fn refracts_in(self, style: Style) -> bool {
        self.contains(Self::BENDS) && style.refracts && style.has_behind
    }

    /// The draw of the places where a see-through part is opaque. It writes depth, so that they hide the part's inside.
    pub fn solid_draw(self, style: Style) -> Option<Self> {
        (self.contains(Self::HAS_SOLID) && !self.refracts_in(style)).then_some(Self::SOLID)
    }

    /// The part's other draws, in order. Each is the flags that it adds. Blended glass first multiplies the
    /// picture by its hue. Back faces come before front faces, so that a closed shape blends in the right order.
    pub fn draws(self, style: Style) -> impl Iterator<Item = Self> {
        let refracts = self.refracts_in(style);
        let blends = self.is_see_through() && !refracts;
        let hue = (blends && self.contains(Self::TRANSMISSION)).then_some(Self::HUE);
        let back = (blends && self.contains(Self::DOUBLE_SIDED)).then_some(Self::BACK_FACES);
        hue.into_iter().chain(back).chain([Self::REFRACTION.when(refracts)])
    }

    /// Of one draw.
    pub fn blends(self) -> bool {
        self.is_see_through() && !self.intersects(Self::SOLID | Self::REFRACTION)
    }

    /// Of one draw.
    pub fn cull_mode(self) -> Option<wgpu::Face> {
        if self.contains(Self::BACK_FACES) {
            return Some(wgpu::Face::Front);
        }
        let has_back_draw = self.blends() && !self.contains(Self::HUE);
        (has_back_draw || !self.contains(Self::DOUBLE_SIDED)).then_some(wgpu::Face::Back)
    }
}
