//! The loader's side of an API layer: the negotiation, the instance's creation, and the look-up of functions.
#![allow(unsafe_code, reason = "this is the border to the OpenXR loader")]

use std::ffi::{CStr, c_char};
use std::sync::Arc;

use openxr_sys::{self as xr, pfn};

use crate::dispatch::{self, Key, Next, Route};
use crate::guarded;

/// The only version of the loader's interface to layers that there is.
const INTERFACE_VERSION: u32 = 1;
/// The extension that ties the runtime's clock to the system's.
const CLOCK_EXTENSION: &CStr = c"XR_KHR_convert_timespec_time";

/// The function that the loader finds by name.
///
/// # Safety
/// The arguments are null, or as the loader's specification says.
#[unsafe(export_name = "xrNegotiateLoaderApiLayerInterface")]
pub unsafe extern "system" fn negotiate(
    loader: *const xr::NegotiateLoaderInfo,
    _name: *const c_char,
    request: *mut xr::NegotiateApiLayerRequest,
) -> xr::Result {
    // SAFETY: the caller vouches for both.
    let Some((loader, request)) = (unsafe { loader.as_ref().zip(request.as_mut()) }) else {
        return xr::Result::ERROR_INITIALIZATION_FAILED;
    };
    if !(loader.min_interface_version..=loader.max_interface_version).contains(&INTERFACE_VERSION) {
        return xr::Result::ERROR_INITIALIZATION_FAILED;
    }
    request.layer_interface_version = INTERFACE_VERSION;
    // Every loader takes 1.0, and the calls that are watched have not changed since.
    request.layer_api_version = xr::Version::new(1, 0, 0);
    request.get_instance_proc_addr = Some(get_instance_proc_addr);
    request.create_api_layer_instance = Some(create_instance);
    xr::Result::SUCCESS
}

unsafe extern "system" fn create_instance(
    info: *const xr::InstanceCreateInfo,
    chain: *const xr::ApiLayerCreateInfo,
    instance: *mut xr::Instance,
) -> xr::Result {
    // SAFETY: the loader passes valid structures, and `instance` is written if the creation succeeds.
    unsafe {
        let Some((info, chain)) = info.as_ref().zip(chain.as_ref()) else {
            return xr::Result::ERROR_VALIDATION_FAILURE;
        };
        let Some(&xr::ApiLayerNextInfo {
            next_get_instance_proc_addr: Some(look_up),
            next_create_api_layer_instance: Some(create),
            next: next_info,
            ..
        }) = chain.next_info.as_ref()
        else {
            return xr::Result::ERROR_INITIALIZATION_FAILED;
        };
        let chain = xr::ApiLayerCreateInfo { next_info, ..*chain };
        let extended = with_clock_extension(info).map(|names| {
            let (enabled_extension_count, enabled_extension_names) = (names.len() as u32, names.as_ptr());
            create(
                &xr::InstanceCreateInfo { enabled_extension_count, enabled_extension_names, ..*info },
                &chain,
                instance,
            )
        });
        // Not every layer below can list extensions before there is an instance, so the way to ask is to try.
        let result = extended.filter(|result| *result != xr::Result::ERROR_EXTENSION_NOT_PRESENT);
        let result = result.unwrap_or_else(|| create(info, &chain, instance));
        if result.into_raw() >= 0 {
            guarded(|| {
                let next = Arc::new(Next::new(look_up, *instance, &info.application_info));
                dispatch::add(Key::Instance(*instance), Route { next, session: None, part: None });
                Some(())
            });
        }
        result
    }
}

/// The program's extensions and the clock's, if that has to be added.
unsafe fn with_clock_extension(info: &xr::InstanceCreateInfo) -> Option<Vec<*const c_char>> {
    // SAFETY: the loader has checked that the list holds that many strings.
    unsafe {
        let names = (0..info.enabled_extension_count as usize).map(|index| *info.enabled_extension_names.add(index));
        let is_lacking = cfg!(unix) && names.clone().all(|name| CStr::from_ptr(name) != CLOCK_EXTENSION);
        is_lacking.then(|| names.chain([CLOCK_EXTENSION.as_ptr()]).collect())
    }
}

unsafe extern "system" fn get_instance_proc_addr(
    instance: xr::Instance,
    name: *const c_char,
    function: *mut Option<pfn::VoidFunction>,
) -> xr::Result {
    let Some(Route { next, .. }) = dispatch::route(Key::Instance(instance)) else {
        return xr::Result::ERROR_HANDLE_INVALID;
    };
    // SAFETY: the next in the chain has checked both pointers if it succeeds.
    unsafe {
        let result = (next.get_instance_proc_addr)(instance, name, function);
        if result == xr::Result::SUCCESS
            && let Some(hook) = next.calls.hook(CStr::from_ptr(name))
        {
            *function = Some(hook);
        }
        result
    }
}
