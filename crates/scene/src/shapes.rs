//! Simple meshes, centred on the origin with +Y as their axis.

use std::collections::HashMap;
use std::f32::consts::{GOLDEN_RATIO, PI, TAU};

use glam::{Vec2, Vec3};

use crate::{Mesh, MeshData};

/// The most steps along one direction of a shape. A sphere then has 34 million triangles; more would pass
/// [`MAX_ELEMENTS`](crate::limits::MAX_ELEMENTS).
const MAX_STEPS: u32 = 4_096;
/// A grid's triangles come in bands of this many columns, so that the row above is still in the GPU's vertex cache.
/// Whole rows shade each vertex twice.
const BAND: u32 = 4;

/// A point of a surface, with the direction in which u grows.
pub(crate) struct Vertex {
    pub(crate) position: Vec3,
    pub(crate) normal: Vec3,
    pub(crate) tangent: Vec3,
}

impl MeshData {
    fn add_vertex(&mut self, vertex: &Vertex, uv: Vec2) {
        self.positions.push(vertex.position);
        self.normals.push(vertex.normal);
        self.tangents.push(vertex.tangent.extend(1.0));
        self.uvs[0].push(uv);
    }

    /// Adds a surface over the unit square. Seen from its front, u runs to the right and v down.
    pub(crate) fn add_grid(&mut self, columns: u32, rows: u32, surface: impl Fn(Vec2) -> Vertex) {
        let first = self.positions.len() as u32;
        for (row, column) in (0..=rows).flat_map(|row| (0..=columns).map(move |column| (row, column))) {
            let uv = Vec2::new(column as f32 / columns as f32, row as f32 / rows as f32);
            self.add_vertex(&surface(uv), uv);
        }
        for left in (0..columns).step_by(BAND as usize) {
            for (row, column) in (0..rows).flat_map(|row| (left..columns.min(left + BAND)).map(move |at| (row, at))) {
                let above = first + row * (columns + 1) + column;
                let below = above + columns + 1;
                self.indices.extend([above, below, above + 1, above + 1, below, below + 1]);
            }
        }
    }

    /// Adds a surface of revolution about +Y. `profile` gives, for v, a point and its normal as (radius, height).
    fn add_lathe(&mut self, sectors: u32, rows: u32, profile: impl Fn(f32) -> [Vec2; 2]) {
        self.add_grid(sectors, rows, |uv| {
            let out = outwards(uv.x);
            let [position, normal] = profile(uv.y).map(|flat| out * flat.x + Vec3::Y * flat.y);
            Vertex { position, normal, tangent: Vec3::Y.cross(out) }
        });
    }

    fn add_rectangle(&mut self, center: Vec3, size: Vec3, normal: Vec3, tangent: Vec3) {
        let down = tangent.cross(normal);
        self.add_grid(1, 1, |uv| {
            let position = center + (tangent * (uv.x - 0.5) + down * (uv.y - 0.5)) * size;
            Vertex { position, normal, tangent }
        });
    }
}

/// The level direction after a share of a turn from +Z towards +X. A whole turn gives the same bits, so seams close.
fn outwards(turn: f32) -> Vec3 {
    let (x, z) = (turn.fract() * TAU).sin_cos();
    Vec3::new(x, 0.0, z)
}

/// Shapes. Counts are clamped to what makes a solid, and to 4,096. All but the icosphere have UVs and tangents.
impl Mesh {
    /// A sphere of `sectors` × `stacks` × 2 triangles.
    pub fn sphere(radius: f32, sectors: u32, stacks: u32) -> Self {
        shape(|data| {
            data.add_lathe(sectors.clamp(3, MAX_STEPS), stacks.clamp(2, MAX_STEPS), |v| {
                let normal = Vec2::from((v * PI).sin_cos());
                [normal * radius, normal]
            });
        })
    }

