//! A host that is made of C callbacks.

use std::ffi::{CStr, c_char, c_void};

use steadyframe_core::{
    Ended, Ending, Gate, Host, HostError, HostTraits, Instant, Lifecycle, Offer, Permit, RuntimeTraits, Shown,
    ShownTimes, Status, Take, Views, system_clock,
};

use crate::clock::{SfPrediction, known};
use crate::status::{Answer, Failure, choose, given};

/// Whether the app is seen, and whether it may use the GPU. In all but the first, game time stands still.
#[repr(C)]
pub enum SfLifecycle {
    /// Frames are drawn.
    Active = 0,
    /// Nobody sees the app. Loading goes on.
    Hidden = 1,
    /// The system is about to forbid GPU work. The gate is closed.
    Inactive = 2,
    /// The system forbids GPU work.
    Background = 3,
    /// The session or the device is gone. Destroy the loop and make another.
    Lost = 4,
}

pub(crate) const LIFECYCLES: [(u32, Lifecycle); 5] = [
    (SfLifecycle::Active as u32, Lifecycle::Active),
    (SfLifecycle::Hidden as u32, Lifecycle::Hidden),
    (SfLifecycle::Inactive as u32, Lifecycle::Inactive),
    (SfLifecycle::Background as u32, Lifecycle::Background),
    (SfLifecycle::Lost as u32, Lifecycle::Lost),
];

/// The platform's state at one instant.
#[repr(C)]
#[derive(Default)]
pub struct SfHostState {
    /// An `SfLifecycle`.
    pub lifecycle: u32,
    /// No frame can be taken: the session or layer does not run.
    pub stopped: bool,
    /// The platform or the user has ended the app.
    pub exiting: bool,
}

/// What came of a take.
#[repr(C)]
#[derive(Clone, Copy)]
pub enum SfTake {
    /// A frame is open.
    Frame = 0,
    /// None was taken, since the last one had this refresh. Ask again at `retry_ns`.
    NotBefore = 1,
    /// None was taken for another reason, such as a full queue. Ask again at `retry_ns`.
    Busy = 2,
    /// One was taken, and the platform cancelled it before it had a time. It needs no end.
    Cancelled = 3,
}

/// The answer to a take.
#[repr(C)]
#[derive(Default)]
pub struct SfOffer {
    /// An `SfTake`.
    pub take: u32,
    /// When to ask again, if no frame was taken.
    pub retry_ns: i64,
    /// The frame's times.
    pub prediction: SfPrediction,
    /// When the GPU has to be done for the prediction to hold, or 0.
    pub deadline_ns: i64,
    /// When the platform advises reading the head, or 0.
    pub input_time_ns: i64,
    /// Nobody will see the frame. The loop ends it undrawn.
    pub unseen: bool,
}

/// How to end the open frame.
#[repr(C)]
pub struct SfEnding {
    /// The instant that the head was, or would have been, posed for.
    pub posed_ns: i64,
    /// The share of the pixels that were drawn.
    pub pixels: f32,
    /// Its GPU work was submitted. If not, end it with no picture, by the platform's rules.
    pub drawn: bool,
    /// The GPU may be used, as for a cleared present.
    pub may_use_gpu: bool,
}

/// What became of an ended frame.
#[repr(C)]
#[derive(Default)]
pub struct SfEnded {
    /// The platform's last word on when it will be shown, or 0.
    pub final_predicted_ns: i64,
    /// The platform had cancelled it.
    pub cancelled: bool,
}

/// The fate of a drawn frame.
#[repr(C)]
#[derive(Default)]
pub struct SfShown {
    /// The number that it was taken under.
    pub frame: u64,
    /// When it first reached the display, or 0 if it never did.
    pub shown_ns: i64,
}

/// Your platform. It translates calls and decides nothing.
///
/// The callbacks run inside calls on the loop, and get their results zeroed. They must not throw, jump out or call the
/// loop. Only `take` and `end` are needed.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct SfHost {
    /// Passed to each callback.
    pub user: *mut c_void,
    /// Takes frame number `frame`. It may block only if `owns_wait`.
    pub take: Option<extern "C" fn(user: *mut c_void, frame: u64, offer: &mut SfOffer)>,
    /// Ends the open frame. It is called exactly once for each, also when the loop is destroyed.
    pub end: Option<extern "C" fn(user: *mut c_void, ending: &SfEnding, ended: &mut SfEnded)>,
    /// Gives the state. It is called several times a frame. Without it, the app is always active.
    pub state: Option<extern "C" fn(user: *mut c_void, state: &mut SfHostState)>,
    /// Gives the next drawn frame whose fate is known, oldest first, or false if there is none.
    pub next_shown: Option<extern "C" fn(user: *mut c_void, shown: &mut SfShown) -> bool>,
    /// The present instant on the timeline of the predictions. Without it, that timeline is `sf_now`'s.
    pub now: Option<extern "C" fn(user: *mut c_void) -> i64>,
    /// Blocks until an instant. Without it, the loop sleeps by the system's clock.
    pub sleep_until: Option<extern "C" fn(user: *mut c_void, instant_ns: i64)>,
    /// The runtime blocks the take until it wants the next frame, as OpenXR's does.
    pub owns_wait: bool,
    /// Until it is `stopped`, frames have to be taken and ended even if none is drawn, as on OpenXR.
    pub frames_while_paused: bool,
    /// You close and open the gate yourself, from the system's notifications. If not, the loop does, by `state`.
    pub keeps_gate: bool,
    /// With `owns_wait`, the `runtimeName` from `xrGetInstanceProperties`, or null. The pacer knows how some runtimes
    /// behave. It is read only while the loop is created.
    pub runtime_name: *const c_char,
}

