//! Which variant of a shader a mesh, a material and the settings call for.

use std::num::NonZeroU32;

use steadyframe_scene::{AlphaMode, Material, Mesh, Topology};
use wgpu::{ColorWrites, TextureFormat};

use crate::material_flags::slotted;
use crate::{ToneMap, make};

/// Reverse-Z in floats, which is precise at any distance.
pub const DEPTH_FORMAT: TextureFormat = steadyframe_gpu::Target::DEPTH_FORMAT;
/// For a small scene on a GPU that keeps depth in memory. With MSAA it saves an H200 up to an eighth of a frame.
pub const SHALLOW_DEPTH_FORMAT: TextureFormat = TextureFormat::Depth24Plus;
/// What the compositor gets where there is no surface: 5,000 km away. Vision Pro's drops colour whose depth is 0.
/// `camera.wgsl` has it too.
pub const FARTHEST_DEPTH: f64 = 1e-8;
/// Motion in pixels. A half float is within 1/64 of a pixel up to 32 pixels a frame.
pub const MOTION_FORMAT: TextureFormat = TextureFormat::Rg16Float;
/// Depth as a colour. A half float is within 1 mm at 2 m, which is ample for reprojection; a full one would double the
/// traffic, and not every GPU resolves it.
pub const DEPTH_COLOR_FORMAT: TextureFormat = TextureFormat::R16Float;
/// Multiplies that depth, which keeps it a normal half float from the near plane to 800 km.
pub const DEPTH_SCALE: u32 = 1024;
pub const BOTH_EYES: Option<NonZeroU32> = NonZeroU32::new(0b11);

