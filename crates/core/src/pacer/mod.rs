//! The pacer, which makes the posed time come true. `docs/pacer.md` explains it with a picture.
//!
//! The [load model](load) forecasts a frame's costs. The [governor] fits them to the display with the resolution and the
//! frame rate. A [schedule] for the kind of host turns the forecast into instants.

mod backoff;
mod governor;
mod levers;
mod load;
mod queue;
mod schedule;
mod settings;
mod share;
mod throttle;

use std::ops::RangeInclusive;

pub use levers::Lever;
pub use settings::{LatchWait, PacerSettings, PacerStatus, Pacing, Prefer, Reason};

use self::governor::{GPU_CLOCK_RESPONSE, Governor, Limits};
use self::levers::Levers;
use self::load::LoadModel;
use self::queue::{Flight, GpuQueue};
use self::schedule::{Context, Placement, Planned, Schedule};
use self::throttle::ThrottleWatch;
use crate::{
    ASSUMED_PERIOD, FrameRecord, HostTraits, Instant, NextTake, Plan, Policy, RuntimeMetrics, RuntimeTraits, Situation,
    Span,
};

/// Beyond a quarter of the rate, motion is a slide show however even it is.
const MAX_CADENCE: u32 = 4;
/// A cap within this share of the display's rate means every refresh: 60 on a display of 59.94 or 60.02 Hz.
const CAP_TOLERANCE: f64 = 0.02;
/// The margin is wide for this long at the start, until spikes have had a chance to show.
const OPENING: Span = Span::from_millis(1500);
/// A frame that is over by more than this many slots is a stall, which no margin could hide.
const STALL: i64 = 2;
/// With no GPU report for this many frames, the governor goes by the CPU alone.
const UNREPORTED: usize = 4;
/// A report that is this many frames overdue is not coming.
const OVERDUE: i64 = 4;
/// How often the pacer looks for a report that it waits for, in parts of a period.
const POLLS: i64 = 16;
/// A report that is this many frames overdue is lost. Takes wait for the GPU until then, so higher is a longer stall; lower
/// queues frames behind a spike.
const LOST_AFTER: i64 = 12;
/// No wait is longer than this many periods beyond the landing, whatever a host predicts.
const LONGEST_WAIT: i64 = 8;
/// Other work gets at least this much between two frames, so that it ends even under a full load.
const LEAST_SPARE: Span = Span::from_micros(200);

/// Whether frames say anything about the load.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Phase {
    /// No frame has been planned.
    New,
    /// Costs are being learnt, and the margin is wide.
    Opening {
        until: Instant,
    },
    Steady,
    /// No frame has been planned since an interruption.
    Paused,
    /// The GPU's clock is coming back after a pause, so costs are not learnt.
    Resuming {
        until: Instant,
    },
}

impl Phase {
    fn at_frame(self, now: Instant) -> Self {
        match self {
            Self::New => Self::Opening { until: now + OPENING },
            Self::Paused => Self::Resuming { until: now + GPU_CLOCK_RESPONSE },
            Self::Opening { until } | Self::Resuming { until } if now >= until => Self::Steady,
            same => same,
        }
    }
}

/// The display, as the last frame showed it.
#[derive(Clone, Copy, Debug)]
struct Display {
    period: Span,
    has_variable_refresh: bool,
    /// The cadence that the runtime says it imposes.
    throttle: u32,
}

/// Frame pacing and dynamic resolution. From measured costs it plans each frame: the refresh that it is posed for, when
/// it is taken, latched and presented, its share of the pixels, and the cadence (refreshes per frame).
///
/// It needs each frame's GPU times, through [`FrameLoop::report_gpu`](crate::FrameLoop::report_gpu). Without them it
/// goes by the CPU's times alone, and keeps the full resolution.
#[derive(Clone, Debug)]
pub struct Pacer {
    /// The switches.
    pub settings: PacerSettings,
    host: HostTraits,
    display: Display,
    phase: Phase,
    load: LoadModel,
    governor: Governor,
    levers: Levers,
    schedule: Schedule,
    queue: GpuQueue,
    throttle_watch: ThrottleWatch,
    last: Option<Planned>,
    /// The refreshes that are meant to lie between the last frame and the next.
    next_cadence: u32,
    /// The last measured frame missed its deadline.
    was_late: bool,
    can_land: bool,
}

impl Default for Pacer {
    fn default() -> Self {
        Self::new(PacerSettings::default())
    }
}

