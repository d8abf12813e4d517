//! One turn of the loop: what is handed out, and when a frame is taken.

use super::presence::Undrawn;
use super::{Frame, FrameLoop, Open, stage};
use crate::{
    ASSUMED_PERIOD, ClockInput, Event, FrameRecord, FrameTime, Host, HostError, Instant, Lifecycle, Offer, Outcome,
    Pacer, Permit, Plan, Policy, Situation, Span, Take,
};

/// How often a paused loop looks at its host. Longer, and a resume or a stop is felt to lag; shorter costs battery.
const PAUSED_POLL: Span = Span::from_millis(20);
/// The longest wait that a policy or a host can ask for in one step, so that a stop or a pause is seen in time.
const LONGEST_WAIT: Span = Span::from_millis(100);
/// How long a runtime gets to wind its session down after a stop.
const EXIT_PATIENCE: Span = Span::from_secs(2);

/// What to do next.
#[must_use = "a frame that is dropped is ended undrawn"]
pub enum Step<'a, H: Host, P: Policy = Pacer> {
    /// Update, encode, latch and submit this frame.
    Frame(Frame<'a, H, stage::Taken, P>),
    /// There is nothing to do yet.
    Wait(Wait<'a, H>),
    /// Something has happened.
    Event(Event),
    /// The host or a [`Stop`](super::Stop) has ended the loop.
    Exit,
}

/// When to step again. Stepping sooner does no harm.
pub struct Wait<'a, H: Host> {
    host: &'a mut H,
    until: Instant,
}

impl<H: Host> Wait<'_, H> {
    /// The instant, on the host's timeline.
    pub fn until(&self) -> Instant {
        self.until
    }

    /// How long that is from now, for an event loop's timer.
    pub fn remaining(&self) -> Span {
        (self.until - self.host.now()).max(Span::ZERO)
    }

    /// Blocks until then.
    pub fn sleep(self) {
        self.host.sleep_until(self.until);
    }
}

enum Next {
    Frame,
    Wait(Instant),
    Event(Event),
    Exit,
}

