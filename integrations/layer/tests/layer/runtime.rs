//! A loader and a runtime that answer at once. The tests and the benchmark both include this file.
#![allow(unsafe_code, reason = "it plays both sides of the layer's border")]
#![allow(dead_code, reason = "each includer uses a part")]

use std::ffi::{CStr, c_char, c_void};
use std::mem::{transmute, transmute_copy, zeroed};
use std::ptr::{null, null_mut};
use std::sync::atomic::{AtomicBool, AtomicI64, Ordering::Relaxed};

use openxr_sys::{self as xr, Handle, pfn};

pub const PERIOD: i64 = 10_000_000;
/// The runtime's clock less the system's.
pub const OFFSET: i64 = 7_000_000_000;
/// Whether the runtime has `XR_KHR_convert_timespec_time`.
pub static CONVERTS: AtomicBool = AtomicBool::new(true);
/// The `displayTime` that last reached the runtime.
pub static ENDED_FOR: AtomicI64 = AtomicI64::new(0);
static PREDICTED: AtomicI64 = AtomicI64::new(OFFSET);
static HANDLES: AtomicI64 = AtomicI64::new(1);
const OK: xr::Result = xr::Result::SUCCESS;

fn handle<T: Handle>(made: *mut T) -> xr::Result {
    // SAFETY: every caller here passes a place for it.
    unsafe { made.write(T::from_raw(HANDLES.fetch_add(1, Relaxed).unsigned_abs())) };
    OK
}

unsafe extern "system" fn create_instance(
    info: *const xr::InstanceCreateInfo,
    _: *const xr::ApiLayerCreateInfo,
    made: *mut xr::Instance,
) -> xr::Result {
    // SAFETY: the layer passes a valid one.
    let asks_for_one = unsafe { (*info).enabled_extension_count } > 0;
    if asks_for_one && !CONVERTS.load(Relaxed) { xr::Result::ERROR_EXTENSION_NOT_PRESENT } else { handle(made) }
}

extern "system" fn create<Parent, Info, T: Handle>(_: Parent, _: *const Info, made: *mut T) -> xr::Result {
    handle(made)
}

extern "system" fn destroy<T>(_: T) -> xr::Result {
    OK
}

extern "system" fn accept<T, Info>(_: T, _: *const Info) -> xr::Result {
    OK
}

extern "system" fn locate_space(_: xr::Space, _: xr::Space, _: xr::Time, _: *mut xr::SpaceLocation) -> xr::Result {
    OK
}

extern "system" fn locate_views(
    _: xr::Session,
    _: *const xr::ViewLocateInfo,
    _: *mut xr::ViewState,
    _: u32,
    _: *mut u32,
    _: *mut xr::View,
) -> xr::Result {
    OK
}

unsafe extern "system" fn wait(_: xr::Session, _: *const xr::FrameWaitInfo, state: *mut xr::FrameState) -> xr::Result {
    // SAFETY: `Program::wait` passes one.
    let state = unsafe { &mut *state };
    state.predicted_display_time = xr::Time::from_nanos(PREDICTED.fetch_add(PERIOD, Relaxed) + PERIOD);
    (state.predicted_display_period, state.should_render) = (xr::Duration::from_nanos(PERIOD), xr::TRUE);
    OK
}

unsafe extern "system" fn end(_: xr::Session, info: *const xr::FrameEndInfo) -> xr::Result {
    // SAFETY: `Program::end` passes one.
    let time = unsafe { (*info).display_time.as_nanos() };
    ENDED_FOR.store(time, Relaxed);
    if time > 0 { OK } else { xr::Result::ERROR_TIME_INVALID }
}

unsafe extern "system" fn convert(_: xr::Instance, spec: *const libc::timespec, time: *mut xr::Time) -> xr::Result {
    // SAFETY: the layer passes both.
    unsafe { *time = xr::Time::from_nanos((*spec).tv_sec * 1_000_000_000 + (*spec).tv_nsec + OFFSET) };
    OK
}

unsafe extern "system" fn look_up(
    _: xr::Instance,
    name: *const c_char,
    out: *mut Option<pfn::VoidFunction>,
) -> xr::Result {
    // SAFETY: the caller passes a name and a place, and casts the function back to the name's type.
    unsafe {
        let function = match CStr::from_ptr(name).to_bytes() {
            b"xrCreateSession" => create::<xr::Instance, xr::SessionCreateInfo, xr::Session> as *const (),
            b"xrCreateSwapchain" => create::<xr::Session, xr::SwapchainCreateInfo, xr::Swapchain> as _,
            b"xrCreateActionSpace" => create::<xr::Session, xr::ActionSpaceCreateInfo, xr::Space> as _,
            b"xrDestroyInstance" => destroy::<xr::Instance> as _,
            b"xrDestroySession" => destroy::<xr::Session> as _,
            b"xrWaitFrame" => wait as _,
            b"xrBeginFrame" => accept::<xr::Session, xr::FrameBeginInfo> as _,
            b"xrReleaseSwapchainImage" => accept::<xr::Swapchain, xr::SwapchainImageReleaseInfo> as _,
            b"xrEndFrame" => end as _,
            b"xrLocateViews" => locate_views as _,
            b"xrLocateSpace" => locate_space as _,
            b"xrConvertTimespecTimeToTimeKHR" if CONVERTS.load(Relaxed) => convert as _,
            _ => null(),
        };
        *out = transmute::<*const (), Option<pfn::VoidFunction>>(function);
        if function.is_null() { xr::Result::ERROR_FUNCTION_UNSUPPORTED } else { OK }
    }
}

