//! Scripted hands and head, for tests and unattended runs.

use std::collections::VecDeque;

use glam::{Affine3A, Quat, Vec2, Vec3};
use steadyframe_core::{Hand, Instant, Pose, Side, Span, Velocity};
use steadyframe_scene::Transform;

use crate::{App, Button, space};

/// About how long a person takes to draw a hand back, and to swing it. The swing is longer than the span over which a
/// hand's velocity is estimated.
const WIND_UP: Span = Span::from_millis(300);
const SWING: Span = Span::from_millis(100);

/// Movements and presses, one after another, in the world's space. Give it to [`TestRun::play`](super::TestRun::play),
/// or to [`App::play_input`] on any host.
///
/// A step starts in the frame in which the one before it ends, and one that takes no time lasts a frame. So a release
/// right after a move happens at the move's last pose and with its velocity.
#[derive(Clone, Debug, Default)]
#[must_use = "a script does nothing until it is played"]
pub struct InputScript {
    steps: VecDeque<(Change, Span)>,
}

#[derive(Clone, Copy, Debug)]
enum Change {
    Hand(Side, Transform),
    Head(Transform),
    Button(Side, Button, bool),
    Stick(Side, Vec2),
    Nothing,
}

impl InputScript {
    /// A script with no steps.
    pub fn new() -> Self {
        Self::default()
    }

    /// Moves a hand's grip and aim to a pose, at a constant speed. A hand that is not tracked appears there.
    pub fn move_hand(self, side: Side, to: Transform, over: Span) -> Self {
        self.step(Change::Hand(side, to), over)
    }

    /// Puts a hand at `from`, aiming at `target`.
    pub fn point_at(self, side: Side, from: Vec3, target: Vec3) -> Self {
        self.move_hand(side, Transform::from_translation(from).looking_at(target, Vec3::Y), Span::ZERO)
    }

    /// Moves the head to a pose, at a constant speed. Only the test host follows this.
    pub fn move_head(self, to: Transform, over: Span) -> Self {
        self.step(Change::Head(to), over)
    }

    /// Presses a button, and holds it.
    pub fn press(self, side: Side, button: Button) -> Self {
        self.step(Change::Button(side, button, true), Span::ZERO)
    }

    /// Lets go of a button.
    pub fn release(self, side: Side, button: Button) -> Self {
        self.step(Change::Button(side, button, false), Span::ZERO)
    }

    /// Presses a button for one frame.
    pub fn click(self, side: Side, button: Button) -> Self {
        self.press(side, button).release(side, button)
    }

    /// Holds a stick so far to the right and forward.
    pub fn stick(self, side: Side, at: Vec2) -> Self {
        self.step(Change::Stick(side, at), Span::ZERO)
    }

    /// Changes nothing for so long.
    pub fn wait(self, length: Span) -> Self {
        self.step(Change::Nothing, length)
    }

    /// Draws a hand back, swings it, and lets go of `button` as its grip passes `from` with `velocity`.
    pub fn throw(self, side: Side, button: Button, from: Vec3, velocity: Vec3) -> Self {
        let end = Transform::from_translation(from).looking_at(from + velocity, Vec3::Y);
        let back = Transform { translation: from - velocity * SWING.as_secs_f32(), ..end };
        self.move_hand(side, back, WIND_UP).move_hand(side, end, SWING).release(side, button)
    }

    /// This script, and then another.
    pub fn then(mut self, next: Self) -> Self {
        self.steps.extend(next.steps);
        self
    }

    fn step(mut self, change: Change, length: Span) -> Self {
        self.steps.push_back((change, length));
        self
    }
}

/// The head and the hands, in the tracking space: that of [`App::camera`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Body {
    pub head: Pose,
    pub hands: steadyframe_core::Input,
}

impl Body {
    /// A velocity holds for one frame.
    pub fn come_to_rest(&mut self) {
        self.hands.hands.iter_mut().filter_map(|hand| hand.velocity.as_mut()).for_each(|it| *it = Velocity::default());
    }
}

