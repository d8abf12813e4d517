//! Why a splat file did not load.

use std::io;
use std::path::PathBuf;

use steadyframe_scene::ImportError;

/// A file, and why it gives no splats.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the splats {}: {cause}", path.display())]
pub struct SplatError {
    /// The file, or the name given for the bytes.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: ReadError,
}

/// What is wrong with a splat file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ReadError {
    #[error("{0}. Check the path")]
    Unreadable(io::Error),
    #[error("the file is empty. Export or copy it again")]
    Empty,
    #[error("{0}. Export the splats as PLY, SPLAT, SPZ, SOG or glTF")]
    Foreign(String),
    #[error("it is a Git LFS pointer. Run `git lfs pull`")]
    LfsPointer,
    #[error("it is {0}, which is not supported. Convert it to PLY or SPZ")]
    Unsupported(String),
    #[error("it is cut short: {0}. Export or copy it again")]
    Cut(String),
    #[error("it is damaged: {0}. Export or copy it again")]
    Damaged(String),
    #[error("cannot read its part {}: {cause}. Keep the files that were exported with it together", path.display())]
    Missing { path: PathBuf, cause: io::Error },
    #[error("it has {found} {what}, and the limit is {limit}. Thin or split the scene")]
    Limit { what: &'static str, found: u64, limit: u64 },
    #[error("there is not enough memory for it. Thin or split the scene")]
    OutOfMemory,
    #[error(transparent)]
    Gltf(#[from] ImportError),
}

pub(crate) type Result<T> = std::result::Result<T, ReadError>;

/// For errors in the middle of a file that could be opened.
impl From<io::Error> for ReadError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::UnexpectedEof => Self::Cut("its data ends early".into()),
            io::ErrorKind::OutOfMemory => Self::OutOfMemory,
            _ => Self::Damaged(error.to_string()),
        }
    }
}

pub(crate) fn within_limit(what: &'static str, found: u64, limit: u64) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(ReadError::Limit { what, found, limit }) }
}

pub(crate) fn has_bytes(found: u64, needed: u64) -> Result<()> {
    if found >= needed { Ok(()) } else { Err(ReadError::Cut(format!("it has {found} bytes, and needs {needed}"))) }
}

/// Runs another crate's decoder, which may panic on damaged data.
pub(crate) fn decoded<T>(decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    outcome.unwrap_or_else(|_| Err(ReadError::Damaged("its compressed data cannot be decoded".into())))
}
