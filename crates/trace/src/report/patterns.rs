//! Faults that no one frame shows: a GPU that slows, and a rate that will not stay.

use crate::rank::median;
use crate::recording::{Frame, Stream};

/// A shorter run cannot tell heat from a turn of the camera.
const HEAT_LEAST_MS: f64 = 15_000.0;
/// The run is judged in this many parts. With more, a part's median is noisy; with fewer, a step looks like a slope.
const HEAT_PARTS: usize = 20;
/// A rise to this many times the first cost counts. A GPU's clock wanders by a tenth without any heat.
const HEAT_RISE: f32 = 1.2;
/// Heat does not go away under load: no part may fall further than this below the highest before it.
const HEAT_RELAPSE: f32 = 0.93;
/// Heat comes on slowly: no two parts in a row may hold more than this share of the rise. A change of scene does.
const HEAT_SUDDEN: f32 = 0.7;
/// A GPU that ends up using less than this share of a refresh is no worry, and changes its clock at will.
const HEAT_LOAD: f32 = 0.5;

/// A rate is held if it lasts this many milliseconds. The pacer's trials of a higher one are shorter.
const HELD_MS: f64 = 400.0;
/// In a capture, this many like steps in a row are a rate. Fewer are late frames.
const RATE_STEPS: usize = 8;
/// The steps of a rate lie within this factor of each other. An uncapped game's vary by more, and have no cadence.
const LIKE_STEPS: f32 = 1.02;
/// Two rates differ if they are this factor apart. Two cadences are at least 1.33 apart.
const OTHER_RATE: f32 = 1.3;

/// A lasting, gradual rise in what a full frame costs the GPU.
pub struct Heat {
    /// Milliseconds at the full resolution, at the start and at the end.
    pub first: f32,
    pub last: f32,
    /// The frame at which a tenth of the rise had come.
    pub from: usize,
}

pub fn heat(stream: &Stream) -> Option<Heat> {
    let frames = &stream.frames;
    if stream.length() < HEAT_LEAST_MS {
        return None;
    }
    let start_of = |part: usize| {
        let time = frames[0].time + stream.length() * part as f64 / HEAT_PARTS as f64;
        frames.partition_point(|frame| frame.time < time)
    };
    let full_cost = |frame: &Frame| Some(frame.gpu.get()? / frame.pixels.get().filter(|it| *it > 0.0).unwrap_or(1.0));
    let part = |part| {
        let frames = &frames[start_of(part)..start_of(part + 1)];
        Some((start_of(part), median(frames.iter().filter_map(full_cost))?))
    };
    let parts: Vec<_> = (0..HEAT_PARTS).filter_map(part).collect();
    let (first, last) = (parts.first()?.1, parts.last()?.1);
    let mut peak = first;
    let stays = parts.iter().all(|(_, cost)| {
        peak = peak.max(*cost);
        *cost >= peak * HEAT_RELAPSE
    });
    let gradual = parts.windows(3).all(|three| three[2].1 - three[0].1 < (last - first) * HEAT_SUDDEN);
    let refresh = median(frames[..start_of(1)].iter().filter_map(|frame| frame.period.get().or(frame.step.get())));
    let matters = last > first * HEAT_RISE && refresh.is_none_or(|refresh| last > refresh * HEAT_LOAD);
    let from = parts.iter().find(|(_, cost)| *cost > first + (last - first) / 10.0)?.0;
    (parts.len() > HEAT_PARTS / 2 && stays && gradual && matters).then_some(Heat { first, last, from })
}

/// The first frame at a new rate.
pub struct RateChange {
    pub frame: usize,
    /// The rate is held, and is not the one that was held last.
    pub held: bool,
}

/// The frame at which a rate begins, and a number that grows with its step.
type Rate = (usize, f32);

fn within(factor: f32, one: f32, other: f32) -> bool {
    one.max(other) < one.min(other) * factor
}

pub fn rate_changes(stream: &Stream) -> Vec<RateChange> {
    let frames = &stream.frames;
    let mut rates = if stream.has_cadence() { cadences(frames) } else { runs_of_steps(frames) };
    rates.dedup_by(|next, last| within(OTHER_RATE, next.1, last.1));
    let ends = rates.iter().skip(1).map(|(start, _)| *start).chain([frames.len() - 1]);
    let mut last_held = None;
    let changes = rates.iter().zip(ends).map(|(&(frame, rate), end)| {
        let lasts = frames[end].time - frames[frame].time >= HELD_MS;
        RateChange { frame, held: lasts && last_held.replace(rate).is_some_and(|last| !within(OTHER_RATE, last, rate)) }
    });
    // The first rate is no change.
    changes.filter(|change| change.frame > rates[0].0).collect()
}

fn cadences(frames: &[Frame]) -> Vec<Rate> {
    let mut last = None;
    let running = frames.iter().enumerate().filter(|(_, frame)| !frame.starts_anew);
    let changed = running.filter(|(_, frame)| last.replace(frame.cadence) != Some(frame.cadence));
    changed.map(|(index, frame)| (index, frame.cadence.into())).collect()
}

/// A capture has only its steps to go by.
fn runs_of_steps(frames: &[Frame]) -> Vec<Rate> {
    let (mut rates, mut run, mut length) = (Vec::new(), (0, 0.0), 0);
    for (index, step) in frames.iter().enumerate().filter_map(|(index, frame)| Some((index, frame.step.get()?))) {
        if !within(LIKE_STEPS, step, run.1) {
            (run, length) = ((index, step), 0);
        }
        length += 1;
        if length == RATE_STEPS {
            rates.push(run);
        }
    }
    rates
}