bitflags::bitflags! {
    /// The shaders' `#ifdef` lines use these names.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
    pub struct Flags: u128 {
        // What a mesh's vertex buffer holds.
        const HAS_NORMALS = 1;
        const HAS_TANGENTS = 1 << 1;
        const HAS_UV0 = 1 << 2;
        const HAS_UV1 = 1 << 3;
        const HAS_COLORS = 1 << 4;
        const HAS_JOINTS = 1 << 5;
        const POINTS = 1 << 6;
        const LINES = 1 << 7;
        // How an instance is posed.
        const SKINNED = 1 << 8;
        const MORPHED = 1 << 9;
        const MIRRORED = 1 << 10;
        const UNSHADOWED = 1 << 48;
        // What its material reads.
        const LIT = 1 << 11;
        const READS_TANGENTS = 1 << 12;
        const READS_UV0 = 1 << 13;
        const READS_UV1 = 1 << 14;
        const READS_COLORS = 1 << 15;
        const BASE_MAP = 1 << 16;
        const ROUGH_MAP = 1 << 17;
        const NORMAL_MAP = 1 << 18;
        const OCCLUSION_MAP = 1 << 19;
        const PACKED_OCCLUSION = 1 << 20;
        const EMISSIVE_MAP = 1 << 21;
        const UV_MAPPING = 1 << 22;
        const DOUBLE_SIDED = 1 << 23;
        // It has no maps, so its values are in each instance's record, and other such materials share its draw.
        const PLAIN = 1 << 41;
        // A user's shader, whether that gets the mesh's normals, and its number.
        const USER_SHADER = 1 << 53;
        const USER_NORMALS = 1 << 54;
        const PROGRAM = 0xfff << 108;
        // The optional parts of its material.
        const SPECULAR = 1 << 64;
        const VOLUME = 1 << 65;
        const DISPERSION = 1 << 66;
        const CLEARCOAT = 1 << 67;
        const SHEEN = 1 << 68;
        const IRIDESCENCE = 1 << 69;
        const ANISOTROPY = 1 << 70;
        const DIFFUSE_TRANSMISSION = 1 << 71;
        const SPECULAR_MAP = 1 << 72;
        const SPECULAR_COLOR_MAP = 1 << 73;
        const TRANSMISSION_MAP = 1 << 74;
        const THICKNESS_MAP = 1 << 75;
        const CLEARCOAT_MAP = 1 << 76;
        const CLEARCOAT_ROUGHNESS_MAP = 1 << 77;
        const CLEARCOAT_NORMAL_MAP = 1 << 78;
        const SHEEN_COLOR_MAP = 1 << 79;
        const SHEEN_ROUGHNESS_MAP = 1 << 80;
        const IRIDESCENCE_MAP = 1 << 81;
        const IRIDESCENCE_THICKNESS_MAP = 1 << 82;
        const ANISOTROPY_MAP = 1 << 83;
        const DIFFUSE_TRANSMISSION_MAP = 1 << 84;
        const DIFFUSE_TRANSMISSION_COLOR_MAP = 1 << 85;
        const HEIGHT_MAP = 1 << 86;
        const READS_SCALE = 1 << 87;
        // It has over five maps, and so the wide layout; or over ten, and so some in layers.
        const WIDE = 1 << 88;
        const MAP_LAYERS = 1 << 89;
        // It is see-through, but may be opaque in places.
        const HAS_SOLID = 1 << 90;
        // It is glass that bends or blurs light, which blending cannot show.
        const BENDS = 1 << 91;
        // One of the draws of a see-through part. `material_flags.rs` chooses them.
        const SOLID = 1 << 92;
        const HUE = 1 << 93;
        const REFRACTION = 1 << 94;
        // A level below the top, in the copy of what is behind glass.
        const MIP_LEVEL = 1 << 95;
        // These sort last: what discards is drawn after what does not, and what is see-through after both.
        const MASK = 1 << 120;
        const BLEND = 1 << 121;
        const TRANSMISSION = 1 << 122;
        // What the settings ask for.
        const MULTIVIEW = 1 << 24;
        const MOTION = 1 << 25;
        const SUN = 1 << 26;
        // One cascade and four taps, as by default. Branches to the others cost 3% of a frame even if none is taken.
        const SIMPLE_SHADOWS = 1 << 63;
        const JITTERED = 1 << 27;
        const DEPTH_AS_COLOR = 1 << 28;
        const LIGHTS = 1 << 30;
        const NEUTRAL = 1 << 32;
        const FILMIC = 1 << 33;
        const CLUSTERED = 1 << 42;
        const AMBIENT_OCCLUSION = 1 << 43;
        const BLOOM = 1 << 44;
        // The compositor takes motion vectors.
        const SYNTHESIS = 1 << 57;
        const DISPLAY_P3 = 1 << 61;
        // The colour attachment holds sRGB-encoded values. Linear colour is encoded for a shader, unless it does so itself.
        const ENCODED = 1 << 126;
        const ENCODES_ITSELF = 1 << 127;
        // The pass.
        const SHADOW = 1 << 34;
        const PICK = 1 << 35;
        const TO_TARGET = 1 << 36;
        const FOVEATED = 1 << 37;
        const DEPTH = 1 << 38;
        const MULTISAMPLED = 1 << 39;
        const BACK_FACES = 1 << 40;
        const GRID = 1 << 45;
        const FIRST_STEP = 1 << 46;
        const UPSAMPLE = 1 << 47;
        const WRITES_BACKGROUND = 1 << 62;
    }
}

impl Flags {
    /// What unlit materials take of a style's shading.
    pub const UNLIT_SHADING: Self = Self::DISPLAY_P3.union(Self::JITTERED);
    /// What turns light into the colour that is shown.
    pub const LOOK: Self = Self::NEUTRAL.union(Self::FILMIC).union(Self::DISPLAY_P3).union(Self::BLOOM);
    const GEOMETRY: Self = Self::from_bits_retain(Self::LIT.bits() - 1).union(Self::DOUBLE_SIDED).union(Self::WIDE);
    const USER: Self = Self::USER_SHADER.union(Self::USER_NORMALS).union(Self::PROGRAM);
    const ALPHA: Self =
        Self::BASE_MAP.union(Self::READS_UV0).union(Self::READS_UV1).union(Self::READS_COLORS).union(Self::UV_MAPPING);

    /// How many users' shaders the bits of `PROGRAM` tell apart. 0 is none.
    pub const MAX_PROGRAMS: usize = (1 << Self::PROGRAM.bits().count_ones()) - 1;

    /// A part's flags under a user's shader, which may read any attribute that the mesh has.
    pub fn with_program(self, number: u16) -> Self {
        self | Self::from_bits_retain(u128::from(number) << Self::PROGRAM.bits().trailing_zeros())
            | Self::USER_SHADER
            | Self::USER_NORMALS.when(self.contains(Self::HAS_NORMALS))
            | Self::READS_UV0.when(self.contains(Self::HAS_UV0))
    }

