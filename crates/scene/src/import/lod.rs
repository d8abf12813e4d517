//! Levels of detail: the file's own, from `MSFT_lod`, or generated ones.

use std::collections::{BTreeMap, BTreeSet};

use super::error::Result;
use super::hierarchy::Hierarchy;
use super::json::item;
use super::schema::Node;
use super::source::Source;
use crate::{Aabb, Asset, DetailLevel, Drawable, MAX_COARSER_LEVELS, Material, Mesh};

/// The file's switches are shares of the screen. They are kept at a headset's eye of this many pixels a side.
const SCREEN_SIDE: f32 = 2048.0;
/// Where the file names no switch, a level is drawn once its triangles are about this many pixels wide. Higher shows
/// its corners; lower saves little.
const TRIANGLE_PIXELS: f32 = 4.0;

struct FileLevel {
    mesh: usize,
    /// It is drawn where the node covers less than this share of the screen.
    coverage: Option<f32>,
}

/// The coarser meshes of each of the file's meshes that has any, finest first.
pub(super) struct FileLevels(BTreeMap<usize, Vec<FileLevel>>);

impl FileLevels {
    pub(super) fn read(source: &Source<'_>, hierarchy: &Hierarchy) -> Result<Self> {
        let (nodes, mut levels) = (&source.document.nodes, BTreeMap::<_, Vec<_>>::new());
        // Each node is paired once for each level, so nested levels cannot multiply the work.
        let mut paired = BTreeSet::new();
        for (index, node) in nodes.iter().enumerate().filter(|&(index, _)| hierarchy.is_shown[index]) {
            for (rank, &coarser) in node.extensions.lod.ids.iter().enumerate().take(MAX_COARSER_LEVELS) {
                let Some(pairs) = pair_meshes(source, [index, coarser], |node| paired.insert((node, rank)))? else {
                    source
                        .warn("a level of MSFT_lod has other nodes or primitives than the full model, and is left out");
                    continue;
                };
                let coverage = node.extras.as_ref().and_then(|extras| coverage(extras.get(), rank));
                for [full, mesh] in pairs.into_iter().filter(|[full, mesh]| full != mesh) {
                    let known = levels.entry(full).or_default();
                    if known.len() < MAX_COARSER_LEVELS && known.iter().all(|level: &FileLevel| level.mesh != mesh) {
                        known.push(FileLevel { mesh, coverage });
                    }
                }
            }
        }
        Ok(Self(levels))
    }

    /// The meshes that are another's level.
    pub(super) fn meshes(&self) -> BTreeSet<usize> {
        self.0.values().flatten().map(|level| level.mesh).collect()
    }

    pub(super) fn has_levels(&self, mesh: usize) -> bool {
        self.0.contains_key(&mesh)
    }

    /// Gives the primitive at `place` in a mesh its levels, which are among `drawables` by now.
    pub(super) fn attach(
        &self,
        full: Mesh,
        material: &Asset<Material>,
        (mesh, place): (usize, usize),
        source: &Source<'_>,
        drawables: &BTreeMap<usize, Drawable>,
    ) -> Mesh {
        let primitives = source.document.meshes[mesh].primitives.len();
        let level = |FileLevel { mesh, coverage }: &FileLevel| {
            // A primitive without positions has no part, and then the places no longer match.
            let parts = Some(drawables.get(mesh)?.parts()).filter(|parts| parts.len() == primitives)?;
            let bounds = parts.iter().fold(Aabb::EMPTY, |all, part| all.union(part.mesh.bounds()));
            let triangles: usize = parts.iter().map(|part| part.mesh.triangle_count()).sum();
            let pixels_across = match coverage {
                Some(share) => SCREEN_SIDE * (4.0 * share / std::f32::consts::PI).sqrt(),
                None => TRIANGLE_PIXELS * (triangles.max(1) as f32).sqrt(),
            };
            let own = Some(&parts[place].material).filter(|&own| own != material);
            let level = DetailLevel::new(parts[place].mesh.clone(), 2.0 * bounds.radius() / pixels_across);
            Some(DetailLevel { material: own.map(|own| (material.id(), own.clone())), ..level })
        };
        full.with_levels(self.0.get(&mesh).into_iter().flatten().filter_map(level))
    }
}

/// The meshes of a node and its descendants, each with the one at the same place under a coarser node. `None` if the two
/// trees differ, or `is_new` refuses one of the full nodes.
fn pair_meshes(
    source: &Source<'_>,
    tops: [usize; 2],
    mut is_new: impl FnMut(usize) -> bool,
) -> Result<Option<Vec<[usize; 2]>>> {
    let (document, mut pairs, mut pending) = (source.document, Vec::new(), vec![tops]);
    let placing = |node: &Node| (node.matrix.clone(), node.translation, node.rotation, node.scale, node.skin);
    while let Some(indices) = pending.pop() {
        let [full, coarse] = [item(&document.nodes, "node", indices[0])?, item(&document.nodes, "node", indices[1])?];
        let count = |node: &Node| node.mesh.map(|mesh| Ok(item(&document.meshes, "mesh", mesh)?.primitives.len()));
        let counts: [Option<Result<usize>>; 2] = [count(full), count(coarse)];
        let [full_count, coarse_count] = counts.map(Option::transpose);
        if !is_new(indices[0])
            || full_count? != coarse_count?
            || placing(full) != placing(coarse)
            || full.children.len() != coarse.children.len()
        {
            return Ok(None);
        }
        pairs.extend(full.mesh.zip(coarse.mesh).map(<[usize; 2]>::from));
        pending.extend(full.children.iter().zip(&coarse.children).map(|(&full, &coarse)| [full, coarse]));
    }
    Ok(Some(pairs))
}

/// Extras can hold anything, so what is not a list of shares is passed over.
fn coverage(extras: &str, rank: usize) -> Option<f32> {
    let extras: serde_json::Value = serde_json::from_str(extras).ok()?;
    Some(extras["MSFT_screencoverage"][rank].as_f64()? as f32).filter(|share| *share > 0.0)
}

/// Each level is a draw of its own, which a mesh of fewer triangles would seldom earn back.
#[cfg(feature = "meshopt")]
const LEAST_TRIANGLES: usize = 2048;

#[cfg(feature = "meshopt")]
pub(super) fn generate(source: &Source<'_>, what: &str, mesh: Mesh) -> Result<Mesh> {
    /// A vertex with every attribute but a skin's, and its share of the indices.
    const VERTEX_BYTES: usize = 96;
    if mesh.triangle_count() < LEAST_TRIANGLES {
        return Ok(mesh);
    }
    let mesh = mesh.with_generated_levels();
    source.spend(what, mesh.levels().iter().map(|level| level.mesh.positions.len()).sum(), VERTEX_BYTES)?;
    Ok(mesh)
}

#[cfg(not(feature = "meshopt"))]
pub(super) fn generate(_: &Source<'_>, _: &str, mesh: Mesh) -> Result<Mesh> {
    Ok(mesh)
}
