//! The app on a headset.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};

use steadyframe_core::{FrameRecord, FrameTime};
use steadyframe_gpu::{Gpu, Target};
use steadyframe_openxr::{Config, OpenXrHost, Timeouts};

use super::{Attempt, GpuHost};
use crate::{App, Extension, HostChoice, Options, Result, Running};

impl GpuHost for OpenXrHost {
    fn gpu(&self) -> &Gpu {
        self.gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        let [color, depth] = self.formats();
        let target = super::stand_in(self.gpu(), self.size(), 2, color?);
        Some(if depth.is_some() { target.with_offscreen_depth(self.gpu()) } else { target })
    }

    fn runtime(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

pub(super) fn attempt(app: App) -> Attempt {
    let Options { name, size, hz, openxr, host, duration, .. } = app.options.clone();
    let timeouts = openxr.timeouts.clone().map(|timeouts| Timeouts { stop: app.stop_handle(), ..timeouts });
    let config =
        Config { name, size: size.or(openxr.size), refresh_rate: hz.or(openxr.refresh_rate), timeouts, ..openxr };
    // A runtime gets its long time to start only where nothing else is waiting: no other host, end or recovery.
    let mut can_wait = host == HostChoice::OpenXr && duration.is_none();
    let connect = move |requirements: &_| {
        let mut config = config.clone();
        if let (false, Some(timeouts)) = (std::mem::take(&mut can_wait), &mut config.timeouts) {
            timeouts.start = timeouts.start.min(timeouts.call);
        }
        OpenXrHost::new(config, requirements)
    };
    let run = |mut running: Running<OpenXrHost>| {
        running.app().add_extension(Alarm::default());
        #[cfg(feature = "window")]
        if running.app().options.mirror {
            return super::mirror::run(running);
        }
        running.run()
    };
    super::attempt(app, connect, run)
}

/// Stops the app from another thread when its duration is over, since the loop's may be waiting for a frozen runtime.
/// The thread ends when this is dropped.
#[derive(Default)]
struct Alarm(Option<Sender<()>>);

impl Alarm {
    fn set(&mut self, app: &App) -> Result {
        let Some(duration) = app.options.duration.filter(|_| self.0.is_none()) else { return Ok(()) };
        let ((alive, dropped), stop) = (mpsc::channel(), app.stop_handle());
        self.0 = Some(alive);
        std::thread::Builder::new().name("alarm".into()).spawn(move || {
            if dropped.recv_timeout(duration.to_duration()) == Err(RecvTimeoutError::Timeout) {
                stop.request();
            }
        })?;
        Ok(())
    }
}

/// The duration counts from the first frame, which may be one that the app does not draw.
impl Extension for Alarm {
    fn prepare(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.set(app)
    }

    fn record(&mut self, app: &mut App, _: &FrameRecord) -> Result {
        self.set(app)
    }
}
