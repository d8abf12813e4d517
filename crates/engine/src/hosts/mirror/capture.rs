//! Reads the left eye back from the headset's device, scaled for the mirror. It never waits for the GPU.

use std::sync::mpsc::{self, Receiver, Sender};

use glam::{UVec2, Vec2};
use steadyframe_gpu::{Attachment, Gpu, Target};

use super::Picture;
use crate::frame::Submitted;
use crate::hosts::overlay;

/// The most pixels in a picture, a 1280×720 window's. The loop's thread copies them, so more take from its frame. A
/// larger window scales the picture up.
const MOST_PIXELS: u32 = 1280 * 720;
/// The longest side of a picture.
const LONGEST_SIDE: u32 = 1280;
/// One picture is on the GPU while the one before it is read.
const BUFFERS: usize = 2;

/// A buffer that the GPU has filled, and the size of its picture.
type Filled = (wgpu::Buffer, [u32; 2]);

pub struct Capture {
    pipeline: wgpu::RenderPipeline,
    sampler: wgpu::Sampler,
    part: wgpu::Buffer,
    scaled: Target,
    free: Vec<wgpu::Buffer>,
    filled: (Sender<Filled>, Receiver<Filled>),
    pub gpu: Gpu,
}

impl Capture {
    pub fn new(gpu: &Gpu) -> Self {
        let device = gpu.device();
        let module = &device.create_shader_module(wgpu::include_wgsl!("capture.wgsl"));
        let (entry_point, targets) = (None, &[Some(Picture::FORMAT.into())]);
        let pipeline = device.create_render_pipeline(&wgpu::RenderPipelineDescriptor {
            label: Some("mirror"),
            layout: None,
            vertex: wgpu::VertexState { module, entry_point, compilation_options: Default::default(), buffers: &[] },
            primitive: Default::default(),
            depth_stencil: None,
            multisample: Default::default(),
            fragment: Some(wgpu::FragmentState {
                module,
                entry_point,
                compilation_options: Default::default(),
                targets,
            }),
            multiview_mask: None,
            cache: None,
        });
        let (mag_filter, min_filter) = (wgpu::FilterMode::Linear, wgpu::FilterMode::Linear);
        let sampler = device.create_sampler(&wgpu::SamplerDescriptor { mag_filter, min_filter, ..Default::default() });
        let part = device.create_buffer(&wgpu::BufferDescriptor {
            label: Some("mirror"),
            size: size_of::<[f32; 4]>() as u64,
            usage: wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC;
        let scaled = Target::new(Attachment::new(Picture::texture(device, [LONGEST_SIDE; 2], usage)));
        let readback = wgpu::BufferDescriptor {
            label: Some("mirror"),
            // Each row may be padded.
            size: (MOST_PIXELS * 4 + LONGEST_SIDE * wgpu::COPY_BYTES_PER_ROW_ALIGNMENT).into(),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        };
        let free = (0..BUFFERS).map(|_| device.create_buffer(&readback)).collect();
        Self { pipeline, sampler, part, scaled, free, filled: mpsc::channel(), gpu: gpu.clone() }
    }

    /// Submits a copy of the frame in the shape of `window`, unless all buffers are in use.
    pub fn start(&mut self, frame: &Submitted<'_>, window: [u32; 2]) {
        let Some(buffer) = self.free.pop() else { return };
        let part = covering(frame.target.size(), frame.target.viewport(frame.pixels), window);
        let size = picture_size(Vec2::new(part[2], part[3]) * UVec2::from(frame.target.size()).as_vec2(), window);
        self.gpu.queue(frame.permit).write_buffer(&self.part, 0, part.map(f32::to_ne_bytes).as_flattened());
        let resources = [
            wgpu::BindingResource::TextureView(&frame.target.color.layer_views()[0]),
            wgpu::BindingResource::Sampler(&self.sampler),
            self.part.as_entire_binding(),
        ];
        let entries: Vec<_> =
            (0..).zip(resources).map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource }).collect();
        let layout = &self.pipeline.get_bind_group_layout(0);
        let group =
            self.gpu.device().create_bind_group(&wgpu::BindGroupDescriptor { label: None, layout, entries: &entries });
        let scale = overlay::pass(&self.gpu, &self.scaled, wgpu::LoadOp::Load, |pass| {
            pass.set_viewport(0.0, 0.0, size[0] as f32, size[1] as f32, 0.0, 1.0);
            pass.set_pipeline(&self.pipeline);
            pass.set_bind_group(0, &group, &[]);
            pass.draw(0..3, 0..1);
        });
        let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
        let destination = wgpu::TexelCopyBufferInfo { buffer: &buffer, layout: Picture::layout(size) };
        encoder.copy_texture_to_buffer(self.scaled.color.texture().as_image_copy(), destination, Picture::extent(size));
        // A map fails only with the device, which takes this capture along.
        let (done, filled) = (self.filled.0.clone(), buffer.clone());
        encoder.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |mapped| {
            mapped.iter().for_each(|()| _ = done.send((filled.clone(), size)));
        });
        self.gpu.queue(frame.permit).submit([scale, encoder.finish()]);
    }

    /// Overwrites `picture` with the oldest copy that has arrived, and says whether one had.
    pub fn collect(&mut self, picture: &mut Picture) -> bool {
        let Ok((buffer, size)) = self.filled.1.try_recv() else { return false };
        let read = buffer.get_mapped_range(..u64::from(Picture::row_bytes(size) * size[1])).map(|bytes| {
            picture.size = size;
            picture.bytes.clear();
            picture.bytes.extend_from_slice(&bytes);
        });
        buffer.unmap();
        self.free.push(buffer);
        read.is_ok()
    }
}

/// The window's shape, with no more pixels than it has, than `source` has, or than the limits allow.
fn picture_size(source: Vec2, window: [u32; 2]) -> [u32; 2] {
    let size = UVec2::from(window).as_vec2().min(source);
    let scale = (MOST_PIXELS as f32 / size.element_product()).sqrt().min(LONGEST_SIDE as f32 / size.max_element());
    (size * scale.min(1.0)).as_uvec2().max(UVec2::ONE).into()
}

/// The largest middle part of the picture that has the window's shape: its corner and size, as shares of the texture.
fn covering(texture: [u32; 2], picture: [u32; 2], window: [u32; 2]) -> [f32; 4] {
    let [texture, picture, window]: [Vec2; 3] = [texture, picture, window].map(|size| UVec2::from(size).as_vec2());
    let size = window * (picture / window).min_element();
    let (corner, size) = ((picture - size) / 2.0 / texture, size / texture);
    [corner.x, corner.y, size.x, size.y]
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_wide_window_shows_the_middle_band_of_a_picture_drawn_with_fewer_pixels() {
        assert_eq!(super::covering([800, 800], [400, 400], [1000, 500]), [0.0, 0.125, 0.5, 0.25]);
    }

    #[test]
    fn a_picture_is_never_larger_than_its_window_its_source_or_its_buffer() {
        let size = |source: [f32; 2], window| super::picture_size(source.into(), window);
        assert_eq!(size([2000.0, 1000.0], [640, 320]), [640, 320]);
        assert_eq!(size([96.0, 48.0], [640, 320]), [96, 48]);
        assert_eq!(size([3840.0, 2160.0], [3840, 2160]), [1280, 720]);
        assert_eq!(size([3840.0, 3840.0], [3840, 3840]), [960, 960]);
        assert_eq!(size([5120.0, 0.5], [10_240, 1]), [1280, 1]);
    }
}
