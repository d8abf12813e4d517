//! Composes WGSL modules with naga_oil, and makes pipelines whose errors are messages and not faults of the device.

use std::borrow::Cow;
use std::collections::HashMap;
use std::path::Path;

use naga_oil::compose::{ComposableModuleDescriptor, Composer, NagaModuleDescriptor, ShaderDefValue};
use steadyframe_gpu::Gpu;
use wgpu::naga;

use super::cache::DiskCache;
use crate::custom::outputs;
use crate::layouts::Layouts;
use crate::user_shaders::Signature;
use crate::variant::{DEPTH_SCALE, Flags};

/// WGSL, and the name that its errors give.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a str,
}

/// A file of `shaders/`.
macro_rules! source {
    ($file:literal) => {
        $crate::pipelines::Source {
            path: $file,
            text: include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/shaders/", $file)),
        }
    };
}
pub(crate) use source;

/// What shaders can import. Each comes after those that it imports.
const MODULES: &[Source<'_>] = &[
    source!("camera.wgsl"),
    source!("material.wgsl"),
    source!("environment.wgsl"),
    source!("sheen.wgsl"),
    source!("thin_film.wgsl"),
    source!("brdf.wgsl"),
    source!("gltf_surface.wgsl"),
    source!("cluster_grid.wgsl"),
    source!("hdr.wgsl"),
    source!("lighting.wgsl"),
    source!("glass.wgsl"),
    source!("picture.wgsl"),
    source!("user_types.wgsl"),
];
/// Those that import a user's shader, directly or not. They are composed again for each.
const AFTER_USER: &[Source<'_>] = &[source!("user_surface.wgsl"), source!("vertex.wgsl")];
const USER_MODULE: &str = "steadyframe::user";

pub struct Compiler {
    pub device: wgpu::Device,
    pub layouts: Layouts,
    /// That of the user's shader whose pipelines are being made.
    pub user_signature: Signature,
    composer: Composer,
    cache: Option<DiskCache>,
    is_cache_stale: bool,
    dump_folder: Option<std::path::PathBuf>,
    /// Whether a fragment's position is known to hold 1/w. Direct3D's holds w.
    has_inverse_w: bool,
}

impl Compiler {
    pub fn new(gpu: &Gpu, layouts: Layouts, cache_folder: Option<&Path>) -> Self {
        Self {
            device: gpu.device().clone(),
            layouts,
            user_signature: Signature::default(),
            // wgpu checks the finished module against the device's own capabilities.
            composer: Composer::default().with_capabilities(naga::valid::Capabilities::all()),
            cache: cache_folder.and_then(|folder| DiskCache::open(gpu, folder)),
            is_cache_stale: false,
            dump_folder: super::dump::folder(),
            has_inverse_w: gpu.adapter().get_info().backend != wgpu::Backend::Dx12,
        }
    }

    /// The variant of `source` in which the names of `flags` are defined. An error gives its file and line.
    pub fn compose(&mut self, source: Source<'_>, flags: Flags) -> Result<naga::Module, String> {
        if !self.composer.contains_module(USER_MODULE) {
            self.set_user_module(Source { path: "user.wgsl", text: &Signature::default().module("") })?;
        }
        let composer = &mut self.composer;
        let numbers = [("DEPTH_LOCATION", flags.depth_location()), ("DEPTH_SCALE", DEPTH_SCALE)];
        let shader_defs: HashMap<_, _> = (flags.iter_names().map(|(name, _)| (name, ShaderDefValue::Bool(true))))
            .chain(numbers.map(|(name, number)| (name, ShaderDefValue::UInt(number))))
            .chain([("HAS_INVERSE_W", ShaderDefValue::Bool(self.has_inverse_w))])
            .map(|(name, value)| (name.to_owned(), value))
            .chain(flags.slot_numbers().into_iter().map(|(name, number)| (name, ShaderDefValue::UInt(number))))
            .collect();
        let encoder = if flags.contains(Flags::ENCODED) { source!("encode.wgsl").text } else { "" };
        let (file_path, source) = (source.path, &format!("{}{encoder}", source.text));
        let module =
            composer.make_naga_module(NagaModuleDescriptor { source, file_path, shader_defs, ..Default::default() });
        let mut module = module.map_err(|error| error.emit_to_string(composer))?;
        if flags.contains(Flags::ENCODED) && !flags.contains(Flags::ENCODES_ITSELF) {
            outputs::add(&mut module, "fragment", outputs::Extra { encodes: true, ..Default::default() });
        }
        Ok(module)
    }

    /// Makes this the module that variants with `USER_SHADER` call.
    pub fn set_user_module(&mut self, user: Source<'_>) -> Result<(), String> {
        let composer = &mut self.composer;
        composer.remove_composable_module(USER_MODULE);
        let all = MODULES.iter().chain([&user]).chain(AFTER_USER);
        for (index, &Source { path: file_path, text: source }) in all.enumerate().skip(composer.module_sets.len()) {
            let as_name = (index == MODULES.len()).then(|| USER_MODULE.into());
            let module = ComposableModuleDescriptor { source, file_path, as_name, ..Default::default() };
            composer.add_composable_module(module).map(drop).map_err(|error| error.emit_to_string(composer))?;
        }
        Ok(())
    }

    pub fn module(&mut self, source: Source<'_>, flags: Flags) -> Result<wgpu::ShaderModule, String> {
        let module = self.compose(source, flags)?;
        self.module_of(source.path, module)
    }

    pub fn module_of(&self, path: &str, module: naga::Module) -> Result<wgpu::ShaderModule, String> {
        if let Some(Err(error)) = self.dump_folder.as_ref().map(|folder| super::dump::write(folder, path, &module)) {
            tracing::warn!("{path} was not written to STEADYFRAME_DUMP_SHADERS: {error}");
        }
        let (label, source) = (Some(path), wgpu::ShaderSource::Naga(Cow::Owned(module)));
        self.checked(label, || self.device.create_shader_module(wgpu::ShaderModuleDescriptor { label, source }))
    }

    pub fn render_pipeline(
        &mut self,
        descriptor: wgpu::RenderPipelineDescriptor<'_>,
    ) -> Result<wgpu::RenderPipeline, String> {
        self.is_cache_stale = true;
        let descriptor = wgpu::RenderPipelineDescriptor { cache: self.driver_cache(), ..descriptor };
        self.checked(descriptor.label, || self.device.create_render_pipeline(&descriptor))
    }

    pub fn compute_pipeline(
        &mut self,
        source: Source<'_>,
        flags: Flags,
        entry_point: &str,
        groups: &[Option<&wgpu::BindGroupLayout>],
    ) -> Result<wgpu::ComputePipeline, String> {
        self.is_cache_stale = true;
        let descriptor = wgpu::ComputePipelineDescriptor {
            label: Some(source.path),
            layout: Some(&self.layout(source.path, groups)?),
            module: &self.module(source, flags)?,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: self.driver_cache(),
        };
        self.checked(descriptor.label, || self.device.create_compute_pipeline(&descriptor))
    }

    pub fn layout(
        &self,
        path: &str,
        groups: &[Option<&wgpu::BindGroupLayout>],
    ) -> Result<wgpu::PipelineLayout, String> {
        self.checked(Some(path), || crate::make::pipeline_layout(&self.device, groups))
    }

    pub fn save_cache(&mut self) {
        if let Some(cache) = self.cache.as_mut().filter(|_| std::mem::take(&mut self.is_cache_stale)) {
            cache.save();
        }
    }

    fn driver_cache(&self) -> Option<&wgpu::PipelineCache> {
        self.cache.as_ref().map(|disk| &disk.cache)
    }

    /// Error scopes belong to a thread, so these catch nothing of the frame's.
    fn checked<T>(&self, path: Option<&str>, make: impl FnOnce() -> T) -> Result<T, String> {
        let [outer, inner] =
            [wgpu::ErrorFilter::Validation, wgpu::ErrorFilter::Internal].map(|kind| self.device.push_error_scope(kind));
        let made = make();
        let error = pollster::block_on(inner.pop()).or(pollster::block_on(outer.pop()));
        error.map_or(Ok(made), |error| Err(format!("{}: {error}", path.unwrap_or_default())))
    }
}

impl Drop for Compiler {
    fn drop(&mut self) {
        self.save_cache();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::uniforms::{FRAME_BYTES, FrameUniform};

    #[test]
    fn every_condition_names_a_flag() {
        for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src/shaders")).unwrap() {
            let text = std::fs::read_to_string(file.unwrap().path()).unwrap();
            for line in text.lines().filter(|line| line.starts_with('#') && line.contains("def ")) {
                assert!(line.split(' ').next_back().and_then(Flags::from_name).is_some(), "{line}");
            }
        }
    }

    #[test]
    fn the_camera_buffer_has_one_layout_in_rust_and_in_wgsl() {
        let gpu = Gpu::headless(&crate::Renderer::requirements()).unwrap();
        let mut compiler = Compiler::new(&gpu, Layouts::new(gpu.device()), None);
        let module = compiler.compose(source!("load.wgsl"), Flags::empty()).unwrap();
        let frame = module.types.iter().find(|(_, ty)| ty.name.as_ref().is_some_and(|name| name.starts_with("Frame")));
        let naga::TypeInner::Struct { members, span } = &frame.unwrap().1.inner else { panic!("no struct") };
        let offset = |name| members.iter().find(|member| member.name.as_deref() == Some(name)).unwrap().offset as usize;
        assert_eq!(u64::from(*span), FRAME_BYTES);
        assert_eq!(offset("irradiance"), std::mem::offset_of!(FrameUniform, irradiance));
        assert_eq!(offset("least_alpha"), std::mem::offset_of!(FrameUniform, least_alpha));
        assert_eq!(offset("lights"), std::mem::offset_of!(FrameUniform, lights));
    }
}
