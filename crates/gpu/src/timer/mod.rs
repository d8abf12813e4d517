//! Times frames and their passes on the GPU, with no wait.

mod completion;
mod slot;
mod stamps;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use steadyframe_core::{GpuClock, GpuReport, Instant, Span, system_clock};

use self::completion::{Completion, Watcher};
use self::slot::Slot;
use crate::device::lock;
use crate::{Gpu, QueueGuard, vulkan};

/// The reports kept for a caller who does not poll. No host has this many frames in flight.
const MAX_PENDING: usize = 16;
/// Clocks drift 0.1 ms apart in this time at worst. Each calibration is a call into the kernel.
const RECALIBRATE_AFTER: Span = Span::from_secs(1);
/// A reading of the GPU's clock that took longer was interrupted, and would be wrong by up to half of that.
const SLOWEST_READING: Span = Span::from_micros(500);

/// Measures each frame's work on the GPU, for the pacer.
///
/// On a device without timestamps, a thread notes when each frame ends. Such a report has no passes.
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
    method: Method,
    clock: GpuClock,
    calibrated_at: Option<Instant>,
    free: Arc<Mutex<Vec<Slot>>>,
    pending: VecDeque<Submitted>,
    watcher: Option<Watcher>,
    last_end: Instant,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Method {
    /// Timestamps, resolved in the frame's own submit.
    Timestamps,
    /// Timestamps, resolved once the frame has ended. Metal resolves stale values before that (wgpu#9414). It also skips
    /// the stamps of empty passes, so a frame with none is timed by its completion.
    LateTimestamps,
    /// The instant at which the queue reports the frame as done.
    Completion,
}

/// The timestamps of a frame that is being encoded. Dropping it, with its commands unsubmitted, does no harm.
#[derive(Debug)]
pub struct TimedFrame {
    frame: u64,
    method: Method,
    slot: Option<Slot>,
    finished: bool,
    free: Arc<Mutex<Vec<Slot>>>,
}

#[derive(Debug)]
struct Submitted {
    frame: u64,
    at: Instant,
    slot: Option<Slot>,
    completion: Option<Completion>,
}

impl Submitted {
    fn ended(&self) -> Option<Instant> {
        self.completion.as_ref()?.instant()
    }

    fn can_be_reported(&self) -> bool {
        self.slot.as_ref().map_or_else(|| self.ended().is_some(), Slot::has_arrived)
    }
}

impl FrameTimer {
    /// A timer for frames on `gpu`.
    pub fn new(gpu: &Gpu) -> Self {
        let method = match gpu.adapter().get_info().backend {
            _ if !gpu.device().features().contains(wgpu::Features::TIMESTAMP_QUERY) => Method::Completion,
            wgpu::Backend::Metal => Method::LateTimestamps,
            _ => Method::Timestamps,
        };
        Self::with_method(gpu, method)
    }

    fn with_method(gpu: &Gpu, method: Method) -> Self {
        Self {
            gpu: gpu.clone(),
            method,
            clock: GpuClock::new(gpu.nanos_per_tick()),
            calibrated_at: None,
            free: Arc::default(),
            pending: VecDeque::new(),
            watcher: (method != Method::Timestamps).then(|| Watcher::start(gpu.device())),
            last_end: Instant::ZERO,
        }
    }

    /// Marks the start of the frame with this index. Call it before anything else is encoded.
    pub fn begin(&mut self, frame: u64, encoder: &mut wgpu::CommandEncoder) -> TimedFrame {
        let slot = (self.method != Method::Completion).then(|| {
            let mut slot = lock(&self.free).pop().unwrap_or_else(|| Slot::new(self.gpu.device()));
            slot.begin(encoder);
            slot
        });
        TimedFrame { frame, method: self.method, slot, finished: false, free: self.free.clone() }
    }

    /// Submits a frame's commands, among them those that [`TimedFrame::finish`] gave.
    pub fn submit(
        &mut self,
        queue: &QueueGuard<'_>,
        mut timed: TimedFrame,
        commands: impl IntoIterator<Item = wgpu::CommandBuffer>,
    ) -> wgpu::SubmissionIndex {
        let at = system_clock::now();
        let index = queue.submit(commands);
        if timed.finished {
            if self.pending.len() == MAX_PENDING {
                self.pending.pop_front();
            }
            let completion = self.watcher.as_ref().map(|watcher| watcher.watch(queue));
            self.pending.push_back(Submitted { frame: timed.frame, at, slot: timed.slot.take(), completion });
        }
        index
    }

    /// The oldest frame that the GPU has ended and that has not been reported. It never waits.
    ///
    /// On Metal the first poll after a frame's end asks for its timestamps, and a later one reports it.
    pub fn poll(&mut self) -> Option<GpuReport> {
        if !self.pending.front()?.can_be_reported() {
            // A lost device is reported through `Gpu::check`.
            self.gpu.device().poll(wgpu::PollType::Poll).ok()?;
        }
        self.resolve_ended_frames();
        while let Some(submitted) = self.pending.pop_front_if(|submitted| submitted.can_be_reported()) {
            if let Some(report) = self.report(submitted) {
                self.last_end = report.end;
                return Some(report);
            }
        }
        None
    }

