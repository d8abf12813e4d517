//! The host: a screen's timing, with a camera's view and image.

use steadyframe_core::{
    Drawn, Ended, Ending, Event, Gate, GpuReport, Host, HostError, HostTraits, Input, Instant, Permit, Shown, Span,
    Status, Take, Views,
};
use steadyframe_gpu::{Gpu, Target};

use crate::backdrop::Backdrop;
use crate::{AmbientLight, Camera, CameraImage};

/// The least time between two estimates of the light. A renderer has to filter and fade in each one.
const LIGHT_INTERVAL: Span = Span::from_secs(1);
/// The share by which a channel of the light has to change. The estimate flickers by less.
const LIGHT_STEP: f32 = 0.05;

/// A [`Host`] that shows the picture over a [`Camera`]'s image, on another host's screen.
///
/// Its targets are [passthrough](Target::passthrough). While the camera is not tracked, only its image is shown.
pub struct ArHost<H, C> {
    screen: H,
    camera: C,
    gpu: Gpu,
    backdrop: Backdrop,
    /// The image that the open frame's view belongs to, once there has been one.
    image: Option<CameraImage>,
    is_uploaded: bool,
    latch: Latch,
    target: Option<Target>,
    /// The last target's. The loop asks for a view before it acquires a target.
    size: [u32; 2],
    last_light: Option<(Instant, [f32; 3])>,
}

/// When the open frame's view is latched. After that, the image has to stay the one that the view belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Latch {
    Later,
    Next,
    Done,
}

impl<H: Host<Target = Target>, C: Camera> ArHost<H, C> {
    /// A host over `screen`, whose targets are on `gpu` and have this `format`.
    pub fn new(screen: H, gpu: &Gpu, format: wgpu::TextureFormat, camera: C) -> Self {
        Self {
            screen,
            camera,
            gpu: gpu.clone(),
            backdrop: Backdrop::new(gpu.device(), format),
            image: None,
            is_uploaded: false,
            latch: Latch::Later,
            target: None,
            size: [1, 1],
            last_light: None,
        }
    }

    /// The screen's host.
    pub fn screen(&self) -> &H {
        &self.screen
    }

    /// The screen's host, to pass it the window's events.
    pub fn screen_mut(&mut self) -> &mut H {
        &mut self.screen
    }

    /// The room's light when it has changed, at most once a second.
    pub fn take_light(&mut self) -> Option<AmbientLight> {
        let (light, now) = (self.image.as_ref()?.light?, self.now());
        let radiance = light.radiance();
        let is_news = self.last_light.is_none_or(|(at, last)| {
            now - at >= LIGHT_INTERVAL
                && last.iter().zip(radiance).any(|(last, new)| (new - last).abs() > last * LIGHT_STEP)
        });
        is_news.then(|| {
            self.last_light = Some((now, radiance));
            light
        })
    }

    fn read_camera(&mut self) -> Result<(), HostError> {
        let had_image = self.image.is_some();
        let mut image = self.image.take().unwrap_or_default();
        let is_new = self.camera.read(&mut image)?;
        if is_new {
            image.check(self.gpu.device().limits().max_texture_dimension_2d)?;
            self.is_uploaded = false;
        }
        self.image = (had_image || is_new).then_some(image);
        Ok(())
    }
}

impl<H: Host<Target = Target>, C: Camera> Host for ArHost<H, C> {
    type Target = Target;

    fn traits(&self) -> HostTraits {
        HostTraits { name: "ar", ..self.screen.traits() }
    }

    fn take(&mut self, frame: u64) -> Result<Take, HostError> {
        self.latch = Latch::Later;
        self.screen.take(frame)
    }

    fn acquire(&mut self, permit: &Permit) -> Result<Option<Target>, HostError> {
        self.target =
            self.screen.acquire(permit)?.map(|target| Target { passthrough: true, can_crop: false, ..target });
        self.size = self.target.as_ref().map_or(self.size, Target::size);
        Ok(self.target.clone())
    }

    /// The view of the latest image, whatever the instant: a predicted one would slide against the backdrop.
    fn views(&mut self, _instant: Instant) -> Result<Option<Views>, HostError> {
        if self.latch != Latch::Done {
            self.read_camera()?;
        }
        if self.latch == Latch::Next {
            self.latch = Latch::Done;
        }
        Ok(self.image.as_ref().map(|image| [image.framing(self.size).view].into_iter().collect()))
    }

    fn latching(&mut self) {
        self.screen.latching();
        self.latch = Latch::Next;
    }

    fn end(&mut self, ending: Ending<'_>) -> Result<Ended, HostError> {
        let target = self.target.take().filter(|_| ending.drawn.is_some());
        if let (Some(target), Some(image), Some(permit)) = (target, &self.image, ending.permit) {
            if !std::mem::replace(&mut self.is_uploaded, true) {
                self.backdrop.upload(&self.gpu, permit, image);
            }
            let hides_picture = image.pose.is_none();
            self.backdrop.draw(&self.gpu, permit, &target, image.framing(self.size).image_from_screen, hides_picture);
        }
        self.screen.end(ending)
    }

    fn status(&mut self) -> Result<Status, HostError> {
        self.screen.status()
    }

    fn submitted(&mut self, drawn: Drawn<'_>) {
        self.screen.submitted(drawn);
    }

    fn input(&mut self, instant: Instant) -> Input {
        self.screen.input(instant)
    }

    fn next_event(&mut self) -> Option<Event> {
        self.screen.next_event()
    }

    fn next_shown(&mut self) -> Option<Shown> {
        self.screen.next_shown()
    }

    fn gpu_finished(&mut self, report: &GpuReport) {
        self.screen.gpu_finished(report);
    }

    fn keep_gate(&mut self, gate: &Gate) -> bool {
        self.screen.keep_gate(gate)
    }

    fn request_exit(&mut self) -> bool {
        self.screen.request_exit()
    }

    fn now(&self) -> Instant {
        self.screen.now()
    }

    fn now_through_sleep(&self) -> Instant {
        self.screen.now_through_sleep()
    }

    fn sleep_until(&mut self, instant: Instant) {
        self.screen.sleep_until(instant);
    }
}
