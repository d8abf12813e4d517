//! [`Layer`] on Compositor Services.

use std::ptr::null_mut;

use objc2::rc::{Retained, autoreleasepool};
use objc2::runtime::{AnyObject, ProtocolObject};
use objc2_compositor_services::{
    cp_drawable, cp_drawable_array, cp_drawable_state, cp_drawable_t, cp_drawable_target, cp_frame, cp_frame_t,
    cp_frame_timing, cp_layer_renderer_get_device, cp_layer_renderer_get_state, cp_layer_renderer_query_next_frame,
    cp_layer_renderer_set_minimum_frame_repeat_count, cp_layer_renderer_state, cp_time, cp_view, cp_view_texture_map,
};
use objc2_metal::{MTLCommandBuffer, MTLCommandBufferStatus, MTLCommandQueue, MTLDevice, MTLTexture};
use steadyframe_core::{Gate, HostError, Permit, Span};

use super::canvas::{Canvas, Destination};
use super::notifications::{self, Observers};
use super::sensors::Readback;
use super::{Graphics, Space, Textures, metal, shim};
use crate::{Config, Drawable, Eye, Layer, LayerHost, LayerState, Timing};

// SAFETY: that is its declaration in `mach/mach_time.h`.
unsafe extern "C" {
    safe fn mach_absolute_time() -> u64;
}

/// A present's measured GPU time is clamped to this. Metal may start its buffer while the frame before it still runs,
/// which inflates the measurement.
const LONGEST_PRESENT: Span = Span::from_millis(2);

/// The [`Layer`] of a real [`Space`]. Only its host can make a frame's calls on it.
pub struct Compositor<G> {
    pub(super) space: Space,
    pub(super) graphics: G,
    pub(super) readback: Option<Readback>,
    config: Config,
    canvas: Option<Canvas>,
    /// The present that is being timed, and the mean of the last few.
    timed: Option<Retained<ProtocolObject<dyn MTLCommandBuffer>>>,
    present_time: Span,
    frame: cp_frame_t,
    drawables: Vec<cp_drawable_t>,
    _observers: Observers,
}

impl<G: Graphics> LayerHost<Compositor<G>> {
    /// A host on `space`, with the graphics that `open` makes on the layer's device. It waits until the app is active.
    pub fn with_graphics(
        space: &Space,
        config: Config,
        open: impl FnOnce(&ProtocolObject<dyn MTLDevice>, &Permit) -> Result<G, HostError>,
    ) -> Result<Self, HostError> {
        let (app, _observers) = notifications::observe();
        let permit = app.wait_until_active(|| state(space) == LayerState::Invalidated);
        let permit = permit.ok_or_else(|| HostError::Unavailable("the immersive space has been closed".into()))?;
        // SAFETY: a layer has a device in every state.
        let device = unsafe { cp_layer_renderer_get_device(&space.layer) };
        let graphics = autoreleasepool(|_| open(&device, &permit))?;
        let queue = graphics.queue().clone();
        if queue.device().registryID() != device.registryID() {
            return Err(HostError::Unavailable("the queue is not on the layer's GPU: make it on that device".into()));
        }
        app.schedule_with(move || metal::wait_until_scheduled(&queue));
        let (space, frame, drawables) = (space.clone(), null_mut(), Vec::new());
        let (readback, canvas, timed, present_time) = (None, None, None, LONGEST_PRESENT / 2);
        let layer =
            Compositor { space, graphics, readback, config, canvas, timed, present_time, frame, drawables, _observers };
        Ok(Self::on(layer, app, config))
    }

    /// What it was made with.
    pub fn config(&self) -> Config {
        self.layer().config
    }

    /// The graphics.
    pub fn graphics(&self) -> &G {
        &self.layer().graphics
    }
}

fn state(space: &Space) -> LayerState {
    // SAFETY: the layer is retained.
    match autoreleasepool(|_| unsafe { cp_layer_renderer_get_state(&space.layer) }) {
        cp_layer_renderer_state::running => LayerState::Running,
        cp_layer_renderer_state::invalidated => LayerState::Invalidated,
        _ => LayerState::Paused,
    }
}

