//! The app on Vision Pro. Type-checked only.

use steadyframe_core::{Host, HostError, Permit, Stats, Status};
use steadyframe_gpu::{Gpu, Target};
use steadyframe_scene::Environment;
use steadyframe_visionos::{Config, Space, VisionOsHost};

use super::GpuHost;
use crate::{App, Error};

/// The width that the room's light is resampled to, between two frames. A larger one takes more of their time; a smaller
/// one misses a lamp in the probe, whose faces are 64 texels wide.
const ROOM_WIDTH: u32 = 128;
/// A drawable's texels, and the pixels that they stand for, as ALVR finds them. Only a frame tells the true size.
const USUAL_SIZES: [[u32; 2]; 2] = [[1888, 1792], [4338, 3478]];

impl GpuHost for VisionOsHost {
    fn gpu(&self) -> &Gpu {
        self.gpu()
    }

    fn stand_in(&self) -> Option<Target> {
        // In the formats that `SteadyframeConfiguration` asks for.
        let size = self.config().picture_size(USUAL_SIZES[0], USUAL_SIZES[1]);
        let target = super::stand_in(self.gpu(), size, 2, wgpu::TextureFormat::Bgra8UnormSrgb);
        Some(Target {
            display_p3: true,
            can_crop: self.config().scales_pixels,
            ..target.with_offscreen_depth(self.gpu())
        })
    }

    fn keep_alive(&mut self, permit: &Permit) -> Result<Status, HostError> {
        self.present_blank(permit)?;
        self.status()
    }

    fn room_light(&mut self) -> Option<Environment> {
        let light = self.take_room_light()?;
        Some(Environment::from_fn(ROOM_WIDTH, |direction| light.radiance(direction.into()).into()))
    }
}

impl App {
    /// Runs in an immersive space until that closes or the app ends, and gives the run's totals. The log goes to standard
    /// error, which Xcode shows, unless there is a subscriber.
    pub fn run_in_space(mut self, space: Space, config: Config) -> Result<Stats, Error> {
        drop(tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).try_init());
        self.options.complete_from_environment()?;
        let config = Config { origin: self.options.origin_or(config.origin), scales_pixels: true, ..config };
        self.start(move |requirements| VisionOsHost::new(&space, config, requirements))?.run()
    }
}
