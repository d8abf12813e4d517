//! Follows the settings and the target: prepares the setup that they call for, and switches to it once it is ready.

use steadyframe_core::{Permit, View};
use steadyframe_gpu::Target;
use steadyframe_scene::Scene;

use super::Renderer;
use crate::pipelines::SharedGroups;
use crate::setup::{Prepared, Setup, TargetKind};
use crate::variant::{Flags, Style};
use crate::{RenderError, camera, lights};

impl Renderer {
    /// Says what the coming frames are drawn into, so that [`Renderer::load_all`] or [`Renderer::upload`] can make
    /// their pipelines and textures. Without it, the first frame waits for them. `views` matter only for their fields.
    pub fn expect_target(&mut self, target: &Target, views: &[View]) -> Result<(), RenderError> {
        let kind = TargetKind::of(target);
        // Only half-rate frames have motion vectors. Keep their pipelines: at half rate there is no time to compile.
        self.light_kinds |= Flags::SYNTHESIS.when(target.motion.is_some());
        self.expected = Some((kind, super::checked(views, kind.eyes as usize)?));
        Ok(())
    }

    /// The current setup, if it can draw into the expected target.
    pub(super) fn usable_setup(&self) -> Option<Setup> {
        let (kind, _) = self.expected.as_ref()?;
        self.current.as_ref().map(|current| current.setup).filter(|setup| setup.target.serves(*kind))
    }

    /// The style in which a part needs pipelines before it is shown. Without a usable setup it needs none yet: the
    /// next setup waits for the pipelines of everything that is shown by then.
    pub(super) fn style(&self) -> Option<Style> {
        self.usable_setup().map(|current| current.style)
    }

    /// With `wait` it blocks until the wanted setup is the current one.
    pub(super) fn follow_settings(&mut self, scene: &Scene, wait: bool) {
        let Some(wanted) = self.wanted_setup(scene) else { return };
        if self.current.as_ref().is_some_and(|current| current.setup == wanted) {
            self.upcoming = None;
            return;
        }
        let upcoming = match self.upcoming.take() {
            Some(upcoming) if upcoming.setup == wanted => upcoming,
            stale => Prepared::order(wanted, &self.background, self.current.iter().chain(&stale)),
        };
        let is_ready = self.request_pipelines(&upcoming) & upcoming.is_allocated() & self.added_passes_fit(&wanted);
        if !is_ready && wait {
            self.has_waited |= !upcoming.is_allocated();
            upcoming.wait();
            upcoming.pipelines.iter().for_each(|&key| self.pipelines.wait_for(key));
            self.mirror.batches.parts.iter().for_each(|part| self.pipelines.wait_for_part(part.flags, wanted.style));
        }
        if is_ready || wait {
            self.switch_to(upcoming);
        } else {
            self.upcoming = Some(upcoming);
        }
    }

    pub(super) fn switch_to(&mut self, prepared: Prepared) {
        if self.current.as_ref().is_none_or(|current| !prepared.setup.continues(&current.setup)) {
            self.camera.forget();
        }
        self.lighting.set_inputs(&prepared);
        self.current = Some(prepared);
    }

    /// Gives `all` the new pipelines their first draw, or else a few.
    pub(super) fn warm_pipelines(&mut self, all: bool, permit: &Permit) {
        let lighting = &self.lighting.group();
        let groups =
            SharedGroups { camera: &self.mirror.batches.camera_group, lighting, no_morph: &self.assets.no_morph };
        self.warm_up.submit(&self.gpu, &mut self.pipelines, &groups, all, permit);
    }

    fn wanted_setup(&mut self, scene: &Scene) -> Option<Setup> {
        // A kind of light stays in the shaders once it has been used, so that a flash or the next dawn shows at once.
        self.light_kinds |= Flags::SUN.when(self.settings.sun.is_on()) | lights::flags(scene.lights());
        self.light_kinds |= Flags::BENDS.when(self.pipelines.has_bending_glass);
        let (kind, views) = self.expected.as_ref()?;
        let (reads, is_deep) = (self.added_reads.all(), self.depth_range.is_deep(scene, camera::head(views)));
        Some(Setup::new(&mut self.abilities, &self.settings, *kind, views, self.light_kinds, reads, is_deep))
    }

    /// Orders every one that is missing, and says whether none is.
    fn request_pipelines(&mut self, prepared: &Prepared) -> bool {
        let mut is_ready = true;
        for &key in &prepared.pipelines {
            is_ready &= self.pipelines.request(key);
        }
        let style = prepared.setup.style;
        for part in &self.mirror.batches.parts {
            is_ready &= self.pipelines.request_part(part.flags, Some(style), Some(&part.material));
        }
        // Hidden and preloaded parts have to stay ready. Keeping their materials would keep their textures, so their
        // first draw uses the one without maps.
        is_ready & self.pipelines.request_known_parts(style, |flags| self.assets.blank_material(flags))
    }

    /// Whether no added pass would vanish for lack of a pipeline.
    fn added_passes_fit(&self, wanted: &Setup) -> bool {
        let attachments = wanted.style.attachments;
        self.added.is_empty()
            || self.usable_setup().is_none_or(|current| current.style.attachments == attachments)
            || self.added_are_ready_for == Some(attachments)
    }
}
