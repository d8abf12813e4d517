//! glTF's animations to [`Clip`]s.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use glam::{DVec3, Vec3};

use super::error::{Result, invalid};
use super::json::item;
use super::pointers::{Animated, Pointers};
use super::schema::Animation;
use super::source::Source;
use crate::model::Node;
use crate::motion::clip::{Channel, Curve, Interpolation, PointerChannel, Property};
use crate::{Asset, Clip, Material};

/// `shifts` are added to the translations of the nodes that were recentred.
pub(super) fn convert(
    source: &Source<'_>,
    nodes: &Asset<Vec<Node>>,
    materials: &BTreeMap<Option<usize>, Asset<Material>>,
    is_used: &[bool],
    shifts: &HashMap<usize, DVec3>,
) -> Result<Vec<Asset<Clip>>> {
    let mut keys = Keys { source, known: HashMap::new() };
    let mut pointers = Pointers::new(source, nodes, materials);
    let mut clips = Vec::new();
    for index in (0..source.document.animations.len()).filter(|&index| !source.document.animations.is_null(index)) {
        source.progress.check()?;
        let Some(animation) = source.optional("a clip", item(&source.document.animations, "animation", index))? else {
            continue;
        };
        let what = format!("a part of animation {index}");
        let (mut channels, mut pointer_channels) = (Vec::new(), Vec::new());
        for place in 0..animation.channels.len() {
            let channel = source.optional(&what, item(&animation.channels, "channel", place))?;
            let Some(channel) = channel.filter(|channel| !animation.samplers.is_null(channel.sampler)) else {
                continue;
            };
            let mut curve = |numbers, width| {
                source.optional(&what, keys.sampler(animation, channel.sampler, numbers, width)).map(Option::flatten)
            };
            match pointers.resolve(&channel.target) {
                Animated::Nothing => {}
                Animated::Numbers(target, numbers) => {
                    let curve = curve(numbers.len(), numbers.len())?;
                    pointer_channels.extend(curve.map(|curve| PointerChannel { target, offset: numbers.start, curve }));
                }
                Animated::Nodes(animated, property) => {
                    source.spend(&what, animated.len(), size_of::<Channel>())?;
                    for node in animated.into_iter().filter(|&node| is_used.get(node) == Some(&true)) {
                        let Some([numbers, width]) = widths(property, &nodes[node]) else { continue };
                        let Some(mut curve) = curve(numbers, width)? else { continue };
                        if let Some(&shift) = shifts.get(&node).filter(|_| property == Property::Translation) {
                            source.spend(&what, curve.values.len(), size_of::<f32>())?;
                            curve.values = shifted(&curve.values, curve.values.len() / curve.times.len(), shift);
                        }
                        channels.push(Channel { node, property, curve });
                    }
                }
            }
        }
        let name = animation.name.clone().unwrap_or_default();
        clips.push(Clip::new(name, nodes.id(), channels, pointer_channels).into());
    }
    Ok(clips)
}

/// The numbers in an element of a property's accessor, and in one value. `None` if the node has no such property.
fn widths(property: Property, node: &Node) -> Option<[usize; 2]> {
    let targets = node.rest.weights.len();
    match property {
        Property::Translation | Property::Scale => Some([3, 3]),
        Property::Rotation => Some([4, 4]),
        Property::Weights => (targets > 0).then_some([1, targets]),
        Property::Weight(target) => (target < targets).then_some([1, 1]),
    }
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

impl Keys<'_> {
    /// None for a sampler with no keys. An element of its output has `numbers` numbers, and a value `width`.
    fn sampler(&mut self, animation: &Animation, index: usize, numbers: usize, width: usize) -> Result<Option<Curve>> {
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
        Ok(Some(Curve { interpolation: sampler.interpolation, times, values, width }))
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
            Use::Values(2) => accessor.read_finite::<[f32; 2]>(self.source)?.as_flattened().into(),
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
