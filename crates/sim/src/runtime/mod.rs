//! Four kinds of OpenXR runtime, each after its source or its maker's description. They differ in when the wait
//! returns, whether they throttle, and what they do with the display time that the app names.

mod frame_times;

use serde::Deserialize;
use steadyframe_core::{Instant, Offer, RuntimeTraits, Span};

use self::frame_times::FrameTimes;
use crate::Scenario;
use crate::compositor::{Compositor, DEADLINE};

/// Monado's compositor starts a fifth of a period, and at least 3 ms, before its present. Light follows 4 ms later.
const MONADO_COMPOSITE: f64 = 0.2;
const MONADO_LEAST_COMPOSITE: Span = Span::from_millis(3);
const MONADO_SCAN_OUT: Span = Span::from_millis(4);
const MONADO_MARGIN: Span = Span::from_millis(2);
/// Its wait returns this much after it means to, as measured on Linux.
const MONADO_OVERSLEEP: Span = Span::from_micros(200);
const WIVRN_MARGIN: Span = Span::from_micros(1500);
/// A streamed frame is also encoded, sent and decoded. This is a guess at a good network.
const STREAMING: Span = Span::from_millis(30);
/// What a standalone headset's compositor takes of the GPU in each refresh. This is a guess too.
pub const COMPOSITOR_GPU: Span = Span::from_micros(1300);

/// The kind of runtime under `display = "openxr"`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Runtime {
    /// Monado: it wakes the app just in time for an average frame, throttles, and holds a frame for its display time.
    #[default]
    Monado,
    /// WiVRn: the same, but it never throttles.
    Unthrottled,
    /// Virtual Desktop or SteamVR: it wakes the app at one point of each refresh, and ignores the display time.
    FixedWake,
    /// A standalone headset: its wake-up adapts, it never throttles, and its compositor preempts the app on the GPU.
    Standalone,
}

impl Runtime {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Monado, Self::Unthrottled, Self::FixedWake, Self::Standalone];

    /// The name in a scenario file.
    pub const fn name(self) -> &'static str {
        match self {
            Self::Monado => "monado",
            Self::Unthrottled => "unthrottled",
            Self::FixedWake => "fixed-wake",
            Self::Standalone => "standalone",
        }
    }

    /// What the real OpenXR host tells the pacer of the runtime that this one stands for.
    pub const fn traits(self) -> RuntimeTraits {
        match self {
            Self::Monado => RuntimeTraits::MONADO,
            Self::Unthrottled => RuntimeTraits::WIVRN,
            Self::FixedWake => RuntimeTraits::FIXED_WAKE,
            Self::Standalone => RuntimeTraits::STANDALONE,
        }
    }

    /// Nothing says that the other two do, so they are given the harder behaviour.
    pub(crate) fn holds_for_display_time(self) -> bool {
        matches!(self, Self::Monado | Self::Unthrottled)
    }

    /// From the last instant at which it takes a frame to the display.
    pub(crate) fn latency(self, period: Span, slack: Span) -> Span {
        match self {
            Self::Monado => period.mul_f64(MONADO_COMPOSITE).max(MONADO_LEAST_COMPOSITE) + MONADO_SCAN_OUT,
            Self::Unthrottled => STREAMING,
            Self::FixedWake | Self::Standalone => DEADLINE - slack,
        }
    }
}

/// `xrWaitFrame`, and the part of `xrEndFrame` that blocks.
#[derive(Clone, Debug)]
pub struct FrameWait {
    runtime: Runtime,
    slack: Span,
    times: FrameTimes,
    /// When the last frame leaves the runtime's one slot for finished frames, and when it can enter it.
    slot_free: Instant,
    slot_entered: Instant,
}

impl FrameWait {
    pub fn new(scenario: &Scenario) -> Self {
        let runtime = scenario.runtime.unwrap_or_default();
        let times = FrameTimes::new(runtime, Span::from_hz(scenario.hz));
        let slack = Span::from_millis_f64(scenario.slack_ms);
        Self { runtime, slack, times, slot_free: Instant::ZERO, slot_entered: Instant::ZERO }
    }

    /// The frame, and the instant at which the wait returns.
    pub fn wait(&mut self, compositor: &mut Compositor, now: Instant) -> (Offer, Instant) {
        self.times.catch_up(now);
        let period = compositor.period();
        let frame_and_compositor = self.times.total() + compositor.latency();
        let mut cadence = 1;
        let (refresh, wake) = match self.runtime {
            Runtime::Monado => {
                // It counts from the refresh that it is composing, in steps of the throttled interval.
                cadence = self.times.longest_stage().whole_above(period).max(1) as u32;
                let ahead = frame_and_compositor + MONADO_MARGIN;
                let after_last = compositor.last_predicted() + period * cadence.into() / 2 + period / 100;
                let refresh = compositor.step_from_composed(now, cadence, after_last.max(now + ahead));
                (refresh, refresh.instant() - ahead + MONADO_OVERSLEEP)
            }
            Runtime::Unthrottled => {
                let next = compositor.first_free(now, now);
                let refresh = compositor.first_free(now, now + frame_and_compositor);
                // An app that has only just missed the next refresh is not made to wait.
                let is_behind = (refresh.instant() - next.instant()).whole(period) == 1;
                (refresh, if is_behind { now } else { refresh.instant() - frame_and_compositor - WIVRN_MARGIN })
            }
            Runtime::FixedWake => {
                let refresh = compositor.first_free(now, now + DEADLINE + Span::from_nanos(1));
                (refresh, refresh.instant() - DEADLINE - period)
            }
            Runtime::Standalone => {
                let refresh = compositor.first_free(now, now + frame_and_compositor);
                (refresh, refresh.instant() - frame_and_compositor - self.slack)
            }
        };
        let offer = Offer { reported_period: Some(period * cadence.into()), ..compositor.offer(refresh, now) };
        (offer, wake.max(now))
    }

    /// The app calls `xrEndFrame` at `now`, for a frame that it was woken for at `woken`. Gives when the call returns.
    ///
    /// The call waits until the frame before is finished and has a slot. `picked_up` is when the compositor would take
    /// this one, if it is on time.
    pub fn end(&mut self, woken: Instant, now: Instant, gpu_end: Instant, picked_up: Instant) -> Instant {
        let returns = now.max(self.slot_entered);
        let ready = gpu_end.max(returns);
        self.times.push(now - woken, ready - now, ready);
        self.slot_entered = ready.max(self.slot_free);
        self.slot_free = picked_up;
        returns
    }
}
