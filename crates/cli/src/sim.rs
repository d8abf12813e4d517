//! `steadyframe sim`: runs a scenario on the simulated compositor.

mod table;
mod what_if;

use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use steadyframe_core::{PacerSettings, Span};
use steadyframe_sim::{Figures, PolicyName, Runtime, Scenario};
use steadyframe_trace::{OutputKind, TraceWriter};

use crate::failure::Failure;
use crate::files::Files;
use crate::output::Output;
use crate::pacer_args::PacerArgs;

#[derive(clap::Args)]
pub struct Args {
    /// A scenario file, the name of a built-in one, or a trace or capture whose frames are the load
    #[arg(long_help = format!("A scenario file, a trace or capture whose frames are the load, or a built-in one: {}", built_in_names()))]
    scenario: PathBuf,
    /// The pacing policy, or a comma-separated list [default: steady; all four for a trace or capture]
    #[arg(long, value_delimiter = ',', ignore_case = true, value_parser = policy_parser())]
    policy: Vec<PolicyName>,
    /// Compare all four policies side by side
    #[arg(long, conflicts_with = "policy")]
    compare: bool,
    /// Use this seed, not the scenario's
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Run this long, not as long as the scenario says
    #[arg(long, value_name = "S")]
    seconds: Option<f64>,
    /// Write a row for each frame to this CSV file
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Use this refresh rate, not the scenario's or the recording's
    #[arg(long, value_name = "N")]
    hz: Option<f64>,
    /// In a capture, take the load from the process with this name or id
    #[arg(long, value_name = "NAME")]
    process: Option<String>,
    #[command(flatten)]
    pacer: PacerArgs,
}

fn built_in_names() -> String {
    Scenario::built_in_names().collect::<Vec<_>>().join(", ")
}

fn policy_parser() -> impl TypedValueParser<Value = PolicyName> {
    PossibleValuesParser::new(PolicyName::ALL.map(PolicyName::name)).try_map(|given| {
        PolicyName::ALL.into_iter().find(|policy| policy.name().eq_ignore_ascii_case(&given)).ok_or("no such policy")
    })
}

fn load(source: &Path) -> anyhow::Result<Scenario> {
    let name = source.display();
    match source.to_str().and_then(Scenario::built_in) {
        Some(built_in) if !source.is_file() => Ok(built_in),
        None if !source.exists() => {
            Err(anyhow!("{name}: no such file. The built-in scenarios are {}", built_in_names()))
        }
        _ => Scenario::load(source).with_context(|| name.to_string()),
    }
}

pub fn run(args: &Args, output: &Output) -> Result<(), Failure> {
    // The name of a built-in scenario is no file.
    let file = Some(&args.scenario).filter(|path| path.exists());
    Files::default().reads(file).writes(OutputKind::Trace, &args.trace).check()?;
    let recorded = what_if::scenario(&args.scenario, args.process.as_deref())?;
    let mut scenario = recorded.map_or_else(|| load(&args.scenario), Ok)?;
    scenario.hz = args.hz.unwrap_or(scenario.hz);
    scenario.seed = args.seed.unwrap_or(scenario.seed);
    scenario.seconds = args.seconds.unwrap_or(scenario.seconds);
    scenario.min_pixels = args.pacer.min_pixels.map_or(scenario.min_pixels, f64::from);
    scenario.check()?;
    let policies = match args.policy.as_slice() {
        _ if args.compare => PolicyName::ALL.as_slice(),
        [] if !scenario.recorded.is_empty() && args.trace.is_none() => PolicyName::ALL.as_slice(),
        [] => &[PolicyName::Steady],
        given => given,
    };
    if args.trace.is_some() && policies.len() > 1 {
        return Err(anyhow!("a trace holds one run: give --trace with one --policy").into());
    }

    let simulate = || policies.iter().map(|&policy| Ok((policy, simulate(policy, &scenario, args)?))).collect();
    // A rival has trouble every second, and the table says so better.
    let runs: Result<Vec<_>, Failure> = if output.verbose {
        simulate()
    } else {
        tracing::subscriber::with_default(tracing::subscriber::NoSubscriber::new(), simulate)
    };
    let runs = runs?;
    let summaries: Vec<Value> = runs.iter().map(|(policy, figures)| summary(*policy, &scenario, figures)).collect();
    let json = match summaries.as_slice() {
        [only] => only.clone(),
        _ => json!({ "host": "sim", "policies": summaries }),
    };
    output.summary(&json, table::Table { name: &args.scenario, scenario: &scenario, runs: &runs })?;
    let fault = runs.iter().find_map(|(policy, figures)| Some(anyhow!("{}: {}", policy.name(), figures.fault?)));
    fault.map_or(Ok(()), |fault| Err(Failure::Limit(fault)))
}

fn simulate(policy: PolicyName, scenario: &Scenario, args: &Args) -> Result<Figures, Failure> {
    let pacer = args.pacer.settings();
    let mut trace = None;
    if let Some(path) = &args.trace {
        trace = Some(TraceWriter::create(path, &settings(policy, scenario, &pacer, args), scenario.passes())?);
    }
    let figures = policy.run(scenario, pacer, |record| trace.as_mut().map_or(Ok(()), |trace| trace.write(record)))?;
    trace.map(TraceWriter::finish).transpose()?;
    Ok(figures)
}

fn settings(
    policy: PolicyName,
    scenario: &Scenario,
    pacer: &PacerSettings,
    args: &Args,
) -> Vec<(&'static str, String)> {
    let runtime = scenario.openxr_runtime().map(|runtime| ("runtime", runtime.name().into()));
    let always = [
        ("host", "sim".into()),
        ("scenario", args.scenario.file_stem().unwrap_or_default().display().to_string()),
        ("display", scenario.display.name().into()),
        ("policy", policy.name().into()),
        ("seed", scenario.seed.to_string()),
        ("wait", format!("{:?}", pacer.wait).to_lowercase()),
        ("pacing", format!("{:?}", pacer.pacing).to_lowercase()),
        ("min_pixels", scenario.min_pixels.to_string()),
        ("prefer", format!("{:?}", pacer.prefer).to_lowercase()),
    ];
    always.into_iter().chain(runtime).collect()
}

fn summary(policy: PolicyName, scenario: &Scenario, figures: &Figures) -> Value {
    let (stats, frames) = (&figures.stats, figures.stats.frames);
    json!({
        "host": "sim",
        "policy": policy.name(),
        "display": scenario.display.name(),
        "runtime": scenario.openxr_runtime().map(Runtime::name),
        "seed": scenario.seed,
        "seconds": scenario.seconds,
        "hz": scenario.hz,
        "frames": { "taken": frames.taken, "drawn": frames.drawn, "undrawn": frames.undrawn, "cancelled": frames.cancelled },
        "missed": stats.missed,
        "missed_is_estimate": stats.missed_is_estimate,
        "skipped": stats.skipped,
        "revisions": stats.revisions,
        "deadline_misses": stats.deadline_misses,
        "hops": stats.hops,
        "uneven": stats.uneven,
        "fps": figures.fps,
        "pixels": figures.pixels,
        "stale_ms": figures.stale.map(Span::as_millis_f64),
        "misposed": figures.misposed,
        "fault": figures.fault.map(|fault| fault.to_string()),
    })
}
