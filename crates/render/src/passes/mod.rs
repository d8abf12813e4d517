//! The frame's passes. Each module adds its nodes to the graph, and has its own pipelines and commands.

mod added;
mod ambient_occlusion;
mod background;
mod bloom;
mod clusters;
mod cull;
mod depth;
mod encoded;
mod forward;
mod full_screen;
mod glass;
mod ground;
mod load;
mod look;
mod mask;
mod motion;
mod pick;
mod pyramid;
mod shadows;
mod sky;
mod taa;

use glam::Vec4;

pub use self::added::{Added, Readable};
pub use self::ambient_occlusion::{result_spec as occlusion_spec, size as occlusion_size};
pub use self::bloom::HDR_FORMAT;
pub use self::clusters::CLUSTERS;
pub use self::encoded::without_samples;
pub use self::forward::fused;
pub use self::glass::{behind_spec, write_bounds as write_glass_bounds};
pub use self::mask::Mask;
pub use self::pyramid::Pyramid;
pub use self::shadows::map_spec as shadow_map_spec;
pub use self::taa::history_spec;
use crate::batches::Batches;
use crate::graph::{Bound, Graph, TextureSpec};
use crate::lighting::Lighting;
use crate::mirror::SeeThrough;
use crate::pick::Picks;
use crate::pipelines::{Pipelines, SharedGroups};
use crate::regions::Regions;
use crate::setup::{Setup, TargetKind};
use crate::uniforms::view_offset;
use crate::variant::DEPTH_FORMAT;
use crate::{Access, Occlusion, Pass, PassContext};

/// The pruned graph of a frame. It imports the target's colour, and then its depth and its motion where it has them.
pub fn graph(route: &Route, added: &[Added]) -> Graph {
    let mut graph = Graph::new(route.setup.is_tiled);
    let TargetKind { format, size, eyes, has_depth, .. } = route.setup.target;
    let target = graph.import(TextureSpec::new("target", size, eyes, format));
    let target_depth = has_depth.then(|| graph.import(TextureSpec::new("target depth", size, eyes, DEPTH_FORMAT)));
    let reads = added.iter().fold(Access::empty(), |reads, added| reads | added.access);

    let lists = cull::early(&mut graph, route);
    pick::add(&mut graph, route, lists);
    added::before_scene(&mut graph, added);
    let shadow_map = shadows::add(&mut graph, route, lists);
    let shading_inputs =
        [lists, shadow_map, clusters::add(&mut graph, route), ambient_occlusion::add(&mut graph, route, lists)];
    // Without MSAA, glass's copy samples the scene's own colour, which the host's texture may not allow.
    let is_sampled = route.glass_copies > 0 && route.setup.style.attachments.samples == 1;
    let is_final = route.fits_target && route.setup.reaches_target && !route.setup.is_temporal && !is_sampled;
    let ends = forward::Ends {
        color: (is_final && !reads.contains(Access::ReadColor)).then_some(target),
        depth: target_depth.filter(|_| route.may_draw_on_target_depth()),
    };
    let scene = forward::add(&mut graph, route, added, shading_inputs.into_iter().flatten().collect(), ends);

    let (picture, is_in_target) = match scene.motion.filter(|_| route.setup.is_temporal) {
        Some(motion) => (taa::add(&mut graph, route, scene.color, motion, target), route.fits_target),
        None => (scene.color, scene.color == target),
    };
    if !is_in_target {
        let glow = bloom::add(&mut graph, route, picture);
        look::add(&mut graph, route, picture, glow, target);
    }
    if let Some(target_depth) = target_depth.filter(|&target_depth| target_depth != scene.depth) {
        depth::export(&mut graph, route, &scene, target_depth);
    }
    motion::add(&mut graph, route, lists);
    load::add(&mut graph, route, target);
    let depth = depth::single_sampled(&mut graph, route, &scene);
    added::effects(
        &mut graph,
        added,
        Readable { color: Some(picture), depth: Some(depth), motion: scene.motion },
        target,
    );
    graph.prune();
    graph
}

