//! glTF's animations to [`Clip`]s.

use std::collections::HashMap;
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::error::{Result, invalid};
use super::json::item;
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
    for index in 0..source.document.animations.len() {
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
            let sampler = item(&animation.samplers, "animation sampler", channel.sampler)?;
            let (times, mut values) =
                (keys.read(sampler.input, Use::Times)?, keys.read(sampler.output, Use::Values(numbers))?);
            if times.is_empty() || values.is_empty() {
                continue;
            }
            let width = if property == Property::Weights { targets } else { numbers };
            let per_key = if sampler.interpolation == Interpolation::CubicSpline { 3 * width } else { width };
            if values.len() != times.len().saturating_mul(per_key) {
                let detail = format!("it has {} numbers for {} keys of {per_key}", values.len(), times.len());
                return Err(invalid(format!("sampler {} of animation {index}", channel.sampler), detail));
            }
            if let Some(&shift) = shifts.get(&node).filter(|_| property == Property::Translation) {
                source.spend(format_args!("animation {index}"), values.len(), size_of::<f32>())?;
                values = shifted(&values, per_key, shift);
            }
            channels.push(Channel { node, property, interpolation: sampler.interpolation, times, values, width });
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
    known: HashMap<(usize, Use), Arc<[f32]>>,
}

impl Keys<'_> {
    fn read(&mut self, index: usize, usage: Use) -> Result<Arc<[f32]>> {
        if let Some(numbers) = self.known.get(&(index, usage)) {
            return Ok(numbers.clone());
        }
        let accessor = self.source.accessor(index)?;
        let numbers: Arc<[f32]> = match usage {
            Use::Values(3) => accessor.read_finite::<[f32; 3]>(self.source)?.as_flattened().into(),
            Use::Values(4) => accessor.read_finite::<[f32; 4]>(self.source)?.as_flattened().into(),
            _ => accessor.read_finite::<f32>(self.source)?.into(),
        };
        if usage == Use::Times && !numbers.is_sorted() {
            return Err(accessor.invalid("the times of its keys go backwards"));
        }
        self.known.insert((index, usage), numbers.clone());
        Ok(numbers)
    }
}
