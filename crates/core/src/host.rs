//! What a platform has to tell the loop. A host translates its platform's calls and decides nothing.

use crate::{
    Gate, GpuReport, Input, Instant, Lifecycle, Origin, Permit, Pulse, RuntimeMetrics, RuntimeTraits, Side, Span,
    TimeSource, Views, system_clock,
};

/// A source of frames: a headset's runtime, a window, or a simulated compositor.
///
/// The loop calls [`take`](Host::take), then at most once [`acquire`](Host::acquire), then [`end`](Host::end) exactly
/// once for each offer, also while a panic unwinds. It never has two frames open. All instants are on the timeline of
/// [`now`](Host::now). Pass on the platform's times as they come: the clock checks them.
pub trait Host {
    /// What a frame is drawn into.
    type Target;

    /// How this host behaves. It is read once.
    fn traits(&self) -> HostTraits;

    /// What is known of the runtime, for a host that [owns the wait](HostTraits::owns_wait). It is read once.
    fn runtime_traits(&self) -> RuntimeTraits {
        RuntimeTraits::UNKNOWN
    }

    /// The state now. It is asked before each take and between a frame's stages, so it must be cheap.
    fn status(&mut self) -> Result<Status, HostError>;

    /// Receives [`Policy::held_cadence`](crate::Policy::held_cadence) before each take, for a platform that can use it.
    fn hold_cadence(&mut self, _cadence: u32) {}

    /// Takes frame number `frame`. It blocks only where the runtime owns the wait.
    fn take(&mut self, frame: u64) -> Result<Take, HostError>;

    /// While the open frame's target is not ready: the instant at which to acquire it all the same. The loop waits.
    fn target_pending_until(&mut self) -> Option<Instant> {
        None
    }

    /// The open frame's target, or `None` if there is none to be had this time.
    fn acquire(&mut self, permit: &Permit) -> Result<Option<Self::Target>, HostError>;

    /// The eyes as they are now expected to be at `instant`, or `None` without tracking.
    fn views(&mut self, instant: Instant) -> Result<Option<Views>, HostError>;

    /// Called when the wait before the latch is over, and the head pose is about to be read for the last time.
    fn latching(&mut self) {}

    /// Called when the open frame's work is on the GPU. The pacer may let time pass between this and [`end`](Host::end).
    fn submitted(&mut self, _drawn: Drawn<'_>) {}

    /// Ends the open frame, at whatever stage it is, by the platform's rules. After an error it counts as cancelled.
    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError>;

    /// The hands as they are now expected to be at `instant`, which is [`Frame::head_time`](crate::Frame::head_time).
    ///
    /// Ask again after the latch for fresher poses. Buttons are read once a frame, so both answers agree on them.
    fn input(&mut self, _instant: Instant) -> Input {
        Input::default()
    }

    /// The value that the platform has for the app's own action number `index`, as of this frame's [`input`](Host::input).
    /// An action of one dimension uses the first.
    fn action(&mut self, _index: usize) -> [f32; 2] {
        [0.0; 2]
    }

    /// Vibrates a controller from the instant `at`, in place of any pulse that it is playing then. It does not block.
    fn pulse(&mut self, _side: Side, _pulse: Pulse, _at: Instant) {}

    /// Whether the app gets the user's input. It does not while the system's menu is open.
    fn has_focus(&self) -> bool {
        true
    }

    /// Where the origin of the eyes' and the hands' space is.
    fn origin(&self) -> Origin {
        Origin::Head
    }

    /// The next thing that happened apart from a change of [`Status`].
    fn next_event(&mut self) -> Option<Event> {
        None
    }

    /// The next drawn frame that is known to have been shown or dropped, oldest first.
    fn next_shown(&mut self) -> Option<Shown> {
        None
    }

    /// The runtime's own performance counters, if it has any. The loop reads them a few times a second.
    fn metrics(&mut self) -> Option<RuntimeMetrics> {
        None
    }

    /// Called when the GPU has finished a frame.
    fn gpu_finished(&mut self, _report: &GpuReport) {}

    /// Gives the host the loop's gate, which is closed. A host with a GPU attaches it to that. One that hears on another
    /// thread that GPU work is forbidden answers `true`, and then opens and closes the gate itself. For the others the
    /// loop does, by their [`Status`].
    fn keep_gate(&mut self, _gate: &Gate) -> bool {
        false
    }

    /// Asks the platform to finish, and says whether it has. If not, the loop goes on until [`Status::exiting`].
    fn request_exit(&mut self) -> bool {
        true
    }

    /// The platform's own idea of now, as converted for frames, less [`now`](Host::now). `None` if they are one clock.
    fn clock_offset(&mut self) -> Option<Span> {
        None
    }

    /// The present instant.
    fn now(&self) -> Instant {
        system_clock::now()
    }

    /// A clock that also runs while the device sleeps, for the length of a pause.
    fn now_through_sleep(&self) -> Instant {
        system_clock::now_through_sleep()
    }

    /// Blocks until `instant`.
    fn sleep_until(&mut self, instant: Instant) {
        system_clock::sleep_until(instant);
    }
}

/// The ways in which hosts differ.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct HostTraits {
    /// One lower-case word, for traces and summaries.
    pub name: &'static str,
    /// The runtime blocks the take until it wants the next frame, as OpenXR's does.
    pub owns_wait: bool,
    /// While [`Status::running`], frames have to be taken and ended even if none is drawn, as on OpenXR.
    pub frames_while_paused: bool,
    /// What [`Host::next_shown`] gives.
    pub shown: ShownTimes,
}

