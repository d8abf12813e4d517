//! Cuts an asset's upload into slices of finished commands, off the loop's thread.

use std::sync::Arc;
use std::sync::mpsc::SyncSender;

use steadyframe_core::Span;
use steadyframe_scene::{AssetId, Environment, Mesh, Texture, WeakAsset};
use wgpu::{BufferUsages, TextureFormat, TextureUsages};

use super::environment::{GpuEnvironment, Prefilter};
use super::mesh::{GpuMesh, Packed};
use super::sky::{self, GpuSky};
use super::texture::Form;
use crate::layouts::Layouts;
use crate::make;

/// The least that a frame with any budget uploads. Larger overruns a small budget; smaller spends it on overhead.
const SLICE_BYTES: usize = 1 << 20;
/// A third of what PCIe 3.0 ×16 carries. Higher lets copies run into the next frame; lower slows loading.
const BYTES_PER_NANO: f64 = 4.0;

pub enum Order {
    Mesh(WeakAsset<Mesh>),
    Texture(WeakAsset<Texture>),
    Environment(WeakAsset<Environment>),
    Sky(WeakAsset<Environment>),
}

pub enum Step {
    Slice(Box<Slice>),
    /// After the last slice; or early and with nothing, if the asset was dropped.
    End(Option<Loaded>),
}

pub struct Slice {
    pub commands: wgpu::CommandBuffer,
    pub bytes: u64,
    /// An estimate of its time on the GPU.
    pub cost: Span,
}

pub enum Loaded {
    Mesh(GpuMesh),
    Texture(wgpu::TextureView),
    Environment(Arc<GpuEnvironment>),
    /// With the id of its environment.
    Sky(AssetId, GpuSky),
}

pub struct Loader {
    device: wgpu::Device,
    layouts: Layouts,
    prefilter: Option<Prefilter>,
}

/// One asset's upload. Its methods give `None` once nobody wants the result.
pub struct Upload<'a> {
    pub device: &'a wgpu::Device,
    id: AssetId,
    outbox: &'a SyncSender<(AssetId, Step)>,
    is_wanted: &'a dyn Fn() -> bool,
}

/// One level of a texture, in tight rows of pixels or blocks.
pub struct Level<'a> {
    pub size: [u32; 2],
    pub bytes: &'a [u8],
}

impl Loader {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        Self { device: device.clone(), layouts: layouts.clone(), prefilter: None }
    }

    pub fn load(&mut self, id: AssetId, order: Order, outbox: &SyncSender<(AssetId, Step)>) -> Option<()> {
        let Self { device, layouts, prefilter } = self;
        let is_wanted = || match &order {
            Order::Mesh(mesh) => mesh.is_alive(),
            // The upload itself holds the pixels.
            Order::Texture(texture) => texture.holders() > 1,
            Order::Environment(map) | Order::Sky(map) => map.is_alive(),
        };
        let upload = Upload { device, id, outbox, is_wanted: &is_wanted };
        let loaded = match &order {
            Order::Mesh(mesh) => mesh.upgrade().map(|mesh| Packed::new(&mesh)).and_then(|packed| {
                packed.into_gpu(device, layouts, |bytes, usage| upload.buffer(bytes, usage)).map(Loaded::Mesh)
            }),
            Order::Texture(texture) => texture.upgrade().and_then(|texture| upload.map(&texture)).map(Loaded::Texture),
            Order::Environment(map) => {
                let prefilter = prefilter.get_or_insert_with(|| Prefilter::new(device, layouts));
                prefilter.run(&upload, layouts, map).map(Arc::new).map(Loaded::Environment)
            }
            Order::Sky(map) => sky::load(&upload, map).map(|(map, sky)| Loaded::Sky(map, sky)),
        };
        outbox.send((id, Step::End(loaded))).ok()
    }
}