/// What shapes the graph of one frame, within its setup.
#[derive(Clone, Copy, Debug)]
pub struct Route {
    pub setup: Setup,
    pub regions: Regions,
    /// Whether the picture is as the target wants it, with no scaling up, no inset to lay over and no glow to add.
    pub fits_target: bool,
    pub target_has_plain_view: bool,
    pub has_parts: bool,
    /// Whether anything see-through is drawn before the first copy for refracting glass, and the count of those copies.
    pub has_blended: bool,
    pub glass_copies: usize,
    pub has_shadows: bool,
    pub has_clusters: bool,
    pub has_sky: bool,
    pub has_grid: bool,
    pub has_shadow_floor: bool,
    pub has_mask: bool,
    /// An eye's size in the target's motion vectors, if it has any.
    pub motion_size: Option<[u32; 2]>,
    pub occludes: bool,
    pub picks: bool,
    /// Which of TAA's two histories is written.
    pub history: usize,
    pub background: Vec4,
}

impl Route {
    /// Routes, each with its added passes, that between them use all that any frame of `setup` can. The pacer turns to
    /// fewer pixels just when there is no time to make anything.
    pub fn all_of(setup: &Setup) -> impl Iterator<Item = (Self, Option<Added>)> {
        let regions = Regions::full(setup.layout);
        let reader = Added { index: 0, name: "", access: Access::Target | setup.reads };
        // Bits 4 and 5 are `refracts` and `is_empty` below, which only some setups need.
        let unused =
            usize::from(!setup.style.has_behind) << 4 | usize::from(!setup.reads.contains(Access::Encoded)) << 5;
        (0..64).filter(move |choices| choices & unused == 0).map(move |choices: usize| {
            let [is_scaled, occludes, is_read, is_odd, refracts, is_empty] =
                [1, 2, 4, 8, 16, 32].map(|choice| choices & choice != 0);
            let route = Self {
                setup: *setup,
                regions,
                fits_target: !regions.is_foveated() && !setup.has_bloom() && (setup.target.can_crop || !is_scaled),
                target_has_plain_view: is_odd,
                has_parts: !is_empty,
                has_blended: !is_empty,
                glass_copies: (refracts && !is_empty).into(),
                has_shadows: setup.cascades > 0,
                has_clusters: setup.is_clustered(),
                has_sky: setup.has_sky,
                has_grid: setup.has_grid,
                has_shadow_floor: setup.has_shadow_floor,
                has_mask: is_odd,
                motion_size: None,
                occludes: occludes && !is_empty && setup.occlusion != Occlusion::Off,
                picks: false,
                history: is_odd.into(),
                background: Vec4::ZERO,
            };
            let added = is_read.then_some(reader);
            (without_samples(route, added.as_slice()), added)
        })
    }

    /// No pass may sample the target's depth texture, and the lenses' mask must not reach it.
    fn may_draw_on_target_depth(&self) -> bool {
        let Setup { target, reads, .. } = self.setup;
        target.has_depth && self.fits_target && !self.has_mask && !reads.contains(Access::ReadDepth)
    }

    /// Whether the whole scene is drawn with the target's own depth texture.
    fn shares_depth(&self) -> bool {
        self.may_draw_on_target_depth() && self.setup.style.attachments.samples == 1 && !self.occludes
    }
}

impl Setup {
    /// A texture with the scene's layout and one sample.
    fn scene_texture(&self, name: &'static str, format: wgpu::TextureFormat) -> TextureSpec {
        let spec = TextureSpec::new(name, self.layout.extent(), self.target.eyes, format);
        TextureSpec { is_array: self.style.attachments.multiview, ..spec }
    }
}

/// All that the passes of one frame are encoded from.
pub struct Recorder<'a> {
    pub context: &'a PassContext<'a>,
    pub route: Route,
    pub bound: &'a Bound,
    pub pipelines: &'a mut Pipelines,
    pub added: &'a mut [Box<dyn Pass>],
    pub batches: &'a Batches,
    pub groups: &'a SharedGroups<'a>,
    pub lighting: &'a Lighting,
    pub mask: &'a Mask,
    pub picks: &'a Picks,
    pub see_through: &'a SeeThrough,
}

impl Recorder<'_> {
    /// Binds the camera, with `view` first in the shaders' `views`.
    fn set_view(&self, pass: &mut wgpu::RenderPass<'_>, view: usize) {
        pass.set_bind_group(0, self.groups.camera, &view_offset(view));
    }
}

pub fn set_rect(pass: &mut wgpu::RenderPass<'_>, [x, y, width, height]: [u32; 4]) {
    pass.set_viewport(x as f32, y as f32, width as f32, height as f32, 0.0, 1.0);
    pass.set_scissor_rect(x, y, width, height);
}
