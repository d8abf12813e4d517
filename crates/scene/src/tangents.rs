//! MikkTSpace tangents, which normal maps are baked against, in linear time and with no recursion.
//!
//! Vertices with the same position, normal and UV are welded. Around each, triangles that share an edge and whose UVs
//! wind the same way form a group, found by union-find. A group's tangent is the mean of its triangles', weighted by
//! their angles at the vertex. Mikkelsen's own code compares all pairs of a group, which is quadratic in a fan.

use std::collections::HashMap;

use glam::{Affine2, Vec2, Vec3, Vec4};

use crate::MeshData;

/// No corner. The limit on a mesh's indices is far below it.
const NONE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Face {
    /// The unit direction in which u grows, or zero where the UVs have no area.
    tangent: Vec3,
    is_mirrored: bool,
    /// Two of its corners are at one place. It joins no group.
    is_degenerate: bool,
}

/// A corner is a place in the indices.
struct Welded<'a> {
    mesh: &'a MeshData,
    /// For each corner, the first vertex that equals its own.
    vertices: Vec<u32>,
    faces: Vec<Face>,
}

impl MeshData {
    /// Gives checked triangles with normals and that UV set their tangents. A vertex whose triangles disagree, as on a
    /// mirror seam, is split.
    pub(crate) fn fill_tangents(&mut self, uv_set: usize, uv_transform: Affine2) {
        // MikkTSpace has v upwards, as a normal map's green is; glTF has it downwards.
        let upwards = |&uv| uv_transform.transform_point2(uv) * Vec2::new(1.0, -1.0);
        let uvs: Vec<_> = self.uvs[uv_set].iter().map(upwards).collect();
        let corner_tangents = Welded::new(self, &uvs).corner_tangents();
        let mut sources: Vec<_> = (0..self.positions.len() as u32).collect();
        let mut tangents = vec![None; sources.len()];
        let mut splits = HashMap::new();
        for (index, tangent) in self.indices.iter_mut().zip(corner_tangents) {
            if *tangents[*index as usize].get_or_insert(tangent) != tangent {
                *index = *splits.entry((*index, tangent.to_array().map(f32::to_bits))).or_insert_with(|| {
                    sources.push(*index);
                    tangents.push(Some(tangent));
                    sources.len() as u32 - 1
                });
            }
        }
        self.gather(&sources);
        let usable = |(tangent, &normal): (Option<Vec4>, &Vec3)| unit_tangent(tangent.unwrap_or_default(), normal);
        self.tangents = tangents.into_iter().zip(&self.normals).map(usable).collect();
    }
}

impl Face {
    fn new([a, b, c]: [Vec3; 3], [uv_a, uv_b, uv_c]: [Vec2; 3]) -> Self {
        let (uv_ab, uv_ac) = (uv_b - uv_a, uv_c - uv_a);
        let area = uv_ab.perp_dot(uv_ac);
        let along_u = ((b - a) * uv_ac.y - (c - a) * uv_ab.y) * area.signum();
        let is_degenerate = a == b || b == c || c == a;
        let tangent = if area.is_normal() && !is_degenerate { along_u.normalize_or_zero() } else { Vec3::ZERO };
        Self { tangent, is_mirrored: area < 0.0, is_degenerate }
    }
}

impl<'a> Welded<'a> {
    fn new(mesh: &'a MeshData, uvs: &[Vec2]) -> Self {
        let mut known = HashMap::with_capacity(uvs.len());
        let weld = |(vertex, ((position, normal), uv)): (u32, ((&Vec3, &Vec3), &Vec2))| {
            let numbers = [position.x, position.y, position.z, normal.x, normal.y, normal.z, uv.x, uv.y];
            // Adding zero turns −0 into +0.
            *known.entry(numbers.map(|number| (number + 0.0).to_bits())).or_insert(vertex)
        };
        let firsts: Vec<_> = (0..).zip(mesh.positions.iter().zip(&mesh.normals).zip(uvs)).map(weld).collect();
        let vertices: Vec<_> = mesh.indices.iter().map(|&index| firsts[index as usize]).collect();
        let face = |three: &[u32; 3]| {
            Face::new(three.map(|vertex| mesh.positions[vertex as usize]), three.map(|vertex| uvs[vertex as usize]))
        };
        let faces = vertices.as_chunks().0.iter().map(face).collect();
        let mut welded = Self { mesh, vertices, faces };
        welded.wind_faces_without_area();
        welded
    }

