//! The schedule for a host that declares each frame's deadline and gives no shown times, as visionOS does.

use std::ops::Range;

use super::grid::Grid;
use super::probe::PeriodProbe;
use super::window::Window;
use super::{Context, Placement, Planned};
use crate::{Instant, LatchWait, Situation, Span};

/// A deadline that is not this far before its prediction is rubbish.
const LATENCIES: Range<Span> = Span::ZERO..Span::from_millis(250);

#[derive(Clone, Debug, Default)]
pub struct DeadlineSchedule {
    grid: Grid,
    probe: PeriodProbe,
    /// From the deadline to the prediction.
    latency: Span,
}

impl DeadlineSchedule {
    pub fn is_probing(&self) -> bool {
        self.probe.is_active()
    }

    pub fn next_take(&self, context: &Context, last: &Planned) -> Instant {
        if self.probe.is_active() {
            return context.now;
        }
        self.grid.next_take(context, last, Window::with_unknown_slack(self.latency, context.period), Instant::ZERO)
    }

    pub fn place(&mut self, context: &Context, frame: &Situation) -> Placement {
        let declared = frame.offer.deadline.map(|deadline| frame.offer.predicted - deadline);
        self.latency = declared.filter(|latency| LATENCIES.contains(latency)).unwrap_or(self.latency);
        self.probe.watch(context, frame, &mut self.grid);
        let (predicted, window) = (frame.reading.predicted, Window::with_unknown_slack(self.latency, context.period));
        match context.settings.wait {
            LatchWait::Always => {
                let plain = self.grid.aim(context, predicted, window, true);
                let advised = frame.offer.input_time.map(|input_time| input_time.min(predicted));
                Placement { latch_at: advised.or(plain.latch_at), ..plain }
            }
            _ if self.probe.is_active() => PeriodProbe::place(context, predicted, self.latency),
            _ => {
                let posed = self.grid.refresh(context, predicted, window);
                self.grid.aim(context, posed, window, posed == predicted)
            }
        }
    }

    pub fn gpu_time_limit(&self, context: &Context) -> Option<Span> {
        let window = Window::with_unknown_slack(self.latency, context.period);
        self.grid.gpu_time_limit(context, window).filter(|_| !self.probe.is_active())
    }
}
