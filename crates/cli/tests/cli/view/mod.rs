//! `view` and `check`, on the headless host unless a module says otherwise.

mod on_monado;
mod on_weston;
mod on_xvfb;

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};
use steadyframe_trace::{Row, TraceReader};

use crate::monado::Client;
use crate::program::{self, Run};

/// The program in `folder`, with no display and no OpenXR runtime, whatever this machine has.
fn alone(folder: &Path) -> Command {
    let mut command = program::command();
    command.current_dir(folder).env("XR_RUNTIME_JSON", folder.join("no-runtime.json"));
    for name in ["DISPLAY", "WAYLAND_DISPLAY", "WAYLAND_SOCKET", "STEADYFRAME_HOST", "STEADYFRAME_SECONDS"] {
        command.env_remove(name);
    }
    command
}

fn view(folder: &Path, args: &str) -> Run {
    program::finish(alone(folder).args(["view", "--json", "--size", "64x64"]).args(args.split(' ')))
}

/// The rows so far of a trace that may still be written.
pub fn rows(path: &Path) -> Vec<Row> {
    TraceReader::open(path).into_iter().flatten().flatten().collect()
}

pub fn drawn(trace: &Path) -> usize {
    rows(trace).iter().filter(|row| row.pixels.is_some()).count()
}

/// Checks that a run with `--json` has ended with no panic, a summary, and a row for each frame. Gives the summary.
#[track_caller]
pub fn assert_is_written(log: &str, trace: &Path) -> Value {
    assert!(!log.contains("panicked"), "{log}");
    let mut summaries = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
    let (Some(summary), None) = (summaries.next(), summaries.next()) else { panic!("not one summary in:\n{log}") };
    assert_eq!(summary["frames"]["taken"], rows(trace).len(), "{log}");
    summary
}

/// A red, unlit triangle, with its buffer beside it.
fn triangle(folder: &Path) -> Value {
    let corners: [f32; 9] = [-1.0, -1.0, 0.0, 1.0, -1.0, 0.0, 0.0, 1.0, 0.0];
    write(folder, "triangle.bin", corners.map(f32::to_le_bytes).concat());
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": [0] }],
        "nodes": [{ "mesh": 0 }],
        "meshes": [{ "primitives": [{ "attributes": { "POSITION": 0 }, "material": 0 }] }],
        "materials": [{
            "pbrMetallicRoughness": { "baseColorFactor": [1, 0, 0, 1] },
            "extensions": { "KHR_materials_unlit": {} },
        }],
        "accessors": [{ "bufferView": 0, "componentType": 5126, "count": 3, "type": "VEC3" }],
        "bufferViews": [{ "buffer": 0, "byteLength": 36 }],
        "buffers": [{ "uri": "triangle.bin", "byteLength": 36 }],
    });
    write(folder, "triangle.gltf", document.to_string());
    document
}

fn write(folder: &Path, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
    std::fs::write(folder.join(name), content).expect("the folder takes files");
    folder.join(name)
}

fn picture(path: &Path) -> image::RgbImage {
    image::open(path).expect("it is a picture").into_rgb8()
}

#[test]
fn the_summary_the_trace_and_the_screenshot_tell_of_one_run() {
    let folder = tempfile::tempdir().unwrap();
    let summary = view(folder.path(), "--hz 72 --seconds 3 --sun 2 --trace run.csv --screenshot last.png").json();
    assert_eq!(
        (&summary["host"], &summary["size"], &summary["revisions"]),
        (&json!("headless"), &json!([64, 64]), &json!(0))
    );
    assert!((summary["hz"].as_f64().unwrap() - 72.0).abs() < 0.01, "{summary}");
    assert!(["skipped", "hops", "deadline_misses"].iter().all(|count| summary[count].is_u64()), "{summary}");
    assert!(["shadows", "forward"].iter().all(|pass| summary["passes"][pass].as_f64() > Some(0.0)), "{summary}");
    let close = &summary["phases"]["close"];
    assert!(
        ["gpu_ms", "cpu_ms", "pixels", "pose_age_ms"].iter().all(|figure| close[figure].as_f64() > Some(0.0)),
        "{close}"
    );

    let rows = rows(&folder.path().join("run.csv"));
    assert_eq!(summary["frames"], json!({ "taken": rows.len(), "drawn": rows.len(), "undrawn": 0, "cancelled": 0 }));
    assert_eq!(summary["skipped"], rows.iter().filter_map(|row| row.skipped).sum::<u32>());
    for row in &rows {
        let moments = [row.taken, row.updated, row.encoded, row.latch, row.submit, row.gpu_start, row.gpu_end];
        assert!(moments.iter().all(Option::is_some) && moments.is_sorted(), "{row:?}");
        assert!(row.shown.is_none_or(|shown| Some(shown) > row.gpu_end), "{row:?}");
    }
    assert!(rows.last().unwrap().shown.is_some(), "the run waits for its last frame");

    let picture = picture(&folder.path().join("last.png"));
    assert_eq!(picture.dimensions(), (128, 64));
    assert!(
        picture.pixels().filter(|pixel| pixel[0].abs_diff(pixel[2]) > 40).count() > 8,
        "the dartboard is not there"
    );
}

