//! The real viewer, driven by a pointer and a keyboard.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{alone, assert_is_written, drawn, rows, triangle, write};
use crate::monado::{Client, Screen, signal};

/// Places in a window that is 640 wide, in points from its top left corner.
const HALF_RATE: [i32; 2] = [166, 36];
const PATH_FIELD: [i32; 2] = [170, 211];
const SAVE_TRACE: [i32; 2] = [440, 34];

/// A click that a slow frame splits may count as a drag, so it is made again after this time.
const CLICK_AGAIN: Duration = Duration::from_secs(3);

/// A private display server, which ends when this is dropped.
pub struct Desktop {
    testbed: Child,
    server: u32,
    /// The variables that lead to it.
    variables: Vec<(&'static str, String)>,
}

impl Desktop {
    /// `server` is `xvfb` or `weston`.
    pub fn start(server: &str) -> Self {
        let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed/desktop"));
        command.args([server, "sh", "-c", "echo \"$DESKTOP_PID,$DISPLAY,$XDG_RUNTIME_DIR/$WAYLAND_DISPLAY\"; cat"]);
        let mut testbed = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().expect("the testbed starts");
        let mut line = String::new();
        BufReader::new(testbed.stdout.take().expect("it is piped")).read_line(&mut line).expect("it can be read");
        let [id, x11, wayland] = line.trim().split(',').collect::<Vec<_>>()[..] else {
            panic!("{server} did not start")
        };
        let display = if x11.is_empty() { ("WAYLAND_DISPLAY", wayland.into()) } else { ("DISPLAY", x11.into()) };
        let variables = vec![display, ("WINIT_X11_SCALE_FACTOR", "1".into())];
        Self { testbed, server: id.parse().expect("a process id"), variables }
    }

    pub fn signal(&self, name: &str) {
        signal(self.server, name);
    }

    pub fn screen(&self) -> Screen {
        let xwd = Command::new("xwd").args(["-root", "-silent"]).envs(self.variables.clone()).output();
        Screen::from_xwd(&xwd.expect("xwd is installed").stdout)
    }

    pub fn spawn(&self, command: &mut Command) -> Client {
        Client::spawn(command.envs(self.variables.clone()))
    }

