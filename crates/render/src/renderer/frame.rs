//! One frame: encoded from a provisional pose, and submitted with the latched one.

use std::sync::Arc;

use bytemuck::Zeroable;
use steadyframe_core::{FrameTime, Permit, Span, View, Views};
use steadyframe_gpu::{Gpu, Picture, Target, TimedFrame, VisibilityMask};
use steadyframe_scene::Scene;

use super::{Renderer, checked};
use crate::custom::{Answers, Link};
use crate::lighting::Lighting;
use crate::mirror::{GlassGroup, SeeThrough};
use crate::passes::{self, Added, Pyramid, Recorder, Route};
use crate::pipelines::{Key, SharedGroups};
use crate::regions::{FEATHER, Regions};
use crate::setup::Setup;
use crate::uniforms::{FRAME_BYTES, FrameUniform, LightUniform, PICK_VIEW};
use crate::variant::{Attachments, Flags};
use crate::{AttachmentUse, Occlusion, PassContext, RenderError, camera, effects, make, user_shaders};

/// A frame whose commands are finished, and which waits only for its camera.
///
/// Dropping it loses nothing: uploads and picks stay for the next one. Submit or drop it before the next encode.
#[must_use = "nothing is drawn until it is submitted"]
pub struct Encoded {
    /// The scene's changes, then any late ones, and last the passes.
    commands: Vec<wgpu::CommandBuffer>,
    timed: TimedFrame,
    /// Still mapped, for the camera.
    staging: wgpu::Buffer,
    uniform: Box<FrameUniform>,
    clustered_lights: Vec<LightUniform>,
    added: Vec<Added>,
    glass: Vec<GlassGroup>,
    is_trial: bool,
    shot: Shot,
}

/// From linear sRGB to linear Display P3, by columns. It follows from the two sets of primaries, both with a D65 white.
pub const P3_FROM_SRGB: glam::Mat3 =
    glam::Mat3::from_cols_array(&[0.82246, 0.03319, 0.01708, 0.17754, 0.96681, 0.07240, 0.0, 0.0, 0.91052]);

/// All that it takes to draw a frame again. It keeps none of the host's textures.
#[derive(Clone)]
pub(super) struct Shot {
    pub attachment_uses: Vec<AttachmentUse>,
    pub fused_passes: Vec<&'static str>,
    route: Route,
    time: FrameTime,
    views: Views,
    pixels: f32,
    size: [u32; 2],
    passthrough: bool,
    mask: Option<Arc<VisibilityMask>>,
}

/// What `encode` was given.
#[derive(Clone, Copy)]
struct Request<'a> {
    scene: &'a Scene,
    time: &'a FrameTime,
    target: &'a Target,
    pixels: f32,
}

