//! The clock alone, for an engine that paces itself.

use std::mem::MaybeUninit;

use steadyframe_core::{ClockInput, FrameClock, Instant, Span, TimeSource, system_clock};

use crate::status::{Answer, SfStatus, choose, fill, given};

/// Where a prediction came from.
#[repr(C)]
pub enum SfSource {
    /// A compositor or a display link.
    Predicted = 0,
    /// The refreshes or presented times that the display reported.
    Feedback = 1,
    /// A guess from when the frame was taken, which is always snapped to the refresh grid.
    Estimated = 2,
}

/// A frame's times, as the platform gave them. The clock checks them.
#[repr(C)]
#[derive(Clone, Copy, Default)]
pub struct SfPrediction {
    /// When the frame will be shown.
    pub predicted_ns: i64,
    /// The frame interval that came with it, or 0.
    pub reported_period_ns: i64,
    /// The refresh period that the platform declares, or 0.
    pub display_period_ns: i64,
    /// An `SfSource`.
    pub source: u32,
    /// The display refreshes when a frame is ready.
    pub variable_refresh: bool,
}

impl SfPrediction {
    pub(crate) fn input(&self) -> Answer<ClockInput> {
        let sources = [
            (SfSource::Predicted as u32, TimeSource::Predicted),
            (SfSource::Feedback as u32, TimeSource::Feedback),
            (SfSource::Estimated as u32, TimeSource::Estimated),
        ];
        Ok(ClockInput {
            reported_period: known(self.reported_period_ns).map(Span::from_nanos),
            display_period: known(self.display_period_ns).map(Span::from_nanos),
            source: choose(self.source, &sources, "SfSource")?,
            variable_refresh: self.variable_refresh,
            ..ClockInput::at(Instant::from_nanos(self.predicted_ns))
        })
    }
}

pub fn known(nanos: i64) -> Option<i64> {
    (nanos != 0).then_some(nanos)
}

/// What the clock is told of one frame.
#[repr(C)]
pub struct SfClockInput {
    /// The platform's times.
    pub prediction: SfPrediction,
    /// How long after its prediction you mean the frame to land.
    pub landing_ns: i64,
    /// The refreshes that you meant to lie between the last frame and this one. 0 is taken as 1.
    pub cadence: u32,
    /// It is the first frame after a pause.
    pub resumed: bool,
}

/// What the clock made of a frame.
#[repr(C)]
pub struct SfTick {
    /// The instant to pose everything for.
    pub posed_ns: i64,
    /// The game time that passed.
    pub delta_ns: i64,
    /// The sum of all deltas.
    pub game_time_ns: i64,
    /// One refresh, or 0 while it is unknown.
    pub period_ns: i64,
    /// The refreshes lost beyond the cadence.
    pub skipped: u32,
    /// The timeline broke with no notice.
    pub is_break: bool,
    /// The prediction was rubbish, and the frame is posed one period after the last.
    pub rejected: bool,
}

/// Turns predictions into posed times. One thread at a time may use it.
pub struct SfClock(FrameClock);

/// The system's monotonic clock, which a host with no `now` of its own runs on.
#[unsafe(no_mangle)]
pub extern "C" fn sf_now(now_ns: Option<&mut MaybeUninit<i64>>) -> SfStatus {
    fill(now_ns, || Ok(system_clock::now().as_nanos()))
}

/// Makes a clock. A loop has its own.
#[unsafe(no_mangle)]
pub extern "C" fn sf_clock_create(clock: Option<&mut MaybeUninit<Box<SfClock>>>) -> SfStatus {
    fill(clock, || Ok(Box::new(SfClock(FrameClock::default()))))
}

/// Gives the next frame's time.
#[unsafe(no_mangle)]
pub extern "C" fn sf_clock_tick(
    clock: Option<&mut SfClock>,
    input: Option<&SfClockInput>,
    tick: Option<&mut MaybeUninit<SfTick>>,
) -> SfStatus {
    fill(tick, || {
        let SfClockInput { prediction, landing_ns, cadence, resumed } = *given(input, "input")?;
        let input = ClockInput { cadence: cadence.max(1), resumed, ..prediction.input()? };
        let tick = given(clock, "clock")?.0.tick(&input, Span::from_nanos(landing_ns));
        Ok(SfTick {
            posed_ns: tick.posed.as_nanos(),
            delta_ns: tick.delta.as_nanos(),
            game_time_ns: tick.game_time.as_nanos(),
            period_ns: tick.period.map_or(0, Span::as_nanos),
            skipped: tick.skipped,
            is_break: tick.is_break,
            rejected: tick.rejected,
        })
    })
}

/// Frees a clock. It may be null.
#[unsafe(no_mangle)]
pub extern "C" fn sf_clock_destroy(clock: Option<Box<SfClock>>) {
    drop(clock);
}
