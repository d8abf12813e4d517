//! A window's swapchain on wgpu.

mod config;
mod fetcher;
mod priming;
#[cfg(all(test, target_os = "linux"))]
mod tests;

use std::sync::Arc;
use std::time::Duration;

use steadyframe_core::{Gate, HostError, Instant, Permit, Span, system_clock};
use steadyframe_gpu::{Attachment, Gpu, GpuError, Requirements, Target};
use steadyframe_vsync::Vsync;
use wgpu::CurrentSurfaceTexture as Fetched;
use winit::window::Window;

pub(crate) use self::config::Role;
use self::fetcher::Fetcher;
use crate::presenter::Presenter;
use crate::{Readiness, Swapchain, WindowHost};

/// How soon a covered surface is asked again. Longer, and an uncovered window is felt to lag; shorter costs battery.
const PROBE_EVERY: Span = Span::from_millis(100);
/// How often in a row a surface may be lost before it counts as gone. A new one normally works at once.
const MOST_LOSSES: u32 = 3;

/// A wgpu surface whose acquire, which blocks for a second when a window is covered, runs ahead on its own thread.
pub struct WindowSurface {
    // An image has to go before its surface, also one that the fetcher holds, so these are declared first.
    held: Option<(wgpu::SurfaceTexture, Target)>,
    fetcher: Fetcher<Arc<wgpu::Surface<'static>>, Fetched>,
    /// `None` after it was lost.
    surface: Option<Arc<wgpu::Surface<'static>>>,
    pub(crate) window: Arc<Window>,
    pub(crate) gpu: Gpu,
    role: Role,
    config: wgpu::SurfaceConfiguration,
    /// The surface has to be configured before its next image.
    stale: bool,
    /// When to ask a covered surface again.
    covered: Option<Instant>,
    losses: u32,
}

impl WindowHost<WindowSurface> {
    /// Attaches to `window`, and opens the best GPU that can draw to it. Call it on the event loop's thread.
    pub fn new(window: Arc<Window>, requirements: &Requirements) -> Result<Self, HostError> {
        // First, so that refreshes are counted while the GPU opens.
        let mut vsync = Vsync::new(window.clone());
        let role = Role::main(&vsync);
        let swapchain = WindowSurface::with_own_device(window.clone(), &mut vsync, requirements, role)?;
        let gpu = swapchain.gpu.clone();
        // wgpu cannot wait until work is scheduled, so this waits until it is done. A loss shows at the next frame.
        vsync.schedule_with(move || drop(gpu.wait_idle()));
        let mut presenter = Presenter::new(vsync, window, swapchain);
        if role == Role::Latest {
            priming::prime(&mut presenter)?;
        }
        Ok(Self::over(presenter))
    }

    /// The device to draw with.
    pub fn gpu(&self) -> &Gpu {
        &self.swapchain().gpu
    }

    /// The window.
    pub fn window(&self) -> &Arc<Window> {
        &self.swapchain().window
    }

    /// The format of every frame's target.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.swapchain().format()
    }
}

impl WindowSurface {
    /// A surface on the best GPU that can draw to the window.
    pub(crate) fn with_own_device(
        window: Arc<Window>,
        vsync: &mut Vsync,
        requirements: &Requirements,
        role: Role,
    ) -> Result<Self, HostError> {
        let instance = wgpu::Instance::new(Gpu::instance_descriptor());
        let surface = on_metal_layer(&instance, vsync).unwrap_or_else(|| create(&instance, &window));
        let surface = surface.map_err(|cause| {
            HostError::Unavailable(format!("{}; the window could not be drawn to: {cause}", GpuError::NoAdapter))
        })?;
        let gpu = Gpu::for_surface(instance, &surface, requirements)
            .map_err(|error| HostError::Unavailable(error.to_string()))?;
        Self::new(window, gpu, surface, role)
    }

    /// A surface on a device that was opened for something else.
    pub(crate) fn on(window: Arc<Window>, gpu: &Gpu, role: Role) -> Result<Self, HostError> {
        let surface = create(gpu.instance(), &window)
            .map_err(|cause| HostError::Unavailable(format!("{} cannot draw to the window: {cause}", gpu.name())))?;
        Self::new(window, gpu.clone(), surface, role)
    }

