//! Finds when the GPU finished each frame, with a timestamp query on the program's own Vulkan queue.
//!
//! OpenXR makes the program leave that queue alone during `xrBeginFrame`, `xrReleaseSwapchainImage` and `xrEndFrame`, so
//! those are the only calls that submit. A result is copied to mapped memory, since reading a query pool makes some
//! drivers wait for the whole device.
#![allow(unsafe_code, reason = "this is the border to Vulkan")]

use std::collections::VecDeque;

use ash::prelude::VkResult;
use ash::vk::{self, Handle};
use openxr_sys as xr;
use steadyframe_core::{GpuClock, Instant, Span, system_clock};

/// The timestamps that can be in flight: two for each frame of the deepest pipeline. A frame beyond them is not timed.
const SLOTS: u32 = 8;
const STAMP_BYTES: u64 = 8;
/// Every so many frames, one more timestamp is taken at the frame's beginning. The GPU is most likely idle then, which
/// ties its clock to the system's. The clocks drift by under 30 µs in between.
const CALIBRATION_INTERVAL: u64 = 16;
/// How long the end of a session waits for the last timestamps. After that, their few objects are leaked.
const LAST_WAIT_NS: u64 = 1_000_000_000;

struct Stamp {
    slot: usize,
    submitted: Instant,
    /// The frame whose work it follows. `None` if it only calibrates.
    frame: Option<u64>,
}

/// It has no `Drop`: a program that does not destroy its session may have destroyed its device.
pub struct GpuTimer {
    _library: ash::Entry,
    device: ash::Device,
    queue: vk::Queue,
    queries: vk::QueryPool,
    pool: vk::CommandPool,
    buffer: vk::Buffer,
    memory: vk::DeviceMemory,
    results: *const u64,
    slots: Vec<(vk::CommandBuffer, vk::Fence)>,
    pending: VecDeque<Stamp>,
    next_slot: usize,
    clock: GpuClock,
    /// A counter with fewer than 64 bits is shifted up by this, so that its wrap is that of a `u64`.
    unused_bits: u32,
    /// The images released in this frame, and in the frame before.
    releases: [u32; 2],
    /// A timestamp follows this frame's latest release.
    is_stamped: bool,
}

// SAFETY: `results` points into memory that only this value reads, and Vulkan's objects belong to no thread.
unsafe impl Send for GpuTimer {}

impl GpuTimer {
    /// `None` if the queue has no timestamps, or Vulkan refuses something.
    ///
    /// # Safety
    /// The binding's handles come from the system's Vulkan loader, and stay valid for as long as the timer is used.
    pub unsafe fn new(binding: &xr::GraphicsBindingVulkanKHR) -> Option<Self> {
        // SAFETY: the caller vouches for the handles, and the runtime has accepted the queue's indices.
        unsafe {
            let library = ash::Entry::load().ok()?;
            let instance = ash::Instance::load(library.static_fn(), vk::Instance::from_raw(binding.instance as u64));
            let adapter = vk::PhysicalDevice::from_raw(binding.physical_device as u64);
            let families = instance.get_physical_device_queue_family_properties(adapter);
            let bits = families.get(binding.queue_family_index as usize)?.timestamp_valid_bits;
            let unused_bits = (1..=64).contains(&bits).then(|| 64 - bits)?;
            let tick = f64::from(instance.get_physical_device_properties(adapter).limits.timestamp_period);
            let device = ash::Device::load(instance.fp_v1_0(), vk::Device::from_raw(binding.device as u64));
            let mut timer = Self {
                _library: library,
                queue: device.get_device_queue(binding.queue_family_index, binding.queue_index),
                device,
                queries: vk::QueryPool::null(),
                pool: vk::CommandPool::null(),
                buffer: vk::Buffer::null(),
                memory: vk::DeviceMemory::null(),
                results: std::ptr::null(),
                slots: Vec::new(),
                pending: VecDeque::new(),
                next_slot: 0,
                clock: GpuClock::new(tick / f64::from(unused_bits).exp2()),
                unused_bits,
                releases: [0; 2],
                is_stamped: false,
            };
            let memory = instance.get_physical_device_memory_properties(adapter);
            if timer.map_results(&memory).and_then(|()| timer.record_slots(binding.queue_family_index)).is_err() {
                timer.destroy();
                return None;
            }
            Some(timer)
        }
    }

    fn map_results(&mut self, memory: &vk::PhysicalDeviceMemoryProperties) -> VkResult<()> {
        let (device, size) = (&self.device, STAMP_BYTES * u64::from(SLOTS));
        let wanted = vk::MemoryPropertyFlags::HOST_VISIBLE | vk::MemoryPropertyFlags::HOST_COHERENT;
        // SAFETY: the device is alive, and the memory's type and size are those that the buffer asks for.
        unsafe {
            let info = vk::BufferCreateInfo::default().size(size).usage(vk::BufferUsageFlags::TRANSFER_DST);
            self.buffer = device.create_buffer(&info, None)?;
            let needs = device.get_buffer_memory_requirements(self.buffer);
            let (index, _) = (0..)
                .zip(memory.memory_types_as_slice())
                .find(|(index, kind)| {
                    needs.memory_type_bits & (1 << index) != 0 && kind.property_flags.contains(wanted)
                })
                .ok_or(vk::Result::ERROR_FEATURE_NOT_PRESENT)?;
            let info = vk::MemoryAllocateInfo::default().allocation_size(needs.size).memory_type_index(index);
            self.memory = device.allocate_memory(&info, None)?;
            device.bind_buffer_memory(self.buffer, self.memory, 0)?;
            self.results = device.map_memory(self.memory, 0, size, vk::MemoryMapFlags::empty())?.cast();
        }
        Ok(())
    }

