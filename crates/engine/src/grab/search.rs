//! Finds what a closing hand takes: first by touch, then along its ray.

use glam::Vec3;
use steadyframe_core::Side;
use steadyframe_scene::{Entity, Scene};

use super::{Grabbable, Reach};
use crate::{HandAnchor, HandPoint, Input};

/// How far outside a thing's box a fist still takes it: about a finger's length. Less makes small things hard to take;
/// more takes what the hand only points past.
const TOUCH: f32 = 0.08;
/// The default [`Reach`]: the width of a room. From further away, a hand's tremor of a degree shakes a thing by 10 cm.
const USUAL_REACH: f32 = 5.0;

#[derive(Clone, Copy)]
pub(super) struct Target {
    pub entity: Entity,
    /// The point of the hand that will carry it.
    pub by: HandPoint,
    /// Where it is taken, in the world.
    pub point: Vec3,
}

pub(super) fn find(scene: &mut Scene, input: &Input, side: Side) -> Option<Target> {
    scene.query::<&Grabbable>().iter().next()?;
    scene.update();
    touched(scene, input, side).or_else(|| pointed_at(scene, input, side))
}

/// Of the things that the hand touches, the one whose middle is nearest.
fn touched(scene: &Scene, input: &Input, side: Side) -> Option<Target> {
    let point = input.grip(side)?.translation;
    let placed = scene.instances().iter().zip(scene.local_bounds()).zip(scene.transforms());
    let near = placed.filter_map(|((instance, bounds), transform)| {
        let bounds = Some(bounds.transformed(transform)).filter(|bounds| !bounds.is_empty())?;
        let is_near = point.distance(point.clamp(bounds.min, bounds.max)) <= TOUCH;
        (is_near && !is_on_hand(scene, instance.entity, side)).then_some(())?;
        Some((grabbable(scene, instance.entity)?, point.distance(bounds.center())))
    });
    let (entity, _) = near.min_by(|one, other| one.1.total_cmp(&other.1))?;
    Some(Target { entity, by: HandPoint::Grip, point })
}

fn pointed_at(scene: &Scene, input: &Input, side: Side) -> Option<Target> {
    let hit = scene.pick_where(input.aim(side)?, |instance| !is_on_hand(scene, instance.entity, side))?;
    let entity = grabbable(scene, hit.entity)?;
    let usual = if input.is_mouse(side) { f32::INFINITY } else { USUAL_REACH };
    let reach = scene.get::<Reach>(entity).map_or(usual, |reach| reach.0);
    (hit.distance <= reach).then_some(Target { entity, by: HandPoint::Aim, point: hit.point })
}

fn self_and_ancestors(scene: &Scene, entity: Entity) -> impl Iterator<Item = Entity> {
    std::iter::successors(Some(entity), |&below| scene.parent(below))
}

fn grabbable(scene: &Scene, entity: Entity) -> Option<Entity> {
    self_and_ancestors(scene, entity).find(|&link| scene.get::<Grabbable>(link).is_some())
}

/// What is attached to a hand is not in that hand's way.
fn is_on_hand(scene: &Scene, entity: Entity, side: Side) -> bool {
    self_and_ancestors(scene, entity)
        .any(|link| scene.get::<HandAnchor>(link).is_some_and(|anchor| anchor.side == side))
}
