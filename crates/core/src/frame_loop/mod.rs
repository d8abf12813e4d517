//! The one loop. Every host, the simulator among them, runs under this code.

mod frame;
mod hosted;
mod journal;
mod presence;
mod state;
mod step;
mod trouble;

pub use frame::{Frame, stage};
pub use hosted::Hosted;
pub use state::{LoopState, PoseClock, Stop};
pub use step::{Step, Wait};

use self::presence::Undrawn;
use crate::{
    Drawn, Ending, FrameRecord, FrameTime, GpuReport, Host, HostError, HostTraits, Instant, Jobs, Lifecycle, Outcome,
    Pacer, Permit, Plan, Policy, Span, Views,
};

/// The time that jobs get in each turn of a hidden loop, which has no frame to protect.
const HIDDEN_BUDGET: Span = Span::from_millis(10);
/// How often the runtime's counters are read. Each reading is a call into the runtime, and they change slowly.
const METRICS_INTERVAL: Span = Span::from_millis(250);

/// Takes frames from a [`Host`], paces them, and ends every one. See the crate's front page for a whole loop.
pub struct FrameLoop<H: Host, P: Policy = Pacer> {
    link: Link<H>,
    state: LoopState<P>,
}

struct Link<H: Host> {
    host: Hosted<H>,
    traits: HostTraits,
    clock_offset: Option<Span>,
    open: Option<Open>,
    /// An error that `step` returns once the events before it have been handed out.
    fault: Option<HostError>,
}

/// The frame between its take and its end.
struct Open {
    record: FrameRecord,
    time: FrameTime,
    /// The instant that the head is posed for.
    aim: Instant,
    plan: Plan,
    permit: Option<Permit>,
    asked: Instant,
    handed_out: bool,
}

impl<H: Host> FrameLoop<H> {
    /// A loop over `host`, with the default pacer.
    pub fn new(host: H) -> Self {
        LoopState::new(Pacer::default()).connect(host)
    }
}

impl<H: Host, P: Policy> std::ops::Deref for FrameLoop<H, P> {
    type Target = LoopState<P>;

    fn deref(&self) -> &LoopState<P> {
        &self.state
    }
}

impl<H: Host, P: Policy> std::ops::DerefMut for FrameLoop<H, P> {
    fn deref_mut(&mut self) -> &mut LoopState<P> {
        &mut self.state
    }
}

