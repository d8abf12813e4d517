//! The whole engine over the real GPU, on a display whose clock is virtual.
#![allow(clippy::unwrap_used, reason = "a helper's panic fails its test")]

#[cfg(feature = "deformer")]
mod deformer;
mod errors;
mod files;
mod hands;
mod input;
mod jobs;
mod lines;
mod locomotion;
#[cfg(all(feature = "openxr", feature = "panels", feature = "terminal"))]
#[path = "../../../../testbed/monado.rs"]
mod monado;
#[cfg(all(feature = "openxr", feature = "panels", feature = "terminal"))]
mod on_monado;
#[cfg(feature = "panels")]
mod panels;
mod pixels;
mod recovery;
mod rig;
mod room;
#[cfg(feature = "scripts")]
mod scripts;
#[cfg(feature = "reload")]
mod shaders;
#[cfg(feature = "audio")]
mod sound;
#[cfg(feature = "splats")]
mod splats;
mod streaming;
mod test_host;
#[cfg(feature = "text")]
mod text;
mod timeline;
