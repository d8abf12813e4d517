//! A timeline in the Trace Event format, which Perfetto opens.

use std::io::{self, Write};

use serde_json::json;

use super::{Fault, Report, StreamReport};
use crate::recording::{Frame, Stream};

const TRACKS: [&str; 4] = ["CPU", "GPU", "GPU passes", "Display"];
const CPU: usize = 0;
const GPU: usize = 1;
const PASSES: usize = 2;
const DISPLAY: usize = 3;

pub fn write(reports: &[&Report], out: &mut impl Write) -> io::Result<()> {
    write!(out, "{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[")?;
    let streams = reports.iter().flat_map(|report| report.streams.iter().map(move |stream| (report, stream)));
    for (pid, (report, stream)) in (1..).zip(streams) {
        let name = json!({ "name": format!("{}: {}", report.file, stream.name) });
        let comma = if pid == 1 { "" } else { "," };
        write!(out, "{comma}\n{}", json!({ "ph": "M", "pid": pid, "name": "process_name", "args": name }))?;
        let mut process = Process { out, pid, free: [0; TRACKS.len()] };
        for (track, name) in TRACKS.iter().enumerate() {
            let tid = process.tid(track);
            let event = json!({ "ph": "M", "pid": pid, "tid": tid, "name": "thread_name", "args": { "name": name } });
            write!(process.out, ",\n{event}")?;
        }
        process.frames(report.stream(stream), stream)?;
    }
    writeln!(out, "\n]}}")
}

struct Process<'a, W> {
    out: &'a mut W,
    pid: usize,
    /// The nanosecond at which each track's last slice ends. Perfetto drops slices that overlap.
    free: [i64; TRACKS.len()],
}

fn nanos(frame: &Frame, moment: f32) -> i64 {
    ((frame.time + f64::from(moment)) * 1e6).round().max(0.0) as i64
}

fn micros(nanos: i64) -> f64 {
    nanos as f64 / 1e3
}

impl<W: Write> Process<'_, W> {
    fn tid(&self, track: usize) -> usize {
        (self.pid << 16) + track
    }

    fn frames(&mut self, stream: &Stream, report: &StreamReport) -> io::Result<()> {
        let pass_names: Vec<_> = stream.passes.iter().map(|(name, _)| json!(name).to_string()).collect();
        let mut on_display: Option<(&Frame, i64)> = None;
        for (index, frame) in stream.frames.iter().enumerate() {
            self.work(frame)?;
            // The file has each pass's length and not its start, so they are laid end to end.
            let mut start = frame.gpu_start.get();
            for (name, (_, lengths)) in pass_names.iter().zip(&stream.passes) {
                let end = start.zip(lengths[index].get()).map(|(start, length)| start + length);
                self.stage(PASSES, name, frame, start, end)?;
                start = end.or(start);
            }
            if frame.starts_anew {
                self.display(on_display.take(), None)?;
            }
            if let Some(shown) = frame.shown.get().map(|shown| nanos(frame, shown)) {
                self.display(on_display.replace((frame, shown)), Some(shown))?;
            }
            self.marks(frame, report.fault_of(index))?;
        }
        self.display(on_display, None)
    }

    fn work(&mut self, frame: &Frame) -> io::Result<()> {
        let encode = if frame.updated.get().is_some() { "\"encode\"" } else { "\"frame\"" };
        self.stage(CPU, "\"update\"", frame, Some(0.0), frame.updated.get())?;
        self.stage(CPU, encode, frame, Some(frame.encode_start()), frame.encoded.get())?;
        self.stage(CPU, "\"latch and submit\"", frame, frame.latch.get(), frame.submit.get())?;
        self.stage(GPU, "\"frame\"", frame, frame.gpu_start.get(), frame.gpu_end.get())
    }

    /// A frame stays until the next. The last before a pause is drawn as long as its own step.
    fn display(&mut self, shown: Option<(&Frame, i64)>, until: Option<i64>) -> io::Result<()> {
        let Some((frame, from)) = shown else { return Ok(()) };
        let name = if frame.generated { "\"generated\"" } else { "\"shown\"" };
        let own_step = (frame.step.get().unwrap_or(0.0) * 1e6) as i64;
        self.slice(DISPLAY, name, frame, from, until.unwrap_or(from.saturating_add(own_step)))
    }

    fn marks(&mut self, frame: &Frame, fault: Option<Fault>) -> io::Result<()> {
        let (pid, tid) = (self.pid, self.tid(DISPLAY));
        let ts = micros(nanos(frame, frame.shown.get().unwrap_or(0.0)));
        for (name, value) in [("animation error", frame.error), ("pixels", frame.pixels.get().map(f64::from))] {
            if let Some(value) = value {
                write!(
                    self.out,
                    ",\n{{\"ph\":\"C\",\"pid\":{pid},\"ts\":{ts},\"name\":\"{name}\",\"args\":{{\"value\":{value:.4}}}}}"
                )?;
            }
        }
        let marks = [("hop", frame.is_hop()), ("skip", frame.skipped > 0), ("missed", frame.missed == Some(true))];
        for (name, _) in marks.into_iter().filter(|(_, applies)| *applies) {
            let args = json!({ "frame": frame.number, "cause": fault });
            write!(
                self.out,
                ",\n{}",
                json!({ "ph": "i", "s": "t", "pid": pid, "tid": tid, "ts": ts, "name": name, "args": args })
            )?;
        }
        Ok(())
    }

    fn stage(&mut self, track: usize, name: &str, frame: &Frame, from: Option<f32>, to: Option<f32>) -> io::Result<()> {
        from.zip(to).map_or(Ok(()), |(from, to)| self.slice(track, name, frame, nanos(frame, from), nanos(frame, to)))
    }

    /// `name` is a JSON string.
    fn slice(&mut self, track: usize, name: &str, frame: &Frame, from: i64, to: i64) -> io::Result<()> {
        let from = from.max(self.free[track]);
        self.free[track] = to.max(from);
        let (pid, tid, number) = (self.pid, self.tid(track), frame.number);
        let (ts, dur) = (micros(from), micros(self.free[track] - from));
        write!(
            self.out,
            ",\n{{\"ph\":\"X\",\"pid\":{pid},\"tid\":{tid},\"ts\":{ts},\"dur\":{dur},\"name\":{name},\"args\":{{\"frame\":{number}}}}}"
        )
    }
}
