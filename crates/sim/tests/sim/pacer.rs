use steadyframe_core::{FrameRecord, LatchWait, PacerSettings, Pacing, Prefer, Span};

use crate::{run, run_with, scenario};

pub const HEAVY: &str = "seconds = 20; gpu_ms = 15; min_pixels = 1";
pub const PERIOD: f64 = 1e3 / 90.0;

/// The milliseconds from each frame to the next, by some moment.
pub fn spacings(records: &[FrameRecord], moment: fn(&FrameRecord) -> Option<steadyframe_core::Instant>) -> Vec<f64> {
    let moments: Vec<_> = records.iter().map(|record| moment(record).expect("the moment")).collect();
    moments.windows(2).map(|pair| (pair[1] - pair[0]).as_millis_f64()).collect()
}

#[track_caller]
pub fn assert_shown_every(records: &[FrameRecord], millis: f64) {
    let steps = spacings(records, |record| record.shown);
    assert!(steps.iter().all(|step| (step - millis).abs() < 0.01), "{steps:?}");
}

#[test]
fn half_rate_takes_no_frame_that_it_does_not_submit() {
    let frames = run(HEAVY).figures.stats.frames;
    assert!(frames.taken == frames.drawn && (895..=905).contains(&frames.taken), "{frames}");
}

#[test]
fn half_rate_does_not_wait_for_the_gpu_and_so_keeps_its_cadence_on_a_slower_clock() {
    let run = run(&format!("{HEAVY}; paced_cost = 1.3"));
    let records = run.between(2.0, 20.0);
    let taken_while_busy = records.windows(2).filter(|pair| Some(pair[1].taken) < pair[0].gpu_end).count();
    assert!(taken_while_busy * 10 > records.len() * 8);
    assert!(records.iter().all(|record| record.input.cadence == 2) && run.figures.fps > 44.8);
}

#[test]
fn half_rate_does_not_wait_a_refresh_too_many() {
    assert_shown_every(run(HEAVY).between(1.0, 20.0), 2.0 * PERIOD);
}

#[test]
fn half_rate_does_not_drift_with_late_takes_or_jitter() {
    let run = run(&format!("{HEAVY}; jitter_ms = 0.2; update_ms = 4; noise = 0.04"));
    let steps = spacings(run.between(2.0, 20.0), |record| record.input.predicted);
    assert!(steps.iter().all(|step| (step - 2.0 * PERIOD).abs() < 0.41), "{steps:?}");
}

#[test]
fn a_cpu_bound_frame_gets_a_cadence_and_keeps_its_pixels() {
    let run = run("seconds = 20; gpu_ms = 9; [[change]]; at = 5; encode_ms = 13; [[change]]; at = 12; encode_ms = 3");
    assert!(run.records.iter().all(|record| record.pixels == Some(1.0)) && run.hops() <= 4);
    assert_shown_every(run.between(6.0, 12.0), 2.0 * PERIOD);
    assert_shown_every(run.between(14.0, 20.0), PERIOD);
}

#[test]
fn a_gpu_that_gains_little_from_fewer_pixels_is_found_out_at_the_first_try() {
    let run = run("seconds = 7; noise = 0.01; gpu_ms = 15.4; gpu_fixed_ms = 10");
    assert_shown_every(run.between(0.5, 7.0), 2.0 * PERIOD);
    assert!(run.hops() <= 4 && run.between(3.0, 7.0).iter().all(|record| record.pixels == Some(1.0)));
}

#[test]
fn spikes_cost_neither_pixels_nor_rate() {
    let run = run("seconds = 30; gpu_ms = 7; spike_rate = 0.03; spike_ms = 4");
    assert!(run.figures.pixels > Some(0.995) && run.figures.fps > 89.8 && run.hops() <= 2, "{:?}", run.figures);
}

#[test]
fn the_cadence_goes_up_to_four_and_the_pixels_use_what_it_leaves() {
    for (gpu_ms, cadence, pixels) in [(26, 2, 0.7), (46, 3, 0.6), (65, 4, 0.55)] {
        let run = run(&format!("seconds = 20; noise = 0.02; gpu_ms = {gpu_ms}"));
        let settled = run.between(5.0, 20.0);
        assert_shown_every(settled, f64::from(cadence) * PERIOD);
        assert!(settled.iter().all(|record| record.pixels > Some(pixels)), "{gpu_ms} ms");
    }
}

