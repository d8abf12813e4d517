//! The program, run as a user runs it.

#[cfg(unix)]
mod apk;
mod bench;
mod in_chromium;
#[path = "../../../../testbed/monado.rs"]
mod monado;
mod on_desktop;
mod on_monado;
mod outputs;
mod program;
mod record;
mod replay;
mod report;
mod scratch;
mod sim;
mod splats;
mod view;

#[test]
fn completions_name_the_flags() {
    let run = program::run(["completions", "bash"]);
    assert_eq!(run.status, 0);
    assert!(run.stdout.contains("--json"));
}

#[test]
fn bad_usage_exits_2() {
    program::run(["--no-such-flag"]).assert_fails(2, &["--no-such-flag"]);
}
