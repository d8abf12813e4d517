//! The scene's tests, in one binary.
#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

mod appearance;
mod changes;
mod clips;
mod codecs;
mod compressed;
mod detail;
mod entities;
mod environments;
mod extensions;
mod files;
mod fitting;
mod geometry;
#[cfg(feature = "ktx2")]
mod ktx2_file;
mod leniency;
mod materials;
mod mutation;
mod picking;
mod refusals;
mod shapes;
mod shared_data;
mod support;
mod surfaces;
mod tangents;
mod tracks;
