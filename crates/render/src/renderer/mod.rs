//! The renderer's state, and what it does between frames.

mod frame;
mod reads;
mod scene;
mod setups;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};

use glam::Vec3;
use steadyframe_core::{GpuReport, Permit, Span, View, Views};
use steadyframe_gpu::{FrameTimer, Gpu, Requirements};
use steadyframe_scene::{AssetId, Material, Mesh, Scene, WeakAsset};
use wgpu::Features;

pub use self::frame::Encoded;
pub(crate) use self::frame::P3_FROM_SRGB;
use self::frame::Shot;
use self::reads::RecentReads;
use crate::assets::Assets;
use crate::background::Background;
use crate::camera::Camera;
use crate::depth_range::DepthRange;
use crate::layouts::Layouts;
use crate::lighting::Lighting;
use crate::mirror::Mirror;
use crate::occlusion::OcclusionTrials;
use crate::passes::Mask;
use crate::pick::Picks;
use crate::pipelines::{self, Compiler, Pipelines, WarmUp};
use crate::setup::{Abilities, Prepared, TargetKind};
use crate::transfer::Transfers;
use crate::variant::{Attachments, Flags};
use crate::{AttachmentUse, Pass, PendingPick, Progress, RenderError, Settings};

/// Draws a [`Scene`] into a [`Target`](steadyframe_gpu::Target).
///
/// All that it holds is made from the scene, so after a lost device a new renderer draws the same picture. It reaches
/// the GPU's queue only in the methods that take a [`Permit`].
pub struct Renderer {
    settings: Settings,
    assets: Assets,
    pipelines: Pipelines,
    warm_up: WarmUp,
    mirror: Mirror,
    lighting: Lighting,
    abilities: Abilities,
    /// What the next frame is likely to be drawn into, and from.
    expected: Option<(TargetKind, Views)>,
    current: Option<Prepared>,
    upcoming: Option<Prepared>,
    /// `SUN`, `LIGHTS`, `CLUSTERED`, `BENDS` and `SYNTHESIS`. Each stays set once it has been needed.
    light_kinds: Flags,
    depth_range: DepthRange,
    /// Preloaded parts whose pipelines' first draw waits for their textures.
    preloading: HashMap<(AssetId, AssetId), (WeakAsset<Mesh>, WeakAsset<Material>)>,
    mask: Mask,
    camera: Camera,
    picks: Picks,
    added: Vec<Box<dyn Pass>>,
    added_reads: RecentReads,
    added_are_ready_for: Option<Attachments>,
    transfers: Transfers,
    timer: FrameTimer,
    trials: OcclusionTrials,
    counts: (Sender<Counts>, Receiver<Counts>),
    last_hidden: u32,
    stats: Stats,
    shown: Option<Shot>,
    /// Whether meshes' coarser levels of detail are used.
    has_levels: bool,
    /// On a triangle that is seen edge-on, the anisotropic filter of Debian 12's lavapipe can run for minutes.
    most_anisotropy: u16,
    /// Whether the next frame waits for whatever it lacks, as `load_all` has promised.
    must_be_whole: bool,
    has_waited: bool,
    /// Whether the caller has ever called `upload`.
    is_given_time: bool,
    background: Arc<Background>,
    layouts: Layouts,
    gpu: Gpu,
}

/// The instances that a frame drew and hid, and whether it tested occlusion.
type Counts = ([u32; 2], bool);

/// What the renderer holds and draws.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The scene's instances.
    pub instances: u32,
    /// Those that were drawn for an eye, in the last frame that [`Renderer::poll`] saw end.
    pub drawn: u32,
    /// Those that were in view in that frame, and that the occlusion cull left out.
    pub hidden: u32,
    /// The meshes that are on the GPU or on their way.
    pub meshes: usize,
    /// The textures that are on the GPU or on their way.
    pub textures: usize,
    /// The samples in a pixel of the last frame.
    pub samples: u32,
    /// Whether the last frame drew both eyes in one pass.
    pub multiview: bool,
    /// Whether its draws are direct ones.
    pub draws_directly: bool,
    /// The frames that have waited for a shader or a texture to be made. Only the first frame into a kind of target
    /// has to, unless [`Renderer::expect_target`] has told of it, and the first after [`Renderer::load_all`].
    pub stalls: u32,
}

