//! `forward` and `transparency`: the passes that draw the scene.
//!
//! The scene is drawn in stages. A tiled GPU gets them all in one render pass, so that the samples never leave the
//! tile. Elsewhere each stage has a pass of its own, which costs nothing there and times it apart.
//! Refracting glass splits the pass on any GPU, as it reads what has been drawn.

use super::encoded::{self, Split};
use super::{Added, Recorder, Route, background, cull, glass, ground, mask, pyramid, set_rect, sky};
use crate::batches::LATE_LISTS;
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::pipelines::Key;
use crate::uniforms::INSET_VIEWS;
use crate::variant::{Attachments, DEPTH_COLOR_FORMAT, FARTHEST_DEPTH, Flags, MOTION_FORMAT};
use crate::{Access, Region};

/// The host's textures that the scene is to end in, in place of its own.
pub struct Ends {
    pub color: Option<Resource>,
    pub depth: Option<Resource>,
}

/// What the scene leaves. All but `depth` is resolved.
pub struct Drawn {
    pub color: Resource,
    pub motion: Option<Resource>,
    pub depth: Resource,
    pub depth_samples: u32,
    pub depth_color: Option<Resource>,
}

#[derive(Clone, Copy)]
pub enum Stage {
    /// Holds the index of region 0's draw list. The other regions' lists follow it.
    Opaque(usize),
    /// The sky or the background, and the shadow floor. They share the last opaque stage's pass on any GPU.
    Surroundings,
    Grid,
    /// Holds that index too, and the number of scene copies made for refraction before this stage.
    Blended(usize, usize),
    Added(Added),
}

impl Stage {
    pub fn is_encoded(self) -> bool {
        matches!(self, Self::Added(added) if added.access.contains(Access::Encoded))
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Opaque(_) | Self::Surroundings => "forward",
            Self::Grid => "grid",
            Self::Blended(..) => "transparency",
            Self::Added(added) => added.name,
        }
    }

    /// Which of glass's copies is made just before it.
    fn copy(self) -> Option<usize> {
        if let Self::Blended(_, copies) = self { copies.checked_sub(1) } else { None }
    }
}

fn stages(route: &Route, added: &[Added], lists: usize) -> impl Iterator<Item = Stage> {
    let added = |access| added.iter().filter(move |added| added.access.contains(access)).copied().map(Stage::Added);
    [Stage::Opaque(lists), Stage::Surroundings]
        .into_iter()
        .chain(route.has_grid.then_some(Stage::Grid))
        .chain(added(Access::Scene))
        .chain(added(Access::Encoded))
        .chain((usize::from(!route.has_blended)..=route.glass_copies).map(move |copies| Stage::Blended(lists, copies)))
        .chain(added(Access::Transparent))
}

/// The stages that share the pass of what is opaque.
pub fn fused(route: &Route, added: &[Added]) -> Vec<&'static str> {
    let first_pass = stages(route, added, 0).take_while(|stage| stage.copy().is_none());
    first_pass.map(Stage::name).filter(|&name| route.setup.is_tiled && name != "forward").collect()
}

/// `reads` are the draw lists, and what earlier passes have made for shading.
pub fn add(graph: &mut Graph, route: &Route, added: &[Added], mut reads: Vec<Resource>, ends: Ends) -> Drawn {
    let split = Split::of(route, &stages(route, added, 0).collect::<Vec<_>>());
    let color = ends.color.filter(|_| encoded::can_end_in_target(split, route));
    let (mut drawn, colors) =
        textures(graph, route, Ends { color, depth: ends.depth.filter(|_| route.shares_depth()) });
    let (is_encoded, last_added) = (route.setup.style.attachments.is_encoded, last_added(route, added));
    let mut canvas = Canvas { route, colors, depth: drawn.depth, last_added, is_encoded, is_begun: false };
    let mut lists = 0;
    if route.occludes {
        canvas.add_pass(graph, &reads, vec![Stage::Opaque(lists)]);
        let pyramid = pyramid::add(graph, route, drawn.depth);
        reads.push(cull::late(graph, pyramid));
        lists = LATE_LISTS;
    }
    let stages: Vec<_> = stages(route, added, lists).collect();
    let behind = graph.texture(glass::behind_spec(&route.setup));
    let shares_pass =
        |next: Stage| matches!(next, Stage::Surroundings) || (route.setup.is_tiled && next.copy().is_none());
    for stages in stages.chunk_by(|stage, &next| shares_pass(next) || (stage.is_encoded() && next.is_encoded())) {
        if let Some(copy) = stages[0].copy() {
            let (samples, color) = canvas.colors[0];
            glass::copy(graph, route, samples.unwrap_or(color), behind, copy);
            reads.extend((copy == 0).then_some(behind));
        }
        match split.filter(|_| stages[0].is_encoded()) {
            Some(split) => split.add(graph, &canvas, stages, ends.depth, &mut drawn),
            None => canvas.add_pass(graph, &reads, stages.to_vec()),
        }
    }
    drawn
}