impl<H: Host, P: Policy> FrameLoop<H, P> {
    /// Returns a frame, an event, or when to step again. It blocks only where the runtime does, as in `xrWaitFrame`.
    ///
    /// An error from the host between a frame's stages ends that frame and is returned here. A lost host gives
    /// [`Lifecycle::Lost`] once and then [`HostError::Lost`] at each step: [`disconnect`](Self::disconnect) and go on
    /// with a new one.
    pub fn step(&mut self) -> Result<Step<'_, H, P>, HostError> {
        Ok(match self.advance()? {
            Next::Frame => Step::Frame(Frame::new(self)),
            Next::Wait(until) => Step::Wait(Wait { host: &mut self.link.host.0, until }),
            Next::Event(event) => Step::Event(event),
            Next::Exit => Step::Exit,
        })
    }

    fn advance(&mut self) -> Result<Next, HostError> {
        if self.link.open.as_ref().is_some_and(|open| open.handed_out) {
            // Only `mem::forget` gets here.
            self.end_frame(Err(Undrawn::Dropped));
        }
        if self.link.open.is_none() {
            self.poll_status();
            self.collect_shown();
            self.state.journal.settle(self.link.host.now());
        }
        if let Some(next) = self.pending()? {
            return Ok(next);
        }
        let now = self.link.host.now();
        if self.is_over(now) {
            return Ok(Next::Exit);
        }
        let come_back = self.take(now).unwrap_or_else(|error| {
            self.fail(error);
            now
        });
        Ok(self.pending()?.unwrap_or(Next::Wait(come_back)))
    }

    /// What has to be handed out before anything new is taken.
    fn pending(&mut self) -> Result<Option<Next>, HostError> {
        if let Some(event) = self.state.presence.next_event().or_else(|| self.link.host.next_event()) {
            return Ok(Some(Next::Event(event)));
        }
        match self.link.fault.take() {
            Some(lost @ HostError::Lost(_)) => Err(self.link.fault.insert(lost).clone()),
            Some(error) => Err(error),
            None => Ok(self.link.open.as_mut().map(|open| {
                open.handed_out = true;
                Next::Frame
            })),
        }
    }

    fn is_over(&mut self, now: Instant) -> bool {
        if self.state.stop.is_requested() && self.state.exit_by.is_none() {
            self.state.exit_by = Some(if self.link.host.request_exit() { now } else { now + EXIT_PATIENCE });
        }
        self.state.presence.status().exiting || self.state.exit_by.is_some_and(|limit| now >= limit)
    }

    /// Takes a frame if it is time, and gives the instant to come back at if that leaves none open.
    fn take(&mut self, now: Instant) -> Result<Instant, HostError> {
        let Self { link, state } = self;
        let status = state.presence.status();
        let permit = state.gate().try_permit().ok().filter(|_| status.lifecycle == Lifecycle::Active);
        if !status.running || (permit.is_none() && !link.traits.frames_while_paused) {
            state.jobs_have_run = false;
            return Ok(now + PAUSED_POLL);
        }
        let resumed = state.presence.is_resuming();
        if resumed {
            state.policy.interrupted();
        }
        let next = state.policy.next_take(now);
        if next.at.max(state.hold) > now {
            state.asked_early = false;
            return Ok(next.at.max(state.hold).min(now + LONGEST_WAIT));
        }

        let frame = state.ledger.taken + 1;
        link.host.hold_cadence(state.policy.held_cadence());
        let offer = match link.host.0.take(frame)? {
            Take::Frame(offer) => Some(offer),
            Take::Cancelled => None,
            refusal @ (Take::NotBefore(instant) | Take::Busy(instant)) => {
                state.asked_early = matches!(refusal, Take::NotBefore(_));
                state.hold = instant.min(now + LONGEST_WAIT);
                return Ok(state.hold);
            }
        };
        let taken = link.host.now();
        state.ledger.taken = frame;
        state.jobs_have_run = false;
        // After a wake-up that came a refresh late, the spacing holds a skip after all.
        let punctual = taken - state.hold < state.clock.period().unwrap_or(ASSUMED_PERIOD) / 2;
        let earliest = std::mem::take(&mut state.asked_early) && punctual;
        let input =
            ClockInput { taken: Some(taken), resumed, cadence: next.cadence, earliest, ..ClockInput::default() };
        let record = FrameRecord { frame, input, asked: Some(now), taken, ..FrameRecord::default() };
        match offer {
            Some(offer) => self.open(record, offer, permit, now),
            None => self.book_cancelled(record, now),
        }
        Ok(self.state.hold)
    }

    fn open(&mut self, mut record: FrameRecord, offer: Offer, permit: Option<Permit>, asked: Instant) {
        let Self { link, state } = self;
        state.presence.offered(offer.should_draw, permit.is_some(), &link.host.0, state.ledger);
        let draws = permit.is_some() && offer.should_draw;
        record.deadline = offer.deadline;
        record.input = ClockInput {
            predicted: Some(offer.predicted),
            reported_period: offer.reported_period,
            display_period: offer.display_period,
            source: offer.source,
            variable_refresh: offer.variable_refresh,
            resumed: record.input.resumed || !draws,
            ..record.input
        };
        let reading = state.clock.observe(&record.input);
        if reading.is_break {
            state.policy.interrupted();
        }
        let mut plan = Plan::default();
        if draws {
            plan = state.policy.plan(&Situation { frame: record.frame, now: record.taken, offer, reading });
        }
        record.landing = plan.landing;
        let aim = state.pose(&mut record, &reading);
        let time = FrameTime {
            presentation: record.tick.posed,
            delta: record.tick.delta,
            game_time: record.tick.game_time,
            period: record.tick.period.unwrap_or(ASSUMED_PERIOD),
            skipped: record.tick.skipped,
            index: record.frame,
            source: offer.source,
        };
        link.open = Some(Open { record, time, aim, plan, permit, asked, handed_out: false });
        if !draws {
            self.end_frame(Err(Undrawn::Unseen));
        }
    }

    fn book_cancelled(&mut self, mut record: FrameRecord, asked: Instant) {
        let reading = self.state.clock.observe(&record.input);
        self.state.pose(&mut record, &reading);
        record.outcome = Outcome::Cancelled;
        self.state.hold_after(asked);
        self.book(record);
    }
}