impl<'a> Request<'a> {
    fn context(self, gpu: &'a Gpu, link: &'a Link<'a>) -> PassContext<'a> {
        let Self { scene, time, target, pixels } = self;
        PassContext { gpu, time, scene, target, viewport: target.viewport(pixels), link, readable: None }
    }
}

impl Renderer {
    /// Records and finishes a frame of an updated scene, at a share of the target's `pixels` from 0 to 1.
    ///
    /// `provisional` has a view for each eye. Only the shadows' fit, the order of transparent things and the size of
    /// the foveated inset come from it. The picture fills [`Target::viewport`].
    pub fn encode(
        &mut self,
        scene: &Scene,
        time: &FrameTime,
        target: &Target,
        provisional: &[View],
        pixels: f32,
    ) -> Result<Encoded, RenderError> {
        let views = checked(provisional, target.eyes() as usize)?;
        self.expect_target(target, &views)?;
        self.take_has_waited();
        self.has_waited = self.usable_setup().is_none();
        let may_wait = std::mem::take(&mut self.must_be_whole) || self.has_waited;
        self.assets.begin_frame();
        self.prepare(scene)?;
        self.mask.follow(self.gpu.device(), target.mask.as_ref());
        let request = Request { scene, time, target, pixels };
        let (setup, added) = self.settle(request, may_wait)?;
        let is_trial = setup.occlusion == Occlusion::Auto && scene.object_count() > 1;
        let see_through = self.mirror.see_through(scene, &views, setup.style);
        let route = self.route(setup, request, &views, is_trial, &see_through);
        let route = passes::without_samples(route, &added);
        let mut uniform = self.uniform(scene, time, target, &route, &views);
        let clustered_lights = self.lighting.lights.write(&mut uniform, scene.lights(), &route, camera::head(&views));

        let [mut changes, mut encoder] = [0; 2].map(|_| self.gpu.device().create_command_encoder(&Default::default()));
        let mut timed = self.timer.begin(time.index, &mut changes);
        let viewer = self.viewer(&views, target.size()[1]);
        self.mirror.stage(scene, &mut self.assets, viewer, &mut uniform, &mut changes)?;
        let staging = self.transfers.staging(&changes, FRAME_BYTES);
        changes.copy_buffer_to_buffer(&staging, 0, &self.mirror.camera, 0, FRAME_BYTES);
        let attachment_uses = self.record(request, &route, &added, &see_through, &mut encoder, &mut timed);
        self.ask_for_answers(&route, &mut encoder);
        self.pipelines.check()?;
        let commands = vec![changes.finish(), timed.finish(encoder)];
        self.gpu.check()?;
        self.stats.stalls += u32::from(self.take_has_waited());
        let (size, passthrough, mask) = (target.size(), target.passthrough, target.mask.clone());
        let fused_passes = passes::fused(&route, &added);
        let shot = Shot { attachment_uses, fused_passes, route, time: *time, views, pixels, size, passthrough, mask };
        Ok(Encoded {
            commands,
            timed,
            staging,
            uniform,
            clustered_lights,
            added,
            glass: see_through.copies,
            is_trial,
            shot,
        })
    }

    /// Gives an encoded frame the poses that the scene has now, after a late [`Scene::update`]: transforms, joints,
    /// morph weights and lights. A scene whose structure has changed since the encode is left for the next frame.
    pub fn repose(&mut self, encoded: &mut Encoded, scene: &Scene) -> Result<(), RenderError> {
        if self.mirror.can_repose(scene) {
            encoded.commands.insert(encoded.commands.len() - 1, self.mirror.stage_late(scene)?);
            self.mirror.measure_glass(scene, &mut encoded.glass);
            let Encoded { uniform, shot: Shot { route, views, .. }, .. } = encoded;
            encoded.clustered_lights = self.lighting.lights.write(uniform, scene.lights(), route, camera::head(views));
        }
        Ok(())
    }

    /// Writes the latched views into the camera buffer, and hands the frame to the GPU.
    pub fn submit(
        &mut self,
        mut encoded: Encoded,
        latched: &[View],
        permit: &Permit,
    ) -> Result<wgpu::SubmissionIndex, RenderError> {
        self.latch(&mut encoded, latched, permit)?;
        if encoded.is_trial {
            self.trials.submitted(encoded.shot.time.index, encoded.shot.route.occludes);
        }
        let submission = self.timer.submit(&self.gpu.queue(permit), encoded.timed, encoded.commands);
        if !self.is_given_time {
            self.warm_pipelines(false, permit);
        }
        self.take_counts();
        self.shown = Some(encoded.shot);
        self.gpu.check()?;
        Ok(submission)
    }