impl Renderer {
    /// What a host has to ask of the device.
    pub fn requirements() -> Requirements {
        let basic = Requirements::default();
        Requirements {
            features: basic.features,
            optional_features: basic.optional_features
                | Features::INDIRECT_FIRST_INSTANCE
                | Features::MULTISAMPLE_ARRAY
                | Features::PIPELINE_CACHE
                | Features::TEXTURE_COMPRESSION_ASTC
                | Features::TEXTURE_COMPRESSION_BC
                | Features::TEXTURE_COMPRESSION_ETC2
                | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES,
            // The occlusion cull binds that many.
            limits: wgpu::Limits { max_storage_buffers_per_shader_stage: 7, ..basic.limits },
        }
    }

    /// A renderer on a device that meets [`Renderer::requirements`]. It starts four threads, for shaders and assets.
    ///
    /// Where the driver has a pipeline cache, it is kept in `steadyframe` in the user's cache folder.
    pub fn new(gpu: &Gpu, settings: Settings) -> Self {
        Self::with_cache(gpu, settings, pipelines::default_cache_folder().as_deref())
    }

    /// Like [`Renderer::new`], with the pipeline cache in `folder`, or with none on disk.
    pub fn with_cache(gpu: &Gpu, settings: Settings, folder: Option<&Path>) -> Self {
        let device = gpu.device();
        let layouts = Layouts::new(device);
        let background = Arc::new(Background::spawn({
            let (gpu, layouts, folder) = (gpu.clone(), layouts.clone(), folder.map(Path::to_owned));
            move || Compiler::new(&gpu, layouts, folder.as_deref())
        }));
        let is_software = gpu.is_software();
        let most_anisotropy = if is_software { 1 } else { u16::MAX };
        Self {
            settings,
            assets: Assets::new(device, &layouts, settings.anisotropy.min(most_anisotropy), background.clone()),
            pipelines: Pipelines::new(background.clone()),
            warm_up: WarmUp::new(gpu),
            mirror: Mirror::new(device, &layouts),
            lighting: Lighting::new(device, &layouts),
            abilities: Abilities::of(gpu),
            expected: None,
            current: None,
            upcoming: None,
            light_kinds: Flags::empty(),
            depth_range: DepthRange::default(),
            preloading: HashMap::new(),
            mask: Mask::new(device, None),
            camera: Camera::default(),
            picks: Picks::new(device),
            added: Vec::new(),
            added_reads: RecentReads::default(),
            added_are_ready_for: None,
            transfers: Transfers::new(device),
            timer: FrameTimer::new(gpu),
            trials: OcclusionTrials::default(),
            counts: mpsc::channel(),
            last_hidden: 0,
            stats: Stats::default(),
            shown: None,
            has_levels: settings.detail_error > 0.0,
            most_anisotropy,
            must_be_whole: false,
            has_waited: false,
            is_given_time: false,
            background,
            layouts,
            gpu: gpu.clone(),
        }
    }

    /// The device that it draws on.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// How frames are drawn.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// A number counts from the next encode, and any other change once its pipelines and textures are ready.
    pub fn settings_mut(&mut self) -> &mut Settings {
        &mut self.settings
    }

    /// Drops TAA's history, as after a cut. A frame whose delta is zero, such as the first after a pause, does so too.
    pub fn reset_history(&mut self) {
        self.camera.forget();
    }

    /// Whether the last frame did not continue the one before it, as after [`reset_history`](Self::reset_history).
    pub fn was_cut(&self) -> bool {
        self.camera.was_cut()
    }

    /// Adds a pass to every frame from now on. Passes of one [`Access`](crate::Access) run by their [`Pass::order`].
    pub fn add_pass(&mut self, pass: impl Pass + 'static) {
        self.add_boxed_pass(Box::new(pass));
    }

    /// Like [`Renderer::add_pass`].
    pub fn add_boxed_pass(&mut self, pass: Box<dyn Pass>) {
        self.added.push(pass);
    }

    /// Removes the added passes, to give them to the renderer of a new device.
    pub fn take_passes(&mut self) -> Vec<Box<dyn Pass>> {
        self.added_reads = RecentReads::default();
        std::mem::take(&mut self.added)
    }

