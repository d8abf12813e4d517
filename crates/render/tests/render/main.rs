//! The renderer, judged by its pictures on whichever GPU the machine has.
//!
//! `STEADYFRAME_TEST_RIG` lists how the pictures are drawn: `tiled` arranges the passes for a tiled GPU, and `direct`
//! uses direct draws.
#![allow(clippy::unwrap_used)]

mod added;
mod anti_aliasing;
mod appearance;
mod changes;
mod compositor;
mod compressed;
mod deform;
mod detail;
mod effects;
mod finishes;
mod glass;
mod gltf_extensions;
mod ground;
mod latch;
mod lights;
mod loading;
mod other_apis;
mod passes;
mod rig;
mod shading;
mod shared_data;
mod sky;
mod stalls;
mod stereo;
mod sunlight;
mod tiled;
mod user_shaders;
