//! `motion`: the motion vectors and depth from which a compositor synthesises frames (application space warp).
//!
//! It draws the opaque meshes once more, unshaded and at the compositor's small size. TAA's vectors would not do: they
//! have no depth, and would have to leave a tiled GPU at full size.

use steadyframe_gpu::MotionTarget;

use super::{Route, set_rect};
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::pipelines::Key;
use crate::variant::{DEPTH_FORMAT, Flags};

/// Imports the vectors and then their depth, if the frame's target has them.
pub fn add(graph: &mut Graph, route: &Route, lists: Option<Resource>) {
    let Some(size @ [width, height]) = route.motion_size else { return };
    let [vectors, depth] = [("target motion", MotionTarget::FORMAT), ("target motion depth", DEPTH_FORMAT)]
        .map(|(name, format)| graph.import(TextureSpec::new(name, size, route.setup.target.eyes, format)));
    // Until the pipelines are ready, the compositor hears that nothing moves.
    let lists = lists.filter(|_| route.setup.style.shading.contains(Flags::SYNTHESIS));
    let node = Node {
        name: "motion",
        reads: Vec::from_iter(lists),
        colors: vec![Slot::new(vectors, Start::EMPTY)],
        depth: Some(Slot::new(depth, Start::EMPTY)),
        ..Node::default()
    };
    let work = Work::draw(move |frame, pass, eye| {
        if lists.is_some() {
            set_rect(pass, [0, 0, width, height]);
            frame.set_view(pass, eye);
            // The first list has all that the eyes see.
            frame.draw_depths(pass, 0, Key::motion);
        }
    });
    graph.add(node, work);
}
