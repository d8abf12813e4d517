//! Teleporting along a ballistic arc.

use std::f32::consts::TAU;

use glam::{Affine3A, Quat, Vec3, Vec4};
use steadyframe_engine::core::{FrameTime, Side, Span};
use steadyframe_engine::scene::{Entity, Instance, Ray, Scene};
use steadyframe_engine::{App, Extension, Grabbable, HandAnchor, Result};

use super::stick::{Flick, Push, Stick};
use crate::Lines;

/// The arc's straight pieces, each of which is a ray cast. With fewer, its corners show.
const SEGMENTS: u32 = 48;
/// The cosine of the steepest ground that the user may stand on: 45°.
const LEVEL: f32 = std::f32::consts::FRAC_1_SQRT_2;
/// The marker's radius, which is about a standing person's, and its height over the ground, so that it is not buried.
const MARKER_RADIUS: f32 = 0.25;
const MARKER_LIFT: f32 = 0.015;
const MARKER_SIDES: u16 = 32;
/// Blue and orange, which also differ for people who confuse red and green.
const ALLOWED: Vec4 = Vec4::new(0.1, 0.6, 1.0, 1.0);
const REFUSED: Vec4 = Vec4::new(1.0, 0.25, 0.05, 1.0);

/// A component: a teleport cannot land on the entity, or on anything under it. The same holds for a `Grabbable`.
#[derive(Clone, Copy, Debug, Default)]
pub struct Unwalkable;

/// An extension: pushing a stick forward shows an arc from that hand, and letting it go moves the user's feet to where the
/// arc meets level ground.
///
/// If nothing of the scene is under the user, the floor of the tracking space is the ground.
#[derive(Debug)]
pub struct Teleport {
    stick: Stick,
    flick: Flick,
    range: f32,
    /// Where the last frame showed the marker. The user goes there, however the hand moves as the thumb lets go.
    target: Option<Vec3>,
}

impl Teleport {
    /// With that hand's stick, to at most `range` metres on the hand's own level.
    pub fn new(side: Side, range: f32) -> Self {
        Self { stick: Stick::new(side), flick: Flick::default(), range, target: None }
    }
}

impl Extension for Teleport {
    fn start(&mut self, app: &mut App) -> Result {
        app.preload_lines();
        super::simulate_sticks(app)
    }

    fn prepare(&mut self, app: &mut App, time: FrameTime) -> Result {
        // A stick that was let go during a pause chose nothing.
        let shown = self.target.take().filter(|_| time.delta > Span::ZERO);
        match (self.flick.step(self.stick.read(&app.input)), app.input.aim(self.stick.side), shown) {
            ((_, Push::Forward), Some(aim), _) => {
                app.scene.update();
                let (points, target) = trace(app, aim, self.range);
                draw(app, points, target);
                self.target = target;
            }
            ((Push::Forward, Push::None), _, Some(target)) => {
                app.teleport(super::moved(app, Affine3A::from_translation(target - app.input.feet())));
            }
            _ => {}
        }
        Ok(())
    }

    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.stick.note_capture(&app.input)
    }
}

/// The arc's points up to what it meets, and that point if the user may stand there.
fn trace(app: &App, aim: Ray, range: f32) -> (Vec<Vec3>, Option<Vec3>) {
    let is_solid = |instance: &Instance| !is_carried(app, instance.entity);
    let is_over_nothing = app.scene.pick_where(Ray::new(app.input.head().translation, Vec3::NEG_Y), is_solid).is_none();
    let floor = is_over_nothing.then(|| app.input.feet().y);
    let mut points = vec![aim.origin];
    for segment in 1..=SEGMENTS {
        // At 45° this comes down to its own level at `range`, about half-way through the segments.
        let along = 3.0 * segment as f32 / SEGMENTS as f32;
        let end = aim.origin + (aim.direction * along - Vec3::Y * along * along / 2.0) * range;
        let start = points[points.len() - 1];
        let to_floor =
            floor.filter(|floor| (end.y..=start.y).contains(floor)).map(|y| (start.y - y) / (start.y - end.y));
        let end = to_floor.map_or(end, |share| start.lerp(end, share));
        if let Some(hit) = app.scene.pick_between(start, end, is_solid) {
            points.push(hit.point);
            return (points, (hit.normal.y >= LEVEL && is_walkable(&app.scene, hit.entity)).then_some(hit.point));
        }
        points.push(end);
        if to_floor.is_some() {
            return (points, Some(end));
        }
    }
    (points, None)
}

fn draw(app: &mut App, arc: Vec<Vec3>, target: Option<Vec3>) {
    let color = if target.is_some() { ALLOWED } else { REFUSED };
    app.polyline(arc).color(color.with_w(0.3)).end_color(color).width(0.004).end_width(0.025);
    if let Some(middle) = target.map(|target| target + Vec3::Y * MARKER_LIFT) {
        let corner = |side| Quat::from_rotation_y(TAU * f32::from(side) / f32::from(MARKER_SIDES)) * Vec3::X;
        app.polyline((0..=MARKER_SIDES).map(|side| middle + corner(side) * MARKER_RADIUS)).color(color).width(0.025);
    }
}

/// What the user holds or wears does not stop the arc.
fn is_carried(app: &App, entity: Entity) -> bool {
    let held = Side::BOTH.map(|side| app.held(side));
    app.scene
        .self_and_ancestors(entity)
        .any(|link| held.contains(&Some(link)) || app.scene.get::<HandAnchor>(link).is_some())
}

fn is_walkable(scene: &Scene, entity: Entity) -> bool {
    scene
        .self_and_ancestors(entity)
        .all(|link| scene.get::<Unwalkable>(link).is_none() && scene.get::<Grabbable>(link).is_none())
}
