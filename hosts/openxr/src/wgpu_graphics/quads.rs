//! Quad layers: each has a swapchain, into which its texture is copied when it has changed.
//!
//! A swapchain cannot be destroyed while the GPU may use it, and waiting for that would cost a frame. So one that is no
//! longer needed is kept for the next layer of its size.

use steadyframe_core::{HostError, Permit};
use steadyframe_gpu::QuadLayer;
use wgpu::{TextureFormat, TextureUsages as Usages, TextureUses as Uses};

use super::{OpenXrHost, hal};
use crate::Graphics;
use crate::images::Lease;
use crate::runtime::{Chain, Quad};

/// Every runtime takes 16 layers, and the scene's picture is one of them.
const MAX_SWAPCHAINS: usize = 15;

#[derive(Default)]
pub struct Swapchains {
    made: Vec<Swapchain>,
    /// The runtime has refused one, so no more are asked for.
    is_refused: bool,
}

struct Swapchain {
    images: Vec<wgpu::Texture>,
    lease: Lease,
    /// The ID and the version of the layer whose picture was released last.
    content: Option<(u64, u64)>,
}

impl Swapchain {
    fn fits(&self, layer: &QuadLayer) -> bool {
        let shape = |texture: &wgpu::Texture| (texture.size(), texture.mip_level_count());
        self.images.first().map(shape) == Some(shape(&layer.texture))
    }

    fn holds(&self, layer: &QuadLayer) -> bool {
        self.fits(layer) && self.content.is_some_and(|(id, _)| id == layer.id)
    }
}

impl Swapchains {
    pub fn destroy_textures(&mut self) {
        self.made.drain(..).flat_map(|swapchain| swapchain.images).for_each(|image| image.destroy());
    }

    /// The one that has the layer's picture, or else one that none of `all` layers uses.
    fn find(&self, layer: &QuadLayer, all: &[QuadLayer]) -> Option<usize> {
        let is_free = |swapchain: &Swapchain| swapchain.fits(layer) && !all.iter().any(|other| swapchain.holds(other));
        let own = self.made.iter().position(|swapchain| swapchain.holds(layer));
        own.or_else(|| self.made.iter().position(is_free))
    }
}

impl OpenXrHost {
    /// Shows quad layers under the picture, the last on top, from this frame until the next call. It gives the IDs of
    /// those that the runtime takes, which are at most 15.
    ///
    /// Call it after the frame's work is submitted, and before the frame ends. While there are layers, each
    /// [`Target`](steadyframe_gpu::Target) has `has_underlay`, and they show through where its alpha is below 1.
    pub fn show_quads(&mut self, layers: &[QuadLayer], permit: &Permit) -> Result<Vec<u64>, HostError> {
        self.quads.clear();
        let mut shown = Vec::new();
        for layer in layers.iter().filter(|layer| is_valid(layer)) {
            let known = self.graphics.quad_swapchains.find(layer, layers);
            let Some(index) = known.or_else(|| self.add_swapchain(&layer.texture)) else { continue };
            if self.quads.len() < MAX_SWAPCHAINS && self.fill(index, layer, permit)? {
                self.quads.push(Quad { chain: index, pixels: layer.pixels, pose: layer.pose, size: layer.size });
                shown.push(layer.id);
            }
        }
        self.graphics.has_underlay = !shown.is_empty();
        Ok(shown)
    }

    fn add_swapchain(&mut self, texture: &wgpu::Texture) -> Option<usize> {
        let (index, size, levels) =
            (self.graphics.quad_swapchains.made.len(), texture.size(), texture.mip_level_count());
        if self.graphics.quad_swapchains.is_refused || index == MAX_SWAPCHAINS {
            return None;
        }
        let descriptor = wgpu::TextureDescriptor {
            label: Some("OpenXR quad layer"),
            size,
            mip_level_count: levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: texture.format(),
            usage: Usages::RENDER_ATTACHMENT | Usages::COPY_DST,
            view_formats: &[],
        };
        // Runtimes submit to the queue while they make a swapchain.
        let made = self.graphics.with_queue_locked(|| self.runtime.add_quad_chain([size.width, size.height], levels));
        #[allow(unsafe_code)]
        // SAFETY: the session made the images on this device, as described, and `let_go` runs before it destroys them.
        let wrap = |image| unsafe { hal::wrap(self.graphics.gpu.device(), image, &descriptor) };
        match made.and_then(|set| set.images.into_iter().map(wrap).collect::<Result<Vec<_>, _>>()) {
            Ok(images) => {
                let lease = Lease::new(Chain::Quad(index), images.len());
                self.graphics.quad_swapchains.made.push(Swapchain { images, lease, content: None });
                Some(index)
            }
            Err(error) => {
                tracing::warn!("the runtime takes no more quad layers: {error}");
                self.graphics.quad_swapchains.is_refused = true;
                None
            }
        }
    }

    /// Says whether the swapchain has a picture of the layer. While the compositor holds its images, that is an old one.
    fn fill(&mut self, index: usize, layer: &QuadLayer, permit: &Permit) -> Result<bool, HostError> {
        let mut swapchains = std::mem::take(&mut self.graphics.quad_swapchains);
        let Swapchain { images, lease, content } = &mut swapchains.made[index];
        let Self { runtime, graphics, session, .. } = self;
        let mut copy = || {
            let Some(image) = lease.obtain(&mut **runtime, graphics, session)? else { return Ok(false) };
            let commands = encode_copy(graphics.gpu.device(), &layer.texture, &images[image]);
            graphics.gpu.queue(permit).submit([commands]);
            lease.release(&mut **runtime, graphics, session)
        };
        let wanted = Some((layer.id, layer.version));
        let copied = if *content == wanted { Ok(false) } else { copy() };
        if matches!(copied, Ok(true)) {
            *content = wanted;
        }
        let has_picture = content.is_some_and(|(id, _)| id == layer.id);
        self.graphics.quad_swapchains = swapchains;
        copied.map(|_| has_picture)
    }
}

/// A runtime refuses the whole frame for one bad layer.
fn is_valid(QuadLayer { texture, pixels, pose, size, .. }: &QuadLayer) -> bool {
    let length_squared: f32 = pose.orientation.iter().map(|part| part * part).sum();
    texture.format() == TextureFormat::Rgba8UnormSrgb
        && texture.usage().contains(Usages::COPY_SRC)
        && (texture.depth_or_array_layers(), texture.sample_count()) == (1, 1)
        && (1..=texture.width()).contains(&pixels[0])
        && (1..=texture.height()).contains(&pixels[1])
        && (length_squared - 1.0).abs() < 1e-3
        && pose.position.iter().all(|part| part.is_finite())
        && size.iter().all(|side| side.is_finite() && *side > 0.0)
}

/// It leaves the image in the layout in which the runtime expects it.
fn encode_copy(device: &wgpu::Device, from: &wgpu::Texture, to: &wgpu::Texture) -> wgpu::CommandBuffer {
    let mut encoder = device.create_command_encoder(&Default::default());
    for mip_level in 0..from.mip_level_count() {
        let [source, destination] =
            [from, to].map(|texture| wgpu::TexelCopyTextureInfo { mip_level, ..texture.as_image_copy() });
        encoder.copy_texture_to_texture(source, destination, from.size().mip_level_size(mip_level, from.dimension()));
    }
    let transition = wgpu::TextureTransition { texture: to, selector: None, state: Uses::COLOR_TARGET };
    encoder.transition_resources(std::iter::empty(), std::iter::once(transition));
    encoder.finish()
}
