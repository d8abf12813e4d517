//! The app on a headset.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use steadyframe_core::{Event, FrameRecord, FrameTime, HostError, Permit, Span, Stop};
use steadyframe_gpu::{Gpu, MotionTarget, QuadLayer, Target};
use steadyframe_openxr::{Action, Config, OpenXrHost, Timeouts};

use super::{Attempt, GpuHost};
use crate::{App, Extension, HostChoice, Options, Result, Running};

impl GpuHost for OpenXrHost {
    fn gpu(&self) -> &Gpu {
        self.gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        let [color, depth] = self.formats();
        let target = super::stand_in(self.gpu(), self.size(), 2, color?);
        let motion = self.motion_size().map(|size| MotionTarget::offscreen(self.gpu(), size, 2));
        let target = Target { motion, ..target };
        Some(if depth.is_some() { target.with_offscreen_depth(self.gpu()) } else { target })
    }

    fn show_quads(&mut self, layers: &[QuadLayer], permit: &Permit) -> Result<Vec<u64>, HostError> {
        self.show_quads(layers, permit)
    }

    fn exchange(&mut self, app: &mut App) {
        super::openxr_sync::exchange(app, self);
    }

    /// The status reads the activity's events.
    #[cfg(target_os = "android")]
    fn keep_alive(&mut self, _: &Permit) -> Result<steadyframe_core::Status, HostError> {
        steadyframe_core::Host::status(self)
    }

    fn runtime(&self) -> Option<String> {
        Some(self.name().to_owned())
    }
}

pub(super) fn attempt(app: App) -> Attempt {
    let Options { name, size, hz, openxr, host, duration, .. } = app.options.clone();
    let timeouts = openxr.timeouts.clone().map(|timeouts| Timeouts { stop: app.stop_handle(), ..timeouts });
    let actions = app.input.actions.iter().map(|(action, _)| action.clone());
    let actions = actions.map(|crate::Action { name, is_axis, paths, .. }| Action { name, is_axis, paths }).collect();
    let origin = app.options.origin_or(openxr.origin);
    let config = Config {
        name,
        origin,
        actions,
        size: size.or(openxr.size),
        refresh_rate: hz.or(openxr.refresh_rate),
        eye_tracking: openxr.eye_tracking || app.graphics.foveation,
        #[cfg(all(feature = "android", target_os = "android"))]
        activity: openxr.activity.clone().or_else(super::android::activity),
        timeouts,
        ..openxr
    };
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
struct Alarm {
    first_frame: Option<Instant>,
    duration: Option<Span>,
    deadlines: Option<Sender<Option<Instant>>>,
}

impl Alarm {
    /// Follows the app's duration, which a callback may change or clear.
    fn set(&mut self, app: &App) -> Result {
        let first_frame = *self.first_frame.get_or_insert_with(Instant::now);
        if std::mem::replace(&mut self.duration, app.options.duration) == app.options.duration {
            return Ok(());
        }
        let deadlines = match &self.deadlines {
            Some(deadlines) => deadlines,
            None => self.deadlines.insert(start_alarm(app.stop_handle())?),
        };
        // The thread has gone only if it has rung.
        deadlines.send(self.duration.and_then(|duration| first_frame.checked_add(duration.to_duration()))).ok();
        Ok(())
    }
}

fn start_alarm(stop: Stop) -> std::io::Result<Sender<Option<Instant>>> {
    let (sender, deadlines) = mpsc::channel::<Option<Instant>>();
    std::thread::Builder::new().name("alarm".into()).spawn(move || {
        let mut left = Duration::MAX;
        loop {
            match deadlines.recv_timeout(left) {
                Ok(deadline) => {
                    left = deadline.map_or(Duration::MAX, |at| at.saturating_duration_since(Instant::now()))
                }
                Err(RecvTimeoutError::Timeout) => return stop.request(),
                Err(RecvTimeoutError::Disconnected) => return,
            }
        }
    })?;
    Ok(sender)
}

/// The duration counts from the first frame, which may be one that the app does not draw.
impl Extension for Alarm {
    fn prepare(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.set(app)
    }

    fn update(&mut self, app: &mut App, _: FrameTime) -> Result {
        self.set(app)
    }

    fn event(&mut self, app: &mut App, _: Event) -> Result {
        if self.first_frame.is_some() { self.set(app) } else { Ok(()) }
    }

    fn record(&mut self, app: &mut App, _: &FrameRecord) -> Result {
        self.set(app)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_alarm_follows_a_duration_that_is_extended_cleared_or_shortened() {
        let (soon, late) = (Some(Span::from_secs(1)), Some(Span::from_secs(3600)));
        let [extended, cleared, shortened] =
            [[soon, late], [soon, None], [late, Some(Span::from_millis(1200))]].map(|durations| {
                let (mut app, mut alarm) = (App::new("test"), Alarm::default());
                for duration in durations {
                    app.options.duration = duration;
                    alarm.set(&app).unwrap();
                }
                (app.stop_handle(), alarm)
            });
        let start = Instant::now();
        while !shortened.0.is_requested() {
            assert!(start.elapsed() < Duration::from_secs(60), "it never rang");
            std::thread::sleep(Duration::from_millis(10));
        }
        assert!(!extended.0.is_requested() && !cleared.0.is_requested());
    }
}
