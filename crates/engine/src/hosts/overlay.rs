//! What is drawn over a window's picture.

use steadyframe_core::Permit;
use steadyframe_gpu::{Gpu, Target};
use winit::event::WindowEvent;
use winit::window::Window;

use crate::{App, Result};

/// What is drawn over a window's picture, such as a user interface. A headset never shows it.
///
/// It lives on the window's thread, which beside a headset is not the app's. See [`App::set_overlay`].
pub trait Overlay: Send + 'static {
    /// Hears an event, and says whether it keeps it from the app's [`Input`](crate::Input).
    fn window_event(&mut self, window: &Window, event: &WindowEvent) -> bool;

    /// Gets ready for the next draw, which is on `gpu`. After a recovery that may be another one.
    fn update(&mut self, window: &Window, gpu: &Gpu);

    /// Draws over `target`, and submits that. It is not called while the window is hidden.
    fn draw(&mut self, gpu: &Gpu, target: &Target, permit: &Permit);
}

/// The part of an overlay that runs on the app's thread.
pub(crate) type OverlayCallback = Box<dyn FnMut(&mut App) -> Result>;

pub(crate) type OverlayParts = (Box<dyn Overlay>, OverlayCallback);

impl App {
    /// Draws `overlay` over the window's picture, or the mirror's. Set it before the run.
    ///
    /// `between_frames` is its way to the app, and in a mirror is also called while the headset is paused. Join the two
    /// by channels, so that the app never waits for the window.
    pub fn set_overlay(&mut self, overlay: impl Overlay, between_frames: impl FnMut(&mut App) -> Result + 'static) {
        self.resources.insert::<OverlayParts>((Box::new(overlay), Box::new(between_frames)));
    }
}

/// One render pass on a target of one layer.
#[cfg(any(feature = "openxr", feature = "egui"))]
pub(super) fn pass(
    gpu: &Gpu,
    target: &Target,
    load: wgpu::LoadOp<wgpu::Color>,
    draw: impl FnOnce(&mut wgpu::RenderPass<'static>),
) -> wgpu::CommandBuffer {
    let (view, ops) = (target.color.array_view(), wgpu::Operations { load, store: wgpu::StoreOp::Store });
    let color = wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops };
    let descriptor = wgpu::RenderPassDescriptor { color_attachments: &[Some(color)], ..Default::default() };
    let mut encoder = gpu.device().create_command_encoder(&Default::default());
    draw(&mut encoder.begin_render_pass(&descriptor).forget_lifetime());
    encoder.finish()
}
