//! Where held things go: rigidly with one hand, or by a similarity transform between two.

use glam::{Affine3A, Quat, Vec3};
use steadyframe_core::Side;
use steadyframe_scene::{Entity, Scene};

use super::search::Target;
use super::{GripPose, Scalable};
use crate::{HandPoint, Input};

/// Two hands count as at least so many metres apart. Nearer than a hand's thickness, jitter would scale and spin the thing.
const LEAST_SPAN: f32 = 0.04;

/// What each hand holds. Both may hold the same entity.
#[derive(Default)]
pub(super) struct Holds {
    hands: [Option<Hold>; 2],
    /// While both hold one entity: the line between them and the entity about its middle, in the tracking space. There a
    /// snap turn does not twist it.
    shared: Option<(Vec3, Affine3A)>,
}

#[derive(Clone, Copy)]
struct Hold {
    entity: Entity,
    by: HandPoint,
    /// The entity, in that point's space.
    offset: Affine3A,
    /// Where the hand took it, in the same space.
    contact: Vec3,
}

/// A held entity's new place.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub entity: Entity,
    pub world: Affine3A,
    /// What to multiply its scale by.
    pub growth: f32,
}

impl Holds {
    pub fn entity(&self, side: Side) -> Option<Entity> {
        self.hands[side as usize].map(|hold| hold.entity)
    }

    pub fn retain(&mut self, keeps: impl Fn(Entity) -> bool) {
        self.hands = self.hands.map(|hold| hold.filter(|hold| keeps(hold.entity)));
    }

    /// Opens a hand, and gives its entity unless the other hand still holds that.
    pub fn let_go(&mut self, side: Side) -> Option<Entity> {
        let entity = self.hands[side as usize].take()?.entity;
        self.hands.iter().flatten().all(|other| other.entity != entity).then_some(entity)
    }

    pub fn take(&mut self, side: Side, Target { entity, by, point }: Target, scene: &Scene, input: &Input) {
        if scene.get::<Scalable>(entity).is_none() {
            self.retain(|held| held != entity);
        }
        let is_second_hand = self.hands.iter().flatten().any(|other| other.entity == entity);
        let snap = scene.get::<GripPose>(entity).filter(|_| !is_second_hand && input.grip(side).is_some());
        let hold = match snap {
            Some(pose) => {
                let scale = scene.transform(entity).unwrap_or_default().scale;
                let offset = Affine3A::from_scale_rotation_translation(scale, pose.0.rotation, pose.0.translation);
                Hold { entity, by: HandPoint::Grip, offset, contact: Vec3::ZERO }
            }
            None => {
                let from_world = input.pose(side, by).unwrap_or_default().to_affine().inverse();
                let offset = from_world * scene.world_transform(entity).unwrap_or_default();
                Hold { entity, by, offset, contact: from_world.transform_point3(point) }
            }
        };
        (self.hands[side as usize], self.shared) = (Some(hold), None);
    }

    /// Where the hands now put what they hold. A thing stays where it was while its hand is not tracked.
    pub fn follow(&mut self, input: &Input) -> [Option<Placement>; 2] {
        let handle = |side: Side| Some(input.pose(side, self.hands[side as usize]?.by)?.to_affine());
        match (&mut self.hands.clone(), Side::BOTH.map(handle)) {
            ([Some(left), Some(right)], handles) if left.entity == right.entity => {
                let [Some(left_handle), Some(right_handle)] = handles else {
                    self.shared = None;
                    return [None; 2];
                };
                let placement = self.follow_both([(&*left, left_handle), (&*right, right_handle)], input.origin());
                // Either hand can go on alone from here.
                left.offset = left_handle.inverse() * placement.world;
                right.offset = right_handle.inverse() * placement.world;
                self.hands = [Some(*left), Some(*right)];
                [Some(placement), None]
            }
            (holds, handles) => [0, 1].map(|hand| {
                let (hold, handle) = holds[hand].zip(handles[hand])?;
                Some(Placement { entity: hold.entity, world: handle * hold.offset, growth: 1.0 })
            }),
        }
    }

    fn follow_both(&mut self, hands: [(&Hold, Affine3A); 2], origin: Affine3A) -> Placement {
        let to_tracking = origin.inverse();
        let [left, right] = hands.map(|(hold, handle)| (to_tracking * handle).transform_point3(hold.contact));
        let (line, middle) = (right - left, Affine3A::from_translation(left.midpoint(right)));
        let (first, handle) = hands[0];
        let (last_line, about_middle) =
            self.shared.unwrap_or_else(|| (line, middle.inverse() * to_tracking * handle * first.offset));
        let [last_span, span] = [last_line, line].map(|line| line.length().max(LEAST_SPAN));
        let is_apart = last_span.min(span) > LEAST_SPAN;
        let turn = if is_apart { Quat::from_rotation_arc(last_line / last_span, line / span) } else { Quat::IDENTITY };
        let growth = span / last_span;
        let about_middle =
            Affine3A::from_scale_rotation_translation(Vec3::splat(growth), turn, Vec3::ZERO) * about_middle;
        self.shared = Some((line, about_middle));
        Placement { entity: first.entity, world: origin * middle * about_middle, growth }
    }
}
