//! No output destroys a file, and a write that fails is a failure.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Command;

use crate::program::{self, Run};
use crate::scratch::Scratch;

const BENCH: &str = "bench --size 16x16 --aa off --frames 1";
const VIEW: &str = "view --host headless --size 16x16 --aa off --seconds 0.05";
const PNG: &[u8] = b"\x89PNG\r\n\x1a\n and so on";
/// Each command, up to the name of its output.
const REPORTS: [&str; 5] = [
    "sim scenario.toml --trace",
    "replay run.csv --trace",
    "report run.csv --html",
    "report run.csv --perfetto",
    "report run.csv --frames",
];

/// A folder with `scenario.toml` and its trace, `run.csv`.
fn with_a_trace() -> Scratch {
    let scratch = Scratch::new();
    scratch.simulate("run.csv", "seconds = 1");
    scratch
}

/// Every file's name and bytes.
fn contents(scratch: &Scratch) -> Vec<(std::path::PathBuf, Option<Vec<u8>>)> {
    let entries = fs::read_dir(scratch.path(".")).expect("a folder").flatten();
    let mut files: Vec<_> = entries.map(|entry| (entry.path(), fs::read(entry.path()).ok())).collect();
    files.sort();
    files
}

#[track_caller]
fn assert_refused(scratch: &Scratch, line: &str, words: &str) {
    let before = contents(scratch);
    scratch.run(line).assert_fails(2, &[words]);
    assert!(before == contents(scratch), "`{line}` changed a file");
}

/// Runs `line` in a shell, after `setup`.
fn in_shell(scratch: &Scratch, setup: &str, line: &str) -> Run {
    let script = format!("{setup} exec \"$0\" {line}");
    program::finish(
        Command::new("sh").args(["-c", &script, env!("CARGO_BIN_EXE_steadyframe")]).current_dir(scratch.path(".")),
    )
}

#[test]
fn an_output_replaces_only_an_empty_file_or_its_own_kind() {
    let scratch = with_a_trace();
    scratch.write("notes", "my notes");
    for (index, command) in REPORTS.iter().enumerate() {
        scratch.write(&format!("out{index}"), "");
        for _ in 0..2 {
            assert_eq!(scratch.run(&format!("{command} out{index}")).status, 0, "{command}");
        }
        assert!(scratch.read(&format!("out{index}")).len() > 1000);
        assert_refused(&scratch, &format!("{command} notes"), "notes: this file exists and is not a");
        // The first two both write traces.
        for other in 0..index * usize::from(index > 1) {
            assert_refused(&scratch, &format!("{command} out{other}"), "exists and is not a");
        }
    }
    assert_refused(&scratch, "report --html out0 run.csv", "not a Steadyframe report page");
    assert_refused(&scratch, "view --trace notes", "not a Steadyframe trace");
    scratch.write("notes.png", "my notes");
    for command in ["view", "check", "bench"] {
        assert_refused(&scratch, &format!("{command} --screenshot notes.png"), "not a PNG picture");
    }
}

#[test]
fn no_output_is_an_input_or_another_output_under_any_name() {
    let scratch = with_a_trace();
    fs::create_dir(scratch.path("sub")).unwrap();
    symlink("run.csv", scratch.path("soft")).unwrap();
    fs::hard_link(scratch.path("run.csv"), scratch.path("hard")).unwrap();
    for name in ["run.csv", "sub/../run.csv", "soft", "hard"] {
        assert_refused(&scratch, &format!("replay run.csv --trace {name}"), "is an input");
        assert_refused(&scratch, &format!("sim run.csv --trace {name}"), "is an input");
    }
    symlink("../new", scratch.path("sub/dangling")).unwrap();
    symlink(".", scratch.path("here")).unwrap();
    for name in ["new", "sub/../new", "sub/dangling", "here/new"] {
        assert_refused(&scratch, &format!("report run.csv --html new --frames {name}"), "two outputs");
    }
    assert_refused(&scratch, "view --trace both.png --screenshot here/both.png", "two outputs");
    in_shell(&scratch, "", "sim scenario.toml --trace log > log").assert_fails(2, &["two outputs"]);
}