fn since_epoch(time: cp_time) -> Span {
    // SAFETY: it is arithmetic on any value.
    Span::from_secs_f64(unsafe { cp_time::to_cf_time_interval(time) })
}

impl<G> Compositor<G> {
    /// Makes a call on the frame. Its host makes those only between the frame's query and its end or cancellation.
    fn on_frame<T>(&mut self, call: unsafe fn(cp_frame_t) -> T) -> T {
        // SAFETY: so the frame is valid, which is all that these calls ask.
        autoreleasepool(|_| unsafe { call(self.frame) })
    }

    fn textures(&self, drawable: cp_drawable_t) -> Vec<Textures> {
        // SAFETY: the drawable is the open frame's, and the indices are below its count.
        autoreleasepool(|_| unsafe {
            let pair = |index| Textures {
                color: cp_drawable::color_texture(drawable, index),
                depth: cp_drawable::depth_texture(drawable, index),
                passthrough: self.space.passthrough,
                can_crop: self.config.scales_pixels,
            };
            (0..cp_drawable::texture_count(drawable)).map(pair).collect()
        })
    }

    fn destination(&self, drawable: cp_drawable_t) -> Result<Destination, HostError> {
        // SAFETY: the drawable is the open frame's, and the indices are below its counts.
        let (rate_map, viewports) = autoreleasepool(|_| unsafe {
            let is_foveated = cp_drawable::rasterization_rate_map_count(drawable) > 0;
            let viewport =
                |eye| cp_view_texture_map::viewport(cp_view::view_texture_map(cp_drawable::view(drawable, eye)));
            let viewports: Vec<_> = (0..cp_drawable::view_count(drawable)).map(viewport).collect();
            (is_foveated.then(|| cp_drawable::rasterization_rate_map(drawable, 0)), viewports)
        });
        match <[Textures; 1]>::try_from(self.textures(drawable)) {
            Ok([textures]) if textures.color.arrayLength() == viewports.len() => {
                Ok(Destination { textures, rate_map, viewports })
            }
            _ => Err(HostError::Failed(
                "the layer has no slice for each eye: open it with SteadyframeConfiguration".into(),
            )),
        }
    }
}

impl<G: Graphics> Layer for Compositor<G> {
    type Target = G::Target;

    fn state(&mut self) -> Result<LayerState, HostError> {
        // SAFETY: it is the session.
        if unsafe { shim::steadyframe_shim_has_failed(&self.space.session) } {
            return Err(HostError::Failed("ARKit did not start".into()));
        }
        self.graphics.check().map(|()| state(&self.space))
    }

    fn query_next_frame(&mut self) -> bool {
        self.drawables.clear();
        // SAFETY: the layer is retained.
        self.frame = autoreleasepool(|_| unsafe { cp_layer_renderer_query_next_frame(&self.space.layer) });
        !self.frame.is_null()
    }

    fn predict_timing(&mut self) -> Option<Timing> {
        let timing = self.on_frame(cp_frame::predict_timing);
        // SAFETY: it is the open frame's, and not null.
        (!timing.is_null()).then(|| unsafe {
            Timing {
                input: since_epoch(cp_frame_timing::optimal_input_time(timing)),
                deadline: since_epoch(cp_frame_timing::rendering_deadline(timing)),
                presentation: since_epoch(cp_frame_timing::presentation_time(timing)),
                trackable_anchor: since_epoch(cp_frame_timing::trackable_anchor_time(timing)),
            }
        })
    }

    fn start_update(&mut self) {
        self.on_frame(cp_frame::start_update);
    }

    fn end_update(&mut self) {
        self.on_frame(cp_frame::end_update);
    }

    fn start_submission(&mut self) {
        self.on_frame(cp_frame::start_submission);
    }

    fn query_drawables(&mut self) -> usize {
        let array = self.on_frame(cp_frame::query_drawables);
        if !array.is_null() {
            // SAFETY: it is the open frame's, and the indices are below its count.
            unsafe {
                let drawable = |index| cp_drawable_array::drawable(array, index);
                self.drawables.extend((0..cp_drawable_array::count(array)).map(drawable));
            }
        }
        self.drawables.len()
    }

