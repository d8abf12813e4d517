//! Quantisation into the chunks that the GPU reads. `draw/shaders/cloud.wgsl` decodes them.
//!
//! A chunk is 256 neighbouring splats, so that a few bits place each within the chunk's box. It is a run of words:
//!
//! | Words | Hold |
//! |---|---|
//! | 12 | The [`Header`] |
//! | 3 a splat | 12 bits of x and of y, 8 of opacity; 8 of each scale, z's low 8; 29 of rotation, z's high 3 |
//! | ¾ a splat and coefficient | A byte each of red, green and blue: the colour, and then the harmonics |

use std::f32::consts::SQRT_2;

use bytemuck::{Pod, Zeroable};
use glam::{Vec3, Vec4};
use steadyframe_scene::Aabb;

use crate::data::{MAX_DEGREE, coefficients};
use crate::{Splat, SplatData};

pub(crate) const CHUNK_SPLATS: usize = 256;
const HEADER_WORDS: usize = size_of::<Header>() / 4;
const SHAPE_WORDS: usize = 3;
const POSITION_STEPS: Vec3 = Vec3::new(4095.0, 4095.0, 2047.0);
/// The most visible sixteenth is chunked apart, and then the rest of the first quarter. Each tier covers the whole
/// scene, so a load shows all of it early.
const TIER_DIVISORS: [usize; 2] = [4, 16];
/// The share of the centres that the bounds leave out on each side, so that floaters and the sky do not count.
const OUTLIERS: f32 = 0.005;
/// The centres that the bounds are taken from.
const BOUNDS_SAMPLES: usize = 1 << 16;
/// Past this, squared lengths overflow.
const FARTHEST: f32 = 1e15;
/// A brighter coefficient is clamped, so that it does not coarsen its chunk's steps. Trained ones stay under 4.
const BRIGHTEST: f32 = 8.0;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Header {
    origin: Vec3,
    extent: Vec3,
    /// A scale is this times the fourth power of its byte's share, which gives steps of 2 to 6% over a range of 256.
    largest_scale: f32,
    least_color: f32,
    color_step: f32,
    harmonic_step: f32,
    padding: [f32; 2],
}

/// One set of splats, with the most visible chunks first.
pub(crate) struct Packed {
    pub words: Vec<u32>,
    pub count: usize,
    pub degree: usize,
    pub bounds: Aabb,
    pub is_linear: bool,
    pub is_antialiased: bool,
}

#[derive(Clone, Copy)]
struct Item {
    position: Vec3,
    /// Opacity times the largest cross-section.
    visibility: f32,
    index: u32,
}

impl Packed {
    /// Leaves out the splats that have a number which is not finite, and those that are wholly clear.
    pub fn new(data: &SplatData) -> Self {
        let item = |(index, splat): (usize, &Splat)| {
            let [x, y, z] = splat.scale.abs().to_array();
            let visibility = splat.opacity.min(1.0) * (x * y).max(y * z).max(z * x);
            is_drawable(splat, data.harmonics_of(index)).then_some(Item {
                position: splat.position,
                visibility,
                index: index as u32,
            })
        };
        let mut items: Vec<_> = data.splats.iter().enumerate().filter_map(item).collect();
        let mut packed = Self {
            words: Vec::new(),
            count: items.len(),
            degree: data.degree.min(MAX_DEGREE),
            bounds: bounds(&items),
            is_linear: data.is_linear,
            is_antialiased: data.is_antialiased,
        };
        let mut end = items.len();
        for start in
            TIER_DIVISORS.map(|divisor| items.len() / divisor / CHUNK_SPLATS * CHUNK_SPLATS).into_iter().chain([0])
        {
            if start > 0 {
                items[..end].select_nth_unstable_by(start, |a, b| b.visibility.total_cmp(&a.visibility));
            }
            order_in_space(&mut items[start..end]);
            end = start;
        }
        let mut chunks: Vec<_> = items
            .chunks(CHUNK_SPLATS)
            .map(|chunk| (chunk.iter().map(|item| item.visibility).sum::<f32>(), chunk))
            .collect();
        chunks.sort_by(|a, b| b.0.total_cmp(&a.0));
        let chunk_words = packed.chunk_words();
        packed.words = vec![0; chunks.len() * chunk_words];
        for ((_, items), words) in chunks.into_iter().zip(packed.words.chunks_exact_mut(chunk_words)) {
            encode(data, items, coefficients(packed.degree), words);
        }
        packed
    }

    pub fn chunk_words(&self) -> usize {
        HEADER_WORDS + CHUNK_SPLATS * SHAPE_WORDS + CHUNK_SPLATS * 3 * (1 + coefficients(self.degree)) / 4
    }
}

fn is_drawable(splat: &Splat, harmonics: &[[half::f16; 3]]) -> bool {
    let is_in_range = |vector: Vec3| vector.abs().cmplt(Vec3::splat(FARTHEST)).all();
    (is_in_range(splat.position) && is_in_range(splat.scale) && splat.color.is_finite())
        && (splat.rotation.is_finite() && splat.opacity.is_finite() && splat.opacity * 255.0 >= 0.5)
        && harmonics.as_flattened().iter().all(|value| value.is_finite())
}

