//! Steadyframe's stereo renderer, on wgpu. It knows no host.
//!
//! A frame is encoded before its camera is known. [`Renderer::encode`] records and finishes every pass from a
//! provisional pose; [`Renderer::submit`] writes the latched pose into the one camera buffer and hands the frame over.
//! Culling reads that buffer on the GPU, so the picture is the one that the later pose would have given.
//!
//! ```
//! use steadyframe_core::{Fov, FrameTime, Pose, Span, View};
//! use steadyframe_gpu::{Gpu, Target};
//! use steadyframe_render::{Renderer, Settings};
//! use steadyframe_scene::Scene;
//!
//! let gpu = Gpu::headless(&Renderer::requirements())?;
//! let (target, permit) = (Target::offscreen(&gpu, [64, 64], 1)?, gpu.permit()?);
//! let mut renderer = Renderer::new(&gpu, Settings::default());
//! let mut scene = Scene::new();
//! let head = || [View { pose: Pose::IDENTITY, fov: Fov::symmetric(1.5, 1.0) }];
//!
//! // Each frame:
//! scene.update();
//! let encoded = renderer.encode(&scene, &FrameTime::default(), &target, &head(), 1.0)?;
//! renderer.submit(encoded, &head(), &permit)?;
//! renderer.upload(Span::from_millis(1), &permit)?;
//! while let Some(report) = renderer.poll() {
//!     println!("frame {} took {}", report.frame, report.end - report.start);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod assets;
mod background;
mod batches;
mod camera;
mod custom;
mod depth_range;
mod effects;
mod error;
mod graph;
mod layouts;
mod lighting;
mod lights;
mod make;
mod material_flags;
mod mirror;
mod occlusion;
mod passes;
mod pick;
mod pipelines;
mod regions;
mod renderer;
mod settings;
mod setup;
mod staging;
mod transfer;
mod uniforms;
mod user_shaders;
mod variant;
mod worker;

pub use assets::Progress;
pub use custom::{Access, ComputePipeline, EffectPipeline, Pass, PassContext, Region, ScenePipeline, TexturePipeline};
pub use effects::{AmbientOcclusion, Bloom, Grid, ShadowFloor, Sky};
pub use error::RenderError;
pub use graph::AttachmentUse;
pub use lights::MAX_LIGHTS;
pub use pick::{Hit, MAX_PICKS, PendingPick};
pub use renderer::{Encoded, Renderer, Stats};
pub use settings::{AntiAliasing, Draws, Glass, Look, Occlusion, Settings, Sun, ToneMap};

/// The names that the built-in passes are timed under, for a trace's columns.
pub const PASS_NAMES: [&str; 14] = [
    "cull",
    "shadows",
    "forward",
    "depth_pyramid",
    "transparency",
    "taa",
    "look",
    "depth",
    "load",
    "behind_glass",
    "clusters",
    "ambient_occlusion",
    "grid",
    "bloom",
];
