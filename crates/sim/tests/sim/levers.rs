//! The pacer with a lever of the app's own.

use steadyframe_core::{FrameRecord, Lever, LoopState, Pacer, Step};
use steadyframe_sim::{SimHost, draw};

use crate::{run, scenario, second};

const DISPLAYS: [&str; 2] = ["gpu_fixed_ms = 1; noise = 0.02", "gpu_fixed_ms = 1; noise = 0.02; display = 'openxr'"];

/// Each frame's record, and the lever's share in it.
struct Pulled(Vec<(FrameRecord, f32)>);

/// The GPU's work goes with the share to the power of `effect`.
fn run_with_lever(text: &str, least: f32, effect: f32) -> Pulled {
    let (lever, mut pacer) = (Lever::new(least), Pacer::default());
    pacer.add_lever(&lever);
    let mut frames = LoopState::new(pacer).connect(SimHost::new(scenario(text)));
    let (mut shares, mut records) = (Vec::new(), Vec::new());
    loop {
        while let Some(report) = frames.host_mut().device.next_report() {
            frames.report_gpu(report);
        }
        match frames.step().expect("a step") {
            Step::Frame(mut frame) => {
                shares.push(lever.share());
                frame.host_mut().device.scale_gpu_work(lever.share().powf(effect).into());
                draw(frame);
            }
            Step::Wait(wait) => wait.sleep(),
            Step::Event(_) => {}
            Step::Exit => return Pulled(records.into_iter().zip(shares).collect()),
        }
        records.extend(std::iter::from_fn(|| frames.next_record()));
    }
}

impl Pulled {
    fn between(&self, from: f64, to: f64) -> impl Iterator<Item = &(FrameRecord, f32)> {
        self.0.iter().filter(move |(record, _)| (second(from)..second(to)).contains(&record.taken))
    }

    fn fps(&self, from: f64, to: f64) -> f64 {
        self.between(from, to).count() as f64 / (to - from)
    }

    fn missed(&self, from: f64, to: f64) -> usize {
        self.between(from, to).filter(|(record, _)| record.is_missed() == Some(true)).count()
    }

    /// The lowest and the highest.
    fn shares(&self, from: f64, to: f64) -> (f32, f32) {
        self.between(from, to).fold((1.0, 0.0), |(low, high), &(_, share)| (share.min(low), share.max(high)))
    }
}

#[test]
fn a_lever_holds_the_full_rate_where_pixels_alone_cannot_and_comes_to_rest() {
    for (display, effect) in DISPLAYS.into_iter().flat_map(|display| [0.5, 0.8, 1.2].map(|effect| (display, effect))) {
        let text = format!("seconds = 12; gpu_ms = 35; {display}");
        assert!(run(&text).figures.fps < 50.0);
        let pulled = run_with_lever(&text, 0.05, effect);
        let (low, high) = pulled.shares(6.0, 11.0);
        assert!(pulled.fps(3.0, 11.0) > 89.5 && pulled.missed(3.0, 11.0) == 0, "{text} at {effect}");
        assert!(low > 0.06 && high < 0.7 && high < 1.2 * low, "{low} to {high} in {text} at {effect}");
    }
}

#[test]
fn it_follows_a_fivefold_swell_smoothly_and_gives_all_back() {
    for (display, effect) in DISPLAYS.into_iter().flat_map(|display| [0.6, 1.0].map(|effect| (display, effect))) {
        let changes = "[[change]]; at = 4; over = 3; gpu_ms = 35; [[change]]; at = 10; over = 3; gpu_ms = 7";
        let pulled = run_with_lever(&format!("seconds = 20; gpu_ms = 7; {display}; {changes}"), 0.05, effect);
        let (fps, missed) = (pulled.fps(1.0, 19.0), pulled.missed(1.0, 19.0));
        assert!(fps > 89.0 && missed <= 4, "{fps} frames a second and {missed} missed in {display} at {effect}");
        assert_eq!([pulled.shares(0.0, 4.0), pulled.shares(16.0, 19.0)], [(1.0, 1.0); 2]);
        assert!(pulled.0.windows(2).all(|pair| (0.88..1.01).contains(&(pair[1].1 / pair[0].1))));
    }
}

#[test]
fn a_lever_that_saves_nothing_only_delays_the_lower_rate_and_both_come_back() {
    for display in DISPLAYS {
        let text = format!("seconds = 20; gpu_ms = 25; {display}; [[change]]; at = 8; gpu_ms = 6");
        let pulled = run_with_lever(&text, 0.05, 0.0);
        assert!((pulled.fps(3.0, 8.0) - 45.0).abs() < 0.5 && pulled.missed(3.0, 8.0) == 0, "{display}");
        assert!(pulled.fps(11.0, 19.0) > 89.5 && pulled.shares(16.0, 19.0) == (1.0, 1.0), "{display}");
    }
}

#[test]
fn a_lever_with_no_range_changes_no_frame() {
    let text = "seconds = 6; gpu_ms = 14; noise = 0.05; [[change]]; at = 3; gpu_ms = 30";
    let (plain, pulled) = (run(text), run_with_lever(text, 1.0, 1.0));
    assert!(pulled.0.len() > 300 && pulled.0.iter().zip(&plain.records).all(|((one, _), other)| one == other));
}