fn bounds(items: &[Item]) -> Aabb {
    let mut sample: Vec<_> = items.iter().step_by(items.len().div_ceil(BOUNDS_SAMPLES).max(1)).collect();
    let Some(last) = sample.len().checked_sub(1) else { return Aabb::EMPTY };
    let mut ranked = |rank: usize, value: &dyn Fn(&Item) -> f32| {
        value(sample.select_nth_unstable_by(rank, |a, b| value(a).total_cmp(&value(b))).1)
    };
    let (outliers, margin) =
        ((last as f32 * OUTLIERS) as usize, 2.0 * ranked(last / 2, &|item| item.visibility).sqrt());
    let [min, max] = [outliers, last - outliers]
        .map(|rank| Vec3::from([0, 1, 2].map(|axis| ranked(rank, &|item| item.position[axis]))));
    Aabb { min: min - margin, max: max + margin }
}

/// A k-d tree's order. Above a chunk, it splits near the middle of the box, which parts floaters from what is dense.
/// Within one it splits at the median, so that every other splat is an even sample for the budget.
fn order_in_space(items: &mut [Item]) {
    let count = items.len();
    if count <= 4 {
        return;
    }
    let bounds = Aabb::around(items.iter().map(|item| item.position));
    let axis = bounds.size().max_position();
    let split = if count > CHUNK_SPLATS {
        let (middle, chunks) = (bounds.center()[axis], count.div_ceil(CHUNK_SPLATS));
        let below = items.iter().filter(|item| item.position[axis] < middle).count();
        // Each side gets an eighth at least, which bounds the depth.
        let least = (chunks / 8).max(1);
        ((below + CHUNK_SPLATS / 2) / CHUNK_SPLATS).clamp(least, chunks - least) * CHUNK_SPLATS
    } else {
        count / 2
    };
    items.select_nth_unstable_by(split, |a, b| a.position[axis].total_cmp(&b.position[axis]));
    let (low, high) = items.split_at_mut(split);
    order_in_space(low);
    order_in_space(high);
}

/// The places that a last chunk does not fill stay zero, and so are clear.
fn encode(data: &SplatData, items: &[Item], coefficients: usize, words: &mut [u32]) {
    let splats =
        || items.iter().map(|item| (&data.splats[item.index as usize], data.harmonics_of(item.index as usize)));
    let bounds = Aabb::around(items.iter().map(|item| item.position));
    let (mut largest_scale, mut colors, mut largest_harmonic) = (0.0f32, [BRIGHTEST, -BRIGHTEST], 0);
    for (splat, harmonics) in splats() {
        largest_scale = largest_scale.max(splat.scale.abs().max_element());
        colors = [colors[0].min(splat.color.min_element()), colors[1].max(splat.color.max_element())];
        // Without its sign, a float's bits rise with its size.
        largest_harmonic =
            harmonics.as_flattened().iter().fold(largest_harmonic, |most, value| most.max(value.to_bits() << 1));
    }
    let [least_color, most_color] = colors.map(|color| color.clamp(-BRIGHTEST, BRIGHTEST));
    let header = Header {
        origin: bounds.min,
        extent: bounds.size(),
        largest_scale,
        least_color,
        color_step: (most_color - least_color) / 255.0,
        harmonic_step: half::f16::from_bits(largest_harmonic >> 1).to_f32().min(BRIGHTEST) / 127.0,
        padding: [0.0; 2],
    };
    let (head, rest) = words.split_at_mut(HEADER_WORDS);
    head.copy_from_slice(bytemuck::cast_slice(&[header]));
    let (shapes, colors) = rest.split_at_mut(CHUNK_SPLATS * SHAPE_WORDS);
    let colors = bytemuck::cast_slice_mut::<u32, u8>(colors).chunks_exact_mut(3 * (1 + coefficients));
    // A cast saturates, and turns the NaN of an empty range into 0.
    for (((splat, harmonics), shape), bytes) in splats().zip(shapes.as_chunks_mut().0).zip(colors) {
        *shape = encode_shape(splat, &header);
        bytes[..3].copy_from_slice(
            &splat.color.to_array().map(|value| ((value - least_color) / header.color_step + 0.5) as u8),
        );
        for (byte, value) in bytes[3..].iter_mut().zip(harmonics.as_flattened()) {
            *byte = (value.to_f32() / header.harmonic_step).round() as i8 as u8;
        }
    }
}

fn encode_shape(splat: &Splat, header: &Header) -> [u32; SHAPE_WORDS] {
    let steps = |share: f32, steps: f32| (share.clamp(0.0, 1.0) * steps + 0.5) as u32;
    let place = (splat.position - header.origin) / header.extent;
    let [x, y, z] = [0, 1, 2].map(|axis| steps(place[axis], POSITION_STEPS[axis]));
    let scale = splat.scale.to_array().map(|scale| steps((scale.abs() / header.largest_scale).sqrt().sqrt(), 255.0));
    let rotation = Vec4::from(splat.rotation).try_normalize().unwrap_or(Vec4::W);
    let largest = rotation.abs().max_position();
    // The three that follow the largest. An odd count of levels keeps 0 exact.
    let [a, b, c] = [1, 2, 3].map(|after| {
        let component = rotation[(largest + after) % 4] * rotation[largest].signum();
        steps(0.5 + component / SQRT_2, 510.0)
    });
    [
        x | y << 12 | steps(splat.opacity, 255.0) << 24,
        scale[0] | scale[1] << 8 | scale[2] << 16 | (z & 255) << 24,
        a | b << 9 | c << 18 | (largest as u32) << 27 | z >> 8 << 29,
    ]
}
