//! The OpenXR calls that the layer watches. Each passes its arguments on unchanged, and returns the result as it came.
//!
//! All are unsafe for one reason: their pointers are the program's, and have to be as the specification says.
#![allow(unsafe_code, reason = "this is the border to the program")]

use std::ffi::CStr;
use std::path::Path;

use openxr_sys::{self as xr, pfn};
use steadyframe_core::system_clock;

use crate::dispatch::{self, Key, Recorder, Route};
use crate::frames::Part;
use crate::session::Session;
use crate::vulkan::GpuTimer;
use crate::{FOLDER_VARIABLE, GPU_VARIABLE, guarded, is_set, warn};

macro_rules! calls {
    ($($name:literal => $field:ident: $kind:ident = $hook:expr,)*) => {
        /// The next functions of the calls that are watched.
        pub struct Calls {
            $($field: Option<pfn::$kind>,)*
        }

        impl Calls {
            /// # Safety
            /// `instance` was made by the chain that `from` belongs to.
            pub unsafe fn load(from: pfn::GetInstanceProcAddr, instance: xr::Instance) -> Self {
                // SAFETY: the table pairs each name with its type.
                unsafe { Self { $($field: dispatch::load(from, instance, $name),)* } }
            }

            /// Our function of that name, if there is one for it to call.
            pub fn hook(&self, name: &CStr) -> Option<pfn::VoidFunction> {
                $(if name == $name && self.$field.is_some() {
                    // SAFETY: the program casts it back to the type that belongs to its name.
                    return Some(unsafe { std::mem::transmute::<pfn::$kind, pfn::VoidFunction>($hook) });
                })*
                None
            }
        }
    };
}

calls! {
    c"xrDestroyInstance" => destroy_instance: DestroyInstance = destroy_instance,
    c"xrCreateSession" => create_session: CreateSession = create_session,
    c"xrEndSession" => end_session: EndSession = end_session,
    c"xrDestroySession" => destroy_session: DestroySession = destroy_session,
    c"xrWaitFrame" => wait_frame: WaitFrame = wait_frame,
    c"xrBeginFrame" => begin_frame: BeginFrame = begin_frame,
    c"xrEndFrame" => end_frame: EndFrame = end_frame,
    c"xrCreateSwapchain" => create_swapchain: CreateSwapchain = create_swapchain,
    c"xrReleaseSwapchainImage" => release_image: ReleaseSwapchainImage = release_image,
    c"xrDestroySwapchain" => destroy_swapchain: DestroySwapchain = destroy_swapchain,
    c"xrCreateActionSpace" => create_action_space: CreateActionSpace = create_action_space,
    c"xrDestroySpace" => destroy_space: DestroySpace = destroy_space,
    c"xrCreateHandTrackerEXT" => create_hand_tracker: CreateHandTrackerEXT = create_hand_tracker,
    c"xrDestroyHandTrackerEXT" => destroy_hand_tracker: DestroyHandTrackerEXT = destroy_hand_tracker,
    c"xrLocateViews" => locate_views: LocateViews = locate_views,
    c"xrLocateSpace" => locate_space: LocateSpace = locate_space,
    c"xrLocateSpaces" => locate_spaces: LocateSpaces = locate_spaces::<false>,
    c"xrLocateSpacesKHR" => locate_spaces_khr: LocateSpaces = locate_spaces::<true>,
    c"xrLocateHandJointsEXT" => locate_hand_joints: LocateHandJointsEXT = locate_hand_joints,
}

/// The route of a handle and its next function. Without them the instance is gone, and the call fails as it would have.
macro_rules! next {
    ($key:expr, $field:ident) => {
        match dispatch::route($key).and_then(|route| Some((route.next.calls.$field?, route))) {
            Some(found) => found,
            None => return xr::Result::ERROR_HANDLE_INVALID,
        }
    };
}

/// A hook that lists a session's new child.
macro_rules! creates {
    ($hook:ident, $info:ty, $handle:ty, $key:path, $part:expr) => {
        unsafe extern "system" fn $hook(session: xr::Session, info: *const $info, made: *mut $handle) -> xr::Result {
            let (next, route) = next!(Key::Session(session), $hook);
            // SAFETY: the arguments are the program's, and the handle is written on success.
            unsafe {
                let result = next(session, info, made);
                if succeeded(result) {
                    dispatch::add($key(*made), Route { part: $part, ..route });
                }
                result
            }
        }
    };
}

