//! The viewer's trace.

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use steadyframe::App;
use steadyframe::render::PASS_NAMES;
use steadyframe_trace::{TraceError, TraceWriter};

#[derive(Default)]
pub struct Recording {
    writer: Option<TraceWriter>,
    has_failed: bool,
}

impl Recording {
    /// The file is made once there is a host, so that a run which cannot start leaves an earlier trace as it is.
    pub fn install(app: &mut App, path: Option<PathBuf>) -> Rc<RefCell<Self>> {
        let recording = Rc::new(RefCell::new(Self::default()));
        let Some(path) = path else { return recording };
        let (started, running) = (recording.clone(), recording.clone());
        app.on_start(move |app| {
            started.borrow_mut().writer = Some(create(&path, &settings(app))?);
            Ok(())
        });
        app.on_record(move |_, record| {
            let Self { writer, has_failed } = &mut *running.borrow_mut();
            // A full disk is no reason to go dark on someone in a headset. The writer keeps the error for the end.
            if let Some(Err(error)) = writer.as_mut().filter(|_| !*has_failed).map(|writer| writer.write(record)) {
                tracing::error!("{error}; the run goes on with no trace");
                *has_failed = true;
            }
            Ok(())
        });
        recording
    }

    pub fn finish(&mut self) -> Result<(), TraceError> {
        self.writer.take().map_or(Ok(()), TraceWriter::finish)
    }
}

pub type TraceSettings = Vec<(&'static str, String)>;

pub fn create(path: &Path, settings: &TraceSettings) -> Result<TraceWriter, TraceError> {
    TraceWriter::create(path, settings, &PASS_NAMES)
}

/// What a reader needs to know of the run, as it is now.
pub fn settings(app: &App) -> TraceSettings {
    let word = |value: &dyn std::fmt::Debug| format!("{value:?}").to_lowercase();
    let (host, pacer, graphics) = (app.host(), app.pacer, app.graphics);
    let known = [
        ("host", Some(host.name.to_owned())),
        ("runtime", host.runtime.clone()),
        ("adapter", Some(host.adapter.clone())),
        ("size", app.options.size.map(|[width, height]| format!("{width}x{height}"))),
        ("hz", app.options.hz.map(|hz| hz.to_string())),
        ("clock", Some(word(&app.pose_clock))),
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
