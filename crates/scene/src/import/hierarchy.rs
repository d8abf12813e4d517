//! Which node is under which, and which are shown.

use super::error::{ImportError, Result, invalid, item, within_limit};
use super::schema::Document;
use crate::limits::MAX_DEPTH;

/// Nodes that are known to form trees of an allowed depth.
pub(super) struct Hierarchy {
    pub(super) parents: Vec<Option<usize>>,
    /// Whether each node is in the scene that is loaded. The others are kept bare, since a skin can name them.
    pub(super) is_shown: Vec<bool>,
}

impl Hierarchy {
    pub(super) fn check(document: &Document) -> Result<Self> {
        let nodes = &document.nodes;
        check_acyclic(document)?;
        let mut parents = vec![None; nodes.len()];
        for (index, node) in nodes.iter().enumerate() {
            for &child in &node.children {
                if parents[child].replace(index).is_some() {
                    return Err(invalid(format!("node {child}"), "it is listed as a child twice"));
                }
            }
        }
        // The default scene, else the first, else everything.
        let scene = document.scene.or((!document.scenes.is_empty()).then_some(0));
        let mut is_shown = vec![scene.is_none(); nodes.len()];
        let mut is_level = vec![false; nodes.len()];
        if let Some(scene) = scene {
            for &top in &item(&document.scenes, "scene", scene)?.nodes {
                item(nodes, "node", top)?;
                is_shown[top] = true;
            }
        }
        // A level of detail stands in for its node, and is not drawn beside it.
        for (index, node) in nodes.iter().enumerate() {
            for &level in node.extensions.lod.ids.iter().filter(|&&level| level != index) {
                item(nodes, "node", level)?;
                is_level[level] = true;
            }
        }
        let mut pending: Vec<_> =
            (0..nodes.len()).filter(|&node| parents[node].is_none()).map(|top| (top, 1)).collect();
        while let Some((node, depth)) = pending.pop() {
            within_limit(format_args!("the depth of the hierarchy at node {node}"), depth, MAX_DEPTH as u64)?;
            is_shown[node] &= !is_level[node];
            for &child in &nodes[node].children {
                is_level[child] |= is_level[node];
                is_shown[child] |= is_shown[node];
                pending.push((child, depth + 1));
            }
        }
        Ok(Self { parents, is_shown })
    }
}

/// A depth-first walk without recursion: a cycle is a child that is still on the way down. It also checks each index.
fn check_acyclic(document: &Document) -> Result<()> {
    #[derive(Clone, Copy, PartialEq)]
    enum Visit {
        Ahead,
        Open,
        Done,
    }
    let mut visits = vec![Visit::Ahead; document.nodes.len()];
    let mut way = Vec::new();
    for (start, node) in document.nodes.iter().enumerate() {
        if visits[start] == Visit::Ahead {
            visits[start] = Visit::Open;
            way.push((start, node.children.iter()));
        }
        while let Some((node, children)) = way.last_mut() {
            let Some(&child) = children.next() else {
                visits[*node] = Visit::Done;
                way.pop();
                continue;
            };
            match *item(&visits, "node", child)? {
                Visit::Open => return Err(ImportError::Cyclic(child)),
                Visit::Done => {}
                Visit::Ahead => {
                    visits[child] = Visit::Open;
                    way.push((child, document.nodes[child].children.iter()));
                }
            }
        }
    }
    Ok(())
}