    /// A sphere of even triangles: an icosahedron with `subdivisions` more points on each edge, up to 1,023.
    pub fn icosphere(radius: f32, subdivisions: u32) -> Self {
        let steps = subdivisions.min(MAX_STEPS / 4 - 1) + 1;
        let rectangle = [(1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0)].map(|(a, b)| (a, b * GOLDEN_RATIO));
        let corners = rectangle.map(|(a, b)| [Vec3::new(0.0, a, b), Vec3::new(a, b, 0.0), Vec3::new(b, 0.0, a)]);
        let corners = corners.as_flattened();
        // A face is three mutual neighbours, counter-clockwise. Edges are 2 long, and the next distance is 3.2.
        let near = |a: usize, b: usize| corners[a].distance(corners[b]) < 2.5;
        let triples = (0..12).flat_map(|a| (a + 1..12).flat_map(move |b| (a + 1..12).map(move |c| [a, b, c])));
        let faces = triples.filter(|&[a, b, c]| {
            b != c && near(a, b) && near(b, c) && near(c, a) && corners[a].cross(corners[b]).dot(corners[c]) > 0.0
        });
        shape(|data| {
            let mut known = HashMap::new();
            for face in faces {
                let mut add_corner = |(i, j): (u32, u32)| {
                    let shares = [(face[0], steps - i - j), (face[1], i), (face[2], j)];
                    let mut shares = shares.map(|(corner, share)| (if share == 0 { 0 } else { corner }, share));
                    shares.sort_unstable();
                    let index = *known.entry(shares).or_insert_with(|| {
                        let point: Vec3 = shares.iter().map(|&(corner, share)| corners[corner] * share as f32).sum();
                        data.normals.push(point.normalize());
                        data.positions.push(point.normalize() * radius);
                        data.positions.len() as u32 - 1
                    });
                    data.indices.push(index);
                };
                for (i, j) in (0..steps).flat_map(|i| (0..steps - i).map(move |j| (i, j))) {
                    [(i, j), (i + 1, j), (i, j + 1)].into_iter().for_each(&mut add_corner);
                    if i + j + 1 < steps {
                        [(i + 1, j), (i + 1, j + 1), (i, j + 1)].into_iter().for_each(&mut add_corner);
                    }
                }
            }
        })
    }

    /// A box with these sides. Each face has the whole texture.
    pub fn cuboid(size: Vec3) -> Self {
        shape(|data| {
            for normal in [Vec3::X, Vec3::NEG_X, Vec3::Y, Vec3::NEG_Y, Vec3::Z, Vec3::NEG_Z] {
                data.add_rectangle(normal * size / 2.0, size, normal, Vec3::Y.cross(normal).normalize_or(Vec3::X));
            }
        })
    }

    /// A box with equal sides.
    pub fn cube(side: f32) -> Self {
        Self::cuboid(Vec3::splat(side))
    }

    /// A floor that faces +Y, with these sides along X and Z.
    pub fn plane(size: Vec2) -> Self {
        shape(|data| data.add_rectangle(Vec3::ZERO, Vec3::new(size.x, 0.0, size.y), Vec3::Y, Vec3::X))
    }

    /// A ring whose tube, of `minor_radius`, runs at `major_radius` from the axis.
    pub fn torus(major_radius: f32, minor_radius: f32, major_steps: u32, minor_steps: u32) -> Self {
        shape(|data| {
            data.add_lathe(major_steps.clamp(3, MAX_STEPS), minor_steps.clamp(3, MAX_STEPS), |v| {
                let normal = Vec2::from((v.fract() * TAU).sin_cos());
                [Vec2::X * major_radius + normal * minor_radius, normal]
            });
        })
    }

    /// A cylinder with both caps.
    pub fn cylinder(radius: f32, height: f32, sectors: u32) -> Self {
        let sectors = sectors.clamp(3, MAX_STEPS);
        shape(|data| {
            data.add_lathe(sectors, 1, |v| [Vec2::new(radius, (0.5 - v) * height), Vec2::X]);
            for up in [1.0, -1.0] {
                let first = data.positions.len() as u32;
                for sector in 0..sectors {
                    let (out, normal) =
                        (outwards(sector as f32 / sectors as f32) * Vec3::new(1.0, 0.0, up), Vec3::Y * up);
                    let vertex = Vertex { position: out * radius + normal * height / 2.0, normal, tangent: Vec3::X };
                    data.add_vertex(&vertex, Vec2::new(out.x, out.z * up) / 2.0 + 0.5);
                }
                data.indices.extend((first + 1..first + sectors - 1).flat_map(|next| [first, next, next + 1]));
            }
        })
    }
}

/// A size that is not a finite number gives a mesh that draws nothing.
fn shape(build: impl FnOnce(&mut MeshData)) -> Mesh {
    let mut data = MeshData::default();
    build(&mut data);
    Mesh::new(data).unwrap_or_else(|_| Mesh::from_checked(MeshData::default()))
}
