//! The part of a loop that outlives its host.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use super::journal::Journal;
use super::presence::Presence;
use super::{FrameLoop, Hosted, Link};
use crate::{
    ASSUMED_PERIOD, FrameClock, FrameRecord, Gate, Host, Instant, Ledger, Lifecycle, Pacer, Policy, Reading, Span,
    Stats,
};

/// Two reads of one clock are microseconds apart, and a wrong epoch is off by far more than this.
const CLOCK_TOLERANCE: Span = Span::from_millis(2);

/// Which instant objects are posed for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PoseClock {
    /// The instant at which the frame is shown.
    #[default]
    Presentation,
    /// The instant of the update, as most engines do. It judders, and is here to show that.
    Wall,
}

/// A loop with no host: its clock, gate, records and pacer, kept for [`LoopState::connect`].
pub struct LoopState<P: Policy = Pacer> {
    pub(super) policy: P,
    pub(super) clock: FrameClock,
    pose_clock: PoseClock,
    /// The last wall-clock pose, and the game time at it.
    wall: (Option<Instant>, Span),
    pub(super) presence: Presence,
    pub(super) journal: Journal,
    pub(super) ledger: Ledger,
    pub(super) stop: Stop,
    pub(super) exit_by: Option<Instant>,
    /// No take before this, so that undrawn frames keep to the display's rate.
    pub(super) hold: Instant,
    /// The host refused the last take because its refresh had a frame already.
    pub(super) asked_early: bool,
    pub(super) jobs_have_run: bool,
    /// When the runtime's counters are next read.
    pub(super) metrics_due: Instant,
}

/// Asks a loop to end, from any thread or a signal handler.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// The loop shuts its host down and then returns [`Step::Exit`](super::Step::Exit).
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether anyone has asked.
    pub fn is_requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl<P: Policy> LoopState<P> {
    /// A loop with no host yet. Its gate is closed until one is connected.
    pub fn new(policy: P) -> Self {
        Self {
            policy,
            clock: FrameClock::default(),
            pose_clock: PoseClock::default(),
            wall: (None, Span::ZERO),
            presence: Presence::new(),
            journal: Journal::new(),
            ledger: Ledger::default(),
            stop: Stop::default(),
            exit_by: None,
            hold: Instant::ZERO,
            asked_early: false,
            jobs_have_run: false,
            metrics_due: Instant::ZERO,
        }
    }

    /// Continues on `host`, with the calling thread as the loop's. Frame numbers and game time carry on.
    pub fn connect<H: Host>(mut self, mut host: H) -> FrameLoop<H, P> {
        let traits = host.traits();
        let clock_offset = host.clock_offset();
        match clock_offset {
            Some(offset) if offset.abs() > CLOCK_TOLERANCE => {
                tracing::warn!("the {} host's clock, and so its frame times, are {offset:.3} off ours", traits.name);
            }
            Some(offset) => tracing::debug!("the {} host's clock is within {:.3} of ours", traits.name, offset.abs()),
            None => {}
        }
        self.presence.connect(&mut host, self.ledger);
        self.policy.connect(traits);
        let runtime = traits.owns_wait.then(|| host.runtime_traits());
        runtime.into_iter().for_each(|runtime| self.policy.connect_runtime(runtime));
        self.journal.expect(traits.shown, runtime);
        (self.hold, self.exit_by) = (Instant::ZERO, None);
        FrameLoop { link: Link { host: Hosted(host), traits, clock_offset, open: None, fault: None }, state: self }
    }

    /// The gate. It shuts down when the loop is dropped.
    pub fn gate(&self) -> &Gate {
        self.presence.gate()
    }

    /// The state that the app is in.
    pub fn lifecycle(&self) -> Lifecycle {
        self.presence.lifecycle()
    }

    /// The counts of frames taken, drawn, undrawn and cancelled so far.
    pub fn ledger(&self) -> Ledger {
        self.ledger
    }

    /// The totals over finished records, which trail the ledger by the frames still on their way to the display.
    pub fn stats(&self) -> &Stats {
        self.journal.stats()
    }

    /// The oldest finished record that has not been read. Read them after each step: only the last 256 are kept.
    pub fn next_record(&mut self) -> Option<FrameRecord> {
        self.journal.pop()
    }

    /// The pacer.
    pub fn pacer(&self) -> &P {
        &self.policy
    }

    /// The pacer, to change its settings.
    pub fn pacer_mut(&mut self) -> &mut P {
        &mut self.policy
    }

    /// Chooses the instant that objects are posed for, from the next frame on.
    pub fn set_pose_clock(&mut self, clock: PoseClock) {
        self.pose_clock = clock;
    }

    /// A handle that ends the loop.
    pub fn stop(&self) -> Stop {
        self.stop.clone()
    }

    /// Poses the frame of `record`, and gives the instant for the head.
    pub(super) fn pose(&mut self, record: &mut FrameRecord, reading: &Reading) -> Instant {
        let tick = self.clock.pose(reading, record.landing);
        let (last, game_time) = self.wall;
        record.tick = tick;
        if self.pose_clock == PoseClock::Wall {
            let passes = last.filter(|_| !record.input.resumed && !tick.is_break);
            record.tick.delta = passes.map_or(Span::ZERO, |last| record.taken - last);
            record.tick.posed = record.taken;
        }
        record.tick.game_time = game_time + record.tick.delta;
        self.wall = (Some(record.taken), record.tick.game_time);
        tick.posed
    }

    /// Puts the next take off until a period after `asked`.
    pub(super) fn hold_after(&mut self, asked: Instant) {
        self.hold = asked + self.clock.period().unwrap_or(ASSUMED_PERIOD);
    }
}
