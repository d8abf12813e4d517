//! Writes in place: the bytes that the next frame copies ahead of its passes, and the mip levels that it then makes.

use std::collections::{HashMap, HashSet};

use steadyframe_scene::{AssetId, ColorSpace, PixelRect, Writes, WrittenPixels};
use wgpu::{BindingResource, TextureFormat, TextureUsages};

use super::map_layers::MapLayers;
use crate::layouts::Layouts;
use crate::staging::Stager;
use crate::{RenderError, make};

/// By [`ColorSpace`].
const FORMATS: [TextureFormat; 2] = [TextureFormat::Rgba8UnormSrgb, TextureFormat::Rgba8Unorm];
/// Direct3D 12 places the source of a copy to a texture at multiples of this.
const COPY_ALIGNMENT: u64 = 512;

struct WritableTexture {
    texture: wgpu::Texture,
    /// Each level below the top, and the bind group of the one above it.
    mips: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
    color_space: ColorSpace,
    /// The revision that the GPU has, and the one in the frame that was last encoded.
    submitted: u64,
    staged: u64,
}

/// A write stays here until a frame with it is submitted, since an encoded frame may be dropped.
pub struct Writer {
    /// Written since the last frame was encoded.
    fresh_buffers: HashMap<wgpu::Buffer, Vec<u8>>,
    staged_buffers: HashMap<wgpu::Buffer, Vec<u8>>,
    textures: HashMap<AssetId, WritableTexture>,
    fresh_textures: HashSet<AssetId>,
    staged_textures: HashSet<AssetId>,
    fresh_layers: HashMap<wgpu::Texture, MapLayers>,
    staged_layers: HashMap<wgpu::Texture, MapLayers>,
    layer_pipeline: wgpu::RenderPipeline,
    /// By [`ColorSpace`]. They are made at the start, so that no frame compiles them.
    mip_pipelines: [wgpu::RenderPipeline; 2],
}

impl Writer {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let module = device.create_shader_module(wgpu::include_wgsl!("../shaders/mips.wgsl"));
        let layout = make::pipeline_layout(device, &[Some(&layouts.picture)]);
        let mip_pipelines = FORMATS.map(|format| {
            let targets = [Some(format.into())];
            let fragment = make::fragment(&module, "fragment", &targets);
            device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
                fragment,
                ..make::pipeline("mip level", &layout, &module)
            })
        });
        Self {
            fresh_buffers: HashMap::new(),
            staged_buffers: HashMap::new(),
            textures: HashMap::new(),
            fresh_textures: HashSet::new(),
            staged_textures: HashSet::new(),
            fresh_layers: HashMap::new(),
            staged_layers: HashMap::new(),
            layer_pipeline: MapLayers::pipeline(device, layouts),
            mip_pipelines,
        }
    }

    pub fn write_buffer(&mut self, buffer: &wgpu::Buffer, bytes: Vec<u8>) {
        self.fresh_buffers.insert(buffer.clone(), bytes);
    }

    /// Makes a texture whose mip levels can be drawn into, in place of the one that was loaded.
    pub fn add_texture(
        &mut self,
        device: &wgpu::Device,
        layouts: &Layouts,
        id: AssetId,
        size @ [width, height]: [u32; 2],
        color_space: ColorSpace,
    ) -> Result<wgpu::TextureView, RenderError> {
        let limit = device.limits().max_texture_dimension_2d;
        if width.max(height) > limit {
            return Err(RenderError::WrittenTextureTooLarge { size, limit });
        }
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | TextureUsages::RENDER_ATTACHMENT;
        let texture = device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: width.max(height).ilog2() + 1,
            ..make::texture("written map", size, 1, FORMATS[color_space as usize], usage)
        });
        let level = |level| make::level_view(&texture, 0, level);
        let mip = |index| {
            let above = level(index - 1);
            let inputs = [BindingResource::TextureView(&above), BindingResource::Sampler(&layouts.linear_sampler)];
            (level(index), make::group(device, &layouts.picture, inputs))
        };
        let (mips, view) =
            ((1..texture.mip_level_count()).map(mip).collect(), texture.create_view(&Default::default()));
        self.textures.insert(id, WritableTexture { texture, mips, color_space, submitted: 0, staged: 0 });
        Ok(view)
    }

    pub fn write_texture(&mut self, id: AssetId) {
        self.fresh_textures.insert(id);
    }

    pub fn copy_layers(&mut self, layers: &MapLayers) {
        self.fresh_layers.insert(layers.texture.clone(), layers.clone());
    }

    pub fn remove_texture(&mut self, id: AssetId) {
        self.textures.remove(&id);
    }

    pub fn stage(&mut self, writes: &Writes, stager: &mut Stager<'_>) -> Result<(), RenderError> {
        self.staged_buffers.extend(self.fresh_buffers.drain());
        self.staged_buffers.iter().try_for_each(|(buffer, bytes)| stager.write(buffer, bytes))?;
        self.staged_textures.extend(self.fresh_textures.drain());
        for &id in &self.staged_textures {
            let (Some(texture), Some(written)) = (self.textures.get_mut(&id), writes.pixels(id)) else { continue };
            let rect = written.value.changed_since(texture.submitted);
            texture.copy(&written.value, rect, stager)?;
            texture.make_mips(rect, &self.mip_pipelines[texture.color_space as usize], stager.encoder);
            texture.staged = written.revision;
        }
        self.staged_layers.extend(self.fresh_layers.drain());
        self.staged_layers.values().for_each(|layers| layers.copy(&self.layer_pipeline, stager.encoder));
        Ok(())
    }

    pub fn submitted(&mut self) {
        self.staged_buffers.clear();
        self.staged_layers.clear();
        for id in self.staged_textures.drain() {
            self.textures.entry(id).and_modify(|texture| texture.submitted = texture.staged);
        }
    }
}

