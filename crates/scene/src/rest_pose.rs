//! Where a model's nodes stand at rest, and the box around what can be seen of them, in 64 bits.

use glam::{DAffine3, DMat3, DVec3};

use crate::model::Node;
use crate::{Aabb, Topology};

/// A surface under this share of the largest one's size is left out of the box: exporters hide a node by scaling it to
/// nothing or nearly, and park it anywhere. Fitted to any view it covers about a pixel, so higher would cut off real parts.
const INVISIBLE_SHARE: f64 = 1e-3;

/// An axis-aligned box that is not empty.
#[derive(Clone, Copy)]
pub(crate) struct Extent {
    min: DVec3,
    max: DVec3,
}

impl Extent {
    fn of(bounds: Aabb, place: &DAffine3) -> Self {
        let (min, max) = (bounds.min.as_dvec3(), bounds.max.as_dvec3());
        let (center, reach) = (place.transform_point3((min + max) * 0.5), place.matrix3.abs() * (max - min) * 0.5);
        Self { min: center - reach, max: center + reach }
    }

    pub(crate) fn center(self) -> DVec3 {
        (self.min + self.max) * 0.5
    }

    pub(crate) fn longest_side(self) -> f64 {
        (self.max - self.min).max_element()
    }

    pub(crate) fn to_aabb(self) -> Aabb {
        Aabb { min: self.min.as_vec3(), max: self.max.as_vec3() }
    }
}

pub(crate) struct RestPose {
    /// From each node's space to the model's.
    pub(crate) places: Vec<DAffine3>,
    is_hidden: Vec<bool>,
}

impl RestPose {
    /// `local` gives a node's transform in its parent.
    pub(crate) fn new(nodes: &[Node], local: impl Fn(usize) -> DAffine3) -> Self {
        let mut pose = Self { places: vec![DAffine3::IDENTITY; nodes.len()], is_hidden: vec![false; nodes.len()] };
        let (mut is_placed, mut climb) = (vec![false; nodes.len()], Vec::new());
        for start in 0..nodes.len() {
            let ancestry = std::iter::successors(Some(start), |&node| nodes[node].parent);
            climb.extend(ancestry.take_while(|&node| !is_placed[node]));
            for node in climb.drain(..).rev() {
                let parent = nodes[node].parent;
                pose.places[node] = parent.map_or(DAffine3::IDENTITY, |parent| pose.places[parent]) * local(node);
                pose.is_hidden[node] = nodes[node].is_hidden || parent.is_some_and(|parent| pose.is_hidden[parent]);
                is_placed[node] = true;
            }
        }
        pose
    }

    /// The box around all that can be seen, if anything can.
    pub(crate) fn extent(&self, nodes: &[Node]) -> Option<Extent> {
        let mut largest = 0.0;
        self.visit_pieces(nodes, |piece, _| largest = piece.longest_side().max(largest));
        let mut all: Option<Extent> = None;
        self.visit_pieces(nodes, |piece, topology| {
            if topology != Topology::Triangles || piece.longest_side() >= largest * INVISIBLE_SHARE {
                all =
                    Some(all.map_or(piece, |all| Extent { min: all.min.min(piece.min), max: all.max.max(piece.max) }));
            }
        });
        all
    }

    /// Visits the box of each rigid mesh, and of each joint's share of a skinned one.
    fn visit_pieces(&self, nodes: &[Node], mut visit: impl FnMut(Extent, Topology)) {
        for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| !self.is_hidden[index]) {
            for mesh in node.drawable.iter().flat_map(|drawable| drawable.parts()).map(|part| &part.mesh) {
                let mut piece = |bounds: Aabb, place: DAffine3| {
                    if !bounds.is_empty() && !mesh.indices.is_empty() && !is_collapsed(&place.matrix3, mesh.topology) {
                        visit(Extent::of(bounds, &place), mesh.topology);
                    }
                };
                let (plain, morphed) = (mesh.bounds(), mesh.posed_bounds(&[], &node.rest.weights));
                let Some(skin) = node.skin.as_ref().filter(|_| mesh.joint_count() > 0) else {
                    piece(morphed, self.places[index]);
                    continue;
                };
                for ((bounds, &joint), bind) in mesh.joint_bounds.iter().zip(&skin.joints).zip(&*skin.inverse_bind) {
                    let grown = Aabb {
                        min: bounds.min + (morphed.min - plain.min),
                        max: bounds.max + (morphed.max - plain.max),
                    };
                    piece(grown, self.places[joint] * bind.as_daffine3());
                }
            }
        }
    }
}

/// Whether a transform leaves a surface no area, or lines and points no extent.
fn is_collapsed(&DMat3 { x_axis: x, y_axis: y, z_axis: z }: &DMat3, topology: Topology) -> bool {
    match topology {
        Topology::Triangles => [x.cross(y), y.cross(z), z.cross(x)] == [DVec3::ZERO; 3],
        Topology::Lines | Topology::Points => [x, y, z] == [DVec3::ZERO; 3],
    }
}
