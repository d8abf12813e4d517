//! The textures and buffers that the graph allocates. Textures have the full size, and fewer pixels use a part.

use std::sync::Arc;

use steadyframe_gpu::Attachment;
use wgpu::TextureUsages;

use super::transient;
use crate::make;

/// A picture with a layer for each eye or cascade. Its name tells it from others, also from one frame to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TextureSpec {
    pub name: &'static str,
    pub size: [u32; 2],
    pub layers: u32,
    /// Whether the layers are one texture. Not every GPU has multisampled arrays, and only multiview needs them.
    pub is_array: bool,
    pub format: wgpu::TextureFormat,
    pub samples: u32,
    /// Mip levels. Attachments are the top one.
    pub levels: u32,
    /// Whether passes may draw into it through a view that is not sRGB.
    pub has_plain_view: bool,
}

impl TextureSpec {
    pub fn new(name: &'static str, size: [u32; 2], layers: u32, format: wgpu::TextureFormat) -> Self {
        Self { name, size, layers, is_array: true, format, samples: 1, levels: 1, has_plain_view: false }
    }

    /// Before any compression by the GPU.
    pub fn bytes(&self) -> u64 {
        let texel = self.format.block_copy_size(None).unwrap_or(4);
        [self.size[0], self.size[1], self.layers, self.samples, texel].into_iter().map(u64::from).product()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spec {
    Texture(TextureSpec),
    Buffer { name: &'static str, bytes: u64 },
}

/// A resource, and all the ways in which frames use it if it is a texture.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Need {
    pub spec: Spec,
    pub usage: TextureUsages,
}

impl Need {
    /// Usages add up, but a texture is transient only if every use allows it.
    pub(super) fn widen(&mut self, usage: TextureUsages) {
        self.usage = ((self.usage | usage) - TextureUsages::TRANSIENT_ATTACHMENT) | (self.usage & usage);
    }

    pub fn allocate(self, device: &wgpu::Device) -> Allocation {
        match self.spec {
            Spec::Buffer { name, bytes } => {
                Allocation::Buffer(make::buffer(device, name, bytes, wgpu::BufferUsages::STORAGE))
            }
            Spec::Texture(TextureSpec { name, size, layers, format, levels, .. }) if levels > 1 => {
                // The pass that fills the lower levels does so by drawing.
                let descriptor = make::texture(name, size, layers, format, self.usage - TextureUsages::STORAGE_BINDING);
                let texture = device.create_texture(&wgpu::TextureDescriptor { mip_level_count: levels, ..descriptor });
                let layer = |layer| (0..levels).map(|level| make::level_view(&texture, layer, level)).collect();
                Allocation::Levels((0..layers).map(layer).collect())
            }
            Spec::Texture(TextureSpec { name, size, layers, is_array, format, has_plain_view, samples, .. }) => {
                let (textures, layers) = if is_array { (1, layers) } else { (layers, 1) };
                let descriptor = make::texture(name, size, layers, format, self.usage);
                let descriptor = wgpu::TextureDescriptor { sample_count: samples, ..descriptor };
                let plain = format.remove_srgb_suffix();
                let texture = |_| match has_plain_view {
                    false => Attachment::new(transient::create_texture(device, &descriptor)),
                    // Nothing samples it, so it needs no other view.
                    true if self.usage.contains(TextureUsages::TRANSIENT_ATTACHMENT) => {
                        let descriptor = wgpu::TextureDescriptor { format: plain, ..descriptor };
                        Attachment::new(transient::create_texture(device, &descriptor))
                    }
                    true => {
                        let descriptor = wgpu::TextureDescriptor { view_formats: &[plain], ..descriptor };
                        Attachment::with_plain_view(device.create_texture(&descriptor))
                    }
                };
                Allocation::Textures((0..textures).map(texture).collect())
            }
        }
    }
}

#[derive(Clone)]
pub enum Allocation {
    /// One with all the layers, or one for each.
    Textures(Vec<Attachment>),
    /// A view of each mip level of each layer of one texture.
    Levels(Arc<[Vec<wgpu::TextureView>]>),
    Buffer(wgpu::Buffer),
}

impl Allocation {
    pub fn buffer(&self) -> Option<&wgpu::Buffer> {
        if let Self::Buffer(buffer) = self { Some(buffer) } else { None }
    }

    /// One layer, or with `None` all.
    pub fn view(&self, layer: Option<usize>) -> Option<&wgpu::TextureView> {
        if let Self::Levels(layers) = self {
            return layers.get(layer.unwrap_or(0))?.first();
        }
        self.view_of(layer, |texture| Some(texture))
    }

    /// The same, with no sRGB conversion.
    pub fn plain_view(&self, layer: Option<usize>) -> Option<&wgpu::TextureView> {
        self.view_of(layer, Attachment::plain)
    }

    fn view_of(
        &self,
        layer: Option<usize>,
        views: fn(&Attachment) -> Option<&Attachment>,
    ) -> Option<&wgpu::TextureView> {
        let Self::Textures(textures) = self else { return None };
        match (layer, &textures[..]) {
            (Some(layer), [array]) => views(array)?.layer_views().get(layer),
            (layer, each) => each.get(layer.unwrap_or(0)).and_then(views).map(Attachment::array_view),
        }
    }
}
