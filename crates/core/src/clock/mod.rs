//! Turns a host's untrusted predictions into the time that a frame is posed for.
//!
//! Each prediction passes the [`screen`] for outliers. The [`grid`] then learns the display's refreshes from it. An exact
//! prediction is used as it came, and a noisy one is replaced by its refresh, through the [`smoother`].

mod grid;
mod limits;
mod screen;
mod smoother;
#[cfg(test)]
mod tests;

pub use grid::{RefreshGrid, Refreshes};
pub use limits::is_period;

use self::grid::Authority;
use self::limits::{is_frame_interval, is_same_rate, whole_multiple};
use self::screen::{Screen, Verdict};
use self::smoother::Smoother;
use crate::{Instant, Span, TimeSource};

/// Predictions with less jitter are used as they came. It is a tenth of a hop, and some runtimes look a frame up by its time.
const HARMLESS_JITTER: Span = Span::from_micros(100);
/// Stands in for the period until there is one: the commonest rate of headsets.
pub const ASSUMED_PERIOD: Span = Span::from_nanos(11_111_111);

/// What the clock is told of one frame. Times alone cannot tell jitter from variable refresh, or a cadence from skips.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockInput {
    /// The host's prediction. `None` for a frame that was cancelled before it had one.
    pub predicted: Option<Instant>,
    /// When the frame was taken. With it, the clock can tell a stall from a wild prediction at once.
    pub taken: Option<Instant>,
    /// The frame interval that came with the prediction: see [`Offer::reported_period`](crate::Offer::reported_period).
    pub reported_period: Option<Span>,
    /// The refresh period that the host declares.
    pub display_period: Option<Span>,
    /// Where the prediction came from.
    pub source: TimeSource,
    /// The display refreshes when a frame is ready.
    pub variable_refresh: bool,
    /// The frame lies in a pause, or is the first after one.
    pub resumed: bool,
    /// The refreshes that were meant to lie between the last frame and this one.
    pub cadence: u32,
    /// The loop asked early and the host had no frame sooner, so the spacing is one refresh and holds no skip.
    pub earliest: bool,
}

impl Default for ClockInput {
    fn default() -> Self {
        Self {
            predicted: None,
            taken: None,
            reported_period: None,
            display_period: None,
            source: TimeSource::Predicted,
            variable_refresh: false,
            resumed: false,
            cadence: 1,
            earliest: false,
        }
    }
}

impl ClockInput {
    /// A compositor's prediction, and nothing else.
    pub fn at(predicted: Instant) -> Self {
        Self { predicted: Some(predicted), ..Self::default() }
    }
}

/// A checked prediction, for the pacer to plan with before the frame is posed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    /// The prediction to go by: the host's if it is exact, its refresh on the fitted grid if it is noisy, or a stand-in
    /// if it was rejected.
    pub predicted: Instant,
    /// One refresh, if it is known yet.
    pub period: Option<Span>,
    /// The period is declared, or was seen between two frames that had no refresh between them. Until then it may be a
    /// multiple of the true one, which only frames that are taken as early as possible can reveal.
    pub period_is_certain: bool,
    /// The standard deviation of the host's predictions about the grid. Zero if they are exact.
    pub jitter: Span,
    /// The refreshes to a frame that the runtime has throttled the app to.
    pub runtime_cadence: u32,
    /// The prediction fitted the grid, within its jitter. If not, the rate may be changing.
    pub on_grid: bool,
    /// The host's prediction was rubbish.
    pub rejected: bool,
    /// The timeline broke with no notice.
    pub is_break: bool,
    /// The refreshes that this frame may lie after the last without a skip. `None` where skips have no meaning.
    allowance: Option<u32>,
    passes_time: bool,
}

/// What the clock made of one frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tick {
    /// The instant that the frame is posed for.
    pub posed: Instant,
    /// The game time that passed.
    pub delta: Span,
    /// The sum of all deltas.
    pub game_time: Span,
    /// One refresh, if it is known yet.
    pub period: Option<Span>,
    /// The refreshes lost since the frame before, beyond the cadence.
    pub skipped: u32,
    /// The timeline broke with no notice, and this frame starts a new one.
    pub is_break: bool,
    /// The host's prediction was rubbish, and the frame is posed one interval after the last.
    pub rejected: bool,
}

