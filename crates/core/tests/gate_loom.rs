//! The gate's own source on loom's primitives, under every order of its threads.

#[allow(dead_code, reason = "not every method has a race")]
#[path = "../src/gate.rs"]
mod gate;

mod sync {
    pub use loom::sync::{Arc, Condvar, Mutex, MutexGuard};
    pub use loom::thread::{ThreadId, current as current_thread};
}

use std::sync::Arc;
use std::task::{Context, Poll, Wake};

use gate::{Gate, Refused};
use loom::sync::Notify;
use loom::sync::atomic::{AtomicBool, Ordering};
use loom::thread::{JoinHandle, spawn};
use steadyframe_core::Lifecycle;

fn model(test: impl Fn() + Send + Sync + 'static) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound = Some(4);
    builder.check(test);
}

fn on_thread<T: 'static>(gate: &Gate, act: impl FnOnce(Gate) -> T + 'static) -> JoinHandle<T> {
    let gate = gate.clone();
    spawn(move || act(gate))
}

struct Unpark(Notify);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.notify();
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let unpark = Arc::new(Unpark(Notify::new()));
    let (waker, mut future) = (unpark.clone().into(), std::pin::pin!(future));
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => unpark.0.wait(),
        }
    }
}

#[test]
fn nothing_is_submitted_after_a_close_completes() {
    model(|| {
        let (gate, forbidden) = (Gate::new(), Arc::new(AtomicBool::new(false)));
        let workers = [Gate::try_permit, Gate::wait].map(|ask| {
            let forbidden = forbidden.clone();
            on_thread(&gate, move |gate| {
                ask(&gate).map(|_permit| assert!(!forbidden.load(Ordering::Relaxed), "a submit in the background"))
            })
        });
        gate.close();
        assert!(gate.wait_drained(None));
        forbidden.store(true, Ordering::Relaxed);
        loom::thread::yield_now();
        forbidden.store(false, Ordering::Relaxed);
        gate.open();
        let [_, waiter] = workers.map(|worker| worker.join().expect("no panic"));
        assert_eq!(waiter, Ok(()));
    });
}

#[test]
fn no_waiter_misses_a_resume_or_a_shutdown() {
    for (wake, expected) in [(Gate::open as fn(&Gate), None), (Gate::shut_down, Some(Refused::ShutDown))] {
        model(move || {
            let gate = Gate::new();
            gate.close();
            let waiters =
                [on_thread(&gate, |gate| gate.wait().err()), on_thread(&gate, |gate| block_on(gate.opened()).err())];
            wake(&gate);
            assert_eq!(waiters.map(|waiter| waiter.join().expect("no panic")), [expected; 2]);
        });
    }
}

#[test]
fn a_close_that_is_undone_does_not_wait_for_ever() {
    model(|| {
        let gate = Gate::new();
        let permit = gate.try_permit();
        gate.close();
        let closer = on_thread(&gate, |gate| gate.wait_drained(None));
        gate.open();
        assert!(!closer.join().expect("no panic"));
        drop(permit);
    });
}
