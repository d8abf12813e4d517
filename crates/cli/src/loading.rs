//! Loads a model or splats before a run, with a progress bar if that takes long.

use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use indicatif::ProgressBar;
use steadyframe::GrabBounds;
use steadyframe::splats::{Splats, is_splat_file};
use steadyframe_scene::{Aabb, Entity, Model, ModelError, Progress, Scene, SceneError, Transform};

use crate::output::Output;

/// A load that is over sooner shows no bar, which would only flicker.
const REDRAW_EVERY: Duration = Duration::from_millis(250);
const STEPS: u64 = 100;

/// The model and the splats of a file. With no file it is the dartboard.
pub fn subject(path: Option<&Path>, output: &Output) -> anyhow::Result<(Model, Option<Splats>)> {
    Ok(match path {
        Some(path) if is_splat_file(path) => (Model::default(), Some(Splats::load(path)?)),
        Some(path) => (model(path, output)?, None),
        None => (Model::dartboard(), None),
    })
}

pub fn bounds(model: &Model, splats: Option<&Splats>) -> Aabb {
    splats.map_or_else(|| model.bounds(), Splats::bounds)
}

pub fn spawn(
    scene: &mut Scene,
    model: &Model,
    splats: Option<&Splats>,
    place: Transform,
) -> Result<Entity, SceneError> {
    let root = scene.spawn_model(model, place);
    splats.into_iter().try_for_each(|splats| scene.insert(root, (splats.clone(), GrabBounds(splats.bounds()))))?;
    Ok(root)
}

/// The bar shows only on a terminal.
fn model(path: &Path, output: &Output) -> Result<Model, ModelError> {
    let bar = if output.quiet { ProgressBar::hidden() } else { ProgressBar::new(STEPS) };
    let (progress, (loading, ended)) = (&Progress::new(), mpsc::channel::<()>());
    std::thread::scope(|scope| {
        scope.spawn(move || {
            while ended.recv_timeout(REDRAW_EVERY) == Err(RecvTimeoutError::Timeout) {
                bar.set_position((progress.fraction() * STEPS as f32) as u64);
            }
            bar.finish_and_clear();
        });
        let _loading = loading;
        Model::load_with(path, progress)
    })
}
