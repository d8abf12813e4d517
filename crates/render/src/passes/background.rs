//! What takes the place of clears on a GPU that is not tiled, where a clear may cost as much as drawing every sample.
//!
//! The background is drawn last, on the far plane, so only uncovered samples are written.

use wgpu::CompareFunction;

use super::{Recorder, Route};
use crate::make;
use crate::pipelines::{Compiler, Key, Recipe, source};
use crate::variant::{Flags, Writes};

/// Below this share of the textures, a draw clears the regions' depth alone. A pass's own clear covers all of an
/// attachment, so on a GPU without fast clears it would leave fewer pixels little to save. Closer to 1, a GPU that has
/// them gives them up for nothing.
const CLEARS_BY_DRAWING: f32 = 0.85;

static FILL: Recipe = Recipe::Render(|compiler, key| compile(compiler, key, false));
static CLEAR_DEPTH: Recipe = Recipe::Render(|compiler, key| compile(compiler, key, true));

fn compile(compiler: &mut Compiler, key: Key, is_depth: bool) -> Result<wgpu::RenderPipeline, String> {
    let Key { flags, attachments, .. } = key;
    let module = compiler.module(source!("background.wgsl"), flags | Flags::ENCODES_ITSELF)?;
    let layout = compiler.layout("background", &[Some(&compiler.layouts.camera)])?;
    let targets = attachments.targets(false, Writes { color: !is_depth, motion: !is_depth, depth: false });
    let mut pipeline = make::pipeline("background", &layout, &module);
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    attachments.fit(&mut pipeline, is_depth);
    let compare = if is_depth { CompareFunction::Always } else { CompareFunction::GreaterEqual };
    pipeline.depth_stencil = Some(make::depth_test(attachments.depth_format, compare, is_depth));
    compiler.render_pipeline(pipeline)
}

pub fn keys(route: &Route) -> impl Iterator<Item = Key> {
    [&FILL, &CLEAR_DEPTH].into_iter().filter(|_| !route.setup.is_tiled).map(|recipe| key(route, recipe))
}

pub fn clears_depth_by_drawing(route: &Route) -> bool {
    !route.setup.is_tiled && route.regions.share() < CLEARS_BY_DRAWING
}

/// Before a region's first draw.
pub fn clear_depth(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    if clears_depth_by_drawing(&frame.route) {
        draw(frame, pass, &CLEAR_DEPTH);
    }
}

/// After a region's last opaque draw. A sky takes its place.
pub fn fill(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    let has_sky = frame.route.has_sky && frame.lighting.skies().is_some();
    if !frame.route.setup.is_tiled && !has_sky {
        draw(frame, pass, &FILL);
    }
}

fn key(route: &Route, recipe: &'static Recipe) -> Key {
    Key::new(recipe, Flags::empty(), route.setup.style.attachments)
}

fn draw(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>, recipe: &'static Recipe) {
    frame.pipelines.set(pass, key(&frame.route, recipe));
    let instance = u32::from(frame.route.shares_depth());
    pass.draw(0..3, instance..instance + 1);
}
