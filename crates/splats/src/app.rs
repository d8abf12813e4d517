//! Splats in an `App`: the pass, its uploads as a job, and its budget as one of the pacer's levers.

use steadyframe_engine::core::{FrameTime, JobHandle, JobStep, Lever, Permit, Span};
use steadyframe_engine::render::Renderer;
use steadyframe_engine::{App, Extension, GrabBounds, LateInput, Result};
use steadyframe_scene::{AssetFile, Entity, Transform};

use crate::{SplatPass, Splats};

/// The calls on [`App`] for Gaussian splats.
///
/// ```no_run
/// use steadyframe_engine::prelude::*;
/// use steadyframe_splats::{Splats, SplatsApp};
///
/// let mut app = App::new("Plant");
/// let plant = app.spawn_splats(&Splats::load("plant.spz")?.fitted(0.5), Transform::from_xyz(0.0, 0.0, -1.0));
/// app.scene.insert(plant, (Grabbable,))?;
/// app.run()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub trait SplatsApp {
    /// Reads and quantises a file on another thread.
    fn load_splats(&mut self, file: impl Into<AssetFile>) -> JobHandle<Splats>;

    /// Adds an entity that draws `splats`. One that is there at the start is in the first frame. A later one is uploaded
    /// in the time that frames can spare, and fades in.
    fn spawn_splats(&mut self, splats: &Splats, transform: Transform) -> Entity;

    /// The switches. They count from the next frame.
    fn splat_settings(&mut self) -> &mut SplatSettings;

    /// The pass, for its progress and its counts. Once any of these calls has been made, it draws every entity that has
    /// [`Splats`].
    fn splat_pass(&mut self) -> &SplatPass;
}

/// The limits of the splat budget: the share of the splats in view that are drawn.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SplatSettings {
    /// The lowest that the pacer may go, from 0.02 to 1. Where it equals `most_budget`, the budget is fixed.
    pub least_budget: f32,
    /// The budget when there is time to spare.
    pub most_budget: f32,
}

impl Default for SplatSettings {
    /// The least leaves 120,000 of four million splats, which a headset can draw.
    fn default() -> Self {
        Self { least_budget: 0.03, most_budget: 1.0 }
    }
}

impl SplatsApp for App {
    fn load_splats(&mut self, file: impl Into<AssetFile>) -> JobHandle<Splats> {
        self.splat_pass();
        self.load(file, |file, _| Ok(Splats::load(file)?))
    }

    fn spawn_splats(&mut self, splats: &Splats, transform: Transform) -> Entity {
        self.splat_pass();
        self.scene.spawn((splats.clone(), transform, GrabBounds(splats.bounds())))
    }

    fn splat_settings(&mut self) -> &mut SplatSettings {
        self.splat_pass();
        self.resource()
    }

    fn splat_pass(&mut self) -> &SplatPass {
        self.resource_or_else(|app| {
            let (pass, lever) = (SplatPass::default(), Lever::new(1.0));
            app.add_pass(pass.clone());
            app.add_lever(&lever);
            app.add_extension(Driver { pass: pass.clone(), lever, uploads: None });
            pass
        })
    }
}

struct Driver {
    pass: SplatPass,
    lever: Lever,
    uploads: Option<JobHandle<()>>,
}

impl Extension for Driver {
    fn after_update(&mut self, app: &mut App, _: FrameTime) -> Result {
        let SplatSettings { least_budget, most_budget } = *app.resource();
        let is_shown = app.scene.query::<(Entity, &Splats)>().iter().any(|(entity, _)| app.scene.is_visible(entity));
        self.lever.set_least(if is_shown { least_budget / most_budget } else { 1.0 });
        self.pass.set_budget(most_budget * self.lever.share());
        if !self.pass.is_idle() && self.uploads.as_ref().is_none_or(JobHandle::is_finished) {
            let pass = self.pass.clone();
            let upload = move |renderer: &mut Renderer, permit: &Permit, budget: Span| {
                if pass.is_idle() {
                    return Ok(JobStep::Done(()));
                }
                let spent = pass.upload(renderer.gpu(), budget, permit);
                Ok(JobStep::More { progress: pass.progress().fraction(), spent })
            };
            self.uploads = Some(app.spawn_job("the splats' upload", upload));
        }
        Ok(())
    }

    fn late(&mut self, late: &mut LateInput<'_>) {
        self.pass.repose(late.scene());
    }
}
