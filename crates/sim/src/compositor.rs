//! The rules for predicting and showing frames. They read no clock, so they also run in real time over a real GPU.

use std::collections::VecDeque;

use rand::RngExt;
use rand_pcg::Pcg64Mcg;
use steadyframe_core::{Instant, Offer, Shown, Span, Take, TimeSource};

use crate::device::{Stream, generator};
use crate::refresh::{Refresh, Refreshes};
use crate::timeline::Timeline;
use crate::{Display, Runtime, Scenario};

/// Vision Pro's figures: the refreshes from a take to its prediction, the deadline before that, and the advised input
/// time in periods before it.
const LEAD: u32 = 3;
pub const DEADLINE: Span = Span::from_millis(15);
const INPUT_TIME: f64 = 2.26;
/// A take blocks while so many frames are unfinished.
const SLOTS: usize = 3;
/// Monado takes a display time that is this near to a refresh for that refresh.
const DISPLAY_TIME_TOLERANCE: Span = Span::from_micros(500);
/// The refreshes by which a desktop's shown times lag.
const FEEDBACK_LAG: i64 = 2;

#[derive(Clone, Copy, Debug)]
struct Submitted {
    frame: u64,
    /// It is not shown before this.
    earliest: Refresh,
    presented: Option<Instant>,
    gpu_end: Option<Instant>,
    /// Known once it has been presented and the GPU has ended it.
    shown: Option<Instant>,
}

/// A compositor whose refreshes fall on a grid from time zero.
#[derive(Clone, Debug)]
pub struct Compositor {
    display: Display,
    refreshes: Refreshes,
    runtime: Option<Runtime>,
    slack: Span,
    desktop_latency: Span,
    jitter: Span,
    jitter_noise: Pcg64Mcg,
    predicted: Option<Refresh>,
    submitted: VecDeque<Submitted>,
    last_shown: Option<Instant>,
}

impl Compositor {
    /// The compositor of `scenario`. Its load and its removals are not used.
    pub fn new(scenario: &Scenario) -> Self {
        Self {
            display: scenario.display,
            refreshes: Refreshes::new(Timeline::new(scenario.hz, &scenario.changes, |change| change.hz)),
            runtime: scenario.openxr_runtime(),
            slack: Span::from_millis_f64(scenario.slack_ms),
            desktop_latency: Span::from_millis_f64(scenario.latency_ms),
            jitter: Span::from_millis_f64(scenario.jitter_ms),
            jitter_noise: generator(scenario.seed, Stream::Jitter),
            predicted: None,
            submitted: VecDeque::new(),
            last_shown: None,
        }
    }

    /// One refresh, as of the last take.
    pub fn period(&self) -> Span {
        self.refreshes.period()
    }

    /// From a ready frame to the first refresh that can show it.
    pub(crate) fn latency(&self) -> Span {
        match self.runtime {
            Some(runtime) => runtime.latency(self.period(), self.slack),
            None if self.is_desktop() => self.desktop_latency,
            None => DEADLINE - self.slack,
        }
    }

    /// Takes a frame at `now`, or says when to ask again.
    pub fn take(&mut self, now: Instant) -> Take {
        let latest = self.refreshes.latest(now);
        let predicted = self.refreshes.after(latest, if self.is_desktop() { 1 } else { LEAD });
        if self.display != Display::DesktopVrr && self.predicted.is_some_and(|last| predicted <= last) {
            return Take::NotBefore(self.refreshes.after(latest, 1).instant());
        }
        // A desktop's buffer is busy until it is on the display.
        let busy = |frame: &&Submitted| frame.shown.is_none_or(|shown| self.is_desktop() && shown > now);
        if self.submitted.iter().filter(busy).count() >= SLOTS {
            return Take::Busy(now + self.period() / 64);
        }
        Take::Frame(self.offer(predicted, now))
    }

    pub(crate) fn last_predicted(&self) -> Instant {
        self.predicted.unwrap_or_default().instant()
    }

    /// The first refresh after the last prediction that is not before `earliest`.
    pub(crate) fn first_free(&mut self, now: Instant, earliest: Instant) -> Refresh {
        let latest = self.refreshes.latest(now);
        let next = self.predicted.map(|last| self.refreshes.after(last, 1)).filter(|next| *next > latest);
        self.refreshes.first_from(next.unwrap_or(latest), earliest)
    }

