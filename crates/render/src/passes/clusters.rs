//! `clusters`: clustered shading. Marks the punctual lights that reach each cell of the latched view.

use wgpu::ShaderStages;

use super::Route;
use crate::graph::{Graph, Node, Resource, Spec, Work};
use crate::layouts::{READ_BUFFER, WRITTEN_BUFFER};
use crate::pipelines::{Key, Recipe, source};
use crate::uniforms::view_offset;
use crate::variant::Flags;
use crate::{MAX_LIGHTS, make};

// These agree with `shaders/cluster_grid.wgsl` and `shaders/clusters.wgsl`.
const GRID: [u32; 3] = [24, 24, 32];
const GROUP_SIDE: u32 = 8;

const NAME: &str = "clusters";
const BYTES: u64 = (GRID[0] * GRID[1] * GRID[2]) as u64 * (1 + MAX_LIGHTS as u64 / 32) * 4;
pub const CLUSTERS: Spec = Spec::Buffer { name: NAME, bytes: BYTES };

static MARK: Recipe = Recipe::Compute(|compiler, _| {
    let camera = compiler.layouts.camera.clone();
    let own = make::layout(&compiler.device, NAME, ShaderStages::COMPUTE, &[READ_BUFFER, WRITTEN_BUFFER]);
    compiler.compute_pipeline(source!("clusters.wgsl"), Flags::empty(), "mark", &[Some(&camera), Some(&own)])
});

/// Gives the clusters, if the frame has any.
pub fn add(graph: &mut Graph, route: &Route) -> Option<Resource> {
    let clusters = route.has_clusters.then(|| graph.buffer(NAME, BYTES))?;
    let key = Key::plain(&MARK, Flags::empty());
    let work = Work::encode(move |frame, encoder, timed| {
        let Some(layout) = frame.pipelines.layout(key, 1) else { return };
        let buffers =
            [&frame.lighting.lights.buffer, frame.bound.buffer(clusters)].map(wgpu::Buffer::as_entire_binding);
        let (label, timestamp_writes) = (Some(NAME), timed.compute_pass(NAME));
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
        frame.pipelines.set_compute(&mut pass, key);
        pass.set_bind_group(0, frame.groups.camera, &view_offset(0));
        pass.set_bind_group(1, &make::group(frame.context.gpu.device(), &layout, buffers), &[]);
        pass.dispatch_workgroups(GRID[0] / GROUP_SIDE, GRID[1] / GROUP_SIDE, GRID[2]);
    });
    graph.add(Node { name: NAME, writes: vec![clusters], pipelines: vec![key], ..Node::default() }, work);
    Some(clusters)
}
