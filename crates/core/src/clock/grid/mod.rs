//! Clock recovery: learns the period and the phase of a display's refreshes from times on or near them.
//!
//! A least-squares [`Line`] tracks the refreshes. When it stops fitting, the hypotheses of [`exact`] or of [`noisy`]
//! look for a better one in the latest observations.

mod exact;
mod history;
mod line;
mod noise;
mod noisy;
mod search;

pub use history::Refreshes;

use self::history::{History, KEPT, Observation, Spacing, spacings};
use self::line::Line;
use self::noise::{Noise, outlier_limit};
use self::noisy::{Explanation, Hypothesis, LOOSE_FIT, Prior};
use self::search::{Fit, Fitted, line_through};
use super::limits::{LONGEST_PERIOD, SHORTEST_PERIOD, is_period, is_same_rate};
use crate::{Instant, Span};

/// Times are noisy once all but one of so many spacings miss the grid. One displaced time spoils two.
const NOISY_AFTER: usize = 5;
/// Times are also noisy after so many near misses in 64 spacings, as when they are rounded to milliseconds. A slightly
/// different rate makes three.
const NEAR_MISSES: u32 = 5;
/// The share of a period within which a spacing that misses the grid is a near miss.
const NEAR_MISS: f64 = 0.2;
/// Times are exact again once so many spacings in a row fit it.
const EXACT_AFTER: usize = 8;
/// The spacings that overturn a guess of which they are all a multiple. With fewer, a slow start would lengthen it.
const STEADY_SKIPS: usize = 12;
/// The noisy spacings that have to hold the expected refreshes before a period is more than a guess. A few do by chance.
const SEEN_IN_NOISE: u32 = 8;
/// The observations between two searches of a locked grid that is in doubt. An outlier gets one at once.
const SEARCH_INTERVAL: u32 = 3;
/// The weight, in observations, that the past keeps after a drift or a new phase.
const LOOSENED: f64 = 64.0;
/// The fitted period replaces the stated one when they are so many standard errors apart.
const SIGNIFICANT: f64 = 4.0;
/// With fewer observations, the standard error itself is too unsure for that.
const FEWEST_TO_OVERRULE: usize = 8;
/// A stated period that changes by less than this share is the same one, measured again. 59.94 Hz is 0.1% from 60.
const RESTATED: f64 = 0.0005;
/// The furthest, in periods, that a time may lie from the expected refresh and still be taken for it. At a half, one
/// late wake-up would count a skip and then a frame with no time; at one, a real skip would be missed.
const WIDEST_REACH: f64 = 0.7;
/// The log of the odds against a skip. The boundary between two refreshes moves by this times the variance.
const ODDS_AGAINST_SKIP: f64 = 3.0;
/// Displays below 59 Hz are rare, so a longer period is more likely two refreshes.
const COMMON_PERIODS_END: Span = Span::from_millis(17);

/// Learns where a display's refreshes fall. It follows a change of rate within 30 observations.
///
/// ```
/// use steadyframe_core::{Instant, RefreshGrid, Refreshes, Span};
///
/// let mut grid = RefreshGrid::default();
/// for millis in [0, 22, 44, 77, 99] {
///     grid.observe(Instant::ZERO + Span::from_millis(millis), Refreshes::Intended(1));
/// }
/// assert_eq!(grid.period(), Some(Span::from_millis(11)));
/// ```
#[derive(Clone, Debug, Default)]
pub struct RefreshGrid {
    mode: Mode,
    period: Option<Span>,
    stated: Option<(Span, Authority)>,
    line: Line,
    noise: Noise,
    history: History,
    /// The spacings that held the expected refreshes of this period, and those among them that were counted.
    seen: u32,
    counted: u32,
    /// A bit for each of the last 64 spacings, set if it was taken for exact and narrowly missed the grid.
    near_misses: u64,
}

