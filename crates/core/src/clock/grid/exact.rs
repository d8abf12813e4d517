//! Finds a new period in exact times, by approximate greatest common divisor. A few spacings are proof, since chance
//! does not make them agree to microseconds.

use super::history::{Observation, Spacing, spacings};
use super::{Belief, Evidence, STEADY_SKIPS};
use crate::Span;
use crate::clock::limits::{SAME_RATE, is_period, is_same_rate};

/// How far an exact time may be off, for each refresh. Rounding and clock conversion leave about a microsecond.
pub const TOLERANCE: Span = Span::from_micros(10);
/// A longer spacing gets no more tolerance than so many refreshes, or noisy times would fit a fine grid.
const MOST_TOLERANCES: i64 = 3;
/// Equal spacings that prove a new rate. Two occur by chance when a late frame drags the next along.
const STEADY: usize = 3;
/// The most refreshes in the shortest of the mixed spacings. With more, chance finds a divisor.
const MOST_DIVISIONS: i64 = 12;

/// A period, and how many of the latest spacings it rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Found {
    pub period: Span,
    pub spacings: usize,
}

/// The refreshes in `spacing`, if it is exactly a whole number of periods.
pub fn refreshes_in(spacing: Spacing, period: Span) -> Option<i64> {
    nearly_whole(spacing, period)
        .filter(|count| (spacing.length - period * *count).abs() <= TOLERANCE * MOST_TOLERANCES.min(*count))
}

/// The refreshes in `spacing`, if it is too near to a whole number of periods to be of another rate.
pub fn nearly_whole(Spacing { length, refreshes }: Spacing, period: Span) -> Option<i64> {
    let count = if refreshes.is_counted() { refreshes.expected() } else { length.whole(period) };
    (count > 0 && (length - period * count).abs() <= period.mul_f64(SAME_RATE)).then_some(count)
}

/// The display has another rate: the latest spacings are equal, and none fits the period.
pub fn new_rate(history: &[Observation], current: Option<Span>) -> Option<Found> {
    let per_refresh = |spacing: Spacing| {
        // Close to a multiple, it is a skip at nearly the same rate.
        let count = current.and_then(|period| nearly_whole(spacing, period));
        count.map_or(spacing.per_refresh(), |count| spacing.length / count)
    };
    let found = steady(history, STEADY, per_refresh)?;
    current.is_none_or(|period| (found.period - period).abs() > TOLERANCE).then_some(found)
}

/// The period is too short. Every spacing fits such a period, as a skip, so this needs a reason to doubt it: it is a
/// guess, or the spacings have gone back to the period that the host states.
pub fn longer_period(history: &[Observation], belief: &Belief) -> Option<Found> {
    let is_stated = |found: &Found| belief.stated.is_some_and(|stated| is_same_rate(found.period, stated));
    let stated = steady(history, STEADY, Spacing::per_refresh).filter(is_stated);
    let guessed = || steady(history, STEADY_SKIPS, Spacing::per_refresh).filter(|_| belief.evidence == Evidence::Guess);
    stated.or_else(guessed)
}

/// The app is slower than the display: spacings of two and of three refreshes reveal a period that none of them has.
pub fn common_divisor(history: &[Observation], belief: Option<&Belief>) -> Option<Found> {
    let fits = |spacing: Spacing| belief.and_then(|belief| refreshes_in(spacing, belief.period));
    // Spacings from before the first misfit may be of another rate, and two rates have a common divisor too.
    let since = &history[spacings(history).position(|spacing| fits(spacing).is_none())?..];
    let mixed = spacings(since);
    let (shortest, longest) = (mixed.clone().map(|one| one.length).min()?, mixed.clone().map(|one| one.length).max()?);
    if longest - shortest <= TOLERANCE * MOST_DIVISIONS {
        return None;
    }
    if let Some(belief) = belief {
        // One displaced time makes a short spacing and a long one, which add up to whole periods.
        let is_displaced = |&(one, next): &(Spacing, Spacing)| {
            let both = Spacing { length: one.length + next.length, ..next };
            let is_near = (TOLERANCE..belief.period * 2).contains(&(one.length - next.length).abs());
            is_near && fits(one).is_none() && fits(both).is_some()
        };
        let displaced = mixed.clone().zip(mixed.clone().skip(1)).filter(is_displaced).count();
        let misfits = mixed.clone().filter(|spacing| fits(*spacing).is_none()).count().saturating_sub(2 * displaced);
        let holds = |spacing: Spacing| fits(spacing) == Some(spacing.refreshes.expected());
        if misfits < belief.misfits_to_divide() || (belief.evidence == Evidence::Certain && mixed.clone().any(holds)) {
            return None;
        }
    }
    let mut divisors = (1..=MOST_DIVISIONS).map(|count| shortest / count).filter(|period| is_period(*period));
    let period = divisors.find(|period| mixed.clone().all(|spacing| refreshes_in(spacing, *period).is_some()))?;
    Some(Found { period, spacings: mixed.len() })
}

