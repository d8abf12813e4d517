//! The primitives of `KHR_gaussian_splatting`, for `steadyframe-splats` to decode.

use std::collections::BTreeMap;

use bytemuck::Pod;
use glam::{Affine3A, DAffine3};

use super::container::{self, Container};
use super::error::{ImportError, Result, invalid, read_file};
use super::hierarchy::Hierarchy;
use super::json::item;
use super::source::Source;
use super::{Progress, nodes, schema};
use crate::AssetFile;

const EXTENSION: &str = "KHR_gaussian_splatting";

/// A glTF primitive that holds Gaussian splats.
pub struct GltfSplats<'a> {
    /// The extension's own object.
    pub extension: &'a serde_json::Value,
    /// Its splats.
    pub count: usize,
    /// Whether its positions are in a buffer view. They are not if a further extension has compressed them.
    pub has_data: bool,
    /// The world transform of each node that shows it.
    pub placements: Vec<Affine3A>,
    attributes: &'a schema::Attributes,
    source: &'a Source<'a>,
}

impl GltfSplats<'_> {
    /// Whether a file is glTF that says it uses the extension. It reads only the JSON.
    pub fn are_in(file: &AssetFile) -> bool {
        let start = file.read_up_to(64).unwrap_or_default();
        (start.starts_with(b"glTF") || start.contains(&b'{'))
            && container::read_named(file).is_ok_and(|named| {
                named.extensions_used.as_array().is_some_and(|used| used.contains(&EXTENSION.into()))
            })
    }

    /// Calls `decode` with the primitives that the file's scene shows. No accessor has been read by then.
    pub fn read<T>(
        file: &AssetFile,
        decode: impl FnOnce(&[GltfSplats<'_>]) -> T,
    ) -> std::result::Result<T, ImportError> {
        let bytes = read_file("the file", file, u64::MAX, ImportError::Unreadable)?;
        let (container, progress) = (Container::parse_with(&bytes, &[EXTENSION])?, Progress::new());
        let (document, hierarchy) = (&container.document, Hierarchy::check(&container.document)?);
        let source = Source::new(&container, Some(file), &progress);
        let (mut placements, mut worlds) = (BTreeMap::<usize, Vec<Affine3A>>::new(), vec![None; document.nodes.len()]);
        for (index, node) in document.nodes.iter().enumerate().filter(|&(index, _)| hierarchy.is_shown[index]) {
            if let Some(mesh) = node.mesh {
                let world = world_transform(document, &hierarchy, &mut worlds, index);
                placements
                    .entry(mesh)
                    .or_default()
                    .push(Affine3A::from_cols_array(&world.to_cols_array().map(|x| x as f32)));
            }
        }
        let mut found = Vec::new();
        for (mesh, placements) in placements {
            for primitive in &item(&document.meshes, "mesh", mesh)?.primitives {
                let Some(extension) = &primitive.extensions.splats else { continue };
                let positions = item(&document.accessors, "accessor", attribute(&primitive.attributes, "POSITION")?)?;
                source.spend("the splats' nodes", placements.len(), size_of::<Affine3A>())?;
                found.push(GltfSplats {
                    extension,
                    count: positions.count,
                    has_data: positions.buffer_view.is_some(),
                    placements: placements.clone(),
                    attributes: &primitive.attributes,
                    source: &source,
                });
            }
        }
        Ok(decode(&found))
    }

    /// Whether it has an attribute.
    pub fn has(&self, name: &str) -> bool {
        self.attributes.contains_key(name)
    }

    /// An attribute's value for each splat, as a `T` that is made of floats.
    pub fn attribute<T: Pod>(&self, name: &str) -> std::result::Result<Vec<T>, ImportError> {
        let accessor = self.source.accessor(attribute(self.attributes, name)?)?;
        if accessor.count != self.count {
            return Err(accessor.invalid("its count is not that of the positions"));
        }
        accessor.read(self.source, None)
    }
}

fn attribute(attributes: &schema::Attributes, name: &str) -> Result<usize> {
    attributes.get(name).copied().ok_or_else(|| invalid("a primitive of splats", format!("it lacks {name}")))
}

/// `known` keeps each node's, so that a deep hierarchy is climbed once.
fn world_transform(
    document: &schema::Document,
    hierarchy: &Hierarchy,
    known: &mut [Option<DAffine3>],
    node: usize,
) -> DAffine3 {
    let ancestors = std::iter::successors(Some(node), |&below| hierarchy.parents[below]);
    let unknown: Vec<_> = ancestors.take_while(|&link| known[link].is_none()).collect();
    for &link in unknown.iter().rev() {
        let above = hierarchy.parents[link].and_then(|parent| known[parent]).unwrap_or_default();
        known[link] = Some(above * nodes::exact_transform(&document.nodes[link]));
    }
    known[node].unwrap_or_default()
}
