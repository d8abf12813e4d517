//! Finds a grid in noisy times: a periodogram proposes periods, and minimum description length chooses among them.
//!
//! A grid's cost is the negative log-likelihood of the times, in nats: for their distance from it, for the skips that it
//! needs, and for each parameter that was fitted to them. A finer grid lies nearer to any times, but needs irregular skips.

use std::f64::consts::TAU;

use arrayvec::ArrayVec;

use super::history::{KEPT, Observation, spacings};
use super::line::Line;
use super::noise::{LEAST_JITTER, outlier_limit};
use crate::clock::limits::{LONGEST_PERIOD, SHORTEST_PERIOD, is_period};
use crate::{Instant, Span};

/// How far, in periods, a time may lie from the refresh that was expected and still count as that one.
const REACH: f64 = 0.55;
/// The phases that are tried for a known period. One of them is within a sixteenth of a period of the truth.
const PHASES: i64 = 8;
/// The periodogram's frequencies for each cycle over the window. With fewer, a peak can fall between two.
const OVERSAMPLING: f64 = 4.0;
/// Bounds the search's time, to about 0.1 ms, when the window holds a stall.
const MOST_FREQUENCIES: usize = 1500;
/// The most skips in a typical spacing for which a period is looked for.
const MOST_SKIPS: f64 = 3.5;
/// The least height of a peak. Exact times give 1, and a jitter of 0.3 periods 0.5.
const LEAST_COHERENCE: f64 = 0.3;
/// Converts a median distance to the standard deviation of a normal distribution.
const MEDIAN_TO_DEVIATION: f64 = 1.48;
/// The cost of a time that belongs to no refresh, of a wrong count, and of two frames on one refresh: 1 in 150.
const SURPRISE: f64 = 5.0;
/// A Dirichlet prior on a spacing's refreshes beyond those intended, from -2 up. Skips are rare until some are seen.
const SKIP_PRIOR: [f64; 10] = [0.05, 0.1, 3.0, 0.4, 0.15, 0.08, 0.05, 0.03, 0.02, 0.02];
const NO_SKIP: i64 = 2;

/// What was fitted to the times.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fitted {
    Nothing,
    Phase,
    PhaseAndPeriod,
}

/// A grid, laid over a window of observations.
#[derive(Clone, Debug)]
pub struct Fit {
    pub period: Span,
    /// The refreshes before each observation. The first is 0.
    pub counts: ArrayVec<i64, KEPT>,
    pub residuals: ArrayVec<Span, KEPT>,
    /// The standard deviation of the residuals, less outliers.
    pub jitter: Span,
    pub cost: f64,
}

impl Fit {
    /// The grid with `period` that has a refresh at `refresh`.
    pub fn given(window: &[Observation], period: Span, refresh: Instant, fitted: Fitted) -> Self {
        let counts = count_refreshes(window, period, refresh);
        let latest = window.first().map_or(refresh, |first| refresh + period * (first.at - refresh).whole(period));
        let latest = latest + period * counts.iter().sum();
        Self::new(window, counts, period, latest, fitted)
    }

    /// The best grid with a known `period`.
    pub fn best_phase(window: &[Observation], period: Span) -> Option<Self> {
        let start = window.first()?.at;
        let phases = (0..PHASES).map(|phase| count_refreshes(window, period, start + period * phase / PHASES));
        cheapest(phases.chain([without_skips(window)]).map(|counts| {
            let latest = line_through(window, &counts, Line::default()).latest(period);
            Self::new(window, counts, period, latest, Fitted::Phase)
        }))
    }

    /// The best grid of any period, among those that `accept` lets through.
    pub fn best_period(window: &[Observation], accept: impl Fn(&Self) -> bool) -> Option<Self> {
        let regress = |counts: ArrayVec<i64, KEPT>| {
            let line = line_through(window, &counts, Line::default());
            let period = line.slope().filter(|period| is_period(*period))?;
            Some(Self::new(window, counts, period, line.latest(period), Fitted::PhaseAndPeriod))
        };
        // Jitter of nearly half a period leaves no peak, but then a frame on every refresh still gives a line.
        let proposals = peaks(window).map(|(period, refresh)| count_refreshes(window, period, refresh));
        cheapest(proposals.chain([without_skips(window)]).filter_map(regress).filter(accept))
    }

