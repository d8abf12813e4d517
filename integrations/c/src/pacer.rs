//! The pacer's switches, and what the loop says of itself.

use std::mem::MaybeUninit;

use steadyframe_core::{LatchWait, PacerSettings, Pacing, Prefer};

use crate::session::SfLoop;
use crate::status::{Answer, Failure, SfStatus, choose, fill, given, guard};

/// When the head is read and the frame submitted.
#[repr(C)]
pub enum SfWait {
    /// As late as is safe.
    Auto = 0,
    /// At the host's advised input time, whatever the load.
    Always = 1,
    /// As soon as the frame is encoded.
    Never = 2,
}

/// How many refreshes a frame gets.
#[repr(C)]
pub enum SfPacing {
    /// One, or up to four when fewer pixels are not enough.
    Auto = 0,
    /// One, even if refreshes are then lost.
    Full = 1,
    /// Two.
    Half = 2,
}

/// The pacer's switches.
#[repr(C)]
pub struct SfPacerSettings {
    /// An `SfWait`.
    pub wait: u32,
    /// An `SfPacing`.
    pub pacing: u32,
    /// The least share of the pixels, up to 1, if you draw each frame at its `pixels`. At 0 the resolution is fixed.
    pub min_pixels: f32,
    /// The most frames a second, or 0 for no cap.
    pub max_fps: f32,
    /// Keep a margin for ordinary noise only, and add no latency for spikes and swings.
    pub prefer_latency: bool,
}

impl SfPacerSettings {
    pub(crate) fn settings(&self) -> Answer<PacerSettings> {
        let waits = [
            (SfWait::Auto as u32, LatchWait::Auto),
            (SfWait::Always as u32, LatchWait::Always),
            (SfWait::Never as u32, LatchWait::Never),
        ];
        let pacings = [
            (SfPacing::Auto as u32, Pacing::Auto),
            (SfPacing::Full as u32, Pacing::Full),
            (SfPacing::Half as u32, Pacing::Half),
        ];
        if !(0.0..=1.0).contains(&self.min_pixels) || !(0.0..).contains(&self.max_fps) {
            return Err(Failure::argument("min_pixels has to be from 0 to 1, and max_fps 0 or more"));
        }
        Ok(PacerSettings {
            wait: choose(self.wait, &waits, "SfWait")?,
            pacing: choose(self.pacing, &pacings, "SfPacing")?,
            min_pixels: if self.min_pixels > 0.0 { self.min_pixels } else { 1.0 },
            max_fps: Some(self.max_fps).filter(|fps| *fps > 0.0),
            prefer: if self.prefer_latency { Prefer::Latency } else { Prefer::Smoothness },
        })
    }
}

/// The loop's account, and what the pacer is doing.
#[repr(C)]
pub struct SfStats {
    /// Frames taken from the host.
    pub taken: u64,
    /// Ended with a picture.
    pub drawn: u64,
    /// Ended with none.
    pub undrawn: u64,
    /// Taken back by the host.
    pub cancelled: u64,
    /// Refreshes lost beyond the cadence.
    pub skipped: u64,
    /// Frames whose prediction was revised.
    pub revisions: u64,
    /// Frames whose GPU work ended late, or -1 if the host gives no deadlines.
    pub deadline_misses: i64,
    /// Steps in which posed time and shown time differ by over 1 ms, or -1 if the host gives no shown times.
    pub hops: i64,
    /// How long after its prediction the last frame was meant to land.
    pub landing_ns: i64,
    /// The refreshes to a frame.
    pub cadence: u32,
    /// The share of the pixels.
    pub pixels: f32,
    /// Drawn frames that were not first shown at the refresh that they were posed for: late, early or never.
    pub missed: u64,
    /// The host gives no shown times, so `missed` is an estimate.
    pub missed_is_estimate: bool,
}

/// Sets the pacer's switches. No frame may be open.
#[unsafe(no_mangle)]
pub extern "C" fn sf_loop_set_pacer(frames: Option<&SfLoop>, settings: Option<&SfPacerSettings>) -> SfStatus {
    guard(|| {
        let settings = given(settings, "settings")?.settings()?;
        SfLoop::with(frames, |session| session.idle().map(|frames| frames.pacer_mut().settings = settings))
    })
}

/// Gives the totals so far.
#[unsafe(no_mangle)]
pub extern "C" fn sf_loop_stats(frames: Option<&SfLoop>, stats: Option<&mut MaybeUninit<SfStats>>) -> SfStatus {
    fill(stats, || {
        SfLoop::with(frames, |session| {
            let state = session.state();
            let (ledger, stats, pacer) = (state.ledger(), state.stats(), state.pacer().status());
            Ok(SfStats {
                taken: ledger.taken,
                drawn: ledger.drawn,
                undrawn: ledger.undrawn,
                cancelled: ledger.cancelled,
                skipped: stats.skipped,
                revisions: stats.revisions,
                deadline_misses: stats.deadline_misses.map_or(-1, u64::cast_signed),
                hops: stats.hops.map_or(-1, u64::cast_signed),
                landing_ns: pacer.landing.as_nanos(),
                cadence: pacer.cadence,
                pixels: pacer.pixels,
                missed: stats.missed,
                missed_is_estimate: stats.missed_is_estimate,
            })
        })
    })
}
