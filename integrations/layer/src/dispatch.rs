//! The dispatch table: the functions of the next layer or the runtime, and the live instances and sessions.
#![allow(unsafe_code, reason = "this is the border to the OpenXR runtime")]

use std::ffi::{CStr, c_char};
use std::io;
use std::sync::{Arc, Mutex, PoisonError, RwLock, RwLockReadGuard, RwLockWriteGuard};

use openxr_sys::{self as xr, pfn};
use steadyframe_core::Span;

use crate::frames::Part;
use crate::session::Session;
use crate::{SessionInfo, guarded, warn};

/// One instance's way down the chain. Each function is `None` if the runtime lacks it.
pub struct Next {
    pub instance: xr::Instance,
    pub get_instance_proc_addr: pfn::GetInstanceProcAddr,
    pub calls: crate::hooks::Calls,
    pub info: SessionInfo,
    #[cfg(unix)]
    convert_time: Option<pfn::ConvertTimespecTimeToTimeKHR>,
}

/// # Safety
/// `F` is the type of the function `name`, and `instance` is alive.
pub unsafe fn load<F: Copy>(from: pfn::GetInstanceProcAddr, instance: xr::Instance, name: &CStr) -> Option<F> {
    let mut function = None;
    // SAFETY: the caller vouches for the instance and the type.
    unsafe {
        let is_found = from(instance, name.as_ptr(), &mut function) == xr::Result::SUCCESS;
        function.filter(|_| is_found).map(|function| std::mem::transmute_copy(&function))
    }
}

fn text(characters: &[c_char]) -> String {
    let bytes: Vec<_> = characters.iter().map(|it| it.to_ne_bytes()[0]).take_while(|byte| *byte != 0).collect();
    String::from_utf8_lossy(&bytes).into_owned()
}

impl Next {
    /// # Safety
    /// `instance` was made by the chain that `from` belongs to.
    pub unsafe fn new(from: pfn::GetInstanceProcAddr, instance: xr::Instance, app: &xr::ApplicationInfo) -> Self {
        // SAFETY: each type is that of its name, and zero is valid for every field of the properties.
        unsafe {
            let mut properties = xr::InstanceProperties { ty: xr::InstanceProperties::TYPE, ..std::mem::zeroed() };
            if let Some(get) = load::<pfn::GetInstanceProperties>(from, instance, c"xrGetInstanceProperties") {
                get(instance, &mut properties);
            }
            let (application, runtime) = (text(&app.application_name), text(&properties.runtime_name));
            let mut next = Self {
                instance,
                get_instance_proc_addr: from,
                calls: crate::hooks::Calls::load(from, instance),
                info: SessionInfo { application, runtime, has_one_clock: false },
                #[cfg(unix)]
                convert_time: load(from, instance, c"xrConvertTimespecTimeToTimeKHR"),
            };
            next.info.has_one_clock = next.clock_offset().is_some();
            next
        }
    }

    /// The runtime's clock less the system's.
    #[cfg(unix)]
    pub fn clock_offset(&self) -> Option<Span> {
        const SECOND: i64 = 1_000_000_000;
        let now = steadyframe_core::system_clock::now().as_nanos();
        let mut time = xr::Time::from_nanos(0);
        // SAFETY: zero is a valid `timespec`, and the instance is alive during the calls that lead here.
        let result = unsafe {
            let mut spec: libc::timespec = std::mem::zeroed();
            (spec.tv_sec, spec.tv_nsec) = ((now / SECOND) as _, (now % SECOND) as _);
            self.convert_time?(self.instance, &spec, &mut time)
        };
        (result == xr::Result::SUCCESS).then(|| Span::from_nanos(time.as_nanos().saturating_sub(now)))
    }

    /// The system's clock has an origin of its own here, which the runtime cannot convert.
    #[cfg(not(unix))]
    pub fn clock_offset(&self) -> Option<Span> {
        None
    }
}

/// A session that is recorded until something of ours fails.
#[derive(Clone)]
pub struct Recorder(Arc<Mutex<Option<Session>>>);

impl Recorder {
    pub fn new(session: Session) -> Self {
        Self(Arc::new(Mutex::new(Some(session))))
    }

    /// After a panic the lock is poisoned, which ends the recording.
    pub fn with<T>(&self, work: impl FnOnce(&mut Session) -> T) -> Option<T> {
        guarded(|| self.0.lock().ok()?.as_mut().map(work))
    }

    /// For work that sends messages. A failed write ends the recording.
    pub fn send(&self, work: impl FnOnce(&mut Session) -> io::Result<()>) {
        guarded(|| {
            let mut session = self.0.lock().ok()?;
            let error = work(session.as_mut()?).err()?;
            warn(format_args!("the recording stops here, since its temporary file cannot be written: {error}"));
            session.take().map(drop)
        });
    }
}

/// A handle that a call is routed by. Handles of different types may have the same value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Instance(xr::Instance),
    Session(xr::Session),
    Swapchain(xr::Swapchain),
    Space(xr::Space),
    HandTracker(xr::HandTrackerEXT),
}

/// Where a call goes, and who hears of it.
#[derive(Clone)]
pub struct Route {
    pub next: Arc<Next>,
    pub session: Option<(xr::Session, Recorder)>,
    /// What a space or a tracker follows.
    pub part: Option<Part>,
}

impl Route {
    pub fn recorder(&self) -> Option<&Recorder> {
        self.session.as_ref().map(|(_, recorder)| recorder)
    }
}

/// A program has a few dozen of the handles that are listed.
static ROUTES: RwLock<Vec<(Key, Route)>> = RwLock::new(Vec::new());

// The list is whole between any two of its changes, so a panic cannot have harmed it.
fn routes() -> RwLockReadGuard<'static, Vec<(Key, Route)>> {
    ROUTES.read().unwrap_or_else(PoisonError::into_inner)
}

fn routes_mut() -> RwLockWriteGuard<'static, Vec<(Key, Route)>> {
    ROUTES.write().unwrap_or_else(PoisonError::into_inner)
}

/// A handle that is not listed, such as an anchor's space, goes unrecorded to the newest instance. Khronos's loader
/// allows only one at a time.
pub fn route(key: Key) -> Option<Route> {
    let routes = routes();
    let listed = routes.iter().find(|(known, _)| *known == key);
    listed
        .or_else(|| routes.iter().rfind(|(known, _)| matches!(known, Key::Instance(_))))
        .map(|(_, route)| route.clone())
}

pub fn add(key: Key, route: Route) {
    let mut routes = routes_mut();
    routes.retain(|(known, _)| *known != key);
    routes.push((key, route));
}

/// Forgets a handle and its children, and gives them.
pub fn remove(key: Key) -> Vec<(Key, Route)> {
    let is_gone = |(known, route): &mut (Key, Route)| {
        let parents =
            [Some(Key::Instance(route.next.instance)), route.session.as_ref().map(|(it, _)| Key::Session(*it))];
        *known == key || parents.contains(&Some(key))
    };
    routes_mut().extract_if(.., is_gone).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_or_a_failed_write_ends_the_recording_and_goes_no_further() {
        let failures: [fn(&mut Session) -> io::Result<()>; 2] =
            [|_| panic!("a bug of ours"), |_| Err(io::ErrorKind::StorageFull.into())];
        for failure in failures {
            let folder = tempfile::tempdir().unwrap();
            let recorder = Recorder::new(Session::open(folder.path(), SessionInfo::default(), || None).unwrap());
            assert_eq!(recorder.with(|_| ()), Some(()));
            recorder.send(failure);
            assert_eq!(recorder.with(|_| ()), None);
        }
    }
}
