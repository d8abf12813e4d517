//! Pipelines from users' WGSL. They compile in the background, and a broken shader is a message.

use steadyframe_gpu::TimedFrame;
use wgpu::{BindGroupLayout, BindingResource, TextureFormat};

use super::variants::Variants;
use super::{PassContext, outputs};
use crate::pipelines::{Source, source};
use crate::variant::{Attachments, DEPTH_FORMAT, Flags, Writes};
use crate::{make, passes};

/// For a shader with no `#import`. It follows the user's text, which so keeps its line numbers.
const PRELUDE: &str = "
alias VertexId = steadyframe::camera::VertexId;
fn project(id: VertexId, world: vec3f) -> vec4f { return steadyframe::camera::project(id, world); }
fn project_unjittered(id: VertexId, world: vec3f) -> vec4f { return steadyframe::camera::project_unjittered(id, world); }
fn eye_position(id: VertexId) -> vec3f { return steadyframe::camera::eye_position(id); }";

/// The methods that all kinds have.
macro_rules! shader_methods {
    () => {
        /// Names the shader's file in error messages, in place of the line of Rust that made the pipeline.
        #[must_use]
        pub fn named(mut self, path: &str) -> Self {
            self.variants.path = path.into();
            self
        }

        /// Makes the first frame that needs the pipeline wait for it, rather than leave the pass out. That frame may be
        /// late. To avoid it, prepare the pipeline in earlier frames, for which your pass returns `None`.
        #[must_use]
        pub fn awaited(mut self) -> Self {
            self.variants.is_awaited = true;
            self
        }

        /// Why it does not compile, with the file and the line. This is also logged, once.
        pub fn error(&self) -> Option<&str> {
            self.variants.error.as_deref()
        }
    };
}

/// A pipeline for [`Pass::draw`](crate::Pass::draw), which follows the settings.
///
/// The WGSL has the entry points `vertex` and `fragment`, and gives premultiplied linear colour. It has the latched
/// camera, as:
///
/// ```wgsl
/// struct VertexId { vertex: u32, instance: u32 }  // the vertex stage's input
/// fn project(id: VertexId, world: vec3f) -> vec4f
/// fn project_unjittered(id: VertexId, world: vec3f) -> vec4f
/// fn eye_position(id: VertexId) -> vec3f
/// ```
///
/// A shader that has any `#import` takes these from `steadyframe::camera` itself.
///
/// It tests and writes depth. It writes no motion, so TAA treats what it draws as moving with what is behind it.
#[derive(Debug)]
pub struct ScenePipeline {
    variants: Variants<wgpu::RenderPipeline>,
    topology: wgpu::PrimitiveTopology,
    buffers: &'static [wgpu::VertexBufferLayout<'static>],
    writes_depth: bool,
    writes_color: bool,
    has_history: bool,
    is_encoded: bool,
    blend: wgpu::BlendState,
}

impl ScenePipeline {
    /// Nothing is compiled until [`ScenePipeline::prepare`].
    #[track_caller]
    pub fn new(wgsl: impl Into<String>, topology: wgpu::PrimitiveTopology) -> Self {
        let mut text = wgsl.into();
        if !text.lines().any(|line| line.trim_start().starts_with("#import")) {
            text += PRELUDE;
        }
        let blend = wgpu::BlendState::PREMULTIPLIED_ALPHA_BLENDING;
        Self {
            variants: Variants::new(text),
            topology,
            buffers: &[],
            writes_depth: true,
            writes_color: true,
            has_history: true,
            is_encoded: false,
            blend,
        }
    }

    shader_methods!();

    /// For things that blend.
    #[must_use]
    pub fn without_depth_writes(self) -> Self {
        Self { writes_depth: false, ..self }
    }

    /// For things that only hide others.
    #[must_use]
    pub fn without_color_writes(self) -> Self {
        Self { writes_color: false, ..self }
    }

    /// For a pass with [`Access::Encoded`](crate::Access::Encoded). Under `#ifdef ENCODED` the shader gives premultiplied
    /// sRGB-encoded colour. Where the scene's format is not sRGB, that is not defined, and it gives linear colour.
    #[must_use]
    pub fn encoded(self) -> Self {
        Self { is_encoded: true, ..self }
    }

    /// Blends its colour in another way than as premultiplied alpha.
    #[must_use]
    pub fn with_blend(self, blend: wgpu::BlendState) -> Self {
        Self { blend, ..self }
    }

    /// Turns TAA off in the pixels that it draws, so that they show nothing of earlier frames. It suits things that change
    /// in place and smooth their own edges. Use `project_unjittered` with it.
    #[must_use]
    pub fn without_history(self) -> Self {
        Self { has_history: false, ..self }
    }

