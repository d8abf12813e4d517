//! A texture array for the maps of a material that has more than there are slots. Each of those has one channel, which
//! the GPU copies into a layer.

use wgpu::{BindingResource, TextureFormat, TextureUsages};

use crate::layouts::Layouts;
use crate::make;

const FORMAT: TextureFormat = TextureFormat::R8Unorm;
/// Ten layers of this side take 56 MB. A larger map is scaled down.
const LONGEST_SIDE: u32 = 2048;

/// A map on the GPU, and the channel of it that is read.
#[derive(Clone, PartialEq)]
pub struct BoundMap {
    pub view: wgpu::TextureView,
    pub sampler: wgpu::Sampler,
    pub channel: u32,
}

#[derive(Clone)]
pub struct MapLayers {
    pub texture: wgpu::Texture,
    sources: Vec<(wgpu::BindGroup, u32)>,
}

impl MapLayers {
    /// With the size of the largest of `maps`. It is empty until [`MapLayers::copy`].
    pub fn new(device: &wgpu::Device, layouts: &Layouts, maps: &[BoundMap]) -> Self {
        let longest =
            |side: fn(&wgpu::Texture) -> u32| maps.iter().map(|map| side(map.view.texture())).fold(1, u32::max);
        let size = [wgpu::Texture::width, wgpu::Texture::height].map(|side| longest(side).min(LONGEST_SIDE));
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::RENDER_ATTACHMENT;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: size[0].max(size[1]).ilog2() + 1,
            ..make::texture("map layers", size, maps.len().max(1) as u32, FORMAT, usage)
        });
        let source = |map: &BoundMap| {
            let inputs = [BindingResource::TextureView(&map.view), BindingResource::Sampler(&map.sampler)];
            (make::group(device, &layouts.picture, inputs), map.channel)
        };
        Self { texture, sources: maps.iter().map(source).collect() }
    }

    pub fn pipeline(device: &wgpu::Device, layouts: &Layouts) -> wgpu::RenderPipeline {
        let module = device.create_shader_module(wgpu::include_wgsl!("../shaders/map_layer.wgsl"));
        let (layout, targets) = (make::pipeline_layout(device, &[Some(&layouts.picture)]), [Some(FORMAT.into())]);
        let fragment = make::fragment(&module, "fragment", &targets);
        device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            fragment,
            ..make::pipeline("map layer", &layout, &module)
        })
    }

    pub fn copy(&self, pipeline: &wgpu::RenderPipeline, encoder: &mut wgpu::CommandEncoder) {
        for (layer, (source, channel)) in (0..).zip(&self.sources) {
            for level in 0..self.texture.mip_level_count() {
                let view = make::level_view(&self.texture, layer, level);
                let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                    label: Some("map layer"),
                    color_attachments: &[Some(make::color_attachment(&view, make::CLEAR))],
                    ..Default::default()
                });
                pass.set_pipeline(pipeline);
                pass.set_bind_group(0, source, &[]);
                pass.draw(0..3, *channel..channel + 1);
            }
        }
    }
}
