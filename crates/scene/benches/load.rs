//! How a mesh's load time grows: a GLB's bytes to a model, with tangents to generate. A linear load has one throughput.
#![allow(clippy::unwrap_used, reason = "a benchmark that cannot set up should stop")]

#[allow(dead_code, reason = "the tests use the rest")]
#[path = "../tests/scene/support.rs"]
mod support;
#[path = "../tests/scene/surfaces.rs"]
mod surfaces;

use divan::Bencher;
use steadyframe_scene::{MeshData, Model};

const TRIANGLES: [usize; 4] = [1_000, 10_000, 100_000, 1_000_000];

fn main() {
    divan::main();
}

fn load(bencher: Bencher<'_, '_>, mesh: &MeshData) {
    let bytes = surfaces::file(mesh).glb();
    bencher.counter(mesh.indices.len() / 3).bench_local(|| Model::from_bytes("mesh.glb", &bytes).unwrap());
}

fn peer(bencher: Bencher<'_, '_>, mesh: &MeshData) {
    bencher.counter(mesh.indices.len() / 3).bench_local(|| surfaces::reference_tangents(mesh));
}

/// For each kind of mesh, our whole load, and the tangents alone by `bevy_mikktspace` at the sizes that it finishes.
macro_rules! kinds {
    ($($kind:ident: $peer_sizes:literal,)*) => {$(
        mod $kind {
            #[divan::bench(args = super::TRIANGLES, sample_count = 5, sample_size = 1)]
            fn load(bencher: divan::Bencher<'_, '_>, triangles: usize) {
                super::load(bencher, &crate::surfaces::$kind(triangles));
            }

            #[divan::bench(args = &super::TRIANGLES[..$peer_sizes], sample_count = 3, sample_size = 1)]
            fn peer(bencher: divan::Bencher<'_, '_>, triangles: usize) {
                super::peer(bencher, &crate::surfaces::$kind(triangles));
            }
        }
    )*};
}

kinds! {
    grid: 4,
    degenerate: 3,
    fan: 2,
    stack: 2,
}
