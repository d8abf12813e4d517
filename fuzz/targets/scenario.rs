//! A scenario is refused, or runs under every policy.
#![no_main]

use steadyframe_core::PacerSettings;
use steadyframe_sim::{PolicyName, Scenario};

/// Long enough for the pacer to leave its start-up. Longer only slows the search.
const SECONDS: f64 = 0.5;

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok(mut scenario) = Scenario::from_toml(text) else { return };
    scenario.seconds = scenario.seconds.min(SECONDS);
    if scenario.check().is_ok() {
        let policy = PolicyName::ALL[text.len() % PolicyName::ALL.len()];
        let _ = policy.run(&scenario, PacerSettings::default(), |_| Ok::<_, std::convert::Infallible>(()));
    }
});
