//! Makes a scenario of a trace or a capture: the costs that were measured, on a display like the one that showed them.

use std::path::Path;

use anyhow::{Context, bail};
use steadyframe_core::{RuntimeTraits, Span};
use steadyframe_sim::{Display, RecordedFrame, Runtime, Scenario};
use steadyframe_trace::{Cause, Cost, Format, Recording};

/// A longer gap between two frames was a pause, and is cut to one refresh. It is also the most that a simulated stage
/// may cost. Lower, and real hitches would shrink.
const PAUSE: Span = Span::from_secs(1);
/// The most of the cheapest frame that is taken to be GPU work which fewer pixels do not save. No file says; a third is
/// the simulator's default. Higher makes scaling look useless, and lower flatters it.
const FIXED_SHARE: f64 = 1.0 / 3.0;

/// `None` if `path` is no recording, and so may be a scenario.
pub fn scenario(path: &Path, process: Option<&str>) -> anyhow::Result<Option<Scenario>> {
    let is_named = |extension: &str| path.extension().is_some_and(|it| it.eq_ignore_ascii_case(extension));
    if !path.is_file() || is_named("toml") {
        return Ok(None);
    }
    let recording = match (Recording::open(path), process) {
        (Err(error), _) if matches!(error.cause, Cause::Foreign(_)) && !is_named("csv") => return Ok(None),
        (opened, Some(process)) => opened?.only(process)?,
        (opened, None) => opened?,
    };
    from_recording(&recording).map(Some).with_context(|| path.display().to_string())
}

fn from_recording(recording: &Recording) -> anyhow::Result<Scenario> {
    let (stream, defaults) = (recording.main(), Scenario::default());
    let costs: Vec<_> = stream.costs().collect();
    if costs.is_empty() {
        bail!("no frame in it has both its CPU time and its GPU time. Record again with the GPU's times");
    }
    recording.notes().iter().for_each(|note| tracing::warn!("{note}"));
    let hz = stream.period().map_or(defaults.hz, |period| (1.0 / period.as_secs_f64()).round().clamp(24.0, 500.0));
    if recording.format() != Format::Trace {
        tracing::info!("the load is {}. Its steps suggest a display of {hz} Hz, which --hz overrides", stream.name());
    }
    let mut cheapest: Vec<_> = costs.iter().map(|cost| cost.gpu).collect();
    // The very cheapest frames are a loading screen's.
    let cheap = *cheapest.select_nth_unstable(costs.len() / 10).1;
    let gpu_fixed_ms = cheap.min(PAUSE).as_millis_f64() * FIXED_SHARE;
    let (period, mut at, mut before) = (Span::from_hz(hz), Span::ZERO, costs[0].at);
    let recorded = costs.iter().map(|cost| {
        let gap = cost.at - std::mem::replace(&mut before, cost.at);
        at += if gap > PAUSE { period } else { gap };
        frame(cost, at, gpu_fixed_ms)
    });
    let recorded = recorded.collect();
    let seconds = (at + period).as_millis_f64().round() / 1e3;
    let display = display(recording);
    let runtime = (display == Display::Openxr).then(|| runtime(recording.setting("runtime").unwrap_or_default()));
    Ok(Scenario { seconds, hz, display, runtime, gpu_fixed_ms, noise: 0.0, recorded, ..defaults })
}

fn frame(cost: &Cost, at: Span, gpu_fixed_ms: f64) -> RecordedFrame {
    let millis = |span: Span| span.clamp(Span::ZERO, PAUSE).as_millis_f64();
    // A capture does not tell the two apart. As update, the time is never counted between the latch and the submit.
    let update = cost.update.unwrap_or(cost.cpu);
    let pixels = cost.pixels.map_or(1.0, |pixels| f64::from(pixels).clamp(0.05, 1.0));
    let full = gpu_fixed_ms + (millis(cost.gpu) - gpu_fixed_ms) / pixels;
    RecordedFrame {
        at: at.as_secs_f64(),
        update_ms: millis(update),
        encode_ms: millis(cost.cpu - update),
        gpu_ms: full.max(0.0),
    }
}

fn display(recording: &Recording) -> Display {
    let all = [Display::Visionos, Display::Openxr, Display::Desktop, Display::DesktopVrr];
    let named = recording.setting("display").or(recording.setting("host")).unwrap_or_default();
    let otherwise = match recording.format() {
        Format::Trace if named != "window" => Display::default(),
        Format::Monado | Format::Xrframetools => Display::Openxr,
        _ => Display::Desktop,
    };
    all.into_iter().find(|display| display.name() == named).unwrap_or(otherwise)
}

/// `name` is a simulated runtime's, or a real one's.
fn runtime(name: &str) -> Runtime {
    let is_meant = |runtime: &Runtime| runtime.name() == name || runtime.traits() == RuntimeTraits::by_name(name);
    Runtime::ALL.into_iter().find(is_meant).unwrap_or_default()
}