    /// Gives the vertex stage buffers, which you set in [`Pass::draw`](crate::Pass::draw).
    #[must_use]
    pub fn with_vertex_buffers(self, buffers: &'static [wgpu::VertexBufferLayout<'static>]) -> Self {
        Self { buffers, ..self }
    }

    /// Call it in [`Pass::prepare`](crate::Pass::prepare), with the layout of your own group 1 if the shader has one.
    pub fn prepare(&mut self, context: &PassContext<'_>, group: Option<&BindGroupLayout>) {
        let Self { topology, buffers, writes_depth, writes_color, has_history, is_encoded, blend, .. } = *self;
        let group = group.cloned();
        let fit = if is_encoded { Attachments::for_encoded } else { std::convert::identity };
        self.variants.prepare(context, fit, move |compiler, source, attachments| {
            let mut module = compiler.compose(source, attachments.flags() | Flags::ENCODES_ITSELF.when(is_encoded))?;
            let extra = outputs::Extra {
                no_history: (attachments.motion && !has_history).then_some(1),
                depth: (attachments.depth_as_color && writes_depth).then(|| attachments.flags().depth_location()),
                encodes: false,
            };
            outputs::add(&mut module, "fragment", extra);
            let module = compiler.module_of(source.path, module)?;
            let layout = compiler.layout(source.path, &[Some(&compiler.layouts.camera), group.as_ref()])?;
            let mut targets =
                attachments.targets(true, Writes { color: writes_color, motion: !has_history, depth: writes_depth });
            targets[0].iter_mut().for_each(|color| color.blend = Some(blend));
            let buffers: Vec<_> = buffers.iter().cloned().map(Some).collect();
            let mut pipeline = make::pipeline(source.path, &layout, &module);
            pipeline.vertex.buffers = &buffers;
            pipeline.primitive.topology = topology;
            pipeline.fragment = make::fragment(&module, "fragment", &targets);
            attachments.fit(&mut pipeline, writes_depth);
            compiler.render_pipeline(pipeline)
        });
    }

    /// Call it in [`Pass::draw`](crate::Pass::draw).
    pub fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(pipeline) = &self.variants.current {
            pass.set_pipeline(pipeline);
        }
    }
}

/// A pipeline for [`Pass::offscreen`](crate::Pass::offscreen), which draws triangles into a texture of your own.
///
/// The WGSL has the entry points `vertex` and `fragment`, and gives premultiplied colour.
#[derive(Debug)]
pub struct TexturePipeline {
    variants: Variants<wgpu::RenderPipeline>,
    format: TextureFormat,
    buffers: &'static [wgpu::VertexBufferLayout<'static>],
}

impl TexturePipeline {
    /// Nothing is compiled until [`TexturePipeline::prepare`].
    #[track_caller]
    pub fn new(
        wgsl: impl Into<String>,
        format: TextureFormat,
        buffers: &'static [wgpu::VertexBufferLayout<'static>],
    ) -> Self {
        Self { variants: Variants::new(wgsl.into()), format, buffers }
    }

    shader_methods!();

    /// Call it in [`Pass::prepare`](crate::Pass::prepare), with the layout of group 0 if the shader has one.
    pub fn prepare(&mut self, context: &PassContext<'_>, group: Option<&BindGroupLayout>) {
        let (format, buffers, group) = (self.format, self.buffers, group.cloned());
        self.variants.prepare(
            context,
            |_| Attachments::NONE,
            move |compiler, source, _| {
                let module = compiler.module(source, Flags::empty())?;
                let layout = compiler.layout(source.path, &[group.as_ref()])?;
                let targets = Attachments::single(format).targets(true, Writes { color: true, ..Writes::NOTHING });
                let buffers: Vec<_> = buffers.iter().cloned().map(Some).collect();
                let mut pipeline = make::pipeline(source.path, &layout, &module);
                pipeline.vertex.buffers = &buffers;
                pipeline.fragment = make::fragment(&module, "fragment", &targets);
                compiler.render_pipeline(pipeline)
            },
        );
    }

    /// Call it in a render pass whose one attachment has the pipeline's format.
    pub fn bind(&self, pass: &mut wgpu::RenderPass<'_>) {
        if let Some(pipeline) = &self.variants.current {
            pass.set_pipeline(pipeline);
        }
    }
}

/// A pipeline for [`Pass::compute`](crate::Pass::compute).
///
/// After `#import steadyframe::camera::views`, the WGSL has each eye's latched `views[eye].clip_from_world` and
/// `views[eye].position`.
#[derive(Debug)]
pub struct ComputePipeline {
    variants: Variants<wgpu::ComputePipeline>,
    entry_point: &'static str,
}

impl ComputePipeline {
    /// Nothing is compiled until [`ComputePipeline::prepare`].
    #[track_caller]
    pub fn new(wgsl: impl Into<String>, entry_point: &'static str) -> Self {
        Self { variants: Variants::new(wgsl.into()), entry_point }
    }

