//! The light that arrives from all around.

mod built_in;
#[cfg(feature = "exr")]
mod open_exr;
mod radiance;

use std::f32::consts::{PI, TAU};
use std::path::{Path, PathBuf};

use glam::{Vec2, Vec3};

use crate::{Asset, AssetFile, picture};

/// A thousand times the noon sun in cd/m², so no real picture is clipped. Sums of far more would overflow.
const MAX_RADIANCE: f32 = 1e12;
/// The largest finite half float. An infinity in a file is a value that overflowed one.
const MAX_HALF: f32 = 65_504.0;

const EXR_MAGIC: &[u8] = b"\x76\x2f\x31\x01";

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Linear radiance in an equirectangular picture: +Y is the top row, and −Z the middle with +X to its right.
#[derive(Clone, Debug)]
pub struct Environment {
    width: u32,
    height: u32,
    pixels: Vec<Vec3>,
    sky: Option<Box<Self>>,
}

/// A scene's environment and how it is applied.
#[derive(Clone, Debug, PartialEq)]
pub struct EnvironmentLight {
    /// The picture.
    pub map: Asset<Environment>,
    /// Multiplies its radiance.
    pub intensity: f32,
    /// Radians that it is turned about +Y.
    pub rotation: f32,
}

/// Why a file is not an environment.
#[derive(Debug, thiserror::Error)]
#[error("cannot load the environment {}: {cause}. Give an equirectangular Radiance (.hdr) or OpenEXR picture", path.display())]
pub struct EnvironmentError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: Box<dyn std::error::Error + Send + Sync>,
}

impl Environment {
    /// Reads a Radiance `.hdr` or an OpenEXR file, whatever its name.
    pub fn load(file: impl Into<AssetFile>) -> Result<Self, EnvironmentError> {
        let file = file.into();
        let bytes = file.read().map_err(|cause| EnvironmentError { path: file.name().into(), cause: cause.into() })?;
        Self::from_bytes(file.name(), &bytes)
    }

    /// Reads the bytes of such a file. `name` is for messages.
    pub fn from_bytes(name: impl AsRef<Path>, bytes: &[u8]) -> Result<Self, EnvironmentError> {
        // The decoders are other crates', and some overflow on damaged data.
        let outcome = std::panic::catch_unwind(|| Self::decode(bytes));
        let outcome = outcome.unwrap_or_else(|_| Err("its compressed data is damaged".into()));
        outcome.map_err(|cause| EnvironmentError { path: name.as_ref().into(), cause })
    }

    fn decode(bytes: &[u8]) -> Result<Self, Cause> {
        if bytes.starts_with(EXR_MAGIC) {
            #[cfg(feature = "exr")]
            return open_exr::read(bytes);
            #[cfg(not(feature = "exr"))]
            return Err("it is an OpenEXR picture, and steadyframe-scene was built without the feature `exr`".into());
        }
        if radiance::is_radiance(bytes) {
            return radiance::read(bytes);
        }
        Err(format!("it is {}", picture::describe(bytes)).into())
    }

    fn from_pixels(width: u32, height: u32, pixels: impl Iterator<Item = Vec3>) -> Self {
        let mend = |value: f32| match value {
            f32::INFINITY => MAX_HALF,
            0.0.. => value.min(MAX_RADIANCE),
            _ => 0.0,
        };
        Self { width, height, pixels: pixels.map(|pixel| pixel.map(mend)).collect(), sky: None }
    }

    /// An environment from the radiance in each direction, `width` by half that.
    pub fn from_fn(width: u32, radiance: impl Fn(Vec3) -> Vec3) -> Self {
        let width = width.clamp(2, crate::limits::MAX_TEXTURE_SIDE);
        let height = width / 2;
        let size = Vec2::new(width as f32, height as f32);
        let centers = (0..height).flat_map(|y| (0..width).map(move |x| (Vec2::new(x as f32, y as f32) + 0.5) / size));
        Self::from_pixels(width, height, centers.map(|uv| radiance(Self::direction(uv))))
    }

    /// The same radiance from everywhere: a furnace.
    pub fn uniform(radiance: Vec3) -> Self {
        Self::from_fn(2, |_| radiance)
    }

    /// The same light, with another picture to show as the sky: a sharper one, or one without the lamps.
    #[must_use]
    pub fn with_sky(self, sky: Self) -> Self {
        Self { sky: Some(Box::new(sky)), ..self }
    }

    /// The picture that is shown as the sky: this one, unless it was made [`with_sky`](Self::with_sky).
    pub fn sky(&self) -> &Self {
        self.sky.as_deref().unwrap_or(self)
    }

    /// The unit direction at a point of the picture, with (0, 0) at its top left and (1, 1) at its bottom right.
    pub fn direction(uv: Vec2) -> Vec3 {
        let (right, forward) = ((uv.x - 0.5) * TAU).sin_cos();
        let (level, up) = (uv.y * PI).sin_cos();
        Vec3::new(right * level, up, -forward * level)
    }

    /// In pixels.
    pub fn width(&self) -> u32 {
        self.width
    }

    /// In pixels.
    pub fn height(&self) -> u32 {
        self.height
    }

    /// Rows from the top. Every value is from 0 to 10¹², so a sun can be too bright for a half float.
    pub fn pixels(&self) -> &[Vec3] {
        &self.pixels
    }
}

impl EnvironmentLight {
    /// The environment as it is.
    pub fn new(map: impl Into<Asset<Environment>>) -> Self {
        Self { map: map.into(), intensity: 1.0, rotation: 0.0 }
    }
}