    /// Whether most spacings hold skips.
    pub fn mostly_skips(&self, window: &[Observation]) -> bool {
        let skips = self.counts.iter().zip(window).filter(|(count, one)| **count > one.refreshes.expected());
        skips.count() * 2 >= window.len()
    }

    fn new(window: &[Observation], counts: ArrayVec<i64, KEPT>, period: Span, latest: Instant, fitted: Fitted) -> Self {
        let mut refresh = latest - period * counts.iter().sum();
        let residuals: ArrayVec<Span, KEPT> = (window.iter().zip(&counts))
            .map(|(observation, count)| {
                refresh += period * *count;
                observation.at - refresh
            })
            .collect();
        let jitter = robust_deviation(&residuals, fitted);
        let cost = residual_cost(&residuals, jitter, (period * counts.iter().sum()) / counts.len() as i64)
            + skip_cost(window, &counts)
            + parameter_cost(fitted, window.len(), period.ratio(jitter));
        Self { period, counts, residuals, jitter, cost }
    }
}

/// Adds the observations to `line`.
pub fn line_through(window: &[Observation], counts: &[i64], mut line: Line) -> Line {
    window.iter().zip(counts).for_each(|(observation, count)| line.push(observation.at, *count));
    line
}

fn cheapest(fits: impl Iterator<Item = Fit>) -> Option<Fit> {
    fits.min_by(|one, other| one.cost.total_cmp(&other.cost))
}

fn without_skips(window: &[Observation]) -> ArrayVec<i64, KEPT> {
    std::iter::once(0).chain(spacings(window).map(|spacing| spacing.refreshes.expected())).collect()
}

fn count_refreshes(window: &[Observation], period: Span, refresh: Instant) -> ArrayVec<i64, KEPT> {
    let Some((first, rest)) = window.split_first() else { return ArrayVec::new() };
    let mut refresh = refresh + period * (first.at - refresh).whole(period);
    let counts = rest.iter().map(|observation| {
        let count = observation.refreshes.in_spacing((observation.at - refresh).ratio(period), REACH);
        refresh += period * count;
        count
    });
    std::iter::once(0).chain(counts).collect()
}

/// The period and one refresh of each peak in the Rayleigh periodogram: the length of the mean of the times as phasors.
fn peaks(window: &[Observation]) -> impl Iterator<Item = (Span, Instant)> {
    let (start, end) = window.first().zip(window.last()).map(|(first, last)| (first.at, last.at)).unwrap_or_default();
    let length = end - start;
    // Frequencies are in cycles over the window.
    let mut finest: ArrayVec<Span, KEPT> =
        spacings(window).map(|one| one.length.mul_f64(1.0 / (one.refreshes.expected() as f64 + MOST_SKIPS))).collect();
    let highest = length.ratio(median(&mut finest).max(SHORTEST_PERIOD));
    let lowest = length.ratio(LONGEST_PERIOD).max(window.len() as f64 / 2.0);
    let steps = (((highest - lowest) * OVERSAMPLING) as usize).min(MOST_FREQUENCIES);

    let phasors = |cycles: f64| -> ArrayVec<(f64, f64), KEPT> {
        window.iter().map(|one| (TAU * cycles * (one.at - start).ratio(length)).sin_cos()).collect()
    };
    let (mut turning, turns) = (phasors(lowest), phasors(1.0 / OVERSAMPLING));
    let least_power = (LEAST_COHERENCE * window.len() as f64).powi(2);
    let (mut last, mut is_rising) = ((0.0, 0.0), false);
    (0..steps).filter_map(move |step| {
        let mut sum = (0.0, 0.0);
        for ((sin, cos), (turn_sin, turn_cos)) in turning.iter_mut().zip(&turns) {
            sum = (sum.0 + *sin, sum.1 + *cos);
            (*sin, *cos) = (*sin * turn_cos + *cos * turn_sin, *cos * turn_cos - *sin * turn_sin);
        }
        let power = |(sin, cos): (f64, f64)| sin * sin + cos * cos;
        let before = std::mem::replace(&mut last, sum);
        let was_rising = std::mem::replace(&mut is_rising, power(sum) > power(before));
        (was_rising && !is_rising && power(before) > least_power).then(|| {
            let period = length.mul_f64(1.0 / (lowest + (step - 1) as f64 / OVERSAMPLING));
            (period, start + period.mul_f64(before.0.atan2(before.1) / TAU))
        })
    })
}

