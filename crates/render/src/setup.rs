//! What frames are drawn with, and how it changes without a stall.
//!
//! A [`Setup`] is all that selects pipelines and textures. The renderer keeps drawing with the current one while the
//! background thread prepares the next. Everything else in the settings is a uniform, and counts at once.

use steadyframe_core::View;
use steadyframe_gpu::{Gpu, Target};
use wgpu::{Features, TextureFormat};

use crate::background::{Background, Pending};
use crate::graph::{Allocation, Need, Spec};
use crate::passes::{self, Route};
use crate::pipelines::Key;
use crate::regions::Layout;
use crate::variant::{
    Attachments, DEPTH_COLOR_FORMAT, DEPTH_FORMAT, Flags, MOTION_FORMAT, SHALLOW_DEPTH_FORMAT, Style,
};
use crate::{Access, Glass, Occlusion, Settings};

/// What the targets of a host have in common.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TargetKind {
    pub format: TextureFormat,
    pub size: [u32; 2],
    pub eyes: u32,
    pub has_depth: bool,
    pub can_crop: bool,
    pub display_p3: bool,
}

impl TargetKind {
    pub fn of(target: &Target) -> Self {
        let (format, size, eyes, has_depth) = (target.format(), target.size(), target.eyes(), target.depth.is_some());
        Self { format, size, eyes, has_depth, can_crop: target.can_crop, display_p3: target.display_p3 }
    }

    /// Whether what was prepared for this kind can draw into `other`. A resized window gets the picture scaled.
    pub fn serves(self, other: Self) -> bool {
        self == other || (!self.can_crop && self == Self { size: self.size, ..other })
    }
}

/// What the renderer has found out about the GPU. Asking the driver takes too long for every frame.
pub struct Abilities {
    is_tiled: bool,
    multiview: bool,
    multisampled_arrays: bool,
    /// On Metal, wgpu gives a layer of such an array a type that no shader can take.
    samples_multisampled_layers: bool,
    /// For the last colour format asked about, the counts that all of a frame's attachments have.
    sample_counts: Option<(TextureFormat, Vec<u32>)>,
    gpu: Gpu,
}

impl Abilities {
    pub fn of(gpu: &Gpu) -> Self {
        Self {
            is_tiled: gpu.adapter().get_info().transient_saves_memory != Some(false),
            multiview: gpu.multiview(),
            multisampled_arrays: gpu.device().features().contains(Features::MULTISAMPLE_ARRAY),
            samples_multisampled_layers: gpu.adapter().get_info().backend != wgpu::Backend::Metal,
            sample_counts: None,
            gpu: gpu.clone(),
        }
    }

