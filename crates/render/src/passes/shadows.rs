//! `shadows`: the sun's cascaded shadow maps, which both eyes share.

use super::{Recorder, Route};
use crate::batches::CASCADE_LISTS;
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::lighting::SHADOW_SIDE;
use crate::pipelines::{Key, SHADOW_FORMAT};
use crate::setup::Setup;
use crate::uniforms::CASCADE_VIEWS;
use crate::variant::Flags;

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
        frame.set_view(pass, CASCADE_VIEWS + cascade);
        frame.draw_depths(pass, CASCADE_LISTS + cascade, Key::shadow);
    });
    graph.add(node, work);
    Some(map)
}

impl Recorder<'_> {
    /// Draws a list's opaque triangles with no shading.
    pub(super) fn draw_depths(&mut self, pass: &mut wgpu::RenderPass<'_>, list: usize, key: fn(Flags) -> Key) {
        let batches = self.batches;
        pass.set_bind_group(3, self.groups.no_morph, &[]);
        let solid = (0..batches.opaque_count()).filter(|&batch| batches.parts[batch].flags.casts_shadow());
        batches.draw(pass, list, solid, false, |pass, flags| self.pipelines.set(pass, key(flags)));
    }
}
