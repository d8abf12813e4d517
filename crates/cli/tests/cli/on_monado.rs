//! `view` on a real OpenXR runtime: its times, a load under pauses, and a runtime that dies or freezes.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;
use steadyframe_core::{Outcome, Span};
use steadyframe_trace::Row;

use crate::monado::{Client, Monado, assert_layers_are_silent};
use crate::view::{assert_is_written, rows};

const PROGRAM: &str = env!("CARGO_BIN_EXE_steadyframe");

struct Viewer {
    client: Client,
    trace: PathBuf,
}

impl Viewer {
    /// The run's files go into the service's folder.
    fn start(monado: &Monado, mut command: Command, name: &str, args: &str) -> Self {
        let trace = monado.folder().join(name).with_extension("csv");
        command.current_dir(monado.folder()).args(["view", "--host", "openxr", "--no-ui", "--trace"]).arg(&trace);
        Self { client: Client::spawn(command.args(args.split(' '))), trace }
    }

    fn draw(&mut self, frames: usize) {
        let drawn = || rows(&self.trace).iter().filter(|row| is_drawn(row)).count();
        let goal = drawn() + frames;
        self.client.wait_until("it draws", |_| drawn() >= goal);
    }

    fn show_the_dartboard(&mut self, monado: &Monado) {
        let is_red = |[r, g, b]: [u8; 3]| r > 80 && r / 2 > g && r / 2 > b;
        let in_both_eyes = || monado.screen().shares(is_red).iter().all(|share| *share > 0.001);
        self.client.wait_until("both eyes show the dartboard", |_| in_both_eyes());
    }

    fn count(&self, words: &str) -> usize {
        self.client.log().matches(words).count()
    }

    /// Presses Ctrl-C, and gives the log and the trace of a run that then exits 0.
    fn end(self) -> (String, Vec<Row>) {
        self.client.interrupt();
        (self.client.expect_exit(0), rows(&self.trace))
    }
}

fn is_drawn(row: &Row) -> bool {
    row.outcome == Some(Outcome::Drawn)
}

/// A grid of squares, each with a large texture of its own, so that it takes many slices to upload.
fn write_mosaic(folder: &Path) -> anyhow::Result<()> {
    const SIDE: u32 = 4;
    let corners: [f32; 12] = [0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 1.0, 1.0, 0.0];
    std::fs::write(folder.join("square.bin"), corners.map(f32::to_le_bytes).concat())?;
    let each = |entry: fn(u32) -> serde_json::Value| (0..SIDE * SIDE).map(entry).collect::<Vec<_>>();
    for tile in 0..SIDE * SIDE {
        let paint = |x: u32, y: u32| image::Rgb([(x / 4) as u8, (y / 4) as u8, (tile * 16) as u8]);
        image::RgbImage::from_fn(1024, 1024, paint).save(folder.join(format!("{tile}.png")))?;
    }
    let document = json!({
        "asset": { "version": "2.0" },
        "scenes": [{ "nodes": each(|tile| json!(tile)) }],
        "nodes": each(|tile| json!({ "mesh": tile, "translation": [tile % SIDE, tile / SIDE, 0] })),
        "meshes": each(|tile| {
            json!({ "primitives": [{ "attributes": { "POSITION": 0, "TEXCOORD_0": 1 }, "mode": 5, "material": tile }] })
        }),
        "materials": each(|tile| {
            json!({ "pbrMetallicRoughness": { "baseColorTexture": { "index": tile }, "metallicFactor": 0 } })
        }),
        "textures": each(|tile| json!({ "source": tile })),
        "images": each(|tile| json!({ "uri": format!("{tile}.png") })),
        "accessors": [
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3", "min": [0, 0, 0], "max": [1, 1, 0] },
            { "bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC2" },
        ],
        "bufferViews": [{ "buffer": 0, "byteLength": 48, "byteStride": 12 }],
        "buffers": [{ "uri": "square.bin", "byteLength": 48 }],
    });
    Ok(std::fs::write(folder.join("mosaic.gltf"), document.to_string())?)
}

