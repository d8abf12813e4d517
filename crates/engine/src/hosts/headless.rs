//! The app on a simulated headset.

use steadyframe_core::HostError;
use steadyframe_gpu::{Gpu, Target};
use steadyframe_headless::{Config, HeadlessHost};

use super::{Attempt, GpuHost};
use crate::{App, Running};

/// A software GPU gets an eighth of each of a headset's sides. At the full size it takes seconds over a frame.
const SOFTWARE_DIVISOR: u32 = 8;

impl GpuHost for HeadlessHost {
    fn gpu(&self) -> &Gpu {
        self.gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        Some(self.target().clone())
    }
}

pub(super) fn attempt(app: App) -> Attempt {
    let (size, hz) = (app.options.size, app.options.hz);
    let connect = move |requirements: &_| {
        let gpu = Gpu::headless(requirements).map_err(|error| HostError::Unavailable(error.to_string()))?;
        let usual = Config::default();
        let divisor = if gpu.is_software() { SOFTWARE_DIVISOR } else { 1 };
        let size = size.unwrap_or(usual.size.map(|side| side / divisor));
        HeadlessHost::on(Config { size, hz: hz.map_or(usual.hz, f64::from), ..usual }, gpu)
    };
    super::attempt(app, connect, Running::run)
}
