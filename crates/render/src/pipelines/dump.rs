//! Writes each composed shader variant to a folder, for bug reports and for the check that all translate to other APIs.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use wgpu::naga::back::wgsl;
use wgpu::naga::valid::{Capabilities, ValidationFlags, Validator};

pub fn folder() -> Option<PathBuf> {
    std::env::var_os("STEADYFRAME_DUMP_SHADERS").filter(|folder| !folder.is_empty()).map(PathBuf::from)
}

/// The file is named by its source and its content, so that a variant is there once.
pub fn write(folder: &Path, source: &str, module: &wgpu::naga::Module) -> Result<(), Box<dyn std::error::Error>> {
    let info = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(module)?;
    let (text, mut hasher) = (wgsl::write_string(module, &info, wgsl::WriterFlags::empty())?, DefaultHasher::new());
    text.hash(&mut hasher);
    let name = Path::new(source).file_stem().unwrap_or_default().display();
    std::fs::create_dir_all(folder)?;
    Ok(std::fs::write(folder.join(format!("{name}-{:016x}.wgsl", hasher.finish())), text)?)
}