    /// Runs xdotool's commands with the viewer's window as `%1`.
    #[track_caller]
    pub fn xdotool(&self, commands: &str) -> String {
        let mut command = Command::new("xdotool");
        command.envs(self.variables.clone()).args(["search", "--name", "^Steadyframe$"]).args(commands.split(' '));
        let output = command.output().expect("xdotool is installed");
        assert!(output.status.success(), "{commands}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    fn click(&self, [x, y]: [i32; 2]) {
        self.xdotool(&format!("windowfocus %1 mousemove --window %1 {x} {y}"));
        self.xdotool("click --window 0 1");
    }

    #[track_caller]
    fn repeat_until(&self, viewer: &mut Client, what: &str, act: impl Fn(), is_so: impl Fn(&Client) -> bool) {
        let mut acted: Option<Instant> = None;
        viewer.wait_until(what, |viewer| {
            let is_so = is_so(viewer);
            if !is_so && acted.is_none_or(|acted| acted.elapsed() > CLICK_AGAIN) {
                act();
                acted = Some(Instant::now());
            }
            is_so
        });
    }

    pub fn save_trace(&self, viewer: &mut Client) {
        let click = || self.click(SAVE_TRACE);
        self.repeat_until(viewer, "the trace is saved", click, |viewer| viewer.log().contains("steadyframe-trace-"));
    }
}

impl Drop for Desktop {
    fn drop(&mut self) {
        drop(self.testbed.stdin.take());
        let _ = self.testbed.wait();
    }
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_switch_shows_in_the_trace_a_bad_file_is_a_message_and_a_good_one_is_shown() {
    let (folder, xvfb) = (tempfile::tempdir().unwrap(), Desktop::start("xvfb"));
    let trace = folder.path().join("run.csv");
    triangle(folder.path());
    write(folder.path(), "bad.glb", "no model");
    let earlier = write(folder.path(), "steadyframe-trace-1.csv", "an earlier trace");
    let args = "view --size 640x220 --still --pacing full --trace run.csv --screenshot last.png";
    let mut viewer = xvfb.spawn(alone(folder.path()).args(args.split(' ')));
    viewer.wait_until("it draws", |_| drawn(&trace) >= 5);
    assert!(rows(&trace).iter().all(|row| row.input.cadence == 1));

    let is_at_half_rate = |_: &Client| rows(&trace).last().is_some_and(|row| row.input.cadence == 2);
    xvfb.repeat_until(&mut viewer, "the trace shows half rate", || xvfb.click(HALF_RATE), is_at_half_rate);

    for (file, outcome) in [("bad.glb", "bad.glb: it is not a glTF"), ("triangle.gltf", "loaded triangle.gltf")] {
        let enter = || {
            xvfb.click(PATH_FIELD);
            let before = drawn(&trace);
            crate::monado::wait_until("the click is seen", || drawn(&trace) > before + 5);
            for keys in ["key --window 0 ctrl+a", &format!("type --window 0 {file}"), "key --window 0 Return"] {
                xvfb.xdotool(keys);
            }
        };
        xvfb.repeat_until(&mut viewer, outcome, enter, |viewer| viewer.log().contains(outcome));
    }
    xvfb.save_trace(&mut viewer);
    viewer.interrupt();
    let log = viewer.expect_exit(0);
    assert!(log.contains("triangle.gltf for") && !log.contains(" ERROR "), "{log}");

    assert_eq!(super::picture(&folder.path().join("last.png")).get_pixel(320, 130).0, [255, 0, 0]);
    let saved = rows(&folder.path().join("steadyframe-trace-2.csv"));
    assert!(saved.len() > 5 && rows(&trace).starts_with(&saved));
    assert_eq!(std::fs::read_to_string(earlier).unwrap(), "an earlier trace");
}

/// Starts the viewer in a window on `server`, and takes the window away with `harm`.
pub fn loses_its_window(server: &str, flags: &str, harm: impl FnOnce(&Desktop)) {
    let (folder, desktop) = (tempfile::tempdir().expect("a temporary folder"), Desktop::start(server));
    let trace = folder.path().join("run.csv");
    let args = format!("view --host window --size 64x64 --json --trace run.csv {flags}");
    let mut viewer = desktop.spawn(alone(folder.path()).args(args.split_whitespace()));
    viewer.wait_until("it draws", |_| drawn(&trace) >= 5);
    harm(&desktop);
    let log = viewer.expect_exit(3);
    assert_is_written(&log, &trace);
    assert!(log.contains("paused: the app is lost") && log.contains("error: the connection was lost"), "{log}");
}

#[test]
#[ignore = "needs Xvfb and xdotool"]
fn a_destroyed_window_a_cut_connection_or_a_killed_server_exits_3_with_a_summary() {
    for flags in ["", "--no-ui"] {
        loses_its_window("xvfb", flags, |xvfb| _ = xvfb.xdotool("windowclose %1"));
        loses_its_window("xvfb", flags, |xvfb| _ = xvfb.xdotool("windowkill %1"));
        loses_its_window("xvfb", flags, |xvfb| xvfb.signal("KILL"));
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn a_stopped_server_is_logged_and_ctrl_c_or_the_duration_then_exits_3() {
    let (folder, xvfb) = (tempfile::tempdir().unwrap(), Desktop::start("xvfb"));
    let (trace, start) =
        (folder.path().join("run.csv"), |args: &str| xvfb.spawn(alone(folder.path()).args(args.split(' '))));
    let mut drawing = start("view --host window --size 64x64 --trace run.csv");
    drawing.wait_until("it draws", |_| drawn(&trace) >= 5);
    xvfb.signal("STOP");
    let starting = start("view --size 64x64 --seconds 1");
    drawing.wait_for_line("the window has not answered");
    drawing.interrupt();
    for log in [drawing, starting].map(|viewer| viewer.expect_exit(3)) {
        assert!(log.contains("the window has not answered") && log.contains("still does not answer"), "{log}");
    }
    assert!(drawn(&trace) >= 5);
    xvfb.signal("CONT");
}
