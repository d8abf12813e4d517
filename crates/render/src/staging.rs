//! A staging belt: mapped memory that carries a frame's changes to the GPU, and is used again once that frame has ended.
//!
//! wgpu's own belt never frees a chunk, so one large change would hold its memory for good.

use std::sync::mpsc::{self, Receiver, Sender};

use steadyframe_gpu::GpuError;
use wgpu::{BufferUsages, MapMode};

use crate::make;

/// Small changes share one chunk of this size. It holds a frame's changes to several hundred objects.
const LEAST_CHUNK: u64 = 128 << 10;
/// A chunk that this many batches of changes have passed over is freed. Fewer would allocate for a periodic change.
const MOST_IDLE: u32 = 256;

pub struct Staging {
    device: wgpu::Device,
    returns: Sender<wgpu::Buffer>,
    returned: Receiver<wgpu::Buffer>,
    /// Each with how often it has been passed over.
    free: Vec<(wgpu::Buffer, u32)>,
}

/// One batch of changes, and the encoder of their copies.
pub struct Stager<'a> {
    pub encoder: &'a mut wgpu::CommandEncoder,
    staging: &'a mut Staging,
    /// Each with its bytes in use.
    chunks: Vec<(wgpu::Buffer, u64)>,
}

impl Staging {
    pub fn new(device: &wgpu::Device) -> Self {
        let (returns, returned) = mpsc::channel();
        Self { device: device.clone(), returns, returned, free: Vec::new() }
    }

    pub fn begin<'a>(&'a mut self, encoder: &'a mut wgpu::CommandEncoder) -> Stager<'a> {
        self.free.retain_mut(|(_, idle)| {
            *idle += 1;
            *idle < MOST_IDLE
        });
        self.free.extend(self.returned.try_iter().map(|chunk| (chunk, 0)));
        Stager { encoder, staging: self, chunks: Vec::new() }
    }

    fn take_chunk(&mut self, bytes: u64) -> wgpu::Buffer {
        let size = bytes.next_power_of_two().max(LEAST_CHUNK).min(self.device.limits().max_buffer_size).max(bytes);
        match self.free.iter().rposition(|(chunk, _)| chunk.size() == size) {
            Some(index) => self.free.remove(index).0,
            None => make::sized_buffer(
                &self.device,
                "changes",
                size,
                BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
                true,
            ),
        }
    }
}

impl Stager<'_> {
    pub fn device(&self) -> &wgpu::Device {
        &self.staging.device
    }

    /// Lets `fill` write `bytes` bytes, a multiple of four and not zero. Returns the buffer and offset to copy them from.
    pub fn stage(
        &mut self,
        bytes: u64,
        alignment: u64,
        fill: impl FnOnce(wgpu::WriteOnly<'_, [u8]>),
    ) -> Result<(wgpu::Buffer, u64), GpuError> {
        let alignment = alignment.max(wgpu::MAP_ALIGNMENT);
        let has_room = |(chunk, used): &(wgpu::Buffer, u64)| used.next_multiple_of(alignment) + bytes <= chunk.size();
        let index = self.chunks.iter().rposition(has_room).unwrap_or_else(|| {
            self.chunks.push((self.staging.take_chunk(bytes), 0));
            self.chunks.len() - 1
        });
        let (chunk, used) = &mut self.chunks[index];
        let offset = used.next_multiple_of(alignment);
        *used = offset + bytes;
        let mapped = chunk.get_mapped_range_mut(offset..*used);
        fill(mapped.map_err(|error| GpuError::Rejected(error.to_string()))?.slice(..));
        Ok((chunk.clone(), offset))
    }

    /// Writes the start of a buffer.
    pub fn write(&mut self, buffer: &wgpu::Buffer, bytes: &[u8]) -> Result<(), GpuError> {
        if !bytes.is_empty() {
            let (chunk, offset) = self.stage(bytes.len() as u64, 0, |mut mapped| mapped.copy_from_slice(bytes))?;
            self.encoder.copy_buffer_to_buffer(&chunk, offset, buffer, 0, bytes.len() as u64);
        }
        Ok(())
    }

    pub fn finish(self) {
        for (chunk, _) in self.chunks {
            chunk.unmap();
            let (returns, spent) = (self.staging.returns.clone(), chunk.clone());
            let recycle = move |mapped: Result<(), _>| _ = mapped.map(|()| returns.send(spent));
            self.encoder.map_buffer_on_submit(&chunk, MapMode::Write, .., recycle);
        }
    }
}