#[derive(Clone, Copy, Debug, Default)]
enum Mode {
    /// The times lie on the refreshes.
    #[default]
    Exact,
    /// The times are noisy, and too few to track. Each one fits the grid anew, starting from the line before them.
    Acquiring { earlier: Option<(Line, Belief)> },
    /// The times are noisy, and the line tracks them.
    Locked { since_search: u32 },
}

/// How far a host's word on the period is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Authority {
    /// It is a frame interval, and may be several refreshes.
    Reported,
    /// It is one refresh, unless the times show otherwise.
    Declared,
    /// The host has measured it on the display's own times, which say more than the predictions do.
    Measured,
}

/// The period in use, as the hypotheses see it.
#[derive(Clone, Copy, Debug)]
struct Belief {
    period: Span,
    evidence: Evidence,
    stated: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Evidence {
    /// It rests on one exact spacing, or on a few noisy ones.
    Guess,
    /// It has recurred, but each spacing may have held the same skips.
    Seen,
    /// It is declared, or the refreshes were counted.
    Certain,
}

impl Belief {
    /// The spacings off this grid that it takes to believe in a finer one.
    fn misfits_to_divide(&self) -> usize {
        match self.evidence {
            Evidence::Certain => 4,
            Evidence::Seen if self.period < COMMON_PERIODS_END => 2,
            Evidence::Seen | Evidence::Guess => 1,
        }
    }
}

impl RefreshGrid {
    /// Takes a declared period at once, if it is new and a display can have it. It yields to steady spacings that are
    /// not its multiples, and declaring it again does not undo that.
    pub fn declare(&mut self, period: Span) {
        self.state(period, Authority::Declared);
    }

    /// Learns from a time on or near a refresh, and says whether it fits the grid.
    pub fn observe(&mut self, at: Instant, refreshes: Refreshes) -> bool {
        self.learn(Observation { at, refreshes }, false)
    }

    /// Like [`observe`](Self::observe), for a time that is never exact and may be very late, such as a wake-up.
    pub fn observe_rough(&mut self, at: Instant, refreshes: Refreshes) -> bool {
        self.learn(Observation { at, refreshes }, true)
    }

    /// Forgets the phase and keeps the period, after a pause or on a new timeline.
    pub fn restart(&mut self) {
        self.history.keep_last(0);
        match self.mode {
            Mode::Exact => self.line.forget_phase(),
            _ => self.mode = Mode::Acquiring { earlier: self.earlier() },
        }
    }

    /// One refresh, if it is known yet.
    pub fn period(&self) -> Option<Span> {
        self.period
    }

    /// Whether the period is known to be one refresh. If not, every spacing so far may have held the same skips.
    pub fn is_certain(&self) -> bool {
        self.belief().is_some_and(|belief| belief.evidence == Evidence::Certain)
    }

    /// The refresh that the latest observation belongs to. An exact time is its own.
    pub fn latest(&self) -> Option<Instant> {
        let at = self.history.all().last()?.at;
        Some(self.period.filter(|_| !self.is_exact()).map_or(at, |period| self.line.latest(period)))
    }

    /// The standard deviation of the times about the grid. Zero for exact ones.
    pub fn jitter(&self) -> Span {
        if self.is_exact() { Span::ZERO } else { self.noise.jitter() }
    }

    /// Whether each time has an error of its own. If not, the times wander together, and there may be no grid.
    pub fn has_independent_noise(&self) -> bool {
        !self.is_exact() && self.noise.is_independent()
    }

    /// The observations since the phase was last found anew, up to 32.
    pub(super) fn support(&self) -> usize {
        self.history.all().len()
    }

    pub(super) fn stated(&self) -> Option<Span> {
        self.stated.map(|(period, _)| period)
    }

