//! Runs the frame clock, and steps Bevy's time by it.

use bevy::prelude::*;
use bevy::time::{TimeUpdateStrategy, update_virtual_time};
use steadyframe_core::{
    ASSUMED_PERIOD, ClockInput, FrameClock, FrameRecord, Instant, Outcome, PoseClock, Span, system_clock,
};

use crate::journal::Journal;
use crate::{FrameTime, SteadyframeSettings};

/// Where a frame is shown. Each has a timeline of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Display {
    Window,
    #[cfg(feature = "openxr")]
    Headset,
}

/// What a display says of the frame that is about to be updated.
#[derive(Clone, Copy, Debug)]
pub struct Upcoming {
    pub display: Display,
    /// It has no prediction while a headset gives no frames.
    pub input: ClockInput,
    pub seen: bool,
}

#[derive(Resource, Default)]
pub struct Clock {
    pub upcoming: Option<Upcoming>,
    /// The time that a headset's frame is to be ended with, which its landing may have moved.
    pub display_time: Option<Instant>,
    #[cfg(feature = "openxr")]
    pub headset: Option<crate::pacing::HeadsetPacer>,
    clock: FrameClock,
    display: Option<Display>,
    was_seen: bool,
    /// Bevy's game time before its own step.
    before: Time<Virtual>,
}

pub fn remember_time(mut clock: ResMut<Clock>, game: Res<Time<Virtual>>) {
    clock.before = *game;
}

pub fn step_time(
    mut clock: ResMut<Clock>,
    mut frame: ResMut<FrameTime>,
    mut journal: ResMut<Journal>,
    (settings, strategy): (Res<SteadyframeSettings>, Res<TimeUpdateStrategy>),
    (mut time, mut game, real): (ResMut<Time>, ResMut<Time<Virtual>>, Res<Time<Real>>),
) {
    let Some(Upcoming { display, mut input, seen }) = clock.upcoming.take() else { return };
    if clock.display.replace(display) != Some(display) {
        (clock.clock, clock.was_seen) = (FrameClock::default(), false);
    }
    input.resumed |= !std::mem::replace(&mut clock.was_seen, seen) || !seen;
    let taken = *input.taken.insert(system_clock::now());
    let mut record = FrameRecord { frame: frame.index + 1, input, taken, ..default() };
    let reading = clock.clock.observe(&input);
    #[cfg(feature = "openxr")]
    if let Some(headset) = clock.headset.as_ref().filter(|_| display == Display::Headset && seen) {
        record.landing = headset.lock().plan(&mut record, reading);
    }
    let mut tick = clock.clock.pose(&reading, record.landing);
    clock.display_time = (display != Display::Window && seen).then_some(tick.posed);

    // A test or a replay that sets the steps itself keeps them.
    if settings.clock == PoseClock::Presentation && matches!(*strategy, TimeUpdateStrategy::Automatic) {
        // Bevy's own step is taken again, so that its pause, speed and longest delta go on working.
        let mut shown = *real;
        shown.advance_by(tick.delta.to_duration());
        *game = clock.before;
        update_virtual_time(&mut time, &mut game, &shown);
    } else {
        tick.delta = real.delta().into();
        tick.posed = continued(frame.presentation, tick.delta, tick.posed, input.resumed);
    }
    frame.0 = steadyframe_core::FrameTime {
        presentation: tick.posed,
        delta: tick.delta,
        game_time: frame.game_time + tick.delta,
        period: tick.period.unwrap_or(ASSUMED_PERIOD),
        skipped: tick.skipped,
        index: frame.index + 1,
        source: input.source,
    };
    if input.predicted.is_some() {
        record.tick = tick;
        if display != Display::Window && seen {
            record.outcome = Outcome::Drawn;
        }
        journal.begin(display, record);
    }
}

/// The instant that Bevy's own steps pose for, so that a report finds their hops.
fn continued(last: Instant, delta: Span, predicted: Instant, resumed: bool) -> Instant {
    if resumed { predicted } else { last + delta }
}
