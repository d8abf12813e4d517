//! `record`, around a shell and around Khronos's `hello_xr` on Monado.
#![cfg(target_os = "linux")]

use std::io::PipeWriter;
use std::path::{Path, PathBuf};
use std::process::Command;

use steadyframe_core::Outcome;
use steadyframe_trace::Row;

use crate::monado::{Client, Monado, assert_layers_are_silent, real_time, wait_until};
use crate::program::{self, Run};
use crate::scratch::Scratch;
use crate::view::rows;

fn record_script(scratch: &Scratch, switches: &str, script: &str) -> Run {
    let mut command = program::command();
    command.arg("record").args(switches.split(' ')).args(["--", "sh", "-c", script]);
    program::finish(command.current_dir(scratch.path("")).env("XDG_DATA_DIRS", "/mine"))
}

/// The program as a terminal starts it. Tests that run in the background inherit an ignored Ctrl-C, and so would it.
fn interruptible() -> Command {
    let mut command = Command::new("env");
    command.arg("--default-signal=INT").arg(program::command().get_program());
    command
}

#[test]
fn the_programs_status_is_passed_on_and_a_run_with_no_frame_keeps_the_old_trace() {
    let scratch = Scratch::new();
    scratch.simulate("run.csv", "seconds = 1");
    let old = scratch.read("run.csv");
    record_script(&scratch, "--trace run.csv", "exit 7").assert_fails(7, &["no OpenXR frame", "earlier run"]);
    record_script(&scratch, "--trace run.csv", "true").assert_fails(3, &["run.csv is from an earlier run"]);
    assert_eq!(record_script(&scratch, "--trace run.csv", "kill -KILL $$").status, 128 + 9);
    assert_eq!(scratch.read("run.csv"), old);
    scratch.run("record -- ./no-such-program").assert_fails(2, &["no-such-program"]);
}

#[test]
fn the_layer_is_added_to_the_users_folders_for_one_run_and_json_has_standard_output_to_itself() {
    let run = record_script(&Scratch::new(), "--json", "echo $XDG_DATA_DIRS; ls ${XDG_DATA_DIRS%%:*}");
    let summary: serde_json::Value = serde_json::from_str(&run.stdout).unwrap();
    assert!(summary["frames"]["taken"] == 0 && run.status == 3 && !run.stderr.contains("earlier run"), "{run:#?}");
    let (ours, theirs) = run.stderr.lines().next().unwrap().split_once(':').unwrap();
    assert!(theirs == "/mine" && run.stderr.contains("steadyframe_layer"), "{run:#?}");
    assert!(!Path::new(ours).exists());
}

#[test]
fn a_trace_that_would_destroy_a_file_is_refused_before_the_program_starts() {
    let scratch = Scratch::new();
    scratch.write("notes.csv", "mine");
    record_script(&scratch, "--trace notes.csv", "touch ran").assert_fails(2, &["notes.csv"]);
    scratch.run("record --trace ran -- touch ran").assert_fails(2, &["input"]);
    assert!(scratch.read("notes.csv") == "mine" && !scratch.path("ran").exists());
}

#[test]
fn ctrl_c_reaches_the_program_and_record_waits_for_it() {
    let script = "trap 'exit 5' INT; echo ready; while :; do sleep 0.05; done";
    let mut client = Client::spawn(interruptible().args(["record", "--trace", "/dev/null", "--", "sh", "-c", script]));
    client.wait_for_line("ready");
    client.interrupt();
    client.expect_exit(5);
}

/// `hello_xr` under `record`. It quits when its standard input ends.
struct Hello {
    client: Client,
    input: PipeWriter,
    trace: PathBuf,
}

impl Hello {
    fn start(monado: &Monado, client: &Command, switches: &[&str]) -> Self {
        let trace = monado.folder().join("hello.csv");
        let mut command = interruptible();
        command.args(["record", "--trace"]).arg(&trace).args(switches).arg("--").arg(client.get_program());
        command.args(client.get_args()).args(["-g", "Vulkan2"]);
        command.envs(client.get_envs().filter_map(|(name, value)| Some((name, value?))));
        let (output, input) = std::io::pipe().expect("a pipe");
        Self { client: Client::spawn(real_time(&command).stdin(output)), input, trace }
    }

    fn draw(&mut self, frames: usize) {
        self.client.wait_until("it draws", |_| drawn(&self.trace).len() >= frames);
    }

    fn quit(self) -> String {
        drop(self.input);
        self.client.expect_exit(0)
    }
}

fn drawn(trace: &Path) -> Vec<Row> {
    rows(trace).into_iter().filter(|row| row.outcome == Some(Outcome::Drawn)).collect()
}

fn display_times(rows: &[Row]) -> Vec<i64> {
    rows.iter().filter_map(|row| Some(row.posed?.as_nanos())).collect()
}

#[test]
#[ignore = "needs Monado"]
fn hello_xrs_trace_equals_monados_account_and_both_validation_layers_are_silent() {
    let monado = Monado::start();
    let mut hello = Hello::start(&monado, &monado.validated("hello_xr"), &[]);
    hello.draw(60);
    let trace = hello.trace.clone();
    assert_layers_are_silent(&hello.quit());

    let rows = drawn(&trace);
    wait_until("Monado has listed every frame", || monado.display_times().len() + 1 >= rows.len());
    assert!(display_times(&rows).starts_with(&monado.display_times()));
    for row in &rows {
        assert_eq!([row.posed, row.head_posed, row.hands_posed], [row.input.predicted; 3]);
        assert!([row.asked, row.taken, row.latch, row.gpu_start, row.gpu_end].is_sorted(), "{row:?}");
    }
    let report = program::finish(program::command().arg("report").arg(&trace)).stdout;
    assert!(report.split_whitespace().collect::<Vec<_>>().join(" ").contains("cannot see the time used for objects"));
}

#[test]
#[ignore = "needs Monado"]
fn a_program_that_is_killed_keeps_its_frames() {
    let monado = Monado::start();
    let mut hello = Hello::start(&monado, &monado.command("hello_xr"), &[]);
    hello.draw(20);
    // It has no handler, so it dies on the spot.
    hello.client.interrupt();
    hello.client.expect_exit(128 + 2);
    let (ours, account) = (display_times(&drawn(&hello.trace)), monado.display_times());
    // It may have died inside its last `xrEndFrame`.
    assert!(account[..account.len() - 1].iter().all(|time| ours.contains(time)), "{ours:?}\n{account:?}");
}

#[test]
#[ignore = "needs Monado"]
fn steady_makes_an_uneven_update_miss_five_times_fewer_frames() {
    let scratch = Scratch::new();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/uneven.c");
    let uneven = scratch.path("uneven.so");
    assert!(Command::new("cc").args(["-shared", "-fPIC", source, "-o"]).arg(&uneven).status().unwrap().success());
    let missed = |switches: &[&str]| {
        let monado = Monado::start_real_time();
        let mut hello = Hello::start(&monado, monado.command("hello_xr").env("LD_PRELOAD", &uneven), switches);
        // Reading the trace all the while would add to the load.
        std::thread::sleep(std::time::Duration::from_secs(8));
        hello.draw(400);
        hello.quit();
        monado.missed()
    };
    let (without, with) = (missed(&[]), missed(&["--steady"]));
    println!("{with} missed with --steady, and {without} without");
    assert!(without > 0 && with * 5 <= without);
}