#[test]
fn no_output_is_a_file_that_a_model_names() {
    let scratch = Scratch::new();
    fs::create_dir(scratch.path("models")).unwrap();
    let images = r#"[{"uri": "../base%20colour.png"}, {"uri": "..\\missing.png"}]"#;
    let json =
        format!(r#"{{"asset": {{"version": "2.0"}}, "images": {images}, "buffers": [{{"uri": "../empty.bin"}}]}}"#);
    scratch.write("models/thing.gltf", &json);
    let [whole, chunk] = [20 + json.len(), json.len()].map(|length| (length as u32).to_le_bytes());
    fs::write(
        scratch.path("models/thing.glb"),
        [b"glTF\x02\0\0\0", &whole[..], &chunk, b"JSON", json.as_bytes()].concat(),
    )
    .unwrap();
    fs::write(scratch.path("base colour.png"), PNG).unwrap();
    symlink("base colour.png", scratch.path("link.png")).unwrap();
    scratch.write("empty.bin", "");
    for command in ["view models/thing.gltf", "check --load models/thing.glb", "bench models/thing.glb"] {
        for name in ["link.png", "missing.png"] {
            assert_refused(&scratch, &format!("{command} --screenshot {name}"), "an input names");
        }
    }
    assert_refused(&scratch, "view models/thing.gltf --trace empty.bin", "an input names");
    assert_refused(&scratch, "bench --env link.png --screenshot link.png", "is an input");
}

#[test]
fn a_run_that_fails_keeps_the_old_file() {
    let scratch = with_a_trace();
    scratch.write("bad.csv", &format!("predicted_ns\n{}oops\n1\n", "11111111\n".repeat(5000)));
    assert_refused(&scratch, "replay bad.csv --trace run.csv", "bad.csv");
    assert_refused(&scratch, "replay bad.csv --trace new.csv", "bad.csv");
    assert_refused(&scratch, "sim scenario.toml --hz 0 --trace run.csv", "hz");
    for flag in ["--load", "--load-env", "--env"] {
        assert_refused(&scratch, &format!("{VIEW} {flag} typo --trace run.csv"), "typo");
    }
    assert_eq!(scratch.run("report run.csv --html page").status, 0);
    assert_refused(&scratch, "report run.csv --html page --frames no/folder.csv", "no/folder.csv");
    assert_refused(&scratch, "report run.csv --html .", "a folder");
}

#[test]
fn a_disk_that_fills_exits_2_and_keeps_the_old_file() {
    let scratch = with_a_trace();
    for (index, command) in REPORTS.iter().enumerate().skip(1) {
        let line = format!("{command} out{index}");
        assert_eq!(scratch.run(&line).status, 0);
        let before = contents(&scratch);
        // The limit is in blocks of 512 bytes, so only the last bytes fail.
        let blocks = (scratch.read(&format!("out{index}")).len() - 1) / 512;
        in_shell(&scratch, &format!("trap '' XFSZ; ulimit -f {blocks};"), &line).assert_fails(2, &["cannot write"]);
        assert!(before == contents(&scratch), "`{line}` changed a file");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_device_exits_2() {
    let scratch = with_a_trace();
    symlink("/dev/full", scratch.path("full.png")).unwrap();
    let pictures = [BENCH, VIEW].map(|command| format!("{command} --screenshot"));
    for command in REPORTS.into_iter().chain(pictures.iter().map(String::as_str)) {
        scratch.run(&format!("{command} full.png")).assert_fails(2, &["full.png", "cannot write"]);
    }
    for line in ["report run.csv", "sim scenario.toml --json", "completions bash", "--help", "--version"] {
        in_shell(&scratch, "", &format!("{line} > /dev/full")).assert_fails(2, &["standard output"]);
    }
}

#[test]
fn devices_and_pipes_are_written_in_place() {
    let scratch = with_a_trace();
    assert_eq!(scratch.run("report run.csv --html /dev/null --frames /dev/null").status, 0);
    let piped = scratch.run("sim scenario.toml --trace /dev/stdout").stdout;
    assert!(piped.starts_with(&scratch.read("run.csv")));
    scratch.write("log", "before\n");
    assert_eq!(in_shell(&scratch, "", "sim scenario.toml --trace /dev/stdout >> log").status, 0);
    assert_eq!(scratch.read("log"), format!("before\n{piped}"));
    assert!(scratch.run(&format!("{BENCH} --screenshot /dev/stdout")).stdout.contains("IEND"));
}

#[test]
fn a_replaced_file_keeps_its_link_and_its_permissions() {
    let scratch = with_a_trace();
    symlink("run.csv", scratch.path("latest")).unwrap();
    File::open(scratch.path("run.csv")).unwrap().set_permissions(fs::Permissions::from_mode(0o600)).unwrap();
    assert_eq!(scratch.run("sim scenario.toml --seed 77 --trace latest").status, 0);
    assert!(scratch.path("latest").is_symlink() && scratch.read("run.csv").contains("seed = 77"));
    assert_eq!(scratch.path("run.csv").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(contents(&scratch).len(), 3, "no temporary file is left");
}

#[test]
fn a_reader_that_has_left_is_no_failure() {
    let scratch = with_a_trace();
    for line in ["report run.csv --html /dev/stdout", "sim scenario.toml --trace /dev/stdout"] {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = program::command();
        command.args(line.split(' ')).current_dir(scratch.path(".")).stdout(writer);
        drop(reader);
        assert_eq!(command.status().unwrap().code(), Some(0), "{line}");
    }
}
