//! `taa`: temporal anti-aliasing. It blends each eye's jittered picture into that eye's history.

use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::layouts::{COLOR, FILTER};
use crate::pipelines::{Key, Recipe, source};
use crate::setup::Setup;
use crate::uniforms::INSET_VIEWS;
use crate::variant::{Attachments, Flags};

static TAA: Recipe = Recipe::Render(|compiler, key| {
    full_screen::compile(compiler, key, source!("taa.wgsl"), &[COLOR, FILTER, COLOR, COLOR])
});

/// Frames write the two histories in turn.
pub fn history_spec(setup: &Setup, which: usize) -> TextureSpec {
    setup.scene_texture(["even history", "odd history"][which], setup.style.attachments.format)
}

/// Gives the new history. If the picture fits the target, that is written too.
pub fn add(graph: &mut Graph, route: &Route, picture: Resource, motion: Resource, target: Resource) -> Resource {
    let [history, past] =
        [route.history, 1 - route.history].map(|which| graph.texture(history_spec(&route.setup, which)));
    let key = Key::new(
        &TAA,
        Flags::TO_TARGET.when(route.fits_target),
        Attachments::single(route.setup.style.attachments.format),
    );
    let outputs = [history].into_iter().chain(route.fits_target.then_some(target));
    let node = Node {
        name: "taa",
        reads: vec![picture, motion, past],
        colors: outputs.map(|output| Slot::new(output, Start::Overwritten)).collect(),
        pipelines: vec![key],
        ..Node::default()
    };
    let work = Work::draw(move |frame, pass, eye| {
        let [picture, motion, past] = [picture, motion, past].map(|input| frame.bound.binding(input, eye));
        frame.set_full_screen(pass, key, &[picture, frame.context.layouts().bilinear(), motion, past]);
        for region in 0..frame.route.regions.count() {
            frame.fill(pass, frame.route.regions.rect(region), region * INSET_VIEWS + eye);
        }
    });
    graph.add(node, work);
    graph.keep(history)
}
