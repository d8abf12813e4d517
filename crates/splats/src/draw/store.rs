//! The clouds' chunks on the GPU. They share one buffer, so that one dispatch reaches them all.

use steadyframe_engine::gpu::QueueGuard;
use steadyframe_engine::render::{Progress, RenderError};
use steadyframe_engine::wgpu::{self, BufferUsages};
use steadyframe_scene::{Asset, AssetId, WeakAsset};

use super::buffers::{buffer, largest_binding};
use crate::pack::Packed;

/// A buffer that has had to grow gets this much more, so that a stream of clouds is not copied for each one.
const HEADROOM: f64 = 1.25;
/// A cloud that is all there fades in over this many seconds, its most visible chunks first.
const FADE_SECONDS: f32 = 0.8;
/// The share of its chunks that are fading at one time, which gives each a tenth of a second at least.
const FADING_SHARE: f32 = 0.125;

/// One set of splats, in the buffer or on its way.
pub(super) struct Resident {
    id: AssetId,
    source: WeakAsset<Packed>,
    /// In bytes, like `length` and `uploaded`.
    pub offset: u64,
    length: u64,
    uploaded: u64,
    chunk_bytes: u64,
    /// The chunks that have begun to fade in. Once all have, it runs on until the last is opaque.
    front: f32,
}

impl Resident {
    /// The chunks to draw.
    pub fn shown(&self) -> u32 {
        (self.front.ceil() as u64).min(self.length / self.chunk_bytes) as u32
    }

    /// The first chunk's opacity, unclamped, and how much less each next one has.
    pub fn fade(&self) -> (f32, f32) {
        (self.front / self.fading_chunks(), self.fading_chunks().recip())
    }

    fn fading_chunks(&self) -> f32 {
        (self.length / self.chunk_bytes) as f32 * FADING_SHARE
    }

    fn last_front(&self) -> f32 {
        (self.length / self.chunk_bytes) as f32 + self.fading_chunks()
    }
}

pub(super) struct Store {
    pub buffer: wgpu::Buffer,
    /// By rising offset.
    residents: Vec<Resident>,
    /// What is still to be copied from earlier buffers: the source, its offset, the new offset and the length.
    moves: Vec<(wgpu::Buffer, u64, u64, u64)>,
}

impl Store {
    pub fn new(device: &wgpu::Device) -> Self {
        Self { buffer: pool(device, 0), residents: Vec::new(), moves: Vec::new() }
    }

    pub fn resident(&self, id: AssetId) -> Option<&Resident> {
        self.residents.iter().find(|resident| resident.id == id)
    }

    /// Whether over half of the buffer belongs to clouds that are gone.
    pub fn is_wasteful(&self) -> bool {
        let live = self.residents.iter().filter(|resident| resident.source.is_alive());
        2 * live.map(|resident| resident.length).sum::<u64>() < self.end()
    }

    /// Makes room for each of `wanted`, and frees that of clouds which are gone. One that cannot fit is passed over.
    pub fn reserve(&mut self, device: &wgpu::Device, wanted: &[Asset<Packed>]) -> Result<(), RenderError> {
        let bytes = |packed: &Asset<Packed>| size_of_val(&packed.words[..]) as u64;
        let new: Vec<_> = wanted.iter().filter(|packed| self.resident(packed.id()).is_none()).collect();
        let (live, limit) = (self.progress().total, largest_binding(device));
        // One that cannot fit asks for no room, or every call would make the largest buffer and move all into it.
        let add_if_it_fits = |sum: u64, length: u64| if live + sum + length <= limit { sum + length } else { sum };
        let added = new.iter().copied().map(bytes).fold(0, add_if_it_fits);
        // A move must have been submitted before its destination can be the source of another.
        if (self.end() + added > self.buffer.size() || self.is_wasteful()) && self.moves.is_empty() {
            self.residents.retain(|resident| resident.source.is_alive());
            let kept: u64 = self.residents.iter().map(|resident| resident.length).sum();
            let headroom = if kept > 0 && added > 0 { HEADROOM } else { 1.0 };
            self.move_to(pool(device, (((kept + added) as f64 * headroom) as u64).min(limit)));
        }
        let mut outcome = Ok(());
        for packed in new {
            let (offset, length) = (self.end(), bytes(packed));
            if offset + length <= self.buffer.size() {
                let (id, source, chunk_bytes) = (packed.id(), packed.downgrade(), 4 * packed.chunk_words() as u64);
                self.residents.push(Resident { id, source, offset, length, uploaded: 0, chunk_bytes, front: 0.0 });
            } else if offset + length > limit {
                let what = format!("a cloud of {} splats", packed.count);
                outcome = Err(RenderError::TooLarge { what, bytes: offset + length, limit });
            }
        }
        outcome
    }