/// The added pass after which nothing uses depth or motion, if there is one.
fn last_added(route: &Route, added: &[Added]) -> Option<usize> {
    let Some(Stage::Added(last)) = stages(route, added, 0).last() else { return None };
    let is_read = added.iter().any(|added| added.access.contains(Access::ReadDepth));
    (!(is_read || route.setup.style.attachments.motion || route.setup.target.has_depth)).then_some(last.index)
}

/// A colour attachment: its samples if it has any, and what they resolve into.
pub type Color = (Option<Resource>, Resource);

/// The colour attachments come in the order of [`Attachments::color_formats`].
fn textures(graph: &mut Graph, route: &Route, ends: Ends) -> (Drawn, Vec<Color>) {
    let Attachments { format, depth_format, samples, motion, depth_as_color, .. } = route.setup.style.attachments;
    let mut texture = |name, format: wgpu::TextureFormat, samples| {
        let is_drawn_encoded = route.setup.reads.contains(Access::Encoded) && (samples == 1 || route.setup.is_tiled);
        let has_plain_view = is_drawn_encoded && format.is_srgb();
        graph.texture(TextureSpec { samples, has_plain_view, ..route.setup.scene_texture(name, format) })
    };
    let depth = ends
        .depth
        .unwrap_or_else(|| texture(if samples > 1 { "depth samples" } else { "depth" }, depth_format, samples));
    let mut colors = Vec::new();
    let mut color = |[name, samples_name]: [&'static str; 2], format, end: Option<Resource>| {
        let resolved = end.unwrap_or_else(|| texture(name, format, 1));
        colors.push(((samples > 1).then(|| texture(samples_name, format, samples)), resolved));
        resolved
    };
    let drawn = Drawn {
        color: color(["colour", "colour samples"], format, ends.color),
        motion: motion.then(|| color(["motion", "motion samples"], MOTION_FORMAT, None)),
        depth_color: depth_as_color
            .then(|| color(["depth as colour", "depth as colour samples"], DEPTH_COLOR_FORMAT, None)),
        depth,
        depth_samples: samples,
    };
    (drawn, colors)
}

pub struct Canvas<'a> {
    pub route: &'a Route,
    pub colors: Vec<Color>,
    pub depth: Resource,
    pub last_added: Option<usize>,
    pub is_encoded: bool,
    pub is_begun: bool,
}