    pub(super) fn state(&mut self, period: Span, authority: Authority) {
        if !is_period(period) {
            return;
        }
        let before = self.stated.replace((period, authority));
        if before.is_none_or(|(before, _)| (period.ratio(before) - 1.0).abs() > RESTATED) {
            self.history.keep_last(1);
            self.start_from(period);
            if !self.is_exact() {
                self.mode = Mode::Acquiring { earlier: None };
            }
        }
    }

    fn learn(&mut self, observation: Observation, is_rough: bool) -> bool {
        let last = self.history.all().last();
        let spacing = last.map(|last| Spacing { length: observation.at - last.at, refreshes: observation.refreshes });
        // Noise can bring the times of two refreshes close together.
        let repeat = if self.is_exact() { SHORTEST_PERIOD / 2 } else { exact::TOLERANCE };
        if spacing.is_some_and(|spacing| spacing.length < repeat) {
            return true;
        }
        if is_rough && self.is_exact() {
            self.mode = Mode::Acquiring { earlier: self.earlier() };
        }
        self.history.push(observation);
        let Some(spacing) = spacing else {
            self.line.forget_phase();
            self.line.push(observation.at, 0);
            return true;
        };
        if self.period.is_none() && is_period(spacing.per_refresh()) {
            self.period = Some(spacing.per_refresh());
        }
        self.near_misses <<= 1;
        let mode = self.mode;
        let fits = match mode {
            Mode::Exact => self.follow_exact(observation.at, spacing),
            _ if !is_rough && self.has_become_exact(observation.at) => true,
            _ if self.has_lengthened_a_guess() => true,
            Mode::Acquiring { earlier } => self.acquire(earlier),
            Mode::Locked { since_search } => self.track(observation, is_rough, since_search),
        };
        fits || self.period.is_some_and(|period| exact::nearly_whole(spacing, period).is_some())
    }

    fn follow_exact(&mut self, at: Instant, spacing: Spacing) -> bool {
        let count = self.period.and_then(|period| exact::refreshes_in(spacing, period));
        match count {
            Some(count) => self.witness(spacing.refreshes, count),
            None => self.line.forget_phase(),
        }
        let is_near = |period| (spacing.length - period * spacing.length.whole(period)).abs().ratio(period) < NEAR_MISS;
        self.near_misses |= u64::from(count.is_none() && self.period.is_some_and(is_near));
        if self.near_misses.count_ones() >= NEAR_MISSES {
            return self.acquire(None);
        }
        self.line.push(at, count.unwrap_or(0));
        self.choose_period();

        let (history, belief) = (self.history.all(), self.belief());
        let found = match count {
            _ if self.is_fixed() => None,
            None => exact::new_rate(history, self.period),
            Some(count) if count > spacing.refreshes.expected() => {
                belief.and_then(|it| exact::longer_period(history, &it))
            }
            Some(_) => None,
        };
        if let Some(found) =
            found.or_else(|| exact::common_divisor(history, belief.as_ref()).filter(|_| !self.is_fixed()))
        {
            self.adopt_exact(found);
        } else if count.is_none() && self.misfits(NOISY_AFTER) >= NOISY_AFTER - 1 {
            let earlier = self.earlier();
            self.history.keep_last(if earlier.is_some() { NOISY_AFTER } else { KEPT });
            self.acquire(earlier);
            return false;
        }
        count.is_some() || self.misfits(1) == 0
    }

    fn has_become_exact(&mut self, at: Instant) -> bool {
        let is_far = |found: &exact::Found| {
            self.period.is_none_or(|period| {
                (found.period - period).abs() > outlier_limit(self.jitter()) && !is_same_rate(found.period, period)
            })
        };
        let found = exact::new_rate(self.history.all(), self.period).filter(|found| is_far(found) && !self.is_fixed());
        if let Some(found) = found {
            self.near_misses = 0;
            self.adopt_exact(found);
        } else if self.near_misses == 0 && self.support() > EXACT_AFTER && self.misfits(EXACT_AFTER) == 0 {
            self.history.keep_last(EXACT_AFTER + 1);
            self.mode = Mode::Exact;
            self.line = Line::default();
            self.line.push(at, 0);
        }
        self.is_exact()
    }

