//! The changes that the scene `churn` makes in each frame. `testbed/bevy-peer` makes the same.

use std::collections::VecDeque;

use steadyframe_scene::{Asset, Drawable, Entity, Material, Part, Scene, Transform};

use super::scenes::{HUE_STEP, color_of_hue};

/// How many objects are replaced in each frame, and how many others change colour.
const CHANGES: usize = 100;

pub struct Churn {
    /// The objects that are despawned and spawned anew, in turn.
    queue: VecDeque<(Entity, Transform, Drawable)>,
    /// The objects that change colour each have a material of their own, which is written in place.
    fading: Vec<Asset<Material>>,
    frames: u32,
}

impl Churn {
    pub fn spawn(scene: &mut Scene, mut objects: impl Iterator<Item = (Transform, Drawable)>) -> Self {
        let mut fading = Vec::new();
        for (place, drawable) in objects.by_ref().take(CHANGES) {
            let own = |part: &Part| Part { mesh: part.mesh.clone(), material: Material::clone(&part.material).into() };
            let drawable = Drawable::from_parts(drawable.parts().iter().map(own));
            fading.extend(drawable.parts().iter().map(|part| part.material.clone()));
            scene.spawn((place, drawable));
        }
        let queue =
            objects.map(|(place, drawable)| (scene.spawn((place, drawable.clone())), place, drawable)).collect();
        Self { queue, fading, frames: 0 }
    }

    pub fn step(&mut self, scene: &mut Scene) {
        self.frames += 1;
        for _ in 0..CHANGES {
            let Some((old, place, drawable)) = self.queue.pop_front() else { break };
            scene.despawn(old).ok();
            self.queue.push_back((scene.spawn((place, drawable.clone())), place, drawable));
        }
        for (index, material) in self.fading.iter().enumerate() {
            let hue = (index as f32 * HUE_STEP + self.frames as f32) % 360.0;
            scene.material_mut(material).base_color = color_of_hue(hue).extend(1.0);
        }
    }
}
