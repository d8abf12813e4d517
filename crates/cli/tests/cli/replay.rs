//! `replay`, and the trace that a run leaves when it ends badly.

use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::json;

use crate::program;
use crate::scratch::Scratch;

const RAW: &str = "predicted_ns\n0\n10000000\n20000000\n40000000\n-17855724683963200\n60000000\n28800000000000\n";

#[test]
fn bare_predictions_give_a_row_each_and_their_counts() {
    let scratch = Scratch::new();
    scratch.write("raw.csv", RAW);
    let summary = scratch.run("replay raw.csv --json --trace out.csv").json();
    assert_eq!(
        ["frames", "skipped", "breaks", "rejected"].map(|key| &summary[key]),
        [7, 1, 1, 1].map(|it| json!(it)).each_ref()
    );

    let rows = steadyframe_trace::TraceReader::open(scratch.path("out.csv")).unwrap().map(Result::unwrap);
    let (deltas, guessed): (Vec<_>, Vec<_>) = rows.map(|row| (row.delta.unwrap().as_millis_f64(), row.taken)).unzip();
    assert_eq!((deltas, guessed), (vec![0.0, 10.0, 10.0, 20.0, 10.0, 10.0, 0.0], vec![None; 7]));
}

#[test]
fn no_output_replaces_its_input_under_any_name() {
    let scratch = Scratch::new();
    scratch.write("raw.csv", RAW);
    std::fs::hard_link(scratch.path("raw.csv"), scratch.path("link.csv")).unwrap();
    for line in
        ["replay raw.csv --trace ./raw.csv", "replay raw.csv --trace link.csv", "report raw.csv --frames link.csv"]
    {
        scratch.run(line).assert_fails(2, &["another name"]);
    }
    scratch.run("report raw.csv --html out --perfetto ./out").assert_fails(2, &["two outputs"]);
    scratch.write("other.csv", "name\nx\n");
    scratch.run("replay other.csv --trace new.csv").assert_fails(2, &["other.csv", "predicted_ns"]);
    assert_eq!(scratch.read("raw.csv"), RAW);
}

#[test]
fn a_killed_run_leaves_a_trace_that_replays() {
    let scratch = Scratch::new();
    let mut command = program::command();
    command.args(["sim", "light", "--seconds", "86400", "--trace"]).arg(scratch.path("run.csv"));
    let mut run = command.stdout(Stdio::null()).spawn().unwrap();
    let give_up = Instant::now() + Duration::from_secs(60);
    while scratch.path("run.csv").metadata().map_or(0, |file| file.len()) < 100_000 && Instant::now() < give_up {
        std::thread::sleep(Duration::from_millis(1));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    let summary = scratch.run("replay run.csv --json").json();
    assert!(summary["frames"].as_u64() > Some(100) && summary["posed_differently"] == 0, "{summary}");
}

#[cfg(unix)]
#[test]
fn a_full_disk_is_an_error_and_leaves_whole_rows() {
    let scratch = Scratch::new();
    // A limit on the size of files fails a write part of the way through, as a full disk does.
    let mut limited = std::process::Command::new("sh");
    limited.args(["-c", "trap '' XFSZ; ulimit -f 100; exec \"$0\" sim light --trace \"$1\""]);
    program::finish(limited.arg(program::command().get_program()).arg(scratch.path("run.csv")))
        .assert_fails(2, &["run.csv", "cannot write"]);
    let summary = scratch.run("replay run.csv --json").json();
    assert!(summary["frames"].as_u64() > Some(100) && summary["notes"] == json!([]), "{summary}");
}
