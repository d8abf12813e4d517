//! Playing clips on a spawned model.

use std::sync::Arc;

use hecs::Entity;
use steadyframe_core::Span;

use super::clip::NodePose;
use super::pointer::{Assignment, Numbers, Target};
use super::{Clip, Repeat};
use crate::flat::Flat;
use crate::model::Rig;
use crate::{Asset, MorphWeights, Scene, SceneError, Transform};

/// A clip, and how game time maps to its own.
#[derive(Clone, Debug)]
pub struct Playback {
    clip: Asset<Clip>,
    start: Span,
    /// The clip's time at `start`, before it is repeated. `None` is the end that the speed leads away from.
    origin: Option<Span>,
    speed: f64,
    repeat: Repeat,
}

impl Playback {
    /// The clip in a loop, at its own speed, from game time zero.
    pub fn new(clip: &Asset<Clip>) -> Self {
        Self { clip: clip.clone(), start: Span::ZERO, origin: None, speed: 1.0, repeat: Repeat::Loop }
    }

    /// The same, started at another game time. Until then it holds its first pose.
    pub fn starting_at(self, start: Span) -> Self {
        Self { start, ..self }
    }

    /// The same at a multiple of its own speed. A negative one plays it backwards from its end.
    pub fn at_speed(self, speed: f64) -> Self {
        Self { speed, ..self }
    }

    /// The same with another behaviour past its end.
    pub fn repeating(self, repeat: Repeat) -> Self {
        Self { repeat, ..self }
    }

    /// What is played.
    pub fn clip(&self) -> &Asset<Clip> {
        &self.clip
    }

    /// Where in the clip it is at a game time.
    pub fn clip_time(&self, time: Span) -> Span {
        self.repeat.place(self.travelled(time), self.clip.duration())
    }

    fn travelled(&self, time: Span) -> Span {
        let origin = self.origin.unwrap_or(if self.speed < 0.0 { self.clip.duration() } else { Span::ZERO });
        origin + (time - self.start).max(Span::ZERO).mul_f64(self.speed)
    }

    fn change_speed(&mut self, speed: f64, time: Span) {
        // A play that has ended turns back from its end, not from where it would have got to.
        let origin = if self.repeat == Repeat::Once { self.clip_time(time) } else { self.travelled(time) };
        (self.origin, self.start, self.speed) = (Some(origin), self.start.max(time), speed);
    }
}

/// A playback that fades in over those before it.
struct Layer {
    playback: Playback,
    fade_start: Span,
    fade: Span,
}

impl Layer {
    fn weight(&self, time: Span) -> f32 {
        match time - self.fade_start {
            elapsed if elapsed >= self.fade => 1.0,
            elapsed if elapsed <= Span::ZERO => 0.0,
            elapsed => elapsed.ratio(self.fade) as f32,
        }
    }
}

/// A component of a model's root.
#[derive(Default)]
pub(crate) struct Player {
    /// Oldest first, over the rest pose.
    layers: Vec<Layer>,
    /// The nodes that any layer animates.
    nodes: Vec<usize>,
    /// The materials, lights, cameras and visibilities that any layer animates, in order of id.
    targets: Vec<Arc<Target>>,
    /// The layers that show in this frame, with their clip's time and their weight. Kept, like the two poses, so that
    /// a frame allocates nothing.
    showing: Vec<(usize, Span, f32)>,
    blended: NodePose,
    sampled: NodePose,
}

impl Player {
    fn pose(&mut self, rig: &Rig, world: &hecs::World, flat: &mut Flat, time: Span) {
        let covered = self.layers.iter().rposition(|layer| layer.weight(time) >= 1.0).unwrap_or(0);
        let layers = self.layers.iter().enumerate().skip(covered);
        self.showing.clear();
        self.showing.extend(layers.map(|(index, layer)| (index, layer.playback.clip_time(time), layer.weight(time))));
        for &node in &self.nodes {
            let rest = &rig.nodes[node].rest;
            self.blended.copy(rest);
            for &(layer, clip_time, weight) in &self.showing {
                let clip = &self.layers[layer].playback.clip;
                if weight >= 1.0 {
                    clip.pose_node(node, clip_time, &mut self.blended);
                } else if weight > 0.0 {
                    self.sampled.copy(rest);
                    clip.pose_node(node, clip_time, &mut self.sampled);
                    self.blended.blend(&self.sampled, weight);
                }
            }
            self.blended.write(rig, node, world, flat);
        }
    }

    /// A target's numbers in the layers that [`pose`](Self::pose) found to show.
    fn numbers(&self, target: &Target) -> Numbers {
        let mut blended = target.rest;
        for &(layer, clip_time, weight) in &self.showing {
            let mut sampled = target.rest;
            self.layers[layer].playback.clip.pose_target(target, clip_time, &mut sampled);
            blended = std::array::from_fn(|at| blended[at] * (1.0 - weight) + sampled[at] * weight);
        }
        blended
    }

    /// Drops the oldest layers, and returns to rest the nodes that only they animated.
    fn retire(&mut self, layers: usize, rig: &Rig, world: &hecs::World, flat: &mut Flat) {
        self.layers.drain(..layers);
        let channels = self.layers.iter().flat_map(|layer| &layer.playback.clip.channels);
        let mut nodes: Vec<_> = channels.map(|channel| channel.node).collect();
        nodes.sort_unstable();
        nodes.dedup();
        for &node in self.nodes.iter().filter(|node| nodes.binary_search(node).is_err()) {
            rig.nodes[node].rest.write(rig, node, world, flat);
        }
        self.nodes = nodes;
    }

