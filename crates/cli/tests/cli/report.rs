//! `report`, and `sim` with a recording as its load.

use std::collections::HashMap;

use serde_json::Value;

use crate::scratch::Scratch;

pub const LATE: &str = "seconds = 10; spike_rate = 0.02; spike_ms = 15; spike_pass = 'shadows'";
pub const HOSTILE: &str = "=cmd|x;@y</script><img src=//a.invalid onerror=alert(1)>\u{1b}[2J\"";

/// A game that costs the GPU 20 ms a frame, and so reaches a 60 Hz display at five refreshes in six.
pub fn capture(process: &str) -> String {
    let header =
        "Application,ProcessID,SwapChainAddress,FrameTime,CPUBusy,GPUBusy,DisplayLatency,DisplayedTime,AnimationTime";
    let (process, shown) =
        (process.replace('"', "\"\""), |frame: u32| f64::from((frame * 6).div_ceil(5) + 3) * 50.0 / 3.0);
    let row = |frame| {
        let start = f64::from(frame * 20);
        format!(
            "\"{process}\",7,0x1,20,3,20,{:.4},{:.4},{start}\n",
            shown(frame) - start,
            shown(frame + 1) - shown(frame)
        )
    };
    format!("{header}\n{}", (0..500).map(row).collect::<String>())
}

#[test]
fn max_hops_sets_the_exit_status() {
    let scratch = Scratch::new();
    let hops = scratch.simulate("run.csv", LATE)["hops"].as_u64().unwrap();
    assert_eq!(scratch.run(&format!("report run.csv --json --max-hops {hops}")).json()["hops"], hops);
    let over = scratch.run(&format!("report run.csv --max-hops {}", hops - 1));
    over.assert_fails(1, &["run.csv", "--max-hops"]);
    assert!(over.stdout.contains("1. The GPU is late, in the shadows pass"), "{}", over.stdout);

    scratch.write("unseen.csv", "predicted_ns\n1\n2\n");
    scratch.run("report unseen.csv --max-hops 0").assert_fails(2, &["cannot be checked"]);
}

#[test]
fn a_bad_file_exits_2() {
    let scratch = Scratch::new();
    scratch.write("notes.csv", "name,age\nx,3\n");
    scratch.run("report notes.csv").assert_fails(2, &["notes.csv", "neither a trace nor"]);
    scratch.run("report missing.csv").assert_fails(2, &["missing.csv", "cannot read"]);
    scratch.run("report .").assert_fails(2, &["cannot read"]);
}

#[test]
fn two_runs_are_compared() {
    let scratch = Scratch::new();
    scratch.simulate("before.csv", LATE);
    scratch.simulate("after.csv", "seconds = 5");
    let both = scratch.run("report before.csv after.csv --json --max-hops 0").json();
    let hops = both["comparison"].as_array().unwrap().iter().find(|row| row["measure"] == "hops a minute").unwrap();
    assert!(
        hops["first"].as_f64() > Some(20.0) && hops["second"] == 0.0 && hops["change"].as_f64() < Some(0.0),
        "{hops}"
    );
    assert_eq!(both["reports"][0]["verdicts"][0]["kind"], "gpu_late");
}

#[test]
fn the_timeline_has_every_frame_on_each_track_and_no_overlap() {
    let scratch = Scratch::new();
    scratch.simulate("run.csv", LATE);
    let report = scratch.run("report run.csv --json --perfetto run.json").json();
    let timeline: Value = serde_json::from_str(&scratch.read("run.json")).unwrap();
    let of_phase =
        |phase: &'static str| timeline["traceEvents"].as_array().unwrap().iter().filter(move |it| it["ph"] == phase);
    let names: HashMap<_, _> =
        of_phase("M").map(|it| (it["tid"].as_u64(), it["args"]["name"].as_str().unwrap())).collect();
    let mut tracks: HashMap<&str, (u64, f64)> = HashMap::new();
    for slice in of_phase("X") {
        let (count, free) = tracks.entry(names[&slice["tid"].as_u64()]).or_default();
        let [start, length] = ["ts", "dur"].map(|key| slice[key].as_f64().unwrap());
        assert!(start > *free - 1e-4 && length >= 0.0, "{slice}");
        (*count, *free) = (*count + 1, start + length);
    }
    let [drawn, shown] = ["drawn", "shown"].map(|key| report["streams"][0]["frames"][key].as_u64().unwrap());
    assert_eq!(
        ["CPU", "GPU", "GPU passes", "Display"].map(|name| tracks[name].0),
        [3 * drawn, drawn, 2 * drawn, shown]
    );
    assert_eq!(report["hops"], of_phase("i").filter(|mark| mark["name"] == "hop").count());
}

#[test]
fn a_hostile_name_stays_text_in_every_output() {
    let scratch = Scratch::new();
    scratch.write("game.csv", &capture(HOSTILE));
    let text = scratch.run("report game.csv --frames frames.csv --html page.html --perfetto timeline.json").stdout;
    assert!(text.contains("<img") && !text.contains('\u{1b}'));
    assert_eq!(scratch.run("report game.csv --json").json()["streams"][0]["process"], HOSTILE);
    assert_eq!(scratch.read("frames.csv").lines().filter(|line| line.starts_with("\"'=cmd|x;'@y")).count(), 500);
    assert!(!scratch.read("page.html").contains("<img"));
    serde_json::from_str::<Value>(&scratch.read("timeline.json")).unwrap();
}

#[test]
fn what_if_runs_every_policy_on_a_captures_frames() {
    let scratch = Scratch::new();
    scratch.write("game.csv", &capture("game.exe"));
    let all = scratch.run("sim game.csv --json").json();
    let [steady, _, _, wall] = all["policies"].as_array().unwrap().as_slice() else { panic!("{all}") };
    assert!(
        steady["hz"] == 60.0 && steady["display"] == "desktop" && steady["pixels"].as_f64() < Some(0.9),
        "{steady}"
    );
    assert!(steady["hops"].as_u64() < Some(10) && wall["hops"].as_u64() > Some(100), "{all}");
    assert_eq!(scratch.run("sim game.csv --json --policy steady --hz 30").json()["pixels"], 1.0);
}

#[test]
fn what_if_follows_a_traces_load_through_time() {
    let scratch = Scratch::new();
    let first = scratch.simulate("run.csv", "seconds = 10; hz = 100; [[change]]; at = 5; gpu_ms = 13");
    let again = scratch.run("sim run.csv --json --policy steady").json();
    assert!(again["hz"] == 100.0 && again["display"] == "visionos", "{again}");
    let [first, again] = [first, again].map(|summary| summary["pixels"].as_f64().unwrap());
    assert!(first < 0.9 && (first - again).abs() < 0.03, "{first} and {again}");

    scratch.write("bare.csv", "predicted_ns\n1\n2\n");
    scratch.run("sim bare.csv").assert_fails(2, &["bare.csv", "GPU time"]);
}
