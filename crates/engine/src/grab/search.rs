//! Finds what a closing hand takes: first by touch, then along its ray.

use glam::{Affine3A, Vec3};
use steadyframe_core::Side;
use steadyframe_scene::{Aabb, Entity, Ray, Scene};

use super::{GrabBounds, Grabbable, Reach};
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
    let meshes = placed.map(|((instance, bounds), transform)| (instance.entity, *bounds, *transform));
    let near = meshes.chain(boxes(scene)).filter_map(|(entity, bounds, transform)| {
        let bounds = Some(bounds.transformed(&transform)).filter(|bounds| !bounds.is_empty())?;
        let is_near = point.distance(point.clamp(bounds.min, bounds.max)) <= TOUCH;
        (is_near && !is_on_hand(scene, entity, side)).then_some(())?;
        Some((grabbable(scene, entity)?, point.distance(bounds.center())))
    });
    let (entity, _) = near.min_by(|one, other| one.1.total_cmp(&other.1))?;
    Some(Target { entity, by: HandPoint::Grip, point })
}

/// The nearest thing on the hand's ray, if that can be grabbed and is within its reach.
fn pointed_at(scene: &Scene, input: &Input, side: Side) -> Option<Target> {
    let ray = input.aim(side)?;
    let mesh = scene.pick_where(ray, |instance| !is_on_hand(scene, instance.entity, side));
    let boxes = boxes(scene).into_iter().filter(|(entity, ..)| !is_on_hand(scene, *entity, side));
    let hits = boxes.filter_map(|(entity, bounds, transform)| Some((entity, entry(ray, bounds, transform)?)));
    let hits = hits.chain(mesh.map(|hit| (hit.entity, hit.distance)));
    let (entity, distance) = hits.min_by(|one, other| one.1.total_cmp(&other.1))?;
    let entity = grabbable(scene, entity)?;
    let usual = if input.is_mouse(side) { f32::INFINITY } else { USUAL_REACH };
    let reach = scene.get::<Reach>(entity).map_or(usual, |reach| reach.0);
    (distance <= reach).then_some(Target { entity, by: HandPoint::Aim, point: ray.at(distance) })
}

/// Each [`GrabBounds`] that can be taken, with its entity's place in the world. Any other is in no ray's way, since a box
/// such as a scanned room's may hold everything else.
fn boxes(scene: &Scene) -> Vec<(Entity, Aabb, Affine3A)> {
    let placed = |(entity, bounds): (Entity, &GrabBounds)| {
        Some((entity, bounds.0, scene.world_transform(entity)?))
            .filter(|_| scene.is_visible(entity) && !bounds.0.is_empty() && grabbable(scene, entity).is_some())
    };
    scene.query::<(Entity, &GrabBounds)>().iter().filter_map(placed).collect()
}

/// The distance at which a ray enters a box, by the slab test. It is 0 from inside.
fn entry(ray: Ray, bounds: Aabb, transform: Affine3A) -> Option<f32> {
    let to_box = transform.inverse();
    let (origin, direction) = (to_box.transform_point3(ray.origin), to_box.transform_vector3(ray.direction));
    let (low, high) = ((bounds.min - origin) / direction, (bounds.max - origin) / direction);
    let (enter, leave) = (low.min(high).max_element().max(0.0), low.max(high).min_element());
    (enter <= leave).then_some(enter)
}

fn grabbable(scene: &Scene, entity: Entity) -> Option<Entity> {
    scene.self_and_ancestors(entity).find(|&link| scene.get::<Grabbable>(link).is_some())
}

/// What is attached to a hand is not in that hand's way.
fn is_on_hand(scene: &Scene, entity: Entity, side: Side) -> bool {
    scene.self_and_ancestors(entity).any(|link| scene.get::<HandAnchor>(link).is_some_and(|anchor| anchor.side == side))
}
