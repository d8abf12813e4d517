//! The pipelines that draw meshes: shaded, as depth alone, into a shadow map, or into a pick's pixel.

use wgpu::{CompareFunction, TextureFormat};

use super::{Compiler, Key, Recipe, Source, source};
use crate::assets::vertex_attributes;
use crate::layouts::Layouts;
use crate::make;
use crate::variant::{DEPTH_FORMAT, Flags, Style, Writes};

/// A step is a thirtieth of a shadow texel, so more bits would only cost bandwidth.
pub const SHADOW_FORMAT: TextureFormat = TextureFormat::Depth16Unorm;
pub const PICK_FORMAT: TextureFormat = TextureFormat::Rg32Uint;
/// A filter's outer taps lie up to two texels along a slope. Less gives acne; more lifts shadows off.
const SHADOW_BIAS: wgpu::DepthBiasState = wgpu::DepthBiasState { constant: -2, slope_scale: -2.0, clamp: 0.0 };

/// Multiplies the colour, and adds coverage as usual.
const MULTIPLY: wgpu::BlendState = wgpu::BlendState {
    color: wgpu::BlendComponent {
        src_factor: wgpu::BlendFactor::Zero,
        dst_factor: wgpu::BlendFactor::Src,
        operation: wgpu::BlendOperation::Add,
    },
    alpha: wgpu::BlendComponent::OVER,
};

static SURFACE: Recipe = Recipe::Render(|compiler, key| compile(compiler, key, source!("surface.wgsl")));
static DEPTH_ONLY: Recipe = Recipe::Render(|compiler, key| compile(compiler, key, source!("depth_only.wgsl")));

impl Key {
    pub fn surface(part: Flags, style: Style) -> Self {
        let is_lit = part.contains(Flags::LIT) && !part.contains(Flags::HUE);
        let shading = if is_lit { style.shading } else { style.shading & Flags::UNLIT_SHADING };
        let shading = shading - Flags::SYNTHESIS;
        // These two only choose the draws.
        Self::new(&SURFACE, (part - Flags::HAS_SOLID - Flags::BENDS) | shading, style.attachments)
    }

    pub fn shadow(part: Flags) -> Self {
        Self::plain(&DEPTH_ONLY, part.for_depth() | Flags::SHADOW)
    }

    /// For ambient occlusion.
    pub fn prepass(part: Flags) -> Self {
        Self::plain(&DEPTH_ONLY, part.for_depth() | Flags::DEPTH)
    }

    /// For the compositor's motion vectors.
    pub fn motion(part: Flags) -> Self {
        Self::plain(&DEPTH_ONLY, part.for_depth() | Flags::DEPTH | Flags::SYNTHESIS)
    }

    pub fn pick(part: Flags) -> Self {
        Self::plain(&DEPTH_ONLY, part.for_depth() | Flags::PICK)
    }

    /// One for each of the part's draws.
    pub(super) fn surfaces(part: Flags, style: Style) -> impl Iterator<Item = Self> {
        part.draws(style).chain(part.solid_draw(style)).map(move |draw| Self::surface(part | draw, style))
    }

    /// Those of the passes that do not shade.
    pub(super) fn depths_in(part: Flags, style: Style) -> impl Iterator<Item = Self> {
        let keys = [
            (Flags::SUN, Self::shadow(part)),
            (Flags::AMBIENT_OCCLUSION, Self::prepass(part)),
            (Flags::SYNTHESIS, Self::motion(part)),
        ];
        keys.into_iter()
            .filter_map(move |(pass, key)| (part.casts_shadow() && style.shading.contains(pass)).then_some(key))
    }
}

fn compile(compiler: &mut Compiler, key: Key, source: Source<'_>) -> Result<wgpu::RenderPipeline, String> {
    let Key { flags, attachments, .. } = key;
    let shades = !flags.intersects(Flags::SHADOW | Flags::PICK | Flags::DEPTH);
    let module = compiler.module(source, flags)?;
    let Layouts { camera, lighting, morph, user, .. } = &compiler.layouts;
    let material = compiler.layouts.material_for(flags);
    let signature = Some(&compiler.user_signature).filter(|_| flags.contains(Flags::USER_SHADER));
    let morph = signature.map_or(morph, |signature| &user[signature.textures.len()]);
    let cuts_out = flags.contains(Flags::MASK) || signature.is_some_and(|signature| signature.discards);
    let layout =
        compiler.layout(source.path, &[Some(camera), Some(material), shades.then_some(lighting), Some(morph)])?;

    let (attributes, stride) = vertex_attributes(flags);
    let buffer =
        |array_stride, step_mode, attributes| Some(wgpu::VertexBufferLayout { array_stride, step_mode, attributes });
    let [instance, position] = wgpu::vertex_attr_array![0 => Uint32, 1 => Float32x3];
    let (instance, position) = ([instance], [wgpu::VertexAttribute { offset: 0, ..position }]);
    let buffers = [
        buffer(4, wgpu::VertexStepMode::Instance, &instance[..]),
        buffer(12, wgpu::VertexStepMode::Vertex, &position[..]),
        buffer(stride, wgpu::VertexStepMode::Vertex, &attributes[..]),
    ];
    let mut pipeline = make::pipeline(source.path, &layout, &module);
    pipeline.vertex.buffers = &buffers[..if attributes.is_empty() { 2 } else { 3 }];
    pipeline.primitive = wgpu::PrimitiveState {
        topology: flags.topology(),
        front_face: if flags.contains(Flags::MIRRORED) { wgpu::FrontFace::Cw } else { wgpu::FrontFace::Ccw },
        cull_mode: flags.cull_mode(),
        ..Default::default()
    };

    let targets = if shades {
        let is_hue = flags.contains(Flags::HUE);
        let writes = Writes { color: true, motion: !is_hue, depth: !flags.blends() };
        attachments.fit(&mut pipeline, writes.depth);
        let mut targets = attachments.targets(flags.blends(), writes);
        targets.iter_mut().flatten().take(is_hue.into()).for_each(|color| color.blend = Some(MULTIPLY));
        targets
    } else if !flags.contains(Flags::SHADOW) {
        pipeline.depth_stencil = Some(make::depth_test(DEPTH_FORMAT, CompareFunction::Greater, true));
        let outputs = [(Flags::PICK, PICK_FORMAT), (Flags::SYNTHESIS, steadyframe_gpu::MotionTarget::FORMAT)];
        outputs.into_iter().filter(|(pass, _)| flags.contains(*pass)).map(|(_, format)| Some(format.into())).collect()
    } else {
        let depth = make::depth_test(SHADOW_FORMAT, CompareFunction::Greater, true);
        pipeline.depth_stencil = Some(wgpu::DepthStencilState { bias: SHADOW_BIAS, ..depth });
        Vec::new()
    };
    if !targets.is_empty() || cuts_out {
        pipeline.fragment = make::fragment(&module, "fragment", &targets);
    }
    compiler.render_pipeline(pipeline)
}
