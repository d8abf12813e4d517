//! `shadows`: the sun's cascaded shadow maps, which both eyes share.

use super::Route;
use crate::batches::CASCADE_LISTS;
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::lighting::SHADOW_SIDE;
use crate::pipelines::{Key, SHADOW_FORMAT};
use crate::setup::Setup;
use crate::uniforms::CASCADE_VIEWS;

pub fn map_spec(setup: &Setup) -> TextureSpec {
    TextureSpec::new("shadow map", [SHADOW_SIDE; 2], setup.cascades, SHADOW_FORMAT)
}

/// Gives the map, if the frame has one.
pub fn add(graph: &mut Graph, route: &Route, lists: Option<Resource>) -> Option<Resource> {
    let lists = lists.filter(|_| route.has_shadows)?;
    let map = graph.texture(map_spec(&route.setup));
    let node =
        Node { name: "shadows", reads: vec![lists], depth: Some(Slot::new(map, Start::EMPTY)), ..Node::default() };
    let work = Work::draw(|frame, pass, cascade| {
        let batches = frame.batches;
        frame.set_view(pass, CASCADE_VIEWS + cascade);
        pass.set_bind_group(3, frame.groups.no_morph, &[]);
        let casters = (0..batches.opaque_count()).filter(|&batch| batches.parts[batch].flags.casts_shadow());
        batches.draw(pass, CASCADE_LISTS + cascade, casters, false, |pass, flags| {
            frame.pipelines.set(pass, Key::shadow(flags));
        });
    });
    graph.add(node, work);
    Some(map)
}