/// The period that each of the last `count` spacings gives, if they agree.
fn steady(history: &[Observation], count: usize, per_refresh: impl Fn(Spacing) -> Span) -> Option<Found> {
    let mut periods = spacings(history).rev().take(count).map(per_refresh);
    let period = periods.next().filter(|period| is_period(*period) && history.len() > count)?;
    periods.all(|other| (other - period).abs() <= TOLERANCE).then_some(Found { period, spacings: count })
}

#[cfg(test)]
mod tests {
    use super::super::history::spaced;
    use super::*;

    fn belief(period: f64, evidence: Evidence) -> Belief {
        Belief { period: Span::from_millis_f64(period), evidence, stated: None }
    }

    fn millis(found: Option<Found>) -> Option<f64> {
        found.map(|found| found.period.as_millis_f64())
    }

    #[test]
    fn three_equal_misfits_are_a_new_rate_and_skips_are_not() {
        let rate = |spacings: &[f64]| millis(new_rate(&spaced(spacings.to_vec()), Some(Span::from_millis(10))));
        assert_eq!(rate(&[10.0, 14.0, 14.0]), None);
        assert_eq!(rate(&[14.0, 14.0, 14.0]), Some(14.0));
        assert_eq!(rate(&[20.0, 20.0, 20.0]), None);
        assert_eq!(rate(&[10.05, 20.1, 10.05]), Some(10.05));
    }

    #[test]
    fn only_a_guess_or_a_stated_period_gives_a_longer_one() {
        let history = spaced([10.0; 12]);
        assert_eq!(millis(longer_period(&history, &belief(5.0, Evidence::Guess))), Some(10.0));
        assert_eq!(longer_period(&history, &belief(5.0, Evidence::Seen)), None);
        let stated = Belief { stated: Some(Span::from_millis(10)), ..belief(5.0, Evidence::Seen) };
        assert_eq!(millis(longer_period(&history[..4], &stated)), Some(10.0));
    }

    #[test]
    fn a_divisor_needs_more_misfits_the_surer_the_period_is() {
        let divisor = |spacings: &[f64], belief| millis(common_divisor(&spaced(spacings.to_vec()), Some(&belief)));
        assert_eq!(divisor(&[22.0, 33.0, 22.0], belief(22.0, Evidence::Seen)), Some(11.0));
        assert_eq!(divisor(&[14.0, 21.0, 14.0], belief(14.0, Evidence::Seen)), None);
        assert_eq!(divisor(&[21.0, 14.0, 21.0], belief(14.0, Evidence::Seen)), Some(7.0));
        assert_eq!(divisor(&[21.0, 14.0].repeat(5), belief(14.0, Evidence::Certain)), None);
    }

    #[test]
    fn a_displaced_time_or_a_change_of_rate_gives_no_divisor() {
        let divisor =
            |spacings: &[f64]| common_divisor(&spaced(spacings.to_vec()), Some(&belief(10.0, Evidence::Seen)));
        assert_eq!(divisor(&[10.0, 5.0, 15.0, 10.0]), None);
        assert_eq!(divisor(&[10.0, 15.0, 15.0]), None);
        assert_eq!(millis(divisor(&[10.0, 15.0, 30.0, 15.0])), Some(15.0));
    }
}