impl<H: Host, P: Policy> FrameLoop<H, P> {
    /// Steps until the end, sleeping in between. Before each step it asks `reports` for finished GPU work.
    pub fn run<E: From<HostError>>(
        &mut self,
        mut reports: impl FnMut() -> Option<GpuReport>,
        mut draw: impl FnMut(Frame<'_, H, stage::Taken, P>) -> Result<(), E>,
    ) -> Result<(), E> {
        loop {
            while let Some(report) = reports() {
                self.report_gpu(report);
            }
            match self.step()? {
                Step::Frame(frame) => draw(frame)?,
                Step::Wait(wait) => wait.sleep(),
                Step::Event(_) => {}
                Step::Exit => return Ok(()),
            }
        }
    }

    /// Tells the pacer what a frame cost on the GPU. Pass on all that have ended before each step.
    pub fn report_gpu(&mut self, report: GpuReport) {
        self.link.host.gpu_finished(&report);
        self.state.journal.measure(report, &mut self.state.policy);
    }

    /// Gives `jobs` the time that is spare, if the gate is open. Call it after each step: it runs them once after each
    /// drawn frame, and at each turn while the app is hidden.
    pub fn run_jobs<C>(&mut self, jobs: &mut Jobs<C>, context: &mut C) {
        if jobs.is_idle() || self.state.jobs_have_run {
            return;
        }
        let grant = jobs.names().find_map(|name| self.spare(name));
        if let Some((permit, budget)) = grant {
            let spent = jobs.run(context, &permit, budget);
            self.spent(spent);
        }
    }

    /// A permit and a budget for GPU work outside the frame, at most once between two frames. While the gate is closed
    /// there is none, and the log says once that `source` is deferred.
    pub fn spare(&mut self, source: &'static str) -> Option<(Permit, Span)> {
        self.poll_status();
        let permit = self.state.gate().try_permit_for(source).ok()?;
        if std::mem::replace(&mut self.state.jobs_have_run, true) {
            return None;
        }
        let active = self.state.lifecycle() == Lifecycle::Active;
        Some((permit, if active { self.state.policy.spare(self.link.host.now()) } else { HIDDEN_BUDGET }))
    }

    /// Tells the pacer that about so much work went to the GPU outside a frame.
    pub fn spent(&mut self, work: Span) {
        self.state.policy.spent(self.link.host.now(), work);
    }

    /// Reports a loss that the host cannot see, such as the GPU device's.
    pub fn lose(&mut self, cause: impl Into<String>) {
        self.fail(HostError::Lost(cause.into()));
    }

    /// Finishes every record with what is known now. Report the last frames' GPU times first.
    pub fn flush(&mut self) {
        self.end_frame(Err(Undrawn::Dropped));
        self.collect_shown();
        self.state.journal.flush();
    }

    /// Drops the host and keeps the rest, so that a new host can be made and [connected](LoopState::connect).
    pub fn disconnect(mut self) -> LoopState<P> {
        self.flush();
        self.state.presence.lose(&self.link.host.0, self.state.ledger);
        self.state.policy.interrupted();
        self.state
    }

    /// The host.
    pub fn host(&self) -> &H {
        &self.link.host.0
    }

    /// The host, for what only it offers.
    pub fn host_mut(&mut self) -> &mut Hosted<H> {
        &mut self.link.host
    }

    /// How far the platform's clock was from ours at the start, if they are two clocks.
    pub fn clock_offset(&self) -> Option<Span> {
        self.link.clock_offset
    }

    /// Ends the open frame, if there is one. `picture` has the views that it was drawn from, or why it is undrawn.
    fn end_frame(&mut self, picture: Result<&Views, Undrawn>) {
        let Some(Open { mut record, aim, plan, permit, asked, .. }) = self.link.open.take() else { return };
        let drawn = picture.ok().map(|views| Drawn { views, pixels: plan.pixels });
        if let Some(drawn) = drawn {
            self.link.host.0.submitted(drawn);
            if let Some(instant) = plan.present_at {
                self.link.host.sleep_until(instant);
            }
        }
        let ended = self.link.host.0.end(Ending { posed: aim, drawn, permit: permit.as_ref() });
        record.end = Some(self.link.host.now());
        drop(permit);
        record.final_predicted = ended.as_ref().ok().and_then(|ended| ended.final_predicted);
        record.outcome = match (&ended, picture) {
            (Ok(ended), Ok(_)) if !ended.cancelled => Outcome::Drawn,
            (Ok(ended), Err(_)) if !ended.cancelled => Outcome::Undrawn,
            _ => Outcome::Cancelled,
        };
        if record.outcome == Outcome::Drawn {
            record.pixels = Some(plan.pixels);
            self.state.policy.submitted(&record);
            self.read_metrics(record.taken);
        } else {
            self.state.policy.undrawn(&record);
            self.state.hold_after(asked);
        }
        if let Err(reason) = picture {
            self.state.presence.explain_undrawn(record.frame, reason);
        }
        self.book(record);
        if let Err(error) = ended {
            self.fail(error);
        }
    }

    fn read_metrics(&mut self, now: Instant) {
        if now >= self.state.metrics_due {
            self.state.metrics_due = now + METRICS_INTERVAL;
            if let Some(metrics) = self.link.host.metrics() {
                self.state.policy.metrics(now, metrics);
            }
        }
    }

    /// Enters an ended frame in the ledger and the journal.
    fn book(&mut self, record: FrameRecord) {
        self.state.ledger.close(record.outcome);
        self.state.ledger.on_paused_layer += u64::from(!self.state.presence.status().running);
        self.state.journal.push(record);
    }

    fn poll_status(&mut self) {
        if !matches!(self.link.fault, Some(HostError::Lost(_))) {
            match self.link.host.status() {
                Ok(status) if status.lifecycle == Lifecycle::Lost => self.lose("the host has gone"),
                Ok(status) => self.state.presence.polled(status, &self.link.host.0, self.state.ledger),
                Err(error) => self.fail(error),
            }
        }
    }

    fn collect_shown(&mut self) {
        while let Some(shown) = self.link.host.next_shown() {
            self.state.journal.show(shown, &mut self.state.policy);
        }
    }

    fn fail(&mut self, error: HostError) {
        if matches!(self.link.fault, Some(HostError::Lost(_))) {
            return;
        }
        if matches!(error, HostError::Lost(_)) {
            self.state.presence.lose(&self.link.host.0, self.state.ledger);
        }
        self.link.fault = Some(error);
    }
}

impl<H: Host> Drop for Link<H> {
    fn drop(&mut self) {
        if let Some(open) = self.open.take() {
            // The loop is gone, so an error cannot be reported.
            let _ = self.host.0.end(Ending { posed: open.aim, drawn: None, permit: open.permit.as_ref() });
        }
    }
}
