//! The order in which blended things and glass are drawn, and where in it the scene is copied for refraction.

use glam::{Affine3A, Mat4, Vec2, Vec3, Vec3A, Vec4, Vec4Swizzles};
use steadyframe_core::View;
use steadyframe_scene::{Aabb, Scene};

use super::Mirror;
use crate::camera;
use crate::uniforms::MAX_GLASS_COPIES;
use crate::variant::Style;

/// Each instance is tested for overlap against this many pieces of glass in front of it, which keeps the cost linear.
const MOST_TESTED: usize = 64;

#[derive(Default)]
pub struct SeeThrough {
    /// Batches, from the farthest to the nearest.
    pub order: Vec<usize>,
    /// From the farthest to the nearest.
    pub copies: Vec<GlassGroup>,
}

/// Refracting glass that shares one copy of the scene.
#[derive(Clone)]
pub struct GlassGroup {
    /// The copy is made before this place in the order.
    pub start: usize,
    records: Vec<u32>,
    /// Around all that its rays can reach, in the world.
    pub bounds: Aabb,
    /// The highest roughness, less what a low index of refraction takes of it.
    pub blur: f32,
}

impl Mirror {
    /// For the provisional `views`.
    pub fn see_through(&self, scene: &Scene, views: &[View], style: Style) -> SeeThrough {
        let (head, batches) = (camera::head(views), &self.batches);
        // Distance to the ball inside the box, so that a case is drawn after what it holds.
        let distance = |record: u32| {
            let (place, bounds) = self.placed(record);
            let inner_radius = (bounds.size() * axis_lengths(&place)).min_element() / 2.0;
            place.transform_point3(bounds.center()).distance(head) - inner_radius
        };
        let all = batches.see_through.iter().zip(batches.opaque_count()..);
        let mut sorted: Vec<_> = all.map(|(&record, batch)| (distance(record), record, batch)).collect();
        sorted.sort_by(|a, b| b.0.total_cmp(&a.0));

        // From the front, so that the nearest glass gets its own copy when there are too few for all.
        let clip_from_world =
            views.first().map_or(Mat4::IDENTITY, |view| Mat4::from_cols_array_2d(&view.clip_from_world()));
        let (mut copies, mut in_front) = (Vec::<GlassGroup>::new(), Vec::new());
        for (at, &(_, record, batch)) in sorted.iter().enumerate().rev() {
            let refracts = batches.parts[batch].flags.refracts_in(style);
            if !refracts && in_front.is_empty() {
                continue;
            }
            let (place, bounds) = self.placed(record);
            let rect = picture_rect(bounds, clip_from_world * Mat4::from(place));
            let overlaps = |other: &Vec4| rect.xy().max(other.xy()).cmplt(rect.zw().min(other.zw())).all();
            if copies.len() < MAX_GLASS_COPIES && in_front.iter().take(MOST_TESTED).any(overlaps) {
                in_front.clear();
            }
            if refracts {
                if in_front.is_empty() {
                    copies.push(GlassGroup { start: at, records: Vec::new(), bounds: Aabb::EMPTY, blur: 0.0 });
                }
                in_front.push(rect);
                if let Some(group) = copies.last_mut() {
                    group.start = at;
                    group.records.push(record);
                }
            }
        }
        copies.reverse();
        self.measure_glass(scene, &mut copies);
        SeeThrough { order: sorted.into_iter().map(|(_, _, batch)| batch).collect(), copies }
    }

    /// Brings the groups' bounds up to the poses.
    pub fn measure_glass(&self, scene: &Scene, groups: &mut [GlassGroup]) {
        for group in groups {
            group.bounds = Aabb::EMPTY;
            for &record in &group.records {
                let (place, bounds) = self.placed(record);
                let material = scene.material(self.kinds[self.records.get(record as usize).kind()].material());
                // A ray heads into the glass, so it ends less than its whole length to the side.
                let reach = material.volume.as_ref().map_or(0.0, |volume| volume.thickness.max(0.0)) / 2.0;
                let margin = self.records.get(record as usize).margin();
                let (bounds, reach) = (bounds.transformed(&place), reach * axis_lengths(&place).max_element() + margin);
                group.bounds = group.bounds.with_point(bounds.min - reach).with_point(bounds.max + reach);
                let blur_share = (2.0 * material.ior - 2.0).abs().min(1.0);
                group.blur = group.blur.max(material.roughness.min(1.0) * blur_share);
            }
        }
    }

    fn placed(&self, record: u32) -> (Affine3A, Aabb) {
        (self.poses.transform(record as usize), self.records.get(record as usize).bounds())
    }
}

fn axis_lengths(place: &Affine3A) -> Vec3 {
    [place.x_axis, place.y_axis, place.z_axis].map(Vec3A::length).into()
}

/// Opposite corners of a box in a picture that runs from 0 to 1 from its top left. They may lie outside it.
pub fn picture_rect(bounds: Aabb, clip_from_box: Mat4) -> Vec4 {
    let corners = [0, 1, 2, 3, 4, 5, 6, 7].map(|corner| {
        let is_far = glam::BVec3::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        clip_from_box * Vec3::select(is_far, bounds.max, bounds.min).extend(1.0)
    });
    if corners.iter().all(|corner| corner.w <= 0.0) {
        return Vec4::splat(-1.0);
    }
    if !corners.iter().all(|corner| corner.w > 0.0) {
        return Vec4::new(0.0, 0.0, 1.0, 1.0);
    }
    let places = corners.map(|corner| corner.xy() / corner.w * Vec2::new(0.5, -0.5) + 0.5);
    let (low, high) = (places.into_iter().fold(Vec2::MAX, Vec2::min), places.into_iter().fold(Vec2::MIN, Vec2::max));
    Vec4::new(low.x, low.y, high.x, high.y)
}
