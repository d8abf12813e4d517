//! Added passes that blend sRGB-encoded values, as Gaussian splats were trained to. They draw through a view of the
//! scene's colour that is not sRGB.
//!
//! A tiled GPU draws the whole scene through such a view, in its one pass, and every shader encodes what it writes.
//! Other GPUs pay for each sample that they blend, so there these passes draw on the resolved picture:
//!
//! 1. What is opaque is resolved, and its depth is copied to one sample a pixel.
//! 2. The passes draw.
//! 3. If anything is drawn after them, colour and depth are copied back into the samples.
//!
//! A frame with no other geometry uses no samples at all.

use glam::Vec4;
use wgpu::CompareFunction;

use super::forward::{Canvas, Drawn, Stage};
use super::{Added, Route, depth, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, Work};
use crate::layouts::{COLOR, depth_texture};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, Flags};
use crate::{Access, make};

static FARTHEST_SAMPLE: Recipe = Recipe::Render(|compiler, key| {
    full_screen::compile(compiler, key, source!("farthest_sample.wgsl"), &[depth_texture(true)])
});
static RESTORE: Recipe = Recipe::Render(|compiler, Key { flags, attachments, .. }| {
    let module = compiler.module(source!("restore.wgsl"), flags)?;
    let inputs =
        make::layout(&compiler.device, "restore", wgpu::ShaderStages::FRAGMENT, &[COLOR, depth_texture(false)]);
    let layout = compiler.layout("restore", &[Some(&compiler.layouts.camera), Some(&inputs)])?;
    let targets = [Some(attachments.format.into())];
    let mut pipeline = make::pipeline("restore", &layout, &module);
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    pipeline.depth_stencil = Some(make::depth_test(attachments.depth_format, CompareFunction::Always, true));
    pipeline.multisample.count = attachments.samples;
    compiler.render_pipeline(pipeline)
});

/// The route of a frame whose only geometry is in encoded passes. It is drawn encoded, with one sample a pixel.
pub fn without_samples(mut route: Route, added: &[Added]) -> Route {
    let accesses = added.iter().fold(Access::empty(), |all, added| all | added.access);
    let has_others = route.has_parts || accesses.intersects(Access::Scene | Access::Transparent);
    if accesses.contains(Access::Encoded) && !has_others {
        route.setup.style.attachments = route.setup.style.attachments.for_encoded();
    }
    route
}

/// Whether the scene can end in the target, which cannot be sampled and may have only an sRGB view.
pub fn can_end_in_target(split: Option<Split>, route: &Route) -> bool {
    let is_encoded = split.is_some() || route.setup.style.attachments.is_encoded;
    !split.is_some_and(|split| split.restores) && (route.target_has_plain_view || !is_encoded)
}

/// A linear colour as it is stored.
pub fn color(linear: Vec4) -> Vec4 {
    let encode = |value: f32| if value <= 0.003_130_8 { 12.92 * value } else { 1.055 * value.powf(1.0 / 2.4) - 0.055 };
    linear.truncate().map(encode).extend(linear.w)
}

/// How the scene's drawing is split around its encoded passes, on a GPU that is not tiled.
#[derive(Clone, Copy)]
pub struct Split {
    /// The picture has to go back into the samples.
    restores: bool,
}

impl Split {
    pub fn of(route: &Route, stages: &[Stage]) -> Option<Self> {
        let last = stages.iter().rposition(|stage| stage.is_encoded()).filter(|_| !route.setup.is_tiled)?;
        Some(Self { restores: last + 1 < stages.len() && route.setup.style.attachments.samples > 1 })
    }

    /// Adds the passes of `stages`, after those that `canvas` has. `target_depth` is the host's, if they may draw on it.
    pub fn add(
        self,
        graph: &mut Graph,
        canvas: &Canvas<'_>,
        stages: &[Stage],
        target_depth: Option<Resource>,
        drawn: &mut Drawn,
    ) {
        let route = canvas.route;
        let Attachments { format, depth_format, samples, .. } = route.setup.style.attachments;
        let depth = match target_depth.filter(|_| !self.restores) {
            _ if samples == 1 => canvas.depth,
            Some(target_depth) => target_depth,
            None => graph.texture(route.setup.scene_texture("depth", depth_format)),
        };
        if samples > 1 {
            let key = Key::new(&FARTHEST_SAMPLE, Flags::empty(), Attachments::single(depth_format));
            let name = stages[0].name();
            let pipelines = vec![key, depth::export_key(route, 1)];
            let node = Node { name, depth: Some(Slot::new(depth, Start::Overwritten)), pipelines, ..Node::default() };
            copy(graph, node, key, vec![canvas.depth]);
        }
        let mut resolved = Canvas {
            colors: canvas.colors.iter().map(|&(_, resolved)| (None, resolved)).collect(),
            depth,
            is_encoded: format.is_srgb(),
            ..*canvas
        };
        stages.iter().for_each(|&stage| resolved.add_pass(graph, &[], vec![stage]));
        match canvas.colors[0] {
            (Some(color_samples), color) if self.restores => {
                let key = Key::new(
                    &RESTORE,
                    Flags::empty(),
                    Attachments { samples, depth_format, ..Attachments::single(format) },
                );
                let node = Node {
                    name: stages[0].name(),
                    colors: vec![Slot::new(color_samples, Start::Overwritten)],
                    depth: Some(Slot::new(canvas.depth, Start::Overwritten)),
                    pipelines: vec![key],
                    ..Node::default()
                };
                copy(graph, node, key, vec![color, depth]);
            }
            _ => (drawn.depth, drawn.depth_samples) = (depth, 1),
        }
    }
}

/// A pass that fills each region from the same pixels of `sources`.
fn copy(graph: &mut Graph, node: Node, key: Key, sources: Vec<Resource>) {
    let node = Node { reads: sources.clone(), ..node };
    let work = Work::draw(move |frame, pass, eye| {
        let inputs: Vec<_> = sources.iter().map(|&source| frame.bound.binding(source, eye)).collect();
        frame.set_full_screen(pass, key, &inputs);
        for region in 0..frame.route.regions.count() {
            frame.fill(pass, frame.route.regions.rect(region), eye);
        }
    });
    graph.add(node, work);
}