    /// The highest count up to `wanted`.
    fn samples(&mut self, color: TextureFormat, wanted: u32) -> u32 {
        self.sample_counts.take_if(|(known, _)| *known != color);
        let (_, counts) = self.sample_counts.get_or_insert_with(|| {
            let features = self.gpu.device().features();
            let abilities =
                [color, MOTION_FORMAT, DEPTH_COLOR_FORMAT, DEPTH_FORMAT, SHALLOW_DEPTH_FORMAT].map(|format| {
                    match features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES) {
                        true => self.gpu.adapter().get_texture_format_features(format).flags,
                        false => format.guaranteed_format_features(features).flags,
                    }
                });
            let all_have = |&count: &u32| abilities.iter().all(|format| format.sample_count_supported(count));
            (color, [16, 8, 4, 2].into_iter().filter(all_have).collect())
        });
        counts.iter().copied().find(|&count| count <= wanted).unwrap_or(1)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setup {
    pub target: TargetKind,
    pub layout: Layout,
    pub style: Style,
    pub is_tiled: bool,
    pub is_temporal: bool,
    /// Whether the scene's passes can end in the target.
    pub reaches_target: bool,
    /// The layers of the shadow map.
    pub cascades: u32,
    pub occlusion: Occlusion,
    pub has_sky: bool,
    pub has_grid: bool,
    pub has_shadow_floor: bool,
    pub has_load: bool,
    /// What added passes read of the scene, and whether any blends encoded values.
    pub reads: Access,
}

impl Setup {
    /// `lighting` has `SUN`, `LIGHTS` and `CLUSTERED` where the shaders need them, `BENDS` if there is refracting
    /// glass, and `SYNTHESIS` if the compositor takes motion vectors.
    /// A scene `is_deep` if it needs float depth.
    pub fn new(
        abilities: &mut Abilities,
        settings: &Settings,
        target: TargetKind,
        views: &[View],
        lighting: Flags,
        reads: Access,
        is_deep: bool,
    ) -> Self {
        let is_tiled = settings.tiled.unwrap_or(abilities.is_tiled);
        let is_temporal = settings.anti_aliasing.is_temporal();
        let wanted_samples = if settings.anti_aliasing.is_multisampled() { settings.msaa_samples } else { 1 };
        let format = if settings.bloom.is_some() { passes::HDR_FORMAT } else { target.format };
        let samples = abilities.samples(format, wanted_samples);
        // The cull splits the forward pass, so each trial would send all samples to memory and back.
        let occlusion =
            if is_tiled && settings.occlusion == Occlusion::Auto { Occlusion::Off } else { settings.occlusion };
        // Ambient occlusion and the compositor's motion draw the first list alone, so it has to hold all that is seen.
        let needs_whole_list = settings.ambient_occlusion.is_some() || lighting.contains(Flags::SYNTHESIS);
        let occlusion = if needs_whole_list { Occlusion::Off } else { occlusion };
        let is_encoded = reads.contains(Access::Encoded);
        let samples_depth = occlusion != Occlusion::Off
            || reads.contains(Access::ReadDepth)
            || ((target.has_depth || is_encoded) && !is_tiled);
        let refracts = settings.glass == Glass::Refracted || (settings.glass == Glass::Auto && !is_tiled);
        let has_behind = refracts && lighting.contains(Flags::BENDS);
        let reads_samples = samples_depth || has_behind;
        let has_arrays = abilities.multisampled_arrays && (abilities.samples_multisampled_layers || !reads_samples);
        let has_layers = target.eyes == 2 && (samples == 1 || has_arrays);
        // A tile's depth never reaches memory, and with one sample the scene is drawn with the compositor's.
        let has_float_depth =
            is_deep || settings.float_depth || is_tiled || (target.has_depth && (samples == 1 || is_encoded));
        let attachments = Attachments {
            format,
            depth_format: if has_float_depth { DEPTH_FORMAT } else { SHALLOW_DEPTH_FORMAT },
            samples,
            multiview: settings.multiview && abilities.multiview && has_layers,
            motion: is_temporal || reads.contains(Access::ReadMotion),
            depth_as_color: is_tiled && samples > 1 && target.has_depth && !reads.contains(Access::ReadDepth),
            is_fused: is_tiled,
            is_encoded: false,
        };
        let attachments = if is_tiled && is_encoded { attachments.for_encoded() } else { attachments };
        let cascades = if lighting.contains(Flags::SUN) { settings.sun.cascades.clamp(1, 2) } else { 0 };
        let shading = (lighting - Flags::BENDS)
            | Flags::SIMPLE_SHADOWS.when(cascades == 1 && settings.sun.filter_side() == 2)
            | Flags::of_tone_map(settings.look.tone_map)
            | Flags::BLOOM.when(settings.bloom.is_some())
            | Flags::AMBIENT_OCCLUSION.when(settings.ambient_occlusion.is_some())
            | Flags::JITTERED.when(is_temporal)
            | Flags::DISPLAY_P3.when(target.display_p3);
        // The driver whose multiview is broken, Mesa 22's lavapipe, also resolves only into a texture's first layer.
        let resolves_into_layers = abilities.multiview || target.eyes == 1;
        Self {
            target,
            layout: Layout::new(target.size, views, settings.foveation),
            style: Style { attachments, shading, refracts, has_behind },
            is_tiled,
            is_temporal,
            reaches_target: samples == 1 || resolves_into_layers,
            cascades,
            occlusion,
            has_sky: settings.sky.is_some(),
            has_grid: settings.grid.is_some(),
            has_shadow_floor: settings.shadow_floor.is_some(),
            has_load: settings.added_load > 0,
            reads,
        }
    }

    pub fn is_clustered(&self) -> bool {
        self.style.shading.contains(Flags::CLUSTERED)
    }

    pub fn has_bloom(&self) -> bool {
        self.style.shading.contains(Flags::BLOOM)
    }

    /// Whether TAA's history from frames of `earlier` is still there and still fits.
    pub fn continues(&self, earlier: &Self) -> bool {
        let history = |setup: &Self| (setup.is_temporal, passes::history_spec(setup, 0), setup.layout);
        history(self) == history(earlier)
    }
}

/// A setup, with the pipelines and textures of every route that its frames can take.
#[derive(Clone)]
pub struct Prepared {
    pub setup: Setup,
    pub pipelines: Vec<Key>,
    allocations: Vec<(Need, Pending<Allocation>)>,
}

impl Prepared {
    /// Orders the textures that `earlier` setups do not have already.
    pub fn order<'a>(setup: Setup, background: &Background, earlier: impl Iterator<Item = &'a Self> + Clone) -> Self {
        let (mut needs, mut pipelines) = (Vec::new(), Vec::new());
        for (route, added) in Route::all_of(&setup) {
            let graph = passes::graph(&route, added.as_slice());
            graph.gather_needs(&mut needs);
            for key in graph.pipelines() {
                if !pipelines.contains(&key) {
                    pipelines.push(key);
                }
            }
        }
        let allocation = |need: Need| {
            let known = earlier.clone().flat_map(|earlier| &earlier.allocations).find(|(known, _)| *known == need);
            known
                .cloned()
                .unwrap_or_else(|| (need, background.order(move |compiler| Ok(need.allocate(&compiler.device)))))
        };
        Self { setup, pipelines, allocations: needs.into_iter().map(allocation).collect() }
    }

    pub fn is_allocated(&self) -> bool {
        self.allocations.iter().all(|(_, allocation)| allocation.is_done())
    }

    /// Blocks until it is allocated.
    pub fn wait(&self) {
        self.allocations.iter().for_each(|(_, allocation)| _ = allocation.wait());
    }

    pub fn allocation(&self, spec: Spec) -> Option<Allocation> {
        let (_, allocation) = self.allocations.iter().find(|(need, _)| need.spec == spec)?;
        allocation.get()?.as_ref().ok().cloned()
    }
}
