//! The focus and pulses.

use openxr::SessionState;
use steadyframe_core::{Host, Pulse, Side, Span};

use super::App;
use crate::runtime::Notice;

/// Asks for a pulse in the next frame. Says whether that had the focus, and whether the runtime got the pulse.
fn pulse(app: &mut App) -> (bool, bool) {
    let mut seen = None;
    app.one(|mut frame| {
        let shown = frame.time().presentation;
        frame.host_mut().input(shown);
        frame.host_mut().pulse(Side::Left, Pulse { amplitude: 1.0, duration: Span::ZERO }, shown);
        seen = Some((frame.host().has_focus(), shown));
    });
    let (has_focus, shown) = seen.unwrap();
    (has_focus, std::mem::take(&mut app.stage.script().pulses) == [(Side::Left, shown)])
}

#[test]
fn no_pulse_is_sent_from_the_first_sign_that_the_focus_is_gone() {
    let mut app = App::running();
    assert_eq!(pulse(&mut app), (true, true));
    app.stage.script().lacks_focus = true;
    assert_eq!(pulse(&mut app), (false, false));
    app.stage.script().lacks_focus = false;
    for (state, has_focus) in [(SessionState::VISIBLE, false), (SessionState::FOCUSED, true)] {
        app.stage.script().events.push_back(Notice::State(state));
        assert_eq!(pulse(&mut app), (has_focus, has_focus));
    }
    app.finish();
}