    fn resolve_ended_frames(&mut self) {
        let ended = self.pending.iter_mut().filter(|submitted| submitted.ended().is_some());
        let mut slots = ended.filter_map(|ended| ended.slot.as_mut()).filter(|slot| !slot.is_resolved()).peekable();
        // At a closed gate or a busy queue, the next poll tries again.
        if slots.peek().is_some()
            && let Ok(permit) = self.gpu.permit()
            && let Some(queue) = self.gpu.try_queue(&permit)
        {
            let mut encoder = self.gpu.device().create_command_encoder(&Default::default());
            slots.for_each(|slot| slot.resolve(&mut encoder));
            queue.submit([encoder.finish()]);
        }
    }

    fn report(&mut self, submitted: Submitted) -> Option<GpuReport> {
        let (frame, ended) = (submitted.frame, submitted.ended());
        let seen = ended.unwrap_or_else(system_clock::now);
        let by_timestamps = submitted.slot.and_then(|mut slot| {
            self.recalibrate(system_clock::now());
            let report = slot.read().ok()?.report(frame, &mut self.clock, submitted.at, seen);
            lock(&self.free).push(slot);
            report
        });
        // The GPU runs one frame at a time, so this one started at its submit or at the end of the last.
        let by_completion = |end: Instant| GpuReport {
            frame,
            start: submitted.at.max(self.last_end).min(end),
            end,
            ..Default::default()
        };
        by_timestamps.or_else(|| ended.map(by_completion))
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
        if let Some(slot) = &mut self.slot {
            slot.end(&mut encoder);
            if self.method == Method::Timestamps {
                slot.resolve(&mut encoder);
            }
        }
        self.finished = true;
        encoder.finish()
    }

    fn pair(&mut self, name: &'static str) -> Option<(&wgpu::QuerySet, u32)> {
        self.slot.as_mut()?.add_pass(name)
    }
}

impl Drop for TimedFrame {
    fn drop(&mut self) {
        // Finished commands may yet be submitted past the timer, and would then map this slot's buffer.
        lock(&self.free).extend(self.slot.take().filter(|_| !self.finished));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{GpuError, Requirements, Target};

    /// Submits a frame with one timed pass, and waits for it.
    fn draw(gpu: &Gpu, timer: &mut FrameTimer, frame: u64) -> Result<(), GpuError> {
        let target = Target::offscreen(gpu, [64, 64], 1)?;
        let mut encoder = gpu.device().create_command_encoder(&Default::default());
        let mut timed = timer.begin(frame, &mut encoder);
        let (view, ops) = (target.color.array_view(), Default::default());
        let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
        encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            timestamp_writes: timed.render_pass("clear"),
            ..Default::default()
        });
        let commands = timed.finish(encoder);
        timer.submit(&gpu.queue(&gpu.permit().expect("no loop guards this GPU")), timed, [commands]);
        gpu.wait_idle()
    }

    /// The watcher's thread may be the one that runs a callback, a moment after the wait.
    fn next_report(timer: &mut FrameTimer) -> GpuReport {
        let give_up = system_clock::now() + Span::from_secs(30);
        let mut polls = std::iter::from_fn(|| (system_clock::now() < give_up).then(|| timer.poll()));
        polls.find_map(|report| report).expect("the frame is reported")
    }

    #[test]
    fn a_device_without_timestamps_reports_when_each_frame_ended() -> Result<(), GpuError> {
        let gpu = Gpu::headless(&Requirements { optional_features: wgpu::Features::empty(), ..Default::default() })?;
        let mut timer = FrameTimer::new(&gpu);
        for frame in 1..=5 {
            let before = system_clock::now();
            draw(&gpu, &mut timer, frame)?;
            let report = next_report(&mut timer);
            assert_eq!((report.frame, report.passes.len()), (frame, 0));
            assert!(before <= report.start && report.start < report.end && report.end <= system_clock::now());
        }
        Ok(())
    }

    #[test]
    fn late_timestamps_are_resolved_after_the_frame_and_only_with_a_permit() -> Result<(), GpuError> {
        let (gpu, gate) = (Gpu::headless(&Requirements::default())?, steadyframe_core::Gate::new());
        gpu.attach(&gate);
        let mut timer = FrameTimer::with_method(&gpu, Method::LateTimestamps);
        for frame in 1..=5 {
            draw(&gpu, &mut timer, frame)?;
            gate.close();
            for _ in 0..3 {
                assert_eq!(timer.poll(), None);
                gpu.wait_idle()?;
            }
            gate.open();
            let report = next_report(&mut timer);
            assert!(report.frame == frame && matches!(report.passes[..], [("clear", _)]), "{report:?}");
        }
        Ok(())
    }
}
