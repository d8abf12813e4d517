//! Times frames and their passes on the GPU, with no wait.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicU8, Ordering};
use std::sync::{Arc, Mutex};

use steadyframe_core::{GpuClock, GpuReport, Instant, Span, system_clock};

use crate::device::lock;
use crate::{Gpu, vulkan};

/// The passes timed in a frame; more go untimed. It allows each of a report's 16 names twice for each eye.
const MAX_TIMED_PASSES: usize = 64;
/// A pair for the frame, then a pair for each pass.
const QUERIES: u32 = 2 + 2 * MAX_TIMED_PASSES as u32;
/// The reports kept for a caller who does not poll. No host has this many frames in flight.
const MAX_PENDING: usize = 16;
/// Clocks drift 0.1 ms apart in this time at worst. Each calibration is a call into the kernel.
const RECALIBRATE_AFTER: Span = Span::from_secs(1);
/// A reading of the GPU's clock that took longer was interrupted, and would be wrong by up to half of that.
const SLOWEST_READING: Span = Span::from_micros(500);

const WAITING: u8 = 0;
const MAPPED: u8 = 1;
const FAILED: u8 = 2;

/// Measures each frame's work on the GPU, for the pacer. On a device without timestamps it gives no reports.
///
/// ```
/// # use steadyframe_gpu::*;
/// # let gpu = Gpu::headless(&Requirements::default())?;
/// # let (permit, frame_index) = (gpu.permit()?, 1);
/// let mut timer = FrameTimer::new(&gpu);
///
/// let mut encoder = gpu.device().create_command_encoder(&Default::default());
/// let mut timed = timer.begin(frame_index, &mut encoder);
/// // Encode passes here. To time one by name, give it `timestamp_writes: timed.render_pass("forward")`.
/// let commands = timed.finish(encoder);
/// timer.submit(&gpu.queue(&permit), timed, [commands]);
///
/// while let Some(report) = timer.poll() {
///     println!("frame {} took {}", report.frame, report.end - report.start);
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct FrameTimer {
    gpu: Gpu,
    clock: GpuClock,
    calibrated_at: Option<Instant>,
    free: Arc<Mutex<Vec<Slot>>>,
    pending: VecDeque<(Slot, Instant)>,
}

/// The timestamps of a frame that is being encoded. Dropping it, with its commands unsubmitted, does no harm.
#[derive(Debug)]
pub struct TimedFrame {
    slot: Option<Slot>,
    finished: bool,
    free: Arc<Mutex<Vec<Slot>>>,
}

#[derive(Debug)]
struct Slot {
    frame: u64,
    names: Vec<&'static str>,
    queries: wgpu::QuerySet,
    resolved: wgpu::Buffer,
    readable: wgpu::Buffer,
    state: Arc<AtomicU8>,
}

impl FrameTimer {
    /// A timer for frames on `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        let clock = GpuClock::new(gpu.nanos_per_tick());
        Self { gpu: gpu.clone(), clock, calibrated_at: None, free: Arc::default(), pending: VecDeque::new() }
    }

    /// Marks the start of the frame with this index. Call it before anything else is encoded.
    pub fn begin(&mut self, frame: u64, encoder: &mut wgpu::CommandEncoder) -> TimedFrame {
        let device = self.gpu.device();
        let slot = device.features().contains(wgpu::Features::TIMESTAMP_QUERY).then(|| {
            let mut slot = lock(&self.free).pop().unwrap_or_else(|| Slot::new(device));
            slot.frame = frame;
            slot.names.clear();
            slot.state.store(WAITING, Ordering::Release);
            slot.stamp(0, encoder);
            slot
        });
        TimedFrame { slot, finished: false, free: self.free.clone() }
    }

    /// Submits a frame's commands, among them those that [`TimedFrame::finish`] gave.
    pub fn submit(
        &mut self,
        queue: &crate::QueueGuard<'_>,
        mut timed: TimedFrame,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> wgpu::SubmissionIndex {
        if let Some(slot) = timed.slot.take_if(|_| timed.finished) {
            if self.pending.len() == MAX_PENDING {
                self.pending.pop_front();
            }
            self.pending.push_back((slot, system_clock::now()));
        }
        queue.submit(commands)
    }

    /// The oldest frame that the GPU has ended and that has not been reported. It never waits.
    pub fn poll(&mut self) -> Option<GpuReport> {
        if self.pending.front()?.0.state.load(Ordering::Acquire) == WAITING {
            // A lost device is reported through `Gpu::check`.
            self.gpu.device().poll(wgpu::PollType::Poll).ok()?;
        }
        while let Some((slot, submitted)) =
            self.pending.pop_front_if(|(slot, _)| slot.state.load(Ordering::Acquire) != WAITING)
        {
            if slot.state.load(Ordering::Acquire) == FAILED {
                continue;
            }
            let report = self.report(&slot, submitted);
            slot.readable.unmap();
            lock(&self.free).push(slot);
            if report.is_some() {
                return report;
            }
        }
        None
    }

    fn report(&mut self, slot: &Slot, submitted: Instant) -> Option<GpuReport> {
        let seen = system_clock::now();
        self.recalibrate(seen);
        let bytes = slot.readable.get_mapped_range(..).ok()?;
        let stamps = &bytes.as_chunks().0[..2 + 2 * slot.names.len()];
        let ticks = || stamps.iter().map(|stamp| u64::from_ne_bytes(*stamp));
        // Metal leaves the stamps of an empty pass at zero.
        let (first, last) = (ticks().filter(|&tick| tick != 0).min()?, ticks().max()?);
        let length = self.clock.span(first, last);
        let start = self.clock.place(first, length, submitted, seen);
        let mut report = GpuReport { frame: slot.frame, start, end: start + length, ..Default::default() };
        for (&name, &[from, to]) in slot.names.iter().zip(stamps[2..].as_chunks().0) {
            let span = self.clock.span(u64::from_ne_bytes(from), u64::from_ne_bytes(to)).clamp(Span::ZERO, length);
            if let Some((_, sum)) = report.passes.iter_mut().find(|(known, _)| *known == name) {
                *sum += span;
            } else if !report.passes.is_full() {
                report.passes.push((name, span));
            }
        }
        Some(report)
    }

    fn recalibrate(&mut self, now: Instant) {
        if self.calibrated_at.is_some_and(|at| now - at < RECALIBRATE_AFTER) {
            return;
        }
        self.calibrated_at = Some(now);
        let reading = (0..3).find_map(|_| {
            let before = system_clock::now();
            let ticks = vulkan::read_ticks(self.gpu.device())?;
            let took = system_clock::now() - before;
            (took < SLOWEST_READING).then_some((ticks, before + took / 2))
        });
        if let Some((ticks, instant)) = reading {
            self.clock.calibrate(ticks, instant);
        }
    }
}

