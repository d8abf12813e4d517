//! A window that shows what another host displays.

use std::sync::Arc;

use steadyframe_core::{HostError, Lifecycle, Permit, Take};
use steadyframe_gpu::{Gpu, Requirements, Target};
use steadyframe_vsync::Vsync;
use winit::event::WindowEvent;
use winit::window::Window;

use crate::presenter::Presenter;
use crate::surface::Role;
use crate::{Swapchain, WindowSurface};

/// A window beside a headset. It has no loop, and never waits for a refresh: when it is hidden, or its monitor has had
/// a frame for this refresh, it has no target to give.
///
/// A present or a resize still waits for the display server, with the device's queue locked. To keep that from the
/// headset, run the mirror on a thread of its own, [with its own device](Self::with_own_device).
///
/// ```
/// # use steadyframe_core::{HostError, Permit};
/// fn after_the_headsets_frame(mirror: &mut steadyframe_window::Mirror, permit: &Permit) -> Result<(), HostError> {
///     if let Some(target) = mirror.acquire(permit)? {
///         println!("draw into {:?}, and submit", target.size());
///         mirror.present(permit)?;
///     }
///     Ok(())
/// }
/// ```
pub struct Mirror {
    presenter: Presenter<WindowSurface>,
    frames: u64,
}

impl Mirror {
    /// Attaches `gpu` to `window`. Call it on the event loop's thread.
    pub fn new(window: Arc<Window>, gpu: &Gpu) -> Result<Self, HostError> {
        let vsync = Vsync::new(window.clone());
        let surface = WindowSurface::on(window.clone(), gpu, Role::Mirror)?;
        Ok(Self { presenter: Presenter::new(vsync, window, surface), frames: 0 })
    }

    /// Like [`Mirror::new`], on a device that nothing else uses.
    pub fn with_own_device(window: Arc<Window>) -> Result<Self, HostError> {
        let mut vsync = Vsync::new(window.clone());
        let surface =
            WindowSurface::with_own_device(window.clone(), &mut vsync, &Requirements::default(), Role::Mirror)?;
        Ok(Self { presenter: Presenter::new(vsync, window, surface), frames: 0 })
    }

    /// Takes every event of this window.
    pub fn handle_event(&mut self, event: &WindowEvent) {
        self.presenter.handle_event(event);
    }

    /// The window.
    pub fn window(&self) -> &Arc<Window> {
        &self.presenter.swapchain.window
    }

    /// The device that its targets are on.
    pub fn gpu(&self) -> &Gpu {
        &self.presenter.swapchain.gpu
    }

    /// The format of every target.
    pub fn format(&self) -> wgpu::TextureFormat {
        self.presenter.swapchain.format()
    }

    /// A target, if the window wants a frame now. Do not hold the queue's lock. After an error, drop the mirror: the
    /// device is not harmed.
    pub fn acquire(&mut self, permit: &Permit) -> Result<Option<Target>, HostError> {
        let is_seen = self.presenter.lifecycle()? == Lifecycle::Active;
        let is_due = is_seen && matches!(self.presenter.next_refresh()?, Take::Frame(_));
        if is_due { self.presenter.swapchain.acquire(permit) } else { Ok(None) }
    }

    /// Shows the target, once its work has been submitted and the queue's lock is let go.
    pub fn present(&mut self, permit: &Permit) -> Result<(), HostError> {
        self.frames += 1;
        self.presenter.present(self.frames, permit)
    }
}
