//! The renderer's switches.

use glam::Vec3;

use crate::{AmbientOcclusion, Bloom, Grid, ShadowFloor, Sky};

/// How frames are drawn. Any of it can change between frames, and no frame waits for the change. Numbers such as an
/// intensity count at once. A change that needs other shaders or textures counts once they have been made.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    /// How edges are smoothed.
    pub anti_aliasing: AntiAliasing,
    /// MSAA's samples in a pixel. The GPU's highest count up to this is used.
    pub msaa_samples: u32,
    /// The most taps, from 1 to 16, along a texture that is seen at a slant. A software GPU takes 1.
    pub anisotropy: u16,
    /// The one light that casts shadows.
    pub sun: Sun,
    /// Draws at full resolution within 20° of each eye's axis, and at half of it, each way, beyond.
    pub foveation: bool,
    /// Whether objects that others hide are left out.
    pub occlusion: Occlusion,
    /// The error, in pixels, that a level of detail may have on screen. Each mesh is drawn at its coarsest level
    /// within that limit. 0 turns levels of detail off.
    pub detail_error: f32,
    /// How the GPU is told what to draw.
    pub draws: Draws,
    /// Whether glass bends and blurs what is behind it.
    pub glass: Glass,
    /// How light becomes the colours that are shown.
    pub look: Look,
    /// The linear colour where nothing is drawn, unless there is a sky or the real world shows through.
    pub background: Vec3,
    /// Shows the scene's environment in place of the background. In passthrough there is no sky.
    pub sky: Option<Sky>,
    /// Lines on a level plane.
    pub grid: Option<Grid>,
    /// A level plane that shows only the sun's shadows, as on the real floor in passthrough.
    pub shadow_floor: Option<ShadowFloor>,
    /// Draws an HDR picture, and spreads a glow around light that is too bright for the display.
    pub bloom: Option<Bloom>,
    /// Darkens the environment's light in creases and where things meet. It turns the occlusion cull off.
    pub ambient_occlusion: Option<AmbientOcclusion>,
    /// Whether one pass draws both eyes, where the driver can. The picture is the same either way.
    pub multiview: bool,
    /// Whether the GPU draws in tiles, as phones and standalone headsets do. `None` asks the driver. Then the whole scene
    /// is one render pass, so that MSAA's samples never leave the tile. The picture is the same either way.
    pub tiled: Option<bool>,
    /// Keeps depth in 32-bit floats however small the scene is. Set it if an added pass draws solid things more than
    /// 40 m away, as only meshes count towards the scene's size.
    pub float_depth: bool,
    /// Steps of idle arithmetic on every pixel, to try the pacer with. It is timed as the pass `load`.
    pub added_load: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            anti_aliasing: AntiAliasing::default(),
            msaa_samples: 4,
            anisotropy: 4,
            sun: Sun::default(),
            foveation: false,
            occlusion: Occlusion::default(),
            detail_error: 1.0,
            draws: Draws::default(),
            glass: Glass::default(),
            look: Look::default(),
            background: Vec3::new(0.010, 0.013, 0.022),
            sky: None,
            grid: None,
            shadow_floor: None,
            bloom: None,
            ambient_occlusion: None,
            multiview: true,
            tiled: None,
            float_depth: false,
            added_load: 0,
        }
    }
}

/// How edges are smoothed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum AntiAliasing {
    /// Not at all.
    Off,
    /// Several samples of coverage in each pixel. It is the default, as it stays sharp while the head moves.
    #[default]
    Msaa,
    /// A jittered sample in each frame, blended over time. It also calms highlights and cut-outs.
    Taa,
    /// Both.
    MsaaTaa,
}

impl AntiAliasing {
    pub(crate) fn is_multisampled(self) -> bool {
        matches!(self, Self::Msaa | Self::MsaaTaa)
    }

    pub(crate) fn is_temporal(self) -> bool {
        matches!(self, Self::Taa | Self::MsaaTaa)
    }
}

/// Whether objects that others hide are left out. The picture is the same either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Occlusion {
    /// Where short trials show that it makes the frame faster. Never for a single object, or on a tiled GPU.
    #[default]
    Auto,
    /// Always.
    On,
    /// Never.
    Off,
}

/// How the GPU is told what to draw. The GPU culls from the latched camera either way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Draws {
    /// Indirect, unless a probe at the start has shown that those draw nothing.
    #[default]
    Auto,
    /// The cull writes each draw's count of instances, so a culled one costs nothing. A device that lacks a first
    /// instance in indirect draws gets direct ones all the same.
    Indirect,
    /// Each draw covers all its instances, and the vertex shader drops the culled ones.
    Direct,
}

/// How thick or rough glass is drawn. Thin, smooth glass is always blended, which is exact for it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Glass {
    /// Blended on a tiled GPU, and refracted on others.
    #[default]
    Auto,
    /// It tints and dims what is behind it, with no pass or texture of its own.
    Blended,
    /// It also bends and blurs that, from a copy of the scene. On a tiled GPU the copy sends MSAA's samples to memory.
    Refracted,
}

/// A directional light with shadows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sun {
    /// Irradiance: at π, a white matt surface that faces it has a radiance of 1. At 0, the default, it costs nothing.
    pub intensity: f32,
    /// Towards the sun.
    pub direction: Vec3,
    /// Linear RGB.
    pub color: Vec3,
    /// 1 or 2. The first of two covers a quarter of the distance, four times as finely.
    pub cascades: u32,
    /// Taps of the shadow filter: 1, 4 or 9. Other counts round down.
    pub taps: u32,
    /// Metres from the head within which shadows fall.
    pub shadow_distance: f32,
}

impl Default for Sun {
    fn default() -> Self {
        Self {
            intensity: 0.0,
            direction: Vec3::new(1.0, 1.5, 1.0),
            color: Vec3::ONE,
            cascades: 1,
            taps: 4,
            shadow_distance: 8.0,
        }
    }
}

impl Sun {
    pub(crate) fn is_on(&self) -> bool {
        self.intensity > 0.0
    }

    /// The taps on a side of the shadow filter.
    pub(crate) fn filter_side(&self) -> u32 {
        self.taps.isqrt().clamp(1, 3)
    }
}

/// Grade and tone mapping. Unlit materials and the background are shown without them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Look {
    /// Multiplies all light.
    pub exposure: f32,
    /// Multiplies each channel: the white balance.
    pub tint: Vec3,
    /// 0 is grey, and 1 changes nothing.
    pub saturation: f32,
    /// A power about middle grey. 1 changes nothing.
    pub contrast: f32,
    /// The curve that comes last.
    pub tone_map: ToneMap,
}

impl Default for Look {
    fn default() -> Self {
        Self { exposure: 1.0, tint: Vec3::ONE, saturation: 1.0, contrast: 1.0, tone_map: ToneMap::default() }
    }
}

/// How bright light is fitted into the display's range.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ToneMap {
    /// Khronos PBR Neutral: materials keep their colours, and only highlights are compressed.
    #[default]
    Neutral,
    /// An ACES-like curve, with more contrast.
    Filmic,
    /// None: light above 1 clips.
    Linear,
}