/// An instance with one session.
pub struct Program {
    instance: xr::Instance,
    session: xr::Session,
    swapchain: xr::Swapchain,
    hand: xr::Space,
    calls: (
        pfn::WaitFrame,
        pfn::BeginFrame,
        pfn::LocateViews,
        pfn::LocateSpace,
        pfn::ReleaseSwapchainImage,
        pfn::EndFrame,
    ),
    destroy: (pfn::DestroySession, pfn::DestroyInstance),
}

impl Program {
    /// `binding` is the session's graphics binding, or null.
    pub fn start(is_layered: bool, binding: *const c_void) -> Self {
        // SAFETY: zero is valid for these structures, and each function gets the type of its name.
        unsafe {
            let mut request: xr::NegotiateApiLayerRequest = zeroed();
            let loader = xr::NegotiateLoaderInfo { min_interface_version: 1, max_interface_version: 1, ..zeroed() };
            assert_eq!(steadyframe_layer::negotiate(&loader, null(), &mut request), OK);
            let layer = request.get_instance_proc_addr.zip(request.create_api_layer_instance).filter(|_| is_layered);
            let (top, create) = layer.unwrap_or((look_up, create_instance));
            let mut next = xr::ApiLayerNextInfo {
                next_get_instance_proc_addr: Some(look_up),
                next_create_api_layer_instance: Some(create_instance),
                ..zeroed()
            };
            let (mut instance, mut session, mut swapchain, mut hand) = Default::default();
            assert_eq!(
                create(&zeroed(), &xr::ApiLayerCreateInfo { next_info: &mut next, ..zeroed() }, &mut instance),
                OK
            );
            macro_rules! get {
                ($name:literal as $kind:ident) => {{
                    let mut function = None;
                    assert_eq!(top(instance, $name.as_ptr(), &mut function), OK);
                    transmute_copy::<_, pfn::$kind>(&function)
                }};
            }
            let info = xr::SessionCreateInfo { next: binding, ..zeroed() };
            assert_eq!(get!(c"xrCreateSession" as CreateSession)(instance, &info, &mut session), OK);
            get!(c"xrCreateSwapchain" as CreateSwapchain)(session, null(), &mut swapchain);
            get!(c"xrCreateActionSpace" as CreateActionSpace)(session, null(), &mut hand);
            let calls = (
                get!(c"xrWaitFrame" as WaitFrame),
                get!(c"xrBeginFrame" as BeginFrame),
                get!(c"xrLocateViews" as LocateViews),
                get!(c"xrLocateSpace" as LocateSpace),
                get!(c"xrReleaseSwapchainImage" as ReleaseSwapchainImage),
                get!(c"xrEndFrame" as EndFrame),
            );
            let destroy = (get!(c"xrDestroySession" as DestroySession), get!(c"xrDestroyInstance" as DestroyInstance));
            Self { instance, session, swapchain, hand, calls, destroy }
        }
    }

    /// Gives the prediction.
    pub fn wait(&self) -> i64 {
        // SAFETY: zero is a valid state, and the session is alive.
        unsafe {
            let mut state: xr::FrameState = zeroed();
            assert_eq!(self.calls.0(self.session, null(), &mut state), OK);
            state.predicted_display_time.as_nanos()
        }
    }

    pub fn begin(&self) {
        // SAFETY: the session is alive.
        assert_eq!(unsafe { self.calls.1(self.session, null()) }, OK);
    }

    /// Locates the head and two hands, and releases two images.
    pub fn draw(&self, head: i64, hands: i64) {
        // SAFETY: the handles are alive, and this runtime writes no result.
        unsafe {
            let info = xr::ViewLocateInfo { display_time: xr::Time::from_nanos(head), ..zeroed() };
            self.calls.2(self.session, &info, null_mut(), 2, null_mut(), null_mut());
            for _ in 0..2 {
                self.calls.3(self.hand, xr::Space::NULL, xr::Time::from_nanos(hands), null_mut());
                self.calls.4(self.swapchain, null());
            }
        }
    }

    pub fn end(&self, time: i64) -> xr::Result {
        // SAFETY: the session is alive, and nobody reads the layers.
        unsafe {
            let info = xr::FrameEndInfo { display_time: xr::Time::from_nanos(time), layer_count: 1, ..zeroed() };
            self.calls.5(self.session, &info)
        }
    }

    pub fn frame(&self) {
        let predicted = self.wait();
        self.begin();
        self.draw(predicted, predicted);
        assert_eq!(self.end(predicted), OK);
    }

    pub fn destroy(self) {
        // SAFETY: both are alive.
        assert_eq!(unsafe { [self.destroy.0(self.session), self.destroy.1(self.instance)] }, [OK; 2]);
    }
}

/// Only while no other thread uses the environment.
pub fn set_variable(name: &str, value: impl AsRef<std::ffi::OsStr>) {
    // SAFETY: the tests take turns, and the benchmark has one thread.
    unsafe { std::env::set_var(name, value) }
}
