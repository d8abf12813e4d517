//! Lenient JSON. Exporters write `null`, `-1` and `[]` for what is absent, and leave broken items that nothing uses.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Deref;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::error::{Result, invalid};

/// The keys whose numbers are indices or codes, and so never negative. Attributes are told by their capitals.
const UNSIGNED_KEYS: [&str; 20] = [
    "bufferView",
    "byteOffset",
    "byteStride",
    "camera",
    "index",
    "indices",
    "inverseBindMatrices",
    "light",
    "magFilter",
    "material",
    "mesh",
    "minFilter",
    "mode",
    "node",
    "sampler",
    "skin",
    "source",
    "texCoord",
    "wrapS",
    "wrapT",
];

/// One of glTF's lists. An item that cannot be parsed is an error only to whoever asks for it by [`item`]; in the slice
/// it is a default. A `null` is the default to everyone.
#[derive(Debug)]
pub(super) struct List<T> {
    items: Vec<T>,
    faults: BTreeMap<usize, String>,
    nulls: BTreeSet<usize>,
}

impl<T> List<T> {
    /// Whether the file has `null` at this index, for callers that must skip such an item and not use its default.
    pub(super) fn is_null(&self, index: usize) -> bool {
        self.nulls.contains(&index)
    }
}

impl<T> Default for List<T> {
    fn default() -> Self {
        Self { items: Vec::new(), faults: BTreeMap::new(), nulls: BTreeSet::new() }
    }
}

impl<T> Deref for List<T> {
    type Target = [T];
    fn deref(&self) -> &[T] {
        &self.items
    }
}

impl<'de, T: DeserializeOwned + Default> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        let mut list = Self::default();
        // Anything but an array holds no item, which is an error only where one is referred to.
        let raws = serde_json::from_str::<Vec<&RawValue>>(<&RawValue>::deserialize(deserializer)?.get());
        let raws = raws.unwrap_or_default();
        list.items.try_reserve_exact(raws.len()).map_err(D::Error::custom)?;
        for (index, raw) in raws.into_iter().enumerate() {
            list.items.push(parse(raw).unwrap_or_else(|fault| {
                if raw.get() == "null" {
                    list.nulls.insert(index);
                } else {
                    list.faults.insert(index, fault);
                }
                T::default()
            }));
        }
        Ok(list)
    }
}

/// The item that the file refers to by index.
pub(super) fn item<'a, T>(list: &'a List<T>, kind: &str, index: usize) -> Result<&'a T> {
    if let Some(fault) = list.faults.get(&index) {
        return Err(invalid(format!("{kind} {index}"), fault));
    }
    list.get(index)
        .ok_or_else(|| invalid(format!("a reference to {kind} {index}"), format!("the file has {}", list.len())))
}

/// For `deserialize_with`, on a field outside any list: it is the default where it is absent in any spelling.
pub(super) fn or_absent<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    deserializer: D,
) -> std::result::Result<T, D::Error> {
    match <&RawValue>::deserialize(deserializer)? {
        raw if matches!(raw.get(), "null" | "-1") => Ok(T::default()),
        raw => parse(raw).map_err(D::Error::custom),
    }
}

/// Only an item that fails as it stands pays for a tree of values.
fn parse<T: DeserializeOwned>(raw: &RawValue) -> std::result::Result<T, String> {
    let parsed = serde_json::from_str(raw.get()).or_else(|_| {
        let mut tree = serde_json::from_str(raw.get())?;
        normalise(&mut tree);
        serde_json::from_str(&tree.to_string())
    });
    // The line and column count from the item's start, and would mislead.
    parsed.map_err(|error| error.to_string().split(" at line ").next().unwrap_or_default().to_owned())
}

/// Removes the fields that are absent, and writes `3.0` as `3`: glTF allows both for an integer, and serde only one.
fn normalise(value: &mut Value) {
    match value {
        Value::Array(items) => {
            // An object's place in its list is its name, so it stays.
            if items.iter().any(Value::is_object) {
                items.iter_mut().filter(|item| item.is_null()).for_each(|item| *item = Map::new().into());
            }
            items.iter_mut().for_each(normalise);
        }
        Value::Object(fields) => fields.retain(|key, value| {
            if let ("children" | "nodes", Value::Array(nodes)) = (key.as_str(), &mut *value) {
                nodes.retain(|node| !node.is_null() && !is_negative(node));
            }
            normalise(value);
            !is_absent(key, value)
        }),
        _ => {
            if let Some(whole) = value.as_f64().filter(|&number| number == f64::from(number as u32)) {
                *value = (whole as u32).into();
            }
        }
    }
}

fn is_absent(key: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        _ if key == "name" => true,
        // JavaScript writes a NaN as null.
        Value::Array(items) => items.is_empty() || items.iter().any(Value::is_null),
        _ => is_negative(value) && (UNSIGNED_KEYS.contains(&key) || !key.starts_with(char::is_lowercase)),
    }
}

fn is_negative(value: &Value) -> bool {
    value.as_f64().is_some_and(|number| number < 0.0)
}
