mod noisy;
mod wild;

use proptest::prelude::*;

use super::*;

fn ms(millis: f64) -> Span {
    Span::from_millis_f64(millis)
}

/// Feeds a clock by spacings.
struct Run {
    clock: FrameClock,
    now: Instant,
    told: ClockInput,
}

impl Run {
    fn told(told: ClockInput) -> Self {
        let mut run = Self { clock: FrameClock::default(), now: Instant::ZERO + Span::from_secs(100), told };
        run.step(0.0);
        run
    }

    fn new() -> Self {
        Self::told(ClockInput::default())
    }

    fn declaring(period: f64) -> Self {
        Self::told(ClockInput { display_period: Some(ms(period)), ..ClockInput::default() })
    }

    fn raw(&mut self, predicted: Instant) -> Tick {
        self.clock.tick(&ClockInput { predicted: Some(predicted), ..self.told }, Span::ZERO)
    }

    fn step(&mut self, spacing: f64) -> Tick {
        self.now += ms(spacing);
        self.raw(self.now)
    }

    fn steps(&mut self, spacings: impl IntoIterator<Item = f64>) -> Vec<Tick> {
        spacings.into_iter().map(|spacing| self.step(spacing)).collect()
    }

    fn period(&self) -> f64 {
        self.clock.period().map_or(f64::NAN, Span::as_millis_f64)
    }
}

fn deltas(ticks: &[Tick]) -> Vec<f64> {
    ticks.iter().map(|tick| (tick.delta.as_millis_f64() * 1e3).round() / 1e3).collect()
}

fn skips(ticks: &[Tick]) -> Vec<u32> {
    ticks.iter().map(|tick| tick.skipped).collect()
}

/// Uniform in -1 to 1.
fn random(mut seed: u64) -> impl FnMut() -> f64 {
    move || {
        seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (seed >> 40) as f64 / f64::from(1 << 23) - 1.0
    }
}

/// The spacings after each time has been moved by up to `jitter`.
pub fn with_jitter(spacings: impl IntoIterator<Item = f64>, jitter: f64, seed: u64) -> Vec<f64> {
    let (mut random, mut last) = (random(seed), 0.0);
    spacings.into_iter().map(|spacing| spacing - std::mem::replace(&mut last, random() * jitter) + last).collect()
}

fn jittered(period: f64, jitter: f64, count: usize, seed: u64) -> Vec<f64> {
    with_jitter(vec![period; count], jitter, seed)
}

#[test]
fn the_first_frame_passes_no_time() {
    let at = Instant::from_nanos(5_000);
    assert_eq!(FrameClock::default().tick(&ClockInput::at(at), Span::ZERO), Tick { posed: at, ..Tick::default() });
}

#[test]
fn a_steady_display_gives_its_period_and_no_skips() {
    let mut run = Run::new();
    let ticks = run.steps([11.111; 50]);
    assert_eq!((deltas(&ticks), skips(&ticks)), (vec![11.111; 50], vec![0; 50]));
    assert_eq!((run.period(), ticks[49].game_time), (11.111, ms(555.55)));
}

#[test]
fn a_skip_counts_once_and_a_stall_counts_every_refresh() {
    let mut run = Run::new();
    let ticks = run.steps([10.0, 10.0, 200.0, 10.0, 20.0, 10.0]);
    assert_eq!(deltas(&ticks), [10.0, 10.0, 200.0, 10.0, 20.0, 10.0]);
    assert_eq!((skips(&ticks), run.period()), (vec![0, 0, 19, 0, 1, 0], 10.0));
}

#[test]
fn multiples_stay_skips_unless_a_cadence_is_declared() {
    let mut run = Run::new();
    run.steps([10.0; 20]);
    assert_eq!(skips(&run.steps([20.0; 200])), [1; 200]);
    run.told.cadence = 2;
    assert_eq!(skips(&run.steps([20.0, 20.0, 30.0])), [0, 0, 1]);
    assert_eq!(run.period(), 10.0);
}