    /// The last frame at its full size, with the eyes side by side. It draws the scene once more, from that frame's
    /// views and into memory, so it works where the host's target cannot be read. It blocks until the GPU is done.
    pub fn screenshot(&mut self, scene: &Scene, permit: &Permit) -> Result<Picture, RenderError> {
        let Shot { route, time, views, pixels, size, passthrough, mask, .. } =
            self.shown.clone().ok_or(RenderError::NothingDrawn)?;
        let mut target =
            Target { passthrough, mask, can_crop: false, ..Target::offscreen(&self.gpu, size, views.len() as u32)? };
        // With the frame's own attachments, its pipelines and TAA's history still fit.
        if route.setup.target.has_depth {
            target = target.with_offscreen_depth(&self.gpu);
        }
        let format = route.setup.target.format;
        if format == wgpu::TextureFormat::Bgra8UnormSrgb {
            let texture = make::texture("screenshot", size, target.eyes(), format, target.color.texture().usage());
            target.color = steadyframe_gpu::Attachment::new(self.gpu.device().create_texture(&texture));
        }
        let time = FrameTime { delta: time.delta.max(Span::from_nanos(1)), ..time };
        let (expected, current, stalls) = (self.expected.clone(), self.current.clone(), self.stats.stalls);
        self.must_be_whole = true;
        let drawn = self.encode(scene, &time, &target, &views, pixels).and_then(|mut encoded| {
            self.latch(&mut encoded, &views, permit)?;
            Ok(self.gpu.queue(permit).submit(encoded.commands))
        });
        // The host's frames go on with what they had.
        (self.expected, self.stats.stalls) = (expected, stalls);
        current.into_iter().for_each(|current| self.switch_to(current));
        drawn?;
        Ok(target.read(&self.gpu, permit)?)
    }

    fn latch(&mut self, encoded: &mut Encoded, latched: &[View], permit: &Permit) -> Result<(), RenderError> {
        let Encoded { shot, uniform, clustered_lights, staging, added, glass, .. } = encoded;
        shot.views = checked(latched, shot.views.len())?;
        let Attachments { samples, multiview, .. } = shot.route.setup.style.attachments;
        if shot.time.delta == Span::ZERO {
            self.camera.forget();
        }
        let jitter = if shot.route.setup.is_temporal { camera::jitter_spread(samples) } else { 0.0 };
        self.camera.latch(uniform, latched, &shot.route.regions, jitter);
        passes::write_glass_bounds(&mut uniform.glass, &shot.route, glass, latched);
        self.gpu.check()?;
        make::write_mapped(staging, 0, bytemuck::bytes_of(uniform.as_ref()))?;
        staging.unmap();
        if !clustered_lights.is_empty() {
            self.gpu.queue(permit).write_buffer(
                &self.lighting.lights.buffer,
                0,
                bytemuck::cast_slice(clustered_lights),
            );
        }

        self.mirror.submitted(&mut self.assets);
        self.picks.waiting.pop_front_if(|_| shot.route.picks);
        (self.stats.samples, self.stats.multiview) = (samples, multiview);
        for added in added {
            if let Some(pass) = self.added.get_mut(added.index) {
                pass.write(&self.gpu.queue(permit));
            }
        }
        Ok(())
    }

    fn take_has_waited(&mut self) -> bool {
        std::mem::take(&mut self.has_waited) | self.pipelines.take_has_waited()
    }

    /// The setup that this frame is drawn with, and the added passes that can run in it.
    fn settle(&mut self, request: Request<'_>, may_wait: bool) -> Result<(Setup, Vec<Added>), RenderError> {
        loop {
            if may_wait {
                self.follow_settings(request.scene, true);
            }
            let setup = self.usable_setup().ok_or(RenderError::NothingDrawn)?;
            let mut added = self.prepare_added(request, &setup, may_wait);
            // What they read is part of the setup.
            let reads = added.iter().map(|added| added.access.reads()).collect();
            self.added_reads.add(reads);
            if !may_wait || setup.reads == self.added_reads.all() {
                self.added_reads.age(reads, request.time.delta);
                added.retain(|added| setup.reads.contains(added.access.reads()));
                return Ok((setup, added));
            }
        }
    }

