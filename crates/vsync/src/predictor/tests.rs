use steadyframe_core::{ClockInput, FrameClock};

use super::*;

const SIXTY: Span = ASSUMED_PERIOD;
const START: Instant = Instant::from_nanos(1_000_000_000_000);

fn ms(millis: f64) -> Span {
    Span::from_millis_f64(millis)
}

fn on_monitor(period: Span) -> Predictor {
    let mut predictor = Predictor::default();
    predictor.set_monitor(Some(period));
    predictor
}

/// Takes a frame as a loop does, and gives the instant of the take.
fn take(predictor: &mut Predictor, mut now: Instant) -> (Instant, Offer) {
    for _ in 0..3 {
        match predictor.take(now) {
            Take::Frame(offer) => return (now, offer),
            Take::NotBefore(later) if later > now => now = later,
            other => panic!("{other:?} at {now:?}"),
        }
    }
    panic!("no frame by {now:?}");
}

/// Reports `refreshes` of `period` that are each up to 1.5 ms late, and gives the last.
fn count(predictor: &mut Predictor, period: Span, refreshes: i64, lead: u32) -> Instant {
    for count in 1..=refreshes {
        let at = START + period * count + Span::from_micros(count * 7919 % 1500);
        predictor.refresh(at, count.unsigned_abs(), lead, at);
    }
    START + period * refreshes
}

#[test]
fn each_refresh_is_offered_once() {
    let mut predictor = on_monitor(SIXTY);
    predictor.presented(START, None);
    let (_, offer) = take(&mut predictor, START + ms(1.0));
    assert_eq!((offer.predicted, offer.source), (START + SIXTY, TimeSource::Feedback));
    assert_eq!(predictor.take(START + ms(5.0)), Take::NotBefore(START + SIXTY));
    assert_eq!(take(&mut predictor, START + ms(5.0)).1.predicted, START + SIXTY * 2);
    assert_eq!(take(&mut predictor, START + ms(70.0)).1.predicted, START + SIXTY * 5);
}

#[test]
fn presented_times_overrule_a_declared_period() {
    let (mut predictor, real) = (on_monitor(SIXTY), ms(25.4));
    for refresh in 0..10 {
        predictor.declare(Some(SIXTY));
        predictor.presented(START + real * refresh, Some(0));
    }
    // On Wayland, a window's monitor is known only once it has been shown.
    predictor.set_monitor(Some(SIXTY));
    let (_, offer) = take(&mut predictor, START + real * 9 + ms(1.0));
    assert_eq!((offer.predicted, offer.reported_period), (START + real * 10, Some(real)));
    assert_eq!(offer.display_period, Some(SIXTY));
}

#[test]
fn late_frames_do_not_lengthen_the_period() {
    let (mut predictor, mut at) = (on_monitor(SIXTY), START);
    for spacing in [25.4, 31.0, 25.4, 28.2, 38.5, 25.4, 29.9, 27.0].repeat(4) {
        at += ms(spacing);
        predictor.presented(at, None);
    }
    assert_eq!(take(&mut predictor, at).1.predicted, at + ms(25.4));
}

#[test]
fn a_measured_period_outlasts_a_slow_phase_and_yields_to_the_declared_one() {
    let (mut predictor, mut at) = (on_monitor(SIXTY), START);
    let periods =
        [(ms(25.4), 10), (ms(40.0), 50), (SIXTY * 3, 50), (ms(300.0), 50), (SIXTY, 20)].map(|(spacing, frames)| {
            for _ in 0..frames {
                at += spacing;
                predictor.presented(at, None);
            }
            predictor.offer(at).reported_period.unwrap()
        });
    assert_eq!(periods, [ms(25.4), ms(25.4), ms(25.4), ms(25.4), SIXTY]);
}

#[test]
fn frames_at_half_rate_bear_a_declared_period_out() {
    let mut predictor = on_monitor(SIXTY);
    (0..40).for_each(|frame| predictor.presented(START + SIXTY * 2 * frame, None));
    assert_eq!(take(&mut predictor, START + SIXTY * 78).1.predicted, START + SIXTY * 79);
}

#[test]
fn a_new_mode_is_followed_within_a_few_refreshes() {
    let (mut predictor, faster) = (Predictor::default(), ms(10.0));
    let last = count(&mut predictor, SIXTY, 600, 0);
    (1..=5).for_each(|run| predictor.refresh(last + faster * run, 600 + run.unsigned_abs(), 0, last + faster * run));
    assert_eq!(take(&mut predictor, last + ms(51.0)).1.predicted, last + ms(60.0));
}

#[test]
fn jittery_refreshes_give_an_even_grid() {
    let (mut predictor, period) = (Predictor::default(), Span::from_hz(90.0));
    let last = count(&mut predictor, period, 200, 0);
    let (now, first) = take(&mut predictor, last + ms(3.0));
    let (_, second) = take(&mut predictor, now);
    assert_eq!(first.source, TimeSource::Feedback);
    assert!((first.predicted - (last + period)).abs() < ms(1.5));
    assert!((second.predicted - first.predicted - period).abs() < ms(0.02));
}

