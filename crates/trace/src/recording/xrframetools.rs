//! Reads the CSV that XRFrameTools exports: each OpenXR frame's display time and costs, and no shown times.

use super::{Format, Frame, LONGEST, Maybe, Recording, SHORT_STEPS, Stream};
use crate::rank::{median, percentile};
use crate::table::{Header, Table};
use crate::{Cause, TraceError};

const INTERVAL: &str = "Frame Interval (µs)";
/// No display refreshes within this many milliseconds. Display times that are closer are in another unit, or wrong.
const SHORTEST_REFRESH: f64 = 1.0;
/// A step is sustained if it is the median of this many in a row. Catching up after a hitch takes fewer.
const SUSTAINED: usize = 16;
/// Steps up to this many times the shortest sustained one differ from it only by jitter.
const JITTER: f32 = 1.25;

pub fn is_header(header: &Header) -> bool {
    header.has(INTERVAL)
}

pub fn read(table: Table) -> Result<Recording, TraceError> {
    let names = [INTERVAL, "App CPU (µs)", "Render CPU (µs)", "Render GPU (µs)", "Count", "Display XrTime"];
    let columns = names.map(|name| table.header().column(&[name]));
    let [lengths @ .., count, display_time] = columns;
    let mut table = table.lenient(&columns)?;
    let (mut frames, mut counts, mut last) = (Vec::<Frame>::new(), Vec::new(), (None, 0));
    while let Some((millis, count, display_time)) = table.next(|cells| {
        let mut millis = [None; 4];
        for (length, column) in millis.iter_mut().zip(lengths) {
            // What was not measured is 0.
            *length = cells.number(column)?.map(|micros| micros / 1e3).filter(|it| *it > 0.0 && *it < LONGEST);
        }
        // A spreadsheet rounds the display time. The interval then stands in.
        Ok((millis, cells.number(count)?, cells.integer::<i64>(display_time).ok().flatten()))
    })? {
        let [interval, update, encode, gpu] = millis;
        let (before, damaged) = std::mem::replace(&mut last, (display_time, table.damaged()));
        let spacing = display_time.zip(before).map(|(now, before)| now.saturating_sub(before) as f64 / 1e6);
        let spacing = spacing.filter(|millis| *millis >= SHORTEST_REFRESH);
        let step = spacing.or(interval).filter(|step| *step > 0.0 && damaged == table.damaged() && !frames.is_empty());
        counts.extend(count.map(|count| count as f32));
        frames.push(Frame {
            number: frames.len() as u64 + 1,
            time: frames.last().map_or(0.0, |last| last.time + interval.unwrap_or(0.0)),
            step: Maybe::new(step),
            updated: Maybe::new(update),
            encoded: Maybe::new(encode.map(|encode| encode + update.unwrap_or(0.0))),
            gpu: Maybe::new(gpu),
            ..Frame::default()
        });
    }
    if let Some(count) = median(counts.into_iter()).filter(|count| *count > 1.0) {
        let problem = format!(
            "each of its rows is the average of {count} frames, which hides judder. Export the log again with 1 frame \
             per row"
        );
        return Err(Cause::Format(problem).of(table.path()));
    }
    let period = refresh(&frames);
    for frame in &mut frames {
        frame.period = Maybe::new(period.map(f64::from));
        frame.skipped = frame.step.get().zip(period).map_or(0, |(step, period)| ((step / period).round() - 1.0) as u16);
    }
    let skipped = period.map(|_| frames.iter().map(|frame| u64::from(frame.skipped)).sum());
    let stream = Stream { frames, skipped, is_posed: true, ..Stream::default() };
    let note = "The log has no shown times, so a step is the time between two predicted display times. The shortest \
                sustained step is assumed to be one refresh.";
    Ok(Recording::of_streams(
        table.path(),
        Format::Xrframetools,
        vec![stream],
        [table.notes(), &[note.into()]].concat(),
    ))
}

/// The shortest sustained step, since most of a log may be at half rate. The shorter steps count even if never in a row.
fn refresh(frames: &[Frame]) -> Option<f32> {
    let steps: Vec<_> = frames.iter().filter_map(|frame| frame.step.get()).collect();
    let sustained = steps.chunks_exact(SUSTAINED).filter_map(|run| median(run.iter().copied()));
    let shortest = sustained.fold(percentile(steps.iter().copied(), SHORT_STEPS)?, f32::min);
    median(steps.into_iter().filter(|step| *step <= shortest * JITTER))
}
