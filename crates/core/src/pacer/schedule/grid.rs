//! Places frames on a fixed refresh grid, for hosts that offer one frame in each refresh.
//!
//! A frame that needs more time than its prediction leaves is posed for a later refresh: its landing.

use std::ops::RangeInclusive;

use super::window::Window;
use super::{Context, MOST_ROOM, Placement, Planned};
use crate::pacer::backoff::Backoff;
use crate::{Instant, LatchWait, Pacing, Span};

/// A smaller landing is taken only when it leaves this share of a period to spare, since going back up costs an
/// uneven step.
const LANDING_HYSTERESIS: f64 = 0.2;
/// A paced take comes this share of a period into its refresh, so that jitter does not put it in the one before.
const TAKE_GUARD: f64 = 0.08;
/// A landing that is lost again within this time did not hold, and is tried ever more rarely.
const STABLE_LANDING: Span = Span::from_millis(100);
const RETRY: Backoff = Backoff::new(STABLE_LANDING, Span::from_secs(60));
/// A queue's margin costs only latency, and a late frame there makes all behind it late, so it is this much wider.
const QUEUE_PADDING: f64 = 1.2;

#[derive(Clone, Debug, Default)]
pub struct Grid {
    /// From the earliest take that gets a prediction to that prediction.
    lead: Option<Span>,
    last_raise: Option<Raise>,
}

/// A refresh was left out to get a larger landing.
#[derive(Clone, Copy, Debug)]
struct Raise {
    at: Instant,
    landing: i64,
    retry: Backoff,
    has_failed: bool,
}

impl Grid {
    pub fn lead(&self) -> Span {
        self.lead.unwrap_or_default()
    }

    pub fn set_lead(&mut self, lead: Span) {
        self.lead = Some(lead);
    }

    /// Learns from a frame that was taken `ahead` of its prediction. A take can come up to a period late.
    pub fn note_take(&mut self, ahead: Span, period: Span, is_same_rate: bool) {
        self.lead = Some(self.lead.filter(|_| is_same_rate).map_or(ahead, |lead| lead.clamp(ahead, ahead + period)));
    }

    /// The start of the refresh in which a take leaves the next frame the room that it needs.
    pub fn next_take(&self, context: &Context, last: &Planned, window: Window, not_before: Instant) -> Instant {
        let period = context.period;
        let mut predicted = last.predicted + context.slot;
        if context.settings.wait != LatchWait::Always {
            let in_step = not_before.max(last.placement.posed + context.slot);
            let shown = context.gpu_free + context.forecast.gpu + self.least_margin(context, window) + window.latency;
            let posed = in_step + period * (shown - in_step).whole_above(period);
            let (landings, last_landing) = (self.landings(context, window), last.placement.posed - last.predicted);
            predicted = posed - period * last_landing.whole(period).clamp(*landings.start(), *landings.end());
        }
        // The very next refresh is left to the host, which alone can show that it has become shorter.
        if (predicted - last.predicted).whole(period) <= 1 {
            return context.now;
        }
        predicted - self.lead() + guard(period)
    }

    /// The refresh to pose for: in step with the last frame, unless this one cannot make that or frames need more room.
    pub fn refresh(&mut self, context: &Context, predicted: Instant, window: Window) -> Instant {
        let period = context.period;
        let shown = context.soonest_ready() + self.least_margin(context, window) + window.latency;
        let mut landing = (shown - predicted).whole_above(period);
        if context.settings.wait == LatchWait::Auto {
            let in_step = context.last.map(|last| (last.placement.posed + context.slot - predicted).whole(period));
            landing = landing.max(in_step.unwrap_or(0));
            let needed = *self.landings(context, window).start();
            if needed > landing && self.may_raise(needed, context.now) {
                landing = needed;
            }
        }
        predicted + period * landing
    }

    /// The waits for a frame that is posed for `posed`. `is_held` says that it cannot be shown sooner.
    pub fn aim(&self, context: &Context, posed: Instant, window: Window, is_held: bool) -> Placement {
        let (period, after_latch) = (context.period, context.after_latch());
        let due = posed - window.latency;
        // A wait would keep an overloaded GPU from the full rate that the user asked for.
        let is_pressed = context.settings.pacing == Pacing::Full && context.forecast.gpu > context.slot;
        if context.settings.wait == LatchWait::Never || is_pressed {
            return Placement::at_once(posed, due);
        }
        // The thread has to be free for the next take: within its refresh, and in time for its work.
        let next_refresh_ends = posed + context.slot - self.lead() + period - guard(period) * 2;
        let next_room = context.forecast.whole().expected + self.steady_margin(context, window);
        let hold_limit = next_refresh_ends.min(due + context.slot - next_room) - context.forecast.handover;
        let (mut margin, mut present_at) = (context.wanted_margin(), None);
        if window.is_queued(context) {
            margin = margin.max(after_latch.wanted.mul_f64(QUEUE_PADDING));
        }
        if !is_held && margin + after_latch.shortfall > window.length {
            present_at = Some(window.hold(due).min(hold_limit));
            if hold_limit < due - window.length {
                margin = margin.min(window.margin(context));
            }
        }
        let latch_at = (due - margin - after_latch.expected).min(next_refresh_ends);
        Placement { posed, due, latch_at: context.forecast.is_measured.then_some(latch_at), present_at, margin }
    }

