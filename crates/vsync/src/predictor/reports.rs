//! Feeds a window system's reports of refreshes to core's [`RefreshGrid`].

use steadyframe_core::{Instant, RefreshGrid, Refreshes, Span};

#[derive(Debug, Default)]
pub struct Reports {
    grid: RefreshGrid,
    last: Option<(Instant, Option<u64>)>,
}

impl Reports {
    /// Takes a refresh's time and number, and gives the time for each refresh since the last report. The number stands
    /// still on a compositor that has none.
    pub fn push(&mut self, at: Instant, count: Option<u64>, declared: Option<Span>) -> Option<Span> {
        declared.into_iter().for_each(|period| self.grid.declare(period));
        let last = self.last.replace((at, count));
        if last.is_some_and(|(last, _)| at < last) {
            self.grid.restart();
        }
        let run = count.zip(last.and_then(|(_, count)| count)).map(|(count, last)| count.wrapping_sub(last));
        let run = run.and_then(|run| u32::try_from(run).ok()).filter(|run| *run > 0);
        self.grid.observe(at, run.map_or(Refreshes::Intended(1), Refreshes::Counted));
        last.filter(|(last, _)| at > *last).map(|(last, _)| (at - last) / run.unwrap_or(1).into())
    }

    /// The time and the number in the latest report.
    pub fn last(&self) -> Option<(Instant, Option<u64>)> {
        self.last
    }

    /// The latest refresh on the fitted grid, and the period.
    pub fn grid(&self) -> Option<(Instant, Span)> {
        self.grid.latest().zip(self.grid.period())
    }
}
