//! Lets the recorded program decide what Ctrl-C means, while `record` lives on to finish the trace.

use std::process::ExitStatus;

pub use platform::{pass_on_to, stop_passing_on};

/// The status as a shell gives it: 128 plus the signal for a program that was killed.
pub fn exit_code(status: ExitStatus) -> u8 {
    #[cfg(unix)]
    let code = status.code().or(std::os::unix::process::ExitStatusExt::signal(&status).map(|signal| 128 + signal));
    #[cfg(not(unix))]
    let code = status.code();
    code.and_then(|code| code.try_into().ok()).unwrap_or(u8::MAX)
}

#[cfg(unix)]
#[allow(unsafe_code, reason = "only sigaction tells a terminal's signal from another process's")]
mod platform {
    use std::ffi::{c_int, c_void};
    use std::process::Child;
    use std::sync::atomic::{AtomicI32, Ordering};

    static CHILD: AtomicI32 = AtomicI32::new(0);

    extern "C" fn pass_on(signal: c_int, info: *mut libc::siginfo_t, _: *mut c_void) {
        let child = CHILD.load(Ordering::Relaxed);
        // SAFETY: the kernel passes a valid `info`, and `kill` may be called in a handler.
        unsafe {
            // A key in the terminal has no sender, and reaches the program too. Many take a second one as "quit now".
            let is_key = matches!(signal, libc::SIGINT | libc::SIGQUIT) && (*info).si_pid() == 0;
            if child > 0 && !is_key {
                libc::kill(child, signal);
            }
        }
    }

    pub fn pass_on_to(child: &Child) {
        CHILD.store(child.id().cast_signed(), Ordering::Relaxed);
        // SAFETY: zero is a valid action with an empty mask, and the handler has the form that `SA_SIGINFO` asks for.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = pass_on as *const () as libc::sighandler_t;
            action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
            for signal in [libc::SIGINT, libc::SIGQUIT, libc::SIGTERM, libc::SIGHUP] {
                libc::sigaction(signal, &action, std::ptr::null_mut());
            }
        }
    }

    /// The program has ended, and its id may go to another process.
    pub fn stop_passing_on() {
        CHILD.store(0, Ordering::Relaxed);
    }
}

#[cfg(windows)]
mod platform {
    /// The console sends Ctrl-C to the program too.
    pub fn pass_on_to(_: &std::process::Child) {
        if let Err(error) = ctrlc::set_handler(|| {}) {
            tracing::warn!("Ctrl-C will cut the trace short: {error}");
        }
    }

    pub fn stop_passing_on() {}
}
