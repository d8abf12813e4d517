//! Which node is under which, and which are shown. Nodes that the scene does not use may be broken.

use super::error::{ImportError, Result, invalid, within_limit};
use super::json::item;
use super::schema::Document;
use crate::limits::MAX_DEPTH;

/// Nodes that are known to form trees of an allowed depth.
pub(super) struct Hierarchy {
    /// A node that is not used has none.
    pub(super) parents: Vec<Option<usize>>,
    /// Whether each node is in the scene that is loaded.
    pub(super) is_shown: Vec<bool>,
    /// Whether it is shown, or places a shown mesh from outside the scene: a joint, or a node above one.
    pub(super) is_used: Vec<bool>,
}

impl Hierarchy {
    pub(super) fn check(document: &Document) -> Result<Self> {
        let is_shown = shown(document)?;
        let mut parents = vec![None; is_shown.len()];
        let mut listed_twice = None;
        for (index, node) in document.nodes.iter().enumerate() {
            for &child in node.children.iter().filter(|&&child| is_shown.get(child) == Some(&is_shown[index])) {
                if parents[child].replace(index).is_some() && is_shown[child] {
                    listed_twice.get_or_insert(child);
                }
            }
        }
        let is_used = used(document, &is_shown, &parents)?;
        parents.iter_mut().zip(&is_used).filter(|(_, is_used)| !**is_used).for_each(|(parent, _)| *parent = None);
        check_depths(&parents)?;
        match listed_twice {
            Some(child) => Err(invalid(format!("node {child}"), "it is listed as a child twice")),
            None => Ok(Self { parents, is_shown, is_used }),
        }
    }
}

/// The nodes of the default scene, else of the first, else all.
fn shown(document: &Document) -> Result<Vec<bool>> {
    let mut scenes = document.scene.into_iter().chain(0..document.scenes.len());
    let mut pending = match scenes.find(|&scene| !document.scenes.is_null(scene)) {
        Some(scene) => item(&document.scenes, "scene", scene)?.nodes.clone(),
        None => (0..document.nodes.len()).collect(),
    };
    let mut is_shown = vec![false; document.nodes.len()];
    while let Some(index) = pending.pop() {
        let node = item(&document.nodes, "node", index)?;
        if !std::mem::replace(&mut is_shown[index], true) {
            pending.extend(&node.children);
        }
    }
    // A level of detail stands in for its node, and is not drawn beside it.
    for (index, node) in document.nodes.iter().enumerate().filter(|&(index, _)| is_shown[index]) {
        pending.extend(node.extensions.lod.ids.iter().filter(|&&level| level != index));
    }
    while let Some(index) = pending.pop() {
        if is_shown.get_mut(index).is_some_and(std::mem::take) {
            pending.extend(&document.nodes[index].children);
        }
    }
    Ok(is_shown)
}

fn used(document: &Document, is_shown: &[bool], parents: &[Option<usize>]) -> Result<Vec<bool>> {
    let shown = document.nodes.iter().zip(is_shown).filter(|(node, is_shown)| **is_shown && node.mesh.is_some());
    let skins: std::collections::BTreeSet<_> = shown.filter_map(|(node, _)| node.skin).collect();
    let mut is_used = is_shown.to_vec();
    // A skin that is missing or names no node is refused later, if a mesh has joints for it.
    for &joint in skins.into_iter().filter_map(|skin| document.skins.get(skin)).flat_map(|skin| &skin.joints) {
        let mut next = Some(joint);
        while let Some(node) = next.filter(|&node| is_used.get(node) == Some(&false)) {
            item(&document.nodes, "node", node)?;
            (is_used[node], next) = (true, parents[node]);
        }
    }
    Ok(is_used)
}

/// Climbs from each node to one of known depth. Meeting a node of the same climb is a cycle.
fn check_depths(parents: &[Option<usize>]) -> Result<()> {
    const UNKNOWN: u64 = 0;
    const CLIMBING: u64 = u64::MAX;
    let (mut depths, mut climb) = (vec![UNKNOWN; parents.len()], Vec::new());
    for start in 0..parents.len() {
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| depths[node] == UNKNOWN) {
            climb.push(node);
            (depths[node], next) = (CLIMBING, parents[node]);
        }
        let above = match next {
            Some(node) if depths[node] == CLIMBING => return Err(ImportError::Cyclic(node)),
            _ => next.map_or(0, |node| depths[node]),
        };
        for (depth, node) in (above + 1..).zip(climb.drain(..).rev()) {
            within_limit(format_args!("the depth of the hierarchy at node {node}"), depth, MAX_DEPTH as u64)?;
            depths[node] = depth;
        }
    }
    Ok(())
}
