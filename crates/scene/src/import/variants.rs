//! `KHR_materials_variants`: the names, and what each mesh draws under each.

use std::collections::{BTreeMap, HashSet};

use super::error::Result;
use super::schema::{Document, Primitive};
use super::source::Source;
use crate::variants::NodeVariants;
use crate::{Asset, Drawable, Material, Part};

/// Variants are chosen by name, so one that has none, or an earlier one's, gets its number.
pub(super) fn names(document: &Document) -> Vec<String> {
    let mut taken = HashSet::new();
    let name = |(index, variant): (usize, &super::schema::Variant)| {
        let mut name = variant.name.clone().filter(|name| !name.is_empty()).unwrap_or_else(|| (index + 1).to_string());
        while !taken.insert(name.clone()) {
            name = format!("{name} ({})", index + 1);
        }
        name
    };
    document.extensions.variants.variants.iter().enumerate().map(name).collect()
}

/// Each variant that gives the primitive another material, with that material. A broken mapping is left out, with a
/// warning, since the model can be shown without it.
pub(super) fn mappings<'a>(source: &'a Source<'_>, primitive: &'a Primitive) -> impl Iterator<Item = (usize, usize)> {
    let document = source.document;
    let mappings = primitive.extensions.variants.mappings.iter();
    let pairs = mappings.flat_map(|mapping| mapping.variants.iter().filter_map(|&at| Some((at, mapping.material?))));
    pairs.filter(|&(variant, material)| {
        let checked = super::json::item(&document.extensions.variants.variants, "variant", variant)
            .and(super::json::item(&document.materials, "material", material));
        matches!(source.optional("a variant's material", checked), Ok(Some(_)))
    })
}

/// The drawable of each variant that changes a mesh. `primitives` are those that its `parts` came from.
pub(super) fn drawables(
    source: &Source<'_>,
    parts: &[Part],
    primitives: &[&Primitive],
    materials: &BTreeMap<Option<usize>, Asset<Material>>,
) -> Result<Option<NodeVariants>> {
    let mut changed = BTreeMap::<usize, Vec<Part>>::new();
    for (place, primitive) in primitives.iter().enumerate() {
        for (variant, material) in mappings(source, primitive) {
            if !changed.contains_key(&variant) {
                source.spend("a variant", parts.len(), size_of::<Part>())?;
            }
            changed.entry(variant).or_insert_with(|| parts.to_vec())[place].material =
                materials[&Some(material)].clone();
        }
    }
    let all: NodeVariants =
        changed.into_iter().map(|(variant, parts)| (variant, Drawable::from_parts(parts))).collect();
    Ok((!all.is_empty()).then_some(all))
}