#[test]
fn the_sky_is_on_unless_it_is_switched_off_and_a_model_is_seen_whole() {
    let folder = tempfile::tempdir().unwrap();
    triangle(folder.path());
    for (flag, has_sky) in [("", true), (" --sky off", false)] {
        let args = format!("triangle.gltf --host headless --still --seconds 0.1 --screenshot last.png{flag}");
        view(folder.path(), &args).json();
        let picture = picture(&folder.path().join("last.png"));
        assert_eq!(picture.get_pixel(1, 30)[1] > 80, has_sky);
        let red: Vec<_> = picture.enumerate_pixels().filter(|(.., pixel)| pixel.0 == [255, 0, 0]).collect();
        assert!(red.len() > 1000 && red.iter().all(|(x, y, _)| [x % 64, *y].iter().all(|at| (1..63).contains(at))));
    }
}

#[test]
fn the_wall_clock_poses_for_the_take() {
    let folder = tempfile::tempdir().unwrap();
    view(folder.path(), "--host headless --seconds 0.3 --clock wall --compare --aa off --trace run.csv").json();
    let rows = rows(&folder.path().join("run.csv"));
    assert!(!rows.is_empty() && rows.iter().all(|row| row.posed == row.taken));
}

#[cfg(unix)]
#[test]
fn with_no_arguments_it_views_and_ctrl_c_ends_it_with_a_summary() {
    let folder = tempfile::tempdir().unwrap();
    let mut client = Client::spawn(&mut alone(folder.path()));
    client.wait_until("it has a host", |client| client.log().contains("the host is headless"));
    client.interrupt();
    let log = client.expect_exit(0);
    assert!(log.contains("the dartboard for") && log.contains(" 0 undrawn"), "{log}");
}

#[cfg(unix)]
#[test]
fn a_model_that_is_loaded_during_the_run_ends_up_as_one_that_was_there_from_the_start() {
    let folder = tempfile::tempdir().unwrap();
    triangle(folder.path());
    view(folder.path(), "triangle.gltf --host headless --still --seconds 0.2 --screenshot first.png").json();
    let args = "view --host headless --size 64x64 --seconds 600 --still --load triangle.gltf --load-at 0.1 --screenshot later.png";
    let mut client = Client::spawn(alone(folder.path()).args(args.split(' ')));
    client.wait_until("it is loaded", |client| client.log().contains("loaded triangle.gltf"));
    client.interrupt();
    client.expect_exit(0);
    let first = picture(&folder.path().join("first.png"));
    assert_eq!(first.get_pixel(32, 40).0, [255, 0, 0]);
    assert!(first == picture(&folder.path().join("later.png")));
}

#[test]
fn a_run_that_is_killed_leaves_a_trace_of_whole_rows() {
    let folder = tempfile::tempdir().unwrap();
    let (args, trace) =
        ("view --host headless --size 16x16 --aa off --seconds 600 --trace run.csv", folder.path().join("run.csv"));
    let mut client = Client::spawn(alone(folder.path()).args(args.split(' ')));
    client.wait_until("some frames are in the trace", |_| drawn(&trace) >= 5);
    drop(client);
    let rows: Vec<_> = TraceReader::open(&trace).unwrap().map(Result::unwrap).collect();
    assert!(rows.len() >= 5 && (1..).zip(&rows).all(|(frame, row)| row.frame == frame));
}