impl Pacer {
    /// A pacer that has seen nothing yet.
    pub fn new(settings: PacerSettings) -> Self {
        let host = HostTraits::named("none");
        Self {
            settings,
            host,
            display: Display { period: ASSUMED_PERIOD, has_variable_refresh: false, throttle: 1 },
            phase: Phase::New,
            load: LoadModel::default(),
            governor: Governor::default(),
            levers: Levers::default(),
            schedule: Schedule::new(&host),
            queue: GpuQueue::default(),
            throttle_watch: ThrottleWatch::default(),
            last: None,
            next_cadence: 1,
            was_late: false,
            can_land: true,
        }
    }

    /// For an OpenXR program that poses for the runtime's own prediction, whatever the plan says. No frame gets a
    /// landing, so only the waits are left.
    #[must_use]
    pub fn without_landings(self) -> Self {
        Self { can_land: false, ..self }
    }

    /// Lets the pacer turn `lever` down along with the pixels, before it lowers the frame rate.
    pub fn add_lever(&mut self, lever: &Lever) {
        self.levers.add(lever);
    }

    /// What it is doing, and why.
    pub fn status(&self) -> PacerStatus {
        let (cadence, gpu) = (self.governor.cadence(), self.load.gpu_at(self.governor.pixels()));
        let reason = match self.governor.reason(self.last.map_or(Instant::ZERO, |last| last.taken)) {
            _ if self.display.throttle > cadence => Reason::RuntimeThrottles,
            _ if cadence > 1 && cadence == *self.cadences().start() => Reason::Asked,
            Reason::Fits if !self.load.gpu.is_known() => Reason::Unmeasured,
            Reason::Fits | Reason::FewerPixels if gpu > self.slot() => Reason::GpuBound,
            Reason::Fits if self.levers.share() < 1.0 => Reason::FewerPixels,
            reason => reason,
        };
        PacerStatus {
            cadence: cadence.max(self.display.throttle),
            landing: self.last.map_or(Span::ZERO, |last| last.placement.posed - last.predicted),
            pixels: self.governor.pixels() as f32,
            margin: self.last.map_or(Span::ZERO, |last| last.placement.margin),
            cpu: self.load.cpu.expected(),
            gpu,
            reason,
        }
    }

    /// The cadences that the settings allow.
    fn cadences(&self) -> RangeInclusive<u32> {
        let least = ((self.settings.least_interval().ratio(self.display.period) - CAP_TOLERANCE).ceil() as u32).max(1);
        match self.settings.pacing {
            _ if self.display.has_variable_refresh => 1..=1,
            Pacing::Auto => least..=least.max(MAX_CADENCE),
            Pacing::Full => least..=least,
            Pacing::Half => least.max(2)..=least.max(2),
        }
    }

    /// What one step of the cadence is worth.
    fn cadence_step(&self) -> Span {
        let Display { period, has_variable_refresh, .. } = self.display;
        if has_variable_refresh { period.max(self.settings.least_interval()) } else { period }
    }

    /// The time that a frame is meant to have.
    fn slot(&self) -> Span {
        self.cadence_step() * self.governor.cadence().into()
    }

    fn context(&self, now: Instant) -> Context {
        let is_settled = self.phase == Phase::Steady && self.load.gpu.is_settled() && !self.governor.is_settling(now);
        let prefers_smoothness = self.settings.prefer == Prefer::Smoothness;
        Context {
            now,
            asked: self.queue.heard_at(),
            period: self.display.period,
            slot: self.slot(),
            forecast: self.load.forecast(self.governor.pixels(), self.settings.prefer),
            gpu_free: self.gpu_free(),
            is_cautious: !is_settled && prefers_smoothness,
            is_unmeasured: !self.load.gpu.is_known() && !self.lacks_reports(),
            is_on_trial: self.governor.is_on_trial(now) && prefers_smoothness,
            can_land: self.can_land,
            settings: self.settings,
            last: self.last,
        }
    }

    /// Whether the app reports no GPU times, as on a GPU with no timestamps.
    fn lacks_reports(&self) -> bool {
        !self.load.gpu.is_known() && self.queue.len() > UNREPORTED
    }

    /// When the GPU can start on a new frame.
    fn gpu_free(&self) -> Instant {
        if !self.load.gpu.is_known() {
            return Instant::ZERO;
        }
        self.queue.free_at(self.load.delay.expected(), |pixels| self.load.gpu_at(pixels))
    }

