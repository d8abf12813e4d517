//! What the full-screen passes share. Each draws one triangle for each eye, with its inputs as group 1.

use wgpu::{BindingResource, BindingType, CompareFunction, ShaderStages};

use super::{Recorder, set_rect};
use crate::make;
use crate::pipelines::{Compiler, Key, Source};
use crate::variant::Flags;

/// It writes the key's format: as depth if that is a depth format, and twice with `TO_TARGET`.
pub fn compile(
    compiler: &mut Compiler,
    key: Key,
    source: Source<'_>,
    inputs: &[BindingType],
) -> Result<wgpu::RenderPipeline, String> {
    let (format, module) = (key.attachments.format, compiler.module(source, key.flags)?);
    let inputs = (!inputs.is_empty())
        .then(|| make::layout(&compiler.device, source.path, ShaderStages::VERTEX_FRAGMENT, inputs));
    let layout = compiler.layout(source.path, &[Some(&compiler.layouts.camera), inputs.as_ref()])?;
    let count = usize::from(format.has_color_aspect()) + usize::from(key.flags.contains(Flags::TO_TARGET));
    let targets = vec![Some(format.into()); count];
    let mut pipeline = make::pipeline(source.path, &layout, &module);
    pipeline.fragment = make::fragment(&module, "fragment", &targets);
    pipeline.depth_stencil = format.has_depth_aspect().then(|| make::depth_test(format, CompareFunction::Always, true));
    compiler.render_pipeline(pipeline)
}

impl Recorder<'_> {
    pub(super) fn set_full_screen(
        &mut self,
        pass: &mut wgpu::RenderPass<'_>,
        key: Key,
        inputs: &[BindingResource<'_>],
    ) {
        self.pipelines.set(pass, key);
        if !inputs.is_empty()
            && let Some(layout) = self.pipelines.layout(key, 1)
        {
            pass.set_bind_group(1, &make::group(self.context.gpu.device(), &layout, inputs.iter().cloned()), &[]);
        }
    }

    pub(super) fn fill(&self, pass: &mut wgpu::RenderPass<'_>, rect: [u32; 4], view: usize) {
        set_rect(pass, rect);
        self.set_view(pass, view);
        pass.draw(0..3, 0..1);
    }

    /// The part of the target that the picture has to fill.
    pub(super) fn viewport(&self) -> [u32; 4] {
        [0, 0, self.context.viewport[0], self.context.viewport[1]]
    }
}
