//! Finds a host, and runs the app on it.

#[cfg(all(feature = "android", target_os = "android"))]
pub mod android;
#[cfg(feature = "ar")]
mod ar;
#[cfg(feature = "window")]
mod desktop;
#[cfg(feature = "egui")]
mod egui_overlay;
#[cfg(feature = "headless")]
mod headless;
#[cfg(all(feature = "window", feature = "openxr"))]
mod mirror;
#[cfg(feature = "openxr")]
mod openxr;
#[cfg(feature = "openxr")]
mod openxr_sync;
#[cfg(feature = "window")]
mod overlay;
#[cfg(all(feature = "visionos", target_os = "visionos"))]
mod visionos;
#[cfg(feature = "window")]
mod watchdog;
#[cfg(feature = "window")]
mod window;

use steadyframe_core::{Host, HostError, Instant, Permit, Span, Stats, system_clock};
use steadyframe_gpu::{Gpu, QuadLayer, Target};
use steadyframe_scene::Environment;

#[cfg(feature = "window")]
pub use self::overlay::Overlay;
#[cfg(feature = "window")]
use self::overlay::OverlayParts;
use crate::{App, Error, HostChoice};

/// A host that has opened a device for the renderer. Implement it to [`start`](App::start) on a host of your own.
pub trait GpuHost: Host<Target = Target> {
    /// The device that its targets are on.
    fn gpu(&self) -> &Gpu;

    /// The runtime's and the headset's names, for people.
    fn runtime(&self) -> Option<String> {
        None
    }

    /// A new estimate of the light in the real room, once. It becomes the scene's environment.
    fn room_light(&mut self) -> Option<Environment> {
        None
    }

    /// A target that nobody sees, of the size and format of the frames'. The scene is drawn into it once, so that the
    /// first frame does not wait for shaders.
    fn stand_in(&self) -> Option<Target> {
        None
    }

    /// Shows quad layers under this frame's picture, with poses in the host's space, and gives the IDs of those that it
    /// can show. It is called between the frame's submit and its end.
    fn show_quads(&mut self, _layers: &[QuadLayer], _permit: &Permit) -> Result<Vec<u64>, HostError> {
        Ok(Vec::new())
    }

    /// Lets the host read and change the app, between a frame's submit and its end.
    fn exchange(&mut self, _app: &mut App) {}

    /// Keeps the system from ending the app while the scene loads. It is called many times a second, before the first frame.
    /// If the host is exiting, the load ends.
    fn keep_alive(&mut self, _permit: &Permit) -> Result<steadyframe_core::Status, HostError> {
        Ok(steadyframe_core::Status::ACTIVE)
    }

    /// The clock that times a recovery once this host is lost. A host on a virtual clock gives that.
    fn timeline(&self) -> Box<dyn Timeline> {
        Box::new(SystemTimeline { offset: self.now() - system_clock::now() })
    }
}

/// A host's clock, which outlives the host.
pub trait Timeline {
    /// The present instant.
    fn now(&self) -> Instant;

    /// Blocks until `instant`.
    fn sleep_until(&mut self, instant: Instant);
}

struct SystemTimeline {
    offset: Span,
}

impl Timeline for SystemTimeline {
    fn now(&self) -> Instant {
        system_clock::now() + self.offset
    }

    fn sleep_until(&mut self, instant: Instant) {
        system_clock::sleep_until(instant - self.offset);
    }
}

/// What came of trying one kind of host.
#[cfg_attr(not(any(feature = "openxr", feature = "window", feature = "headless")), expect(dead_code))]
enum Attempt {
    Ran(Box<Result<Stats, Error>>),
    /// There is none of that kind, and the app is untouched.
    Refused(Box<App>, HostError),
}

type Opener = fn(App) -> Attempt;

/// The best first.
const HOSTS: &[(HostChoice, Opener)] = &[
    #[cfg(feature = "openxr")]
    (HostChoice::OpenXr, openxr::attempt),
    #[cfg(feature = "window")]
    (HostChoice::Window, window::attempt),
    #[cfg(feature = "headless")]
    (HostChoice::Headless, headless::attempt),
];

impl App {
    /// Runs until the app, the user or the host ends it, and gives the run's totals. A lost session, runtime or device
    /// is replaced on the way.
    ///
    /// Call it on the main thread: most systems allow a window on no other.
    pub fn run(mut self) -> Result<Stats, Error> {
        self.options.complete_from_environment()?;
        #[cfg(feature = "terminal")]
        let _terminal = crate::terminal::Terminal::attach(self.stop_handle());
        let chosen = self.options.host;
        let mut hosts = HOSTS.iter().filter(|(kind, _)| [*kind, HostChoice::Auto].contains(&chosen)).peekable();
        while let Some((_, attempt)) = hosts.next() {
            match attempt(self) {
                Attempt::Ran(outcome) => return *outcome,
                Attempt::Refused(app, error) if hosts.peek().is_none() || app.stop.is_requested() => {
                    return Err(error.into());
                }
                Attempt::Refused(app, error) => {
                    tracing::info!("trying the next host, since {error}");
                    self = *app;
                }
            }
        }
        Err(HostError::Unavailable(format!("this build has no such host ({chosen:?}): turn its feature on")).into())
    }
}

/// Starts on the host that `connect` makes, and leaves the rest to `run`.
#[cfg(any(feature = "openxr", feature = "headless"))]
fn attempt<H: GpuHost>(
    app: App,
    mut connect: impl FnMut(&steadyframe_gpu::Requirements) -> Result<H, HostError> + 'static,
    run: impl FnOnce(crate::Running<H>) -> Result<Stats, Error>,
) -> Attempt {
    match connect(&steadyframe_render::Renderer::requirements()) {
        Ok(host) => Attempt::Ran(Box::new(crate::Running::new(app, host, Box::new(connect)).and_then(run))),
        Err(error) => Attempt::Refused(Box::new(app), error),
    }
}

#[cfg(any(feature = "openxr", feature = "window", all(feature = "visionos", target_os = "visionos")))]
fn stand_in(gpu: &Gpu, [width, height]: [u32; 2], eyes: u32, format: wgpu::TextureFormat) -> Target {
    let longest = gpu.device().limits().max_texture_dimension_2d;
    let [width, height] = [width, height].map(|side| side.clamp(1, longest));
    Target::new(steadyframe_gpu::Attachment::new(gpu.device().create_texture(&wgpu::TextureDescriptor {
        label: Some("stand-in"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: eyes },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
    })))
}
