//! `bench`: renders both eyes unpaced, and says what a frame costs.

mod churn;
mod copy;
mod lights;
mod scenes;
mod splats;

use std::collections::VecDeque;
use std::fmt;
use std::path::PathBuf;

use serde::Serialize;
use steadyframe::splats::SplatPass;
use steadyframe_core::{FrameTime, Instant, Permit, Span, system_clock};
use steadyframe_gpu::{Gpu, GpuError, Target, wgpu};
use steadyframe_render::{AttachmentUse, RenderError, Renderer};

use self::scenes::{Named, Stage};
use crate::failure::Failure;
use crate::model_args::{ModelArgs, model_name};
use crate::output::Output;
use crate::render_args::{PassMeans, RenderArgs, Switch, place_ground, save_picture};

/// An eye of a current headset.
const SIZE: [u32; 2] = [2048, 1984];
/// Things move as they would on a 90 Hz display, however fast the frames come.
const STEP: Span = Span::from_nanos(11_111_111);
/// As in a swapchain. Fewer would leave the GPU idle between frames; more would only queue.
const IN_FLIGHT: usize = 3;
/// The first quarter of the frames, and at most this many, are not timed: shaders compile and the GPU's clock rises.
const MOST_WARM_UP: u32 = 60;
/// Frames unless `--frames` says. A software GPU takes a second for each, and has no clock to raise.
const FRAMES: (u32, u32) = (300, 12);

#[derive(clap::Args)]
pub struct Args {
    /// A glTF, GLB or splat file, which stands still and is seen from 30° above [default: the dartboard]
    #[arg(conflicts_with = "scene")]
    model: Option<PathBuf>,
    /// A built-in scene in place of a model, with its own sky and a sun
    #[arg(long, value_enum, conflicts_with_all = ["variant", "camera"])]
    scene: Option<Named>,
    /// The objects of `many`, `occluded` and `churn` [default: 10000], or a crowd of the model, each playing a clip
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    objects: Option<u32>,
    /// Add so many coloured point lights, spread through the scene so that about eight reach each point
    #[arg(long, value_name = "N", default_value_t = 0, value_parser = clap::value_parser!(u32).range(..=100_000))]
    lights: u32,
    /// Show the model from 4 m, as the tour's far phase does
    #[arg(long, conflicts_with_all = ["scene", "objects", "camera"])]
    far: bool,
    /// The share of the splats in view to draw, as the pacer would choose it
    #[arg(long, value_name = "SHARE", default_value_t = 1.0, value_parser = parse_share)]
    splat_budget: f32,
    /// The frames to draw, with the warm-up [default: 300, or 12 on a software GPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    frames: Option<u32>,
    /// The share of the pixels to draw, as the pacer would choose it
    #[arg(long, value_name = "SHARE", default_value_t = 1.0, value_parser = parse_share)]
    pixels: f32,
    /// Add a full-screen copy of both eyes, as the pass `copy`: the floor under any pass that fills the view
    #[arg(long)]
    copy: bool,
    /// Give the compositor depth, as a headset does
    #[arg(long, value_enum, default_value = "off")]
    depth: Switch,
    #[command(flatten)]
    choice: ModelArgs,
    #[command(flatten)]
    render: RenderArgs,
}

#[derive(Serialize)]
struct Summary {
    adapter: String,
    size: [u32; 2],
    eyes: u32,
    samples: u32,
    multiview: bool,
    /// `indirect` or `direct`.
    draws: &'static str,
    frames: u32,
    timed_frames: u32,
    /// From one frame to the next, by the wall clock.
    frame_ms: f64,
    /// `None` on a GPU without timestamps.
    gpu_ms: Option<f64>,
    /// The renderer's share: encode and submit.
    cpu_ms: f64,
    /// That, less the submit, in which a driver can block.
    encode_ms: f64,
    /// The CPU outside the renderer: changing the objects and updating the scene.
    scene_ms: f64,
    /// Megabytes of attachments that a frame loads from memory, stores to it or samples.
    attachment_mb: f64,
    objects: usize,
    lights: usize,
    instances: u32,
    /// Of the instances, in the last frame.
    drawn: u32,
    triangles: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    splats: Option<splats::Summary>,
    passes: PassMeans,
}

