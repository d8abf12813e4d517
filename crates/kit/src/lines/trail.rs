//! Trails: a line through the places that an entity has been lately.

use std::collections::VecDeque;

use glam::{Vec3, Vec4};
use steadyframe_engine::core::Span;
use steadyframe_engine::scene::{Entity, Scene};

use super::{DEFAULT_WIDTH, LineList, Point};

/// A component: a line behind its entity, which narrows and fades with game time. Add it with
/// [`add_trail`](super::Lines::add_trail), and remove it to end the trail.
#[derive(Clone, Debug)]
pub struct Trail {
    lifetime: Span,
    color: Vec4,
    width: f32,
    /// Game times and places in the world, newest first.
    history: VecDeque<(Span, Vec3)>,
}

impl Trail {
    /// A white trail through the places of the last `lifetime` of game time.
    pub fn new(lifetime: Span) -> Self {
        Self { lifetime, color: Vec4::ONE, width: DEFAULT_WIDTH, history: VecDeque::new() }
    }

    /// The same in another colour: linear sRGB and alpha.
    #[must_use]
    pub fn color(self, color: impl Into<Vec4>) -> Self {
        Self { color: color.into(), ..self }
    }

    /// The same with another width at the entity, in metres.
    #[must_use]
    pub fn width(self, width: f32) -> Self {
        Self { width, ..self }
    }

    /// Forgets where the entity has been, so that a jump leaves no streak.
    pub fn clear(&mut self) {
        self.history.clear();
    }

    fn record(&mut self, now: Span, place: Vec3) {
        self.history.pop_front_if(|(time, _)| *time >= now);
        self.history.push_front((now, place));
        // One expired place is kept, towards which the tail shrinks evenly.
        let live = self.history.partition_point(|&(time, _)| now - time < self.lifetime);
        self.history.truncate(live + 1);
    }

    fn points(&self, now: Span) -> impl Iterator<Item = Point> {
        let newer = self.history.front().into_iter().chain(&self.history);
        self.history.iter().zip(newer).map(move |(&(time, place), &(newer_time, newer_place))| {
            let expired = (now - time - self.lifetime).max(Span::ZERO);
            let position = match expired > Span::ZERO && newer_time > time {
                true => place.lerp(newer_place, expired.ratio(newer_time - time) as f32),
                false => place,
            };
            Point { position, along: ((now - time).ratio(self.lifetime) as f32).min(1.0), space: None }
        })
    }
}

/// Notes where each entity with a trail is, and draws the trails. Each starts at its entity's latched place.
pub(super) fn draw(scene: &mut Scene, now: Span, lines: &mut LineList) {
    let entities: Vec<Entity> = scene.query::<(Entity, &Trail)>().iter().map(|(entity, _)| entity).collect();
    for entity in entities {
        let place = scene.world_transform(entity).unwrap_or_default().translation.into();
        let is_visible = scene.is_visible(entity);
        let Some(trail) = scene.get_mut::<Trail>(entity) else { continue };
        if !is_visible {
            trail.clear();
            continue;
        }
        trail.record(now, place);
        if trail.history.iter().any(|&(_, earlier)| earlier != place) {
            let head = Point { position: Vec3::ZERO, along: 0.0, space: Some(entity) };
            let line = lines.add([head].into_iter().chain(trail.points(now).skip(1)));
            line.color(trail.color).end_color(trail.color.with_w(0.0)).width(trail.width).end_width(0.0);
        }
    }
}
