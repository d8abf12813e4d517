//! The trace that [`Options::trace`](crate::Options::trace) asks for.

use steadyframe_core::FrameRecord;
use steadyframe_render::PASS_NAMES;
use steadyframe_trace::{TraceError, TraceWriter};

use crate::App;

/// A resource while a trace is written.
struct Recording {
    writer: TraceWriter,
    has_rows: bool,
    has_failed: bool,
}

impl App {
    /// Called once there is a host, so that a run which cannot start leaves an earlier trace as it is.
    pub(crate) fn start_trace(&mut self) -> Result<(), TraceError> {
        if let Some(path) = &self.options.trace {
            let writer = TraceWriter::create(path, &self.trace_settings(), &PASS_NAMES)?;
            self.resources.insert(Recording { writer, has_rows: false, has_failed: false });
        }
        Ok(())
    }

    /// A full disk is no reason to go dark on someone in a headset. The writer keeps the error for the end.
    pub(crate) fn write_trace(&mut self, record: &FrameRecord) {
        let Some(recording) = self.resources.get_mut::<Recording>().filter(|it| !it.has_failed) else { return };
        recording.has_rows = true;
        if let Err(error) = recording.writer.write(record) {
            tracing::error!("{error}; the run goes on with no trace");
            recording.has_failed = true;
        }
    }

    /// A run that failed before its first frame keeps the earlier trace.
    pub(crate) fn finish_trace(&mut self, has_run_failed: bool) -> Result<(), TraceError> {
        let recording = self.resources.remove::<Recording>().filter(|it| it.has_rows || !has_run_failed);
        recording.map_or(Ok(()), |recording| recording.writer.finish())
    }

    /// The settings that head a trace, as they are now.
    pub fn trace_settings(&self) -> Vec<(&'static str, String)> {
        let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
        let (host, pacer, graphics) = (self.host(), self.pacer, self.graphics);
        let known = [
            ("host", Some(host.name.to_owned())),
            ("runtime", host.runtime.clone()),
            ("adapter", Some(host.adapter.clone())),
            ("size", self.options.size.map(|[width, height]| format!("{width}x{height}"))),
            ("hz", self.options.hz.map(|hz| hz.to_string())),
            ("clock", Some(word(&self.pose_clock))),
            ("wait", Some(word(&pacer.wait))),
            ("pacing", Some(word(&pacer.pacing))),
            ("min_pixels", Some(pacer.min_pixels.to_string())),
            ("max_fps", pacer.max_fps.map(|fps| fps.to_string())),
            ("prefer", Some(word(&pacer.prefer))),
            ("aa", Some(word(&graphics.anti_aliasing))),
            ("sun", Some(graphics.sun.intensity.to_string())),
            ("foveation", Some(graphics.foveation.to_string())),
            ("occlusion", Some(word(&graphics.occlusion))),
        ];
        known.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }
}
