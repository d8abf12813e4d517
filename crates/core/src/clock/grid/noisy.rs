//! Change-point detection for noisy times: which hypothesis, if any, explains the latest ones better than the grid in use.

use super::history::{KEPT, Observation};
use super::search::{Fit, Fitted};
use super::{Belief, Evidence, STEADY_SKIPS};
use crate::clock::limits::{LONGEST_PERIOD, is_period, is_same_rate, whole_multiple};
use crate::{Instant, Span};

/// The numbers of latest observations that may be all that follow a change.
const WINDOWS: [usize; 4] = [6, 12, 20, KEPT];
/// The nats by which a hypothesis must beat the grid in use. Chance does so in under 1 of e¹² (160,000) searches.
const MARGIN: f64 = 12.0;
/// The nats in favour of a period that the host states, or that held before a pause.
const KNOWN_PERIOD: f64 = 9.0;
/// Fewer observations fit some fine grid by chance.
const FEWEST_FOR_SKIPS: usize = 10;
/// Times on no grid have a standard deviation of 0.29 periods, and a jitter of 0.3 periods gives 0.17.
pub const LOOSE_FIT: f64 = 0.21;
/// A spacing that is further than this share of a period from a multiple of it is a misfit.
const MISFIT: f64 = 0.1;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hypothesis {
    /// The period holds, and the phase has moved.
    NewPhase,
    /// The period is the one that the host states.
    StatedPeriod,
    /// The period is another.
    NewPeriod,
}

#[derive(Clone, Debug)]
pub struct Explanation {
    pub hypothesis: Hypothesis,
    /// It covers as many of the latest observations as it has counts.
    pub fit: Fit,
}

/// What is known of the period, apart from the observations at hand.
#[derive(Clone, Copy, Debug, Default)]
pub struct Prior {
    /// What earlier observations showed.
    pub belief: Option<Belief>,
    pub stated: Option<Span>,
    /// No other period than the stated one is to be considered.
    pub is_fixed: bool,
}

/// The best explanation of all of `window`.
pub fn explain(window: &[Observation], prior: &Prior) -> Option<Explanation> {
    hypotheses(window, prior, KNOWN_PERIOD).min_by(|one, other| one.fit.cost.total_cmp(&other.fit.cost))
}

/// The best explanation of the latest observations, if it is far better than the grid of `period` through `refresh`.
pub fn find_change(history: &[Observation], period: Span, refresh: Instant, prior: &Prior) -> Option<Explanation> {
    let windows = WINDOWS.into_iter().filter_map(|length| history.get(history.len().checked_sub(length)?..));
    let gains = windows.flat_map(|window| {
        let current = Fit::given(window, period, refresh, Fitted::Nothing).cost;
        hypotheses(window, prior, 0.0).map(move |challenger| (current - challenger.fit.cost, challenger))
    });
    gains.filter(|(gain, _)| *gain > MARGIN).max_by(|one, other| one.0.total_cmp(&other.0)).map(|(_, best)| best)
}

/// A longer period, if the latest times use only every so many refreshes of a guessed grid. That is what a common divisor
/// of two rates, or of two phases, looks like.
pub fn longer_period(history: &[Observation], period: Span, refresh: Instant) -> Option<Explanation> {
    let window = history.get(history.len().checked_sub(STEADY_SKIPS + 1)?..)?;
    let counts = Fit::given(window, period, refresh, Fitted::Nothing).counts;
    let most = counts.iter().zip(window).map(|(count, observation)| count / observation.refreshes.expected()).max()?;
    let common = common_factor(&counts);
    let factor = (2..=most.min(LONGEST_PERIOD.whole(period)))
        .rfind(|factor| common % factor == 0 && is_period(period * *factor))?;
    Some(Explanation { hypothesis: Hypothesis::NewPeriod, fit: Fit::best_phase(window, period * factor)? })
}

