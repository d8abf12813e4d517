//! [`App`] and its hosts. Apps name the `steadyframe` crate, which adds the extensions that are built on this one.

mod anchors;
mod app;
mod background;
mod callbacks;
mod drawn_hands;
mod error;
mod extension;
mod fixed;
mod frame;
mod grab;
mod hosts;
mod input;
mod jobs;
mod late;
mod layers;
mod options;
mod pass_buffer;
mod resources;
mod room;
mod running;
#[cfg(feature = "scripts")]
mod script;
#[cfg(feature = "reload")]
mod shaders;
mod space;
mod streaming;
#[cfg(feature = "terminal")]
mod terminal;
mod testing;
mod trace;

pub use anchors::HandAnchor;
pub use app::{App, HostInfo};
#[cfg(feature = "egui")]
pub use egui;
pub use error::{AnyError, Error, Result};
pub use extension::{Extension, Subscription};
pub use fixed::{FixedTime, Interpolated};
pub use grab::{Flight, Grab, GrabBounds, Grabbable, GripPose, Reach, Release, Scalable, Throwable};
#[cfg(feature = "window")]
pub use hosts::Overlay;
#[cfg(all(feature = "android", target_os = "android"))]
pub use hosts::android::enter_activity;
pub use hosts::{GpuHost, Timeline};
pub use input::{Action, ActionId, ActionState, Button, HandPoint, Input};
#[cfg(feature = "window")]
pub use input::{Mouse, Switches};
pub use late::LateInput;
pub use layers::QuadLayers;
pub use options::{HostChoice, Options, Simulator};
pub use pass_buffer::PassBuffer;
pub use resources::Resources;
pub use running::{Running, Turn};
#[cfg(feature = "scripts")]
pub use script::{Script, ScriptError};
#[cfg(feature = "ar")]
pub use steadyframe_ar as ar;
#[cfg(feature = "openxr")]
pub use steadyframe_openxr as openxr;
#[cfg(all(feature = "visionos", target_os = "visionos"))]
pub use steadyframe_visionos as visionos;
pub use streaming::{Streamed, Streaming, StreamingStatus};
pub use testing::{InputScript, PlayedPulse, TestOptions, TestRun};
#[cfg(feature = "window")]
pub use winit;
pub use {
    glam, steadyframe_core as core, steadyframe_gpu as gpu, steadyframe_render as render, steadyframe_scene as scene,
    wgpu,
};

/// Names the `fn() -> steadyframe::Result` that runs when the app starts on an Android headset. It belongs in the
/// library, and is nothing on other systems. `steadyframe apk` turns on the `android` feature that it needs.
#[macro_export]
macro_rules! android_main {
    ($run:expr) => {
        #[cfg(target_os = "android")]
        #[allow(unsafe_code)]
        // SAFETY: android-activity calls the function of this name, and nothing else defines it.
        #[unsafe(no_mangle)]
        fn android_main(activity: $crate::openxr::android_activity::AndroidApp) {
            $crate::enter_activity(activity, $run);
        }
    };
}

/// What most apps need.
pub mod prelude {
    pub use glam::{Quat, Vec2, Vec3};
    pub use steadyframe_core::{Event, FixedStep, FrameTime, JobStep, Lifecycle, Origin, Side, Span};
    pub use steadyframe_render::{Sky, Sun};
    pub use steadyframe_scene::{
        AlphaMode, Asset, AssetFile, CameraPath, Drawable, Easing, Entity, Environment, Key, Material, MaterialShader,
        Mesh, Model, Playback, Ray, Repeat, Scene, Shader, Shadows, Tint, Transform, TransformTrack, Waypoint, embed,
    };
    #[cfg(feature = "window")]
    pub use winit::{event::MouseButton, keyboard::KeyCode};

    pub use crate::{
        Action, App, Button, Extension, Flight, Grab, GrabBounds, Grabbable, GripPose, HandPoint, HostChoice,
        InputScript, Interpolated, Reach, Release, Scalable, Simulator, Streamed, Throwable,
    };
}
