//! Display times from bevy_mod_openxr, whose frame wait has run before `First`.

use bevy::prelude::*;
use bevy_mod_openxr::resources::{OxrFrameState, Pipelined};
use bevy_mod_xr::session::XrState;
use steadyframe_core::{ClockInput, Instant, Span};

use crate::clock::{Clock, Display, Upcoming};
use crate::journal::Journal;
use crate::pacing::{self, HeadsetPacer};

pub fn offer_frame(
    mut clock: ResMut<Clock>,
    mut journal: ResMut<Journal>,
    session: Option<Res<XrState>>,
    frame: Option<Res<OxrFrameState>>,
) {
    if let Some(headset) = &clock.headset {
        headset.lock().ended.drain(..).for_each(|record| journal.ended(record));
    }
    let (input, seen) = match (frame.filter(DetectChanges::is_changed), session.as_deref()) {
        (Some(frame), _) => {
            let input = ClockInput {
                reported_period: Some(Span::from_nanos(frame.predicted_display_period.as_nanos())),
                ..ClockInput::at(Instant::from_nanos(frame.predicted_display_time.as_nanos()))
            };
            (input, frame.should_render)
        }
        // With no session, the window is the display.
        (None, None | Some(XrState::Unavailable | XrState::Available)) => return,
        (None, Some(_)) => (ClockInput::default(), false),
    };
    clock.upcoming = Some(Upcoming { display: Display::Headset, input, seen });
}

/// Has the head and hands located, and the frame ended, for the instant that the objects are posed for.
pub fn set_display_time(mut clock: ResMut<Clock>, frame: Option<ResMut<OxrFrameState>>) {
    if let Some((posed, mut frame)) = clock.display_time.take().zip(frame) {
        // A change would pass for a new frame.
        frame.bypass_change_detection().predicted_display_time = ::openxr::Time::from_nanos(posed.as_nanos());
    }
}

pub fn finish(app: &mut App) {
    // With pipelined rendering, bevy_mod_openxr locates the main world's head and hands a period after the time that it
    // submits the frame for. They have to share one instant with the objects.
    app.world_mut().remove_resource::<Pipelined>();
    pacing::install(app);
    let headset = app.world().resource::<HeadsetPacer>().clone();
    app.world_mut().resource_mut::<Journal>().runtime = headset.lock().runtime;
    app.world_mut().resource_mut::<Clock>().headset = Some(headset);
}