/// A resource while a script plays.
#[derive(Default)]
pub(crate) struct Player {
    pub body: Body,
    script: InputScript,
    current: Option<Started>,
    /// The instant of the frame that `body` is for.
    posed: Option<Instant>,
}

/// The first step, from its first frame on.
#[derive(Clone, Copy)]
struct Started {
    at: Instant,
    body: Body,
    from_world: Affine3A,
}

impl Player {
    fn advance(&mut self, now: Instant, from_world: Affine3A) {
        self.posed = Some(now);
        self.body.come_to_rest();
        while let Some(&(change, length)) = self.script.steps.front() {
            let started = *self.current.get_or_insert(Started { at: now, body: self.body, from_world });
            let elapsed = now - started.at;
            if elapsed > Span::ZERO || length <= Span::ZERO {
                change.apply(&mut self.body, &started, elapsed, length);
            }
            if elapsed < length {
                return;
            }
            self.script.steps.pop_front();
            self.current = None;
            if length <= Span::ZERO {
                return;
            }
        }
    }
}

impl Change {
    fn apply(self, body: &mut Body, started: &Started, elapsed: Span, length: Span) {
        let share = if elapsed < length { elapsed.ratio(length) as f32 } else { 1.0 };
        let in_tracking_space = |world: Transform| {
            let mut pose = pose_of(world);
            space::carry(&mut pose, &started.from_world);
            space::transform(pose)
        };
        match self {
            Self::Hand(side, to) => {
                let to = in_tracking_space(to);
                let from = started.body.hands[side].grip.map_or(to, space::transform);
                let pose = Some(pose_of(from.lerp(&to, share)));
                let hand = &mut body.hands[side];
                (hand.grip, hand.aim, hand.velocity) = (pose, pose, Some(velocity(from, to, length)));
            }
            Self::Head(to) => {
                body.head = pose_of(space::transform(started.body.head).lerp(&in_tracking_space(to), share))
            }
            Self::Button(side, button, is_down) => set_button(&mut body.hands[side], button, is_down),
            Self::Stick(side, at) => body.hands[side].stick = at.into(),
            Self::Nothing => {}
        }
    }
}

fn pose_of(transform: Transform) -> Pose {
    Pose { position: transform.translation.into(), orientation: transform.rotation.into() }
}

fn velocity(from: Transform, to: Transform, length: Span) -> Velocity {
    let rate = if length > Span::ZERO { length.as_secs_f32().recip() } else { 0.0 };
    let turn: Quat = to.rotation * from.rotation.inverse();
    let shorter = if turn.w < 0.0 { -turn } else { turn };
    let linear = (to.translation - from.translation) * rate;
    Velocity { linear: linear.into(), angular: (shorter.to_scaled_axis() * rate).into() }
}

fn set_button(hand: &mut Hand, button: Button, is_down: bool) {
    match button {
        Button::Select => hand.select = is_down.into(),
        Button::Squeeze => hand.squeeze = is_down.into(),
        Button::Primary => hand.buttons.primary = is_down,
        Button::Secondary => hand.buttons.secondary = is_down,
        Button::Stick => hand.buttons.stick = is_down,
        Button::Menu => hand.buttons.menu = is_down,
    }
}

impl App {
    /// Moves the hands by a script in place of the host's, from the next frame on or after the scripts that are playing.
    /// The host's hands return when the last has ended.
    pub fn play_input(&mut self, script: InputScript) {
        self.resource::<Player>().script.steps.extend(script.steps);
    }

    /// Whether a script has steps left.
    pub fn is_playing_input(&self) -> bool {
        self.resources.get::<Player>().is_some_and(|player| !player.script.steps.is_empty())
    }

    /// What the script gives for the frame that is posed for `instant`, if one is playing.
    pub(crate) fn scripted_body(&mut self, instant: Instant) -> Option<Body> {
        let is_new_frame = self.resources.get::<Player>()?.posed != Some(instant);
        if is_new_frame && !self.is_playing_input() {
            self.resources.remove::<Player>();
        }
        let from_world = self.rig().inverse();
        let player = self.resources.get_mut::<Player>()?;
        if is_new_frame {
            player.advance(instant, from_world);
        }
        Some(player.body)
    }
}
