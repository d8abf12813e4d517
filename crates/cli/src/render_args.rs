//! The flags that `view` and `bench` share, and the parts of their summaries that come from the renderer.

use std::io::Write;
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use image::ImageEncoder;
use image::codecs::png::PngEncoder;
use serde::ser::{Serialize, Serializer};
use steadyframe_core::{PassTimes, Span};
use steadyframe_gpu::Picture;
use steadyframe_render::{AntiAliasing, Draws, Glass, Occlusion, Renderer, Settings, Sky};
use steadyframe_scene::limits::MAX_TEXTURE_SIDE;
use steadyframe_scene::{Environment, EnvironmentLight, Scene};
use steadyframe_trace::{OutputFile, OutputKind};

use crate::failure::Failure;
use crate::files::Files;
use crate::pacer_args::number_within;

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Rendering")]
pub struct RenderArgs {
    /// The size of an eye in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    pub size: Option<[u32; 2]>,
    /// The anti-aliasing method [default: msaa]
    #[arg(long, value_enum)]
    aa: Option<Aa>,
    /// MSAA samples per pixel; the GPU's highest count up to this is used [default: 4]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(2..=16))]
    samples: Option<u32>,
    /// The intensity of the sun, which casts shadows; 3 is about as bright as the built-in environment [default: 0]
    #[arg(long, value_name = "INTENSITY", value_parser = parse_intensity, allow_negative_numbers = true)]
    sun: Option<f32>,
    /// The sun's shadow cascades [default: 1]
    #[arg(long, value_name = "1|2", value_parser = clap::value_parser!(u32).range(1..=2))]
    cascades: Option<u32>,
    /// Fixed foveation: half the width and height beyond 20° of each eye's axis [default: off]
    #[arg(long, value_enum)]
    foveation: Option<Switch>,
    /// Occlusion culling: skip objects that others hide [default: auto]
    #[arg(long, value_enum)]
    occlusion: Option<Cull>,
    /// Draw small meshes with fewer triangles, or all in full [default: auto, but full in bench's built-in scenes]
    #[arg(long, value_enum)]
    detail: Option<Detail>,
    /// The kind of draw call; auto takes direct ones where indirect ones fail [default: auto]
    #[arg(long, value_enum)]
    draws: Option<DrawKind>,
    /// Whether thick or rough glass refracts and blurs; auto blends it on a tiled GPU [default: auto]
    #[arg(long, value_enum)]
    glass: Option<GlassKind>,
    /// Draw both eyes in one pass where the driver can [default: on]
    #[arg(long, value_enum)]
    multiview: Option<Switch>,
    /// Arrange the passes for a tiled GPU, as a standalone headset has [default: as the driver says]
    #[arg(long, value_enum)]
    tiled: Option<Switch>,
    /// Light the scene with this equirectangular Radiance or OpenEXR picture
    #[arg(long, value_name = "FILE.hdr")]
    pub env: Option<PathBuf>,
    /// Show the environment behind the scene [default: on, but off in bench]
    #[arg(long, value_enum)]
    sky: Option<Switch>,
    /// Blur the sky, from 0 to 1 [default: 0]
    #[arg(long, value_name = "SHARE", value_parser = |text: &str| number_within(text, 0.0, 1.0))]
    sky_blur: Option<f32>,
    /// Draw a ground grid under the model [default: off]
    #[arg(long, value_enum)]
    grid: Option<Switch>,
    /// Catch the sun's shadows on an invisible floor under the model [default: off]
    #[arg(long, value_enum)]
    shadow_floor: Option<Switch>,
    /// Draw an HDR picture, with a glow around what is too bright to show [default: off]
    #[arg(long, value_enum)]
    bloom: Option<Switch>,
    /// Darken the environment's light in creases [default: off]
    #[arg(long, value_enum)]
    ambient_occlusion: Option<Switch>,
    /// Save the last frame, with the eyes side by side
    #[arg(long, value_name = "FILE.png", value_parser = parse_screenshot)]
    pub screenshot: Option<PathBuf>,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Aa {
    Off,
    Msaa,
    Taa,
    #[value(name = "msaa+taa")]
    MsaaTaa,
}

#[derive(Clone, Copy, Debug, PartialEq, ValueEnum)]
pub enum Switch {
    On,
    Off,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Cull {
    Auto,
    On,
    Off,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Detail {
    Auto,
    Full,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum DrawKind {
    Auto,
    Indirect,
    Direct,
}

#[derive(Clone, Copy, Debug, ValueEnum)]
enum GlassKind {
    Auto,
    Blended,
    Refracted,
}

impl RenderArgs {
    /// `base`, but for what the flags say.
    pub fn over(&self, mut base: Settings) -> Settings {
        base.anti_aliasing = self.aa.map_or(base.anti_aliasing, |aa| match aa {
            Aa::Off => AntiAliasing::Off,
            Aa::Msaa => AntiAliasing::Msaa,
            Aa::Taa => AntiAliasing::Taa,
            Aa::MsaaTaa => AntiAliasing::MsaaTaa,
        });
        base.occlusion = self.occlusion.map_or(base.occlusion, |cull| match cull {
            Cull::Auto => Occlusion::Auto,
            Cull::On => Occlusion::On,
            Cull::Off => Occlusion::Off,
        });
        base.detail_error = self.detail.map_or(base.detail_error, |detail| match detail {
            Detail::Auto => Settings::default().detail_error,
            Detail::Full => 0.0,
        });
        base.draws = self.draws.map_or(base.draws, |draws| match draws {
            DrawKind::Auto => Draws::Auto,
            DrawKind::Indirect => Draws::Indirect,
            DrawKind::Direct => Draws::Direct,
        });
        base.glass = self.glass.map_or(base.glass, |glass| match glass {
            GlassKind::Auto => Glass::Auto,
            GlassKind::Blended => Glass::Blended,
            GlassKind::Refracted => Glass::Refracted,
        });
        base.msaa_samples = self.samples.unwrap_or(base.msaa_samples);
        base.sun.intensity = self.sun.unwrap_or(base.sun.intensity);
        base.sun.cascades = self.cascades.unwrap_or(base.sun.cascades);
        base.foveation = self.foveation.map_or(base.foveation, |switch| switch == Switch::On);
        base.multiview = self.multiview.map_or(base.multiview, |switch| switch == Switch::On);
        base.tiled = self.tiled.map(|switch| switch == Switch::On).or(base.tiled);
        base.sky = switched(self.sky, base.sky).map(|sky| Sky { blur: self.sky_blur.unwrap_or(sky.blur), ..sky });
        (base.grid, base.shadow_floor) =
            (switched(self.grid, base.grid), switched(self.shadow_floor, base.shadow_floor));
        base.bloom = switched(self.bloom, base.bloom);
        base.ambient_occlusion = switched(self.ambient_occlusion, base.ambient_occlusion);
        base
    }

    /// The files that these flags name, for the command to add its own to.
    pub fn files(&self) -> Files<'_> {
        Files::default().reads(&self.env).writes(OutputKind::Png, &self.screenshot)
    }

    pub fn apply_environment(&self, scene: &mut Scene) -> Result<(), Failure> {
        if let Some(path) = &self.env {
            scene.environment = EnvironmentLight::new(Environment::load(path)?);
        }
        Ok(())
    }
}

/// An optional feature after its flag.
fn switched<T: Default>(flag: Option<Switch>, base: Option<T>) -> Option<T> {
    flag.map_or(base.is_some(), |switch| switch == Switch::On).then(|| base.unwrap_or_default())
}

/// Moves the grid and the shadow floor to a height.
pub fn place_ground(settings: &mut Settings, height: f32) {
    settings.grid.iter_mut().for_each(|grid| grid.height = height);
    settings.shadow_floor.iter_mut().for_each(|floor| floor.height = height);
}

pub fn save_picture(picture: &Picture, path: &Path) -> anyhow::Result<()> {
    // Encoded apart, since the encoder writes its last chunk in a drop, which reports no failure.
    let mut png = Vec::new();
    PngEncoder::new(&mut png).write_image(
        &picture.rgba,
        picture.width,
        picture.height,
        image::ExtendedColorType::Rgba8,
    )?;
    Ok(OutputFile::write(path, OutputKind::Png, |out| out.write_all(&png))?)
}

fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |text: &str| text.trim().parse().ok().filter(|side| (1..=MAX_TEXTURE_SIDE).contains(side));
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or_else(|| format!("give a width and a height from 1 to {MAX_TEXTURE_SIDE}, such as 2048x1984"))
}

fn parse_intensity(text: &str) -> Result<f32, &'static str> {
    text.parse().ok().filter(|value: &f32| value.is_finite() && *value >= 0.0).ok_or("give a number from 0 up")
}

/// A file under another ending would be taken for another format. A device or a pipe has no ending.
fn parse_screenshot(text: &str) -> Result<PathBuf, &'static str> {
    let path = Path::new(text);
    let is_fit = path.extension().map_or_else(|| path.exists(), |ending| ending.eq_ignore_ascii_case("png"));
    if is_fit { Ok(path.into()) } else { Err("give a name that ends in .png") }
}

