//! A thumbstick's dead zone, and its flicks with hysteresis.

use glam::Vec2;
use steadyframe_engine::core::Side;
use steadyframe_engine::{Input, Result};

/// A worn stick rests up to about this far from its middle. With less the user drifts; more loses slow movement.
const DEAD_ZONE: f32 = 0.15;
/// A flick begins beyond the first of these, and ends within the second. With less between them, one flick counts twice.
const PUSHED: f32 = 0.7;
const CENTRED: f32 = 0.3;

/// One hand's stick, unless something else is using it.
#[derive(Debug)]
pub struct Stick {
    pub side: Side,
    /// A panel that scrolls with the stick may capture the hand after locomotion has run, so the last frame counts too.
    was_captured: bool,
}

impl Stick {
    pub fn new(side: Side) -> Self {
        Self { side, was_captured: false }
    }

    /// `None` while the hand is captured or the app has no focus.
    pub fn read(&self, input: &Input) -> Option<Vec2> {
        let is_free = input.has_focus() && !self.was_captured && !input.is_captured(self.side);
        Some(input.stick(self.side)).filter(|stick| is_free && stick.is_finite())
    }

    pub fn note_capture(&mut self, input: &Input) -> Result {
        self.was_captured = input.is_captured(self.side);
        Ok(())
    }
}

/// Grows from zero at the dead zone's edge to a unit at the stick's.
pub fn beyond_dead_zone(stick: Vec2) -> Vec2 {
    stick.normalize_or_zero() * ((stick.length() - DEAD_ZONE) / (1.0 - DEAD_ZONE)).clamp(0.0, 1.0)
}

/// The way in which a stick left its middle. That holds until it is back, so one stick can both turn and teleport.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Push {
    #[default]
    None,
    Forward,
    Left,
    Right,
    /// Backwards, or interrupted.
    Ignored,
}

#[derive(Debug, Default)]
pub struct Flick(Push);

impl Flick {
    /// Takes this frame's stick, and gives the push before and after.
    pub fn step(&mut self, stick: Option<Vec2>) -> (Push, Push) {
        let now = match stick {
            None => Push::Ignored,
            Some(stick) if stick.length() < CENTRED => Push::None,
            Some(stick) if stick.length() < PUSHED || self.0 != Push::None => self.0,
            Some(stick) if stick.y >= stick.x.abs() => Push::Forward,
            Some(stick) if -stick.y >= stick.x.abs() => Push::Ignored,
            Some(stick) if stick.x < 0.0 => Push::Left,
            Some(_) => Push::Right,
        };
        (std::mem::replace(&mut self.0, now), now)
    }
}
