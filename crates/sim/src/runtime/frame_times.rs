//! The moving averages that a runtime keeps of the app's frames.

use std::collections::VecDeque;

use steadyframe_core::{Instant, Span};

use super::Runtime;

/// Monado starts from 2 ms for each of its two CPU stages, and no GPU time.
const MONADO_FIRST: Span = Span::from_millis(4);
/// It allows a frame at least this long.
const MONADO_LEAST: Span = Span::from_millis(1);
/// WiVRn counts a stage as at most this many periods.
const WIVRN_LONGEST: i64 = 3;

#[derive(Clone, Debug)]
pub struct FrameTimes {
    runtime: Runtime,
    period: Span,
    /// From the wake-up to `xrEndFrame`, and from there to the GPU's end.
    averages: Option<[Span; 2]>,
    /// Frames that the GPU is still working on, with the instants at which it will end them.
    unfinished: VecDeque<([Span; 2], Instant)>,
}

impl FrameTimes {
    pub fn new(runtime: Runtime, period: Span) -> Self {
        let averages = match runtime {
            Runtime::Monado => Some([MONADO_FIRST, Span::ZERO]),
            // It starts from its mode with a fixed latency, in which the CPU and the GPU have a period each.
            Runtime::Standalone => Some([period; 2]),
            Runtime::Unthrottled | Runtime::FixedWake => None,
        };
        Self { runtime, period, averages, unfinished: VecDeque::new() }
    }

    pub fn push(&mut self, cpu: Span, gpu: Span, ends: Instant) {
        let most = if self.runtime == Runtime::Monado { Span::MAX } else { self.period * WIVRN_LONGEST };
        self.unfinished.push_back(([cpu.min(most), gpu.min(most)], ends));
    }

    /// Counts the frames that have ended by `now`.
    pub fn catch_up(&mut self, now: Instant) {
        let frames = if self.runtime == Runtime::Monado { 5 } else { 10 };
        while let Some((stages, _)) = self.unfinished.pop_front_if(|(_, ends)| *ends <= now) {
            for (average, stage) in self.averages.get_or_insert(stages).iter_mut().zip(stages) {
                *average += (stage - *average) / frames;
            }
        }
    }

    pub fn total(&self) -> Span {
        let least = if self.runtime == Runtime::Monado { MONADO_LEAST } else { Span::ZERO };
        self.averages.unwrap_or_default().into_iter().sum::<Span>().max(least)
    }

    pub fn longest_stage(&self) -> Span {
        self.averages.unwrap_or_default().into_iter().max().unwrap_or_default()
    }
}
