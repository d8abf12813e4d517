//! Files that are kept together: in a zip archive, or in memory.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufReader, Cursor, Read, Seek};
use std::path::{Component, Path};
use std::sync::{Arc, Mutex, PoisonError};

use zip::ZipArchive;

use super::{AssetFile, Place};

/// A zip archive, such as an APK, or a set of files in memory. Clones share it.
///
/// ```no_run
/// use steadyframe_scene::{Model, Package};
///
/// let level = Package::open("level-2.zip")?;
/// let castle = Model::load(level.file("models/castle.gltf"))?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone)]
pub struct Package(Arc<Contents>);

enum Contents {
    Zip(Mutex<ZipArchive<Box<dyn Stream>>>),
    Memory(HashMap<String, Box<dyn AsRef<[u8]> + Send + Sync>>),
}

trait Stream: Read + Seek + Send {}

impl<T: Read + Seek + Send> Stream for T {}

impl Package {
    /// Reads a zip archive's directory. Its files are stored or deflated, and are read when a loader asks for them.
    pub fn open(archive: impl Into<AssetFile>) -> io::Result<Self> {
        let archive = archive.into();
        archive.size()?;
        let stream: Box<dyn Stream> = match archive.located() {
            AssetFile { name, place: Place::Disk } => Box::new(BufReader::new(File::open(name)?)),
            packed => Box::new(Cursor::new(packed.read()?)),
        };
        Ok(Self(Arc::new(Contents::Zip(Mutex::new(ZipArchive::new(stream)?)))))
    }

    /// Files in memory, each with its path. The bytes are not copied.
    pub fn from_files<N: AsRef<Path>, B: AsRef<[u8]> + Send + Sync + 'static>(
        files: impl IntoIterator<Item = (N, B)>,
    ) -> Self {
        let files = files.into_iter().map(|(name, bytes)| (entry_name(name.as_ref()), Box::new(bytes) as Box<_>));
        Self(Arc::new(Contents::Memory(files.collect())))
    }

    /// One of its files. Side files are looked for only in this package.
    pub fn file(&self, path: impl AsRef<Path>) -> AssetFile {
        AssetFile { name: path.as_ref().into(), place: Place::Package(self.clone()) }
    }

    pub(super) fn size(&self, path: &Path) -> io::Result<u64> {
        self.with_entry(path, |_, size| Ok(size))
    }

    pub(super) fn read(&self, path: &Path, length: u64, bytes: &mut Vec<u8>) -> io::Result<()> {
        self.with_entry(path, |entry, size| {
            entry.take(length).read_to_end(bytes)?;
            // The archive checks an entry's CRC when a read reaches its end.
            if length == size && entry.read(&mut [0])? > 0 {
                return Err(io::Error::other("it is longer than its archive says"));
            }
            Ok(())
        })
    }

    fn with_entry<T>(&self, path: &Path, read: impl FnOnce(&mut dyn Read, u64) -> io::Result<T>) -> io::Result<T> {
        let (name, missing) = (entry_name(path), |text| io::Error::new(io::ErrorKind::NotFound, text));
        match &*self.0 {
            Contents::Zip(archive) => {
                let mut archive = archive.lock().unwrap_or_else(PoisonError::into_inner);
                // Some Windows tools store backslashes, and some others a leading `./`.
                let spellings = [name.replace('/', "\\"), format!("./{name}")];
                let index = [&name].into_iter().chain(&spellings).find_map(|name| archive.index_for_name(name));
                let mut entry = archive.by_index(index.ok_or_else(|| missing("the archive has no such file"))?)?;
                let size = entry.size();
                read(&mut entry, size)
            }
            Contents::Memory(files) => {
                let file = files.get(&name).ok_or_else(|| missing("it is not among the files given as bytes"))?;
                let mut bytes = (**file).as_ref();
                let size = bytes.len() as u64;
                read(&mut bytes, size)
            }
        }
    }
}

impl std::fmt::Debug for Package {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Package").finish_non_exhaustive()
    }
}

/// A path as zip archives spell it: with forward slashes, and with `.` and `..` resolved.
fn entry_name(path: &Path) -> String {
    let mut parts = Vec::new();
    for component in path.components() {
        match component {
            Component::ParentDir if parts.last().is_some_and(|last| last != "..") => _ = parts.pop(),
            Component::Normal(_) | Component::ParentDir => parts.push(component.as_os_str().to_string_lossy()),
            _ => {}
        }
    }
    parts.join("/")
}
