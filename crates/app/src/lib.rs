//! An engine for headsets and desktops in which moving things do not judder.
//!
//! Learn two types first. An [`App`] holds a scene and your callbacks, and runs unchanged on a headset, in a window or
//! headless. Each callback gets the [`FrameTime`](core::FrameTime): the instant at which its frame will be shown. Tracks,
//! clips, fixed steps, scripts, hands and the head are all posed for that one instant.
//!
//! ```no_run
//! use steadyframe::prelude::*;
//!
//! fn main() -> steadyframe::Result {
//!     let mut app = App::new("Spin");
//!     let model = app.scene.spawn_model(&Model::load("helmet.glb")?.fitted(0.5), Transform::IDENTITY);
//!     app.on_update(move |app, time| {
//!         let turn = Quat::from_rotation_y(time.game_time.as_secs_f32());
//!         Ok(app.scene.set_transform(model, Transform::from_xyz(0.0, 0.0, -1.0).with_rotation(turn))?)
//!     });
//!     app.run()?;
//!     Ok(())
//! }
//! ```
//!
//! With a renderer of your own, take `steadyframe-core` and one host in place of this crate.

#[cfg(feature = "deformer")]
pub use steadyframe_deformer as deformer;
pub use steadyframe_engine::*;
pub use steadyframe_kit as kit;
#[cfg(feature = "splats")]
pub use steadyframe_splats as splats;

/// What most apps need.
pub mod prelude {
    #[cfg(feature = "deformer")]
    pub use steadyframe_deformer::Deformers;
    pub use steadyframe_engine::prelude::*;
    #[cfg(any(feature = "panels", feature = "text"))]
    pub use steadyframe_kit::Place;
    #[cfg(feature = "text")]
    pub use steadyframe_kit::{Align, Font, Text};
    #[cfg(feature = "audio")]
    pub use steadyframe_kit::{Audio, Sound};
    pub use steadyframe_kit::{Lines, Locomotion, Trail, Unwalkable};
    #[cfg(feature = "panels")]
    pub use steadyframe_kit::{Panel, Panels};
    #[cfg(feature = "splats")]
    pub use steadyframe_splats::{Splats, SplatsApp};
}
