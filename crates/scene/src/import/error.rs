//! Why a model did not load.

use std::io;
use std::path::PathBuf;

use crate::AssetFile;

/// A file, and why it is not a model.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the model {}: {cause}", path.display())]
pub struct ModelError {
    /// The file, or the name given for the bytes.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: ImportError,
}

/// What is wrong with a model's file.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the messages say it")]
pub enum ImportError {
    #[error("{0}. Check the path")]
    Unreadable(io::Error),
    #[error("the file is empty. Export or copy it again")]
    Empty,
    #[error("it is not a glTF or GLB file. Export the model as glTF 2.0")]
    Foreign,
    #[error("it is a Git LFS pointer, not the model. Run `git lfs pull`")]
    LfsPointer,
    #[error("it is UTF-16 text, and glTF is UTF-8. Save it as UTF-8")]
    Utf16,
    #[error("it is glTF {}. Export the model as glTF 2.0", .0.escape_debug())]
    Version(String),
    #[error("{what} is cut short: {detail}. Export or copy it again")]
    Cut { what: String, detail: String },
    #[error("its hierarchy is cyclic: node {0} is its own ancestor. Export it again")]
    Cyclic(usize),
    #[error("{what} is missing: cannot read {}: {cause}. Keep the files that were exported with it together", path.display())]
    Missing { what: String, path: PathBuf, cause: io::Error },
    #[error("{what} is at {uri:?}, and {reason}. Embed it, or export the model as GLB")]
    Uri { what: String, uri: String, reason: &'static str },
    #[error("it requires the extension {}, which is not supported. Export it without", .0.escape_debug())]
    Extension(String),
    #[error("it requires the extension {extension}. Build steadyframe-scene with the feature `{feature}`")]
    Feature { extension: String, feature: &'static str },
    #[error("{what} is {found}, and the limit is {limit}. Simplify or split the model")]
    Limit { what: String, found: u64, limit: u64 },
    #[error("{what} is invalid: {detail}. Export it again; the Khronos glTF validator can say more")]
    Invalid { what: String, detail: String },
    #[error("{what} cannot be used: {detail}. Save it as PNG, JPEG, WebP or KTX2 with Basis Universal")]
    Picture { what: String, detail: String },
    #[error("loading was cancelled")]
    Cancelled,
}

impl ImportError {
    /// Whether only one part of the file is at fault, so that the rest may load without it.
    pub(super) fn is_local(&self) -> bool {
        !matches!(self, Self::Limit { .. } | Self::Cancelled)
    }
}

pub(super) type Result<T> = std::result::Result<T, ImportError>;

pub(super) fn invalid(what: impl ToString, detail: impl ToString) -> ImportError {
    ImportError::Invalid { what: what.to_string(), detail: detail.to_string() }
}

pub(super) fn within_limit(what: impl ToString, found: u64, limit: u64) -> Result<()> {
    if found <= limit { Ok(()) } else { Err(ImportError::Limit { what: what.to_string(), found, limit }) }
}

/// Reads up to `at_most` bytes of a file. One past the limit is named as such, and `unreadable` words the other failures.
pub(super) fn read_file(
    what: &str,
    file: &AssetFile,
    at_most: u64,
    unreadable: impl FnOnce(io::Error) -> ImportError,
) -> Result<Vec<u8>> {
    let size = file.size().map_or(0, |size| size.min(at_most));
    within_limit(format_args!("the size in bytes of {what}"), size, crate::limits::MAX_FILE_BYTES)?;
    file.read_up_to(at_most).map_err(unreadable)
}

/// Runs another crate's decoder on bytes from a file. Some index or overflow on damaged data, which must not take the
/// application down.
pub(super) fn decoded<T>(what: &str, decode: impl FnOnce() -> Result<T>) -> Result<T> {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(decode));
    outcome.unwrap_or_else(|_| Err(invalid(what, "its compressed data is damaged")))
}
