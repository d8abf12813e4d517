//! Discrete levels of detail (LOD): coarser meshes that stand in for one that is small on the screen.

use crate::{Asset, AssetId, Material, Mesh};

/// The most levels that a mesh has besides itself. Each costs a draw, and at a quarter of the triangles each, three
/// reach a sixty-fourth.
pub const MAX_COARSER_LEVELS: usize = 3;

/// A coarser form of a mesh.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DetailLevel {
    /// It is drawn with the full mesh's skin and morph weights.
    pub mesh: Asset<Mesh>,
    /// How far it strays from the full mesh, in the mesh's units. It is drawn where that is too small to see.
    pub error: f32,
    /// The id of the material that the full mesh came with, and the one that this level has in its place. With `None`
    /// it is drawn with whichever material the full mesh is.
    pub material: Option<(AssetId, Asset<Material>)>,
}

impl DetailLevel {
    /// A level with no material of its own.
    pub fn new(mesh: impl Into<Asset<Mesh>>, error: f32) -> Self {
        Self { mesh: mesh.into(), error, material: None }
    }
}

impl Mesh {
    /// Its coarser levels, finest first.
    pub fn levels(&self) -> &[DetailLevel] {
        &self.levels
    }

    /// The levels that can be drawn where the full mesh has `material`, each with the material for it. One that has its
    /// own is left out under another material, since its UVs may fit no other.
    pub fn levels_for<'a>(
        &'a self,
        material: &'a Asset<Material>,
    ) -> impl DoubleEndedIterator<Item = (&'a DetailLevel, &'a Asset<Material>)> {
        self.levels.iter().filter_map(move |level| match &level.material {
            Some((replaced, own)) => (*replaced == material.id()).then_some((level, own)),
            None => Some((level, material)),
        })
    }

    /// The mesh with these coarser levels in place of any that it had: the finest [`MAX_COARSER_LEVELS`] of them. A
    /// level is left out if the mesh's skin or morph weights do not fit it, or its error is not above zero.
    pub fn with_levels(mut self, levels: impl IntoIterator<Item = DetailLevel>) -> Self {
        let fits = |DetailLevel { mesh, error, .. }: &DetailLevel| {
            *error > 0.0
                && mesh.topology == self.topology
                && mesh.morph_targets.len() == self.morph_targets.len()
                && mesh.joints.is_empty() == self.joints.is_empty()
                && mesh.joint_count() <= self.joint_count()
        };
        let mut levels: Vec<_> = levels.into_iter().filter(fits).collect();
        levels.sort_by(|a, b| a.error.total_cmp(&b.error));
        levels.truncate(MAX_COARSER_LEVELS);
        self.levels = levels;
        self
    }
}

#[cfg(feature = "meshopt")]
mod generate {
    use meshopt::{SimplifyOptions, VertexDataAdapter};

    use super::{DetailLevel, MAX_COARSER_LEVELS, Mesh};
    use crate::MeshData;

    /// A mesh of fewer triangles gets no coarser level: the extra draw would cost more than it saves.
    const LEAST_TRIANGLES: usize = 256;
    /// Each level aims at this share of the triangles of the one before, which about halves the distance of a switch.
    const AIMED_SHARE: f32 = 0.25;
    /// A level that keeps more than this share is not worth its memory.
    const MOST_KEPT: f32 = 0.7;
    /// The most that one level adds to the error, as a share of the mesh's size. More is seen only on a mesh of under
    /// ten pixels.
    const MOST_ERROR: f32 = 0.1;
    /// meshoptimizer's time is quadratic in the triangles that meet at a point. A sphere's pole has a few hundred.
    const MOST_AT_A_POINT: usize = 1024;
    /// meshoptimizer's advice for normals and colours is about 1, and for UVs from 10. Lower lets shading and textures
    /// slide at a switch; higher keeps fine levels for longer.
    const WEIGHTS: [f32; 11] = [0.5, 0.5, 0.5, 10.0, 10.0, 10.0, 10.0, 1.0, 1.0, 1.0, 1.0];