    fn prepare_added(&mut self, request: Request<'_>, setup: &Setup, may_wait: bool) -> Vec<Added> {
        let link = Link {
            layouts: &self.layouts,
            camera: &self.mirror.batches.camera_group,
            background: &self.background,
            attachments: setup.style.attachments,
            upcoming: self.upcoming.as_ref().map(|upcoming| upcoming.setup.style.attachments),
            may_wait,
            regions: Regions::full(setup.layout).count() as u32,
            draws_directly: self.mirror.batches.is_direct,
            answers: Answers::default(),
        };
        let context = request.context(&self.gpu, &link);
        let mut added = Vec::new();
        for (index, pass) in self.added.iter_mut().enumerate() {
            let mut access = pass.prepare(&context);
            let awaited = link.answers.awaited.take();
            if access.is_some() && !awaited.is_empty() {
                awaited.into_iter().for_each(|wait| wait());
                link.answers.has_waited.set(true);
                link.answers.lacks_pipeline.set(false);
                access = pass.prepare(&context);
                link.answers.awaited.take();
            }
            let is_ready = !link.answers.lacks_pipeline.take();
            added.extend(access.filter(|_| is_ready).map(|access| Added { index, name: pass.name(), access }));
        }
        added.sort_by_key(|added| self.added[added.index].order());
        self.added_are_ready_for = link.upcoming.filter(|_| !link.answers.lacks_upcoming.get());
        self.has_waited |= link.answers.has_waited.get();
        added
    }

    fn route(
        &mut self,
        setup: Setup,
        request: Request<'_>,
        views: &[View],
        is_trial: bool,
        see_through: &SeeThrough,
    ) -> Route {
        let Request { scene, target, pixels, .. } = request;
        let (settings, batches) = (&self.settings, &self.mirror.batches);
        let regions = Regions::new(setup.layout, pixels, views).looking(target.gaze, views);
        let wants_cull = setup.occlusion == Occlusion::On || (is_trial && self.trials.wants_cull());
        let mut pick_shaders = batches.parts.iter().map(|part| self.pipelines.request(Key::pick(part.flags)));
        let color = if target.passthrough { glam::Vec3::ZERO } else { settings.background };
        let color = if target.display_p3 { P3_FROM_SRGB * color } else { color };
        // Alpha is coverage wherever the compositor or TAA reads it. An underlay must show only through its holes.
        let alpha = if target.passthrough || (setup.is_temporal && !target.has_underlay) { 0.0 } else { 1.0 };
        Route {
            setup,
            regions,
            fits_target: !regions.is_foveated()
                && !setup.has_bloom()
                && regions.extent == target.size()
                && regions.picture == target.viewport(pixels),
            target_has_plain_view: target.color.plain().is_some(),
            has_parts: !batches.parts.is_empty(),
            has_blended: see_through.copies.first().map_or(see_through.order.len(), |group| group.start) > 0,
            glass_copies: see_through.copies.len(),
            has_shadows: setup.cascades > 0 && settings.sun.is_on(),
            has_clusters: setup.is_clustered() && !scene.lights().is_empty(),
            has_sky: setup.has_sky && !target.passthrough && self.lighting.skies().is_some(),
            has_grid: setup.has_grid && settings.grid.is_some(),
            has_shadow_floor: setup.has_shadow_floor && settings.shadow_floor.is_some(),
            occludes: wants_cull && batches.opaque_count() > 0,
            picks: !self.picks.waiting.is_empty() && pick_shaders.by_ref().filter(|is_ready| !is_ready).count() == 0,
            has_mask: target.mask.as_ref().is_some_and(|mask| mask.hidden.iter().any(|eye| !eye.is_empty())),
            motion_size: target.motion.as_ref().map(|motion| motion.size()),
            history: self.camera.history,
            background: color.extend(alpha),
        }
    }

