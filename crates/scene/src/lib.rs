//! Entities, transforms, tracks and glTF import for Steadyframe. No GPU.
//!
//! Learn two types first. A [`Scene`] holds entities and flattens them for a renderer. An [`Asset`] is a mesh,
//! material, texture or environment, shared by any number of entities and threads.
//!
//! A [`Model`] is loaded from glTF on any thread and spawned into a scene. [`Scene::animate`] poses every
//! [`TransformTrack`], [`CameraPath`] and [`Clip`] for the instant at which a frame is shown.

mod appearance;
mod asset;
mod bounds;
mod camera;
mod changes;
mod dartboard;
mod deform;
mod detail;
mod environment;
mod file;
mod flat;
mod import;
mod light;
pub mod limits;
mod material;
mod mesh;
mod model;
mod motion;
mod pick;
mod picture;
mod placing;
mod ranges;
mod rest_pose;
mod scene;
mod shader;
mod shadows;
mod shapes;
mod tangents;
mod texture;
mod transform;
mod variants;
mod writes;

pub use appearance::{Appearance, Tint};
pub use asset::{Asset, AssetId, WeakAsset};
pub use bounds::Aabb;
pub use camera::Camera;
pub use changes::{ChangeCursor, ChangeList, Changes};
pub use deform::{MorphWeights, Skin};
pub use detail::{DetailLevel, MAX_COARSER_LEVELS};
pub use environment::{Environment, EnvironmentError, EnvironmentLight};
pub use file::{AssetFile, Package};
pub use flat::Instance;
pub use import::{GltfSplats, ImportError, ModelError, Progress};
pub use light::{Light, LightKind, PlacedLight};
pub use material::{
    AlphaMode, Anisotropy, Clearcoat, DiffuseTransmission, Filter, Height, Iridescence, Material, Sampler, Sheen,
    Specular, TextureMap, Transmission, Volume, Wrap,
};
pub use mesh::{Mesh, MeshData, MeshError, MorphTarget, Topology};
pub use model::Model;
pub use motion::{CameraPath, Clip, Easing, Key, Playback, Repeat, Tour, TourPhase, TransformTrack, Waypoint};
pub use pick::{Hit, Ray};
#[doc(hidden)]
pub use ranges::RangeAllocator;
pub use scene::{Drawable, Part, Scene, SceneError};
pub use shader::{MaterialShader, Shader, ShaderFileError, ShaderValue};
pub use shadows::Shadows;
pub use texture::{ColorSpace, MipLevel, PixelFormat, Texture, TextureError, TextureFileError};
pub use transform::Transform;
pub use variants::UnknownVariant;
pub use writes::{PixelRect, WriteError, Writes, Written, WrittenPixels};
pub use {glam, hecs, hecs::Entity};

fn smoothstep(x: f32) -> f32 {
    x * x * (3.0 - 2.0 * x)
}
