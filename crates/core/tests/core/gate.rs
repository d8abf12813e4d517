use std::task::{Context, Waker};
use std::thread;
use std::time::Duration;

use steadyframe_core::{Gate, Refused};

fn closed() -> Gate {
    let gate = Gate::new();
    gate.close();
    gate
}

#[test]
fn it_opens_closes_and_counts_each_resume_once() {
    let gate = Gate::new();
    gate.open();
    assert!(gate.try_permit().is_ok() && gate.resumes() == 0);
    gate.close();
    gate.close();
    assert_eq!(gate.try_permit().err(), Some(Refused::Closed));
    gate.open();
    gate.open();
    assert!(gate.try_permit().is_ok() && gate.resumes() == 1);
}

#[test]
fn a_close_completes_when_the_permits_are_back() {
    let gate = Gate::new();
    let permit = gate.try_permit();
    gate.close();
    assert!(!gate.wait_drained(Some(Duration::from_millis(1))));
    thread::scope(|scope| {
        scope.spawn(|| drop(permit));
        assert!(gate.wait_drained(None));
    });
}

#[test]
fn waits_of_each_kind_end_at_the_resume_or_the_shutdown() {
    for (wake, expected) in [(Gate::open as fn(&Gate), None), (Gate::shut_down, Some(Refused::ShutDown))] {
        let gate = closed();
        thread::scope(|scope| {
            let waiters = [
                scope.spawn(|| gate.wait().err()),
                scope.spawn(|| gate.wait_for(Duration::MAX).err()),
                scope.spawn(|| pollster::block_on(gate.opened()).err()),
            ];
            thread::sleep(Duration::from_millis(20));
            assert!(waiters.iter().all(|waiter| !waiter.is_finished()));
            wake(&gate);
            assert_eq!(waiters.map(|waiter| waiter.join().expect("no panic")), [expected; 3]);
        });
    }
}

#[test]
fn a_bounded_wait_gives_up_and_an_async_one_stays_pending() {
    let gate = closed();
    assert_eq!(gate.wait_for(Duration::from_millis(1)).err(), Some(Refused::Closed));
    assert!(std::pin::pin!(gate.opened()).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

#[test]
fn the_loops_thread_never_blocks() {
    let gate = Gate::new();
    let _permit = gate.try_permit();
    gate.close();
    gate.claim_loop_thread();
    assert_eq!(gate.wait().err(), Some(Refused::Closed));
    assert!(!gate.wait_drained(None));
}

#[test]
fn a_gate_that_has_shut_down_stays_so() {
    let gate = closed();
    gate.shut_down();
    gate.close();
    gate.open();
    assert_eq!(gate.try_permit().err(), Some(Refused::ShutDown));
}

#[test]
fn the_app_and_the_system_each_keep_the_gate_closed() {
    use steadyframe_core::Lifecycle::{Active, Background};

    let gate = Gate::new();
    gate.close();
    [Background, Active].into_iter().for_each(|lifecycle| gate.follow(lifecycle));
    assert!(!gate.is_open());
    gate.follow(Background);
    gate.open();
    assert!(!gate.is_open());
    gate.follow(Active);
    assert_eq!((gate.is_open(), gate.resumes()), (true, 1));
}

#[test]
fn a_close_waits_for_the_permits_of_a_gate_that_has_handed_over() {
    let (first, second) = (Gate::new(), Gate::new());
    let permit = first.try_permit();
    first.hand_over(&second);
    second.close();
    assert!(first.is_shut_down() && !second.is_drained());
    drop(permit);
    assert!(second.is_drained());
}
