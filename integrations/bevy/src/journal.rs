//! Keeps each frame's record until it is known when the frame was shown. Then it is counted, and written to the trace.

use std::collections::VecDeque;
use std::path::Path;

use bevy::platform::cell::SyncCell;
use bevy::prelude::*;
use steadyframe_core::{
    FrameRecord, Instant, Outcome, RuntimeTraits, Shown, ShownEstimator, Span, Stats, system_clock,
};
use steadyframe_trace::{Row, TraceWriter};

use crate::FrameStats;
use crate::clock::Display;

/// The records that wait. Bevy's pipeline and a swapchain together are five frames deep; more would only delay the trace.
const WAITING: usize = 16;

#[derive(Resource)]
pub struct Journal {
    records: VecDeque<(Display, FrameRecord)>,
    /// The display that the estimator has been fed from.
    estimator: Option<(Display, ShownEstimator)>,
    /// The window system says when frames are shown.
    pub has_shown_times: bool,
    pub runtime: RuntimeTraits,
    stats: Stats,
    writer: Option<SyncCell<TraceWriter>>,
}

impl Journal {
    /// A trace that cannot be written is logged, and the app goes on.
    pub fn open(trace: Option<&Path>) -> Self {
        let create =
            |path| TraceWriter::create(path, &[("host", "bevy")], &[]).inspect_err(|error| error!("{error}")).ok();
        Self {
            records: VecDeque::with_capacity(WAITING + 1),
            estimator: None,
            has_shown_times: false,
            runtime: RuntimeTraits::UNKNOWN,
            stats: Stats::default(),
            writer: trace.and_then(create).map(SyncCell::new),
        }
    }

    pub fn begin(&mut self, display: Display, record: FrameRecord) {
        self.records.push_back((display, record));
        self.finish_down_to(WAITING);
    }

    pub fn presented(&mut self, frame: u64, at: Instant) {
        if let Some(record) = self.record(frame) {
            (record.outcome, record.end) = (Outcome::Drawn, Some(at));
        }
    }

    /// Takes over the render world's times of a headset's frame.
    #[cfg(feature = "openxr")]
    pub fn ended(&mut self, rendered: FrameRecord) {
        if let Some(record) = self.record(rendered.frame) {
            *record = FrameRecord { tick: record.tick, landing: record.landing, ..rendered };
        }
    }

    /// Notes when a frame was shown, and gives the time from the start of its update to the display.
    pub fn shown(&mut self, shown: Shown) -> Option<Span> {
        let record = self.record(shown.frame)?;
        (record.shown, record.is_dropped) = (shown.at, shown.at.is_none());
        Some(shown.at? - record.taken).filter(|_| !record.input.resumed)
    }

    fn record(&mut self, frame: u64) -> Option<&mut FrameRecord> {
        self.records.iter_mut().map(|(_, record)| record).rfind(|record| record.frame == frame)
    }

    fn finish_down_to(&mut self, kept: usize) {
        while self.records.len() > kept {
            let Some((display, mut record)) = self.records.pop_front() else { return };
            if record.outcome != Outcome::Drawn {
                // An image that no camera drew to is kept, and its report is a later frame's.
                (record.shown, record.is_dropped) = (None, false);
            }
            if display != Display::Window || !self.has_shown_times {
                record.estimated_shown = self.estimate(display, &record);
            }
            self.stats.add(&record);
            self.write(display, &record);
        }
    }

    fn estimate(&mut self, display: Display, record: &FrameRecord) -> Option<Instant> {
        self.estimator.take_if(|(known, _)| *known != display);
        let runtime = (display != Display::Window).then_some(self.runtime);
        // A frame that nobody sees is not planned, so its take is not on the runtime's clock.
        let is_timed = display == Display::Window || record.asked.is_some();
        let (_, estimator) = self.estimator.get_or_insert_with(|| (display, ShownEstimator::new(runtime)));
        is_timed.then(|| estimator.estimate(record))?
    }

    fn write(&mut self, display: Display, record: &FrameRecord) {
        let Some(writer) = &mut self.writer else { return };
        let mut row = Row::new(record, &[]);
        if display != Display::Window {
            // The offset between the runtime's clock and ours is not known, and a trace has one timeline.
            [row.asked, row.taken, row.updated, row.encoded, row.latch, row.submit, row.end] = [None; 7];
        }
        if let Err(error) = writer.get().write_row(&row) {
            error!("{error}");
            self.writer = None;
        }
    }

    fn close(&mut self) {
        self.finish_down_to(0);
        if let Some(Err(error)) = self.writer.take().map(|writer| SyncCell::to_inner(writer).finish()) {
            error!("{error}");
        }
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.close();
    }
}

pub fn end_update(mut journal: ResMut<Journal>, mut stats: ResMut<FrameStats>, exits: MessageReader<AppExit>) {
    if let Some((Display::Window, record)) = journal.records.back_mut() {
        record.updated.get_or_insert_with(system_clock::now);
    }
    // On some platforms the event loop ends the process, and nothing is dropped.
    if !exits.is_empty() {
        journal.close();
    }
    stats.0.clone_from(&journal.stats);
}
