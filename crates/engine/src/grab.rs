//! Picking things up.

use glam::{Affine3A, Vec3};
use steadyframe_core::{Hand, Side};
use steadyframe_scene::{Entity, Scene};

use crate::{App, Input, space};

/// How far outside a thing's box a fist still takes it: about a finger's length. Less makes small things hard to take;
/// more takes what the hand only points past.
const REACH: f32 = 0.08;

/// A component: a hand that selects or squeezes, in the entity or pointing at it, carries it until it lets go.
///
/// Put it on a model's root to carry the whole model. While it is held it is latched with the head, and that wins over
/// its track.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grabbable;

#[derive(Default)]
pub(crate) struct Grabs([Option<Grab>; 2]);

#[derive(Clone, Copy)]
struct Grab {
    entity: Entity,
    by: Handle,
    /// The entity's place in the handle's space.
    offset: Affine3A,
}

/// Which of a hand's poses carries a thing.
#[derive(Clone, Copy)]
enum Handle {
    Grip,
    Aim,
}

impl Handle {
    fn of(self, hand: &Hand) -> Option<Affine3A> {
        let pose = match self {
            Self::Grip => hand.grip,
            Self::Aim => hand.aim,
        };
        pose.map(|pose| space::transform(pose).to_affine())
    }
}

impl Grabs {
    pub fn any(&self) -> bool {
        self.0.iter().any(Option::is_some)
    }

    /// Moves what is held to its hand. While the hand is not tracked, it stays where it was.
    pub fn carry(&self, scene: &mut Scene, input: &Input) {
        for (side, grab) in Side::BOTH.into_iter().zip(self.0) {
            if let Some((grab, handle)) = grab.and_then(|grab| Some((grab, grab.by.of(input.hand(side))?))) {
                // One that is gone is let go of in the next frame.
                space::place(scene, grab.entity, handle * grab.offset).ok();
            }
        }
    }
}

impl App {
    /// The [`Grabbable`] that a hand holds.
    pub fn held(&self, side: Side) -> Option<Entity> {
        self.grabs.0[side as usize].map(|grab| grab.entity)
    }

    pub(crate) fn grab(&mut self) {
        let Self { grabs, scene, input, .. } = self;
        for side in Side::BOTH {
            grabs.0[side as usize].take_if(|grab| !input.is_gripping(side) || !is_grabbable(scene, grab.entity));
        }
        grabs.carry(scene, input);
        for side in Side::BOTH.into_iter().filter(|side| input.began_gripping(*side)) {
            if let Some(grab) = take(scene, input, side) {
                // From one hand to the other.
                grabs.0 = grabs.0.map(|held| held.filter(|held| held.entity != grab.entity));
                grabs.0[side as usize] = Some(grab);
            }
        }
    }
}

fn take(scene: &mut Scene, input: &Input, side: Side) -> Option<Grab> {
    scene.query_mut::<&Grabbable>().into_iter().next()?;
    scene.update();
    let touched = input.grip(side).and_then(|grip| nearest(scene, grip.translation)).map(|near| (near, Handle::Grip));
    let (entity, by) =
        touched.or_else(|| Some((grabbable(scene, scene.pick(input.aim(side)?)?.entity)?, Handle::Aim)))?;
    Some(Grab { entity, by, offset: by.of(input.hand(side))?.inverse() * scene.world_transform(entity)? })
}

/// Of the things within reach of a point, the one whose middle is nearest.
fn nearest(scene: &Scene, point: Vec3) -> Option<Entity> {
    let placed = scene.instances().iter().zip(scene.local_bounds()).zip(scene.transforms());
    let within_reach = placed.filter_map(|((instance, bounds), transform)| {
        let bounds = Some(bounds.transformed(transform)).filter(|bounds| !bounds.is_empty())?;
        (point.distance(point.clamp(bounds.min, bounds.max)) <= REACH).then_some(())?;
        Some((grabbable(scene, instance.entity)?, point.distance(bounds.center())))
    });
    within_reach.min_by(|one, other| one.1.total_cmp(&other.1)).map(|(entity, _)| entity)
}

/// The entity or its nearest ancestor that can be grabbed.
fn grabbable(scene: &Scene, entity: Entity) -> Option<Entity> {
    std::iter::successors(Some(entity), |&below| scene.parent(below)).find(|&link| is_grabbable(scene, link))
}

fn is_grabbable(scene: &Scene, entity: Entity) -> bool {
    scene.get::<Grabbable>(entity).is_some()
}
