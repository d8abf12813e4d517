//! Materials of the user's own: WGSL that changes a surface or moves its vertices, and the values that it is given.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use glam::{Vec2, Vec3, Vec4};

use crate::{Asset, AssetFile, TextureMap};

/// Some 25,000 lines. A larger file is not a material's shader, and would hold up every other compile.
const MAX_BYTES: u64 = 1 << 20;

/// WGSL with a function `surface`, a function `vertex`, or both. The renderer checks it, and logs what is wrong.
///
/// ```wgsl
/// fn surface(in: Fragment, glow: vec3f) -> Surface {
///     var out = in.surface;
///     out.emissive = glow * fract(in.time);
///     return out;
/// }
/// ```
///
/// Each parameter after the first takes the value or the texture of its name in a [`MaterialShader`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shader {
    name: Arc<str>,
    wgsl: Arc<str>,
}

/// A shader's file that cannot be read.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the shader {}: {cause}", path.display())]
pub struct ShaderFileError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong with it.
    pub cause: io::Error,
}

impl Shader {
    /// `name` stands for the file in messages.
    pub fn new(name: &str, wgsl: &str) -> Self {
        Self { name: name.into(), wgsl: wgsl.trim_start_matches('\u{feff}').into() }
    }

    /// Reads a UTF-8 file of at most 1 MiB.
    pub fn load(file: impl Into<AssetFile>) -> Result<Self, ShaderFileError> {
        let file = file.into();
        let text = file.read_up_to(MAX_BYTES + 1).and_then(|bytes| match bytes.len() as u64 {
            0..=MAX_BYTES => {
                String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8. Save it as UTF-8"))
            }
            _ => Err(io::Error::other(format!("it has more than the limit of {MAX_BYTES} bytes"))),
        });
        let text = text.map_err(|cause| ShaderFileError { path: file.name().into(), cause })?;
        Ok(Self::new(&file.name().display().to_string(), &text))
    }

    /// What messages call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its text.
    pub fn wgsl(&self) -> &str {
        &self.wgsl
    }
}

/// What a shader's parameter is given. A parameter with fewer components takes the first ones.
#[derive(Clone, Debug, PartialEq)]
pub enum ShaderValue {
    /// For `f32`, `i32`, `u32`, `bool`, and vectors of them.
    Numbers(Vec4),
    /// For a `texture_2d<f32>`, and for the `sampler` parameter after it. The map's UV set and transform are not used.
    Texture(TextureMap),
}

macro_rules! numbers_from {
    ($($kind:ty => $convert:expr,)*) => {$(
        impl From<$kind> for ShaderValue {
            fn from(value: $kind) -> Self {
                Self::Numbers($convert(value))
            }
        }
    )*};
}

// A single number fills all components, so that it suits a colour too. A colour without alpha is opaque.
numbers_from! {
    f32 => Vec4::splat,
    bool => |value| Vec4::splat(f32::from(value)),
    Vec2 => |value: Vec2| value.extend(0.0).extend(1.0),
    Vec3 => |value: Vec3| value.extend(1.0),
    Vec4 => Vec4::from,
}

impl From<TextureMap> for ShaderValue {
    fn from(map: TextureMap) -> Self {
        Self::Texture(map)
    }
}

impl From<Asset<crate::Texture>> for ShaderValue {
    fn from(texture: Asset<crate::Texture>) -> Self {
        Self::Texture(TextureMap::new(texture))
    }
}

/// A [`Shader`] with the values of its parameters. A number that is not given is 0, and a texture is white.
#[derive(Clone, Debug, PartialEq)]
pub struct MaterialShader {
    /// The code.
    pub shader: Asset<Shader>,
    /// The farthest that the vertex function moves a vertex, in metres. Without it, a mesh that has been moved into view
    /// from outside is culled.
    pub margin: f32,
    values: BTreeMap<Arc<str>, ShaderValue>,
}

impl MaterialShader {
    /// The shader with no values yet.
    pub fn new(shader: impl Into<Asset<Shader>>) -> Self {
        Self { shader: shader.into(), margin: 0.0, values: BTreeMap::new() }
    }

    /// The same with a value for the parameter of this name.
    #[must_use]
    pub fn with(mut self, name: &str, value: impl Into<ShaderValue>) -> Self {
        self.set(name, value);
        self
    }

    /// The same with another [`margin`](Self::margin).
    #[must_use]
    pub fn with_margin(self, margin: f32) -> Self {
        Self { margin, ..self }
    }

    /// Gives the parameter of this name a value.
    pub fn set(&mut self, name: &str, value: impl Into<ShaderValue>) {
        match self.values.get_mut(name) {
            Some(old) => *old = value.into(),
            None => _ = self.values.insert(name.into(), value.into()),
        }
    }

    /// The value that a parameter has been given.
    pub fn get(&self, name: &str) -> Option<&ShaderValue> {
        self.values.get(name)
    }

    /// All its values, by name.
    pub fn values(&self) -> impl Iterator<Item = (&str, &ShaderValue)> {
        self.values.iter().map(|(name, value)| (&**name, value))
    }
}
