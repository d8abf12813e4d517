//! Splat files and their pictures, through the public interface.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod budget;
mod files;
mod pictures;
mod reference;
mod rig;
mod shared_data;
mod writers;
