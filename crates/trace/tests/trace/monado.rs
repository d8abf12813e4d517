//! Monado's metrics, alone and joined to a trace.

use prost::encoding::{WireType, encode_key, encode_varint};
use steadyframe_trace::{Fault, Format, Motion, Recording, Report};

use crate::support::{file, report};

const PERIOD: u64 = 10_000_000;
const MILLI: u64 = 1_000_000;
const FRAMES: u64 = 400;

fn record(out: &mut Vec<u8>, kind: u32, fields: &[(u32, u64)]) {
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    for (tag, value) in fields {
        prost::encoding::uint64::encode(*tag, value, &mut inner);
    }
    encode_key(kind, WireType::LengthDelimited, &mut outer);
    encode_varint(inner.len() as u64, &mut outer);
    outer.extend(inner);
    encode_varint(outer.len() as u64, out);
    out.extend(outer);
}

/// A frame's prediction, wake-up, end of CPU work and end of GPU work. The GPU is slow in one frame of 40.
fn moments(frame: u64) -> [u64; 4] {
    let predicted = (100 + frame) * PERIOD;
    let gpu = if frame % 40 == 20 { 9 } else { 3 };
    [predicted, predicted - 11 * MILLI, predicted - 9 * MILLI, predicted - (9 - gpu) * MILLI]
}

/// The slow frames miss their refresh, which shows the frame before again, and the next frame replaces them.
fn metrics() -> Vec<u8> {
    metrics_of(1)
}

/// As in Monado 25, each of the apps, one after another, counts its frames and its refreshes from 1.
fn metrics_of(apps: u64) -> Vec<u8> {
    let mut out = Vec::new();
    record(&mut out, 1, &[(1, 1), (2, 1)]);
    for refresh in 1..=FRAMES * apps {
        let ([predicted, woke, delivered, done], frame) = (moments(refresh), (refresh - 1) % FRAMES + 1);
        let times = [(6, predicted), (7, PERIOD), (8, predicted), (10, woke), (12, delivered), (13, done)];
        let session = (refresh - 1) / FRAMES;
        record(&mut out, 2, &[&[(1, session), (2, frame)], &times[..]].concat());
        record(&mut out, 4, &[(1, frame), (2, predicted), (3, PERIOD)]);
        record(&mut out, 3, &[(1, session), (2, frame - u64::from(frame % 40 == 20)), (3, frame)]);
    }
    out
}

fn trace(shift: u64) -> String {
    let row = |frame| {
        let [predicted, woke, end, done] = moments(frame).map(|nanos| nanos + shift);
        format!("{predicted},{predicted},{PERIOD},{woke},{end},{end},{end},{done},drawn\n")
    };
    let header = "predicted_ns,posed_ns,period_ns,taken_ns,encoded_ns,submit_ns,gpu_start_ns,gpu_end_ns,outcome";
    // The service was killed before it wrote the last two frames.
    format!("{header}\n{}", (1..=FRAMES + 2).map(row).collect::<String>())
}

#[test]
fn the_metrics_alone_give_missed_frames_and_their_cause() {
    let judged = report(metrics());
    assert_eq!((judged.format, judged.rows, judged.missed, judged.skipped), (Format::Monado, 400, Some(10), Some(0)));
    assert_eq!((judged.verdicts[0].kind, judged.missed_is_estimate), (Fault::GpuLate, false), "{judged}");
}

#[test]
fn apps_that_ran_one_after_another_are_kept_apart() {
    let judged = report(metrics_of(2));
    assert_eq!(judged.streams.iter().map(|stream| stream.measures.missed).collect::<Vec<_>>(), [Some(10); 2]);
}

#[test]
fn metrics_that_were_cut_lose_their_last_record() {
    let whole = metrics();
    let judged = report(&whole[..whole.len() - 3]);
    assert!(
        judged.streams[0].measures.frames.shown == Some(389) && judged.notes[0].contains("end within a record"),
        "{judged}"
    );
}

#[test]
fn a_trace_takes_its_shown_times_from_the_metrics_of_the_same_run_only() {
    let join = |trace: String, metrics: Vec<u8>| Recording::open_with_monado(file(trace), file(metrics));
    let judged = Report::new(join(trace(1), metrics()).unwrap(), Motion::default());
    assert_eq!((judged.missed, judged.missed_is_estimate, judged.hops), (Some(10), false, Some(0)), "{judged}");
    assert!(join(trace(900 * PERIOD), metrics()).err().unwrap().to_string().contains("the same run"));
    assert!(join(trace(0), trace(0).into()).err().unwrap().to_string().contains("not Monado's metrics"));
}

#[test]
fn a_version_1_trace_from_monado_gets_an_estimate_of_its_missed_frames() {
    let settings = "# steadyframe trace version 1\n# host = openxr\n# runtime = Monado: Simulated HMD\n";
    let judged = report(format!("{settings}{}", trace(0)));
    // The first of the ten slow frames comes before the runtime's deadline is known.
    assert_eq!((judged.missed, judged.missed_is_estimate), (Some(9), true), "{judged}");
}
