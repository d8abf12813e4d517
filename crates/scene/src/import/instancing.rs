//! `EXT_mesh_gpu_instancing`. Each instance becomes a child of its node, so it is culled, picked and given a level of
//! detail like any other. The renderer draws all of them in one call.

use bytemuck::Pod;
use glam::{Quat, Vec3, Vec4};

use super::error::{Result, invalid, within_limit};
use super::json::item;
use super::schema::{self, Attributes};
use super::source::Source;
use crate::Transform;
use crate::limits::MAX_NODES;
use crate::model::Node;
use crate::motion::clip::NodePose;

/// How often a node's mesh is drawn, from the JSON alone. `None` where it is not instanced.
pub(super) fn count(source: &Source<'_>, node: &schema::Node) -> Result<Option<usize>> {
    // An application's own attributes, such as `_ID`, give the count where there is no transform.
    let attributes = &node.extensions.instancing.attributes;
    let first = ["TRANSLATION", "ROTATION", "SCALE"].iter().find_map(|&name| attributes.get(name));
    let accessor = first.or(attributes.values().next()).map(|&at| item(&source.document.accessors, "accessor", at));
    Ok(accessor.transpose()?.map(|accessor| accessor.count))
}

/// Appends a node for each instance, and moves the drawable to those.
pub(super) fn expand(source: &Source<'_>, nodes: &mut Vec<Node>) -> Result<()> {
    for (index, given) in source.document.nodes.iter().enumerate() {
        if nodes[index].drawable.is_none() {
            continue;
        }
        let Some(count) = count(source, given)? else { continue };
        if nodes[index].skin.is_some() {
            source.warn("a skinned mesh is instanced, and is drawn once: its joints alone place it");
            continue;
        }
        let total = (nodes.len() as u64).saturating_add(count as u64);
        within_limit("the number of nodes and instances", total, MAX_NODES as u64)?;
        let what = format!("the instances of node {index}");
        source.spend(&what, count, size_of::<Node>() + size_of_val(&nodes[index].rest.weights[..]))?;
        let transforms = transforms(source, &what, &given.extensions.instancing.attributes, count)?;
        let (first, parent) = (nodes.len(), &mut nodes[index]);
        parent.instances = first..first + count;
        let (drawable, variants, weights) =
            (parent.drawable.take(), parent.variants.take(), parent.rest.weights.clone());
        nodes.extend(transforms.into_iter().map(|transform| Node {
            parent: Some(index),
            rest: NodePose { transform, weights: weights.clone() },
            drawable: drawable.clone(),
            variants: variants.clone(),
            ..Node::default()
        }));
    }
    Ok(())
}

fn transforms(source: &Source<'_>, what: &str, attributes: &Attributes, count: usize) -> Result<Vec<Transform>> {
    fn read<T: Pod>(source: &Source<'_>, accessor: Option<&usize>, count: usize, absent: T) -> Result<Vec<T>> {
        let Some(accessor) = accessor.map(|&index| source.accessor(index)).transpose()? else {
            return Ok(vec![absent; count]);
        };
        if accessor.count != count {
            return Err(accessor.invalid(format!("it has {} elements for {count} instances", accessor.count)));
        }
        accessor.read_finite(source)
    }
    let translations = read(source, attributes.get("TRANSLATION"), count, Vec3::ZERO)?;
    let rotations = read(source, attributes.get("ROTATION"), count, Vec4::W)?;
    let scales = read(source, attributes.get("SCALE"), count, Vec3::ONE)?;
    let transform = |((translation, rotation), scale): ((Vec3, Vec4), Vec3)| {
        let transform = Transform { translation, rotation: Quat::from_vec4(rotation.normalize_or(Vec4::W)), scale };
        transform.to_affine().is_finite().then_some(transform).ok_or_else(|| invalid(what, "a number is too large"))
    };
    translations.into_iter().zip(rotations).zip(scales).map(transform).collect()
}
