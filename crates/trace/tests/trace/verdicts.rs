//! Faults that are planted on the simulator, and runs that have none.

use steadyframe_core::{PacerSettings, Pacing};
use steadyframe_sim::{PolicyName, Scenario};
use steadyframe_trace::{Fault, Report, Verdict};

use crate::support::{judge, simulate};

fn run(scenario: &Scenario, policy: PolicyName, settings: PacerSettings) -> Report {
    let (trace, figures) = simulate(scenario, policy, settings);
    let (report, stats) = (judge(trace).expect("a sound trace"), figures.stats);
    // The loop counts these as it goes, by other code.
    let counted = [stats.hops, stats.uneven, stats.deadline_misses, Some(stats.skipped), Some(stats.revisions)];
    let uneven = report.streams[0].measures.uneven;
    assert_eq!([report.hops, uneven, report.deadline_misses, report.skipped, report.revisions], counted);
    assert_eq!(report.missed, Some(stats.missed), "{report}");
    report
}

fn toml(text: &str) -> Scenario {
    Scenario::from_toml(&text.replace("; ", "\n")).expect("a sound scenario")
}

#[track_caller]
fn first(scenario: &str, policy: PolicyName, fault: Fault) -> Verdict {
    let report = run(&toml(scenario), policy, PacerSettings::default());
    assert_eq!(report.verdicts.first().map(|verdict| verdict.kind), Some(fault), "{scenario}\n{report}");
    report.verdicts[0].clone()
}

#[test]
fn our_pacer_does_not_judder_on_any_built_in_scenario() {
    for (seed, name) in (1..).zip(Scenario::built_in_names()).filter(|(_, name)| *name != "thermal") {
        let scenario = Scenario { seed, ..Scenario::built_in(name).unwrap() };
        let report = run(&scenario, PolicyName::Steady, PacerSettings::default());
        let is_wrongly_clean = report.streams[0].clean && report.missed > Some(0);
        assert!(report.verdicts.iter().all(|it| it.minor) && !is_wrongly_clean, "{name}\n{report}");
    }
}

#[test]
fn a_light_load_is_clean_once_it_has_started_on_every_display() {
    for display in ["openxr", "desktop", "desktop-vrr"] {
        let report =
            run(&toml(&format!("seconds = 20; display = '{display}'")), PolicyName::Steady, Default::default());
        assert!(report.verdicts.iter().all(|it| it.minor && it.to_s < 0.5), "{display}\n{report}");
    }
}

#[test]
fn a_deliberate_cadence_is_a_remark() {
    let half = PacerSettings { pacing: Pacing::Half, ..PacerSettings::default() };
    let report = run(&toml("seconds = 10"), PolicyName::Steady, half);
    assert!(report.verdicts.is_empty() && report.streams[0].remarks[0].contains("at half rate"), "{report}");
}

#[test]
fn posed_by_the_wall_clock() {
    for load in ["gpu_ms = 2", "gpu_ms = 14", "display = 'openxr'", "display = 'desktop'"] {
        first(&format!("seconds = 10; {load}"), PolicyName::WallClock, Fault::WallClock);
    }
}

#[test]
fn the_gpu_is_late_in_the_pass_that_grew() {
    for (pass, display) in [("shadows", "visionos"), ("forward", "openxr"), ("shadows", "desktop")] {
        let keys =
            format!("seconds = 20; spike_rate = 0.02; spike_ms = 30; spike_pass = '{pass}'; display = '{display}'");
        assert_eq!(first(&keys, PolicyName::Steady, Fault::GpuLate).pass.as_deref(), Some(pass));
    }
}

#[test]
fn the_cpu_is_late() {
    for display in ["visionos", "openxr", "desktop"] {
        let keys = format!("seconds = 20; cpu_spike_rate = 0.02; cpu_spike_ms = 20; display = '{display}'");
        assert!(first(&keys, PolicyName::Steady, Fault::CpuLate).title.ends_with("update"));
    }
    let keys = "seconds = 20; [[change]]; at = 5; encode_ms = 15; [[change]]; at = 9; encode_ms = 3";
    let verdict = first(keys, PolicyName::Thresholds, Fault::CpuLate);
    assert!(
        verdict.title.ends_with("encode") && (verdict.from_s - 5.0).abs() < 0.1 && (verdict.to_s - 9.0).abs() < 0.1
    );
}

#[test]
fn predictions_are_revised() {
    for by in [0.8, 4.0, 11.1] {
        first(&format!("seconds = 10; revision_rate = 0.05; revision_ms = {by}"), PolicyName::Steady, Fault::Revised);
    }
}

#[test]
fn a_throttle_comes_after_the_cost_that_caused_it() {
    for (load, cost) in [("gpu_ms = 14", Fault::GpuLate), ("update_ms = 11", Fault::CpuLate)] {
        let scenario = toml(&format!("seconds = 10; display = 'openxr'; min_pixels = 1; {load}"));
        let report = run(&scenario, PolicyName::PerSecond, PacerSettings::default());
        let kinds: Vec<_> = report.verdicts.iter().map(|verdict| verdict.kind).collect();
        assert!(kinds[0] == cost && kinds.contains(&Fault::Throttled), "{report}");
    }
}

#[test]
fn waiting_before_the_encode_is_a_late_submit_and_not_a_late_gpu() {
    let report = run(&Scenario::built_in("light").unwrap(), PolicyName::WallClock, PacerSettings::default());
    let kinds: Vec<_> = report.verdicts.iter().map(|verdict| verdict.kind).collect();
    assert_eq!(kinds, [Fault::WallClock, Fault::LateSubmit], "{report}");
}

#[test]
fn the_gpu_slows_as_it_heats() {
    let keys = "seconds = 30; gpu_ms = 8; [[change]]; at = 5; over = 25; gpu_ms = 13";
    first(keys, PolicyName::Steady, Fault::Thermal);
    first(&format!("min_pixels = 1; {keys}"), PolicyName::PerSecond, Fault::Thermal);
}

#[test]
fn the_cadence_flaps() {
    first("seconds = 10; gpu_ms = 12; min_pixels = 1; paced_cost = 0.8", PolicyName::Thresholds, Fault::CadenceFlaps);
    let swings: String =
        (1..12).map(|at| format!("; [[change]]; at = {}; gpu_ms = {}", at * 3, 7 + at % 2 * 8)).collect();
    first(&format!("seconds = 36; min_pixels = 1{swings}"), PolicyName::Thresholds, Fault::CadenceFlaps);
}
