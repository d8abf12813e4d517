//! A baked deformer: pose-space corrections that keep the volume of a skinned model's elbows and shoulders.
//!
//! A bake runs [`DeltaMush`] on the GPU over sampled rotations of each joint, and fits a polynomial from the rotation to
//! the difference from plain skinning. The principal components of that fit become morph targets, so the result costs what
//! those do.
//!
//! ```no_run
//! use steadyframe_deformer::{BakeSettings, Deformers};
//! use steadyframe_engine::prelude::*;
//!
//! # fn main() -> steadyframe_engine::Result {
//! let mut app = App::new("Fox");
//! let model = Model::load("fox.glb")?;
//! let fox = app.scene.spawn_model(&model, Transform::IDENTITY);
//! app.on_done(app.bake_deformer(&model, BakeSettings::default()), move |app, deformer| {
//!     let deformer = deformer?;
//!     deformer.save("fox.deformer")?;
//!     Ok(app.add_deformer(fox, &deformer)?)
//! });
//! # Ok(())
//! # }
//! ```

mod bake;
mod correction;
mod deformer;
mod delta_mush;
mod driver;
mod error;
mod fit;
mod gpu_link;
mod refit;
mod skeleton;
mod surface;

pub use bake::BakeSettings;
pub use deformer::Deformer;
pub use delta_mush::DeltaMush;
pub use driver::Deformers;
pub use error::DeformerError;
