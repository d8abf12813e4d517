//! Gaussian splats: their files, their sort and their pass.
//!
//! [`Splats`] is a cloud, and a component. [`SplatsApp`] loads and spawns one in an app; [`SplatPass`] draws clouds on a
//! renderer that you drive yourself. [`SplatData`] is the unquantised form, for reading files and for splats of your own.

#[cfg(feature = "render")]
mod app;
mod cloud;
mod data;
#[cfg(feature = "render")]
mod draw;
mod error;
mod formats;
#[cfg_attr(not(feature = "render"), expect(dead_code, reason = "only drawing reads all of it"))]
mod pack;

#[cfg(feature = "render")]
pub use app::{SplatSettings, SplatsApp};
pub use cloud::Splats;
pub use data::{MAX_DEGREE, MAX_SPLATS, Splat, SplatData};
#[cfg(feature = "render")]
pub use draw::{SplatPass, SplatStats};
pub use error::{ReadError, SplatError};
pub use formats::is_splat_file;
pub use half::f16;
