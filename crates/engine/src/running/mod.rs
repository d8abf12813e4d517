//! An app on a host: the loop's turns, and the recovery from a loss.

mod recovery;

use steadyframe_core::{
    Event, FrameLoop, HostError, Instant, JobHandle, LoopState, Pacer, Policy, ShownTimes, Span, Stats, Step,
    system_clock,
};
use steadyframe_gpu::Requirements;
use steadyframe_render::{RenderError, Renderer};

use self::recovery::{Action, Outage};
use crate::frame::Submitted;
use crate::{App, Error, GpuHost, HostInfo, Timeline, jobs};

/// How long the end of a run waits to hear of its last frames: six refreshes of the slowest display. A window that has
/// been closed never tells, and makes its user wait this long.
const SHOWN_PATIENCE: Span = Span::from_millis(250);

type Connect<H> = Box<dyn FnMut(&Requirements) -> Result<H, HostError>>;

/// An app on a host, for a caller that has an event loop of its own. [`App::run`] needs none of this.
pub struct Running<H: GpuHost> {
    // The renderer has to go before the host, so the app is declared first.
    app: App,
    link: Link<H>,
    /// The last host's.
    timeline: Box<dyn Timeline>,
    connect: Connect<H>,
    uploads: Option<JobHandle<()>>,
    first_frame: Option<Instant>,
}

/// The loop, with a host or without one.
#[allow(clippy::large_enum_variant, reason = "an app has one")]
enum Link<H: GpuHost> {
    /// With the outage that this host ended, if it ended one.
    Live(FrameLoop<H>, Option<Outage>),
    Lost(LoopState, Outage),
}

impl<H: GpuHost> Link<H> {
    fn frames(&mut self) -> Option<&mut FrameLoop<H>> {
        match self {
            Self::Live(frames, _) => Some(frames),
            Self::Lost(..) => None,
        }
    }

    fn state(&mut self) -> &mut LoopState {
        match self {
            Self::Live(frames, _) => frames,
            Self::Lost(state, _) => state,
        }
    }

    fn change(&mut self, change: impl FnOnce(Self) -> Self) {
        // The stand-in is seen only if `change` panics.
        let outage = Outage::begin(Instant::ZERO, HostError::Lost("the host panicked".into()));
        *self = change(std::mem::replace(self, Self::Lost(LoopState::new(Pacer::default()), outage)));
    }
}

/// What to do after a [`Running::turn`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub enum Turn {
    /// A frame was made. Turn again.
    Frame,
    /// Turn again at this instant on the host's timeline, or sooner.
    Wait(Instant),
    /// The run is over: [`finish`](Running::finish) it.
    Exit,
}

impl App {
    /// Starts on a host that `connect` makes. It is called again after each loss, once the old host is dropped.
    pub fn start<H: GpuHost>(
        self,
        mut connect: impl FnMut(&Requirements) -> Result<H, HostError> + 'static,
    ) -> Result<Running<H>, Error> {
        let host = connect(&Renderer::requirements())?;
        Running::new(self, host, Box::new(connect))
    }
}

/// A user's own host may not attach the gate itself.
fn go_live<H: GpuHost>(state: LoopState, host: H) -> FrameLoop<H> {
    host.gpu().attach(state.gate());
    state.connect(host)
}

impl<H: GpuHost> Running<H> {
    pub(crate) fn new(app: App, host: H, connect: Connect<H>) -> Result<Self, Error> {
        let (timeline, state) = (host.timeline(), LoopState::new(Pacer::new(app.pacer)));
        let link = Link::Live(go_live(state, host), None);
        let mut running = Self { app, link, timeline, connect, uploads: None, first_frame: None };
        running.build_gpu_state().and_then(|()| Ok(running.app.start_trace()?)).map_err(|error| running.fail(error))?;
        let HostInfo { name, runtime, adapter, .. } = &running.app.host;
        tracing::info!("the host is {}, on {adapter}", runtime.as_deref().unwrap_or(name));
        Ok(running)
    }

    /// The app.
    pub fn app(&mut self) -> &mut App {
        &mut self.app
    }

    /// The host, unless it is lost.
    pub fn host(&mut self) -> Option<&mut steadyframe_core::Hosted<H>> {
        self.link.frames().map(FrameLoop::host_mut)
    }

    /// Makes a frame if one is due, hands out events and records, and gives jobs the time that is spare. It blocks only
    /// where the runtime owns the wait, up to the latch, and while it rebuilds after a loss.
    pub fn turn(&mut self) -> Result<Turn, Error> {
        self.turn_with(&mut |_| {})
    }

    /// Blocks until an instant that a turn gave.
    pub fn sleep_until(&mut self, instant: Instant) {
        match self.host() {
            Some(host) => host.sleep_until(instant),
            None => self.timeline.sleep_until(instant),
        }
    }

    /// Turns and sleeps until the end.
    pub fn run(mut self) -> Result<Stats, Error> {
        loop {
            match self.turn()? {
                Turn::Frame => {}
                Turn::Wait(instant) => self.sleep_until(instant),
                Turn::Exit => return self.finish(),
            }
        }
    }

