//! A skinned entity's parts as one surface, welded so that no seam opens.

use std::collections::HashMap;

use glam::Vec3;
use steadyframe_engine::scene::{Mesh, MeshError, MorphTarget, Part, Topology};

use crate::correction::Correction;
use crate::skeleton::Skeleton;

#[derive(Default)]
pub struct Surface {
    pub positions: Vec<Vec3>,
    /// Each vertex's joints and their weights.
    pub influences: Vec<[(u16, f32); 4]>,
    pub triangles: Vec<[u32; 3]>,
    /// For each part, the welded vertex of each of its own. It is empty for a part that is not skinned triangles.
    welded: Vec<Vec<u32>>,
}

impl Surface {
    pub fn weld(parts: &[Part]) -> Self {
        let (mut surface, mut known) = (Self::default(), HashMap::new());
        for Part { mesh, .. } in parts {
            let count = if mesh.topology == Topology::Triangles { mesh.joints.len() } else { 0 };
            let weld = |vertex: usize| {
                let influences = [0, 1, 2, 3].map(|slot| (mesh.joints[vertex][slot], mesh.weights[vertex][slot]));
                // Lips that touch at rest, and have other joints, stay apart.
                let mut moving = influences.map(|(joint, weight)| (weight > 0.01).then_some(joint));
                moving.sort_unstable();
                *known.entry((bits(mesh.positions[vertex]), moving)).or_insert_with(|| {
                    surface.positions.push(mesh.positions[vertex]);
                    surface.influences.push(influences);
                    surface.positions.len() as u32 - 1
                })
            };
            let welded: Vec<u32> = (0..count).map(weld).collect();
            if count > 0 {
                let triangles = mesh.indices.as_chunks().0.iter().map(|corners| corners.map(|at| welded[at as usize]));
                surface.triangles.extend(triangles.filter(|[a, b, c]| a != b && b != c && a != c));
            }
            surface.welded.push(welded);
        }
        surface
    }

    /// Tells this surface and its skeleton from others that a saved deformer may be for. It is FNV-1a, which no release
    /// will change.
    pub fn fingerprint(&self, skeleton: &Skeleton) -> u64 {
        let positions = self.positions.iter().flat_map(|&position| bits(position));
        let influences =
            self.influences.as_flattened().iter().flat_map(|&(joint, weight)| [joint.into(), weight.to_bits()]);
        let words =
            positions.chain(influences).chain(self.triangles.as_flattened().iter().copied()).chain(skeleton.words());
        words.fold(0xcbf2_9ce4_8422_2325, |hash, word| (hash ^ u64::from(word)).wrapping_mul(0x0100_0000_01b3))
    }

    /// Part number `part`, with the corrections as its morph targets from `first_target` on.
    pub fn correct(
        &self,
        part: usize,
        mesh: &Mesh,
        first_target: usize,
        corrections: &[Correction],
    ) -> Result<Mesh, MeshError> {
        let (mut data, welded) = ((**mesh).clone(), &self.welded[part]);
        if welded.is_empty() {
            return Ok(mesh.clone());
        }
        // Vertices with one position and one normal are shaded alike, whatever else parts them.
        let mut first_alike = HashMap::new();
        let groups = welded.iter().zip(&mesh.normals).enumerate();
        let groups: Vec<_> = groups
            .map(|(vertex, (&welded, &normal))| *first_alike.entry((welded, bits(normal))).or_insert(vertex))
            .collect();

        data.morph_targets.resize(first_target, MorphTarget::default());
        for correction in corrections {
            let mut dense = vec![Vec3::ZERO; self.positions.len()];
            correction.offsets.iter().for_each(|&(vertex, offset)| dense[vertex as usize] = offset.into());
            let positions: Vec<_> = welded.iter().map(|&vertex| dense[vertex as usize]).collect();
            let [more, less] = [1.0, -1.0].map(|weight| normals(mesh, &groups, &positions, weight));
            let normals = groups.iter().map(|&group| (more[group] - less[group]) / 2.0).collect();
            data.morph_targets.push(MorphTarget { positions, normals, ..Default::default() });
        }
        Mesh::new(data)
    }
}

/// Adding zero makes −0 and 0 alike.
fn bits(vector: Vec3) -> [u32; 3] {
    (vector + 0.0).to_array().map(f32::to_bits)
}

/// Each group's normal, weighted by area, with the `offsets` applied.
fn normals(mesh: &Mesh, groups: &[usize], offsets: &[Vec3], weight: f32) -> Vec<Vec3> {
    let mut sums = vec![Vec3::ZERO; groups.len()];
    for corners in mesh.indices.as_chunks::<3>().0 {
        let [a, b, c] = corners.map(|at| mesh.positions[at as usize] + offsets[at as usize] * weight);
        corners.iter().for_each(|&at| sums[groups[at as usize]] += (b - a).cross(c - a));
    }
    sums.iter().map(|sum| sum.normalize_or_zero()).collect()
}
