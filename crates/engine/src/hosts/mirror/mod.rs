//! A window that shows a headset's left eye, and can neither stall nor end the headset.
//!
//! Any call to a display server can block, and a present does so with the device's queue locked. So the window has a
//! thread and a device of its own, and gets its pictures through memory. This module is the headset's side.

mod capture;
mod window;

use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use steadyframe_core::{HostError, Instant, Lifecycle, Span, Stats, system_clock};
use steadyframe_openxr::OpenXrHost;
use winit::event::WindowEvent;

use self::capture::Capture;
use super::overlay::OverlayCallback;
use crate::frame::Submitted;
use crate::{App, Error, Running, Turn};

/// The least time between two copies: a little under a 60 Hz monitor's period. Each costs the headset GPU time.
const COPY_EVERY: Span = Span::from_millis(15);
/// How long the end of a run waits for the window to close. A stopped display server takes all of it; with less, the
/// process could exit while a slow driver is still at work.
const CLOSE_TIMEOUT: Duration = Duration::from_secs(3);

/// What the two threads share. The window's never holds the lock across a call that can block.
#[derive(Default)]
struct Shared {
    picture: Picture,
    /// The window has yet to take the picture.
    is_fresh: bool,
    /// The window's size, and until when it wants pictures. It renews that with each present, so one that is hidden or
    /// blocked soon costs nothing.
    wanted: Option<([u32; 2], Instant)>,
    is_headset_active: bool,
    should_close: bool,
}

// Each field stands alone, so a poisoned lock still holds sound ones.
fn lock(shared: &Mutex<Shared>) -> MutexGuard<'_, Shared> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}

/// From the window's thread.
enum Message {
    /// An event, and whether the overlay has consumed it.
    Event(WindowEvent, bool),
    /// The window could not be opened, or is gone.
    Failed(HostError),
}

/// Pixels in memory, with their rows padded as the GPU copies them.
#[derive(Default)]
struct Picture {
    size: [u32; 2],
    bytes: Vec<u8>,
}

impl Picture {
    const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba8UnormSrgb;

    fn row_bytes([width, _]: [u32; 2]) -> u32 {
        (width * 4).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT)
    }

    fn layout(size: [u32; 2]) -> wgpu::TexelCopyBufferLayout {
        wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row: Some(Self::row_bytes(size)), rows_per_image: None }
    }

    fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
        wgpu::Extent3d { width, height, depth_or_array_layers: 1 }
    }

    fn texture(device: &wgpu::Device, size: [u32; 2], usage: wgpu::TextureUsages) -> wgpu::Texture {
        device.create_texture(&wgpu::TextureDescriptor {
            label: Some("mirror"),
            size: Self::extent(size),
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: Self::FORMAT,
            usage,
            view_formats: &[],
        })
    }
}

pub(super) fn run(mut running: Running<OpenXrHost>) -> Result<Stats, Error> {
    let mut mirror = Mirror::open(running.app());
    loop {
        mirror.hear_window(running.app());
        let turn = running.turn_with(&mut |frame| mirror.copy(&frame))?;
        // The rest waits until the headset has its frame.
        mirror.between_frames(running.app()).map_err(|error| running.fail(Error::Callback(error)))?;
        match turn {
            Turn::Frame => {}
            Turn::Wait(instant) => running.sleep_until(instant),
            Turn::Exit => {
                mirror.capture = None;
                return running.finish();
            }
        }
    }
}

struct Mirror {
    shared: Arc<Mutex<Shared>>,
    messages: Receiver<Message>,
    has_failed: bool,
    overlay: Option<OverlayCallback>,
    /// On the headset's device, so a recovery brings another.
    capture: Option<Capture>,
    next_copy: Instant,
}

impl Mirror {
    fn open(app: &mut App) -> Self {
        let (shared, (sender, messages)) = (Arc::<Mutex<Shared>>::default(), mpsc::channel());
        let (window_overlay, overlay) = app.resources.remove::<super::OverlayParts>().unzip();
        window::spawn(app.options.name.clone(), window_overlay, shared.clone(), sender);
        let capture = app.gpu().map(Capture::new);
        Self { shared, messages, has_failed: false, overlay, capture, next_copy: Instant::ZERO }
    }

    fn hear_window(&mut self, app: &mut App) {
        while !self.has_failed {
            let error = match self.messages.try_recv() {
                Ok(Message::Event(event, consumed)) => {
                    app.hear_window(&event, consumed);
                    continue;
                }
                Err(TryRecvError::Empty) => return,
                Ok(Message::Failed(error)) => error,
                Err(TryRecvError::Disconnected) => HostError::Lost("its thread has ended".into()),
            };
            match error {
                HostError::Unavailable(cause) => tracing::info!("the headset has no mirror: {cause}"),
                lost => tracing::warn!("the mirror has stopped, and the headset goes on: {lost}"),
            }
            // No key that is down will ever be released.
            app.hear_window(&WindowEvent::Focused(false), false);
            (self.has_failed, self.overlay, self.capture) = (true, None, None);
        }
    }

    fn copy(&mut self, frame: &Submitted<'_>) {
        let (now, wanted) = (system_clock::now(), lock(&self.shared).wanted);
        let window = wanted.filter(|(_, until)| (self.next_copy..*until).contains(&now));
        if let Some(((size, _), capture)) = window.zip(self.capture.as_mut()) {
            self.next_copy = now + COPY_EVERY;
            capture.start(frame, size);
        }
    }

    fn between_frames(&mut self, app: &mut App) -> crate::Result {
        let gpu = app.gpu().filter(|_| !self.has_failed);
        if gpu != self.capture.as_ref().map(|capture| &capture.gpu) {
            self.capture = gpu.map(Capture::new);
        }
        {
            let shared = &mut *lock(&self.shared);
            shared.is_headset_active = app.lifecycle() == Lifecycle::Active;
            // While the window has not taken the last picture, the buffers stay full and no more is copied.
            if let (false, Some(capture)) = (shared.is_fresh, &mut self.capture) {
                shared.is_fresh = capture.collect(&mut shared.picture);
            }
        }
        self.overlay.iter_mut().try_for_each(|overlay| overlay(app))
    }
}

impl Drop for Mirror {
    /// The channel closes when the window's thread ends.
    fn drop(&mut self) {
        lock(&self.shared).should_close = true;
        let give_up = std::time::Instant::now() + CLOSE_TIMEOUT;
        while self.messages.recv_timeout(give_up.saturating_duration_since(std::time::Instant::now())).is_ok() {}
    }
}
