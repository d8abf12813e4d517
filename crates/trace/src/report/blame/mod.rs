//! Finds each frame that had trouble, and its cause.
//!
//! A cause is named only if the frame differs from the calm frames around it in that way, and by enough to have been
//! late. Everything else is [`Fault::Unexplained`].

mod posed;
mod presented;

use std::ops::Range;

pub use posed::Stages;
pub use presented::{gpu_idle, gpu_time};

use super::Fault;
use crate::recording::{Frame, Stream};

/// A slow frame troubles itself and this many after it: no pipeline is deeper. More would blame old spikes.
pub const REACH: usize = 3;
/// The frames over which a usual cost is taken, about two seconds. With fewer, a burst would be its own norm.
const BLOCK: usize = 192;
/// Work that takes this share of a frame's time leaves no room for its own noise.
const FULL: f32 = 0.95;
/// A cause must account for this share of a delay. Requiring all of it would let a little noise hide the cause.
const ENOUGH: f32 = 0.5;
/// A frame that takes this many milliseconds longer than usual is a standstill. No game's frame is just slow by as much.
const STANDSTILL: f32 = 1_000.0;

/// What went wrong with a frame, the mildest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Symptom {
    /// Its step is longer than the one before. This is a fault only if it is frequent.
    Uneven,
    /// It hopped, or its prediction was revised.
    Hop,
    /// It missed its refresh, or a refresh had no new frame. A run with even one is not clean.
    Lost,
}

/// A frame that had trouble.
#[derive(Clone, Copy, Debug)]
pub struct Blame {
    pub frame: usize,
    pub symptom: Symptom,
    pub fault: Fault,
    /// The frame in which the cause shows.
    pub culprit: usize,
    /// How far it was off, in milliseconds.
    pub harm: f32,
}

/// A fault, and the frame in which it shows.
type Finding = (Fault, usize);

pub fn blame(stream: &Stream) -> Vec<Blame> {
    if stream.is_posed { posed::blame(&stream.frames) } else { presented::blame(stream) }
}

/// The frames that set the norm for a block. Half of the block before is among them, so that a lasting rise is seen as
/// one where it begins.
fn neighbours(frames: &[Frame], block: usize) -> Range<usize> {
    (block * BLOCK).saturating_sub(BLOCK / 2)..frames.len().min((block + 1) * BLOCK)
}

/// The frame at `index` and the program's own `count` before it, the latest first. They end at a pause.
fn recent(frames: &[Frame], index: usize, count: usize) -> impl Iterator<Item = usize> {
    let in_run = (0..=index).rev().take(BLOCK).take_while(move |at| *at == index || !frames[at + 1].starts_anew);
    in_run.filter(|at| !frames[*at].generated).take(count + 1)
}

/// The one of `indices` with the greatest value, and that value.
fn most(indices: impl Iterator<Item = usize>, value: impl Fn(usize) -> Option<f32>) -> Option<(usize, f32)> {
    indices.filter_map(|index| Some((index, value(index)?))).max_by(|one, other| one.1.total_cmp(&other.1))
}
