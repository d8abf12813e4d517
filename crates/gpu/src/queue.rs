//! The GPU's queue, behind a lock and the gates whose permits open it.

use std::sync::{Mutex, MutexGuard};

use steadyframe_core::{Gate, Permit, Refused};

use crate::device::lock;

#[derive(Debug)]
pub(crate) struct GatedQueue {
    queue: Mutex<wgpu::Queue>,
    gates: Mutex<Gates>,
}

#[derive(Debug, Default)]
struct Gates {
    /// Gives the permits while no gate is attached. It is always open.
    own: Option<Gate>,
    attached: Vec<Gate>,
    /// Own gates that have handed over to an attached one. The permits that were out stay good.
    retired: Vec<Gate>,
}

impl Gates {
    fn attach(&mut self, gate: &Gate) {
        if let Some(own) = self.own.take() {
            own.hand_over(gate);
            self.retired.push(own);
        }
        for gates in [&mut self.attached, &mut self.retired] {
            gates.retain(|known| known != gate && !(known.is_shut_down() && known.is_drained()));
        }
        self.attached.push(gate.clone());
    }

    /// The gate that was attached last, among those that have not shut down.
    fn current(&self) -> Option<&Gate> {
        self.attached.iter().rfind(|gate| !gate.is_shut_down())
    }

    fn admit(&mut self, gate: &Gate) -> bool {
        if self.attached.iter().chain(&self.own).chain(&self.retired).any(|known| known == gate) {
            return true;
        }
        // So a user's own host needs no set-up: the first loop that draws with the device becomes its loop.
        let adopts = gate.belongs_to_a_loop() && self.current().is_none();
        if adopts {
            self.attach(gate);
        }
        adopts
    }
}

impl GatedQueue {
    pub fn new(queue: wgpu::Queue) -> Self {
        Self { queue: Mutex::new(queue), gates: Mutex::default() }
    }

    pub fn attach(&self, gate: &Gate) {
        lock(&self.gates).attach(gate);
    }

    pub fn permit(&self) -> Result<Permit, Refused> {
        let mut gates = lock(&self.gates);
        match gates.current() {
            Some(gate) => gate.try_permit(),
            None => gates.own.get_or_insert_default().try_permit(),
        }
    }

    #[track_caller]
    pub fn open<'a>(&'a self, permit: &'a Permit) -> QueueGuard<'a> {
        let is_admitted = lock(&self.gates).admit(permit.gate());
        assert!(
            is_admitted,
            "this permit is from a gate that does not guard this GPU: use the frame's permit or `Gpu::permit`, or \
             call `Gpu::attach` with a second loop's gate"
        );
        QueueGuard(lock(&self.queue))
    }

    /// `None` if the queue is locked, or the permit is not for it.
    pub fn try_open<'a>(&'a self, permit: &'a Permit) -> Option<QueueGuard<'a>> {
        let is_admitted = lock(&self.gates).admit(permit.gate());
        self.queue.try_lock().ok().filter(|_| is_admitted).map(QueueGuard)
    }

    pub fn lock(&self) -> QueueLock<'_> {
        QueueLock { _held: lock(&self.queue) }
    }
}

/// The queue, locked. Hold it only for the writes and the submit, as OpenXR's frame calls wait for it.
///
/// Its methods are those of [`wgpu::Queue`]. It hides the queue itself, since a clone would outlive the permit.
///
/// ```compile_fail
/// fn keep(queue: &steadyframe_gpu::QueueGuard<'_>) -> steadyframe_gpu::wgpu::Queue {
///     steadyframe_gpu::wgpu::Queue::clone(queue)
/// }
/// ```
#[derive(Debug)]
pub struct QueueGuard<'a>(MutexGuard<'a, wgpu::Queue>);

impl QueueGuard<'_> {
    /// See [`wgpu::Queue::submit`].
    pub fn submit(&self, commands: impl IntoIterator<Item = wgpu::CommandBuffer>) -> wgpu::SubmissionIndex {
        self.0.submit(commands)
    }

    /// See [`wgpu::Queue::write_buffer`].
    pub fn write_buffer(&self, buffer: &wgpu::Buffer, offset: wgpu::BufferAddress, data: &[u8]) {
        self.0.write_buffer(buffer, offset, data);
    }

    /// See [`wgpu::Queue::write_buffer_with`]. The view is lent to `write`, since dropping it uses the queue.
    pub fn write_buffer_with(
        &self,
        buffer: &wgpu::Buffer,
        offset: wgpu::BufferAddress,
        size: wgpu::BufferSize,
        write: impl FnOnce(&mut wgpu::QueueWriteBufferView),
    ) {
        if let Some(mut view) = self.0.write_buffer_with(buffer, offset, size) {
            write(&mut view);
        }
    }

    /// See [`wgpu::Queue::write_texture`].
    pub fn write_texture(
        &self,
        texture: wgpu::TexelCopyTextureInfo<'_>,
        data: &[u8],
        layout: wgpu::TexelCopyBufferLayout,
        size: wgpu::Extent3d,
    ) {
        self.0.write_texture(texture, data, layout, size);
    }

    /// See [`wgpu::Queue::present`].
    pub fn present(&self, image: wgpu::SurfaceTexture) {
        self.0.present(image);
    }

    /// See [`wgpu::Queue::on_submitted_work_done`].
    pub fn on_submitted_work_done(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.on_submitted_work_done(callback);
    }

    /// See [`wgpu::Queue::get_timestamp_period`].
    pub fn get_timestamp_period(&self) -> f32 {
        self.0.get_timestamp_period()
    }

    /// The queue itself, for a library that asks for one.
    ///
    /// # Safety
    ///
    /// No clone of it may be used once this guard is dropped. An OpenXR runtime uses the same Vulkan queue whenever the
    /// lock is free, and two threads on one queue are undefined behaviour.
    #[allow(unsafe_code)]
    pub unsafe fn as_wgpu(&self) -> &wgpu::Queue {
        &self.0
    }
}

/// Keeps every thread off the queue, and gives no access to it.
#[derive(Debug)]
#[must_use = "the queue is locked only while this is held"]
pub struct QueueLock<'a> {
    _held: MutexGuard<'a, wgpu::Queue>,
}
