//! The BVH over a mesh's triangles. The rays that reach the mesh build it, a little each.

use std::sync::{Mutex, OnceLock};

use super::bvh::{Builder, Bvh};
use crate::{Aabb, Mesh};

/// Until the tree is whole, this many triangles in a row share a box. Exporters keep neighbours together, so most boxes
/// are missed. Fewer spend the time on boxes, and more on triangles.
const RUN_TRIANGLES: usize = 64;

/// It is empty until the first ray. A clone is empty too, since its mesh may be changed.
#[derive(Default)]
pub(crate) struct TriangleTree(OnceLock<Box<Stages>>);

struct Stages {
    runs: Vec<Aabb>,
    builder: Mutex<Option<Builder>>,
    bvh: OnceLock<Bvh>,
}

impl Clone for TriangleTree {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl std::fmt::Debug for TriangleTree {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("TriangleTree").finish_non_exhaustive()
    }
}

impl Mesh {
    /// Visits the triangles that may lie before the ray's nearest hit, and spends `budget` on the tree if that is not
    /// whole. See [`Bvh::traverse`].
    pub(super) fn traverse(
        &self,
        budget: &mut usize,
        mut within: f32,
        entry: impl Fn(Aabb) -> Option<f32>,
        mut visit: impl FnMut(u32) -> f32,
    ) {
        let around = |indices: &[u32]| Aabb::around(indices.iter().map(|&index| self.positions[index as usize]));
        let count = self.indices.len() / 3;
        let Stages { runs, builder, bvh } = &**self.triangle_tree.0.get_or_init(|| {
            let runs = self.indices.chunks(RUN_TRIANGLES * 3).map(around).collect();
            Box::new(Stages { runs, builder: Mutex::new(Some(Builder::new(count))), bvh: OnceLock::new() })
        });
        // A ray on another thread may be building it, and this one need not wait for that.
        if bvh.get().is_none()
            && let Ok(mut builder) = builder.try_lock()
            && let Some(unfinished) = builder.as_mut()
            && let Some(whole) = unfinished.advance(budget, |it| around(&self.indices[it as usize * 3..][..3]))
        {
            bvh.get_or_init(|| whole);
            *builder = None;
        }
        if let Some(bvh) = bvh.get() {
            bvh.traverse(within, entry, visit);
            return;
        }
        for (first, &bounds) in (0..count).step_by(RUN_TRIANGLES).zip(runs) {
            if entry(bounds).is_some_and(|distance| distance <= within) {
                (first..count.min(first + RUN_TRIANGLES)).for_each(|triangle| within = visit(triangle as u32));
            }
        }
    }
}
