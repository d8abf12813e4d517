//! Presence, passthrough, gaze, anchors and frame synthesis.

use steadyframe_core::{Event, Host, Lifecycle, Pose, Span};

use super::script::{Call, Stage};
use super::{App, Taken};
use crate::runtime::{Chain, Motion, Notice};
use crate::{Conditions, Images};

fn next_target(app: &mut App) -> (Images, Conditions) {
    let mut seen = None;
    app.one(|frame| {
        let frame = frame.updated().unwrap();
        seen = Some((frame.target().0, frame.target().2));
        frame.encoded().latch().unwrap().submitted();
    });
    seen.unwrap()
}

#[test]
fn a_report_of_not_worn_is_believed_only_while_the_headset_lies_still() {
    let mut app = App::running();
    app.stage.script().events.push_back(Notice::Worn(false));
    app.pass(Span::from_secs(10));
    assert_eq!((app.events.len(), app.frames.ledger().undrawn), (0, 0));

    app.stage.script().lies_still = true;
    app.pass(Span::from_secs(3));
    assert_eq!(app.events, [Event::Lifecycle(Lifecycle::Hidden)]);
    // It is picked up, and the runtime never says so.
    app.stage.script().lies_still = false;
    app.draw(1);
    assert_eq!(app.drawn.last().unwrap().delta, Span::ZERO);

    app.stage.script().lies_still = true;
    app.pass(Span::from_secs(3));
    app.stage.script().events.push_back(Notice::Worn(true));
    app.draw(500);
    assert_eq!(
        app.events,
        [Lifecycle::Hidden, Lifecycle::Active].repeat(2).into_iter().map(Event::Lifecycle).collect::<Vec<_>>()
    );
    app.finish();
}

#[test]
fn passthrough_is_switched_while_running() {
    let mut app = App::running();
    for is_wanted in [true, false, true] {
        assert_eq!(app.frames.host_mut().set_passthrough(is_wanted), is_wanted);
        assert_eq!(next_target(&mut app).1.passthrough, is_wanted);
    }
    app.finish();
}

#[test]
fn the_gaze_holds_through_a_tremor_and_a_blink_and_is_dropped_when_it_stays_lost() {
    let mut app = App::running();
    let mut gaze_after = |frames, gaze| {
        app.stage.script().gaze = gaze;
        app.draw(frames);
        next_target(&mut app).1.gaze
    };
    let (left, right) = (Some([-0.6, 0.0, -0.8]), Some([0.6, 0.0, -0.8]));
    assert_eq!(gaze_after(0, left), left);
    assert_eq!(gaze_after(0, Some([-0.6, 0.01, -0.8])), left);
    assert_eq!(gaze_after(20, None), left);
    assert_eq!(gaze_after(0, right), right);
    assert_eq!(gaze_after(200, None), None);
    app.finish();
}

#[test]
fn anchors_are_told_apart_until_they_are_destroyed() {
    let mut app = App::running();
    let (host, poses) = (app.frames.host_mut(), [1.0, 2.0].map(|x| Pose { position: [x, 0.0, 0.0], ..Pose::IDENTITY }));
    let now = host.now();
    let anchors = poses.map(|pose| host.create_anchor(pose, now).unwrap());
    host.destroy_anchor(anchors[0]);
    assert_eq!(anchors.map(|anchor| host.locate_anchor(anchor, now)), [None, Some(poses[1])]);
    app.finish();
}

/// Draws for so long with frames that take `cost` on the GPU, and gives the last layer's motion.
fn motion_under_load(app: &mut App, cost: Span, span: Span) -> Option<Motion> {
    app.draw_at_cost(cost, span);
    app.stage.script().ended.last().unwrap().1.as_ref().unwrap().motion
}

#[test]
fn frames_carry_motion_while_the_pacer_halves_the_rate_and_not_after() {
    for halves_itself in [false, true] {
        let stage = Stage::new();
        stage.script().synthesis = Some(halves_itself);
        let mut app = App::on(stage);
        let (light, heavy) = (Span::from_millis(3), Span::from_millis(15));
        assert_eq!(motion_under_load(&mut app, light, Span::from_secs(3)), None);
        assert_eq!(app.stage.script().count(Call::Acquire(Chain::Motion)), 0);
        let still = Motion { space_delta: Some(Pose::IDENTITY) };
        assert_eq!(motion_under_load(&mut app, heavy, Span::from_secs(10)), Some(still));

        // A jump is passed on for its own frame, and a picture that is shown again is not moved twice.
        let last_motion = |app: &App| app.stage.script().ended.last().unwrap().1.as_ref().unwrap().motion;
        app.one(|mut frame: Taken<'_>| {
            frame.host_mut().move_space(None);
            super::draw(frame);
        });
        assert_eq!(last_motion(&app), Some(Motion { space_delta: None }));
        app.one(|frame| drop(frame.updated()));
        assert_eq!(last_motion(&app), None);
        assert!(next_target(&mut app).0.motion.is_some());
        assert_eq!(last_motion(&app), Some(still));

        assert_eq!(motion_under_load(&mut app, light, Span::from_secs(30)), None, "halves itself: {halves_itself}");
        app.finish();
    }
}
