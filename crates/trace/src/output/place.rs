//! What a path leads to, through links and whether or not it exists.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::OutputKind;
use crate::Cause;

/// Linux follows as many links in one path before it reports a loop.
const MAX_LINKS: usize = 40;
/// Paths that name an open descriptor, and not a place in a folder.
const DESCRIPTORS: [&str; 4] = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];

/// Where an output goes.
pub enum Place {
    /// Nothing is there yet.
    New(PathBuf),
    /// An empty file.
    Empty(PathBuf),
    /// A file of the output's own kind.
    Taken(PathBuf),
    /// A device or a pipe.
    Stream(PathBuf),
    /// Standard output or error that is redirected to a file. Opening that again would write over what is printed.
    Redirected(File),
}

impl Place {
    pub fn of(path: &Path, kind: OutputKind) -> Result<Self, Cause> {
        let metadata = match fs::metadata(path) {
            Ok(metadata) => metadata,
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::New(resolve(path))),
            Err(error) => return Err(Cause::Write(error)),
        };
        if metadata.is_dir() {
            return Err(Cause::Format("this is a folder. Give the name of a file".to_owned()));
        }
        if !metadata.is_file() {
            return Ok(Self::Stream(path.to_owned()));
        }
        match redirected_to(path) {
            Some(stream) if DESCRIPTORS.iter().any(|start| path.starts_with(start)) => {
                stream.as_file().try_clone().map(Self::Redirected).map_err(Cause::Write)
            }
            Some(_) => Err(Cause::Format(
                "two outputs would both be written to this file, since standard output or error is redirected to it. \
                 Give each a name of its own"
                    .to_owned(),
            )),
            None if metadata.len() == 0 => Ok(Self::Empty(path.to_owned())),
            None => kind.check_replaces(path).map(|()| Self::Taken(resolve(path))),
        }
    }
}

/// The standard stream that writes to the regular file at `path`.
fn redirected_to(path: &Path) -> Option<Handle> {
    let file = Handle::from_path(path).ok()?;
    [Handle::stdout(), Handle::stderr()].into_iter().flatten().find(|stream| *stream == file)
}

/// Whether both are, or would become, one regular file. Devices and pipes hold nothing to lose, and opening a pipe to
/// compare it would block.
pub fn is_same_file(one: &Path, other: &Path) -> bool {
    match (fs::metadata(one), fs::metadata(other)) {
        (Ok(first), Ok(second)) => {
            first.is_file()
                && second.is_file()
                && same_file::is_same_file(one, other).unwrap_or_else(|_| resolve(one) == resolve(other))
        }
        (Err(_), Err(_)) => resolve(one) == resolve(other),
        _ => false,
    }
}

/// The canonical path of the file that opening `path` reaches or creates.
fn resolve(path: &Path) -> PathBuf {
    let mut path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    for _ in 0..MAX_LINKS {
        let Ok(target) = fs::read_link(&path) else { break };
        path = path.with_file_name(target);
    }
    let folder = path.parent().and_then(|folder| folder.canonicalize().ok());
    // A trailing separator names a folder, and must still fail to open.
    let name = path.file_name().filter(|_| !path.to_string_lossy().ends_with(std::path::is_separator));
    folder.zip(name).map_or_else(|| path.clone(), |(folder, name)| folder.join(name))
}