    /// Whether to put the next take off until a report comes. After a late frame, only the frame behind it tells a
    /// spike from a step, and a frame that was posed before that would be a guess.
    fn awaits_report(&self, now: Instant) -> bool {
        let Some(oldest) = self.queue.oldest().filter(|_| self.settings.wait != LatchWait::Always) else {
            return false;
        };
        let is_coming = self.load.gpu.is_known()
            && now - oldest.due <= (self.display.period + self.load.gpu_at(oldest.pixels)) * OVERDUE;
        is_coming && (self.queue.known_until() > oldest.due || (self.was_late && self.load.gpu.may_be_stepping_up()))
    }

    fn follow_display(&mut self, frame: &Situation) {
        let Situation { now, offer, reading, .. } = *frame;
        let period = reading.period.or(offer.display_period.filter(|_| offer.variable_refresh));
        let period = period.filter(|period| crate::clock::is_period(*period)).unwrap_or(self.display.period);
        let has_variable_refresh = offer.variable_refresh && !self.host.owns_wait;
        self.display = Display { period, has_variable_refresh, throttle: reading.runtime_cadence };
        self.governor.confine(&self.cadences(), self.settings.floor(), now);
        self.schedule.suit(&self.host, &offer);
    }

    /// Sizes the pixels for a lower rate if the host insists on it.
    fn follow_throttle(&mut self, posed: Instant, now: Instant) {
        let period = self.display.period;
        let step = self.last.map_or(0, |last| (posed - last.placement.posed).whole(period));
        let insisted = self.throttle_watch.observe(step, self.governor.cadence(), period);
        if let Some(cadence) = insisted.filter(|cadence| self.cadences().contains(cadence)) {
            self.governor.accept_throttle(cadence, now);
        }
    }

    fn review_load(&mut self, now: Instant) {
        let limits = Limits {
            period: self.cadence_step(),
            cadences: self.cadences(),
            floor: self.settings.floor(),
            gpu_share: self.schedule.gpu_share(self.display.period),
            gpu_time: self.schedule.gpu_time_limit(&self.context(now)).filter(|_| self.load.gpu.is_settled()),
            lever_relief: self.levers.cost_at_least(),
            prefer: self.settings.prefer,
        };
        self.governor.review(&mut self.load, &limits, now);
        if self.levers.can_move() && self.load.gpu.is_known() {
            let before = self.levers.share();
            let cost = self.load.gpu_at(self.levers.matching_pixels(limits.floor));
            let trend = self.load.gpu.expected().ratio(self.load.gpu.usual());
            self.levers.review(cost.ratio(self.governor.budget_at_best_rate(&limits)), trend, self.slot().max(cost));
            self.load.gpu.scale(self.levers.cost_since(before));
        }
    }
}

impl Policy for Pacer {
    fn connect(&mut self, host: HostTraits) {
        (self.host, self.schedule) = (host, Schedule::new(&host));
    }

    fn connect_runtime(&mut self, runtime: RuntimeTraits) {
        self.schedule = Schedule::for_runtime(runtime);
    }

    fn next_take(&mut self, now: Instant) -> NextTake {
        self.queue.heard(now, (self.display.period + self.load.gpu_at(1.0)) * LOST_AFTER);
        self.governor.confine(&self.cadences(), self.settings.floor(), now);
        // The clock divides a spacing by this. A take that has been put off keeps the cadence that put it off.
        self.next_cadence = if self.schedule.is_probing() { 1 } else { self.next_cadence.max(self.governor.cadence()) };
        let at = match self.last {
            None => now,
            Some(_) if self.awaits_report(now) => now + self.display.period / POLLS,
            Some(last) => self.schedule.next_take(&self.context(now), &last),
        };
        NextTake { at, cadence: self.next_cadence }
    }

    fn held_cadence(&self) -> u32 {
        if self.schedule.is_probing() || self.last.is_none() { 1 } else { self.governor.cadence() }
    }