    impl Mesh {
        /// The mesh with coarser levels that meshoptimizer makes by quadric edge collapse. That takes about a second
        /// for a million triangles, so call it off the loop's thread. Import does so for you.
        ///
        /// Open borders stay in place, so neighbouring meshes do not crack. A mesh with a skin or morph targets gets no
        /// levels, because the error in its poses is unknown. Nor does one with a fan of over a thousand triangles.
        pub fn with_generated_levels(self) -> Self {
            if !self.joints.is_empty() || !self.morph_targets.is_empty() || self.has_crowded_point() {
                return self;
            }
            let mut levels: Vec<DetailLevel> = Vec::new();
            while levels.len() < MAX_COARSER_LEVELS {
                let (finer, before) = levels.last().map_or((&self, 0.0), |last| (&*last.mesh, last.error));
                let Some((mesh, error)) = finer.simplified() else { break };
                levels.push(DetailLevel::new(mesh, (before + error).max(f32::MIN_POSITIVE)));
            }
            self.with_levels(levels)
        }

        fn has_crowded_point(&self) -> bool {
            let mut corners = vec![0; self.positions.len()];
            self.indices.iter().for_each(|&index| corners[index as usize] += 1);
            let mut by_place = std::collections::HashMap::with_capacity(corners.len());
            self.positions.iter().zip(corners).any(|(&position, count)| {
                // Adding zero turns −0 into +0. A vertex that no triangle uses costs time too.
                let sum = by_place.entry((position + 0.0).to_array().map(f32::to_bits)).or_insert(0);
                *sum += usize::max(count, 1);
                *sum > MOST_AT_A_POINT
            })
        }

        fn simplified(&self) -> Option<(Self, f32)> {
            (self.triangle_count() >= LEAST_TRIANGLES).then_some(())?;
            let positions = VertexDataAdapter::new(bytemuck::cast_slice(&self.positions), 12, 0).ok()?;
            let (attributes, weights) = self.weighted_attributes()?;
            let (aim, mut error) = ((self.triangle_count() as f32 * AIMED_SHARE) as usize * 3, 0.0);
            let mut indices = meshopt::simplify_with_attributes_and_locks(
                &self.indices,
                &positions,
                &attributes,
                &weights,
                size_of_val(&weights[..]),
                &vec![false; self.positions.len()],
                aim,
                MOST_ERROR,
                SimplifyOptions::LockBorder,
                Some(&mut error),
            );
            (!indices.is_empty() && indices.len() as f32 <= self.indices.len() as f32 * MOST_KEPT).then_some(())?;
            meshopt::optimize_vertex_cache_in_place(&mut indices, self.positions.len());
            // The level gets only the vertices that it uses, so that it can reach the GPU without the full mesh.
            let (mut sources, mut renamed) = (Vec::new(), vec![None; self.positions.len()]);
            for index in &mut indices {
                *index = *renamed[*index as usize].get_or_insert_with(|| {
                    sources.push(*index);
                    sources.len() as u32 - 1
                });
            }
            let mut data = MeshData { indices, ..MeshData::clone(self) };
            data.gather(&sources);
            Some((Self::from_checked(data), error * self.bounds().size().max_element()))
        }

        /// The attributes that the mesh has, interleaved, and the weight of each. `None` if one is not finite.
        fn weighted_attributes(&self) -> Option<(Vec<f32>, Vec<f32>)> {
            use bytemuck::cast_slice;
            let all: [(&[f32], _); 4] = [
                (cast_slice(&self.normals), &WEIGHTS[..3]),
                (cast_slice(&self.uvs[0]), &WEIGHTS[3..5]),
                (cast_slice(&self.uvs[1]), &WEIGHTS[5..7]),
                (cast_slice(&self.colors), &WEIGHTS[7..]),
            ];
            let present = || all.iter().filter(|(values, _)| !values.is_empty());
            let of_vertex = |vertex: usize| {
                present().flat_map(move |(values, weights)| &values[vertex * weights.len()..][..weights.len()])
            };
            let attributes: Vec<f32> = (0..self.positions.len()).flat_map(of_vertex).copied().collect();
            let weights = present().flat_map(|(_, weights)| *weights).copied().collect();
            attributes.iter().all(|value| value.is_finite()).then_some((attributes, weights))
        }
    }
}