impl TimedFrame {
    /// The `timestamp_writes` of a render pass, which must then be begun. Passes of one name are added up.
    pub fn render_pass(&mut self, name: &'static str) -> Option<wgpu::RenderPassTimestampWrites<'_>> {
        self.pair(name).map(|(query_set, index)| wgpu::RenderPassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        })
    }

    /// The `timestamp_writes` of a compute pass, which must then be begun. Passes of one name are added up.
    pub fn compute_pass(&mut self, name: &'static str) -> Option<wgpu::ComputePassTimestampWrites<'_>> {
        self.pair(name).map(|(query_set, index)| wgpu::ComputePassTimestampWrites {
            query_set,
            beginning_of_pass_write_index: Some(index),
            end_of_pass_write_index: Some(index + 1),
        })
    }

    /// Marks the end of the frame, and finishes its last encoder.
    pub fn finish(&mut self, mut encoder: wgpu::CommandEncoder) -> wgpu::CommandBuffer {
        if let Some(slot) = &self.slot {
            slot.stamp(1, &mut encoder);
            let count = 2 + 2 * slot.names.len() as u32;
            encoder.resolve_query_set(&slot.queries, 0..count, &slot.resolved, 0);
            encoder.copy_buffer_to_buffer(&slot.resolved, 0, &slot.readable, 0, u64::from(count * wgpu::QUERY_SIZE));
            let state = slot.state.clone();
            encoder.map_buffer_on_submit(&slot.readable, wgpu::MapMode::Read, .., move |result| {
                state.store(if result.is_ok() { MAPPED } else { FAILED }, Ordering::Release);
            });
        }
        self.finished = true;
        encoder.finish()
    }

    fn pair(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, u32)> {
        let slot = self.slot.as_mut().filter(|slot| slot.names.len() < MAX_TIMED_PASSES)?;
        slot.names.push(name);
        Some((&slot.queries, 2 * slot.names.len() as u32))
    }
}

impl Drop for TimedFrame {
    fn drop(&mut self) {
        // Finished commands may yet be submitted past the timer, and would then map this slot's buffer.
        lock(&self.free).extend(self.slot.take().filter(|_| !self.finished));
    }
}

impl Slot {
    fn new(device: &wgpu::Device) -> Self {
        use wgpu::BufferUsages as Usages;
        let label = Some("frame timer");
        let size = u64::from(QUERIES * wgpu::QUERY_SIZE);
        let buffer =
            |usage| device.create_buffer(&wgpu::BufferDescriptor { label, size, usage, mapped_at_creation: false });
        Self {
            frame: 0,
            names: Vec::with_capacity(MAX_TIMED_PASSES),
            queries: device.create_query_set(&wgpu::QuerySetDescriptor {
                label,
                ty: wgpu::QueryType::Timestamp,
                count: QUERIES,
            }),
            resolved: buffer(Usages::QUERY_RESOLVE | Usages::COPY_SRC),
            readable: buffer(Usages::COPY_DST | Usages::MAP_READ),
            state: Arc::default(),
        }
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