#[test]
#[ignore = "needs Monado"]
fn monados_account_agrees_with_the_trace_and_both_validation_layers_are_silent() {
    let monado = Monado::start();
    let mut viewer = Viewer::start(&monado, monado.validated(PROGRAM), "tour", "--size 128x128 --sun 3 --aa msaa");
    viewer.show_the_dartboard(&monado);
    viewer.draw(20);
    let (log, rows) = viewer.end();
    assert_layers_are_silent(&log);

    // Monado lists the frames that had a layer: all from the first drawn one, until the session winds down.
    let account = monado.display_times();
    let (listed, after) = rows[rows.iter().position(is_drawn).unwrap()..].split_at(account.len());
    assert_eq!(listed.iter().map(|row| row.posed.unwrap().as_nanos()).collect::<Vec<_>>(), account);
    assert!(!after.iter().any(is_drawn));
    let off_plan = |row: &Row| (row.posed.unwrap() - row.input.predicted.unwrap() - row.landing).abs();
    assert!(listed.iter().all(|row| off_plan(row) < Span::from_millis(1)));
}

#[test]
#[ignore = "needs Monado"]
fn a_model_that_loads_through_20_pauses_equals_one_that_loads_in_peace() {
    let monado = Monado::start();
    write_mosaic(monado.folder()).unwrap();
    let args = "--size 96x96 --still --aa off --load mosaic.gltf --load-at 0 --screenshot still.png";
    let start = |name: &str| Viewer::start(&monado, monado.command(PROGRAM), name, args);
    let finish = |mut viewer: Viewer| {
        viewer.client.wait_until("the model is loaded", |client| client.log().contains("loaded mosaic.gltf"));
        viewer.draw(3);
        let (log, rows) = viewer.end();
        (image::open(monado.folder().join("still.png")).unwrap().into_rgb8(), log, rows)
    };
    let (in_peace, ..) = finish(start("peace"));
    assert!(in_peace.pixels().collect::<std::collections::HashSet<_>>().len() > 200, "the mosaic is drawn");

    let mut other = Viewer::start(&monado, monado.command(PROGRAM), "other", "--size 16x16 --aa off");
    other.draw(1);
    // A fast machine ends a load sooner, and then takes more loads to reach the count.
    let (mut pauses, mut resumes) = (0, 0);
    for load in 0.. {
        let mut viewer = start(&format!("load-{load}"));
        viewer.client.wait_until("the load starts", |client| client.log().contains("loading mosaic.gltf"));
        let [theirs, ours] = monado.clients()[..] else { panic!("there are two clients") };
        while viewer.count("loaded mosaic.gltf") == 0 {
            for (client, line) in [(theirs, "paused: the app is hidden"), (ours, "resumed after")] {
                let before = viewer.count(line);
                monado.show(client);
                viewer.client.wait_until(line, |client| client.log().matches(line).count() > before);
            }
        }
        let (disturbed, log, rows) = finish(viewer);
        assert!(disturbed == in_peace, "the pictures differ:\n{log}");
        let resumed = rows.windows(2).filter(|pair| pair[0].input.resumed && !is_drawn(&pair[0]) && is_drawn(&pair[1]));
        let deltas: Vec<_> = resumed.map(|pair| pair[1].delta).collect();
        assert!(deltas.iter().all(|delta| *delta == Some(Default::default())), "{deltas:?}");
        resumes += deltas.len();

        let during = log.split("loaded mosaic.gltf").next().unwrap().matches("paused: the app is hidden").count();
        println!("{during} pauses during load {load}");
        pauses += during;
        if pauses >= 20 {
            break;
        }
        assert!(load < 40, "only {pauses} pauses fell inside a load");
    }
    assert!(resumes >= 10, "only {resumes} frames followed a pause");
}

#[test]
#[ignore = "needs Monado"]
fn view_draws_again_when_a_killed_service_is_back() {
    let monado = Monado::start();
    let mut viewer = Viewer::start(&monado, monado.command(PROGRAM), "crash", "--size 128x128 --still --aa off");
    viewer.show_the_dartboard(&monado);
    monado.crash();
    viewer.client.wait_until("it misses the service", |client| client.log().contains("trying again"));
    // The restart brings a new, blank display and a new account.
    monado.restart();
    viewer.show_the_dartboard(&monado);
    viewer.draw(3);
    let (_, rows) = viewer.end();

    assert!(rows.iter().map(|row| row.frame).eq(1..=rows.len() as u64));
    let first_time = monado.display_times()[0];
    let first = rows.iter().position(|row| row.posed.is_some_and(|posed| posed.as_nanos() == first_time)).unwrap();
    assert!(rows[..first].iter().any(is_drawn));
    assert_eq!(rows[first].delta, Some(Default::default()));
}

