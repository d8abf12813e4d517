//! The whole engine over the real GPU, on a display whose clock is virtual.

mod errors;
mod files;
mod hands;
mod jobs;
mod pixels;
mod recovery;
mod rig;
#[cfg(feature = "scripts")]
mod scripts;
mod streaming;
#[cfg(feature = "text")]
mod text;
mod timeline;
