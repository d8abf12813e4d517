//! Lowers the calling thread's priority, relative to the thread that started it. A refusal changes nothing else, so it
//! is ignored.
#![allow(unsafe_code)]

#[cfg(any(target_os = "linux", target_os = "android"))]
pub fn lower() {
    /// A third of the loop's share of a busy core. With more, other programs could starve a load.
    const NICENESS: libc::c_int = 5;
    // The batch policy never preempts on waking, and ends a real-time policy that the thread has inherited.
    // SAFETY: the parameter is plain integers, for which zero is right. On Linux both calls act on this thread alone.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_BATCH, &std::mem::zeroed());
        libc::nice(NICENESS);
    }
}

#[cfg(target_vendor = "apple")]
pub fn lower() {
    // SAFETY: the call takes no pointer.
    unsafe { libc::pthread_set_qos_class_self_np(libc::qos_class_t::QOS_CLASS_UTILITY, 0) };
}

#[cfg(windows)]
pub fn lower() {
    use windows_sys::Win32::System::Threading::{GetCurrentThread, SetThreadPriority, THREAD_PRIORITY_BELOW_NORMAL};
    // SAFETY: the handle stands for this thread, and needs no closing.
    unsafe { SetThreadPriority(GetCurrentThread(), THREAD_PRIORITY_BELOW_NORMAL) };
}

#[cfg(not(any(target_os = "linux", target_os = "android", target_vendor = "apple", windows)))]
pub fn lower() {}
