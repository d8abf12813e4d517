//! A fast ASTC 4×4 encoder: a range fit along each block's principal axis, with one partition.
//!
//! It only fills in what a KTX2 file lacks. The transcoder turns its blocks into any other format.

use glam::{Mat4, Vec4};

use super::MipLevel;
use super::format::BLOCK_SIDE;

/// How a block spends its 128 bits. Both leave room for endpoints of 8 bits, so neither needs ASTC's trits or quints.
struct Layout {
    /// The block mode: a grid of 4×4 weights, and their range.
    block_mode: u128,
    /// The colour endpoint mode.
    endpoint_mode: u128,
    channels: usize,
    weight_bits: usize,
}

const OPAQUE: Layout = Layout { block_mode: 0x53, endpoint_mode: 8, channels: 3, weight_bits: 3 };
const WITH_ALPHA: Layout = Layout { block_mode: 0x42, endpoint_mode: 12, channels: 4, weight_bits: 2 };
/// Bit positions in a block of one partition, from the Khronos Data Format Specification.
const ENDPOINT_MODE_AT: usize = 13;
const ENDPOINTS_AT: usize = 17;
/// Rounds of power iteration. The axis then errs by less than the weights' own steps.
const AXIS_ROUNDS: usize = 4;

/// The level's blocks, in rows. Past the edge its last pixels repeat.
pub(super) fn encode(level: &MipLevel) -> impl Iterator<Item = [u8; 16]> {
    let starts = |length: u32| (0..length).step_by(BLOCK_SIDE as usize);
    starts(level.height).flat_map(move |top| starts(level.width).map(move |left| (left, top))).map(|(left, top)| {
        encode_block(&std::array::from_fn(|place| {
            let x = (left + place as u32 % BLOCK_SIDE).min(level.width - 1);
            let y = (top + place as u32 / BLOCK_SIDE).min(level.height - 1);
            Vec4::from(level.pixels.as_chunks::<4>().0[(y * level.width + x) as usize].map(f32::from))
        }))
    })
}

fn encode_block(texels: &[Vec4; 16]) -> [u8; 16] {
    let layout = if texels.iter().all(|texel| texel.w == 255.0) { OPAQUE } else { WITH_ALPHA };
    let [low, high] = endpoints(texels);
    let mut block = layout.block_mode | layout.endpoint_mode << ENDPOINT_MODE_AT;
    for (place, value) in (0..layout.channels).flat_map(|channel| [low[channel], high[channel]]).enumerate() {
        block |= (value as u128) << (ENDPOINTS_AT + 8 * place);
    }
    let steps = ((1 << layout.weight_bits) - 1) as f32;
    let gradient = (high - low) * steps / (high - low).length_squared().max(1.0);
    let mut weights = 0u128;
    for (place, texel) in texels.iter().enumerate() {
        weights |=
            u128::from(((*texel - low).dot(gradient) + 0.5).clamp(0.0, steps) as u8) << (layout.weight_bits * place);
    }
    // The weights run down from the block's top bit.
    (block | weights.reverse_bits()).to_le_bytes()
}

/// Whole numbers from 0 to 255, the darker first: the other order means blue contraction to a decoder.
fn endpoints(texels: &[Vec4; 16]) -> [Vec4; 2] {
    let mean = texels.iter().sum::<Vec4>() / 16.0;
    let offsets = texels.map(|texel| texel - mean);
    let covariance: Mat4 = offsets.iter().map(|&d| Mat4::from_cols(d * d.x, d * d.y, d * d.z, d * d.w)).sum();
    let furthest = offsets.into_iter().max_by(|a, b| a.length_squared().total_cmp(&b.length_squared()));
    let axis = (0..AXIS_ROUNDS).fold(furthest.unwrap_or_default(), |axis, _| (covariance * axis).normalize_or_zero());
    let along = offsets.map(|offset| offset.dot(axis));
    let reaches = [along.into_iter().fold(0.0, f32::min), along.into_iter().fold(0.0, f32::max)];
    let [one, other] = reaches.map(|reach| (mean + axis * reach).round().clamp(Vec4::ZERO, Vec4::splat(255.0)));
    if one.truncate().element_sum() <= other.truncate().element_sum() { [one, other] } else { [other, one] }
}
