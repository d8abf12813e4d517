//! The readers. A format is told by a file's first bytes, and by its extension where it has no signature.
//!
//! Each checks the counts that a file declares against the limit and the file's length before it takes memory for them.

mod gltf;
mod ply;
mod sog;
mod splat;
mod spz;

use std::f32::consts::SQRT_2;

use glam::{Affine3A, Mat3, Quat, Vec3, Vec3A};
use steadyframe_scene::{AssetFile, GltfSplats};

use crate::SplatData;
use crate::error::{ReadError, Result, SplatError};

const BOM: &[u8] = "\u{feff}".as_bytes();
/// Enough for every signature, and for white space before JSON.
const SIGNATURE_BYTES: u64 = 256;
/// Trainers work with +Y down and +Z ahead. Half a turn about Z gives glTF's axes.
const TRAINERS_AXES: Affine3A = Affine3A::from_cols(Vec3A::NEG_X, Vec3A::NEG_Y, Vec3A::Z, Vec3A::ZERO);

impl SplatData {
    /// Reads a file of any supported format. Only glTF can give more than one set.
    pub fn load(file: impl Into<AssetFile>) -> std::result::Result<Vec<Self>, SplatError> {
        let file = file.into();
        read(&file).map_err(|cause| SplatError { path: file.name().into(), cause })
    }
}

/// Whether a file is meant for [`Splats::load`](crate::Splats::load): by its extension, or as glTF that has splats.
pub fn is_splat_file(file: impl Into<AssetFile>) -> bool {
    let file = file.into();
    match extension(&file).as_str() {
        "ply" | "splat" | "spz" | "sog" => true,
        "json" => file.read_up_to(sog::MAX_META_BYTES).is_ok_and(|json| sog::is_meta(&json)),
        _ => GltfSplats::are_in(&file),
    }
}

fn extension(file: &AssetFile) -> String {
    file.name().extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

fn read(file: &AssetFile) -> Result<Vec<SplatData>> {
    let start = file.read_up_to(SIGNATURE_BYTES).map_err(ReadError::Unreadable)?;
    let text = without_bom(&start).trim_ascii_start();
    let data = match &start[..] {
        [] => Err(ReadError::Empty),
        _ if text.starts_with(b"version https://git-lfs") => Err(ReadError::LfsPointer),
        _ if text.starts_with(b"ply\n") || text.starts_with(b"ply\r") => ply::read(file),
        // Its first bytes are a coordinate, and so can look like a short signature.
        _ if extension(file) == "splat" => splat::read(file),
        [0x1f, 0x8b, ..] => spz::read_gzipped(file),
        [b'N', b'G', b'S', b'P', ..] => spz::read_streams(file),
        [b'P', b'K', ..] => sog::read_zipped(file),
        _ if start.starts_with(b"glTF") || GltfSplats::are_in(file) => return gltf::read(file),
        _ if text.starts_with(b"{") => sog::read_loose(file),
        _ => Err(ReadError::Foreign("it is not a splat file".into())),
    };
    Ok(vec![data?])
}

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// The colour for the coefficients of degree 0, whose basis function is 1 / (2 √π).
fn color_of_coefficients(coefficients: Vec3) -> Vec3 {
    0.5 + 0.282_094_8 * coefficients
}

fn sigmoid(logit: f32) -> f32 {
    1.0 / (1.0 + (-logit).exp())
}

fn unit(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}

fn quat_of_wxyz([w, x, y, z]: [f32; 4]) -> Quat {
    Quat::from_xyzw(x, y, z, w)
}

/// A unit quaternion from its three smallest components, each scaled to ±1, and the place of the largest.
fn smallest_three(smallest: [f32; 3], largest: usize) -> [f32; 4] {
    let smallest = Vec3::from(smallest) / SQRT_2;
    let mut all = smallest.extend((1.0 - smallest.length_squared()).max(0.0).sqrt()).to_array();
    all[largest..].rotate_right(1);
    all
}

fn placement_of_axes(axes: [Vec3; 3]) -> Affine3A {
    Affine3A::from_mat3(Mat3::from_cols(axes[0], axes[1], axes[2]))
}