#[test]
fn a_compositor_that_holds_frames_moves_the_prediction_and_not_the_take() {
    let mut predictor = on_monitor(SIXTY);
    let last = count(&mut predictor, SIXTY, 100, 1);
    let (now, first) = take(&mut predictor, last + ms(3.0));
    let (next, _) = take(&mut predictor, now);
    assert_eq!(((first.predicted - last).whole(SIXTY), (next - last).whole(SIXTY)), (2, 1));
}

#[test]
fn refreshes_of_another_display_are_not_followed() {
    let monitor = Span::from_hz(144.0);
    let mut predictor = on_monitor(monitor);
    let last = count(&mut predictor, SIXTY, 60, 0);
    let (now, offer) = take(&mut predictor, last);
    assert_eq!((offer.predicted - now, offer.source), (monitor, TimeSource::Estimated));
}

#[test]
fn a_counter_is_followed_only_at_the_monitors_own_rate() {
    let source = |declared_hz, counted: Span| {
        let mut predictor = on_monitor(Span::from_hz(declared_hz));
        let last = count(&mut predictor, counted, 600, 0);
        take(&mut predictor, last).1.source
    };
    for declared_hz in [60.0, 59.95] {
        assert_eq!(source(declared_hz, ms(17.0)), TimeSource::Estimated, "a timer at {declared_hz} Hz");
    }
    for declared_hz in [59.0, 60.0, 59.94] {
        assert_eq!(source(declared_hz, Span::from_hz(59.94)), TimeSource::Feedback, "{declared_hz} Hz");
    }
}

#[test]
fn a_counter_that_is_withdrawn_is_not_extrapolated() {
    let mut predictor = on_monitor(SIXTY);
    let last = count(&mut predictor, SIXTY, 100, 0);
    predictor.forget_counter();
    assert_eq!(take(&mut predictor, last).1.source, TimeSource::Estimated);
}

#[test]
fn another_monitor_counts_at_once() {
    let mut predictor = on_monitor(Span::from_hz(144.0));
    predictor.presented(START, None);
    predictor.set_monitor(Some(SIXTY));
    predictor.presented(START + ms(10.0), None);
    let (_, offer) = take(&mut predictor, START + ms(11.0));
    assert_eq!((offer.predicted, offer.display_period), (START + ms(10.0) + SIXTY, Some(SIXTY)));
}

#[test]
fn a_display_link_comes_first_for_as_long_as_it_runs() {
    let mut predictor = on_monitor(SIXTY);
    predictor.presented(START, None);
    let (period, target) = (ms(8.0), START + ms(19.0));
    predictor.target(target, period, START + ms(3.0));
    let (now, offer) = take(&mut predictor, START + ms(3.1));
    assert_eq!((offer.predicted, offer.source, offer.display_period), (target, TimeSource::Predicted, Some(period)));
    assert_eq!(predictor.take(now), Take::NotBefore(START + ms(11.0)));
    assert_eq!(take(&mut predictor, now + LINK_LIFE * 2).1.source, TimeSource::Feedback);
}

#[test]
fn variable_refresh_has_no_grid_and_lets_frames_run_a_little_ahead() {
    let shortest = Span::from_hz(144.0);
    let mut predictor = on_monitor(shortest);
    predictor.declare(None);
    predictor.presented(START, None);
    let (now, offer) = take(&mut predictor, START + ms(2.0));
    assert!(offer.variable_refresh);
    assert_eq!(offer.predicted, now + shortest);
    assert_eq!(take(&mut predictor, now).0, now + shortest / 2);
    assert_eq!(take(&mut predictor, now + ms(19.3)).1.predicted, now + ms(19.3) + shortest);
}

#[test]
fn an_estimate_locks_to_a_swapchain_that_is_faster_than_declared() {
    let (mut predictor, mut clock) = (on_monitor(Span::from_hz(59.0)), FrameClock::default());
    let real = Span::from_hz(59.94);
    for refresh in 0..600 {
        let image_is_free = START + real * refresh + Span::from_micros(refresh * 7919 % 900);
        let (now, offer) = take(&mut predictor, image_is_free);
        assert!(now - image_is_free < ms(1.0), "the estimate held frame {refresh} back");
        let input = ClockInput {
            source: offer.source,
            display_period: offer.display_period,
            ..ClockInput::at(offer.predicted)
        };
        let tick = clock.tick(&input, Span::ZERO);
        assert!(refresh < 200 || (tick.delta - real).abs() < ms(0.05), "{tick:?}");
    }
}

#[test]
fn rubbish_is_ignored() {
    let mut predictor = on_monitor(Span::ZERO);
    predictor.declare(Some(Span::MAX));
    predictor.target(START + ms(5.0), Span::ZERO, START);
    predictor.target(Instant::from_nanos(i64::MIN), SIXTY, START);
    predictor.refresh(Instant::ZERO, u64::MAX, 0, START);
    let (_, offer) = take(&mut predictor, START);
    assert_eq!(offer, Offer { source: TimeSource::Estimated, ..Offer::at(START + ASSUMED_PERIOD) });
}
