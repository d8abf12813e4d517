//! `depth_pyramid`: the hierarchical depth (Hi-Z) that the occlusion cull tests against.

use super::Route;
use crate::graph::{Graph, Node, Resource, Work};
use crate::layouts::{WRITTEN_BUFFER, depth_texture};
use crate::make;
use crate::pipelines::{Key, Recipe, source};
use crate::regions::Layout;
use crate::variant::Flags;

/// The pixels on a side of a tile, as in `shaders/pyramid.wgsl`.
const TILE: u32 = 64;
/// A tile's 8 by 8 cells, and the tile itself.
const VALUES_PER_TILE: u32 = 65;
/// In floats: the largest alignment that a storage binding may need.
const ALIGNMENT: u32 = 64;

static REDUCE: Recipe = Recipe::Compute(|compiler, key| {
    let inputs = [depth_texture(key.flags.contains(Flags::MULTISAMPLED)), WRITTEN_BUFFER];
    let inputs = make::layout(&compiler.device, "pyramid", wgpu::ShaderStages::COMPUTE, &inputs);
    compiler.compute_pipeline(source!("pyramid.wgsl"), key.flags, "reduce", &[Some(&inputs)])
});

/// Its shape.
pub struct Pyramid {
    pub tiles: [u32; 2],
    /// The floats from one eye's pyramid to the other's.
    pub stride: u32,
}

impl Pyramid {
    pub fn of(layout: Layout) -> Self {
        let tiles = layout.extent().map(|side| side.div_ceil(TILE));
        Self { tiles, stride: (tiles[0] * tiles[1] * VALUES_PER_TILE).next_multiple_of(ALIGNMENT) }
    }
}

/// Gives the buffer that holds each eye's pyramid.
pub fn add(graph: &mut Graph, route: &Route, depth: Resource) -> Resource {
    let Pyramid { tiles, stride } = Pyramid::of(route.setup.layout);
    let (bytes, eyes) = (u64::from(stride) * 4, route.setup.target.eyes);
    let pyramid = graph.buffer("depth pyramid", bytes * u64::from(eyes));
    let key = Key::plain(&REDUCE, Flags::MULTISAMPLED.when(route.setup.style.attachments.samples > 1));
    let name = "depth_pyramid";
    let node = Node { name, reads: vec![depth], writes: vec![pyramid], pipelines: vec![key], ..Node::default() };
    let work = Work::encode(move |frame, encoder, timed| {
        let Some(layout) = frame.pipelines.layout(key, 0) else { return };
        let (label, timestamp_writes) = (Some(name), timed.compute_pass(name));
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
        frame.pipelines.set_compute(&mut pass, key);
        for eye in 0..eyes as usize {
            let output = make::part_of(frame.bound.buffer(pyramid), eye as u64 * bytes, bytes);
            let group = make::group(frame.context.gpu.device(), &layout, [frame.bound.binding(depth, eye), output]);
            pass.set_bind_group(0, &group, &[]);
            pass.dispatch_workgroups(tiles[0], tiles[1], 1);
        }
    });
    graph.add(node, work);
    pyramid
}
