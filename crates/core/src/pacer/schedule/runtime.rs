//! The schedule for a runtime that owns the wait, as OpenXR's do. The runtime says when a frame begins, and we still
//! choose when it is latched and presented, which refresh it is posed for, and when the next is asked for.

use super::adaptive::Room;
use super::grid::{Grid, guard};
use super::probe::PeriodProbe;
use super::wake_guard::WakeGuard;
use super::window::Window;
use super::{Context, FIRST_LANDING, Placement, Planned};
use crate::pacer::queue::Flight;
use crate::pacer::share::GpuShare;
use crate::runtime::{Wake, WakeModel};
use crate::{FrameRecord, Instant, LatchWait, Prefer, RuntimeMetrics, RuntimeTraits, Situation, Span};

/// A landing is given up when frames would fit with this many times the room that they need, for this long.
const ROOM_TO_LEAVE_LANDING: f64 = 1.2;
const LANDING_MEMORY: Span = Span::from_secs(1);
/// The frames that it takes to raise a runtime's average.
const RAISING_FRAMES: i64 = 15;

#[derive(Clone, Debug)]
pub struct RuntimeSchedule {
    traits: RuntimeTraits,
    wake: WakeModel,
    wake_guard: WakeGuard,
    /// For a fixed wake-up.
    grid: Grid,
    share: GpuShare,
    /// The refreshes to a frame that the runtime itself keeps the app to.
    throttle: u32,
    /// Some runtimes give a call that comes just after a fixed wake-up that wake-up's frame. Others hold it for the next,
    /// and have to be asked before the wake-up.
    holds_late_calls: bool,
    /// On an adaptive runtime, frames are posed a refresh late until then.
    lands_until: Instant,
}

impl RuntimeSchedule {
    pub fn new(traits: RuntimeTraits) -> Self {
        Self {
            traits,
            wake: WakeModel::new(traits),
            wake_guard: WakeGuard::default(),
            grid: Grid::default(),
            share: GpuShare::default(),
            throttle: 1,
            holds_late_calls: false,
            lands_until: Instant::ZERO,
        }
    }

    pub fn next_take(&self, context: &Context, last: &Planned) -> Instant {
        if !self.wake.is_adaptive() {
            // Until a wait has blocked, the wake-up's place in the refresh is not known.
            let window = self.fixed(context.period);
            return if self.wake.is_settled() {
                let early = if self.holds_late_calls { context.period / 2 } else { Span::ZERO };
                self.grid.next_take(context, last, window, Instant::ZERO) - early
            } else {
                context.now
            };
        }
        let period = context.period;
        let predicted = match context.settings.wait {
            LatchWait::Always => last.predicted + context.slot,
            _ => last.placement.posed + context.slot - period * self.steady_landing(context),
        };
        // The runtime gives the first refresh that an average frame can make. So ask between two wake-ups.
        let refreshes = (predicted - last.predicted).whole(period).max(self.throttle.into());
        if refreshes <= 1 {
            return context.now;
        }
        let wake_up = last.taken + period * refreshes;
        if self.throttle > 1 {
            return self.in_throttles_phase(context, last, wake_up, refreshes);
        }
        wake_up - period / 2
    }

    /// A runtime that throttles counts its longer interval from the refresh that it is composing when it is asked. Asked
    /// during the wrong one, it gives a step of three refreshes where it reports two.
    fn in_throttles_phase(&self, context: &Context, last: &Planned, wake_up: Instant, refreshes: i64) -> Instant {
        let (period, interval) = (context.period, context.period * self.throttle.into());
        let next_due = last.predicted + period * refreshes - self.wake.latency();
        let earliest = context.now.max(wake_up - interval + guard(period));
        let phase = (earliest - next_due).wrapped(interval);
        let at = if phase < guard(period) {
            earliest + (guard(period) - phase)
        } else if phase > period - guard(period) {
            earliest + (interval + guard(period) - phase)
        } else {
            earliest
        };
        if at < wake_up { at } else { earliest }
    }

