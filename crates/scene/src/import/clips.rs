//! glTF's animations to [`Clip`]s.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::error::{Result, invalid};
use super::json::item;
use super::schema::Animation;
use super::source::Source;
use crate::model::Node;
use crate::motion::clip::{Channel, Interpolation, Property};
use crate::{Asset, Clip};

/// `shifts` are added to the translations of the nodes that were recentred.
pub(super) fn convert(
    source: &Source<'_>,
    nodes: &Asset<Vec<Node>>,
    is_used: &[bool],
    shifts: &HashMap<usize, DVec3>,
) -> Result<Vec<Asset<Clip>>> {
    let mut keys = Keys { source, known: HashMap::new() };
    let mut clips = Vec::new();
    for index in (0..source.document.animations.len()).filter(|&index| !source.document.animations.is_null(index)) {
        source.progress.check()?;
        let Some(animation) = source.optional("a clip", item(&source.document.animations, "animation", index))? else {
            continue;
        };
        let mut channels = Vec::new();
        for place in 0..animation.channels.len() {
            let channel = item(&animation.channels, "channel", place);
            let Some(channel) = source.optional(format_args!("a part of animation {index}"), channel)? else {
                continue;
            };
            // A channel without a node belongs to an extension, which has had its warning.
            let Some(node) = channel.target.node.filter(|&node| is_used.get(node) == Some(&true)) else { continue };
            let targets = nodes[node].rest.weights.len();
            let (property, numbers) = match channel.target.path.as_str() {
                "translation" => (Property::Translation, 3),
                "rotation" => (Property::Rotation, 4),
                "scale" => (Property::Scale, 3),
                "weights" if targets > 0 => (Property::Weights, 1),
                _ => continue,
            };
            if animation.samplers.is_null(channel.sampler) {
                continue;
            }
            let width = if property == Property::Weights { targets } else { numbers };
            let sampled = keys.sampler(animation, channel.sampler, numbers, width);
            let Some(Sampled { interpolation, times, mut values, per_key }) =
                source.optional(format_args!("a part of animation {index}"), sampled)?.flatten()
            else {
                continue;
            };
            if let Some(&shift) = shifts.get(&node).filter(|_| property == Property::Translation) {
                source.spend(format_args!("animation {index}"), values.len(), size_of::<f32>())?;
                values = shifted(&values, per_key, shift);
            }
            channels.push(Channel { node, property, interpolation, times, values, width });
        }
        clips.push(Clip::new(animation.name.clone().unwrap_or_default(), nodes.id(), channels).into());
    }
    Ok(clips)
}

/// Moves each key's translation. A spline's slopes, which stand before and after it, stay.
fn shifted(values: &[f32], per_key: usize, shift: DVec3) -> Arc<[f32]> {
    let mut values = values.to_vec();
    for key in values.chunks_exact_mut(per_key) {
        let translation = &mut key[(per_key - 3) / 2..];
        (Vec3::from_slice(translation).as_dvec3() + shift).as_vec3().write_to_slice(translation);
    }
    values.into()
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Use {
    Times,
    /// With this many numbers in an element.
    Values(usize),
}

/// Reads each accessor once: all channels of a clip often share their times.
struct Keys<'a> {
    source: &'a Source<'a>,
    /// None for a broken one, which has had its warning.
    known: HashMap<(usize, Use), Option<Arc<[f32]>>>,
}

/// A sampler's keys, checked against each other.
struct Sampled {
    interpolation: Interpolation,
    times: Arc<[f32]>,
    values: Arc<[f32]>,
    per_key: usize,
}

impl Keys<'_> {
    /// None for a sampler with no keys. An element of its output has `numbers` numbers, and a value `width`.
    fn sampler(
        &mut self,
        animation: &Animation,
        index: usize,
        numbers: usize,
        width: usize,
    ) -> Result<Option<Sampled>> {
        let sampler = item(&animation.samplers, "animation sampler", index)?;
        let Some(times) = self.read(sampler.input, Use::Times)? else { return Ok(None) };
        let Some(values) = self.read(sampler.output, Use::Values(numbers))? else { return Ok(None) };
        if times.is_empty() || values.is_empty() {
            return Ok(None);
        }
        let per_key = if sampler.interpolation == Interpolation::CubicSpline { 3 * width } else { width };
        if values.len() != times.len().saturating_mul(per_key) {
            let detail = format!("it has {} numbers for {} keys of {per_key}", values.len(), times.len());
            return Err(invalid(format!("its sampler {index}"), detail));
        }
        Ok(Some(Sampled { interpolation: sampler.interpolation, times, values, per_key }))
    }

    fn read(&mut self, index: usize, usage: Use) -> Result<Option<Arc<[f32]>>> {
        if let Some(numbers) = self.known.get(&(index, usage)) {
            return Ok(numbers.clone());
        }
        let numbers = self.decode(index, usage);
        self.known.insert((index, usage), numbers.as_ref().ok().cloned());
        numbers.map(Some)
    }

    fn decode(&self, index: usize, usage: Use) -> Result<Arc<[f32]>> {
        let accessor = self.source.accessor(index)?;
        let numbers: Arc<[f32]> = match usage {
            Use::Values(3) => accessor.read_finite::<[f32; 3]>(self.source)?.as_flattened().into(),
            Use::Values(4) => accessor.read_finite::<[f32; 4]>(self.source)?.as_flattened().into(),
            _ => accessor.read_finite::<f32>(self.source)?.into(),
        };
        if usage == Use::Times && !numbers.is_sorted() {
            return Err(accessor.invalid("the times of its keys go backwards"));
        }
        Ok(numbers)
    }
}
