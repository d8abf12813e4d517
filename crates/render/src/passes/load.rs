//! `load`: idle arithmetic on every pixel, to try the pacer with.

use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, Work};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, Flags};

static LOAD: Recipe = Recipe::Render(|compiler, key| full_screen::compile(compiler, key, source!("load.wgsl"), &[]));

pub fn add(graph: &mut Graph, route: &Route, target: Resource) {
    if !route.setup.has_load {
        return;
    }
    let key = Key::new(&LOAD, Flags::empty(), Attachments::single(route.setup.target.format));
    let node =
        Node { name: "load", colors: vec![Slot::new(target, Start::Kept)], pipelines: vec![key], ..Node::default() };
    let work = Work::draw(move |frame, pass, eye| {
        // Like a real load, it falls with the share of pixels.
        let [width, height] = [0, 1].map(|axis| frame.route.regions.picture[axis].min(frame.context.viewport[axis]));
        frame.set_full_screen(pass, key, &[]);
        frame.fill(pass, [0, 0, width, height], eye);
    });
    graph.add(node, work);
}
