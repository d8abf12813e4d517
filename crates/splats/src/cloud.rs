//! A cloud of splats, ready to draw.

use std::sync::Arc;

use glam::{Affine3A, Vec3};
use steadyframe_scene::{Aabb, Asset, AssetFile};

use crate::pack::Packed;
use crate::{SplatData, SplatError};

/// A cloud of Gaussian splats, quantised. It is a component: an entity that has one draws it with its transform.
///
/// Clones are cheap and share their memory, also on the GPU.
#[derive(Clone, Debug)]
pub struct Splats {
    pub(crate) parts: Arc<[Part]>,
}

#[derive(Clone, Debug)]
pub(crate) struct Part {
    pub packed: Asset<Packed>,
    pub placement: Affine3A,
}

impl Splats {
    /// Reads a PLY, SPLAT, SPZ or SOG file, a SOG's `meta.json`, or glTF with `KHR_gaussian_splatting`, and turns it so
    /// that +Y is up. It needs no GPU, so any thread can do it.
    pub fn load(file: impl Into<AssetFile>) -> Result<Self, SplatError> {
        let file = file.into();
        let sets = SplatData::load(&file)?;
        let damaged: usize = sets.iter().map(count_not_finite).sum();
        if damaged > 0 {
            tracing::warn!(
                "{}: {damaged} splats have numbers that are not finite, and are left out",
                file.name().display()
            );
        }
        Ok(sets.into_iter().collect())
    }

    /// Quantises splats of your own. Those with a NaN or an infinity are left out, as are those that are wholly clear.
    pub fn new(data: impl Into<SplatData>) -> Self {
        [data.into()].into_iter().collect()
    }

    /// The splats that it draws.
    pub fn count(&self) -> usize {
        self.parts.iter().map(|part| part.packed.count).sum()
    }

    /// The bytes that it takes in memory, and again on the GPU.
    pub fn bytes(&self) -> usize {
        // A set's placements follow each other.
        self.parts.chunk_by(|a, b| a.packed == b.packed).map(|same| size_of_val(&same[0].packed.words[..])).sum()
    }

    /// The box around nearly all of it. Half a percent of the splats lie beyond each side, such as floaters.
    pub fn bounds(&self) -> Aabb {
        self.parts.iter().map(|part| part.packed.bounds.transformed(&part.placement)).fold(Aabb::EMPTY, Aabb::union)
    }

    /// The same splats, centred and scaled so that the longest side of the [`bounds`](Self::bounds) is `size` metres.
    #[must_use]
    pub fn fitted(&self, size: f32) -> Self {
        let bounds = self.bounds();
        if bounds.is_empty() {
            return self.clone();
        }
        let scale = Some(size / bounds.size().max_element()).filter(|scale| scale.is_normal()).unwrap_or(1.0);
        self.transformed(Affine3A::from_scale(Vec3::splat(scale)) * Affine3A::from_translation(-bounds.center()))
    }

    /// The same splats, moved within their entity. Use it for a scan that is tilted or upside down.
    #[must_use]
    pub fn transformed(&self, transform: Affine3A) -> Self {
        let moved = |part: &Part| Part { packed: part.packed.clone(), placement: transform * part.placement };
        Self { parts: self.parts.iter().map(moved).collect() }
    }

    /// Where it draws each set of splats that it was made from, once for each of that set's placements.
    pub fn placements(&self) -> impl Iterator<Item = Affine3A> {
        self.parts.iter().map(|part| part.placement)
    }
}

/// How many of its splats have a NaN or an infinity.
fn count_not_finite(data: &SplatData) -> usize {
    let is_finite = |index: usize| {
        let splat = &data.splats[index];
        (splat.position + splat.scale + splat.color + splat.opacity).is_finite()
            && splat.rotation.is_finite()
            && data.harmonics_of(index).as_flattened().iter().all(|value| value.is_finite())
    };
    (0..data.splats.len()).filter(|&index| !is_finite(index)).count()
}

impl FromIterator<SplatData> for Splats {
    fn from_iter<I: IntoIterator<Item = SplatData>>(sets: I) -> Self {
        let parts = sets.into_iter().flat_map(|data| {
            let packed = Asset::new(Packed::new(&data));
            data.placements.into_iter().map(move |placement| Part { packed: packed.clone(), placement })
        });
        Self { parts: parts.collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Splat;

    #[test]
    fn a_nan_in_a_rotation_or_a_harmonic_is_counted_and_left_out() {
        let mut data = SplatData::from(vec![Splat::round(Vec3::ZERO, 0.1, Vec3::ONE, 1.0); 3]);
        (data.degree, data.harmonics) = (1, vec![[half::f16::ZERO; 3]; 9]);
        data.splats[0].rotation = glam::Quat::NAN;
        data.harmonics[4][1] = half::f16::NAN;
        assert_eq!(count_not_finite(&data), 2);
        assert_eq!(Splats::new(data).count(), 1);
    }
}
