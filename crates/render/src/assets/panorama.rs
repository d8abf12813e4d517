//! Equirectangular pictures on their way to the GPU: resampling and mip levels.

use std::f32::consts::PI;

use glam::Vec3;
use steadyframe_scene::Environment;

/// The brightest value that is stored: half of the largest half float, so that no rounding reaches infinity.
const STORED_PEAK: f32 = 32_768.0;

/// Twice as wide as high.
pub struct Panorama {
    pub width: u32,
    pub pixels: Vec<Vec3>,
}

impl Panorama {
    pub fn of(map: &Environment, width: u32) -> Self {
        Self::resampled(width, map.pixels(), [map.width(), map.height()])
    }

    /// A box filter by solid angle, with exact overlaps, so that a small sun keeps its energy at any size.
    fn resampled(width: u32, source: &[Vec3], [source_width, source_height]: [u32; 2]) -> Self {
        let columns: Vec<_> = (0..width).map(|x| overlaps(x, width, source_width, |u| u)).collect();
        let mut merged = vec![Vec3::ZERO; source_width as usize];
        let mut pixels = Vec::with_capacity((width * width / 2) as usize);
        for y in 0..width / 2 {
            merged.fill(Vec3::ZERO);
            for (row, share) in overlaps(y, width / 2, source_height, |v| (v * std::f64::consts::PI).cos()) {
                let row = &source[row * source_width as usize..];
                merged.iter_mut().zip(row).for_each(|(sum, &pixel)| *sum += pixel * share);
            }
            pixels.extend(columns.iter().map(|under| under.iter().map(|&(x, share)| merged[x] * share).sum::<Vec3>()));
        }
        Self { width, pixels }
    }

    pub fn height(&self) -> u32 {
        self.width / 2
    }

    pub fn halved(&self) -> Option<Self> {
        (self.width >= 4).then(|| Self::resampled(self.width / 2, &self.pixels, [self.width, self.height()]))
    }

    /// What the pixels have to be divided by to fit a half float.
    pub fn gain(&self) -> f32 {
        self.pixels.iter().map(|pixel| pixel.max_element() / STORED_PEAK).fold(1.0, f32::max)
    }

    /// The pixels over `gain`, each packed. Towards the poles they grow narrow, and samples would step over a sun. So
    /// each is blurred along its row until it is as wide as it is high.
    pub fn texels<T>(&self, gain: f32, pack: impl Fn(Vec3) -> T) -> Vec<T> {
        let width = self.width as usize;
        let mut texels = Vec::with_capacity(self.pixels.len());
        for (y, row) in self.pixels.chunks(width).enumerate() {
            let span = ((y as f32 + 0.5) / self.height() as f32 * PI).sin().recip();
            let reach = (span / 2.0 - 0.5).ceil() as usize;
            let share = |step: usize| (span / 2.0 + 0.5 - step.abs_diff(reach) as f32).min(1.0) / (span * gain);
            texels.extend((0..width).map(|x| {
                pack((0..=2 * reach).map(|step| row[(x + width + step - reach) % width] * share(step)).sum())
            }));
        }
        texels
    }
}

/// The cells of a side of `source_count` that lie under cell `index` of `count`, each with its share. `area` gives the
/// area up to a place from 0 to 1.
fn overlaps(index: u32, count: u32, source_count: u32, area: impl Fn(f64) -> f64) -> Vec<(usize, f32)> {
    let edges = |index: u32, count: u32| [index, index + 1].map(|edge| f64::from(edge) / f64::from(count));
    let [start, end] = edges(index, count);
    let share = |cell: u32| {
        let [from, to] = edges(cell, source_count);
        (cell as usize, ((area(to.min(end)) - area(from.max(start))) / (area(end) - area(start))) as f32)
    };
    (index * source_count / count..((index + 1) * source_count).div_ceil(count)).map(share).collect()
}