#[test]
fn a_bad_model_exits_2_and_names_the_file_and_the_cause() {
    let folder = tempfile::tempdir().unwrap();
    let whole = triangle(folder.path());
    let changed = |pointer, value| {
        let mut document = whole.clone();
        *document.pointer_mut(pointer).unwrap() = value;
        document.to_string()
    };
    let cases = [
        ("cut.gltf", whole.to_string()[..90].to_owned(), "cut short"),
        ("empty.glb", String::new(), "empty"),
        ("foreign.gltf", "solid cube\nendsolid cube\n".into(), "not a glTF"),
        ("cyclic.gltf", changed("/nodes", json!([{ "children": [1] }, { "children": [0] }])), "cyclic"),
        ("orphan.gltf", changed("/buffers/0/uri", json!("gone.bin")), "gone.bin"),
    ];
    for (name, content, cause) in cases {
        write(folder.path(), name, content);
        view(folder.path(), name).assert_fails(2, &[name, cause]);
    }
    view(folder.path(), "nowhere.glb").assert_fails(2, &["nowhere.glb", "Check the path"]);
    let run = view(folder.path(), "--host headless --load empty.glb --load-at 0 --seconds 600");
    run.assert_fails(2, &["empty.glb", "empty"]);
    assert!(!run.stderr.contains("ended before"), "{run:#?}");
}

#[test]
fn bad_usage_exits_2_and_loses_no_file() {
    let folder = tempfile::tempdir().unwrap();
    let document = triangle(folder.path()).to_string();
    for (args, words) in [
        ("--seconds nan", "--seconds"),
        ("--hz 0", "from 24 to 500"),
        ("--clip Walk", "no clip \"Walk\""),
        ("--env triangle.bin", "triangle.bin"),
        ("--trace nowhere/run.csv", "nowhere/run.csv"),
        ("triangle.gltf --trace ./triangle.gltf", "would lose it"),
    ] {
        view(folder.path(), args).assert_fails(2, &[words]);
    }
    assert_eq!(std::fs::read_to_string(folder.path().join("triangle.gltf")).unwrap(), document);
}

#[cfg(target_os = "linux")]
#[test]
fn no_runtime_no_display_or_no_gpu_exits_3_and_says_what_to_do() {
    let folder = tempfile::tempdir().unwrap();
    let earlier = write(folder.path(), "run.csv", "# steadyframe trace version 1\n");
    view(folder.path(), "--host openxr --trace run.csv").assert_fails(3, &["OpenXR", "install"]);
    assert_eq!(std::fs::read_to_string(earlier).unwrap(), "# steadyframe trace version 1\n");
    view(folder.path(), "--host window").assert_fails(3, &["DISPLAY"]);
    let no_driver = ["VK_DRIVER_FILES", "VK_ICD_FILENAMES"].map(|name| (name, folder.path().join("no-driver.json")));
    program::finish(alone(folder.path()).envs(no_driver)).assert_fails(3, &["no GPU", "mesa-vulkan-drivers"]);
}

#[test]
fn check_gives_a_verdict_on_each_point_and_says_that_there_was_no_headset() {
    let folder = tempfile::tempdir().unwrap();
    // A frame that takes up to 18 refreshes, at a cadence of one, has to skip.
    let args = "check --size 16x16 --aa off --seconds 3 --pacing full --cpu-load 200";
    let run = program::finish(alone(folder.path()).args(args.split(' ')));
    assert_eq!(run.status, 0, "{run:#?}");
    for words in [
        "says nothing of a headset",
        "pass     connection",
        "pass     clock bases",
        "pass     revisions",
        "FAIL     skips  ",
        "deadline misses",
    ] {
        assert!(run.stdout.contains(words), "no {words:?} in:\n{}", run.stdout);
    }
}

mod shared_data {
    use super::*;

    #[test]
    #[ignore = "needs the folder in STEADYFRAME_DATA"]
    fn the_foxs_clip_plays_under_a_new_environment() {
        let data = std::path::absolute(std::env::var_os("STEADYFRAME_DATA").expect("STEADYFRAME_DATA is set")).unwrap();
        let folder = tempfile::tempdir().unwrap();
        let args =
            "view --host headless --size 96x96 --seconds 600 --clip run --load-at 0 --screenshot fox.png --load-env";
        let mut command = alone(folder.path());
        command
            .args(args.split(' '))
            .arg(data.join("environments/venice_sunset_1k.hdr"))
            .arg(data.join("models/Fox.glb"));
        let mut client = Client::spawn(&mut command);
        client.wait_until("the environment is loaded", |client| client.log().contains(" loaded "));
        client.interrupt();
        client.expect_exit(0);
        let picture = picture(&folder.path().join("fox.png"));
        assert!(picture.pixels().any(|pixel| pixel[0] > 90 && pixel[0] / 2 > pixel[2]), "no fox is there");
    }
}