/// A hook that forgets one, before the runtime can give its handle out again.
macro_rules! destroys {
    ($hook:ident, $handle:ty, $key:path) => {
        unsafe extern "system" fn $hook(handle: $handle) -> xr::Result {
            let (next, _) = next!($key(handle), $hook);
            dispatch::remove($key(handle));
            // SAFETY: the argument is the program's.
            unsafe { next(handle) }
        }
    };
}

creates!(create_swapchain, xr::SwapchainCreateInfo, xr::Swapchain, Key::Swapchain, None);
creates!(create_action_space, xr::ActionSpaceCreateInfo, xr::Space, Key::Space, Some(Part::Hands));
creates!(create_hand_tracker, xr::HandTrackerCreateInfoEXT, xr::HandTrackerEXT, Key::HandTracker, Some(Part::Hands));
destroys!(destroy_swapchain, xr::Swapchain, Key::Swapchain);
destroys!(destroy_space, xr::Space, Key::Space);
destroys!(destroy_hand_tracker, xr::HandTrackerEXT, Key::HandTracker);

fn succeeded(result: xr::Result) -> bool {
    result.into_raw() >= 0
}

fn close_sessions(key: Key) {
    let gone = dispatch::remove(key);
    let sessions = gone.iter().filter(|(key, _)| matches!(key, Key::Session(_)));
    sessions.filter_map(|(_, route)| route.recorder()).for_each(|recorder| recorder.send(Session::close));
}

unsafe extern "system" fn destroy_instance(instance: xr::Instance) -> xr::Result {
    let (next, _) = next!(Key::Instance(instance), destroy_instance);
    close_sessions(Key::Instance(instance));
    // SAFETY: the argument is the program's.
    unsafe { next(instance) }
}

unsafe extern "system" fn create_session(
    instance: xr::Instance,
    info: *const xr::SessionCreateInfo,
    session: *mut xr::Session,
) -> xr::Result {
    let (next, route) = next!(Key::Instance(instance), create_session);
    // SAFETY: the arguments are the program's. On success the runtime has checked `info`, and written `session`.
    unsafe {
        let result = next(instance, info, session);
        if succeeded(result) {
            let recorder = guarded(|| {
                let folder = std::env::var_os(FOLDER_VARIABLE)?;
                let gpu = || is_set(GPU_VARIABLE).then(|| GpuTimer::new(vulkan_binding(&*info)?))?;
                let opened = Session::open(Path::new(&folder), route.next.info.clone(), gpu);
                opened.map_err(|error| warn(format_args!("this session is not recorded: {error}"))).ok()
            });
            let recorded = recorder.map(|recorder| (*session, Recorder::new(recorder)));
            dispatch::add(Key::Session(*session), Route { session: recorded, ..route });
        }
        result
    }
}

unsafe fn vulkan_binding(info: &xr::SessionCreateInfo) -> Option<&xr::GraphicsBindingVulkanKHR> {
    let mut link = info.next.cast::<xr::BaseInStructure>();
    // SAFETY: every structure of a chain begins with its type and the next link.
    unsafe {
        while link.as_ref()?.ty != xr::GraphicsBindingVulkanKHR::TYPE {
            link = (*link).next;
        }
        link.cast::<xr::GraphicsBindingVulkanKHR>().as_ref()
    }
}

unsafe extern "system" fn end_session(session: xr::Session) -> xr::Result {
    let (next, route) = next!(Key::Session(session), end_session);
    // SAFETY: the argument is the program's.
    let result = unsafe { next(session) };
    if let Some(recorder) = route.recorder().filter(|_| succeeded(result)) {
        recorder.send(Session::stopped);
    }
    result
}

unsafe extern "system" fn destroy_session(session: xr::Session) -> xr::Result {
    let (next, route) = next!(Key::Session(session), destroy_session);
    route.recorder().and_then(|recorder| recorder.with(Session::release_gpu));
    close_sessions(Key::Session(session));
    // SAFETY: the argument is the program's.
    unsafe { next(session) }
}

unsafe extern "system" fn wait_frame(
    session: xr::Session,
    info: *const xr::FrameWaitInfo,
    state: *mut xr::FrameState,
) -> xr::Result {
    let (next, route) = next!(Key::Session(session), wait_frame);
    let asked = system_clock::now();
    // SAFETY: the arguments are the program's.
    let result = unsafe { next(session, info, state) };
    let taken = system_clock::now();
    if let Some(recorder) = route.recorder().filter(|_| succeeded(result)) {
        // SAFETY: the runtime has filled it.
        recorder.with(|session| session.woke(asked, taken, unsafe { &*state }, route.next.clock_offset()));
    }
    result
}

