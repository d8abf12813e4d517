//! The sizes past which a file is refused. Each is checked before the memory that it guards is allocated.

/// Sides are divided by this, and bytes by its square. A fuzzer then runs out only through an allocation that no limit counts.
#[allow(unexpected_cfgs, reason = "fuzzers set it, as cargo-fuzz does")]
const FUZZING_DIVISOR: u32 = if cfg!(fuzzing) { 16 } else { 1 };

/// The longest side of a texture or an environment, in pixels: the most that desktop GPUs take. Higher admits pictures
/// that no GPU draws whole; lower refuses scans and 16K environments.
pub const MAX_TEXTURE_SIDE: u32 = 16_384 / FUZZING_DIVISOR;

/// The bytes of one file or buffer. GLB's 32-bit lengths end at 4 GiB, and exporters fail from 2 GiB. Higher lets a wrong
/// file fill the memory; lower refuses large scans.
pub const MAX_FILE_BYTES: u64 = (2 << 30) / FUZZING_DIVISOR.pow(2) as u64;

/// The bytes of everything that one model decodes to: buffers, vertices, keys and textures with their mips. It is the
/// memory of a mid-range desktop GPU. Higher lets a small compressed file fill the memory; lower refuses large scenes.
pub const MAX_MODEL_BYTES: u64 = (8 << 30) / FUZZING_DIVISOR.pow(2) as u64;

/// The elements of one accessor, so the vertices or indices of one primitive: 44 million triangles, ten times what a
/// headset draws in a frame. Higher only delays the refusal of a damaged count.
pub const MAX_ELEMENTS: usize = 1 << 27;

/// The nodes of one model with their instances, and the primitives that they draw: ten times the 100,000 objects that
/// the renderer is built for. Higher admits scenes that cannot hold a frame rate; lower refuses CAD assemblies.
pub const MAX_NODES: usize = 1_000_000;

/// The levels of one model's hierarchy. Rigged ropes and chains reach a few hundred. Past this, rounding in the
/// product of 32-bit transforms starts to show.
pub const MAX_DEPTH: usize = 4_096;