#[test]
fn the_resolution_does_not_pump() {
    let run = run("gpu_ms = 13; [[change]]; at = 30; gpu_ms = 6");
    let pixels = |from, to| run.between(from, to).iter().filter_map(|record| record.pixels).collect::<Vec<_>>();
    let steady = pixels(3.0, 30.0);
    let (least, most) = steady.iter().fold((1.0f32, 0.0f32), |(least, most), &now| (least.min(now), most.max(now)));
    assert!(most - least < 0.07, "{least} to {most}");
    assert!(steady.windows(2).filter(|pair| pair[0] != pair[1]).count() < steady.len() / 20);
    assert!(pixels(0.5, 60.0).windows(2).all(|pair| pair[1] - pair[0] < 0.006));
    assert_eq!(pixels(33.0, 34.0)[0], 1.0);
}

#[test]
fn failed_trials_come_ever_more_rarely() {
    let run = run("seconds = 200; gpu_ms = 12; min_pixels = 1; paced_cost = 0.8");
    let trials = run.between(1.0, 200.0).windows(2).filter(|pair| pair[1].input.cadence < pair[0].input.cadence);
    let starts: Vec<_> = trials.map(|pair| pair[1].taken).collect();
    assert!((2..=5).contains(&starts.len()), "{starts:?}");
    assert!(starts.windows(3).all(|three| three[2] - three[1] > (three[1] - three[0]) * 2), "{starts:?}");
}

#[test]
fn a_pause_teaches_nothing() {
    let run = run("seconds = 12; gpu_ms = 9; paced_cost = 1.4; [[removal]]; at = 5; seconds = 2");
    assert!(
        run.between(1.0, 12.0).iter().all(|record| record.input.cadence == 1 && record.pixels.is_none_or(|p| p == 1.0))
    );
}

#[test]
fn an_unannounced_rate_is_found_from_either_side_and_at_half_rate() {
    for (load, from, to, step) in [(6, 120, 60, 1.0), (6, 60, 120, 1.0), (6, 72, 90, 1.0), (14, 90, 120, 2.0)] {
        let run =
            run(&format!("seconds = 10; min_pixels = 1; gpu_ms = {load}; hz = {from}; [[change]]; at = 4; hz = {to}"));
        assert_shown_every(run.between(6.0, 10.0), step * 1e3 / f64::from(to));
        assert!(run.between(6.0, 10.0).iter().all(|record| record.tick.skipped == 0) && run.hops() <= 6);
    }
}

#[test]
fn a_slow_display_gets_every_refresh() {
    assert_shown_every(run("seconds = 5; hz = 24").between(0.0, 5.0), 1e3 / 24.0);
}

#[test]
fn the_switches_do_as_they_say() {
    let with = |text, settings| run_with(&scenario(text), settings);
    let (light, defaults) = ("seconds = 5", PacerSettings::default());
    assert_shown_every(with(light, PacerSettings { pacing: Pacing::Half, ..defaults }).between(1.0, 5.0), 2.0 * PERIOD);
    assert_shown_every(with(light, PacerSettings { max_fps: Some(40.0), ..defaults }).between(1.0, 5.0), 3.0 * PERIOD);
    assert_shown_every(with(light, PacerSettings { max_fps: Some(90.0), ..defaults }).between(1.0, 5.0), PERIOD);

    let full = with(HEAVY, PacerSettings { pacing: Pacing::Full, ..defaults });
    assert!(full.records.iter().all(|record| record.input.cadence == 1) && full.figures.fps > 55.0);
    let never = with(light, PacerSettings { wait: LatchWait::Never, ..defaults });
    assert!(never.records.iter().all(|record| record.latch == record.encoded));
    for record in with(light, PacerSettings { wait: LatchWait::Always, ..defaults }).between(0.0, 5.0) {
        let ahead = record.tick.posed - record.latch.expect("a latch");
        assert!((ahead.as_millis_f64() - 2.26 * PERIOD).abs() < 0.01 && record.landing == Span::ZERO);
    }
}

