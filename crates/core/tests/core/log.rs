use std::io::{Read, pipe};
use std::sync::Mutex;

use steadyframe_core::*;

use crate::scripted::*;

fn logged(act: impl FnOnce()) -> Vec<String> {
    let (mut reader, writer) = pipe().expect("a pipe");
    let subscriber = tracing_subscriber::fmt().with_writer(Mutex::new(writer)).without_time().with_target(false);
    // With one subscriber alone, `tracing` lets another test's thread decide that a line is never wanted.
    let _second = tracing::Dispatch::new(tracing_subscriber::registry());
    tracing::subscriber::with_default(subscriber.with_level(false).finish(), act);
    let mut text = String::new();
    reader.read_to_string(&mut text).expect("text");
    text.lines().map(Into::into).collect()
}

#[test]
fn a_pause_is_logged_once_with_its_length_through_sleep() {
    let lines = logged(|| {
        let (host, mut frames) = Scripted::with_loop();
        let mut jobs = Jobs::<()>::default();
        run_for(&mut frames, PERIOD * 2);
        host.set(|script| script.status = Ok(Status { lifecycle: Lifecycle::Inactive, ..Status::ACTIVE }));
        let _probe = jobs.spawner().spawn("probe", |(): &mut (), _: &Permit, _| Ok(JobStep::Done(())));
        for _ in 0..400 {
            run_for(&mut frames, PERIOD);
            frames.run_jobs(&mut jobs, &mut ());
        }
        host.set(|script| (script.status, script.slept) = (Ok(Status::ACTIVE), Span::from_secs(8)));
        run_for(&mut frames, PERIOD * 2);
    });
    let expected = [
        "paused: the app is inactive; 2 taken: 2 drawn, 0 undrawn, 0 cancelled",
        "the host runs while GPU work is forbidden, so nothing is drawn; 2 taken: 2 drawn, 0 undrawn, 0 cancelled",
        "frame 3 was ended undrawn, because nobody would see it",
        "deferred until GPU work is allowed: probe",
        "resumed after 12.00 s; 402 taken: 2 drawn, 400 undrawn, 0 cancelled",
    ];
    assert_eq!(lines, expected);
}

#[test]
fn only_a_second_with_trouble_is_logged() {
    let lines = logged(|| {
        let (host, mut frames) = Scripted::with_loop();
        for frame in 1..=350 {
            with_frame(&mut frames, draw);
            let passes = [("look", 1), ("forward", 5)].map(|(name, millis)| (name, Span::from_millis(millis)));
            frames.report_gpu(GpuReport {
                frame,
                start: host.now(),
                end: host.now(),
                passes: passes.into_iter().collect(),
            });
            host.set(|script| script.now += PERIOD * i64::from(frame == 150));
        }
    });
    let expected = "in the last second, of 99 frames: 0 missed (estimated), 1 skipped; cadence 1, landing +0, \
                    spacing 10.10 ms; heaviest: forward 5.00 ms, look 1.00 ms";
    assert_eq!(lines, [expected]);
}

#[test]
fn a_host_whose_clock_is_off_is_named_at_the_start() {
    let lines = logged(|| {
        let host = Scripted::new();
        host.set(|script| script.revision = Span::from_secs(3));
        assert_eq!(FrameLoop::new(host).clock_offset(), Some(Span::from_secs(3)));
    });
    assert_eq!(lines, ["the scripted host's clock, and so its frame times, are 3.000 s off ours"]);
}