    pub fn place(&mut self, context: &Context, frame: &Situation) -> Placement {
        let (period, predicted) = (context.period, frame.reading.predicted);
        self.watch_for_lost_refreshes(context, frame);
        if context.last.is_none() {
            self.wake.interrupted();
        }
        self.wake.woke(Wake { waited: Some(frame.now - context.asked), lead: predicted - frame.now, period });
        self.throttle = frame.reading.runtime_cadence;
        self.grid.set_lead(self.wake.latency() + period);
        let due = predicted - self.wake.latency();
        if context.settings.wait == LatchWait::Always {
            return Placement::at_once(predicted, due);
        }
        if !context.can_land {
            return self.place_without_landing(context, predicted, due);
        }
        if self.wake.is_adaptive() {
            return self.place_adaptive(context, predicted, due);
        }
        let window = self.fixed(period);
        if !self.wake.is_settled() {
            return PeriodProbe::place(context, predicted, window.latency);
        }
        if context.is_unmeasured && context.settings.wait == LatchWait::Auto {
            let first = Placement::at_once(predicted + period * FIRST_LANDING, due + period * FIRST_LANDING);
            return Placement { present_at: Some(window.hold(first.due)), ..first };
        }
        let posed = self.grid.refresh(context, predicted, window);
        self.grid.aim(context, posed, window, posed == predicted || self.traits.holds_early_frames)
    }

    /// For a program that poses for the runtime's own prediction, whatever the plan says.
    fn place_without_landing(&self, context: &Context, predicted: Instant, due: Instant) -> Placement {
        // Waiting moves only an adaptive wake-up. A fixed one gives the frame the same time whatever we do.
        if !self.wake.is_adaptive() || context.settings.wait != LatchWait::Auto {
            return Placement::at_once(predicted, due);
        }
        // Its pose ages during the wait, so it gets only the room that it needs.
        let mut lean = *context;
        for cost in [&mut lean.forecast.before_latch, &mut lean.forecast.after_latch] {
            cost.wanted = cost.needed;
        }
        self.room(&lean).aim(predicted, due)
    }

    fn place_adaptive(&mut self, context: &Context, predicted: Instant, due: Instant) -> Placement {
        let (period, room) = (context.period, self.room(context));
        let is_unsure = context.is_on_trial || !self.wake.is_settled();
        let scale = if self.steady_landing(context) > 0 { ROOM_TO_LEAVE_LANDING } else { 1.0 };
        let least_margin = context.least_margin().min(room.margin / 2);
        let reachable = (context.soonest_ready() + least_margin - due).whole_above(period);
        // To start a landing costs an uneven step and to end one costs none, so one that has started is kept.
        let needs_landing = reachable > 0 || room.lack(scale) > Span::ZERO;
        if needs_landing && context.settings.prefer == Prefer::Smoothness {
            self.lands_until = context.now + LANDING_MEMORY;
        } else if is_unsure {
            self.lands_until = self.lands_until.max(context.now + context.slot * 2);
        }
        let in_step = context.last.map_or(0, |last| (last.placement.posed + context.slot - predicted).whole(period));
        let landing = if self.traits.holds_early_frames {
            let first = if context.is_unmeasured { FIRST_LANDING } else { 0 };
            reachable.max(in_step).max(self.steady_landing(context)).max(first)
        } else {
            // Until the deadline is known, only the runtime's own prediction is sure not to be too late a pose.
            let known_need = if self.wake.is_settled() { reachable } else { 0 };
            known_need.max(in_step)
        };
        let (posed, due) = (predicted + period * landing, due + period * landing);
        match landing {
            _ if context.settings.wait == LatchWait::Never => Placement::at_once(posed, due),
            0 => room.aim(posed, due),
            _ if self.traits.holds_early_frames => {
                // Before the landing ends, the runtime's average has to rise to where frames can do without it.
                let is_ending = self.lands_until - context.now < context.slot * RAISING_FRAMES;
                // The end of a landed frame can block, so its wait stops sooner.
                let room = Room { longest_wait: room.longest_wait - guard(period), ..room };
                let latch_at = if is_ending { room.aim(posed, due).latch_at } else { None };
                Placement { latch_at, margin: room.margin + period, ..Placement::at_once(posed, due) }
            }
            _ => {
                let window_opens = due - Window::with_unknown_slack(Span::ZERO, period).length;
                Placement { present_at: Some(window_opens), ..Placement::at_once(posed, due) }
            }
        }
    }