    /// The camera buffer, but for the eyes.
    fn uniform(
        &mut self,
        scene: &Scene,
        time: &FrameTime,
        target: &Target,
        route: &Route,
        views: &[View],
    ) -> Box<FrameUniform> {
        let (mut uniform, head) = (Box::new(FrameUniform::zeroed()), camera::head(views));
        self.lighting.write_environment(&mut uniform, self.settings.sky, time.game_time);
        if route.has_shadows {
            let margin = self.assets.user_materials.widest_margin;
            Lighting::write_sun(&mut uniform, &self.settings, route.setup.cascades, scene, head, margin);
        }
        (uniform.background, uniform.effects) = (route.background, effects::uniform(&self.settings, route));
        let since_last = self.shown.as_ref().map_or(Span::ZERO, |last| time.game_time - last.time.game_time);
        uniform.time = time.game_time.wrapped(user_shaders::TIME_PERIOD).as_secs_f32();
        uniform.previous_time = uniform.time - since_last.as_secs_f32();
        uniform.number = self.assets.user_materials.frame_number;
        let look = self.settings.look;
        (uniform.gain, uniform.contrast, uniform.saturation) =
            (look.tint * look.exposure, look.contrast, look.saturation);
        uniform.least_alpha = match (target.passthrough, target.has_underlay) {
            (true, _) => 0.0,
            (false, true) => -1.0,
            (false, false) => 1.0,
        };
        uniform.feather = FEATHER;
        (uniform.added_load, uniform.samples) = (self.settings.added_load, route.setup.style.attachments.samples);
        (uniform.eyes, uniform.regions) = (views.len() as u32, route.regions.count() as u32);
        (uniform.picks, uniform.occludes) = (route.picks.into(), route.occludes.into());
        let has_prepass = route.setup.style.shading.contains(Flags::AMBIENT_OCCLUSION);
        uniform.keeps_hole = u32::from(has_prepass || route.motion_size.is_some());
        if let Some(request) = self.picks.waiting.front() {
            uniform.views[PICK_VIEW].clip_from_world = request.clip_from_world();
        }
        Pyramid { tiles: uniform.pyramid_tiles, stride: uniform.pyramid_stride } = Pyramid::of(route.setup.layout);
        uniform
    }

    fn record(
        &mut self,
        request: Request<'_>,
        route: &Route,
        added: &[Added],
        see_through: &SeeThrough,
        encoder: &mut wgpu::CommandEncoder,
        timed: &mut TimedFrame,
    ) -> Vec<AttachmentUse> {
        let (graph, Target { color, depth, motion, .. }) = (passes::graph(route, added), request.target);
        let motion = motion.iter().flat_map(|motion| [&motion.vectors, &motion.depth]);
        let bound =
            graph.bind(|spec| self.current.as_ref()?.allocation(spec), [color].into_iter().chain(depth).chain(motion));
        let (camera, lighting) = (&self.mirror.batches.camera_group, &self.lighting.group());
        let link = Link {
            layouts: &self.layouts,
            camera,
            background: &self.background,
            attachments: route.setup.style.attachments,
            upcoming: None,
            may_wait: false,
            regions: route.regions.count() as u32,
            draws_directly: self.mirror.batches.is_direct,
            answers: Answers::default(),
        };
        let mut recorder = Recorder {
            context: &request.context(&self.gpu, &link),
            route: *route,
            bound: &bound,
            pipelines: &mut self.pipelines,
            added: &mut self.added,
            batches: &self.mirror.batches,
            groups: &SharedGroups { camera, lighting, no_morph: &self.assets.no_morph },
            lighting: &self.lighting,
            mask: &self.mask,
            picks: &self.picks,
            see_through,
        };
        graph.encode(&mut recorder, encoder, timed);
        graph.attachment_uses(&bound)
    }

    fn ask_for_answers(&self, route: &Route, encoder: &mut wgpu::CommandEncoder) {
        let (counts, occludes) = (self.counts.0.clone(), route.occludes);
        let answer = self.transfers.readback(encoder, move |words| _ = counts.send((words, occludes)));
        encoder.copy_buffer_to_buffer(&self.mirror.batches.counts, 0, &answer, 0, 8);
        if let Some(request) = self.picks.waiting.front().filter(|_| route.picks) {
            let buffer = &self.transfers.readback(encoder, request.receiver(self.mirror.entities.clone()));
            let (pixel, layout) = (self.picks.pixel.texture(), Default::default());
            encoder.copy_texture_to_buffer(
                pixel.as_image_copy(),
                wgpu::TexelCopyBufferInfo { buffer, layout },
                pixel.size(),
            );
        }
    }
}

impl std::fmt::Debug for Encoded {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "encoded frame {}", self.shot.time.index)
    }
}