impl HostTraits {
    /// A host that leaves the pacing to the loop and gives no shown times.
    pub const fn named(name: &'static str) -> Self {
        Self { name, owns_wait: false, frames_while_paused: false, shown: ShownTimes::Unknown }
    }
}

/// Whether a host says when its frames were shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShownTimes {
    /// It does not.
    Unknown,
    /// A model knows them, but the device that it stands for would not. They reach the record and not the pacer.
    Modelled,
    /// The platform reports them.
    Reported,
}

/// A host's state at one instant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Status {
    /// Whether the app is seen, and may use the GPU.
    pub lifecycle: Lifecycle,
    /// Whether frames can be taken: the session or layer runs.
    pub running: bool,
    /// The platform or the user has ended the app.
    pub exiting: bool,
}

impl Status {
    /// Seen and running.
    pub const ACTIVE: Self = Self { lifecycle: Lifecycle::Active, running: true, exiting: false };

    /// In `lifecycle`, with no frames to be taken.
    pub const fn stopped(lifecycle: Lifecycle) -> Self {
        Self { lifecycle, running: false, exiting: false }
    }
}

/// The result of asking a host for a frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Take {
    /// A frame is open.
    Frame(Offer),
    /// No frame was taken, since the last one had this refresh. Ask again at that instant.
    NotBefore(Instant),
    /// No frame was taken, for another reason, such as a full queue or a session that has just stopped.
    Busy(Instant),
    /// A frame was taken, and the platform cancelled it before it had a time. It needs no end.
    Cancelled,
}

/// A frame's times, as the platform gave them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offer {
    /// When it will be shown.
    pub predicted: Instant,
    /// Where that time came from.
    pub source: TimeSource,
    /// The interval at which the host offers frames. It is a whole number of refreshes: one, or more while an OpenXR
    /// runtime throttles.
    pub reported_period: Option<Span>,
    /// The refresh period that the platform declares. With variable refresh, the shortest.
    pub display_period: Option<Span>,
    /// The display refreshes when a frame is ready.
    pub variable_refresh: bool,
    /// When the GPU has to be done for the prediction to hold.
    pub deadline: Option<Instant>,
    /// When the platform advises reading the head.
    pub input_time: Option<Instant>,
    /// False if nobody will see the frame. The loop then ends it undrawn, and the app counts as hidden.
    pub should_draw: bool,
}

impl Offer {
    /// A frame to draw, with nothing but a prediction.
    pub const fn at(predicted: Instant) -> Self {
        Self {
            predicted,
            source: TimeSource::Predicted,
            reported_period: None,
            display_period: None,
            variable_refresh: false,
            deadline: None,
            input_time: None,
            should_draw: true,
        }
    }
}

/// How to end the open frame.
#[derive(Clone, Copy, Debug)]
pub struct Ending<'a> {
    /// The instant that the head was, or would have been, posed for.
    pub posed: Instant,
    /// The picture, if its GPU work was submitted.
    pub drawn: Option<Drawn<'a>>,
    /// Permission to use the GPU. A frame that was taken while paused has none, and was never acquired.
    pub permit: Option<&'a Permit>,
}

/// What was drawn into a frame's target.
#[derive(Clone, Copy, Debug)]
pub struct Drawn<'a> {
    /// The latched eyes.
    pub views: &'a Views,
    /// The share of the pixels. [`scaled_size`](crate::scaled_size) gives the sub-image.
    pub pixels: f32,
}

/// What became of an ended frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ended {
    /// The platform had cancelled it.
    pub cancelled: bool,
    /// The platform's final prediction of when it will be shown.
    pub final_predicted: Option<Instant>,
}

/// Whether and when a drawn frame was shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shown {
    /// The number that it was taken under.
    pub frame: u64,
    /// When it first reached the display. `None` if it never did.
    pub at: Option<Instant>,
}

/// An event that the app receives once.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Event {
    /// The lifecycle has changed. The loop makes this one; hosts do not.
    Lifecycle(Lifecycle),
    /// The user has moved the world's origin.
    Recentred,
    /// The display declares a new period.
    RefreshPeriod(Span),
}

/// Why a host cannot go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum HostError {
    /// It could not be started. The text says what is missing and what to do.
    #[error("{0}")]
    Unavailable(String),
    /// The session, the runtime or the device is gone. A new host may be able to take over.
    #[error("the connection was lost: {0}")]
    Lost(String),
    /// The platform refused a call.
    #[error("{0}")]
    Failed(String),
}
