//! The mirror's own thread: its window, its device and the overlay.

use std::sync::mpsc::Sender;
use std::sync::{Arc, Mutex};

use steadyframe_core::{HostError, Instant, Permit, Span, system_clock};
use steadyframe_gpu::{Gpu, Target};
use steadyframe_window::Mirror;
use wgpu::util::{TextureBlitter, TextureBlitterBuilder};
use winit::event::WindowEvent;
use winit::event_loop::{EventLoop, EventLoopBuilder};
use winit::window::Window;

use super::{Message, Picture, Shared, lock};
use crate::hosts::desktop::{self, WindowHandler};
use crate::hosts::overlay;
use crate::{Overlay, Turn};

/// How often the thread looks for a new picture. It is what a picture can be delayed by.
const POLL_EVERY: Span = Span::from_millis(4);
/// How often the overlay is drawn with no new picture, as when the headset lies on the desk. Less often, and the pointer
/// is felt to lag; more often, and a paused app is no longer idle.
const IDLE_EVERY: Span = Span::from_millis(50);
/// How long after a present the headset goes on copying pictures. With less, a slow window would get none.
const WANTED_FOR: Span = Span::from_millis(250);

pub(super) fn spawn(
    title: String,
    overlay: Option<Box<dyn Overlay>>,
    shared: Arc<Mutex<Shared>>,
    messages: Sender<Message>,
) {
    let failures = messages.clone();
    let run = move || {
        let mut window = MirrorWindow { overlay, open: None, shared, messages };
        // When a display goes, each layer beneath complains. The headset's thread logs the loss, once.
        let silence = tracing::subscriber::NoSubscriber::default();
        tracing::subscriber::with_default(silence, || desktop::run(on_any_thread(), &title, None, &mut window));
    };
    if let Err(error) = std::thread::Builder::new().name("mirror".into()).spawn(run) {
        let error = HostError::Unavailable(format!("its thread could not be started: {error}"));
        failures.send(Message::Failed(error)).ok();
    }
}

/// Only Apple's systems insist on the main thread, and they have no OpenXR.
fn on_any_thread() -> EventLoopBuilder<()> {
    #[cfg(windows)]
    use winit::platform::windows::EventLoopBuilderExtWindows;
    // The flag is shared by X11 and Wayland.
    #[cfg(any(target_os = "linux", target_os = "freebsd"))]
    use winit::platform::x11::EventLoopBuilderExtX11;

    #[allow(unused_mut, reason = "other systems have no such flag")]
    let mut builder = EventLoop::builder();
    #[cfg(any(windows, target_os = "linux", target_os = "freebsd"))]
    builder.with_any_thread(true);
    builder
}

struct MirrorWindow {
    overlay: Option<Box<dyn Overlay>>,
    open: Option<Open>,
    shared: Arc<Mutex<Shared>>,
    /// Last, since the headset's thread takes its drop for the end of this one.
    messages: Sender<Message>,
}

struct Open {
    mirror: Mirror,
    blitter: TextureBlitter,
    /// No loop works this device's gate, and a desktop never forbids GPU work.
    permit: Permit,
    picture: Picture,
    /// The picture on the GPU.
    texture: Option<wgpu::Texture>,
    /// The picture has yet to be uploaded and shown.
    is_fresh: bool,
    next_idle_draw: Instant,
}

impl MirrorWindow {
    fn tell(&self, message: Message) {
        // The run may be over.
        self.messages.send(message).ok();
    }
}

impl WindowHandler for MirrorWindow {
    fn opened(&mut self, window: Arc<Window>) -> Result<(), HostError> {
        self.tell(Message::Event(WindowEvent::Resized(window.inner_size()), false));
        let mirror = Mirror::with_own_device(window)?;
        let blitter = TextureBlitterBuilder::new(mirror.gpu().device(), mirror.format());
        self.open = Some(Open {
            blitter: blitter.sample_type(wgpu::FilterMode::Linear).build(),
            permit: mirror.gpu().permit().map_err(|refused| HostError::Failed(refused.to_string()))?,
            mirror,
            picture: Picture::default(),
            texture: None,
            is_fresh: false,
            next_idle_draw: Instant::ZERO,
        });
        Ok(())
    }

    fn window_event(&mut self, event: &WindowEvent) {
        let Some(Open { mirror, .. }) = &mut self.open else { return };
        mirror.handle_event(event);
        let consumed = self.overlay.as_mut().is_some_and(|overlay| overlay.window_event(mirror.window(), event));
        self.tell(Message::Event(event.clone(), consumed));
    }

    fn turn(&mut self) -> Result<Turn, HostError> {
        let mut shared = lock(&self.shared);
        let Some(open) = self.open.as_mut().filter(|_| !shared.should_close) else { return Ok(Turn::Exit) };
        if !open.is_fresh && std::mem::take(&mut shared.is_fresh) {
            std::mem::swap(&mut open.picture, &mut shared.picture);
            open.is_fresh = true;
        }
        let (now, shows_picture) = (system_clock::now(), shared.is_headset_active);
        let is_streaming = shows_picture && shared.wanted.is_some_and(|(_, until)| now < until);
        drop(shared);

        let is_due = open.is_fresh || now >= open.next_idle_draw;
        if is_due && let Some(target) = open.mirror.acquire(&open.permit)? {
            let gpu = open.mirror.gpu().clone();
            open.draw(&gpu, &target, shows_picture);
            self.overlay.iter_mut().for_each(|overlay| overlay.draw(&gpu, &target, &open.permit));
            open.mirror.present(&open.permit)?;
            gpu.check().map_err(|error| HostError::Lost(error.to_string()))?;
            self.overlay.iter_mut().for_each(|overlay| overlay.update(open.mirror.window(), &gpu));
            open.next_idle_draw = now + IDLE_EVERY;
            lock(&self.shared).wanted = Some((target.size(), system_clock::now() + WANTED_FOR));
        }
        Ok(Turn::Wait(now + if is_streaming { POLL_EVERY } else { IDLE_EVERY }))
    }

    fn closing(&mut self, outcome: Result<(), HostError>) {
        // First, since dropping a swapchain can block.
        if let Err(error) = outcome {
            self.tell(Message::Failed(error));
        }
        (self.overlay, self.open) = (None, None);
    }
}

impl Open {
    /// Fills the target with the newest picture, or with black.
    fn draw(&mut self, gpu: &Gpu, target: &Target, shows_picture: bool) {
        let (device, Picture { size, bytes }) = (gpu.device(), &self.picture);
        if std::mem::take(&mut self.is_fresh) {
            self.texture.take_if(|texture| texture.size() != Picture::extent(*size));
            let usage = wgpu::TextureUsages::TEXTURE_BINDING | wgpu::TextureUsages::COPY_DST;
            let texture = self.texture.get_or_insert_with(|| Picture::texture(device, *size, usage));
            gpu.queue(&self.permit).write_texture(
                texture.as_image_copy(),
                bytes,
                Picture::layout(*size),
                texture.size(),
            );
        }
        let commands = match self.texture.as_ref().filter(|_| shows_picture) {
            Some(texture) => {
                let mut encoder = device.create_command_encoder(&Default::default());
                let source = texture.create_view(&Default::default());
                self.blitter.copy(device, &mut encoder, &source, target.color.array_view());
                encoder.finish()
            }
            None => overlay::pass(gpu, target, wgpu::LoadOp::Clear(wgpu::Color::BLACK), |_| {}),
        };
        gpu.queue(&self.permit).submit([commands]);
    }
}