impl Canvas<'_> {
    pub fn add_pass(&mut self, graph: &mut Graph, reads: &[Resource], stages: Vec<Stage>) {
        let Route { setup, regions, background, .. } = *self.route;
        let Self { is_encoded, last_added, .. } = *self;
        let is_first = !std::mem::replace(&mut self.is_begun, true);
        let start = |cleared, is_drawn| match (is_first, is_drawn) {
            (false, _) => Start::Kept,
            (true, true) => Start::Overwritten,
            (true, false) => cleared,
        };
        let [r, g, b, a] = if is_encoded { encoded::color(background) } else { background }.as_dvec4().to_array();
        let far = if self.route.shares_depth() { FARTHEST_DEPTH } else { 0.0 };
        let far = Start::Cleared(wgpu::Color { r: far, ..wgpu::Color::TRANSPARENT });
        let clears = [Start::Cleared(wgpu::Color { r, g, b, a }), Start::EMPTY, Start::EMPTY];
        let slot = |(&(samples, resolved), cleared): (&Color, Start)| {
            Slot::resolved(samples, resolved, start(cleared, !setup.is_tiled))
        };
        let node = Node {
            name: stages[0].name(),
            reads: if matches!(stages[0], Stage::Added(_) | Stage::Grid) { Vec::new() } else { reads.to_vec() },
            colors: self.colors.iter().zip(clears).map(slot).collect(),
            depth: Some(Slot::new(self.depth, start(far, background::clears_depth_by_drawing(self.route)))),
            multiview: setup.style.attachments.multiview,
            is_encoded,
            pipelines: [mask::key(&setup)]
                .into_iter()
                .chain(background::keys(self.route))
                .chain([sky::key, ground::floor_key, ground::grid_key].into_iter().filter_map(|key| key(self.route)))
                .collect(),
            ..Node::default()
        };
        let work = Work::draw(move |frame, pass, eye| {
            for region in 0..regions.count() {
                let enter = |frame: &Recorder<'_>, pass: &mut wgpu::RenderPass<'_>| {
                    set_rect(pass, regions.rect(region));
                    frame.set_view(pass, region * INSET_VIEWS + eye);
                };
                enter(frame, pass);
                if is_first {
                    background::clear_depth(frame, pass);
                    mask::draw(frame, pass);
                }
                for &stage in &stages {
                    match stage {
                        Stage::Opaque(lists) => draw_opaque(frame, pass, lists + region),
                        Stage::Blended(lists, copies) => draw_see_through(frame, pass, lists + region, copies),
                        Stage::Surroundings => {
                            background::fill(frame, pass);
                            sky::draw(frame, pass);
                            ground::draw_floor(frame, pass);
                        }
                        Stage::Grid => ground::draw_grid(frame, pass),
                        Stage::Added(added) => {
                            let keeps_depth = last_added != Some(added.index);
                            frame.added[added.index].draw_region(pass, Region { index: region as u32, keeps_depth });
                            // It may have set a viewport or a group 0 of its own.
                            enter(frame, pass);
                        }
                    }
                }
            }
        });
        graph.add(node, work);
    }
}

/// Draws the opaque batches, then the fully opaque fragments of see-through ones.
fn draw_opaque(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>, list: usize) {
    let Recorder { batches, see_through, route, .. } = *frame;
    let solid = |&batch: &usize| Some((batch, batches.parts[batch].flags.solid_draw(route.setup.style)?));
    let opaque = (0..batches.opaque_count()).map(|batch| (batch, Flags::empty()));
    draw_meshes(frame, pass, list, opaque.chain(see_through.order.iter().rev().filter_map(solid)));
}

/// Draws the see-through batches that come after the first `copies` scene copies and before the next.
fn draw_see_through(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>, list: usize, copies: usize) {
    let Recorder { batches, see_through, route, .. } = *frame;
    let start_of = |copy: usize| see_through.copies.get(copy).map_or(see_through.order.len(), |group| group.start);
    let order = &see_through.order[copies.checked_sub(1).map_or(0, start_of)..start_of(copies)];
    let draws = |&batch: &usize| batches.parts[batch].flags.draws(route.setup.style).map(move |draw| (batch, draw));
    draw_meshes(frame, pass, list, order.iter().flat_map(draws));
}

fn draw_meshes(
    frame: &mut Recorder<'_>,
    pass: &mut wgpu::RenderPass<'_>,
    list: usize,
    draws: impl Iterator<Item = (usize, Flags)>,
) {
    let Recorder { batches, groups, route, .. } = *frame;
    pass.set_bind_group(2, groups.lighting, &[]);
    pass.set_bind_group(3, groups.no_morph, &[]);
    batches.draw_with(pass, list, draws, true, |pass, flags| {
        frame.pipelines.set(pass, Key::surface(flags, route.setup.style));
    });
}
