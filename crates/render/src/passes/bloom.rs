//! `bloom`: blurs the light that the display cannot show, down and up a pyramid of small textures.
//!
//! The pyramid covers an eye's whole view, at one size for any share of the pixels. So the glow has no seam at the
//! foveated inset, and keeps its width under dynamic resolution.

use wgpu::TextureFormat;

use super::{Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::layouts::{COLOR, FILTER};
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Attachments, Flags};

/// Of the scene with bloom, and of the pyramid. The packed formats have no alpha for passthrough, and show bands.
pub const HDR_FORMAT: TextureFormat = TextureFormat::Rgba16Float;
/// The pyramid ends at this height or less, so that the glow spans the same share of a picture of any size.
const COARSEST_HEIGHT: u32 = 32;
/// For each level, its textures on the way down and up. The graph tells textures apart by name.
const LEVELS: [[&str; 2]; 7] = [
    ["bright 1/4", "glow 1/4"],
    ["bright 1/8", "glow 1/8"],
    ["bright 1/16", "glow 1/16"],
    ["bright 1/32", "glow 1/32"],
    ["bright 1/64", "glow 1/64"],
    ["bright 1/128", "glow 1/128"],
    ["bright 1/256", "glow 1/256"],
];

static STEP: Recipe = Recipe::Render(|compiler, key| {
    let inputs = &[COLOR, FILTER, COLOR][..2 + usize::from(key.flags.contains(Flags::UPSAMPLE))];
    full_screen::compile(compiler, key, source!("bloom.wgsl"), inputs)
});

/// Gives the glow, if the frame has bloom.
pub fn add(graph: &mut Graph, route: &Route, picture: Resource) -> Option<Resource> {
    let setup = Some(&route.setup).filter(|setup| setup.has_bloom())?;
    let size = |level: usize| setup.target.size.map(|side| side.div_ceil(4 << level));
    let spec =
        |level: usize, way: usize| TextureSpec::new(LEVELS[level][way], size(level), setup.target.eyes, HDR_FORMAT);
    let coarsest = (1..LEVELS.len()).find(|&level| size(level)[1] <= COARSEST_HEIGHT).unwrap_or(LEVELS.len() - 1);

    let first = Flags::FIRST_STEP | (setup.style.shading & Flags::NEUTRAL);
    let mut down = vec![step(graph, first, picture, None, spec(0, 0))];
    for level in 1..=coarsest {
        down.push(step(graph, Flags::empty(), down[level - 1], None, spec(level, 0)));
    }
    // The first level's texels are unfiltered blocks, so it has no share of its own.
    let up = |glow, level: usize| step(graph, Flags::empty(), glow, (level > 0).then(|| down[level]), spec(level, 1));
    Some((0..coarsest).rev().fold(down[coarsest], up))
}

/// Filters `source` into a new texture, and mixes in any `finer` one.
fn step(graph: &mut Graph, flags: Flags, source: Resource, finer: Option<Resource>, spec: TextureSpec) -> Resource {
    let key = Key::new(&STEP, flags | Flags::UPSAMPLE.when(finer.is_some()), Attachments::single(HDR_FORMAT));
    let (result, reads) = (graph.texture(spec), [source].into_iter().chain(finer).collect());
    let colors = vec![Slot::new(result, Start::Overwritten)];
    let work = Work::draw(move |frame, pass, eye| {
        let mut inputs = vec![frame.bound.binding(source, eye), frame.context.layouts().bilinear()];
        inputs.extend(finer.map(|finer| frame.bound.binding(finer, eye)));
        frame.set_full_screen(pass, key, &inputs);
        frame.fill(pass, [0, 0, spec.size[0], spec.size[1]], eye);
    });
    graph.add(Node { name: "bloom", reads, colors, pipelines: vec![key], ..Node::default() }, work);
    result
}
