//! Grabbing, two-handed scaling and throwing. This extension uses only the engine's public interface.

mod flight;
mod hold;
mod search;

use glam::Vec3;
use steadyframe_core::{FrameTime, Side};
use steadyframe_scene::{Aabb, Entity, Scene, Transform};

pub use self::flight::{Flight, Throwable};
use self::hold::{Holds, Placement};
use crate::{App, Extension, LateInput, Result, Subscription};

/// A component: a hand that selects or squeezes, in the entity or pointing at it, carries it until it lets go.
///
/// Put it on a model's root to carry the whole model. While it is held it is latched with the head, and that wins over
/// its track. [`Reach`], [`GrabBounds`], [`GripPose`], [`Scalable`] and [`Throwable`] go beside it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Grabbable;

/// A component: from how many metres away a hand can take the entity by pointing. With 0 the hand has to touch it.
///
/// Without one the reach is 5 m, and the plain mouse pointer has no limit.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reach(pub f32);

/// A component: a box in the entity's own space that hands can touch and point at, besides its meshes. It suits things
/// that are thin, or that a pass draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GrabBounds(pub Aabb);

/// A component: the entity snaps to this place in the grip's space when it is taken. Its scale is ignored.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct GripPose(pub Transform);

/// A component: a second hand joins the first, and the two move, turn and scale the entity. Without it the second hand
/// takes the entity over.
#[derive(Clone, Copy, Debug, Default)]
pub struct Scalable;

/// A hand has taken something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grab {
    /// The [`Grabbable`].
    pub entity: Entity,
    /// The hand.
    pub side: Side,
}

/// The last hand has let go of something. All values are in world space, at this frame's time.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Release {
    /// The [`Grabbable`].
    pub entity: Entity,
    /// The hand.
    pub side: Side,
    /// Where it is.
    pub transform: Transform,
    /// The velocity of its origin, in metres a second. It is zero if a pause or a loss of focus opened the hand.
    pub velocity: Vec3,
    /// The axis that it turns about, times its rate in radians a second.
    pub angular_velocity: Vec3,
}

/// The resource behind the calls on [`App`].
#[derive(Default)]
struct State {
    holds: Holds,
    grabs: Vec<Grab>,
    releases: Vec<Release>,
}

impl App {
    /// The [`Grabbable`] that a hand holds.
    pub fn held(&self, side: Side) -> Option<Entity> {
        self.resources.get::<State>()?.holds.entity(side)
    }

    /// What was taken in this frame.
    pub fn grabs(&self) -> &[Grab] {
        self.resources.get::<State>().map_or(&[], |state| &state.grabs)
    }

    /// What was let go in this frame.
    pub fn releases(&self) -> &[Release] {
        self.resources.get::<State>().map_or(&[], |state| &state.releases)
    }

    /// Calls `hear` among the updates, whenever a hand takes something.
    pub fn on_grab(&mut self, mut hear: impl FnMut(&mut App, Grab) -> Result + 'static) -> Subscription {
        self.on_update(move |app, _| app.grabs().to_owned().into_iter().try_for_each(|grab| hear(app, grab)))
    }

    /// Calls `hear` among the updates, whenever the last hand lets go of something.
    pub fn on_release(&mut self, mut hear: impl FnMut(&mut App, Release) -> Result + 'static) -> Subscription {
        self.on_update(move |app, _| app.releases().to_owned().into_iter().try_for_each(|release| hear(app, release)))
    }
}

pub(crate) struct Grabbing;

impl Extension for Grabbing {
    fn update(&mut self, app: &mut App, time: FrameTime) -> Result {
        let App { scene, input, resources, .. } = app;
        let State { holds, grabs, releases } = resources.get_or_insert_with(State::default);
        grabs.clear();
        releases.clear();
        flight::fly(scene, time.game_time)?;
        holds.retain(|entity| scene.get::<Grabbable>(entity).is_some());
        // Before the release, so that a thing leaves from where the hand is in this frame.
        carry(holds.follow(input), scene)?;
        for side in Side::BOTH.into_iter().filter(|side| !input.is_gripping(*side)) {
            let Some(entity) = holds.let_go(side) else { continue };
            let world = scene.world_transform(entity).unwrap_or_default();
            let (scale, rotation, translation) = world.to_scale_rotation_translation();
            let (velocity, angular_velocity) = (input.velocity_at(side, translation), input.angular_velocity(side));
            let transform = Transform { translation, rotation, scale };
            let release = Release { entity, side, transform, velocity, angular_velocity };
            flight::launch(scene, &release, time.game_time)?;
            releases.push(release);
        }
        for side in Side::BOTH.into_iter().filter(|side| input.began_gripping(*side) && !input.is_captured(*side)) {
            let Some(target) = search::find(scene, input, side) else { continue };
            scene.remove::<Flight>(target.entity);
            holds.take(side, target, scene, input);
            carry(holds.follow(input), scene)?;
            grabs.push(Grab { entity: target.entity, side });
        }
        Ok(())
    }

    /// An update may have moved the camera, or taken a thing out of the hand by removing its [`Grabbable`].
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        let App { scene, input, resources, .. } = app;
        let holds = &mut resources.get_or_insert_with(State::default).holds;
        holds.retain(|entity| scene.get::<Grabbable>(entity).is_some());
        carry(holds.follow(input), scene)
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        let placements = late.resources.get_or_insert_with(State::default).holds.follow(late.input);
        for Placement { entity, world, growth } in placements.into_iter().flatten() {
            if let Some(transform) = late.transform_mut(entity) {
                transform.scale *= growth;
            }
            late.place(entity, world);
        }
    }
}

fn carry(placements: [Option<Placement>; 2], scene: &mut Scene) -> Result {
    for Placement { entity, world, growth } in placements.into_iter().flatten() {
        let transform = scene.transform(entity).unwrap_or_default();
        scene.set_transform(entity, Transform { scale: transform.scale * growth, ..transform })?;
        scene.place(entity, world)?;
    }
    Ok(())
}
