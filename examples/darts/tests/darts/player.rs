//! Scripted hands that play the game.

use darts::{BOARD, STAND};
use steadyframe::prelude::*;

pub const HAND: Side = Side::Right;
/// The middle of the treble 20, from the bull.
pub const TREBLE_20: Vec2 = Vec2::new(0.0, 0.103);

/// Takes one of the stand's darts, and throws it so that it reaches a point of the board in 0.4 s.
pub fn throw(dart: usize, at: Vec2) -> InputScript {
    let (from, seconds) = (Vec3::new(0.2, 1.65, -0.35), 0.4);
    let velocity = (BOARD + at.extend(0.0) - from) / seconds - Throwable::default().gravity * seconds / 2.0;
    InputScript::new()
        .move_hand(HAND, Transform::from_translation(STAND[dart]), Span::from_millis(400))
        .press(HAND, Button::Squeeze)
        .throw(HAND, Button::Squeeze, from, velocity)
}

/// Three turns, each of a treble 20, a bull and a single 6, with the time for the darts to come back.
pub fn round() -> InputScript {
    let targets = [TREBLE_20, Vec2::ZERO, Vec2::X * 0.13].into_iter().enumerate();
    let turn = targets.fold(InputScript::new(), |turn, (dart, at)| turn.then(throw(dart, at)));
    (0..3).fold(InputScript::new(), |round, _| round.then(turn.clone()).wait(Span::from_millis(2500)))
}

/// What [`round`] scores.
pub const ROUND_TOTAL: u32 = 3 * (60 + 50 + 6);
