//! `cull`: fills the draw lists on the GPU, from the latched camera.

use super::{Recorder, Route};
use crate::batches::CULL_GROUP;
use crate::graph::{Graph, Node, Resource, Work};
use crate::make;
use crate::pipelines::{Compiler, Key, Recipe, source};
use crate::uniforms::view_offset;
use crate::variant::Flags;

static EARLY: Recipe = Recipe::Compute(|compiler, _| compile(compiler, "early", 2));
static LATE: Recipe = Recipe::Compute(|compiler, _| compile(compiler, "late", 3));

fn compile(compiler: &mut Compiler, entry_point: &str, groups: usize) -> Result<wgpu::ComputePipeline, String> {
    let layouts = compiler.layouts.clone();
    let all = [&layouts.camera, &layouts.cull, &layouts.occluders].map(Some);
    compiler.compute_pipeline(source!("cull.wgsl"), Flags::empty(), entry_point, &all[..groups])
}

/// Gives the lists, unless there is nothing to draw.
pub fn early(graph: &mut Graph, route: &Route) -> Option<Resource> {
    route.has_parts.then(|| add(graph, &EARLY, None))
}

/// Gives the lists of what the early ones left out, and `pyramid` does not hide.
pub fn late(graph: &mut Graph, pyramid: Resource) -> Resource {
    add(graph, &LATE, Some(pyramid))
}

fn add(graph: &mut Graph, recipe: &'static Recipe, pyramid: Option<Resource>) -> Resource {
    let (lists, key) = (graph.external(), Key::plain(recipe, Flags::empty()));
    let node = Node {
        name: "cull",
        reads: Vec::from_iter(pyramid),
        writes: vec![lists],
        pipelines: vec![key],
        ..Node::default()
    };
    let work = Work::encode(move |frame, encoder, timed| {
        let Recorder { batches, context, bound, .. } = *frame;
        if pyramid.is_none() {
            batches.empty_lists(encoder);
        }
        let (label, timestamp_writes) = (Some("cull"), timed.compute_pass("cull"));
        let mut pass = encoder.begin_compute_pass(&wgpu::ComputePassDescriptor { label, timestamp_writes });
        frame.pipelines.set_compute(&mut pass, key);
        pass.set_bind_group(0, &batches.camera_group, &view_offset(0));
        pass.set_bind_group(1, &batches.cull_group, &[]);
        if let Some(pyramid) = pyramid {
            let occluders = [bound.buffer(pyramid).as_entire_binding()];
            pass.set_bind_group(2, &make::group(context.gpu.device(), &context.layouts().occluders, occluders), &[]);
        }
        pass.dispatch_workgroups(batches.instance_count.div_ceil(CULL_GROUP), 1, 1);
    });
    graph.add(node, work);
    lists
}
