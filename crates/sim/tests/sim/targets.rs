use steadyframe_sim::{Display, Figures, PolicyName, Runtime, Scenario};

const SEEDS: u64 = 5;

/// The medians over seeds of hops, uneven steps, fps, pixels, staleness and misposed frames.
fn medians(name: &str, policy: PolicyName) -> [f64; 6] {
    let scenario = Scenario::built_in(name).expect("a built-in scenario");
    let runs: Vec<Figures> = (1..=SEEDS).map(|seed| policy.figures(&Scenario { seed, ..scenario.clone() })).collect();
    assert!(runs.iter().all(|run| run.fault.is_none() && run.stats.frames.balances()));
    let figures: [fn(&Figures) -> Option<f64>; 6] = [
        |run| Some(run.stats.hops? as f64),
        |run| Some(run.stats.uneven? as f64),
        |run| Some(run.fps),
        |run| run.pixels,
        |run| Some(run.stale?.as_millis_f64()),
        |run| Some(run.misposed as f64),
    ];
    figures.map(|figure| {
        let mut values: Vec<f64> = runs.iter().map(|run| figure(run).expect("a figure")).collect();
        values.sort_by(f64::total_cmp);
        values[values.len() / 2]
    })
}

#[test]
fn every_target_is_met_with_a_hundredth_of_the_per_second_policys_hops() {
    let (mut ours, mut theirs, mut names) = (0.0, 0.0, Vec::new());
    for row in include_str!("../../scenarios/targets.csv").lines().skip(1) {
        let (name, row) = row.split_once(',').expect("a name");
        let target: Vec<f64> = row.split(',').map(|cell| cell.parse().expect("a number")).collect();
        let reached @ [hops, uneven, fps, pixels, stale, misposed] = medians(name, PolicyName::Steady);
        let at_most =
            hops <= target[0] && uneven <= target[1] && stale <= target[4] && misposed <= 10.0 + 4.0 * target[0];
        assert!(at_most && fps >= target[2] && pixels >= target[3], "{name}: {reached:?} against {target:?}");
        ours += hops;
        theirs += medians(name, PolicyName::PerSecond)[0];
        names.push(name);
    }
    assert!(Scenario::built_in_names().eq(names));
    assert!(ours <= 24.0 && ours * 100.0 <= theirs, "{ours} hops against {theirs}");
}

/// The missed frames and the hops of all built-in scenarios.
fn totals(display: Display, runtime: Option<Runtime>) -> (u64, u64) {
    let scenarios = Scenario::built_in_names().filter_map(Scenario::built_in);
    let runs = scenarios.map(|scenario| PolicyName::Steady.figures(&Scenario { display, runtime, ..scenario }).stats);
    runs.fold((0, 0), |(missed, hops), run| (missed + run.missed, hops + run.hops.expect("shown frames")))
}

#[test]
fn the_built_in_scenarios_miss_few_frames_on_every_other_display() {
    let runtimes = Runtime::ALL.map(|runtime| (Display::Openxr, Some(runtime)));
    for (display, runtime) in runtimes.into_iter().chain([(Display::Desktop, None)]) {
        let (missed, _) = totals(display, runtime);
        assert!(missed < 40, "{display:?}, {runtime:?}: {missed}");
    }
    let (_, hops) = totals(Display::DesktopVrr, None);
    assert!(hops < 100, "{hops}");
}
