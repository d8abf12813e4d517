//! Puts wgpu on top of the Vulkan objects that the runtime makes.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_char};
use std::fmt::Display;

use ash::vk::{self, Handle as _};
use openxr::vulkan::SessionCreateInfo;
use steadyframe_core::HostError;
use steadyframe_gpu::{CALIBRATED_TIMESTAMPS, Gpu, Requirements};
use wgpu::hal::api::Vulkan;
use wgpu::hal::{self, vulkan};
use wgpu::{TextureUsages as Usages, TextureUses as Uses};

use crate::Headset;

pub fn open(headset: &Headset, requirements: &Requirements) -> Result<(Gpu, SessionCreateInfo), HostError> {
    // SAFETY: a library of the Vulkan loader's name is taken to be one.
    let entry = unsafe { ash::Entry::load() }.map_err(unusable)?;
    let options = Gpu::instance_descriptor();
    let hal_instance = open_instance(headset, &entry, &options)?;
    let raw_instance = hal_instance.shared_instance().raw_instance().clone();
    // SAFETY: the headset made the instance.
    let physical = unsafe { headset.physical_device(&raw_instance) }?;
    let exposed = hal_instance.expose_adapter(physical).ok_or_else(|| unusable("wgpu does not support this GPU"))?;

    // `wgpu::Instance::from_hal` would reset the flags, and bring back the validation of indirect draws.
    // SAFETY: the instance was made as wgpu would make it.
    let mut global = unsafe { wgpu::wgc::global::Global::from_hal_instance::<Vulkan>("steadyframe", hal_instance) };
    let mut core = std::mem::take(&mut global.instance);
    core.flags = options.flags;
    // SAFETY: the core instance is whole, and nothing else has it.
    let instance = unsafe { wgpu::Instance::from_core(core) };
    // SAFETY: the adapter comes from that instance.
    let adapter = unsafe { instance.create_adapter_from_hal(exposed) };

    let descriptor =
        requirements.device_descriptor(&adapter).map_err(|lack| HostError::Unavailable(lack.to_string()))?;
    let opened = open_device(headset, &entry, &adapter, &descriptor)?;
    let handles = SessionCreateInfo {
        instance: raw_instance.handle().as_raw() as _,
        physical_device: physical.as_raw() as _,
        device: opened.device.raw_device().handle().as_raw() as _,
        queue_family_index: opened.device.queue_family_index(),
        queue_index: opened.device.queue_index(),
    };
    // SAFETY: the device was opened on this adapter with these features.
    let (device, queue) = unsafe { adapter.create_device_from_hal(opened, &descriptor) }.map_err(unusable)?;
    Ok((Gpu::from_parts(instance, adapter, device, queue), handles))
}

fn open_instance(
    headset: &Headset,
    entry: &ash::Entry,
    options: &wgpu::InstanceDescriptor,
) -> Result<vulkan::Instance, HostError> {
    // SAFETY: the call has no conditions.
    let version = unsafe { entry.try_enumerate_instance_version() }.map_err(unusable)?.unwrap_or(vk::API_VERSION_1_0);
    let extensions = vulkan::Instance::desired_extensions(entry, version, options.flags).map_err(unusable)?;
    let names = pointers(&extensions);
    // wgpu writes SPIR-V for the device's version, up to 1.3, whatever the instance was asked for.
    let application = vk::ApplicationInfo::default().engine_name(c"Steadyframe").api_version(vk::API_VERSION_1_3);
    let mut info = vk::InstanceCreateInfo::default().application_info(&application).enabled_extension_names(&names);
    if extensions.contains(&ash::khr::portability_enumeration::NAME) {
        info.flags |= vk::InstanceCreateFlags::ENUMERATE_PORTABILITY_KHR;
    }
    #[cfg(target_os = "android")]
    let android_sdk = android_activity::AndroidApp::sdk_version().unsigned_abs();
    #[cfg(not(target_os = "android"))]
    let android_sdk = 0;
    let (flags, budget) = (options.flags, options.memory_budget_thresholds);
    // SAFETY: the info is whole, and has the extensions that wgpu is then told of. wgpu takes over the instance.
    unsafe {
        let raw = headset.create_vulkan_instance(entry, &info)?;
        vulkan::Instance::from_raw(
            entry.clone(),
            raw,
            version,
            android_sdk,
            None,
            extensions,
            flags,
            budget,
            false,
            None,
        )
    }
    .map_err(unusable)
}