    pub fn gpu_time_limit(&self, context: &Context) -> Option<Span> {
        match self.wake.is_adaptive() {
            _ if self.traits.holds_early_frames || context.settings.wait != LatchWait::Auto => None,
            true => Some(self.room(context).gpu_time_limit()),
            false => self.grid.gpu_time_limit(context, self.fixed(context.period)),
        }
    }

    pub fn gpu_share(&self, period: Span) -> f64 {
        self.share.get(period)
    }

    pub fn finished(&mut self, record: &FrameRecord, flight: &Flight) {
        let Some(ready) = self.traits.finished_at(record) else { return };
        self.wake.frame_took(ready - record.taken);
        if ready > flight.due {
            self.share.expect_drops(record.taken);
        }
    }

    pub fn blocks_end(&self, record: &FrameRecord) -> bool {
        self.traits.blocks_end(record)
    }

    pub fn metrics(&mut self, now: Instant, metrics: RuntimeMetrics) {
        self.share.read(now, metrics);
    }

    /// Learns from skips. One after a wait widens the wake guard, and one while the costs fit lowers our share of the GPU.
    fn watch_for_lost_refreshes(&mut self, context: &Context, frame: &Situation) {
        let Some(last) = context.last else { return };
        let spacing = (frame.reading.predicted - last.predicted).whole(context.period);
        let meant = (last.placement.posed + context.slot - last.predicted).whole(context.period);
        let is_lost = spacing > meant;
        if context.cadence() > 1 && !self.wake.is_adaptive() {
            let was_held = is_lost && frame.now - context.asked > context.period / 2;
            self.holds_late_calls = was_held || (self.holds_late_calls && spacing >= context.cadence());
        }
        if self.throttle == 1 && frame.reading.runtime_cadence == 1 {
            self.wake_guard.review(context, &last, spacing);
        }
        if spacing > context.cadence() || context.cadence() > 1 {
            self.share.expect_drops(context.now);
        }
        self.share.review(context.now, is_lost && !context.is_cautious, context.forecast.gpu.ratio(context.slot));
    }

    /// An adaptive runtime would undo a landing by waking the app later, so it takes a runtime that holds early frames.
    fn steady_landing(&self, context: &Context) -> i64 {
        i64::from(
            self.traits.holds_early_frames
                && context.settings.wait == LatchWait::Auto
                && context.now < self.lands_until,
        )
    }

    fn room<'a>(&self, context: &'a Context) -> Room<'a> {
        let (period, forecast) = (context.period, context.forecast);
        let wake_guard = self.wake_guard.get(period, self.traits.holds_early_frames) + forecast.handover;
        let mut longest_wait = context.slot - wake_guard;
        if context.cadence() > 1 && self.traits.holds_early_frames {
            // A wait of over a period makes the runtime throttle. Its phase can then be kept only if the whole frame
            // and the margin fit the slot.
            let in_phase = context.slot - self.wake.margin() - guard(period) * 2 - forecast.after_latch.expected;
            longest_wait = longest_wait.min(in_phase.max(period - wake_guard));
        }
        let margin = self.wake.margin().mul_f64(self.share.trust_in_margin());
        Room { context, margin, longest_wait }
    }

    fn fixed(&self, period: Span) -> Window {
        Window::with_unknown_slack(self.wake.latency(), period)
    }
}
