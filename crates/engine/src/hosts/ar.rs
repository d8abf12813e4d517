//! The app over a camera's image, in a window.

use steadyframe_ar::{ArHost, Camera};
use steadyframe_core::{HostError, Stats};
use steadyframe_gpu::{Gpu, Target};
use steadyframe_scene::Environment;
use steadyframe_window::WindowHost;

use super::window::{self, InWindow};
use super::{Attempt, GpuHost};
use crate::{App, Error};

/// The estimate has no directions, so the environment needs few texels.
const ROOM_WIDTH: u32 = 16;

impl<H: GpuHost, C: Camera> GpuHost for ArHost<H, C> {
    fn gpu(&self) -> &Gpu {
        self.screen().gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        self.screen().stand_in().map(|target| Target { passthrough: true, can_crop: false, ..target })
    }

    fn room_light(&mut self) -> Option<Environment> {
        let mean = glam::Vec3::from(self.take_light()?.radiance());
        // Most rooms are lit from above, and even light would make everything look flat.
        Some(Environment::from_fn(ROOM_WIDTH, |direction| mean * (1.0 + 0.6 * direction.y)))
    }

    fn timeline(&self) -> Box<dyn crate::Timeline> {
        self.screen().timeline()
    }
}

impl<C: Camera + 'static> InWindow for ArHost<WindowHost, C> {
    fn window_host(&mut self) -> &mut WindowHost {
        self.screen_mut()
    }
}

impl App {
    /// Runs in a window, over the image of the camera that `open` starts: on iOS, `ArKit::start`. The camera's pose is the
    /// head's, and its estimate of the light is the scene's environment.
    pub fn run_in_ar<C: Camera + 'static>(
        mut self,
        open: impl Fn() -> Result<C, HostError> + 'static,
    ) -> Result<Stats, Error> {
        self.options.complete_from_environment()?;
        // The camera moves the head.
        self.options.simulator = crate::Simulator::Off;
        let over_camera = move |screen: WindowHost| {
            let (gpu, format) = (screen.gpu().clone(), screen.format());
            Ok(ArHost::new(screen, &gpu, format, open()?))
        };
        match window::attempt_with(self, over_camera) {
            Attempt::Ran(outcome) => *outcome,
            Attempt::Refused(_, error) => Err(error.into()),
        }
    }
}
