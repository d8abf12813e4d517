//! The files that a command reads and writes, checked against each other before it starts.

use std::path::{Path, PathBuf};

use steadyframe::splats::is_splat_file;
use steadyframe_scene::Model;
use steadyframe_trace::{OutputKind, check_outputs};

use crate::failure::Failure;

/// A command lists its files here, calls [`check`](Self::check), and writes each output through `OutputFile` or
/// `TraceWriter`. Each method takes an `&Option<PathBuf>` or a list, such as `[&path]`.
#[derive(Default)]
#[must_use]
pub struct Files<'a> {
    inputs: Vec<PathBuf>,
    models: Vec<&'a Path>,
    outputs: Vec<(OutputKind, &'a Path)>,
}

impl<'a> Files<'a> {
    pub fn reads(mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        self.inputs.extend(paths.into_iter().cloned());
        self
    }

    /// Models, whose buffers and images are inputs too.
    pub fn reads_model(mut self, paths: impl IntoIterator<Item = &'a PathBuf> + Clone) -> Self {
        self.models.extend(paths.clone().into_iter().map(PathBuf::as_path));
        self.reads(paths)
    }

    pub fn writes(mut self, kind: OutputKind, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        self.outputs.extend(paths.into_iter().map(|path| (kind, path.as_path())));
        self
    }

    /// Refuses an output that would destroy a file, or that cannot be written.
    pub fn check(mut self) -> Result<(), Failure> {
        if self.outputs.is_empty() {
            return Ok(());
        }
        for model in self.models.into_iter().filter(|model| !is_splat_file(model) || is_gltf(model)) {
            self.inputs.extend(Model::named_files(model)?);
        }
        Ok(check_outputs(&self.inputs, &self.outputs)?)
    }
}

fn is_gltf(path: &Path) -> bool {
    path.extension().is_some_and(|extension| ["gltf", "glb"].iter().any(|known| extension.eq_ignore_ascii_case(known)))
}
