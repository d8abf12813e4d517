//! One frame, from its take to its end.

use hecs::{Component, Without};
use steadyframe_core::{Fov, Frame, FrameTime, Host, Permit, Policy, Pose, Span, View, Views, stage};
use steadyframe_gpu::Target;
use steadyframe_render::{Encoded, RenderError, Renderer};
use steadyframe_scene::{CameraPath, Entity, Scene, Transform, TransformTrack};

use crate::{App, Error, GpuHost};

/// Uploads between two looks at the stop request, before the first frame. More would answer Ctrl-C late.
const LOADING_STEP: Span = Span::from_millis(50);
/// Leaves the cores to the renderer's threads between those steps. Longer slows the start.
const LOADING_PAUSE: std::time::Duration = std::time::Duration::from_millis(1);

/// A frame whose work is on the GPU, and which its host has yet to get.
#[cfg_attr(not(all(feature = "window", feature = "openxr")), expect(dead_code, reason = "only a mirror reads all"))]
pub(crate) struct Submitted<'a> {
    pub gpu: &'a steadyframe_gpu::Gpu,
    pub target: &'a Target,
    pub pixels: f32,
    pub permit: &'a Permit,
}

impl App {
    /// An early return ends the frame undrawn.
    pub(crate) fn make_frame<H: GpuHost>(
        &mut self,
        mut frame: Frame<'_, H, stage::Taken>,
        look: &mut dyn FnMut(Submitted<'_>),
    ) -> Result<(), Error> {
        self.begin_frame(&mut frame)?;
        let Some(frame) = frame.updated() else { return Ok(()) };
        let pixels = frame.pixels();
        let encoded = self.encode(frame.target(), frame.early_views(), pixels)?;
        let Some(mut frame) = frame.encoded().latch() else { return Ok(()) };
        let has_moved = self.latch(&mut frame);
        let renderer = self.submit(encoded, has_moved, frame.views(), frame.permit())?;
        look(Submitted { gpu: renderer.gpu(), target: frame.target(), pixels, permit: frame.permit() });
        self.show_layers(&frame.views().clone(), &mut **frame.host_mut())?;
        frame.host_mut().exchange(self);
        frame.submitted();
        Ok(())
    }

    /// Reads the input and runs the updates. The test host shares this stage and the three below.
    pub(crate) fn begin_frame<H: Host, P: Policy>(
        &mut self,
        frame: &mut Frame<'_, H, stage::Taken, P>,
    ) -> Result<(), Error> {
        let time = frame.time();
        self.time = time;
        self.read_input(frame)?;
        self.update(time)?;
        self.input.send_pulses(&mut **frame.host_mut(), time.presentation);
        Ok(())
    }

    pub(crate) fn encode(&mut self, target: &Target, eyes: &Views, pixels: f32) -> Result<Encoded, Error> {
        let views = self.world_views(eyes);
        self.host.size = target.size();
        let renderer = self.renderer.as_mut().ok_or(Error::NoGpu)?;
        *renderer.settings_mut() = self.graphics;
        self.passes.drain(..).for_each(|pass| renderer.add_boxed_pass(pass));
        Ok(renderer.encode(&self.scene, &self.time, target, &views, pixels)?)
    }

    /// Moves what follows the latched head and hands, and says whether there was any.
    pub(crate) fn latch<H: Host, P: Policy>(&mut self, frame: &mut Frame<'_, H, stage::Latched<H::Target>, P>) -> bool {
        let head_time = frame.head_time();
        self.latch_input(&frame.views().clone(), || frame.host_mut().input(head_time));
        let has_moved = self.run_late();
        if has_moved {
            self.scene.update();
        }
        has_moved
    }

    pub(crate) fn submit(
        &mut self,
        mut encoded: Encoded,
        has_moved: bool,
        eyes: &Views,
        permit: &Permit,
    ) -> Result<&mut Renderer, Error> {
        let views = self.world_views(eyes);
        let renderer = self.renderer.as_mut().ok_or(Error::NoGpu)?;
        if has_moved {
            renderer.repose(&mut encoded, &self.scene)?;
        }
        renderer.submit(encoded, &views, permit)?;
        Ok(renderer)
    }

    /// Loads the scene, and draws it once where nobody sees it. Drivers compile at a pipeline's first use, which would
    /// cost the first frames their refreshes and teach the pacer a wrong cost.
    pub(crate) fn rehearse(&mut self, host: &mut impl GpuHost, permit: &Permit) -> Result<(), Error> {
        let stand_in = host.stand_in();
        let eye = View { pose: Pose::IDENTITY, fov: Fov::symmetric(std::f32::consts::FRAC_PI_2, 1.0) };
        let eyes = stand_in.iter().flat_map(|target| std::iter::repeat_n(eye, target.eyes().min(2) as usize)).collect();
        let views = self.world_views(&eyes);
        let renderer = self.renderer.as_mut().ok_or(Error::NoGpu)?;
        *renderer.settings_mut() = self.graphics;
        self.passes.drain(..).for_each(|pass| renderer.add_boxed_pass(pass));
        if let Some(target) = &stand_in {
            renderer.expect_target(target, &views)?;
        }
        // In steps, since a scene of many shaders can take a minute, and the user may not wait for that.
        while !renderer.prepare(&self.scene)?.is_done() {
            if self.stop.is_requested() {
                return Ok(());
            }
            renderer.upload(LOADING_STEP, permit)?;
            if host.keep_alive(permit)?.exiting {
                return Ok(());
            }
            std::thread::sleep(LOADING_PAUSE);
        }
        renderer.load_all(&self.scene, permit)?;
        let Some(target) = stand_in else { return Ok(()) };
        // With fewer pixels, the picture may be scaled in a pass of its own.
        for pixels in [self.pacer.min_pixels, 1.0] {
            host.keep_alive(permit)?;
            let encoded = renderer.encode(&self.scene, &FrameTime::default(), &target, &views, pixels)?;
            renderer.submit(encoded, &views, permit)?;
        }
        renderer.gpu().wait_idle().map_err(RenderError::from)?;
        while renderer.poll().is_some() {}
        renderer.reset_history();
        Ok(())
    }

    /// Everything that moves gets the same `time`.
    fn update(&mut self, time: FrameTime) -> Result<(), Error> {
        self.call(|extension, app| extension.prepare(app, time))?;
        self.run_fixed_steps(time)?;
        self.scene.animate(&time);
        self.carry_input();
        self.call(|extension, app| extension.update(app, time))?;
        place_newcomers(&mut self.scene, |track: &TransformTrack| track.sample(time.game_time));
        place_newcomers(&mut self.scene, |path: &CameraPath| path.sample(time.game_time));
        self.carry_input();
        self.scene.update();
        self.call(|extension, app| extension.after_update(app, time))?;
        self.input.end_frame();
        self.scene.update();
        Ok(())
    }
}

/// A mover that an update has just spawned would stand at the origin for one frame.
fn place_newcomers<T: Component>(scene: &mut Scene, sample: impl Fn(&T) -> Transform) {
    let unplaced = scene.query_mut::<Without<(Entity, &T), &Transform>>();
    let placed: Vec<_> = unplaced.into_iter().map(|(entity, mover)| (entity, sample(mover))).collect();
    for (entity, transform) in placed {
        scene.set_transform(entity, transform).ok();
    }
}