    /// A face whose UVs have no area winds as a face beside it does, so that it does not split a group.
    fn wind_faces_without_area(&mut self) {
        let mut windings = vec![None; self.mesh.positions.len()];
        let triangles = self.vertices.as_chunks::<3>().0;
        for (face, three) in self.faces.iter().zip(triangles).filter(|(face, _)| face.tangent != Vec3::ZERO) {
            three.iter().for_each(|&vertex| _ = windings[vertex as usize].get_or_insert(face.is_mirrored));
        }
        for (face, three) in self.faces.iter_mut().zip(triangles).filter(|(face, _)| face.tangent == Vec3::ZERO) {
            face.is_mirrored = three.iter().find_map(|&vertex| windings[vertex as usize]).unwrap_or(false);
        }
    }

    /// The vertices at the far ends of a corner's two edges.
    fn neighbours(&self, corner: usize) -> [usize; 2] {
        [1, 2].map(|step| self.vertices[corner - corner % 3 + (corner + step) % 3] as usize)
    }

    /// For each corner, the first corner of its group.
    fn groups(&self) -> Vec<u32> {
        // Each vertex's corners, as a linked list.
        let (mut first, mut next) = (vec![NONE; self.mesh.positions.len()], vec![NONE; self.vertices.len()]);
        for (corner, &vertex) in self.vertices.iter().enumerate() {
            if !self.faces[corner / 3].is_degenerate {
                next[corner] = std::mem::replace(&mut first[vertex as usize], corner as u32);
            }
        }
        let mut parents: Vec<_> = (0..self.vertices.len() as u32).collect();
        // For each neighbour and winding, the last corner that had an edge to it.
        let mut edges = vec![[NONE; 2]; first.len()];
        for (vertex, mut corner) in (0..).zip(first) {
            while corner != NONE {
                let winding = usize::from(self.faces[corner as usize / 3].is_mirrored);
                for neighbour in self.neighbours(corner as usize) {
                    let other = std::mem::replace(&mut edges[neighbour][winding], corner);
                    if self.vertices.get(other as usize) == Some(&vertex) {
                        let [one, other] = [corner, other].map(|corner| find_root(&mut parents, corner));
                        parents[one.max(other) as usize] = one.min(other);
                    }
                }
                corner = next[corner as usize];
            }
        }
        // A parent comes before its child, so one sweep flattens every tree.
        for corner in 0..parents.len() {
            parents[corner] = parents[parents[corner] as usize];
        }
        parents
    }

    /// A face's tangent in the plane of the corner's normal, times the corner's angle in that plane.
    fn share(&self, corner: usize) -> Vec3 {
        let vertex = self.vertices[corner] as usize;
        let (positions, normal) = (&self.mesh.positions, self.mesh.normals[vertex]);
        let in_plane = |direction: Vec3| (direction - normal * normal.dot(direction)).normalize_or_zero();
        let [one, other] = self.neighbours(corner).map(|neighbour| in_plane(positions[neighbour] - positions[vertex]));
        // An arc cosine would round the thin triangles of a large fan to nothing.
        in_plane(self.faces[corner / 3].tangent) * one.cross(other).length().atan2(one.dot(other))
    }

    fn corner_tangents(&self) -> Vec<Vec4> {
        let groups = self.groups();
        let mut tangents = vec![Vec4::ZERO; groups.len()];
        for (corner, &group) in groups.iter().enumerate() {
            tangents[group as usize] += self.share(corner).extend(0.0);
        }
        // A corner that has no tangent of its own takes the first that its vertex has.
        let mut fallbacks = vec![None; self.mesh.positions.len()];
        for (corner, &group) in groups.iter().enumerate() {
            let face = &self.faces[corner / 3];
            tangents[corner] = match tangents[corner].truncate().try_normalize() {
                _ if group as usize != corner => tangents[group as usize],
                Some(direction) => direction.extend(if face.is_mirrored { -1.0 } else { 1.0 }),
                None => Vec4::ZERO,
            };
            if tangents[corner] != Vec4::ZERO {
                fallbacks[self.vertices[corner] as usize].get_or_insert(corner);
            }
        }
        for (corner, &vertex) in self.vertices.iter().enumerate() {
            if let Some(fallback) = fallbacks[vertex as usize].filter(|_| tangents[corner] == Vec4::ZERO) {
                tangents[corner] = tangents[fallback];
            }
        }
        tangents
    }
}

/// Union-find's search, with path halving.
fn find_root(parents: &mut [u32], mut item: u32) -> u32 {
    while parents[item as usize] != item {
        parents[item as usize] = parents[parents[item as usize] as usize];
        item = parents[item as usize];
    }
    item
}

/// The tangent at unit length with a sign of ±1, or any that is square to the normal where it has no direction.
pub(crate) fn unit_tangent(tangent: Vec4, normal: Vec3) -> Vec4 {
    let direction = tangent.truncate().try_normalize().unwrap_or_else(|| normal.any_orthonormal_vector());
    direction.extend(if tangent.w < 0.0 { -1.0 } else { 1.0 })
}