    /// Where the GPU's noise is wider than the window, a frame has to fit its prediction or leave time for a hold.
    pub fn gpu_time_limit(&self, context: &Context, window: Window) -> Option<Span> {
        if window.is_queued(context) || context.settings.wait != LatchWait::Auto {
            return None;
        }
        let (forecast, whole) = (context.forecast, context.forecast.whole());
        let room = self.room(context, window).max(self.room_when_held(context, window));
        let fits_room = room - whole.needed - (whole.expected - forecast.gpu);
        let noise = forecast.after_latch.needed + forecast.after_latch.shortfall;
        Some(fits_room.max(forecast.gpu.mul_f64(window.length.ratio(noise))))
    }

    /// From a take to the deadline of its own prediction.
    fn room(&self, context: &Context, window: Window) -> Span {
        self.lead() - window.latency - if context.cadence() > 1 { guard(context.period) } else { Span::ZERO }
    }

    /// From a take that follows a held present to its own deadline. Zero where that gains little over no landing, which
    /// is right for any slack.
    fn room_when_held(&self, context: &Context, window: Window) -> Span {
        let room = context.slot + window.length - guard(context.period) / 2;
        if room - self.room(context, window) > window.length / 2 { room } else { Span::ZERO }
    }

    /// The landings to keep for usual frames. There are two where either would do, which is the hysteresis.
    fn landings(&self, context: &Context, window: Window) -> RangeInclusive<i64> {
        let (whole, margin) = (context.forecast.whole(), self.steady_margin(context, window));
        let mut hysteresis = context.period.mul_f64(LANDING_HYSTERESIS);
        let mut lack = whole.usual + margin - self.room(context, window);
        if self.is_gamble(context, window) {
            // A landing cannot give frames all that they need and may make them early, so lean to the smaller one.
            hysteresis = hysteresis.min(margin);
            lack -= hysteresis;
        }
        lack.whole_above(context.period)..=(lack + hysteresis).whole_above(context.period)
    }

    /// The room that is worth a landing. There is no use in more than a landed frame could keep.
    fn steady_margin(&self, context: &Context, window: Window) -> Span {
        let whole = context.forecast.whole();
        match context.settings.wait {
            LatchWait::Never => Span::ZERO,
            _ if window.is_queued(context) => {
                whole.needed.max(context.after_latch().wanted).mul_f64(QUEUE_PADDING).min(context.period * MOST_ROOM)
            }
            // A slow update is absorbed before the latch, as far as the thread's slot goes.
            _ if window.fits_noise(context) => {
                let before_latch = (context.slot - context.forecast.before_latch.usual).max(Span::ZERO);
                whole.needed.min(before_latch + window.margin(context))
            }
            _ => whole.needed.min(window.margin(context).max(self.room_when_held(context, window) - whole.usual)),
        }
    }

    /// Where a landing is a gamble, a frame takes one only if it is expected to be late.
    fn least_margin(&self, context: &Context, window: Window) -> Span {
        if self.is_gamble(context, window) {
            Span::ZERO
        } else {
            context.least_margin().min(self.steady_margin(context, window))
        }
    }

    /// Whether landed frames are too noisy for their window, and the thread has no time to hold them.
    fn is_gamble(&self, context: &Context, window: Window) -> bool {
        let is_safe =
            window.is_queued(context) || window.fits_noise(context) || context.settings.wait != LatchWait::Auto;
        !is_safe && self.steady_margin(context, window) < context.forecast.whole().needed
    }

    /// A swapchain that is too shallow for a landing takes it away again, and each try costs a refresh.
    fn may_raise(&mut self, landing: i64, now: Instant) -> bool {
        let mut retry = RETRY;
        if let Some(raise) = self.last_raise.as_mut().filter(|raise| raise.landing == landing) {
            if now - raise.at < STABLE_LANDING && !std::mem::replace(&mut raise.has_failed, true) {
                raise.retry.fail();
            }
            if raise.has_failed {
                if !raise.retry.is_over(raise.at, now) {
                    return false;
                }
                retry = raise.retry;
            }
        }
        self.last_raise = Some(Raise { at: now, landing, retry, has_failed: false });
        true
    }
}

pub fn guard(period: Span) -> Span {
    period.mul_f64(TAKE_GUARD)
}
