//! The game on the virtual clock, with scripted hands and no GPU.
#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

mod player;
#[allow(dead_code, reason = "its `main` is the reader's")]
mod tutorial;

use darts::{BOARD, Score, points};
use steadyframe::prelude::*;
use steadyframe::{Result, TestOptions, TestRun};

use self::player::{HAND, ROUND_TOTAL, TREBLE_20, round, throw};

fn throws(app: &mut App) -> Vec<u32> {
    app.resource::<Score>().throws.clone()
}

fn click(test: &mut TestRun, text: &str) -> Result {
    test.frames(2)?;
    let button = test.app().find_on_panel("Menu", text).unwrap();
    Ok(test.play(InputScript::new().point_at(HAND, Vec3::Y * 1.5, button).click(HAND, Button::Select))?)
}

#[test]
fn a_dart_thrown_at_treble_20_scores_60_with_a_trail_a_pulse_and_a_sound() -> Result {
    for hz in [72.0, 90.0, 120.0] {
        let mut test = darts::app()?.test_with(TestOptions { hz, ..TestOptions::default() })?;
        test.play(throw(0, TREBLE_20))?;
        test.run_until(|app| !throws(app).is_empty())?;

        assert_eq!(test.app().resource::<Score>().total(), 60);
        assert!(test.app().texts().iter().any(|label| label.text() == "60"));
        assert!(test.app().lines().iter().any(|trail| trail.len() > 10));
        let (shown, thud) = (test.app().time().presentation, test.app().sounds_played()[0].clone());
        assert_eq!((thud.name.to_str(), thud.at), (Some("thud.wav"), shown));
        assert!(thud.position.unwrap().distance(BOARD + TREBLE_20.extend(0.0)) < 0.06);
        assert_eq!(test.pulses().last().map(|pulse| (pulse.side, pulse.at)), Some((HAND, shown)));
        assert!(test.app().gpu().is_none());
    }
    Ok(())
}

#[test]
fn a_hitch_during_the_flight_does_not_change_the_score() -> Result {
    let mut test = darts::app()?.test()?;
    test.play(throw(0, TREBLE_20).wait(Span::from_millis(250)))?;
    test.skip_refreshes(20);
    test.frames(1)?;
    assert_eq!(throws(test.app()), [60]);
    Ok(())
}

#[test]
fn a_round_is_added_up_and_the_menu_starts_another() -> Result {
    let mut test = darts::app()?.test()?;
    test.play(round())?;
    assert_eq!(throws(test.app()), [60, 50, 6].repeat(3));
    click(&mut test, "New round")?;
    assert_eq!((throws(test.app()), test.app().resource::<Score>().best), (vec![], ROUND_TOTAL));
    Ok(())
}

#[test]
fn darts_in_the_wall_or_over_it_score_nothing_and_come_back() -> Result {
    let mut test = darts::app()?.test()?;
    test.play(throw(0, Vec2::X * 0.4).then(throw(1, Vec2::Y * 3.0)).then(throw(2, Vec2::X * 0.2)))?;
    test.run_until(|app| throws(app).len() == 3)?;
    test.play(InputScript::new().wait(Span::from_secs(2)).then(throw(1, Vec2::ZERO)).wait(Span::from_secs(1)))?;
    assert_eq!(throws(test.app()), [0, 0, 0, 50]);
    Ok(())
}

#[test]
fn the_menu_switches_the_lamps_finish_and_quits() -> Result {
    let mut test = darts::app()?.test()?;
    click(&mut test, "Ocean")?;
    let scene = &test.app().scene;
    assert!(scene.instances().iter().any(|part| scene.variant(part.root).as_deref() == Some("Ocean")));
    click(&mut test, "Quit")?;
    test.frames(1)?;
    assert!(test.has_exited());
    Ok(())
}

#[test]
fn the_stick_teleports_to_the_floor() -> Result {
    let mut test = darts::app()?.test()?;
    let aim = InputScript::new().point_at(HAND, Vec3::Y * 1.2, Vec3::new(-1.0, 0.0, -1.0));
    test.play(aim.stick(HAND, Vec2::Y).wait(Span::from_millis(100)).stick(HAND, Vec2::ZERO))?;
    test.run_for(Span::from_millis(500))?;
    let head = test.app().input.head().translation;
    assert!(head.x < -0.5 && head.z < -0.5 && (head.y - 1.6).abs() < 0.02, "{head}");
    Ok(())
}

/// A doc test would leave the program's own test out.
#[test]
fn the_tutorial_shows_the_program_that_is_tested_here() {
    assert!(include_str!("../../../../docs/tutorial.md").contains(include_str!("tutorial.rs")));
}

#[test]
fn each_bed_has_its_points() {
    let beds =
        [(0.0, 0.01, 25), (0.0, -0.166, 6), (-0.103, 0.0, 33), (-0.02, 0.13, 20), (-0.03, 0.13, 5), (0.171, 0.0, 0)];
    for (x, y, expected) in beds {
        assert_eq!(points(Vec2::new(x, y)), expected, "at {x}, {y}");
    }
}
