use std::time::Duration;

use steadyframe_core::{Event, Lifecycle, Span, TimeSource, system_clock};
use steadyframe_gpu::{Gpu, Requirements};
use steadyframe_window::Mirror;

use crate::rig::{App, clear, on, quantile};

#[test]
#[ignore = "needs Weston"]
fn shown_times_are_real_and_the_period_is_the_measured_one() {
    on("weston", 60, |desktop| {
        let mut app = App::new(desktop);
        app.draw(200);
        let shown: Vec<_> = app.records.iter().filter_map(|record| Some((record, record.shown?))).collect();
        assert!(shown.len() > 50, "only {} frames were shown", shown.len());
        assert!(shown.is_sorted_by(|(_, earlier), (_, later)| earlier < later));
        for (record, shown) in &shown {
            assert!(record.submit.unwrap() < *shown && *shown < system_clock::now(), "{record:?}");
        }

        let [shortest, refresh] =
            [0.0, 0.25].map(|share| quantile(shown.windows(2).map(|pair| pair[1].1 - pair[0].1), share));
        let settled = &app.records[50..];
        let period = quantile(settled.iter().map(|record| record.tick.period.unwrap()), 0.5);
        assert!(refresh > 20.0, "Weston now refreshes every {refresh} ms, so this test no longer tells the two apart");
        // Load lengthens spacings and never shortens them.
        assert!(
            (0.9 * shortest..1.1 * refresh).contains(&period),
            "a period of {period} ms for refreshes of {refresh}"
        );
        for record in settled {
            assert_eq!(record.input.source, TimeSource::Feedback);
            assert!((record.input.display_period.unwrap() - Span::from_hz(60.0)).abs() < Span::from_micros(1));
        }
    });
}

#[test]
#[ignore = "needs Weston"]
fn a_minimised_window_is_hidden_and_takes_no_frames() {
    on("weston", 60, |desktop| {
        let mut app = App::new(desktop);
        app.draw(10);
        app.frames.host().window().set_minimized(true);
        app.run_until(|app| app.events.last() == Some(&Event::Lifecycle(Lifecycle::Hidden)));
        let (taken, later) = (app.frames.ledger().taken, system_clock::now() + Span::from_millis(300));
        app.run_until(|_| system_clock::now() > later);
        assert_eq!(app.frames.ledger().taken, taken);
        assert!(app.frames.gate().is_open());
    });
}

#[test]
#[ignore = "needs Weston"]
fn a_hidden_mirror_gives_no_target_and_holds_nobody_up() {
    on("weston", 60, |mut desktop| {
        let gpu = Gpu::headless(&Requirements::default()).unwrap();
        let (mut mirror, permit) = (Mirror::new(desktop.window(), &gpu).unwrap(), gpu.permit().unwrap());
        // A call that blocked for as long as the window is hidden would never let this end.
        let (mut drawn, mut refused_in_a_row) = (0, 0);
        while drawn < 10 || refused_in_a_row < 200 {
            desktop.pump(Duration::ZERO, |event| mirror.handle_event(event));
            std::thread::sleep(Duration::from_millis(5));
            refused_in_a_row += 1;
            if let Some(target) = mirror.acquire(&permit).unwrap() {
                gpu.queue(&permit).submit([clear(gpu.device(), &target).finish()]);
                mirror.present(&permit).unwrap();
                (drawn, refused_in_a_row) = (drawn + 1, 0);
                if drawn == 10 {
                    mirror.window().set_minimized(true);
                }
            }
            assert!(drawn < 1000 && refused_in_a_row < 10_000, "{drawn} frames were drawn");
        }
        gpu.check().unwrap();
    });
}