#[test]
fn a_halved_rate_is_followed_when_the_host_had_no_frame_sooner() {
    let mut run = Run::told(ClockInput { earliest: true, ..ClockInput::default() });
    run.steps([10.0; 20].into_iter().chain([20.0; 3]));
    assert_eq!((run.period(), run.step(20.0).skipped), (20.0, 0));
}

#[test]
fn a_declared_period_counts_at_once_and_yields_to_other_spacings() {
    let mut run = Run::declaring(10.0);
    assert_eq!(run.step(20.0).skipped, 1);
    let mut run = Run::declaring(16.667);
    run.steps(jittered(25.4, 0.4, 30, 1));
    assert_eq!(skips(&run.steps(jittered(25.4, 0.4, 100, 2))), [0; 100]);
    assert!((run.period() - 25.4).abs() < 0.05, "{}", run.period());
}

#[test]
fn an_overruled_period_does_not_come_back() {
    let mut run = Run::declaring(16.667);
    run.steps([25.4; 3]);
    assert_eq!(skips(&run.steps([25.4; 9])), [0; 9]);
    assert_eq!(run.period(), 25.4);
}

#[test]
fn a_period_that_was_measured_from_feedback_stands() {
    let (source, reported_period, display_period) = (TimeSource::Feedback, Some(ms(25.4)), Some(ms(16.667)));
    let mut run = Run::told(ClockInput { source, reported_period, display_period, ..ClockInput::default() });
    assert_eq!(skips(&run.steps([31.0, 30.5, 31.2, 30.8, 51.0])), [0, 0, 0, 0, 1]);
    assert_eq!(run.period(), 25.4);
}

#[test]
fn another_monitor_is_followed_at_once_if_it_is_declared() {
    let mut run = Run::declaring(6.944);
    run.steps([6.944; 30]);
    run.told.display_period = Some(ms(16.667));
    assert_eq!((run.step(16.667).skipped, run.period()), (0, 16.667));
}

#[test]
fn estimates_lock_to_the_grid_and_do_not_drift() {
    for declared in [None, Some(Span::from_hz(60.0)), Some(Span::from_hz(59.94))] {
        let told = ClockInput { source: TimeSource::Estimated, display_period: declared, ..ClockInput::default() };
        let mut run = Run::told(told);
        let wakes = [16.7, 14.9, 18.4, 19.1, 14.3, 16.6].into_iter().cycle();
        run.steps(wakes.clone().take(30));
        let ticks = run.steps(wakes.take(6_000));
        for (frame, tick) in ticks.iter().enumerate() {
            assert!((tick.delta.as_millis_f64() - 16.667).abs() <= 0.05, "{declared:?}, frame {frame}: {tick:?}");
        }
        assert_eq!(skips(&ticks), [0; 6_000]);
        assert!((ticks[5_999].posed - run.now).abs() < ms(1.0));
        assert_eq!(run.step(33.3).skipped, 1);
    }
}

#[test]
fn a_runtimes_odd_first_frames_leave_no_mark() {
    for opening in [[7.7, 11.111, 11.111], [16.0, 16.0, 7.7]] {
        let mut run = Run::told(ClockInput { reported_period: Some(ms(16.0)), ..ClockInput::default() });
        run.steps(opening);
        run.told.reported_period = Some(ms(11.111));
        assert_eq!((skips(&run.steps([11.111; 20])), run.period()), (vec![0; 20], 11.111));
    }
}

#[test]
fn a_throttled_interval_is_the_runtimes_cadence() {
    let mut run = Run::declaring(11.111);
    run.told.reported_period = Some(ms(22.222));
    assert_eq!((skips(&run.steps([33.333; 100])), run.period()), (vec![1; 100], 11.111));
    assert_eq!(run.clock.observe(&ClockInput { predicted: Some(run.now), ..run.told }).runtime_cadence, 2);
}

#[test]
fn variable_refresh_is_neither_snapped_nor_skipped() {
    let told = ClockInput { variable_refresh: true, source: TimeSource::Estimated, ..Run::declaring(6.0).told };
    let spacings = [9.0, 12.5, 10.2, 14.1, 8.4].repeat(20);
    let ticks = Run::told(told).steps(spacings.clone());
    assert_eq!((deltas(&ticks), skips(&ticks)), (spacings, vec![0; 100]));
}