    shader_methods!();

    /// Call it in [`Pass::prepare`](crate::Pass::prepare), with the layout of your own group 1.
    pub fn prepare(&mut self, context: &PassContext<'_>, group: Option<&BindGroupLayout>) {
        let (entry_point, group) = (self.entry_point, group.cloned());
        self.variants.prepare(
            context,
            |_| Attachments::NONE,
            move |compiler, source, _| {
                let camera = compiler.layouts.camera.clone();
                compiler.compute_pipeline(source, Flags::empty(), entry_point, &[Some(&camera), group.as_ref()])
            },
        );
    }

    /// Call it in [`Pass::compute`](crate::Pass::compute).
    pub fn bind(&self, pass: &mut wgpu::ComputePass<'_>) {
        if let Some(pipeline) = &self.variants.current {
            pass.set_pipeline(pipeline);
        }
    }
}

/// A full-screen effect for [`Pass::encode`](crate::Pass::encode), which is blended over the finished picture.
///
/// The WGSL gives premultiplied linear colour. It can import the function for each texture that its pass reads:
///
/// ```wgsl
/// #import steadyframe::picture::{color_at, depth_at, motion_at}
///
/// @fragment fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
///     return vec4f(color_at(uv + motion_at(uv)).rgb, 1.0) * 0.5;
/// }
/// ```
#[derive(Debug)]
pub struct EffectPipeline {
    variants: Variants<Effect>,
}

#[derive(Clone, Debug)]
struct Effect {
    pipeline: wgpu::RenderPipeline,
    /// Bound in place of what the pass does not read.
    no_color: wgpu::TextureView,
    no_depth: wgpu::TextureView,
}

impl EffectPipeline {
    /// Nothing is compiled until [`EffectPipeline::prepare`].
    #[track_caller]
    pub fn new(wgsl: impl Into<String>) -> Self {
        Self { variants: Variants::new(wgsl.into()) }
    }

    shader_methods!();

    /// Call it in [`Pass::prepare`](crate::Pass::prepare), with the layout of your own group 2 if the shader has one.
    pub fn prepare(&mut self, context: &PassContext<'_>, group: Option<&BindGroupLayout>) {
        let (group, fit) = (group.cloned(), |_| Attachments::single(context.target.format()));
        self.variants.prepare(context, fit, move |compiler, source: Source<'_>, attachments| {
            let vertex = compiler.module(source!("effect.wgsl"), Flags::empty())?;
            let fragment = compiler.module(source, Flags::empty())?;
            let groups = [Some(&compiler.layouts.camera), Some(&compiler.layouts.effect), group.as_ref()];
            let layout = compiler.layout(source.path, &groups)?;
            let targets = attachments.targets(true, Writes { color: true, ..Writes::NOTHING });
            let mut pipeline = make::pipeline(source.path, &layout, &vertex);
            pipeline.fragment = make::fragment(&fragment, "fragment", &targets);
            let [no_color, no_depth] = [TextureFormat::Rgba8Unorm, DEPTH_FORMAT].map(|format| {
                let usage = wgpu::TextureUsages::TEXTURE_BINDING;
                compiler
                    .device
                    .create_texture(&make::texture("unread", [1, 1], 1, format, usage))
                    .create_view(&Default::default())
            });
            Ok(Effect { pipeline: compiler.render_pipeline(pipeline)?, no_color, no_depth })
        });
    }

    /// Call it in [`Pass::encode`](crate::Pass::encode). It draws over each eye of the target, timed under `name`.
    pub fn draw(
        &self,
        name: &'static str,
        context: &PassContext<'_>,
        encoder: &mut wgpu::CommandEncoder,
        timed: &mut TimedFrame,
        group: Option<&wgpu::BindGroup>,
    ) {
        let Some(Effect { pipeline, no_color, no_depth }) = &self.variants.current else { return };
        for (eye, target) in context.target.color.layer_views().iter().enumerate() {
            let inputs = [
                BindingResource::TextureView(context.color(eye).unwrap_or(no_color)),
                context.layouts().bilinear(),
                BindingResource::TextureView(context.depth(eye).unwrap_or(no_depth)),
                BindingResource::TextureView(context.motion(eye).unwrap_or(no_color)),
            ];
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some(name),
                color_attachments: &[Some(make::color_attachment(target, wgpu::LoadOp::Load))],
                timestamp_writes: timed.render_pass(name),
                ..Default::default()
            });
            let (camera, offset) = context.camera(eye);
            passes::set_rect(&mut pass, [0, 0, context.viewport[0], context.viewport[1]]);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, camera, &offset);
            pass.set_bind_group(1, &make::group(context.gpu.device(), &context.layouts().effect, inputs), &[]);
            pass.set_bind_group(2, group, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
