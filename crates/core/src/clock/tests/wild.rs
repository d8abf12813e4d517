//! Exact predictions with a fault in them.

use super::*;

fn declaring_and_reporting(period: f64) -> Run {
    let period = Some(ms(period));
    Run::told(ClockInput { display_period: period, reported_period: period, ..ClockInput::default() })
}

#[test]
fn a_spell_at_double_rate_leaves_the_stated_period_and_no_skips() {
    for fast_frames in [1, 2, 5, 6, 500] {
        let only_reporting = Run::told(ClockInput { reported_period: Some(ms(12.5)), ..ClockInput::default() });
        for mut run in [declaring_and_reporting(12.5), Run::declaring(12.5), only_reporting] {
            let spacings = [vec![12.5; 200], vec![6.25; fast_frames], vec![12.5; 20]].concat();
            let ticks = run.steps(spacings.clone());
            assert_eq!((run.period(), skips(&ticks).iter().sum()), (12.5, 0), "{fast_frames}");
            assert_eq!(deltas(&ticks), spacings);
        }
    }
}

#[test]
fn one_prediction_far_ahead_leaves_even_steps() {
    for ahead in [300.0, 800.0, 4_000.0] {
        let mut run = declaring_and_reporting(10.0);
        let ticks = run.steps([[10.0; 20].as_slice(), &[10.0 + ahead, 10.0 - ahead], &[10.0; 20]].concat());
        assert_eq!((deltas(&ticks), skips(&ticks)), (vec![10.0; 42], vec![0; 42]));
        assert_eq!((ticks[20].rejected, ticks[41].posed), (true, run.now));
    }
}

#[test]
fn a_stall_counts_at_once_if_the_take_was_as_late() {
    let mut run = Run::declaring(10.0);
    let ticks = [10.0, 10.0, 800.0, 10.0].map(|spacing| {
        run.told.taken = Some(run.now + ms(spacing - 20.0));
        run.step(spacing)
    });
    assert_eq!((deltas(&ticks), skips(&ticks)), (vec![10.0, 10.0, 800.0, 10.0], vec![0, 0, 79, 0]));
}

#[test]
fn no_wild_prediction_stops_game_time_for_over_two_frames() {
    let errors = [-60e3, -2e3, -800.0, -100.0, 100.0, 200.0, 800.0, 60e3, 1e11];
    for (error, first, length) in errors.into_iter().flat_map(|it| [(it, 0, 1), (it, 1, 1), (it, 30, 1), (it, 30, 20)])
    {
        let mut clock = FrameClock::default();
        let truth = |frame: i64| Instant::ZERO + Span::from_secs(100) + ms(10.0) * frame;
        let ticks: Vec<_> = (0..100)
            .map(|frame| {
                let error = if (first..first + length).contains(&frame) { ms(error) } else { Span::ZERO };
                clock.tick(&ClockInput::at(truth(frame) + error), Span::ZERO)
            })
            .collect();
        let case = format!("{error} ms off for {length} from {first}: {:?}", deltas(&ticks));
        assert!(ticks[1..].windows(4).all(|four| four.iter().any(|tick| tick.delta > Span::ZERO)), "{case}");
        assert_eq!((ticks[60].posed, ticks[99].period), (truth(60), Some(ms(10.0))), "{case}");
    }
}

#[test]
fn exact_predictions_are_posed_as_they_came_through_skips_steps_and_new_rates() {
    let faults: [&[f64]; 5] = [&[20.0, 30.0], &[13.0], &[7.0, 13.0], &[15.0, 30.0, 15.0, 45.0, 15.0, 15.0], &[8.0; 40]];
    for (fault, mut run) in faults.into_iter().flat_map(|fault| [(fault, Run::new()), (fault, Run::declaring(10.0))]) {
        for spacing in [&[10.0; 40], fault, &[10.0; 40]].concat() {
            assert_eq!(run.step(spacing).posed, run.now, "{fault:?}");
        }
        assert_eq!(run.period(), 10.0, "{fault:?}");
    }
}

#[test]
fn an_app_that_is_slow_from_its_first_frame_still_reveals_the_period() {
    for (period, cost, jitter) in [(11.111, 23.0, 0.0), (11.111, 50.0, 0.0), (6.944, 15.0, 0.0), (11.111, 25.0, 0.5)] {
        let refresh = |frame: u32| (f64::from(frame) * cost / period).floor() * period;
        let mut run = Run::new();
        run.steps(with_jitter((0..30).map(|frame| refresh(frame + 1) - refresh(frame)), jitter, 1));
        assert!((run.period() - period).abs() < 0.02, "{cost} ms at {period}: {}", run.period());
    }
}
