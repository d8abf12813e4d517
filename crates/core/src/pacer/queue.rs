//! The frames in flight: planned, and not yet reported as finished by the GPU.

use arrayvec::ArrayVec;

use crate::{Instant, Span};

/// No host lets more frames be in flight. Beyond it, reports are not coming.
const DEPTH: usize = 8;
/// The longest lag of a report fades over this many frames. Too long a lag only delays a reaction.
const LAG_MEMORY: i64 = 50;

#[derive(Clone, Copy, Debug, Default)]
pub struct Flight {
    pub frame: u64,
    pub pixels: f64,
    /// The levers' share when it was planned.
    pub levers: f64,
    /// Its prediction, on the fitted grid.
    pub predicted: Instant,
    /// When it is meant to be submitted. Once it has been, when it could have been.
    pub submit: Instant,
    pub present_at: Option<Instant>,
    /// The deadline of the refresh that it is posed for.
    pub due: Instant,
    /// Whether its costs say anything about the next frame's.
    pub is_sample: bool,
    /// Whether other work went to the GPU ahead of it.
    pub behind_other_work: bool,
}

#[derive(Clone, Debug, Default)]
pub struct GpuQueue {
    flights: ArrayVec<Flight, DEPTH>,
    /// When the last reported frame ended.
    idle_from: Instant,
    /// When the work outside frames is expected to end.
    pub other_work_until: Instant,
    /// The last instant at which all reports that there were had been passed on.
    heard_at: Instant,
    /// How long after the GPU's end a report may still be missing.
    report_lag: Span,
    /// Reports have stopped coming, so a missing one says nothing of the GPU.
    is_silent: bool,
}

impl GpuQueue {
    pub fn push(&mut self, flight: Flight) {
        if self.flights.is_full() {
            self.flights.remove(0);
        }
        self.flights.push(flight);
    }

    pub fn get_mut(&mut self, frame: u64) -> Option<&mut Flight> {
        self.flights.iter_mut().find(|flight| flight.frame == frame)
    }

    pub fn remove(&mut self, frame: u64) {
        self.flights.retain(|flight| flight.frame != frame);
    }

    pub fn clear(&mut self) {
        self.flights.clear();
    }

    pub fn len(&self) -> usize {
        self.flights.len()
    }

    pub fn oldest(&self) -> Option<&Flight> {
        self.flights.first()
    }

    /// Notes that the reports are up to date. One that is `patience` overdue is taken to be lost.
    pub fn heard(&mut self, now: Instant, patience: Span) {
        self.heard_at = now;
        self.is_silent |= self.oldest().is_some_and(|oldest| now - oldest.due > patience);
    }

    /// Takes out `frame` and all before it. Also gives when the frame ahead of it ended.
    pub fn finish(&mut self, frame: u64, end: Instant) -> Option<(Flight, Instant)> {
        let place = self.flights.iter().position(|flight| flight.frame == frame)?;
        let flight = self.flights.drain(..=place).next_back()?;
        self.is_silent = false;
        self.report_lag = (self.heard_at - end).max(self.report_lag - self.report_lag / LAG_MEMORY);
        Some((flight, std::mem::replace(&mut self.idle_from, end)))
    }

    pub fn heard_at(&self) -> Instant {
        self.heard_at
    }

    /// The instant up to which a missing report means that the GPU is still at work.
    pub fn known_until(&self) -> Instant {
        if self.is_silent { Instant::ZERO } else { self.heard_at - self.report_lag }
    }

    /// When the GPU will have finished all, given what a frame costs at a share of the pixels.
    pub fn free_at(&self, delay: Span, cost: impl Fn(f64) -> Span) -> Instant {
        let after = |free: Instant, flight: &Flight| {
            (free.max(flight.submit + delay) + cost(flight.pixels)).max(self.known_until())
        };
        self.flights.iter().fold(self.idle_from, after).max(self.other_work_until)
    }
}