    fn has_lengthened_a_guess(&mut self) -> bool {
        let guess = self.belief().filter(|belief| belief.evidence == Evidence::Guess).map(|belief| belief.period);
        let longer =
            guess.and_then(|period| noisy::longer_period(self.history.all(), period, self.line.latest(period)));
        longer.map(|longer| self.restart_from(&longer)).is_some()
    }

    fn acquire(&mut self, earlier: Option<(Line, Belief)>) -> bool {
        let prior = Prior { belief: earlier.map(|(_, belief)| belief), ..self.prior() };
        // A change within the first observations spoils any fit to all of them.
        if self.support() > EXACT_AFTER && self.noise.suggests_a_change() && self.adopt_change() {
            return true;
        }
        self.mode = if self.support() < KEPT { Mode::Acquiring { earlier } } else { Mode::Locked { since_search: 0 } };
        let before = self.period;
        let Some(explanation) = noisy::explain(self.history.all(), &prior) else { return false };
        self.adopt(&explanation, earlier);
        before.zip(self.period).is_some_and(|(before, now)| (now - before).abs() <= outlier_limit(self.jitter()))
    }

    fn track(&mut self, Observation { at, refreshes }: Observation, is_rough: bool, since_search: u32) -> bool {
        let Some(period) = self.period else { return self.acquire(None) };
        let last = self.line.latest(period);
        let reach = if is_rough || refreshes.is_counted() {
            WIDEST_REACH
        } else {
            (0.5 + ODDS_AGAINST_SKIP * self.jitter().ratio(period).powi(2)).min(WIDEST_REACH)
        };
        let count = refreshes.in_spacing((at - last).ratio(period), reach);
        let refresh = last + period * count;
        let residual = self.noise.push(at - refresh);
        self.line.push(refresh + residual, count);
        if self.noise.take_bias() {
            self.line.loosen(LOOSENED, period);
        }
        self.witness(refreshes, count);
        self.choose_period();

        let is_expected = count == refreshes.expected();
        let fits = refresh + residual == at && (is_expected || !refreshes.is_counted());
        let is_overruled = self.stated().is_some_and(|stated| !is_same_rate(stated, period));
        let is_in_doubt =
            self.noise.suggests_a_change() || self.jitter().ratio(period) > LOOSE_FIT || (is_overruled && !is_expected);
        let searches = !fits || (is_in_doubt && since_search >= SEARCH_INTERVAL);
        self.mode = Mode::Locked { since_search: if searches { 1 } else { since_search.saturating_add(1) } };
        if searches && self.adopt_change() {
            return true;
        }
        if searches {
            self.review_noise();
        }
        fits
    }

    /// Looks for a change in the latest observations, and starts anew from it.
    fn adopt_change(&mut self) -> bool {
        let Some(period) = self.period else { return false };
        let change = noisy::find_change(self.history.all(), period, self.line.latest(period), &self.prior());
        change.map(|change| self.restart_from(&change)).is_some()
    }

    fn restart_from(&mut self, change: &Explanation) {
        self.history.keep_last(change.fit.counts.len());
        let earlier = self.earlier().filter(|_| change.hypothesis == Hypothesis::NewPhase);
        self.mode = Mode::Acquiring { earlier };
        self.adopt(change, earlier);
    }

    /// Clipped residuals raise the jitter slowly, so a sudden rise is measured anew.
    fn review_noise(&mut self) {
        let Some(period) = self.period else { return };
        let fit = Fit::given(self.history.all(), period, self.line.latest(period), Fitted::Nothing);
        if fit.jitter > self.jitter() * 2 {
            self.noise = Noise::of(fit.residuals, fit.jitter);
        }
    }

