//! A floating origin for models in survey coordinates. Five million metres out, a 32-bit float steps by half a metre.
//!
//! The large numbers are cancelled in 64 bits. The model's origin moves to its centre, and so does that of each node
//! which stands far from what it holds. Everything stays where the file puts it.

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use glam::{DAffine3, DVec3, Vec3};

use super::error::{Result, invalid};
use super::nodes::exact_transform;
use super::pointers::node_property;
use super::source::Source;
use crate::model::Node;
use crate::motion::clip::Property;
use crate::rest_pose::RestPose;
use crate::{Aabb, Asset, AssetId, Drawable, Mesh, MeshData, Part};

/// An origin is far from so many times the model's size on. There a float's step is 1/30,000 of the size, under a tenth
/// of a pixel. Lower would change the node transforms of ordinary models.
const FAR: f64 = 256.0;

#[derive(Default)]
pub(super) struct Recentred {
    /// Where the nodes' new origin is in the file's coordinates.
    pub(super) origin: Vec3,
    /// What was added to the translation of each node that changed. Its animation needs the same.
    pub(super) shifts: HashMap<usize, DVec3>,
}

pub(super) fn recentre(source: &Source<'_>, nodes: &mut [Node], is_used: &[bool]) -> Result<Recentred> {
    // Instances come after the file's nodes, and are 32-bit in the file itself.
    let instances: Vec<_> = nodes[is_used.len()..].iter().map(|node| node.rest.transform).collect();
    let local = |index: usize| match is_used.get(index) {
        Some(true) => exact_transform(&source.document.nodes[index]),
        Some(false) => DAffine3::IDENTITY,
        None => instances[index - is_used.len()].to_affine().as_daffine3(),
    };
    let pose = RestPose::new(nodes, local);
    let Some(extent) = pose.extent(nodes).filter(|extent| extent.longest_side().is_normal()) else {
        return Ok(Recentred::default());
    };
    let is_far = |point: DVec3| point.distance(extent.center()) > FAR * extent.longest_side();
    let origin = if is_far(DVec3::ZERO) { extent.center().as_vec3() } else { Vec3::ZERO };

    // Each node's new origin, in its own space.
    let mut pivots = vec![DVec3::ZERO; nodes.len()];
    let (is_movable, mut moved_meshes) = (movable(source, nodes), HashMap::new());
    for (index, node) in nodes.iter_mut().enumerate() {
        let place = &pose.places[index];
        if !is_movable[index] || !is_far(place.translation) {
            continue;
        }
        match node.drawable.as_mut().filter(|_| node.skin.is_none()) {
            Some(drawable) => {
                let bounds = drawable.parts().iter().map(|part| part.mesh.bounds()).fold(Aabb::EMPTY, Aabb::union);
                if !is_far(place.transform_point3(bounds.center().as_dvec3())) {
                    *drawable = moved(source, drawable, bounds.center(), &mut moved_meshes)?;
                    if let Some(variants) = &mut node.variants {
                        let mut move_one = |drawable| moved(source, drawable, bounds.center(), &mut moved_meshes);
                        let all = variants.iter().map(|(variant, drawable)| Ok((*variant, move_one(drawable)?)));
                        let all = all.collect::<Result<_>>()?;
                        *variants = all;
                    }
                    pivots[index] = bounds.center().as_dvec3();
                }
            }
            None if place.matrix3.determinant().is_normal() => {
                pivots[index] = place.inverse().transform_point3(extent.center());
            }
            None => {}
        }
    }

    let mut shifts = HashMap::new();
    for (index, node) in nodes.iter_mut().enumerate().filter(|&(index, _)| is_used.get(index) != Some(&false)) {
        let above = node.parent.map_or(origin.as_dvec3(), |parent| pivots[parent]);
        if (above, pivots[index]) != (DVec3::ZERO, DVec3::ZERO) {
            let local = local(index);
            let shift = local.matrix3 * pivots[index] - above;
            node.rest.transform.translation = (local.translation + shift).as_vec3();
            shifts.insert(index, shift);
        }
    }
    Ok(Recentred { origin, shifts })
}

/// A node's origin must stay if it has a light or a camera, a skin is bound to it, or a clip turns or scales about it. An
/// empty node is there to mark its place.
fn movable(source: &Source<'_>, nodes: &[Node]) -> Vec<bool> {
    let mut is_movable: Vec<_> = nodes.iter().map(|node| node.drawable.is_some()).collect();
    nodes.iter().filter_map(|node| node.parent).for_each(|parent| is_movable[parent] = true);
    let lights = (0..nodes.len()).filter(|&index| nodes[index].light.is_some() || nodes[index].camera.is_some());
    let joints = source.document.skins.iter().flat_map(|skin| &skin.joints).copied();
    let channels = source.document.animations.iter().flat_map(|animation| animation.channels.iter());
    let turned = channels.filter_map(|channel| node_property(&channel.target));
    let turned = turned.filter(|(_, property)| matches!(property, Property::Rotation | Property::Scale));
    for index in lights.chain(joints).chain(turned.map(|(node, _)| node)) {
        is_movable.get_mut(index).into_iter().for_each(|is_movable| *is_movable = false);
    }
    is_movable
}

/// The drawable with its vertices measured from `pivot`.
fn moved(
    source: &Source<'_>,
    drawable: &Drawable,
    pivot: Vec3,
    known: &mut HashMap<(AssetId, [u32; 3]), Asset<Mesh>>,
) -> Result<Drawable> {
    source.spend("a recentred mesh", drawable.parts().len(), size_of::<Part>())?;
    let mut parts = Vec::new();
    for Part { mesh, material } in drawable.parts() {
        let mesh = match known.entry((mesh.id(), pivot.to_array().map(f32::to_bits))) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => {
                let mut levels = mesh.levels().to_vec();
                for level in &mut levels {
                    level.mesh = moved_mesh(source, &level.mesh, pivot)?.into();
                }
                entry.insert(moved_mesh(source, mesh, pivot)?.with_levels(levels).into())
            }
        };
        parts.push(Part { mesh: mesh.clone(), material: material.clone() });
    }
    Ok(Drawable::from_parts(parts))
}

fn moved_mesh(source: &Source<'_>, mesh: &MeshData, pivot: Vec3) -> Result<Mesh> {
    let what = "a recentred mesh";
    source.spend(what, mesh.positions.len(), super::primitive::vertex_bytes(mesh))?;
    source.spend(what, mesh.indices.len(), size_of::<u32>())?;
    let mut data = mesh.clone();
    data.positions.iter_mut().for_each(|position| *position -= pivot);
    data.check().map_err(|error| invalid(what, error))?;
    Ok(Mesh::from_checked(data))
}