    fn plan(&mut self, frame: &Situation) -> Plan {
        let (now, predicted) = (frame.now, frame.reading.predicted);
        self.phase = self.phase.at_frame(now);
        self.follow_display(frame);
        // After a prediction that was too far ahead, keeping in step with it would put the loop to sleep.
        self.last.take_if(|last| predicted <= last.predicted - self.display.period);
        let placement = match frame.reading.rejected {
            true => Placement::at_once(predicted, predicted),
            false => self.schedule.place(&self.context(now), frame),
        };
        self.follow_throttle(placement.posed, now);
        let landing = placement.posed - predicted;
        let latest = now + landing.max(Span::ZERO) + self.display.period * LONGEST_WAIT;
        let [latch_at, present_at] = [placement.latch_at, placement.present_at].map(|at| at.map(|at| at.min(latest)));

        let pixels = self.governor.pixels();
        self.levers.publish();
        self.queue.push(Flight {
            frame: frame.frame,
            pixels,
            levers: self.levers.share(),
            predicted,
            submit: latch_at.unwrap_or(now),
            present_at,
            due: placement.due,
            is_sample: !matches!(self.phase, Phase::Resuming { .. }),
            behind_other_work: self.last.is_some_and(|last| self.queue.other_work_until > last.taken),
        });
        self.last = Some(Planned { frame: frame.frame, taken: now, predicted, placement });
        self.next_cadence = 1;
        Plan { landing, latch_at, latch_before_encode: false, present_at, pixels: pixels as f32 }
    }

    fn submitted(&mut self, record: &FrameRecord) {
        let Some((flight, encoded)) = self.queue.get_mut(record.frame).zip(record.encoded) else { return };
        flight.submit = flight.submit.max(encoded);
        let (flight, stall) = (*flight, self.slot() * STALL);
        let is_unreported = self.lacks_reports();
        if is_unreported {
            self.schedule.finished(record, &flight, self.display.period);
        }
        if !flight.is_sample {
            return;
        }
        // The first frame loads things, and one sample cannot tell that from a slow app.
        let most = if self.load.cpu.is_known() { Span::MAX } else { self.display.period };
        self.load.cpu.push((encoded - record.taken).min(most), stall, encoded);
        if let (Some(latch), Some(submit), Some(end)) = (record.latch, record.submit, record.end) {
            let held = flight.present_at.map_or(Span::ZERO, |until| until.clamp(submit, end.max(submit)) - submit);
            let handover = (end - latch - held).min(most);
            // An end that may have blocked only shows that the cost is no higher.
            let is_lower = !self.load.handover.is_known() || handover < self.load.handover.usual();
            if is_lower || !self.schedule.blocks_end(record) {
                self.load.handover.push(handover, stall, end);
            }
        }
        if is_unreported {
            self.review_load(encoded);
        }
    }

    fn undrawn(&mut self, record: &FrameRecord) {
        self.queue.remove(record.frame);
    }

    fn measured(&mut self, record: &FrameRecord) {
        let Some((start, end)) = record.gpu_start.zip(record.gpu_end) else { return };
        let Some((flight, idle_from)) = self.queue.finish(record.frame, end) else { return };
        self.was_late = end > flight.due;
        self.schedule.finished(record, &flight, self.display.period);
        if !flight.is_sample {
            return;
        }
        let stall = self.slot() * STALL;
        if idle_from < flight.submit && !flight.behind_other_work {
            self.load.delay.push((start - flight.submit).clamp(Span::ZERO, stall), stall, end);
        }
        self.load.push_gpu((end - start).mul_f64(self.levers.cost_since(flight.levers)), flight.pixels, stall, end);
        self.review_load(end);
    }

    fn shown(&mut self, record: &FrameRecord) {
        if !record.input.resumed || self.phase != Phase::Paused {
            self.schedule.shown(record, self.display.period);
        }
    }

    fn metrics(&mut self, now: Instant, metrics: RuntimeMetrics) {
        self.schedule.metrics(now, metrics);
    }

    fn interrupted(&mut self) {
        if self.last.take().is_some() {
            self.queue.clear();
            self.load.drop_outliers();
            self.phase = if self.load.gpu.is_known() { Phase::Paused } else { Phase::New };
        }
    }

    /// Half of what the busier of CPU and GPU leaves, since a job's own estimate of its cost is rough.
    fn spare(&self, now: Instant) -> Span {
        let gpu = self.load.gpu_at(self.governor.pixels());
        let mut busy = gpu.max(self.load.cpu.expected() + self.load.handover.expected());
        if let Some(last) = self.last.filter(|last| self.host.owns_wait || last.placement.present_at.is_some()) {
            // The thread's waits cannot be cut short here, so they are not spare.
            busy = busy.max(now - last.taken);
        }
        let backlog = (self.queue.other_work_until - now - gpu).max(Span::ZERO);
        ((self.slot() - busy - backlog) / 2).max(LEAST_SPARE)
    }

    fn spent(&mut self, now: Instant, work: Span) {
        if work > Span::ZERO {
            self.queue.other_work_until = self.gpu_free().max(now) + work.min(self.slot());
        }
    }
}
