//! The fitted model: from one joint's rotation to the weights of a few morph targets.

use glam::Vec3;
use serde::{Deserialize, Serialize};

/// The monomials of a rotation vector, of degrees 1 to 3. None is constant, so the bind pose gets no correction.
pub const FEATURES: usize = 19;
/// The largest rotation that is corrected, in radians. Near a half turn, plain skinning collapses a joint to a point, and
/// no offset before the skinning can undo that.
const MAX_ANGLE: f32 = 2.4;

/// The rotation vectors that a joint was baked for: a box around zero.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Range {
    pub low: [f32; 3],
    pub high: [f32; 3],
}

impl Range {
    /// The nearest rotation inside. A polynomial would run away outside its samples.
    pub fn clamp(&self, rotation: Vec3) -> Vec3 {
        rotation.max(self.low.into()).min(self.high.into()).clamp_length_max(MAX_ANGLE)
    }

    /// Sample number `index` of a low-discrepancy sequence (Roberts's R3).
    pub fn sample(&self, index: usize) -> Vec3 {
        const STEP: Vec3 = Vec3::new(0.819_172_5, 0.671_043_6, 0.549_700_5);
        let (low, high) = (Vec3::from(self.low), Vec3::from(self.high));
        self.clamp(low + (high - low) * (0.5 + STEP * index as f32).fract())
    }

    pub fn features(&self, rotation: Vec3) -> [f32; FEATURES] {
        let reach = Vec3::from(self.high).max(-Vec3::from(self.low)).max(Vec3::splat(1e-3));
        let Vec3 { x, y, z } = self.clamp(rotation) / reach;
        let (xx, yy, zz) = (x * x, y * y, z * z);
        let (xy, xz, yz) = (x * y, x * z, y * z);
        [
            x,
            y,
            z,
            xx,
            yy,
            zz,
            xy,
            xz,
            yz,
            xx * x,
            xx * y,
            xx * z,
            yy * x,
            yy * y,
            yy * z,
            zz * x,
            zz * y,
            zz * z,
            xy * z,
        ]
    }
}

/// One morph target, and how a joint drives it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Correction {
    /// An index into the skin's joints.
    pub joint: usize,
    pub range: Range,
    /// The weight is the sum of these times the features.
    pub coefficients: [f32; FEATURES],
    /// The welded vertices that it moves, each with its offset before skinning.
    pub offsets: Vec<(u32, [f32; 3])>,
}

impl Correction {
    pub fn weight(&self, rotation: Vec3) -> f32 {
        self.range.features(rotation).iter().zip(self.coefficients).map(|(feature, by)| feature * by).sum()
    }

    /// The squared error that it removes, summed over the vertices. Its weight has a mean square of 1.
    pub fn gain(&self) -> f32 {
        self.offsets.iter().map(|&(_, offset)| Vec3::from(offset).length_squared()).sum()
    }
}