fn open_device(
    headset: &Headset,
    entry: &ash::Entry,
    adapter: &wgpu::Adapter,
    descriptor: &wgpu::DeviceDescriptor<'_>,
) -> Result<hal::OpenDevice<Vulkan>, HostError> {
    // SAFETY: the handle is not destroyed.
    let adapter = unsafe { adapter.as_hal::<Vulkan>() }.ok_or_else(|| unusable("the adapter is not Vulkan's"))?;
    let (instance, physical) = (adapter.shared_instance().raw_instance(), adapter.raw_physical_device());
    // SAFETY: the physical device is this instance's.
    let families = unsafe { instance.get_physical_device_queue_family_properties(physical) };
    let needed = vk::QueueFlags::GRAPHICS | vk::QueueFlags::COMPUTE;
    let family = families.iter().position(|family| family.queue_flags.contains(needed));
    let family = family.ok_or_else(|| unusable("the GPU has no graphics queue"))? as u32;

    let wgpu::DeviceDescriptor { required_features: features, required_limits: limits, memory_hints, .. } = descriptor;
    let mut extensions = adapter.required_device_extensions(*features);
    if adapter.physical_device_capabilities().supports_extension(CALIBRATED_TIMESTAMPS) {
        extensions.push(CALIBRATED_TIMESTAMPS);
    }
    // Under a Vulkan 1.1 loader, as on Quest 2, only the extension's own entry points can be loaded.
    let timeline = ash::khr::timeline_semaphore::NAME;
    let has_timeline = adapter.physical_device_capabilities().supports_extension(timeline);
    if cfg!(target_os = "android") && has_timeline && !extensions.contains(&timeline) {
        extensions.push(timeline);
    }
    let names = pointers(&extensions);
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(family).queue_priorities(&[1.0])];
    let mut enabled = adapter.physical_device_features(&extensions, *features);
    let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&names);
    let info = enabled.add_to_device_create(info);
    // SAFETY: the info has the queue, extensions and features that wgpu is then told of. wgpu takes over the device.
    unsafe {
        let raw = headset.create_vulkan_device(entry, instance, physical, &info)?;
        adapter.device_from_raw(raw, None, &extensions, *features, limits, memory_hints, family, 0)
    }
    .map_err(unusable)
}

/// # Safety
///
/// `image` must belong to `device`, match `descriptor`, and live until the texture is destroyed.
pub unsafe fn wrap(
    device: &wgpu::Device,
    image: vk::Image,
    descriptor: &wgpu::TextureDescriptor<'_>,
) -> Result<wgpu::Texture, HostError> {
    let mut usage = match descriptor.format.has_depth_aspect() {
        true => Uses::DEPTH_STENCIL_READ | Uses::DEPTH_STENCIL_WRITE,
        false => Uses::COLOR_TARGET,
    };
    usage.set(Uses::RESOURCE, descriptor.usage.contains(Usages::TEXTURE_BINDING));
    usage.set(Uses::COPY_SRC, descriptor.usage.contains(Usages::COPY_SRC));
    usage.set(Uses::COPY_DST, descriptor.usage.contains(Usages::COPY_DST));
    let hal_descriptor = hal::TextureDescriptor {
        label: descriptor.label,
        size: descriptor.size,
        mip_level_count: descriptor.mip_level_count,
        sample_count: descriptor.sample_count,
        dimension: descriptor.dimension,
        format: descriptor.format,
        usage,
        memory_flags: hal::MemoryFlags::empty(),
        view_formats: Vec::new(),
    };
    // SAFETY: the caller vouches for the image. With a drop callback and external memory wgpu destroys neither, and
    // any layout may be treated as undefined.
    unsafe {
        let raw = device.as_hal::<Vulkan>().ok_or_else(|| unusable("the device is not Vulkan's"))?;
        let texture =
            raw.texture_from_raw(image, &hal_descriptor, Some(Box::new(|| ())), vulkan::TextureMemory::External);
        Ok(device.create_texture_from_hal::<Vulkan>(texture, descriptor, Uses::UNINITIALIZED))
    }
}

fn pointers(names: &[&'static CStr]) -> Vec<*const c_char> {
    names.iter().map(|name| name.as_ptr()).collect()
}

fn unusable(cause: impl Display) -> HostError {
    let advice = "install or update the Vulkan driver of the headset's GPU";
    HostError::Unavailable(format!("Vulkan could not be started for OpenXR ({cause}): {advice}"))
}