/// Makes one [`Tick`] a frame from a host's predictions. It reads no clock, so a trace replays exactly.
///
/// ```
/// use steadyframe_core::{ClockInput, FrameClock, Instant, Span};
///
/// let mut clock = FrameClock::default();
/// let ticks = [0, 10, 20, 40].map(|ms| {
///     clock.tick(&ClockInput::at(Instant::ZERO + Span::from_millis(ms)), Span::ZERO)
/// });
/// assert_eq!(ticks[3].delta, Span::from_millis(20));
/// assert_eq!(ticks[3].skipped, 1);
/// ```
#[derive(Clone, Debug, Default)]
pub struct FrameClock {
    screen: Screen,
    grid: RefreshGrid,
    smoother: Smoother,
    /// The last plausible periods that the host declared and reported.
    declared: Option<Span>,
    reported: Option<Span>,
    /// The furthest prediction that was used, or its stand-in.
    predicted: Option<Instant>,
    /// The latest instant posed for. Deltas count from here, so no span counts twice.
    posed: Option<Instant>,
    game_time: Span,
    resume_pending: bool,
    /// When the last frame was taken.
    taken: Option<Instant>,
}

impl FrameClock {
    /// [`observe`](Self::observe), then [`pose`](Self::pose).
    pub fn tick(&mut self, input: &ClockInput, landing: Span) -> Tick {
        let reading = self.observe(input);
        self.pose(&reading, landing)
    }

    /// Checks a frame's prediction and learns the period from it.
    pub fn observe(&mut self, input: &ClockInput) -> Reading {
        self.resume_pending |= input.resumed;
        self.hear_periods(input);
        let mut reading = Reading { runtime_cadence: 1, on_grid: true, ..Reading::default() };
        if let Some(predicted) = input.predicted {
            let resumed = std::mem::take(&mut self.resume_pending);
            let interval = self.period().unwrap_or(ASSUMED_PERIOD) * self.cadence(input).into();
            let verdict = self.screen.judge(predicted, input.taken, interval, resumed);
            if verdict == Verdict::NewTimeline {
                (self.predicted, self.posed) = (None, None);
            }
            if verdict == Verdict::NewTimeline || resumed || input.variable_refresh {
                self.grid.restart();
            }
            reading.is_break = verdict == Verdict::NewTimeline && !resumed;
            reading.rejected = verdict == Verdict::Rejected;
            reading.passes_time = !resumed;
            if reading.rejected {
                self.predicted = self.stand_in(input, interval);
                reading.predicted = self.predicted.unwrap_or_default();
                reading.runtime_cadence = self.runtime_cadence();
            } else {
                reading.predicted = predicted;
                if !input.variable_refresh {
                    self.place_on_grid(input, &mut reading);
                }
                self.predicted = self.predicted.max(Some(reading.predicted));
            }
            self.taken = input.taken;
        } else {
            reading.predicted = self.predicted.unwrap_or_default();
        }
        Reading {
            period: self.period(),
            period_is_certain: self.grid.is_certain(),
            jitter: self.grid.jitter(),
            ..reading
        }
    }

    /// Poses the frame of `reading` for `landing` after its prediction.
    pub fn pose(&mut self, reading: &Reading, landing: Span) -> Tick {
        let aimed = reading.predicted + landing;
        let posed = self.posed.map_or(aimed, |last| last.max(aimed));
        let delta = self.posed.filter(|_| reading.passes_time).map_or(Span::ZERO, |last| posed - last);
        self.posed = self.predicted.map(|_| posed);
        self.game_time += delta;
        let lost =
            reading.period.zip(reading.allowance).map(|(period, allowed)| delta.whole(period) - i64::from(allowed));
        Tick {
            posed,
            delta,
            game_time: self.game_time,
            period: reading.period,
            skipped: lost.and_then(|lost| u32::try_from(lost).ok()).unwrap_or(0),
            is_break: reading.is_break,
            rejected: reading.rejected,
        }
    }

