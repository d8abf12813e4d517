//! Draws the scene along a pick's ray, into one pixel.

use super::{Recorder, Route};
use crate::batches::PICK_LIST;
use crate::graph::{Graph, Node, Resource, Work};
use crate::make;
use crate::pipelines::Key;
use crate::uniforms::PICK_VIEW;

pub fn add(graph: &mut Graph, route: &Route, lists: Option<Resource>) {
    if route.picks {
        let answer = graph.external();
        let node =
            Node { name: "pick", reads: Vec::from_iter(lists), writes: vec![graph.keep(answer)], ..Node::default() };
        graph.add(node, Work::encode(|frame, encoder, _| draw(frame, encoder)));
    }
}

fn draw(frame: &mut Recorder<'_>, encoder: &mut wgpu::CommandEncoder) {
    let Recorder { batches, picks, .. } = *frame;
    let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("pick"),
        color_attachments: &[Some(make::color_attachment(&picks.pixel, make::CLEAR))],
        depth_stencil_attachment: Some(make::scratch_depth(&picks.depth)),
        ..Default::default()
    });
    frame.set_view(&mut pass, PICK_VIEW);
    pass.set_bind_group(3, frame.groups.no_morph, &[]);
    batches.draw(&mut pass, PICK_LIST, 0..batches.parts.len(), false, |pass, flags| {
        frame.pipelines.set(pass, Key::pick(flags));
    });
}
