//! Binds a material's user shader to a mesh.

use std::collections::HashMap;
use std::sync::Arc;

use bytemuck::{Zeroable, bytes_of};
use steadyframe_scene::{Asset, AssetId, ColorSpace, Material, MaterialShader, Sampler, ShaderValue, Texture, Writes};

use super::{Assets, GpuMesh};
use crate::user_shaders::{MaterialValues, Program, Resources, UserBinding, Values};
use crate::{RenderError, make};

const USAGE: wgpu::BufferUsages = wgpu::BufferUsages::UNIFORM.union(wgpu::BufferUsages::COPY_DST);

#[derive(Default)]
pub struct UserMaterials {
    materials: HashMap<AssetId, MaterialValues>,
    /// How many were left by the last sweep.
    swept: usize,
    /// For a texture that a material does not give.
    white: Option<Asset<Texture>>,
    /// Counts the submitted frames, so that a shader can tell whether its values changed in this one.
    pub frame_number: u32,
    /// Of all that have been bound.
    pub widest_margin: f32,
}

impl Assets {
    /// Collects finished shader validations, and returns the shaders whose parts have to choose a program again.
    pub fn poll_shaders(&mut self) -> Vec<AssetId> {
        let UserMaterials { materials, swept, .. } = &mut self.user_materials;
        // Only once they have doubled, so that each costs a constant time.
        if materials.len() > 2 * *swept {
            materials.retain(|_, known| known.material.is_alive());
            *swept = materials.len();
        }
        self.shaders.poll(|textures| {
            let values = make::filled_buffer(&self.device, "no values", bytes_of(&Values::zeroed()), USAGE);
            let textures = vec![self.material_maker.filler(); textures];
            Resources { morph_offsets: self.no_morph_offsets.clone(), values, textures }
                .group(&self.device, &self.layouts)
        })
    }

    /// Has the next frame write the values, and gives the binding once its textures are on the GPU.
    pub fn user_binding(
        &mut self,
        (material, given): (&Asset<Material>, &MaterialShader),
        program: Arc<Program>,
        (mesh_id, mesh): (AssetId, &GpuMesh),
        writes: &Writes,
    ) -> Result<Option<Arc<UserBinding>>, RenderError> {
        let mut textures = Vec::new();
        for name in &program.signature.textures {
            let (texture, sampler) = match given.get(name) {
                Some(ShaderValue::Texture(map)) => (Some(map.texture.clone()), map.sampler),
                _ => (self.white(), Sampler::default()),
            };
            let Some(view) = texture.map(|texture| self.texture(&texture, Some(writes))).transpose()?.flatten() else {
                return Ok(None);
            };
            textures.push((view, self.material_maker.sampler(&self.device, sampler)));
        }

        let UserMaterials { materials, frame_number, widest_margin, .. } = &mut self.user_materials;
        let values = Values::new(&program, given);
        let known = materials.remove(&material.id()).filter(|known| known.program.as_ptr() == Arc::as_ptr(&program));
        let known = materials.entry(material.id()).or_insert(known.unwrap_or_else(|| MaterialValues {
            material: material.downgrade(),
            program: Arc::downgrade(&program),
            values,
            buffer: make::filled_buffer(&self.device, "shader values", bytes_of(&values), USAGE),
            bindings: HashMap::new(),
        }));
        if known.values.change_to(&values, *frame_number) {
            self.writer.write_buffer(&known.buffer, bytes_of(&known.values).to_vec());
        }

        let (morph_offsets, usual_group) =
            mesh.morph.clone().unwrap_or_else(|| (self.no_morph_offsets.clone(), self.no_morph.clone()));
        let resources = Resources { morph_offsets, values: known.buffer.clone(), textures };
        let (key, margin) = (mesh.morph.as_ref().map(|_| mesh_id), given.margin.max(0.0));
        *widest_margin = widest_margin.max(margin);
        let old = known.bindings.get(&key).and_then(std::sync::Weak::upgrade);
        Ok(old.filter(|old| old.resources == resources && old.margin == margin).or_else(|| {
            let group = resources.group(&self.device, &self.layouts);
            let binding = Arc::new(UserBinding { _program: program, group, usual_group, margin, resources });
            known.bindings.retain(|_, known| known.strong_count() > 0);
            known.bindings.insert(key, Arc::downgrade(&binding));
            Some(binding)
        }))
    }

    fn white(&mut self) -> Option<Asset<Texture>> {
        let white = &mut self.user_materials.white;
        *white = white.take().or_else(|| Texture::new(1, 1, vec![255; 4], ColorSpace::Linear).ok().map(Asset::new));
        white.clone()
    }
}
