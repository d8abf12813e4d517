//! Predictions with jitter, against the refreshes that they stand for.

use super::*;

#[derive(Clone, Copy, Debug)]
struct Display {
    hz: f64,
    /// The most that a prediction is off, in periods.
    jitter: f64,
    is_declared: bool,
    cadence: u32,
    skip_rate: f64,
    seed: u64,
}

struct Posed {
    /// From the true refresh, in ms.
    error: f64,
    period_error: f64,
    false_skips: u32,
    jitter: Span,
}

impl Display {
    fn run(self, frames: usize) -> Vec<Posed> {
        let (period, mut random, mut clock) = (Span::from_hz(self.hz), random(self.seed), FrameClock::default());
        let mut refresh = Instant::ZERO + Span::from_secs(100);
        let mut frame = || {
            let skipped = u32::from(random().abs() < self.skip_rate);
            refresh += period * (self.cadence + skipped).into();
            let input = ClockInput {
                display_period: self.is_declared.then_some(period),
                cadence: self.cadence,
                ..ClockInput::at(refresh + period.mul_f64(self.jitter * random()))
            };
            let reading = clock.observe(&input);
            let tick = clock.pose(&reading, Span::ZERO);
            Posed {
                error: (tick.posed - refresh).as_millis_f64(),
                period_error: tick.period.map_or(1.0, |fitted| fitted.ratio(period) - 1.0),
                false_skips: tick.skipped.abs_diff(skipped),
                jitter: reading.jitter,
            }
        };
        (0..frames).map(|_| frame()).collect()
    }
}

fn hops(posed: &[Posed]) -> usize {
    posed.array_windows().filter(|[one, next]| (next.error - one.error).abs() > 1.0).count()
}

#[test]
fn jitter_of_up_to_three_tenths_of_a_period_is_posed_on_the_grid() {
    for seed in 0..216 {
        let pick = |stride: u64, choices: u64| (seed / stride % choices) as usize;
        let display = Display {
            hz: [72.0, 90.0, 144.0][pick(1, 3)],
            jitter: [0.05, 0.15, 0.3][pick(3, 3)],
            is_declared: pick(9, 2) == 0,
            cadence: [1, 2, 3][pick(18, 3)],
            skip_rate: [0.0, 0.03, 0.1, 0.3][pick(54, 4)],
            seed,
        };
        let posed = display.run(1_000);
        assert!(posed[32..].iter().all(|frame| frame.period_error.abs() < 0.02), "{display:?}");
        assert!(posed[40..].iter().all(|frame| frame.false_skips == 0) && hops(&posed[40..]) == 0, "{display:?}");
        assert!(posed[400..].iter().all(|frame| frame.error.abs() < 0.7), "{display:?}");
    }
}

#[test]
fn predictions_that_wander_by_nearly_half_a_period_keep_the_declared_one() {
    for seed in 0..20 {
        let posed = Display { hz: 90.0, jitter: 0.45, is_declared: true, cadence: 1, skip_rate: 0.0, seed }.run(900);
        assert!(posed.iter().map(|frame| frame.false_skips).sum::<u32>() <= 3, "seed {seed}");
        assert!(posed[32..].iter().all(|frame| frame.period_error.abs() < 0.001), "seed {seed}");
        assert_eq!(hops(&posed[32..]), 0, "seed {seed}");
        // Uniform noise of 5 ms either way.
        assert!((posed[899].jitter.as_millis_f64() - 2.89).abs() < 0.4, "seed {seed}");
    }
}

#[test]
fn noise_that_starts_or_stops_is_noticed() {
    let mut run = Run::declaring(10.0);
    run.steps([10.0; 50]);
    for jitter in [0.3, 3.0] {
        let ticks = run.steps(jittered(10.0, jitter, 200, 1));
        assert!(deltas(&ticks[60..]).iter().all(|delta| (delta - 10.0).abs() < 0.2), "{:?}", deltas(&ticks));
    }
    assert_eq!(run.steps([10.0; 10])[9].posed, run.now);
}

#[test]
fn a_new_rate_or_phase_is_followed_through_noise() {
    for (seed, (to, step)) in
        (0..40).zip([(13.889, 0.0), (8.333, 0.0), (11.111, 5.0), (11.122, 0.0)].into_iter().cycle())
    {
        let spacings = [vec![11.111; 600], vec![to + step], vec![to; 900]].concat();
        let mut run = Run::new();
        let start = run.now;
        let ticks = run.steps(with_jitter(spacings.clone(), 1.5, seed));
        assert!((ticks[630].period.unwrap().as_millis_f64() - to).abs() < 0.15, "seed {seed}");
        let error = ticks[1500].posed - (start + ms(spacings.iter().sum()));
        assert!(error.abs() < ms(0.3) && skips(&ticks[630..]).iter().all(|skips| *skips == 0), "seed {seed}: {error}");
    }
}

#[test]
fn a_pause_keeps_the_period_and_finds_the_new_phase() {
    for seed in 0..20 {
        let mut run = Run::new();
        run.steps(jittered(10.0, 3.0, 300, seed));
        run.told.resumed = true;
        run.step(1_234.5);
        run.told.resumed = false;
        let ticks = run.steps(jittered(10.0, 3.0, 100, seed + 1));
        assert!(ticks.iter().all(|tick| (tick.period.unwrap() - ms(10.0)).abs() < ms(0.1)), "seed {seed}");
        assert!(deltas(&ticks[10..]).iter().all(|delta| (delta - 10.0).abs() < 1.0), "seed {seed}");
    }
}

#[test]
fn times_that_are_rounded_to_milliseconds_are_posed_on_the_grid() {
    for period in [60.0, 72.0, 90.0, 120.0].map(|hz| 1e3 / hz) {
        for mut run in [Run::new(), Run::declaring(period)] {
            let rounded = |frame: u32| (f64::from(frame) * period).round();
            let ticks = run.steps((0..600).map(|frame| rounded(frame + 1) - rounded(frame)));
            assert!((run.period() - period).abs() < 0.01, "{period}: {}", run.period());
            assert!(deltas(&ticks[300..]).iter().all(|delta| (delta - period).abs() < 0.1), "{period}");
        }
    }
}
