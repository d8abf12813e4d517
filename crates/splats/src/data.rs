//! Splats as plain numbers: what the readers give, and what [`Splats`](crate::Splats) is made from.

use glam::{Affine3A, Quat, Vec3};
use half::f16;

use crate::error::{ReadError, Result, within_limit};

/// The most splats in one file. Large scans have about 10 million; this many take up to 5 GB while they load.
#[allow(unexpected_cfgs, reason = "fuzzers set it, as cargo-fuzz does")]
pub const MAX_SPLATS: u64 = if cfg!(fuzzing) { 1 << 18 } else { 1 << 25 };

/// The highest degree of spherical harmonics that is drawn. Trainers stop there by default.
pub const MAX_DEGREE: usize = 3;

/// One 3D Gaussian.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Splat {
    /// Its centre.
    pub position: Vec3,
    /// The standard deviation along each of its own axes.
    pub scale: Vec3,
    /// The turn of those axes. It need not be normalised.
    pub rotation: Quat,
    /// Its colour before the harmonics are added: sRGB-encoded, unless its [`SplatData::is_linear`].
    pub color: Vec3,
    /// From 0 to 1, at its centre.
    pub opacity: f32,
}

impl Splat {
    /// A round one.
    pub fn round(position: Vec3, deviation: f32, color: Vec3, opacity: f32) -> Self {
        Self { position, scale: Vec3::splat(deviation), rotation: Quat::IDENTITY, color, opacity }
    }
}

/// A set of splats, unquantised.
#[derive(Clone, PartialEq)]
pub struct SplatData {
    /// In any order.
    pub splats: Vec<Splat>,
    /// The degree of the harmonics, up to [`MAX_DEGREE`].
    pub degree: usize,
    /// For each splat in turn, the red, green and blue of its 3, 8 or 15 coefficients above degree 0.
    pub harmonics: Vec<[f16; 3]>,
    /// The splats are drawn once with each. A reader gives the one that turns its format upright, or glTF's nodes.
    pub placements: Vec<Affine3A>,
    /// Whether it was trained on linear light. Nearly all scenes are trained on sRGB-encoded pictures.
    pub is_linear: bool,
    /// Whether it was trained with Mip-Splatting's filter, under which a splat smaller than a pixel gets fainter.
    pub is_antialiased: bool,
}

impl From<Vec<Splat>> for SplatData {
    /// With no harmonics, and drawn where they are.
    fn from(splats: Vec<Splat>) -> Self {
        let placements = vec![Affine3A::IDENTITY];
        Self { splats, degree: 0, harmonics: Vec::new(), placements, is_linear: false, is_antialiased: false }
    }
}

impl SplatData {
    /// The coefficients of the splat at `index`. They are empty if `harmonics` is too short.
    pub fn harmonics_of(&self, index: usize) -> &[[f16; 3]] {
        let count = coefficients(self.degree);
        self.harmonics.get(index * count..(index + 1) * count).unwrap_or_default()
    }

    /// Room for a file's splats. Call it once the file is known to hold them.
    pub(crate) fn with_room(count: u64, degree: usize, placement: Affine3A) -> Result<Self> {
        check_count(count)?;
        let mut data = Self { degree: degree.min(MAX_DEGREE), placements: vec![placement], ..Vec::new().into() };
        (data.splats.try_reserve_exact(count as usize))
            .and_then(|()| data.harmonics.try_reserve_exact(count as usize * coefficients(data.degree)))
            .map_err(|_| ReadError::OutOfMemory)?;
        Ok(data)
    }

    /// Adds the next splat's harmonics. `value` takes a coefficient's index and a channel.
    pub(crate) fn push_harmonics(&mut self, value: impl Fn(usize, usize) -> f32) {
        for index in 0..coefficients(self.degree) {
            self.harmonics.push([0, 1, 2].map(|channel| f16::from_f32(value(index, channel))));
        }
    }
}

impl std::fmt::Debug for SplatData {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{} splats of degree {}", self.splats.len(), self.degree)
    }
}

pub(crate) fn check_count(count: u64) -> Result<()> {
    within_limit("splats", count, MAX_SPLATS)
}

/// The coefficients of one channel, above degree 0.
pub(crate) fn coefficients(degree: usize) -> usize {
    (degree + 1).pow(2) - 1
}