#[test]
fn a_repeated_or_earlier_prediction_counts_no_span_twice() {
    let mut run = Run::new();
    assert_eq!((deltas(&run.steps([10.0, 1e-6, 20.0 - 1e-6])), run.period()), (vec![10.0, 0.0, 20.0], 10.0));
    let mut run = Run::new();
    let ticks = run.steps([10.0, -5.0, 15.0]);
    assert_eq!((deltas(&ticks), ticks[1].posed, run.period()), (vec![10.0, 0.0, 10.0], ticks[0].posed, 10.0));
}

#[test]
fn rubbish_is_rejected_and_posed_one_period_on() {
    for rubbish in [-17_855_724_683_963_200, i64::MIN, i64::MAX, 1 << 60] {
        let mut run = Run::new();
        run.steps([10.0; 5]);
        for frame in 1..=4 {
            let tick = run.raw(Instant::from_nanos(rubbish));
            assert_eq!((tick.posed, tick.delta), (run.now + ms(10.0) * frame, ms(10.0)));
            assert!(tick.rejected && !tick.is_break && tick.skipped == 0);
        }
        let tick = run.step(50.0);
        assert_eq!((tick.delta, tick.skipped, tick.rejected, run.period()), (ms(10.0), 0, false, 10.0));
    }
}

#[test]
fn a_far_timeline_that_goes_on_is_believed() {
    let mut run = Run::new();
    run.steps([10.0; 5]);
    let ticks = run.steps([1e11, 10.0, 10.0, 10.0]);
    assert!(ticks[1].rejected && ticks[2].is_break);
    assert_eq!((ticks[3].posed, ticks[3].delta), (run.now, ms(10.0)));
}

#[test]
fn absurd_periods_are_ignored() {
    let mut run = Run::declaring(10.0);
    run.steps([10.0; 3]);
    run.told.reported_period = Some(Span::from_secs(16_570 * 3600));
    for declared in [Span::from_hz(0.0), Span::ZERO, ms(-10.0)] {
        run.told.display_period = Some(declared);
        assert_eq!((run.step(20.0).skipped, run.period()), (1, 10.0));
    }
}

#[test]
fn a_long_gap_or_step_back_is_a_new_start() {
    for jump in [8.0 * 3600e3, 5_001.0, -1_001.0] {
        let ticks = Run::new().steps([10.0, 10.0, jump, 10.0]);
        assert_eq!((deltas(&ticks), skips(&ticks)), (vec![10.0, 10.0, 0.0, 10.0], vec![0; 4]));
        assert_eq!(ticks.iter().map(|tick| tick.is_break).collect::<Vec<_>>(), [false, false, true, false]);
    }
}

#[test]
fn a_resume_passes_no_time_and_is_no_break() {
    for pause in [500.0, 12_000.0] {
        let mut run = Run::new();
        run.steps([10.0; 3]);
        run.told.resumed = true;
        let tick = run.step(pause);
        assert_eq!((tick.delta, tick.game_time, tick.skipped, tick.is_break), (Span::ZERO, ms(30.0), 0, false));
        run.told.resumed = false;
        assert_eq!(run.step(10.0).delta, ms(10.0));
    }
}

#[test]
fn a_landing_moves_the_posed_time_and_a_nearer_one_is_no_skip() {
    let mut clock = FrameClock::default();
    let mut tick = |at, landing| clock.tick(&ClockInput::at(Instant::ZERO + ms(at)), ms(landing));
    let ticks = [tick(0.0, 10.0), tick(10.0, 10.0), tick(30.0, 0.0), tick(40.0, 10.0)];
    assert_eq!((deltas(&ticks), skips(&ticks)), (vec![0.0, 10.0, 10.0, 20.0], vec![0, 0, 0, 1]));
}

