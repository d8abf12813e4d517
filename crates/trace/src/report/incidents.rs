//! Groups one cause's troubled frames in time: into incidents, bursts, and a regular interval.

use serde::Serialize;

use super::blame::{Blame, REACH, Symptom};
use super::measures::rounded;
use crate::rank::median;
use crate::recording::{Frame, Stream};

/// Trouble is counted over the worst stretch of this many milliseconds, so that a long run cannot dilute it.
const WINDOW_MS: f64 = 60_000.0;
/// This many separate incidents in a minute are a pattern. A load that doubles without warning costs any pacer one.
const INCIDENTS: usize = 10;
/// A shorter run needs its share of those, and at least this many.
const FEWEST_INCIDENTS: usize = 4;
/// So many troubled frames in a minute count even as one incident: most of a second.
const TROUBLED_FRAMES: usize = 60;
/// In a file too short for that, a quarter of its frames do, and at least this many.
const FEWEST_FRAMES: usize = 8;
/// One frame that is this many milliseconds off is a hitch that everyone sees: over three refreshes at 60 Hz.
const HITCH_MS: f32 = 60.0;
/// A burst ends after this many milliseconds with no trouble.
const CALM_MS: f64 = 2_000.0;
/// Incidents are regular if there are this many gaps between them, and this share of the gaps lie within the tolerance
/// of their median. Three random gaps do so about once in 200 tries.
const FEWEST_GAPS: usize = 3;
const REGULAR_SHARE: f64 = 0.75;
const REGULAR_TOLERANCE: f32 = 0.05;
/// A shorter interval, in milliseconds, is the beat of a frame rate against the display's, and not a recurring task.
const SHORTEST_INTERVAL_MS: f32 = 250.0;

/// A stretch of a run in which a cause shows, with no calm of two seconds in it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Burst {
    /// The second at which it begins.
    pub from_s: f64,
    /// And ends.
    pub to_s: f64,
}

impl Burst {
    pub(super) fn between(first: &Frame, last: &Frame) -> Self {
        Self { from_s: rounded(first.seconds()), to_s: rounded(last.seconds()) }
    }
}

pub fn harm(blames: &[Blame]) -> f32 {
    blames.iter().map(|blame| blame.harm).sum()
}

/// Each burst, with its harm.
pub fn bursts(frames: &[Frame], blames: &[Blame]) -> Vec<(Burst, f32)> {
    let groups = blames.chunk_by(|one, next| frames[next.frame].time - frames[one.frame].time < CALM_MS);
    groups.map(|it| (Burst::between(&frames[it[0].frame], &frames[it[it.len() - 1].frame]), harm(it))).collect()
}

/// The first frame of each run of trouble that is more than uneven steps, and the run's worst harm.
fn incidents(blames: &[Blame]) -> Vec<(usize, f32)> {
    let runs = blames.chunk_by(|one, next| next.frame - one.frame <= REACH);
    let serious = runs.filter(|run| run.iter().any(|blame| blame.symptom > Symptom::Uneven));
    serious.map(|run| (run[0].frame, run.iter().map(|blame| blame.harm).fold(0.0, f32::max))).collect()
}

pub fn has_hitch(blames: &[Blame]) -> bool {
    blames.iter().any(|blame| blame.harm >= HITCH_MS && blame.symptom > Symptom::Uneven)
}

/// Whether the trouble is frequent enough to be seen as judder.
pub fn is_frequent(stream: &Stream, blames: &[Blame]) -> bool {
    let frames = &stream.frames;
    let pattern = ((INCIDENTS as f64 * stream.length() / WINDOW_MS) as usize).clamp(FEWEST_INCIDENTS, INCIDENTS);
    most_in_window(frames, incidents(blames).into_iter().map(|(frame, _)| frame)) >= pattern
        || is_many(frames, most_in_window(frames, blames.iter().map(|blame| blame.frame)))
}

pub fn is_many(frames: &[Frame], count: usize) -> bool {
    count >= (frames.len() / 4).clamp(FEWEST_FRAMES, TROUBLED_FRAMES)
}

/// The most of the frames at `indices` that lie within one minute.
pub fn most_in_window(frames: &[Frame], indices: impl Iterator<Item = usize>) -> usize {
    let times: Vec<_> = indices.map(|index| frames[index].time).collect();
    let mut start = 0;
    let counts = times.iter().enumerate().map(|(end, time)| {
        while time - times[start] > WINDOW_MS {
            start += 1;
        }
        end - start + 1
    });
    counts.max().unwrap_or(0)
}

/// The seconds between the worst incidents, if they come regularly. Small ones at random between them are passed over.
pub fn interval(frames: &[Frame], blames: &[Blame]) -> Option<f64> {
    let incidents = incidents(blames);
    let mut harms: Vec<_> = incidents.iter().map(|(_, harm)| *harm).collect();
    harms.sort_unstable_by(|one, other| other.total_cmp(one));
    let least = harms.get(FEWEST_GAPS)? / 2.0;
    let times: Vec<_> = incidents.iter().filter(|it| it.1 >= least).map(|(frame, _)| frames[*frame].time).collect();
    let gaps = || times.windows(2).map(|pair| (pair[1] - pair[0]) as f32);
    let usual = median(gaps()).filter(|usual| *usual >= SHORTEST_INTERVAL_MS)?;
    let regular = gaps().filter(|gap| (gap - usual).abs() <= usual * REGULAR_TOLERANCE).count();
    (regular as f64 >= gaps().count() as f64 * REGULAR_SHARE).then(|| rounded(f64::from(usual) / 1e3))
}
