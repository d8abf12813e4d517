//! Paints a panel's canvas into a mipmapped texture.
//!
//! egui-wgpu would compile its pipeline inside a frame, and write to the queue while the frame is encoded. This encodes
//! with the frame and writes under its permit, so a frame that is dropped loses nothing.

use std::collections::HashMap;

use egui::{TextureFilter, TextureId, TextureOptions, TextureWrapMode};
use steadyframe_engine::gpu::{Gpu, QueueGuard, TimedFrame};
use steadyframe_engine::render::{PassContext, TexturePipeline};
use steadyframe_engine::wgpu::{self, BindingResource, BufferUsages, FilterMode, TextureFormat, TextureUsages};

use super::canvas::{Canvas, Image, Vertex};
use crate::upload::{GrowingBuffer, group, group_layout};

const FORMAT: TextureFormat = TextureFormat::Rgba8UnormSrgb;
/// In the last level a 30 cm panel is 19 pixels wide, and nothing on it can be read.
const LEVELS: u32 = 6;
/// A texture's sides are multiples of this. So each level is exactly half the last, and a panel can grow a little.
const SIDE_STEP: u32 = 256;

const VERTICES: &[wgpu::VertexBufferLayout<'_>] = &[wgpu::VertexBufferLayout {
    array_stride: size_of::<Vertex>() as u64,
    step_mode: wgpu::VertexStepMode::Vertex,
    attributes: &wgpu::vertex_attr_array![0 => Float32x2, 1 => Float32x2, 2 => Unorm8x4],
}];

pub struct Pipelines {
    paint: TexturePipeline,
    halve: TexturePipeline,
}

impl Pipelines {
    pub fn new() -> Self {
        Self {
            paint: TexturePipeline::new(include_str!("paint.wgsl"), FORMAT, VERTICES).named("paint.wgsl").awaited(),
            halve: TexturePipeline::new(include_str!("halve.wgsl"), FORMAT, &[]).named("halve.wgsl").awaited(),
        }
    }

    pub fn prepare(&mut self, context: &PassContext<'_>, device: &Device) {
        self.paint.prepare(context, Some(&device.layout));
        self.halve.prepare(context, Some(&device.layout));
    }
}

/// What all panels on one GPU share.
pub struct Device {
    pub gpu: Gpu,
    /// A texture and its sampler.
    pub layout: wgpu::BindGroupLayout,
    sampler: wgpu::Sampler,
}

impl Device {
    pub fn new(gpu: &Gpu) -> Self {
        let texture = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: true },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let sampler = gpu.device().create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: FilterMode::Linear,
            min_filter: FilterMode::Linear,
            mipmap_filter: wgpu::MipmapFilterMode::Linear,
            // On a quad that is seen edge-on, the anisotropic filter of Debian 12's lavapipe can run for minutes.
            anisotropy_clamp: if gpu.is_software() { 1 } else { 16 },
            ..Default::default()
        });
        let types = [texture, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering)];
        Self { gpu: gpu.clone(), layout: group_layout(gpu.device(), &types), sampler }
    }

    fn texture(
        &self,
        [width, height]: [u32; 2],
        levels: u32,
        format: TextureFormat,
        usage: TextureUsages,
    ) -> wgpu::Texture {
        self.gpu.device().create_texture(&wgpu::TextureDescriptor {
            label: Some("panel"),
            size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
            mip_level_count: levels,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format,
            usage: usage | TextureUsages::TEXTURE_BINDING,
            view_formats: &[],
        })
    }

    fn group(&self, view: &wgpu::TextureView, sampler: &wgpu::Sampler) -> wgpu::BindGroup {
        group(self.gpu.device(), &self.layout, [BindingResource::TextureView(view), BindingResource::Sampler(sampler)])
    }
}

/// One panel's GPU state.
pub struct Surface {
    pub texture: wgpu::Texture,
    /// For sampling all its levels.
    pub group: wgpu::BindGroup,
    levels: Vec<(wgpu::TextureView, wgpu::BindGroup)>,
    vertices: GrowingBuffer,
    indices: GrowingBuffer,
    images: HashMap<TextureId, GpuImage>,
    /// The canvas's version that the texture holds.
    painted: Option<u64>,
}

struct GpuImage {
    texture: wgpu::Texture,
    group: wgpu::BindGroup,
    made_for: ([usize; 2], TextureOptions),
}