    /// One refresh, if it is known yet.
    pub fn period(&self) -> Option<Span> {
        self.grid.period()
    }

    /// Tells the grid which period the host states.
    fn hear_periods(&mut self, input: &ClockInput) {
        self.declared = input.display_period.filter(|period| is_period(*period)).or(self.declared);
        let reported = input.reported_period.filter(|interval| is_frame_interval(*interval) && !input.variable_refresh);
        self.reported = reported.or(self.reported);
        // A frame interval is a whole number of refreshes. One that is not contradicts the period.
        let contradicting = |period: Option<Span>| {
            reported.filter(|it| is_period(*it) && period.is_none_or(|period| whole_multiple(*it, period).is_none()))
        };
        if let Some(measured) = contradicting(self.declared).filter(|_| input.source == TimeSource::Feedback) {
            self.grid.state(measured, Authority::Measured);
        } else if let Some(declared) = self.declared {
            self.grid.state(declared, Authority::Declared);
        } else if let Some(interval) = contradicting(self.period()) {
            // Runtimes report odd intervals at times, so a spacing has to agree.
            let spacing = input.predicted.zip(self.predicted).map(|(this, last)| this - last);
            if self.period().is_none() || spacing.is_some_and(|spacing| is_same_rate(spacing, interval)) {
                self.grid.state(interval, Authority::Reported);
            }
        }
    }

    /// The refreshes to a frame that the runtime has throttled the app to.
    fn runtime_cadence(&self) -> u32 {
        self.reported.zip(self.period()).and_then(|(interval, period)| whole_multiple(interval, period)).unwrap_or(1)
    }

    fn cadence(&self, input: &ClockInput) -> u32 {
        input.cadence.max(self.runtime_cadence())
    }

    /// In place of a rejected prediction: `interval` after the last, or more if the frame was taken that much later.
    fn stand_in(&self, input: &ClockInput, interval: Span) -> Option<Instant> {
        let elapsed = input.taken.zip(self.taken).map_or(Span::ZERO, |(this, last)| this - last);
        let intervals = (elapsed.ratio(interval) as i64).max(1);
        self.predicted.map(|last| last + interval * intervals)
    }

    fn place_on_grid(&mut self, input: &ClockInput, reading: &mut Reading) {
        let is_wake_up = input.source == TimeSource::Estimated;
        // An overruled period that the host still reports is no throttle: it is about to come back.
        let is_stated = self.reported.zip(self.grid.stated()).is_some_and(|(one, other)| is_same_rate(one, other));
        let refreshes = match input.cadence {
            _ if input.earliest && self.declared.is_none() && !is_wake_up => Refreshes::Counted(1),
            cadence if is_stated => Refreshes::Intended(cadence),
            _ => Refreshes::Intended(self.cadence(input)),
        };
        let fits = if is_wake_up {
            self.grid.observe_rough(reading.predicted, refreshes)
        } else {
            self.grid.observe(reading.predicted, refreshes)
        };
        reading.on_grid = fits || is_wake_up;
        reading.runtime_cadence = self.runtime_cadence();
        // A frame that comes at the rate that the host states has lost nothing, even while a shorter period is in use.
        let stated = self.grid.stated().zip(self.period()).and_then(|(stated, period)| whole_multiple(stated, period));
        reading.allowance = Some(self.cadence(input).max(stated.unwrap_or(1)));

        let is_noisy = self.grid.jitter() > HARMLESS_JITTER && self.grid.has_independent_noise();
        match self.grid.latest().zip(self.period()).filter(|_| is_wake_up || (is_noisy && fits)) {
            Some((refresh, period)) => {
                reading.predicted = self.smoother.follow(refresh, period, self.grid.support(), is_wake_up);
            }
            None => self.smoother.reset(),
        }
    }
}