fn hypotheses(window: &[Observation], prior: &Prior, same_period_credit: f64) -> impl Iterator<Item = Explanation> {
    let known = |hypothesis, period: Option<Span>, credit: f64| {
        let fit = Fit::best_phase(window, period?)?;
        Some(Explanation { hypothesis, fit: Fit { cost: fit.cost - credit, ..fit } })
    };
    let believed = prior.belief.map(|belief| belief.period);
    let stated = prior.stated.filter(|stated| believed.is_none_or(|period| !is_same_rate(period, *stated)));
    let new = (!prior.is_fixed).then(|| Fit::best_period(window, |fit| is_credible(fit, window, prior.belief)));
    [
        known(Hypothesis::NewPhase, believed, same_period_credit),
        known(Hypothesis::StatedPeriod, stated, KNOWN_PERIOD),
        new.flatten().map(|fit| Explanation { hypothesis: Hypothesis::NewPeriod, fit }),
    ]
    .into_iter()
    .flatten()
}

fn is_credible(fit: &Fit, window: &[Observation], belief: Option<Belief>) -> bool {
    let belief = belief.filter(|belief| belief.evidence > Evidence::Guess);
    if !fit.mostly_skips(window) {
        // Multiples of a period that has been seen are skips, unless the refreshes were counted.
        let is_multiple = belief.is_some_and(|belief| whole_multiple(fit.period, belief.period) > Some(1));
        return !is_multiple || window.iter().any(|observation| observation.refreshes.is_counted());
    }
    let has_misfits = |belief: Belief| {
        let is_misfit = |count: &&i64| {
            let periods = (fit.period * **count).ratio(belief.period);
            (periods - periods.round()).abs() > MISFIT
        };
        // Two rates have a common divisor too, but after the change its refreshes are not all needed.
        let since_first = fit.counts.iter().skip_while(|count| !is_misfit(count));
        since_first.clone().filter(is_misfit).count() >= belief.misfits_to_divide() && common_factor(since_first) == 1
    };
    window.len() >= FEWEST_FOR_SKIPS && fit.jitter.ratio(fit.period) < LOOSE_FIT && belief.is_none_or(has_misfits)
}

/// The greatest common divisor, by Euclid's algorithm.
fn common_factor<'a>(counts: impl IntoIterator<Item = &'a i64>) -> i64 {
    counts.into_iter().fold(0, |mut common, &(mut count)| {
        while count != 0 {
            (common, count) = (count, common % count);
        }
        common
    })
}

#[cfg(test)]
mod tests {
    use super::super::history::spaced;
    use super::*;
    use crate::clock::tests::with_jitter;

    fn change_after(latest: &[f64]) -> Option<(Hypothesis, f64)> {
        let period = Span::from_millis(10);
        let history = spaced(with_jitter([&[10.0; 19], latest].concat(), 0.3, 1));
        let belief = Some(Belief { period, evidence: Evidence::Certain, stated: None });
        let change = find_change(&history, period, Instant::ZERO, &Prior { belief, ..Prior::default() })?;
        Some((change.hypothesis, change.fit.period.as_millis_f64().round()))
    }

    #[test]
    fn skips_and_one_late_time_are_no_change() {
        assert_eq!(change_after(&[20.0; 12]), None);
        assert_eq!(change_after(&[10.0, 14.0, 6.0, 10.0, 10.0]), None);
    }

    #[test]
    fn a_step_of_half_a_period_is_a_new_phase_and_not_a_finer_grid() {
        assert_eq!(change_after(&[15.0, 10.0, 10.0, 10.0, 10.0, 10.0]), Some((Hypothesis::NewPhase, 10.0)));
    }

    #[test]
    fn a_grid_of_which_only_every_third_refresh_is_used_is_too_fine() {
        let longer = |spacings: Vec<f64>| {
            let found = longer_period(&spaced(with_jitter(spacings, 0.3, 1)), Span::from_millis(5), Instant::ZERO);
            found.map(|found| found.fit.period)
        };
        assert_eq!(longer([15.0, 15.0, 30.0].repeat(4)), Some(Span::from_millis(15)));
        assert_eq!(longer([15.0, 15.0, 10.0].repeat(4)), None);
    }

    #[test]
    fn another_rate_is_a_new_period_and_not_a_common_divisor() {
        assert_eq!(change_after(&[14.0; 11]), Some((Hypothesis::NewPeriod, 14.0)));
        assert_eq!(change_after(&[6.667; 7]), Some((Hypothesis::NewPeriod, 7.0)));
    }
}
