//! Blends the camera's image under a finished picture, so that it works with any renderer and gets no tone curve.

use glam::Affine2;
use steadyframe_core::Permit;
use steadyframe_gpu::{Gpu, Target};

use crate::CameraImage;

/// The image shows where the picture's premultiplied alpha leaves room.
const UNDER: wgpu::BlendComponent = wgpu::BlendComponent {
    src_factor: wgpu::BlendFactor::OneMinusDstAlpha,
    dst_factor: wgpu::BlendFactor::One,
    operation: wgpu::BlendOperation::Add,
};

pub struct Backdrop {
    pipeline: wgpu::RenderPipeline,
    mapping: wgpu::Buffer,
    sampler: wgpu::Sampler,
    planes: Option<Planes>,
}

struct Planes {
    size: [u32; 2],
    textures: [wgpu::Texture; 2],
    bindings: wgpu::BindGroup,
}

impl Backdrop {
    pub fn new(device: &wgpu::Device, format: wgpu::TextureFormat) -> Self {
        let label = Some("backdrop");
        let module = &device.create_shader_module(wgpu::include_wgsl!("backdrop.wgsl"));
        let blend = Some(wgpu::BlendState { color: UNDER, alpha: UNDER });
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label,
            layout: None,
            vertex: wgpu::VertexState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                buffers: &[],
            },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point: None,
                compilation_options: Default::default(),
                targets: &[Some(wgpu::ColorTargetState { blend, ..format.into() })],
            }),
            multiview_mask: None,
            cache: None,
        });
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let size = size_of::<[f32; 8]>() as u64;
        let filter = wgpu::FilterMode::Linear;
        Self {
            pipeline,
            mapping: device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false }),
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                mag_filter: filter,
                min_filter: filter,
                ..Default::default()
            }),
            planes: None,
        }
    }

    pub fn upload(&mut self, gpu: &Gpu, permit: &Permit, image: &CameraImage) {
        let planes = self.planes.take().filter(|planes| planes.size == image.size);
        let planes = planes.unwrap_or_else(|| self.allocate(gpu.device(), image.size));
        for (texture, bytes) in planes.textures.iter().zip([&image.luma, &image.chroma]) {
            // A row of chroma has half the texels, of two bytes each.
            let layout = wgpu::TexelCopyBufferLayout { bytes_per_row: Some(image.size[0]), ..Default::default() };
            gpu.queue(permit).write_texture(texture.as_image_copy(), bytes, layout, texture.size());
        }
        self.planes = Some(planes);
    }

    /// Draws the last image that was uploaded. With `clears`, the target holds no picture.
    pub fn draw(&self, gpu: &Gpu, permit: &Permit, target: &Target, image_from_screen: Affine2, clears: bool) {
        let Some(planes) = &self.planes else { return };
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let load = if clears { wgpu::LoadOp::Clear(wgpu::Color::TRANSPARENT) } else { wgpu::LoadOp::Load };
        let ops = wgpu::Operations { load, store: wgpu::StoreOp::Store };
        for view in target.color.layer_views() {
            let mut pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("backdrop"),
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view,
                    depth_slice: None,
                    resolve_target: None,
                    ops,
                })],
                ..Default::default()
            });
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &planes.bindings, &[]);
            pass.draw(0..3, 0..1);
        }
        let queue = gpu.queue(permit);
        queue.write_buffer(&self.mapping, 0, bytemuck::cast_slice(&image_from_screen.to_cols_array()));
        queue.submit([encoder.finish()]);
    }

    fn allocate(&self, device: &wgpu::Device, size: [u32; 2]) -> Planes {
        let textures = [(wgpu::TextureFormat::R8Unorm, 1), (wgpu::TextureFormat::Rg8Unorm, 2)].map(|(format, step)| {
            device.create_texture(&wgpu::TextureDescriptor {
                label: Some("camera"),
                size: wgpu::Extent3d { width: size[0] / step, height: size[1] / step, depth_or_array_layers: 1 },
                mip_level_count: 1,
                sample_count: 1,
                dimension: wgpu::TextureDimension::D2,
                format,
                usage: wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST,
                view_formats: &[],
            })
        });
        let [luma, chroma] = textures.each_ref().map(|texture| texture.create_view(&Default::default()));
        let resources = [
            self.mapping.as_entire_binding(),
            wgpu::BindingResource::TextureView(&luma),
            wgpu::BindingResource::TextureView(&chroma),
            wgpu::BindingResource::Sampler(&self.sampler),
        ];
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        let bindings =
            device.create_bind_group(&wgpu::BindGroupDescriptor { label: Some("camera"), layout, entries: &entries });
        Planes { size, textures, bindings }
    }
}
