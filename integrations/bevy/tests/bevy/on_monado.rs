use std::collections::HashSet;
use std::sync::mpsc;
use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_mod_openxr::add_xr_plugins;
use bevy_mod_openxr::init::should_render;
use bevy_mod_openxr::render::OxrRenderPlugin;
use bevy_mod_xr::session::XrState;
use bevy_steadyframe::{FrameStats, LatchWait, Span, SteadyframePlugin, SteadyframeSettings};

use crate::measure;
use crate::monado::{Monado, real_time};

fn headset_app(pipelined: bool) -> App {
    let plugins = add_xr_plugins(measure::bare_plugins(pipelined))
        .set(OxrRenderPlugin { spawn_cameras: false, ..default() })
        .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
        .disable::<WinitPlugin>();
    let mut app = App::new();
    app.add_plugins((plugins, ScheduleRunnerPlugin::run_loop(Duration::ZERO)));
    assert_eq!(app.world().resource::<XrState>(), &XrState::Available);
    app
}

fn deltas_are_the_steps_that_monado_was_given(pipelined: bool) {
    let launcher = || {
        let monado = Monado::start();
        (monado.command(std::env::current_exe().unwrap()), monado)
    };
    measure::in_child(launcher, || {
        let frames = measure::run(headset_app(pipelined), should_render);

        // Monado keeps its account on the system's clock, which is an unknown constant away from `XrTime`.
        let given: HashSet<i64> = Monado::inherited().display_times().into_iter().collect();
        let asked = |frame: &measure::Frame| frame.row.input.predicted.unwrap() + frame.row.landing;
        let ours: Vec<i64> = frames.iter().map(|frame| asked(frame).as_nanos()).collect();
        let matches = |offset: &i64| ours.iter().filter(|at| given.contains(&(*at + offset))).count();
        let offset = given.iter().map(|at| at - ours[ours.len() / 2]).max_by_key(matches).unwrap();
        assert!(matches(&offset) * 10 > ours.len() * 9, "Monado's account has {} of our frames", matches(&offset));
        let shown = |frame: &measure::Frame| Some(asked(frame)).filter(|at| given.contains(&(at.as_nanos() + offset)));
        let [without, with] = measure::errors(&frames, shown);
        assert!(with < Span::from_micros(10) && with < without);
    });
}

#[test]
#[ignore = "needs Monado"]
fn pipelined() {
    deltas_are_the_steps_that_monado_was_given(true);
}

#[test]
#[ignore = "needs Monado"]
fn not_pipelined() {
    deltas_are_the_steps_that_monado_was_given(false);
}

/// An update of 0 to 8 ms, for one turn without the pacer and one with it.
fn the_margin_saves_frames(pipelined: bool) {
    const TURN: u32 = 600;
    let launcher = || {
        let monado = Monado::start_real_time();
        (real_time(&monado.command(std::env::current_exe().unwrap())), monado)
    };
    measure::in_child(launcher, || {
        let (sender, counts) = mpsc::channel();
        let update = move |mut frames: Local<u32>,
                           stats: Res<FrameStats>,
                           mut settings: ResMut<SteadyframeSettings>,
                           mut exit: MessageWriter<AppExit>| {
            *frames += 1;
            settings.wait = if *frames < TURN { LatchWait::Always } else { LatchWait::Auto };
            std::thread::sleep(Duration::from_millis(8).mul_f64((f64::from(*frames) * 0.618).fract()));
            if frames.is_multiple_of(TURN) {
                sender.send((Monado::inherited().missed(), stats.missed)).unwrap();
            }
            if *frames == 2 * TURN {
                exit.write(AppExit::Success);
            }
        };
        let mut app = headset_app(pipelined);
        app.add_plugins(SteadyframePlugin::default()).add_systems(Update, update.run_if(should_render));
        measure::use_one_thread(&mut app);
        assert_eq!(app.run(), AppExit::Success);

        let [(without, estimate), (both, both_estimate)] = [(); 2].map(|()| counts.recv().unwrap());
        let (with, estimate_with) = (both - without, both_estimate - estimate);
        println!("missed: {without} without the pacer (estimated {estimate}), {with} with it ({estimate_with})");
        assert!(with * 5 < without);
    });
}

#[test]
#[ignore = "needs Monado"]
fn the_margin_saves_frames_when_pipelined() {
    the_margin_saves_frames(true);
}

#[test]
#[ignore = "needs Monado"]
fn the_margin_saves_frames_when_not_pipelined() {
    the_margin_saves_frames(false);
}
