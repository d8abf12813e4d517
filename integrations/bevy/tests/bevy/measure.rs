//! One app, with uneven work in each update, that has the plug-in's time and Bevy's own by turns.

use std::process::Command;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use bevy::app::PluginGroupBuilder;
use bevy::core_pipeline::CorePipelinePlugin;
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::log::{Level, LogPlugin};
use bevy::prelude::*;
use bevy::render::pipelined_rendering::PipelinedRenderingPlugin;
use bevy::winit::WinitPlugin;
use bevy_steadyframe::{FrameTime, Instant, PoseClock, Span, SteadyframePlugin, SteadyframeSettings};
use steadyframe_trace::{Row, TraceReader};

/// Frames in which shaders are compiled and the period is learnt.
const WARM_UP: usize = 60;
/// The frames of one turn. Short turns give both clocks the same load.
const TURN: usize = 30;
const FRAMES: usize = WARM_UP + 8 * TURN;
/// Only a failure waits this long.
const PATIENCE: Duration = Duration::from_secs(180);
const CHILD: &str = "STEADYFRAME_TEST_CHILD";

/// Each app keeps a small machine busy.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

#[derive(Debug)]
pub struct Frame {
    pub clock: PoseClock,
    /// What the app's systems read from `Time`.
    pub delta: Span,
    pub row: Row,
}

/// Runs the calling test again through `launcher`, since a process has one event loop and one OpenXR instance.
pub fn in_child<Server>(launcher: impl FnOnce() -> (Command, Server), test: impl FnOnce()) {
    if std::env::var_os(CHILD).is_some() {
        return test();
    }
    let _turn = ONE_AT_A_TIME.lock();
    let (mut command, _server) = launcher();
    let name = std::thread::current().name().unwrap().to_owned();
    let output = command
        .args(["--ignored", "--exact", "--nocapture", &name])
        .envs([(CHILD, "1"), ("WGPU_VALIDATION", "0")])
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert!(output.status.success() && said.contains("1 passed"), "{said}");
    said.lines().filter(|line| line.contains(" without the ")).for_each(|line| println!("{name}: {line}"));
}

pub fn desktop(server: &str) -> (Command, ()) {
    let mut command = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testbed/desktop"));
    command.arg(server).arg(std::env::current_exe().unwrap());
    (command, ())
}

pub fn plugins(pipelined: bool) -> PluginGroupBuilder {
    let window = Window { resolution: (160, 120).into(), ..default() };
    let plugins = DefaultPlugins
        .set(WindowPlugin { primary_window: Some(window), ..default() })
        .set(WinitPlugin { run_on_any_thread: true })
        .set(LogPlugin { level: Level::WARN, ..default() });
    if pipelined { plugins } else { plugins.disable::<PipelinedRenderingPlugin>() }
}

/// Unoptimised, and on a software GPU, a camera would set the pace in place of the display. So these draw nothing.
pub fn bare_plugins(pipelined: bool) -> PluginGroupBuilder {
    plugins(pipelined).disable::<CorePipelinePlugin>()
}

/// Runs `app`, and gives the frames after the warm-up. Only those for which `counts` holds are counted.
pub fn run<M>(mut app: App, counts: impl SystemCondition<M>) -> Vec<Frame> {
    let trace = tempfile::NamedTempFile::new().unwrap();
    let seen = Arc::new(Mutex::new(Vec::new()));
    let noted = seen.clone();
    let update = move |time: Res<Time>,
                       frame: Res<FrameTime>,
                       mut settings: ResMut<SteadyframeSettings>,
                       mut exit: MessageWriter<AppExit>| {
        let mut noted = noted.lock().unwrap();
        noted.push((frame.index, settings.clock, Span::from(time.delta())));
        settings.clock = if (noted.len() / TURN).is_multiple_of(2) { PoseClock::Presentation } else { PoseClock::Wall };
        std::thread::sleep(Duration::from_micros(frame.index.pow(2) * 7919 % 3000));
        if noted.len() >= FRAMES {
            exit.write(AppExit::Success);
        }
    };
    app.add_plugins(SteadyframePlugin { trace: Some(trace.path().into()) }).add_systems(Update, update.run_if(counts));
    app.add_systems(Last, |real: Res<Time<Real>>| assert!(real.elapsed() < PATIENCE, "the frames did not come"));
    use_one_thread(&mut app);
    assert_eq!(app.run(), AppExit::Success);

    let rows: Vec<Row> = TraceReader::open(trace.path()).unwrap().map(Result::unwrap).collect();
    let row = |index| rows.iter().find(|row| row.frame == index).unwrap().clone();
    let seen = seen.lock().unwrap();
    seen[WARM_UP..FRAMES].iter().map(|&(index, clock, delta)| Frame { clock, delta, row: row(index) }).collect()
}

/// Unoptimised, handing systems to other threads costs more than running them.
pub fn use_one_thread(app: &mut App) {
    for world in app.sub_apps_mut().iter_mut().map(SubApp::world_mut) {
        for (_, schedule) in world.get_resource_or_init::<Schedules>().iter_mut() {
            schedule.set_executor(SingleThreadedExecutor::new());
        }
    }
}

pub fn median(spans: impl Iterator<Item = Span>) -> Span {
    let mut spans: Vec<Span> = spans.collect();
    spans.sort_unstable();
    spans[spans.len() / 2]
}

/// The median error of `Time::delta` against the display's step, with Bevy's own time and with the plug-in's.
pub fn errors(frames: &[Frame], shown: impl Fn(&Frame) -> Option<Instant>) -> [Span; 2] {
    let [without, with] = [PoseClock::Wall, PoseClock::Presentation].map(|clock| {
        let steps = frames.windows(2).filter(|pair| pair[1].clock == clock);
        median(steps.filter_map(|pair| Some((shown(&pair[1])? - shown(&pair[0])? - pair[1].delta).abs())))
    });
    println!("median error of the delta: {without:.4} without the plug-in, {with:.4} with it");
    [without, with]
}
