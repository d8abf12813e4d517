//! The schedule for a window with a FIFO swapchain. It declares no deadline, so that is learnt from shown times.

use super::grid::Grid;
use super::probe::PeriodProbe;
use super::window::Window;
use super::{Context, FIRST_LANDING, Placement, Planned};
use crate::pacer::queue::Flight;
use crate::{FrameRecord, Instant, LatchWait, ShownTimes, Situation, Span};

/// Late frames in a row that overturn what was learnt. With fewer, each hiccup of the compositor would add latency.
const CONTRADICTIONS: u32 = 3;

#[derive(Clone, Debug)]
pub struct FeedbackSchedule {
    grid: Grid,
    probe: PeriodProbe,
    has_shown_times: bool,
    latency: Option<LatencyBounds>,
    /// The newest frame whose refresh is known or has been worked out, and that refresh.
    queue_head: Option<(u64, Instant)>,
    last_shown: Option<Instant>,
    /// A queued frame was shown early, so the next one cannot trust the queue to hold it.
    queue_runs_early: bool,
    /// The last frame that was aimed at its window, and so started a new queue.
    queue_starts_at: u64,
}

/// How long before a refresh the compositor needs a frame.
#[derive(Clone, Copy, Debug)]
struct LatencyBounds {
    /// The most that has been seen to fail.
    too_little: Span,
    /// The least that has been seen to work.
    enough: Span,
    contradictions: u32,
}

impl LatencyBounds {
    /// Learns from a frame that was shown `took` after it was ready. `missed_by` is how long before the refresh before
    /// it was ready, unless that refresh was taken by another frame.
    fn learn(&mut self, took: Span, missed_by: Option<Span>) {
        self.enough = self.enough.min(took);
        self.too_little = if self.too_little < self.enough { self.too_little } else { Span::ZERO };
        match missed_by {
            Some(failed) if failed >= self.enough => {
                self.contradictions += 1;
                if self.contradictions >= CONTRADICTIONS {
                    *self = Self { too_little: failed, enough: took, contradictions: 0 };
                }
            }
            Some(failed) => (self.too_little, self.contradictions) = (self.too_little.max(failed), 0),
            None => {}
        }
    }
}

impl FeedbackSchedule {
    pub fn new(shown: ShownTimes) -> Self {
        Self {
            grid: Grid::default(),
            probe: PeriodProbe::default(),
            has_shown_times: shown == ShownTimes::Reported,
            latency: None,
            queue_head: None,
            last_shown: None,
            queue_runs_early: false,
            queue_starts_at: 0,
        }
    }

    pub fn is_probing(&self) -> bool {
        self.probe.is_active()
    }

    pub fn next_take(&self, context: &Context, last: &Planned) -> Instant {
        if self.probe.is_active() {
            return context.now;
        }
        let behind_queue = self.behind_queue(last.frame + 1, context.period);
        self.grid.next_take(context, last, self.window(context.period), behind_queue)
    }

    pub fn place(&mut self, context: &Context, frame: &Situation) -> Placement {
        self.probe.watch(context, frame, &mut self.grid);
        self.queue_head.take_if(|_| context.last.is_none());
        let (period, predicted, window) = (context.period, frame.reading.predicted, self.window(context.period));
        if self.probe.is_active() {
            return PeriodProbe::place(context, predicted, window.latency);
        }
        let is_first = self.has_shown_times && context.last.is_none() && self.latency.is_none();
        if is_first && context.settings.wait == LatchWait::Auto {
            let posed = predicted + period * FIRST_LANDING;
            let due = posed - window.latency;
            return Placement { present_at: Some(due), ..Placement::at_once(posed, due) };
        }
        let reachable = self.grid.refresh(context, predicted, window);
        let posed = reachable + period * (self.behind_queue(frame.frame, period) - reachable).whole(period).max(0);
        let follows = context.last.is_some_and(|last| (posed - last.placement.posed).whole(period) == 1);
        let is_queued = follows && !std::mem::take(&mut self.queue_runs_early);
        if !is_queued {
            self.queue_starts_at = frame.frame;
        }
        let mut placement = self.grid.aim(context, posed, window, posed == predicted || is_queued);
        if !self.has_shown_times && posed == predicted {
            // With no idea of the deadline, the soonest submit is the safest.
            placement.latch_at = None;
        }
        if context.settings.wait == LatchWait::Always {
            let latch_at = placement.latch_at.map(|latch_at| latch_at - (posed - predicted));
            placement = Placement { latch_at, ..Placement::at_once(predicted, predicted - window.latency) };
        }
        placement
    }

    pub fn gpu_time_limit(&self, context: &Context) -> Option<Span> {
        self.latency.and_then(|_| self.grid.gpu_time_limit(context, self.window(context.period)))
    }

    /// A late frame pushes back all behind it. Its GPU time tells of that refreshes before its shown time does.
    pub fn finished(&mut self, record: &FrameRecord, flight: &Flight, period: Span) {
        let surely_due = flight.due + (period - self.window(period).length);
        let late_by = record.ready().map_or(0, |ready| (ready - surely_due).whole_above(period));
        if late_by > 0 {
            let shown = flight.predicted + record.landing + period * late_by;
            self.queue_head = Some((record.frame, shown.max(self.behind_queue(record.frame, period))));
        }
    }

    pub fn shown(&mut self, record: &FrameRecord, period: Span) {
        let Some((shown, ready)) = record.shown.zip(record.ready()) else { return };
        // A present that blocks returns after the compositor has the frame.
        let took = (shown - ready).max(Span::ZERO);
        let before = self.last_shown.replace(shown);
        let was_free = before.is_none_or(|before| (shown - before).whole(period) > 1);
        let first = LatencyBounds { too_little: Span::ZERO, enough: took, contradictions: 0 };
        self.latency.get_or_insert(first).learn(took, was_free.then_some(took - period));

        if shown > self.behind_queue(record.frame, period) {
            self.queue_head = Some((record.frame, shown));
        }
        let posed = record.input.predicted.map_or(record.tick.posed, |predicted| predicted + record.landing);
        self.queue_runs_early |= record.frame >= self.queue_starts_at && (posed - shown).whole(period) > 0;
    }

    /// The first refresh that the frames ahead of `frame` leave free.
    fn behind_queue(&self, frame: u64, period: Span) -> Instant {
        self.queue_head.map_or(Instant::ZERO, |(head, shown)| shown + period * frame.saturating_sub(head).cast_signed())
    }

    fn window(&self, period: Span) -> Window {
        // Desktop compositors start their own frame up to half a period before the refresh.
        let unknown = if self.has_shown_times { period / 2 } else { Span::ZERO };
        let (too_little, enough) = self.latency.map_or((Span::ZERO, unknown), |known| (known.too_little, known.enough));
        Window { latency: enough, length: (period - (enough - too_little)).max(Span::ZERO), queues: true }
    }
}
