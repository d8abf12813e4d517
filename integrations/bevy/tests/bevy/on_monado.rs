use std::collections::HashSet;
use std::time::Duration;

use bevy::app::ScheduleRunnerPlugin;
use bevy::prelude::*;
use bevy::window::ExitCondition;
use bevy::winit::WinitPlugin;
use bevy_mod_openxr::add_xr_plugins;
use bevy_mod_openxr::init::should_render;
use bevy_mod_openxr::render::OxrRenderPlugin;
use bevy_mod_xr::session::XrState;
use bevy_steadyframe::Span;

use crate::measure;
use crate::monado::Monado;

fn deltas_are_the_steps_that_monado_was_given(pipelined: bool) {
    let launcher = || {
        let monado = Monado::start();
        (monado.command(std::env::current_exe().unwrap()), monado)
    };
    measure::in_child(launcher, || {
        let plugins = add_xr_plugins(measure::bare_plugins(pipelined))
            .set(OxrRenderPlugin { spawn_cameras: false, ..default() })
            .set(WindowPlugin { primary_window: None, exit_condition: ExitCondition::DontExit, ..default() })
            .disable::<WinitPlugin>();
        let mut app = App::new();
        app.add_plugins((plugins, ScheduleRunnerPlugin::run_loop(Duration::ZERO)));
        assert_eq!(app.world().resource::<XrState>(), &XrState::Available);
        let frames = measure::run(app, should_render);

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
