//! Fits a joint's corrections to its samples: least squares, then principal component analysis (PCA) of the fit.

use glam::Vec3;
use nalgebra::DMatrix;

use crate::correction::{Correction, FEATURES, Range};

/// Offsets below this share of the joint's largest are dropped. They are rounding, and would fill the file.
const NEGLIGIBLE_OFFSET: f32 = 1e-3;
/// The ridge that keeps the least squares solvable when a joint does not turn about some axis. Features are about 1.
const RIDGE: f64 = 1e-6;

/// The corrections of one joint. `offsets` holds what each vertex needs, for each of the `rotations` in turn.
pub fn fit(joint: usize, range: Range, rotations: &[Vec3], offsets: &[Vec3]) -> Vec<Correction> {
    let (samples, vertices) = (rotations.len(), offsets.len() / rotations.len());
    let of_vertex = |vertex: usize| offsets[vertex..].iter().step_by(vertices);
    let least = offsets.iter().fold(0.0, |most, offset| offset.length().max(most)) * NEGLIGIBLE_OFFSET;
    let moved: Vec<usize> =
        (0..vertices).filter(|&vertex| of_vertex(vertex).any(|offset| offset.length() > least)).collect();

    let features: Vec<_> = rotations.iter().map(|&rotation| range.features(rotation)).collect();
    let features = DMatrix::from_fn(samples, FEATURES, |sample, feature| f64::from(features[sample][feature]));
    let covariance = features.transpose() * &features / samples as f64 + DMatrix::identity(FEATURES, FEATURES) * RIDGE;
    let Some(whitening) = covariance.cholesky().and_then(|factor| factor.l().try_inverse()) else { return Vec::new() };
    // Whitened features are uncorrelated with a mean square of 1, so the fit is a projection, and PCA needs no weights.
    let wanted = DMatrix::from_fn(samples, 3 * moved.len(), |sample, column| {
        f64::from(offsets[sample * vertices + moved[column / 3]][column % 3])
    });
    let fitted = &whitening * features.transpose() / samples as f64 * wanted;
    let components = (&fitted * fitted.transpose()).symmetric_eigen().eigenvectors.transpose();
    let (coefficients, shapes) = (&components * whitening, &components * fitted);

    let correction = |index: usize| {
        let offset = |place: usize| [0, 1, 2].map(|axis| shapes[(index, 3 * place + axis)] as f32);
        let offsets = moved.iter().enumerate().map(|(place, &vertex)| (vertex as u32, offset(place)));
        Correction {
            joint,
            range,
            coefficients: std::array::from_fn(|feature| coefficients[(index, feature)] as f32),
            offsets: offsets.filter(|&(_, offset)| Vec3::from(offset).length() > least).collect(),
        }
    };
    (0..FEATURES).map(correction).filter(|correction| !correction.offsets.is_empty()).collect()
}

/// Keeps the corrections that gain most, until the rest would leave only `tolerance` of the error.
pub fn keep_best(corrections: &mut Vec<Correction>, most: usize, tolerance: f32) {
    corrections.sort_by_cached_key(|correction| std::cmp::Reverse(correction.gain().to_bits()));
    let mut left: f32 = corrections.iter().map(Correction::gain).sum();
    let allowed = left * tolerance * tolerance;
    let needed = corrections.iter().take_while(|correction| {
        let is_needed = left > allowed;
        left -= correction.gain();
        is_needed
    });
    let count = needed.count().min(most);
    corrections.truncate(count);
}
