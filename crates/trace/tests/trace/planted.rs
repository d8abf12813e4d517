//! A property test: one cause is planted at random in a random scenario, and the report must find it or say that it
//! cannot tell.

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use steadyframe_core::{
    FrameRecord, Instant, LoopState, NextTake, PacerSettings, Plan, Policy, PoseClock, Situation, Span,
};
use steadyframe_sim::{Change, Display, PolicyName, RecordedFrame, Runtime, Scenario};
use steadyframe_trace::{Fault, Report, TraceWriter};

use crate::support::{file, judge};

/// The runs for each display. `STEADYFRAME_PLANTED_RUNS` asks for more.
const RUNS: u64 = 30;
const SECONDS: f64 = 8.0;
const DISPLAYS: [(Display, Option<Runtime>); 7] = [
    (Display::Visionos, None),
    (Display::Desktop, None),
    (Display::DesktopVrr, None),
    (Display::Openxr, Some(Runtime::Monado)),
    (Display::Openxr, Some(Runtime::Unthrottled)),
    (Display::Openxr, Some(Runtime::FixedWake)),
    (Display::Openxr, Some(Runtime::Standalone)),
];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cause {
    GpuSpikes,
    GpuOverload,
    CpuSpikes,
    CpuOverload,
    UnevenUpdate,
    LateLatch,
    LateSubmit,
    ShownEarly,
    Stopped,
    WallClock,
    Revisions,
    NoisyPredictions,
}

const CAUSES: [(Cause, Fault); 12] = [
    (Cause::GpuSpikes, Fault::GpuLate),
    (Cause::GpuOverload, Fault::GpuLate),
    (Cause::CpuSpikes, Fault::CpuLate),
    (Cause::CpuOverload, Fault::CpuLate),
    (Cause::UnevenUpdate, Fault::UnevenUpdate),
    (Cause::LateLatch, Fault::LateLatch),
    (Cause::LateSubmit, Fault::LateSubmit),
    (Cause::ShownEarly, Fault::ShownEarly),
    (Cause::Stopped, Fault::Stopped),
    (Cause::WallClock, Fault::WallClock),
    (Cause::Revisions, Fault::Revised),
    (Cause::NoisyPredictions, Fault::NoisyPredictions),
];

impl Cause {
    /// Whether it can do harm on that display.
    fn applies(self, (display, runtime): (Display, Option<Runtime>)) -> bool {
        match self {
            // These give a frame several refreshes, which absorb any update that fits in one.
            Self::UnevenUpdate => display != Display::Visionos && runtime != Some(Runtime::FixedWake),
            // The other runtimes hold a frame until its display time.
            Self::ShownEarly => runtime.is_none_or(|runtime| runtime == Runtime::FixedWake),
            // Variable refresh has no grid to be off.
            Self::NoisyPredictions => display != Display::DesktopVrr,
            _ => true,
        }
    }
}

/// An engine with no pacer, and with the planted fault in about one frame of `rarity`.
struct Engine {
    cause: Cause,
    random: Pcg64Mcg,
    rarity: u32,
    period: Span,
    latency: Span,
    /// When the process stops, and when it goes on.
    stop: [Instant; 2],
    /// On variable refresh nothing else keeps it from running ahead of the display.
    next_take: Instant,
}

impl Policy for Engine {
    fn next_take(&mut self, now: Instant) -> NextTake {
        let is_stopped = self.cause == Cause::Stopped && (self.stop[0]..self.stop[1]).contains(&now);
        NextTake { at: if is_stopped { self.stop[1] } else { self.next_take }, cadence: 1 }
    }

    fn plan(&mut self, frame: &Situation) -> Plan {
        let predicted = frame.reading.predicted;
        let present_at = frame.offer.variable_refresh.then(|| predicted - self.latency);
        if frame.offer.variable_refresh {
            self.next_take = frame.now + self.period;
        }
        let sound = Plan { present_at, ..Plan::default() };
        let too_late = Some(predicted - self.latency);
        match self.cause {
            _ if !self.random.random_ratio(1, self.rarity) => sound,
            Cause::LateLatch => Plan { latch_at: too_late, ..sound },
            Cause::LateSubmit => Plan { latch_at: too_late, latch_before_encode: true, ..sound },
            Cause::ShownEarly => Plan { landing: self.period, ..sound },
            _ => sound,
        }
    }
}