    /// Lists the targets that the layers animate, and returns those that they no longer do.
    fn list_targets(&mut self) -> Vec<Arc<Target>> {
        let channels = self.layers.iter().flat_map(|layer| &layer.playback.clip.pointers);
        let mut targets: Vec<_> = channels.map(|channel| channel.target.clone()).collect();
        targets.sort_unstable_by_key(|target| target.id);
        targets.dedup_by_key(|target| target.id);
        let mut old = std::mem::replace(&mut self.targets, targets);
        old.retain(|old| self.targets.binary_search_by_key(&old.id, |target| target.id).is_err());
        old
    }
}

impl NodePose {
    fn copy(&mut self, other: &Self) {
        self.transform = other.transform;
        self.weights.clone_from(&other.weights);
    }

    fn blend(&mut self, other: &Self, amount: f32) {
        self.transform = self.transform.lerp(&other.transform, amount);
        self.weights.iter_mut().zip(&other.weights).for_each(|(weight, other)| *weight += (other - *weight) * amount);
    }

    /// A node that the user despawned is passed over.
    fn write(&self, rig: &Rig, node: usize, world: &hecs::World, flat: &mut Flat) {
        let entity = rig.entities[node];
        flat.borrow(entity);
        if let Ok(mut transform) = world.get::<&mut Transform>(entity) {
            *transform = self.transform;
        }
        if self.weights.is_empty() {
            return;
        }
        for &entity in [&entity].into_iter().chain(&rig.entities[rig.nodes[node].instances.clone()]) {
            if let Ok(mut weights) = world.get::<&mut MorphWeights>(entity) {
                flat.borrow(entity);
                weights.0.clone_from(&self.weights);
            }
        }
    }
}

/// Playing clips. `root` is what [`spawn_model`](Self::spawn_model) returned.
impl Scene {
    /// Plays a clip of the model in place of any other.
    pub fn play(&mut self, root: Entity, playback: Playback) -> Result<(), SceneError> {
        self.add_layer(root, Layer { playback, fade_start: -Span::MAX, fade: Span::ZERO })
    }

    /// Fades a clip in, from its [start](Playback::starting_at), over whatever plays or the rest pose. A fade that is
    /// under way goes on beneath it, so the pose never jumps.
    pub fn cross_fade(&mut self, root: Entity, playback: Playback, fade: Span) -> Result<(), SceneError> {
        self.add_layer(root, Layer { fade_start: playback.start, playback, fade })
    }

    /// Changes the speed of the newest clip from a game time on, with no jump. Zero pauses it.
    pub fn set_clip_speed(&mut self, root: Entity, speed: f64, time: Span) -> Result<(), SceneError> {
        let player = self.get_mut::<Player>(root).ok_or(SceneError::NotAModel(root))?;
        if let Some(layer) = player.layers.last_mut() {
            layer.playback.change_speed(speed, time);
        }
        Ok(())
    }

    /// Stops all clips and returns the model to its rest pose.
    pub fn stop_clips(&mut self, root: Entity) -> Result<(), SceneError> {
        let mut query = self.world.query_one::<(&Rig, &mut Player)>(root);
        let (rig, player) = query.get().map_err(|_| SceneError::NotAModel(root))?;
        player.retire(player.layers.len(), rig, &self.world, &mut self.flat);
        drop(query);
        self.update_targets(root);
        Ok(())
    }

    /// The clip that was started last.
    pub fn playback(&self, root: Entity) -> Option<Playback> {
        self.world.get::<&Player>(root).ok()?.layers.last().map(|layer| layer.playback.clone())
    }

    fn add_layer(&mut self, root: Entity, layer: Layer) -> Result<(), SceneError> {
        let mut query = self.world.query_one::<(&Rig, &mut Player)>(root);
        let (rig, player) = query.get().map_err(|_| SceneError::NotAModel(root))?;
        if layer.playback.clip.rig != rig.nodes.id() {
            return Err(SceneError::ForeignClip(root));
        }
        player.layers.push(layer);
        let covered = player.layers.iter().rposition(|layer| layer.weight(self.animated_at) >= 1.0);
        player.retire(covered.unwrap_or(0), rig, &self.world, &mut self.flat);
        drop(query);
        self.update_targets(root);
        Ok(())
    }

    /// After a change of layers: what no clip animates any more returns to rest.
    fn update_targets(&mut self, root: Entity) {
        let Some(player) = self.get_mut::<Player>(root) else { return };
        let (retired, targets) = (player.list_targets(), player.targets.clone());
        for target in retired {
            let rest = target.rest;
            self.assign((root, target, rest));
        }
        self.copy_animated_materials(root, &targets);
    }

    pub(super) fn play_clips(&mut self, time: Span) {
        self.animated_at = time;
        // Assigning needs all of the scene, so it waits until the query is over.
        let mut assignments: Vec<Assignment> = std::mem::take(&mut self.assignments);
        for (root, rig, player) in &mut self.world.query::<(Entity, &Rig, &mut Player)>() {
            player.pose(rig, &self.world, &mut self.flat, time);
            assignments.extend(player.targets.iter().map(|target| (root, target.clone(), player.numbers(target))));
        }
        let mut last_root = None;
        for assignment @ (root, ..) in assignments.drain(..) {
            if last_root.replace(root) != Some(root) {
                self.reset_animated_materials(root);
            }
            self.assign(assignment);
        }
        self.assignments = assignments;
    }
}