    fn adopt(&mut self, Explanation { hypothesis, fit }: &Explanation, earlier: Option<(Line, Belief)>) {
        let kept = earlier.filter(|_| *hypothesis == Hypothesis::NewPhase);
        if kept.is_none() {
            self.start_from(fit.period);
            for index in 1..fit.counts.len() {
                self.witness(self.history.all()[index].refreshes, fit.counts[index]);
            }
        }
        self.period = Some(fit.period);
        self.line = line_through(self.history.all(), &fit.counts, kept.map(|(line, _)| line).unwrap_or_default());
        self.noise = Noise::of(fit.residuals.iter().copied(), fit.jitter);
        if *hypothesis == Hypothesis::NewPeriod || self.support() >= FEWEST_TO_OVERRULE {
            self.choose_period();
        }
    }

    fn adopt_exact(&mut self, found: exact::Found) {
        self.history.keep_last(found.spacings + 1);
        self.mode = Mode::Exact;
        let counted = spacings(self.history.all()).filter(|spacing| spacing.refreshes.is_counted()).count();
        self.start_from(found.period);
        (self.seen, self.counted) = (found.spacings as u32, counted as u32);
    }

    fn start_from(&mut self, period: Span) {
        (self.period, self.line, self.seen, self.counted) = (Some(period), Line::default(), 0, 0);
        if let Some(last) = self.history.all().last() {
            self.line.push(last.at, 0);
        }
    }

    /// A stated period is exact where the fit is noisy, so it stands until the fit can tell the two apart.
    fn choose_period(&mut self) {
        let Some(fitted) = self.line.slope() else { return };
        let error = self.line.slope_error(self.jitter()).mul_f64(SIGNIFICANT).max(Span::from_nanos(1));
        let stated = self.stated().filter(|stated| self.is_fixed() || (*stated - fitted).abs() <= error);
        self.period = Some(stated.unwrap_or(fitted.clamp(SHORTEST_PERIOD, LONGEST_PERIOD)));
    }

    fn witness(&mut self, refreshes: Refreshes, count: i64) {
        if count == refreshes.expected() {
            self.seen = self.seen.saturating_add(1);
            self.counted = self.counted.saturating_add(refreshes.is_counted().into());
        }
    }

    /// How many of the last `count` spacings are not exact multiples of the period.
    fn misfits(&self, count: usize) -> usize {
        let latest = spacings(self.history.all()).rev().take(count);
        latest.filter(|spacing| self.period.and_then(|period| exact::refreshes_in(*spacing, period)).is_none()).count()
    }

    fn belief(&self) -> Option<Belief> {
        let period = self.period?;
        let evidence = match self.stated.filter(|(stated, _)| is_same_rate(*stated, period)) {
            Some((_, Authority::Declared | Authority::Measured)) => Evidence::Certain,
            _ if self.counted > 1 => Evidence::Certain,
            Some((_, Authority::Reported)) => Evidence::Seen,
            None if self.seen >= SEEN_IN_NOISE || (self.is_exact() && self.seen > 1) => Evidence::Seen,
            None => Evidence::Guess,
        };
        Some(Belief { period, evidence, stated: self.stated() })
    }

    fn prior(&self) -> Prior {
        Prior { belief: self.belief(), stated: self.stated(), is_fixed: self.is_fixed() }
    }

    /// What the observations so far say of the period, for a fit with a new phase. A short run of noisy ones says nothing.
    fn earlier(&self) -> Option<(Line, Belief)> {
        if let Mode::Acquiring { earlier } = self.mode {
            return earlier;
        }
        let belief = self.belief().filter(|_| self.seen >= SEEN_IN_NOISE)?;
        let mut line = self.line;
        line.loosen(LOOSENED, belief.period);
        line.forget_phase();
        Some((line, belief))
    }

    fn is_exact(&self) -> bool {
        matches!(self.mode, Mode::Exact)
    }

    fn is_fixed(&self) -> bool {
        matches!(self.stated, Some((_, Authority::Measured)))
    }
}