#[test]
fn a_stray_short_spacing_does_not_make_every_later_frame_a_skip() {
    for (stray, period) in [(7.7, 13.889), (7.7, 16.667), (5.2, 11.111), (5.555, 11.111)] {
        let mut run = Run::new();
        run.steps([stray].into_iter().chain([period; 29]));
        assert_eq!((skips(&run.steps([period; 50])), run.period()), (vec![0; 50], period), "after {stray}");
    }
    let mut run = Run::declaring(11.111);
    run.steps([[11.111; 20].as_slice(), &[5.555; 3], &[11.111; 20]].concat());
    assert_eq!((run.step(11.111).skipped, run.period()), (0, 11.111));
}

#[test]
fn estimates_follow_a_new_rate_too() {
    let changes = [(90, 60), (165, 60), (120, 72), (144, 60), (60, 144), (72, 60), (60, 75), (240, 90)];
    for ((from, to), jitter) in changes.into_iter().flat_map(|change| [(change, 0.0), (change, 0.3)]) {
        let (from, to) = (1e3 / f64::from(from), 1e3 / f64::from(to));
        for display_period in [None, Some(ms(from))] {
            let mut run =
                Run::told(ClockInput { source: TimeSource::Estimated, display_period, ..ClockInput::default() });
            run.steps(jittered(from, jitter, 30, 1).into_iter().chain(jittered(to, jitter, 30, 2)));
            assert!((run.period() - to).abs() < 0.15, "{from} to {to}, {display_period:?}: {}", run.period());
            assert_eq!(skips(&run.steps(jittered(to, jitter, 200, 3))), [0; 200]);
        }
    }
}

#[test]
fn spacings_of_two_and_three_refreshes_reveal_the_period() {
    let mut run = Run::new();
    run.steps([20.0, 20.0, 30.0].repeat(10));
    assert_eq!(run.period(), 10.0);
}

const RATES: [f64; 14] = [24.0, 30.0, 50.0, 60.0, 72.0, 75.0, 80.0, 90.0, 100.0, 120.0, 144.0, 165.0, 240.0, 500.0];

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::with_cases(400)
    })]

    #[test]
    fn a_new_rate_is_followed_within_30_frames_and_jitter_hardly_moves_it(
        from in prop::sample::select(&RATES[..]),
        to in prop::sample::select(&RATES[..]),
        jitter in prop::sample::select(&[0.0, 0.1][..]),
        seed: u64,
    ) {
        let (from, to) = (1e3 / from, 1e3 / to);
        prop_assume!((to / from).round() < 2.0 || (to - (to / from).round() * from).abs() > 0.1 * from + 4.0 * jitter);
        let mut run = Run::new();
        run.steps(jittered(from, jitter, 200, seed));
        run.steps(jittered(to, jitter, 30, !seed));
        for spacing in jittered(to, jitter, 200, seed / 2) {
            prop_assert_eq!(run.step(spacing).skipped, 0);
            prop_assert!((run.period() - to).abs() < 0.03, "{} for {to}", run.period());
        }
    }

    #[test]
    fn no_input_panics_or_turns_time_back(
        inputs in prop::collection::vec(
            (prop_oneof![any::<i64>(), 0..3_000_000_000i64], any::<Option<i64>>(), 0..60_000_000i64, any::<(u32, u8)>()),
            1..60,
        ),
    ) {
        let mut clock = FrameClock::default();
        let mut last = Tick::default();
        for (predicted, reported, declared, (cadence, flags)) in inputs {
            let input = ClockInput {
                predicted: Some(Instant::from_nanos(predicted)),
                reported_period: reported.map(Span::from_nanos),
                display_period: (flags & 1 > 0).then_some(Span::from_nanos(declared)),
                source: if flags & 2 > 0 { TimeSource::Estimated } else { TimeSource::Predicted },
                variable_refresh: flags & 12 == 12,
                cadence: cadence >> (flags >> 3),
                ..ClockInput::default()
            };
            let tick = clock.tick(&input, Span::ZERO);
            prop_assert!(tick.delta >= Span::ZERO && (tick.is_break || tick.posed >= last.posed));
            prop_assert!(tick.period.is_none_or(is_period));
            last = tick;
        }
    }
}