    fn new(window: Arc<Window>, gpu: Gpu, surface: wgpu::Surface<'static>, role: Role) -> Result<Self, HostError> {
        let config = config::choose(&surface.get_capabilities(gpu.adapter()), role).ok_or_else(|| {
            HostError::Unavailable(format!(
                "{} cannot draw to the window: move it to a monitor on that GPU",
                gpu.name()
            ))
        })?;
        let fetcher = Fetcher::new(|surface: Arc<wgpu::Surface<'static>>| surface.get_current_texture())
            .map_err(|error| HostError::Unavailable(format!("the window's thread could not be started: {error}")))?;
        let surface = Some(Arc::new(surface));
        Ok(Self { held: None, fetcher, surface, window, gpu, role, config, stale: true, covered: None, losses: 0 })
    }

    pub(crate) fn format(&self) -> wgpu::TextureFormat {
        self.config.format.add_srgb_suffix()
    }

    fn ask(&mut self) {
        if let Some(surface) = self.surface.as_ref().filter(|_| self.held.is_none() && !self.stale) {
            self.fetcher.ask(surface.clone());
        }
    }

    fn collect(&mut self, patience: Duration) -> Result<(), HostError> {
        let Some(fetched) = self.fetcher.answer(patience) else { return Ok(()) };
        self.covered = None;
        match fetched {
            // An image that no longer suits the window can still be shown, and the resize event is on its way.
            Fetched::Success(image) | Fetched::Suboptimal(image) => {
                let color = Attachment::with_format(image.texture.clone(), self.format());
                self.held = Some((image, Target { can_crop: false, ..Target::new(color) }));
                self.losses = 0;
            }
            Fetched::Timeout | Fetched::Occluded => self.covered = Some(system_clock::now() + PROBE_EVERY),
            // The new size comes with an event. To ask the window would panic in winit if it has just been destroyed.
            Fetched::Outdated => self.stale = true,
            Fetched::Lost | Fetched::Validation => {
                self.check()?;
                self.losses += 1;
                if self.losses > MOST_LOSSES {
                    return Err(HostError::Lost("the window's surface is gone, and no new one works".into()));
                }
                tracing::info!("the window's surface was lost, so a new one is made");
                (self.surface, self.stale) = (None, true);
            }
        }
        Ok(())
    }

    fn configure(&mut self) -> Result<(), HostError> {
        self.held = None;
        let surface = match self.surface.take() {
            Some(surface) => surface,
            None => Arc::new(
                create(self.gpu.instance(), &self.window)
                    .map_err(|cause| HostError::Lost(format!("the window has no surface any more: {cause}")))?,
            ),
        };
        // A submit from another thread would make it fail.
        let queue = self.gpu.lock_queue();
        // A window that has just gone is no fault of the device's, which may be a headset's.
        let scope = self.gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
        surface.configure(self.gpu.device(), &self.config);
        let refusal = pollster::block_on(scope.pop());
        drop(queue);
        (self.surface, self.stale) = (Some(surface), refusal.is_some());
        self.check()?;
        refusal.map_or(Ok(()), |error| Err(HostError::Lost(format!("the window's surface was refused: {error}"))))
    }

    /// Other faults of the device are the renderer's to report.
    fn check(&self) -> Result<(), HostError> {
        match self.gpu.check() {
            Err(lost @ GpuError::Lost(_)) => Err(HostError::Lost(lost.to_string())),
            _ => Ok(()),
        }
    }
}

impl Swapchain for WindowSurface {
    type Target = Target;

    fn attach(&mut self, gate: &Gate) {
        self.gpu.attach(gate);
    }

    fn resize(&mut self, size: [u32; 2]) {
        let limit = self.gpu.device().limits().max_texture_dimension_2d;
        let [width, height] = size.map(|side| side.clamp(1, limit));
        self.stale |= (width, height) != (self.config.width, self.config.height);
        (self.config.width, self.config.height) = (width, height);
    }

    fn poll(&mut self) -> Result<Readiness, HostError> {
        self.collect(Duration::ZERO)?;
        if self.held.is_some() || (self.stale && !self.fetcher.is_busy()) {
            return Ok(Readiness::Ready);
        }
        if self.covered.is_none_or(|probe| system_clock::now() >= probe) {
            self.ask();
        }
        Ok(if self.covered.is_some() { Readiness::Covered } else { Readiness::Waiting })
    }

    fn acquire(&mut self, _permit: &Permit) -> Result<Option<Target>, HostError> {
        if self.stale && !self.fetcher.is_busy() {
            self.configure()?;
            self.ask();
            self.collect(self.role.patience())?;
        }
        Ok(self.held.as_ref().map(|(_, target)| target.clone()))
    }

    fn present(&mut self, permit: &Permit) -> Result<(), HostError> {
        if let Some((image, _)) = self.held.take() {
            self.gpu.queue(permit).present(image);
            self.ask();
        }
        self.check()
    }

    fn suspend(&mut self) {
        if cfg!(target_os = "android") {
            drop(self.fetcher.answer(Duration::MAX));
            (self.held, self.surface, self.stale) = (None, None, true);
        }
    }
}

type Created = Result<wgpu::Surface<'static>, wgpu::CreateSurfaceError>;

fn create(instance: &wgpu::Instance, window: &Arc<Window>) -> Created {
    instance.create_surface(window.clone())
}

/// wgpu hides its drawables, so presented times come only through a layer of ours.
#[cfg(target_vendor = "apple")]
#[allow(unsafe_code)]
fn on_metal_layer(instance: &wgpu::Instance, vsync: &mut Vsync) -> Option<Created> {
    let layer = wgpu::SurfaceTargetUnsafe::CoreAnimationLayer(vsync.metal_layer()?.as_ptr());
    // SAFETY: it is a live `CAMetalLayer`, which the surface retains.
    Some(unsafe { instance.create_surface_unsafe(layer) })
}

#[cfg(not(target_vendor = "apple"))]
fn on_metal_layer(_: &wgpu::Instance, _: &mut Vsync) -> Option<Created> {
    None
}
