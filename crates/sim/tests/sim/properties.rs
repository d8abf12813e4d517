use proptest::prelude::*;
use steadyframe_core::{LatchWait, PacerSettings, Pacing, Prefer, Span, Stats};
use steadyframe_sim::{Change, Display, PolicyName, Removal, Runtime, Scenario};

use crate::run_with;

fn displays() -> impl Strategy<Value = Display> {
    prop::sample::select(&[Display::Visionos, Display::Openxr, Display::Desktop, Display::DesktopVrr][..])
}

fn rates() -> impl Strategy<Value = f64> {
    prop::sample::select(&[60.0, 72.0, 80.0, 90.0, 100.0, 120.0, 144.0][..])
}

prop_compose! {
    fn steady_loads()(
        (seed, display, runtime, hz) in (any::<u64>(), displays(), prop::sample::select(&Runtime::ALL[..]), rates()),
        (update_ms, encode_ms, gpu_ms) in (0.1..2.0, 0.5..4.0, 2.5..22.0),
        (noise, slack_ms, jitter_ms, latency_ms) in (0.0..0.04, 0.5..2.5, 0.0..0.2, 0.0..8.0),
        min_pixels in prop::sample::select(&[0.5, 1.0][..]),
    ) -> Scenario {
        let rest = Scenario { runtime: (display == Display::Openxr).then_some(runtime), ..Scenario::default() };
        Scenario { seconds: 15.0, seed, display, hz, update_ms, encode_ms, gpu_ms, noise, slack_ms, jitter_ms, latency_ms, min_pixels, ..rest }
    }
}

prop_compose! {
    fn changes()(
        (at, over) in (0.0..4.0, prop_oneof![Just(0.0), 0.0..2.0]),
        gpu_ms in prop_oneof![0.0..30.0, 0.0..300.0],
        (encode_ms, hz) in (prop::option::of(0.0..60.0), prop::option::of(24.0..500.0)),
    ) -> Change {
        Change { at, over, gpu_ms: Some(gpu_ms), encode_ms, hz, update_ms: None }
    }
}

prop_compose! {
    fn wild_scenarios()(
        load in steady_loads(),
        (noise, paced_cost, spike_rate, spike_ms) in (0.0..0.3, 0.5..2.0, 0.0..0.2, 0.0..80.0),
        changes in prop::collection::vec(changes(), 0..4),
        removals in prop::collection::vec((0.0..4.0, 0.0..1.5, any::<bool>()), 0..4),
    ) -> Scenario {
        let removals = removals.into_iter().map(|(at, seconds, clock_stops)| Removal { at, seconds, clock_stops }).collect();
        Scenario { seconds: 4.0, noise, paced_cost, spike_rate, spike_ms, changes, removals, ..load }
    }
}

prop_compose! {
    fn switches()(
        wait in prop::sample::select(&[LatchWait::Auto, LatchWait::Auto, LatchWait::Always, LatchWait::Never][..]),
        pacing in prop::sample::select(&[Pacing::Auto, Pacing::Auto, Pacing::Full, Pacing::Half][..]),
        prefer in prop::sample::select(&[Prefer::Smoothness, Prefer::Smoothness, Prefer::Latency][..]),
        max_fps in prop::option::weighted(0.2, 10.0..200.0f32),
    ) -> PacerSettings {
        PacerSettings { wait, pacing, max_fps, prefer, ..PacerSettings::default() }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn no_scenario_breaks_a_rule_or_turns_time_back(scenario in wild_scenarios(), settings in switches()) {
        let run = run_with(&scenario, settings);
        prop_assert_eq!(run.figures.fault, None);
        prop_assert!(run.records.iter().map(|record| record.frame).eq(1..=run.figures.stats.frames.taken));
        for pair in run.records.windows(2) {
            let step = pair[1].tick.posed - pair[0].tick.posed;
            prop_assert!(step >= Span::ZERO && (Span::ZERO..=step).contains(&pair[1].tick.delta), "{pair:#?}");
            prop_assert!(!pair[1].input.resumed || pair[1].tick.delta == Span::ZERO);
            prop_assert!(pair[1].pixels.is_none_or(|pixels| (scenario.min_pixels as f32..=1.0).contains(&pixels)));
        }
    }

    #[test]
    fn no_scenario_upsets_a_rival(scenario in wild_scenarios(), policy in prop::sample::select(&PolicyName::ALL[1..])) {
        prop_assert_eq!(policy.figures(&scenario).fault, None);
    }

    #[test]
    fn a_steady_load_settles(scenario in steady_loads()) {
        let run = run_with(&scenario, PacerSettings::default());
        let settled = run.between(11.5, 14.9);
        let mut stats = Stats::default();
        settled.iter().for_each(|record| stats.add(record));
        let pixels = || settled.iter().filter_map(|record| record.pixels);
        let range = pixels().fold(0.0, f32::max) - pixels().fold(1.0, f32::min);
        let changes = settled.windows(2).filter(|pair| pair[0].input.cadence != pair[1].input.cadence).count();
        // A frame that the standalone compositor preempts takes an eighth of a period longer, and the pixels follow.
        let most = if scenario.runtime == Some(Runtime::Standalone) { 0.2 } else { 0.08 };
        prop_assert!(range < most && changes <= 2, "pixels move by {range}, the cadence {changes} times");
        prop_assert!(stats.hops <= Some(4) && stats.uneven <= Some(8), "{:?} hops, {:?} uneven", stats.hops, stats.uneven);
    }
}
