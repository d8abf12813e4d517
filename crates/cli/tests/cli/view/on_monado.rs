//! The mirror beside a headset.

use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

use steadyframe_core::Outcome;

use super::on_xvfb::Desktop;
use super::{assert_is_written, drawn, rows};
use crate::monado::{Client, Monado, assert_layers_are_silent};

const PROGRAM: &str = env!("CARGO_BIN_EXE_steadyframe");

struct Viewer<'a> {
    client: Client,
    monado: &'a Monado,
    trace: PathBuf,
}

impl<'a> Viewer<'a> {
    fn start(monado: &'a Monado, desktop: &Desktop, mut command: Command) -> Self {
        let trace = monado.folder().join("run.csv");
        std::fs::remove_file(&trace).ok();
        let args = "view --host openxr --size 96x96 --aa off --still --json --trace run.csv";
        let mut client = desktop.spawn(command.current_dir(monado.folder()).args(args.split(' ')));
        client.wait_until("it draws", |_| drawn(&trace) >= 3);
        Self { client, monado, trace }
    }

    fn show_the_dartboard(&mut self, desktop: &Desktop) {
        let is_red = |[r, g, b]: [u8; 3]| r > 80 && r / 2 > g && r / 2 > b;
        self.client.wait_until("the mirror shows it", |_| desktop.screen().shares(is_red).iter().sum::<f64>() > 0.005);
    }

    fn go_on(&mut self) {
        let (monado, before) = (self.monado, self.monado.display_times().len());
        self.client.wait_until("Monado gets frames", |_| monado.display_times().len() >= before + 20);
    }

    /// Ends the run, checks that no frame of it went undrawn, and gives the log.
    fn end(self, lines_on_the_mirror: usize) -> String {
        let rows: Vec<_> = rows(&self.trace).into_iter().skip_while(|row| row.pixels.is_none()).skip(1).collect();
        assert!(rows.iter().all(|row| row.outcome == Some(Outcome::Drawn) && !row.input.resumed));
        self.client.interrupt();
        let log = self.client.expect_exit(0);
        assert_eq!(assert_is_written(&log, &self.trace)["recoveries"], 0);
        let complaints = log.lines().filter(|line| ["mirror", "window", "X11"].iter().any(|word| line.contains(word)));
        assert_eq!(complaints.filter(|line| !line.starts_with('{')).count(), lines_on_the_mirror, "{log}");
        log
    }
}

#[test]
#[ignore = "needs Monado, Xvfb and xdotool"]
fn the_mirror_has_the_picture_and_the_panels_and_hiding_it_costs_the_headset_no_frame() {
    let (monado, xvfb) = (Monado::start(), Desktop::start("xvfb"));
    let mut viewer = Viewer::start(&monado, &xvfb, monado.validated(PROGRAM));
    viewer.show_the_dartboard(&xvfb);
    xvfb.xdotool("windowsize %1 640 220");
    xvfb.save_trace(&mut viewer.client);
    for action in ["windowunmap %1", "windowmap %1"] {
        xvfb.xdotool(action);
        viewer.go_on();
    }
    assert_layers_are_silent(&viewer.end(0));
}

#[test]
#[ignore = "needs Monado, Xvfb and xdotool"]
fn the_headset_draws_while_the_mirrors_server_is_stopped_for_5_s_and_after_it_is_killed() {
    let (monado, xvfb) = (Monado::start(), Desktop::start("xvfb"));
    let mut viewer = Viewer::start(&monado, &xvfb, monado.command(PROGRAM));
    viewer.show_the_dartboard(&xvfb);
    // The stop then finds the mirror in the middle of a resize.
    xvfb.xdotool("windowsize %1 300 200 windowsize %1 1 1 windowsize %1 900 500");
    xvfb.signal("STOP");
    let stopped = Instant::now();
    while stopped.elapsed() < Duration::from_secs(5) {
        viewer.go_on();
    }
    viewer.go_on();
    xvfb.signal("KILL");
    viewer.client.wait_for_line("the mirror has stopped");
    viewer.go_on();
    viewer.end(1);
}

#[test]
#[ignore = "needs Monado, Xvfb and xdotool"]
fn a_destroyed_mirror_is_one_line_and_a_server_that_never_answers_holds_up_neither_start_nor_end() {
    let (monado, xvfb) = (Monado::start(), Desktop::start("xvfb"));
    let mut viewer = Viewer::start(&monado, &xvfb, monado.command(PROGRAM));
    viewer.show_the_dartboard(&xvfb);
    xvfb.xdotool("windowclose %1");
    viewer.client.wait_for_line("the mirror has stopped");
    viewer.go_on();
    viewer.end(1);

    xvfb.signal("STOP");
    Viewer::start(&monado, &xvfb, monado.command(PROGRAM)).end(0);
}
