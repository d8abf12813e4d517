//! The pipelines, and the commands of one frame.

use steadyframe_engine::render::{ComputePipeline, PassContext, Region, ScenePipeline};
use steadyframe_engine::wgpu;

use super::buffers::{ARGUMENTS_STRIDE, BLOCK, Buffers, PARAMETERS_STRIDE, Parameters, SORT_PASSES};
use crate::pack::CHUNK_SPLATS;

/// So few splats cost nothing worth saving, so the budget is never lower.
const LEAST_BUDGET: u32 = 4096;
/// The first tenth by which the budget falls is eased in, so that up to this share more is drawn.
const BUDGET_EASING: f32 = 0.1;
/// A splat ends where its alpha falls below this. Training cuts at 1/255; this saves a sixth of the fill, and is within
/// 50 dB of that on a dense scan.
const CUTOFF: f32 = 2.0 / 255.0;
/// The cutoff rises as the budget falls, up to this, which leaves a fifth of the fill. Near a cloud the cost is fill, and
/// dropping splats hardly cuts that. Higher, the edges of single splats show.
const HIGHEST_CUTOFF: f32 = 0.16;
/// A wider dispatch gets rows.
const WIDEST_DISPATCH: u32 = 1 << 15;

macro_rules! shader {
    ($imports:literal, $($file:literal),+) => {
        format!(
            "#import steadyframe::camera::{}\n{}
            const BLOCK = {BLOCK}u;
            const LEAST_BUDGET = {LEAST_BUDGET}.0; const BUDGET_EASING = {BUDGET_EASING};",
            $imports,
            concat!($(include_str!(concat!("shaders/", $file, ".wgsl"))),+),
        )
    };
}

pub(super) struct Pipelines {
    /// `begin`, `rank`, `choose`, `count`, `scan`, `scatter`, `gather` and `finish`.
    steps: [ComputePipeline; 8],
    encoded_color: ScenePipeline,
    linear_color: ScenePipeline,
    encoded_depth: ScenePipeline,
    linear_depth: ScenePipeline,
}

impl Pipelines {
    pub fn new() -> Self {
        let compute = shader!("frame", "shared", "state", "cloud", "project", "sort");
        let step = |name| ComputePipeline::new(&compute, name).named("the splats' sort");
        let draw =
            |text| ScenePipeline::new(text, wgpu::PrimitiveTopology::TriangleList).named("the splats' triangles");
        let color =
            || draw(shader!("{VertexId, view_of, views}", "shared", "triangle", "color")).without_depth_writes();
        let depth = || draw(shader!("{VertexId, view_of, views}", "shared", "triangle", "depth")).without_history();
        Self {
            steps: ["begin", "rank", "choose", "count", "scan", "scatter", "gather", "finish"].map(step),
            encoded_color: color().encoded(),
            linear_color: color(),
            encoded_depth: depth().without_color_writes().encoded(),
            linear_depth: depth().without_color_writes(),
        }
    }

    pub fn prepare(&mut self, context: &PassContext<'_>, buffers: &Buffers, is_linear: bool) {
        self.steps.iter_mut().for_each(|step| step.prepare(context, Some(&buffers.compute_layout)));
        let draws = match is_linear {
            true => [&mut self.linear_color, &mut self.linear_depth],
            false => [&mut self.encoded_color, &mut self.encoded_depth],
        };
        draws.into_iter().for_each(|draw| draw.prepare(context, Some(&buffers.draw_layout)));
    }
}

/// What `prepare` has settled for a frame.
pub(super) struct Frame {
    pub parameters: [Parameters; SORT_PASSES],
    groups: [wgpu::BindGroup; 2],
    is_linear: bool,
    /// The most splats that it can draw.
    most_drawn: u32,
    draws_directly: bool,
}

impl Frame {
    pub fn new(
        context: &PassContext<'_>,
        buffers: &mut Buffers,
        [clouds, chunks]: [u32; 2],
        budget: f32,
        is_linear: bool,
    ) -> Self {
        let entries = chunks * CHUNK_SPLATS as u32 * context.regions();
        let most_sorted = entries.min(buffers.capacity);
        let matrix = context.color_matrix();
        let shared = Parameters {
            color_matrix: [0, 1, 2].map(|column| matrix.col(column).extend(0.0)),
            converts_colors: (matrix != glam::Mat3::IDENTITY).into(),
            clouds,
            chunks,
            capacity: buffers.capacity,
            depth_capacity: buffers.depth_capacity(),
            budget,
            cutoff: (CUTOFF / budget).min(HIGHEST_CUTOFF),
            ..Parameters::default()
        };
        let pass = |sort_pass, length: u32| Parameters { sort_pass, blocks: length.div_ceil(BLOCK), ..shared };
        Self {
            parameters: [pass(0, entries), pass(1, most_sorted), pass(2, most_sorted)],
            groups: buffers.groups(clouds as usize),
            is_linear,
            most_drawn: ((entries as f32 * (budget + BUDGET_EASING)) as u32).max(2 * LEAST_BUDGET).min(most_sorted),
            draws_directly: context.draws_directly(),
        }
    }

    pub fn compute(&self, pipelines: &Pipelines, pass: &mut wgpu::ComputePass<'_>) {
        let [begin, rank, choose, count, scan, scatter, gather, finish] = &pipelines.steps;
        let mut run = |sort_pass: usize, steps: &[(&ComputePipeline, u32)]| {
            pass.set_bind_group(1, &self.groups[0], &[(sort_pass * PARAMETERS_STRIDE) as u32]);
            for &(step, groups) in steps {
                step.bind(pass);
                pass.dispatch_workgroups(groups.min(WIDEST_DISPATCH), groups.div_ceil(WIDEST_DISPATCH), 1);
            }
        };
        run(0, &[(begin, 1), (rank, self.parameters[0].chunks), (choose, 1)]);
        for (sort_pass, parameters) in self.parameters.iter().enumerate() {
            run(sort_pass, &[(count, parameters.blocks), (scan, 256), (scatter, parameters.blocks)]);
        }
        run(0, &[(gather, self.parameters[1].blocks * (BLOCK / CHUNK_SPLATS as u32)), (finish, 1)]);
    }

    pub fn draw(&self, pipelines: &Pipelines, buffers: &Buffers, pass: &mut wgpu::RenderPass<'_>, region: Region) {
        let (color, depth) = match self.is_linear {
            true => (&pipelines.linear_color, &pipelines.linear_depth),
            false => (&pipelines.encoded_color, &pipelines.encoded_depth),
        };
        pass.set_bind_group(1, &self.groups[1], &[]);
        let mut draw = |pipeline: &ScenePipeline, first_arguments: u32, most: u32| {
            pipeline.bind(pass);
            if self.draws_directly {
                // The vertex stage drops the splats past the real count.
                pass.draw(0..3 * most, 0..1);
            } else {
                pass.draw_indirect(&buffers.state, u64::from(first_arguments + region.index) * ARGUMENTS_STRIDE);
            }
        };
        draw(color, 0, self.most_drawn);
        if region.keeps_depth {
            draw(depth, 2, self.most_drawn.min(buffers.depth_capacity()));
        }
    }
}
