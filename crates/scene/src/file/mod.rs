//! The files that loaders read: on a disk, in memory, or in a zip archive such as an APK.

mod package;
mod search;

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use self::package::Package;
use crate::limits::MAX_FILE_BYTES;

/// A file for a loader. Every loader takes `impl Into<AssetFile>`, so a path will do.
///
/// A relative path is looked for in the working directory, and then in the app's `assets` folder. That folder is beside
/// `Cargo.toml` under `cargo run` and `cargo test`, beside the program once it is installed, and in the APK on Android.
///
/// Nothing is opened until the file is read.
#[derive(Clone, Debug)]
pub struct AssetFile {
    name: PathBuf,
    place: Place,
}

#[derive(Clone, Debug)]
enum Place {
    /// Wherever [`search`] finds it.
    Unknown,
    Disk,
    Package(Package),
}

/// Compiles a file of the package's `assets` folder into the program, as an [`AssetFile`]. Name its side files after it.
///
/// `embed!("lamp.gltf", "lamp.bin", "shade.png")`
#[macro_export]
macro_rules! embed {
    ($name:literal $(, $side:literal)* $(,)?) => {
        $crate::Package::from_files([$crate::embed!(@entry $name) $(, $crate::embed!(@entry $side))*]).file($name)
    };
    (@entry $name:literal) => {
        ($name, include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/assets/", $name)).as_slice())
    };
}

impl<P: AsRef<Path>> From<P> for AssetFile {
    fn from(path: P) -> Self {
        Self { name: path.as_ref().into(), place: Place::Unknown }
    }
}

impl From<&AssetFile> for AssetFile {
    fn from(file: &AssetFile) -> Self {
        file.clone()
    }
}

impl AssetFile {
    /// A file in memory, with no side files. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Package::from_files([(name.as_ref(), bytes)]).file(name)
    }

    /// Its path or its name, for messages and for its extension.
    pub fn name(&self) -> &Path {
        &self.name
    }

    /// Where it is found in the file system. `None` for a file in a package or in memory.
    pub fn path(&self) -> Option<PathBuf> {
        Some(self.located()).filter(|file| matches!(file.place, Place::Disk)).map(|file| file.name)
    }

    /// The file at a path relative to this one's folder. It is looked for only there.
    pub fn sibling(&self, relative: impl AsRef<Path>) -> Self {
        let Self { name, place } = self.located();
        Self { name: name.parent().unwrap_or(&name).join(relative), place }
    }

    /// Its length in bytes.
    pub fn size(&self) -> io::Result<u64> {
        match &self.place {
            Place::Unknown => self.located().size().map_err(|error| search::explain(&self.name, error)),
            // A pipe or a device is refused unopened: opening or reading one can block for ever.
            Place::Disk => match fs::metadata(&self.name)? {
                metadata if metadata.is_file() => Ok(metadata.len()),
                _ => Err(io::Error::other("it is not a regular file")),
            },
            Place::Package(package) => package.size(&self.name),
        }
    }

    /// All of its bytes. A file of more than [`MAX_FILE_BYTES`] is refused unread.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        self.read_up_to(u64::MAX)
    }

    /// Its first `most` bytes, or all if it has fewer.
    pub fn read_up_to(&self, most: u64) -> io::Result<Vec<u8>> {
        let length = self.size()?.min(most);
        if length > MAX_FILE_BYTES {
            let message = format!("it has {length} bytes, and the limit is {MAX_FILE_BYTES}");
            return Err(io::Error::new(io::ErrorKind::FileTooLarge, message));
        }
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(length as usize)?;
        match self.located() {
            Self { name, place: Place::Package(package) } => package.read(&name, length, &mut bytes)?,
            Self { name, .. } => _ = File::open(name)?.take(length).read_to_end(&mut bytes)?,
        }
        Ok(bytes)
    }

    /// A reader, for a format that need not be in memory whole. A file on a disk may then have any length.
    pub fn open(&self) -> io::Result<Box<dyn io::BufRead>> {
        self.size()?;
        Ok(match self.located() {
            Self { name, place: Place::Disk } => Box::new(io::BufReader::new(File::open(name)?)),
            packed => Box::new(io::Cursor::new(packed.read()?)),
        })
    }

    fn on_disk(name: PathBuf) -> Self {
        Self { name, place: Place::Disk }
    }

    fn located(&self) -> Self {
        match self.place {
            Place::Unknown => search::find(&self.name),
            _ => self.clone(),
        }
    }
}