/// The summary's `passes`: each one's mean milliseconds over the frames in which it ran.
#[derive(Clone, Debug, Default)]
pub struct PassMeans {
    timed: Vec<(&'static str, Span, u32)>,
    fused: Vec<&'static str>,
}

impl PassMeans {
    pub fn add(&mut self, passes: &PassTimes) {
        for &(name, span) in passes {
            match self.timed.iter_mut().find(|(known, ..)| *known == name) {
                Some((_, sum, count)) => (*sum, *count) = (*sum + span, *count + 1),
                None => self.timed.push((name, span, 1)),
            }
        }
    }

    /// Notes the passes that the last frame drew inside `forward`.
    pub fn add_fused(&mut self, renderer: &Renderer) {
        for name in renderer.fused_passes() {
            if !self.fused.contains(name) {
                self.fused.push(name);
            }
        }
    }

    /// The forward pass tone maps, so `look` has no time of its own unless it has a picture to scale or put together.
    pub fn millis(&self) -> impl Iterator<Item = (&'static str, Option<f64>)> {
        let is_untimed = |fused: &&str| !self.timed.is_empty() && self.timed.iter().all(|(name, ..)| name != fused);
        let fused = self.fused.iter().copied().chain(["look"]).filter(is_untimed);
        let means = self.timed.iter().map(|&(name, sum, count)| (name, Some(sum.as_millis_f64() / f64::from(count))));
        means.chain(fused.map(|name| (name, None)))
    }
}

impl Serialize for PassMeans {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.millis())
    }
}

impl std::fmt::Display for PassMeans {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.millis().try_for_each(|(name, millis)| match millis {
            Some(millis) => writeln!(formatter, "  {name:<18}{millis:>7.2} ms"),
            None => writeln!(formatter, "  {name:<18}  in forward"),
        })
    }
}
