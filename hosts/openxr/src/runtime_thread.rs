//! Timeouts for the runtime's calls. OpenXR has none, and a blocked call cannot be interrupted, so the calls run on a
//! thread that can be left behind.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use steadyframe_core::{HostError, Span};

use crate::Timeouts;

/// A wait is counted in these steps and not by a clock, so that time in a debugger or under Ctrl-Z does not count.
const TICK: Span = Span::from_millis(50);
/// A call that takes this long is logged. A runtime in standby still answers several times a second.
const LOG_AFTER: Span = Span::from_secs(2);
/// What a call gets once the app wants to end. With less, a software GPU's last frame could be taken for a freeze.
const GRACE: Span = Span::from_secs(3);

/// One entry for each thread that was left behind, alive until that thread ends. It is static because the loader allows
/// a process one instance, which such a thread still holds.
static LEFT_BEHIND: Mutex<Vec<Weak<()>>> = Mutex::new(Vec::new());

type Task = Box<dyn FnOnce() + Send>;

/// Runs calls one after another. Clones share the thread, which ends after the last of them.
#[derive(Clone)]
pub struct RuntimeThread(Option<Arc<Shared>>);

struct Shared {
    tasks: Sender<Task>,
    timeouts: Timeouts,
    has_timed_out: AtomicBool,
    alive: Weak<()>,
}

/// This call or an earlier one was given up. It still runs, if the runtime ever wakes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TimedOut;

impl RuntimeThread {
    /// Makes each call on the caller's thread, with no timeout.
    pub const NONE: Self = Self(None);

    pub fn spawn(timeouts: Timeouts) -> Result<Self, HostError> {
        let ((tasks, queue), token) = (mpsc::channel::<Task>(), Arc::new(()));
        let alive = Arc::downgrade(&token);
        let work = move || {
            queue.into_iter().for_each(|task| task());
            drop(token);
        };
        std::thread::Builder::new()
            .name("openxr".into())
            .spawn(work)
            .map_err(|error| HostError::Unavailable(format!("OpenXR's thread could not be started: {error}")))?;
        Ok(Self(Some(Arc::new(Shared { tasks, timeouts, has_timed_out: AtomicBool::new(false), alive }))))
    }

    /// Whether any thread of this process is still blocked in a call that was given up.
    pub fn is_any_left_behind() -> bool {
        let mut threads = LEFT_BEHIND.lock().unwrap_or_else(PoisonError::into_inner);
        threads.retain(|thread| thread.strong_count() > 0);
        !threads.is_empty()
    }

    /// A step of the set-up.
    pub fn start<T: Send + 'static>(
        &self,
        name: &str,
        call: impl FnOnce() -> Result<T, HostError> + Send + 'static,
    ) -> Result<T, HostError> {
        self.run(name, |timeouts| timeouts.start, call).unwrap_or_else(|TimedOut| Err(not_answering()))
    }

    /// A call in a running session.
    pub fn call<T: Send + 'static>(
        &self,
        name: &str,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, TimedOut> {
        self.run(name, |timeouts| timeouts.call, call)
    }

    /// Drops `value` after all earlier calls, also those that were given up.
    pub fn dispose(&self, name: &str, value: impl Send + 'static) {
        match self.0.as_deref().filter(|shared| shared.has_timed_out.load(Ordering::Relaxed)) {
            Some(shared) => _ = shared.tasks.send(Box::new(|| drop(value))),
            None => _ = self.call(name, || drop(value)),
        }
    }

    fn run<T: Send + 'static>(
        &self,
        name: &str,
        timeout: fn(&Timeouts) -> Span,
        call: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T, TimedOut> {
        let Some(shared) = self.0.as_deref() else { return Ok(call()) };
        if shared.has_timed_out.load(Ordering::Relaxed) {
            return Err(TimedOut);
        }
        let (reply, answer) = mpsc::sync_channel(1);
        let task = move || drop(reply.send(catch_unwind(AssertUnwindSafe(call))));
        shared.tasks.send(Box::new(task)).map_err(|_| TimedOut)?;
        let mut waited = Span::ZERO;
        while waited < timeout(&shared.timeouts) && !(waited >= GRACE && shared.timeouts.stop.is_requested()) {
            match answer.recv_timeout(TICK.to_duration()) {
                Ok(outcome) => {
                    if waited >= LOG_AFTER {
                        tracing::info!("the OpenXR runtime answered after {:.1} s", waited.as_secs_f64());
                    }
                    return Ok(outcome.unwrap_or_else(|panic| resume_unwind(panic)));
                }
                Err(RecvTimeoutError::Timeout) => waited += TICK,
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if waited == LOG_AFTER {
                let [waited, limit] = [waited, timeout(&shared.timeouts)].map(Span::as_secs_f64);
                tracing::warn!("the OpenXR runtime has not answered {name} for {waited} s; it gets {limit:.0} s");
            }
        }
        shared.has_timed_out.store(true, Ordering::Relaxed);
        LEFT_BEHIND.lock().unwrap_or_else(PoisonError::into_inner).push(shared.alive.clone());
        Err(TimedOut)
    }
}

pub fn not_answering() -> HostError {
    HostError::Unavailable("the OpenXR runtime does not answer: restart it, or wait until it has started".into())
}

#[cfg(test)]
mod tests {
    use steadyframe_core::Stop;

    use super::*;

    struct Tell(Sender<&'static str>, &'static str);

    impl Drop for Tell {
        fn drop(&mut self) {
            self.0.send(self.1).ok();
        }
    }

    fn thread(call: Span) -> (RuntimeThread, Stop) {
        let timeouts = Timeouts { call, ..Timeouts::default() };
        (RuntimeThread::spawn(timeouts.clone()).unwrap(), timeouts.stop)
    }

    #[test]
    fn a_blocked_call_is_given_up_and_what_it_uses_outlives_it() {
        let ((thread, _), (thaw, frozen), (tell, told)) = (thread(TICK), mpsc::channel::<()>(), mpsc::channel());
        let ended = Tell(tell.clone(), "the call has ended");
        assert_eq!(thread.call("a call", move || drop((frozen.recv(), ended))), Err(TimedOut));
        assert_eq!(thread.call("the next", || unreachable!()), Err::<(), _>(TimedOut));
        thread.dispose("the end", Tell(tell, "the device is dropped"));
        drop(thread);
        assert!(RuntimeThread::is_any_left_behind() && told.try_recv().is_err());

        drop(thaw);
        assert_eq!(told.iter().collect::<Vec<_>>(), ["the call has ended", "the device is dropped"]);
    }

    #[test]
    fn a_stop_ends_the_wait_for_a_blocked_call_and_not_for_one_that_answers() {
        let ((thread, stop), (_thaw, frozen)) = (thread(Span::from_secs(86_400)), mpsc::channel::<()>());
        stop.request();
        assert_eq!(thread.call("a slow call", || std::thread::sleep((TICK * 3).to_duration())), Ok(()));
        assert_eq!(thread.call("a blocked call", move || frozen.recv()), Err(TimedOut));
    }
}
