//! Finds the runtime and its headset, and has it make the Vulkan instance and device.

use ash::vk::{self, Handle as _};
use openxr as xr;
use steadyframe_core::HostError;

use crate::Config;
use crate::error::unavailable;
use crate::runtime_thread::{RuntimeThread, not_answering};

/// A runtime that has a headset, before there is a device or a session.
///
/// The runtime has to make the Vulkan instance and device, since it adds extensions and chooses the GPU. Call
/// [`create_vulkan_instance`](Self::create_vulkan_instance), [`physical_device`](Self::physical_device) and
/// [`create_vulkan_device`](Self::create_vulkan_device), then [`VulkanHost::with_graphics`](crate::VulkanHost).
pub struct Headset {
    pub(crate) instance: xr::Instance,
    pub(crate) system: xr::SystemId,
    pub(crate) name: String,
    least_vulkan: xr::Version,
    pub(crate) thread: RuntimeThread,
    // Last, since on Android it keeps the activity alive for the instance.
    pub(crate) config: Config,
}

impl Headset {
    /// Loads the system's OpenXR loader, and asks the active runtime for its headset.
    pub fn connect(config: Config) -> Result<Self, HostError> {
        if RuntimeThread::is_any_left_behind() {
            return Err(not_answering());
        }
        let thread = config.timeouts.clone().map_or(Ok(RuntimeThread::NONE), RuntimeThread::spawn)?;
        thread.clone().start("xrCreateInstance", move || Self::find(config, thread))
    }

    fn find(config: Config, thread: RuntimeThread) -> Result<Self, HostError> {
        #[cfg(target_os = "android")]
        let platform = crate::android::platform(&config)?;
        #[cfg(not(target_os = "android"))]
        let platform = ();
        #[allow(unsafe_code)]
        // SAFETY: a library of the loader's name is taken to be a conforming loader.
        let entry = unsafe { xr::Entry::load(&platform) }.map_err(no_loader)?;
        let offered = entry.enumerate_extensions().map_err(unavailable("xrEnumerateInstanceExtensionProperties"))?;
        let application = xr::ApplicationInfo {
            application_name: application_name(&config.name),
            engine_name: "Steadyframe",
            ..Default::default()
        };
        let instance = entry
            .create_instance(&application, &choose_extensions(&config, &offered)?, &[], &platform)
            .map_err(unavailable("xrCreateInstance"))?;
        let system = instance.system(xr::FormFactor::HEAD_MOUNTED_DISPLAY).map_err(unavailable("xrGetSystem"))?;
        let runtime = instance.properties().map_err(unavailable("xrGetInstanceProperties"))?;
        let device = instance.system_properties(system).map_err(unavailable("xrGetSystemProperties"))?;
        // A session cannot be made unless this was asked.
        let vulkan = instance.graphics_requirements::<xr::Vulkan>(system);
        let vulkan = vulkan.map_err(unavailable("xrGetVulkanGraphicsRequirements2"))?;
        let least_vulkan = vulkan.min_api_version_supported;
        tracing::debug!("the runtime was tested on Vulkan {least_vulkan} to {}", vulkan.max_api_version_supported);
        let name = format!("{} on {} {}", device.system_name, runtime.runtime_name, runtime.runtime_version);
        Ok(Self { instance, system, name, least_vulkan, thread, config })
    }

    /// The OpenXR instance. A clone that outlives the host keeps the loader from making another.
    pub fn instance(&self) -> &xr::Instance {
        &self.instance
    }

    /// The headset's id in that instance.
    pub fn system(&self) -> xr::SystemId {
        self.system
    }
}

#[allow(unsafe_code)]
impl Headset {
    /// `vkCreateInstance`, with what the runtime needs added. The caller owns the instance.
    ///
    /// # Safety
    ///
    /// As for `vkCreateInstance`.
    pub unsafe fn create_vulkan_instance(
        &self,
        entry: &ash::Entry,
        info: &vk::InstanceCreateInfo<'_>,
    ) -> Result<ash::Instance, HostError> {
        // SAFETY: the caller vouches for `info`.
        let asked = unsafe { info.p_application_info.as_ref() }.map_or(0, |application| application.api_version);
        let (major, minor) = (self.least_vulkan.major().into(), self.least_vulkan.minor().into());
        if (vk::api_version_major(asked).max(1), vk::api_version_minor(asked)) < (major, minor) {
            return Err(HostError::Unavailable(format!(
                "the runtime needs Vulkan {major}.{minor}, and the app asks for less"
            )));
        }
        let info = std::ptr::from_ref(info).cast();
        // SAFETY: the caller vouches for `info`.
        let made = unsafe { self.instance.create_vulkan_instance(self.system, loader_of(entry), info) };
        let handle = made.map_err(unavailable("xrCreateVulkanInstanceKHR"))?.map_err(refused("vkCreateInstance"))?;
        // SAFETY: the instance was just made through `entry`.
        Ok(unsafe { ash::Instance::load(entry.static_fn(), vk::Instance::from_raw(handle as u64)) })
    }

    /// The GPU that drives the headset.
    ///
    /// # Safety
    ///
    /// `instance` must come from [`create_vulkan_instance`](Self::create_vulkan_instance).
    pub unsafe fn physical_device(&self, instance: &ash::Instance) -> Result<vk::PhysicalDevice, HostError> {
        // SAFETY: the caller vouches for `instance`.
        let found = unsafe { self.instance.vulkan_graphics_device(self.system, instance.handle().as_raw() as _) };
        Ok(vk::PhysicalDevice::from_raw(found.map_err(unavailable("xrGetVulkanGraphicsDevice2KHR"))? as u64))
    }

