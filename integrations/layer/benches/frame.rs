//! What the layer adds to a frame: a wait, a begin, three locates, two releases and an end, on a runtime that does nothing.
#![allow(unsafe_code, reason = "it opens a Vulkan device, as a program would")]

#[cfg(unix)]
#[path = "../tests/layer/runtime.rs"]
mod runtime;

fn main() {
    divan::main();
}

#[cfg(unix)]
#[divan::bench_group(sample_count = 2000, sample_size = 1)]
mod frame {
    use std::ffi::c_void;
    use std::ptr::null;

    use ash::vk::{self, Handle};
    use divan::Bencher;
    use openxr_sys as xr;
    use steadyframe_layer::{FOLDER_VARIABLE, GPU_VARIABLE, STEADY_VARIABLE};

    use crate::runtime::{Program, set_variable};

    /// `between` runs before each frame, and is not timed.
    fn run(bencher: Bencher, switch: Option<&str>, binding: *const c_void, between: impl Fn()) {
        let folder = tempfile::tempdir().expect("a temporary folder");
        set_variable(FOLDER_VARIABLE, folder.path());
        for variable in [GPU_VARIABLE, STEADY_VARIABLE] {
            set_variable(variable, if switch == Some(variable) { "1" } else { "0" });
        }
        let program = Program::start(true, binding);
        bencher.with_inputs(between).bench_local_values(|()| program.frame());
        program.destroy();
    }

    #[divan::bench]
    fn without_the_layer(bencher: Bencher) {
        let program = Program::start(false, null());
        bencher.bench_local(|| program.frame());
    }

    #[divan::bench]
    fn recorded(bencher: Bencher) {
        run(bencher, None, null(), || ());
    }

    #[divan::bench]
    fn steady(bencher: Bencher) {
        run(bencher, Some(STEADY_VARIABLE), null(), || ());
    }

    #[divan::bench]
    fn with_gpu_times(bencher: Bencher) {
        // SAFETY: the device has the queue that the binding names, and outlives the session.
        unsafe {
            let library = ash::Entry::load().expect("a Vulkan loader");
            let instance = library.create_instance(&vk::InstanceCreateInfo::default(), None).expect("an instance");
            let adapter = instance.enumerate_physical_devices().expect("a GPU")[0];
            eprintln!("on {:?}", instance.get_physical_device_properties(adapter).device_name_as_c_str());
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues);
            let device = instance.create_device(adapter, &info, None).expect("a device");
            let binding = xr::GraphicsBindingVulkanKHR {
                ty: xr::GraphicsBindingVulkanKHR::TYPE,
                next: null(),
                instance: instance.handle().as_raw() as _,
                physical_device: adapter.as_raw() as _,
                device: device.handle().as_raw() as _,
                queue_family_index: 0,
                queue_index: 0,
            };
            run(bencher, Some(GPU_VARIABLE), (&raw const binding).cast(), || {
                device.device_wait_idle().expect("it is alive")
            });
            device.destroy_device(None);
            instance.destroy_instance(None);
        }
    }
}
