//! Rays against the scene's triangles, and vertices as posed.

mod bvh;
mod objects;
mod triangles;

use std::borrow::Cow;
use std::sync::PoisonError;

use glam::{Affine3A, Vec3, Vec3A};
use hecs::Entity;

pub(crate) use self::objects::ObjectTree;
pub(crate) use self::triangles::TriangleTree;
use crate::{Aabb, Mesh, Scene, Topology};

/// The steps of BVH building that one ray does, in all trees together: about a third of a millisecond. More would show in
/// a frame's time, and fewer leave rays slow for longer.
const BUILD_BUDGET: usize = 1 << 15;

/// How far outside a triangle or a box still counts, as a share of it. With none, rounding lets a ray slip between
/// neighbours; much more would widen outlines.
const SLACK: f32 = 1e-5;

/// A half-line.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ray {
    /// Where it starts.
    pub origin: Vec3,
    /// Where it goes. Distances are in lengths of this.
    pub direction: Vec3,
}

/// Where a ray meets a triangle.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Hit {
    /// The entity that draws it.
    pub entity: Entity,
    /// The root of that entity's model, or the entity where it belongs to none: the one to grab.
    pub root: Entity,
    /// The index in [`Scene::instances`].
    pub instance: usize,
    /// The index among the mesh's triangles.
    pub triangle: usize,
    /// From the ray's origin.
    pub distance: f32,
    /// In world space.
    pub point: Vec3,
    /// The triangle's unit normal in world space, on the ray's side.
    pub normal: Vec3,
}

impl Ray {
    /// A ray whose direction is made a unit long, so that distances are in metres.
    pub fn new(origin: Vec3, direction: Vec3) -> Self {
        Self { origin, direction: direction.normalize_or_zero() }
    }

    /// The point at a distance.
    pub fn at(self, distance: f32) -> Vec3 {
        self.origin + self.direction * distance
    }

    /// The slab test: a function that gives a distance no greater than that at which the ray enters a box.
    fn box_entry(self) -> impl Fn(Aabb) -> Option<f32> + Copy {
        // With an infinite inverse, a face through the origin would give zero times infinity.
        let inverse = Vec3A::from(self.direction).recip().clamp(Vec3A::splat(-1e30), Vec3A::splat(1e30));
        let origin = Vec3A::from(self.origin);
        move |bounds| {
            let (min, max) = (Vec3A::from(bounds.min), Vec3A::from(bounds.max));
            // It covers a triangle's slack, and the rounding of a transformed box.
            let margin = (max - min) * (2.0 * SLACK) + min.abs().max(max.abs()) * (8.0 * f32::EPSILON) + 1e-12;
            let (a, b) = ((min - margin - origin) * inverse, (max + margin - origin) * inverse);
            let enter = a.min(b).max_element().max(0.0) * (1.0 - SLACK);
            (min.cmple(max).all() && enter <= a.max(b).min_element()).then_some(enter)
        }
    }

    /// Möller and Trumbore's test. A ray in the triangle's plane divides by zero, and fails the comparisons.
    fn distance_to(self, [a, b, c]: [Vec3; 3]) -> Option<f32> {
        let (ab, ac, from_a) = (b - a, c - a, self.origin - a);
        let (p, q) = (self.direction.cross(ac), from_a.cross(ab));
        let [u, v, distance] = (Vec3::new(from_a.dot(p), self.direction.dot(q), ac.dot(q)) / ab.dot(p)).to_array();
        (u >= -SLACK && v >= -SLACK && u + v <= 1.0 + SLACK && distance >= 0.0).then_some(distance)
    }
}

impl Mesh {
    /// The positions after morphing and then skinning, worked out plainly on the CPU. Either list can be empty.
    pub fn posed_positions(&self, joints: &[Affine3A], morph_weights: &[f32]) -> Vec<Vec3> {
        let mut positions = self.positions.clone();
        for (target, &weight) in self.morph_targets.iter().zip(morph_weights) {
            positions.iter_mut().zip(&target.positions).for_each(|(position, &offset)| *position += offset * weight);
        }
        if !joints.is_empty() {
            for ((position, indices), weights) in positions.iter_mut().zip(&self.joints).zip(&self.weights) {
                let moved = |index: u16| {
                    joints.get(usize::from(index)).map_or(*position, |joint| joint.transform_point3(*position))
                };
                *position = indices.iter().zip(weights.to_array()).map(|(&index, weight)| moved(index) * weight).sum();
            }
        }
        positions
    }
}