    /// `vkCreateDevice`, with what the runtime needs added. The caller owns the device.
    ///
    /// # Safety
    ///
    /// As for `vkCreateDevice`, and `gpu` must come from [`physical_device`](Self::physical_device) on `instance`.
    pub unsafe fn create_vulkan_device(
        &self,
        entry: &ash::Entry,
        instance: &ash::Instance,
        gpu: vk::PhysicalDevice,
        info: &vk::DeviceCreateInfo<'_>,
    ) -> Result<ash::Device, HostError> {
        let info = std::ptr::from_ref(info).cast();
        // SAFETY: the caller vouches for `gpu` and `info`.
        let made =
            unsafe { self.instance.create_vulkan_device(self.system, loader_of(entry), gpu.as_raw() as _, info) };
        let handle = made.map_err(unavailable("xrCreateVulkanDeviceKHR"))?.map_err(refused("vkCreateDevice"))?;
        // SAFETY: the device was just made on `instance`.
        Ok(unsafe { ash::Device::load(instance.fp_v1_0(), vk::Device::from_raw(handle as u64)) })
    }
}

#[allow(unsafe_code)]
fn loader_of(entry: &ash::Entry) -> xr::sys::platform::VkGetInstanceProcAddr {
    // SAFETY: the two crates declare one C function, each with its own name for the handle.
    unsafe { std::mem::transmute(entry.static_fn().get_instance_proc_addr) }
}

fn refused(call: &'static str) -> impl Fn(i32) -> HostError {
    move |code| {
        let code = vk::Result::from_raw(code);
        HostError::Unavailable(format!(
            "{call} gave {code:?}: install or update the Vulkan driver of the headset's GPU"
        ))
    }
}

fn no_loader(error: xr::EntryError) -> HostError {
    let advice = if cfg!(target_os = "android") {
        "package libopenxr_loader.so with the app"
    } else if cfg!(windows) {
        "put openxr_loader.dll, from Khronos' OpenXR SDK, beside the program"
    } else {
        "install it, and a runtime (on Debian or Ubuntu: apt install libopenxr-loader1 monado-service libopenxr1-monado)"
    };
    match error {
        xr::EntryError::Load(cause) => {
            HostError::Unavailable(format!("the OpenXR loader was not found: {advice}; {cause}"))
        }
        xr::EntryError::Xr(code) => unavailable("xrInitializeLoaderKHR")(code),
    }
}

/// OpenXR refuses an empty name, and the openxr crate panics on a long one.
fn application_name(name: &str) -> &str {
    let name = name.split('\0').next().filter(|name| !name.is_empty()).unwrap_or("Steadyframe");
    &name[..name.floor_char_boundary(xr::sys::MAX_APPLICATION_NAME_SIZE - 1)]
}

fn choose_extensions(config: &Config, offered: &xr::ExtensionSet) -> Result<xr::ExtensionSet, HostError> {
    let mut chosen = config.extensions.clone();
    chosen.khr_vulkan_enable2 = true;
    #[cfg(target_os = "android")]
    {
        chosen.khr_android_create_instance = true;
    }
    let missing = chosen.difference(offered);
    let missing: Vec<_> = missing.names().into_iter().map(String::from_utf8_lossy).collect();
    if !missing.is_empty() {
        let missing = missing.join(", ").replace('\0', "");
        return Err(HostError::Unavailable(format!("the OpenXR runtime lacks {missing}: update it, or use another")));
    }
    macro_rules! where_offered {
        ($($name:ident)*) => { $(chosen.$name |= offered.$name;)* };
    }
    #[cfg(windows)]
    where_offered!(khr_win32_convert_performance_counter_time);
    #[cfg(not(windows))]
    where_offered!(khr_convert_timespec_time);
    where_offered! {
        khr_composition_layer_depth khr_visibility_mask fb_display_refresh_rate ext_user_presence ext_local_floor
        ext_hand_tracking ext_hand_interaction ext_hp_mixed_reality_controller bd_controller_interaction
        htc_vive_cosmos_controller_interaction htc_vive_focus3_controller_interaction meta_performance_metrics
        fb_color_space fb_passthrough ext_performance_settings fb_spatial_entity htc_anchor
    }
    #[cfg(target_os = "android")]
    where_offered!(khr_android_thread_settings android_trackables);
    chosen.ext_eye_gaze_interaction |= config.eye_tracking && offered.ext_eye_gaze_interaction;
    if config.frame_synthesis {
        // The older one first: it can skip a frame, and other engines have run it with our sign of Y.
        chosen.fb_space_warp |= offered.fb_space_warp;
        chosen.ext_frame_synthesis |= offered.ext_frame_synthesis && !chosen.fb_space_warp;
    }
    Ok(chosen)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_becomes_one_that_openxr_takes() {
        assert_eq!(application_name("Tour\0tail"), "Tour");
        assert_eq!(application_name(""), "Steadyframe");
        assert_eq!(application_name(&"é".repeat(100)), "é".repeat(63));
    }

    #[test]
    fn a_required_extension_is_named_when_missing_and_an_optional_one_is_left_out() {
        let mut offered = xr::ExtensionSet::default();
        offered.khr_visibility_mask = true;
        let error = choose_extensions(&Config::default(), &offered).unwrap_err();
        assert!(error.to_string().contains("lacks XR_KHR_vulkan_enable2: "), "{error}");

        offered.khr_vulkan_enable2 = true;
        assert_eq!(choose_extensions(&Config::default(), &offered).unwrap(), offered);
    }
}
