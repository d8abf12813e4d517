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

mod app;
mod background;
mod callbacks;
mod error;
mod extension;
mod fixed;
mod frame;
mod grab;
mod hosts;
mod input;
mod jobs;
mod late;
mod options;
mod running;
#[cfg(feature = "scripts")]
mod script;
mod space;
mod streaming;
#[cfg(feature = "terminal")]
mod terminal;

pub use app::{App, HostInfo};
#[cfg(feature = "egui")]
pub use egui;
pub use error::{AnyError, Error, Result};
pub use extension::{Extension, Subscription};
pub use fixed::{FixedTime, Interpolated};
pub use grab::Grabbable;
#[cfg(feature = "window")]
pub use hosts::Overlay;
pub use hosts::{GpuHost, Timeline};
pub use input::Input;
#[cfg(feature = "window")]
pub use input::{Mouse, Switches};
pub use late::LateInput;
pub use options::{HostChoice, Options};
pub use running::{Running, Turn};
#[cfg(feature = "scripts")]
pub use script::{Script, ScriptError};
#[cfg(feature = "openxr")]
pub use steadyframe_openxr as openxr;
#[cfg(all(feature = "visionos", target_os = "visionos"))]
pub use steadyframe_visionos as visionos;
pub use streaming::{Streamed, Streaming, StreamingStatus};
#[cfg(feature = "window")]
pub use winit;
pub use {
    glam, steadyframe_core as core, steadyframe_gpu as gpu, steadyframe_render as render, steadyframe_scene as scene,
    wgpu,
};

/// What most apps need.
pub mod prelude {
    pub use glam::{Quat, Vec2, Vec3};
    pub use steadyframe_core::{Event, FixedStep, FrameTime, JobStep, Lifecycle, Side, Span};
    pub use steadyframe_scene::{
        Asset, CameraPath, Drawable, Easing, Entity, Key, Material, Mesh, Model, Playback, Ray, Repeat, Scene,
        Transform, TransformTrack, Waypoint,
    };
    #[cfg(feature = "window")]
    pub use winit::{event::MouseButton, keyboard::KeyCode};

    pub use crate::{App, Extension, Grabbable, HostChoice, Interpolated, Streamed};
}
