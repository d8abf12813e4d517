//! The bytes that a URI names: embedded ones, or a file at a relative path. Nothing else is ever opened.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use percent_encoding::percent_decode_str;

use super::error::{ImportError, Result, invalid, read_file};
use crate::AssetFile;

/// The characters of a URI that a message quotes: any real path, and not a megabyte of data.
const QUOTED_CHARS: usize = 200;

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Reads what `uri` names, and no more than `at_most` bytes of a file. With no `model`, only embedded data is read.
pub(super) fn read(what: &str, uri: &str, model: Option<&AssetFile>, at_most: u64) -> Result<Vec<u8>> {
    if is_embedded(uri) {
        let (header, data) = uri.split_once(',').ok_or_else(|| invalid(what, "its data URI has no comma"))?;
        let data = std::borrow::Cow::from(percent_decode_str(data));
        if !header.to_ascii_lowercase().ends_with(";base64") {
            return Ok(data.into_owned());
        }
        return BASE64.decode(data).map_err(|error| invalid(what, format!("its base64 is damaged ({error})")));
    }
    let refused =
        |reason| ImportError::Uri { what: what.into(), uri: uri.chars().take(QUOTED_CHARS).collect(), reason };
    // Checked after decoding, and with Windows' separator, where two of them start the name of another machine.
    let relative = decoded(uri);
    if relative.starts_with('/') || relative.split('/').next().is_some_and(|first| first.contains(':')) {
        return Err(refused("only relative paths are read, never the network"));
    }
    let file = model.ok_or_else(|| refused("a model that is given as bytes has no folder"))?.sibling(relative);
    read_file(what, &file, at_most, |cause| ImportError::Missing { what: what.into(), path: file.name().into(), cause })
}

/// The file on this machine that `uri` names, even by an absolute path, which [`read`] refuses.
pub(super) fn local_file(uri: &str, model: &AssetFile) -> Option<AssetFile> {
    let path = decoded(Some(uri).filter(|uri| !is_embedded(uri))?);
    let path = path.strip_prefix("file://").filter(|rest| rest.starts_with('/')).unwrap_or(&path);
    (!path.starts_with("//") && !path.contains("://")).then(|| model.sibling(path))
}

fn decoded(uri: &str) -> String {
    percent_decode_str(uri).decode_utf8_lossy().replace('\\', "/")
}

/// A name for messages: "image 2", and its file where it has one.
pub(super) fn describe(kind: &str, index: usize, uri: Option<&str>) -> String {
    match uri.filter(|uri| !is_embedded(uri) && uri.len() <= QUOTED_CHARS) {
        Some(uri) => format!("{kind} {index} ({})", uri.escape_debug()),
        None => format!("{kind} {index}"),
    }
}

fn is_embedded(uri: &str) -> bool {
    uri.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("data:"))
}
