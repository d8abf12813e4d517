//! A model's keyed animation, as glTF defines it.

use std::sync::Arc;

use glam::{Quat, Vec3, Vec4};
use steadyframe_core::Span;

use super::hermite;
use super::pointer::{Numbers, Target};
use crate::{AssetId, Transform};

/// One animation of a [`Model`](crate::Model). [`Scene::play`](crate::Scene::play) starts it.
#[derive(Debug)]
pub struct Clip {
    name: String,
    duration: Span,
    /// The nodes that the channels index.
    pub(crate) rig: AssetId,
    /// In order of node.
    pub(crate) channels: Vec<Channel>,
    /// In order of target.
    pub(crate) pointers: Vec<PointerChannel>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// That of one morph target.
    Weight(usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub(crate) enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

/// The keys of one property of one node.
#[derive(Debug)]
pub(crate) struct Channel {
    pub(crate) node: usize,
    pub(crate) property: Property,
    pub(crate) curve: Curve,
}

/// The keys of some of a target's numbers.
#[derive(Debug)]
pub(crate) struct PointerChannel {
    pub(crate) target: Arc<Target>,
    /// The first of those numbers.
    pub(crate) offset: usize,
    pub(crate) curve: Curve,
}

/// Values over time.
#[derive(Clone, Debug)]
pub(crate) struct Curve {
    pub(crate) interpolation: Interpolation,
    /// Seconds, never falling and never empty.
    pub(crate) times: Arc<[f32]>,
    /// `width` numbers for each key; in a spline, between as many for its slope before and after.
    pub(crate) values: Arc<[f32]>,
    pub(crate) width: usize,
}

/// All that a clip can set of a node.
#[derive(Clone, Debug, Default)]
pub(crate) struct NodePose {
    pub(crate) transform: Transform,
    pub(crate) weights: Vec<f32>,
}

impl Clip {
    pub(crate) fn new(
        name: String,
        rig: AssetId,
        mut channels: Vec<Channel>,
        mut pointers: Vec<PointerChannel>,
    ) -> Self {
        channels.sort_by_key(|channel| channel.node);
        pointers.sort_by_key(|channel| channel.target.id);
        let curves = channels.iter().map(|channel| &channel.curve).chain(pointers.iter().map(|channel| &channel.curve));
        let end = curves.filter_map(|curve| curve.times.last().copied()).fold(0.0, f32::max);
        Self { name, duration: Span::from_secs_f64(end.into()), rig, channels, pointers }
    }

    /// Its name in the file, which can be empty.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The time of its last key.
    pub fn duration(&self) -> Span {
        self.duration
    }

    /// Overwrites what the clip animates of a node.
    pub(crate) fn pose_node(&self, node: usize, time: Span, pose: &mut NodePose) {
        let first = self.channels.partition_point(|channel| channel.node < node);
        for channel in self.channels[first..].iter().take_while(|channel| channel.node == node) {
            channel.apply(time.as_secs_f64(), pose);
        }
    }

    /// Overwrites what the clip animates of a target's numbers.
    pub(crate) fn pose_target(&self, target: &Target, time: Span, numbers: &mut Numbers) {
        let first = self.pointers.partition_point(|channel| channel.target.id < target.id);
        for channel in self.pointers[first..].iter().take_while(|channel| channel.target.id == target.id) {
            channel.curve.write_numbers(time.as_secs_f64(), &mut numbers[channel.offset..]);
        }
    }
}

/// The two keys around a time.
struct Between {
    from: usize,
    to: usize,
    share: f32,
    seconds: f32,
}

impl Channel {
    fn apply(&self, time: f64, pose: &mut NodePose) {
        let curve = &self.curve;
        let vector = || curve.blend(&curve.keys_around(time), Vec3::from_slice, Vec3::lerp);
        match self.property {
            Property::Translation => pose.transform.translation = vector(),
            Property::Scale => pose.transform.scale = vector(),
            Property::Rotation => {
                let unit = |rotation: Vec4| Quat::from_vec4(rotation.normalize_or(Vec4::W));
                let slerp = |from, to, share| unit(from).slerp(unit(to), share).into();
                pose.transform.rotation = unit(curve.blend(&curve.keys_around(time), Vec4::from_slice, slerp));
            }
            Property::Weights => curve.write_numbers(time, &mut pose.weights),
            Property::Weight(target) => curve.write_numbers(time, &mut pose.weights[target..]),
        }
    }
}

impl Curve {
    /// Sets the first `width` of `numbers`. One keeps its value where the keys are so large that blending overflows.
    fn write_numbers(&self, time: f64, numbers: &mut [f32]) {
        let keys = self.keys_around(time);
        for (at, number) in numbers.iter_mut().enumerate().take(self.width) {
            let value = self.blend(&keys, |key| key[at], |from, to, share| from + (to - from) * share);
            *number = if value.is_finite() { value } else { *number };
        }
    }

    fn keys_around(&self, time: f64) -> Between {
        // Compared as the file rounds it, so that the clip's own duration reaches its last key.
        let next = self.times.partition_point(|&key| key <= time as f32);
        let (from, to) = (next.saturating_sub(1), next.min(self.times.len() - 1));
        let seconds = self.times[to] - self.times[from];
        let share = if from == to { 0.0 } else { (time - f64::from(self.times[from])) as f32 / seconds };
        Between { from, to, share: share.clamp(0.0, 1.0), seconds }
    }

    fn blend<T>(&self, keys: &Between, read: impl Fn(&[f32]) -> T, lerp: impl Fn(T, T, f32) -> T) -> T
    where
        T: std::ops::Add<Output = T> + std::ops::Mul<f32, Output = T>,
    {
        let value = |index: usize| read(&self.values[index * self.width..]);
        let &Between { from, to, share, seconds } = keys;
        match self.interpolation {
            Interpolation::Step => value(from),
            Interpolation::Linear => lerp(value(from), value(to), share),
            Interpolation::CubicSpline => {
                let (leaving, arriving) = (value(3 * from + 2) * seconds, value(3 * to) * seconds);
                hermite(value(3 * from + 1), leaving, value(3 * to + 1), arriving, share)
            }
        }
    }
}
