//! The pacer and the loop on the simulator, and the simulator's own rules.

mod levers;
mod memory;
mod pacer;
mod properties;
mod removals;
mod rules;
mod runtimes;
mod targets;

use std::convert::Infallible;

use steadyframe_core::{FrameRecord, Instant, PacerSettings, Span};
use steadyframe_sim::{Figures, PolicyName, Scenario};

struct Run {
    figures: Figures,
    records: Vec<FrameRecord>,
}

fn scenario(text: &str) -> Scenario {
    Scenario::from_toml(&text.replace("; ", "\n")).expect("a scenario")
}

fn second(seconds: f64) -> Instant {
    Instant::ZERO + Span::from_secs_f64(seconds)
}

fn run_with(scenario: &Scenario, settings: PacerSettings) -> Run {
    let mut records = Vec::new();
    let Ok(figures) = PolicyName::Steady.run(scenario, settings, |record| {
        records.push(record.clone());
        Ok::<(), Infallible>(())
    });
    Run { figures, records }
}

fn run(text: &str) -> Run {
    run_with(&scenario(text), PacerSettings::default())
}

impl Run {
    fn between(&self, from: f64, to: f64) -> &[FrameRecord] {
        let place = |at| self.records.partition_point(|record| record.taken < second(at));
        let records = &self.records[place(from)..place(to)];
        assert!(records.len() > 2, "no frames between {from} and {to}");
        records
    }

    fn hops(&self) -> u64 {
        self.figures.stats.hops.expect("shown frames")
    }
}