fn median(spans: &mut [Span]) -> Span {
    if spans.is_empty() { Span::ZERO } else { *spans.select_nth_unstable(spans.len() / 2).1 }
}

fn robust_deviation(residuals: &[Span], fitted: Fitted) -> Span {
    let mut distances: ArrayVec<Span, KEPT> = residuals.iter().map(|residual| residual.abs()).collect();
    let limit = outlier_limit(median(&mut distances).mul_f64(MEDIAN_TO_DEVIATION));
    distances.retain(|distance| *distance <= limit);
    let squares: f64 = distances.iter().map(|distance| distance.as_nanos_f64().powi(2)).sum();
    let freedom = distances.len().saturating_sub(fitted as usize).max(1);
    Span::from_nanos_f64((squares / freedom as f64).sqrt()).max(LEAST_JITTER)
}

/// A normal distribution, or for an outlier a uniform one over the mean `spacing`.
fn residual_cost(residuals: &[Span], jitter: Span, spacing: Span) -> f64 {
    let normal = (jitter.as_nanos_f64() * TAU.sqrt()).ln();
    let outlier = spacing.max(SHORTEST_PERIOD).as_nanos_f64().ln() + SURPRISE;
    residuals.iter().map(|residual| (normal + residual.ratio(jitter).powi(2) / 2.0).min(outlier)).sum()
}

/// Each count costs less the more often it has come, so an app that always skips is no surprise.
fn skip_cost(window: &[Observation], counts: &[i64]) -> f64 {
    let (mut seen, mut total) = (SKIP_PRIOR, SKIP_PRIOR.iter().sum::<f64>());
    let (mut likelihood, mut surprises) = (1.0, 0.0);
    for (observation, &count) in window.iter().zip(counts).skip(1) {
        let extra = count - observation.refreshes.expected();
        match usize::try_from(extra + NO_SKIP).ok().and_then(|index| seen.get_mut(index)) {
            _ if observation.refreshes.is_counted() => surprises += f64::from(extra != 0),
            Some(times) if count > 0 => {
                likelihood *= *times / total;
                (*times, total) = (*times + 1.0, total + 1.0);
            }
            _ => surprises += 1.0,
        }
    }
    surprises * SURPRISE - likelihood.ln()
}

/// The log of how many values a parameter could have had, at the precision to which `count` times fix it.
fn parameter_cost(fitted: Fitted, count: usize, period_over_jitter: f64) -> f64 {
    let phase = (period_over_jitter * (count as f64 / TAU).sqrt()).ln().max(0.0);
    match fitted {
        Fitted::Nothing => 0.0,
        Fitted::Phase => phase,
        Fitted::PhaseAndPeriod => 2.0 * phase + (count as f64).ln(),
    }
}

#[cfg(test)]
mod tests {
    use super::super::history::spaced;
    use super::*;
    use crate::clock::tests::with_jitter;

    fn period_of(spacings: Vec<f64>) -> f64 {
        Fit::best_period(&spaced(spacings), |_| true).unwrap().period.as_millis_f64()
    }

    #[test]
    fn the_longest_period_that_explains_the_times_wins() {
        for seed in 0..20 {
            assert!((period_of(with_jitter([10.0; 31], 4.5, seed)) - 10.0).abs() < 0.2);
            assert!((period_of(with_jitter([10.0, 10.0, 20.0, 10.0, 30.0].repeat(6), 2.0, seed)) - 10.0).abs() < 0.1);
            assert!((period_of(with_jitter([20.0, 30.0, 20.0].repeat(10), 1.0, seed)) - 10.0).abs() < 0.1);
        }
    }

    #[test]
    fn a_known_period_gets_its_phase_and_its_skips() {
        let window = spaced(with_jitter([10.0, 10.0, 30.0, 10.0].repeat(5), 3.0, 1));
        let fit = Fit::best_phase(&window, Span::from_millis(10)).unwrap();
        assert_eq!(fit.counts[1..], [1, 1, 3, 1].repeat(5));
    }

    #[test]
    fn one_outlier_does_not_count_as_jitter() {
        let window = spaced([[10.0; 10].as_slice(), &[7.0, 13.0], &[10.0; 10]].concat());
        assert_eq!(Fit::given(&window, Span::from_millis(10), Instant::ZERO, Fitted::Nothing).jitter, LEAST_JITTER);
    }
}