    /// Steps `cadence` refreshes at a time, from the last one whose deadline has passed, to the first after `bound`.
    pub(crate) fn step_from_composed(&mut self, now: Instant, cadence: u32, bound: Instant) -> Refresh {
        let mut refresh = self.refreshes.latest(now);
        while self.refreshes.after(refresh, 1).instant() <= now + self.latency() {
            refresh = self.refreshes.after(refresh, 1);
        }
        while refresh.instant() <= bound {
            refresh = self.refreshes.after(refresh, cadence);
        }
        refresh
    }

    /// The first instant from `now` on at which the compositor takes a frame.
    pub(crate) fn next_pick_up(&mut self, now: Instant) -> Instant {
        let latest = self.refreshes.latest(now);
        self.refreshes.first_from(latest, now + self.latency()).instant() - self.latency()
    }

    /// The frame that was taken last has been handed to the GPU.
    pub fn submitted(&mut self, frame: u64) {
        let earliest = self.predicted.unwrap_or_default();
        self.submitted.push_back(Submitted { frame, earliest, presented: None, gpu_end: None, shown: None });
    }

    /// The frame that was submitted last is presented at `now`, to be shown at `display_time`. Gives when the compositor
    /// takes it, if the GPU is in time.
    pub fn presented(&mut self, now: Instant, display_time: Instant) -> Instant {
        let latency = self.latency();
        let Some(frame) = self.submitted.back_mut() else { return now };
        frame.presented = Some(now);
        if self.runtime.is_some_and(Runtime::holds_for_display_time) {
            // A time that the app took from a noisy prediction means the refresh that is nearest to it.
            let tolerance = self.jitter.max(DISPLAY_TIME_TOLERANCE);
            frame.earliest = self.refreshes.first_from(frame.earliest, display_time - tolerance);
        }
        let picked_up = frame.earliest.instant() - latency;
        self.place_ready_frames();
        picked_up
    }

    /// The GPU ended `frame` at `end`. It works in order, so earlier frames have ended by then too.
    pub fn finished(&mut self, frame: u64, end: Instant) {
        for submitted in self.submitted.iter_mut().filter(|entry| entry.frame <= frame) {
            submitted.gpu_end.get_or_insert(end);
        }
        self.place_ready_frames();
    }

    fn place_ready_frames(&mut self) {
        let (latency, period) = (self.latency(), self.period());
        for submitted in self.submitted.iter_mut().filter(|entry| entry.shown.is_none()) {
            let Some((presented, gpu_end)) = submitted.presented.zip(submitted.gpu_end) else { break };
            let ready = presented.max(gpu_end) + latency;
            let on_grid = |from| self.refreshes.first_from(submitted.earliest, from).instant();
            submitted.shown = Some(match (self.display, self.last_shown) {
                (Display::Desktop, Some(last)) => on_grid(ready.max(last + Span::from_nanos(1))),
                (Display::DesktopVrr, last) => last.map_or(ready, |last| ready.max(last + period)),
                _ => on_grid(ready),
            });
            self.last_shown = submitted.shown;
        }
    }

    /// The oldest frame whose fate is settled at `now`. If a newer one is ready for the same refresh, it is never shown.
    pub fn next_shown(&mut self, now: Instant) -> Option<Shown> {
        let Submitted { frame, shown, .. } = *self.submitted.front()?;
        let lag = if self.is_desktop() { self.period() * FEEDBACK_LAG } else { Span::ZERO };
        let shown = shown.filter(|shown| *shown + lag <= now)?;
        let overtaken = match self.submitted.get(1) {
            // A real GPU's report may come late.
            Some(newer) if !self.is_desktop() && newer.earliest.instant() <= shown => newer.shown? <= shown,
            _ => false,
        };
        self.submitted.pop_front();
        Some(Shown { frame, at: (!overtaken).then_some(shown) })
    }

    fn is_desktop(&self) -> bool {
        matches!(self.display, Display::Desktop | Display::DesktopVrr)
    }

    pub(crate) fn offer(&mut self, refresh: Refresh, now: Instant) -> Offer {
        self.predicted = Some(refresh);
        let period = self.period();
        let predicted = refresh.instant() + self.jitter.mul_f64(self.jitter_noise.random_range(-1.0..=1.0));
        let declared = Offer { display_period: Some(period), ..Offer::at(predicted) };
        match self.display {
            Display::Visionos => Offer {
                deadline: Some(predicted - DEADLINE),
                input_time: Some(predicted - period.mul_f64(INPUT_TIME)),
                ..Offer::at(predicted)
            },
            Display::Openxr => declared,
            Display::Desktop => Offer { source: TimeSource::Feedback, ..declared },
            Display::DesktopVrr => {
                Offer { predicted: now + period, source: TimeSource::Estimated, variable_refresh: true, ..declared }
            }
        }
    }
}
