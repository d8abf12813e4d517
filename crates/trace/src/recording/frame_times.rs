//! Reads logs that have only the time from each frame to the next: MangoHud's, and OCAT's of a VR compositor.

use super::{Format, Frame, LONGEST, Maybe, Recording, Stream};
use crate::rank::median;
use crate::table::{Header, Table};
use crate::{Cause, TraceError};

const OCAT_VR: &str = "MsBetweenAppPresents";
/// MangoHud wrote microseconds before version 0.7. The rate times the frame time is then a million, not a thousand.
const MICROSECONDS: f32 = 30_000.0;
/// Rows that lie this many frame times apart, or as much closer, are samples taken on a timer.
const SAMPLED: f32 = 1.5;

pub fn is_header(header: &Header) -> bool {
    (header.has("fps") && header.has("frametime")) || header.has(OCAT_VR)
}

struct Entry {
    length: f64,
    fps: Option<f64>,
    /// Nanoseconds since the log began.
    elapsed: Option<f64>,
    gpu_load: Option<f64>,
}

pub fn read(table: Table) -> Result<Recording, TraceError> {
    let header = table.header();
    let format = if header.has(OCAT_VR) { Format::Ocat } else { Format::Mangohud };
    let length = header.column(&[OCAT_VR, "frametime"]);
    let [fps, elapsed, gpu_load] = ["fps", "elapsed", "gpu_load"].map(|name| header.column(&[name]));
    let (mut table, mut entries) = (table.lenient(&[length])?, Vec::new());
    while let Some(entry) = table.next(|cells| {
        let optional = |column| cells.number(column).ok().flatten();
        let millis = cells.number(length)?.filter(|millis| (0.0..LONGEST).contains(millis));
        let length = millis.ok_or_else(|| cells.wrong(length, "is no frame time"))?;
        Ok(Entry { length, fps: optional(fps), elapsed: optional(elapsed), gpu_load: optional(gpu_load) })
    })? {
        // OCAT writes 0 for a refresh with no new frame, and MangoHud before it has timed one.
        entries.extend((entry.length > 0.0).then_some(entry));
    }
    if median(entries.iter().filter_map(|entry| Some((entry.fps? * entry.length) as f32))) > Some(MICROSECONDS) {
        entries.iter_mut().for_each(|entry| entry.length /= 1e3);
    }
    if let Some(interval) = sampling_interval(&entries) {
        let problem = format!(
            "it has a sample every {interval:.0} ms, and not a row for each frame, so it misses most hitches and cannot \
             show judder. Record again with MangoHud's log_interval=0"
        );
        return Err(Cause::Format(problem).of(table.path()));
    }
    let mut time = entries.first().map_or(0.0, |first| -first.length);
    let frames = (1..).zip(&entries).map(|(number, entry)| {
        time += entry.length;
        // A driver that gives no load leaves it at 0.
        let gpu_load = entry.gpu_load.map(|load| load as u8).filter(|load| *load > 0);
        Frame { number, time, step: Maybe::new(Some(entry.length)), gpu_load, ..Frame::default() }
    });
    let stream = Stream { frames: frames.collect(), ..Stream::default() };
    let note = "The log has no display times, so a step is the time between two presents.".to_owned();
    Ok(Recording::of_streams(table.path(), format, vec![stream], [table.notes(), &[note]].concat()))
}

/// The milliseconds between rows, if they were written on a timer and not once a frame.
fn sampling_interval(entries: &[Entry]) -> Option<f32> {
    let gaps = || entries.windows(2).filter_map(|it| Some(((it[1].elapsed? - it[0].elapsed?) / 1e6, it[1].length)));
    // Row by row, since the median of frames that alternate may be either length.
    let ratio = median(gaps().map(|(gap, length)| (gap / length) as f32))?;
    // The oldest versions count `elapsed` in microseconds. No timer is a hundred times as fast as the frames.
    let unit = if ratio < 0.01 { 1e3 } else { 1.0 };
    let is_sampled = ratio > 0.0 && !(1.0 / SAMPLED..=SAMPLED).contains(&(ratio * unit));
    median(gaps().map(|(gap, _)| gap as f32 * unit)).filter(|_| is_sampled)
}
