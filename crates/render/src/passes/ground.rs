//! The grid and the shadow floor: endless level planes that are blended over the scene, and write no depth.

use super::{Recorder, Route};
use crate::make;
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Flags, Writes};

/// Four triangles, from under the eye to the horizon.
const VERTICES: u32 = 12;
/// Keeps a plane on top of a floor that the scene has at the same height. More draws it over the foot of what stands there.
const BIAS: wgpu::DepthBiasState = wgpu::DepthBiasState { constant: 2, slope_scale: 0.5, clamp: 0.0 };

static GROUND: Recipe = Recipe::Render(|compiler, Key { flags, attachments, .. }| {
    let module = compiler.module(source!("ground.wgsl"), flags)?;
    let lighting = (!flags.contains(Flags::GRID)).then_some(&compiler.layouts.lighting);
    let layout = compiler.layout("ground", &[Some(&compiler.layouts.camera), None, lighting])?;
    let targets = attachments.targets(true, Writes { color: true, motion: true, depth: false });
    let mut pipeline = make::pipeline("ground", &layout, &module);
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    attachments.fit(&mut pipeline, false);
    if let Some(depth) = &mut pipeline.depth_stencil {
        depth.bias = BIAS;
    }
    compiler.render_pipeline(pipeline)
});

pub fn grid_key(route: &Route) -> Option<Key> {
    let style = route.setup.style;
    route.has_grid.then(|| Key::new(&GROUND, Flags::GRID | (style.shading & Flags::DISPLAY_P3), style.attachments))
}

pub fn floor_key(route: &Route) -> Option<Key> {
    let has_shadows = route.has_shadow_floor && route.has_shadows && route.has_parts;
    has_shadows.then(|| Key::new(&GROUND, Flags::empty(), route.setup.style.attachments))
}

pub fn draw_grid(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    if let Some(key) = grid_key(&frame.route) {
        frame.pipelines.set(pass, key);
        pass.draw(0..VERTICES, 0..1);
    }
}

pub fn draw_floor(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    if let Some(key) = floor_key(&frame.route) {
        frame.pipelines.set(pass, key);
        pass.set_bind_group(2, frame.groups.lighting, &[]);
        pass.draw(0..VERTICES, 0..1);
    }
}