    fn record_slots(&mut self, family: u32) -> VkResult<()> {
        let device = &self.device;
        let wait = vk::QueryResultFlags::TYPE_64 | vk::QueryResultFlags::WAIT;
        let to_host = vk::MemoryBarrier::default()
            .src_access_mask(vk::AccessFlags::TRANSFER_WRITE)
            .dst_access_mask(vk::AccessFlags::HOST_READ);
        let (from, to) = (vk::PipelineStageFlags::TRANSFER, vk::PipelineStageFlags::HOST);
        // SAFETY: the device is alive, and each command buffer uses its own query and its own part of the buffer.
        unsafe {
            let info = vk::QueryPoolCreateInfo::default().query_type(vk::QueryType::TIMESTAMP).query_count(SLOTS);
            self.queries = device.create_query_pool(&info, None)?;
            let info = vk::CommandPoolCreateInfo::default().queue_family_index(family);
            self.pool = device.create_command_pool(&info, None)?;
            let info = vk::CommandBufferAllocateInfo::default().command_pool(self.pool).command_buffer_count(SLOTS);
            for (slot, commands) in (0..).zip(device.allocate_command_buffers(&info)?) {
                let offset = STAMP_BYTES * u64::from(slot);
                device.begin_command_buffer(commands, &vk::CommandBufferBeginInfo::default())?;
                device.cmd_reset_query_pool(commands, self.queries, slot, 1);
                device.cmd_write_timestamp(commands, vk::PipelineStageFlags::BOTTOM_OF_PIPE, self.queries, slot);
                device.cmd_copy_query_pool_results(
                    commands,
                    self.queries,
                    slot,
                    1,
                    self.buffer,
                    offset,
                    STAMP_BYTES,
                    wait,
                );
                device.cmd_pipeline_barrier(commands, from, to, vk::DependencyFlags::empty(), &[to_host], &[], &[]);
                device.end_command_buffer(commands)?;
                self.slots.push((commands, device.create_fence(&vk::FenceCreateInfo::default(), None)?));
            }
        }
        Ok(())
    }

    /// Inside `xrBeginFrame`.
    pub fn began(&mut self, frame: u64) {
        (self.releases, self.is_stamped) = ([0, self.releases[0]], false);
        if frame % CALIBRATION_INTERVAL == 1 {
            self.stamp(None);
        }
    }

    /// Inside `xrReleaseSwapchainImage`. Only the release that was last in the frame before costs a submit.
    pub fn releases_image(&mut self, frame: u64) {
        self.releases[0] = self.releases[0].saturating_add(1);
        self.is_stamped = self.releases[0] == self.releases[1] && self.stamp(Some(frame));
    }

    /// Inside `xrEndFrame`. Gives whether the frame is timed.
    pub fn submits(&mut self, frame: u64) -> bool {
        self.is_stamped || self.stamp(Some(frame))
    }

    fn stamp(&mut self, frame: Option<u64>) -> bool {
        // More work has followed an earlier timestamp of this frame.
        self.pending.iter_mut().filter(|stamp| stamp.frame == frame).for_each(|stamp| stamp.frame = None);
        if self.pending.len() == self.slots.len() {
            return false;
        }
        let (slot, submitted) = (self.next_slot, system_clock::now());
        let (commands, fence) = self.slots[slot];
        let submit = vk::SubmitInfo::default().command_buffers(std::slice::from_ref(&commands));
        // SAFETY: the slot is not in flight, and the program leaves the queue alone during the calls that lead here.
        let outcome = unsafe {
            self.device.reset_fences(&[fence]).and_then(|()| self.device.queue_submit(self.queue, &[submit], fence))
        };
        if outcome.is_ok() {
            self.pending.push_back(Stamp { slot, submitted, frame });
            self.next_slot = (slot + 1) % self.slots.len();
        }
        outcome.is_ok()
    }

    /// The next frame that the GPU has finished, and when. It never waits. The frame `unended` may still get more work.
    pub fn next_end(&mut self, unended: Option<u64>) -> Option<(u64, Instant)> {
        loop {
            let stamp = self.pending.front().filter(|stamp| stamp.frame.is_none() || stamp.frame != unended)?;
            // SAFETY: the device is alive. Once the fence is signalled, the slot's result is written and visible.
            let ticks = unsafe {
                let is_done = self.device.get_fence_status(self.slots[stamp.slot].1) == Ok(true);
                is_done.then(|| self.results.add(stamp.slot).read_volatile())?
            };
            let at = self.clock.place(ticks << self.unused_bits, Span::ZERO, stamp.submitted, system_clock::now());
            if let Some(frame) = self.pending.pop_front()?.frame {
                return Some((frame, at));
            }
        }
    }

    /// Waits for the timestamps in flight, and gives whether they are done.
    pub fn wait(&self) -> bool {
        let fences: Vec<_> = self.pending.iter().map(|stamp| self.slots[stamp.slot].1).collect();
        // SAFETY: the device is alive, and these fences were submitted.
        fences.is_empty() || unsafe { self.device.wait_for_fences(&fences, true, LAST_WAIT_NS) }.is_ok()
    }

    /// Only with nothing in flight.
    pub fn destroy(self) {
        // SAFETY: the device is alive, nothing uses the objects, and Vulkan ignores those that are still null.
        unsafe {
            self.slots.iter().for_each(|(_, fence)| self.device.destroy_fence(*fence, None));
            self.device.destroy_command_pool(self.pool, None);
            self.device.destroy_query_pool(self.queries, None);
            self.device.destroy_buffer(self.buffer, None);
            self.device.free_memory(self.memory, None);
        }
    }
}
