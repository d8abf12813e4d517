//! From a file's bytes to its JSON and its binary chunk.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::Value;

use super::error::{ImportError, Result, invalid, read_file, within_limit};
use super::schema::{Document, NamedFiles, Preamble};
use crate::AssetFile;
use crate::limits::MAX_NODES;

/// A GLB's JSON follows the file's header of 12 bytes and its chunk's of 8.
const GLB_JSON_AT: usize = 20;

/// The extensions that every build reads.
const SUPPORTED: &[&str] = &[
    "EXT_mesh_gpu_instancing",
    "EXT_texture_webp",
    "KHR_animation_pointer",
    "KHR_lights_punctual",
    "KHR_materials_anisotropy",
    "KHR_materials_clearcoat",
    "KHR_materials_diffuse_transmission",
    "KHR_materials_dispersion",
    "KHR_materials_emissive_strength",
    "KHR_materials_ior",
    "KHR_materials_iridescence",
    "KHR_materials_pbrSpecularGlossiness",
    "KHR_materials_sheen",
    "KHR_materials_specular",
    "KHR_materials_transmission",
    "KHR_materials_unlit",
    "KHR_materials_variants",
    "KHR_materials_volume",
    "KHR_mesh_quantization",
    "KHR_node_visibility",
    "KHR_texture_transform",
    "MSFT_lod",
];

/// Those behind a cargo feature, and whether this build has it.
const FEATURES: [(&str, &str, bool); 4] = [
    ("EXT_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("KHR_meshopt_compression", "meshopt", cfg!(feature = "meshopt")),
    ("KHR_draco_mesh_compression", "draco", cfg!(feature = "draco")),
    ("KHR_texture_basisu", "ktx2", cfg!(feature = "ktx2")),
];

pub(super) struct Container<'a> {
    pub(super) document: Document,
    pub(super) json: Cow<'a, str>,
    pub(super) binary: Option<&'a [u8]>,
    /// The optional extensions that this build lacks.
    pub(super) ignored: BTreeSet<String>,
    /// Whether it uses `KHR_animation_pointer`, and so may change any of its materials' values.
    pub(super) animates_pointers: bool,
}

impl<'a> Container<'a> {
    pub(super) fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::parse_with(bytes, &[])
    }

    /// For a caller that reads `more` extensions itself.
    pub(super) fn parse_with(bytes: &'a [u8], more: &[&str]) -> Result<Self> {
        let (json, binary) = if bytes.starts_with(b"glTF") { split_glb(bytes)? } else { (bytes, None) };
        let json = text(json)?;
        let preamble: Preamble = serde_json::from_str(&json).map_err(json_error)?;
        let animates_pointers = preamble.extensions_used.iter().flatten().any(|name| name == "KHR_animation_pointer");
        let ignored = check_preamble(preamble, more)?;
        Ok(Self {
            document: serde_json::from_str(&json).map_err(json_error)?,
            json,
            binary,
            ignored,
            animates_pointers,
        })
    }
}

fn text(json: &[u8]) -> Result<Cow<'_, str>> {
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(json).trim_ascii();
    // Some exporters pad the chunk with zeros in place of spaces.
    let json = &json[..json.iter().rposition(|&byte| byte != 0).map_or(json.len(), |last| last + 1)];
    match json {
        [] => return Err(ImportError::Empty),
        [b'{', ..] => {}
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(ImportError::Utf16),
        _ if json.starts_with(b"version https://git-lfs") => return Err(ImportError::LfsPointer),
        _ => return Err(ImportError::Foreign),
    }
    // A name in a legacy code page is no reason to refuse the geometry.
    Ok(String::from_utf8_lossy(json))
}

/// The URIs of a file's buffers and images.
pub(super) fn read_uris(file: &AssetFile) -> Result<Vec<String>> {
    let named = read_named(file)?;
    let items = [&named.buffers, &named.images].into_iter().filter_map(Value::as_array).flatten();
    Ok(items.filter_map(|item| item["uri"].as_str().map(String::from)).collect())
}

/// A GLB's binary chunk is not read.
pub(super) fn read_named(file: &AssetFile) -> Result<NamedFiles> {
    let read = |at_most| read_file("the file", file, at_most, ImportError::Unreadable);
    let header = read(GLB_JSON_AT as u64)?;
    let (start, end) = match header.get(12..16).filter(|_| header.starts_with(b"glTF") && header.ends_with(b"JSON")) {
        Some(length) => {
            (GLB_JSON_AT, GLB_JSON_AT as u64 + u64::from(u32::from_le(bytemuck::pod_read_unaligned(length))))
        }
        None => (0, u64::MAX),
    };
    let bytes = read(end)?;
    let json = text(bytes.get(start..).unwrap_or_default())?;
    serde_json::from_str(&json).map_err(json_error)
}

fn json_error(error: serde_json::Error) -> ImportError {
    if error.is_eof() {
        ImportError::Cut { what: "the file".into(), detail: format!("its JSON ends early, at line {}", error.line()) }
    } else {
        invalid("its JSON", error)
    }
}

fn check_preamble(preamble: Preamble, more: &[&str]) -> Result<BTreeSet<String>> {
    let version = preamble.asset.ok_or(ImportError::Foreign)?.version;
    let version = version.as_str().map_or_else(|| version.to_string(), String::from);
    if version.split('.').next() != Some("2") {
        return Err(ImportError::Version(version));
    }
    let feature = |name: &str| FEATURES.iter().find(|(extension, ..)| *extension == name);
    let is_known = |name: &str| SUPPORTED.contains(&name) || more.contains(&name);
    let is_lacking = |name: &String| !is_known(name) && !feature(name).is_some_and(|&(.., on)| on);
    if let Some(extension) = preamble.extensions_required.into_iter().flatten().find(is_lacking) {
        return Err(match feature(&extension) {
            Some(&(_, feature, _)) => ImportError::Feature { extension, feature },
            None => ImportError::Extension(extension),
        });
    }
    within_limit("the number of nodes", preamble.nodes.unwrap_or_default().0, MAX_NODES as u64)?;
    Ok(preamble.extensions_used.into_iter().flatten().filter(is_lacking).collect())
}

/// A GLB is a header of magic, version and length, and then chunks of length, kind and data.
fn split_glb(bytes: &[u8]) -> Result<(&[u8], Option<&[u8]>)> {
    let range = |start: usize, length: usize| {
        let end = start.saturating_add(length);
        let detail = || format!("it has {} bytes, and needs {end}", bytes.len());
        bytes.get(start..end).ok_or_else(|| ImportError::Cut { what: "the file".into(), detail: detail() })
    };
    let word = |start: usize| range(start, 4).map(|word| u32::from_le(bytemuck::pod_read_unaligned(word)) as usize);
    if word(4)? != 2 {
        return Err(ImportError::Version(word(4)?.to_string()));
    }
    let length = range(0, word(8)?)?.len();
    let chunk = |start: usize| Ok((range(start + 4, 4)?, range(start + 8, word(start)?)?));
    let (b"JSON", json) = chunk(12)? else { return Err(invalid("its first chunk", "it is not JSON")) };
    let second = GLB_JSON_AT + json.len();
    let binary = if second + 8 <= length { Some(chunk(second)?) } else { None };
    Ok((json, binary.filter(|(kind, _)| kind == b"BIN\0").map(|(_, data)| data)))
}