    /// Copies what `reserve` has moved, and then up to about `most` more bytes. Says how many that were.
    pub fn upload(&mut self, device: &wgpu::Device, queue: &QueueGuard<'_>, most: u64) -> u64 {
        let mut sent = 0;
        if !self.moves.is_empty() {
            let mut encoder = device.create_command_encoder(&Default::default());
            for (source, from, to, length) in self.moves.drain(..) {
                encoder.copy_buffer_to_buffer(&source, from, &self.buffer, to, length);
                sent += length;
            }
            queue.submit([encoder.finish()]);
        }
        // Each gets the same share of its length, so that no cloud waits for another.
        let Progress { done, total } = self.progress();
        let share = most as f64 / (total - done).max(1) as f64;
        for resident in self.residents.iter_mut().filter(|resident| most > 0 && resident.uploaded < resident.length) {
            let Some(packed) = resident.source.upgrade() else { continue };
            let left = resident.length - resident.uploaded;
            let length = ((left as f64 * share) as u64).clamp(1, left).next_multiple_of(resident.chunk_bytes);
            let bytes = &bytemuck::cast_slice(&packed.words)[resident.uploaded as usize..][..length as usize];
            queue.write_buffer(&self.buffer, resident.offset + resident.uploaded, bytes);
            resident.uploaded += length;
            sent += length;
        }
        sent
    }

    /// In bytes.
    pub fn progress(&self) -> Progress {
        let live = || self.residents.iter().filter(|resident| resident.source.is_alive());
        Progress { done: live().map(|each| each.uploaded).sum(), total: live().map(|each| each.length).sum() }
    }

    /// Moves the fades on, as far as the uploads allow.
    pub fn fade_in(&mut self, seconds: f32) {
        for resident in &mut self.residents {
            let is_whole = resident.uploaded == resident.length;
            let most = if is_whole { resident.last_front() } else { (resident.uploaded / resident.chunk_bytes) as f32 };
            resident.front = (resident.front + resident.last_front() * seconds / FADE_SECONDS).min(most);
        }
    }

    /// Shows everything at once. All of it has to be uploaded before the frame is submitted.
    pub fn end_fades(&mut self) {
        self.residents.iter_mut().for_each(|resident| resident.front = resident.last_front());
    }

    fn end(&self) -> u64 {
        self.residents.last().map_or(0, |last| last.offset + last.length)
    }

    fn move_to(&mut self, buffer: wgpu::Buffer) {
        let (old, mut end) = (std::mem::replace(&mut self.buffer, buffer), 0);
        for resident in &mut self.residents {
            self.moves.extend((resident.uploaded > 0).then(|| (old.clone(), resident.offset, end, resident.uploaded)));
            resident.offset = end;
            end += resident.length;
        }
    }
}

fn pool(device: &wgpu::Device, bytes: u64) -> wgpu::Buffer {
    buffer(device, "splats", bytes, BufferUsages::STORAGE | BufferUsages::COPY_DST | BufferUsages::COPY_SRC)
}