/// Lets a C host be a [`Host`]. The caller acquires its own target and reads its own head, between the stages.
pub struct Callbacks(SfHost, RuntimeTraits);

impl Callbacks {
    pub fn new(host: &SfHost) -> Answer<Self> {
        given(host.take, "host.take").and(given(host.end, "host.end"))?;
        // SAFETY: the header asks for a string that ends in a zero, or null.
        let name = (!host.runtime_name.is_null()).then(|| unsafe { CStr::from_ptr(host.runtime_name) });
        Ok(Self(*host, RuntimeTraits::by_name(&name.unwrap_or_default().to_string_lossy())))
    }
}

fn nonsense(Failure(_, problem): Failure) -> HostError {
    HostError::Failed(format!("a host callback returned an invalid value: {problem}"))
}

fn instant(nanos: i64) -> Option<Instant> {
    known(nanos).map(Instant::from_nanos)
}

impl SfOffer {
    fn offer(&self) -> Answer<Offer> {
        let input = self.prediction.input()?;
        Ok(Offer {
            predicted: Instant::from_nanos(self.prediction.predicted_ns),
            source: input.source,
            reported_period: input.reported_period,
            display_period: input.display_period,
            variable_refresh: input.variable_refresh,
            deadline: instant(self.deadline_ns),
            input_time: instant(self.input_time_ns),
            should_draw: !self.unseen,
        })
    }
}

impl Host for Callbacks {
    type Target = ();

    fn traits(&self) -> HostTraits {
        let SfHost { owns_wait, frames_while_paused, next_shown, .. } = self.0;
        let shown = if next_shown.is_some() { ShownTimes::Reported } else { ShownTimes::Unknown };
        HostTraits { name: "c", owns_wait, frames_while_paused, shown }
    }

    fn runtime_traits(&self) -> RuntimeTraits {
        self.1
    }

    fn status(&mut self) -> Result<Status, HostError> {
        let mut state = SfHostState::default();
        self.0.state.inspect(|ask| ask(self.0.user, &mut state));
        let lifecycle = choose(state.lifecycle, &LIFECYCLES, "SfLifecycle").map_err(nonsense)?;
        Ok(Status { lifecycle, running: !state.stopped, exiting: state.exiting })
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        let mut answer = SfOffer::default();
        self.0.take.inspect(|take| take(self.0.user, frame, &mut answer));
        let takes = [SfTake::Frame, SfTake::NotBefore, SfTake::Busy, SfTake::Cancelled].map(|it| (it as u32, it));
        let retry = Instant::from_nanos(answer.retry_ns);
        match choose(answer.take, &takes, "SfTake").map_err(nonsense)? {
            SfTake::Frame => answer.offer().map(Take::Frame).or_else(|failure| {
                // The frame is open on the platform, and the loop will not hear of it.
                self.end(Ending {
                    posed: Instant::from_nanos(answer.prediction.predicted_ns),
                    drawn: None,
                    permit: None,
                })?;
                Err(nonsense(failure))
            }),
            SfTake::NotBefore => Ok(Take::NotBefore(retry)),
            SfTake::Busy => Ok(Take::Busy(retry)),
            SfTake::Cancelled => Ok(Take::Cancelled),
        }
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<()>, HostError> {
        Ok(Some(()))
    }

    fn views(&mut self, _instant: Instant) -> Result<Option<Views>, HostError> {
        Ok(Some(Views::new()))
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        let ending = SfEnding {
            posed_ns: ending.posed.as_nanos(),
            pixels: ending.drawn.map_or(0.0, |drawn| drawn.pixels),
            drawn: ending.drawn.is_some(),
            may_use_gpu: ending.permit.is_some(),
        };
        let mut ended = SfEnded::default();
        self.0.end.inspect(|end| end(self.0.user, &ending, &mut ended));
        Ok(Ended { cancelled: ended.cancelled, final_predicted: instant(ended.final_predicted_ns) })
    }

    fn next_shown(&mut self) -> Option<Shown> {
        let mut shown = SfShown::default();
        (self.0.next_shown?)(self.0.user, &mut shown).then(|| Shown { frame: shown.frame, at: instant(shown.shown_ns) })
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        // The caller has no handle on it yet, so it starts as the state says.
        if self.0.keeps_gate && self.status().is_ok_and(|status| status.lifecycle.allows_gpu_work()) {
            gate.open();
        }
        self.0.keeps_gate
    }

    fn now(&self) -> Instant {
        self.0.now.map_or_else(system_clock::now, |now| Instant::from_nanos(now(self.0.user)))
    }

    fn now_through_sleep(&self) -> Instant {
        if self.0.now.is_some() { self.now() } else { system_clock::now_through_sleep() }
    }

    fn sleep_until(&mut self, instant: Instant) {
        match self.0.sleep_until {
            Some(sleep_until) => sleep_until(self.0.user, instant.as_nanos()),
            None => system_clock::sleep_until(system_clock::now() + (instant - self.now())),
        }
    }
}
