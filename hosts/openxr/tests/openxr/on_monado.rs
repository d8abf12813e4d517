//! Each test starts a service, and runs itself again as a client of it, under both validation layers.

use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use steadyframe_core::{Event, Host, HostError, Lifecycle, Outcome, Pulse, Side, Span};
use steadyframe_openxr::{Action, Config, Origin, Timeouts};
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use crate::monado::{Client, HZ, Monado, assert_layers_are_silent, wait_until};
use crate::painter::{App, Painter, Taken, connect};

/// Set in a client: `test`, or `bystander` for one that only takes the display.
const ROLE: &str = "STEADYFRAME_TEST_CLIENT";

fn spawn_this_test(role: &str, command: impl FnOnce(&str) -> Command) -> Client {
    // Under the side root's loader, `current_exe` would give the loader.
    let program = std::env::args().next().expect("a program has a name");
    let test = std::thread::current().name().expect("a test's thread has its name").to_owned();
    Client::spawn(command(&program).args([&test, "--exact", "--ignored", "--nocapture"]).env(ROLE, role))
}

/// Runs `test` in a client, and gives that client's log. In the client it gives nothing.
fn as_client(test: impl FnOnce(&Monado)) -> Option<String> {
    match std::env::var(ROLE).as_deref() {
        Ok("bystander") => App::new(Config::default()).run(|_| false).expect("the service lasts"),
        Ok(_) => {
            let shown =
                Targets::new().with_default(Level::WARN).with_target("steadyframe_openxr::live::actions", Level::DEBUG);
            tracing_subscriber::registry().with(tracing_subscriber::fmt::layer().with_ansi(false)).with(shown).init();
            test(&Monado::inherited());
        }
        Err(_) => {
            let monado = Monado::start();
            let log = spawn_this_test("test", |program| monado.validated(program)).expect_exit(0);
            assert!(log.contains("1 passed"), "{log}");
            return Some(log);
        }
    }
    None
}

fn as_faultless_client(test: impl FnOnce(&Monado)) {
    if let Some(log) = as_client(test) {
        assert_layers_are_silent(&log);
        assert!(!log.contains("WARN steadyframe"), "{log}");
    }
}

fn shows_the_paint(monado: &Monado) -> bool {
    let screen = monado.screen();
    let [red, green] = [[255, 0, 0], [0, 255, 0]].map(|paint| screen.shares(|pixel| pixel == paint));
    red[0] > 0.8 && green[1] > 0.8
}

#[test]
#[ignore = "needs Monado"]
fn monados_account_has_the_same_frames_for_the_same_times() {
    as_faultless_client(|monado| {
        let mut app = App::new(Config::default());
        assert!(app.frames.clock_offset().is_some_and(|offset| offset.abs() < Span::from_millis(2)));
        app.draw(5);
        // Every fifth frame is let go with its images acquired, and so shows the last layer again.
        let uneven = |frame: Taken<'_>, painter: &mut Painter| match frame.time().index % 5 {
            0 => drop(frame.updated()),
            _ => painter.draw(frame, |_, _| {}),
        };
        app.run_with(uneven, |app| app.frames.ledger().drawn >= 40).unwrap();
        let records = app.finish();

        let seen: Vec<_> = records.iter().skip_while(|record| record.outcome != Outcome::Drawn).collect();
        assert!(seen.iter().filter(|record| record.outcome == Outcome::Undrawn).count() >= 8);
        let ours: Vec<_> = seen.iter().map(|record| record.tick.posed.as_nanos()).collect();
        assert_eq!(monado.display_times(), ours);
        for record in &seen {
            assert_eq!(record.input.predicted, Some(record.tick.posed), "{:?} gave {:?}", record.input, record.tick);
        }
        let declared = seen[0].input.display_period.unwrap();
        assert!((declared - Span::from_hz(HZ.into())).abs() < Span::from_micros(1), "{declared}");
    });
}

