//! The pacer and the estimate of missed frames on each kind of OpenXR runtime.

use steadyframe_core::{FrameRecord, LatchWait, PacerSettings, Pacing, RuntimeTraits, ShownEstimator, Span};
use steadyframe_sim::{RecordedFrame, Runtime, Scenario, ScenarioError};

use crate::pacer::{HEAVY, PERIOD, assert_shown_every};
use crate::{Run, run_with, scenario};

const PLAIN: PacerSettings = PacerSettings {
    wait: LatchWait::Always,
    pacing: Pacing::Full,
    min_pixels: 1.0,
    max_fps: None,
    prefer: steadyframe_core::Prefer::Smoothness,
};

fn on(runtime: Runtime, load: &str) -> Scenario {
    scenario(&format!("display = 'openxr'; runtime = '{}'; {load}", runtime.name()))
}

fn paced(scenario: &Scenario) -> Run {
    run_with(scenario, PacerSettings::default())
}

/// The load of `view FlightHelmet.gltf --cpu-load 6` on an H100: an update of 0.3 to 6.3 ms, and a GPU time of 9.4 ms
/// close up and 6.6 ms far away.
fn uneven_update(runtime: Runtime) -> Scenario {
    let frame = |frame: u32| {
        let at = f64::from(frame) * PERIOD / 1e3;
        let update_ms = 0.3 + 6.0 * (f64::from(frame) * std::f64::consts::GOLDEN_RATIO).fract();
        let far = ((at - 3.0).min(20.0 - at)).clamp(0.0, 1.0);
        RecordedFrame { at, update_ms, encode_ms: 1.5, gpu_ms: 9.4 - 2.8 * far }
    };
    Scenario { recorded: (0..2070).map(frame).collect(), ..on(runtime, "seconds = 23; noise = 0.01; min_pixels = 1") }
}

fn missed(records: &[FrameRecord]) -> usize {
    records.iter().filter(|record| record.is_missed() == Some(true)).count()
}

/// The missed frames as they would be estimated with no shown times.
fn estimate(run: &Run, traits: RuntimeTraits) -> usize {
    let mut estimator = ShownEstimator::new(Some(traits));
    let blind = |record: &FrameRecord| {
        let estimated_shown = estimator.estimate(record);
        FrameRecord { shown: None, is_dropped: false, estimated_shown, ..record.clone() }
    };
    missed(&run.records.iter().map(blind).collect::<Vec<_>>())
}

#[test]
fn an_uneven_update_misses_as_many_frames_as_on_the_real_monado_and_none_with_the_pacer() {
    let scenario = uneven_update(Runtime::Monado);
    // By Monado's own account: 336 missed frames, 632 uneven steps and 74.7 frames a second.
    let plain = run_with(&scenario, PLAIN).figures;
    for (modelled, real) in
        [(plain.stats.missed as f64, 336.0), (plain.stats.uneven.unwrap() as f64, 632.0), (plain.fps, 74.7)]
    {
        assert!((modelled / real - 1.0).abs() < 0.25, "{modelled} against {real}");
    }
    let run = paced(&scenario);
    assert!(run.figures.stats.missed <= 2 && run.figures.fps > 89.5, "{:?}", run.figures);
    assert!(run.figures.stale < plain.stale.map(|stale| stale + Span::from_millis(1)));
}

#[test]
fn a_calm_load_gets_no_wait_and_no_landing() {
    for runtime in [Runtime::Monado, Runtime::Unthrottled, Runtime::Standalone] {
        let run = paced(&on(runtime, "seconds = 25; gpu_ms = 5; noise = 0.02"));
        // The standalone compositor preempts some of the first frames, and the pacer remembers that for a while.
        let is_plain = |record: &FrameRecord| record.landing == Span::ZERO && record.end == record.encoded;
        assert!(
            run.between(if runtime == Runtime::Standalone { 18.0 } else { 2.0 }, 25.0).iter().all(is_plain),
            "{runtime:?}"
        );
    }
}

#[test]
fn half_rate_is_even_whether_or_not_the_runtime_throttles() {
    for (runtime, pacing) in Runtime::ALL.into_iter().flat_map(|it| [(it, Pacing::Auto), (it, Pacing::Half)]) {
        let scenario = on(runtime, &format!("{HEAVY}; noise = 0.02"));
        let run = run_with(&scenario, PacerSettings { pacing, ..PacerSettings::default() });
        assert_shown_every(run.between(2.0, 19.9), 2.0 * PERIOD);
        assert_eq!(missed(run.between(2.0, 19.9)), 0, "{runtime:?}");
    }
}

