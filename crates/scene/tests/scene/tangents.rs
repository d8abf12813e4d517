//! Generated tangents.

use steadyframe_scene::glam::{Vec3, Vec4};
use steadyframe_scene::{Mesh, MeshData};

use crate::surfaces::{degenerate, fan, file, grid, reference_tangents, stack};

fn corner_tangents(mesh: &MeshData) -> Vec<Vec4> {
    let made = file(mesh).instance().mesh;
    made.indices.iter().map(|&index| made.tangents[index as usize]).collect()
}

/// The same triangles, with a vertex for each corner.
fn unshared(mesh: &MeshData) -> MeshData {
    let corners = || mesh.indices.iter().map(|&index| index as usize);
    MeshData {
        indices: (0..mesh.indices.len() as u32).collect(),
        positions: corners().map(|vertex| mesh.positions[vertex]).collect(),
        normals: corners().map(|vertex| mesh.normals[vertex]).collect(),
        uvs: [corners().map(|vertex| mesh.uvs[0][vertex]).collect(), Vec::new()],
        ..MeshData::default()
    }
}

#[test]
fn tangents_are_those_of_mikktspace() {
    let shapes =
        [Mesh::torus(2.0, 0.5, 12, 9), Mesh::cylinder(1.0, 1.0, 7), Mesh::cube(1.0)].map(|mesh| MeshData::clone(&mesh));
    for (index, mesh) in [grid(512), degenerate(512), unshared(&grid(512)), fan(50)].iter().chain(&shapes).enumerate() {
        for (corner, (ours, theirs)) in corner_tangents(mesh).into_iter().zip(reference_tangents(mesh)).enumerate() {
            // The reference gives nothing for a vertex that only degenerate triangles use.
            assert!(
                ours.abs_diff_eq(theirs, 1e-3) || theirs == Vec4::ZERO,
                "mesh {index}, corner {corner}: {ours} {theirs}"
            );
        }
    }
}

/// Recursion would overflow this stack, and quadratic time would take hours.
#[test]
fn a_large_fan_loads_on_a_small_stack() {
    let load = || [fan(100_000), stack(100_000)].map(|mesh| corner_tangents(&mesh));
    let tangents = std::thread::Builder::new().stack_size(256 << 10).spawn(load).unwrap().join().unwrap();
    assert!(tangents.iter().flatten().all(|tangent| tangent.abs_diff_eq(Vec3::X.extend(1.0), 1e-2)));
}

#[test]
fn uvs_without_area_still_give_unit_tangents_square_to_the_normal() {
    let mut mesh = fan(9);
    mesh.uvs[0].fill(Default::default());
    assert!(corner_tangents(&mesh).iter().all(|tangent| tangent.truncate().is_normalized() && tangent.z == 0.0));
}
