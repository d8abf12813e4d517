//! Turns what a window system has said into the times of the next frame. It reads no clock.

mod reports;
#[cfg(test)]
mod tests;
mod timer;

use steadyframe_core::{Instant, Offer, Span, Take, TimeSource, is_period};

use self::reports::Reports;
use self::timer::Timer;

/// Stands in for a period that nobody declares or measures: the commonest rate of monitors.
const ASSUMED_PERIOD: Span = Span::from_nanos(16_666_667);
/// With only an estimate, frames are offered this share of a period apart, so that a swapchain which throttles sets the
/// pace. Windows declares 59 Hz for 59.94, which is 1.6% slow; lower wastes frames where nothing throttles.
const ESTIMATE_PACE: f64 = 0.98;
/// Presented times whose period is further than this from the declared one are another monitor's, or a timer's. Higher,
/// and 144 Hz would pass for 165.
const OTHER_DISPLAY: f64 = 0.05;
/// How far a refresh counter's rate may be from the monitor's. Xwayland counts with a timer of 17 ms, which is 2% from
/// 60 Hz. Much lower, and the fit's own noise would fail a true counter.
const COUNTER_TOLERANCE: f64 = 0.005;
/// A display link that has been quiet for this long has stopped. Shorter, and one long frame would change the source.
const LINK_LIFE: Span = Span::from_secs(1);
/// A refresh further than this from its report is on another clock, or tells nothing of the present phase.
const STALE: Span = Span::from_secs(2);

#[derive(Debug, Default)]
pub struct Predictor {
    /// When the window's own frames were shown.
    presented: Reports,
    timer: Timer,
    /// The refreshes that the window system counts, whose times may be a timer's.
    counted: Reports,
    /// The whole refreshes that the compositor holds a frame for, beyond the counted one.
    held: u32,
    link: Option<(Schedule, Instant)>,
    monitor: Option<Span>,
    /// The window system's word on the period, which is more exact than the monitor's.
    declared: Option<Span>,
    app_says_variable: bool,
    system_says_variable: bool,
    last_predicted: Option<Instant>,
    /// With no schedule, no frame is offered before this.
    next_slot: Instant,
}

/// Known refreshes.
#[derive(Clone, Copy, Debug)]
struct Schedule {
    refresh: Instant,
    period: Span,
    /// A frame cannot reach a refresh that is nearer than this.
    lead: Span,
    source: TimeSource,
}

impl Schedule {
    fn first_reachable(&self, now: Instant) -> Instant {
        let earliest = now + self.lead;
        earliest + (self.period - (earliest - self.refresh).wrapped(self.period))
    }
}

impl Predictor {
    pub fn set_monitor(&mut self, period: Option<Span>) {
        self.monitor = period.filter(|period| is_period(*period));
        // A window system that declares the period with each frame has told of the move already.
        if self.declared.is_none() && !self.system_says_variable {
            self.forget();
        }
    }

    pub fn set_variable(&mut self, variable: bool) {
        if std::mem::replace(&mut self.app_says_variable, variable) != variable {
            (self.presented, self.timer) = Default::default();
        }
    }

    /// Drops all that the window system has said.
    pub fn forget(&mut self) {
        (self.presented, self.timer, self.counted) = Default::default();
        (self.declared, self.system_says_variable) = (None, false);
    }

    /// The window system's period; `None` says that there is no constant one.
    pub fn declare(&mut self, period: Option<Span>) {
        self.system_says_variable = period.is_none();
        // Spacings from before a change of rate would overrule the new one.
        if period.is_none_or(|period| is_period(period) && self.declared.replace(period) != Some(period)) {
            (self.presented, self.timer) = Default::default();
        }
    }

    pub fn presented(&mut self, at: Instant, count: Option<u64>) {
        let declared = self.declared();
        if let Some((spacing, declared)) = self.presented.push(at, count, declared).zip(declared) {
            self.timer.push(spacing, declared);
        }
    }

    pub fn refresh(&mut self, at: Instant, count: u64, held: u32, now: Instant) {
        let is_repeat = self.counted.last().is_some_and(|(_, last)| last == Some(count));
        if (now - at).abs() <= STALE && !is_repeat {
            self.counted.push(at, Some(count), self.monitor);
            self.held = held;
        }
    }

