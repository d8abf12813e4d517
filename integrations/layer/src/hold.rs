//! `--steady`: runs the pacer beside the program's loop, and turns its waits into one before `xrEndFrame`.
//!
//! The program's work is already on the GPU by then, so the pacer is told of one cost: the time until both the CPU and
//! the GPU were done. It reads no clock.

use std::collections::VecDeque;

use steadyframe_core::{
    FrameClock, FrameRecord, HostTraits, Instant, Offer, Outcome, Pacer, PacerSettings, Pacing, Policy, RuntimeTraits,
    Situation,
};

use crate::Frame;

/// The frames that are remembered. The pacer itself forgets older ones.
const DEPTH: usize = 8;

pub struct Hold {
    clock: FrameClock,
    pacer: Pacer,
    /// Each planned frame's number, and when it may be ended.
    plans: VecDeque<(u64, Instant)>,
    /// The ended frames that wait for their GPU time.
    unmeasured: VecDeque<FrameRecord>,
}

impl Hold {
    pub fn new(runtime: RuntimeTraits) -> Self {
        // The program's resolution and frame rate are its own.
        let settings = PacerSettings { pacing: Pacing::Full, min_pixels: 1.0, ..PacerSettings::default() };
        let mut pacer = Pacer::new(settings).without_landings();
        pacer.connect(HostTraits { owns_wait: true, ..HostTraits::named("layer") });
        pacer.connect_runtime(runtime);
        Self { clock: FrameClock::default(), pacer, plans: VecDeque::new(), unmeasured: VecDeque::new() }
    }

    pub fn woke(&mut self, frame: &Frame) {
        let reading = self.clock.observe(&frame.clock_input());
        if frame.resumed || reading.is_break {
            self.pacer.interrupted();
        }
        if !frame.is_visible {
            return;
        }
        // This tells the pacer when the wait began. When to begin it is the program's choice.
        self.pacer.next_take(Instant::from_nanos(frame.asked));
        let (now, offer) = (Instant::from_nanos(frame.taken), Offer::at(Instant::from_nanos(frame.predicted)));
        let plan = self.pacer.plan(&Situation { frame: frame.number, now, offer, reading });
        if let Some(until) = plan.latch_at.max(plan.present_at) {
            push(&mut self.plans, (frame.number, until));
        }
    }

    /// When a submitted frame may be ended. A program that names a later refresh paces itself.
    pub fn until(&self, frame: &Frame) -> Option<Instant> {
        let is_landed = frame.display_time? > frame.predicted.saturating_add(frame.period / 2);
        let plan = self.plans.iter().find(|(number, _)| *number == frame.number);
        plan.filter(|_| frame.is_drawn && !is_landed).map(|(_, until)| *until)
    }

    pub fn ended(&mut self, frame: &Frame) {
        let [submit, end] = [frame.submit, frame.end].map(|nanos| nanos.map(Instant::from_nanos));
        let passed_on = submit.max(self.until(frame)).min(end);
        let record = FrameRecord {
            frame: frame.number,
            outcome: Outcome::Drawn,
            taken: Instant::from_nanos(frame.taken),
            encoded: submit,
            latch: passed_on,
            submit: passed_on,
            end,
            ..FrameRecord::default()
        };
        if !frame.is_drawn || end.is_none() {
            self.pacer.undrawn(&record);
        } else if frame.is_gpu_timed {
            push(&mut self.unmeasured, record);
        } else {
            self.pacer.submitted(&record);
        }
    }

    pub fn gpu_ended(&mut self, frame: u64, at: Instant) {
        let place = self.unmeasured.iter().position(|record| record.frame == frame);
        let Some(mut record) = place.and_then(|place| self.unmeasured.remove(place)) else { return };
        for moment in [&mut record.encoded, &mut record.latch, &mut record.submit, &mut record.end] {
            *moment = (*moment).max(Some(at));
        }
        self.pacer.submitted(&record);
    }
}

fn push<T>(queue: &mut VecDeque<T>, item: T) {
    if queue.len() == DEPTH {
        queue.pop_front();
    }
    queue.push_back(item);
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: i64 = 1_000_000;
    const PERIOD: i64 = 16 * MS;

    /// Runs 600 frames on a runtime that wakes the app 2 ms before an average frame needs it, as Monado does. Gives the
    /// frames that were late and those that were held, without the first 100.
    fn run(runtime: Option<RuntimeTraits>, cost: impl Fn(i64) -> i64, on_gpu: bool) -> (usize, usize) {
        let mut hold = runtime.map(Hold::new);
        let (mut average, mut now, mut late, mut held) = (2 * MS, 0, 0, 0);
        for number in 1..=600 {
            let deadline = (number + 1) * PERIOD;
            let taken = now.max(deadline - average - 2 * MS);
            let (done, predicted) = (taken + cost(number), deadline + 5 * MS);
            let submit = if on_gpu { taken + MS / 2 } else { done };
            let mut frame = Frame {
                number: number.unsigned_abs(),
                asked: now,
                taken,
                predicted,
                period: PERIOD,
                is_visible: true,
                submit: Some(submit),
                display_time: Some(predicted),
                is_drawn: true,
                is_gpu_timed: on_gpu,
                ..Frame::default()
            };
            now = submit;
            if let Some(hold) = &mut hold {
                hold.woke(&frame);
                now = hold.until(&frame).map_or(submit, |until| until.as_nanos().max(submit));
                frame.end = Some(now);
                hold.ended(&frame);
                hold.gpu_ended(frame.number, Instant::from_nanos(done));
            }
            average += (now.max(done) - taken - average) / 5;
            late += usize::from(number > 100 && now.max(done) > deadline);
            held += usize::from(number > 100 && now > submit);
        }
        (late, held)
    }

    fn uneven(frame: i64) -> i64 {
        MS + frame * 37 % 80 * MS / 10
    }

    #[test]
    fn an_uneven_load_is_held_until_no_frame_is_late() {
        for on_gpu in [false, true] {
            assert!(run(None, uneven, on_gpu).0 > 100);
            assert_eq!(run(Some(RuntimeTraits::MONADO), uneven, on_gpu).0, 0);
        }
    }

    #[test]
    fn a_calm_load_and_a_fixed_wake_up_get_no_wait() {
        assert_eq!(run(Some(RuntimeTraits::MONADO), |_| 4 * MS, false), (0, 0));
        assert_eq!(run(Some(RuntimeTraits::FIXED_WAKE), uneven, false).1, 0);
    }
}
