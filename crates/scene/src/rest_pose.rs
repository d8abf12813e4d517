//! Where a model's nodes stand at rest, and the box around what can be seen of them, in 64 bits.

use glam::{DAffine3, DMat3, DVec3};

use crate::limits::MAX_NODES;
use crate::model::Node;
use crate::{Aabb, AlphaMode, Material, Topology};

/// A surface under this share of the model's size covers at most about a pixel once the model is fitted to a view, so
/// higher would cut off real parts. Exporters hide a node by scaling it to nothing or nearly, and park it anywhere.
const INVISIBLE_SHARE: f64 = 1e-3;
/// Surfaces too small to see still count while they at most double the box, as the edge of a field of small parts does.
const HARMLESS_GROWTH: f64 = 2.0;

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

    fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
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

/// A rigid mesh, or one joint's share of a skinned one.
#[derive(Clone, Copy)]
struct Piece {
    extent: Extent,
    /// Points and lines are a pixel wide at any size.
    is_surface: bool,
}

impl Piece {
    /// The most that it covers, roughly.
    fn area(&self) -> f64 {
        self.extent.longest_side().powi(2)
    }

    fn shows_in(&self, model_size: f64) -> bool {
        !self.is_surface || self.extent.longest_side() >= model_size * INVISIBLE_SHARE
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

    /// The box around all that can be seen, if anything can. A model that is all transparent may be faded in later.
    pub(crate) fn extent(&self, nodes: &[Node]) -> Option<Extent> {
        self.extent_of(nodes, |material| !is_invisible(material)).or_else(|| self.extent_of(nodes, |_| true))
    }

    fn extent_of(&self, nodes: &[Node], counts: fn(&Material) -> bool) -> Option<Extent> {
        let mut largest = 0.0;
        self.visit_pieces(nodes, counts, |piece| largest = piece.extent.longest_side().max(largest));
        let mut pieces = Vec::<Piece>::new();
        self.visit_pieces(nodes, counts, |piece| match pieces.get_mut(MAX_NODES) {
            _ if !piece.shows_in(largest) => {}
            // Nodes times joints have no limit, so the rest count as one piece.
            Some(rest) => rest.extent = rest.extent.union(piece.extent),
            None => pieces.push(piece),
        });
        let all = pieces.iter().map(|piece| piece.extent).reduce(Extent::union)?;
        if pieces.iter().all(|piece| piece.shows_in(all.longest_side())) {
            Some(all)
        } else {
            without_outliers(pieces, all)
        }
    }

    fn visit_pieces(&self, nodes: &[Node], counts: fn(&Material) -> bool, mut visit: impl FnMut(Piece)) {
        for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| !self.is_hidden[index]) {
            let parts = node.drawable.iter().flat_map(|drawable| drawable.parts());
            for mesh in parts.filter(|part| counts(&part.material)).map(|part| &part.mesh) {
                let mut piece = |bounds: Aabb, place: DAffine3| {
                    if !bounds.is_empty() && !is_collapsed(&place.matrix3, mesh.topology) {
                        visit(Piece {
                            extent: Extent::of(bounds, &place),
                            is_surface: mesh.topology == Topology::Triangles,
                        });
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

/// Grows a box outwards from the model's bulk, and takes in further pieces only once they would together show in the
/// grown box. So a wide field of small parts is kept, and a lone far one is not.
fn without_outliers(mut pieces: Vec<Piece>, all: Extent) -> Option<Extent> {
    // The bulk is at the median by area, along the longest side.
    let axis = (all.max - all.min).max_position();
    pieces.sort_by(|a, b| a.extent.center()[axis].total_cmp(&b.extent.center()[axis]));
    let mut half = pieces.iter().map(Piece::area).sum::<f64>() / 2.0;
    let median = pieces.iter().find(|piece| {
        half -= piece.area();
        half <= 0.0
    });
    let bulk = median.or(pieces.first())?.extent;
    let distance = |piece: &Piece| piece.extent.center().distance_squared(bulk.center());
    pieces.sort_by(|a, b| distance(a).total_cmp(&distance(b)));

    let (mut kept, mut grown, mut added_area) = (bulk, bulk, 0.0);
    for piece in pieces {
        (grown, added_area) = (grown.union(piece.extent), added_area + piece.area());
        let size = grown.longest_side();
        if !piece.is_surface
            || added_area.sqrt() >= size * INVISIBLE_SHARE
            || size <= kept.longest_side() * HARMLESS_GROWTH
        {
            (kept, added_area) = (grown, 0.0);
        }
    }
    Some(kept)
}

/// Maps and vertex colours can only lower the factor's alpha.
fn is_invisible(material: &Material) -> bool {
    match material.alpha_mode {
        AlphaMode::Opaque => false,
        AlphaMode::Mask { cutoff } => material.base_color.w < cutoff,
        AlphaMode::Blend => material.base_color.w <= 0.0,
    }
}

/// Whether a transform leaves a surface no area, or lines and points no extent.
fn is_collapsed(&DMat3 { x_axis: x, y_axis: y, z_axis: z }: &DMat3, topology: Topology) -> bool {
    match topology {
        Topology::Triangles => [x.cross(y), y.cross(z), z.cross(x)] == [DVec3::ZERO; 3],
        Topology::Lines | Topology::Points => [x, y, z] == [DVec3::ZERO; 3],
    }
}