impl Surface {
    pub fn new(device: &Device, canvas: &Canvas) -> Self {
        let size = canvas.painting.size.map(|side| side.max(1).next_multiple_of(SIDE_STEP));
        let texture = device.texture(size, LEVELS, FORMAT, TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC);
        let level = |base_mip_level| {
            let one = wgpu::TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..Default::default() };
            let view = texture.create_view(&one);
            let group = device.group(&view, &device.sampler);
            (view, group)
        };
        Self {
            group: device.group(&texture.create_view(&Default::default()), &device.sampler),
            levels: (0..LEVELS).map(level).collect(),
            texture,
            vertices: GrowingBuffer::new(device.gpu.device(), BufferUsages::VERTEX),
            indices: GrowingBuffer::new(device.gpu.device(), BufferUsages::INDEX),
            images: HashMap::new(),
            painted: None,
        }
    }

    pub fn fits(&self, canvas: &Canvas) -> bool {
        let [width, height] = canvas.painting.size;
        width <= self.texture.width() && height <= self.texture.height()
    }

    pub fn is_stale(&self, canvas: &Canvas) -> bool {
        self.painted != Some(canvas.version)
    }

    /// Encodes the painting. What it reads comes with [`Self::write`].
    pub fn paint(
        &mut self,
        canvas: &mut Canvas,
        device: &Device,
        pipelines: &Pipelines,
        encoder: &mut wgpu::CommandEncoder,
        timed: &mut TimedFrame,
    ) {
        self.follow_images(canvas, device);
        let painting = &canvas.painting;
        self.vertices.reserve(device.gpu.device(), &painting.vertices);
        self.indices.reserve(device.gpu.device(), &painting.indices);
        let mut pass = begin(encoder, &self.levels[0].0, timed.render_pass("panel_textures"));
        let [width, height] = painting.size.map(|side| side.max(1) as f32);
        pass.set_viewport(0.0, 0.0, width, height, 0.0, 1.0);
        pipelines.paint.bind(&mut pass);
        pass.set_vertex_buffer(0, self.vertices.0.slice(..));
        pass.set_index_buffer(self.indices.0.slice(..), wgpu::IndexFormat::Uint32);
        for draw in &painting.draws {
            let [x, y, width, height] = draw.scissor;
            let Some(image) = self.images.get(&draw.image).filter(|_| width > 0 && height > 0) else { continue };
            pass.set_scissor_rect(x, y, width, height);
            pass.set_bind_group(0, &image.group, &[]);
            pass.draw_indexed(draw.indices.clone(), 0, 0..1);
        }
        drop(pass);
        for [(_, larger), (smaller, _)] in self.levels.array_windows() {
            let mut pass = begin(encoder, smaller, None);
            pipelines.halve.bind(&mut pass);
            pass.set_bind_group(0, larger, &[]);
            pass.draw(0..3, 0..1);
        }
    }

    /// Call it when the frame that painted is about to be submitted.
    pub fn write(&mut self, canvas: &mut Canvas, queue: &QueueGuard<'_>) {
        self.vertices.write(queue, &canvas.painting.vertices, 0);
        self.indices.write(queue, &canvas.painting.indices, 0);
        for (id, image) in canvas.images.iter_mut().filter(|(_, image)| !image.stale_rows.is_empty()) {
            let Some(GpuImage { texture, .. }) = self.images.get(id) else { continue };
            let (rows, stride) = (std::mem::take(&mut image.stale_rows), 4 * texture.width());
            let origin = wgpu::Origin3d { y: rows.start as u32, ..wgpu::Origin3d::ZERO };
            queue.write_texture(
                wgpu::TexelCopyTextureInfo { origin, ..texture.as_image_copy() },
                &image.pixels.as_raw()[rows.start * stride as usize..rows.end * stride as usize],
                wgpu::TexelCopyBufferLayout { bytes_per_row: Some(stride), ..Default::default() },
                wgpu::Extent3d { height: rows.len() as u32, ..texture.size() },
            );
        }
        self.painted = Some(canvas.version);
    }

    /// An image that is empty, or too large for the GPU, is not drawn.
    fn follow_images(&mut self, canvas: &mut Canvas, device: &Device) {
        let kind = |image: &Image| (image.pixels.resolution(), image.options);
        self.images.retain(|id, made| canvas.images.get(id).map(kind) == Some(made.made_for));
        let sides = 1..=device.gpu.device().limits().max_texture_dimension_2d as usize;
        for (&id, image) in &mut canvas.images {
            if image.pixels.resolution().iter().all(|side| sides.contains(side)) {
                self.images.entry(id).or_insert_with(|| GpuImage::new(device, image));
            }
        }
    }
}

impl GpuImage {
    fn new(device: &Device, image: &mut Image) -> Self {
        let (size, options) = (image.pixels.resolution(), image.options);
        image.stale_rows = 0..size[1];
        let filter = |filter| if filter == TextureFilter::Nearest { FilterMode::Nearest } else { FilterMode::Linear };
        let wrap = match options.wrap_mode {
            TextureWrapMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
            TextureWrapMode::Repeat => wgpu::AddressMode::Repeat,
            TextureWrapMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
        };
        let sampler = device.gpu.device().create_sampler(&wgpu::SamplerDescriptor {
            mag_filter: filter(options.magnification),
            min_filter: filter(options.minification),
            address_mode_u: wrap,
            address_mode_v: wrap,
            ..Default::default()
        });
        let texture =
            device.texture(size.map(|side| side as u32), 1, TextureFormat::Rgba8Unorm, TextureUsages::COPY_DST);
        Self {
            group: device.group(&texture.create_view(&Default::default()), &sampler),
            texture,
            made_for: (size, options),
        }
    }
}

fn begin<'a>(
    encoder: &'a mut wgpu::CommandEncoder,
    view: &wgpu::TextureView,
    timestamp_writes: Option<wgpu::RenderPassTimestampWrites<'_>>,
) -> wgpu::RenderPass<'a> {
    let ops = wgpu::Operations { load: wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT), store: wgpu::StoreOp::Store };
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
        label: Some("panel"),
        color_attachments: &[Some(color)],
        timestamp_writes,
        ..Default::default()
    })
}
