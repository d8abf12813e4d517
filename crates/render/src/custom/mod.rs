//! Passes that users add.

pub(crate) mod outputs;
mod pipelines;
mod variants;

use std::cell::{Cell, RefCell};

use steadyframe_core::FrameTime;
use steadyframe_gpu::{Gpu, Target, TimedFrame};
use steadyframe_scene::Scene;

pub use self::pipelines::{ComputePipeline, EffectPipeline, ScenePipeline, TexturePipeline};
use crate::background::Background;
use crate::graph::{Bound, Resource};
use crate::layouts::Layouts;
use crate::passes::Readable;
use crate::uniforms::view_offset;
use crate::variant::Attachments;

/// A pass of your own, for [`Renderer::add_pass`](crate::Renderer::add_pass).
///
/// Implement the methods that its [`Access`] names.
pub trait Pass: Send {
    /// The name that it is timed under.
    fn name(&self) -> &'static str;

    /// Among passes of one [`Access`], a lower order runs first, and equal ones run as they were added.
    fn order(&self) -> i32 {
        0
    }

    /// Says what it reads and writes in this frame, and makes what it needs. With `None` it is not encoded.
    ///
    /// It is also left out while a pipeline that it prepares here is compiling or is broken, and while the textures
    /// that it newly reads are being made. A read that no pass has used for five seconds is new again.
    fn prepare(&mut self, context: &PassContext<'_>) -> Option<Access>;

    /// Encodes anything before the scene, such as drawing a texture that [`Pass::draw`] samples. Use a
    /// [`TexturePipeline`], and time your passes with `timed`.
    fn offscreen(&mut self, _context: &PassContext<'_>, _encoder: &mut wgpu::CommandEncoder, _timed: &mut TimedFrame) {}

    /// The name that [`Pass::compute`] is timed under.
    fn compute_name(&self) -> &'static str {
        self.name()
    }

    /// Dispatches work before the scene, with the latched camera bound as group 0. Use a [`ComputePipeline`].
    fn compute(&self, _pass: &mut wgpu::ComputePass<'_>) {}

    /// Draws into the scene, with the viewport set and the camera bound as group 0. It is called for each foveated
    /// region, and for each eye where there is no multiview. Use a [`ScenePipeline`].
    fn draw(&self, _pass: &mut wgpu::RenderPass<'_>) {}

    /// Implement this in place of [`Pass::draw`] to know what is being drawn.
    fn draw_region(&self, pass: &mut wgpu::RenderPass<'_>, _region: Region) {
        self.draw(pass);
    }

    /// Encodes anything, after the target holds the finished picture. Time your passes with `timed`, or use an
    /// [`EffectPipeline`].
    fn encode(&mut self, _context: &PassContext<'_>, _encoder: &mut wgpu::CommandEncoder, _timed: &mut TimedFrame) {}

    /// Writes its buffers, under the frame's permit, just before a frame that it is in is submitted.
    fn write(&mut self, _queue: &steadyframe_gpu::QueueGuard<'_>) {}
}

/// What one call of [`Pass::draw_region`] draws.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Region {
    /// 0 for the whole field, and 1 for the foveated inset.
    pub index: u32,
    /// Whether anything after the pass uses its depth or motion: the compositor, what is transparent, TAA or an effect.
    pub keeps_depth: bool,
}

bitflags::bitflags! {
    /// What a [`Pass`] reads and writes, which settles where in the frame it runs. Join several with `|`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Access: u16 {
        /// [`Pass::compute`] runs before the scene.
        const Compute = 1;
        /// [`Pass::draw`] draws into the scene's colour and depth, after what is opaque and before what is transparent.
        const Scene = 1 << 1;
        /// [`Pass::draw`] draws into the scene after what is transparent, and before anti-aliasing.
        const Transparent = 1 << 2;
        /// [`Pass::encode`] runs last, and may write the target.
        const Target = 1 << 3;
        /// With `Target`: it reads [`PassContext::color`].
        const ReadColor = 1 << 4;
        /// With `Target`: it reads [`PassContext::depth`]. A tiled GPU then has to store the samples of depth.
        const ReadDepth = 1 << 5;
        /// With `Target`: it reads [`PassContext::motion`].
        const ReadMotion = 1 << 6;
        /// [`Pass::offscreen`] runs before the scene, and before the pass's own `compute`.
        const Offscreen = 1 << 7;
        /// [`Pass::draw`] blends sRGB-encoded values into the scene, after `Scene` and before what is transparent. Its
        /// pipelines are [`ScenePipeline::encoded`]. Except on a tiled GPU, it draws with one sample a pixel.
        const Encoded = 1 << 8;
    }
}

impl Access {
    /// What a frame's textures and pipelines depend on.
    pub(crate) fn reads(self) -> Self {
        self & (Self::ReadColor | Self::ReadDepth | Self::ReadMotion | Self::Encoded)
    }
}

/// The frame that a [`Pass`] is asked about.
pub struct PassContext<'a> {
    /// The device.
    pub gpu: &'a Gpu,
    /// When the frame will be shown.
    pub time: &'a FrameTime,
    /// What it shows.
    pub scene: &'a Scene,
    /// What it is drawn into.
    pub target: &'a Target,
    /// The width and height of the picture in the target, from its top left corner.
    pub viewport: [u32; 2],
    pub(crate) link: &'a Link<'a>,
    pub(crate) readable: Option<(&'a Bound, Readable)>,
}

/// What users' pipelines need of the renderer, and what they tell it.
pub(crate) struct Link<'a> {
    pub layouts: &'a Layouts,
    pub camera: &'a wgpu::BindGroup,
    pub background: &'a Background,
    pub attachments: Attachments,
    /// Those of a setup that is being prepared.
    pub upcoming: Option<Attachments>,
    /// Whether this frame waits for what it lacks.
    pub may_wait: bool,
    pub regions: u32,
    pub draws_directly: bool,
    pub answers: Answers,
}

#[derive(Default)]
pub(crate) struct Answers {
    /// The pass that was just prepared cannot run.
    pub lacks_pipeline: Cell<bool>,
    /// Waits for each pipeline that it lacks and will not go without.
    pub awaited: RefCell<Vec<Box<dyn FnOnce()>>>,
    /// Some pass could not run in the upcoming setup.
    pub lacks_upcoming: Cell<bool>,
    pub has_waited: Cell<bool>,
}

impl<'a> PassContext<'a> {
    /// From linear sRGB to the target's primaries. It is the identity unless those are Display P3's.
    pub fn color_matrix(&self) -> glam::Mat3 {
        if self.target.display_p3 { crate::renderer::P3_FROM_SRGB } else { glam::Mat3::IDENTITY }
    }

    /// Whether this frame has to show all of the scene, however long that takes, as the first after
    /// [`Renderer::load_all`](crate::Renderer::load_all) does.
    pub fn must_be_whole(&self) -> bool {
        self.link.may_wait
    }

    /// The regions that each eye is drawn in: 2 with foveation, and otherwise 1.
    pub fn regions(&self) -> u32 {
        self.link.regions
    }

    /// Whether indirect draws are to be avoided, as the driver or the settings ask.
    pub fn draws_directly(&self) -> bool {
        self.link.draws_directly
    }

    /// The layout of the camera's bind group, for a pipeline that you make yourself.
    pub fn camera_layout(&self) -> &'a wgpu::BindGroupLayout {
        &self.link.layouts.camera
    }

    /// The latched camera's bind group, with the dynamic offset that makes `eye` the first of the shaders' `views`.
    pub fn camera(&self, eye: usize) -> (&'a wgpu::BindGroup, [u32; 1]) {
        (self.link.camera, view_offset(eye))
    }

    /// One eye's anti-aliased colour, in the [`Pass::encode`] of a pass that has [`Access::ReadColor`].
    ///
    /// Like depth and motion it has one sample a pixel, and the picture lies in its `views[0].rect`.
    pub fn color(&self, eye: usize) -> Option<&'a wgpu::TextureView> {
        self.view(eye, |readable| readable.color)
    }

    /// One eye's reverse-Z depth, as a depth texture, with [`Access::ReadDepth`].
    pub fn depth(&self, eye: usize) -> Option<&'a wgpu::TextureView> {
        self.view(eye, |readable| readable.depth)
    }

    /// For one eye, the pixels from each surface to where it was in the last frame, with [`Access::ReadMotion`].
    pub fn motion(&self, eye: usize) -> Option<&'a wgpu::TextureView> {
        self.view(eye, |readable| readable.motion)
    }

    pub(crate) fn layouts(&self) -> &'a Layouts {
        self.link.layouts
    }

    fn view(&self, eye: usize, choose: fn(Readable) -> Option<Resource>) -> Option<&'a wgpu::TextureView> {
        let (bound, readable) = self.readable.filter(|_| eye < self.target.eyes() as usize)?;
        Some(bound.view(choose(readable)?, Some(eye)))
    }
}