/// Picking. All of it is as of the last [`update`](Self::update).
impl Scene {
    /// The world position of each vertex of one of the [`instances`](Self::instances): what a renderer must draw.
    pub fn posed_positions(&self, instance: usize) -> Option<Vec<Vec3>> {
        let transform = self.transforms().get(instance)?;
        Some(self.local_positions(instance).iter().map(|&position| transform.transform_point3(position)).collect())
    }

    /// The nearest visible triangle on a ray, from either side, with skins and morphs applied and alpha ignored.
    pub fn pick(&self, ray: Ray) -> Option<Hit> {
        self.pick_where(ray, |_| true)
    }

    /// [`pick_where`](Self::pick_where) on the way from one point to another, such as a fast thing's step in a frame.
    pub fn pick_between(&self, from: Vec3, to: Vec3, is_wanted: impl FnMut(&crate::Instance) -> bool) -> Option<Hit> {
        self.pick_within(Ray::new(from, to - from), from.distance(to), is_wanted)
    }

    /// [`pick`](Self::pick) among the instances that pass a test, to leave out the hand that points.
    ///
    /// Rays build and refit a BVH over the instances and one over each mesh that they reach, a little each. The answer
    /// does not depend on how far those are: of equally near triangles, it is the first of the first instance.
    pub fn pick_where(&self, ray: Ray, is_wanted: impl FnMut(&crate::Instance) -> bool) -> Option<Hit> {
        self.pick_within(ray, f32::MAX, is_wanted)
    }

    fn pick_within(&self, ray: Ray, limit: f32, mut is_wanted: impl FnMut(&crate::Instance) -> bool) -> Option<Hit> {
        if !ray.origin.is_finite() || !ray.direction.is_finite() || ray.direction == Vec3::ZERO {
            return None;
        }
        let mut budget = BUILD_BUDGET;
        // If another ray holds the lock, that one brings the tree up to date: the scene cannot change while it is shared.
        if let Ok(mut tree) = self.object_tree.try_write() {
            tree.follow(self, &mut budget);
        }
        let (mut nearest, mut within) = (None::<Hit>, limit);
        self.object_tree.read().unwrap_or_else(PoisonError::into_inner).traverse(limit, ray.box_entry(), |slot| {
            if let Some(index) = self.index_of(slot)
                && self.mesh(&self.instances()[index].mesh).topology == Topology::Triangles
                && is_wanted(&self.instances()[index])
                && let Some(hit) = self.pick_instance(index, ray, within, &mut budget)
                && nearest.is_none_or(|old| (hit.distance, index) < (old.distance, old.instance))
            {
                (nearest, within) = (Some(hit), hit.distance);
            }
            within
        });
        nearest
    }

    /// Works in world space, since a transform that flattens its mesh has no inverse to take the ray into.
    fn pick_instance(&self, index: usize, ray: Ray, limit: f32, budget: &mut usize) -> Option<Hit> {
        let (instance, transform) = (&self.instances()[index], &self.transforms()[index]);
        let (mesh, positions) = (self.mesh(&instance.mesh), self.local_positions(index));
        let (triangles, entry) = (mesh.indices.as_chunks::<3>().0, ray.box_entry());
        let (mut nearest, mut within) = (None::<(usize, [Vec3; 3])>, limit);
        let mut visit = |triangle: u32| {
            let triangle = triangle as usize;
            let corners = triangles[triangle].map(|index| transform.transform_point3(positions[index as usize]));
            let to_beat = (within, nearest.map_or(usize::MAX, |(first, _)| first));
            if let Some(distance) = ray.distance_to(corners).filter(|&distance| (distance, triangle) < to_beat) {
                (within, nearest) = (distance, Some((triangle, corners)));
            }
            within
        };
        if instance.is_deformed() {
            (0..triangles.len() as u32).for_each(|triangle| _ = visit(triangle));
        } else {
            mesh.traverse(budget, limit, |bounds| entry(bounds.transformed(transform)), visit);
        }
        nearest.map(|(triangle, [a, b, c])| {
            let normal = (b - a).cross(c - a).normalize_or_zero();
            let normal = normal * -normal.dot(ray.direction).signum();
            let (entity, root) = (instance.entity, instance.root);
            Hit { entity, root, instance: index, triangle, distance: within, point: ray.at(within), normal }
        })
    }

    fn local_positions(&self, index: usize) -> Cow<'_, [Vec3]> {
        let instance = &self.instances()[index];
        let mesh = self.mesh(&instance.mesh);
        if !instance.is_deformed() {
            return Cow::Borrowed(&mesh.positions);
        }
        let joints = &self.joint_matrices()[instance.joints.clone()];
        Cow::Owned(mesh.posed_positions(joints, &self.morph_weights()[instance.morph_weights.clone()]))
    }
}