impl WritableTexture {
    fn copy(&self, pixels: &WrittenPixels, rect: PixelRect, stager: &mut Stager<'_>) -> Result<(), RenderError> {
        let PixelRect { origin: [x, top], size: [width, height] } = rect;
        let stride = (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        // The largest textures do not fit one buffer.
        let band = (stager.device().limits().max_buffer_size / u64::from(stride)).min(height.into()) as u32;
        for y in (top..top + height).step_by(band as usize) {
            let height = band.min(top + height - y);
            let (chunk, offset) =
                stager.stage(u64::from(stride) * u64::from(height), COPY_ALIGNMENT, |mut mapped| {
                    let rows = pixels.rows(PixelRect { origin: [x, y], size: [width, height] });
                    for (at, row) in (0..).step_by(stride as usize).zip(rows) {
                        mapped.slice(at..at + row.len()).copy_from_slice(row);
                    }
                })?;
            let layout = wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(stride), rows_per_image: None };
            stager.encoder.copy_buffer_to_texture(
                wgpu::TexelCopyBufferInfo { buffer: &chunk, layout },
                wgpu::TexelCopyTextureInfo { origin: wgpu::Origin3d { x, y, z: 0 }, ..self.texture.as_image_copy() },
                wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            );
        }
        Ok(())
    }

    /// Draws only what lies under the written rectangle.
    fn make_mips(&self, rect: PixelRect, pipeline: &wgpu::RenderPipeline, encoder: &mut wgpu::CommandEncoder) {
        let whole = [self.texture.width(), self.texture.height()];
        let (mut start, mut end) = (rect.origin, [0, 1].map(|axis| rect.origin[axis] + rect.size[axis]));
        for (level, (view, above)) in (1..).zip(&self.mips) {
            // Under an odd side, a pixel's tap drifts by up to one pixel of the level above.
            start = start.map(|start| (start / 2).saturating_sub(1));
            end = [0, 1].map(|axis| end[axis].div_ceil(2).min((whole[axis] >> level).max(1)));
            let load = if rect.size == whole { make::CLEAR } else { wgpu::LoadOp::Load };
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("mip level"),
                color_attachments: &[Some(make::color_attachment(view, load))],
                ..Default::default()
            });
            pass.set_scissor_rect(start[0], start[1], end[0] - start[0], end[1] - start[1]);
            pass.set_pipeline(pipeline);
            pass.set_bind_group(0, above, &[]);
            pass.draw(0..3, 0..1);
        }
    }
}
