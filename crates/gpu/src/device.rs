//! The device, and the only way to its queue.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use steadyframe_core::{Gate, Permit, Refused};

use crate::queue::{GatedQueue, QueueGuard, QueueLock};
use crate::{GpuError, Requirements, indirect, multiview, vulkan};

/// An open GPU. Clones share it.
///
/// wgpu's errors and the loss of the device never panic: ask [`Gpu::check`] once a frame.
#[derive(Clone, Debug)]
pub struct Gpu(Arc<Shared>);

#[derive(Debug)]
struct Shared {
    queue: GatedQueue,
    device: wgpu::Device,
    adapter: wgpu::Adapter,
    instance: wgpu::Instance,
    fault: Fault,
    probed: OnceLock<Probed>,
    nanos_per_tick: f32,
}

/// What the driver claims, and was seen to do.
#[derive(Clone, Copy, Debug, Default)]
struct Probed {
    multiview: bool,
    indirect_draws: bool,
}

impl Gpu {
    /// The instance that Steadyframe's hosts use, as wgpu's environment variables change it.
    pub fn instance_descriptor() -> wgpu::InstanceDescriptor {
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        // That check puts a compute pass ahead of every render pass with indirect draws.
        descriptor.flags -= wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL;
        descriptor.with_env()
    }

    /// Opens the best adapter: the one that `WGPU_ADAPTER_NAME` names, else a real GPU before a software one.
    pub fn headless(requirements: &Requirements) -> Result<Self, GpuError> {
        Self::open_best(wgpu::Instance::new(Self::instance_descriptor()), None, requirements)
    }

    /// Like [`Gpu::headless`], among the adapters that can present to `surface`, which `instance` made.
    pub fn for_surface(
        instance: wgpu::Instance,
        surface: &wgpu::Surface<'_>,
        requirements: &Requirements,
    ) -> Result<Self, GpuError> {
        Self::open_best(instance, Some(surface), requirements)
    }

    /// Wraps a device that was opened elsewhere, and takes over its error callbacks.
    ///
    /// Keep no clone of `queue`: it would bypass the gate and the lock. On Vulkan, enable
    /// [`CALIBRATED_TIMESTAMPS`](crate::CALIBRATED_TIMESTAMPS) where the adapter has it.
    pub fn from_parts(
        instance: wgpu::Instance,
        adapter: wgpu::Adapter,
        device: wgpu::Device,
        queue: wgpu::Queue,
    ) -> Self {
        let fault = Fault::watch(&device);
        let nanos_per_tick = queue.get_timestamp_period();
        let (queue, probed) = (GatedQueue::new(queue), OnceLock::new());
        Self(Arc::new(Shared { queue, device, adapter, instance, fault, probed, nanos_per_tick }))
    }