#[test]
fn variable_refresh_gets_no_cadence() {
    let run = run(&format!("{HEAVY}; display = 'desktop-vrr'; noise = 0.01"));
    assert!(run.records.iter().all(|record| record.input.cadence == 1 && record.tick.skipped == 0));
    assert!(run.figures.fps > 62.0 && run.hops() < 10, "{:?}", run.figures);
}

#[test]
fn a_desktops_deadline_is_learnt_from_its_shown_times() {
    for latency_ms in [0, 3, 8, 20] {
        let run = run(&format!("seconds = 20; display = 'desktop'; hz = 60; latency_ms = {latency_ms}"));
        let settled = run.between(3.0, 20.0);
        let missed = settled.iter().filter(|record| record.is_missed() != Some(false)).count();
        assert!(missed <= 2 && run.hops() <= 6, "{latency_ms} ms: {missed} missed, {} hops", run.hops());
        assert!(run.figures.fps > 59.5 && run.figures.misposed < 30, "{latency_ms} ms: {:?}", run.figures);
    }
}

#[test]
fn variable_refresh_holds_the_present_so_that_noise_makes_no_hop() {
    let run = run(&format!("{HEAVY}; display = 'desktop-vrr'; noise = 0.1"));
    assert!(run.figures.fps > 38.0 && run.hops() < 6, "{:?}", run.figures);
}

#[test]
fn a_desktop_keeps_room_for_spikes_and_noise() {
    let spikes =
        "hz = 144; gpu_ms = 3.5; gpu_fixed_ms = 1; update_ms = 0.6; encode_ms = 1.8; spike_rate = 0.02; spike_ms = 4";
    let cpu_spikes = "hz = 72; gpu_ms = 9; cpu_spike_rate = 0.01; cpu_spike_ms = 11";
    for (load, hz) in [(spikes, 144.0), (cpu_spikes, 72.0), ("hz = 120; gpu_ms = 4; encode_ms = 2; noise = 0.3", 120.0)]
    {
        let run = run(&format!("display = 'desktop'; {load}"));
        assert!(run.hops() < 10 && run.figures.fps > 0.99 * hz, "{load}: {:?}", run.figures);
    }
}

#[test]
fn a_swinging_load_gets_room_after_its_second_swing() {
    let swings = (1..30).map(|at| format!("; [[change]]; at = {at}; gpu_ms = {}", if at % 2 == 1 { 15 } else { 7 }));
    let run = run(&format!("seconds = 30; hz = 72; gpu_ms = 7{}", swings.collect::<String>()));
    assert!(run.between(3.5, 29.9).iter().all(|record| record.is_missed() == Some(false)) && run.figures.fps > 71.5);
}

#[test]
fn no_slack_is_counted_on() {
    for (slack_ms, hz) in [(0, 90), (6, 90), (0, 120), (4, 120), (6, 120)] {
        let run = run(&format!("hz = {hz}; slack_ms = {slack_ms}; gpu_ms = 7.9; noise = 0.1; encode_ms = 2"));
        assert!(run.hops() < 20 && run.figures.fps > 0.99 * f64::from(hz), "{slack_ms} ms: {:?}", run.figures);
    }
}

#[test]
fn latency_is_given_back_when_spikes_stop_and_is_not_taken_if_the_user_says_so() {
    let spiky = scenario("seconds = 20; spike_rate = 0.02; spike_ms = 4");
    let stale = |prefer| run_with(&spiky, PacerSettings { prefer, ..PacerSettings::default() }).figures.stale;
    assert!(
        stale(Prefer::Smoothness) > Some(Span::from_millis(4)) && stale(Prefer::Latency) < Some(Span::from_millis(2))
    );

    let swings = (1..7).map(|at| format!("; [[change]]; at = {at}; gpu_ms = {}", if at % 2 == 1 { 9 } else { 4 }));
    let run = run(&format!("seconds = 30; gpu_ms = 4{}", swings.collect::<String>()));
    let age = |at: f64| run.between(at, at + 1.0)[0].pose_age().expect("a shown frame");
    assert!(age(8.0) - age(28.0) > Span::from_millis(3), "{} and {}", age(8.0), age(28.0));
}
