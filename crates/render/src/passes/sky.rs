//! The sky: one triangle on the far plane, drawn in `forward` after what is opaque, so only uncovered samples are shaded.

use wgpu::{BindingResource, ShaderStages};

use super::{Recorder, Route};
use crate::layouts::{COLOR, FILTER};
use crate::make;
use crate::pipelines::{Key, Recipe, source};
use crate::variant::{Flags, Writes};

static SKY: Recipe = Recipe::Render(|compiler, Key { flags, attachments, .. }| {
    let module = compiler.module(source!("sky.wgsl"), flags)?;
    let inputs = make::layout(&compiler.device, "sky", ShaderStages::FRAGMENT, &[COLOR, COLOR, FILTER]);
    let layout = compiler.layout("sky", &[Some(&compiler.layouts.camera), Some(&inputs)])?;
    let targets = attachments.targets(false, Writes { color: true, motion: true, depth: false });
    let mut pipeline = make::pipeline("sky", &layout, &module);
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    attachments.fit(&mut pipeline, false);
    if let Some(depth) = &mut pipeline.depth_stencil {
        depth.depth_compare = Some(wgpu::CompareFunction::GreaterEqual);
    }
    compiler.render_pipeline(pipeline)
});

pub fn key(route: &Route) -> Option<Key> {
    let style = route.setup.style;
    route.has_sky.then(|| Key::new(&SKY, style.shading & Flags::LOOK, style.attachments))
}

pub fn draw(frame: &mut Recorder<'_>, pass: &mut wgpu::RenderPass<'_>) {
    let Some((key, [sky, fading])) = key(&frame.route).zip(frame.lighting.skies()) else { return };
    let [new, old] = [sky, fading].map(|sky| BindingResource::TextureView(&sky.panorama));
    frame.set_full_screen(pass, key, &[new, old, BindingResource::Sampler(&sky.sampler)]);
    pass.draw(0..3, 0..1);
}
