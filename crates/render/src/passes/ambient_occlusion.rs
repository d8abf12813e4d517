//! `ambient_occlusion`: ground-truth ambient occlusion (GTAO) from a depth prepass, at half the resolution each way.
//!
//! It runs before `forward`, which multiplies only the environment's light by it. So the scene stays one pass on a tiled
//! GPU, and nothing is written at full size. It covers an eye's whole view, so the foveated inset leaves no seam.

use wgpu::TextureFormat;

use super::{Route, full_screen, set_rect};
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::layouts::{COLOR, FILTER, depth_texture};
use crate::pipelines::{Key, Recipe, source};
use crate::setup::Setup;
use crate::variant::{Attachments, DEPTH_FORMAT, Flags};

const NAME: &str = "ambient_occlusion";
/// The share of light that is left, and the depth in metres.
const FORMAT: TextureFormat = TextureFormat::Rg16Float;

static STEP: Recipe = Recipe::Render(|compiler, key| {
    let input = if key.flags.contains(Flags::FIRST_STEP) { depth_texture(false) } else { COLOR };
    full_screen::compile(compiler, key, source!("ambient_occlusion.wgsl"), &[input, FILTER])
});

/// For an eye's picture of this size.
pub fn size(picture: [u32; 2]) -> [u32; 2] {
    picture.map(|side| side.div_ceil(2))
}

pub fn result_spec(setup: &Setup) -> TextureSpec {
    TextureSpec::new("ambient occlusion", size(setup.target.size), setup.target.eyes, FORMAT)
}

/// Gives the result, if the frame has one.
pub fn add(graph: &mut Graph, route: &Route, lists: Option<Resource>) -> Option<Resource> {
    let lists = lists.filter(|_| route.setup.style.shading.contains(Flags::AMBIENT_OCCLUSION))?;
    let (spec, [width, height]) = (result_spec(&route.setup), size(route.regions.picture));
    let rect = [0, 0, width, height];

    let depth = graph.texture(TextureSpec { name: "prepass depth", format: DEPTH_FORMAT, ..spec });
    let node = Node { name: NAME, reads: vec![lists], depth: Some(Slot::new(depth, Start::EMPTY)), ..Node::default() };
    let work = Work::draw(move |frame, pass, eye| {
        set_rect(pass, rect);
        frame.set_view(pass, eye);
        // The first list has all that the eyes see.
        frame.draw_depths(pass, 0, Key::prepass);
    });
    graph.add(node, work);

    let steps = [(Flags::FIRST_STEP, TextureSpec { name: "noisy ambient occlusion", ..spec }), (Flags::empty(), spec)];
    Some(steps.into_iter().fold(depth, |source, (flags, spec)| {
        let (key, result) = (Key::new(&STEP, flags, Attachments::single(FORMAT)), graph.texture(spec));
        let colors = vec![Slot::new(result, Start::Overwritten)];
        let work = Work::draw(move |frame, pass, eye| {
            frame.set_full_screen(pass, key, &[frame.bound.binding(source, eye), frame.context.layouts().bilinear()]);
            frame.fill(pass, rect, eye);
        });
        graph.add(Node { name: NAME, reads: vec![source], colors, pipelines: vec![key], ..Node::default() }, work);
        result
    }))
}
