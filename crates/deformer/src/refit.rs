//! Refits the corrections' offsets to whole poses, in which neighbouring joints bend together.

use std::collections::HashMap;

use glam::Vec3;
use nalgebra::{DMatrix, DVector};

use crate::correction::Correction;

/// How hard the offsets are held to the fit of single joints, whose weights have a mean square of 1. Lower, and poses
/// unlike these suffer; higher, and these gain less.
const PRIOR: f64 = 0.02;

/// The normal equations of a least squares, summed over poses.
pub struct Refit {
    corrections: Vec<Correction>,
    poses: usize,
    /// Each pair of corrections' weights, multiplied.
    gram: DMatrix<f64>,
    /// For each offset of each correction: its weight times the offset that is wanted there.
    wanted: Vec<Vec<Vec3>>,
}

impl Refit {
    pub fn new(corrections: Vec<Correction>) -> Self {
        let wanted = corrections.iter().map(|correction| vec![Vec3::ZERO; correction.offsets.len()]).collect();
        Self { poses: 0, gram: DMatrix::zeros(corrections.len(), corrections.len()), wanted, corrections }
    }

    /// Adds a pose: each joint's rotation, and the offset that each vertex needs.
    pub fn add(&mut self, rotations: &[Vec3], offsets: &[Vec3]) {
        let weights: Vec<_> = self.corrections.iter().map(|it| it.weight(rotations[it.joint])).collect();
        let column = DVector::from_iterator(weights.len(), weights.iter().copied().map(f64::from));
        self.gram += &column * column.transpose();
        self.poses += 1;
        for ((correction, sums), weight) in self.corrections.iter().zip(&mut self.wanted).zip(weights) {
            for (&(vertex, _), sum) in correction.offsets.iter().zip(sums) {
                *sum += offsets[vertex as usize] * weight;
            }
        }
    }

    /// Each vertex is solved among the corrections that move it already, so they stay sparse.
    pub fn solve(mut self) -> Vec<Correction> {
        let mut movers: HashMap<u32, (Vec<usize>, Vec<usize>)> = HashMap::new();
        for (index, correction) in self.corrections.iter().enumerate() {
            for (place, &(vertex, _)) in correction.offsets.iter().enumerate() {
                let (indices, places) = movers.entry(vertex).or_default();
                indices.push(index);
                places.push(place);
            }
        }
        let prior = PRIOR * self.poses as f64;
        for (indices, places) in movers.into_values() {
            let count = indices.len();
            let gram = self.gram.select_rows(&indices).select_columns(&indices);
            let Some(factor) = (gram + DMatrix::identity(count, count) * prior).cholesky() else { continue };
            let solved = factor.solve(&DMatrix::from_fn(count, 3, |row, axis| {
                let (index, place) = (indices[row], places[row]);
                let before = self.corrections[index].offsets[place].1[axis];
                f64::from(self.wanted[index][place][axis]) + prior * f64::from(before)
            }));
            for (row, (index, place)) in indices.into_iter().zip(places).enumerate() {
                self.corrections[index].offsets[place].1 = [0, 1, 2].map(|axis| solved[(row, axis)] as f32);
            }
        }
        self.corrections
    }
}