    pub fn forget_counter(&mut self) {
        self.counted = Reports::default();
    }

    pub fn target(&mut self, at: Instant, period: Span, heard: Instant) {
        if is_period(period) && (at - heard).abs() <= STALE {
            let lead = (at - heard - period).max(Span::ZERO);
            self.link = Some((Schedule { refresh: at, period, lead, source: TimeSource::Predicted }, heard));
        }
    }

    pub fn declared(&self) -> Option<Span> {
        self.link.map(|(link, _)| link.period).or(self.declared).or(self.monitor)
    }

    pub fn offer(&mut self, now: Instant) -> Offer {
        self.link.take_if(|(_, heard)| now - *heard > LINK_LIFE);
        let schedule = self.schedule();
        Offer {
            source: schedule.map_or(TimeSource::Estimated, |schedule| schedule.source),
            reported_period: schedule.map(|schedule| schedule.period),
            display_period: self.declared(),
            variable_refresh: self.is_variable(),
            ..Offer::at(schedule.map_or(now + self.rough_period(), |schedule| schedule.first_reachable(now)))
        }
    }

    pub fn take(&mut self, now: Instant) -> Take {
        let offer = self.offer(now);
        if let Some(Schedule { period, lead, .. }) = self.schedule() {
            // Each report moves the grid a little, so the same refresh is not the same instant.
            if self.last_predicted.is_some_and(|last| offer.predicted - last < period / 2) {
                return Take::NotBefore(offer.predicted - lead);
            }
        } else if now < self.next_slot {
            return Take::NotBefore(self.next_slot);
        }
        let period = self.rough_period();
        self.next_slot = if offer.variable_refresh {
            // The pacer gains its margin by running ahead of the display for a few frames.
            now + period / 2
        } else {
            // A late wake-up does not delay the frames after it, and a stall earns no burst.
            let on_time = now - self.next_slot < period / 2;
            (if on_time { self.next_slot.min(now) } else { now }) + period.mul_f64(ESTIMATE_PACE)
        };
        self.last_predicted = Some(offer.predicted);
        Take::Frame(offer)
    }

    fn schedule(&self) -> Option<Schedule> {
        if self.is_variable() {
            return None;
        }
        self.link.map(|(link, _)| link).or_else(|| self.by_presents()).or_else(|| self.by_counter())
    }

    fn by_presents(&self) -> Option<Schedule> {
        let (shown, _) = self.presented.last()?;
        let fitted = self.presented.grid().filter(|(_, period)| is_near(*period, self.declared()));
        let by_timer = self.timer.interval().map(|interval| (shown, interval));
        let (refresh, period) = by_timer.or(fitted).or(self.declared().map(|period| (shown, period)))?;
        Some(Schedule { refresh, period, lead: Span::ZERO, source: TimeSource::Feedback })
    }

    fn by_counter(&self) -> Option<Schedule> {
        let (refresh, period) = self.counted.grid()?;
        if self.monitor.is_some_and(|monitor| !can_count_refreshes_of(monitor, period)) {
            return None;
        }
        Some(Schedule { refresh, period, lead: period * self.held.into(), source: TimeSource::Feedback })
    }

    fn rough_period(&self) -> Span {
        self.declared().unwrap_or(ASSUMED_PERIOD)
    }

    fn is_variable(&self) -> bool {
        self.app_says_variable || self.system_says_variable
    }
}

/// Whether a fitted period can be that of the display which declares one.
fn is_near(period: Span, declared: Option<Span>) -> bool {
    declared.is_none_or(|declared| (period.ratio(declared) - 1.0).abs() <= OTHER_DISPLAY)
}

fn can_count_refreshes_of(monitor: Span, counted: Span) -> bool {
    let [declared_hz, counted_hz] = [monitor, counted].map(|period| 1.0 / period.as_secs_f64());
    // Windows cuts the fraction off a rate: it declares 59 Hz for 59.94.
    let cut_off = if (declared_hz - declared_hz.round()).abs() < 1e-3 { 1.0 } else { 0.0 };
    (declared_hz * (1.0 - COUNTER_TOLERANCE)..=declared_hz * (1.0 + COUNTER_TOLERANCE) + cut_off).contains(&counted_hz)
}
