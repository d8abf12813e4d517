//! Verdicts on captures of a modelled game: a CPU that runs ahead of its GPU, and a display with vsync or without.

use std::fmt::Write;

use rand::{RngExt, SeedableRng};
use rand_pcg::Pcg64Mcg;
use steadyframe_trace::{Comparison, Fault, Report};

use crate::support::{Present, capture, own, report};

const REFRESH: f64 = 1000.0 / 60.0;

/// Times are milliseconds.
#[derive(Clone, Copy, Debug)]
struct Game {
    cpu: f64,
    gpu: f64,
    /// What about one frame in 100 takes longer: on the CPU, on the GPU, and in the compositor.
    spikes: [f64; 3],
    vsync: bool,
    /// The frames that may be unfinished when the next begins.
    queue: usize,
}

/// Which times the log has.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Log {
    /// When the GPU ended each frame, and no more.
    Ends,
    /// That, and the GPU's load.
    FrameView,
    /// The GPU's time and the animation time.
    PresentMon,
}

impl Game {
    fn report(self, log: Log, seed: u64) -> Report {
        let mut random = Pcg64Mcg::seed_from_u64(seed);
        let mut text = "Application,ProcessID,SwapChainAddress,MsBetweenPresents,MsInPresentAPI,MsUntilRenderComplete,\
                        MsUntilDisplayed,MsBetweenDisplayChange"
            .to_owned();
        text += ["\n", ",GPU0Util(%)\n", ",MsGPUBusy,AnimationTime\n"][log as usize];
        let load = 99.0 * self.gpu / self.gpu.max(self.cpu).max(if self.vsync { REFRESH } else { 0.0 });
        // Each frame's present, GPU end and shown time.
        let mut frames = vec![[0.0_f64; 3]; 4];
        for _ in 0..2400 {
            let [cpu_spike, gpu_spike, held] =
                self.spikes.map(|spike| if random.random_bool(0.01) { spike } else { 0.0 });
            let [cpu, gpu] = [self.cpu, self.gpu].map(|cost| cost * random.random_range(0.88..1.12));
            let [last_present, last_end, last_shown] = frames[frames.len() - 1];
            let start = last_present + 0.2;
            // The game waits for a free buffer within its frame, where a log counts the wait as CPU time.
            let present =
                start.max(frames[frames.len() - self.queue][if self.vsync { 2 } else { 1 }]) + cpu + cpu_spike;
            let gpu = gpu + gpu_spike;
            let end = present.max(last_end) + gpu;
            let ready = (end + 0.1).max(last_shown + 0.1) + held;
            let shown = if self.vsync { (ready / REFRESH).ceil() * REFRESH } else { ready };
            frames.push([present, end, shown]);
            let [between, until_end, until_shown, step] =
                [present - last_present, end - present, shown - present, shown - last_shown];
            let more = [String::new(), format!(",{load:.0}"), format!(",{gpu:.3},{start:.3}")];
            writeln!(
                text,
                "game.exe,7,0x1,{between:.3},0.2,{until_end:.3},{until_shown:.3},{step:.3}{}",
                more[log as usize]
            )
            .expect("memory");
        }
        report(text)
    }

    /// Asserts that in every log the first verdict is `fault`, and that none is `never`.
    #[track_caller]
    fn assert_first(self, fault: Fault, never: &[Fault]) {
        for (seed, log) in (0..).zip([Log::Ends, Log::FrameView, Log::PresentMon]) {
            let judged = self.report(log, seed);
            let kinds: Vec<_> = judged.verdicts.iter().map(|verdict| verdict.kind).collect();
            let is_unfounded = |kind| never.contains(kind) || (*kind == Fault::WallClock && log != Log::PresentMon);
            assert!(kinds.first() == Some(&fault) && !kinds.iter().any(is_unfounded), "{self:?}, {log:?}\n{judged}");
        }
    }
}

fn each_display(check: impl Fn(Game)) {
    for (vsync, queue) in [(false, 2), (false, 3), (true, 2), (true, 3)] {
        check(Game { cpu: 4.0, gpu: 8.0, spikes: [0.0; 3], vsync, queue });
    }
}

#[test]
fn a_gpu_bound_game_is_not_told_that_its_cpu_is_late() {
    each_display(|game| Game { gpu: 21.0, ..game }.assert_first(Fault::GpuLate, &[Fault::CpuLate]));
    each_display(|game| Game { gpu: 29.0, cpu: 12.0, ..game }.assert_first(Fault::GpuLate, &[Fault::CpuLate]));
}