#[derive(Default)]
struct Sums {
    scene: Span,
    encode: Span,
    cpu: Span,
    gpu: Span,
    reports: u32,
    attachment_bytes: u64,
    passes: PassMeans,
}

pub fn run(args: Args, output: &Output) -> Result<(), Failure> {
    args.render.files().reads_model(&args.model).check()?;
    let size = args.render.size.unwrap_or(SIZE);
    let aspect = size[0] as f32 / size[1] as f32;
    let (mut stage, mut settings) = match args.scene {
        Some(name) => {
            let settings = args.render.over(name.settings());
            (Stage::named(name, args.objects, aspect, settings.detail_error > 0.0)?, settings)
        }
        None => {
            let (model, splats) = crate::loading::subject(args.model.as_deref(), output)?;
            let name = model_name(args.model.as_deref());
            let mut stage =
                Stage::of_model(args.choice.apply_variant(model, &name)?, splats, args.objects, args.far, aspect)?;
            if let Some(root) = stage.root
                && let Some(camera) = args.choice.find_camera(&stage.scene, root, &name)?
            {
                stage.look_through(camera, aspect);
            }
            (stage, args.render.over(Default::default()))
        }
    };
    args.render.apply_environment(&mut stage.scene)?;
    stage.pose(Span::ZERO);
    let bounds = stage.scene.bounds();
    lights::add(&mut stage.scene, bounds, args.lights);
    place_ground(&mut settings, bounds.center().y - bounds.size().y / 2.0);

    let gpu = Gpu::headless(&Renderer::requirements()).map_err(Failure::host)?;
    let target = Target::offscreen(&gpu, size, stage.views.len() as u32).map_err(render_failure)?;
    let target = if args.depth == Switch::On { target.with_offscreen_depth(&gpu) } else { target };
    let mut renderer = Renderer::new(&gpu, settings);
    if args.copy {
        renderer.add_pass(copy::Copy::new(&gpu, &target).map_err(render_failure)?);
    }
    let splat_pass = SplatPass::default();
    splat_pass.set_budget(args.splat_budget);
    renderer.add_pass(splat_pass.clone());
    let is_software = gpu.is_software();
    let frames = args.frames.unwrap_or(if is_software { FRAMES.1 } else { FRAMES.0 });
    let permit = gpu.permit()?;
    let summary = measure(&mut renderer, &mut stage, &target, frames, args.pixels, &permit).map_err(render_failure)?;
    if let Some(error) = splat_pass.error() {
        return Err(anyhow::anyhow!("cannot draw {}: {error}", model_name(args.model.as_deref())).into());
    }
    let summary = Summary { splats: splats::Summary::of(&splat_pass, &stage, &settings), ..summary };
    if let Some(path) = &args.render.screenshot {
        // Drawing a full frame again would give TAA one more, in which nothing moves.
        let picture = match args.pixels == 1.0 {
            true => target.read(&gpu, &permit).map_err(render_failure)?,
            false => renderer.screenshot(&stage.scene, &permit).map_err(render_failure)?,
        };
        save_picture(&picture, path)?;
    }
    output.summary(&summary, &summary)
}

fn parse_share(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|&share| share > 0.0 && share <= 1.0).ok_or("give a number above 0, and up to 1")
}

