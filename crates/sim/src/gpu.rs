//! A GPU that works on one frame at a time, in order, and slows down when it is paced.

use std::collections::VecDeque;

use steadyframe_core::{GpuReport, Instant, Span};

use crate::Pass;

/// The GPU counts as paced if the frame so many before was submitted more than so many periods ago.
const PACED: (usize, i64) = (8, 12);

#[derive(Clone, Debug, Default)]
pub struct Gpu {
    free_at: Instant,
    last_frame_end: Instant,
    submits: VecDeque<Instant>,
    /// Each frame with its start, its end and its first pass's length, until it has been reported.
    work: VecDeque<(u64, Instant, Instant, Option<Span>)>,
    /// How many of those the compositor has heard of.
    announced: usize,
    /// A compositor's work, which goes ahead of the app's.
    pub preemption: Option<Preemption>,
}

/// The GPU is taken for `length` at `phase` and every `period` from there.
#[derive(Clone, Copy, Debug)]
pub struct Preemption {
    pub phase: Instant,
    pub period: Span,
    pub length: Span,
}

impl Preemption {
    /// The start and the end of work of `cost` that could start at `from`.
    fn fit(self, from: Instant, cost: Span) -> (Instant, Instant) {
        let into_period = (from - self.phase).wrapped(self.period);
        let start = from + (self.length - into_period).max(Span::ZERO);
        let overflow = into_period.max(self.length) + cost - self.period;
        (start, start + cost + self.length * overflow.whole_above(self.period - self.length))
    }
}

impl Gpu {
    pub fn free_at(&self) -> Instant {
        self.free_at
    }

    /// When the frame that was submitted last ends.
    pub fn last_frame_end(&self) -> Instant {
        self.last_frame_end
    }

    pub fn is_paced(&self, now: Instant, period: Span) -> bool {
        self.submits.len() == PACED.0 && self.submits.front().is_some_and(|then| now - *then > period * PACED.1)
    }

    /// Queues work that is no frame, and gives its start.
    pub fn occupy(&mut self, now: Instant, cost: Span) -> Instant {
        let from = self.free_at.max(now);
        let (start, end) = self.preemption.map_or((from, from + cost), |compositor| compositor.fit(from, cost));
        self.free_at = end;
        start
    }

    pub fn submit(&mut self, frame: u64, now: Instant, cost: Span, first_pass: Option<Span>) {
        if self.submits.len() == PACED.0 {
            self.submits.pop_front();
        }
        self.submits.push_back(now);
        // Nobody is asking for the reports.
        if self.announced > 64 {
            self.work.pop_front();
            self.announced -= 1;
        }
        let start = self.occupy(now, cost);
        self.last_frame_end = self.free_at;
        self.work.push_back((frame, start, self.free_at, first_pass));
    }

    /// The next frame that has ended by `now`, once for each.
    pub fn next_ended(&mut self, now: Instant) -> Option<(u64, Instant)> {
        let &(frame, _, end, _) = self.work.get(self.announced).filter(|(_, _, end, _)| *end <= now)?;
        self.announced += 1;
        Some((frame, end))
    }

    /// When the oldest frame that is still on the GPU will end.
    pub fn next_end(&self) -> Option<Instant> {
        self.work.get(self.announced).map(|(_, _, end, _)| *end)
    }

    pub fn next_report(&mut self) -> Option<GpuReport> {
        self.announced = self.announced.checked_sub(1)?;
        let (frame, start, end, first_pass) = self.work.pop_front()?;
        let lengths = first_pass.into_iter().flat_map(|first| [first, end - start - first]);
        Some(GpuReport { frame, start, end, passes: Pass::NAMES.into_iter().zip(lengths).collect() })
    }
}
