//! Ballistic flight in closed form, so that a throw follows the same path at any frame rate.

use glam::{Affine3A, Quat, Vec3};
use steadyframe_core::{FrameTime, Span};
use steadyframe_scene::{Entity, Hit, Instance, Scene, SceneError, Transform};

use super::Release;

/// A flight is tested for hits in straight steps of this length, which under the Earth's gravity stray 0.12 mm from it.
const HIT_STEP: Span = Span::from_millis(10);
/// Past this many in one frame, the steps are longer.
const MAX_HIT_STEPS: i64 = 100;

/// A component: when the entity is let go, it gets a [`Flight`]. With a physics engine, use the [`Release`] instead.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Throwable {
    /// In metres a second squared. The default is the Earth's.
    pub gravity: Vec3,
}

impl Default for Throwable {
    fn default() -> Self {
        Self { gravity: Vec3::NEG_Y * 9.81 }
    }
}

/// A component: the entity flies on a parabola and spins, posed for each frame's game time before the updates.
///
/// Ask for its [`hit`](Self::hit), and remove the component to stop it; a hand that catches the entity does so too. All is in world space.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Flight {
    /// The game time at which it began.
    pub since: Span,
    /// Where it began.
    pub start: Transform,
    /// At the start, in metres a second.
    pub velocity: Vec3,
    /// The axis that it spins about, times its rate in radians a second.
    pub angular_velocity: Vec3,
    /// In metres a second squared.
    pub gravity: Vec3,
}

impl Flight {
    /// Where it is at a game time. Before the flight began, that is its start.
    pub fn position_at(&self, game_time: Span) -> Vec3 {
        let seconds = self.seconds(game_time);
        self.start.translation + (self.velocity + self.gravity * seconds / 2.0) * seconds
    }

    /// Its velocity at a game time.
    pub fn velocity_at(&self, game_time: Span) -> Vec3 {
        self.velocity + self.gravity * self.seconds(game_time)
    }

    /// Its position and rotation at a game time.
    pub fn transform_at(&self, game_time: Span) -> Transform {
        let rotation = Quat::from_scaled_axis(self.angular_velocity * self.seconds(game_time)) * self.start.rotation;
        Transform { translation: self.position_at(game_time), rotation, ..self.start }
    }

    /// The first surface that its origin has met since the last frame, among the instances that pass a test. It follows
    /// the curve, so a late frame finds the same one. The hit's distance is that within a short step.
    pub fn hit(&self, scene: &Scene, time: FrameTime, mut is_wanted: impl FnMut(&Instance) -> bool) -> Option<Hit> {
        let steps = time.delta.whole_above(HIT_STEP).clamp(1, MAX_HIT_STEPS);
        let after = |step: i64| self.position_at(time.game_time - time.delta + time.delta * step / steps);
        (0..steps).find_map(|step| scene.pick_between(after(step), after(step + 1), &mut is_wanted))
    }

    fn seconds(&self, game_time: Span) -> f32 {
        (game_time - self.since).as_secs_f32().max(0.0)
    }
}

pub(super) fn launch(scene: &mut Scene, release: &Release, since: Span) -> Result<(), SceneError> {
    let Release { entity, transform: start, velocity, angular_velocity, .. } = *release;
    let Some(gravity) = scene.get::<Throwable>(entity).map(|throwable| throwable.gravity) else { return Ok(()) };
    scene.insert(entity, (Flight { since, start, velocity, angular_velocity, gravity },))
}

pub(super) fn fly(scene: &mut Scene, game_time: Span) -> Result<(), SceneError> {
    let pose = |(entity, flight): (Entity, &Flight)| (entity, flight.transform_at(game_time).to_affine());
    let poses: Vec<(Entity, Affine3A)> = scene.query::<(Entity, &Flight)>().iter().map(pose).collect();
    poses.into_iter().try_for_each(|(entity, world)| scene.place(entity, world))
}
