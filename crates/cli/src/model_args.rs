//! The flags of `view` and `bench` that choose among what a model holds.

use anyhow::Context;
use steadyframe_scene::{Entity, Model, Scene};

#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "The model")]
pub struct ModelArgs {
    /// The material variant to show [default: the model's own materials]
    #[arg(long, value_name = "NAME")]
    pub variant: Option<String>,
    /// Look through one of the model's cameras, by its name or by its number from 1
    #[arg(long, value_name = "NAME")]
    pub camera: Option<String>,
}

impl ModelArgs {
    /// The model in the variant that was asked for. `name` is for messages.
    pub fn apply_variant(&self, model: Model, name: &str) -> anyhow::Result<Model> {
        match &self.variant {
            Some(variant) => model.with_variant(variant).with_context(|| format!("cannot show {name}")),
            None => Ok(model),
        }
    }

    /// The camera that was asked for, in the model at `root`.
    pub fn find_camera(&self, scene: &Scene, root: Entity, name: &str) -> anyhow::Result<Option<Entity>> {
        let Some(wanted) = &self.camera else { return Ok(None) };
        let cameras = scene.cameras(root);
        let numbered = cameras.iter().zip(1_usize..);
        let names: Vec<_> = numbered.map(|((_, name), at)| name.clone().unwrap_or_else(|| at.to_string())).collect();
        let found = (names.iter().position(|name| name == wanted))
            .or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted)))
            .or_else(|| wanted.parse::<usize>().ok()?.checked_sub(1));
        let (camera, _) = (found.and_then(|at| cameras.get(at)))
            .with_context(|| format!("{name} has no camera {wanted:?}: its cameras are {names:?}"))?;
        Ok(Some(*camera))
    }
}

/// What messages call the model.
pub fn model_name(path: Option<&std::path::Path>) -> String {
    path.map_or("the dartboard".into(), |path| path.display().to_string())
}