const SMALL: &str = "--size 32x32 --aa off --json";

#[test]
#[ignore = "needs Monado"]
fn a_frozen_service_is_logged_then_lost_and_taken_up_again_and_ctrl_c_works_on_it() {
    let monado = Monado::start();
    let mut viewer = Viewer::start(&monado, monado.command(PROGRAM), "frozen", SMALL);
    for line in ["has not answered xr", "has stopped answering; trying again"] {
        viewer.draw(3);
        monado.freeze();
        viewer.client.wait_for_line(line);
        monado.thaw();
    }
    viewer.client.wait_for_line("a new host has taken over");
    viewer.draw(3);
    monado.freeze();
    let trace = viewer.trace.clone();
    let (log, _) = viewer.end();
    assert_eq!(assert_is_written(&log, &trace)["recoveries"], 1, "{log}");
}

#[test]
#[ignore = "needs Monado"]
fn seconds_end_a_run_whose_service_is_frozen_or_gone() {
    for harm in [Monado::freeze, Monado::crash] {
        let monado = Monado::start();
        let mut viewer = Viewer::start(&monado, monado.command(PROGRAM), "run", &format!("{SMALL} --seconds 5"));
        viewer.draw(1);
        harm(&monado);
        let log = viewer.client.expect_exit(0);
        assert_is_written(&log, &viewer.trace);
        assert!(log.contains("paused: the app is lost"), "{log}");
    }
}

#[test]
#[ignore = "needs Monado"]
fn a_service_that_is_frozen_from_the_start_is_logged_and_auto_falls_back() {
    let monado = Monado::start();
    monado.freeze();
    let mut viewer = Viewer::start(&monado, monado.command(PROGRAM), "run", SMALL);
    viewer.client.wait_for_line("has not answered xrCreateInstance");
    viewer.client.interrupt();
    assert!(viewer.client.expect_exit(3).contains("error: the OpenXR runtime does not answer"));

    let run = crate::program::finish(monado.command(PROGRAM).args(["view", "--seconds", "0.2"]).args(SMALL.split(' ')));
    assert_eq!(run.json()["host"], "headless");
    assert!(run.stderr.contains("trying the next host, since the OpenXR runtime does not answer"), "{run:#?}");
}

#[test]
#[ignore = "needs Monado"]
fn an_uneven_update_misses_five_times_fewer_frames_with_the_pacer() {
    let missed = |switches: &str| {
        let monado = Monado::start_real_time();
        // On a slow machine, the dartboard's triangles would make the software GPU the load.
        std::fs::write(monado.folder().join("dart.glb"), include_bytes!("../../../../examples/darts/assets/dart.glb"))
            .unwrap();
        let args = format!("dart.glb --size 48x48 --aa off --sky off --seconds 8 --cpu-load 8{switches}");
        let viewer = Viewer::start(&monado, crate::monado::real_time(&monado.command(PROGRAM)), "run", &args);
        viewer.client.expect_exit(0);
        monado.missed()
    };
    let (without, with) = (missed(" --pacing full --wait always --min-pixels 1"), missed(""));
    assert!(without > 0 && with * 5 <= without, "{with} missed with the pacer, and {without} without");
}

#[test]
#[ignore = "needs Monado"]
fn a_service_that_stays_dead_fails_the_check_and_is_why_there_is_no_screenshot() {
    let monado = Monado::start();
    let (mut command, trace) = (monado.command(PROGRAM), monado.folder().join("run.csv"));
    let args = "check --host openxr --size 32x32 --aa off --seconds 600 --trace run.csv --screenshot x.png";
    let mut client = Client::spawn(command.current_dir(monado.folder()).args(args.split(' ')));
    client.wait_until("it draws", |_| crate::view::drawn(&trace) >= 1);
    monado.crash();
    client.wait_for_line("trying again");
    client.interrupt();
    let log = client.expect_exit(3);
    for words in ["FAIL     connection", "cut short", "x.png was not written, because the headset was lost"] {
        assert!(log.contains(words), "no {words:?} in:\n{log}");
    }
}