/// A load that fits, and then `cause`.
fn scenario(cause: Cause, (display, runtime): (Display, Option<Runtime>), random: &mut Pcg64Mcg) -> Scenario {
    let hz = [60.0, 72.0, 90.0, 120.0][random.random_range(0..4)];
    let (seed, noise, rate) = (random.random(), random.random_range(0.0..0.08), random.random_range(0.01..0.05));
    let mut periods = |from: f64, to: f64| random.random_range(from..to) * 1e3 / hz;
    let (update_ms, encode_ms, gpu_ms) = (periods(0.03, 0.1), periods(0.05, 0.15), periods(0.15, 0.3));
    let fits = Scenario { seconds: SECONDS, seed, display, runtime, hz, noise, ..Scenario::default() };
    let fits = Scenario { update_ms, encode_ms, gpu_ms, gpu_fixed_ms: gpu_ms / 3.0, ..fits };
    let later = Change { at: SECONDS / 3.0, ..Change::default() };
    match cause {
        Cause::GpuSpikes => Scenario { spike_rate: rate, spike_ms: periods(2.0, 4.0), ..fits },
        Cause::CpuSpikes => Scenario { cpu_spike_rate: rate, cpu_spike_ms: periods(2.0, 4.0), ..fits },
        Cause::GpuOverload => Scenario { changes: vec![Change { gpu_ms: Some(periods(1.1, 2.5)), ..later }], ..fits },
        Cause::CpuOverload => {
            Scenario { changes: vec![Change { encode_ms: Some(periods(1.1, 2.5)), ..later }], ..fits }
        }
        Cause::UnevenUpdate => {
            let frame =
                |at: u32| RecordedFrame { at: f64::from(at) / hz, update_ms: periods(0.0, 0.75), encode_ms, gpu_ms };
            Scenario { recorded: (0..(SECONDS * hz) as u32).map(frame).collect(), ..fits }
        }
        Cause::Revisions => Scenario { revision_rate: rate, revision_ms: periods(0.15, 1.0), ..fits },
        Cause::NoisyPredictions => Scenario { jitter_ms: periods(0.12, 0.24), ..fits },
        _ => fits,
    }
}

fn run(cause: Cause, scenario: &Scenario, random: &mut Pcg64Mcg) -> Report {
    let trace = file("");
    let mut writer = TraceWriter::create(&trace, &[("host", "sim")], &[]).expect("room for it");
    let mut sink = |record: &FrameRecord| {
        let mut record = record.clone();
        if cause == Cause::NoisyPredictions {
            // Our clock filters the noise. Most engines pose for the raw prediction.
            record.tick.posed = record.input.predicted.unwrap_or(record.tick.posed);
        }
        writer.write(&record)
    };
    if matches!(cause, Cause::GpuSpikes | Cause::CpuSpikes | Cause::Revisions) && random.random() {
        PolicyName::Steady.run(scenario, PacerSettings::default(), &mut sink).expect("room for it");
    } else {
        let from = Instant::ZERO + Span::from_secs_f64(random.random_range(1.0..4.0));
        let mut state = LoopState::new(Engine {
            cause,
            random: Pcg64Mcg::seed_from_u64(scenario.seed),
            rarity: random.random_range(10..60),
            period: Span::from_hz(scenario.hz),
            latency: Span::from_millis_f64(scenario.latency_ms),
            next_take: Instant::ZERO,
            stop: [from, from + Span::from_secs_f64(random.random_range(0.1..3.0))],
        });
        if cause == Cause::WallClock {
            state.set_pose_clock(PoseClock::Wall);
        }
        steadyframe_sim::run(scenario, state, &mut sink).expect("room for it");
    }
    writer.finish().expect("room for it");
    judge(trace).expect("a sound trace")
}

#[test]
fn the_first_verdict_is_the_planted_cause_nine_times_in_ten_and_never_another() {
    let runs = std::env::var("STEADYFRAME_PLANTED_RUNS").map_or(RUNS, |runs| runs.parse().unwrap());
    let mut failures = Vec::new();
    for (place, display) in (0..).zip(DISPLAYS) {
        let causes: Vec<_> = CAUSES.into_iter().filter(|(cause, _)| cause.applies(display)).collect();
        let mut found = 0;
        for seed in (0..runs).map(|run| run * DISPLAYS.len() as u64 + place) {
            let mut random = Pcg64Mcg::seed_from_u64(seed);
            let (cause, fault) = causes[random.random_range(0..causes.len())];
            let report = run(cause, &scenario(cause, display, &mut random), &mut random);
            match report.verdicts.first() {
                Some(first) if first.kind == fault => found += 1,
                Some(first) if first.kind != Fault::Unexplained => {
                    failures.push(format!("seed {seed}, {display:?}, {cause:?}: {}. {}", first.title, first.evidence));
                }
                _ => println!("seed {seed}, {display:?}, {cause:?}: not found. {}", report.streams[0].conclusion),
            }
        }
        println!("{display:?}: found in {found} of {runs}");
        failures.extend((found * 10 < runs * 9).then(|| format!("{display:?}: found in only {found} of {runs}")));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}
