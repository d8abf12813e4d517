//! Follows a scene's structure, and admits each instance to the draws once all that it needs is on the GPU.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use steadyframe_scene::{Entity, Instance, Scene};

use crate::RenderError;
use crate::assets::Assets;
use crate::batches::{Batches, Part};
use crate::layouts::Layouts;
use crate::poses::Poses;
use crate::variant::Flags;

/// The instances that share a mesh, a material and a way of being posed.
struct Kind {
    first_instance: usize,
    flags: Flags,
    /// One of them is on show, so a hitch for a new shader is better than a blink.
    is_urgent: bool,
    part: Option<Part>,
}

pub struct Mirror {
    device: wgpu::Device,
    layouts: Layouts,
    version: Option<u64>,
    kinds: Vec<Kind>,
    kind_of: Vec<u32>,
    is_drawn: Vec<bool>,
    waiting: Vec<usize>,
    pub entities: Arc<[Entity]>,
    pub poses: Poses,
    pub batches: Batches,
    /// The one camera buffer.
    pub camera: wgpu::Buffer,
}

impl Mirror {
    pub fn new(device: &wgpu::Device, layouts: &Layouts) -> Self {
        let usage = wgpu::BufferUsages::UNIFORM | wgpu::BufferUsages::COPY_DST;
        let camera = crate::make::buffer(device, "camera", crate::uniforms::FRAME_BYTES, usage);
        Self {
            device: device.clone(),
            layouts: layouts.clone(),
            version: None,
            kinds: Vec::new(),
            kind_of: Vec::new(),
            is_drawn: Vec::new(),
            waiting: Vec::new(),
            entities: Arc::default(),
            poses: Poses::default(),
            batches: Batches::new(device, layouts, &camera, Default::default()),
            camera,
        }
    }

    /// Makes the next [`Mirror::follow`] ask for every asset again.
    pub fn invalidate(&mut self) {
        self.version = None;
    }

    pub fn has_structure_of(&self, scene: &Scene) -> bool {
        self.version == Some(scene.structure_version())
    }

    /// Nothing new is admitted until there is light to show it in.
    pub fn follow(
        &mut self,
        scene: &Scene,
        assets: &mut Assets,
        mut has_pipelines: impl FnMut(Flags, Option<&wgpu::BindGroup>) -> bool,
        has_light: bool,
    ) -> Result<(), RenderError> {
        let is_new = !self.has_structure_of(scene);
        if is_new {
            // It stays so if anything below is refused.
            self.version = None;
            Batches::check_size(scene, &self.device.limits())?;
            self.restructure(scene);
        }
        let waited = self.waiting.len();
        for &index in &self.waiting {
            let kind = &mut self.kinds[index];
            let Instance { mesh, material, .. } = &scene.instances()[kind.first_instance];
            let order = (mesh.id(), material.id());
            let (mesh, material) = (assets.mesh(mesh)?, assets.material(material));
            let may_show = kind.is_urgent || (has_pipelines(kind.flags, material.as_ref()) && has_light);
            if let (Some(mesh), Some(material), true) = (mesh, material, may_show) {
                kind.part = Some(Part { flags: kind.flags, order, mesh, material });
            }
        }
        self.waiting.retain(|&index| self.kinds[index].part.is_none());
        if is_new || self.waiting.len() < waited {
            self.admit(scene);
            self.version = Some(scene.structure_version());
        }
        Ok(())
    }

    fn restructure(&mut self, scene: &Scene) {
        let before = self.poses.restructure(scene);
        self.is_drawn = before.iter().map(|before| before.is_some_and(|index| self.is_drawn[index])).collect();
        self.entities = scene.instances().iter().map(|instance| instance.entity).collect();
        let mut known = HashMap::new();
        self.kinds.clear();
        self.kind_of.clear();
        for (index, instance) in scene.instances().iter().enumerate() {
            let posing = Flags::SKINNED.when(!instance.joints.is_empty())
                | Flags::MORPHED.when(!instance.morph_weights.is_empty())
                | Flags::MIRRORED.when(self.poses.is_mirrored[index]);
            let kind = *known.entry((instance.mesh.id(), instance.material.id(), posing)).or_insert_with(|| {
                let flags = Flags::of_part(&instance.mesh, &instance.material) | posing;
                self.kinds.push(Kind { first_instance: index, flags, is_urgent: false, part: None });
                self.kinds.len() - 1
            });
            self.kinds[kind].is_urgent |= self.is_drawn[index];
            self.kind_of.push(kind as u32);
        }
        self.waiting = (0..self.kinds.len()).collect();
    }

    /// A new model appears whole, in one frame.
    fn admit(&mut self, scene: &Scene) {
        let instances = scene.instances();
        let is_ready = |index: usize| self.kinds[self.kind_of[index] as usize].part.is_some();
        let mut held: HashSet<Entity> =
            (0..instances.len()).filter(|&i| !is_ready(i)).map(|i| instances[i].root).collect();
        if !held.is_empty() {
            for (instance, _) in instances.iter().zip(&self.is_drawn).filter(|&(_, &is_drawn)| is_drawn) {
                held.remove(&instance.root);
            }
        }
        self.is_drawn = (0..instances.len()).map(|i| is_ready(i) && !held.contains(&instances[i].root)).collect();
        let mut members = vec![Vec::new(); self.kinds.len()];
        for index in (0..instances.len()).filter(|&index| self.is_drawn[index]) {
            members[self.kind_of[index] as usize].push(index);
        }
        let parts = self.kinds.iter().zip(members).filter_map(|(kind, members)| Some((kind.part.clone()?, members)));
        let contents = Batches::plan(scene, &self.poses, parts.collect());
        self.batches = Batches::new(&self.device, &self.layouts, &self.camera, contents);
    }
}
