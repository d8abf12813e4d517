//! `depth`: the scene's depth for the compositor, and for added passes. wgpu cannot resolve depth, so shaders do.

use super::forward::Drawn;
use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, Work};
use crate::layouts::{COLOR, depth_texture};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, DEPTH_FORMAT, Flags};

static EXPORT: Recipe = Recipe::Render(|compiler, key| {
    let is_color = key.flags.contains(Flags::DEPTH_AS_COLOR);
    let input = if is_color { COLOR } else { depth_texture(key.flags.contains(Flags::MULTISAMPLED)) };
    full_screen::compile(compiler, key, source!("compose.wgsl"), &[input])
});
static FIRST_SAMPLE: Recipe = Recipe::Render(|compiler, key| {
    full_screen::compile(compiler, key, source!("first_sample.wgsl"), &[depth_texture(true)])
});

/// Fills the target's depth from the scene's depth, or its resolved copy as a colour.
pub fn export(graph: &mut Graph, route: &Route, scene: &Drawn, target_depth: Resource) {
    let (key, source) = (export_key(route, scene.depth_samples), scene.depth_color.unwrap_or(scene.depth));
    let work = Work::draw(move |frame, pass, eye| {
        frame.set_full_screen(pass, key, &[frame.bound.binding(source, eye)]);
        frame.fill(pass, frame.viewport(), eye);
    });
    graph.add(node(key, source, target_depth), work);
}

pub fn export_key(route: &Route, samples: u32) -> Key {
    let is_color = route.setup.style.attachments.depth_as_color;
    let kind = if is_color { Flags::DEPTH_AS_COLOR } else { Flags::MULTISAMPLED.when(samples > 1) };
    let flags = Flags::DEPTH | Flags::FOVEATED.when(route.regions.is_foveated()) | kind;
    Key::new(&EXPORT, flags, Attachments::single(DEPTH_FORMAT))
}

/// The scene's depth with one sample a pixel.
pub fn single_sampled(graph: &mut Graph, route: &Route, scene: &Drawn) -> Resource {
    let depth = scene.depth;
    if scene.depth_samples == 1 {
        return depth;
    }
    let copy = graph.texture(route.setup.scene_texture("depth", DEPTH_FORMAT));
    let key = Key::new(&FIRST_SAMPLE, Flags::empty(), Attachments::single(DEPTH_FORMAT));
    let work = Work::draw(move |frame, pass, eye| {
        frame.set_full_screen(pass, key, &[frame.bound.binding(depth, eye)]);
        for region in 0..frame.route.regions.count() {
            frame.fill(pass, frame.route.regions.rect(region), eye);
        }
    });
    graph.add(node(key, depth, copy), work);
    copy
}

fn node(key: Key, from: Resource, to: Resource) -> Node {
    let depth = Some(Slot::new(to, Start::Overwritten));
    Node { name: "depth", reads: vec![from], depth, pipelines: vec![key], ..Node::default() }
}
