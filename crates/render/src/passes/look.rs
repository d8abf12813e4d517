//! `look`: fills the target from the frame's own picture, scaled up and with the foveated inset laid over.

use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, Work};
use crate::layouts::{COLOR, FILTER};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, Flags};

static LOOK: Recipe =
    Recipe::Render(|compiler, key| full_screen::compile(compiler, key, source!("compose.wgsl"), &[COLOR, FILTER]));

pub fn add(graph: &mut Graph, route: &Route, picture: Resource, target: Resource) {
    let flags = Flags::FOVEATED.when(route.regions.is_foveated());
    let key = Key::new(&LOOK, flags, Attachments::single(route.setup.target.format));
    let colors = vec![Slot::new(target, Start::Overwritten)];
    let node = Node { name: "look", reads: vec![picture], colors, pipelines: vec![key], ..Node::default() };
    let work = Work::draw(move |frame, pass, eye| {
        frame.set_full_screen(pass, key, &[frame.bound.binding(picture, eye), frame.context.layouts().bilinear()]);
        frame.fill(pass, frame.viewport(), eye);
    });
    graph.add(node, work);
}