#[test]
#[ignore = "needs Monado"]
fn each_eye_shows_its_sub_image_while_a_loader_submits_and_a_mirror_reads() {
    as_faultless_client(|monado| {
        let mut app = App::new(Config { size: Some([200, 160]), readable: true, ..Config::default() });
        let (gpu, gate, done) = (app.frames.host().gpu().clone(), app.frames.gate().clone(), AtomicBool::new(false));
        // The Vulkan layer reports any two threads that meet on the queue.
        let load = || {
            while let (false, Ok(permit)) = (done.load(Ordering::Relaxed), gate.wait()) {
                gpu.queue(&permit).submit([]);
                std::thread::sleep(Duration::from_millis(2));
            }
        };
        std::thread::scope(|scope| {
            scope.spawn(load);
            let mirrored = |frame: Taken<'_>, painter: &mut Painter| {
                painter.draw(frame, |target, permit| {
                    assert_eq!(target.size(), [200, 160]);
                    assert!(target.mask.as_ref().is_some_and(|mask| mask.hidden.iter().all(|eye| !eye.is_empty())));
                    assert_eq!(target.read(&gpu, permit).unwrap().rgba[..4], [255, 0, 0, 255]);
                });
            };
            app.run_with(mirrored, |app| app.frames.ledger().drawn >= 20 && shows_the_paint(monado)).unwrap();
            done.store(true, Ordering::Relaxed);
            // Dropping the loop also ends the loader if an assertion has failed.
            app.finish();
        });
    });
}

#[test]
#[ignore = "needs Monado"]
fn a_second_client_hides_the_app_and_game_time_stands_still() {
    as_faultless_client(|monado| {
        let mut app = App::new(Config::default());
        app.draw(3);
        let ours = monado.clients()[0];
        let _bystander = spawn_this_test("bystander", |program| monado.command(program));
        app.run(|app| app.frames.lifecycle() == Lifecycle::Hidden && monado.clients().len() == 2).unwrap();
        let theirs = monado.clients()[1];
        for (client, lifecycle) in [(ours, Lifecycle::Active), (theirs, Lifecycle::Hidden)].repeat(3) {
            monado.show(client);
            app.run(|app| app.events.last() == Some(&Event::Lifecycle(lifecycle))).unwrap();
            let taken = app.frames.ledger().taken;
            app.run(|app| app.frames.ledger().taken >= taken + 3).unwrap();
        }
        let records = app.finish();
        let resumed =
            records.array_windows().filter(|[a, b]| a.outcome != Outcome::Drawn && b.outcome == Outcome::Drawn);
        assert_eq!(resumed.map(|[_, first]| first.tick.delta).collect::<Vec<_>>(), [Span::ZERO; 4]);
    });
}

/// Monado simulates controllers of this profile.
const SIMULATED: &str = "microsoft/motion_controller";

fn action(name: &str, is_axis: bool, profile: &str, path: &str) -> Action {
    Action { name: name.into(), is_axis, paths: vec![(profile.into(), format!("/user/hand/left/input/{path}"))] }
}

/// Runs until the left hand is tracked, pulses both hands, and gives the actions that are bound.
fn pulse_with(actions: Vec<Action>) -> Vec<bool> {
    let (count, mut app) = (actions.len(), App::new(Config { actions, ..Config::default() }));
    let bound = std::cell::RefCell::new(None);
    let pulse = |mut frame: Taken<'_>, painter: &mut Painter| {
        let (shown, host) = (frame.time().presentation, frame.host_mut());
        if host.input(shown)[Side::Left].grip.is_some() && host.has_focus() {
            host.pulse(Side::Left, Pulse { amplitude: 0.75, duration: Span::from_millis(20) }, shown);
            host.pulse(Side::Right, Pulse { amplitude: 0.25, duration: Span::ZERO }, shown);
            bound.replace(Some((0..count).map(|index| host.action_value(index).is_some()).collect()));
        }
        painter.draw(frame, |_, _| {});
    };
    app.run_with(pulse, |_| bound.borrow().is_some()).expect("the service lasts");
    app.draw(20);
    app.finish();
    bound.take().expect("the run ended when it was set")
}

#[test]
#[ignore = "needs Monado"]
fn a_pulse_and_an_apps_own_actions_are_accepted() {
    let log = as_client(|_| {
        let bound = pulse_with(vec![
            action("Öffnen & schließen", false, SIMULATED, "trackpad/touch"),
            action("select", true, &format!("/interaction_profiles/{SIMULATED}"), "trackpad"),
            action("select", false, "oculus/touch_controller", "thumbrest/touch"),
        ]);
        assert_eq!(bound[..2], [true; 2]);
    });
    if let Some(log) = log {
        assert_layers_are_silent(&log);
        assert!(!log.contains("WARN steadyframe"), "{log}");
        assert!(log.contains("accepted a pulse of 0.75 for the Left") && log.contains("0.25 for the Right"), "{log}");
    }
}

