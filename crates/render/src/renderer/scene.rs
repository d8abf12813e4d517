//! What the renderer does to follow a scene and to load its assets.

use std::collections::BTreeSet;

use steadyframe_core::View;
use steadyframe_scene::{Asset, Part, Scene, Shader, Texture};

use super::Renderer;
use crate::mirror::{Sources, Viewer};
use crate::regions::Tangents;
use crate::user_shaders::Choice;
use crate::variant::Flags;
use crate::{Draws, Progress, RenderError, camera};

impl Renderer {
    /// Starts to prepare parts that are in no scene yet, so that they are drawn from the frame in which they are
    /// spawned. The progress is theirs alone, and calling it again tells how far they are.
    pub fn preload(&mut self, parts: &[Part]) -> Result<Progress, RenderError> {
        let (mut ids, mut compiling, style) = (BTreeSet::new(), BTreeSet::new(), self.style());
        for part in parts {
            let coarser = part.mesh.levels_for(&part.material).rev();
            let coarser = coarser.filter(|_| self.has_levels && !part.material.is_see_through());
            for (mesh, material) in coarser.map(|(level, own)| (&level.mesh, own)).chain([(&part.mesh, &part.material)])
            {
                let posing =
                    Flags::SKINNED.when(!mesh.joints.is_empty()) | Flags::MORPHED.when(!mesh.morph_targets.is_empty());
                let flags = Flags::of_level(mesh, material, *material == part.material) | posing;
                let mut flags = flags.unless_opaque(mesh, material, None);
                self.assets.mesh(mesh, None)?;
                let group = self.assets.material(material, material, flags, None)?;
                ids.extend(material.textures().map(Asset::id).chain([mesh.id()]));
                let choice = material.shader.as_ref().map(|given| self.assets.shaders.choose(given, flags, None));
                if let Some(Choice::Program(program)) = &choice {
                    flags = flags.with_program(program.number);
                }
                let is_checking = matches!(choice, Some(Choice::Waiting));
                if group.is_none() || is_checking {
                    let Part { mesh, material } = part;
                    self.preloading.insert((mesh.id(), material.id()), (mesh.downgrade(), material.downgrade()));
                }
                if is_checking || !self.pipelines.request_part(flags, style, group.as_ref()) {
                    compiling.insert(flags);
                }
            }
        }
        let Progress { done, total } = self.assets.progress_of(ids);
        Ok(Progress { done, total: total + compiling.len() as u64 })
    }

    /// Like [`Renderer::preload`], for a texture that no material has yet.
    pub fn preload_texture(&mut self, texture: &Asset<Texture>) -> Progress {
        // Only a written texture can be refused.
        self.assets.texture(texture, None).ok();
        self.assets.progress_of([texture.id()])
    }

    /// What is wrong with a material's shader as it was last written, with its file and line. It is logged too, once.
    /// A shader is checked a few frames after a material that has it is first shown or preloaded.
    pub fn shader_error(&self, shader: &Asset<Shader>) -> Option<&str> {
        self.assets.shaders.error(shader)
    }

    /// Takes the shaders that have been checked, and frees those that nothing draws with any more.
    fn follow_shaders(&mut self) {
        self.assets.shaders.free_unused().into_iter().for_each(|number| self.pipelines.forget_program(number));
        let changed = self.assets.poll_shaders();
        if !changed.is_empty() {
            self.assets.shaders.programs().for_each(|program| self.pipelines.add_program(program));
        }
        changed.into_iter().for_each(|shader| self.mirror.invalidate_shader(shader));
    }

    pub(super) fn continue_preloads(&mut self) -> Result<(), RenderError> {
        self.follow_shaders();
        let waiting = std::mem::take(&mut self.preloading).into_values();
        let parts =
            waiting.filter_map(|(mesh, material)| Some(Part { mesh: mesh.upgrade()?, material: material.upgrade()? }));
        self.preload(&parts.collect::<Vec<_>>()).map(drop)
    }

    /// Nothing new is shown until there is light to show it in.
    pub(super) fn follow(&mut self, scene: &Scene, has_light: bool) -> Result<(), RenderError> {
        let has_levels = self.settings.detail_error > 0.0;
        if self.assets.set_anisotropy(self.settings.anisotropy.min(self.most_anisotropy))
            | (std::mem::replace(&mut self.has_levels, has_levels) != has_levels)
        {
            self.mirror.invalidate();
        }
        self.mirror.batches.is_direct = match self.settings.draws {
            Draws::Auto => !self.gpu.indirect_draws(),
            Draws::Indirect => !self.gpu.device().features().contains(wgpu::Features::INDIRECT_FIRST_INSTANCE),
            Draws::Direct => true,
        };
        self.follow_shaders();
        let style = self.style();
        let has_pipelines =
            &mut |flags, material: Option<&_>| self.pipelines.request_part(flags, style, material) && has_light;
        let outcome = self.mirror.follow(Sources { scene, assets: &mut self.assets, has_pipelines, has_levels });
        self.assets.sweep();
        outcome
    }

    /// Levels of detail are chosen for the target's full height, so that they do not follow the pacer's pixels.
    pub(super) fn viewer(&self, views: &[View], height: u32) -> Viewer {
        let pixels_per_tangent =
            views.iter().map(|view| height as f32 / Tangents::of(view.fov).size.y).fold(0.0, f32::max);
        let detail_scale = if self.has_levels { pixels_per_tangent / self.settings.detail_error } else { f32::MAX };
        Viewer { head: camera::head(views), detail_scale }
    }
}
