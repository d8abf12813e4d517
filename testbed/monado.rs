//! A private Monado for one test. The tests of the OpenXR host and of the program both include this file.
#![allow(dead_code, reason = "each includer uses a part")]

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Child, Command};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

const TESTBED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed");
/// Software compositing at more than this leaves a small machine no time for the client.
pub const HZ: u32 = 30;
/// Only a failure waits this long. A loaded machine may need a tenth of it to compile shaders in software.
const PATIENCE: Duration = Duration::from_secs(180);

/// Each service keeps a core busy.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

pub struct Monado {
    state: PathBuf,
    owned: Option<(tempfile::TempDir, MutexGuard<'static, ()>)>,
}

/// A client, which is killed if the test leaves it behind. Both of its outputs go to one log.
pub struct Client {
    child: Child,
    log: tempfile::NamedTempFile,
}

/// What the headset shows, eyes side by side.
pub struct Screen {
    pub width: usize,
    pub rgb: Vec<[u8; 3]>,
}

#[track_caller]
pub fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let began = Instant::now();
    while !is_so() {
        assert!(began.elapsed() < PATIENCE, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
fn output(command: &mut Command) -> String {
    let output = command.output().expect("the testbed's tool starts");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

/// For a process that the test has started.
#[track_caller]
pub fn signal(process: u32, name: &str) {
    output(Command::new("sh").args(["-c", &format!("kill -{name} {process}")]));
}

/// `command` under `chrt`, which keeps its timing steady on a busy machine. A user who may not have that priority gets
/// the usual one.
pub fn real_time(command: &Command) -> Command {
    let is_allowed = Command::new("chrt").args(["-r", "10", "true"]).status().expect("chrt starts").success();
    let mut wrapped = Command::new("chrt");
    wrapped
        .args(if is_allowed { ["-r", "10"] } else { ["-o", "0"] })
        .arg(command.get_program())
        .args(command.get_args());
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => wrapped.env(name, value),
            None => wrapped.env_remove(name),
        };
    }
    wrapped
}

impl Monado {
    pub fn start() -> Self {
        let monado = Self::reserve();
        monado.restart();
        monado
    }

    /// A service at 60 Hz, with real-time priority. See [`real_time`].
    pub fn start_real_time() -> Self {
        let monado = Self::reserve();
        output(real_time(&monado.script("start")).envs([("HZ", "60"), ("SCALE", "10")]));
        monado
    }

    fn reserve() -> Self {
        let turn = ONE_AT_A_TIME.lock().unwrap_or_else(PoisonError::into_inner);
        let folder = tempfile::tempdir().expect("a temporary folder");
        Self { state: folder.path().into(), owned: Some((folder, turn)) }
    }

    /// The service whose client this process is.
    pub fn inherited() -> Self {
        Self { state: std::env::var_os("XR_RUN").expect("this runs under testbed/monado").into(), owned: None }
    }

    /// A folder that lasts as long as the service.
    pub fn folder(&self) -> &Path {
        &self.state
    }

    pub fn restart(&self) {
        output(self.script("start").env("HZ", HZ.to_string()));
    }

    pub fn crash(&self) {
        output(&mut self.script("crash"));
    }

    pub fn freeze(&self) {
        output(&mut self.script("freeze"));
    }

    pub fn thaw(&self) {
        output(&mut self.script("thaw"));
    }

    /// A command that runs `program` as a client.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.script("run");
        command.arg(program).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY");
        command
    }

    /// The same under both validation layers. See [`assert_layers_are_silent`].
    pub fn validated(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = self.command(program);
        command.envs([
            ("XR_ENABLE_API_LAYERS", "XR_APILAYER_LUNARG_core_validation"),
            ("XR_CORE_VALIDATION_EXPORT_TYPE", "text"),
            ("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation"),
            ("VK_KHRONOS_VALIDATION_REPORT_FLAGS", "error,warn,info"),
        ]);
        command
    }

    pub fn recentre(&self) {
        output(self.command("monado-ctl").arg("-c"));
    }

    /// The ids of the clients that have a session, oldest first.
    pub fn clients(&self) -> Vec<u32> {
        let list = output(&mut self.command("monado-ctl"));
        let clients = list.lines().filter(|line| line.contains("\tact: 1"));
        clients.filter_map(|line| line.split_whitespace().nth(1)?.parse().ok()).collect()
    }

    /// Shows one client, and hides the others.
    pub fn show(&self, client: u32) {
        output(self.command("monado-ctl").args(["-p", &client.to_string()]));
    }

    /// By the service's own account, the display time that each frame with a layer was given, in order.
    pub fn display_times(&self) -> Vec<i64> {
        let script = format!("{TESTBED}/monado_metrics.py");
        let table = output(Command::new("python3").arg(script).arg(self.state.join("metrics.pb")));
        table.lines().skip(1).filter_map(|row| row.split(',').next()?.parse().ok()).collect()
    }

    /// By the service's own account, the frames after the first second that were not first shown at their display time.
    pub fn missed(&self) -> u64 {
        let mut score = Command::new("python3");
        let json = output(score.arg("-B").arg(format!("{TESTBED}/monado_score.py")).arg(self.state.join("metrics.pb")));
        let count = json.split("\"missed\": ").nth(1).and_then(|rest| rest.split(',').next()?.parse().ok());
        count.expect("the score has a count")
    }

    pub fn screen(&self) -> Screen {
        Screen::from_xwd(&std::fs::read(self.state.join("Xvfb_screen0")).expect("Xvfb keeps its screen in a file"))
    }

    fn script(&self, action: &str) -> Command {
        let mut command = Command::new(format!("{TESTBED}/monado"));
        command.arg(action).env("XR_RUN", &self.state);
        // The layers are for the client under test, which may be this process.
        command.env_remove("XR_ENABLE_API_LAYERS").env_remove("VK_INSTANCE_LAYERS");
        command
    }
}

impl Drop for Monado {
    fn drop(&mut self) {
        if self.owned.is_some() {
            let _ = self.script("stop").status();
        }
    }
}

impl Client {
    pub fn spawn(command: &mut Command) -> Self {
        let log = tempfile::NamedTempFile::new().expect("a temporary file");
        let to_log = || log.as_file().try_clone().expect("a second handle");
        Self { child: command.stdout(to_log()).stderr(to_log()).spawn().expect("the client starts"), log }
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).expect("the log is there")).into_owned()
    }

    /// Waits for something that needs the client to be alive.
    #[track_caller]
    pub fn wait_until(&mut self, what: &str, mut is_so: impl FnMut(&Self) -> bool) {
        wait_until(what, || {
            let ended = self.child.try_wait().expect("the client can be waited for");
            assert!(ended.is_none(), "the client ended ({ended:?}) before {what}:\n{}", self.log());
            is_so(self)
        });
    }

    /// Waits until the log has these words.
    #[track_caller]
    pub fn wait_for_line(&mut self, words: &str) {
        self.wait_until(&format!("it logs {words:?}"), |client| client.log().contains(words));
    }

    /// Presses Ctrl-C.
    pub fn interrupt(&self) {
        signal(self.child.id(), "INT");
    }

    /// Waits for the client to exit with `status`, and gives its log.
    #[track_caller]
    pub fn expect_exit(mut self, status: i32) -> String {
        wait_until("the client ends", || !matches!(self.child.try_wait(), Ok(None)));
        let log = self.log();
        assert_eq!(self.child.wait().expect("it has ended").code(), Some(status), "{log}");
        log
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Screen {
    pub fn from_xwd(file: &[u8]) -> Self {
        // The header is big-endian words. A colour map of 12 bytes an entry follows it, and then BGRX pixels.
        let word = |index: usize| u32::from_be_bytes(file.as_chunks().0[index]) as usize;
        let pixels = file[word(0) + 12 * word(19)..].as_chunks().0;
        Self { width: word(4), rgb: pixels.iter().map(|&[b, g, r, _]| [r, g, b]).collect() }
    }

    /// For the left and the right eye, the share of its pixels that `counts`.
    pub fn shares(&self, counts: impl Fn([u8; 3]) -> bool) -> [f64; 2] {
        [0, 1].map(|eye| {
            let pixels = self.rgb.chunks(self.width / 2).skip(eye).step_by(2).flatten();
            pixels.filter(|pixel| counts(**pixel)).count() as f64 / (self.rgb.len() / 2) as f64
        })
    }
}

/// Each layer has to have said that it is loaded, and nothing else. Monado checks calls too.
#[track_caller]
pub fn assert_layers_are_silent(log: &str) {
    let greetings = ["Core Validation Layer is initialized", "Khronos Validation Layer Active"];
    assert!(greetings.iter().all(|greeting| log.contains(greeting)), "a layer was not loaded:\n{log}");
    let complaints =
        ["VALID_ERROR", "VALID_WARNING", "Validation Error", "Validation Warning", "XR_ERROR", "XR_WARNING"];
    assert!(!complaints.iter().any(|complaint| log.contains(complaint)), "{log}");
}
