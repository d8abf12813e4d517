//! Users' passes, before and after the scene. Those that draw into it are stages of `forward`.

use crate::graph::{Graph, Node, Resource, Work};
use crate::uniforms::view_offset;
use crate::{Access, PassContext};

/// One of the renderer's added passes that runs in this frame.
#[derive(Clone, Copy, Debug)]
pub struct Added {
    pub index: usize,
    pub name: &'static str,
    pub access: Access,
}

/// The scene's textures, with one sample a pixel.
#[derive(Clone, Copy)]
pub struct Readable {
    pub color: Option<Resource>,
    pub depth: Option<Resource>,
    pub motion: Option<Resource>,
}

pub fn before_scene(graph: &mut Graph, added: &[Added]) {
    for &Added { index, name, .. } in added.iter().filter(|added| added.access.contains(Access::Offscreen)) {
        let results = graph.external();
        let node = Node { name, writes: vec![graph.keep(results)], ..Node::default() };
        let work =
            Work::encode(move |frame, encoder, timed| frame.added[index].offscreen(frame.context, encoder, timed));
        graph.add(node, work);
    }
    for &Added { index, name, .. } in added.iter().filter(|added| added.access.contains(Access::Compute)) {
        let results = graph.external();
        let node = Node { name, writes: vec![graph.keep(results)], ..Node::default() };
        let work = Work::encode(move |frame, encoder, timed| {
            let name = frame.added[index].compute_name();
            let (label, timestamp_writes) = (Some(name), timed.compute_pass(name));
            let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
            pass.set_bind_group(0, frame.groups.camera, &view_offset(0));
            frame.added[index].compute(&mut pass);
        });
        graph.add(node, work);
    }
}

pub fn effects(graph: &mut Graph, added: &[Added], scene: Readable, target: Resource) {
    for &Added { index, name, access } in added.iter().filter(|added| added.access.contains(Access::Target)) {
        let named = Readable {
            color: scene.color.filter(|_| access.contains(Access::ReadColor)),
            depth: scene.depth.filter(|_| access.contains(Access::ReadDepth)),
            motion: scene.motion.filter(|_| access.contains(Access::ReadMotion)),
        };
        let reads = [named.color, named.depth, named.motion].into_iter().flatten().collect();
        let work = Work::encode(move |frame, encoder, timed| {
            let context = PassContext { readable: Some((frame.bound, named)), ..*frame.context };
            frame.added[index].encode(&context, encoder, timed);
        });
        graph.add(Node { name, reads, writes: vec![target], ..Node::default() }, work);
    }
}
