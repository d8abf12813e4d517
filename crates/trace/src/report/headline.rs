//! Which streams are judged, which one the report opens with, and the sentence that it opens with.

use steadyframe_core::HOP;

use super::wording::{counted, listed, millis};
use super::{Fault, Measures, StreamReport, Verdict};
use crate::recording::Stream;

/// A remark is made of what lasts this share of a run. The pacer's first frames and its trials are less.
const REMARKABLE: f64 = 0.05;
/// A run with no verdict is too short to call clean under this many seconds, or three times as many if it has a hop.
const TOO_SHORT: f64 = 1.0;
/// A program that spends most of its time in gaps of this many milliseconds draws on demand, as a browser does.
const IDLE_MS: f64 = 250.0;
/// So does one whose frames lie this many milliseconds apart on average.
const SLOWEST_MS: f64 = 100.0;
/// The headline is about a stream with at least this share of the longest one's frames, and not a splash screen's.
const LEAST_SHARE: f64 = 0.1;
/// If the longest has no verdict, this many frames are enough.
const FEWEST_FRAMES: f64 = 100.0;

/// A sentence, if a stream's gaps are no fault. `longest` is the file's main stream.
pub fn why_not_judged(stream: &Stream, longest: &Stream) -> Option<String> {
    let gaps = stream.frames.windows(2).map(|pair| pair[1].time - pair[0].time);
    let is_sporadic = gaps.filter(|gap| *gap > IDLE_MS).sum::<f64>() * 2.0 > stream.length()
        || stream.length() > stream.frames.len() as f64 * SLOWEST_MS;
    if stream.is_compositor() {
        Some("Not judged: the desktop's compositor presents only when something changes.".to_owned())
    } else if !std::ptr::eq(stream, longest) && is_sporadic {
        Some("Not judged: it presents only now and then. Choose it with --process to judge it.".to_owned())
    } else {
        None
    }
}

/// The place of the stream that judders most among `streams`, which has the main one first.
pub fn choose(streams: &[(StreamReport, Vec<Verdict>)]) -> usize {
    let least = streams[0].0.measures.frames.taken as f64 * LEAST_SHARE;
    let least = if streams[0].1.is_empty() { least.min(FEWEST_FRAMES) } else { least };
    let troubled = |(stream, verdicts): &(StreamReport, Vec<Verdict>)| {
        let is_eligible = stream.measures.frames.taken as f64 >= least;
        let frames = verdicts.iter().filter(|verdict| !verdict.minor).map(|verdict| verdict.frames.max(1));
        if is_eligible { frames.sum() } else { 0 }
    };
    (0..streams.len()).rev().max_by_key(|place| troubled(&streams[*place])).unwrap_or(0)
}

/// The one sentence that a stream's part of a report opens with, and whether it calls the run clean.
pub fn conclusion(measures: &Measures, verdicts: &[Verdict]) -> (String, bool) {
    let about = if measures.missed_is_estimate { "about " } else { "" };
    let some = |count: Option<u64>, noun| count.filter(|count| *count > 0).map(|count| counted(count, noun));
    let missed = some(measures.missed, "missed frame").map(|missed| format!("{about}{missed}"));
    let counts = [missed, some(measures.hops, "hop"), some(measures.skipped, "skip")];
    let uneven = some(measures.uneven, "uneven step").filter(|_| !verdicts.is_empty());
    let tally = listed(counts).or(uneven).map(|list| format!("{list} in {:.1} s", measures.seconds));
    let is_judder = |verdict: &Verdict| !verdict.minor && (verdict.frames > 0 || verdict.kind == Fault::CadenceFlaps);
    let clean = |text: &str| (text.to_owned(), true);
    let is_even = measures.hops == Some(0) && measures.uneven == Some(0) && measures.skipped <= Some(0);
    let mut major = verdicts.iter().filter(|verdict| !verdict.minor).peekable();
    let is_only_misposed = major.peek().is_some() && major.all(|verdict| verdict.kind == Fault::WrongPoseTime);
    let text = match tally {
        Some(tally) if is_only_misposed => format!("Posed for the wrong time: {tally}."),
        None if is_only_misposed => "Posed for the wrong time.".to_owned(),
        Some(tally) if is_even && verdicts.iter().any(is_judder) => format!("Even, but not on time: {tally}."),
        Some(tally) if verdicts.iter().any(is_judder) => format!("It judders: {tally}."),
        None if verdicts.iter().any(is_judder) => "It judders.".to_owned(),
        Some(tally) if !verdicts.is_empty() => format!("Nearly smooth: {tally}."),
        None if !verdicts.is_empty() => "No judder was measured, but there is a fault to fix.".to_owned(),
        Some(tally) if measures.seconds < TOO_SHORT * 3.0 => format!("Too short to judge: {tally}."),
        Some(tally) => return clean(&format!("A clean run: {tally}, too few and too small to make a pattern.")),
        None if [measures.hops, measures.missed, measures.skipped, measures.uneven] == [None; 4] => {
            "Unknown: the file does not say when frames were shown, or whether any were skipped.".to_owned()
        }
        None if measures.seconds < TOO_SHORT => format!("Too short to judge: {:.1} s.", measures.seconds),
        None if measures.missed_is_estimate => return clean("A clean run, by estimate: the host gave no shown times."),
        None if measures.hops.is_some() => return clean("A clean run: no step hopped."),
        None => return clean("A clean run, as far as the file tells: without shown times, hops are unknown."),
    };
    (text, false)
}

/// What the pacer gave up on purpose, and what the clock made up for. Neither is a fault.
pub fn remarks(stream: &Stream, measures: &Measures) -> Vec<String> {
    let share = |count: u64| Some(count as f64 / measures.frames.taken as f64).filter(|share| *share > REMARKABLE);
    let slower = measures.cadence.iter().flatten().filter(|(cadence, _)| **cadence > 1);
    let slower = slower.filter_map(|(cadence, count)| {
        let rate = if *cadence == 2 { "half rate".to_owned() } else { format!("1/{cadence} of the display's rate") };
        let [cpu, gpu] = [measures.cpu_ms, measures.gpu_ms].map(|spread| millis(spread.map(|spread| spread.p95)));
        Some(format!(
            "The pacer ran {:.0}% of the frames at {rate}. A refresh is {}, and the slowest 5% of the frames take {cpu} \
             or more on the CPU and {gpu} on the GPU.",
            share(*count)? * 100.0,
            millis(measures.period_ms.map(|spread| spread.p50)),
        ))
    });
    let smaller = measures.pixels.filter(|pixels| pixels.mean < 1.0 - REMARKABLE).map(|pixels| {
        format!("To hold the rate, the pacer drew {:.0}% of the pixels on average.", pixels.mean * 100.0)
    });
    let is_noisy = |noise: Option<f32>| noise.is_some_and(|noise| f64::from(noise.abs()) > HOP.as_millis_f64());
    let filtered = stream
        .frames
        .iter()
        .filter(|it| is_noisy(it.prediction_noise.get()) && !is_noisy(it.pose_noise.get()) && !it.is_revised());
    let filtered = share(filtered.count() as u64).map(|share| {
        format!(
            "The host's predictions were noisy in {:.0}% of the frames, and the clock filtered that out.",
            share * 100.0
        )
    });
    slower.chain(smaller).chain(filtered).collect()
}
