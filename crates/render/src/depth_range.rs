//! Finds out when a scene is too deep for 24-bit depth.

use glam::Vec3;
use steadyframe_scene::{Aabb, ChangeCursor, Scene};

/// In metres. A step of 24-bit reverse-Z is 2 mm here, and grows with the square of the distance.
const FARTHEST: f32 = 40.0;
/// The instances that each call checks for having moved. That takes a microsecond or two.
const SWEPT: usize = 128;

/// Bounds of all that the scene has held. An update visits only the changed instances and a few others.
#[derive(Default)]
pub struct DepthRange {
    bounds: Aabb,
    cursor: ChangeCursor,
    next_swept: usize,
    is_deep: bool,
}

impl DepthRange {
    /// Whether a mesh may have been over [`FARTHEST`] from the head. It then stays so, as each change compiles shaders.
    pub fn is_deep(&mut self, scene: &Scene, head: Vec3) -> bool {
        if self.is_deep {
            return true;
        }
        let count = scene.instances().len();
        let grow = |all: Aabb, at: usize| all.union(scene.local_bounds()[at].transformed(&scene.transforms()[at]));
        self.bounds = match scene.changes().instances.read(&mut self.cursor) {
            Some(slots) => slots.filter_map(|slot| scene.index_of(slot)).fold(self.bounds, grow),
            None => scene.bounds(),
        };
        let first = if self.next_swept < count { self.next_swept } else { 0 };
        self.next_swept = count.min(first + SWEPT);
        self.bounds = (first..self.next_swept).fold(self.bounds, grow);

        let to_farthest_corner = (self.bounds.center() - head).abs() + self.bounds.size() / 2.0;
        self.is_deep = !self.bounds.is_empty() && to_farthest_corner.length() > FARTHEST;
        self.is_deep
    }
}

#[cfg(test)]
mod tests {
    use steadyframe_scene::{Drawable, Material, Mesh, Transform};

    use super::*;

    #[test]
    fn a_spawn_a_move_or_a_walk_makes_a_scene_deep_for_good() {
        let cube = Drawable::new(Mesh::cube(1.0), Material::default());
        let far = Transform::from_xyz(0.0, 0.0, -45.0);
        for way in ["spawn", "move", "walk"] {
            let (mut scene, mut range) = (Scene::new(), DepthRange::default());
            assert!(!range.is_deep(&scene, far.translation));
            let cubes: Vec<_> = (0..3 * SWEPT).map(|_| scene.spawn((Transform::IDENTITY, cube.clone()))).collect();
            scene.update();
            assert!(!range.is_deep(&scene, Vec3::X * 35.0));
            match way {
                "spawn" => _ = scene.spawn((far, cube.clone())),
                "move" => scene.insert(cubes[0], (far,)).unwrap(),
                _ => {}
            }
            scene.update();
            let head = if way == "walk" { far.translation } else { Vec3::ZERO };
            assert!((0..if way == "move" { 3 } else { 1 }).any(|_| range.is_deep(&scene, head)), "{way}");
            assert!(range.is_deep(&Scene::new(), Vec3::ZERO));
        }
    }
}