impl Upload<'_> {
    pub fn slice(&self, bytes: usize, cost: Span, encode: impl FnOnce(&mut wgpu::CommandEncoder)) -> Option<()> {
        (self.is_wanted)().then_some(())?;
        let mut encoder = self.device.create_command_encoder(&Default::default());
        encode(&mut encoder);
        let slice = Slice { commands: encoder.finish(), bytes: bytes as u64, cost };
        self.outbox.send((self.id, Step::Slice(Box::new(slice)))).ok()
    }

    fn copy(&self, bytes: &[u8], encode: impl FnOnce(&mut wgpu::CommandEncoder, &wgpu::Buffer)) -> Option<()> {
        // Mappable, so that wgpu puts no copy of its own ahead of the next frame.
        let staging =
            make::filled_buffer(self.device, "upload", bytes, BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC);
        let cost = Span::from_nanos_f64(bytes.len() as f64 / BYTES_PER_NANO);
        self.slice(bytes.len(), cost, |encoder| encode(encoder, &staging))
    }

    fn buffer(&self, bytes: &[u8], usage: BufferUsages) -> Option<wgpu::Buffer> {
        let buffer = make::buffer(self.device, "mesh", bytes.len() as u64, usage | BufferUsages::COPY_DST);
        for (offset, part) in (0..).step_by(SLICE_BYTES).zip(bytes.chunks(SLICE_BYTES)) {
            self.copy(part, |encoder, staging| {
                encoder.copy_buffer_to_buffer(staging, 0, &buffer, offset, part.len() as u64);
            })?;
        }
        Some(buffer)
    }

    fn map(&self, texture: &Texture) -> Option<wgpu::TextureView> {
        let Form { pixels, format, max_side } = Form::of(texture, self.device);
        let levels = texture.levels_in(pixels, max_side)?;
        let levels: Vec<_> =
            levels.iter().map(|level| Level { size: [level.width, level.height], bytes: &level.pixels }).collect();
        self.texture(format, &levels)
    }

    pub fn texture(&self, format: TextureFormat, levels: &[Level<'_>]) -> Option<wgpu::TextureView> {
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        let texture = self.device.create_texture(&wgpu::TextureDescriptor {
            mip_level_count: levels.len() as u32,
            ..make::texture("map", levels.first()?.size, 1, format, usage)
        });
        let (block_width, block_height) = format.block_dimensions();
        // Bands of rows fill a slice, so that all the small levels share one.
        let (mut staged, mut bands) = (Vec::new(), Vec::new());
        for (mip_level, &Level { size: [width, height], bytes }) in (0..).zip(levels) {
            let row = bytes.len() / height.div_ceil(block_height) as usize;
            let stride = row.next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
            let rows_per_band = (SLICE_BYTES / stride).max(1);
            for (y, band) in (0..).step_by(rows_per_band).zip(bytes.chunks(rows_per_band * row)) {
                // Direct3D 12 places a copy's source at multiples of 512.
                staged.resize(staged.len().next_multiple_of(512), 0);
                let offset = staged.len() as u64;
                for pixels in band.chunks(row) {
                    staged.extend_from_slice(pixels);
                    staged.resize(staged.len() + stride - row, 0);
                }
                bands.push((
                    wgpu::TexelCopyBufferLayout { offset, bytes_per_row: Some(stride as u32), rows_per_image: None },
                    wgpu::TexelCopyTextureInfo {
                        mip_level,
                        origin: wgpu::Origin3d { x: 0, y: y * block_height, z: 0 },
                        ..texture.as_image_copy()
                    },
                    // A copy covers whole blocks, even where the level's edge cuts them.
                    wgpu::Extent3d {
                        width: width.next_multiple_of(block_width),
                        height: (band.len() / row) as u32 * block_height,
                        depth_or_array_layers: 1,
                    },
                ));
                if staged.len() >= SLICE_BYTES / 2 || mip_level as usize == levels.len() - 1 {
                    self.copy(&staged, |encoder, buffer| {
                        for (layout, place, size) in bands.drain(..) {
                            encoder.copy_buffer_to_texture(wgpu::TexelCopyBufferInfo { buffer, layout }, place, size);
                        }
                    })?;
                    staged.clear();
                }
            }
        }
        Some(texture.create_view(&Default::default()))
    }
}
