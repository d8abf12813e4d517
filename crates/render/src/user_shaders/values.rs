//! A material's values and textures for its user shader. They share bind group 3 with a mesh's morph targets.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use bytemuck::{Pod, Zeroable};
use glam::Vec4;
use steadyframe_scene::{AssetId, Material, MaterialShader, ShaderValue, WeakAsset};
use wgpu::BindingResource;

use super::program::Program;
use super::signature::MAX_VALUES;
use crate::layouts::Layouts;
use crate::make;

/// `SteadyframeValues` of `shaders/user.wgsl`.
#[repr(C)]
#[derive(Clone, Copy, Pod, Zeroable)]
pub struct Values {
    changed_in: [u32; 4],
    pairs: [[Vec4; 2]; MAX_VALUES],
}

impl Values {
    pub fn new(program: &Program, given: &MaterialShader) -> Self {
        let mut values = Self::zeroed();
        for (pair, name) in values.pairs.iter_mut().zip(&program.signature.values) {
            if let Some(&ShaderValue::Numbers(numbers)) = given.get(name) {
                *pair = [numbers; 2];
            }
        }
        values
    }

    /// Takes the `new` values for a frame, and keeps those of the frame before it. Says whether any has changed.
    pub fn change_to(&mut self, new: &Self, frame: u32) -> bool {
        if self.pairs.iter().zip(&new.pairs).all(|(old, new)| old[0] == new[0]) {
            return false;
        }
        // A frame that was dropped, or written twice, has shown nothing.
        let shown = usize::from(std::mem::replace(&mut self.changed_in[0], frame) == frame);
        self.pairs.iter_mut().zip(&new.pairs).for_each(|(old, new)| *old = [new[0], old[shown]]);
        true
    }
}

/// A material's values on the GPU, in the order of one program's parameters.
pub struct MaterialValues {
    pub material: WeakAsset<Material>,
    pub program: Weak<Program>,
    pub values: Values,
    pub buffer: wgpu::Buffer,
    /// By the mesh, where that has morph targets. The parts that are drawn hold them.
    pub bindings: HashMap<Option<AssetId>, Weak<UserBinding>>,
}

/// All that goes into the group.
#[derive(Clone, PartialEq)]
pub struct Resources {
    pub morph_offsets: wgpu::Buffer,
    pub values: wgpu::Buffer,
    pub textures: Vec<(wgpu::TextureView, wgpu::Sampler)>,
}

impl Resources {
    pub fn group(&self, device: &wgpu::Device, layouts: &Layouts) -> wgpu::BindGroup {
        let buffers = [self.morph_offsets.as_entire_binding(), self.values.as_entire_binding()];
        let textures = (self.textures.iter())
            .flat_map(|(view, sampler)| [BindingResource::TextureView(view), BindingResource::Sampler(sampler)]);
        make::group(device, &layouts.user[self.textures.len()], buffers.into_iter().chain(textures))
    }
}

/// What a part with a user shader is drawn with.
pub struct UserBinding {
    /// Keeps its pipelines, and its number, for as long as the part is drawn.
    pub _program: Arc<Program>,
    pub group: wgpu::BindGroup,
    /// What other parts of the same mesh expect in group 3.
    pub usual_group: wgpu::BindGroup,
    /// Metres by which the cull grows the part's box.
    pub margin: f32,
    pub resources: Resources,
}

impl PartialEq for UserBinding {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}
