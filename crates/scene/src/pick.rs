//! Rays against the scene's triangles, and vertices as posed.

use std::borrow::Cow;

use glam::{Affine3A, Vec3};
use hecs::Entity;

use crate::{Aabb, Mesh, Scene, Topology};

/// Triangles in a row that share a box. Exporters keep neighbours together, so most boxes are missed. Fewer spend the
/// time on boxes, and more on triangles.
const RUN_TRIANGLES: usize = 64;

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

    fn reaches(self, bounds: Aabb, within: f32) -> bool {
        let (mut enter, mut leave) = (0.0f32, within);
        for axis in 0..3 {
            let (low, high) = (bounds.min[axis] - self.origin[axis], bounds.max[axis] - self.origin[axis]);
            if self.direction[axis] != 0.0 {
                let (a, b) = (low / self.direction[axis], high / self.direction[axis]);
                (enter, leave) = (enter.max(a.min(b)), leave.min(a.max(b)));
            } else if low > 0.0 || high < 0.0 {
                return false;
            }
        }
        enter <= leave * (1.0 + SLACK)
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

    fn run_bounds(&self) -> &[Aabb] {
        self.run_bounds.get_or_init(|| {
            let runs = self.indices.chunks(RUN_TRIANGLES * 3);
            runs.map(|run| Aabb::around(run.iter().map(|&index| self.positions[index as usize]))).collect()
        })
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

    /// [`pick`](Self::pick) among the instances that pass a test, to leave out the hand that points.
    pub fn pick_where(&self, ray: Ray, mut is_wanted: impl FnMut(&crate::Instance) -> bool) -> Option<Hit> {
        let mut nearest: Option<Hit> = None;
        for (index, instance) in self.instances().iter().enumerate() {
            let within = nearest.map_or(f32::MAX, |hit| hit.distance);
            let bounds = self.local_bounds()[index].transformed(&self.transforms()[index]);
            if ray.reaches(bounds, within)
                && self.mesh(&instance.mesh).topology == Topology::Triangles
                && is_wanted(instance)
            {
                nearest = self.pick_instance(index, ray, within).or(nearest);
            }
        }
        nearest
    }

    /// Works in world space, since a transform that flattens its mesh has no inverse to take the ray into.
    fn pick_instance(&self, index: usize, ray: Ray, mut within: f32) -> Option<Hit> {
        let (instance, transform) = (&self.instances()[index], &self.transforms()[index]);
        let (mesh, positions) = (self.mesh(&instance.mesh), self.local_positions(index));
        let run_bounds = if instance.is_deformed() { &[] } else { mesh.run_bounds() };
        let mut nearest = None;
        for (run, triangles) in mesh.indices.as_chunks::<3>().0.chunks(RUN_TRIANGLES).enumerate() {
            if run_bounds.get(run).is_some_and(|bounds| !ray.reaches(bounds.transformed(transform), within)) {
                continue;
            }
            for (triangle, indices) in (run * RUN_TRIANGLES..).zip(triangles) {
                let corners = indices.map(|index| transform.transform_point3(positions[index as usize]));
                if let Some(distance) = ray.distance_to(corners).filter(|&distance| distance < within) {
                    (within, nearest) = (distance, Some((triangle, corners)));
                }
            }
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
