//! A host with no display: the simulator's compositor, running in real time over a real GPU.
//!
//! The GPU end time from [`FrameLoop::report_gpu`](steadyframe_core::FrameLoop::report_gpu) decides which refresh shows
//! a frame, by the simulator's model of Vision Pro. So its missed frames come from a model, not a headset.

use std::collections::VecDeque;

use steadyframe_core::{
    Ended, Ending, Fov, Gate, GpuReport, Host, HostError, HostTraits, Instant, Permit, Shown, ShownTimes, Span, Status,
    Take, Views, system_clock,
};
use steadyframe_gpu::{Gpu, GpuError, Requirements, Target};
use steadyframe_sim::{Compositor, Scenario, swaying_head};

/// The height of each eye's field, in degrees: about a headset's.
const FIELD: f32 = 90.0;
/// With the queue full for this long, the GPU is asked whether it is idle: then no reports are coming.
const REPORT_PATIENCE: Span = Span::from_millis(250);

/// The display that is modelled.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Config {
    /// The refresh rate, from 24 to 500.
    pub hz: f64,
    /// One eye's width and height.
    pub size: [u32; 2],
    /// The head turns and sways a little. If not, it stays at the origin.
    pub moving_head: bool,
}

impl Default for Config {
    /// Vision Pro's usual rate and size.
    fn default() -> Self {
        Self { hz: 90.0, size: [2048, 1984], moving_head: true }
    }
}

/// Two eyes in memory, on a modelled compositor whose grid starts at the first take.
#[derive(Debug)]
pub struct HeadlessHost {
    config: Config,
    gpu: Gpu,
    target: Target,
    compositor: Compositor,
    origin: Option<Instant>,
    /// The open frame and its prediction.
    open: (u64, Instant),
    full_since: Option<Instant>,
    /// The frames on the GPU, and the ones that it ended with no report, whose fate is unknown.
    unreported: VecDeque<u64>,
    given_up: VecDeque<u64>,
}

impl HeadlessHost {
    /// Opens the best GPU there is.
    pub fn new(config: Config, requirements: &Requirements) -> Result<Self, HostError> {
        Self::on(config, Gpu::headless(requirements).map_err(unavailable)?)
    }

    /// Uses a GPU that is already open.
    pub fn on(config: Config, gpu: Gpu) -> Result<Self, HostError> {
        let scenario = Scenario { hz: config.hz, ..Scenario::default() };
        scenario.check().map_err(|error| HostError::Failed(error.to_string()))?;
        Ok(Self {
            config,
            target: Target::offscreen(&gpu, config.size, 2).map_err(|error| HostError::Failed(error.to_string()))?,
            gpu,
            compositor: Compositor::new(&scenario),
            origin: None,
            open: (0, Instant::ZERO),
            full_since: None,
            unreported: VecDeque::new(),
            given_up: VecDeque::new(),
        })
    }

    /// The GPU.
    pub fn gpu(&self) -> &Gpu {
        &self.gpu
    }

    /// What every frame is drawn into.
    pub fn target(&self) -> &Target {
        &self.target
    }

    /// From the compositor's timeline to the system's.
    fn shift(&self) -> Span {
        self.origin.unwrap_or_default() - Instant::ZERO
    }

    /// Lets an app go on that reports no GPU times, as on a GPU with no timestamps.
    fn watch_full_queue(&mut self, now: Instant) {
        let waited = now - *self.full_since.get_or_insert(now);
        let never_reported = !self.given_up.is_empty() || waited > REPORT_PATIENCE;
        let is_idle = || self.gpu.device().poll(wgpu::PollType::Poll).is_ok_and(|status| status.is_queue_empty());
        if let Some(&newest) = self.unreported.back().filter(|_| never_reported && is_idle()) {
            self.compositor.finished(newest, now - self.shift());
            self.given_up.append(&mut self.unreported);
        }
    }
}

fn unavailable(error: GpuError) -> HostError {
    HostError::Unavailable(error.to_string())
}

impl Host for HeadlessHost {
    type Target = Target;

    fn traits(&self) -> HostTraits {
        HostTraits { shown: ShownTimes::Modelled, ..HostTraits::named("headless") }
    }

    fn status(&mut self) -> Result<Status, HostError> {
        match self.gpu.check() {
            Ok(()) => Ok(Status::ACTIVE),
            Err(GpuError::Lost(cause)) => Err(HostError::Lost(cause)),
            Err(error) => Err(HostError::Failed(error.to_string())),
        }
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        let now = system_clock::now();
        self.origin.get_or_insert(now);
        let shift = self.shift();
        Ok(match self.compositor.take(now - shift) {
            Take::Frame(mut offer) => {
                offer.predicted += shift;
                offer.deadline = offer.deadline.map(|deadline| deadline + shift);
                offer.input_time = offer.input_time.map(|input_time| input_time + shift);
                // A busy machine can miss the first refreshes, from which the period would be learnt.
                offer.display_period = Some(self.compositor.period());
                (self.open, self.full_since) = ((frame, offer.predicted), None);
                Take::Frame(offer)
            }
            Take::NotBefore(instant) => Take::NotBefore(instant + shift),
            Take::Busy(instant) => {
                self.watch_full_queue(now);
                Take::Busy(instant + shift)
            }
            Take::Cancelled => Take::Cancelled,
        })
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<Target>, HostError> {
        Ok(Some(self.target.clone()))
    }

    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError> {
        let since = if self.config.moving_head { instant - self.origin.unwrap_or(instant) } else { Span::ZERO };
        let [width, height] = self.config.size;
        Ok(Some(swaying_head(since, Fov::symmetric(FIELD.to_radians(), width as f32 / height as f32))))
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        let (frame, predicted) = self.open;
        if ending.drawn.is_some() {
            self.compositor.submitted(frame);
            self.compositor.presented(system_clock::now() - self.shift(), ending.posed - self.shift());
            self.unreported.push_back(frame);
        }
        Ok(Ended { cancelled: false, final_predicted: Some(predicted) })
    }

    fn next_shown(&mut self) -> Option<Shown> {
        let Shown { frame, at } = self.compositor.next_shown(system_clock::now() - self.shift())?;
        let is_known = self.given_up.pop_front_if(|unknown| *unknown == frame).is_none();
        Some(Shown { frame, at: at.filter(|_| is_known).map(|at| at + self.shift()) })
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        self.gpu.attach(gate);
        false
    }

    fn gpu_finished(&mut self, report: &GpuReport) {
        while let Some(frame) = self.unreported.pop_front_if(|frame| *frame <= report.frame) {
            self.given_up.extend((frame < report.frame).then_some(frame));
        }
        self.compositor.finished(report.frame, report.end - self.shift());
    }
}