#[test]
fn fewer_pixels_win_the_full_rate_back() {
    for runtime in Runtime::ALL {
        let run = paced(&on(runtime, "seconds = 10; noise = 0.02; [[change]]; at = 3; gpu_ms = 14"));
        assert_shown_every(run.between(5.0, 9.9), PERIOD);
    }
}

#[test]
fn the_pixels_are_sized_for_a_rate_that_the_runtime_insists_on() {
    // With so long an update, Monado's throttle gives three refreshes where two would do.
    let run = paced(&on(Runtime::Monado, "seconds = 15; noise = 0.01; update_ms = 16; gpu_ms = 7"));
    let settled = run.between(3.0, 14.9);
    let held = settled
        .iter()
        .filter(|record| record.tick.delta.whole(record.tick.period.unwrap()) == record.input.cadence.into());
    assert!(held.count() * 10 > settled.len() * 7 && missed(settled) == 0);
}

#[test]
fn the_estimate_of_missed_frames_is_near_the_count_with_the_pacer_and_without() {
    let settings = [PLAIN, PacerSettings::default()];
    for (runtime, settings) in
        [Runtime::Monado, Runtime::Unthrottled].into_iter().flat_map(|it| settings.map(|with| (it, with)))
    {
        let run = run_with(&uneven_update(runtime), settings);
        let (estimated, counted) = (estimate(&run, runtime.traits()), missed(run.between(1.0, 23.0)));
        assert!(estimated.abs_diff(counted) <= 10.max(counted / 10), "{runtime:?}: {estimated} against {counted}");
    }
}

#[test]
fn real_runtimes_are_told_apart_by_name() {
    let names = ["Monado(XRT) by Collabora et al", "WiVRn on Monado", "SteamVR/OpenXR", "Another"];
    let traits = [RuntimeTraits::MONADO, RuntimeTraits::WIVRN, RuntimeTraits::FIXED_WAKE, RuntimeTraits::UNKNOWN];
    assert_eq!(names.map(RuntimeTraits::by_name), traits);
}

#[test]
fn a_runtime_on_another_display_is_refused() {
    assert!(matches!(Scenario::from_toml("runtime = 'monado'"), Err(ScenarioError::RuntimeWithoutOpenxr)));
}

#[test]
fn the_full_rate_comes_back_after_a_hitch_on_the_gpu() {
    for (runtime, hitch) in Runtime::ALL.into_iter().flat_map(|it| [(it, 40), (it, 60), (it, 80), (it, 300)]) {
        let changes = format!("[[change]]; at = 3; gpu_ms = {hitch}; [[change]]; at = 3.2; gpu_ms = 5");
        let run = paced(&on(runtime, &format!("seconds = 14; gpu_ms = 5; noise = 0.02; {changes}")));
        let frames = run.between(10.0, 13.0).len();
        assert!(frames > 265, "{runtime:?} after {hitch} ms: {frames}");
    }
}

#[test]
fn a_calm_run_on_a_runtime_of_unknown_name_is_estimated_to_miss_nothing() {
    for runtime in Runtime::ALL {
        let run = run_with(&on(runtime, "seconds = 20; gpu_ms = 4; noise = 0.03"), PLAIN);
        let (estimated, counted) = (estimate(&run, RuntimeTraits::UNKNOWN), missed(run.between(1.0, 20.0)));
        assert!(estimated.abs_diff(counted) <= 10, "{runtime:?}: {estimated} against {counted}");
    }
}

#[test]
fn frames_that_become_longer_than_a_runtime_counts_are_not_missed() {
    for (runtime, load) in Runtime::ALL.into_iter().flat_map(|it| [(it, "update_ms = 30"), (it, "gpu_ms = 60")]) {
        let run = paced(&on(runtime, &format!("seconds = 20; noise = 0.01; [[change]]; at = 3; {load}")));
        let slow = run.between(8.0, 20.0);
        assert!(missed(slow) * 20 < slow.len(), "{runtime:?}, {load}: {} of {}", missed(slow), slow.len());
    }
}
