//! `look`: fills the target from the frame's own picture, scaled up, with the foveated inset laid over and any glow added.

use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, Work};
use crate::layouts::{COLOR, FILTER};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, Flags};

static LOOK: Recipe = Recipe::Render(|compiler, key| {
    let inputs = &[COLOR, FILTER, COLOR][..2 + usize::from(key.flags.contains(Flags::BLOOM))];
    full_screen::compile(compiler, key, source!("compose.wgsl"), inputs)
});

pub fn add(graph: &mut Graph, route: &Route, picture: Resource, glow: Option<Resource>, target: Resource) {
    let flags = Flags::FOVEATED.when(route.regions.is_foveated()) | Flags::BLOOM.when(glow.is_some());
    let key = Key::new(&LOOK, flags, Attachments::single(route.setup.target.format));
    let colors = vec![Slot::new(target, Start::Overwritten)];
    let node = Node {
        name: "look",
        reads: [picture].into_iter().chain(glow).collect(),
        colors,
        pipelines: vec![key],
        ..Node::default()
    };
    let work = Work::draw(move |frame, pass, eye| {
        let mut inputs = vec![frame.bound.binding(picture, eye), frame.context.layouts().bilinear()];
        inputs.extend(glow.map(|glow| frame.bound.binding(glow, eye)));
        frame.set_full_screen(pass, key, &inputs);
        frame.fill(pass, frame.viewport(), eye);
    });
    graph.add(node, work);
}