#[test]
fn a_spike_is_blamed_on_the_processor_that_had_it() {
    each_display(|game| Game { spikes: [0.0, 60.0, 0.0], ..game }.assert_first(Fault::GpuLate, &[Fault::CpuLate]));
    each_display(|game| Game { spikes: [70.0, 0.0, 0.0], ..game }.assert_first(Fault::CpuLate, &[]));
    each_display(|game| {
        Game { cpu: 12.0, spikes: [50.0, 0.0, 0.0], ..game }.assert_first(Fault::CpuLate, &[Fault::GpuLate])
    });
}

#[test]
fn frames_that_were_ready_in_time_are_unexplained() {
    let game = Game { cpu: 4.0, gpu: 8.0, spikes: [0.0, 0.0, 30.0], vsync: true, queue: 3 };
    game.assert_first(Fault::Unexplained, &[Fault::CpuLate, Fault::GpuLate]);
}

/// A minute at 60 Hz whose animation keeps to the display, so that nothing hops.
fn well_posed(frame: impl Fn(u32) -> Present) -> Report {
    let mut clock = 0.0;
    let presents = (0..3600).map(frame).map(|present| {
        clock += present.step.unwrap_or(0.0);
        Present { animation: Some(clock), ..present }
    });
    report(capture("game.exe", presents))
}

#[test]
fn ragged_steps_are_not_clean_even_with_no_hop() {
    let judged = well_posed(|at| own(0.0, REFRESH * f64::from(1 + at * at % 7 % 3)));
    assert!(judged.hops == Some(0) && !judged.verdicts[0].minor && !judged.streams[0].clean, "{judged}");
}

#[test]
fn a_regular_hitch_has_its_interval_named_and_a_burst_for_each() {
    let judged = well_posed(|at| if at % 419 == 200 { own(0.0, 2.0 * REFRESH) } else { own(0.0, REFRESH) });
    let verdict = &judged.verdicts[0];
    assert!(verdict.title.ends_with("every 7.0 s") && !verdict.minor, "{judged}");
    assert!(verdict.bursts.len() == 9 && verdict.from_s == verdict.to_s, "{verdict:?}");
}

#[test]
fn a_cost_that_rose_too_little_to_matter_is_not_blamed() {
    let judged = well_posed(|at| if at % 30 == 12 { Present { cpu: 6.5, ..own(0.0, 32.0) } } else { own(0.0, 16.0) });
    assert_eq!(judged.verdicts.iter().map(|verdict| verdict.kind).collect::<Vec<_>>(), [Fault::Unexplained]);
}

#[test]
fn a_cap_that_does_not_divide_the_refresh_rate_is_not_blamed_on_the_cpu() {
    for (cap, hz) in [(60.0, 144.0), (60.0, 165.0), (50.0, 60.0), (58.0, 60.0)] {
        let (interval, refresh): (f64, f64) = (1e3 / cap, 1e3 / hz);
        let shown = |at: f64| ((at * interval + 3.1) / refresh).ceil() * refresh;
        let rows = (1..900).map(f64::from).map(|at| {
            let (until, step) = (shown(at) - at * interval, shown(at) - shown(at - 1.0));
            format!("game.exe,7,0x1,{interval:.4},0.1,3,{until:.4},{step:.4},3\n")
        });
        let header = "Application,ProcessID,SwapChainAddress,MsBetweenPresents,MsInPresentAPI,MsUntilRenderComplete,\
                      MsUntilDisplayed,MsBetweenDisplayChange,MsGPUBusy";
        let judged = report(format!("{header}\n{}", rows.collect::<String>()));
        let kinds: Vec<_> = judged.verdicts.iter().map(|verdict| verdict.kind).collect();
        assert_eq!(kinds, [Fault::RateMismatch], "{cap} on {hz}\n{judged}");
    }
}

#[test]
fn measures_that_disagree_are_weighed_by_their_harm() {
    let ragged = well_posed(|at| own(0.0, REFRESH * f64::from(1 + at * at % 7 % 3)));
    let hitch = |at: u32| own(f64::from(at) * REFRESH, if at % 419 == 200 { 2.0 * REFRESH } else { REFRESH });
    let hitches = report(capture("game.exe", (0..3600).map(hitch)));
    assert_eq!(Comparison::new(&ragged, &hitches).better, Some(1));
    assert_eq!(Comparison::new(&hitches, &ragged).better, Some(0));
    assert_eq!(Comparison::new(&hitches, &well_posed(|_| own(0.0, 3.0 * REFRESH))).better, None);
}