    pub fn program(self) -> u16 {
        ((self & Self::PROGRAM).bits() >> Self::PROGRAM.bits().trailing_zeros()) as u16
    }

    /// Whether its material matters when only its depth is drawn.
    pub fn has_material_in_depth(self) -> bool {
        self.intersects(Self::MASK | Self::USER_SHADER)
    }

    pub fn when(self, condition: bool) -> Self {
        if condition { self } else { Self::empty() }
    }

    pub fn of_mesh(mesh: &Mesh) -> Self {
        Self::HAS_NORMALS.when(!mesh.normals.is_empty())
            | Self::HAS_TANGENTS.when(!mesh.tangents.is_empty())
            | Self::HAS_UV0.when(!mesh.uvs[0].is_empty())
            | Self::HAS_UV1.when(!mesh.uvs[1].is_empty())
            | Self::HAS_COLORS.when(!mesh.colors.is_empty())
            | Self::HAS_JOINTS.when(!mesh.joints.is_empty())
            | Self::POINTS.when(mesh.topology == Topology::Points)
            | Self::LINES.when(mesh.topology == Topology::Lines)
    }

    pub fn of_part(mesh: &Mesh, material: &Material) -> Self {
        let has = Self::of_mesh(mesh);
        let is_lit = !material.unlit && has.contains(Self::HAS_NORMALS);
        let all = Self::of_material(material);
        let read = if is_lit { all | Self::LIT } else { all & (Self::BASE_MAP | Self::UV_MAPPING | Self::WIDE) };
        let needs_tangents = read.intersects(Self::NORMAL_MAP | Self::CLEARCOAT_NORMAL_MAP | Self::ANISOTROPY);
        // Most materials have no maps, and then their list is not walked again.
        let maps = || (!all.is_empty()).then(|| slotted(material)).into_iter().flatten();
        let maps = || maps().filter(|slotted| read.contains(slotted.flag));
        let reads_uvs = needs_tangents || maps().next().is_some();
        let flags = has
            | read
            | Self::READS_TANGENTS.when(has.contains(Self::HAS_TANGENTS) && needs_tangents)
            | Self::READS_UV0.when(has.contains(Self::HAS_UV0) && reads_uvs)
            | Self::READS_UV1.when(has.contains(Self::HAS_UV1) && maps().any(|slotted| slotted.map.uv_set != 0))
            | Self::READS_COLORS.when(has.contains(Self::HAS_COLORS))
            | Self::DOUBLE_SIDED.when(material.double_sided && mesh.topology == Topology::Triangles)
            | Self::MASK.when(matches!(material.alpha_mode, AlphaMode::Mask { .. }))
            | Self::BLEND.when(material.alpha_mode == AlphaMode::Blend)
            | Self::PLAIN.when(material.alpha_mode == AlphaMode::Opaque && all.is_empty() && material.shader.is_none());
        flags.with_translucency(material)
    }

    /// The table of plain materials holds only the full mesh's, so a level of detail with another is never plain.
    pub fn of_level(mesh: &Mesh, material: &Material, has_full_material: bool) -> Self {
        Self::of_part(mesh, material) - Self::PLAIN.when(!has_full_material)
    }

    pub fn of_tone_map(tone_map: ToneMap) -> Self {
        Self::NEUTRAL.when(tone_map == ToneMap::Neutral) | Self::FILMIC.when(tone_map == ToneMap::Filmic)
    }

    /// The fragment output that takes depth as a colour.
    pub fn depth_location(self) -> u32 {
        1 + u32::from(self.contains(Self::MOTION))
    }

    /// What is left of a part's flags when only its depth is drawn.
    pub fn for_depth(self) -> Self {
        self & (Self::GEOMETRY | (Self::MASK | Self::ALPHA | Self::USER).when(self.has_material_in_depth()))
    }

    pub fn casts_shadow(self) -> bool {
        !self.is_see_through() && !self.intersects(Self::POINTS | Self::LINES)
    }

    pub fn topology(self) -> wgpu::PrimitiveTopology {
        match (self.contains(Self::POINTS), self.contains(Self::LINES)) {
            (true, _) => wgpu::PrimitiveTopology::PointList,
            (_, true) => wgpu::PrimitiveTopology::LineList,
            _ => wgpu::PrimitiveTopology::TriangleList,
        }
    }
}

