//! The driver's pipeline cache, kept on disk from one run to the next.
#![allow(unsafe_code)]

use std::hash::{DefaultHasher, Hasher};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use steadyframe_gpu::Gpu;

/// A driver never drops an entry, so a cache of more than this is started afresh. It holds thousands of pipelines.
const MOST_BYTES: u64 = 256 << 20;

/// In the user's cache folder, on systems that have one.
pub fn default_folder() -> Option<PathBuf> {
    etcetera::base_strategy::choose_native_strategy().ok().map(|folders| folders.cache_dir().join("steadyframe"))
}

pub struct DiskCache {
    pub cache: wgpu::PipelineCache,
    path: PathBuf,
    /// Of the data in the file.
    checksum: Option<[u8; 8]>,
}

impl DiskCache {
    /// `None` where the driver has no cache to give. Metal and Direct3D keep their own.
    pub fn open(gpu: &Gpu, folder: &Path) -> Option<Self> {
        gpu.device().features().contains(wgpu::Features::PIPELINE_CACHE).then_some(())?;
        let path = folder.join(wgpu::util::pipeline_cache_key(&gpu.adapter().get_info())?);
        let file = std::fs::metadata(&path).ok().filter(|file| file.len() <= MOST_BYTES);
        let bytes = file.and_then(|_| std::fs::read(&path).ok()).unwrap_or_default();
        let stored = bytes.split_first_chunk().filter(|&(sum, data)| *sum == checksum(data));
        let (label, data) = (Some("pipeline cache"), stored.map(|(_, data)| data));
        // SAFETY: the checksum shows that the data is what `save` got from `get_data`. wgpu checks that it is for this
        // adapter and driver.
        let cache = unsafe {
            gpu.device().create_pipeline_cache(&wgpu::PipelineCacheDescriptor { label, data, fallback: true })
        };
        Some(Self { cache, path, checksum: stored.map(|(sum, _)| *sum) })
    }

    /// Without the file, the next run only starts more slowly.
    pub fn save(&mut self) {
        let Some(data) = self.cache.get_data() else { return };
        let sum = checksum(&data);
        if self.checksum.replace(sum) != Some(sum)
            && let Err(error) = replace_file(&self.path, &[&sum, &data[..]].concat())
        {
            tracing::debug!("cannot write the pipeline cache {}: {error}", self.path.display());
        }
    }
}

/// Drivers trust what they are given, and may crash on a damaged file.
fn checksum(data: &[u8]) -> [u8; 8] {
    let mut hasher = DefaultHasher::new();
    hasher.write(data);
    hasher.finish().to_le_bytes()
}

/// In one step, as other programs may be reading it.
fn replace_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.persist(path)?;
    Ok(())
}
