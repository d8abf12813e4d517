//! `behind_glass`: copies the scene so far into a mip chain, which refracting glass then samples.
//!
//! It reads MSAA's samples itself, draws only within the glass's bounds on screen, and makes only the levels that the
//! glass's roughness needs. So its cost follows the size of the glass, and the scene is resolved once.

use glam::{Mat4, UVec2, Vec2, Vec4, Vec4Swizzles};
use steadyframe_core::View;
use wgpu::{BindingResource, BindingType, TextureSampleType, TextureViewDimension};

use super::{Recorder, Route, full_screen};
use crate::graph::{Graph, Node, Resource, Slot, Start, TextureSpec, Work};
use crate::layouts::{COLOR, FILTER};
use crate::make;
use crate::mirror::{GlassGroup, picture_rect};
use crate::pipelines::{Key, Recipe, source};
use crate::setup::Setup;
use crate::uniforms::BehindUniform;
use crate::variant::{Attachments, Flags};

const NAME: &str = "behind_glass";
/// Smooth glass shrinks what it shows, towards its rim. With fewer levels than this it sparkles there.
const LEAST_LEVELS: u32 = 3;
/// The coarsest texel is 512 pixels wide at most. The texture's sides are multiples of that.
const MOST_LEVELS: u32 = 10;

/// The most that the copy reaches past the glass for its blur, as a share of the picture's height. Beyond that the blur
/// repeats the edge. With more, a small piece of rough glass costs a copy of the whole picture.
const WIDEST_MARGIN: f32 = 1.0 / 16.0;

static COPY: Recipe = Recipe::Render(|compiler, key| {
    let samples = BindingType::Texture {
        sample_type: TextureSampleType::Float { filterable: false },
        view_dimension: TextureViewDimension::D2,
        multisampled: key.flags.contains(Flags::MULTISAMPLED),
    };
    let inputs: &[_] = if key.flags.contains(Flags::MIP_LEVEL) { &[COLOR, FILTER] } else { &[samples] };
    full_screen::compile(compiler, key, source!("behind.wgsl"), inputs)
});

/// Every level halves exactly, so a pixel has the same coordinates in all.
pub fn behind_spec(setup: &Setup) -> TextureSpec {
    let [width, height] = setup.target.size;
    let levels = width.max(height).max(1).ilog2().saturating_sub(1).clamp(2, MOST_LEVELS);
    let size = setup.target.size.map(|side| side.next_multiple_of(1 << (levels - 1)));
    TextureSpec { levels, ..TextureSpec::new("behind glass", size, setup.target.eyes, setup.style.attachments.format) }
}

/// The width in pixels of the blur of the roughest glass, as `shaders/glass.wgsl` has it.
fn blur_width(route: &Route, groups: &[GlassGroup]) -> f32 {
    let blur = groups.iter().map(|group| group.blur).fold(0.0, f32::max);
    1.0 + ((10.0 * blur).exp2() - 1.0) * route.regions.picture[1] as f32 / 1024.0
}

fn levels_drawn(route: &Route, groups: &[GlassGroup]) -> u32 {
    let needed = blur_width(route, groups).log2().ceil() as u32 + 1;
    needed.max(LEAST_LEVELS).min(behind_spec(&route.setup).levels)
}

/// Finds what each copy has to cover from the latched `views`.
pub fn write_bounds(uniform: &mut BehindUniform, route: &Route, groups: &[GlassGroup], views: &[View]) {
    let (picture, levels) = (UVec2::from(route.regions.picture).as_vec2(), levels_drawn(route, groups));
    (uniform.picture, uniform.last_level) = (picture, (levels - 1) as f32);
    uniform.extent = UVec2::from(behind_spec(&route.setup).size).as_vec2();
    // One pixel more for TAA's jitter.
    let margin = blur_width(route, groups).min(picture.y * WIDEST_MARGIN) + 1.0;
    let around_all = groups.iter().map(|group| group.bounds).reduce(|a, b| a.union(b));
    let boxes = around_all.into_iter().chain(groups.iter().skip(1).map(|group| group.bounds));
    for (bounds, eyes) in boxes.zip(&mut uniform.bounds) {
        for (view, out) in views.iter().zip(eyes) {
            let rect = picture_rect(bounds, Mat4::from_cols_array_2d(&view.clip_from_world()));
            let low = (rect.xy() * picture - margin).floor().max(Vec2::ZERO).min(picture - 1.0);
            let high = (rect.zw() * picture + margin).ceil().max(low + 1.0).min(picture);
            *out = Vec4::new(low.x, low.y, high.x, high.y);
        }
    }
}

/// Adds the frame's copy number `copy` of `scene`, which is the colour samples or, without MSAA, the colour.
pub fn copy(graph: &mut Graph, route: &Route, scene: Resource, behind: Resource, copy: usize) {
    let Attachments { format, samples, .. } = route.setup.style.attachments;
    let key = |flags| Key::new(&COPY, flags, Attachments::single(format));
    let (top, mip) = (key(Flags::MULTISAMPLED.when(samples > 1)), key(Flags::MIP_LEVEL));
    let draw = move |frame: &Recorder<'_>, pass: &mut wgpu::RenderPass<'_>, eye: usize, level: u32| {
        let job = (copy as u32) << 4 | level;
        frame.set_view(pass, eye);
        pass.draw(0..6, job..job + 1);
    };

    // A later copy draws over a part of the first.
    let colors = vec![Slot::new(behind, if copy == 0 { Start::Overwritten } else { Start::Kept })];
    let work = Work::draw(move |frame, pass, eye| {
        frame.set_full_screen(pass, top, &[frame.bound.binding(scene, eye)]);
        draw(frame, pass, eye, 0);
    });
    graph.add(Node { name: NAME, reads: vec![scene], colors, pipelines: vec![top], ..Node::default() }, work);

    let work = Work::encode(move |frame, encoder, timed| {
        let (levels, eyes) = (levels_drawn(&frame.route, &frame.see_through.copies), frame.route.setup.target.eyes);
        let steps: Vec<_> = (1..levels).flat_map(|level| (0..eyes as usize).map(move |eye| (level, eye))).collect();
        // One pair of timestamps around them all, as a frame has few.
        let timestamps = timed.render_pass(NAME);
        for (step, &(level, eye)) in steps.iter().enumerate() {
            let (is_first, is_last) = (step == 0, step + 1 == steps.len());
            let timestamp_writes =
                timestamps.clone().filter(|_| is_first || is_last).map(|all| wgpu::RenderPassTimestampWrites {
                    beginning_of_pass_write_index: all.beginning_of_pass_write_index.filter(|_| is_first),
                    end_of_pass_write_index: all.end_of_pass_write_index.filter(|_| is_last),
                    ..all
                });
            let [above, view] = [level - 1, level].map(|level| frame.bound.level(behind, eye, level));
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some(NAME),
                color_attachments: &[Some(make::color_attachment(view, wgpu::LoadOp::Load))],
                timestamp_writes,
                ..Default::default()
            });
            let inputs = [BindingResource::TextureView(above), frame.context.layouts().bilinear()];
            frame.set_full_screen(&mut pass, mip, &inputs);
            draw(frame, &mut pass, eye, level);
        }
    });
    graph.add(Node { name: NAME, writes: vec![behind], pipelines: vec![mip], ..Node::default() }, work);
}