    /// Waits for the last frames, hands out their records, and tells the extensions that the run is over.
    pub fn finish(mut self) -> Result<Stats, Error> {
        if let Some(gpu) = self.app.gpu() {
            // A loss now costs only the last frames' GPU times.
            gpu.wait_idle().ok();
        }
        self.report_gpu();
        if let Some(frames) = self.link.frames() {
            await_shown_times(frames);
            frames.flush();
        }
        self.hand_out_records().map_err(|error| self.fail(error))?;
        self.app.finish()
    }

    /// `look` sees each frame between its submit and its end.
    pub(crate) fn turn_with(&mut self, look: &mut dyn FnMut(Submitted<'_>)) -> Result<Turn, Error> {
        let turn = self.step(look).or_else(|error| match error.as_loss() {
            Some(cause) => self.lose(cause, true).map(|()| Turn::Wait(self.timeline.now())),
            None => Err(error),
        });
        turn.and_then(|turn| self.hand_out_records().map(|()| turn)).map_err(|error| self.fail(error))
    }

    /// Ends the run with a loss that no new host can mend, such as the window's.
    #[cfg(feature = "window")]
    pub(crate) fn lose_for_good(mut self, cause: HostError) -> Error {
        let error = self.lose(cause.clone(), false).err().unwrap_or(cause.into());
        self.fail(error)
    }

    /// Hands out the last records and tells the extensions, while the host is still there.
    pub(crate) fn fail(&mut self, error: Error) -> Error {
        // The frames before a fault are the ones that a trace is wanted for.
        if let Some(frames) = self.link.frames() {
            frames.flush();
        }
        // The first error is the one to report.
        self.hand_out_records().ok();
        self.app.fail(error)
    }

    fn is_over(&self, now: Instant) -> bool {
        let is_time = self.first_frame.zip(self.app.options.duration).is_some_and(|(first, run)| now - first >= run);
        is_time || self.app.stop.is_requested()
    }

    fn step(&mut self, look: &mut dyn FnMut(Submitted<'_>)) -> Result<Turn, Error> {
        self.report_gpu();
        let now = self.host().map(|host| host.now()).unwrap_or_else(|| self.timeline.now());
        let is_over = self.is_over(now);
        let Self { app, link: Link::Live(frames, _), first_frame, .. } = self else {
            return if is_over { Ok(Turn::Exit) } else { self.recover() };
        };
        frames.host().gpu().check().map_err(RenderError::from)?;
        let turn = loop {
            if is_over || app.stop.is_requested() {
                frames.stop().request();
            }
            frames.pacer_mut().settings = app.pacer;
            app.levers.drain(..).for_each(|lever| frames.pacer_mut().add_lever(&lever));
            frames.set_pose_clock(app.pose_clock);
            match frames.step()? {
                Step::Frame(frame) => {
                    first_frame.get_or_insert_with(|| frame.host().now());
                    app.make_frame(frame, look)?;
                    break Turn::Frame;
                }
                Step::Event(event) => app.hear(event)?,
                Step::Wait(wait) => break Turn::Wait(wait.until()),
                Step::Exit => return Ok(Turn::Exit),
            }
        };
        // A hidden app makes no frames, and has to hear of it too.
        app.follow_focus(frames.host())?;
        (app.ledger, app.pacer_status) = (frames.ledger(), frames.pacer().status());
        // A runtime may hand out only frames that nobody sees.
        if app.ledger.taken > 0 {
            first_frame.get_or_insert_with(|| frames.host().now());
        }
        if let Some(light) = frames.host_mut().room_light() {
            app.scene.environment.map = light.into();
        }
        self.run_jobs();
        Ok(turn)
    }

    fn report_gpu(&mut self) {
        if let Some((frames, renderer)) = self.link.frames().zip(self.app.renderer.as_mut()) {
            while let Some(report) = renderer.poll() {
                frames.report_gpu(report);
            }
        }
    }

    fn run_jobs(&mut self) {
        let Some((frames, renderer)) = self.link.frames().zip(self.app.renderer.as_mut()) else { return };
        // An upload fails only with the device, which the next turn finds.
        if !renderer.progress().is_done() && self.uploads.as_ref().is_none_or(JobHandle::is_finished) {
            self.uploads = Some(self.app.background.jobs.spawner().spawn("uploads", jobs::upload));
        }
        frames.run_jobs(&mut self.app.background.jobs, renderer);
    }

    fn hand_out_records(&mut self) -> Result<(), Error> {
        self.app.hand_out_records(self.link.state())
    }

    /// Builds all GPU state from the scene.
    fn build_gpu_state(&mut self) -> Result<(), Error> {
        let Self { app, link: Link::Live(frames, _), .. } = self else { return Ok(()) };
        let (host, gpu) = (frames.host(), frames.host().gpu());
        app.host = HostInfo {
            name: host.traits().name,
            runtime: host.runtime(),
            adapter: gpu.name(),
            is_software: gpu.is_software(),
            clock_offset: frames.clock_offset(),
            ahead_of_system_clock: Some(host.now() - system_clock::now()),
            ..app.host
        };
        app.gate = Some(frames.gate().clone());
        app.renderer = Some(Renderer::new(gpu, app.graphics));
        app.call(|_, _| Ok(()))?;
        app.scene.update();
        // At a closed gate the scene arrives in slices, once that opens.
        frames.gate().try_permit().map_or(Ok(()), |permit| app.rehearse(&mut **frames.host_mut(), &permit))
    }

    /// Drops the host and all that was made on its device.
    fn lose(&mut self, cause: HostError, may_return: bool) -> Result<(), Error> {
        if let Some(mut renderer) = self.app.renderer.take() {
            self.app.passes.splice(..0, renderer.take_passes());
        }
        let (now, mut events) = (self.timeline.now(), Vec::new());
        let patience = Some(self.app.options.patience).filter(|_| may_return && !self.is_over(now));
        self.link.change(|link| {
            let Link::Live(mut frames, earlier) = link else { return link };
            frames.lose(cause.to_string());
            // The loop hands its events out ahead of the loss.
            while let Ok(Step::Event(event)) = frames.step() {
                events.push(event);
            }
            let outage = earlier.and_then(|outage| outage.relapse(now, cause.clone())).unwrap_or_else(|| {
                match patience {
                    Some(patience) => tracing::warn!("{cause}; trying again for {:.0} s", patience.as_secs_f64()),
                    None => tracing::warn!("{cause}"),
                }
                Outage::begin(now, cause)
            });
            Link::Lost(frames.disconnect(), outage)
        });
        events.into_iter().try_for_each(|event| self.app.hear(event))
    }

    fn recover(&mut self) -> Result<Turn, Error> {
        #[cfg(all(feature = "android", target_os = "android"))]
        self.app.drain_activity_events();
        if let Link::Lost(_, outage) = &mut self.link {
            match outage.next(self.timeline.now(), self.app.options.patience) {
                Action::Wait(until) => return Ok(Turn::Wait(until)),
                Action::GiveUp(error) => return Err(error),
                Action::Connect => match (self.connect)(&Renderer::requirements()) {
                    Ok(host) => self.take_over(host)?,
                    Err(error) => outage.tried(self.timeline.now(), Some(error)),
                },
            }
        }
        Ok(Turn::Wait(self.timeline.now()))
    }

    fn take_over(&mut self, host: H) -> Result<(), Error> {
        tracing::info!("a new host has taken over, so the scene is loaded again");
        self.app.host.recoveries += 1;
        self.timeline = host.timeline();
        self.link.change(|link| match link {
            Link::Lost(state, outage) => Link::Live(go_live(state, host), Some(outage)),
            live @ Link::Live(..) => live,
        });
        let built = self.build_gpu_state();
        // The host has to last from here, however long the scene took to load.
        if let Link::Live(_, Some(outage)) = &mut self.link {
            outage.tried(self.timeline.now(), None);
        }
        built
    }
}

/// The last frames are shown a few refreshes after the GPU has ended them.
fn await_shown_times<H: GpuHost>(frames: &mut FrameLoop<H>) {
    let (give_up, is_told) =
        (frames.host().now() + SHOWN_PATIENCE, frames.host().traits().shown != ShownTimes::Unknown);
    frames.stop().request();
    while is_told
        && frames.step().is_ok()
        && frames.stats().frames.taken < frames.ledger().taken
        && frames.host().now() < give_up
    {
        let soon = frames.host().now() + SHOWN_PATIENCE / 32;
        frames.host_mut().sleep_until(soon);
    }
}

/// What every run does between its frames and at its end, the test host's too.
impl App {
    pub(crate) fn hand_out_records<P: Policy>(&mut self, state: &mut LoopState<P>) -> Result<(), Error> {
        self.ledger = state.ledger();
        self.stats.clone_from(state.stats());
        while let Some(record) = state.next_record() {
            self.write_trace(&record);
            self.call(|extension, app| extension.record(app, &record))?;
        }
        Ok(())
    }

    /// A trace that could not be written does not keep the extensions from saving their results.
    pub(crate) fn finish(&mut self) -> Result<Stats, Error> {
        let traced = self.finish_trace(false);
        self.call(|extension, app| extension.finish(app)).map_err(|error| self.fail(error))?;
        traced?;
        Ok(self.stats.clone())
    }

    pub(crate) fn fail(&mut self, error: Error) -> Error {
        if let Err(other) = self.finish_trace(true) {
            tracing::error!("{other}");
        }
        self.report_failure(&error);
        error
    }

    pub(crate) fn hear(&mut self, event: Event) -> Result<(), Error> {
        if event == Event::Recentred {
            self.forget_hand_motion();
        }
        match (event, &mut self.renderer) {
            (Event::Lifecycle(lifecycle), _) => self.lifecycle = lifecycle,
            (Event::Recentred, Some(renderer)) => renderer.reset_history(),
            _ => {}
        }
        self.call(|extension, app| extension.event(app, event))
    }
}