unsafe extern "system" fn begin_frame(session: xr::Session, info: *const xr::FrameBeginInfo) -> xr::Result {
    let (next, route) = next!(Key::Session(session), begin_frame);
    // SAFETY: the arguments are the program's.
    let result = unsafe { next(session, info) };
    if let Some(recorder) = route.recorder().filter(|_| succeeded(result)) {
        recorder.send(Session::began);
    }
    result
}

unsafe extern "system" fn release_image(
    swapchain: xr::Swapchain,
    info: *const xr::SwapchainImageReleaseInfo,
) -> xr::Result {
    let (next, route) = next!(Key::Swapchain(swapchain), release_image);
    route.recorder().and_then(|recorder| recorder.with(Session::releases_image));
    // SAFETY: the arguments are the program's.
    unsafe { next(swapchain, info) }
}

unsafe extern "system" fn end_frame(session: xr::Session, info: *const xr::FrameEndInfo) -> xr::Result {
    let (next, route) = next!(Key::Session(session), end_frame);
    // SAFETY: it is null or valid.
    let watched = route.recorder().zip(unsafe { info.as_ref() });
    // No lock is held during the wait, so the program's other thread goes on with the next frame.
    if let Some(until) = watched.and_then(|(recorder, info)| recorder.with(|session| session.submits(info))?) {
        system_clock::sleep_until(until);
    }
    // SAFETY: the arguments are the program's.
    let result = unsafe { next(session, info) };
    // A frame that the runtime refuses stays open, until the program ends it again or begins the next.
    if let Some(recorder) = route.recorder().filter(|_| succeeded(result)) {
        recorder.send(Session::ended);
    }
    result
}

/// `time` is read only after a call that succeeded, whose pointers the runtime has checked.
fn located(route: &Route, part: Option<Part>, result: xr::Result, time: impl FnOnce() -> xr::Time) -> xr::Result {
    if let Some((recorder, part)) = route.recorder().zip(part).filter(|_| succeeded(result)) {
        recorder.with(|session| session.located(part, time()));
    }
    result
}

unsafe extern "system" fn locate_views(
    session: xr::Session,
    info: *const xr::ViewLocateInfo,
    state: *mut xr::ViewState,
    capacity: u32,
    count: *mut u32,
    views: *mut xr::View,
) -> xr::Result {
    let (next, route) = next!(Key::Session(session), locate_views);
    // A call with no room asks only for the count.
    let part = (capacity > 0).then_some(Part::Head);
    // SAFETY: the arguments are the program's.
    unsafe { located(&route, part, next(session, info, state, capacity, count, views), || (*info).display_time) }
}

unsafe extern "system" fn locate_space(
    space: xr::Space,
    base: xr::Space,
    time: xr::Time,
    location: *mut xr::SpaceLocation,
) -> xr::Result {
    let (next, route) = next!(Key::Space(space), locate_space);
    // SAFETY: the arguments are the program's.
    located(&route, route.part, unsafe { next(space, base, time, location) }, || time)
}

unsafe extern "system" fn locate_spaces<const KHR: bool>(
    session: xr::Session,
    info: *const xr::SpacesLocateInfo,
    locations: *mut xr::SpaceLocations,
) -> xr::Result {
    let key = Key::Session(session);
    let (next, route) = if KHR { next!(key, locate_spaces_khr) } else { next!(key, locate_spaces) };
    // SAFETY: the arguments are the program's. On success the runtime has checked `info` and its list.
    unsafe {
        let result = next(session, info, locations);
        let count = if succeeded(result) { (*info).space_count as usize } else { 0 };
        let part = (0..count).find_map(|index| dispatch::route(Key::Space(*(*info).spaces.add(index)))?.part);
        located(&route, part, result, || (*info).time)
    }
}

unsafe extern "system" fn locate_hand_joints(
    tracker: xr::HandTrackerEXT,
    info: *const xr::HandJointsLocateInfoEXT,
    joints: *mut xr::HandJointLocationsEXT,
) -> xr::Result {
    let (next, route) = next!(Key::HandTracker(tracker), locate_hand_joints);
    // SAFETY: the arguments are the program's.
    unsafe { located(&route, route.part, next(tracker, info, joints), || (*info).time) }
}