#[test]
#[ignore = "needs Monado"]
fn a_wrong_path_is_named_and_costs_no_other_binding() {
    let log = as_client(|_| {
        let paths = [(SIMULATED, "trigger/vaule"), (SIMULATED, "A B"), ("no/such", "a"), (SIMULATED, "trigger/value")];
        let bound = pulse_with(paths.map(|(profile, path)| action("", false, profile, path)).into());
        assert_eq!(bound, [false, false, false, true]);
    });
    if let Some(log) = log {
        assert_eq!(log.matches("the runtime refuses /user/hand/left/input/").count(), 3, "{log}");
    }
}

#[test]
#[ignore = "needs Monado"]
fn controllers_are_located_and_a_recentring_is_heard() {
    as_faultless_client(|monado| {
        let name = "é".repeat(200);
        let mut app = App::new(Config { name, origin: Origin::Floor, refresh_rate: Some(90.0), ..Config::default() });
        assert_eq!(app.frames.host().refresh_rates().iter().map(|hz| hz.round() as u32).collect::<Vec<_>>(), [HZ]);
        app.draw(3);
        let hands = std::cell::Cell::new(None);
        let look = |mut frame: Taken<'_>, painter: &mut Painter| {
            let instant = frame.head_time();
            let input = frame.host_mut().input(instant);
            hands.set(input[Side::Left].grip.zip(input[Side::Right].aim));
            painter.draw(frame, |_, _| {});
        };
        app.run_with(look, |_| hands.get().is_some()).unwrap();
        let (left, right) = hands.get().unwrap();
        assert!(left.position[0] < right.position[0] && left.position[1] > 0.5, "{left:?} {right:?}");

        monado.recentre();
        app.run(|app| app.events.contains(&Event::Recentred)).unwrap();
        app.draw(3);
        assert_eq!(app.events.iter().filter(|event| **event == Event::Recentred).count(), 1);
        app.finish();
    });
}

#[test]
#[ignore = "needs Monado"]
fn a_killed_service_is_a_loss_and_a_new_host_draws_again() {
    as_client(|monado| {
        let too_large = connect(Config { size: Some([100_000, 1]), ..Config::default() }).err();
        assert!(matches!(too_large, Some(HostError::Unavailable(text)) if text.contains("100000x1")));

        let mut app = App::new(Config::default());
        let mut kept = None;
        let keep = |frame: Taken<'_>, painter: &mut Painter| {
            painter.draw(frame, |target, _| kept = Some(target.clone()));
        };
        app.run_with(keep, |app| app.frames.ledger().drawn >= 3).unwrap();
        monado.crash();
        assert!(matches!(app.run(|_| false), Err(HostError::Lost(_))));
        assert_eq!(app.events.last(), Some(&Event::Lifecycle(Lifecycle::Lost)));

        // Neither the old device nor a target that was kept stands in a new host's way.
        let state = app.frames.disconnect();
        let absent = connect(Config::default()).err();
        assert!(matches!(absent, Some(HostError::Unavailable(text)) if text.contains("monado-service")));
        monado.restart();
        let mut app = App::resume(state, connect(Config::default()).unwrap());
        app.run(|_| shows_the_paint(monado)).unwrap();
        app.finish();
        assert!(kept.is_some());
    });
}

#[test]
#[ignore = "needs Monado"]
fn a_service_that_hangs_in_the_shutdown_is_left_behind_until_it_wakes() {
    let log = as_client(|monado| {
        let timeouts = Timeouts::default();
        let mut app = App::new(Config { timeouts: Some(timeouts.clone()), ..Config::default() });
        app.draw(3);
        monado.freeze();
        timeouts.stop.request();
        drop(app);
        let refused = connect(Config::default()).err();
        assert!(matches!(refused, Some(HostError::Unavailable(text)) if text.contains("does not answer")));

        monado.thaw();
        wait_until("a new host can be made", || connect(Config::default()).is_ok());
    });
    // The layers would report a device that was destroyed under the call.
    if let Some(log) = log {
        assert_layers_are_silent(&log);
        assert!(log.contains("has not answered xrDestroyInstance"), "{log}");
    }
}

#[test]
#[ignore = "needs Monado"]
fn the_example_draws_in_both_eyes() {
    as_faultless_client(|monado| {
        let is_orange = |[r, g, b]: [u8; 3]| r == 255 && (140..160).contains(&g) && b == 0;
        // On a loaded machine a run's second can pass before the compositor has shown a frame of it.
        wait_until("both eyes show the triangle", || {
            let example = std::thread::spawn(|| crate::example::run(Config::default(), 1.0).unwrap());
            let mut is_shown = false;
            wait_until("the example ends", || {
                is_shown = is_shown || monado.screen().shares(is_orange).iter().all(|share| *share > 0.005);
                example.is_finished()
            });
            example.join().unwrap();
            is_shown
        });
    });
}