    fn drawable(&mut self, index: usize) -> Drawable {
        let drawable = self.drawables[index];
        // SAFETY: it is the open frame's, and the views' indices are below its count.
        autoreleasepool(|_| unsafe {
            let eye = |view| {
                let mut eye = Eye { device_from_eye: [0.0; 16], clip_from_eye: [0.0; 16] };
                shim::steadyframe_shim_eye(drawable, view, &mut eye.device_from_eye, &mut eye.clip_from_eye);
                eye
            };
            Drawable {
                is_built_in: cp_drawable::target(drawable) == cp_drawable_target::built_in,
                presentation: since_epoch(cp_frame_timing::presentation_time(cp_drawable::frame_timing(drawable))),
                eyes: (0..cp_drawable::view_count(drawable).min(2)).map(eye).collect(),
            }
        })
    }

    fn is_ready(&mut self, index: usize) -> bool {
        // SAFETY: it is the open frame's.
        unsafe { cp_drawable::state(self.drawables[index]) == cp_drawable_state::rendering }
    }

    fn target(&mut self, index: usize) -> Result<G::Target, HostError> {
        let destination = self.destination(self.drawables[index])?;
        let size = self.config.picture_size(destination.physical_size(), destination.logical_size());
        autoreleasepool(|_| {
            let canvas = match self.canvas.take().filter(|canvas| canvas.size() == size) {
                Some(canvas) => canvas,
                None => Canvas::new(&self.graphics.queue().device(), &destination.textures, size)
                    .map_err(HostError::Failed)?,
            };
            self.graphics.target(self.canvas.insert(canvas).textures.clone())
        })
    }

    fn present(
        &mut self,
        index: usize,
        pixels: Option<f32>,
        anchor: Option<&Retained<AnyObject>>,
        _permit: &Permit,
    ) -> Result<(), HostError> {
        let drawable = self.drawables[index];
        let committed = autoreleasepool(|_| {
            let commands = self.graphics.queue().commandBuffer()?;
            match pixels.zip(self.canvas.as_ref()) {
                Some((pixels, canvas)) => {
                    let filled = if self.config.scales_pixels { pixels } else { 1.0 };
                    canvas.copy_to(&commands, &self.destination(drawable).ok()?, filled)?;
                }
                None => self.textures(drawable).iter().try_for_each(|textures| metal::clear(&commands, textures))?,
            }
            // SAFETY: the drawable is the open frame's, the anchor is the shim's, and the buffer is not yet committed.
            unsafe {
                shim::steadyframe_shim_set_anchor(drawable, anchor.map(|anchor| &**anchor));
                cp_drawable::encode_present(drawable, &commands);
            }
            commands.commit();
            Some(commands)
        });
        let commands = committed.ok_or_else(|| HostError::Failed("Metal gave no command buffer or encoder".into()))?;
        if let Some(done) = self.timed.take_if(|timed| timed.status() >= MTLCommandBufferStatus::Completed) {
            let time = Span::from_secs_f64(done.GPUEndTime() - done.GPUStartTime()).clamp(Span::ZERO, LONGEST_PRESENT);
            self.present_time += (time - self.present_time) / 8;
        }
        self.timed = self.timed.take().or(pixels.map(|_| commands));
        Ok(())
    }

    fn present_time(&self) -> Span {
        self.present_time
    }

    fn attach(&mut self, gate: &Gate) {
        self.graphics.attach(gate);
    }

    fn end_submission(&mut self) {
        self.on_frame(cp_frame::end_submission);
    }

    fn set_repeat_count(&mut self, count: u32) {
        // SAFETY: the layer is retained.
        unsafe { cp_layer_renderer_set_minimum_frame_repeat_count(&self.space.layer, count.cast_signed()) }
    }

    fn since_epoch(&self) -> Span {
        since_epoch(cp_time { cp_mach_abs_time: mach_absolute_time() })
    }
}