    fn open_best(
        instance: wgpu::Instance,
        surface: Option<&wgpu::Surface<'_>>,
        requirements: &Requirements,
    ) -> Result<Self, GpuError> {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(wgpu::Backends::all()));
        adapters.retain(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)));
        let found: Vec<String> = adapters.iter().map(|adapter| adapter.get_info().name).collect();
        if let Ok(wanted) = std::env::var("WGPU_ADAPTER_NAME") {
            adapters.retain(|adapter| adapter.get_info().name.to_lowercase().contains(&wanted.to_lowercase()));
            if adapters.is_empty() && !found.is_empty() {
                return Err(GpuError::NoSuchAdapter { wanted, found });
            }
        }
        adapters.sort_by_key(|adapter| match adapter.get_info().device_type {
            wgpu::DeviceType::DiscreteGpu => 0,
            wgpu::DeviceType::IntegratedGpu => 1,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => 2,
            wgpu::DeviceType::Cpu => 3,
        });
        let mut refusal = None;
        for adapter in adapters {
            match open(&adapter, requirements) {
                Ok((device, queue)) => {
                    if let Some(refusal) = refusal {
                        tracing::warn!("using {}, because {refusal}", adapter.get_info().name);
                    }
                    return Ok(Self::from_parts(instance, adapter, device, queue));
                }
                Err(error) => refusal = refusal.or(Some(error)),
            }
        }
        Err(refusal.unwrap_or(GpuError::NoAdapter))
    }

    /// The instance.
    pub fn instance(&self) -> &wgpu::Instance {
        &self.0.instance
    }

    /// The adapter.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.0.adapter
    }

    /// The device. Making things on it needs no permit.
    pub fn device(&self) -> &wgpu::Device {
        &self.0.device
    }

    /// The adapter's name, for people.
    pub fn name(&self) -> String {
        self.0.adapter.get_info().name
    }

    /// Whether the CPU does the drawing, as with lavapipe.
    pub fn is_software(&self) -> bool {
        self.0.adapter.get_info().device_type == wgpu::DeviceType::Cpu
    }

    /// Whether one pass can draw both eyes. Some drivers claim it and leave an eye blank, so the first call draws a
    /// probe and waits for it: make it at start-up, without the queue's lock. Until the gate lets the probe through, the
    /// answer is `false`.
    pub fn multiview(&self) -> bool {
        self.probed().multiview
    }

    /// A permit for work outside a frame. It comes from the gate of the loop that draws with this GPU, and is refused
    /// while that is closed. With no loop, as for offscreen work, it is always given.
    pub fn permit(&self) -> Result<Permit, Refused> {
        self.0.queue.permit()
    }

    /// Makes `gate` guard this GPU until it shuts down. Hosts do so with their loop's gate. A GPU that no gate guards
    /// also attaches the first loop whose permit it is given.
    pub fn attach(&self, gate: &Gate) {
        self.0.queue.attach(gate);
    }

    /// Whether indirect draws with a first instance work. Some drivers draw nothing, so they are probed
    /// together with [`multiview`](Self::multiview).
    pub fn indirect_draws(&self) -> bool {
        self.probed().indirect_draws
    }

    /// Locks the queue for the holder of a permit. The lock is not reentrant.
    ///
    /// # Panics
    ///
    /// If the permit is not from [`Gpu::permit`] or from an [attached](Gpu::attach) gate.
    #[track_caller]
    pub fn queue<'a>(&'a self, permit: &'a Permit) -> QueueGuard<'a> {
        self.0.queue.open(permit)
    }

    pub(crate) fn try_queue<'a>(&'a self, permit: &'a Permit) -> Option<QueueGuard<'a>> {
        self.0.queue.try_open(permit)
    }

    /// Keeps others off the queue, for a runtime call that uses it. The lock is not reentrant.
    pub fn lock_queue(&self) -> QueueLock<'_> {
        self.0.queue.lock()
    }

    /// The loss of the device if it is lost, else the first error that it had. A fault stays.
    pub fn check(&self) -> Result<(), GpuError> {
        lock(&self.0.fault.0).clone().map_or(Ok(()), Err)
    }

    /// Blocks until all submitted work has ended.
    pub fn wait_idle(&self) -> Result<(), GpuError> {
        let waited = self.0.device.poll(wgpu::PollType::wait_indefinitely());
        self.check()?;
        waited.map(drop).map_err(|error| GpuError::Lost(error.to_string()))
    }

    fn probed(&self) -> Probed {
        let probe = |permit: Permit| {
            *self.0.probed.get_or_init(|| {
                let multiview = multiview::works(self, &permit);
                Probed { multiview, indirect_draws: indirect::works(self, &permit, multiview) }
            })
        };
        self.0.probed.get().copied().or_else(|| self.permit().ok().map(probe)).unwrap_or_default()
    }

    pub(crate) fn nanos_per_tick(&self) -> f64 {
        self.0.nanos_per_tick.into()
    }
}

impl PartialEq for Gpu {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

fn open(adapter: &wgpu::Adapter, requirements: &Requirements) -> Result<(wgpu::Device, wgpu::Queue), GpuError> {
    let descriptor = requirements.device_descriptor(adapter)?;
    vulkan::open_with_calibration(adapter, &descriptor)
        .unwrap_or_else(|| pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| error.to_string()))
        .map_err(|cause| GpuError::Open { adapter: adapter.get_info().name, cause })
}

// Nothing behind these locks can be left half-changed by a panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Clone, Debug, Default)]
struct Fault(Arc<Mutex<Option<GpuError>>>);

impl Fault {
    fn watch(device: &wgpu::Device) -> Self {
        let fault = Self::default();
        let (on_error, on_loss) = (fault.clone(), fault.clone());
        device.on_uncaptured_error(Arc::new(move |error| {
            // One bad object fails every call that uses it, so only the first error says anything.
            lock(&on_error.0).get_or_insert_with(|| {
                tracing::error!("{error}");
                match error {
                    wgpu::Error::OutOfMemory { .. } => GpuError::OutOfMemory,
                    other => GpuError::Rejected(other.to_string()),
                }
            });
        }));
        device.set_device_lost_callback(move |reason, message| {
            let cause = if message.is_empty() { format!("{reason:?}") } else { message };
            *lock(&on_loss.0) = Some(GpuError::Lost(cause));
        });
        fault
    }
}