/// What every pipeline that draws into the scene has to agree on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attachments {
    pub format: TextureFormat,
    pub depth_format: TextureFormat,
    pub samples: u32,
    pub multiview: bool,
    pub motion: bool,
    /// Whether depth is also written as a colour. wgpu resolves only colours, so this is how a tiled GPU gets the
    /// compositor's depth without storing its samples.
    pub depth_as_color: bool,
    /// Whether all of the scene is one render pass, as on a tiled GPU.
    pub is_fused: bool,
    /// Whether colour is drawn through a view that is not sRGB, so that encoded values are blended.
    pub is_encoded: bool,
}

/// Which of the scene's colour attachments a pipeline writes.
#[derive(Clone, Copy)]
pub struct Writes {
    pub color: bool,
    pub motion: bool,
    pub depth: bool,
}

impl Writes {
    pub const NOTHING: Self = Self { color: false, motion: false, depth: false };
}

impl Attachments {
    /// For the key of a pipeline that does not depend on any.
    pub const NONE: Self = Self::single(TextureFormat::R8Unorm);

    /// One texture, for a pass outside the scene.
    pub const fn single(format: TextureFormat) -> Self {
        Self {
            format,
            depth_format: DEPTH_FORMAT,
            samples: 1,
            multiview: false,
            motion: false,
            depth_as_color: false,
            is_fused: false,
            is_encoded: false,
        }
    }

    /// Those of a pass with [`Access::Encoded`](crate::Access::Encoded), in a scene that has these.
    pub fn for_encoded(self) -> Self {
        Self { samples: if self.is_fused { self.samples } else { 1 }, is_encoded: self.format.is_srgb(), ..self }
    }

    pub fn flags(self) -> Flags {
        Flags::MULTIVIEW.when(self.multiview)
            | Flags::ENCODED.when(self.is_encoded)
            | Flags::MOTION.when(self.motion)
            | Flags::DEPTH_AS_COLOR.when(self.depth_as_color)
    }

    pub fn multiview_mask(self) -> Option<NonZeroU32> {
        BOTH_EYES.filter(|_| self.multiview)
    }

    /// Colour, then motion and depth where they exist.
    pub fn color_formats(self) -> impl Iterator<Item = TextureFormat> {
        self.targets(false, Writes::NOTHING).into_iter().flatten().map(|target| target.format)
    }

    pub fn targets(self, blends: bool, writes: Writes) -> Vec<Option<wgpu::ColorTargetState>> {
        let target = |format, blends: bool, is_written| wgpu::ColorTargetState {
            format,
            blend: blends.then_some(wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING),
            write_mask: if is_written { ColorWrites::ALL } else { ColorWrites::empty() },
        };
        let format = if self.is_encoded { self.format.remove_srgb_suffix() } else { self.format };
        let targets = [
            Some(target(format, blends, writes.color)),
            self.motion.then(|| target(MOTION_FORMAT, blends, writes.motion)),
            self.depth_as_color.then(|| target(DEPTH_COLOR_FORMAT, false, writes.depth)),
        ];
        targets.into_iter().filter(Option::is_some).collect()
    }

    /// Makes a pipeline fit the scene's passes.
    pub fn fit(self, pipeline: &mut wgpu::RenderPipelineDescriptor<'_>, writes_depth: bool) {
        pipeline.depth_stencil =
            Some(make::depth_test(self.depth_format, wgpu::CompareFunction::Greater, writes_depth));
        pipeline.multisample.count = self.samples;
        pipeline.multiview_mask = self.multiview_mask();
    }
}

/// All that a frame adds to a part's own flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Style {
    pub attachments: Attachments,
    pub shading: Flags,
    /// Whether the settings ask for refraction, and whether there is a texture for what is behind glass.
    pub refracts: bool,
    pub has_behind: bool,
}

#[cfg(test)]
mod tests {
    use bitflags::Flags as _;

    use super::*;

    #[test]
    fn no_two_flags_share_a_bit() {
        Flags::FLAGS.iter().fold(Flags::empty(), |seen, flag| {
            assert!(!seen.intersects(*flag.value()), "{}", flag.name());
            seen | *flag.value()
        });
    }
}
