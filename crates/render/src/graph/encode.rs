//! Encodes a pruned graph, and keeps account of its memory traffic.

use steadyframe_gpu::{Attachment, TimedFrame};
use wgpu::{LoadOp, StoreOp};

use super::{Allocation, Graph, Node, Origin, Resource, Slot, Spec, Start};
use crate::passes::Recorder;

type Draw = dyn Fn(&mut Recorder<'_>, &mut wgpu::RenderPass<'_>, usize);
type Encode = dyn Fn(&mut Recorder<'_>, &mut wgpu::CommandEncoder, &mut TimedFrame);

/// A pass's commands.
pub enum Work {
    Draw(Box<Draw>),
    Encode(Box<Encode>),
}

impl Work {
    /// The graph begins a render pass for each layer, and calls `draw` with that layer. With multiview that is 0.
    pub fn draw(draw: impl Fn(&mut Recorder<'_>, &mut wgpu::RenderPass<'_>, usize) + 'static) -> Self {
        Self::Draw(Box::new(draw))
    }

    /// For a pass that has no attachments in the graph.
    pub fn encode(encode: impl Fn(&mut Recorder<'_>, &mut wgpu::CommandEncoder, &mut TimedFrame) + 'static) -> Self {
        Self::Encode(Box::new(encode))
    }
}

/// What one pass does with one of the frame's textures, over all its layers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct AttachmentUse {
    /// The pass's name.
    pub pass: &'static str,
    /// The texture's name, such as `target` or `colour samples`.
    pub texture: &'static str,
    /// Its size, before any compression by the GPU.
    pub bytes: u64,
    /// Whether the pass loads it from memory, or samples it.
    pub is_read: bool,
    /// Whether the pass stores it, or resolves into it.
    pub is_stored: bool,
    /// Whether it exists only in tile memory, on a GPU that has any.
    pub is_transient: bool,
}

impl AttachmentUse {
    /// The bytes that pass between the GPU and its memory.
    pub fn traffic(&self) -> u64 {
        self.bytes * (u64::from(self.is_read) + u64::from(self.is_stored))
    }
}

/// The textures and buffers behind a graph's resources.
pub struct Bound(Vec<Option<Allocation>>);

impl Bound {
    /// One layer of a texture that the pass has named, or with `None` all.
    pub fn view(&self, texture: Resource, layer: Option<usize>) -> &wgpu::TextureView {
        let view = self.0[texture.0].as_ref().and_then(|allocation| allocation.view(layer));
        view.expect("a setup allocates for every route that its frames can take")
    }

    fn plain_view(&self, texture: Resource, layer: Option<usize>) -> &wgpu::TextureView {
        let view = self.0[texture.0].as_ref().and_then(|allocation| allocation.plain_view(layer));
        view.expect("only a texture with such a view is drawn into encoded")
    }

    /// One layer, to sample.
    pub fn binding(&self, texture: Resource, layer: usize) -> wgpu::BindingResource<'_> {
        wgpu::BindingResource::TextureView(self.view(texture, Some(layer)))
    }

    /// One mip level of one layer.
    pub fn level(&self, texture: Resource, layer: usize, level: u32) -> &wgpu::TextureView {
        match &self.0[texture.0] {
            Some(Allocation::Levels(layers)) => &layers[layer][level as usize],
            _ => self.view(texture, Some(layer)),
        }
    }

    pub fn buffer(&self, buffer: Resource) -> &wgpu::Buffer {
        let buffer = self.0[buffer.0].as_ref().and_then(Allocation::buffer);
        buffer.expect("a setup allocates for every route that its frames can take")
    }

    fn is_transient(&self, texture: Resource) -> bool {
        self.view(texture, Some(0)).texture().usage().contains(wgpu::TextureUsages::TRANSIENT_ATTACHMENT)
    }
}

impl Slot {
    fn operations<V>(&self, value: impl FnOnce(wgpu::Color) -> V) -> wgpu::Operations<V> {
        let load = if let Start::Cleared(color) = self.start { LoadOp::Clear(value(color)) } else { LoadOp::Load };
        wgpu::Operations { load, store: if self.is_stored { StoreOp::Store } else { StoreOp::Discard } }
    }
}

impl Graph {
    /// `imported` has the host's textures, in the order in which the graph imported them.
    pub fn bind<'a>(
        &self,
        own: impl Fn(Spec) -> Option<Allocation>,
        imported: impl IntoIterator<Item = &'a Attachment>,
    ) -> Bound {
        let mut imported = imported.into_iter().map(|texture| Allocation::Textures(vec![texture.clone()]));
        let allocation = |origin: &Origin| match *origin {
            Origin::Own(spec) => own(spec),
            Origin::Imported(_) => imported.next(),
            Origin::External => None,
        };
        Bound(self.origins.iter().map(allocation).collect())
    }

    pub fn encode(&self, recorder: &mut Recorder<'_>, encoder: &mut wgpu::CommandEncoder, timed: &mut TimedFrame) {
        for (node, work) in &self.nodes {
            match work {
                Work::Encode(encode) => encode(recorder, encoder, timed),
                Work::Draw(draw) => {
                    let spec = node.slots().find_map(|slot| self.texture_spec(slot.texture));
                    let passes = if node.multiview { 1 } else { spec.map_or(0, |spec| spec.layers as usize) };
                    for layer in 0..passes {
                        let mut pass = begin(node, recorder.bound, layer, encoder, timed);
                        draw(recorder, &mut pass, layer);
                    }
                }
            }
        }
    }

    /// From the same operations that [`Graph::encode`] begins its passes with.
    pub fn attachment_uses(&self, bound: &Bound) -> Vec<AttachmentUse> {
        let mut uses = Vec::new();
        for (node, _) in &self.nodes {
            let mut add = |texture, is_read, is_stored| {
                uses.extend(self.texture_spec(texture).map(|spec| AttachmentUse {
                    pass: node.name,
                    texture: spec.name,
                    bytes: spec.bytes(),
                    is_read,
                    is_stored,
                    is_transient: bound.is_transient(texture),
                }));
            };
            node.reads.iter().for_each(|&sampled| add(sampled, true, false));
            for slot in node.slots() {
                let wgpu::Operations { load, store } = slot.operations(drop);
                add(slot.texture, load == LoadOp::Load, store == StoreOp::Store);
                slot.resolve.into_iter().for_each(|resolved| add(resolved, false, true));
            }
        }
        uses
    }
}

fn begin<'a>(
    node: &Node,
    bound: &Bound,
    layer: usize,
    encoder: &'a mut wgpu::CommandEncoder,
    timed: &mut TimedFrame,
) -> wgpu::RenderPass<'a> {
    let layer = (!node.multiview).then_some(layer);
    let view = |texture| if node.is_encoded { bound.plain_view(texture, layer) } else { bound.view(texture, layer) };
    let color = |slot: &Slot| wgpu::RenderPassColorAttachment {
        view: view(slot.texture),
        depth_slice: None,
        resolve_target: slot.resolve.map(view),
        ops: slot.operations(|color| color),
    };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some(node.name),
        color_attachments: &node.colors.iter().map(color).map(Some).collect::<Vec<_>>(),
        depth_stencil_attachment: node.depth.map(|slot| wgpu::RenderPassDepthStencilAttachment {
            view: view(slot.texture),
            depth_ops: Some(slot.operations(|color| color.r as f32)),
            stencil_ops: None,
        }),
        timestamp_writes: timed.render_pass(node.name),
        multiview_mask: crate::variant::BOTH_EYES.filter(|_| node.multiview),
        occlusion_query_set: None,
    })
}
