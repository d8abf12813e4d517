//! A parsed file with its buffers, which are read when first needed, and the account of what it decodes to.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeSet;

use super::container::Container;
use super::error::{ImportError, Result, invalid, within_limit};
use super::json::item;
use super::schema::{Document, RawMaterials};
use super::{Progress, uri};
use crate::AssetFile;
use crate::limits::{MAX_FILE_BYTES, MAX_MODEL_BYTES};

pub(super) struct Source<'a> {
    pub(super) document: &'a Document,
    pub(super) progress: &'a Progress,
    pub(super) animates_pointers: bool,
    json: &'a str,
    /// The model's own file, beside which its side files are.
    pub(super) file: Option<&'a AssetFile>,
    binary: Option<&'a [u8]>,
    buffers: Vec<OnceCell<Vec<u8>>>,
    #[cfg(feature = "meshopt")]
    unpacked_views: Vec<OnceCell<Vec<u8>>>,
    spent: Cell<u64>,
    warnings: RefCell<BTreeSet<String>>,
}

impl<'a> Source<'a> {
    pub(super) fn new(container: &'a Container<'a>, file: Option<&'a AssetFile>, progress: &'a Progress) -> Self {
        let document = &container.document;
        let ignored = |name: &String| format!("the extension {} is not supported, and is ignored", name.escape_debug());
        Self {
            document,
            progress,
            json: &container.json,
            animates_pointers: container.animates_pointers,
            file,
            binary: container.binary,
            buffers: vec![OnceCell::new(); document.buffers.len()],
            #[cfg(feature = "meshopt")]
            unpacked_views: vec![OnceCell::new(); document.buffer_views.len()],
            spent: Cell::new(0),
            warnings: RefCell::new(container.ignored.iter().map(ignored).collect()),
        }
    }

    /// Counts memory against the model's limit. Call it before allocating.
    pub(super) fn spend(&self, what: impl std::fmt::Display, count: usize, bytes_each: usize) -> Result<()> {
        self.spent.set(self.spent.get().saturating_add((count as u64).saturating_mul(bytes_each as u64)));
        within_limit(format_args!("with {what}, the model's decoded size in bytes"), self.spent.get(), MAX_MODEL_BYTES)
    }

    pub(super) fn warn(&self, warning: &str) {
        self.warnings.borrow_mut().insert(warning.into());
    }

    /// What the model can do without: where it is broken, a warning says that `what` is left out.
    pub(super) fn optional<T>(&self, what: impl std::fmt::Display, outcome: Result<T>) -> Result<Option<T>> {
        match outcome {
            Err(error) if error.is_local() => {
                self.warn(&format!("{what} is left out, since {error}"));
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    /// The materials as a tree of values. It reads the JSON again.
    pub(super) fn raw_materials(&self) -> serde_json::Value {
        serde_json::from_str::<RawMaterials>(self.json).unwrap_or_default().materials
    }

    pub(super) fn take_warnings(&self) -> Vec<String> {
        self.warnings.take().into_iter().collect()
    }

    fn buffer(&self, index: usize) -> Result<&[u8]> {
        let buffer = item(&self.document.buffers, "buffer", index)?;
        let what = || uri::describe("buffer", index, buffer.uri.as_deref());
        within_limit(format_args!("the size in bytes of {}", what()), buffer.byte_length, MAX_FILE_BYTES)?;
        let bytes = match (buffer.uri.as_ref().filter(|uri| !uri.is_empty()), self.binary) {
            (Some(uri), _) => filled(&self.buffers[index], || {
                self.progress.check()?;
                self.spend(what(), buffer.byte_length as usize, 1)?;
                // Each image in a missing buffer asks for it again, and must not count it again.
                let bytes = uri::read(&what(), uri, self.file, buffer.byte_length);
                bytes.inspect_err(|_| self.spent.set(self.spent.get() - buffer.byte_length))
            })?,
            (None, Some(binary)) if index == 0 => binary,
            (None, _) => return Err(invalid(what(), "it has no URI, and is not a GLB's binary chunk")),
        };
        if (bytes.len() as u64) < buffer.byte_length {
            let detail = format!("it has {} bytes, and needs {}", bytes.len(), buffer.byte_length);
            return Err(ImportError::Cut { what: what(), detail });
        }
        Ok(bytes)
    }

    /// The bytes of a buffer view, decompressed.
    pub(super) fn view(&self, index: usize) -> Result<&[u8]> {
        let view = item(&self.document.buffer_views, "buffer view", index)?;
        let range = |buffer: usize, offset: usize, length: usize| {
            let bytes = self.buffer(buffer)?.get(offset..offset.saturating_add(length));
            bytes.ok_or_else(|| invalid(format!("buffer view {index}"), format!("it reaches past buffer {buffer}")))
        };
        match &view.extensions.meshopt {
            #[cfg(feature = "meshopt")]
            Some(packed) => filled(&self.unpacked_views[index], || {
                let what = format!("buffer view {index}");
                let size = (packed.count as u64).saturating_mul(packed.byte_stride as u64);
                within_limit(format_args!("the size in bytes of {what}"), size, MAX_FILE_BYTES)?;
                self.spend(&what, packed.count, packed.byte_stride)?;
                let bytes = range(packed.buffer, packed.byte_offset, packed.byte_length)?;
                super::meshopt::unpack(packed, bytes).map_err(|detail| invalid(what, detail))
            }),
            _ => range(view.buffer, view.byte_offset, view.byte_length),
        }
    }
}

fn filled(cell: &OnceCell<Vec<u8>>, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<&[u8]> {
    match cell.get() {
        Some(value) => Ok(value),
        None => make().map(|value| cell.get_or_init(|| value).as_slice()),
    }
}
