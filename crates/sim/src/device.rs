//! The whole simulated device, with the calls that a platform would offer and the rules that it would enforce.

use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;
use rand_pcg::Pcg64Mcg;
use steadyframe_core::{Gate, GpuReport, Instant, Lifecycle, RuntimeMetrics, Shown, Span, Take};

use crate::gpu::{Gpu, Preemption};
use crate::removal::{Absence, merged};
use crate::runtime::{COMPOSITOR_GPU, FrameWait};
use crate::timeline::{Timeline, second};
use crate::{Compositor, Display, Pass, RecordedFrame, Runtime, Scenario};

/// The share of timing queries that fail while the layer flickers.
const FAILED_QUERIES: f64 = 0.25;

/// Each kind of noise has its own generator, so that every policy meets the same costs in the same order.
#[derive(Clone, Copy)]
pub(crate) enum Stream {
    Jitter,
    Update,
    Encode,
    Gpu,
    Removal,
    CpuSpike,
    Revision,
}

pub(crate) fn generator(seed: u64, stream: Stream) -> Pcg64Mcg {
    Pcg64Mcg::seed_from_u64(seed ^ ((stream as u64) << 56))
}

/// A broken rule. It fails the run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Fault {
    /// A take landed on the slot of a frame that was neither ended nor cancelled.
    #[error("abort at {:.3}: take {take} reused the slot of a frame that was never ended", *.at - Instant::ZERO)]
    Abort {
        /// When.
        at: Instant,
        /// The count of takes, with this one.
        take: u64,
    },
    /// GPU work was submitted in the background.
    #[error("violation at {:.3}: GPU work was submitted in the background", *.at - Instant::ZERO)]
    Violation {
        /// When.
        at: Instant,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Slot {
    #[default]
    Free,
    Taken,
    /// It has a drawable that has not been presented.
    Drawable,
}

/// A compositor, a GPU and one CPU thread on a virtual clock that starts at zero.
///
/// A frame goes [`take`](Self::take), [`query_drawable`](Self::query_drawable), [`present`](Self::present) or
/// [`present_cleared`](Self::present_cleared), [`end`](Self::end). Only sleeping and working pass time.
#[derive(Debug)]
pub struct Device {
    scenario: Scenario,
    now: Instant,
    slept: Span,
    compositor: Compositor,
    wait: FrameWait,
    gpu: Gpu,
    /// The update, the encode and the GPU.
    costs: [Timeline; 3],
    noise: [Pcg64Mcg; 3],
    removal_noise: Pcg64Mcg,
    cpu_spikes: Pcg64Mcg,
    revisions: Pcg64Mcg,
    removals: std::vec::IntoIter<(Instant, Instant, Span)>,
    /// The removal that is going on, or else the next.
    absence: Option<Absence>,
    gate: Option<Gate>,
    resigned: bool,
    slots: [Slot; 3],
    takes: u64,
    /// The last take, and the costs that were in force at it.
    taken: (Instant, RecordedFrame),
    /// The frames that were too late for their prediction.
    stale_frames: u64,
    fault: Option<Fault>,
}

impl Device {
    /// The device at the start of `scenario`.
    pub fn new(scenario: Scenario) -> Self {
        let mut removal_noise = generator(scenario.seed, Stream::Removal);
        let mut removals = merged(&scenario.removals).into_iter();
        let mut device = Self {
            now: Instant::ZERO,
            slept: Span::ZERO,
            compositor: Compositor::new(&scenario),
            wait: FrameWait::new(&scenario),
            gpu: Gpu::default(),
            costs: [
                Timeline::new(scenario.update_ms, &scenario.changes, |change| change.update_ms),
                Timeline::new(scenario.encode_ms, &scenario.changes, |change| change.encode_ms),
                Timeline::new(scenario.gpu_ms, &scenario.changes, |change| change.gpu_ms),
            ],
            noise: [Stream::Update, Stream::Encode, Stream::Gpu].map(|stream| generator(scenario.seed, stream)),
            absence: removals.next().map(|span| Absence::draw(span, &mut removal_noise)),
            removal_noise,
            cpu_spikes: generator(scenario.seed, Stream::CpuSpike),
            revisions: generator(scenario.seed, Stream::Revision),
            removals,
            gate: None,
            resigned: false,
            slots: [Slot::Free; 3],
            takes: 0,
            taken: (Instant::ZERO, RecordedFrame::default()),
            stale_frames: 0,
            fault: None,
            scenario,
        };
        device.sleep_until(Instant::ZERO);
        device
    }

    /// The scenario.
    pub fn scenario(&self) -> &Scenario {
        &self.scenario
    }

    /// The first rule that was broken.
    pub fn fault(&self) -> Option<Fault> {
        self.fault
    }

    /// The media clock.
    pub fn now(&self) -> Instant {
        self.now
    }

    /// A clock that also runs while the device sleeps.
    pub fn now_through_sleep(&self) -> Instant {
        self.now + self.slept
    }

    /// Whether the scenario's time is up.
    pub fn is_over(&self) -> bool {
        self.now >= second(self.scenario.seconds)
    }

    /// Closes `gate` at the very instant that the app resigns active, and opens it when it is active again, as an app's
    /// notification handlers do. The move to the background waits for the close, up to the system's limit.
    pub fn wire(&mut self, gate: Gate) {
        if self.resigned {
            gate.close()
        } else {
            gate.open()
        }
        self.gate = Some(gate);
    }

    /// Lets time pass.
    pub fn sleep_until(&mut self, instant: Instant) {
        self.now = self.now.max(instant);
        while let Some((frame, end)) = self.gpu.next_ended(self.now) {
            self.compositor.finished(frame, end);
        }
        while let Some(&Absence { resigns, end, slept, .. }) = self.absence.as_ref() {
            if resigns <= self.now && resigns < end && self.scenario.display == Display::Visionos {
                self.set_resigned(true);
            }
            if self.now < end {
                break;
            }
            self.set_resigned(false);
            self.slept += slept;
            self.absence = self.removals.next().map(|span| Absence::draw(span, &mut self.removal_noise));
        }
    }

    /// Whether the layer runs.
    pub fn layer_runs(&self) -> bool {
        self.absence.as_ref().is_none_or(|absence| absence.layer_runs(self.now))
    }

    /// Whether a removal has begun and the app has yet to resign.
    pub fn is_flickering(&self) -> bool {
        self.absence.as_ref().is_some_and(|absence| (absence.start..absence.resigns).contains(&self.now))
    }

    /// The app's own state: active, inactive or in the background.
    pub fn app_state(&self) -> Lifecycle {
        let Some(Absence { background: (earliest, latest), .. }) = self.absence.as_ref().filter(|_| self.resigned)
        else {
            return Lifecycle::Active;
        };
        let is_waited_for = self.now < *latest && self.gate.as_ref().is_some_and(|gate| !gate.is_drained());
        if self.now < *earliest || is_waited_for { Lifecycle::Inactive } else { Lifecycle::Background }
    }

    /// Takes a frame and asks for its timing. A failed query cancels the frame.
    pub fn take(&mut self) -> Take {
        let take = if self.scenario.display == Display::Openxr {
            let (offer, wake) = self.wait.wait(&mut self.compositor, self.now);
            self.sleep_until(wake);
            Take::Frame(offer)
        } else {
            self.compositor.take(self.now)
        };
        match take {
            Take::Frame(_) => self.takes += 1,
            Take::Busy(poll) => return Take::Busy(self.gpu.next_end().map_or(poll, |end| end.min(poll))),
            refusal => return refusal,
        }
        if *self.slot() != Slot::Free {
            self.fault.get_or_insert(Fault::Abort { at: self.now, take: self.takes });
        }
        let fails = !self.layer_runs() || (self.is_flickering() && self.removal_noise.random_bool(FAILED_QUERIES));
        if fails && self.scenario.display == Display::Visionos {
            *self.slot() = Slot::Free;
            return Take::Cancelled;
        }
        *self.slot() = Slot::Taken;
        self.taken = (self.now, self.costs_now());
        take
    }

    /// How much too early the open frame's first prediction is.
    pub(crate) fn revision(&mut self) -> Span {
        let is_revised = self.revisions.random::<f64>() < self.scenario.revision_rate;
        Span::from_millis_f64(if is_revised { self.scenario.revision_ms } else { 0.0 })
    }

    /// Spends the time of the open frame's update.
    pub fn update(&mut self) {
        let mut cost = self.taken.1.update_ms * self.noise(Stream::Update);
        if self.cpu_spikes.random::<f64>() < self.scenario.cpu_spike_rate {
            cost += self.scenario.cpu_spike_ms;
        }
        self.sleep_until(self.now + Span::from_millis_f64(cost));
    }

    /// Spends the time of the open frame's encode.
    pub fn encode(&mut self) {
        let cost = self.taken.1.encode_ms * self.noise(Stream::Encode);
        self.sleep_until(self.now + Span::from_millis_f64(cost));
    }

    /// Asks for the open frame's drawable. A paused layer has none, and that cancels the frame.
    pub fn query_drawable(&mut self) -> bool {
        let has_one = *self.slot() != Slot::Free && self.layer_runs();
        *self.slot() = if has_one { Slot::Drawable } else { Slot::Free };
        has_one
    }

    /// Multiplies the open frame's GPU time beyond the fixed part, as an app's [`Lever`](steadyframe_core::Lever) does.
    pub fn scale_gpu_work(&mut self, factor: f64) {
        let (fixed, costs) = (self.scenario.gpu_fixed_ms, &mut self.taken.1);
        costs.gpu_ms = fixed + (costs.gpu_ms - fixed) * factor;
    }

    /// Submits the open frame's GPU work at a share of the pixels, and presents it. Reports call it `frame`.
    pub fn present(&mut self, frame: u64, pixels: f32) {
        self.submit(frame, pixels);
        self.present_submitted(self.compositor.last_predicted());
    }

    /// The first half of [`present`](Self::present): the GPU starts, and the compositor does not have the frame yet.
    pub fn submit(&mut self, frame: u64, pixels: f32) {
        let Scenario { gpu_fixed_ms, paced_cost, spike_rate, spike_ms, .. } = self.scenario;
        let mut cost =
            (gpu_fixed_ms + (self.taken.1.gpu_ms - gpu_fixed_ms) * f64::from(pixels)) * self.noise(Stream::Gpu);
        if self.gpu.is_paced(self.now, self.compositor.period()) {
            cost *= paced_cost;
        }
        let spike = if self.noise[2].random::<f64>() < spike_rate { spike_ms } else { 0.0 };
        let shadows = self
            .scenario
            .spike_pass
            .map(|pass| gpu_fixed_ms.min(cost) + if pass == Pass::Shadows { spike } else { 0.0 });
        cost += spike;
        let cost = Span::from_millis_f64(cost);
        if self.scenario.openxr_runtime() == Some(Runtime::Standalone) {
            let (phase, period) = (self.compositor.next_pick_up(self.now), self.compositor.period());
            self.gpu.preemption = Some(Preemption { phase, period, length: COMPOSITOR_GPU.min(period / 4) });
        }
        self.submit_other(Span::ZERO);
        self.gpu.submit(frame, self.now, cost, shadows.map(Span::from_millis_f64));
        self.compositor.submitted(frame);
    }

    /// The second half. An OpenXR runtime is told `display_time`, and may block.
    pub fn present_submitted(&mut self, display_time: Instant) {
        self.present_cleared();
        let (gpu_end, picked_up) = (self.gpu.last_frame_end(), self.compositor.presented(self.now, display_time));
        self.stale_frames += u64::from(gpu_end.max(self.now) > picked_up);
        if self.scenario.display == Display::Openxr {
            let returns = self.wait.end(self.taken.0, self.now, gpu_end, picked_up);
            self.sleep_until(returns);
        }
    }

    /// The counters of `XR_META_performance_metrics`, which only the standalone runtime offers.
    pub fn metrics(&self) -> Option<RuntimeMetrics> {
        let compositor_gpu = Some(self.gpu.preemption?.length);
        Some(RuntimeMetrics { dropped_frames: Some(self.stale_frames), compositor_gpu })
    }

    /// Presents the open frame's drawable with nothing in it. That too is a submit.
    pub fn present_cleared(&mut self) {
        self.submit_other(Span::ZERO);
        if *self.slot() == Slot::Drawable {
            *self.slot() = Slot::Taken;
        }
    }

    /// Ends the open frame, and says whether it could: not while its drawable has not been presented.
    pub fn end(&mut self) -> bool {
        let can_end = *self.slot() != Slot::Drawable;
        if can_end {
            *self.slot() = Slot::Free;
        }
        can_end
    }

    /// Submits GPU work that belongs to no frame.
    pub fn submit_other(&mut self, cost: Span) {
        if self.app_state() == Lifecycle::Background {
            self.fault.get_or_insert(Fault::Violation { at: self.now });
        }
        self.gpu.occupy(self.now, cost);
    }

    /// When the GPU will have finished all that it has.
    pub fn gpu_free_at(&self) -> Instant {
        self.gpu.free_at()
    }

    /// The oldest frame that the GPU has ended and that has not been reported.
    pub fn next_report(&mut self) -> Option<GpuReport> {
        self.gpu.next_report()
    }

    /// The oldest presented frame whose fate is settled.
    pub fn next_shown(&mut self) -> Option<Shown> {
        self.compositor.next_shown(self.now)
    }

    fn slot(&mut self) -> &mut Slot {
        &mut self.slots[(self.takes % 3) as usize]
    }

    fn noise(&mut self, stream: Stream) -> f64 {
        let normal: f64 = self.noise[stream as usize - Stream::Update as usize].sample(StandardNormal);
        (self.scenario.noise * normal).exp()
    }

    fn costs_now(&self) -> RecordedFrame {
        let at = (self.now - Instant::ZERO).as_secs_f64();
        let recorded = &self.scenario.recorded;
        recorded.get(recorded.partition_point(|frame| frame.at <= at).saturating_sub(1)).copied().unwrap_or_else(|| {
            let [update_ms, encode_ms, gpu_ms] = self.costs.each_ref().map(|timeline| timeline.at(self.now));
            RecordedFrame { at, update_ms, encode_ms, gpu_ms }
        })
    }

    fn set_resigned(&mut self, resigned: bool) {
        if std::mem::replace(&mut self.resigned, resigned) != resigned
            && let Some(gate) = self.gate.take()
        {
            self.wire(gate);
        }
    }
}