    /// Starts to prepare whatever the scene has that the GPU lacks. [`Renderer::encode`] calls it too.
    ///
    /// A new model is drawn once all of it is there, and a new environment then fades in. Both come only through
    /// [`Renderer::upload`] or [`Renderer::load_all`]. To cancel one, or to free it, drop its assets.
    pub fn prepare(&mut self, scene: &Scene) -> Result<Progress, RenderError> {
        self.gpu.check()?;
        self.follow_settings(scene, false);
        let has_light = self.lighting.follow(scene, self.settings.sky.is_some(), &mut self.assets);
        self.follow(scene, has_light)?;
        Ok(self.progress())
    }

    /// Submits as many slices of the prepared uploads as fit `budget`, and at least one. Call it after each frame.
    /// It never waits.
    pub fn upload(&mut self, budget: Span, permit: &Permit) -> Result<Progress, RenderError> {
        self.assets.upload(&self.gpu, Some(budget), permit);
        self.continue_preloads()?;
        self.is_given_time = true;
        self.warm_pipelines(false, permit);
        self.gpu.check()?;
        Ok(self.progress())
    }

    /// Blocks until the next frame would show all of the scene, with the settings as they are and with no fade.
    pub fn load_all(&mut self, scene: &Scene, permit: &Permit) -> Result<(), RenderError> {
        self.lighting.end_fade();
        self.prepare(scene)?;
        if self.assets.shaders.is_checking() {
            self.background.finish();
            self.prepare(scene)?;
        }
        self.assets.upload(&self.gpu, None, permit);
        self.continue_preloads()?;
        self.prepare(scene)?;
        self.follow_settings(scene, false);
        self.background.finish();
        self.warm_pipelines(true, permit);
        self.follow_settings(scene, true);
        self.prepare(scene)?;
        self.must_be_whole = true;
        self.lighting.end_fade();
        Ok(())
    }

    /// How far the uploads that are under way have come.
    pub fn progress(&self) -> Progress {
        let Progress { done, total } = self.assets.progress();
        Progress { done, total: total + self.pipelines.outstanding() as u64 }
    }

    /// Asks for the nearest surface along a ray, as a coming frame poses the scene, with its skins and cut-outs.
    ///
    /// A frame answers one ray, so this waits through a pause. The answer arrives in a [`Renderer::poll`] after that
    /// frame has ended. The channel closes without one if the renderer or its device is gone, and at once if
    /// [`MAX_PICKS`](crate::MAX_PICKS) are waiting.
    pub fn pick(&mut self, origin: Vec3, direction: Vec3) -> PendingPick {
        self.picks.ask(origin, direction)
    }

    /// The oldest frame that the GPU has ended and that has not been reported. It never waits.
    pub fn poll(&mut self) -> Option<GpuReport> {
        let report = self.timer.poll();
        self.take_counts();
        report.inspect(|report| self.trials.reported(report.frame, report.end - report.start, self.last_hidden))
    }

    /// What it holds and draws.
    pub fn stats(&self) -> Stats {
        let (meshes, textures) = self.assets.counts();
        Stats {
            instances: self.mirror.instance_count,
            meshes,
            textures,
            draws_directly: self.mirror.batches.is_direct,
            ..self.stats
        }
    }

    /// The passes that the last frame drew inside `forward`, and that so have no time of their own.
    pub fn fused_passes(&self) -> &[&'static str] {
        self.shown.as_ref().map_or(&[], |shot| &shot.fused_passes)
    }

    /// What each pass of the last frame did with each of its textures.
    pub fn attachment_uses(&self) -> &[AttachmentUse] {
        self.shown.as_ref().map_or(&[], |shot| &shot.attachment_uses)
    }

    fn take_counts(&mut self) {
        for ([drawn, hidden], occludes) in self.counts.1.try_iter() {
            (self.stats.drawn, self.stats.hidden) = (drawn, hidden);
            self.last_hidden = if occludes { hidden } else { self.last_hidden };
        }
    }
}

fn checked(views: &[View], eyes: usize) -> Result<Views, RenderError> {
    let checked = Views::try_from(views).ok().filter(|views| views.len() == eyes);
    checked.ok_or(RenderError::Views { eyes, views: views.len() })
}

impl std::fmt::Debug for Renderer {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Renderer").field("settings", &self.settings).finish_non_exhaustive()
    }
}
