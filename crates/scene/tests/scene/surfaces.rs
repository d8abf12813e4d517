//! Generated meshes that need tangents, and Mikkelsen's algorithm to compare ours with. The benchmarks use these too.

use std::f64::consts::TAU;

use serde_json::json;
use steadyframe_scene::MeshData;
use steadyframe_scene::glam::{DVec2, Vec2, Vec3, Vec4};

use crate::support::{F32, Gltf, U32, png};

/// A rippled sheet whose UVs are sheared, and mirrored about its middle.
pub fn grid(triangles: usize) -> MeshData {
    let side = (triangles as f64 / 2.0).sqrt().ceil() as u32;
    let mut mesh = MeshData::default();
    for (row, column) in (0..=side).flat_map(|row| (0..=side).map(move |column| (row, column))) {
        let Vec2 { x, y } = Vec2::new(column as f32, row as f32) / side as f32;
        mesh.positions.push(Vec3::new(x, y, (6.0 * x + 2.0 * y).sin() / 10.0));
        let slope = (6.0 * x + 2.0 * y).cos();
        mesh.normals.push(Vec3::new(-0.6 * slope, -0.2 * slope, 1.0).normalize());
        mesh.uvs[0].push(Vec2::new((x - 0.5).abs(), 1.0 - y + x * x / 3.0));
        if row < side && column < side {
            let [low, high] = [row, row + 1].map(|row| row * (side + 1) + column);
            mesh.indices.extend([low, low + 1, high + 1, low, high + 1, high]);
        }
    }
    mesh
}

/// The grid, with every tenth triangle collapsed to a line.
pub fn degenerate(triangles: usize) -> MeshData {
    let mut mesh = grid(triangles);
    mesh.indices.chunks_mut(3).step_by(10).for_each(|corners| corners[1] = corners[0]);
    mesh
}

/// A disc whose triangles all meet at its centre.
pub fn fan(triangles: usize) -> MeshData {
    let rim = (0..triangles).map(|step| DVec2::from_angle(step as f64 / triangles as f64 * TAU).as_vec2());
    let points: Vec<_> = std::iter::once(Vec2::ZERO).chain(rim).collect();
    let count = triangles as u32;
    MeshData {
        indices: (0..count).flat_map(|step| [0, 1 + step, 1 + (step + 1) % count]).collect(),
        positions: points.iter().map(|point| point.extend(0.0)).collect(),
        normals: vec![Vec3::Z; points.len()],
        uvs: [points.iter().map(|point| Vec2::new(point.x, -point.y)).collect(), Vec::new()],
        ..MeshData::default()
    }
}

/// One triangle over and over, so that all share each edge.
pub fn stack(triangles: usize) -> MeshData {
    MeshData { indices: [0, 1, 2].repeat(triangles), ..fan(4) }
}

/// The mesh with a normal map and no tangents.
pub fn file(mesh: &MeshData) -> Gltf {
    let mut gltf = Gltf::textured(&png(1, &[[128, 128, 255, 255]]), json!({"normalTexture": {"index": 0}}));
    gltf.attribute("POSITION", "VEC3", F32, &mesh.positions);
    gltf.attribute("NORMAL", "VEC3", F32, &mesh.normals);
    gltf.attribute("TEXCOORD_0", "VEC2", F32, &mesh.uvs[0]);
    gltf.primitive()["indices"] = gltf.accessor("SCALAR", U32, &mesh.indices).into();
    gltf
}

/// The tangent of each corner, by a port of the reference code.
pub fn reference_tangents(mesh: &MeshData) -> Vec<Vec4> {
    let mut corners = Corners { mesh, tangents: vec![Vec4::ZERO; mesh.indices.len()] };
    bevy_mikktspace::generate_tangents(&mut corners).unwrap();
    corners.tangents
}

struct Corners<'a> {
    mesh: &'a MeshData,
    tangents: Vec<Vec4>,
}

impl Corners<'_> {
    fn vertex(&self, face: usize, corner: usize) -> usize {
        self.mesh.indices[face * 3 + corner] as usize
    }
}

impl bevy_mikktspace::Geometry for Corners<'_> {
    fn num_faces(&self) -> usize {
        self.mesh.indices.len() / 3
    }

    fn num_vertices_of_face(&self, _: usize) -> usize {
        3
    }

    fn position(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.positions[self.vertex(face, corner)].into()
    }

    fn normal(&self, face: usize, corner: usize) -> [f32; 3] {
        self.mesh.normals[self.vertex(face, corner)].into()
    }

    /// MikkTSpace has v upwards; glTF has it downwards.
    fn tex_coord(&self, face: usize, corner: usize) -> [f32; 2] {
        let uv = self.mesh.uvs[0][self.vertex(face, corner)];
        [uv.x, -uv.y]
    }

    fn set_tangent(&mut self, space: Option<bevy_mikktspace::TangentSpace>, face: usize, corner: usize) {
        self.tangents[face * 3 + corner] = space.map_or(Vec4::ZERO, |space| space.tangent_encoded().into());
    }
}