fn measure(
    renderer: &mut Renderer,
    stage: &mut Stage,
    target: &Target,
    frames: u32,
    pixels: f32,
    permit: &Permit,
) -> Result<Summary, RenderError> {
    let gpu = renderer.gpu().clone();
    let warm_up = (frames / 4).clamp(1, MOST_WARM_UP).min(frames - 1);
    stage.pose(Span::ZERO);
    renderer.expect_target(target, &stage.views)?;
    renderer.load_all(&stage.scene, permit)?;
    let (mut sums, mut flying, mut start) = (Sums::default(), VecDeque::new(), Instant::ZERO);
    for index in 1..=frames {
        if index == warm_up + 1 {
            gpu.wait_idle()?;
            sums.take_reports(renderer);
            (sums, start) = (Sums::default(), system_clock::now());
        }
        let game_time = STEP * index.into();
        let time = FrameTime { index: index.into(), game_time, delta: STEP, period: STEP, ..Default::default() };
        let begun = system_clock::now();
        stage.pose(game_time);
        let posed = system_clock::now();
        let encoded = renderer.encode(&stage.scene, &time, target, &stage.views, pixels)?;
        sums.encode += system_clock::now() - posed;
        flying.push_back(renderer.submit(encoded, &stage.views, permit)?);
        sums.scene += posed - begun;
        sums.cpu += system_clock::now() - posed;
        sums.attachment_bytes += renderer.attachment_uses().iter().map(AttachmentUse::traffic).sum::<u64>();
        if flying.len() == IN_FLIGHT {
            let oldest = wgpu::PollType::Wait { submission_index: flying.pop_front(), timeout: None };
            gpu.device().poll(oldest).map_err(|error| GpuError::Lost(error.to_string()))?;
        }
        sums.take_reports(renderer);
    }
    gpu.wait_idle()?;
    let wall = system_clock::now() - start;
    sums.take_reports(renderer);

    let (stats, timed_frames) = (renderer.stats(), frames - warm_up);
    let mean = |sum: Span| sum.as_millis_f64() / f64::from(timed_frames);
    Ok(Summary {
        adapter: gpu.name(),
        size: target.size(),
        eyes: target.eyes(),
        samples: stats.samples,
        multiview: stats.multiview,
        draws: if stats.draws_directly { "direct" } else { "indirect" },
        frames,
        timed_frames,
        frame_ms: mean(wall),
        gpu_ms: (sums.reports > 0).then(|| sums.gpu.as_millis_f64() / f64::from(sums.reports)),
        cpu_ms: mean(sums.cpu),
        encode_ms: mean(sums.encode),
        scene_ms: mean(sums.scene),
        attachment_mb: sums.attachment_bytes as f64 / 1e6 / f64::from(timed_frames),
        objects: stage.scene.object_count(),
        lights: stage.scene.lights().len(),
        instances: stats.instances,
        drawn: stats.drawn,
        triangles: stage.scene.instances().iter().map(|instance| instance.mesh.triangle_count()).sum(),
        splats: None,
        passes: sums.passes,
    })
}

impl Sums {
    fn take_reports(&mut self, renderer: &mut Renderer) {
        while let Some(report) = renderer.poll() {
            self.gpu += report.end - report.start;
            self.reports += 1;
            self.passes.add(&report.passes);
            self.passes.add_fused(renderer);
        }
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { adapter, size: [width, height], eyes, timed_frames, instances, drawn, triangles, .. } = self;
        writeln!(formatter, "{adapter}, {eyes} × {width}×{height}, {timed_frames} frames timed")?;
        writeln!(formatter, "{drawn} of {instances} instances drawn; {triangles} triangles in the scene")?;
        self.splats.iter().try_for_each(|splats| writeln!(formatter, "{splats}"))?;
        writeln!(formatter, "{:.1} MB of attachments loaded, stored or sampled in a frame", self.attachment_mb)?;
        let rows = [
            ("frame", self.frame_ms),
            ("CPU, scene", self.scene_ms),
            ("CPU, renderer", self.cpu_ms),
            ("  its encode", self.encode_ms),
        ];
        for (name, millis) in rows.into_iter().chain(self.gpu_ms.map(|millis| ("GPU", millis))) {
            writeln!(formatter, "{name:<20}{millis:>7.2} ms")?;
        }
        self.passes.fmt(formatter)
    }
}

/// For `map_err`: what is too large is the user's input, and the rest is the GPU's fault.
fn render_failure(error: impl Into<RenderError>) -> Failure {
    match error.into() {
        error @ (RenderError::TooLarge { .. } | RenderError::Gpu(GpuError::TargetSize { .. })) => error.into(),
        error => Failure::host(error),
    }
}
