//! The schedule for a display with variable refresh, which shows a frame when it is ready.
//!
//! At its highest rate such a display paces frames itself, one period after another, so a frame only has to be early.
//! Below that rate a frame would be shown whenever the GPU happened to end, so its present is held until its posed time.

use super::{Context, MOST_ROOM, Placement, Planned};
use crate::pacer::backoff::Backoff;
use crate::{FrameRecord, HOP, Instant, LatchWait, Situation, Span};

/// The utilisations at which frames stop keeping up with the highest rate, and at which they return to it.
const LEAVES_HIGHEST_RATE: f64 = 1.02;
const REGAINS_HIGHEST_RATE: f64 = 0.95;
/// The posed times close on the display's own by this much a frame, which is too little to be seen as a hop.
const SLEW: Span = Span::from_micros(700);
/// A return to the highest rate that lasts this long has held. A GPU's cost can differ between the two rates.
const STABLE_RETURN: Span = Span::from_secs(1);
const RETRY: Backoff = Backoff::new(Span::from_millis(500), Span::from_secs(60));

#[derive(Clone, Debug)]
pub struct VariableSchedule {
    is_below_highest_rate: bool,
    rate_changed_at: Instant,
    retry: Backoff,
    /// From a ready frame to the display: the least that has been seen.
    latency: Option<Span>,
    /// The newest frame whose shown time is known or has been worked out, and that time.
    queue_head: Option<(u64, Instant)>,
}

impl Default for VariableSchedule {
    fn default() -> Self {
        Self {
            is_below_highest_rate: false,
            rate_changed_at: Instant::from_nanos(i64::MIN),
            retry: RETRY,
            latency: None,
            queue_head: None,
        }
    }
}

impl VariableSchedule {
    pub fn next_take(&self, context: &Context, last: &Planned) -> Instant {
        let whole = context.forecast.whole();
        let room = whole.wanted.max(context.wanted_margin()).min(context.period * MOST_ROOM);
        last.placement.due + self.interval(context) - room - whole.expected
    }

    pub fn place(&mut self, context: &Context, frame: &Situation) -> Placement {
        let forecast = context.forecast;
        self.choose_rate(context);
        self.queue_head.take_if(|_| context.last.is_none());

        let (latency, waits) = (self.latency.unwrap_or_default(), context.settings.wait != LatchWait::Never);
        let soonest = context.soonest_ready() + latency;
        let in_step = context.last.map(|last| last.placement.posed + self.interval(context));
        let (posed, margin, holds) = match in_step.filter(|_| !self.is_below_highest_rate) {
            Some(in_step)
                if soonest <= self.behind_queue(frame.frame, context.period).unwrap_or(in_step).max(in_step) =>
            {
                let error = self.behind_queue(frame.frame, context.period).map_or(Span::ZERO, |shown| shown - in_step);
                (in_step + error.clamp(-SLEW, SLEW), context.wanted_margin(), false)
            }
            // A held frame would keep the next one from following it at the highest rate.
            Some(_) => (soonest, Span::ZERO, false),
            None if is_quiet(context) || !waits => (soonest.max(in_step.unwrap_or(soonest)), Span::ZERO, false),
            None => {
                let room = if forecast.is_measured { forecast.whole().wanted } else { context.period * MOST_ROOM };
                ((soonest + room).max(in_step.unwrap_or(soonest)), forecast.after_latch.wanted, true)
            }
        };
        let due = posed - latency;
        Placement {
            latch_at: (waits && forecast.is_measured).then_some(due - margin - forecast.after_latch.expected),
            present_at: holds.then_some(due - forecast.handover),
            margin,
            ..Placement::at_once(posed, due)
        }
    }

    pub fn finished(&mut self, record: &FrameRecord, period: Span) {
        let Some(ready) = record.ready() else { return };
        let queued = self.behind_queue(record.frame, period).unwrap_or(ready);
        self.queue_head = Some((record.frame, queued.max(ready + self.latency.unwrap_or_default())));
    }

    pub fn shown(&mut self, record: &FrameRecord, period: Span) {
        let Some((shown, ready)) = record.shown.zip(record.ready()) else { return };
        let took = (shown - ready).max(Span::ZERO);
        self.latency = Some(self.latency.map_or(took, |known| known.min(took)));
        if let Some((head, estimate)) = &mut self.queue_head {
            *estimate = (*estimate).max(shown + period * head.saturating_sub(record.frame).cast_signed());
        }
    }

    fn choose_rate(&mut self, context: &Context) {
        let Context { now, forecast, .. } = *context;
        let utilisation = forecast.gpu.max(forecast.before_latch.usual + forecast.handover).ratio(context.period);
        let is_capped = context.slot > context.period;
        if self.is_below_highest_rate {
            if utilisation > REGAINS_HIGHEST_RATE || is_capped || !self.retry.is_over(self.rate_changed_at, now) {
                return;
            }
        } else if utilisation <= LEAVES_HIGHEST_RATE && !is_capped {
            return;
        } else if now - self.rate_changed_at < STABLE_RETURN {
            self.retry.fail();
        } else {
            self.retry.reset();
        }
        (self.is_below_highest_rate, self.rate_changed_at) = (!self.is_below_highest_rate, now);
    }

    /// When `frame` is shown if it is ready in time, and so follows those ahead of it at the highest rate.
    fn behind_queue(&self, frame: u64, period: Span) -> Option<Instant> {
        self.queue_head.map(|(head, shown)| shown + period * frame.saturating_sub(head).cast_signed())
    }

    /// The least time between two frames.
    fn interval(&self, context: &Context) -> Span {
        let forecast = context.forecast;
        let (cpu, gpu) = (forecast.before_latch, forecast.after_latch);
        let busiest = (cpu.usual + forecast.handover + cpu.needed).max(gpu.usual + gpu.deviation);
        if self.is_below_highest_rate { context.slot.max(busiest) } else { context.slot }
    }
}

/// Whether the GPU's noise is too small to make a hop, which takes a fast frame next to a slow one. Holding the present keeps the thread from the next frame, so
/// such a load is left to overlap its CPU and GPU work.
fn is_quiet(context: &Context) -> bool {
    let gpu = context.forecast.after_latch;
    context.forecast.is_measured && gpu.needed + gpu.shortfall < HOP + HOP / 4
}
