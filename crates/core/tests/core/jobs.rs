use std::thread;

use steadyframe_core::*;

use crate::scripted::*;

/// What the jobs have submitted.
type Uploads = Vec<(&'static str, u32)>;

fn upload(name: &'static str, steps: u32) -> impl Job<Uploads, Output = &'static str> {
    let mut done = 0;
    move |uploads: &mut Uploads, _: &Permit, budget: Span| {
        done += 1;
        uploads.push((name, done));
        Ok(if done == steps {
            JobStep::Done(name)
        } else {
            JobStep::More { progress: done as f32 / steps as f32, spent: budget }
        })
    }
}

fn turns(frames: &mut FrameLoop<Scripted>, jobs: &mut Jobs<Uploads>, count: u32) -> Uploads {
    let mut uploads = Uploads::new();
    for _ in 0..count {
        run_for(frames, PERIOD);
        frames.run_jobs(jobs, &mut uploads);
        frames.run_jobs(jobs, &mut uploads);
    }
    uploads
}

#[test]
fn work_from_either_thread_waits_at_a_closed_gate_and_then_lands_once() {
    let (host, mut frames) = Scripted::with_loop();
    let mut jobs = Jobs::default();
    let spawner = jobs.spawner().clone();
    let worker = thread::spawn(move || spawner.spawn("worker", upload("worker", 2))).join().expect("no panic");
    assert_eq!(turns(&mut frames, &mut jobs, 1), [("worker", 1)]);

    host.set(|script| script.status = Ok(Status::stopped(Lifecycle::Background)));
    let main = jobs.spawner().spawn("main", upload("main", 1));
    assert_eq!((turns(&mut frames, &mut jobs, 5), worker.progress(), main.is_finished()), (vec![], 0.5, false));

    host.set(|script| script.status = Ok(Status::ACTIVE));
    assert_eq!(turns(&mut frames, &mut jobs, 5), [("worker", 2), ("main", 1)]);
    assert!(matches!((worker.take(), main.take(), main.take()), (Some(Ok("worker")), Some(Ok("main")), None)));
}

#[test]
fn a_hidden_app_goes_on_loading() {
    let (host, mut frames) = Scripted::with_loop();
    let mut jobs = Jobs::default();
    host.set(|script| script.status = Ok(Status::stopped(Lifecycle::Hidden)));
    let load = jobs.spawner().spawn("load", upload("load", 3));
    assert_eq!(turns(&mut frames, &mut jobs, 3).len(), 3);
    assert!(load.is_finished());
}

#[test]
fn every_handle_gets_an_answer() {
    let (_, mut frames) = Scripted::with_loop();
    let mut jobs = Jobs::default();
    let spawner = jobs.spawner().clone();
    let cancelled = spawner.spawn("cancelled", upload("cancelled", 9));
    let failed = spawner.spawn("failed", |_: &mut Uploads, _: &Permit, _| Err::<JobStep<()>, _>("no room".into()));
    let unfinished = spawner.spawn("unfinished", upload("unfinished", 99));
    cancelled.cancel();
    assert!(turns(&mut frames, &mut jobs, 4).iter().all(|(name, _)| *name == "unfinished"));
    drop(jobs);
    assert!(matches!(cancelled.take(), Some(Err(JobError::Cancelled))));
    assert!(matches!(failed.take(), Some(Err(error)) if error.to_string() == "no room"));
    assert!(matches!(unfinished.take(), Some(Err(JobError::ShutDown))));
    assert!(matches!(spawner.spawn("late", upload("late", 1)).take(), Some(Err(JobError::ShutDown))));
}

#[test]
fn jobs_that_only_wait_and_end_cost_nothing_and_never_pile_up() {
    let (_, mut frames) = Scripted::with_loop();
    run_for(&mut frames, PERIOD);
    let (mut jobs, permit) = (Jobs::default(), frames.gate().try_permit().expect("the app is active"));
    for budget in [Span::from_millis(4), Span::ZERO].repeat(20) {
        for _hand in 0..2 {
            let mut steps = [JobStep::More { progress: 0.0, spent: Span::ZERO }, JobStep::Done(())].into_iter();
            jobs.spawner().spawn("pick", move |_: &mut (), _: &Permit, _| Ok(steps.next().expect("two steps")));
        }
        assert_eq!((jobs.run(&mut (), &permit, budget), jobs.names().count()), (Span::ZERO, 2));
    }
}

#[test]
fn jobs_of_one_step_share_a_budget_and_do_not_all_run_at_once() {
    let (_, mut frames) = Scripted::with_loop();
    run_for(&mut frames, PERIOD);
    let (mut jobs, permit) = (Jobs::default(), frames.gate().try_permit().expect("the app is active"));
    (0..100).for_each(|_| _ = jobs.spawner().spawn("small", upload("small", 1)));
    let mut steps_in = |budget| {
        let mut uploads = Uploads::new();
        jobs.run(&mut uploads, &permit, budget);
        uploads.len()
    };
    assert!((2..50).contains(&steps_in(Span::from_millis(2))));
    assert_eq!(steps_in(Span::ZERO), 1);
}
