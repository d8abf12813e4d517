//! One frame's timestamp queries, and the buffers that bring them to the CPU.

use std::sync::{Arc, OnceLock};

use super::stamps::Stamps;

/// The passes timed in a frame; more go untimed. It allows each of a report's 16 names twice for each eye.
const MAX_TIMED_PASSES: usize = 64;
/// A pair for the frame, then a pair for each pass.
const QUERIES: usize = 2 + 2 * MAX_TIMED_PASSES;

#[derive(Debug)]
pub struct Slot {
    names: Vec<&'static str>,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    /// Whether the mapping succeeded, once that is known. `None` until the queries are resolved.
    mapping: Option<Arc<OnceLock<bool>>>,
    /// Each query's value when it was last read.
    last_values: Vec<u64>,
}

/// The slot's buffer could not be mapped, so the slot cannot be used again.
pub struct Unmapped;

impl Slot {
    pub fn new(device: &wgpu::Device) -> Self {
        use wgpu::BufferUsages as Usages;
        let (label, count) = (Some("frame timer"), QUERIES as u32);
        let size = u64::from(count * wgpu::QUERY_SIZE);
        let buffer =
            |usage| device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false });
        Self {
            names: Vec::with_capacity(MAX_TIMED_PASSES),
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count,
            }),
            resolved: buffer(Usages::QUERY_RESOLVE | Usages::COPY_SRC),
            readable: buffer(Usages::COPY_DST | Usages::MAP_READ),
            mapping: None,
            last_values: vec![0; QUERIES],
        }
    }

    pub fn begin(&mut self, encoder: &mut wgpu::CommandEncoder) {
        self.names.clear();
        self.mapping = None;
        self.stamp(0, encoder);
    }

    /// The query set, and the index of the first of the pass's two queries.
    pub fn add_pass(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, u32)> {
        (self.names.len() < MAX_TIMED_PASSES).then(|| {
            self.names.push(name);
            (&self.queries, 2 * self.names.len() as u32)
        })
    }

    pub fn end(&self, encoder: &mut wgpu::CommandEncoder) {
        self.stamp(1, encoder);
    }

    /// Copies the timestamps to the CPU when `encoder`'s commands have run.
    pub fn resolve(&mut self, encoder: &mut wgpu::CommandEncoder) {
        let count = self.count() as u32;
        encoder.resolve_query_set(&self.queries, 0..count, &self.resolved, 0);
        encoder.copy_buffer_to_buffer(&self.resolved, 0, &self.readable, 0, u64::from(count * wgpu::QUERY_SIZE));
        let mapping = self.mapping.insert(Arc::default()).clone();
        encoder.map_buffer_on_submit(&self.readable, wgpu::MapMode::Read, .., move |result| {
            mapping.get_or_init(|| result.is_ok());
        });
    }

    pub fn is_resolved(&self) -> bool {
        self.mapping.is_some()
    }

    /// Whether [`read`](Self::read) can be called.
    pub fn has_arrived(&self) -> bool {
        self.is_mapped().is_some()
    }

    pub fn read(&mut self) -> Result<Stamps<'_>, Unmapped> {
        if self.is_mapped() != Some(true) {
            return Err(Unmapped);
        }
        let count = self.count();
        let bytes = self.readable.get_mapped_range(..).map_err(|_| Unmapped)?;
        let values = bytes.as_chunks().0[..count].iter().map(|value| u64::from_ne_bytes(*value));
        let stamps = Stamps::new(&self.names, values, &mut self.last_values);
        drop(bytes);
        self.readable.unmap();
        Ok(stamps)
    }

    fn is_mapped(&self) -> Option<bool> {
        self.mapping.as_ref()?.get().copied()
    }

    fn count(&self) -> usize {
        2 + 2 * self.names.len()
    }

    // An empty pass, because a stamp outside any pass needs a feature that mobile GPUs lack.
    fn stamp(&self, index: u32, encoder: &mut wgpu::CommandEncoder) {
        encoder.begin_compute_pass(&wgpu::ComputePassDescriptor {
            label: Some("frame timer"),
            timestamp_writes: Some(wgpu::ComputePassTimestampWrites {
                query_set: &self.queries,
                beginning_of_pass_write_index: Some(index),
                end_of_pass_write_index: None,
            }),
        });
    }
}
